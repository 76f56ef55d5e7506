//! The commands that change something.

use std::time::Duration;

use a11y_core::backend::{Button, Click, Direction};
use a11y_core::keys::parse_chords;
use a11y_core::range::Span;
use a11y_core::selector::Selector;
use a11y_core::{Error, Result, parse_integers};

use crate::command::ids::{FrameId, Ref};
use crate::command::target::{Pixel, TargetSpec};
use crate::command::text::{TextSource, Typing, normalize_text};
use crate::command::tool::ToolId;

#[derive(Clone, Debug)]
pub struct ActionCommand {
    pub kind: ActionKind,
    pub target: TargetSpec,
    pub options: ActionOptions,
}

#[derive(Clone, Debug)]
pub enum ActionKind {
    /// With a [`Click`], the pointer is used whatever else the element offers.
    Click(Option<Click>),
    /// With a range, the value is lines of cells that are separated by tabs.
    Set {
        value: TextSource,
        range: Option<Span>,
    },
    Type {
        text: TextSource,
        method: Typing,
    },
    Key {
        keys: String,
        hold: Duration,
    },
    /// With an element as the target, the path is in its context menu.
    Menu(Vec<String>),
    Perform {
        action: NamedAction,
        excerpt: Excerpt,
    },
    Scroll(Scroll),
    Hover,
    Drag {
        to: Destination,
        button: Button,
        duration: Duration,
    },
    Window(WindowAction),
    ChooseFile(String),
}

#[derive(Clone, Debug, Default)]
pub struct ActionOptions {
    pub timeout: Option<Duration>,
    /// Leave the changes out of the report.
    pub quiet: bool,
    pub expect: Option<Selector>,
    /// The pixels around a point need not be as they were in its frame.
    pub live: bool,
    pub requirement: Requirement,
    /// What the app shows when it refuses the action. A new match ends the wait for `expect`.
    pub refusals: Vec<Selector>,
}

/// What a step of a run must bring about, beyond what its action checks by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Requirement {
    #[default]
    Nothing,
    /// The app must change, and not merely by itself.
    Change,
    /// `expect` must match something that is new or has changed.
    FreshMatch,
}

impl ActionKind {
    pub fn tool(&self) -> ToolId {
        match self {
            Self::Click(_) => ToolId::Click,
            Self::Set { .. } => ToolId::Set,
            Self::Type { .. } => ToolId::Type,
            Self::Key { .. } => ToolId::Key,
            Self::Menu(_) => ToolId::Menu,
            Self::Perform { .. } => ToolId::Perform,
            Self::Scroll(_) => ToolId::Scroll,
            Self::Hover => ToolId::Hover,
            Self::Drag { .. } => ToolId::Drag,
            Self::Window(_) => ToolId::Window,
            Self::ChooseFile(_) => ToolId::ChooseFile,
        }
    }

    pub fn is_quit(&self) -> bool {
        matches!(self, Self::Window(WindowAction::Quit(_)))
    }

    /// The text that it writes, if it takes one.
    pub fn text(&self) -> Option<&TextSource> {
        match self {
            Self::Set { value: text, .. } | Self::Type { text, .. } => Some(text),
            Self::Key { .. }
            | Self::Click(_)
            | Self::Menu(_)
            | Self::Perform { .. }
            | Self::Scroll(_)
            | Self::Hover
            | Self::Drag { .. }
            | Self::Window(_)
            | Self::ChooseFile(_) => None,
        }
    }
}

impl ActionCommand {
    pub(crate) fn validate(&self) -> Result<()> {
        match &self.kind {
            ActionKind::Click(click) => {
                self.target.require_element_or_pixel()?;
                click.as_ref().map_or(Ok(()), Click::check)
            }
            ActionKind::Hover | ActionKind::Drag { .. } => self.target.require_element_or_pixel(),
            ActionKind::Set { value, .. } => {
                self.target.required_target()?;
                match value {
                    TextSource::Literal(text) => normalize_text(text, "value").map(drop),
                    TextSource::Secret(_) => Ok(()),
                }
            }
            ActionKind::Type { text: TextSource::Literal(text), method } => {
                method.prepare(text).map(drop)
            }
            ActionKind::Key { keys, .. } => parse_chords(keys).map(drop),
            ActionKind::Perform { action, excerpt } => {
                let has_excerpt = excerpt.text.is_some() || excerpt.range.is_some();
                let is_valid = match action {
                    NamedAction::SelectText => has_excerpt,
                    NamedAction::Select => excerpt.text.is_none(),
                    _ => !has_excerpt,
                };
                if !is_valid {
                    return Err(Error::invalid(
                        "select_text needs text or range, select may have range, and no other action takes them",
                    ));
                }
                self.target.required_target().map(drop)
            }
            ActionKind::Window(WindowAction::Quit(QuitMode::Force))
                if self.options.expect.is_some() =>
            {
                Err(Error::invalid(
                    "expect cannot be used with force, which leaves nothing to match",
                ))
            }
            // Without an element, these act on the window or on what has the focus in it.
            ActionKind::Type { .. }
            | ActionKind::Menu(_)
            | ActionKind::Scroll(_)
            | ActionKind::Window(_)
            | ActionKind::ChooseFile(_) => Ok(()),
        }
    }
}

