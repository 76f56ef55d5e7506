//! The tools that act.

use std::time::Duration;

use a11y_core::keys::{parse_chords, parse_modifier};
use a11y_core::range::Span;
use a11y_core::{Error, Result, backend};
use a11y_engine::{ActionOptions, Call, FrameId, Pixel, TargetSpec, Typing, tidy_text};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Job, Reply, Spec};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Common {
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
pub(crate) fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

impl Common {
    pub(crate) fn split(self, target: Option<&str>) -> Result<(TargetSpec, ActionOptions)> {
        let expect = given(self.expect);
        let options = ActionOptions {
            timeout: self.timeout_ms.map(Duration::from_millis),
            quiet: self.quiet,
            expect: expect.map(|expect| expect.parse()).transpose()?,
            live: false,
        };
        Ok((TargetSpec::new(target, self.window.as_deref())?, options))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Framed {
    /// The screenshot that points are in: f3, or last
    frame: Option<String>,
    /// Its pixels are animated
    #[serde(default)]
    pub(crate) live: bool,
}

impl Framed {
    pub(crate) fn id(&self) -> Result<Option<FrameId>> {
        given(self.frame.clone()).map(|frame| frame.parse()).transpose()
    }
}

/// The arguments of an action that can be aimed at a point.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Aimed {
    /// In frame
    x: Option<i32>,
    /// In frame
    y: Option<i32>,
    #[serde(flatten)]
    framed: Framed,
    #[serde(flatten)]
    common: Common,
}

impl Aimed {
    pub(crate) fn split(self, target: Option<&str>) -> Result<(TargetSpec, ActionOptions)> {
        let ((place, options), frame) = (self.common.split(target)?, self.framed.id()?);
        let pixel = match (self.x, self.y) {
            (Some(x), Some(y)) => Some(Pixel { x, y, frame }),
            (None, None) if frame.is_none() || place.target.is_some() => None,
            _ => return Err(Error::invalid("a point needs both x and y")),
        };
        Ok((TargetSpec { pixel, ..place }, ActionOptions { live: self.framed.live, ..options }))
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
    pub(crate) fn chosen(button: Option<Self>) -> backend::Button {
        match button {
            None | Some(Self::Left) => backend::Button::Left,
            Some(Self::Right) => backend::Button::Right,
            Some(Self::Middle) => backend::Button::Middle,
        }
    }
}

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
    aimed: Aimed,
}

impl Spec for Click {
    const NAME: &str = "click";
    const ABOUT: &str =
        "Click an element or a point, or select a row. The reply is a verdict, then what changed.";
    const POSITIONAL: &[&str] = &["target"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let (place, options) = self.aimed.split(self.target.as_deref())?;
        place.require_aim()?;
        let by_pointer =
            self.button.is_some() || self.count.is_some() || !self.modifiers.is_empty();
        let click = backend::Click {
            button: Button::chosen(self.button),
            count: u8::try_from(self.count.unwrap_or(1)).unwrap_or(u8::MAX),
            modifiers: self
                .modifiers
                .iter()
                .flat_map(|words| words.split(['+', ',']))
                .map(parse_modifier)
                .collect::<Result<_>>()?,
        };
        click.check()?;
        Ok(Box::new(move |call| {
            call.click(&place, by_pointer.then_some(&click), &options).map(Reply::of_action)
        }))
    }
}

/// What `set` or `type` is to write.
enum Written {
    Text(String),
    /// By its name in the config file.
    Secret(String),
}

impl Written {
    fn new(text: Option<String>, secret: Option<String>, needs: &str) -> Result<Self> {
        match (text, given(secret)) {
            (Some(text), None) => Ok(Self::Text(text)),
            (None, Some(name)) => Ok(Self::Secret(name.trim().to_owned())),
            (None, None) => Err(Error::invalid(needs)),
            (Some(_), Some(_)) => Err(Error::invalid(format!("{needs}, and not both"))),
        }
    }

    fn resolve<'a>(self, call: &Call<'a>) -> Result<(Call<'a>, String)> {
        match self {
            Self::Text(text) => Ok((call.clone(), text)),
            Self::Secret(name) => call.with_secret(&name),
        }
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
    common: Common,
}

impl Spec for Set {
    const NAME: &str = "set";
    const ABOUT: &str = "Make a control hold a value, and read it back: text, number, checkbox, \
        radio, combo box, list, tabs, slider, date (2026-12-31) or cells.";
    const POSITIONAL: &[&str] = &["target", "value"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let (place, options) = self.common.split(Some(&self.target))?;
        place.required_target()?;
        let value = Written::new(self.value, self.secret, "set needs value or secret")?;
        if let Written::Text(value) = &value {
            tidy_text(value, "value")?;
        }
        let range: Option<Span> = given(self.range).map(|range| range.parse()).transpose()?;
        Ok(Box::new(move |call| {
            let (call, value) = value.resolve(call)?;
            match &range {
                Some(range) => call.set_cells(&place, range, &value, &options),
                None => call.set(&place, &value, &options),
            }
            .map(Reply::of_action)
        }))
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
    common: Common,
}

impl Spec for Type {
    const NAME: &str = "type";
    const ABOUT: &str = "Type at the caret, as real keys. To replace a field's text, use set.";
    const POSITIONAL: &[&str] = &["text"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let (place, options) = self.common.split(self.target.as_deref())?;
        let how = match (self.paste, self.delay_ms) {
            (true, 0) => Typing::Paste,
            (true, _) => return Err(Error::invalid("paste cannot be used with delay_ms")),
            (false, delay) => Typing::Keys(Duration::from_millis(delay)),
        };
        let text = Written::new(self.text, self.secret, "type needs text or secret")?;
        if let Written::Text(text) = &text {
            how.check(text)?;
        }
        Ok(Box::new(move |call| {
            let (call, text) = text.resolve(call)?;
            call.type_text(&place, &text, how, &options).map(Reply::of_action)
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
