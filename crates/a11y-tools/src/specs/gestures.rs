//! The tools that move things, and the actions that no other tool has.

use std::time::Duration;

use a11y_core::backend;
use a11y_core::{Error, Result};
use a11y_engine::{
    ActionKind, ActionOptions, DEFAULT_DRAG_TIME, Destination, Excerpt, NamedAction, TargetSpec,
};
use a11y_flow::{Request, Syntax};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::spec::{Impact, Spec};
use crate::specs::shared::{
    ActionArguments, Button, FrameArguments, PointerArguments, action, nonblank,
};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Perform {
    /// A ref or a selector
    target: String,
    /// focus, select, expand, collapse, increment, decrement, reveal, select_text, or one that read lists
    action: String,
    /// For select_text: what to select
    text: Option<String>,
    /// For select_text: characters FIRST:LAST. For select on a sheet: cells A1:D20
    range: Option<String>,
    #[serde(flatten)]
    common: ActionArguments,
}

impl Spec for Perform {
    const ABOUT: &str = "Do a named action on an element, such as selecting text in a document.";
    const POSITIONAL: &[&str] = &["target", "action"];

    fn into_request(self) -> Result<Request> {
        let (target, options) = self.common.parse(Some(&self.target))?;
        let excerpt = Excerpt {
            text: nonblank(self.text),
            range: nonblank(self.range).map(|range| range.parse()).transpose()?,
        };
        Ok(action(
            ActionKind::Perform { action: NamedAction::parse(&self.action), excerpt },
            target,
            options,
        ))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Direction {
    Up,
    Down,
    Left,
    Right,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Scroll {
    /// Default: the largest thing that scrolls
    target: Option<String>,
    /// Default: down
    direction: Option<Direction>,
    /// Default: 1
    pages: Option<usize>,
    /// A selector to scroll until
    to: Option<String>,
    /// A row to jump to, from 1
    row: Option<usize>,
    #[serde(flatten)]
    pointer: PointerArguments,
}

impl Spec for Scroll {
    const IMPACT: Option<Impact> = Some(Impact::Moves);
    const ABOUT: &str =
        "Scroll, and list what is then in view. Reaches rows that a long list has not made yet.";
    const POSITIONAL: &[&str] = &["target"];

    fn into_request(self) -> Result<Request> {
        let (target, options) = self.pointer.parse(self.target.as_deref())?;
        let direction = match self.direction {
            None | Some(Direction::Down) => backend::Direction::Down,
            Some(Direction::Up) => backend::Direction::Up,
            Some(Direction::Left) => backend::Direction::Left,
            Some(Direction::Right) => backend::Direction::Right,
        };
        let scroll = match (self.pages, nonblank(self.to), self.row) {
            (pages, None, None) => a11y_engine::Scroll::Pages(direction, pages.unwrap_or(1)),
            (None, Some(to), None) => a11y_engine::Scroll::To(direction, to.parse()?),
            (None, None, Some(row)) => a11y_engine::Scroll::to_row(row)?,
            _ => return Err(Error::invalid("give only one of pages, to and row")),
        };
        Ok(action(ActionKind::Scroll(scroll), target, options))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Hover {
    /// A ref or a selector
    target: Option<String>,
    #[serde(flatten)]
    pointer: PointerArguments,
}

impl Spec for Hover {
    const IMPACT: Option<Impact> = Some(Impact::Moves);
    const ABOUT: &str = "Rest the pointer on an element, and report its tooltip.";
    const POSITIONAL: &[&str] = &["target"];

    fn into_request(self) -> Result<Request> {
        let (target, options) = self.pointer.parse(self.target.as_deref())?;
        Ok(action(ActionKind::Hover, target, options))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Drag {
    /// A ref, a selector, or x,y
    from: String,
    /// The same, or +dx,+dy
    to: String,
    /// Where to is, if in another app
    to_window: Option<String>,
    /// Default: left
    button: Option<Button>,
    /// Default: 300
    duration_ms: Option<u64>,
    #[serde(flatten)]
    frame: FrameArguments,
    #[serde(flatten)]
    common: ActionArguments,
}

impl Spec for Drag {
    const SYNTAX: &[(&str, Syntax)] =
        &[("from", Syntax::SelectorOrPoint), ("to", Syntax::SelectorOrPoint)];
    const ABOUT: &str = "Drag with the pointer.";
    const POSITIONAL: &[&str] = &["from", "to"];

    fn into_request(self) -> Result<Request> {
        let ((target, options), frame) = (self.common.parse(None)?, self.frame.id()?);
        let options = ActionOptions { live: self.frame.live, ..options };
        let from = TargetSpec::parse_drag_end(&self.from, target.window, frame)?;
        let to = Destination::parse(&self.to, nonblank(self.to_window).as_deref(), frame, &from)?;
        let duration = self.duration_ms.map_or(DEFAULT_DRAG_TIME, Duration::from_millis);
        Ok(action(
            ActionKind::Drag { to, button: Button::or_left(self.button), duration },
            from,
            options,
        ))
    }
}
