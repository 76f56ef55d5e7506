//! Checks the keys of one step, and fills in its defaults and parameters.

use std::time::Duration;

use a11y_core::text::{one_line, quote_short};
use a11y_core::{Error, Result};
use a11y_engine::{MAX_WAIT, Target, Title, ToolId, WindowDescription};
use serde_json::Value;

use crate::format::file::SourceStep;
use crate::format::parameters::Parameters;
use crate::key;
use crate::request::Arguments;
use crate::toolbox::{Scalar, Syntax, Toolbox, suggest_name};

pub(crate) const ASSERT: &str = "assert";
pub(crate) const OUTLINE: &str = "outline";
const ASSERT_KEYS: [&str; 4] = ["window", "target", OUTLINE, "timeout_ms"];

/// What every step of a run starts from.
pub(crate) struct StepDefaults<'a> {
    pub(crate) window: Option<Value>,
    /// It is set for a flow file.
    pub(crate) timeout_ms: Option<u64>,
    pub(crate) parameters: Option<&'a Parameters>,
}

pub(crate) struct StepError {
    /// The line of the flow file that is at fault.
    pub(crate) line: Option<usize>,
    pub(crate) error: Error,
}

impl StepError {
    pub(crate) fn at(line: Option<usize>) -> impl Fn(Error) -> Self {
        move |error| Self { line, error }
    }
}

pub(crate) struct ArgumentChecker<'a> {
    pub(crate) toolbox: &'a dyn Toolbox,
    pub(crate) defaults: &'a StepDefaults<'a>,
    pub(crate) source: &'a SourceStep,
    /// None for an assertion.
    pub(crate) tool: Option<ToolId>,
}

impl ArgumentChecker<'_> {
    pub(crate) fn takes(&self, name: &str) -> bool {
        self.tool.map_or(ASSERT_KEYS.contains(&name), |tool| self.toolbox.takes(tool, name))
    }

    pub(crate) fn arguments(&self) -> Result<Arguments, StepError> {
        let mut given = self.source.arguments.clone();
        given.retain(|name, value| name != key::TOOL && !value.is_null());
        // A model may fill in every property that a step is declared to have.
        if !self.source.is_in_file() {
            given.retain(|name, value| value != "" || (self.takes(name) && name != "window"));
        }
        // The flow's timeout is for finding a target in a window. Starting an app takes longer.
        if self.takes("window") {
            if let Some(window) = &self.defaults.window {
                given.entry("window").or_insert(window.clone());
            }
            if let Some(time) = self.defaults.timeout_ms.filter(|_| self.takes("timeout_ms")) {
                given.entry("timeout_ms").or_insert(time.into());
            }
        }
        let check = |(name, value): (String, Value)| {
            let value =
                self.argument(&name, value).map_err(StepError::at(self.source.line_of(&name)))?;
            Ok((name, value))
        };
        given.into_iter().map(check).collect()
    }

    /// The type of a key that is not one of the tool's arguments.
    fn step_key(&self, name: &str) -> Option<Scalar> {
        match name {
            key::EXPECT_GONE if self.takes("expect") => Some(Scalar::Text),
            key::EXPECT_CHANGE | key::MAY_EXIT if self.takes("expect") => Some(Scalar::Flag),
            key::OCR_TEXT if self.takes("frame") && self.takes("target") => Some(Scalar::Text),
            _ if self.tool.is_some() || !self.takes(name) => None,
            "timeout_ms" => Some(Scalar::Count),
            _ => Some(Scalar::Text),
        }
    }

    /// The value with its parameters filled in, and of the type that it must have.
    fn argument(&self, name: &str, mut value: Value) -> Result<Value> {
        let declared = self.tool.map(|tool| self.toolbox.syntax(tool, name));
        if let Some(parameters) = self.defaults.parameters.filter(|_| name != OUTLINE) {
            let syntax = declared.clone().and_then(Result::ok).unwrap_or(Syntax::of_argument(name));
            value = parameters.in_argument(syntax, value)?;
        }
        if name.ends_with("window") {
            value = window_argument(value)?;
        }
        let is_blank = value.as_str().is_some_and(|text| text.trim().is_empty());
        let value = match (self.step_key(name), self.tool.zip(declared)) {
            (None, Some((_, Err(unknown)))) => return Err(unknown),
            (None, None) => {
                let error =
                    Error::invalid(format!("{ASSERT} has no argument {}", quote_short(name)));
                return Err(error.with_hint(suggest_name(name, ASSERT_KEYS.into_iter())));
            }
            _ if is_blank => return Ok(value),
            (Some(scalar), _) => self.toolbox.coerce_to(scalar, name, value)?,
            (None, Some((tool, _))) => self.toolbox.coerce(tool, name, value)?,
        };
        match (name, value.as_str().map(str::parse::<Target>)) {
            ("timeout_ms", _) if value.as_u64().map(Duration::from_millis) > Some(MAX_WAIT) => {
                Err(Error::invalid(format!("timeout_ms must be at most {}", MAX_WAIT.as_millis())))
            }
            ("target" | "selector" | "from" | "to" | "window" | "to_window", Some(Ok(target)))
                if self.source.is_in_file() && is_by_ref(name, &target) =>
            {
                Err(Error::invalid(format!("{name} is a ref, and refs do not outlast a restart"))
                    .with_hint("use a selector, or a name"))
            }
            ("target" | "selector" | "expect" | key::EXPECT_GONE, Some(Err(error))) => Err(error),
            _ => Ok(value),
        }
    }
}

/// A window's name is no selector, so it may start with a word that looks like a ref.
fn is_by_ref(argument: &str, target: &Target) -> bool {
    matches!(target, Target::Ref(_)) || (target.origin().is_some() && !argument.ends_with("window"))
}

/// Turns `{app: …, title: …}` into the text that the tools take.
fn window_argument(window: Value) -> Result<Value> {
    let Value::Object(pairs) = window else { return Ok(window) };
    let mut description = WindowDescription::default();
    for (name, value) in pairs {
        let Value::String(text) = value else {
            return Err(Error::invalid(format!("a window's {} must be text", one_line(&name))));
        };
        match (&*name, &description.title) {
            _ if text.trim().is_empty() => {
                return Err(Error::invalid(format!("a window's {} is empty", one_line(&name))));
            }
            ("app", _) => description.app = Some(text),
            ("title", None) => description.title = Some(Title::Whole(text)),
            ("title_has", None) => description.title = Some(Title::Part(text)),
            _ => return Err(Error::invalid("a window has an app, and a title or title_has")),
        }
    }
    if description == WindowDescription::default() {
        return Err(Error::invalid("a window needs an app or a title"));
    }
    Ok(description.to_string().into())
}
