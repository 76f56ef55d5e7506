//! What an operating system must provide.
//!
//! Back ends are dumb: they never see a selector, and never retry, verify or fall back. Every
//! call is synchronous and ends by its [`Deadline`]. An app or element that is gone is
//! [`Stale`](crate::Code::Stale), and a silent app is
//! [`NotResponding`](crate::Code::NotResponding).

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use serde::Serialize;

use crate::keys::{Chord, Modifier};
use crate::{
    AppId, Branch, Deadline, Element, Fields, Handle, InWindow, OnScreen, Point, Rect, Result,
};

/// The back ends of one desktop. They connect on first use.
pub struct Backends {
    pub accessibility: Box<dyn Accessibility>,
    pub windows: Box<dyn WindowSystem>,
    pub input: Box<dyn Input>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct App {
    pub id: AppId,
    /// Empty if the app has never answered.
    pub name: String,
    pub pid: u32,
    pub toolkit: String,
}

/// What a fetch is to include beyond what is shown.
#[derive(Clone, Debug, Default)]
pub struct Extra {
    pub hidden: bool,
    /// Items of large tables and lists, counted from 0, besides those on screen.
    pub items: Vec<(Handle, Range<usize>)>,
}

/// What only `read` and `set` need to know of an element.
#[derive(Clone, Debug, Default)]
pub struct Details {
    pub actions: Vec<String>,
    pub limits: Option<RangeInclusive<f64>>,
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
    /// Scrolls it into view.
    Reveal,
    SetText(String),
    SetNumber(f64),
    /// Selects characters. An empty range places the caret.
    SelectText(Range<usize>),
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

    /// The windows that are showing, with their bounds. The active one is focused.
    /// Fails quickly if the app is frozen.
    fn windows(&self, app: AppId, deadline: &Deadline) -> Result<Vec<Element>>;

    /// The structure under each of one app's `roots` that still exists: roles, names and states,
    /// and any other field that comes free.
    fn fetch(&self, roots: &[&Element], extra: &Extra, deadline: &Deadline) -> Result<Vec<Branch>>;

    /// Reads the `fields` that each element [lacks](Element::lacks).
    fn load(
        &self,
        elements: &mut [&mut Element],
        fields: Fields,
        deadline: &Deadline,
    ) -> Result<()>;

    /// Whether each element of one app still exists, shown or not.
    fn exist(&self, handles: &[&Handle], deadline: &Deadline) -> Result<Vec<bool>>;

    fn details(&self, element: &Element, deadline: &Deadline) -> Result<Details>;

    /// Characters of an element's text, and how many it has in all.
    fn text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<(String, usize)>;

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NativeId(pub u64);

/// A window as the window system knows it, whether or not it has a tree.
#[derive(Clone, Debug)]
pub struct NativeWindow {
    pub id: NativeId,
    pub pid: Option<u32>,
    pub app_name: String,
    pub title: String,
    /// Outside the window manager's border, inside it, and inside the app's own shadow.
    pub frame: Rect<OnScreen>,
    pub client: Rect<OnScreen>,
    pub content: Rect<OnScreen>,
    pub owner: Option<NativeId>,
    pub modal: bool,
    pub minimized: bool,
    /// A menu, tooltip or drop-down, which takes no focus of its own.
    pub popup: bool,
    pub focused: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Display {
    pub name: String,
    pub bounds: Rect<OnScreen>,
    pub primary: bool,
}

pub trait WindowSystem: Send + Sync {
    fn windows(&self, deadline: &Deadline) -> Result<Vec<NativeWindow>>;

    fn displays(&self, deadline: &Deadline) -> Result<Vec<Display>>;

    /// Raises and focuses a window, and returns once that is done or plainly refused.
    fn activate(&self, window: NativeId, deadline: &Deadline) -> Result<Delivery>;

    fn diagnose(&self, deadline: &Deadline) -> Vec<Check>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Button {
    #[default]
    Left,
    Middle,
    Right,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Click {
    pub button: Button,
    pub count: u8,
    pub modifiers: Vec<Modifier>,
}

impl Default for Click {
    fn default() -> Self {
        Self { button: Button::Left, count: 1, modifiers: Vec::new() }
    }
}

/// Real input. Just before each event, a back end checks that `window` would get it, and is
/// otherwise [`Occluded`](crate::Code::Occluded). However a call ends, nothing stays pressed.
pub trait Input: Send + Sync {
    fn pointer(&self, deadline: &Deadline) -> Result<Point<OnScreen>>;

    /// Puts the pointer back afterwards.
    fn click(
        &self,
        window: NativeId,
        at: Point<OnScreen>,
        click: &Click,
        deadline: &Deadline,
    ) -> Result<()>;

    fn type_text(
        &self,
        window: NativeId,
        text: &str,
        delay: Duration,
        deadline: &Deadline,
    ) -> Result<()>;

    /// Later chords may go to a dialog of `window` that an earlier one opened.
    fn press(
        &self,
        window: NativeId,
        chords: &[Chord],
        hold: Duration,
        deadline: &Deadline,
    ) -> Result<()>;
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
