//! `set` on a cell or on a block of cells.

use a11y_core::range::Span;
use a11y_core::text::pluralize;
use a11y_core::{Code, Error, NodeId, Result, Role, States, Traits, Tree};

use crate::actions::cells::block::{CellBlock, CellValue};
use crate::actions::cells::control::{control_for, set_control};
use crate::actions::cells::read_back::{read_back, read_cells};
use crate::actions::cells::sheet::{check_sheet_cells, paste_block};
use crate::actions::cells::text_table::{is_text_table, set_text_table};
use crate::actions::cells::write::write_cell;
use crate::actions::toggle::parse_flag;
use crate::input::natives::window_count;
use crate::input::operation::Operation;
use crate::snapshot::model::Node;
use crate::snapshot::rows::{can_scan, is_viewport};
use crate::verify::postcondition::Postcondition;

/// The target is a cell, or with `range`, a table.
pub(crate) fn set_cells(
    op: &mut Operation,
    block: &CellBlock,
    range: Option<&Span>,
) -> Result<Postcondition> {
    if let Some(range) = range.filter(|_| is_text_table(op.node())) {
        return set_text_table(op, block, range);
    }
    if op.node().closest(Role::Table).is_some_and(is_viewport) {
        let message = format!("the app has no way to write to {} that can be checked", op.label());
        return Err(Error::new(Code::Unsupported, message)
            .with_hint("click the cell, type the value, and press Enter"));
    }
    let Some((table, corner)) = table_and_range(op.node(), range) else {
        let error = Error::new(
            Code::Unsupported,
            format!("{} is no table or cell that can be written to", op.label()),
        );
        return Err(error
            .with_hint("give range with a sheet or a table, or set a field in the cell; in a grid that is not read, click a cell and type")
            .with_program_hint("use set_cells on a sheet or a table, or set a field in the cell"));
    };
    if range.is_none() && block.cell_count() != 1 {
        let error = Error::invalid(
            "the value has a tab or a line break, which would spill into other cells",
        );
        return Err(error
            .with_hint("give the table and range to write a block")
            .with_program_hint("use set_cells on the table to write a block"));
    }
    op.target.move_to(table);
    let (span, values) = block.place_at(&corner)?;
    let mut before = read_cells(&op.reader, op.element(), &span)?.tree;
    let cells = values
        .iter()
        .map(|&value| writable_cell(op, &before, value))
        .collect::<Result<Vec<_>>>()?;
    if op.element().has(Traits::SHEET) {
        check_sheet_cells(op, &mut before, &values, &cells)?;
        if values.len() > 1 && paste_block(op, &before, &span, &values)? {
            return read_back(op, &span, &values);
        }
    }
    let (windows_before, mut texts) = (window_count(op), Vec::new());
    for (index, (&value, id)) in values.iter().zip(cells).enumerate() {
        let stopped = |error: Error, place: &str, done: usize| {
            let (cell, done) = (value.name(), pluralize(done, "cell"));
            error.map_message(|why| format!("stopped {place} {cell}, with {done} done: {why}"))
        };
        let mut written = write_value(op, &before, id, value).map(|rest| texts.extend(rest));
        if window_count(op) > windows_before {
            let error = Error::new(
                Code::Blocked,
                "the app has opened a dialog, and may not have taken that cell",
            );
            written = Err(error.with_hint("read the window, and answer it"));
        }
        written.map_err(|error| stopped(error, "at", index))?;
        if let Some(&next) = values.get(index + 1) {
            require_unmoved(op, &before, &span, next)
                .map_err(|error| stopped(error, "after", index + 1))?;
        }
    }
    read_back(op, &span, &texts)
}

/// Returns the value if it has yet to be read back. A control is read back as it is set.
fn write_value<'v>(
    op: &mut Operation,
    before: &Tree,
    id: NodeId,
    value: CellValue<'v>,
) -> Result<Option<CellValue<'v>>> {
    if control_for(before, id, value).is_some() {
        return set_control(op, value).map(|()| None);
    }
    if value.needs_no_write(before, id) {
        return Ok(Some(value));
    }
    let cell = &before[id];
    let may_be_check_box =
        cell.has(Traits::HIDES_CHECK_BOX) && cell.name.is_empty() && parse_flag(value.text).is_ok();
    match write_cell(op, cell, value) {
        Err(error) if may_be_check_box && error.code() == Code::ReadOnly => {
            set_control(op, value).map(|()| None)
        }
        written => written.map(|()| Some(value)),
    }
}

fn table_and_range(target: Node, range: Option<&Span>) -> Option<(NodeId, Span)> {
    let table = target
        .ancestors()
        .find(|outer| outer.role == Role::Table && outer.size.is_some())
        .filter(|table| can_scan(table))?;
    if let Some(range) = range {
        return (table == target).then(|| (table.index(), range.clone()));
    }
    let (tree, parent) = (target.tree(), target.parent()?.index());
    let (row, _) = tree.items(table.index()).find(|&(_, id)| id == parent)?;
    let column = tree.cells(parent).find(|&(_, id)| id == target.index())?.0?;
    Some((table.index(), Span { rows: row..row + 1, columns: Some(column..column + 1) }))
}

fn writable_cell(op: &Operation, table: &Tree, value: CellValue) -> Result<NodeId> {
    let id = value
        .find(table, 0)
        .ok_or_else(|| Error::invalid(format!("{} has no cell {}", op.label(), value.name())))?;
    let is_control = |part| table[part].role.is_control() || table[part].is(States::CHECKABLE);
    if table.subtree(id).any(is_control) && control_for(table, id, value).is_none() {
        let message = format!("{} holds a control, and no text to write", value.name());
        return Err(
            Error::new(Code::Unsupported, message).with_hint("read its row, and set the control")
        );
    }
    Ok(id)
}

/// A table that keeps itself sorted moves a row that is written to, and other rows with it.
fn require_unmoved(op: &Operation, before: &Tree, span: &Span, next: CellValue) -> Result<()> {
    if op.element().has(Traits::SHEET) {
        return Ok(());
    }
    let now = read_cells(
        &op.reader,
        op.element(),
        &Span { rows: next.row..next.row + 1, columns: span.columns.clone() },
    )?
    .tree;
    let text = |tree: &Tree| next.find(tree, 0).map(|id| tree.text_of(id));
    if text(before) == text(&now) {
        return Ok(());
    }
    Err(Error::new(Code::Stale, "the rows have moved since")
        .with_hint("read the table, and set the rest"))
}
