//! Enters a path into a file dialog, in the way that the back end describes for it.

use std::path::Path;
use std::time::Duration;

use a11y_core::backend::{
    Action, Click, DialogBounds, DialogStep, FileDialogConventions, Gesture, NativeId,
    NativeWindow, PathEntry, PointerTarget,
};
use a11y_core::keys::{Chord, Key};
use a11y_core::text::quote_short;
use a11y_core::{
    Code, Element, Error, Fields, NodeId, OnScreen, Point, Result, Role, States, Traits,
};

use crate::actions::field::{check_line_breaks, retype};
use crate::input::focus::focus_target;
use crate::input::gesture::send_gesture;
use crate::input::keys::press_key;
use crate::input::ladder::deliver;
use crate::input::natives::{current_window, new_popup, open_popups};
use crate::input::operation::Operation;
use crate::input::target::LiveTarget;
use crate::input::typing::replace_by_keys;
use crate::query::geometry::native_window_of;
use crate::runtime::poll::poll_condition;
use crate::snapshot::model::Node;
use crate::snapshot::read::{read_subtree, reread};
use crate::timing::{DIALOG_ENABLE_TIMEOUT, POLL};

/// The target is the dialog, and is some element of it afterwards.
pub(crate) fn enter_path(op: &mut Operation, window: NativeId, path: &str) -> Result<()> {
    match current_window(op.call(), window)?.and_then(|native| native.file_dialog) {
        Some(PathEntry::Sheet { shortcut, lookup_time }) => {
            let lookup_time = op.settings().time_scale.apply(lookup_time);
            enter_by_sheet(op, window, Path::new(path), shortcut, lookup_time)
        }
        _ if op.node().window().has_tree() => enter_in_name_field(op, window, path),
        Some(PathEntry::NameField { without_tree: Some(steps) }) => {
            follow_steps(op, window, path, steps)
        }
        _ => {
            let message =
                format!("{} has no tree, and the focus is not in its name field", op.label());
            Err(Error::new(Code::Unsupported, message)
                .with_hint("click that field in a screenshot first"))
        }
    }
}

pub(crate) fn name_field(dialog: Node, conventions: &FileDialogConventions) -> Option<NodeId> {
    // Typing into a field of the file list would rename a file.
    let is_candidate = |node: &Node| {
        node.role == Role::Textbox
            && node.is(States::EDITABLE)
            && Some(&*node.name) != conventions.search_label
            && node.item().is_none()
    };
    let is_marked =
        |node: &Node| node.has(Traits::FILE_NAME) || Some(&*node.name) == conventions.name_label;
    dialog
        .subtree()
        .filter(is_candidate)
        .min_by_key(|node| (!is_marked(node), !node.is(States::FOCUSED)))
        .map(Node::index)
}

fn enter_in_name_field(op: &mut Operation, window: NativeId, path: &str) -> Result<()> {
    let conventions = op.call().accessibility().file_dialogs();
    let mut field = name_field(op.node(), &conventions);
    if let (None, Some(shortcut)) = (field, &conventions.show_name_field) {
        press_key(op, window, shortcut.clone())?;
        field = op.poll(|op| op.follow().map(|()| name_field(op.node(), &conventions)))?;
    }
    let Some(field) = field else {
        return Err(Error::new(
            Code::Unsupported,
            format!("{} has no field for a name", op.label()),
        )
        .with_hint("read it, and click the file"));
    };
    op.target.move_to(field);
    fill_field(op, path)?;
    press_key(op, window, Key::Enter)
}

/// The disabled buttons that Enter may stand for. Not every toolkit says which is the default one.
fn disabled_accept_buttons(dialog: Node) -> Vec<Element> {
    let is_button = |node: &Node| node.role == Role::Button && !node.name.is_empty();
    let mut buttons: Vec<_> = dialog.subtree().filter(is_button).collect();
    if buttons.iter().any(|button| button.has(Traits::DEFAULT_BUTTON)) {
        buttons.retain(|button| button.has(Traits::DEFAULT_BUTTON));
    }
    buttons.retain(|button| button.is(States::DISABLED));
    buttons.into_iter().map(|button| button.element().clone()).collect()
}

