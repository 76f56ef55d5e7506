//! Listing, focusing, placing and closing windows.

use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{
    Check, Delivery, Display, NativeId, NativeWindow, WindowRequest, WindowSystem,
};
use a11y_core::text::pluralize;
use a11y_core::{Code, Deadline, Error, Rect, Result};

use crate::act::{ActionSender, RESPONSE_TIMEOUT};
use crate::apps::{DesktopSnapshot, ENHANCED_UI, RunningApp};
use crate::element::AxElement;
use crate::host::InPoints;
use crate::panes::Pane;
use crate::parallel::parallel_map;
use crate::value::Value;
use crate::{Mac, access};

/// How long each app may take to respond when all windows are listed.
const LISTING_TIMEOUT: Duration = Duration::from_millis(250);
/// Activation may involve switching to another Space.
const ACTIVATION_TIMEOUT: Duration = Duration::from_millis(2500);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The state of one window and its app at one moment.
pub(crate) struct WindowSnapshot {
    pub(crate) app: Arc<RunningApp>,
    pub(crate) native: NativeWindow,
    pub(crate) pane: Option<Pane>,
    /// All the windows of its app.
    pub(crate) siblings: Vec<NativeWindow>,
    pub(crate) desktop: DesktopSnapshot,
}

fn window_closed_error() -> Error {
    Error::new(Code::Stale, "the window has closed")
}

impl Mac {
    /// Reads a window's current state. Fails if the app does not respond, because input sent to a
    /// frozen app would take effect when it recovers.
    pub(crate) fn snapshot_window(
        &self,
        window: NativeId,
        deadline: &Deadline,
    ) -> Result<WindowSnapshot> {
        self.require_usable()?;
        let desktop = self.snapshot()?;
        let pid = desktop
            .surfaces
            .iter()
            .find(|surface| u64::from(surface.id) == window.0)
            .ok_or_else(window_closed_error)?
            .pid;
        let owns_window = |app: &&Arc<RunningApp>| app.pid == pid || app.has_paired(window);
        let app = desktop.apps.iter().find(owns_window).ok_or_else(window_closed_error)?.clone();
        let panes = app.refresh_panes(&desktop, &deadline.within(3 * RESPONSE_TIMEOUT))?;
        let siblings = app.native_windows(&panes, &desktop, &[], self.host.scale_factor());
        let native = siblings
            .iter()
            .find(|native| native.id == window)
            .ok_or_else(window_closed_error)?
            .clone();
        let pane = panes.all.into_iter().find(|pane| pane.surface.map(u64::from) == Some(window.0));
        Ok(WindowSnapshot { app, native, pane, siblings, desktop })
    }

    /// Moves and resizes a window with `AXEnhancedUserInterface` turned off. While that is on, apps
    /// animate each change and drop the next one.
    fn place(
        &self,
        app: &RunningApp,
        window: &AxElement,
        to: Rect<InPoints>,
        sender: &ActionSender,
    ) -> Result<()> {
        let app_element = AxElement::application(app.pid)?;
        let is_enhanced = app_element.read(&[ENHANCED_UI], sender.deadline)?.is(ENHANCED_UI);
        let set_enhanced = |on| {
            if is_enhanced {
                _ = app_element.set(
                    ENHANCED_UI,
                    Value::Flag(on),
                    &Deadline::after(RESPONSE_TIMEOUT),
                );
            }
        };
        let size = || ("AXSize", Value::Size([to.width, to.height].map(f64::from)));
        set_enhanced(false);
        // macOS keeps a window within its display, so the new size may fit only at the old position
        // or only at the new one. The size is therefore set both before and after the move.
        let steps = [size(), ("AXPosition", Value::Point([to.x, to.y].map(f64::from))), size()];
        let placed = steps
            .into_iter()
            .try_for_each(|(name, value)| sender.set(window, name, value).map(drop));
        set_enhanced(true);
        placed
    }
}

impl WindowSystem for Mac {
    fn windows(&self, deadline: &Deadline) -> Result<Vec<NativeWindow>> {
        deadline.check()?;
        let desktop = self.snapshot()?;
        let screens = self.host.screens();
        let scale = self.host.scale_factor();
        let of_app = |app: &Arc<RunningApp>| {
            app.native_windows(
                &app.panes_or_cached(&desktop, &deadline.within(LISTING_TIMEOUT)),
                &desktop,
                &screens,
                scale,
            )
        };
        let mut all = parallel_map(&desktop.apps, desktop.apps.len(), of_app).concat();
        let depth = |native: &NativeWindow| {
            desktop.surfaces.iter().position(|surface| u64::from(surface.id) == native.id.0)
        };
        all.sort_by_cached_key(|native| std::cmp::Reverse(depth(native)));
        Ok(all)
    }

