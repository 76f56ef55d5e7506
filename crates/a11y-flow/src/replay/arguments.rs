//! Checks the keys of one step, and fills in its defaults and parameters.

use std::cell::Cell;
use std::time::Duration;

use a11y_core::text::{one_line, quote_short};
use a11y_core::{Error, Result};
use a11y_engine::{MAX_WAIT, Target, Title, WindowDescription};
use serde_json::Value;

use crate::format::bindings::Bindings;
use crate::format::parameters::Parameters;
use crate::format::script::ScriptStep;
use crate::key;
use crate::replay::forms::{StepForm, StepKey};
use crate::request::Arguments;
use crate::toolbox::{Syntax, Toolbox, suggest_name};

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
    pub(crate) bindings: &'a Bindings<'a>,
    pub(crate) step: &'a ScriptStep,
    pub(crate) form: StepForm,
    pub(crate) keys: Vec<&'static StepKey>,
    /// How much text parameters have given.
    pub(crate) bytes: &'a Cell<usize>,
}

impl ArgumentChecker<'_> {
    pub(crate) fn takes(&self, name: &str) -> bool {
        match self.form.tool() {
            Some(tool) => self.toolbox.takes(tool, name),
            None => name != key::IF && self.keys.iter().any(|key| key.name == name),
        }
    }

    pub(crate) fn arguments(&self) -> Result<Arguments, StepError> {
        let (source, unit) = (&self.step.source, &self.bindings.script.units[self.step.unit]);
        let mut given = source.arguments.clone();
        // Without its condition, the step would run every time.
        let is_empty =
            |value: &Value| value.as_str().map_or(value.is_null(), |text| text.trim().is_empty());
        if source.is_in_file() && given.get(key::IF).is_some_and(is_empty) {
            return Err(StepError {
                line: source.line_of(key::IF),
                error: Error::invalid("if is empty"),
            });
        }
        given.retain(|name, value| name != key::TOOL && !value.is_null());
        // A model may fill in every property that a step is declared to have.
        if !source.is_in_file() {
            given.retain(|name, value| value != "" || (self.takes(name) && name != "window"));
        }
        // The flow's timeout is for finding a target in a window. Starting an app takes longer.
        if let Some(time) =
            unit.timeout_ms.filter(|_| self.takes("window") && self.takes("timeout_ms"))
        {
            given.entry("timeout_ms").or_insert(time.into());
        }
        let check = |(name, value): (String, Value)| {
            let value = self
                .argument(&name, value, self.step.unit)
                .map_err(StepError::at(source.line_of(&name)))?;
            Ok((name, value))
        };
        let mut checked: Arguments =
            given.into_iter().map(check).collect::<Result<_, StepError>>()?;
        if self.takes("window") && !checked.contains_key("window") {
            let window = self.default_window().map_err(StepError::at(source.line))?;
            checked.extend(window.map(|window| ("window".to_owned(), window)));
        }
        match self.keys.iter().find(|key| key.is_required && !checked.contains_key(key.name)) {
            Some(key) => {
                let message = format!(
                    "{} needs {}: {}",
                    self.form.name(),
                    key.name,
                    key.about.to_lowercase()
                );
                Err(StepError { line: source.line, error: Error::invalid(message) })
            }
            None => Ok(checked),
        }
    }

    /// The flow's window, as the tools take it.
    pub(crate) fn default_window(&self) -> Result<Option<Value>> {
        let Some((window, owner)) = &self.bindings.script.units[self.step.unit].window else {
            return Ok(None);
        };
        let window = window_argument(self.fill(*owner, Syntax::Window, window.clone())?)?;
        self.check_target("window", &window)?;
        Ok(Some(window))
    }

    /// Puts in the parameters of `unit`.
    pub(crate) fn fill(&self, unit: usize, syntax: Syntax, value: Value) -> Result<Value> {
        if !self.bindings.script.units[unit].has_parameters {
            return Ok(value);
        }
        let lookup = |name: &str| self.bindings.lookup(unit, name, self.bytes);
        Parameters::new(&lookup, self.bytes).in_argument(syntax, value)
    }

    /// The value with its parameters filled in, and of the type that it must have.
    fn argument(&self, name: &str, mut value: Value, unit: usize) -> Result<Value> {
        let declared = self.form.tool().map(|tool| (tool, self.toolbox.syntax(tool, name)));
        if name != key::OUTLINE && name != key::INTO {
            let syntax = declared.as_ref().and_then(|(_, syntax)| syntax.as_ref().ok().copied());
            value = self.fill(unit, syntax.unwrap_or(Syntax::of_argument(name)), value)?;
        }
        if name.ends_with("window") {
            value = window_argument(value)?;
        }
        let is_blank = value.as_str().is_some_and(|text| text.trim().is_empty());
        let value = match (self.keys.iter().find(|key| key.name == name), declared) {
            (None, Some((_, Err(unknown)))) => return Err(unknown),
            (None, None) => {
                let error = Error::invalid(format!(
                    "{} has no argument {}",
                    self.form.name(),
                    quote_short(name)
                ));
                return Err(
                    error.with_hint(suggest_name(name, self.keys.iter().map(|key| key.name)))
                );
            }
            _ if is_blank => return Ok(value),
            (Some(key), _) => self.toolbox.coerce_to(key.scalar, name, value)?,
            (None, Some((tool, _))) => self.toolbox.coerce(tool, name, value)?,
        };
        if matches!(name, "timeout_ms" | key::MS)
            && value.as_u64().map(Duration::from_millis) > Some(MAX_WAIT)
        {
            return Err(Error::invalid(format!("{name} must be at most {}", MAX_WAIT.as_millis())));
        }
        self.check_target(name, &value).map(|()| value)
    }

    fn check_target(&self, name: &str, value: &Value) -> Result<()> {
        match (name, value.as_str().map(str::parse::<Target>)) {
            ("target" | "selector" | "from" | "to" | "window" | "to_window", Some(Ok(target)))
                if self.step.source.is_in_file() && is_by_ref(name, &target) =>
            {
                Err(Error::invalid(format!("{name} is a ref, and refs do not outlast a restart"))
                    .with_hint("use a selector, or a name"))
            }
            (
                "target" | "selector" | "expect" | key::EXPECT_GONE | key::IF | key::REJECTED,
                Some(Err(error)),
            ) => Err(error),
            _ => Ok(()),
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
