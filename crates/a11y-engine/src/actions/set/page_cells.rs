//! `set` on the cells of a page's grid, through the editor that the grid opens in each.

use a11y_core::backend::NativeId;
use a11y_core::keys::Key;
use a11y_core::range::Span;
use a11y_core::text::{pluralize, quote_short};
use a11y_core::{Code, Element, Error, Result, Role, States, Traits};

use crate::actions::cells::block::{CellBlock, CellValue};
use crate::actions::choose::{choose_in_combobox, choose_in_open_list};
use crate::actions::date::set_date;
use crate::actions::field::{begin_write, holds_text, retype};
use crate::input::focus::focus_target;
use crate::input::foreground::{Raise, bring_forward};
use crate::input::keys::press_key;
use crate::input::operation::Operation;
use crate::input::reveal::{reveal, show_row};
use crate::input::target::LiveTarget;
use crate::report::action::{Finding, Performed};
use crate::snapshot::labels::line_of;
use crate::snapshot::model::{Node, Snapshot};
use crate::timing::{MAX_WAIT, TIME_PER_CELL};
use crate::verify::postcondition::Postcondition;
use crate::verify::same_value::same_number;

/// The keys that start an edit. F2 comes first, as it does nothing in a cell that cannot be edited.
const EDIT_KEYS: [Key; 2] = [Key::Function(2), Key::Enter];
/// An editor may have a list open, which takes an Escape of its own.
const MAX_ESCAPES: usize = 2;
/// How many times as long as a native cell one of a page may take, since each step is waited for.
const SLOWER_THAN_NATIVE: u32 = 5;

/// The target is a cell.
pub(super) fn set_page_cell(op: &mut Operation, text: &str) -> Result<Postcondition> {
    if text.contains(['\t', '\n']) {
        return Err(Error::invalid(
            "the value has a tab or a line break, which would end the edit",
        )
        .with_hint("give the table and range to write a block")
        .with_program_hint("use set_cells on the table to write a block"));
    }
    let performed = Performed::Set(op.label());
    reveal(op)?;
    Ok(match op.preserving_target(|op| write_cell(op, text, &mut &EDIT_KEYS[..]))? {
        Written::ReadBack => Postcondition::verified(performed),
        Written::Gone => Postcondition::any_change(performed),
    })
}

/// The target is a table.
pub(super) fn set_page_cells(
    op: &mut Operation,
    block: &CellBlock,
    range: &Span,
) -> Result<Postcondition> {
    let (span, values) = block.place_at(range)?;
    let allowance = TIME_PER_CELL * SLOWER_THAN_NATIVE * values.len() as u32;
    op.reader.call = op.call().stoppable(allowance.min(MAX_WAIT));
    let tree = op.snapshot().tree();
    let row_count = tree.item_count(op.node().index());
    if span.rows.end > row_count && !tree.has_unknown_count(op.node().index()) {
        return Err(Error::invalid(format!("{} has {}", op.label(), pluralize(row_count, "row"))));
    }
    let (start, mut keys, mut rows) = (op.target.clone(), &EDIT_KEYS[..], Vec::new());
    for (done, &value) in values.iter().enumerate() {
        let row = write_in_table(op, value, &mut keys).map_err(|error| {
            let (place, done) = (value.name(), pluralize(done, "cell"));
            error.map_message(|why| format!("stopped at {place}, with {done} done: {why}"))
        })?;
        if values.get(done + 1).is_none_or(|next| next.row != value.row) {
            rows.push(Finding::OutlineLine(row));
        }
    }
    op.target = start;
    let performed = Performed::SetCells { table: op.label(), span, formulas: 0 };
    Ok(Postcondition::verified(performed)
        .with_findings(rows)
        .ignoring(|_, node| node.closest(Role::Table).is_some()))
}

