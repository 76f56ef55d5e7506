//! The person at a Linux desktop.

use std::time::Duration;

use a11y_core::backend::Person;
use a11y_core::{Code, Deadline, Error, Result};

#[derive(Default)]
pub(crate) struct AtX11(a11y_x11::X11, a11y_atspi::LockScreen);

impl Person for AtX11 {
    fn idle_time(&self, deadline: &Deadline) -> Result<Duration> {
        self.0.idle_time(deadline)
    }

    fn require_unlocked(&self, deadline: &Deadline) -> Result<()> {
        if self.1.is_locked(deadline) {
            return Err(Error::new(
                Code::ScreenLocked,
                "the screen is locked, or its screen saver is on",
            ));
        }
        Ok(())
    }
}
