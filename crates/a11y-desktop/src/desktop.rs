//! The desktop as a whole.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use a11y_engine::{ClipboardText, Command, Folders, Output, OutputFile, Title, WindowDescription};
use a11y_flow::Request;

use crate::camera::Subject;
use crate::client::{Client, path_to_string};
use crate::{
    Apps, Builder, Camera, CancelToken, Code, Diagnosis, Error, EventKind, Events, Flow,
    FlowReport, Launch, Opened, Outcome, Result, SaveOptions, SavedFlow, Window, flow,
};

/// The desktop that this process runs on, or a [private](Builder::private) one. Clones share their
/// connections and refs, and can be used from many threads.
#[derive(Clone, Debug)]
pub struct Desktop(pub(crate) Client);

impl Desktop {
    /// Connects to nothing yet. With no desktop, each call fails with [`Code::NoDesktop`]. It obeys the
    /// config file and the `A11Y_*` variables; if they are wrong, each call fails and says why.
    pub fn new() -> Self {
        Self::builder().build_unchecked()
    }

    /// Like [`new`](Self::new), with a ring that shows a person where each action lands.
    pub fn with_cursor() -> Self {
        Self::builder().cursor(true).build_unchecked()
    }

    /// For settings, a confirmation callback or a private desktop.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The same desktop, on which every call is [confirmed](Code::ConfirmationRequired).
    #[must_use]
    pub fn confirm(&self) -> Self {
        Self(Client { is_confirmed: true, ..self.0.clone() })
    }

    /// The same desktop, on which `timeout` replaces the default of every wait, also that of [`open`](Self::open).
    #[must_use]
    pub fn timeout(&self, timeout: Duration) -> Self {
        Self(Client { timeout: Some(timeout), ..self.0.clone() })
    }

    /// The same desktop, whose calls `token` stops. That takes in the windows and locators that are made from it.
    #[must_use]
    pub fn cancelled_by(&self, token: &CancelToken) -> Self {
        Self(Client { cancel: token.0.clone(), ..self.0.clone() })
    }

    /// The apps and their windows.
    pub fn apps(&self) -> Result<Apps> {
        self.0.execute(Command::Apps)
    }

    /// What works on this machine, and the fix for what does not.
    pub fn doctor(&self) -> Diagnosis {
        // `doctor` must work even if the audit log cannot be written, so that it can help to find
        // the cause.
        let report = self.0.report(Command::Doctor).render();
        report.unwrap_or_else(|_| self.0.with_executor(|executor| executor.diagnose()))
    }

    /// An app or a window: part of an app's name or of a title, a ref such as `w1`, or `pid:4242`.
    /// It is looked up on each use, so it need not be open yet.
    pub fn window(&self, name: impl Into<String>) -> Window {
        Window::new(self.0.clone(), name.into(), None)
    }

    /// The window that has this whole title, whatever characters are in it.
    pub fn window_titled(&self, title: &str) -> Window {
        let title = Some(Title::Whole(title.to_owned()));
        self.window(WindowDescription { title, ..WindowDescription::default() }.to_string())
    }

    /// Starts a program, an installed app, or the app for a file or a URL, and waits for its window.
    /// Give [`Opened::window`] to [`window`](Self::window). No shell is run.
    pub fn open(&self, what: &str, arguments: &[&str]) -> Result<Opened> {
        self.open_with(Launch::new(what).args(arguments))
    }

    /// Like [`open`](Self::open), with every option.
    pub fn open_with(&self, launch: Launch) -> Result<Opened> {
        let report = self.0.report(Command::Open(launch.into_command(self.0.timeout)?));
        if let Ok(Output::Action(_)) = report.result {
            return Err(
                Error::new(Code::Denied, "this is a dry run, so nothing is opened").for_programs()
            );
        }
        self.0.render(report)
    }

    /// Like [`open_with`](Self::open_with), but gives the window.
    pub fn launch(&self, launch: impl Into<Launch>) -> Result<Window> {
        let opened = self.open_with(launch.into())?;
        Ok(Window::new(self.0.clone(), opened.window, Some(opened.pid)))
    }

    /// A command that runs on this desktop. On a private one, it ends with the desktop.
    pub fn command(&self, program: impl AsRef<OsStr>) -> std::process::Command {
        match &self.0.shared.private {
            Some(private) => private.command(program),
            None => std::process::Command::new(program),
        }
    }

    /// The home folder of its apps, which `~` stands for in a path. A private desktop's is deleted with it.
    pub fn home(&self) -> PathBuf {
        let Folders { home, .. } = self.0.with_executor(|executor| executor.caller().folders());
        home.unwrap_or_default()
    }

    /// The clipboard's text. None if it is empty, or holds something else or a password.
    pub fn clipboard(&self) -> Result<Option<String>> {
        Ok(self.0.execute::<ClipboardText>(Command::ReadClipboard(0..usize::MAX))?.text)
    }

    /// Writes the clipboard. On X11 it lasts as long as this process, unless a clipboard manager runs.
    pub fn set_clipboard(&self, text: &str) -> Result<Outcome> {
        self.0.execute(Command::WriteClipboard(text.to_owned()))
    }

    /// The pixels of a display: one that [`apps`](Self::apps) names, `primary` or `all`.
    pub fn camera(&self, display: impl Into<String>) -> Camera {
        Camera::new(self.0.clone(), Subject::Display(display.into()))
    }

    /// Ends what [`Camera::record`] began, and saves the file.
    pub fn stop_recording(&self) -> Result<Outcome> {
        self.0.execute(Command::StopVideo)
    }

    /// Follows the windows of every app, and the desktop's notifications.
    pub fn events(&self) -> Result<Events> {
        Events::start(&self.0, Default::default(), &[EventKind::Window, EventKind::Notification])
    }

    /// Runs a flow file. If a step fails, the error tells how each one went.
    pub fn run(&self, flow: impl Into<Flow>) -> Result<FlowReport> {
        flow::run(&self.0, flow.into())
    }

    /// Writes an HTML page of every call of this desktop and its clones from now on. It replaces the file.
    pub fn start_trace(&self, path: impl AsRef<Path>) -> Result<()> {
        let output = OutputFile { path: path_to_string(path)?, overwrite: true };
        self.0.call(Request::Trace(Some(output))).map(drop)
    }

    /// Finishes the trace. That also happens when the desktop is dropped.
    pub fn stop_trace(&self) -> Result<()> {
        self.0.call(Request::Trace(None)).map(drop)
    }

    /// Saves the actions of this desktop and its clones so far as a flow file.
    pub fn save_flow(&self, path: impl AsRef<Path>, options: SaveOptions) -> Result<SavedFlow> {
        flow::save(&self.0, path.as_ref(), options)
    }
}

impl Default for Desktop {
    fn default() -> Self {
        Self::new()
    }
}
