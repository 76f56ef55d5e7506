//! What an operating system must provide.
//!
//! Back ends are dumb: they never see a selector, and never retry, verify or fall back. Every
//! call is synchronous and ends by its [`Deadline`]. An app or element that is gone is
//! [`Stale`](crate::Code::Stale), and a silent app is
//! [`NotResponding`](crate::Code::NotResponding).

mod capture;
mod clipboard;
mod file_dialog;
mod input;
mod launch;
mod shared_desktop;
mod windows;

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;

use crate::diff::ChangedFields;
use crate::{AppId, Branch, Clock, Deadline, Element, Fields, Handle, InWindow, Point, Result};
pub use capture::{Audience, Capture, Cursor, Ocr, Surface, TextLine};
pub use clipboard::{Clipboard, ClipboardContent, ClipboardGuard};
pub use file_dialog::{DialogBounds, DialogStep, FileDialogConventions, PathEntry};
pub use input::{
    Button, Click, Direction, Gesture, Input, KeyPoster, Keyboard, PointerTarget, with_focus_race,
    with_progress, with_total_progress,
};
pub use launch::{Exit, Launch, Launcher, Origin};
pub use shared_desktop::{Keyring, Peers, Resource, Timestamp, UserPresence};
pub use windows::{Display, NativeId, NativeWindow, WindowRequest, WindowSystem};

/// The back ends of one desktop. They connect on first use.
pub struct Backends {
    pub accessibility: Box<dyn Accessibility>,
    pub windows: Box<dyn WindowSystem>,
    pub input: Box<dyn Input>,
    pub clipboard: Box<dyn Clipboard>,
    pub launcher: Box<dyn Launcher>,
    pub capture: Box<dyn Capture>,
    pub ocr: Box<dyn Ocr>,
    pub cursor: Box<dyn Cursor>,
    pub person: Box<dyn UserPresence>,
    /// None for a desktop that no other process can reach.
    pub peers: Option<Box<dyn Peers>>,
    pub keyring: Option<Box<dyn Keyring>>,
    pub clock: Arc<dyn Clock>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct App {
    pub id: AppId,
    /// Empty if the app has never answered.
    pub name: String,
    pub pid: u32,
    pub toolkit: String,
    /// Set if it is no app but a part of the shell, which has no native window of its own.
    pub shell: Option<Shell>,
}

/// A part of the desktop's own interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Panel,
    Dock,
    Tray,
    Menubar,
    Notification,
}

impl Shell {
    pub const ALL: [Self; 5] =
        [Self::Panel, Self::Dock, Self::Tray, Self::Menubar, Self::Notification];

    pub fn as_str(self) -> &'static str {
        ["panel", "dock", "tray", "menubar", "notification"][self as usize]
    }
}

/// What a fetch is to include beyond what is shown.
#[derive(Clone, Debug, Default)]
pub struct FetchOptions {
    pub hidden: bool,
    pub items: Vec<Items>,
    /// Nothing may be scrolled to read it.
    pub no_scrolling: bool,
    /// Nothing may come from an earlier read.
    pub bypass_cache: bool,
}

/// Rows of a large table or list, counted from 0.
#[derive(Clone, Debug)]
pub struct Items {
    pub of: Handle,
    pub rows: Range<usize>,
    /// None for those that are in use.
    pub columns: Option<Range<usize>>,
    /// Read only these rows, without the rows that are on screen.
    pub exclusive: bool,
}

/// What only a call on the element itself needs to know of it.
#[derive(Clone, Debug, Default)]
pub struct Details {
    pub actions: Vec<String>,
    pub limits: Option<RangeInclusive<f64>>,
    /// Its smallest change of value.
    pub step: Option<f64>,
    /// Set for a button that opens a menu, where its traits do not say so.
    pub opens_menu: bool,
    /// How many characters a password field holds.
    pub password_length: Option<usize>,
    /// Where a link leads.
    pub url: String,
    /// All that the sheet's current cell holds, as it would be edited.
    pub entry: Option<String>,
    /// About how many pixels one notch of the wheel scrolls it by.
    pub notch: Option<i32>,
}

/// An element's text, with that of all that is embedded in it in place.
#[derive(Clone, Debug, Default)]
pub struct TextRange {
    /// The characters that were asked for.
    pub text: String,
    /// How many there are in all.
    pub length: usize,
    /// In characters. An empty range is the caret.
    pub selection: Option<Range<usize>>,
    /// Whether there is more than could be read.
    pub is_cut: bool,
}

/// One native action.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// What a click would do.
    Activate,
    Focus,
    /// Makes an item, tab or row the selected one.
    Select,
    /// Makes an option of a closed combo box its value.
    Choose,
    OpenContextMenu,
    /// Closes the menu that it is an entry of.
    CloseMenu,
    /// Scrolls it into view.
    Reveal,
    /// Scrolls a large table or list to about this row.
    ShowRow(usize),
    /// Opens or closes a row of a tree.
    Expand(bool),
    /// One of [`Details::actions`].
    Named(String),
    /// Replaces what a field or a cell holds.
    SetText(String),
    SetNumber(f64),
    /// Selects characters. An empty range places the caret.
    SelectText(Range<usize>),
}

