use std::fmt::Display;
use std::time::Duration;

pub use a11y_core::backend::Direction;
use a11y_core::backend::{Button, Click};
use a11y_engine::{
    ActionOptions, Call, Destination, Excerpt, Listing, Matches, Outcome, Pixel, ReadOptions,
    Reading, Redact, Scroll, TargetSpec, TreeOptions, Typing, Until, WaitOptions, Waited,
    WindowAction, parse_path,
};

use crate::camera::Of;
use crate::{Camera, Desktop, Error, EventKind, Events, Result};

/// A way to find an element, which is looked up afresh on each use. An action needs exactly one
/// match, and waits for it to be there and usable.
#[derive(Clone, Debug)]
pub struct Locator {
    desktop: Desktop,
    window: String,
    target: Option<String>,
    timeout: Option<Duration>,
    expect: Option<String>,
    pixel: Option<(String, i32, i32)>,
    live: bool,
}

impl Locator {
    pub(crate) fn whole_window(desktop: Desktop, window: String) -> Self {
        Self {
            desktop,
            window,
            target: None,
            timeout: None,
            expect: None,
            pixel: None,
            live: false,
        }
    }

    pub(crate) fn pointing_at(&self, target: String) -> Self {
        Self { target: Some(target), ..self.clone() }
    }

    pub(crate) fn at_pixel(&self, frame: String, x: i32, y: i32) -> Self {
        Self { pixel: Some((frame, x, y)), ..self.clone() }
    }

    pub(crate) fn events(&self, kinds: &[EventKind]) -> Result<Events> {
        Events::start(&self.desktop, &self.place()?, kinds, self.timeout)
    }

    /// For a point, or text from OCR, in something animated: its pixels need not be as they were.
    #[must_use]
    pub fn live(self) -> Self {
        Self { live: true, ..self }
    }

    /// Makes its actions [confirmed](crate::Code::ConfirmationRequired).
    #[must_use]
    pub fn confirm(self) -> Self {
        Self { desktop: self.desktop.confirm(), ..self }
    }

    /// The pixels of the one match.
    pub fn camera(&self) -> Camera {
        Camera::new(self.desktop.clone(), Of::Place(self.clone()))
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
        self.query("find", |call| call.find(&self.place()?, Some(usize::MAX)))
    }

    /// The outline of the one match.
    pub fn tree(&self) -> Result<Listing> {
        self.query("tree", |call| call.tree(&self.place()?, &TreeOptions::default()))
    }

    /// The value, properties and actions of the one match.
    pub fn read(&self) -> Result<Reading> {
        self.read_with(&ReadOptions::default())
    }

    /// Characters or rows as in `1:5000`, which counts from 1 and includes both ends, or cells as in `A1:D20`.
    pub fn read_range(&self, range: &str) -> Result<Reading> {
        self.read_with(&ReadOptions { range: Some(range.to_owned()), search: None })
    }

    /// The [places](Reading::places) where `text` occurs in a text or a table of any size.
    pub fn search(&self, text: &str) -> Result<Reading> {
        self.read_with(&ReadOptions { range: None, search: Some(text.to_owned()) })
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
        self.act("set", |call, options| call.set(&self.place()?, &value.to_string(), options))
    }

    /// Focuses the element and types at its caret, as real keys.
    pub fn type_text(&self, text: &str) -> Result<Outcome> {
        self.act("type", |call, options| {
            call.type_text(&self.place()?, text, Typing::Keys(Duration::ZERO), options)
        })
    }

    /// Like [`Self::set`], with the value of a secret that the config file names.
    pub fn set_secret(&self, name: &str) -> Result<Outcome> {
        self.act("set", |call, options| {
            let (call, value) = call.with_secret(name)?;
            call.set(&self.place()?, &value, options)
        })
    }

    /// Like [`Self::type_text`], with the value of a secret that the config file names.
    pub fn type_secret(&self, name: &str) -> Result<Outcome> {
        self.act("type", |call, options| {
            let (call, text) = call.with_secret(name)?;
            call.type_text(&self.place()?, &text, Typing::Keys(Duration::ZERO), options)
        })
    }

    /// Like [`type_text`](Self::type_text), through the clipboard, which is then put back.
    pub fn paste(&self, text: &str) -> Result<Outcome> {
        self.act("type", |call, options| {
            call.type_text(&self.place()?, text, Typing::Paste, options)
        })
    }

    /// Writes cells of a table from `range` on, and reads them back. `block` has tabs between cells, and
    /// a line for each row.
    pub fn set_cells(&self, range: &str, block: &str) -> Result<Outcome> {
        self.act("set", |call, options| {
            call.set_cells(&self.place()?, &range.parse()?, block, options)
        })
    }

    /// Chooses from its context menu, as in `Share > Mail`. A path that ends on a menu lists it.
    pub fn menu(&self, path: &str) -> Result<Outcome> {
        self.act("menu", |call, options| call.menu(&self.place()?, &parse_path(path)?, options))
    }