/// Returns the line of the cell's row. The target is the table, before and after.
fn write_in_table(op: &mut Operation, value: CellValue, keys: &mut &[Key]) -> Result<String> {
    let cell_in = |op: &Operation| value.find(op.snapshot().tree(), op.node().index());
    show_row(op, value.row)?;
    let cell = cell_in(op).ok_or_else(|| {
        Error::new(Code::NotFound, format!("{} shows no such cell", op.label()))
            .with_hint("read the table, and scroll to the column if it has one")
    })?;
    op.narrow_to(cell)?;
    let written = write_cell(op, value.text, keys)?;
    let (cell, table) = (op.node().index(), op.node().closest(Role::Table).map(Node::index));
    op.target.move_to(table.ok_or_else(|| op.stale_error())?);
    // A grid that keeps itself sorted moves the row, and the next cell would be another record's.
    match op.snapshot().node(cell).parent() {
        Some(row) if cell_in(op) == Some(cell) && written == Written::ReadBack => {
            Ok(line_of(&op.reader, row))
        }
        _ => Err(Error::new(Code::Stale, "it was written, and then its row moved")
            .with_hint("read the table, and set the rest")),
    }
}

#[derive(PartialEq)]
enum Written {
    ReadBack,
    /// The cell went before it could be read back.
    Gone,
}

fn shows(cell: Node, text: &str) -> bool {
    cell.text() == text || same_number(&cell.text(), text)
}

/// The texts of the other cells of its row.
fn other_texts(cell: Node) -> Vec<String> {
    let cells = cell.parent().into_iter().flat_map(Node::children);
    cells.filter(|&other| other != cell).map(Node::text).collect()
}

/// The same cell in a later snapshot. A grid may build a row anew, which is then known by its other cells.
fn find_cell<'s>(cell: Node, now: &'s Snapshot) -> Option<Node<'s>> {
    if let Some(same) = now.find(&cell.handle) {
        return Some(same);
    }
    let column = cell.parent()?.children().position(|other| other == cell)?;
    let wanted = other_texts(cell);
    let rows = now.nodes().filter(|row| row.role == Role::Row);
    let cells = rows.filter_map(|row| row.children().nth(column));
    let mut same = cells.filter(|&other| other_texts(other) == wanted);
    same.next().filter(|_| same.next().is_none())
}

/// Reads the target cell again, until it passes `is_ready` or time is up. Returns whether it is still there.
fn follow_cell(op: &mut Operation, is_ready: impl Fn(Node) -> bool) -> Result<bool> {
    let mut latest = None;
    op.poll_until(|op| {
        let now = op.peek()?;
        let id = find_cell(op.node(), &now).map(Node::index);
        latest = id.map(|id| LiveTarget::new(now, id));
        Ok(latest.as_ref().is_some_and(|cell| is_ready(cell.node())))
    })?;
    let Some(cell) = latest else { return Ok(false) };
    op.target = cell;
    Ok(true)
}

/// The target is the cell, which is read again afterwards. `keys` are those that may open its editor, and lose any that has failed to.
fn write_cell(op: &mut Operation, text: &str, keys: &mut &[Key]) -> Result<Written> {
    let label = op.label();
    if op.node().descendants().any(|part| part.role.is_control()) {
        return Err(Error::new(
            Code::Unsupported,
            format!("{label} holds a control, and no text to write"),
        )
        .with_hint("read its row, and set the control"));
    }
    if shows(op.node(), text) {
        return Ok(Written::ReadBack);
    }
    if !op.element().is(States::FOCUSABLE) {
        return Err(Error::new(Code::ReadOnly, format!("{label} cannot be edited")));
    }
    let before = op.snapshot().clone();
    with_editor(op, keys, |op, window| fill_editor(op, window, &before, text))?;
    if !follow_cell(op, |cell| shows(cell, text))? {
        return Ok(Written::Gone);
    }
    if shows(op.node(), text) {
        return Ok(Written::ReadBack);
    }
    // A cell may show its value in a format, which its editor does not.
    let shown = quote_short(&op.node().text());
    if with_editor(op, keys, |op, _| Ok(holds_text(op.element(), text)))? {
        return Ok(if follow_cell(op, |_| true)? { Written::ReadBack } else { Written::Gone });
    }
    Err(Error::new(
        Code::Mismatch,
        format!("wanted {}, but the cell shows {shown}", quote_short(text)),
    ))
}

