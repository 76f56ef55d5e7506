//! Lists a running app's windows, and remembers them for when it does not respond.

use std::time::{Duration, Instant};

use a11y_core::Deadline;
use a11y_core::backend::{NativeId, NativeWindow};

use crate::apps::{DesktopSnapshot, RunningApp};
use crate::element::{AxElement, AxError, AxResult};
use crate::host::{ScaleFactor, Screen, Surface};
use crate::natives::AppWindows;
use crate::panes::{PaneQuery, Panes};

/// How long window listings skip an app after it fails to respond.
const UNRESPONSIVE_BACKOFF: Duration = Duration::from_secs(3);

impl RunningApp {
    /// The app's surfaces and those of services, from front to back.
    pub(crate) fn surfaces<'a>(&self, desktop: &'a DesktopSnapshot) -> Vec<&'a Surface> {
        let is_own =
            |surface: &&Surface| surface.pid == self.pid || desktop.services.contains(&surface.pid);
        desktop.surfaces.iter().filter(is_own).collect()
    }

    pub(crate) fn has_paired(&self, window: NativeId) -> bool {
        self.panes.lock().last.all.iter().any(|pane| pane.surface.map(u64::from) == Some(window.0))
    }

    pub(crate) fn refresh_panes(
        &self,
        desktop: &DesktopSnapshot,
        deadline: &Deadline,
    ) -> AxResult<Panes> {
        let earlier = self.panes.lock().last.all.clone();
        let query = PaneQuery {
            pid: self.pid,
            surfaces: &self.surfaces(desktop),
            earlier: &earlier,
            deadline,
        };
        let read = query.run(&AxElement::application(self.pid)?);
        let mut cache = self.panes.lock();
        cache.unresponsive_since = matches!(read, Err(AxError::NoResponse)).then(Instant::now);
        let panes = read?;
        cache.restored.retain(|id, _| desktop.surfaces.iter().any(|surface| surface.id == *id));
        cache.last = panes.clone();
        Ok(panes)
    }

    /// The app's current panes, or the last known ones if it does not respond.
    pub(crate) fn panes_or_cached(&self, desktop: &DesktopSnapshot, deadline: &Deadline) -> Panes {
        let is_backing_off = self
            .panes
            .lock()
            .unresponsive_since
            .is_some_and(|since| since.elapsed() < UNRESPONSIVE_BACKOFF);
        let fresh = (!is_backing_off).then(|| self.refresh_panes(desktop, deadline).ok()).flatten();
        fresh.unwrap_or_else(|| Panes { is_frontmost: None, ..self.panes.lock().last.clone() })
    }

    /// The app's windows as the engine sees them, in no particular order.
    pub(crate) fn native_windows(
        &self,
        panes: &Panes,
        desktop: &DesktopSnapshot,
        screens: &[Screen],
        scale: ScaleFactor,
    ) -> Vec<NativeWindow> {
        let front = desktop.surfaces.iter().find(|surface| surface.is_shown && surface.layer == 0);
        let windows = AppWindows {
            pid: self.pid,
            name: &self.process.name,
            panes,
            surfaces: &self.surfaces(desktop),
            front: front.map(|surface| surface.id),
            screens,
            scale,
        };
        windows.natives()
    }
}
