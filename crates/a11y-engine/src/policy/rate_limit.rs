//! Slowing a runaway loop.

use std::time::{Duration, SystemTime};

use a11y_core::backend::Timestamp;
use a11y_core::{Deadline, Result};

use crate::Call;

/// More than the calls that can be waiting at once could owe, so the clock has been set back.
const MAX_OWED: Duration = Duration::from_secs(120);

impl Call<'_> {
    /// Each action costs its share of a second, and a burst's worth can be owed.
    pub(crate) fn keep_pace(&self) -> Result<()> {
        let (rate, now) = (self.settings().rate, SystemTime::now());
        let Some(cost) = Duration::from_secs(1).checked_div(rate) else { return Ok(()) };
        let (credit, mut owed) = (cost.saturating_mul(self.settings().burst), Duration::ZERO);
        let mut spend = |earned: &mut SystemTime| {
            owed = earned
                .duration_since(now)
                .ok()
                .filter(|owed| *owed < credit + MAX_OWED)
                .unwrap_or_default()
                + cost;
            *earned = now + owed;
        };
        // Each turn of a shell's loop may be a new caller, or a new process.
        match self.engine.backends.peers.as_ref().filter(|_| self.caller.in_shell) {
            Some(peers) => peers.update_timestamp(Timestamp::Pace(rate), &mut spend),
            None => spend(self.caller.pace.lock().get_or_insert(now)),
        }
        let wait = owed.saturating_sub(credit);
        Deadline::new(wait, self.cancel.clone()).sleep(wait);
        if self.is_cancelled() { self.deadline.check() } else { Ok(()) }
    }
}
