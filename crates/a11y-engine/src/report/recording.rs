//! What must be known of a command to repeat it after a restart, when refs and points mean nothing.

use a11y_core::backend::Shell;

use crate::command::action::ActionCommand;
use crate::command::window_spec::WindowDescription;
use crate::report::label::AppLabel;

#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// What it was aimed at, and then where a drag ended.
    pub targets: Vec<RecordedTarget>,
    /// A selector for the field that had the focus, if the command named no element.
    pub focused_field: Option<String>,
    pub secrecy: Secrecy,
    pub effect: Option<Effect>,
    /// The app's text that the effect was made of, which may hold a secret.
    pub effect_source: String,
    pub has_no_window_left: bool,
    pub was_confirmed: bool,
}

/// Whether keys went into a password field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    #[default]
    Open,
    /// The window has such a field, so they may have if they moved the focus.
    Near,
    /// The window has no tree, so there is no telling.
    Unknown,
    Password,
}

/// What an action was seen to cause, as something that a replay can wait for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// A window or a dialog, by its selector.
    Opened(String),
    Closed(String),
    /// A selector for anything else that now matches.
    Shown(String),
    /// A selector for a message by its first words, which it may have started with before too.
    Message(String),
    /// Nothing that a selector could match, such as a count that went up.
    Changed,
}

#[derive(Clone, Debug)]
pub struct RecordedTarget {
    pub pid: u32,
    pub window: WindowDescription,
    /// If it is set, it names the window in place of the description.
    pub shell: Option<Shell>,
    pub element: RecordedElement,
    /// The selector of a large table that must first be scrolled, and the row, counted from 1.
    pub row: Option<(String, usize)>,
    /// A selector for the element that the command ended up at, whether or not it named one.
    pub(crate) resolved: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RecordedElement {
    /// The command names no element, or finds its own.
    Window,
    /// The caller's selector also works in the recorded window.
    AsGiven,
    Selector(String),
    /// These words, read from pixels.
    Text(String),
    Unsaved(UnsavedReason),
}

/// Why a target has nothing stable to go by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnsavedReason {
    Pixel,
    UntitledWindow,
    NoSelector,
    /// A person acted before the app had been read.
    TooFast,
}

/// What the recording of a person reports while it runs.
pub enum CodegenEvent {
    /// From now on, nothing that the person does in this app is missed.
    Started(AppLabel),
    /// The command that would do what the person has done.
    Action(Box<ActionCommand>, Box<Recording>),
}
