//! The traits that a back end implements for an operating system.
//!
//! Back ends make no decisions: they never see a selector, and never retry, verify or fall back.
//! Every call is synchronous and returns by its [`Deadline`]. A call fails with
//! [`Stale`](crate::Code::Stale) if the app or element is gone, and with
//! [`NotResponding`](crate::Code::NotResponding) if the app does not answer.

mod capture;
mod clipboard;
mod dump;
mod environment;
mod file_dialog;
mod input;
mod input_tap;
mod launch;
mod picker;
mod probe;
mod processes;
mod shared_desktop;
mod windows;

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::diff::ChangedFields;
use crate::keys::Chord;
use crate::range::Span;
use crate::{
    AppId, Branch, Clock, Code, Deadline, Element, Error, Fields, Handle, InWindow, Point, Result,
};
pub use capture::{Audience, Capture, Cursor, Ocr, Surface, TextLine};
pub use clipboard::{Clipboard, ClipboardContent, ClipboardGuard, has_lone_carriage_return};
pub use dump::{Api, Dump, DumpText, DumpedApp, RawTree, TextFilter};
pub use environment::Environment;
pub use file_dialog::{DialogBounds, DialogStep, FileDialogConventions, PathEntry};
pub use input::{
    Button, Click, Direction, Gesture, Input, KeyPoster, Keyboard, PointerTarget, with_focus_race,
    with_progress, with_total_progress,
};
pub use input_tap::{InputTap, UserInput};
pub use launch::{CapturedOutput, Exit, Launch, LaunchRequest, Launcher, Origin};
pub use picker::{PickEvent, Picker};
pub use probe::{CellFacts, Probe};
pub use processes::{ProcessId, ProcessKind, Processes};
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
    /// `None` for a desktop that no other process can reach.
    pub peers: Option<Box<dyn Peers>>,
    /// `None` for a desktop whose apps cannot be ended.
    pub processes: Option<Box<dyn Processes>>,
    pub keyring: Option<Box<dyn Keyring>>,
    pub clock: Arc<dyn Clock>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct App {
    pub id: AppId,
    /// Empty if the app has never answered.
    pub name: String,
    /// Other names that the app goes by, and that do not depend on the system's language.
    pub aliases: Vec<String>,
    pub pid: u32,
    pub toolkit: String,
    /// Set if this is a part of the shell that has no native window, instead of a real app.
    pub shell: Option<Shell>,
}

/// A part of the desktop's own interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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

/// Controls how a fetch reads, and what it includes besides the visible elements.
#[derive(Clone, Debug, Default)]
pub struct FetchOptions {
    pub hidden: bool,
    pub items: Vec<Items>,
    /// Forbids scrolling in order to read elements.
    pub no_scrolling: bool,
    /// Forbids reusing the results of an earlier read.
    pub bypass_cache: bool,
    /// The caller looks at no field and no static text, so these may be given as they were last read,
    /// and marked [`SKIPPED`](crate::Traits::SKIPPED). What is inside them must be current.
    pub skips_fields: bool,
    /// Processes that the settings deny. A part of the shell leaves out what they put in it.
    pub denied_pids: Vec<u32>,
}

/// Rows of a large table or list, counted from 0.
#[derive(Clone, Debug)]
pub struct Items {
    pub of: Handle,
    pub rows: Range<usize>,
    /// `None` selects the columns that are in use.
    pub columns: Option<Range<usize>>,
    /// Read only these rows, without the rows that are on screen.
    pub exclusive: bool,
}

/// Properties that are needed only by a call that targets the element itself.
#[derive(Clone, Debug, Default)]
pub struct Details {
    pub actions: Vec<String>,
    pub limits: Option<RangeInclusive<f64>>,
    /// The smallest amount by which the value can change.
    pub step: Option<f64>,
    /// Set for a button that opens a menu, if its traits do not already show that.
    pub opens_menu: bool,
    /// Set for a button that opens a list to choose from.
    pub opens_list: bool,
    /// The list that the app says belongs to a combo box, or to such a button.
    pub list: Option<Handle>,
    /// How many characters a password field holds.
    pub password_length: Option<usize>,
    /// Where a link leads.
    pub url: String,
    /// The full contents of the sheet's current cell, as they appear when it is edited.
    pub entry: Option<String>,
    /// The selected cells of a sheet, if they form one block.
    pub selected_cells: Option<Span>,
    /// The shortcut that focuses a field in which a range of a sheet's cells can be entered.
    pub range_shortcut: Option<Chord>,
    /// The shortcut that gives a sheet the keyboard where a focus request does not.
    pub focus_shortcut: Option<Chord>,
    /// Roughly how many pixels the element scrolls for one notch of the wheel.
    pub notch: Option<i32>,
}

/// A range of an element's text, with the text of embedded elements inlined.
#[derive(Clone, Debug, Default)]
pub struct TextRange {
    /// The characters that were asked for.
    pub text: String,
    /// The number of characters in the whole text.
    pub length: usize,
    /// The selection, in characters. An empty range is the caret.
    pub selection: Option<Range<usize>>,
    /// Whether the text is longer than the back end could read.
    pub is_cut: bool,
    /// Whether tracked deletions, which show struck through, were left out.
    pub omits_deletions: bool,
    /// The page headers, footers and footnotes, which interrupt the running text.
    pub asides: Vec<Range<usize>>,
}