    fn displays(&self, _: &Deadline) -> Result<Vec<Display>> {
        let scale = self.host.scale_factor();
        let screens = self.host.screens().into_iter().enumerate();
        Ok(screens
            .map(|(index, screen)| Display {
                name: screen.name,
                bounds: scale.rect_to_pixels(screen.bounds),
                primary: index == 0,
                work_area: scale.rect_to_pixels(screen.work_area),
            })
            .collect())
    }

    fn activate(&self, window: NativeId, deadline: &Deadline) -> Result<Delivery> {
        let WindowSnapshot { app, native, pane, .. } = self.snapshot_window(window, deadline)?;
        let sender = ActionSender { host: &*self.host, deadline };
        let app_element = AxElement::application(app.pid)?;
        if let Some(pane) = pane {
            // A sheet receives keys when its parent window is activated.
            let window = pane.owner.unwrap_or(pane.node.ax);
            if native.minimized {
                _ = sender.set(&app_element, "AXHidden", Value::Flag(false))?;
                _ = sender.set(&window, "AXMinimized", Value::Flag(false))?;
            }
            _ = sender.set(&window, "AXMain", Value::Flag(true))?;
            _ = sender.perform_first_of(&window, &["AXRaise"])?;
        }
        _ = sender.set(&app_element, "AXFrontmost", Value::Flag(true))?;
        self.host.activate(app.pid);
        let until = deadline.within(ACTIVATION_TIMEOUT);
        while !until.is_expired() {
            if self.snapshot_window(window, deadline).is_ok_and(|now| {
                now.native.focused && !now.native.minimized && !now.native.on_other_workspace
            }) {
                return Ok(Delivery::Accepted);
            }
            until.sleep(POLL_INTERVAL);
        }
        Ok(Delivery::Refused)
    }

    fn request(
        &self,
        native: &NativeWindow,
        request: WindowRequest,
        deadline: &Deadline,
    ) -> Result<()> {
        let WindowSnapshot { app, pane, .. } = self.snapshot_window(native.id, deadline)?;
        let unsupported = |reason: &str| {
            Error::new(Code::Unsupported, format!("{native} {reason}"))
                .with_hint("use its own buttons or keys")
        };
        let Pane { node, surface, .. } =
            pane.ok_or_else(|| unsupported("has no tree, which macOS needs to control it"))?;
        let sender = ActionSender { host: &*self.host, deadline };
        let scale = self.host.scale_factor();
        let frame = scale.rect_to_points(native.content);
        let id = surface.unwrap_or_default();
        let screens = self.host.screens();
        let screen = screens
            .iter()
            .find(|screen| screen.bounds.contains(frame.centre()))
            .or(screens.first());
        let area = screen.map_or(frame, |screen| screen.work_area);
        match request {
            WindowRequest::Place(to) => {
                self.place(&app, &node.ax, scale.rect_to_points(to), &sender)
            }
            WindowRequest::Minimize => {
                sender.set(&node.ax, "AXMinimized", Value::Flag(true)).map(drop)
            }
            // The green button would move the window to its own Space, or give it a size that the
            // app chooses.
            WindowRequest::Maximize => {
                app.panes.lock().restored.insert(id, frame);
                self.place(&app, &node.ax, area, &sender)
            }
            WindowRequest::Unmaximize if node.is("AXFullScreen") => {
                sender.set(&node.ax, "AXFullScreen", Value::Flag(false)).map(drop)
            }
            WindowRequest::Unmaximize => {
                let before = app.panes.lock().restored.remove(&id);
                self.place(
                    &app,
                    &node.ax,
                    before.unwrap_or(area.inflate(-area.height / 8)),
                    &sender,
                )
            }
            WindowRequest::Close => {
                let button = node
                    .ax
                    .get("AXCloseButton", deadline)?
                    .element()
                    .ok_or_else(|| unsupported("has no close button"))?;
                sender.perform_first_of(&button, &["AXPress"]).map(drop)
            }
        }
    }

    fn diagnose(&self, _: &Deadline) -> Vec<Check> {
        let describe = |_| {
            format!(
                "{}, at {} to a point",
                pluralize(self.host.screens().len(), "display"),
                pluralize(self.host.scale_factor().0 as usize, "pixel")
            )
        };
        vec![
            Check::of("desktop", self.snapshot().map(describe)),
            Check::of(
                "screen lock",
                access::require_unlocked(&*self.host).map(|()| "unlocked".into()),
            ),
            Check::of("keyboard layout", self.host.layout().map(|_| "readable".into())),
            Check::of(
                "last input",
                self.host.input_state().map(|state| format!("{} s ago", state.idle.as_secs())),
            ),
        ]
    }
}
