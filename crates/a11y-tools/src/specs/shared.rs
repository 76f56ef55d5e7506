//! The arguments that several tools share.

use std::time::Duration;

use a11y_core::backend;
use a11y_core::{Error, Result};
use a11y_engine::{ActionCommand, ActionKind, ActionOptions, Command, FrameId, Pixel, TargetSpec};
use a11y_flow::Request;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ActionArguments {
    /// As in tree
    window: Option<String>,
    /// Selector to wait for
    expect: Option<String>,
    /// For target (2000), expect (10000)
    timeout_ms: Option<u64>,
    /// Verdict only
    #[serde(default)]
    quiet: bool,
}

/// Models often send an empty string for an argument that they mean to leave out.
pub(crate) fn nonblank(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

impl ActionArguments {
    pub(crate) fn parse(self, target: Option<&str>) -> Result<(TargetSpec, ActionOptions)> {
        let expect = nonblank(self.expect);
        let options = ActionOptions {
            timeout: self.timeout_ms.map(Duration::from_millis),
            quiet: self.quiet,
            expect: expect.map(|expect| expect.parse()).transpose()?,
            ..ActionOptions::default()
        };
        Ok((TargetSpec::parse(target, self.window.as_deref())?, options))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct FrameArguments {
    /// The screenshot that points are in: f3, or last
    frame: Option<String>,
    /// Its pixels are animated
    #[serde(default)]
    pub(crate) live: bool,
}

impl FrameArguments {
    pub(crate) fn id(&self) -> Result<Option<FrameId>> {
        nonblank(self.frame.clone()).map(|frame| frame.parse()).transpose()
    }
}

/// The arguments of an action that can be aimed at a point.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct PointerArguments {
    /// In frame
    x: Option<i32>,
    /// In frame
    y: Option<i32>,
    #[serde(flatten)]
    frame: FrameArguments,
    #[serde(flatten)]
    common: ActionArguments,
}

impl PointerArguments {
    pub(crate) fn parse(self, target: Option<&str>) -> Result<(TargetSpec, ActionOptions)> {
        let ((target, options), frame) = (self.common.parse(target)?, self.frame.id()?);
        let pixel = match (self.x, self.y) {
            (Some(x), Some(y)) => Some(Pixel { x, y, frame }),
            (None, None) if frame.is_none() || target.element.is_some() => None,
            _ => return Err(Error::invalid("a point needs both x and y")),
        };
        Ok((TargetSpec { pixel, ..target }, ActionOptions { live: self.frame.live, ..options }))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Button {
    Left,
    Right,
    Middle,
}

impl Button {
    pub(crate) fn or_left(button: Option<Self>) -> backend::Button {
        match button {
            None | Some(Self::Left) => backend::Button::Left,
            Some(Self::Right) => backend::Button::Right,
            Some(Self::Middle) => backend::Button::Middle,
        }
    }
}

pub(crate) fn action(kind: ActionKind, target: TargetSpec, options: ActionOptions) -> Request {
    Command::Action(ActionCommand { kind, target, options }).into()
}
