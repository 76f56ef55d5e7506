//! The reports about the desktop as a whole: its apps, its health, its clipboard and its events.

use a11y_core::backend::{Check, Display, Shell};
use a11y_core::{Error, OnScreen, Point};
use serde::{Deserialize, Serialize};

use crate::command::events::EventKind;
use crate::command::ids::{Ref, SubscriptionId};
use crate::command::window_spec::WindowSpec;
use crate::report::change::ElementChange;
use crate::report::elements::Change;
use crate::report::label::{AppLabel, Label, WindowState};
use crate::report::read::OutlineReport;

#[derive(Clone, Debug)]
pub struct AppsReport {
    pub apps: Vec<AppEntry>,
    pub displays: Vec<Display>,
    pub pointer: Option<Point<OnScreen>>,
    /// Why the window system could not be reached.
    pub window_system_error: Option<Error>,
}

#[derive(Clone, Debug)]
pub enum AppEntry {
    Denied(AppLabel),
    Listed { app: AppLabel, toolkit: String, responding: bool, windows: Vec<WindowEntry> },
}

#[derive(Clone, Debug)]
pub struct WindowEntry {
    pub info: WindowInfo,
    /// None for a window of a frozen app, which is known only by its title.
    pub details: Option<WindowDetails>,
}

#[derive(Clone, Debug)]
pub struct WindowDetails {
    pub label: Label,
    pub shell: Option<Shell>,
    pub state: Option<WindowState>,
    pub lacks_tree: bool,
    pub is_denied: bool,
}

/// A window of an app.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WindowInfo {
    /// Its ref, such as `w2`. The windows of a frozen app have none.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// Its title.
    pub title: String,
    /// Whether it has the keyboard focus.
    pub focused: bool,
    /// Whether it blocks the app's other windows.
    pub modal: bool,
    /// Whether it can be read.
    pub has_tree: bool,
    /// Whether it is on a workspace that is not shown. To focus it switches to that one.
    pub on_other_workspace: bool,
}

#[derive(Clone, Debug)]
pub struct DoctorReport {
    pub required: Vec<Check>,
    /// The features that everything else works without.
    pub optional: Vec<Check>,
}

#[derive(Clone, Debug)]
pub struct OpenReport {
    pub what: String,
    pub pid: u32,
    /// The window's ref, or the process if the whole app is new.
    pub window: WindowSpec,
    /// False if the app was running already, and showed nothing new.
    pub is_new: bool,
    pub outline: OutlineReport,
    pub notes: Vec<OpenNote>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenNote {
    Maximized,
    NoPageYet,
    StillLoading,
    TitleLacksFile,
}

#[derive(Clone, Debug)]
pub enum ClipboardReport {
    Empty,
    Password,
    /// It holds no text, only these formats.
    Other(Vec<String>),
    /// `text` begins at character `start`, counted from 0, of the `length` that it holds.
    Text {
        text: String,
        start: usize,
        length: usize,
        was_masked: bool,
    },
}

#[derive(Clone, Debug)]
pub struct WatchReport {
    pub id: SubscriptionId,
    /// None for the whole desktop.
    pub app: Option<AppLabel>,
    pub kinds: Vec<EventKind>,
    pub ends_with_command: bool,
}

#[derive(Clone, Debug)]
pub struct PollReport {
    pub id: SubscriptionId,
    pub app: Option<AppLabel>,
    pub has_stopped: bool,
    pub events: Vec<Event>,
    pub dropped: u64,
    pub merged: u64,
    pub waiting: u64,
    pub alive: bool,
    pub responding: bool,
}

/// Something that changed. It prints as `a11y watch` does.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// Its place among the subscription's events, from 1.
    pub number: u64,
    /// What it is about.
    pub kind: EventKind,
    /// When it was seen, in milliseconds after the subscription began.
    pub after_ms: u64,
    /// The same, in milliseconds since 1970.
    pub time_ms: u64,
    /// The element's ref, unless it has gone and never had one.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// The element's line, after `+` if it came, `-` if it went, and else `~`.
    pub change: String,
    /// The same as data, if it is about an element of an app.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub diff: Option<Change>,
}

/// The change that an event tells of.
#[derive(Clone, Debug)]
pub(crate) enum EventChange {
    Element(ElementChange),
    /// `inside` counts the elements in it.
    Added {
        line: String,
        inside: usize,
    },
    Alert {
        line: String,
        texts: Vec<String>,
    },
    Notification {
        reference: Ref,
        texts: Vec<String>,
    },
    AppWindow {
        label: Label,
        transition: WindowTransition,
    },
    DesktopWindow {
        title: String,
        reference: Option<Ref>,
        app: Option<AppLabel>,
        transition: WindowTransition,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum WindowTransition {
    Opened,
    Closed,
    Retitled { was: String },
    Minimized,
    Maximized,
    Restored,
    Focused,
}
