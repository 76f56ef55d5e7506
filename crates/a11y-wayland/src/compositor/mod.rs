//! Lists and controls windows. Each compositor has its own interface for this.

mod fallback;
mod gnome;
mod hyprland;
mod kwin;
mod scripted;
mod socket;
mod sway;

use std::os::unix::net::UnixStream;
use std::sync::Arc;

use a11y_core::backend::{Display, Environment, NativeId, NativeWindow, WindowRequest};
use a11y_core::{Deadline, OnScreen, Point, Rect, Result};

pub(crate) use fallback::FallbackCompositor;
pub use gnome::install_extension;
pub(crate) use kwin::SCRIPTING as KWIN;

use crate::{bus, connection};

pub(crate) struct Toplevel {
    pub(crate) native: NativeWindow,
    /// False if it is minimized, behind a tab, or on another workspace.
    pub(crate) is_shown: bool,
}

/// The desktop at one moment, in the compositor's logical pixels.
#[derive(Default)]
pub(crate) struct Scene {
    /// The windows from back to front.
    pub(crate) windows: Vec<Toplevel>,
    pub(crate) displays: Vec<Display>,
    pub(crate) pointer: Option<Point<OnScreen>>,
    /// Whether a part of the shell that is not a window covers the point that the caller asked
    /// about.
    pub(crate) is_shell_there: bool,
}

impl Scene {
    pub(crate) fn shown(&self) -> impl DoubleEndedIterator<Item = &NativeWindow> {
        self.windows.iter().filter(|window| window.is_shown).map(|window| &window.native)
    }

    pub(crate) fn find(&self, id: NativeId) -> Option<&NativeWindow> {
        self.windows.iter().map(|window| &window.native).find(|window| window.id == id)
    }

    pub(crate) fn focused(&self) -> Option<&NativeWindow> {
        self.shown().rfind(|window| window.focused)
    }

    /// Sets `is_shell_there` for a compositor that does not list its bars. Any point outside every
    /// work area counts as a bar, unless a full-screen window covers it.
    fn detect_bar_at(mut self, at: Option<Point<OnScreen>>) -> Self {
        let is_free = |display: &Display, at| {
            display.work_area.contains(at)
                || (display.bounds.contains(at)
                    && self
                        .shown()
                        .any(|window| window.maximized && window.content == display.bounds))
        };
        self.is_shell_there =
            at.is_some_and(|at| !self.displays.iter().any(|display| is_free(display, at)));
        self
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Command {
    Activate,
    /// Moves and resizes a window, given the bounds of its frame and the resulting bounds of its
    /// content.
    Place {
        frame: Rect<OnScreen>,
        content: Rect<OnScreen>,
    },
    Minimize,
    Maximize,
    Unmaximize,
    Close,
}

impl Command {
    pub(crate) fn from_request(window: &NativeWindow, request: WindowRequest) -> Self {
        match request {
            WindowRequest::Place(content) => {
                // The geometry that a compositor sets excludes the window's shadow.
                let outer =
                    if window.frame == window.client { window.content } else { window.frame };
                let inner = window.content;
                let (x, y) = (content.x + outer.x - inner.x, content.y + outer.y - inner.y);
                let frame = Rect::new(
                    x,
                    y,
                    content.width + outer.width - inner.width,
                    content.height + outer.height - inner.height,
                );
                Self::Place { frame, content }
            }
            WindowRequest::Minimize => Self::Minimize,
            WindowRequest::Maximize => Self::Maximize,
            WindowRequest::Unmaximize => Self::Unmaximize,
            WindowRequest::Close => Self::Close,
        }
    }
}

pub(crate) trait Compositor: Send + Sync {
    /// Names the mechanism that reports window positions, or explains why there is none.
    fn mechanism(&self) -> Result<&'static str>;

    fn scene(&self, at: Option<Point<OnScreen>>, deadline: &Deadline) -> Result<Scene>;

    fn lists_proposed_sizes(&self) -> bool {
        false
    }

    fn lists_popups(&self) -> bool {
        true
    }

    /// Whether something that the scene leaves out lies between the pointer and `window`.
    fn is_pointer_blocked(&self, _window: NativeId, _: &Deadline) -> Result<bool> {
        Ok(false)
    }

    fn command(&self, window: NativeId, command: Command, deadline: &Deadline) -> Result<()>;
}

/// Creates a window with no border, no shadow and no state flags.
fn basic_window(
    id: u64,
    pid: Option<u32>,
    app_name: String,
    title: String,
    content: Rect<OnScreen>,
) -> NativeWindow {
    NativeWindow {
        id: NativeId(id),
        pid,
        app_name,
        title,
        frame: content,
        client: content,
        content,
        owner: None,
        modal: false,
        minimized: false,
        on_other_workspace: false,
        maximized: false,
        shell: None,
        file_dialog: None,
        launch_token: String::new(),
        popup: false,
        tooltip: false,
        focused: false,
    }
}

/// Returns the first compositor interface that responds.
pub(crate) fn find(
    environment: &Environment,
    deadline: &Deadline,
) -> Result<Option<Arc<dyn Compositor>>> {
    // Check the socket first, so that a compositor that has exited is not mistaken for an
    // unsupported one.
    UnixStream::connect(connection::socket(environment)).map_err(connection::compositor_error)?;
    if let Some(sway) = sway::Sway::find(environment) {
        return Ok(Some(Arc::new(sway)));
    }
    if let Some(hyprland) = hyprland::Hyprland::find(environment) {
        return Ok(Some(Arc::new(hyprland)));
    }
    let environment = environment.clone();
    bus::run(deadline, async move {
        let bus = bus::connect(&environment).await?;
        Ok(if gnome::is_extension_running(&bus).await? {
            Some(Arc::new(gnome::Gnome(bus)) as _)
        } else if KWIN.is_running(&bus).await? {
            let runtime_folder = connection::runtime_folder(&environment);
            Some(Arc::new(kwin::Kwin { bus, runtime_folder }) as _)
        } else {
            None
        })
    })
}
