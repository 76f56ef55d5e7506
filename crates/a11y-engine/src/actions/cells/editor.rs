//! Writes a cell through the editor that F2 opens, so that the app's own checks see the value.

use a11y_core::backend::{Action, Button, Click, NativeId};
use a11y_core::keys::Key;
use a11y_core::{Code, Element, Error, Fields, Handle, Result, Role, States, Traits};

use crate::actions::cells::block::CellValue;
use crate::actions::choose::choose_in_combobox;
use crate::actions::toggle::parse_flag;
use crate::input::keys::press_key;
use crate::input::ladder::send_native;
use crate::input::natives::{new_popup, open_popups};
use crate::input::operation::Operation;
use crate::input::pointer::click_with_pointer;
use crate::input::reveal::show_row;
use crate::input::typing::replace_by_keys;
use crate::snapshot::model::Node;
use crate::snapshot::read::{holds_focus, refresh_when_free};

/// What the app has answered F2 with.
enum Response {
    Menu,
    Control(Handle),
}

/// The target is the table, and is so again afterwards.
pub(crate) fn write_in_editor(
    op: &mut Operation,
    window: NativeId,
    value: CellValue,
) -> Result<()> {
    op.preserving_target(|op| {
        open_editor(op, window, value)?;
        if op.element().role == Role::Combobox {
            choose(op, window, value.text)
        } else {
            submit(op, window, value.text)
        }
    })
}

/// Makes the cell's editor the target.
fn open_editor(op: &mut Operation, window: NativeId, value: CellValue) -> Result<()> {
    op.follow()?;
    show_row(op, value.row)?;
    let table_has_focus = op.element().is(States::FOCUSED);
    let cell =
        value.find(op.snapshot().tree(), op.node().index()).ok_or_else(|| op.stale_error())?;
    op.target.move_to(cell);
    let popups = open_popups(op)?;
    let (table, cell) =
        (op.node().closest(Role::Table).map(|table| table.element().clone()), op.element().clone());
    let is_current = (table_has_focus && cell.is(States::FOCUSED))
        || (send_native(op, &cell, &Action::Focus)?
            && op.poll_until(|op| Ok(table.iter().any(|table| holds_focus(&op.reader, table))))?);
    if !is_current {
        // A widget that stays in its cell looks like an editor that opens on focus, but Enter in it would
        // go on to a dialog's default button.
        if op.node().closest(Role::Dialog).is_some()
            && let Some(Response::Control(control)) = response(op, &popups)?
        {
            op.follow_to(&control)?;
            let message = format!("it holds {}, which now has the focus", op.label());
            return Err(Error::new(Code::Unsupported, message).with_hint("set that control"));
        }
        // A widget that the tree does not show may cover the cell, and the left button would operate it.
        click_with_pointer(op, &Click { button: Button::Right, ..Click::default() })?;
    }
    // The right click may have opened a menu, which takes the first F2.
    for _ in 0..2 {
        press_key(op, window, Key::Function(2))?;
        // In a slow app, one read that began too early can take all of the time.
        let polled = op.poll(|op| response(op, &popups))?;
        match polled.map_or_else(|| response(op, &popups), |found| Ok(Some(found)))? {
            Some(Response::Menu) => {
                press_key(op, window, Key::Escape)?;
                op.poll_until(|op| Ok(open_popups(op)?.len() <= popups.len()))?;
            }
            Some(Response::Control(editor)) => {
                let cell = op.element().clone();
                op.follow_to(&editor)?;
                if parse_flag(value.text).is_ok() && leaves_room_for_box(op, &cell)? {
                    press_key(op, window, Key::Escape)?;
                    op.poll_until(|op| Ok(!holds_focus(&op.reader, op.element())))?;
                    return Err(Error::new(Code::ReadOnly, "it seems to hold a check box")
                        .with_hint("set it to checked or unchecked"));
                }
                if matches!(op.element().role, Role::Textbox | Role::Spinbutton | Role::Combobox) {
                    return Ok(());
                }
                let message = format!("it holds {}, and no text to write", op.label());
                return Err(Error::new(Code::Unsupported, message).with_hint("set that control"));
            }
            None => break,
        }
    }
    Err(Error::new(Code::ReadOnly, "the app opened no editor for it")
        .with_hint("if a double click opens one, set the field that shows"))
}

