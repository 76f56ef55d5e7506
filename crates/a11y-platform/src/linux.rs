//! The back ends of a Linux desktop, on Wayland or on X11.

use std::sync::Arc;
use std::time::Duration;

use a11y_atspi::{Atspi, LockScreen};
use a11y_core::backend::{Backends, UserPresence};
use a11y_core::{Code, Deadline, Error, Result};
use a11y_wayland::Wayland;
use a11y_x11::X11;

type IdleTime = Box<dyn Fn(&Deadline) -> Result<Duration> + Send + Sync>;

/// Detects the user's presence from the display server's idle time and the lock screen.
struct AtDesk(IdleTime, LockScreen);

impl UserPresence for AtDesk {
    fn idle_time(&self, deadline: &Deadline) -> Result<Duration> {
        self.0(deadline)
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

fn on_x11() -> Backends {
    let server = X11::default();
    Backends {
        accessibility: Box::new(Atspi::default()),
        windows: Box::new(X11::default()),
        input: Box::new(X11::default()),
        clipboard: Box::new(a11y_x11::Selection),
        launcher: Box::new(crate::launcher::Xdg),
        capture: Box::new(X11::default()),
        ocr: Box::new(a11y_vision::Tesseract),
        cursor: Box::new(a11y_x11::Ring::default()),
        person: Box::new(AtDesk(
            Box::new(move |deadline| server.idle_time(deadline)),
            LockScreen::default(),
        )),
        peers: None,
        keyring: None,
        clock: a11y_core::system_clock(),
    }
}

pub(crate) fn backends() -> Backends {
    if !a11y_wayland::is_in_use() {
        return on_x11();
    }
    let wayland = Wayland::new(Arc::new(Atspi::default()));
    let idle = a11y_wayland::Idle::default();
    Backends {
        windows: Box::new(wayland.clone()),
        input: Box::new(wayland.clone()),
        clipboard: Box::new(a11y_wayland::Selection),
        capture: Box::new(wayland.clone()),
        cursor: Box::new(wayland),
        person: Box::new(AtDesk(
            Box::new(move |deadline| idle.time(deadline)),
            LockScreen::default(),
        )),
        ..on_x11()
    }
}
