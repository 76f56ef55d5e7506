//! Listing, focusing, placing and closing windows.

use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{
    Check, Delivery, Display, NativeId, NativeWindow, WindowRequest, WindowSystem,
};
use a11y_core::text::pluralize;
use a11y_core::{Code, Deadline, Error, Rect, Result};

use crate::act::{Sender, TO_ANSWER};
use crate::apps::{Census, ENHANCED, Running};
use crate::ffi::{Ax, Value};
use crate::host::InPoints;
use crate::node::spread;
use crate::panes::Pane;
use crate::{Mac, access};

/// For each app, when the whole desktop is listed.
const IN_PASSING: Duration = Duration::from_millis(250);
/// It may take a change of Space.
const ACTIVATION: Duration = Duration::from_millis(2500);
const POLL: Duration = Duration::from_millis(10);

/// One window and its app, as they are now.
pub(crate) struct Sighting {
    pub(crate) app: Arc<Running>,
    pub(crate) native: NativeWindow,
    pub(crate) pane: Option<Pane>,
    /// All the windows of its app.
    pub(crate) siblings: Vec<NativeWindow>,
    pub(crate) census: Census,
}

fn closed() -> Error {
    Error::new(Code::Stale, "the window has closed")
}

impl Mac {
    /// It fails if the app does not answer, as what is sent to it would take effect when it thaws.
    pub(crate) fn sight(&self, window: NativeId, deadline: &Deadline) -> Result<Sighting> {
        self.require_usable()?;
        let census = self.census()?;
        let pid = census
            .surfaces
            .iter()
            .find(|surface| u64::from(surface.id) == window.0)
            .ok_or_else(closed)?
            .pid;
        let shows_it = |app: &&Arc<Running>| app.pid == pid || app.has_paired(window);
        let app = census.apps.iter().find(shows_it).ok_or_else(closed)?.clone();
        let panes = app.read_panes(&census, &deadline.within(3 * TO_ANSWER))?;
        let siblings = app.natives(&panes, &census, &[], self.host.density());
        let native = siblings.iter().find(|native| native.id == window).ok_or_else(closed)?.clone();
        let pane = panes.all.into_iter().find(|pane| pane.surface.map(u64::from) == Some(window.0));
        Ok(Sighting { app, native, pane, siblings, census })
    }

    /// While a screen reader is thought to run, apps animate each change, and lose the next one.
    fn place(&self, app: &Running, window: &Ax, to: Rect<InPoints>, sender: &Sender) -> Result<()> {
        let own = Ax::application(app.pid)?;
        let is_enhanced = own.read(&[ENHANCED], sender.deadline)?.is(ENHANCED);
        let enhance = |on| {
            _ = is_enhanced.then(|| own.set(ENHANCED, Value::Flag(on), &Deadline::after(TO_ANSWER)))
        };
        let size = || ("AXSize", Value::Size([to.width, to.height].map(f64::from)));
        enhance(false);
        // A window is kept on its display, so it may take its size only where it was, or only where it goes.
        let steps = [size(), ("AXPosition", Value::Point([to.x, to.y].map(f64::from))), size()];
        let placed = steps
            .into_iter()
            .try_for_each(|(name, value)| sender.set(window, name, value).map(drop));
        enhance(true);
        placed
    }
}

impl WindowSystem for Mac {
    fn windows(&self, deadline: &Deadline) -> Result<Vec<NativeWindow>> {
        deadline.check()?;
        let (census, screens, density) = (self.census()?, self.host.screens(), self.host.density());
        let of_app = |app: &Arc<Running>| {
            app.natives(
                &app.panes_in_passing(&census, &deadline.within(IN_PASSING)),
                &census,
                &screens,
                density,
            )
        };
        let mut all = spread(&census.apps, census.apps.len(), of_app).concat();
        let depth = |native: &NativeWindow| {
            census.surfaces.iter().position(|surface| u64::from(surface.id) == native.id.0)
        };
        all.sort_by_cached_key(|native| std::cmp::Reverse(depth(native)));
        Ok(all)
    }

