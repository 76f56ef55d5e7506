//! Gives the target the keyboard focus, and decides between posted and real keys.

use a11y_core::backend::{Action, NativeId};
use a11y_core::keys::Chord;
use a11y_core::{Code, Element, Error, Result, Role, States, Traits, Unread};

use crate::input::foreground::{Raise, bring_forward};
use crate::input::ladder::send_native;
use crate::input::operation::Operation;
use crate::input::posted_click::click_to_reach_state;
use crate::report::note::{Note, PointerReason, RealKeysReason};
use crate::snapshot::labels::label_of;
use crate::snapshot::model::Node;
use crate::snapshot::read::read_subtree;

/// An app that has just started may move the focus after our request.
const MAX_FOCUS_RETRIES: usize = 2;

/// Focuses the target for real keys. Returns the window that they must go to.
pub(crate) fn focus_target(op: &mut Operation) -> Result<NativeId> {
    let window = bring_forward(op, Raise::IfUnfocused)?;
    focus_in_window(op)?;
    Ok(window)
}

/// Like [`focus_target`]. But if `chords` can be posted to the app, its window stays in the background.
pub(crate) fn focus_for_keys(op: &mut Operation, chords: &[Chord]) -> Result<NativeId> {
    let (call, target) = (op.call(), op.node());
    let (Some(poster), Some(window)) = (call.backends.input.poster(), target.window().native_id())
    else {
        return focus_target(op);
    };
    let obstacle = if target.window().has_focus() {
        Some(RealKeysReason::WindowInFront)
    } else if !target.window().has_tree() {
        Some(RealKeysReason::NoTree)
    } else if target.focused().unwrap_or(target).has(Traits::WEB) {
        Some(RealKeysReason::WebPage)
    } else {
        poster.obstacle(window, chords, &call.deadline)?.map(RealKeysReason::System)
    };
    if let Some(reason) = obstacle {
        op.note(Note::UsedRealKeys(reason));
        return focus_target(op);
    }
    op.devices.poster = Some(poster);
    focus_in_window(op)?;
    Ok(window)
}

fn focus_in_window(op: &mut Operation) -> Result<()> {
    let target = op.node();
    // The items inside an item of a tree take its keys for themselves.
    let is_own = |holder: Node| target.role != Role::TreeItem || holder.item() == Some(target);
    if target.is_root() || target.focused().is_some_and(is_own) {
        return Ok(());
    }
    if target.has(Traits::TEXT_SHAPE)
        && let Some(other) = op
            .snapshot()
            .nodes()
            .find(|node| node.has(Traits::TEXT_SHAPE) && node.is(States::FOCUSED))
    {
        let message =
            format!("the keys would go to {}, which is being edited", label_of(&op.reader, other));
        return Err(Error::new(Code::Occluded, message).with_hint("press Escape first"));
    }
    let has_focus_action = request_focus(op)?;
    if !has_focus_action {
        // A click on anything else would do more than focus it.
        if !matches!(op.element().role, Role::Textbox | Role::Spinbutton) {
            let error =
                Error::new(Code::Unsupported, format!("{} cannot be given the focus", op.label()));
            return Err(error
                .with_hint("click it, or reach it with Tab, then send the keys with no target")
                .with_program_hint(
                    "click it, or reach it with Tab, then call key or type_text on the window",
                ));
        }
        click_to_reach_state(op, PointerReason::NoFocusAction, |field| field.focused().is_some())?;
    }
    // In a document, only the paragraph with the caret is focused, and that may be out of view.
    if op.element().role == Role::Document && op.element().unread == Some(Unread::OutOfView) {
        op.rebaseline()?;
        if op.node().root().focused().is_none() {
            return Ok(());
        }
    }
    let mut retries = if has_focus_action { MAX_FOCUS_RETRIES } else { 0 };
    let mut is_focused = op.poll_until(has_taken_focus)?;
    while !is_focused && retries > 0 {
        retries -= 1;
        op.rebaseline()?;
        // After a change of tab, GTK 3 reports no focus at all until the focus really moves.
        if op.node().root().focused().is_none_or(Node::is_root)
            && let Some(other) = harmless_focus_targets(op.node()).first()
        {
            send_native(op, other, &Action::Focus)?;
        }
        is_focused = send_native(op, &op.element().clone(), &Action::Focus)?
            && op.poll_until(has_taken_focus)?;
    }
    if !is_focused {
        let message = format!("{} did not take the focus, or passed it on at once", op.label());
        return Err(Error::new(Code::Occluded, message)
            .with_hint("read the window to see what has the focus; nothing more was sent"));
    }
    op.rebaseline()
}

/// In a combo box that can be typed into, it may be only the field that takes the focus.
fn request_focus(op: &mut Operation) -> Result<bool> {
    if send_native(op, &op.element().clone(), &Action::Focus)? {
        return Ok(true);
    }
    if op.element().role != Role::Combobox {
        return Ok(false);
    }
    let field = op
        .node()
        .descendants()
        .find(|part| part.role == Role::Textbox)
        .map(|field| field.element().clone());
    field.map_or(Ok(false), |field| send_native(op, &field, &Action::Focus))
}

fn has_taken_focus(op: &mut Operation) -> Result<bool> {
    let now = read_subtree(&op.reader, op.element())?;
    Ok(now.focused(now.ids()).is_some()
        || (now[0].has(Traits::TEXT_SHAPE) && now[0].is(States::SELECTED)))
}

/// Elements near the field that do nothing when they get the focus, best first. Not every system gives
/// the focus to a button.
pub(crate) fn harmless_focus_targets(field: Node) -> Vec<Element> {
    let container = field.ancestors().find(|outer| outer.is_page() || outer.role == Role::Dialog);
    let is_harmless = |node: &Node| {
        node.is(States::FOCUSABLE)
            && !node.is(States::DISABLED | States::OFFSCREEN | States::HIDDEN)
            && !field.contains(*node)
            && node.item().is_none()
    };
    let nearest = |roles: &[Role]| {
        let candidates = container
            .unwrap_or(field.root())
            .descendants()
            .filter(|node| roles.contains(&node.role));
        candidates.filter(is_harmless).min_by_key(|node| node.index().abs_diff(field.index()))
    };
    let targets = [
        nearest(&[Role::Button, Role::Checkbox]),
        nearest(&[Role::Textbox]),
        container.filter(|container| container.is_page()),
    ];
    targets.into_iter().flatten().map(|node| node.element().clone()).collect()
}
