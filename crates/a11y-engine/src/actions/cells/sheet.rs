//! Writes a block into a sheet by one paste, which one Undo takes back. The target is the sheet.

use a11y_core::backend::{Action, CellFacts, NativeId};
use a11y_core::keys::{Key, Modifier};
use a11y_core::range::{Span, cell_name};
use a11y_core::{Code, Element, Error, NodeId, Result, States, Tree};

use crate::actions::cells::block::CellValue;
use crate::actions::cells::read_back::read_cells;
use crate::input::foreground::{Raise, bring_forward};
use crate::input::keys::{press_key, with_modifier};
use crate::input::ladder::{doubt_without_real_input, send_native};
use crate::input::natives::window_count;
use crate::input::operation::Operation;
use crate::input::paste::paste_watching;
use crate::policy::intent::Intent;
use crate::report::note::Note;
use crate::snapshot::probe::{probe, probe_where_needed};
use crate::snapshot::reader::Reader;

/// A cell that is formatted as text tells nothing about the language, so a few are tried.
const MAX_CHECKED_DECIMALS: usize = 5;

/// Checks, before anything is written, that each value would go where it can be seen. `cells` are
/// their cells in `sheet`.
pub(crate) fn check_sheet_cells(
    op: &Operation,
    sheet: &mut Tree,
    values: &[CellValue],
    cells: &[NodeId],
) -> Result<()> {
    let placed = || values.iter().zip(cells).map(|(value, &id)| (value, &sheet[id]));
    for (value, cell) in placed() {
        if cell.is(States::READONLY) {
            return Err(Error::new(Code::ReadOnly, format!("{} is protected", value.name())));
        }
        if cell.formula.starts_with('{') {
            let message = format!("{} is part of an array formula", value.name());
            return Err(Error::new(Code::ReadOnly, message)
                .with_hint("select all of the array, and press Delete first"));
        }
    }
    let hidden: Vec<_> = placed().filter(|(_, cell)| cell.is(States::HIDDEN)).collect();
    if let Some((first, _)) = hidden.first() {
        op.enforce(Intent::WriteHiddenCells {
            sheet: op.node(),
            first: &first.name(),
            count: hidden.len(),
        })?;
    }
    require_uncovered(op, sheet, values, cells)
}

fn require_uncovered(
    op: &Operation,
    sheet: &mut Tree,
    values: &[CellValue],
    cells: &[NodeId],
) -> Result<()> {
    let filled =
        values.iter().zip(cells.iter().copied()).filter(|(value, _)| !value.text.is_empty());
    // A dry run may not scroll.
    let tested = filled
        .clone()
        .map(|(_, id)| id)
        .filter(|&id| !(op.settings().dry_run && sheet[id].is(States::OFFSCREEN)));
    let tested: Vec<_> = tested.collect();
    probe(op.call(), sheet, &tested, CellFacts::MERGED_INTO)?;
    let covered = filled.into_iter().find_map(|(value, id)| Some((value, sheet[id].merged_into?)));
    let Some((value, (row, column))) = covered else { return Ok(()) };
    let message = format!(
        "{} is merged into {}, so its value would not show",
        value.name(),
        cell_name(row, column)
    );
    Err(Error::new(Code::Unsupported, message).with_hint("leave it empty, or unmerge the cells"))
}