/// Makes the target hold `text`, and returns the window in which Enter then confirms it.
fn fill_field(op: &mut Operation, text: &str) -> Result<NativeId> {
    let window = focus_target(op)?;
    let disabled = disabled_accept_buttons(op.node().root());
    check_line_breaks(op, text)?;
    if op.element().value.as_deref() != Some(text) {
        deliver(op, &Action::SetText(text.to_owned()), |op| retype(op, text))?;
    }
    // Enter does nothing until the dialog has looked the name up and enabled its button.
    let is_enabled =
        |button| read_subtree(&op.reader, button).is_ok_and(|now| !now[0].is(States::DISABLED));
    poll_condition(&op.call().within(DIALOG_ENABLE_TIMEOUT), POLL, || {
        Ok(disabled.is_empty() || disabled.iter().any(is_enabled))
    })?;
    if !op.poll_until(|op| {
        Ok(reread(&op.reader, op.element(), Fields::VALUE)?.value.as_deref() == Some(text))
    })? {
        return Err(Error::new(
            Code::Mismatch,
            format!("{} did not keep the path, so it was not confirmed", op.label()),
        ));
    }
    Ok(window)
}

fn follow_steps(
    op: &mut Operation,
    window: NativeId,
    path: &str,
    steps: Vec<DialogStep>,
) -> Result<()> {
    let popups = open_popups(op)?;
    let click = |op: &mut Operation, point: fn(DialogBounds) -> Point<OnScreen>| {
        let NativeWindow { content, frame, client, .. } = native_window_of(&op.reader, op.node())?;
        let at = point(DialogBounds { content, has_border: frame != client });
        send_gesture(op, PointerTarget { window, at }, &Gesture::Click(Click::default()))
    };
    for step in steps {
        match step {
            DialogStep::Press(chord) => press_key(op, window, chord)?,
            DialogStep::TypePath => replace_by_keys(op, window, path)?,
            DialogStep::TypePathAndEnter => replace_by_keys(op, window, &format!("{path}\n"))?,
            DialogStep::Delay(time) => {
                op.call().within(op.settings().time_scale.apply(time)).wait()
            }
            DialogStep::DismissPopup(_) if new_popup(op, &popups)?.is_none() => {}
            DialogStep::DismissPopup(point) | DialogStep::Click(point) => click(op, point)?,
        }
    }
    Ok(())
}

fn enter_by_sheet(
    op: &mut Operation,
    window: NativeId,
    path: &Path,
    shortcut: Chord,
    lookup_time: Duration,
) -> Result<()> {
    // A Save dialog has a field for the name, and its sheet takes only the folder.
    let name_field = op
        .node()
        .subtree()
        .find(|node| node.has(Traits::FILE_NAME))
        .map(|field| field.handle.clone());
    let location = path.parent().filter(|_| name_field.is_some()).unwrap_or(path);
    // The sheet would offer something similar instead.
    if !location.exists() {
        let message = format!("there is no {}", quote_short(&location.to_string_lossy()));
        return Err(Error::new(Code::NotFound, message).with_hint("correct the path"));
    }
    press_key(op, window, shortcut)?;
    go_to_location(op, &location.to_string_lossy(), lookup_time)?;
    match name_field {
        Some(field) => {
            op.retarget(&field)?;
            fill_field(op, &path.file_name().unwrap_or_default().to_string_lossy())?;
        }
        // The dialog has yet to select the file, and some take it at once.
        None => {
            _ = poll_condition(&op.call().within(lookup_time), POLL, || {
                Ok(current_window(op.call(), window)?.is_none())
            })?
        }
    }
    if current_window(op.call(), window)?.is_some() {
        press_key(op, window, Key::Enter)?;
    }
    Ok(())
}

/// Fills in the sheet that is opening on the target, and makes the dialog the target again.
fn go_to_location(op: &mut Operation, location: &str, lookup_time: Duration) -> Result<()> {
    let dialog = op.element().handle.clone();
    let field = op.poll(|op| {
        op.follow()?;
        Ok(op
            .node()
            .sheet()
            .and_then(|sheet| sheet.subtree().find(|node| node.is(States::EDITABLE)))
            .map(Node::index))
    })?;
    let Some(field) = field else {
        return Err(Error::new(
            Code::Unsupported,
            format!("{} did not ask for a folder", op.label()),
        )
        .with_hint("read it, and click the file"));
    };
    op.target.move_to(field);
    let sheet = fill_field(op, location)?;
    // Enter takes the first suggestion, which must be for the whole path by then.
    op.call().within(lookup_time).wait();
    press_key(op, sheet, Key::Enter)?;
    if !op.poll_until(|op| Ok(current_window(op.call(), sheet)?.is_none()))? {
        press_key(op, sheet, Key::Escape)?;
        let message = format!("the dialog did not go to {}", quote_short(location));
        return Err(Error::new(Code::Mismatch, message).with_hint("read the dialog"));
    }
    if let Some(dialog) = LiveTarget::with_handle(op.peek()?, &dialog) {
        op.target = dialog;
    }
    Ok(())
}
