use std::path::Path;
use std::time::Duration;

use a11y_engine::{Listing, Outcome, Side, Until, Waited, WindowAction};

use crate::{Camera, Desktop, EventKind, Events, Locator, Result, path_to_str};

/// An app with all its windows, or one window with its dialogs.
#[derive(Clone, Debug)]
pub struct Window(Locator);

impl Window {
    pub(crate) fn new(desktop: Desktop, name: String) -> Self {
        Self(Locator::whole_window(desktop, name))
    }

    /// How long its calls, and those of its locators, wait. See [`Locator::timeout`].
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self(self.0.timeout(timeout))
    }

    /// Makes its actions, and those of its locators, [confirmed](crate::Code::ConfirmationRequired).
    #[must_use]
    pub fn confirm(self) -> Self {
        Self(self.0.confirm())
    }

    /// The elements that a selector or a ref points at.
    pub fn locator(&self, target: impl Into<String>) -> Locator {
        self.0.with_target(target.into())
    }

    /// A pixel of a [screenshot](crate::Screenshot::frame) of it, to click, hover over, drag or scroll at.
    pub fn point(&self, frame: impl Into<String>, x: i32, y: i32) -> Locator {
        self.0.at_pixel(frame.into(), x, y)
    }

    /// Its pixels.
    pub fn camera(&self) -> Camera {
        self.0.camera()
    }

    /// Its outline, within 20,000 bytes. [`Locator::find`] sees what that folds away.
    pub fn tree(&self) -> Result<Listing> {
        self.0.tree()
    }

    /// Waits for it to open, close, change or come to rest.
    pub fn wait(&self, until: Until) -> Result<Waited> {
        self.0.wait(until)
    }

    /// Waits for any element in it to show `text`.
    pub fn wait_for_text(&self, text: &str) -> Result<Waited> {
        self.0.wait_for_text(text)
    }

    /// Follows what changes in it from now on. With no `kinds`, all of them count.
    pub fn events(&self, kinds: &[EventKind]) -> Result<Events> {
        self.0.events(kinds)
    }

    /// Types into whatever has the focus in it.
    pub fn type_text(&self, text: &str) -> Result<Outcome> {
        self.0.type_text(text)
    }

    /// Chooses from its menus, as in `File > Save As`. A path that ends on a menu lists it.
    pub fn menu(&self, path: &str) -> Result<Outcome> {
        self.0.menu(path)
    }

    /// Completes the Open or Save dialog that it shows. A question about overwriting is left open.
    pub fn choose_file(&self, path: impl AsRef<Path>) -> Result<Outcome> {
        self.0.choose_file(path_to_str(path.as_ref())?)
    }

    /// Raises it, and gives it the keyboard.
    pub fn focus(&self) -> Result<Outcome> {
        self.0.control(WindowAction::Focus)
    }

    /// Puts its top left corner, inside the border, at a point of the screen.
    pub fn move_to(&self, x: i32, y: i32) -> Result<Outcome> {
        self.0.control(WindowAction::Place([Some(x), Some(y), None, None]))
    }

    /// Gives it a size, inside the border.
    pub fn resize(&self, width: i32, height: i32) -> Result<Outcome> {
        self.0.control(WindowAction::Place([None, None, Some(width), Some(height)]))
    }

    /// Minimizes it.
    pub fn minimize(&self) -> Result<Outcome> {
        self.0.control(WindowAction::Minimize)
    }

    /// Maximizes it.
    pub fn maximize(&self) -> Result<Outcome> {
        self.0.control(WindowAction::Maximize)
    }

    /// Undoes minimizing, or else maximizing.
    pub fn restore(&self) -> Result<Outcome> {
        self.0.control(WindowAction::Restore)
    }

    /// Makes it fill half of its display.
    pub fn snap(&self, side: Side) -> Result<Outcome> {
        self.0.control(WindowAction::Snap(side))
    }

    /// Closes it as its close button would. A question that the app asks is left open.
    pub fn close(&self) -> Result<Outcome> {
        self.0.control(WindowAction::Close)
    }

    /// Presses chords such as `Cmd+A Delete`. `Cmd` is the platform's shortcut key.
    pub fn key(&self, keys: &str) -> Result<Outcome> {
        self.0.key(keys)
    }
}