    fn displays(&self, _: &Deadline) -> Result<Vec<Display>> {
        let (density, screens) = (self.host.density(), self.host.screens().into_iter().enumerate());
        Ok(screens
            .map(|(at, screen)| Display {
                name: screen.name,
                bounds: density.pixels(screen.bounds),
                primary: at == 0,
                work_area: density.pixels(screen.work_area),
            })
            .collect())
    }

    fn activate(&self, window: NativeId, deadline: &Deadline) -> Result<Delivery> {
        let Sighting { app, native, pane, .. } = self.sight(window, deadline)?;
        let (sender, own) = (Sender { host: &*self.host, deadline }, Ax::application(app.pid)?);
        if let Some(pane) = pane {
            // A sheet has the keys when its window has.
            let window = pane.owner.unwrap_or(pane.node.ax);
            if native.minimized {
                _ = sender.set(&own, "AXHidden", Value::Flag(false))?;
                _ = sender.set(&window, "AXMinimized", Value::Flag(false))?;
            }
            _ = sender.set(&window, "AXMain", Value::Flag(true))?;
            _ = sender.any_of(&window, &["AXRaise"])?;
        }
        _ = sender.set(&own, "AXFrontmost", Value::Flag(true))?;
        self.host.activate(app.pid);
        let until = deadline.within(ACTIVATION);
        while !until.is_expired() {
            if self
                .sight(window, deadline)
                .is_ok_and(|now| now.native.focused && !now.native.minimized)
            {
                return Ok(Delivery::Accepted);
            }
            until.sleep(POLL);
        }
        Ok(Delivery::Refused)
    }

    fn request(
        &self,
        native: &NativeWindow,
        request: WindowRequest,
        deadline: &Deadline,
    ) -> Result<()> {
        let Sighting { app, pane, .. } = self.sight(native.id, deadline)?;
        let cannot = |why: &str| {
            Error::new(Code::Unsupported, format!("{native} {why}"))
                .with_hint("use its own buttons or keys")
        };
        let Pane { node, surface, .. } =
            pane.ok_or_else(|| cannot("has no tree, which macOS needs to control it"))?;
        let (sender, density) = (Sender { host: &*self.host, deadline }, self.host.density());
        let (frame, id, screens) =
            (density.points(native.content), surface.unwrap_or_default(), self.host.screens());
        let screen = screens
            .iter()
            .find(|screen| screen.bounds.contains(frame.centre()))
            .or(screens.first());
        let area = screen.map_or(frame, |screen| screen.work_area);
        match request {
            WindowRequest::Place(to) => self.place(&app, &node.ax, density.points(to), &sender),
            WindowRequest::Minimize => {
                sender.set(&node.ax, "AXMinimized", Value::Flag(true)).map(drop)
            }
            // The green button would give it a Space of its own, or a size of the app's choosing.
            WindowRequest::Maximize => {
                app.panes.lock().restored.insert(id, frame);
                self.place(&app, &node.ax, area, &sender)
            }
            WindowRequest::Unmaximize if node.is("AXFullScreen") => {
                sender.set(&node.ax, "AXFullScreen", Value::Flag(false)).map(drop)
            }
            WindowRequest::Unmaximize => {
                let before = app.panes.lock().restored.remove(&id);
                self.place(&app, &node.ax, before.unwrap_or(area.grown(-area.height / 8)), &sender)
            }
            WindowRequest::Close => {
                let button = node
                    .ax
                    .get("AXCloseButton", deadline)?
                    .element()
                    .ok_or_else(|| cannot("has no close button"))?;
                sender.any_of(&button, &["AXPress"]).map(drop)
            }
        }
    }

    fn diagnose(&self, _: &Deadline) -> Vec<Check> {
        let describe = |_| {
            format!(
                "{}, at {} to a point",
                pluralize(self.host.screens().len(), "display"),
                pluralize(self.host.density().0 as usize, "pixel")
            )
        };
        vec![
            Check::of("desktop", self.census().map(describe)),
            Check::of(
                "screen lock",
                access::require_unlocked(&*self.host).map(|()| "unlocked".into()),
            ),
            Check::of("keyboard layout", self.host.layout().map(|_| "readable".into())),
            Check::of(
                "last input",
                self.host.hands().map(|hands| format!("{} s ago", hands.idle.as_secs())),
            ),
        ]
    }
}
