//! Finds the tables on a page of fixed layout. A PDF has only words and their positions, and its
//! viewer may give a table column by column.

use std::ops::Range;

/// A longer fragment is taken for a line of prose. A row may have one.
const MAX_CELL_WORDS: usize = 5;

/// Words that are close together on one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fragment {
    pub(crate) text: String,
    /// Its characters in the page's text.
    pub(crate) range: Range<usize>,
    /// Its extent on the page. Both are empty if that is unknown.
    pub(crate) x: Range<i32>,
    pub(crate) y: Range<i32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Block {
    Line(Fragment),
    /// Rows of equal length, from the top.
    Table(Vec<Vec<Option<Fragment>>>),
}

fn overlap(a: &Range<i32>, b: &Range<i32>) -> i32 {
    a.end.min(b.end).saturating_sub(a.start.max(b.start))
}

fn union(a: &Range<i32>, b: &Range<i32>) -> Range<i32> {
    match () {
        () if a.is_empty() => b.clone(),
        () if b.is_empty() => a.clone(),
        () => a.start.min(b.start)..a.end.max(b.end),
    }
}

impl Fragment {
    fn height(&self) -> i32 {
        self.y.end.saturating_sub(self.y.start)
    }

    fn is_level_with(&self, other: &Self) -> bool {
        overlap(&self.y, &other.y) > self.height().min(other.height()) / 2
    }

    /// Whether `next` follows after no more than a stretched space, or has no known place.
    pub(crate) fn is_continued_by(&self, next: &Self) -> bool {
        let gap = overlap(&self.x, &next.x).saturating_neg();
        let is_near = overlap(&self.y, &next.y) > 0 && gap <= self.height().saturating_mul(3) / 4;
        is_near || self.y.is_empty() || next.y.is_empty()
    }

    pub(crate) fn append(&mut self, separator: &str, next: &Self) {
        self.text.extend([separator, &next.text]);
        self.range.end = next.range.end;
        (self.x, self.y) = (union(&self.x, &next.x), union(&self.y, &next.y));
    }
}

/// The fragments that are level with each other, from the left.
type Band<'a> = Vec<&'a Fragment>;

fn bands_of(fragments: &[Fragment]) -> Vec<Band<'_>> {
    let mut placed: Vec<_> = fragments.iter().filter(|fragment| !fragment.y.is_empty()).collect();
    placed.sort_by_key(|fragment| fragment.y.start);
    let mut bands: Vec<Band> = Vec::new();
    for fragment in placed {
        match bands.last_mut().filter(|band| band[0].is_level_with(fragment)) {
            Some(band) => band.push(fragment),
            None => bands.push(vec![fragment]),
        }
    }
    bands.iter_mut().for_each(|band| band.sort_by_key(|fragment| fragment.x.start));
    bands
}

fn is_row(band: &Band) -> bool {
    let is_prose = |fragment: &&&Fragment| fragment.text.split(' ').count() > MAX_CELL_WORDS;
    match band.iter().filter(is_prose).count() {
        0 => band.len() > 1,
        // Beside a line of prose, the short last line of a paragraph in the next column is no cell.
        1 => {
            let is_figure = |text: &str| {
                text.matches(char::is_numeric).count() > text.matches(char::is_alphabetic).count()
            };
            band.len() > 2 || (band.len() == 2 && band.iter().any(|cell| is_figure(&cell.text)))
        }
        _ => false,
    }
}

/// The runs of two or more rows. A single fragment between two rows belongs to their table if it is
/// close to both, as the second line of a cell is.
fn tables_in(bands: &[Band]) -> Vec<Range<usize>> {
    let is_close = |below: usize, heights: i32| {
        let (upper, lower) = (bands[below - 1][0], bands[below][0]);
        lower.y.start.saturating_sub(upper.y.end) <= lower.height().saturating_mul(heights)
    };
    let mut tables: Vec<Range<usize>> = Vec::new();
    for row in (0..bands.len()).filter(|&index| is_row(&bands[index])) {
        let continues = |table: &&mut Range<usize>| match row - table.end {
            0 => is_close(row, 2),
            1 => {
                let is_short = |only: &Fragment| only.x.end <= bands[row][1].x.start;
                let is_inside = |only: &Fragment| only.x.start > bands[row][0].x.end;
                matches!(bands[row - 1][..], [only] if is_short(only) || is_inside(only))
                    && is_close(row - 1, 1)
                    && is_close(row, 1)
            }
            _ => false,
        };
        match tables.last_mut().filter(continues) {
            Some(table) => table.end = row + 1,
            None => tables.push(row..row + 1),
        }
    }
    tables.retain(|table| table.len() > 1);
    tables
}

