//! Decides whether `type` posts its text to a field in the background, without focusing it.

use a11y_core::backend::NativeId;
use a11y_core::{Fields, Result, Role, States, Traits};

use crate::input::operation::Operation;
use crate::report::note::ValueDoubt;
use crate::snapshot::model::Node;

/// If the text can be posted, makes the field the target and returns its native window.
pub(crate) fn prepare_posting(op: &mut Operation, text: &str) -> Result<Option<NativeId>> {
    let (call, target) = (op.call(), op.node());
    let Some(poster) = call.backends.input.control_poster() else { return Ok(None) };
    let sole = sole_control(target.root());
    let Some(field) = (if target.is_root() { sole } else { Some(target) }) else { return Ok(None) };
    // Many apps take a value when the focus leaves its field, which cannot happen to one that never had
    // it. That is no concern where the focus has nowhere else to go.
    let may_miss_commit = sole != Some(field);
    if target.window().has_focus()
        || !can_take_and_show(field, text)
        || (may_miss_commit && !op.settings().background_only)
    {
        return Ok(None);
    }
    let control = call.accessibility().native_control(field.element(), &call.deadline)?;
    let Some(control) = control else { return Ok(None) };
    if poster.obstacle(control, &[], &call.deadline)?.is_some() {
        return Ok(None);
    }
    op.narrow_to(field.index())?;
    op.load(Fields::VALUE)?;
    op.require_writable_target()?;
    op.devices.poster = Some(poster);
    op.log.value_doubt = may_miss_commit.then_some(ValueDoubt::BackgroundOnly);
    Ok(Some(control))
}

/// The only element of the window, apart from its menus, that can take the focus.
fn sole_control(window: Node) -> Option<Node> {
    let mut controls = window
        .descendants()
        .filter(|node| node.is(States::FOCUSABLE) && node.closest(Role::Menubar).is_none());
    controls.next().filter(|_| controls.next().is_none())
}

/// Whether all of `text` stays in the field, and can be read back there.
fn can_take_and_show(field: Node, text: &str) -> bool {
    field.role == Role::Textbox
        && !field.is(States::PASSWORD)
        && !field.has(Traits::WEB)
        && text.chars().all(|c| !c.is_control() || (c == '\n' && field.is(States::MULTILINE)))
}
