//! The tools that move things, and the actions that no other tool has.

use std::time::Duration;

use a11y_core::{Error, Result, backend};
use a11y_engine::{ActionOptions, Destination, Excerpt, TargetSpec};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::actions::{Aimed, Button, Common, Framed, given};
use crate::{Job, Reach, Reply, Spec};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Perform {
    /// A ref or a selector
    target: String,
    /// focus, select, expand, collapse, increment, decrement, reveal, select_text, or one that read lists
    action: String,
    /// For select_text: what to select
    text: Option<String>,
    /// For select_text: characters FIRST:LAST
    range: Option<String>,
    #[serde(flatten)]
    common: Common,
}

impl Spec for Perform {
    const NAME: &str = "perform";
    const ABOUT: &str = "Do a named action on an element, such as selecting text in a document.";
    const POSITIONAL: &[&str] = &["target", "action"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let (place, options) = self.common.split(Some(&self.target))?;
        let excerpt = Excerpt {
            text: given(self.text),
            range: given(self.range).map(|range| range.parse()).transpose()?,
        };
        excerpt.check(&self.action)?;
        Ok(Box::new(move |call| {
            call.perform(&place, &self.action, &excerpt, &options).map(Reply::of_action)
        }))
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
    aimed: Aimed,
}

impl Spec for Scroll {
    const NAME: &str = "scroll";
    const REACH: Reach = Reach::Moves;
    const ABOUT: &str =
        "Scroll, and list what is then in view. Reaches rows that a long list has not made yet.";
    const POSITIONAL: &[&str] = &["target"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let (place, options) = self.aimed.split(self.target.as_deref())?;
        let direction = match self.direction {
            None | Some(Direction::Down) => backend::Direction::Down,
            Some(Direction::Up) => backend::Direction::Up,
            Some(Direction::Left) => backend::Direction::Left,
            Some(Direction::Right) => backend::Direction::Right,
        };
        let how = match (self.pages, given(self.to), self.row) {
            (pages, None, None) => a11y_engine::Scroll::Pages(direction, pages.unwrap_or(1)),
            (None, Some(to), None) => a11y_engine::Scroll::To(direction, to.parse()?),
            (None, None, Some(row @ 1..)) => a11y_engine::Scroll::Row(row - 1),
            (None, None, Some(0)) => return Err(Error::invalid("row counts from 1")),
            _ => return Err(Error::invalid("give only one of pages, to and row")),
        };
        Ok(Box::new(move |call| call.scroll(&place, &how, &options).map(Reply::of_action)))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Hover {
    /// A ref or a selector
    target: Option<String>,
    #[serde(flatten)]
    aimed: Aimed,
}

impl Spec for Hover {
    const NAME: &str = "hover";
    const REACH: Reach = Reach::Moves;
    const ABOUT: &str = "Rest the pointer on an element, and report its tooltip.";
    const POSITIONAL: &[&str] = &["target"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let (place, options) = self.aimed.split(self.target.as_deref())?;
        place.require_aim()?;
        Ok(Box::new(move |call| call.hover(&place, &options).map(Reply::of_action)))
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
    framed: Framed,
    #[serde(flatten)]
    common: Common,
}

impl Spec for Drag {
    const NAME: &str = "drag";
    const ABOUT: &str = "Drag with the pointer.";
    const POSITIONAL: &[&str] = &["from", "to"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let ((place, options), frame) = (self.common.split(None)?, self.framed.id()?);
        let options = ActionOptions { live: self.framed.live, ..options };
        let from = TargetSpec::of_end(&self.from, place.window.as_deref(), frame)?;
        let to = Destination::new(&self.to, given(self.to_window).as_deref(), frame, &from)?;
        let (button, duration) =
            (Button::chosen(self.button), Duration::from_millis(self.duration_ms.unwrap_or(300)));
        Ok(Box::new(move |call| {
            call.drag(&from, &to, button, duration, &options).map(Reply::of_action)
        }))
    }
}
