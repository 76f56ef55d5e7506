//! Clicks the target with the real pointer.

use a11y_core::Result;
use a11y_core::backend::{Click, Gesture};

use crate::input::gesture::send_gesture;
use crate::input::operation::Operation;
use crate::input::reveal::take_aim;
use crate::query::aim::Purpose;
use crate::report::note::{Note, PointerReason};

pub(crate) fn click_with_pointer(op: &mut Operation, click: &Click) -> Result<()> {
    // GTK 3 miscounts a double click that closely follows a click elsewhere in the same widget.
    if click.count > 1
        && let Some(time) = op.state.recent_clicks.time_to_single_click(op.call(), None)
    {
        op.call().within(time).wait();
        op.rebaseline()?;
    }
    let aim = take_aim(op, Purpose::Press)?;
    send_gesture(op, aim, &Gesture::Click(click.clone()))
}

/// A plain click for a caller who did not ask for the pointer. The report says why it was used.
pub(crate) fn fall_back_to_pointer(op: &mut Operation, reason: PointerReason) -> Result<()> {
    fall_back_to_click(op, &Click::default(), reason)
}

pub(crate) fn fall_back_to_click(
    op: &mut Operation,
    click: &Click,
    reason: PointerReason,
) -> Result<()> {
    click_with_pointer(op, click)?;
    op.note(Note::UsedPointer(reason));
    Ok(())
}
