use std::fmt::Display;
use std::time::Duration;

use a11y_core::backend::{Button, Click};
use a11y_engine::{
    ActOptions, Listing, Matches, Outcome, Place, ReadOptions, Reading, TreeOptions, Until,
    WaitOptions, Waited,
};

use crate::{Desktop, Error, Result};

/// A way to find an element, which is looked up afresh on each use. An action needs exactly one
/// match, and waits for it to be there and usable.
#[derive(Clone, Debug)]
pub struct Locator {
    desktop: Desktop,
    window: String,
    target: Option<String>,
    timeout: Option<Duration>,
    expect: Option<String>,
}

impl Locator {
    pub(crate) fn whole_window(desktop: Desktop, window: String) -> Self {
        Self { desktop, window, target: None, timeout: None, expect: None }
    }

    pub(crate) fn pointing_at(&self, target: String) -> Self {
        Self { target: Some(target), ..self.clone() }
    }

    /// How long to wait: by default 2 seconds for an action's target, and 10 for [`wait`](Self::wait)
    /// and [`expect`](Self::expect).
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Makes its actions wait for `selector` to match, and fail if it does not.
    #[must_use]
    pub fn expect(self, selector: impl Into<String>) -> Self {
        Self { expect: Some(selector.into()), ..self }
    }

    /// Every match. None is no error.
    pub fn find(&self) -> Result<Matches> {
        self.desktop.call().find(&self.place()?, Some(usize::MAX))
    }

    /// The outline of the one match.
    pub fn tree(&self) -> Result<Listing> {
        self.desktop.call().tree(&self.place()?, &TreeOptions::default())
    }

    /// The value, properties and actions of the one match.
    pub fn read(&self) -> Result<Reading> {
        self.desktop.call().read(&self.place()?, &ReadOptions::default())
    }

    /// Part of a long text or of a container: `1:5000` counts from 1 and includes both ends.
    pub fn read_range(&self, range: &str) -> Result<Reading> {
        self.desktop.call().read(&self.place()?, &ReadOptions { range: Some(range.to_owned()) })
    }

    /// Waits for a condition.
    pub fn wait(&self, until: Until) -> Result<Waited> {
        self.wait_with(WaitOptions { until, text: None, timeout: self.timeout })
    }

    /// Waits for a match to show `text`.
    pub fn wait_for_text(&self, text: &str) -> Result<Waited> {
        self.wait_with(WaitOptions {
            until: Until::Present,
            text: Some(text.into()),
            timeout: self.timeout,
        })
    }

    /// Does the element's own action if it has one, and else clicks with the pointer.
    pub fn click(&self) -> Result<Outcome> {
        self.click_with(None)
    }

    /// Clicks twice with the pointer.
    pub fn double_click(&self) -> Result<Outcome> {
        self.click_with(Some(&Click { count: 2, ..Click::default() }))
    }

    /// Clicks with the pointer's right button.
    pub fn right_click(&self) -> Result<Outcome> {
        self.click_with(Some(&Click { button: Button::Right, ..Click::default() }))
    }

    /// Makes the control hold text, a number, `true` or `false`, or the option of that name, and
    /// reads it back.
    pub fn set(&self, value: impl Display) -> Result<Outcome> {
        self.desktop.call().set(&self.place()?, &value.to_string(), &self.options()?)
    }

    /// Focuses the element and types at its caret, as real keys.
    pub fn type_text(&self, text: &str) -> Result<Outcome> {
        self.desktop.call().type_text(&self.place()?, text, Duration::ZERO, &self.options()?)
    }

    /// Focuses the element and presses chords such as `Cmd+A Delete`.
    pub fn key(&self, keys: &str) -> Result<Outcome> {
        self.desktop.call().key(&self.place()?, keys, Duration::ZERO, &self.options()?)
    }

    fn click_with(&self, pointer: Option<&Click>) -> Result<Outcome> {
        self.desktop.call().click(&self.place()?, pointer, &self.options()?)
    }

    fn wait_with(&self, options: WaitOptions) -> Result<Waited> {
        self.desktop.call().wait(&self.place()?, &options)
    }

    fn place(&self) -> Result<Place> {
        // An empty string must not come to mean "the app last used" or "whatever has the focus".
        if self.window.trim().is_empty() {
            return Err(Error::invalid("the window's name is empty"));
        }
        let target = self.target.as_deref().map(str::parse).transpose()?;
        Ok(Place { target, window: Some(self.window.trim().to_owned()) })
    }

    fn options(&self) -> Result<ActOptions> {
        let expect = self.expect.as_deref().map(str::parse).transpose()?;
        Ok(ActOptions { timeout: self.timeout, quiet: false, expect })
    }
}
