//! Windows as the window system knows them.

use std::fmt;

use serde::Serialize;

use super::{Check, Delivery, PathEntry, Shell};
use crate::text::{quote_if_needed, quote_short};
use crate::{Deadline, OnScreen, Rect, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NativeId(pub u64);

/// A window as the window system knows it, whether or not it has a tree.
#[derive(Clone, Debug)]
pub struct NativeWindow {
    pub id: NativeId,
    pub pid: Option<u32>,
    pub app_name: String,
    pub title: String,
    /// Outside the window manager's border, inside it, and inside the app's own shadow. All are
    /// empty where the system gives no positions, and [`Capture::stacking_order`] then fails with the fix.
    pub frame: Rect<OnScreen>,
    pub client: Rect<OnScreen>,
    pub content: Rect<OnScreen>,
    pub owner: Option<NativeId>,
    pub modal: bool,
    pub minimized: bool,
    pub maximized: bool,
    pub on_other_workspace: bool,
    pub shell: Option<Shell>,
    /// Set if it says that it is a dialog to open or save a file.
    pub file_dialog: Option<PathEntry>,
    /// The launch that it says it came of.
    pub launch_token: String,
    /// A menu, tooltip or drop-down, which takes no focus of its own.
    pub popup: bool,
    pub tooltip: bool,
    pub focused: bool,
}

/// For a message.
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
    /// Without the panels.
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
    /// As its close button does, so the app may ask first.
    Close,
}

pub trait WindowSystem: Send + Sync {
    fn windows(&self, deadline: &Deadline) -> Result<Vec<NativeWindow>>;

    fn displays(&self, deadline: &Deadline) -> Result<Vec<Display>>;

    /// Whether it lists every menu and pop-up, and apps can say where theirs are.
    fn tracks_popups(&self) -> bool {
        true
    }

    /// Whether it lists menus and pop-ups at all.
    fn lists_popups(&self, _: &Deadline) -> Result<bool> {
        Ok(true)
    }

    /// Whether it lists the size that it has proposed to an app, which may answer with another.
    fn lists_proposed_sizes(&self, _: &Deadline) -> Result<bool> {
        Ok(false)
    }

    /// Raises and focuses a window, and returns once that is done or plainly refused.
    fn activate(&self, window: NativeId, deadline: &Deadline) -> Result<Delivery>;

    /// Returns once the request is made, which the system is free to ignore.
    fn request(
        &self,
        window: &NativeWindow,
        request: WindowRequest,
        deadline: &Deadline,
    ) -> Result<()>;

    fn diagnose(&self, deadline: &Deadline) -> Vec<Check>;
}
