//! Reads a large table a part at a time, without scrolling.

use std::ops::{ControlFlow, Range};

use a11y_core::backend::{FetchOptions, Items};
use a11y_core::range::Span;
use a11y_core::{Code, Deadline, Element, Error, Result, Role, Traits, View};

use crate::report::label::Unsearched;
use crate::snapshot::model::Node;
use crate::snapshot::read::read_subtree_with;
use crate::snapshot::reader::Reader;

/// Few enough that the app is never kept from its own work for long.
const ROWS_PER_READ: usize = 250;
/// Every back end reads this many columns at once.
const MIN_COLUMNS_PER_READ: usize = 50;

/// Whether its rows can be read without scrolling to them.
pub(crate) fn can_scan(table: &Element) -> bool {
    table.size.is_some() && !table.traits.intersects(Traits::WEB | Traits::SCROLLS_TO_READ)
}

/// Whether rows of a page's table may be missing above those that it has, which are then not numbered.
pub(crate) fn lacks_row_numbers(table: Node) -> bool {
    table.has(Traits::WEB)
        && table.tree().has_unknown_count(table.index())
        && table.children().all(|row| row.position.is_none())
}

/// Whether the table has only the cells that are in view, and tells the row and the column of each.
pub(crate) fn is_viewport(table: Node) -> bool {
    table.role == Role::Table
        && !table.has(Traits::WEB)
        && table.tree().has_unknown_count(table.index())
        && table.children().any(|row| row.position.is_some())
}

/// Fails unless the first cell of `span` is in view in a table that [has no others](is_viewport).
pub(crate) fn require_in_viewport(table: Node, label: &str, span: &Span) -> Result<()> {
    let tree = table.tree();
    let row = tree.items(table.index()).find(|(number, _)| *number == span.rows.start);
    let has_column = |row| {
        let mut columns = tree.cells(row).map(|(column, _)| column);
        span.columns
            .as_ref()
            .is_none_or(|wanted| columns.any(|column| column == Some(wanted.start)))
    };
    if row.is_some_and(|(_, row)| has_column(row)) {
        return Ok(());
    }
    let message = format!(
        "the app gives only the cells of {label} that are in view, and {span} starts outside them"
    );
    Err(Error::new(Code::Unsupported, message)
        .with_hint("scroll there, or enter the address in the app's name box, and read again"))
}

/// The error for a row number in a table that cannot number its rows.
pub(crate) fn rows_not_numbered(table: &str) -> Error {
    let message =
        format!("the app does not say which rows of {table} are in view, or how many it has");
    Error::new(Code::Unsupported, message)
        .with_hint("scroll it by pages, or with to")
        .with_program_hint("use scroll or scroll_to")
}

/// The table with only the cells of `span`.
pub(crate) fn read_span(reader: &Reader, table: &Element, span: &Span) -> Result<View> {
    let items = Items {
        of: table.handle.clone(),
        rows: span.rows.clone(),
        columns: span.columns.clone(),
        exclusive: true,
    };
    read_subtree_with(
        reader,
        table,
        &FetchOptions { items: vec![items], ..FetchOptions::default() },
    )
}

/// Gives each part to `visit`, until that breaks or time runs out. Returns what was not reached.
pub(crate) fn scan_table(
    reader: &Reader,
    table: &Element,
    within: Option<&Span>,
    until: &Deadline,
    mut visit: impl FnMut(&mut View) -> Result<ControlFlow<()>>,
) -> Result<Vec<Unsearched>> {
    let (row_count, column_count) =
        table.used.or(table.size).map_or((0, 0), |size| (size.rows, size.columns));
    let Span { rows, mut columns } =
        within.cloned().unwrap_or(Span { rows: 0..row_count, columns: None });
    let mut remaining = rows.start..rows.end.min(row_count);
    let mut first_skipped_column = None;
    while !remaining.is_empty() && !until.is_expired() {
        let Range { start, end } = remaining;
        let span = Span { rows: start..end.min(start + ROWS_PER_READ), columns: columns.clone() };
        let mut view = read_span(reader, table, &span)?;
        let tree = &view.tree;
        let rows = tree.items(0).filter(|(number, _)| remaining.contains(number));
        let consecutive =
            rows.zip(start..).take_while(|((number, _), expected)| number == expected);
        let Some(((last, row), _)) = consecutive.last() else { break };
        let columns_read =
            tree.cells(row).filter_map(|(column, _)| column).last().map_or(1, |last| last + 1);
        let columns_wanted =
            columns.as_ref().map_or(column_count, |asked| asked.end.min(column_count));
        // Every cell costs the app a call, so a back end leaves out a sheet's columns once it sees that they are empty.
        let rest_is_empty = table.has(Traits::SHEET)
            && columns.is_none()
            && last + 1 == end
            && column_count <= MIN_COLUMNS_PER_READ;
        if tree[row].role == Role::Row && columns_read < columns_wanted && !rest_is_empty {
            first_skipped_column = Some(columns_read);
            columns.get_or_insert(0..columns_read);
        }
        remaining.start = last + 1;
        if visit(&mut view)?.is_break() {
            break;
        }
    }
    let rows = (!remaining.is_empty()).then_some(Unsearched::Rows(remaining));
    Ok(rows.into_iter().chain(first_skipped_column.map(Unsearched::ColumnsFrom)).collect())
}
