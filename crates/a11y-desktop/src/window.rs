//! Apps and windows as wholes.

use std::path::Path;
use std::time::Duration;

use a11y_core::backend::DumpText;
use a11y_engine::{ActionKind, Command, DumpCommand, OutputFile, QuitMode, WindowAction};

use crate::client::{Client, path_to_string};
use crate::{
    AppOutput, Camera, DumpOptions, ElementTree, Error, EventKind, Events, Listing, Locator,
    Outcome, Picked, Result, Role, Side, Until, Waited,
};

/// An app with all its windows, or one window with its dialogs.
#[derive(Clone, Debug)]
pub struct Window {
    whole: Locator,
    pid: Option<u32>,
}

impl Window {
    pub(crate) fn new(client: Client, name: String, pid: Option<u32>) -> Self {
        Self { whole: Locator::whole_window(client, name), pid }
    }

    /// How long its calls, and those of its locators, wait. See [`Locator::timeout`].
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { whole: self.whole.timeout(timeout), ..self }
    }

    /// Makes its actions, and those of its locators, [confirmed](crate::Code::ConfirmationRequired).
    #[must_use]
    pub fn confirm(self) -> Self {
        Self { whole: self.whole.confirm(), ..self }
    }

    /// Makes its actions, and those of its locators, wait for `selector` to match. See [`Locator::expect`].
    #[must_use]
    pub fn expect(self, selector: impl Into<String>) -> Self {
        Self { whole: self.whole.expect(selector), ..self }
    }

    /// The process that has it, if it came from [`Desktop::launch`](crate::Desktop::launch).
    pub fn pid(&self) -> Option<u32> {
        self.pid
    }

    /// The window as a locator, for the reads, actions and options that only a locator has. Keys then go to
    /// whatever has the focus, and scrolling to the largest thing that scrolls.
    pub fn as_locator(&self) -> Locator {
        self.whole.clone()
    }

    /// The elements that a selector or a ref points at.
    pub fn locator(&self, target: impl Into<String>) -> Locator {
        self.whole.locator(target)
    }

    /// The element at a point of the window, with a selector for it.
    pub fn find_at(&self, x: i32, y: i32) -> Result<Picked> {
        let point = a11y_core::Point::new(x, y);
        self.whole.client.execute(Command::FindAt(self.whole.target()?, point))
    }

    /// The elements that have this role and this name, whatever characters are in it.
    pub fn by_role(&self, role: Role, name: &str) -> Locator {
        self.whole.by_role(role, name)
    }

    /// A pixel of a [screenshot](crate::Screenshot::frame) of it, to click, hover over, drag or scroll at.
    pub fn point(&self, frame: impl Into<String>, x: i32, y: i32) -> Locator {
        self.whole.at(self.whole.address.point(Some(frame.into()), x, y))
    }

    /// A point of the screen. It needs [`input_unrestricted`](crate::Builder::input_unrestricted).
    pub fn screen_point(&self, x: i32, y: i32) -> Locator {
        self.whole.at(self.whole.address.point(None, x, y))
    }

    /// Its pixels.
    pub fn camera(&self) -> Camera {
        self.whole.camera()
    }

    /// Its outline, within 20,000 bytes. [`snapshot`](Self::snapshot) has what that folds away.
    pub fn tree(&self) -> Result<Listing> {
        self.whole.tree()
    }

    /// All of its elements, as a tree to walk.
    pub fn snapshot(&self) -> Result<ElementTree> {
        self.whole.snapshot()
    }

    /// What its app has written to stdout and stderr, and how it has ended. It must have come from
    /// [`Desktop::launch`](crate::Desktop::launch).
    pub fn output(&self) -> Result<AppOutput> {
        let client = &self.whole.client;
        let unknown =
            || client.present(Error::invalid("only a window that launch gave has an output"));
        client.execute(Command::AppOutput(self.pid.ok_or_else(unknown)?))
    }

    /// Saves its raw platform tree for a bug report, and returns what `a11y dump` would print.
    pub fn dump(
        &self,
        path: impl AsRef<Path>,
        DumpOptions { no_text, overwrite }: DumpOptions,
    ) -> Result<String> {
        let command = DumpCommand {
            window: self.whole.target()?,
            text: if no_text { DumpText::Masked } else { DumpText::Kept },
            output: OutputFile { path: path_to_string(path)?, overwrite },
        };
        Ok(self.whole.client.call(Command::Dump(command).into())?.text)
    }

    /// Waits for it to open, close, change or come to rest.
    pub fn wait(&self, until: Until) -> Result<Waited> {
        self.whole.wait(until)
    }

    /// Waits for any element in it to show `text`.
    pub fn wait_for_text(&self, text: &str) -> Result<Waited> {
        self.whole.wait_for_text(text)
    }

    /// Follows what changes in it from now on. With no `kinds`, all of them count.
    pub fn events(&self, kinds: &[EventKind]) -> Result<Events> {
        self.whole.events(kinds)
    }

    /// Types into whatever has the focus in it.
    pub fn type_text(&self, text: &str) -> Result<Outcome> {
        self.whole.type_text(text)
    }

    /// Chooses from its menus, as in `File > Save As`. A path that ends on a menu lists it.
    pub fn menu(&self, path: &str) -> Result<Outcome> {
        self.whole.menu(path)
    }

    /// Completes the Open or Save dialog that it shows. A question about overwriting is left open.
    pub fn choose_file(&self, path: impl AsRef<Path>) -> Result<Outcome> {
        self.whole.act(ActionKind::ChooseFile(path_to_string(path)?))
    }

    /// Raises it, and gives it the keyboard.
    pub fn focus(&self) -> Result<Outcome> {
        self.control(WindowAction::Focus)
    }

    /// Puts its top left corner, inside the border, at a point of the screen.
    pub fn move_to(&self, x: i32, y: i32) -> Result<Outcome> {
        self.control(WindowAction::Place([Some(x), Some(y), None, None]))
    }

    /// Gives it a size, inside the border.
    pub fn resize(&self, width: i32, height: i32) -> Result<Outcome> {
        self.control(WindowAction::Place([None, None, Some(width), Some(height)]))
    }

    /// Minimizes it.
    pub fn minimize(&self) -> Result<Outcome> {
        self.control(WindowAction::Minimize)
    }

    /// Maximizes it.
    pub fn maximize(&self) -> Result<Outcome> {
        self.control(WindowAction::Maximize)
    }

    /// Undoes minimizing, or else maximizing.
    pub fn restore(&self) -> Result<Outcome> {
        self.control(WindowAction::Restore)
    }

    /// Makes it fill half of its display.
    pub fn snap(&self, side: Side) -> Result<Outcome> {
        self.control(WindowAction::Snap(side))
    }

    /// Closes it as its close button would. A question that the app asks is left open.
    pub fn close(&self) -> Result<Outcome> {
        self.control(WindowAction::Close)
    }

    /// Asks its whole app to end, as a person would, and waits for the process to go. A question that
    /// the app asks is left open.
    pub fn quit(&self) -> Result<Outcome> {
        self.control(WindowAction::Quit(QuitMode::Ask))
    }

    /// Kills its app. That needs confirmation, unless this desktop has opened it.
    pub fn force_quit(&self) -> Result<Outcome> {
        self.control(WindowAction::Quit(QuitMode::Force))
    }

    /// Presses chords such as `Cmd+A Delete`. `Cmd` is the platform's shortcut key.
    pub fn key(&self, keys: &str) -> Result<Outcome> {
        self.whole.key(keys)
    }

    fn control(&self, action: WindowAction) -> Result<Outcome> {
        self.whole.act(ActionKind::Window(action))
    }
}

impl AsRef<Locator> for Window {
    fn as_ref(&self) -> &Locator {
        &self.whole
    }
}