    /// Does `focus`, `select`, `expand`, `collapse`, `increment`, `decrement`, `reveal`, or one of
    /// [its own actions](Reading::actions).
    pub fn perform(&self, action: &str) -> Result<Outcome> {
        self.act("perform", |call, options| {
            call.perform(&self.place()?, action, &Excerpt::default(), options)
        })
    }

    /// Selects the one place where `text` occurs in it.
    pub fn select_text(&self, text: &str) -> Result<Outcome> {
        let excerpt = Excerpt { text: Some(text.to_owned()), range: None };
        self.act("perform", |call, options| {
            call.perform(&self.place()?, "select_text", &excerpt, options)
        })
    }

    /// Scrolls it by so many pages.
    pub fn scroll(&self, direction: Direction, pages: usize) -> Result<Outcome> {
        self.scroll_with(&Scroll::Pages(direction, pages))
    }

    /// Scrolls it down until something in it matches `selector`.
    pub fn scroll_to(&self, selector: &str) -> Result<Outcome> {
        self.scroll_with(&Scroll::To(Direction::Down, selector.parse()?))
    }

    /// Scrolls a table or a list to a row, counted from 1.
    pub fn scroll_to_row(&self, row: usize) -> Result<Outcome> {
        self.scroll_with(&Scroll::Row(
            row.checked_sub(1).ok_or_else(|| Error::invalid("row counts from 1"))?,
        ))
    }

    /// Rests the pointer on it, and reports a tooltip.
    pub fn hover(&self) -> Result<Outcome> {
        self.act("hover", |call, options| call.hover(&self.aim()?, options))
    }

    /// Drags it onto another element, which may be in another app.
    pub fn drag_to(&self, other: &Self) -> Result<Outcome> {
        self.drag(&Destination::Place(other.aim()?))
    }

    /// Drags it by so many pixels to the right, and down.
    pub fn drag_by(&self, x: i32, y: i32) -> Result<Outcome> {
        self.drag(&Destination::Offset(Pixel { x, y, frame: None }))
    }

    /// Focuses the element and presses chords such as `Cmd+A Delete`.
    pub fn key(&self, keys: &str) -> Result<Outcome> {
        self.act("key", |call, options| call.key(&self.place()?, keys, Duration::ZERO, options))
    }

    pub(crate) fn choose_file(&self, path: &str) -> Result<Outcome> {
        self.act("choose_file", |call, options| call.choose_file(&self.place()?, path, options))
    }

    pub(crate) fn control(&self, action: WindowAction) -> Result<Outcome> {
        self.act("window", |call, options| call.window(&self.place()?, action, options))
    }

    fn scroll_with(&self, how: &Scroll) -> Result<Outcome> {
        self.act("scroll", |call, options| call.scroll(&self.aim()?, how, options))
    }

    fn drag(&self, to: &Destination) -> Result<Outcome> {
        self.act("drag", |call, options| {
            call.drag(&self.aim()?, to, Button::Left, Duration::from_millis(300), options)
        })
    }

    fn click_with(&self, pointer: Option<&Click>) -> Result<Outcome> {
        self.act("click", |call, options| call.click(&self.aim()?, pointer, options))
    }

    fn read_with(&self, options: &ReadOptions) -> Result<Reading> {
        self.query("read", |call| call.read(&self.place()?, options))
    }

    fn query<T: Redact>(&self, tool: &str, work: impl FnOnce(&Call) -> Result<T>) -> Result<T> {
        self.desktop.read(tool, |call| work(&call.clone().reading_within(self.timeout)))
    }

    fn wait_with(&self, options: WaitOptions) -> Result<Waited> {
        self.query("wait", |call| call.wait(&self.place()?, &options))
    }

    pub(crate) fn place(&self) -> Result<TargetSpec> {
        let place = self.aim()?;
        if place.pixel.is_some() {
            return Err(Error::invalid(
                "a point can only be clicked, hovered over, dragged or scrolled at",
            ));
        }
        Ok(place)
    }

    /// For the pointer, which can also go to a point.
    fn aim(&self) -> Result<TargetSpec> {
        // An empty string must not come to mean "the app last used" or "whatever has the focus".
        if self.window.trim().is_empty() {
            return Err(Error::invalid("the window's name is empty"));
        }
        let target = self.target.as_deref().map(str::parse).transpose()?;
        let pixel = match &self.pixel {
            Some((frame, x, y)) => Some(Pixel { x: *x, y: *y, frame: Some(frame.parse()?) }),
            None => None,
        };
        Ok(TargetSpec { target, window: Some(self.window.trim().to_owned()), pixel })
    }

    fn act(
        &self,
        tool: &str,
        work: impl for<'a> FnOnce(&Call<'a>, &'a ActionOptions) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let options = self.options()?;
        self.desktop.act(tool, |call| work(call, &options))
    }

    fn options(&self) -> Result<ActionOptions> {
        let expect = self.expect.as_deref().map(str::parse).transpose()?;
        Ok(ActionOptions { timeout: self.timeout, quiet: false, expect, live: self.live })
    }
}