/// The field or list that has the focus, unless it had that `before` the edit began.
fn editor_in<'s>(now: &'s Snapshot, before: &Snapshot) -> Option<Node<'s>> {
    let focused = now.nodes().rfind(|node| node.is(States::FOCUSED))?;
    let is_editor = |node: &Node| node.role.has_value() || node.role == Role::Listbox;
    let editor = focused.ancestors().filter(is_editor).last()?;
    // The focus may have passed to some other field of the page, which must not be written to.
    let is_elsewhere = before.find(&editor.handle).is_some_and(|was| !was.is(States::OFFSCREEN));
    (!is_elsewhere).then_some(editor)
}

/// Focuses the target. Some grids open its editor at that, which is then returned too, and the target
/// stays as it was without it.
fn focus_cell(op: &mut Operation) -> Result<(NativeId, Option<Element>)> {
    let start = op.target.clone();
    let editor_of = |now: &Snapshot| {
        let cell = now.find(&start.node().handle)?;
        let editor = editor_in(now, start.snapshot()).filter(|editor| cell.contains(*editor))?;
        (other_texts(cell) == other_texts(start.node())).then(|| editor.element().clone())
    };
    let (window, editor) = match focus_target(op) {
        Ok(window) => (window, editor_of(op.snapshot())),
        // A row is known by its texts, and the editor may have taken the place of one. A browser
        // may also say that it refused the focus, as that went on to the editor.
        Err(error) if matches!(error.code(), Code::Stale | Code::Unsupported) => {
            let editor = editor_of(&op.peek()?).ok_or(error)?;
            (bring_forward(op, Raise::IfUnfocused)?, Some(editor))
        }
        Err(error) => return Err(error),
    };
    if editor.is_some() {
        op.target = start;
    }
    Ok((window, editor))
}

/// Opens the editor of the target, and runs `work` with that as the target. If the editor is still open
/// afterwards, it is cancelled.
fn with_editor<T>(
    op: &mut Operation,
    keys: &mut &[Key],
    work: impl FnOnce(&mut Operation, NativeId) -> Result<T>,
) -> Result<T> {
    let (window, mut opened) = focus_cell(op)?;
    let find_editor = |op: &mut Operation| -> Result<Option<Element>> {
        Ok(editor_in(&op.peek()?, op.snapshot()).map(|editor| editor.element().clone()))
    };
    let editor = loop {
        if let Some(editor) = opened {
            break editor;
        }
        let Some((&key, others)) = keys.split_first() else {
            let message = format!("{} opened no editor on F2 or Enter", op.label());
            return Err(Error::new(Code::ReadOnly, message)
                .with_hint("if it can be edited, open its editor with click, and set that"));
        };
        press_key(op, window, key)?;
        opened = op.poll(find_editor)?;
        if opened.is_none() {
            *keys = others;
        }
    };
    let result =
        op.preserving_target(|op| op.follow_to(&editor.handle).and_then(|()| work(op, window)));
    for _ in 0..MAX_ESCAPES {
        let Some(open) = find_editor(op)? else { break };
        press_key(op, window, Key::Escape)?;
        op.poll_until(|op| Ok(find_editor(op)?.is_none_or(|now| now.handle != open.handle)))?;
    }
    result
}

/// The target is the editor, and `before` is the page without it.
fn fill_editor(op: &mut Operation, window: NativeId, before: &Snapshot, text: &str) -> Result<()> {
    let editor = op.element().clone();
    begin_write(op, text)?;
    match editor.role {
        Role::Listbox => choose_in_open_list(op, text)?,
        Role::Combobox => _ = choose_in_combobox(op, text)?,
        _ if editor.has(Traits::DATE) => _ = set_date(op, text)?,
        _ => retype(op, text)?,
    }
    // A list hands the focus back to its combo box, where Enter would open it again.
    let has_list = matches!(editor.role, Role::Listbox | Role::Combobox);
    let Some(open) = editor_in(&op.peek()?, before).map(|open| open.handle.clone()) else {
        return Ok(());
    };
    press_key(op, window, if has_list { Key::Tab } else { Key::Enter })?;
    let has_closed =
        |op: &mut Operation| Ok(op.peek()?.find(&open).is_none_or(|now| now.focused().is_none()));
    if op.poll_until(has_closed)? {
        return Ok(());
    }
    Err(Error::new(Code::Mismatch, format!("the grid did not accept {}", quote_short(text))))
}
