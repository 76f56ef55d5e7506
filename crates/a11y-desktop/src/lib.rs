//! Read and operate desktop apps through the accessibility tree.
//!
//! Calls block, need no runtime, and end by a deadline. Each one sees the app as it is now, and each
//! action reports what was seen to come of it.
//!
//! ```no_run
//! use a11y_desktop::{Desktop, Verdict};
//!
//! let contacts = Desktop::new().window("contacts");
//! println!("{}", contacts.tree()?);
//!
//! let name = contacts.locator(r#"textbox "Full name""#);
//! assert_eq!(name.set("Zoë Ångström")?.verdict, Verdict::Verified);
//!
//! let saved = contacts.locator(r#"button "Save""#).expect(r#"text "Saved""#).click()?;
//! println!("{saved}");
//! # Ok::<(), a11y_desktop::Error>(())
//! ```
//!
//! A selector is a role and a name as they start a line of the tree, with filters such as
//! `row:has(cell "INV-42") button "Pay"`. Put text that is not your own into one with [`quote`].

#![warn(missing_docs)]

/// Compiles the manual's example as a doctest.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;

mod camera;
mod events;
mod locator;
mod window;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use a11y_core::Cancel;
pub use a11y_core::{Code, Error, Result};
pub use a11y_engine::{
    AppInfo, Apps, Bounds, Diagnosis, ElementInfo, Event, EventKind, ImageFormat, Listing, Matches,
    Occurrence, Opened, Outcome, Polled, Reading, Recognition, Screenshot, Side, TextLine, Until,
    Verdict, Via, Waited, WindowInfo,
};
use a11y_engine::{
    Caller, CallerKind, ClipboardText, Command, Engine, Executor, FromOutput, OpenCommand, Output,
    Redact, Report, Settings,
};

pub use camera::Camera;
pub use events::Events;
pub use locator::{Direction, Locator};
pub use window::Window;

/// `text` as a string in a selector, whatever characters it holds.
///
/// ```
/// let selector = format!("button {}", a11y_desktop::quote(r#"Say "hi""#));
/// assert_eq!(selector, r#"button "Say \"hi\"""#);
/// ```
pub fn quote(text: &str) -> String {
    a11y_core::text::quote(text)
}

fn path_to_str(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| Error::invalid("the path is not Unicode"))
}

/// The desktop that this process runs on. Clones share their connections and refs, and can be used
/// from many threads.
#[derive(Clone)]
pub struct Desktop {
    shared: Arc<(Engine, Caller)>,
    is_confirmed: bool,
}

impl Desktop {
    /// Connects to nothing yet. With no desktop, each call fails with [`Code::NoDesktop`]. It obeys the
    /// config file and the `A11Y_*` variables; if they are wrong, each call fails and says why.
    pub fn new() -> Self {
        Self::with_settings(|settings| settings)
    }

    /// Like [`new`](Self::new), with a ring that shows a person where each action lands.
    pub fn with_cursor() -> Self {
        Self::with_settings(|settings| Settings { cursor: true, ..settings })
    }

    fn with_settings(adjust: fn(Settings) -> Settings) -> Self {
        let settings = a11y_policy::Sources::default().load();
        let caller = settings.map_or_else(Caller::without_settings, |settings| {
            Caller::new(CallerKind::Library, adjust(settings))
        });
        Self {
            shared: Arc::new((Engine::new(a11y_platform::backends()), caller)),
            is_confirmed: false,
        }
    }

    /// The same desktop, on which every call is [confirmed](Code::ConfirmationRequired).
    #[must_use]
    pub fn confirm(&self) -> Self {
        Self { is_confirmed: true, ..self.clone() }
    }

    /// The apps and their windows.
    pub fn apps(&self) -> Result<Apps> {
        self.execute(Command::Apps)
    }

    /// What works on this machine, and the fix for what does not.
    pub fn doctor(&self) -> Diagnosis {
        // `doctor` must work even if the audit log cannot be written, so that it can help to find
        // the cause.
        let report = self.executor().execute(&Command::Doctor).render();
        report.unwrap_or_else(|_| self.executor().diagnose())
    }

