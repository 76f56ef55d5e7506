//! The person at the in-memory desktop, and what its engines share.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use a11y_core::backend::{Peers, Resource, Timestamp, UserPresence};
use a11y_core::{Code, Deadline, Error, Interruption, Result};

use crate::Fake;

#[derive(Default)]
pub(crate) struct SharedDesktop {
    /// It may be still to come, for a person who goes on typing.
    last_input: Option<Duration>,
    is_locked: bool,
    halt: Option<Interruption>,
    stamps: HashMap<Timestamp, SystemTime>,
}

impl Fake {
    /// The person types from now on, for so long.
    pub fn touch(&self, time: Duration) {
        let end = self.elapsed() + time;
        self.0.lock().shared_desktop.last_input = Some(end);
    }

    pub fn lock_screen(&self, is_locked: bool) {
        self.0.lock().shared_desktop.is_locked = is_locked;
    }

    pub fn stop(&self, is_stopped: bool) {
        self.0.lock().shared_desktop.halt = is_stopped.then_some(Interruption::Stopped);
    }

    pub fn take_over(&self, is_taken: bool) {
        self.0.lock().shared_desktop.halt = is_taken.then_some(Interruption::TakenOver);
    }
}

impl UserPresence for Fake {
    fn idle_time(&self, _: &Deadline) -> Result<Duration> {
        let now = self.elapsed();
        let last = self.0.lock().shared_desktop.last_input;
        Ok(last.map_or(Duration::from_secs(3600), |last| now.saturating_sub(last)))
    }

    fn require_unlocked(&self, _: &Deadline) -> Result<()> {
        if self.0.lock().shared_desktop.is_locked {
            Err(Error::new(Code::ScreenLocked, "the screen is locked"))
        } else {
            Ok(())
        }
    }
}

impl Peers for Fake {
    fn lease(&self, _: Resource, _: &Deadline) -> Result<Option<Box<dyn Send>>> {
        Ok(Some(Box::new(())))
    }

    fn update_timestamp(&self, stamp: Timestamp, edit: &mut dyn FnMut(&mut SystemTime)) {
        edit(self.0.lock().shared_desktop.stamps.entry(stamp).or_insert(SystemTime::UNIX_EPOCH));
    }

    fn halt(&self) -> Option<Interruption> {
        self.0.lock().shared_desktop.halt
    }
}
