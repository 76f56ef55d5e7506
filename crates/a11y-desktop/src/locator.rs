use std::fmt::Display;
use std::time::Duration;

pub use a11y_core::backend::Direction;
use a11y_core::backend::{Button, Click};
use a11y_engine::{
    ActionCommand, ActionKind, ActionOptions, Command, DEFAULT_DRAG_TIME, Destination, Excerpt,
    FindCommand, Listing, Matches, NamedAction, Outcome, Pixel, ReadCommand, Reading, Scroll,
    TargetSpec, TextSource, TreeCommand, Typing, Until, WaitCommand, Waited, WindowAction,
    parse_menu_path,
};

use crate::camera::Subject;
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

    pub(crate) fn with_target(&self, target: String) -> Self {
        Self { target: Some(target), ..self.clone() }
    }

    pub(crate) fn at_pixel(&self, frame: String, x: i32, y: i32) -> Self {
        Self { pixel: Some((frame, x, y)), ..self.clone() }
    }

    pub(crate) fn events(&self, kinds: &[EventKind]) -> Result<Events> {
        Events::start(&self.desktop, self.target()?, kinds, self.timeout)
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
        Camera::new(self.desktop.clone(), Subject::Element(self.clone()))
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
        self.desktop.execute(Command::Find(FindCommand {
            target: self.target()?,
            limit: Some(usize::MAX),
            exhaustive: false,
            timeout: self.timeout,
        }))
    }

    /// The outline of the one match.
    pub fn tree(&self) -> Result<Listing> {
        self.desktop.execute(Command::Tree(TreeCommand {
            target: self.target()?,
            timeout: self.timeout,
            ..TreeCommand::default()
        }))
    }

    /// The value, properties and actions of the one match.
    pub fn read(&self) -> Result<Reading> {
        self.read_with(ReadCommand::default())
    }

    /// Characters or rows as in `1:5000`, which counts from 1 and includes both ends, or cells as in `A1:D20`.
    pub fn read_range(&self, range: &str) -> Result<Reading> {
        self.read_with(ReadCommand { range: Some(range.to_owned()), ..ReadCommand::default() })
    }

    /// Cells of a sheet, as in `A1:D20`, with their [formats](Reading::formats).
    pub fn read_formats(&self, range: &str) -> Result<Reading> {
        self.read_with(ReadCommand {
            range: Some(range.to_owned()),
            format: true,
            ..ReadCommand::default()
        })
    }

    /// The [places](Reading::places) where `text` occurs in a text or a table of any size.
    pub fn search(&self, text: &str) -> Result<Reading> {
        self.read_with(ReadCommand { search: Some(text.to_owned()), ..ReadCommand::default() })
    }

    /// Waits for a condition.
    pub fn wait(&self, until: Until) -> Result<Waited> {
        self.wait_with(until, None)
    }

    /// Waits for a match to show `text`.
    pub fn wait_for_text(&self, text: &str) -> Result<Waited> {
        self.wait_with(Until::Present, Some(text.to_owned()))
    }

    /// Does the element's own action if it has one, and else clicks with the pointer.
    pub fn click(&self) -> Result<Outcome> {
        self.act_at_point(ActionKind::Click(None))
    }

    /// Clicks twice with the pointer.
    pub fn double_click(&self) -> Result<Outcome> {
        self.act_at_point(ActionKind::Click(Some(Click { count: 2, ..Click::default() })))
    }

    /// Clicks with the pointer's right button.
    pub fn right_click(&self) -> Result<Outcome> {
        self.act_at_point(ActionKind::Click(Some(Click {
            button: Button::Right,
            ..Click::default()
        })))
    }

    /// Makes the control hold text, a number, `true` or `false`, or the option of that name, and
    /// reads it back.
    pub fn set(&self, value: impl Display) -> Result<Outcome> {
        self.act(ActionKind::Set { value: TextSource::Literal(value.to_string()), range: None })
    }

    /// Focuses the element and types at its caret, as real keys.
    pub fn type_text(&self, text: &str) -> Result<Outcome> {
        self.type_keys(TextSource::Literal(text.to_owned()))
    }

    /// Like [`Self::set`], with the value of a secret that the config file names.
    pub fn set_secret(&self, name: &str) -> Result<Outcome> {
        self.act(ActionKind::Set { value: TextSource::Secret(name.to_owned()), range: None })
    }

    /// Like [`Self::type_text`], with the value of a secret that the config file names.
    pub fn type_secret(&self, name: &str) -> Result<Outcome> {
        self.type_keys(TextSource::Secret(name.to_owned()))
    }

    /// Like [`type_text`](Self::type_text), through the clipboard, which is then put back.
    pub fn paste(&self, text: &str) -> Result<Outcome> {
        self.act(ActionKind::Type {
            text: TextSource::Literal(text.to_owned()),
            method: Typing::Paste,
        })
    }

    /// Writes cells of a table from `range` on, and reads them back. `block` has tabs between cells, and
    /// a line for each row.
    pub fn set_cells(&self, range: &str, block: &str) -> Result<Outcome> {
        self.act(ActionKind::Set {
            value: TextSource::Literal(block.to_owned()),
            range: Some(self.desktop.parse(range, str::parse)?),
        })
    }

    /// Chooses from its context menu, as in `Share > Mail`. A path that ends on a menu lists it.
    pub fn menu(&self, path: &str) -> Result<Outcome> {
        self.act(ActionKind::Menu(self.desktop.parse(path, parse_menu_path)?))
    }

    /// Does `focus`, `select`, `expand`, `collapse`, `increment`, `decrement`, `reveal`, or one of
    /// [its own actions](Reading::actions).
    pub fn perform(&self, action: &str) -> Result<Outcome> {
        self.act(ActionKind::Perform {
            action: NamedAction::parse(action),
            excerpt: Excerpt::default(),
        })
    }

    /// Selects the one place where `text` occurs in it.
    pub fn select_text(&self, text: &str) -> Result<Outcome> {
        let excerpt = Excerpt { text: Some(text.to_owned()), range: None };
        self.act(ActionKind::Perform { action: NamedAction::SelectText, excerpt })
    }

    /// Selects cells of a sheet, as in `A1:D20`, `B:B` or `2:5`.
    pub fn select_range(&self, range: &str) -> Result<Outcome> {
        let excerpt = Excerpt { text: None, range: Some(range.parse()?) };
        self.act(ActionKind::Perform { action: NamedAction::Select, excerpt })
    }

    /// Scrolls it by so many pages.
    pub fn scroll(&self, direction: Direction, pages: usize) -> Result<Outcome> {
        self.act_at_point(ActionKind::Scroll(Scroll::Pages(direction, pages)))
    }

    /// Scrolls it down until something in it matches `selector`.
    pub fn scroll_to(&self, selector: &str) -> Result<Outcome> {
        self.act_at_point(ActionKind::Scroll(Scroll::To(
            Direction::Down,
            self.desktop.parse(selector, str::parse)?,
        )))
    }

    /// Scrolls a table or a list to a row, counted from 1.
    pub fn scroll_to_row(&self, row: usize) -> Result<Outcome> {
        self.act_at_point(ActionKind::Scroll(Scroll::to_row(row)?))
    }

    /// Rests the pointer on it, and reports a tooltip.
    pub fn hover(&self) -> Result<Outcome> {
        self.act_at_point(ActionKind::Hover)
    }

    /// Drags it onto another element, which may be in another app.
    pub fn drag_to(&self, other: &Self) -> Result<Outcome> {
        self.drag(Destination::Target(other.target_or_point()?))
    }

    /// Drags it by so many pixels to the right, and down.
    pub fn drag_by(&self, x: i32, y: i32) -> Result<Outcome> {
        self.drag(Destination::Offset(Pixel { x, y, frame: None }))
    }

    /// Focuses the element and presses chords such as `Cmd+A Delete`.
    pub fn key(&self, keys: &str) -> Result<Outcome> {
        self.act(ActionKind::Key { keys: keys.to_owned(), hold: Duration::ZERO })
    }

    pub(crate) fn choose_file(&self, path: &str) -> Result<Outcome> {
        self.act(ActionKind::ChooseFile(path.to_owned()))
    }

    pub(crate) fn control(&self, action: WindowAction) -> Result<Outcome> {
        self.act(ActionKind::Window(action))
    }

    fn drag(&self, to: Destination) -> Result<Outcome> {
        self.act_at_point(ActionKind::Drag {
            to,
            button: Button::Left,
            duration: DEFAULT_DRAG_TIME,
        })
    }

    fn type_keys(&self, text: TextSource) -> Result<Outcome> {
        self.act(ActionKind::Type { text, method: Typing::Keys(Duration::ZERO) })
    }

    fn read_with(&self, command: ReadCommand) -> Result<Reading> {
        let (target, timeout) = (self.target()?, self.timeout);
        self.desktop.execute(Command::Read(ReadCommand { target, timeout, ..command }))
    }

    fn wait_with(&self, until: Until, text: Option<String>) -> Result<Waited> {
        self.desktop.execute(Command::Wait(WaitCommand {
            target: self.target()?,
            until,
            text,
            timeout: self.timeout,
        }))
    }

    pub(crate) fn target(&self) -> Result<TargetSpec> {
        let target = self.target_or_point()?;
        if target.pixel.is_some() {
            return Err(Error::invalid(
                "a point can only be clicked, hovered over, dragged or scrolled at",
            ));
        }
        Ok(target)
    }

    fn target_or_point(&self) -> Result<TargetSpec> {
        // An empty string must not come to mean "the app last used" or "whatever has the focus".
        if self.window.trim().is_empty() {
            return Err(Error::invalid("the window's name is empty"));
        }
        let element =
            self.target.as_deref().map(|text| self.desktop.parse(text, str::parse)).transpose()?;
        let pixel = match &self.pixel {
            Some((frame, x, y)) => {
                Some(Pixel { x: *x, y: *y, frame: Some(self.desktop.parse(frame, str::parse)?) })
            }
            None => None,
        };
        Ok(TargetSpec {
            element,
            window: Some(self.desktop.parse(&self.window, str::parse)?),
            pixel,
        })
    }

    fn act(&self, kind: ActionKind) -> Result<Outcome> {
        self.act_on(self.target()?, kind)
    }

    /// Performs a pointer action, whose target may be a point.
    fn act_at_point(&self, kind: ActionKind) -> Result<Outcome> {
        self.act_on(self.target_or_point()?, kind)
    }

    fn act_on(&self, target: TargetSpec, kind: ActionKind) -> Result<Outcome> {
        let expect =
            self.expect.as_deref().map(|text| self.desktop.parse(text, str::parse)).transpose()?;
        let options = ActionOptions {
            timeout: self.timeout,
            expect,
            live: self.live,
            ..ActionOptions::default()
        };
        self.desktop.execute(Command::Action(ActionCommand { kind, target, options }))
    }
}
