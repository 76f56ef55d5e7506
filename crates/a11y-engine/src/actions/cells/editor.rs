//! Writes a cell through the editor that F2 opens, so that the app's own checks see the value.

use a11y_core::backend::{Button, Click, NativeId};
use a11y_core::keys::Key;
use a11y_core::{Code, Error, Fields, Handle, Result, Role, States};

use crate::actions::cells::block::CellValue;
use crate::input::keys::press_key;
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
        submit(op, window, value.text)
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
    if !(table_has_focus && op.element().is(States::FOCUSED)) {
        // A widget that the tree does not show may cover the cell, and the left button would operate it.
        click_with_pointer(op, &Click { button: Button::Right, ..Click::default() })?;
    }
    // The right click may have opened a menu, which takes the first F2.
    for _ in 0..2 {
        press_key(op, window, Key::Function(2))?;
        match op.poll(|op| response(op, &popups))? {
            Some(Response::Menu) => {
                press_key(op, window, Key::Escape)?;
                op.poll_until(|op| Ok(open_popups(op)?.len() <= popups.len()))?;
            }
            Some(Response::Control(editor)) => {
                op.follow_to(&editor)?;
                if matches!(op.element().role, Role::Textbox | Role::Spinbutton) {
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
