//! Takes the real keyboard and pointer, and brings the target's window to the front.

use a11y_core::backend::{Delivery, NativeId};
use a11y_core::{Code, Error, Result};

use crate::input::natives::current_window;
use crate::input::operation::Operation;
use crate::query::geometry::native_window_of;
use crate::query::locate::require_as_shown;
use crate::report::action::FirstStep;
use crate::runtime::user::{as_own_input, record_own_input, wait_for_user_idle};
use crate::snapshot::labels::label_of;
use crate::timing::ANIMATION_STILL_TIME;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Raise {
    IfUnfocused,
    /// A window may be covered even though it has the focus.
    Always,
}

pub(crate) fn take_real_input(op: &mut Operation) -> Result<()> {
    if op.devices.real_input.is_some() {
        return Ok(());
    }
    if op.settings().background_only {
        let message = format!(
            "{} needs the real keyboard, pointer or focus, and a11y is background-only",
            op.label()
        );
        tracing::debug!("it needs real input, which background_only denies");
        return Err(Error::new(Code::Denied, message)
            .with_hint("try set, or click with no button")
            .with_program_hint("try set, or a plain click"));
    }
    op.stop_if_dry_run(FirstStep::RealInput)?;
    let call = &op.call().clone();
    op.devices.real_input = Some(op.state.leases.real_input(call, op.timeout())?);
    let has_waited = wait_for_user_idle(call, op.timeout())?;
    let has_prepared = call.backends.input.prepare(&call.deadline)?;
    if has_prepared {
        record_own_input(call);
    }
    // The person may have changed the window while we waited.
    if has_waited || has_prepared {
        call.require_unlocked()?;
        op.rebaseline()?;
        require_as_shown(&op.reader, op.reference, op.snapshot())?;
    }
    Ok(())
}

/// Returns the window that input must go to.
pub(crate) fn bring_forward(op: &mut Operation, raise: Raise) -> Result<NativeId> {
    take_real_input(op)?;
    op.devices.poster = None;
    let call = &op.call().clone();
    // An app lists a new window a moment before the window system does.
    if op.node().window().native.is_none() && call.native_windows().is_ok() {
        op.poll_until(|op| op.rebaseline().map(|()| op.node().window().native.is_some()))?;
    }
    let native = native_window_of(&op.reader, op.node())?;
    // A panel is always in front, and takes no focus.
    if native.shell.is_some() {
        return Ok(native.id);
    }
    let all = call.native_windows()?;
    if native.popup {
        let owner = all.iter().find(|window| window.focused && window.pid == native.pid);
        return Ok(owner.map_or(native.id, |owner| owner.id));
    }
    // Another action may have taken the focus while this one waited for its lease.
    let has_focus = all.iter().any(|window| window.id == native.id && window.focused);
    if (raise == Raise::Always || !has_focus)
        && as_own_input(call, || call.backends.windows.activate(native.id, &call.deadline))?
            == Delivery::Refused
    {
        let window = label_of(&op.reader, op.node().root());
        return Err(Error::new(
            Code::Occluded,
            format!("the window manager did not give {window} the focus"),
        ));
    }
    op.log.has_moved_focus |= !has_focus;
    if native.minimized {
        wait_for_animation(op, native.id)?;
    }
    if !has_focus || !native.focused {
        op.rebaseline()?;
    }
    Ok(native.id)
}

/// A window manager may animate a window back from its icon. Until that ends, the window's position is
/// not where it will stay, and its pixels are not drawn.
fn wait_for_animation(op: &mut Operation, window: NativeId) -> Result<()> {
    let call = op.call().clone();
    let (mut last, mut still_since) = (None, call.now());
    op.poll_until(|_| {
        let bounds = current_window(&call, window)?.map(|window| window.content);
        if std::mem::replace(&mut last, bounds) != bounds {
            still_since = call.now();
        }
        Ok(call.since(still_since) >= call.time(ANIMATION_STILL_TIME))
    })?;
    Ok(())
}
