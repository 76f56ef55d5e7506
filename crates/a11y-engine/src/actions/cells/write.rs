//! Writes one cell, by the first way that its table offers. The target is the table.

use std::time::Duration;

use a11y_core::backend::{Action, Click, NativeId};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{Code, Element, Error, Result, States, Traits};

use crate::actions::cells::block::CellValue;
use crate::actions::cells::control::choose_in_cell_menu;
use crate::actions::cells::editor::write_in_editor;
use crate::actions::cells::sheet::go_to_cell;
use crate::input::foreground::{Raise, bring_forward};
use crate::input::keys::{press_chords, press_key, with_modifier};
use crate::input::ladder::{deliver_to, doubt_without_real_input, send_native};
use crate::input::natives::{new_popup, open_popups};
use crate::input::operation::Operation;
use crate::input::paste::paste_watching;
use crate::input::pointer::click_with_pointer;
use crate::input::reveal::show_row;
use crate::input::typing::replace_by_keys;
use crate::snapshot::read::read_subtree;
use crate::snapshot::reader::Reader;

pub(crate) fn write_cell(op: &mut Operation, cell: &Element, value: CellValue) -> Result<()> {
    if cell.has(Traits::SILENT_ACTION) {
        match bring_forward(op, Raise::Always) {
            Ok(window) => return write_in_editor(op, window, value),
            Err(error) => op.log.value_doubt = Some(doubt_without_real_input(op, error)?),
        }
    }
    deliver_to(op, cell, &Action::SetText(value.text.to_owned()), |op| {
        if cell.has(Traits::SHEET) {
            paste_into_sheet(op, cell, value)
        } else {
            click_and_type(op, value)
        }
    })
}

/// A sheet would auto-correct typed text. It completes even pasted text unless Delete follows, and
/// corrects its last word unless that is selected.
fn paste_into_sheet(op: &mut Operation, cell: &Element, value: CellValue) -> Result<()> {
    let window = bring_forward(op, Raise::IfUnfocused)?;
    go_to_cell(op, window, cell)?;
    if value.text.is_empty() {
        return press_key(op, window, Key::Delete);
    }
    // On Wayland, a busy Calc may fetch the text and then drop it. A cancelled edit leaves the cell as it
    // was, so it is safe to start again.
    let mut has_text = paste_into_editor(op, window, cell, value.text)?;
    if !has_text && op.text.paste.as_ref().is_some_and(|paste| paste.was_taken) {
        go_to_cell(op, window, cell)?;
        has_text = paste_into_editor(op, window, cell, value.text)?;
    }
    if !has_text {
        return Err(
            Error::new(Code::Mismatch, "the app did not take the text").with_hint("read the cell")
        );
    }
    let select = (!value.is_formula()).then(|| with_modifier(Modifier::Shift, Key::Home));
    let close_editor: Vec<_> =
        [Some(Key::Delete.into()), select, Some(Key::Enter.into())].into_iter().flatten().collect();
    press_chords(op, window, &close_editor, Duration::ZERO)?;
    // This returns once the entry is in, and fails if the app has a question.
    send_native(op, cell, &Action::Focus).map(drop)
}

/// Opens the editor of the current cell with `text` in it. If it shows another, cancels it and returns
/// false.
fn paste_into_editor(
    op: &mut Operation,
    window: NativeId,
    cell: &Element,
    text: &str,
) -> Result<bool> {
    // A space opens the editor empty, and F2 gives it the cursor keys. If the app completes the space from
    // another cell, the first Backspace removes only that. Shortcuts take effect late, so the paste is
    // waited for and no other shortcut follows it.
    let open_editor =
        [Key::Char(' '), Key::Backspace, Key::Backspace, Key::Function(2)].map(Chord::from);
    press_chords(op, window, &open_editor, Duration::ZERO)?;
    let read_entry = |reader: &Reader| {
        reader.call.accessibility().details(cell, &reader.call.deadline).map(|now| now.entry)
    };
    // That the app has fetched the clipboard does not prove that the editor has the text.
    let has_paste = |op: &mut Operation| {
        Ok(read_entry(&op.reader)?.is_none_or(|entry| !entry.is_empty() && !entry.starts_with(' ')))
    };
    let has_text = paste_watching(op, window, text, &|it| Ok(read_entry(it)?.unwrap_or_default()))?
        && (text.starts_with(' ') || op.poll_until(has_paste)?);
    if !has_text {
        press_key(op, window, Key::Escape)?;
    }
    Ok(has_text)
}

/// A click on the current cell opens its editor, which takes the focus from the table.
fn click_and_type(op: &mut Operation, value: CellValue) -> Result<()> {
    let table = op.element().clone();
    let window = bring_forward(op, Raise::Always)?;
    show_row(op, value.row)?;
    let table_has_focus =
        |op: &mut Operation| Ok(read_subtree(&op.reader, &table)?[0].is(States::FOCUSED));
    let no_editor = || Error::new(Code::ReadOnly, "the app opened no editor for it");
    let cell =
        value.find(op.snapshot().tree(), op.node().index()).ok_or_else(|| op.stale_error())?;
    send_native(op, &op.snapshot().node(cell).element().clone(), &Action::Focus)?;
    if !op.poll_until(table_has_focus)? {
        return Err(no_editor());
    }
    let popups = open_popups(op)?;
    op.target.move_to(cell);
    let clicked = click_with_pointer(op, &Click::default());
    op.retarget(&table.handle)?;
    clicked?;
    if !op.poll_until(|op| Ok(!table_has_focus(op)?))? {
        return Err(no_editor());
    }
    // A combo box opens its list once the app is idle, which it has usually been after a read.
    op.peek()?;
    if new_popup(op, &popups)?.is_none() {
        replace_by_keys(op, window, value.text)?;
    }
    if new_popup(op, &popups)?.is_none() {
        return press_key(op, window, Key::Enter);
    }
    choose_in_cell_menu(op, window, value)?;
    // The app takes the choice some time after its list has closed.
    op.poll_until(table_has_focus).map(drop)
}
