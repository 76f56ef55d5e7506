//! The Wayland back end of a11y. Programs depend on `a11y-desktop`, not on this crate.
//!
//! The core Wayland protocol gives a client none of what we need, so each capability uses whichever
//! mechanism the running compositor offers.

#![cfg(target_os = "linux")]

mod bus;
mod capture;
mod clipboard;
mod compositor;
mod connection;
mod identity;
mod idle;
mod input;
mod namespace;
mod permission;

use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{
    Accessibility, Audience, Capture, Check, Cursor, Delivery, Display, Environment, NativeId,
    NativeWindow, Surface, WindowRequest, WindowSystem,
};
use a11y_core::text::pluralize;
use a11y_core::{Deadline, OnScreen, Pixels, Point, Rect, Result};
use parking_lot::Mutex;

pub use clipboard::Selection;
pub use compositor::install_extension;
use compositor::{Command, Compositor, Scene};
pub use idle::Idle;
pub use input::attach_virtual_devices;

const ACTIVATION_TIMEOUT: Duration = Duration::from_millis(1500);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Whether the variables name a Wayland session. If so, XWayland is never used, even if it is
/// available.
pub fn is_in_use(environment: &Environment) -> bool {
    environment.get("WAYLAND_DISPLAY").is_some()
}

/// Polls `condition`, and returns whether it became true before the deadline.
fn poll_until(deadline: &Deadline, mut condition: impl FnMut() -> Result<bool>) -> Result<bool> {
    while !condition()? {
        if deadline.is_expired() {
            return Ok(false);
        }
        deadline.sleep(POLL_INTERVAL);
    }
    Ok(true)
}

/// The Wayland back end. Clones share the same state.
#[derive(Clone)]
pub struct Wayland(Arc<Shared>);

struct Shared {
    environment: Environment,
    /// Used to ping apps, because only an app's own response shows that it has processed its input.
    apps: Arc<dyn Accessibility>,
    compositor: Mutex<Option<Arc<dyn Compositor>>>,
    devices: input::DeviceCache,
    screen_capture: capture::ScreenCapture,
}

impl Wayland {
    pub fn new(environment: Environment, apps: Arc<dyn Accessibility>) -> Self {
        let (compositor, devices, screen_capture) = Default::default();
        Self(Arc::new(Shared { environment, apps, compositor, devices, screen_capture }))
    }

    /// Runs `work` on the cached compositor. The compositor is detected again after any failure,
    /// because it may have restarted or lost its extension.
    fn with_compositor<T>(
        &self,
        deadline: &Deadline,
        work: impl FnOnce(&dyn Compositor) -> Result<T>,
    ) -> Result<T> {
        let cached = self.0.compositor.lock().clone();
        let compositor = match cached {
            Some(cached) => Some(cached),
            None => compositor::find(&self.0.environment, deadline)?,
        };
        let Some(found) = compositor else {
            let (environment, apps) = (self.0.environment.clone(), self.0.apps.clone());
            return work(&compositor::FallbackCompositor { environment, apps });
        };
        let result = work(&*found);
        *self.0.compositor.lock() = result.is_ok().then_some(found);
        result
    }

    fn scene(&self, deadline: &Deadline) -> Result<Scene> {
        self.with_compositor(deadline, |compositor| compositor.scene(None, deadline))
    }

    /// Like [`Self::scene`], but fails with advice if the compositor does not report window
    /// positions.
    fn scene_with_positions(
        &self,
        at: Option<Point<OnScreen>>,
        deadline: &Deadline,
    ) -> Result<Scene> {
        self.with_compositor(deadline, |compositor| {
            compositor.mechanism().and_then(|_| compositor.scene(at, deadline))
        })
    }
}

impl WindowSystem for Wayland {
    fn windows(&self, deadline: &Deadline) -> Result<Vec<NativeWindow>> {
        Ok(self.scene(deadline)?.windows.into_iter().map(|window| window.native).collect())
    }

