//! Waiting for a condition that no event announces.

use std::time::Duration;

use a11y_core::{Deadline, Result};

/// Calls `attempt` every `interval` until it gives something. Returns None once `until` has passed.
pub(crate) fn poll<T>(
    until: &Deadline,
    interval: Duration,
    mut attempt: impl FnMut() -> Result<Option<T>>,
) -> Result<Option<T>> {
    loop {
        match attempt()? {
            None if !until.is_expired() => until.sleep(interval),
            outcome => return Ok(outcome),
        }
    }
}

/// Like [`poll`], for a plain condition. Returns whether it came to hold.
pub(crate) fn poll_condition(
    until: &Deadline,
    interval: Duration,
    mut condition: impl FnMut() -> Result<bool>,
) -> Result<bool> {
    Ok(poll(until, interval, || Ok(condition()?.then_some(())))?.is_some())
}
