//! Searches what the cells of a sheet show.

use a11y_core::backend::{CellFacts, FetchOptions, Items};
use a11y_core::outline::{self, NoRefs, Style};
use a11y_core::range::{Span, cell_name};
use a11y_core::text::occurrences;
use a11y_core::{Element, Result, Tree};

use crate::report::read::SearchHit;
use crate::snapshot::probe::{probe, probe_where_needed};
use crate::snapshot::read::read_subtree_with;
use crate::snapshot::reader::Reader;

/// The app does not answer while it writes out a sheet, which for a longer one takes seconds.
const MAX_ROWS: usize = 100_000;

/// A row and a column.
pub(crate) type Position = (usize, usize);

/// The cells that show `wanted`, in reading order, or `None` if the app does not tell. The caller
/// must hold the app's lease.
pub(crate) fn cells_showing(
    reader: &Reader,
    sheet: &Element,
    wanted: &str,
    within: Option<&Span>,
) -> Result<Option<Vec<Position>>> {
    if sheet.used.is_none_or(|used| used.rows > MAX_ROWS) {
        return Ok(None);
    }
    let mut alone = Tree::new([sheet.clone().into()]);
    probe(&reader.call, &mut alone, &[0], CellFacts::SHOWN)?;
    let Some(text) = &alone[0].shown else { return Ok(None) };
    // A match must not run from one cell into the next.
    let mut hits = occurrences(&text.replace(['\t', '\n'], "\0"), wanted).into_iter().peekable();
    let (mut found, mut position) = (Vec::new(), (0, 0));
    for (offset, character) in text.chars().enumerate() {
        if hits.next_if(|hit| hit.start == offset).is_some() && found.last() != Some(&position) {
            found.push(position);
        }
        match character {
            '\t' => position.1 += 1,
            '\n' => position = (position.0 + 1, 0),
            _ => {}
        }
    }
    found.retain(|(row, column)| {
        within.is_none_or(|span| {
            span.rows.contains(row)
                && span.columns.as_ref().is_none_or(|columns| columns.contains(column))
        })
    });
    Ok(Some(found))
}

/// Whether `wanted` could be a part of a number, a date or a time as it is stored, which its format
/// may not show. The letters allow for `PM`.
pub(crate) fn may_match_stored_number(wanted: &str) -> bool {
    wanted.contains(|c: char| c.is_ascii_digit())
        && wanted.chars().filter(|c| c.is_alphabetic()).count() <= 2
}

/// Each cell's name, with its row as that is shown. The caller must hold the app's lease.
pub(crate) fn describe_cells(
    reader: &Reader,
    sheet: &Element,
    cells: &[Position],
    within: Option<&Span>,
) -> Result<Vec<SearchHit>> {
    if cells.is_empty() {
        return Ok(Vec::new());
    }
    let columns = within.and_then(|span| span.columns.clone());
    let row_of = |&(row, _): &Position| Items {
        of: sheet.handle.clone(),
        rows: row..row + 1,
        columns: columns.clone(),
        exclusive: true,
    };
    let options =
        FetchOptions { items: cells.iter().map(row_of).collect(), ..FetchOptions::default() };
    let mut tree = read_subtree_with(reader, sheet, &options)?.tree;
    let all = tree.ids();
    probe_where_needed(&reader.call, &mut tree, all, CellFacts::SHOWN)?;
    let describe = |&(row, column): &Position| {
        let id = tree.items(0).find(|(number, _)| *number == row).map(|(_, id)| id);
        let line = id.map(|id| outline::line(&tree, id, Style::default(), &mut NoRefs));
        SearchHit::Row { address: cell_name(row, column), line: line.unwrap_or_default() }
    };
    Ok(cells.iter().map(describe).collect())
}