    fn displays(&self, deadline: &Deadline) -> Result<Vec<Display>> {
        Ok(self.scene_with_positions(None, deadline)?.displays)
    }

    fn tracks_popups(&self) -> bool {
        false
    }

    fn lists_popups(&self, deadline: &Deadline) -> Result<bool> {
        self.with_compositor(deadline, |compositor| Ok(compositor.lists_popups()))
    }

    fn lists_proposed_sizes(&self, deadline: &Deadline) -> Result<bool> {
        self.with_compositor(deadline, |compositor| Ok(compositor.lists_proposed_sizes()))
    }

    fn is_pid_certain(&self, window: &NativeWindow, _: &Deadline) -> Result<bool> {
        Ok(window.pid.is_some() && namespace::is_shared_with_compositor(&self.0.environment)?)
    }

    fn activate(&self, id: NativeId, deadline: &Deadline) -> Result<Delivery> {
        self.with_compositor(deadline, |compositor| {
            compositor.command(id, Command::Activate, deadline)
        })?;
        let has_focus =
            || Ok(self.scene(deadline)?.focused().is_some_and(|window| window.id == id));
        Ok(if poll_until(&deadline.within(ACTIVATION_TIMEOUT), has_focus)? {
            Delivery::Accepted
        } else {
            Delivery::Refused
        })
    }

    fn request(
        &self,
        window: &NativeWindow,
        request: WindowRequest,
        deadline: &Deadline,
    ) -> Result<()> {
        self.with_compositor(deadline, |compositor| {
            compositor.command(window.id, Command::from_request(window, request), deadline)
        })
    }

    fn diagnose(&self, deadline: &Deadline) -> Vec<Check> {
        let environment = &self.0.environment;
        let conn = match connection::WaylandConnection::connect(environment, deadline) {
            Ok(conn) => conn,
            Err(error) => return vec![Check::of("display", Err(error))],
        };
        let count = |all: Vec<NativeWindow>| format!("Wayland, {}", pluralize(all.len(), "window"));
        vec![
            Check::of("display", self.windows(deadline).map(count)),
            Check::of(
                "window positions and control",
                self.with_compositor(deadline, |compositor| compositor.mechanism().map(Into::into)),
            ),
            Check::of("pointer and keys", input::mechanism(environment, &conn, deadline)),
            Check::of("screenshots", capture::mechanism(environment, &conn, deadline)),
            Check::of("clipboard", clipboard::mechanism(environment, &conn, deadline)),
            Check::of("yielding to the person", idle::mechanism(environment, &conn, deadline)),
        ]
    }
}

impl Capture for Wayland {
    fn stacking_order(
        &self,
        mut windows: Vec<NativeWindow>,
        deadline: &Deadline,
    ) -> Result<Vec<NativeWindow>> {
        let scene = self.scene_with_positions(None, deadline)?;
        let take = |shown: &NativeWindow| {
            Some(windows.swap_remove(windows.iter().position(|window| window.id == shown.id)?))
        };
        Ok(scene.shown().filter_map(take).collect())
    }

    fn screen(&self, area: Rect<OnScreen>, _: Audience, deadline: &Deadline) -> Result<Pixels> {
        self.0.screen_capture.capture(area, self, deadline)
    }

    fn surface(&self, _: &NativeWindow, _: &Deadline) -> Result<Option<Box<dyn Surface>>> {
        Ok(None)
    }

    fn is_unobtrusive(&self, deadline: &Deadline) -> bool {
        connection::WaylandConnection::connect(&self.0.environment, deadline)
            .is_ok_and(|conn| capture::has_screencopy(&conn))
    }
}

/// The agent's cursor is not shown on Wayland, because no supported compositor can leave a surface
/// out of a screenshot.
impl Cursor for Wayland {
    fn show(&self, _: Point<OnScreen>) {}
}

/// Replaces a file atomically with one that only this user can read.
fn write_atomically(path: &std::path::Path, text: &str) -> std::io::Result<()> {
    let temporary = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    std::fs::write(&temporary, text)?;
    Ok(temporary.persist(path).map(drop)?)
}