/// Makes `cell` the current one, with the keyboard.
pub(crate) fn go_to_cell(op: &mut Operation, window: NativeId, cell: &Element) -> Result<()> {
    let focus = |op: &mut Operation| send_native(op, cell, &Action::Focus);
    if focus(op)? {
        return Ok(());
    }
    if let Some(shortcut) = op.details(&op.element().clone())?.focus_shortcut {
        press_key(op, window, shortcut)?;
        if op.poll_until(focus)? {
            return Ok(());
        }
    }
    Err(Error::new(Code::Unsupported, "the app would not go to the cell")
        .with_hint("click the sheet with a button, and try again"))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum DecimalSeparator {
    Point,
    Comma,
}

/// The block as a spreadsheet takes it from the clipboard. A line feed would make the app ask how to
/// import it, so each row ends in a carriage return. Each cell ends in a tab, so that an empty last
/// one is not overlooked.
fn clipboard_text(values: &[CellValue], separator: DecimalSeparator) -> String {
    let field = |value: &CellValue| match value.text {
        text if text.starts_with('"') => format!("\"{}\"\t", text.replace('"', "\"\"")),
        text if separator == DecimalSeparator::Comma && value.is_plain_decimal() => {
            text.replace('.', ",") + "\t"
        }
        text => format!("{text}\t"),
    };
    values
        .chunk_by(|a, b| a.row == b.row)
        .map(|row| row.iter().map(field).collect::<String>() + "\r")
        .collect()
}

/// What a cell holds, for telling when that has changed.
fn contents(reader: &Reader, sheet: &Element, value: CellValue) -> Result<String> {
    let span =
        Span { rows: value.row..value.row + 1, columns: Some(value.column..value.column + 1) };
    let tree = read_cells(reader, sheet, &span)?.tree;
    Ok(format!(
        "{:?}",
        value.find(&tree, 0).map(|id| (&tree[id].name, &tree[id].formula, tree[id].number))
    ))
}

/// Runs `send`, and waits for `witness` to change, as the app answers reads while it fetches the
/// clipboard. Returns whether it did.
fn changing(
    op: &mut Operation,
    witness: Option<CellValue>,
    send: impl FnOnce(&mut Operation) -> Result<()>,
) -> Result<bool> {
    let Some(witness) = witness else { return send(op).map(|()| false) };
    let before = contents(&op.reader, op.element(), witness)?;
    send(op)?;
    op.poll_until(|op| Ok(contents(&op.reader, op.element(), witness)? != before))
}

/// Whether the app has taken the cells is left for their read-back to tell.
fn paste_text(op: &mut Operation, window: NativeId, text: &str, watched: CellValue) -> Result<()> {
    let windows_before = window_count(op);
    let sheet = op.element().clone();
    paste_watching(op, window, text, &|reader| contents(reader, &sheet, watched))?;
    if window_count(op) > windows_before {
        return Err(Error::new(
            Code::Blocked,
            "the app has opened a dialog, and may not have taken the cells",
        )
        .with_hint("read the window, and answer it"));
    }
    Ok(())
}

/// If the sheet's language has a decimal comma, returns a number that was not taken for one.
fn misread_decimal<'v>(
    op: &Operation,
    values: &[CellValue<'v>],
    span: &Span,
) -> Result<Option<CellValue<'v>>> {
    let decimals: Vec<_> =
        values.iter().copied().filter(|value| value.is_plain_decimal()).collect();
    for value in decimals.into_iter().take(MAX_CHECKED_DECIMALS) {
        let mut tree = read_cells(
            &op.reader,
            op.element(),
            &Span { rows: value.row..value.row + 1, columns: span.columns.clone() },
        )?
        .tree;
        let Some(id) = value.find(&tree, 0).filter(|&id| !value.is_stored_as_number(&tree[id]))
        else {
            break;
        };
        probe_where_needed(op.call(), &mut tree, [id], CellFacts::FORMAT)?;
        if !tree[id].format.as_ref().is_some_and(|format| format.is_text()) {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

/// Returns false, with nothing sent, if there is no real input to paste with.
pub(crate) fn paste_block(
    op: &mut Operation,
    before: &Tree,
    span: &Span,
    values: &[CellValue],
) -> Result<bool> {
    let is = |value: &CellValue, test: fn(CellValue, &Tree, NodeId) -> bool| {
        value.find(before, 0).is_some_and(|id| test(*value, before, id))
    };
    if values.iter().all(|value| is(value, |value, tree, id| value.needs_no_write(tree, id))) {
        return Ok(true);
    }
    let window = match bring_forward(op, Raise::IfUnfocused) {
        Ok(window) => window,
        Err(error) => {
            doubt_without_real_input(op, error)?;
            op.note(Note::WroteCellsSingly);
            return Ok(false);
        }
    };
    let corner = values[0].find(before, 0).ok_or_else(|| op.stale_error())?;
    go_to_cell(op, window, &before[corner])?;
    // A formula that is cut short may be the wanted one already.
    let will_change = |value: &&CellValue| {
        is(value, |value, tree, id| !value.is_shown_by(tree, id) && !tree[id].has_cut_formula())
    };
    let witness = values.iter().find(will_change).copied();
    let paste_with = |separator| {
        move |op: &mut Operation| {
            paste_text(op, window, &clipboard_text(values, separator), witness.unwrap_or(values[0]))
        }
    };
    let has_changed = changing(op, witness, paste_with(DecimalSeparator::Point))?;
    // Undo must follow only a paste that has certainly happened, or it would take back something else.
    let decimal = misread_decimal(op, values, span)?;
    if let Some(decimal) = decimal.filter(|&decimal| {
        has_changed || is(&decimal, |value, tree, id| value.is_stored_as_number(&tree[id]))
    }) {
        let undo = |op: &mut Operation| {
            press_key(op, window, with_modifier(Modifier::Cmd, Key::Char('z')))
        };
        changing(op, witness.filter(|_| has_changed).or(Some(decimal)), undo)?;
        changing(op, witness, paste_with(DecimalSeparator::Comma))?;
    }
    Ok(true)
}