    /// An app or a window: part of an app's name or of a title, a ref such as `w1`, or `pid:4242`.
    /// It is looked up on each use, so it need not be open yet.
    pub fn window(&self, name: impl Into<String>) -> Window {
        Window::new(self.clone(), name.into())
    }

    /// Starts a program, an installed app, or the app for a file or a URL, and waits for its window.
    /// Give [`Opened::window`] to [`window`](Self::window). No shell is run.
    pub fn open(&self, what: &str, arguments: &[&str]) -> Result<Opened> {
        let arguments = arguments.iter().map(|&word| word.to_owned()).collect();
        let command = OpenCommand { what: what.to_owned(), arguments, ..OpenCommand::default() };
        let report = self.executor().execute(&Command::Open(command));
        if let Ok(Output::Action(_)) = report.result {
            return Err(Error::new(Code::Denied, "this is a dry run, so nothing is opened"));
        }
        self.render(report)
    }

    /// The clipboard's text. None if it is empty, or holds something else or a password.
    pub fn clipboard(&self) -> Result<Option<String>> {
        Ok(self.execute::<ClipboardText>(Command::ReadClipboard(0..usize::MAX))?.text)
    }

    /// Writes the clipboard. On X11 it lasts as long as this process, unless a clipboard manager runs.
    pub fn set_clipboard(&self, text: &str) -> Result<Outcome> {
        self.execute(Command::WriteClipboard(text.to_owned()))
    }

    /// The pixels of a display: one that [`apps`](Self::apps) names, `primary` or `all`.
    pub fn camera(&self, display: impl Into<String>) -> Camera {
        Camera::new(self.clone(), camera::Subject::Display(display.into()))
    }

    /// Ends what [`Camera::record`] began, and saves the file.
    pub fn stop_recording(&self) -> Result<Outcome> {
        self.execute(Command::StopVideo)
    }

    /// Follows the windows of every app, and the desktop's notifications.
    pub fn events(&self) -> Result<Events> {
        Events::start(self, Default::default(), &[EventKind::Window, EventKind::Notification], None)
    }

    fn execute<T: FromOutput + Redact>(&self, command: Command) -> Result<T> {
        self.render(self.executor().execute(&command))
    }

    /// Parses a program's argument. The error quotes the argument, which may hold a secret.
    fn parse<T>(&self, text: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        parse(text).map_err(|error| self.executor().engine().mask().error(error))
    }

    /// Masks the secrets in a result or an error, as is done for a tool's reply.
    fn render<T: FromOutput + Redact>(&self, report: Report) -> Result<T> {
        let mask = self.shared.0.mask();
        let mut result: T = report.render().map_err(|error| mask.error(error))?;
        result.redact(&mask);
        Ok(result)
    }

    fn executor(&self) -> Executor<'_> {
        let (engine, caller) = &*self.shared;
        let executor = Executor::new(engine, caller, Cancel::default());
        if self.is_confirmed { executor.confirmed() } else { executor }
    }
}

impl Default for Desktop {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Desktop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Desktop").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_argument_that_cannot_be_parsed_is_quoted_without_its_secret() {
        let desktop = Desktop::new();
        desktop.shared.0.declare_secret("hunter22", "••••");
        let (window, malformed) = (desktop.window("app"), "[value=\"hunter22\"");
        let errors = [
            window.locator(malformed).click().err(),
            window.locator("button").expect(malformed).click().err(),
            window.locator("table").scroll_to(malformed).err(),
            window.locator("table").set_cells("hunter22!", "1").err(),
            window.menu("\"hunter22").err(),
            window.camera().annotate(malformed).screenshot().err(),
        ];
        for error in errors.map(|error| error.expect("the argument is malformed").to_string()) {
            assert!(error.contains("••••") && !error.contains("hunter22"), "{error}");
        }
    }
}