/// Whether the editor, which is the target, starts to the right of a check box that an empty cell
/// may not report.
fn leaves_room_for_box(op: &mut Operation, cell: &Element) -> Result<bool> {
    const MIN_BOX_WIDTH: i32 = 12;
    let may_have_box = cell.has(Traits::HIDES_CHECK_BOX) || cell.is(States::CHECKABLE);
    if !may_have_box || !cell.name.is_empty() {
        return Ok(false);
    }
    let both = op.load(Fields::BOUNDS)?.bounds.zip(cell.bounds);
    Ok(both.is_some_and(|(editor, cell)| editor.x.saturating_sub(cell.x) >= MIN_BOX_WIDTH))
}

fn response(op: &mut Operation, popups: &[NativeId]) -> Result<Option<Response>> {
    if new_popup(op, popups)?.is_some() {
        return Ok(Some(Response::Menu));
    }
    // The view may have scrolled to show all of the editor.
    op.target.element_mut().loaded -= Fields::BOUNDS;
    let cell = op.load(Fields::BOUNDS)?.bounds;
    let mut now = refresh_when_free(&op.reader, op.snapshot(), op.options.timeout)?;
    let is_editor =
        |node: &Node| (node.role.has_value() || node.role.is_toggle()) && node.is(States::FOCUSED);
    let editor =
        now.find(&op.node().root().handle).and_then(|window| window.descendants().find(is_editor));
    let Some(id) = editor.map(Node::index) else { return Ok(None) };
    now.load(op.call(), [id], Fields::BOUNDS)?;
    // F2 may be the app's own shortcut, so only a control that lies over the cell counts.
    let editor = now.node(id);
    let covers_cell =
        editor.bounds.zip(cell).is_some_and(|(editor, cell)| editor.intersection(cell).is_some());
    Ok(covers_cell.then(|| Response::Control(editor.handle.clone())))
}

/// Chooses in the editor, which is the target and a combo box, and closes it.
fn choose(op: &mut Operation, window: NativeId, option: &str) -> Result<()> {
    let editor = op.load(Fields::VALUE)?.clone();
    let chosen = choose_in_combobox(op, option);
    // Some editors close with their list.
    if op.poll_until(|op| Ok(open_popups(op)?.is_empty()))? && holds_focus(&op.reader, &editor) {
        press_key(op, window, if chosen.is_ok() { Key::Enter } else { Key::Escape })?;
        op.poll_until(|op| Ok(!holds_focus(&op.reader, &editor)))?;
    }
    chosen.map(drop)
}

/// Types into the editor, which is the target, and closes it.
fn submit(op: &mut Operation, window: NativeId, text: &str) -> Result<()> {
    let (editor, popup_count) = (op.element().clone(), open_popups(op)?.len());
    replace_by_keys(op, window, text)?;
    // The first Enter may only close a list of completions.
    for _ in 0..2 {
        let has_completions = open_popups(op)?.len() > popup_count;
        press_key(op, window, Key::Enter)?;
        op.poll_until(|op| {
            Ok(if has_completions {
                open_popups(op)?.len() <= popup_count
            } else {
                !holds_focus(&op.reader, &editor)
            })
        })?;
        if !holds_focus(&op.reader, &editor) {
            return Ok(());
        }
    }
    // If it stayed open, it would commit the text whenever the focus next moved.
    press_key(op, window, Key::Escape)?;
    Err(Error::new(Code::Mismatch, "its editor did not take the value, and was cancelled"))
}
