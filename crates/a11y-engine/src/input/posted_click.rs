//! Clicks that are posted to a window in the background, which is the rung before the real pointer.
//!
//! An app may ignore such a click, and nothing says so. The real pointer therefore follows one only
//! if a second click could do no harm, and a read shows that the first did nothing.

use a11y_core::backend::Delivery;
use a11y_core::{Code, Handle, Result, States, Traits};

use crate::input::gesture::check_press;
use crate::input::operation::Operation;
use crate::input::pointer::fall_back_to_pointer;
use crate::input::prepare::{show_cursor, watch_pixels};
use crate::input::record_guard::{check_record, log_sent_record};
use crate::input::reveal::take_aim_in_background;
use crate::query::geometry::{is_in_drop_down, surface_of};
use crate::report::action::{FirstStep, Via};
use crate::report::note::{Note, PointerReason};
use crate::snapshot::model::{Node, Snapshot};

/// A click whose only purpose is to focus or select the target. `has_worked` tests for that.
pub(crate) fn click_to_reach_state(
    op: &mut Operation,
    reason: PointerReason,
    has_worked: impl Fn(Node) -> bool,
) -> Result<()> {
    let needs_background = op.settings().background_only;
    let is_worth_trying =
        !op.node().window().has_focus() && !op.with_app_state(|state| state.ignores_posted_clicks);
    let earlier_via = op.log.via;
    if !(needs_background || is_worth_trying) || !post_click(op, reason)? {
        return fall_back_to_pointer(op, reason);
    }
    let (target, before) = (op.element().handle.clone(), ClickEffects::of(op.snapshot()));
    let mut has_other_effects = false;
    let is_done = op.poll_until(|op| {
        let now = op.peek()?;
        has_other_effects |= ClickEffects::of(&now) != before;
        Ok(now.find(&target).is_none_or(&has_worked))
    })?;
    op.with_app_state(|state| state.ignores_posted_clicks = !is_done);
    // If it did something else, the caller's own test reports the failure.
    if is_done || has_other_effects {
        return Ok(());
    }
    tracing::debug!("falling back, as the posted click did nothing");
    op.log.notes.retain(|note| *note != Note::PostedClick(reason));
    (op.log.via, op.log.sent_record) = (earlier_via, None);
    fall_back_to_pointer(op, reason)
}

/// A click that may do anything, and so can never be repeated. It is posted only if the real pointer
/// is ruled out, and the verdict then says whether anything came of it.
pub(crate) fn click_once(op: &mut Operation, reason: PointerReason) -> Result<()> {
    if op.settings().background_only && post_click(op, reason)? {
        return Ok(());
    }
    fall_back_to_pointer(op, reason)
}

/// The elements, with the states that a click may change. Texts are left out, as a clock would make
/// every click seem to have done something.
#[derive(PartialEq)]
struct ClickEffects(Vec<(Handle, States)>);

impl ClickEffects {
    fn of(snapshot: &Snapshot) -> Self {
        let watched = States::FOCUSED | States::SELECTED | States::CHECKED | States::EXPANDED;
        let effect = |node: Node| {
            // An app may spend a click on making its window active.
            let states = if node.is_root() { States::empty() } else { node.states & watched };
            (node.handle.clone(), states)
        };
        Self(snapshot.nodes().map(effect).collect())
    }
}

/// Browsers discard posted clicks, and a menu follows only the real pointer.
fn may_take_posted_click(target: Node) -> bool {
    target.window().has_tree()
        && !target.window().is_popup()
        && !target.has(Traits::WEB)
        && !target.role.is_menu_item()
        && surface_of(target).is_root()
        && !is_in_drop_down(target.tree(), target.index())
}

/// False means that no click was sent.
fn post_click(op: &mut Operation, reason: PointerReason) -> Result<bool> {
    let call = &op.call().clone();
    if !call.backends.input.can_post_clicks() || !may_take_posted_click(op.node()) {
        return Ok(false);
    }
    let aim = match take_aim_in_background(op) {
        // The target may be within reach once its window has been restored and raised.
        Err(error) if matches!(error.code(), Code::Occluded | Code::Unsupported) => {
            return Ok(false);
        }
        aim => aim?,
    };
    check_press(op, Some(aim.at))?;
    op.stop_if_dry_run(FirstStep::PostedClick)?;
    watch_pixels(op);
    show_cursor(call, aim.at);
    // The click goes to a point, so a list that moves is the same hazard as for the real pointer.
    let record = check_record(op, Via::Pointer)?;
    if call.backends.input.post_click(aim, &call.deadline)? == Delivery::Refused {
        return Ok(false);
    }
    op.log.via = Some(Via::Posted);
    op.note(Note::PostedClick(reason));
    if let Some(record) = record {
        log_sent_record(op, record, Via::Pointer);
    }
    op.state.recent_clicks.add(call, aim.at);
    Ok(true)
}
