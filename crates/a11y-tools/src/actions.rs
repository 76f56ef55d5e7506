//! The tools that act.

use std::time::Duration;

use a11y_core::keys::{parse_chords, parse_modifier};
use a11y_core::{Result, backend};
use a11y_engine::{ActOptions, Place};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Job, Reply, Spec};

#[derive(Deserialize, JsonSchema)]
struct Common {
    /// App or window, as in tree
    window: Option<String>,
    /// A selector that must come to match
    expect: Option<String>,
    /// Wait for the target (2000) and for expect (10000)
    timeout_ms: Option<u64>,
    /// Give the verdict alone
    #[serde(default)]
    quiet: bool,
}

impl Common {
    fn split(self, target: Option<&str>) -> Result<(Place, ActOptions)> {
        let expect = self.expect.filter(|expect| !expect.trim().is_empty());
        let options = ActOptions {
            timeout: self.timeout_ms.map(Duration::from_millis),
            quiet: self.quiet,
            expect: expect.map(|expect| expect.parse()).transpose()?,
        };
        Ok((Place::new(target, self.window.as_deref())?, options))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Button {
    Left,
    Right,
    Middle,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Click {
    /// A ref or a selector
    target: String,
    /// Click with the real pointer, and this button
    button: Option<Button>,
    /// 2 for a double click
    count: Option<u32>,
    /// Keys to hold: Cmd, Ctrl, Alt, Shift
    #[serde(default)]
    modifiers: Vec<String>,
    #[serde(flatten)]
    common: Common,
}

impl Spec for Click {
    const NAME: &str = "click";
    const ABOUT: &str =
        "Click an element, or select a row. The reply is a verdict, then what changed.";
    const POSITIONAL: &[&str] = &["target"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let (place, options) = self.common.split(Some(&self.target))?;
        let by_pointer =
            self.button.is_some() || self.count.is_some() || !self.modifiers.is_empty();
        let click = backend::Click {
            button: match self.button {
                None | Some(Button::Left) => backend::Button::Left,
                Some(Button::Right) => backend::Button::Right,
                Some(Button::Middle) => backend::Button::Middle,
            },
            count: u8::try_from(self.count.unwrap_or(1)).unwrap_or(u8::MAX),
            modifiers: self
                .modifiers
                .iter()
                .map(|word| parse_modifier(word))
                .collect::<Result<_>>()?,
        };
        Ok(Box::new(move |call| {
            call.click(&place, by_pointer.then_some(&click), &options).map(Reply::of_action)
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Set {
    /// A ref or a selector
    target: String,
    /// Text, a number, true or false, or the name of an option or tab
    value: String,
    #[serde(flatten)]
    common: Common,
}

impl Spec for Set {
    const NAME: &str = "set";
    const ABOUT: &str = "Make a control hold a value, and read it back: text, number, checkbox, \
        radio, combo box, list, tabs or slider.";
    const POSITIONAL: &[&str] = &["target", "value"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let (place, options) = self.common.split(Some(&self.target))?;
        Ok(Box::new(move |call| call.set(&place, &self.value, &options).map(Reply::of_action)))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Type {
    /// Any text. A line break presses Enter
    text: String,
    /// A ref or a selector. Default: what has the focus in the window
    target: Option<String>,
    /// Pause after each key
    #[serde(default)]
    delay_ms: u64,
    #[serde(flatten)]
    common: Common,
}

impl Spec for Type {
    const NAME: &str = "type";
    const ABOUT: &str = "Type at the caret, as real keys. To replace a field's text, use set.";
    const POSITIONAL: &[&str] = &["text"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let (place, options) = self.common.split(self.target.as_deref())?;
        let delay = Duration::from_millis(self.delay_ms);
        Ok(Box::new(move |call| {
            call.type_text(&place, &self.text, delay, &options).map(Reply::of_action)
        }))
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
    common: Common,
}

impl Spec for Key {
    const NAME: &str = "key";
    const ABOUT: &str = "Press keys or shortcuts in a window.";
    const POSITIONAL: &[&str] = &["keys"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let (place, options) = self.common.split(self.target.as_deref())?;
        parse_chords(&self.keys)?;
        let hold = Duration::from_millis(self.hold_ms);
        Ok(Box::new(move |call| call.key(&place, &self.keys, hold, &options).map(Reply::of_action)))
    }
}
