//! The tools that click, set values and press keys.

use std::time::Duration;

use a11y_core::backend;
use a11y_core::keys::parse_modifier;
use a11y_core::range::Span;
use a11y_core::{Error, Result};
use a11y_engine::{ActionKind, TextSource, Typing};
use a11y_flow::Request;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::spec::Spec;
use crate::specs::shared::{ActionArguments, Button, PointerArguments, action, nonblank};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Click {
    /// A ref or a selector
    target: Option<String>,
    /// Click with the real pointer, and this button
    button: Option<Button>,
    /// 2 for a double click
    count: Option<u32>,
    /// Keys to hold: Cmd, Ctrl, Alt, Shift
    #[serde(default)]
    modifiers: Vec<String>,
    #[serde(flatten)]
    pointer: PointerArguments,
}

impl Spec for Click {
    const ABOUT: &str =
        "Click an element or a point, or select a row. The reply is a verdict, then what changed.";
    const POSITIONAL: &[&str] = &["target"];

    fn into_request(self) -> Result<Request> {
        let (target, options) = self.pointer.parse(self.target.as_deref())?;

        let by_pointer =
            self.button.is_some() || self.count.is_some() || !self.modifiers.is_empty();
        let click = backend::Click {
            button: Button::or_left(self.button),
            count: u8::try_from(self.count.unwrap_or(1)).unwrap_or(u8::MAX),
            modifiers: self
                .modifiers
                .iter()
                .flat_map(|words| words.split(['+', ',']))
                .map(parse_modifier)
                .collect::<Result<_>>()?,
        };
        Ok(action(ActionKind::Click(by_pointer.then_some(click)), target, options))
    }
}

/// `requirement` is the error message if neither or both are given.
fn text_source(
    text: Option<String>,
    secret: Option<String>,
    requirement: &str,
) -> Result<TextSource> {
    match (text, nonblank(secret)) {
        (Some(text), None) => Ok(TextSource::Literal(text)),
        (None, Some(name)) => Ok(TextSource::Secret(name.trim().to_owned())),
        (None, None) => Err(Error::invalid(requirement)),
        (Some(_), Some(_)) => Err(Error::invalid(format!("{requirement}, and not both"))),
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Set {
    /// A ref or a selector
    target: String,
    /// Text, a number, true or false, or the name of an option or tab
    value: Option<String>,
    /// In place of value: a secret's name
    secret: Option<String>,
    /// Cells of a table, as in B2 or A1:D20. value has tabs between cells and a line for each row
    range: Option<String>,
    #[serde(flatten)]
    common: ActionArguments,
}

impl Spec for Set {
    const ABOUT: &str = "Make a control hold a value, and read it back: text, number, checkbox, \
        radio, combo box, list, tabs, slider, date (2026-12-31) or cells.";
    const POSITIONAL: &[&str] = &["target", "value"];

    fn into_request(self) -> Result<Request> {
        let (target, options) = self.common.parse(Some(&self.target))?;

        let value = text_source(self.value, self.secret, "set needs value or secret")?;

        let range: Option<Span> = nonblank(self.range).map(|range| range.parse()).transpose()?;
        Ok(action(ActionKind::Set { value, range }, target, options))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Type {
    /// Any text. A line break presses Enter
    text: Option<String>,
    /// In place of text: a secret's name
    secret: Option<String>,
    /// A ref or a selector. Default: what has the focus in the window
    target: Option<String>,
    /// Paste it, which suits long text. The clipboard is put back
    #[serde(default)]
    paste: bool,
    /// Pause after each key
    #[serde(default)]
    delay_ms: u64,
    #[serde(flatten)]
    common: ActionArguments,
}

impl Spec for Type {
    const ABOUT: &str = "Type at the caret, as real keys. To replace a field's text, use set.";
    const POSITIONAL: &[&str] = &["text"];

    fn into_request(self) -> Result<Request> {
        let (target, options) = self.common.parse(self.target.as_deref())?;
        let method = match (self.paste, self.delay_ms) {
            (true, 0) => Typing::Paste,
            (true, _) => return Err(Error::invalid("paste cannot be used with delay_ms")),
            (false, delay) => Typing::Keys(Duration::from_millis(delay)),
        };
        let text = text_source(self.text, self.secret, "type needs text or secret")?;
        Ok(action(ActionKind::Type { text, method }, target, options))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Key {
    /// Chords, separated by spaces: Cmd+A Delete. Cmd is the platform's shortcut key
    keys: String,
    /// A ref or a selector to focus first
    target: Option<String>,
    /// Hold each chord down this long
    #[serde(default)]
    hold_ms: u64,
    #[serde(flatten)]
    common: ActionArguments,
}

impl Spec for Key {
    const ABOUT: &str = "Press keys or shortcuts in a window.";
    const POSITIONAL: &[&str] = &["keys"];

    fn into_request(self) -> Result<Request> {
        let (target, options) = self.common.parse(self.target.as_deref())?;

        let hold = Duration::from_millis(self.hold_ms);
        Ok(action(ActionKind::Key { keys: self.keys, hold }, target, options))
    }
}
