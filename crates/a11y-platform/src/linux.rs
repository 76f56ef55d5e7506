//! The back ends of a Linux desktop, on Wayland or on X11.

use std::sync::Arc;
use std::time::Duration;

use a11y_atspi::{Atspi, LockScreen};
use a11y_core::backend::{Backends, Environment, UserPresence};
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

fn on_x11(environment: &Environment) -> Backends {
    let server = X11::new(environment.clone());
    Backends {
        accessibility: Box::new(Atspi::new(environment.clone())),
        windows: Box::new(X11::new(environment.clone())),
        input: Box::new(X11::new(environment.clone())),
        clipboard: Box::new(a11y_x11::Selection(environment.clone())),
        launcher: Box::new(crate::launcher::Xdg(environment.clone())),
        capture: Box::new(X11::new(environment.clone())),
        ocr: Box::new(a11y_vision::Tesseract),
        cursor: Box::new(a11y_x11::Ring::new(environment.clone())),
        person: Box::new(AtDesk(
            Box::new(move |deadline| server.idle_time(deadline)),
            LockScreen::new(environment.clone()),
        )),
        peers: None,
        processes: Some(Box::new(crate::linux_processes::Procfs)),
        keyring: None,
        clock: a11y_core::system_clock(),
    }
}

pub(crate) fn backends(environment: &Environment) -> Backends {
    if !a11y_wayland::is_in_use(environment) {
        return on_x11(environment);
    }
    let wayland = Wayland::new(environment.clone(), Arc::new(Atspi::new(environment.clone())));
    let idle = a11y_wayland::Idle::new(environment.clone());
    Backends {
        windows: Box::new(wayland.clone()),
        input: Box::new(wayland.clone()),
        clipboard: Box::new(a11y_wayland::Selection(environment.clone())),
        capture: Box::new(wayland.clone()),
        cursor: Box::new(wayland),
        person: Box::new(AtDesk(
            Box::new(move |deadline| idle.time(deadline)),
            LockScreen::new(environment.clone()),
        )),
        ..on_x11(environment)
    }
}
