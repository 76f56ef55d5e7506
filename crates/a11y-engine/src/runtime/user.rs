//! Gives way to the person at the desktop.
//!
//! No system reliably tells our input from theirs. So each a11y process records when its own input
//! ended, and any later input counts as the person's.

use std::time::Duration;

use a11y_core::backend::Timestamp;
use a11y_core::{Code, Error, Result};

use crate::runtime::call::Call;
use crate::timing::{OWN_INPUT_SLACK, USER_IDLE_POLL};

/// Sends something that the system may count as input.
pub(crate) fn as_own_input<T>(call: &Call, send: impl FnOnce() -> T) -> T {
    let sent = send();
    record_own_input(call);
    sent
}

pub(crate) fn record_own_input(call: &Call) {
    if let Some(peers) = &call.backends.peers {
        peers.update_timestamp(Timestamp::OwnInput, &mut |end| *end = call.wall_time());
    }
}

/// Fails if the person has just given input. `resource` completes "the person is using".
pub(crate) fn require_user_idle(call: &Call, resource: &str) -> Result<()> {
    let required = Duration::from_millis(call.settings().yield_ms.into());
    if required.is_zero() {
        return Ok(());
    }
    // The time is taken first, so that a slow answer makes the last input seem earlier and not later.
    let now = call.wall_time();
    let idle = call.backends.person.idle_time(&call.deadline).ok();
    let Some(idle) = idle.filter(|idle| *idle < required) else { return Ok(()) };
    let mut is_ours = false;
    if let Some(peers) = &call.backends.peers {
        peers.update_timestamp(Timestamp::OwnInput, &mut |end| {
            is_ours = now - idle <= *end + OWN_INPUT_SLACK && *end <= call.wall_time();
        });
    }
    if is_ours {
        Ok(())
    } else {
        Err(Error::new(Code::UserActive, format!("the person is using {resource}")))
    }
}

/// Waits for the person to leave the keyboard and the pointer. Returns whether it had to wait.
pub(crate) fn wait_for_user_idle(call: &Call, timeout: Duration) -> Result<bool> {
    let until = call.within(timeout);
    let mut has_waited = false;
    loop {
        match require_user_idle(call, "the keyboard or the pointer") {
            Ok(()) => return Ok(has_waited),
            Err(error) if until.is_expired() => return call.deadline.check().and(Err(error)),
            Err(_) => until.sleep(USER_IDLE_POLL),
        }
        has_waited = true;
    }
}
