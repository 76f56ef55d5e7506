//! The Wayland back end of a11y. Programs depend on `a11y-desktop`, not on this crate.
//!
//! The core Wayland protocol gives a client none of what we need, so each capability uses whichever
//! mechanism the running compositor offers.

#![cfg(target_os = "linux")]

mod bus;
mod capture;
mod clipboard;
mod compositor;
mod identity;
mod idle;
mod input;
mod link;
mod permission;

use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{
    Accessibility, Audience, Capture, Check, Cursor, Delivery, Display, NativeId, NativeWindow,
    Surface, WindowRequest, WindowSystem,
};
use a11y_core::text::pluralize;
use a11y_core::{Deadline, OnScreen, Pixels, Point, Rect, Result};
use parking_lot::Mutex;

pub use clipboard::Selection;
pub use compositor::install_extension;
use compositor::{Command, Compositor, Scene};
pub use idle::Idle;
pub use input::hold_seat;

const TO_ACTIVATE: Duration = Duration::from_millis(1500);
const POLL: Duration = Duration::from_millis(5);

/// Whether this process is in a Wayland session. If so, XWayland is never used, even if it is
/// available.
pub fn is_in_use() -> bool {
    variable("WAYLAND_DISPLAY").is_some()
}

/// Reads an environment variable, and treats an empty one as unset.
fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// Polls `condition`, and returns whether it became true before the deadline.
fn until(deadline: &Deadline, mut condition: impl FnMut() -> Result<bool>) -> Result<bool> {
    while !condition()? {
        if deadline.is_expired() {
            return Ok(false);
        }
        deadline.sleep(POLL);
    }
    Ok(true)
}

/// The Wayland back end. Clones share the same state.
#[derive(Clone)]
pub struct Wayland(Arc<Parts>);

struct Parts {
    /// Used to ping apps, because only an app's own response shows that it has processed its input.
    apps: Arc<dyn Accessibility>,
    compositor: Mutex<Option<Arc<dyn Compositor>>>,
    devices: input::Slot,
    camera: capture::Camera,
}

impl Wayland {
    pub fn new(apps: Arc<dyn Accessibility>) -> Self {
        let (compositor, devices, camera) = Default::default();
        Self(Arc::new(Parts { apps, compositor, devices, camera }))
    }

    /// Runs `work` on the cached compositor. The compositor is detected again after any failure,
    /// because it may have restarted or lost its extension.
    fn with<T>(
        &self,
        deadline: &Deadline,
        work: impl FnOnce(&dyn Compositor) -> Result<T>,
    ) -> Result<T> {
        let known = self.0.compositor.lock().clone();
        let compositor = match known {
            Some(known) => Some(known),
            None => compositor::find(deadline)?,
        };
        let Some(found) = compositor else {
            return work(&compositor::Blind(self.0.apps.clone()));
        };
        let done = work(&*found);
        *self.0.compositor.lock() = done.is_ok().then_some(found);
        done
    }

    fn scene(&self, deadline: &Deadline) -> Result<Scene> {
        self.with(deadline, |compositor| compositor.scene(None, deadline))
    }

    /// Like [`Self::scene`], but fails with advice if the compositor does not report window
    /// positions.
    fn placed_scene(&self, at: Option<Point<OnScreen>>, deadline: &Deadline) -> Result<Scene> {
        self.with(deadline, |compositor| {
            compositor.mechanism().and_then(|_| compositor.scene(at, deadline))
        })
    }
}

impl WindowSystem for Wayland {
    fn windows(&self, deadline: &Deadline) -> Result<Vec<NativeWindow>> {
        Ok(self.scene(deadline)?.windows.into_iter().map(|window| window.native).collect())
    }

    fn displays(&self, deadline: &Deadline) -> Result<Vec<Display>> {
        Ok(self.placed_scene(None, deadline)?.displays)
    }

    fn tracks_popups(&self) -> bool {
        false
    }

    fn lists_popups(&self, deadline: &Deadline) -> Result<bool> {
        self.with(deadline, |compositor| Ok(compositor.lists_popups()))
    }

    fn lists_proposed_sizes(&self, deadline: &Deadline) -> Result<bool> {
        self.with(deadline, |compositor| Ok(compositor.lists_proposed_sizes()))
    }

    fn activate(&self, id: NativeId, deadline: &Deadline) -> Result<Delivery> {
        self.with(deadline, |compositor| compositor.command(id, Command::Activate, deadline))?;
        let has_focus =
            || Ok(self.scene(deadline)?.focused().is_some_and(|window| window.id == id));
        Ok(if until(&deadline.within(TO_ACTIVATE), has_focus)? {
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
        self.with(deadline, |compositor| {
            compositor.command(window.id, Command::of(window, request), deadline)
        })
    }

    fn diagnose(&self, deadline: &Deadline) -> Vec<Check> {
        let link = match link::Link::connect(deadline) {
            Ok(link) => link,
            Err(error) => return vec![Check::of("display", Err(error))],
        };
        let count = |all: Vec<NativeWindow>| format!("Wayland, {}", pluralize(all.len(), "window"));
        vec![
            Check::of("display", self.windows(deadline).map(count)),
            Check::of(
                "window positions and control",
                self.with(deadline, |compositor| compositor.mechanism().map(Into::into)),
            ),
            Check::of("pointer and keys", input::mechanism(&link, deadline)),
            Check::of("screenshots", capture::mechanism(&link, deadline)),
            Check::of("clipboard", clipboard::mechanism(&link, deadline)),
            Check::of("yielding to the person", idle::mechanism(&link, deadline)),
        ]
    }
}

impl Capture for Wayland {
    fn stack(
        &self,
        mut windows: Vec<NativeWindow>,
        deadline: &Deadline,
    ) -> Result<Vec<NativeWindow>> {
        let scene = self.placed_scene(None, deadline)?;
        let take = |shown: &NativeWindow| {
            Some(windows.swap_remove(windows.iter().position(|window| window.id == shown.id)?))
        };
        Ok(scene.shown().filter_map(take).collect())
    }

    fn screen(&self, area: Rect<OnScreen>, _: Audience, deadline: &Deadline) -> Result<Pixels> {
        self.0.camera.take(area, self, deadline)
    }

    fn surface(&self, _: &NativeWindow, _: &Deadline) -> Result<Option<Box<dyn Surface>>> {
        Ok(None)
    }

    fn is_unobtrusive(&self, deadline: &Deadline) -> bool {
        link::Link::connect(deadline).is_ok_and(|link| capture::has_screencopy(&link))
    }
}

/// The agent's cursor is not shown on Wayland, because no supported compositor can leave a surface
/// out of a screenshot.
impl Cursor for Wayland {
    fn show(&self, _: Point<OnScreen>) {}
}

/// Replaces a file atomically with one that only this user can read.
fn write_whole(path: &std::path::Path, text: &str) -> std::io::Result<()> {
    let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    std::fs::write(&draft, text)?;
    Ok(draft.persist(path).map(drop)?)
}