/// The extent of each column. The fullest rows define them, as a heading need not lie over its
/// figures. A cell of another row that lies in none of them adds one.
fn columns_of(rows: &[Band]) -> Vec<Range<i32>> {
    let most = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut columns: Vec<Range<i32>> = Vec::new();
    let is_aligned = |columns: &[Range<i32>], row: &Band| {
        row.iter().enumerate().all(|(own, cell)| {
            let mut others = columns.iter().enumerate().filter(|(column, _)| *column != own);
            others.all(|(_, column)| overlap(column, &cell.x) <= 0)
        })
    };
    for row in rows.iter().filter(|row| row.len() == most) {
        if columns.is_empty() {
            columns = row.iter().map(|cell| cell.x.clone()).collect();
        } else if is_aligned(&columns, row) {
            columns.iter_mut().zip(row).for_each(|(column, cell)| *column = union(column, &cell.x));
        }
    }
    for cell in rows.iter().flatten() {
        if columns.iter().all(|column| overlap(column, &cell.x) <= 0) {
            columns.push(cell.x.clone());
        }
    }
    columns.sort_by_key(|column| column.start);
    columns
}

fn table_of(rows: &[Band]) -> Block {
    let columns = columns_of(rows);
    let place = |row: &Band| {
        let mut cells = vec![None; columns.len()];
        let mut first_free = 0;
        for (index, &cell) in row.iter().enumerate() {
            // Each of the cells that follow needs a column too.
            let last = columns.len() - (row.len() - index);
            let has_cell = |&column: &usize| overlap(&columns[column], &cell.x) > 0;
            let column = (first_free..=last).find(has_cell).unwrap_or(first_free);
            cells[column] = Some(cell.clone());
            first_free = column + 1;
        }
        cells
    };
    Block::Table(rows.iter().map(place).collect())
}

/// Arranges a page's fragments, which are in the viewer's reading order. That order is kept, and a
/// table takes the place of its first fragment.
pub(crate) fn arrange(fragments: &[Fragment], lines: &[Range<usize>]) -> Vec<Block> {
    let bands = bands_of(fragments);
    let mut blocks = Vec::new();
    let mut in_tables = Vec::new();
    for rows in tables_in(&bands).into_iter().map(|table| &bands[table]) {
        let starts = rows.iter().flatten().map(|cell| cell.range.start);
        blocks.push((starts.clone().min(), table_of(rows)));
        in_tables.extend(starts);
    }
    in_tables.sort_unstable();
    let line_of = |part: &Fragment| lines.partition_point(|line| line.end <= part.range.start);
    for fragment in fragments {
        if in_tables.binary_search(&fragment.range.start).is_ok() {
            continue;
        }
        match blocks.last_mut() {
            Some((_, Block::Line(line))) if line_of(line) == line_of(fragment) => {
                line.append(" ", fragment);
            }
            _ => blocks.push((Some(fragment.range.start), Block::Line(fragment.clone()))),
        }
    }
    blocks.sort_by_key(|(start, _)| *start);
    blocks.into_iter().map(|(_, block)| block).collect()
}

/// The text of a page, with tabs between the cells of a row.
pub(crate) fn text_of(blocks: &[Block]) -> String {
    let row_text = |row: &Vec<Option<Fragment>>| {
        let cells = row.iter().map(|cell| cell.as_ref().map_or("", |cell| &cell.text));
        cells.collect::<Vec<_>>().join("\t")
    };
    let lines = blocks.iter().flat_map(|block| match block {
        Block::Line(line) => vec![line.text.clone()],
        Block::Table(rows) => rows.iter().map(row_text).collect(),
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each fragment is given with its column and line, in characters, and is a line of its own.
    fn text(page: &[(i32, i32, &str)]) -> String {
        let fragment = |(index, &(x, y, text)): (usize, &(i32, i32, &str))| Fragment {
            text: text.to_owned(),
            range: index..index + 1,
            x: x * 5..(x + text.len() as i32) * 5,
            y: y * 12..y * 12 + 10,
        };
        let fragments: Vec<_> = page.iter().enumerate().map(fragment).collect();
        let lines: Vec<_> = fragments.iter().map(|fragment| fragment.range.clone()).collect();
        text_of(&arrange(&fragments, &lines))
    }

    #[test]
    fn a_table_that_comes_by_columns_is_read_by_rows_and_keeps_its_gaps() {
        let first = [(0, 0, "Sales"), (0, 2, "Region"), (0, 3, "North"), (0, 4, "South")];
        let rest = [(10, 2, "Q1"), (15, 3, "12"), (20, 2, "Q2"), (25, 3, "7"), (25, 4, "9")];
        assert_eq!(
            text(&[&first[..], &rest, &[(0, 6, "The end")]].concat()),
            "Sales\nRegion\tQ1\tQ2\nNorth\t12\t7\nSouth\t\t9\nThe end"
        );
    }

    #[test]
    fn two_columns_of_prose_keep_their_order() {
        let (long, other) = ("a line of six or more words", "and one that is beside it too");
        let page = [
            (0, 0, long),
            (0, 1, "ends."),
            (0, 2, long),
            (40, 0, other),
            (40, 1, other),
            (40, 2, "too."),
        ];
        assert_eq!(text(&page), page.map(|(.., text)| text).join("\n"));
    }
}
