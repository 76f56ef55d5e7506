//! Yielding to the person.
//!
//! No system tells our input from theirs for sure. So each a11y process notes when its own ends, and
//! any later input is the person's.

use std::time::{Duration, SystemTime};

use a11y_core::backend::Timestamp;
use a11y_core::{Code, Error, Result};

use crate::Call;

/// For the last of our events to be taken in, and for the coarseness of the system's clock.
const SLACK: Duration = Duration::from_millis(40);
const POLL: Duration = Duration::from_millis(25);

impl Call<'_> {
    pub(crate) fn require_unlocked(&self) -> Result<()> {
        self.engine.backends.person.require_unlocked(&self.deadline)
    }

    /// Does something that the system may count as input.
    pub(crate) fn as_own_input<T>(&self, send: impl FnOnce() -> T) -> T {
        let sent = send();
        if let Some(peers) = &self.engine.backends.peers {
            peers.update_timestamp(Timestamp::OwnInput, &mut |end| *end = SystemTime::now());
        }
        sent
    }

    /// For what sends something only if it returns true.
    pub(crate) fn as_own_input_if(&self, work: impl FnOnce() -> Result<bool>) -> Result<bool> {
        work().map(|has_sent| has_sent && self.as_own_input(|| true))
    }

    /// `needed` is what they would be disturbed in.
    pub(crate) fn require_hands_off(&self, needed: &str) -> Result<()> {
        let (backends, quiet) =
            (&self.engine.backends, Duration::from_millis(self.settings().yield_ms.into()));
        // Taken first, so that a slow answer makes the last input seem earlier, and not later.
        let now = SystemTime::now();
        let idle =
            (!quiet.is_zero()).then(|| backends.person.idle_time(&self.deadline).ok()).flatten();
        let Some(idle) = idle.filter(|idle| *idle < quiet) else { return Ok(()) };
        let mut is_ours = false;
        if let Some(peers) = &backends.peers {
            peers.update_timestamp(Timestamp::OwnInput, &mut |end| {
                is_ours = now - idle <= *end + SLACK && *end <= SystemTime::now()
            });
        }
        if is_ours {
            Ok(())
        } else {
            Err(Error::new(Code::UserActive, format!("the person is using {needed}")))
        }
    }

    /// Returns whether it had to wait.
    pub(crate) fn await_real_input(&self, patience: Duration) -> Result<bool> {
        let (until, mut has_waited) = (self.deadline.within(patience), false);
        loop {
            match self.require_hands_off("the keyboard or the pointer") {
                Ok(()) => return Ok(has_waited),
                Err(error) if until.is_expired() => return self.deadline.check().and(Err(error)),
                Err(_) => until.sleep(POLL),
            }
            has_waited = true;
        }
    }
}
