//! Enters and leaves a field as a person would, since many apps take a value only when the focus leaves.

use a11y_core::backend::{Action, NativeId, TextRange};
use a11y_core::keys::{Key, Modifier};
use a11y_core::{Element, Result, Role, States, Traits};

use crate::input::focus::{focus_for_keys, harmless_focus_targets};
use crate::input::keys::{press_key, with_modifier};
use crate::input::ladder::{doubt_without_real_input, send_native};
use crate::input::natives::window_count;
use crate::input::operation::Operation;
use crate::report::action::Via;
use crate::report::note::ValueDoubt;
use crate::snapshot::model::Node;
use crate::snapshot::read::{holds_focus, read_subtree};

/// How a field is reached.
pub(crate) enum FieldAccess {
    /// It has the focus, in this window.
    Focused(NativeId),
    /// Only through its setter, which the app may not notice.
    SetterOnly(ValueDoubt),
}

/// Gives the target the focus, unless that is ruled out and it has a setter.
pub(crate) fn enter_field(op: &mut Operation) -> Result<FieldAccess> {
    let has_setter = op.element().traits.intersects(Traits::SET_TEXT | Traits::NUMBER);
    match focus_for_keys(op, &[]) {
        Ok(window) => Ok(FieldAccess::Focused(window)),
        Err(error) if has_setter => {
            doubt_without_real_input(op, error).map(FieldAccess::SetterOnly)
        }
        Err(error) => Err(error),
    }
}

/// Makes the next click a real one, which takes the focus from the target if a person's click would.
pub(crate) fn mark_uncommitted(op: &Operation) {
    op.with_app_state(|state| state.uncommitted_field = Some(op.element().handle.clone()));
}

/// Takes the focus out of the target, and gives it back.
pub(crate) fn commit_field(op: &mut Operation, access: FieldAccess) -> Result<()> {
    let window = match access {
        FieldAccess::Focused(window) => window,
        FieldAccess::SetterOnly(doubt) => {
            op.log.value_doubt = Some(doubt);
            return Ok(());
        }
    };
    let (field, others) = (op.element().clone(), harmless_focus_targets(op.node()));
    let commits_by_tab = field.has(Traits::COMMITS_BY_TAB);
    if (others.is_empty() && !commits_by_tab) || must_keep_focus(op.node()) {
        mark_uncommitted(op);
        return Ok(());
    }
    // A field that passes the focus on by itself has been left already.
    if !holds_focus(&op.reader, &field) {
        return Ok(());
    }
    let windows_before = window_count(op);
    // A password field cannot be seen to have taken its keys, and a focus request could overtake the last
    // of them and send it to another control. Tab stays behind them in the same queue.
    let may_have_queued_keys = commits_by_tab
        || (field.is(States::PASSWORD) && matches!(op.log.via, Some(Via::Keys | Via::Posted)));
    let mut left_by_action = false;
    for other in others.iter().filter(|_| !may_have_queued_keys) {
        left_by_action = left_by_action || send_native(op, other, &Action::Focus)?;
    }
    // A multi-line text takes Tab as a character.
    let leaves_by_tab = !left_by_action && !field.is(States::MULTILINE);
    if leaves_by_tab {
        press_key(op, window, Key::Tab)?;
    }
    // A field may keep the focus until its text is valid.
    let has_ended = |op: &mut Operation| {
        Ok(!holds_focus(&op.reader, &field) || (commits_by_tab && is_all_selected(op, &field)))
    };
    if !(left_by_action || leaves_by_tab) || !op.poll_until(has_ended)? {
        mark_uncommitted(op);
        if commits_by_tab {
            op.log.value_doubt = Some(ValueDoubt::StillEditing);
        }
        return Ok(());
    }
    // The app may have closed the field, or opened a dialog to object.
    if read_subtree(&op.reader, &field).is_err() || window_count(op) > windows_before {
        return Ok(());
    }
    let is_back =
        (left_by_action || may_have_queued_keys) && send_native(op, &field, &Action::Focus)?;
    if leaves_by_tab && !is_back {
        press_key(op, window, with_modifier(Modifier::Shift, Key::Tab))?;
    }
    // Taking the focus selects all of a native field, which the next key would then replace.
    let selects_all =
        field.role == Role::Textbox && !field.is(States::MULTILINE) && !field.has(Traits::WEB);
    if op.poll_until(|op| Ok(holds_focus(&op.reader, &field)))? && selects_all {
        move_caret_to_end(op, window, &field)?;
    }
    Ok(())
}

fn is_all_selected(op: &Operation, field: &Element) -> bool {
    op.read_text(field, 0..0).is_ok_and(|now| now.selection == Some(0..now.length))
}

fn move_caret_to_end(op: &mut Operation, window: NativeId, field: &Element) -> Result<()> {
    // A password field does not give its length.
    if let Ok(TextRange { length, .. }) = op.read_text(field, 0..0)
        && send_native(op, field, &Action::SelectText(length..length))?
    {
        return Ok(());
    }
    press_key(op, window, Key::End)
}

/// Whether leaving the field would do more than commit it. An editor in a list or a pop-up closes, and a
/// search or address bar drops its suggestions. Their text counts once Enter is pressed.
fn must_keep_focus(field: Node) -> bool {
    field.ancestors().any(|outer| match outer.role {
        Role::Search | Role::Menu => true,
        Role::Toolbar => field.role == Role::Textbox,
        Role::Table | Role::Tree | Role::List | Role::Listbox => {
            !field.has(Traits::WEB) && field.parent() == Some(outer)
        }
        // A popover stays open, and its fields are like any others.
        Role::Dialog if field.has(Traits::COMMITS_BY_TAB) => outer.has(Traits::FILE_DIALOG),
        _ => outer.traits.intersects(Traits::SURFACE | Traits::FILE_DIALOG | Traits::ITEM_EDITOR),
    })
}
