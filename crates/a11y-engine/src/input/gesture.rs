//! Sends a gesture of the real pointer.

use a11y_core::backend::{Gesture, PointerTarget};
use a11y_core::{NodeId, OnScreen, Point, Result, Role, States};

use crate::input::operation::Operation;
use crate::input::pixel_target::{PixelMatch, PixelTarget};
use crate::input::prepare::{show_cursor, watch_pixels};
use crate::input::record_guard::{check_record, log_sent_record};
use crate::policy::destructive::is_destructive;
use crate::policy::intent::{Intent, PolicyScope};
use crate::query::geometry::{load_positions, position_among};
use crate::report::action::{Performed, Via};
use crate::runtime::user::as_own_input;
use crate::snapshot::model::Node;
use crate::verify::postcondition::Postcondition;

/// How many of the destructive controls inside a target are checked for lying under the pointer.
const MAX_CHECKED_CONTROLS: usize = 300;

pub(crate) fn send_gesture(
    op: &mut Operation,
    aim: PointerTarget,
    gesture: &Gesture,
) -> Result<()> {
    check_press(op, Some(aim.at))?;
    watch_pixels(op);
    let call = &op.call().clone();
    show_cursor(call, aim.at);
    let presses_element =
        matches!(gesture, Gesture::Click(_) | Gesture::Drag { .. }) && op.pixel.is_none();
    let record = if presses_element { check_record(op, Via::Pointer)? } else { None };
    as_own_input(call, || call.backends.input.point(aim, gesture, &call.deadline))?;
    op.log.via = Some(Via::Pointer);
    match gesture {
        Gesture::Click(_) => {
            if let Some(record) = record {
                log_sent_record(op, record, Via::Pointer);
            }
            op.state.recent_clicks.add(call, aim.at);
        }
        Gesture::Drag { to, .. } => show_cursor(call, to.at),
        _ => {}
    }
    Ok(())
}

/// Applies the policy to all that a press on the target may activate. `at` is its point, once that is known.
pub(crate) fn check_press(op: &mut Operation, at: Option<Point<OnScreen>>) -> Result<()> {
    if op.guard.scope != PolicyScope::Acting {
        return Ok(());
    }
    op.node().ancestors().try_for_each(|outer| op.enforce(Intent::Activate(outer)))?;
    let inner = match at {
        Some(at) => destructive_controls_at(op, at)?,
        None => Vec::new(),
    };
    inner.iter().try_for_each(|&id| op.enforce(Intent::Activate(op.snapshot().node(id))))?;
    // What OCR has read counts only where the tree says nothing.
    let role = op.element().role;
    let is_described =
        role.is_control() || role.is_item() || role == Role::Text || !inner.is_empty();
    match op.pixel.as_ref().and_then(|pixel| pixel.text.as_ref()) {
        Some(text) if !is_described => op.enforce(Intent::ClickText { text, at: op.node() }),
        _ => Ok(()),
    }
}

fn destructive_controls_at(op: &mut Operation, at: Point<OnScreen>) -> Result<Vec<NodeId>> {
    let is_candidate =
        |node: &Node| !node.is(States::OFFSCREEN) && is_destructive(op.settings(), *node);
    let mut controls: Vec<_> = op
        .node()
        .descendants()
        .filter(is_candidate)
        .take(MAX_CHECKED_CONTROLS)
        .map(Node::index)
        .collect();
    if controls.is_empty() {
        return Ok(controls);
    }
    let (reader, (snapshot, _)) = (&op.reader, op.target.parts_mut());
    load_positions(&reader.call, snapshot, &controls)?;
    let natives = reader.call.native_windows()?;
    controls.retain(|&id| {
        position_among(reader, snapshot, id, &natives)
            .is_ok_and(|position| position.on_screen().contains(at))
    });
    Ok(controls)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PixelCheck {
    BeforeRaising,
    AfterRaising,
}

/// Fails unless all is at a point as the caller saw it.
pub(crate) fn check_pixel_target(
    op: &Operation,
    pixel: &PixelTarget,
    when: PixelCheck,
) -> Result<()> {
    pixel.require_in_place(op.call())?;
    match when {
        _ if op.options.live => Ok(()),
        _ if op.log.has_moved_focus => pixel.require_same_pixels(op.call(), PixelMatch::Shapes),
        PixelCheck::BeforeRaising => pixel.require_same_pixels(op.call(), PixelMatch::Colours),
        PixelCheck::AfterRaising => Ok(()),
    }
}

/// The postcondition of a gesture, which has nothing to read back.
pub(crate) fn gesture_postcondition(op: &Operation, performed: Performed) -> Postcondition {
    if op.node().window().has_tree() {
        Postcondition::any_change(performed)
    } else {
        Postcondition::unreadable(performed)
    }
}
