use std::time::Duration;

use a11y_engine::{Listing, Outcome, Until, Waited};

use crate::{Desktop, Locator, Result};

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

    /// The elements that a selector or a ref points at.
    pub fn locator(&self, target: impl Into<String>) -> Locator {
        self.0.pointing_at(target.into())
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

    /// Types into whatever has the focus in it.
    pub fn type_text(&self, text: &str) -> Result<Outcome> {
        self.0.type_text(text)
    }

    /// Presses chords such as `Cmd+A Delete`. `Cmd` is the platform's shortcut key.
    pub fn key(&self, keys: &str) -> Result<Outcome> {
        self.0.key(keys)
    }
}