impl Action {
    /// The kind of action without its text or value, which must stay out of logs.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Activate => "activate",
            Self::Focus => "focus",
            Self::Select => "select",
            Self::Choose => "choose",
            Self::OpenContextMenu => "open_context_menu",
            Self::CloseMenu => "close_menu",
            Self::Reveal => "reveal",
            Self::ShowRow(_) => "show_row",
            Self::Expand(_) => "expand",
            Self::Named(_) => "named",
            Self::SetText(_) => "set_text",
            Self::SetNumber(_) => "set_number",
            Self::SelectText(_) => "select_text",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Delivery {
    /// The app took the request, which does not show that it acted on it.
    Accepted,
    /// Certainly nothing happened, so another way may be tried.
    Refused,
}

/// Reads and operates apps through the accessibility API.
pub trait Accessibility: Send + Sync {
    /// Must not wait long for an app that is frozen.
    fn apps(&self, deadline: &Deadline) -> Result<Vec<App>>;

    /// The parts of the shell that no native window stands for.
    fn shell(&self, deadline: &Deadline) -> Vec<App>;

    /// The processes that the app has started and that may show windows for it.
    fn helpers(&self, _: &App) -> Vec<u32> {
        Vec::new()
    }

    fn file_dialogs(&self) -> FileDialogConventions {
        FileDialogConventions::default()
    }

    /// The windows that are showing, with their bounds. The active one is focused.
    /// Fails quickly if the app is frozen. A window that is frozen by itself is
    /// [`NotResponding`](crate::Unread::NotResponding).
    fn windows(&self, app: AppId, deadline: &Deadline) -> Result<Vec<Element>>;

    /// The structure under each of one app's `roots` that still exists: roles, names and states,
    /// and any other field that comes free.
    fn fetch(
        &self,
        roots: &[&Element],
        extra: &FetchOptions,
        deadline: &Deadline,
    ) -> Result<Vec<Branch>>;

    /// Reads the `fields` that each element [lacks](Element::missing_fields).
    fn load(
        &self,
        elements: &mut [&mut Element],
        fields: Fields,
        deadline: &Deadline,
    ) -> Result<()>;

    /// Whether each element of one app still exists, shown or not.
    fn exist(&self, handles: &[&Handle], deadline: &Deadline) -> Result<Vec<bool>>;

    /// Asks the app whether [remembered](crate::Traits::CACHED) elements are as the last fetch gave
    /// them, each item with all its parts. If they are not, the next fetch has them right.
    fn revalidate(&self, _: &[&Element], _: &Deadline) -> Result<bool> {
        Ok(true)
    }

    fn details(&self, element: &Element, deadline: &Deadline) -> Result<Details>;

    fn text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<TextRange>;

    /// As [`text`](Self::text), for a range that was just selected. It need not read past the range.
    fn selected_text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<TextRange> {
        self.text(element, range, deadline)
    }

    /// What the app has at a point of a window, outermost first. Empty if it cannot say.
    fn at_point(
        &self,
        window: &Element,
        point: Point<InWindow>,
        deadline: &Deadline,
    ) -> Result<Vec<Handle>>;

    /// Sent and unanswered is [`InDoubt`](crate::Code::InDoubt).
    fn perform(&self, element: &Element, action: &Action, deadline: &Deadline) -> Result<Delivery>;

    fn watch(&self, app: AppId, deadline: &Deadline) -> Result<Box<dyn Watch>>;

    fn diagnose(&self, deadline: &Deadline) -> Vec<Check>;
}

/// Tells that an app may have changed. Toolkits drop events, so silence proves nothing.
pub trait Watch {
    /// Whether any event came since the last call, waiting until `until` for one.
    fn wait(&mut self, until: &Deadline) -> bool;

    /// Takes the elements that the latest events were about, in order, where the system says.
    fn sources(&mut self) -> Vec<EventSource> {
        Vec::new()
    }
}

/// One of the system's own events.
pub struct EventSource {
    pub handle: Handle,
    pub at: Instant,
    /// What changed. It is empty unless the system sends exactly one such event for each change.
    pub fields: ChangedFields,
}

/// One line of `doctor`.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub ok: bool,
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

impl Check {
    pub fn of(name: &'static str, found: Result<String>) -> Self {
        match found {
            Ok(detail) => Self { name, ok: true, detail, fix: None },
            Err(error) => {
                let (detail, fix) = (error.message().to_owned(), error.recovery().to_owned());
                Self { name, ok: false, detail, fix: Some(fix) }
            }
        }
    }
}