/// What `perform` does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NamedAction {
    Focus,
    Select,
    Expand,
    Collapse,
    Increment,
    Decrement,
    Reveal,
    SelectText,
    /// One of the element's own actions, as its toolkit names it.
    Native(String),
}

impl NamedAction {
    /// The actions that work on every toolkit.
    pub(crate) const STANDARD: [(&str, Self); 8] = [
        ("focus", Self::Focus),
        ("select", Self::Select),
        ("expand", Self::Expand),
        ("collapse", Self::Collapse),
        ("increment", Self::Increment),
        ("decrement", Self::Decrement),
        ("reveal", Self::Reveal),
        ("select_text", Self::SelectText),
    ];

    pub fn name(&self) -> &str {
        match self {
            Self::Native(name) => name,
            _ => Self::STANDARD
                .iter()
                .find(|(_, action)| action == self)
                .map_or("", |(name, _)| name),
        }
    }

    pub fn parse(name: &str) -> Self {
        let normalized = name.trim().to_lowercase().replace(['-', ' '], "_");
        let standard = Self::STANDARD.into_iter().find(|(known, _)| *known == normalized);
        standard.map_or_else(|| Self::Native(name.trim().to_owned()), |(_, action)| action)
    }
}

/// What `select_text` selects, or with only a range, `select`. With both parts, the text is looked for within the range.
#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    pub text: Option<String>,
    pub range: Option<Span>,
}

/// How far to scroll.
#[derive(Clone, Debug)]
pub enum Scroll {
    Pages(Direction, usize),
    /// Until something matches.
    To(Direction, Selector),
    /// Counted from 0.
    Row(usize),
}

impl Scroll {
    /// Callers count rows from 1.
    pub fn to_row(number: usize) -> Result<Self> {
        number.checked_sub(1).map(Self::Row).ok_or_else(|| Error::invalid("row counts from 1"))
    }
}

/// Where a drag ends.
#[derive(Clone, Debug)]
pub enum Destination {
    Target(TargetSpec),
    /// To the right of where it began, and down: in pixels of this frame, or else of the start's frame.
    Offset(Pixel),
}

impl Destination {
    /// `+dx,+dy`, `x,y` in `frame`, or else an element. With no `window`, a selector is for that of `from`.
    pub fn parse(
        to: &str,
        window: Option<&str>,
        frame: Option<FrameId>,
        from: &TargetSpec,
    ) -> Result<Self> {
        let numbers = parse_integers(to);
        if let Some(&[x, y]) = numbers.as_deref()
            && to.trim_start().starts_with(['+', '-'])
        {
            return Ok(Self::Offset(Pixel { x, y, frame }));
        }
        let is_selector = numbers.is_none() && Ref::parse(to).is_none();
        let window = TargetSpec::parse(None, window)?.window;
        let window = window.or_else(|| from.window.clone().filter(|_| is_selector));
        TargetSpec::parse_drag_end(to, window, frame).map(Self::Target)
    }
}

/// A half of a display.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Side {
    /// The left half.
    Left,
    /// The right half.
    Right,
    /// The upper half.
    Top,
    /// The lower half.
    Bottom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowAction {
    Focus,
    /// The new x, y, width and height. What is not given stays.
    Place([Option<i32>; 4]),
    Minimize,
    Maximize,
    Restore,
    Snap(Side),
    Close,
    /// Ends the window's whole app.
    Quit(QuitMode),
}

/// How an app is ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuitMode {
    /// As a person would, so the app may ask a question first.
    Ask,
    /// By killing its process, which loses whatever it has not saved.
    Force,
}

#[derive(Clone, Debug, Default)]
pub struct OpenCommand {
    /// A program, an installed app's name, a file or a URL.
    pub what: String,
    pub arguments: Vec<String>,
    /// Environment variables that the app gets besides those that it inherits.
    pub variables: Vec<(String, String)>,
    /// The app's working folder. As after `cd`, a relative `what` is relative to it too.
    pub folder: Option<std::path::PathBuf>,
    pub budget: Option<usize>,
    pub timeout: Option<Duration>,
}
