//! Finds the lines of a page that are the rows of a table.

use std::ops::Range;

use crate::model::page_layout::fragment::Fragment;

/// A longer fragment is taken for a line of prose.
const MAX_CELL_WORDS: usize = 5;
/// How many more lines a cell may wrap to.
const MAX_WRAPPED_LINES: usize = 8;

/// The fragments that are level with each other, from the left. There is at least one.
pub(super) type Band = Vec<Fragment>;

pub(super) fn bands_of(fragments: &[Fragment]) -> Vec<Band> {
    let mut placed: Vec<_> = fragments.iter().filter(|fragment| !fragment.y.is_empty()).collect();
    placed.sort_by_key(|fragment| fragment.y.start);
    let mut bands: Vec<Band> = Vec::new();
    for fragment in placed {
        match bands.last_mut().filter(|band| band[0].is_level_with(fragment)) {
            Some(band) => band.push(fragment.clone()),
            None => bands.push(vec![fragment.clone()]),
        }
    }
    bands.iter_mut().for_each(|band| band.sort_by_key(|fragment| fragment.x.start));
    bands
}

pub(super) fn has_amount(band: &Band) -> bool {
    band.iter().any(Fragment::is_amount)
}

fn is_row(band: &Band) -> bool {
    let is_prose = |fragment: &&Fragment| fragment.text.split(' ').count() > MAX_CELL_WORDS;
    let has_figure = band.iter().any(Fragment::is_figure);
    match band.iter().filter(is_prose).count() {
        0 => band.len() > 1,
        // Beside a line of prose, the short last line of a paragraph in the next column is no cell.
        1 => band.len() > 2 || (band.len() == 2 && has_figure),
        _ => band.len() > 2 && has_figure,
    }
}

fn distance(upper: &Band, lower: &Band) -> i32 {
    lower[0].y.start.saturating_sub(upper[0].y.end)
}

fn is_close(upper: &Band, lower: &Band, heights: i32) -> bool {
    distance(upper, lower) <= lower[0].height().saturating_mul(heights)
}

/// Whether `line` may be a subheading above `row`, or hold more lines of the cells around it.
fn fits_among(line: &Band, row: &Band) -> bool {
    match &line[..] {
        [only] => only.x.end <= row[1].x.start || only.x.start > row[0].x.end,
        _ => line.len() < row.len(),
    }
}

/// Whether `line` has only more lines of cells of `row`. One in the first column might be a caption.
fn is_wrapped_from(line: &Band, row: &Band) -> bool {
    let has_cell = |part: &Fragment| row[1..].iter().any(|cell| part.starts_at(cell.x.start));
    line.iter().all(|part| has_cell(part) && !part.is_amount())
}

/// Whether `row` has the headings of other columns than those of `table`, from which it is set off by a
/// gap or by `lines`.
fn starts_other_table(table: &[Band], lines: &[Band], row: &Band) -> bool {
    let rows = || table.iter().filter(|band| band.len() > 1).flatten();
    let is_new = |cell: &Fragment| !rows().any(|old| cell.is_aligned_with(&old.x));
    let widest = table.iter().zip(&table[1..]).map(|(upper, lower)| distance(upper, lower)).max();
    let is_set_off = match widest.zip(table.last()) {
        Some((widest, last)) => distance(last, row) > widest.saturating_add(row[0].height() / 2),
        None => lines.len() > 1,
    };
    is_set_off && !has_amount(row) && row.iter().any(is_new)
}

/// The runs of two or more rows, with the lines that their cells wrap to.
pub(super) fn tables_in(bands: &[Band]) -> Vec<Range<usize>> {
    let follows = |below: usize| is_close(&bands[below - 1], &bands[below], 1);
    let mut tables: Vec<Range<usize>> = Vec::new();
    for row in (0..bands.len()).filter(|&index| is_row(&bands[index])) {
        let continues = |table: &&mut Range<usize>| {
            let is_joined = match row - table.end {
                0 => is_close(&bands[row - 1], &bands[row], 2),
                // Rows may be padded, but the lines of one cell are not.
                1..=MAX_WRAPPED_LINES => {
                    let mut gaps = (table.end..=row).filter(|&below| !follows(below));
                    let is_padding = |below: usize| is_close(&bands[below - 1], &bands[below], 2);
                    gaps.next().is_none_or(is_padding)
                        && gaps.next().is_none()
                        && bands[table.end..row].iter().all(|line| fits_among(line, &bands[row]))
                }
                _ => false,
            };
            let (above, lines) = (&bands[table.start..table.end], &bands[table.end..row]);
            is_joined && !starts_other_table(above, lines, &bands[row])
        };
        match tables.last_mut().filter(continues) {
            Some(table) => table.end = row + 1,
            None => tables.push(row..row + 1),
        }
    }
    tables.retain(|table| table.len() > 1);
    let mut taken = 0;
    for table in &mut tables {
        let wraps = |line: usize, row: &Band| {
            bands.get(line).is_some_and(|line| !is_row(line) && is_wrapped_from(line, row))
        };
        let (first, last) = (&bands[table.start], &bands[table.end - 1]);
        while table.start > taken && wraps(table.start - 1, first) && follows(table.start) {
            table.start -= 1;
        }
        while wraps(table.end, last) && follows(table.end) {
            table.end += 1;
        }
        taken = table.end;
    }
    tables
}
