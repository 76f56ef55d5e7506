//! The back-end trait for the window system.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Check, Delivery, PathEntry, Shell};
use crate::text::{quote_if_needed, quote_short};
use crate::{Deadline, OnScreen, Rect, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NativeId(pub u64);

/// A window as the window system reports it, whether or not it has an accessibility tree.
/// Dump files store it under these names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct NativeWindow {
    pub id: NativeId,
    pub pid: Option<u32>,
    pub app_name: String,
    pub title: String,
    /// `frame` includes the window manager's border, `client` excludes it, and `content` also
    /// excludes the app's own shadow. All three are empty if the system reports no positions, and
    /// `Capture::stacking_order` then fails with a hint on how to fix that.
    pub frame: Rect<OnScreen>,
    pub client: Rect<OnScreen>,
    pub content: Rect<OnScreen>,
    pub owner: Option<NativeId>,
    pub modal: bool,
    pub minimized: bool,
    pub maximized: bool,
    pub on_other_workspace: bool,
    pub shell: Option<Shell>,
    /// Set if the window declares itself to be a dialog that opens or saves a file.
    #[serde(skip)]
    pub file_dialog: Option<PathEntry>,
    /// The token of the launch that created the window, as the window reports it.
    #[serde(skip)]
    pub launch_token: String,
    /// A menu, tooltip or drop-down, which takes no focus of its own.
    pub popup: bool,
    pub tooltip: bool,
    pub focused: bool,
}

/// Describes the window for use in a message.
impl fmt::Display for NativeWindow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.popup { "pop-up" } else { "window" };
        write!(f, "{kind} {} of {}", quote_short(&self.title), quote_if_needed(&self.app_name))
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Display {
    pub name: String,
    pub bounds: Rect<OnScreen>,
    pub primary: bool,
    /// The display's bounds without the panels.
    #[serde(skip)]
    pub work_area: Rect<OnScreen>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowRequest {
    /// Gives [`NativeWindow::content`] these bounds.
    Place(Rect<OnScreen>),
    Minimize,
    Maximize,
    Unmaximize,
    /// Closes the window as its close button does, so the app may ask a question first.
    Close,
}

pub trait WindowSystem: Send + Sync {
    fn windows(&self, deadline: &Deadline) -> Result<Vec<NativeWindow>>;

    fn displays(&self, deadline: &Deadline) -> Result<Vec<Display>>;

    /// Whether the system lists every menu and pop-up, and apps can report where theirs are.
    fn tracks_popups(&self) -> bool {
        true
    }

    /// Whether the system lists menus and pop-ups at all.
    fn lists_popups(&self, _: &Deadline) -> Result<bool> {
        Ok(true)
    }

    /// Whether the system lists the size that it has proposed to an app, although the app may
    /// choose another.
    fn lists_proposed_sizes(&self, _: &Deadline) -> Result<bool> {
        Ok(false)
    }

    /// Whether the window's pid is certain to mean, here, the process that made it.
    fn is_pid_certain(&self, window: &NativeWindow, _: &Deadline) -> Result<bool> {
        Ok(window.pid.is_some())
    }

    /// The processes that the system itself knows to be parts of the desktop.
    fn desktop_pids(&self, _: &Deadline) -> Result<Vec<u32>> {
        Ok(Vec::new())
    }

    /// Raises and focuses a window, and returns once that has happened or was clearly refused.
    fn activate(&self, window: NativeId, deadline: &Deadline) -> Result<Delivery>;

    /// Returns as soon as the request is sent. The system is free to ignore it.
    fn request(
        &self,
        window: &NativeWindow,
        request: WindowRequest,
        deadline: &Deadline,
    ) -> Result<()>;

    fn diagnose(&self, deadline: &Deadline) -> Vec<Check>;
}
