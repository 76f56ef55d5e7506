//! The options of the calls that have several.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use a11y_engine::{DEFAULT_DRAG_TIME, OpenCommand, TextSource};

use crate::client::path_to_string;
use crate::{Button, Result};

/// What to [start](crate::Desktop::launch), and how. A name or a path converts into one.
#[derive(Clone)]
#[must_use]
pub struct Launch {
    what: OsString,
    arguments: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    folder: Option<PathBuf>,
    budget: Option<usize>,
    timeout: Option<Duration>,
}

impl Launch {
    /// A program, an installed app's name, a file or a URL.
    pub fn new(what: impl AsRef<OsStr>) -> Self {
        let (arguments, variables, folder, budget, timeout) = Default::default();
        Self { what: what.as_ref().to_owned(), arguments, variables, folder, budget, timeout }
    }

    /// Adds an argument.
    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    /// Adds a variable to the app's environment.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.as_ref().to_owned(), value.as_ref().to_owned()));
        self
    }

    /// Sets the app's working folder.
    pub fn current_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// The bytes that [`Opened::tree`](crate::Opened::tree) may take: 20,000 by default.
    pub fn budget(self, bytes: usize) -> Self {
        Self { budget: Some(bytes), ..self }
    }

    /// How long to wait for its window: 30 seconds by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    pub(crate) fn into_command(self, default_timeout: Option<Duration>) -> Result<OpenCommand> {
        let variable = |(name, value)| Ok((path_to_string(name)?, path_to_string(value)?));
        Ok(OpenCommand {
            what: path_to_string(self.what)?,
            arguments: self.arguments.into_iter().map(path_to_string).collect::<Result<_>>()?,
            variables: self.variables.into_iter().map(variable).collect::<Result<_>>()?,
            folder: self.folder,
            budget: self.budget,
            timeout: self.timeout.or(default_timeout),
        })
    }
}

impl<T: AsRef<OsStr>> From<T> for Launch {
    fn from(what: T) -> Self {
        Self::new(what)
    }
}

/// An argument or a variable may hold a password, so they are left out.
impl fmt::Debug for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Launch").field("what", &self.what).finish_non_exhaustive()
    }
}

/// What an [outline](crate::Locator::tree_with) shows.
#[derive(Clone, Copy, Debug, Default)]
pub struct TreeOptions {
    /// The levels to show.
    pub depth: Option<usize>,
    /// The bytes that it may take: 20,000 by default.
    pub budget: Option<usize>,
    /// Only the containers and headings.
    pub skeleton: bool,
    /// Include hidden elements.
    pub hidden: bool,
    /// Add each element's bounds.
    pub bounds: bool,
    /// Only what differs from the last outline of this window.
    pub changes: bool,
    /// Add the text that only the pixels have.
    pub ocr: bool,
}

/// What a [snapshot](crate::Locator::snapshot_with) holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct SnapshotOptions {
    /// Include hidden elements.
    pub hidden: bool,
    /// Read each element's bounds.
    pub bounds: bool,
}

/// How a [dump](crate::Window::dump) is saved.
#[derive(Clone, Copy, Debug, Default)]
pub struct DumpOptions {
    /// Mask all of the app's text, and keep only its lengths.
    pub no_text: bool,
    /// Replace the file.
    pub overwrite: bool,
}

/// What to [type](crate::Locator::type_with), and how.
#[derive(Clone)]
#[must_use]
pub struct Typing {
    pub(crate) text: TextSource,
    pub(crate) method: a11y_engine::Typing,
}

impl Typing {
    /// This text, as real keys. A line break presses Enter.
    pub fn text(text: impl Into<String>) -> Self {
        Self::of(TextSource::Literal(text.into()))
    }

    /// The value of a secret that the config file names.
    pub fn secret(name: impl Into<String>) -> Self {
        Self::of(TextSource::Secret(name.into()))
    }

    fn of(text: TextSource) -> Self {
        Self { text, method: a11y_engine::Typing::Keys(Duration::ZERO) }
    }

    /// As real keys, with a pause after each.
    pub fn delay(self, pause: Duration) -> Self {
        Self { method: a11y_engine::Typing::Keys(pause), ..self }
    }

    /// Through the clipboard, which is then put back.
    pub fn pasted(self) -> Self {
        Self { method: a11y_engine::Typing::Paste, ..self }
    }
}

/// The text may be a password, so it is left out.
impl fmt::Debug for Typing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Typing").field("method", &self.method).finish_non_exhaustive()
    }
}

/// How to [drag](crate::Locator::drag_to_with). The default is the left button, for 300 ms.
#[derive(Clone, Copy, Debug)]
pub struct Drag {
    /// The button to hold.
    pub button: Button,
    /// How long the pointer takes on its way.
    pub duration: Duration,
}

impl Default for Drag {
    fn default() -> Self {
        Self { button: Button::Left, duration: DEFAULT_DRAG_TIME }
    }
}

/// What can be [performed](crate::Locator::perform) in every toolkit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Gives it the keyboard focus.
    Focus,
    /// Selects a row, an option or a tab.
    Select,
    /// Shows its contents.
    Expand,
    /// Hides its contents.
    Collapse,
    /// Raises its value by one step.
    Increment,
    /// Lowers its value by one step.
    Decrement,
    /// Scrolls it into view.
    Reveal,
}

impl AsRef<str> for Action {
    fn as_ref(&self) -> &str {
        match self {
            Self::Focus => "focus",
            Self::Select => "select",
            Self::Expand => "expand",
            Self::Collapse => "collapse",
            Self::Increment => "increment",
            Self::Decrement => "decrement",
            Self::Reveal => "reveal",
        }
    }
}

/// How to [export](crate::Locator::export) a table or a text.
#[derive(Clone, Debug, Default)]
pub struct ExportOptions {
    /// Only these rows, cells or characters.
    pub range: Option<crate::Span>,
    /// Replace the file.
    pub overwrite: bool,
}
