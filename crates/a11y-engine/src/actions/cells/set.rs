//! `set` on a cell or on a block of cells, and reading them back.

use a11y_core::backend::Action;
use a11y_core::diff::Change;
use a11y_core::keys::Key;
use a11y_core::outline::{self, NoRefs, Outline, is_inline_row};
use a11y_core::range::Span;
use a11y_core::text::{pluralize, quote_short};
use a11y_core::{Code, Element, Error, Fields, NodeId, Result, Role, States, Traits, Tree, View};

use crate::actions::cells::block::{CellBlock, CellValue};
use crate::actions::cells::write::write_cell;
use crate::input::foreground::{Raise, bring_forward};
use crate::input::keys::press_key;
use crate::input::ladder::send_native;
use crate::input::natives::window_count;
use crate::input::operation::Operation;
use crate::report::action::{Finding, Performed};
use crate::report::note::Note;
use crate::runtime::call::Call;
use crate::snapshot::changes::CHANGES_BUDGET;
use crate::snapshot::model::Node;
use crate::snapshot::rows::{can_scan, read_span};
use crate::verify::postcondition::Postcondition;

const MAX_LISTED_MISMATCHES: usize = 10;

/// The target is a cell, or with `range`, a table.
pub(crate) fn set_cells(
    op: &mut Operation,
    block: &CellBlock,
    range: Option<&Span>,
) -> Result<Postcondition> {
    let Some((table, corner)) = table_and_range(op.node(), range) else {
        let error = Error::new(
            Code::Unsupported,
            format!("{} is no table or cell that can be written to", op.label()),
        );
        return Err(
            error.with_hint("give range with a sheet or a table, or set a field in the cell")
        );
    };
    if range.is_none() && block.cell_count() != 1 {
        let error = Error::invalid(
            "the value has a tab or a line break, which would spill into other cells",
        );
        return Err(error.with_hint("give the table and range to write a block"));
    }
    op.target.move_to(table);
    let (span, values) = block.place_at(&corner)?;
    let before = read_cells(op, &span)?.tree;
    let cells = values
        .iter()
        .map(|&value| writable_cell(op, &before, value))
        .collect::<Result<Vec<_>>>()?;
    let windows_before = window_count(op);
    for (index, (&value, id)) in values.iter().zip(cells).enumerate() {
        let stopped = |error: Error, place: &str, done: usize| {
            let message = format!(
                "stopped {place} {}, with {} done: {}",
                value.name(),
                pluralize(done, "cell"),
                error.message()
            );
            error.with_message(message)
        };
        // A sheet may show a rounded number, or one that only looks like the wanted text.
        let may_differ = before[id].has(Traits::SHEET)
            && !value.is_formula()
            && value.text.contains(|c: char| c.is_ascii_digit());
        let mut written = if value.is_shown_by(&before, id) && !may_differ {
            Ok(())
        } else {
            write_cell(op, &before[id], value)
        };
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
    read_back(op, &span, &values)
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

fn read_cells(op: &Operation, span: &Span) -> Result<View> {
    let mut view = read_span(&op.reader, op.element(), span)?;
    view.tree.load(view.tree.ids(), Fields::FORMULA | Fields::VALUE, op.call())?;
    Ok(view)
}

fn writable_cell(op: &Operation, table: &Tree, value: CellValue) -> Result<NodeId> {
    let id = value
        .find(table, 0)
        .ok_or_else(|| Error::invalid(format!("{} has no cell {}", op.label(), value.name())))?;
    if table
        .subtree(id)
        .any(|part| table[part].role.is_control() || table[part].is(States::CHECKABLE))
    {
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
    let now =
        read_cells(op, &Span { rows: next.row..next.row + 1, columns: span.columns.clone() })?.tree;
    let text = |tree: &Tree| next.find(tree, 0).map(|id| tree.text_of(id));
    if text(before) == text(&now) {
        return Ok(());
    }
    Err(Error::new(Code::Stale, "the rows have moved since")
        .with_hint("read the table, and set the rest"))
}

/// What a sheet's cell would be edited as. A format may hide what a cell holds, and only the current cell
/// gives its whole formula. None if the app does not say.
fn read_entry(
    op: &mut Operation,
    table: &Element,
    cell: &Element,
    row: usize,
) -> Result<Option<String>> {
    // Coming from another row makes the app show the cell afresh, and not as its editor was left.
    let other_row = Action::ShowRow(if row == 0 { 1 } else { row - 1 });
    if !(cell.has(Traits::SHEET)
        && send_native(op, table, &other_row)?
        && send_native(op, cell, &Action::Select)?)
    {
        return Ok(None);
    }
    let read = |op: &mut Operation| Ok(op.details(cell)?.entry);
    if let Some(entry) = read(op)? {
        return Ok(Some(entry));
    }
    // With no formula bar, the editor is opened and then cancelled.
    let window = bring_forward(op, Raise::IfUnfocused)?;
    press_key(op, window, Key::Function(2))?;
    let entry = op.poll(read);
    press_key(op, window, Key::Escape)?;
    entry
}

/// The lines of the rows that were written.
fn row_lines(call: &Call, view: &mut View, span: &Span) -> Result<Vec<String>> {
    let options = outline::Options {
        budget: CHANGES_BUDGET,
        items: Some(span.rows.clone()),
        columns: span.columns.clone(),
        ..outline::Options::default()
    };
    let outline = Outline::new(view, &[0], &options, call)?;
    let lines = outline.entries.iter().zip(outline.lines(&view.tree, &mut NoRefs));
    let is_row = |entry: &outline::Entry| matches!(*entry, outline::Entry::Element(id) if is_inline_row(&view.tree, id));
    Ok(lines.filter(|((_, entry), _)| is_row(entry)).map(|(_, line)| line).collect())
}

fn read_back(op: &mut Operation, span: &Span, values: &[CellValue]) -> Result<Postcondition> {
    let mut view = read_cells(op, span)?;
    let mut mismatches = Vec::new();
    for &value in values {
        let tree = &view.tree;
        let id = value.find(tree, 0).ok_or_else(|| op.stale_error())?;
        if value.is_shown_by(tree, id) {
            continue;
        }
        let cell = &tree[id];
        let entry = read_entry(op, &tree[0], cell, value.row)?.unwrap_or_else(|| tree.text_of(id));
        let is_formula_taken_as_text =
            cell.has(Traits::SHEET) && value.is_formula() && cell.formula.is_empty();
        if !value.matches_entry(cell, &entry) || is_formula_taken_as_text {
            let (wanted, entry) = (quote_short(value.text), quote_short(&entry));
            mismatches.push(format!("{}: wanted {wanted}, but read back {entry}", value.name()));
        }
    }
    let rows = row_lines(op.call(), &mut view, span)?;
    if !mismatches.is_empty() {
        let (wrong, total) = (mismatches.len(), pluralize(values.len(), "cell"));
        return Err(Error::new(
            Code::Mismatch,
            format!("wrote {span}, but {wrong} of {total} read back otherwise"),
        )
        .with_details(mismatches.into_iter().take(MAX_LISTED_MISMATCHES))
        .with_details(rows)
        .with_hint("check what the app kept; in a sheet, a leading ' keeps a value as text"));
    }
    if op.devices.clipboard.is_some() {
        op.note(Note::PastedCells);
    }
    let formulas =
        values.iter().filter(|value| value.is_formula() && op.element().has(Traits::SHEET)).count();
    let performed = Performed::SetCells { table: op.label(), span: span.clone(), formulas };
    let (table, written_rows) = (op.element().handle.clone(), span.rows.clone());
    // A change in another row that was there before, such as a total, is still reported.
    let is_own_change = move |change: &Change, node: Node| {
        let is_other_row = matches!(change, Change::Modified { .. })
            && node.position.is_some_and(|row| !written_rows.contains(&row));
        node.handle == table
            || (node.parent().is_some_and(|parent| parent.handle == table) && !is_other_row)
    };
    Ok(Postcondition::verified(performed)
        .with_findings(rows.into_iter().map(Finding::OutlineLine).collect())
        .ignoring(is_own_change))
}