/// One native action.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Does what a click would do.
    Activate,
    Focus,
    /// Makes an item, tab or row the selected one.
    Select,
    /// Makes an option of a closed combo box its value.
    Choose,
    OpenContextMenu,
    /// Closes the menu that contains the element.
    CloseMenu,
    /// Scrolls the element into view.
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
    /// Selects a block of a sheet's cells, and makes the first of them the current one.
    SelectCells(Span),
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
            Self::SelectCells(_) => "select_cells",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Delivery {
    /// The app accepted the request, which does not prove that it acted on it.
    Accepted,
    /// Nothing happened for certain, so another method may be tried.
    Refused,
}

/// Reads and operates apps through the accessibility API.
pub trait Accessibility: Send + Sync {
    /// Lists the apps. This must not wait long for a frozen app.
    fn apps(&self, deadline: &Deadline) -> Result<Vec<App>>;

    /// Lists the parts of the shell that have no native window.
    fn shell(&self, deadline: &Deadline) -> Vec<App>;

    /// Whether the pids that [`Self::apps`] gives are certain to mean the same processes here.
    fn are_pids_certain(&self, _: &Deadline) -> Result<bool> {
        Ok(true)
    }

    /// The processes that the app has started and that may show windows for it.
    fn helpers(&self, _: &App) -> Vec<u32> {
        Vec::new()
    }

    /// The element's own native window, on a system that gives some controls one.
    fn native_control(&self, _: &Element, _: &Deadline) -> Result<Option<NativeId>> {
        Ok(None)
    }

    fn file_dialogs(&self) -> FileDialogConventions {
        FileDialogConventions::default()
    }

    /// Lists the visible windows with their bounds, and marks the active one as focused. Fails
    /// quickly if the app is frozen. If only one window is frozen, it is marked
    /// [`NotResponding`](crate::Unread::NotResponding).
    fn windows(&self, app: AppId, deadline: &Deadline) -> Result<Vec<Element>>;

    /// Reads the subtree of each of one app's `roots` that still exists. The result has roles,
    /// names and states, and any other field that costs nothing extra to read.
    fn fetch(
        &self,
        roots: &[&Element],
        options: &FetchOptions,
        deadline: &Deadline,
    ) -> Result<Vec<Branch>>;

    /// Reads those of `fields` that each element is [missing](Element::missing_fields).
    fn load(
        &self,
        elements: &mut [&mut Element],
        fields: Fields,
        deadline: &Deadline,
    ) -> Result<()>;

    /// Fills in what `probe` asks of one app's `elements`, and puts the app's view back as it was.
    /// An element that cannot be probed is left as it is.
    fn probe(&self, _: &mut [&mut Element], _: Probe, _: &Deadline) -> Result<()> {
        Ok(())
    }

    /// Returns whether each element of one app still exists, even if it is hidden.
    fn exist(&self, handles: &[&Handle], deadline: &Deadline) -> Result<Vec<bool>>;

    /// Asks the app whether [cached](crate::Traits::CACHED) elements, including all the parts of
    /// each item, still match the last fetch. If they do not, the next fetch returns their current
    /// state.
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

    /// Like [`text`](Self::text), for a range that was just selected. A back end need not read past
    /// the range.
    fn selected_text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<TextRange> {
        self.text(element, range, deadline)
    }

    /// Returns the elements at a point of a window, outermost first. The result is empty if the app
    /// cannot tell.
    fn at_point(
        &self,
        window: &Element,
        point: Point<InWindow>,
        deadline: &Deadline,
    ) -> Result<Vec<Handle>>;

    /// Fails with [`InDoubt`](crate::Code::InDoubt) if the action was sent but not answered.
    fn perform(&self, element: &Element, action: &Action, deadline: &Deadline) -> Result<Delivery>;

    /// Waits briefly until the app has handled the keys that it has received. A toolkit may hold a
    /// key back, and let a later action or click overtake it.
    fn flush_keys(&self, _: AppId, _: &Deadline) {}

    fn watch(&self, app: AppId, deadline: &Deadline) -> Result<Box<dyn Watch>>;

    /// Saves what the API reports about one app's `windows`, and changes nothing in the app. Every
    /// text but the API's own vocabulary goes through `filter`, and a password is never asked for.
    fn dump(&self, _windows: &[&Element], _filter: &TextFilter, _: &Deadline) -> Result<RawTree> {
        Err(Error::new(Code::Unsupported, "this back end has no raw tree to save"))
    }

    fn diagnose(&self, deadline: &Deadline) -> Vec<Check>;
}

/// Signals that an app may have changed. Toolkits drop events, so the absence of events proves
/// nothing.
pub trait Watch {
    /// Returns whether any event has arrived since the last call, and waits until `until` for one.
    fn wait(&mut self, until: &Deadline) -> bool;

    /// Takes the sources of the latest events in order, if the system reports them.
    fn sources(&mut self) -> Vec<EventSource> {
        Vec::new()
    }
}

/// The source of a native accessibility event.
pub struct EventSource {
    pub handle: Handle,
    pub at: Instant,
    /// The fields that changed. This is empty unless the system sends exactly one such event for
    /// each change.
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
    pub fn of(name: &'static str, result: Result<String>) -> Self {
        match result {
            Ok(detail) => Self { name, ok: true, detail, fix: None },
            Err(error) => {
                let (detail, fix) = (error.message().to_owned(), error.recovery().to_owned());
                Self { name, ok: false, detail, fix: Some(fix) }
            }
        }
    }
}
