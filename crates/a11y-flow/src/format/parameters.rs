//! `${name}`. What it stands for is always text, and is never read as part of a selector or a menu path.

use std::cell::{Cell, RefCell};

use a11y_core::selector::{self, Escape};
use a11y_core::{Error, Result, parse_integers};
use a11y_engine::parse_menu_path;
use serde_json::Value;

use crate::toolbox::Syntax;

const START: &str = "${";
/// A parameter is a secret if its name has one of the first anywhere, or one of the second as a word.
const SECRET_NAMES: (&[&str], &[&str]) = (
    &[
        "passw",
        "passphrase",
        "passcode",
        "secret",
        "token",
        "credential",
        "apikey",
        "api_key",
        "api-key",
        "private_key",
    ],
    &["pass", "pw", "pwd", "pin", "otp", "totp", "cvv", "cvc"],
);
/// The most text that parameters may put into one flow.
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FollowedBy {
    Parameter,
    Nothing,
}

/// Escapes `text` for a flow. Each `$` before a `{` is doubled, and so are those at its end if a
/// parameter follows.
pub(crate) fn escape(text: &str, followed_by: FollowedBy) -> String {
    let last = text.matches('{').count();
    let doubled = |(at, part): (usize, &str)| {
        let dollars = &part[part.trim_end_matches('$').len()..];
        format!(
            "{part}{}",
            if at < last || followed_by == FollowedBy::Parameter { dollars } else { "" }
        )
    };
    text.split('{').enumerate().map(doubled).collect::<Vec<_>>().join("{")
}

/// Whether `window` says more than a name or a title.
fn is_window_syntax(window: &str) -> bool {
    let window = window.trim().to_lowercase();
    ["app=", "title=", "title*=", "pid:", "pid=", "shell:"]
        .iter()
        .any(|start| window.starts_with(start))
}

pub(crate) fn is_name(name: &str) -> bool {
    !name.is_empty()
        && name.len() <= 80
        && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
}

/// Whether a parameter or a column with this name must not be shown.
pub(crate) fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase().replace(' ', "_");
    SECRET_NAMES.0.iter().any(|part| name.contains(part))
        || name.split(|c: char| !c.is_alphabetic()).any(|word| SECRET_NAMES.1.contains(&word))
}

/// The parameters that `value` uses, in order.
pub(crate) fn names_in(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => {
            let names = RefCell::new(Vec::new());
            let lookup = |name: &str| {
                names.borrow_mut().push(name.to_owned());
                Ok(Some(String::new()))
            };
            // The check of the step reports a parameter that is badly written.
            _ = Parameters::new(&lookup, &Cell::new(0)).in_text(text);
            names.into_inner()
        }
        Value::Array(items) => items.iter().flat_map(names_in).collect(),
        Value::Object(pairs) => pairs.values().flat_map(names_in).collect(),
        _ => Vec::new(),
    }
}

pub(crate) struct Parameters<'a> {
    lookup: &'a dyn Fn(&str) -> Result<Option<String>>,
    /// How much text parameters have given so far.
    bytes: &'a Cell<usize>,
}

impl<'a> Parameters<'a> {
    pub(crate) fn new(
        lookup: &'a dyn Fn(&str) -> Result<Option<String>>,
        bytes: &'a Cell<usize>,
    ) -> Self {
        Self { lookup, bytes }
    }

    fn value(&self, name: &str) -> Result<String> {
        let value = (self.lookup)(name)?.ok_or_else(|| {
            Error::invalid(format!("the parameter {name} has no value"))
                .with_hint(format!("give it in params; in the shell, --param {name}=VALUE"))
                .with_program_hint("give it as a param of the run")
        })?;
        self.bytes.set(self.bytes.get() + value.len());
        if self.bytes.get() > MAX_BYTES {
            return Err(Error::invalid(format!(
                "the parameters come to more than {MAX_BYTES} bytes"
            )));
        }
        Ok(value)
    }

    fn fill(&self, mut rest: &str, write: Escape) -> Result<String> {
        let mut out = String::new();
        while let Some((before, after)) = rest.split_once(START) {
            let dollars = 1 + before.len() - before.trim_end_matches('$').len();
            out.push_str(before.trim_end_matches('$'));
            out.push_str(&"$".repeat(dollars / 2));
            if dollars.is_multiple_of(2) {
                out.push('{');
                rest = after;
                continue;
            }
            let (name, after) = after
                .split_once('}')
                .filter(|(name, _)| is_name(name.trim()))
                .ok_or_else(|| {
                    Error::invalid("a parameter is written ${name}")
                        .with_hint("for those two characters themselves, write $${")
                })?;
            out.push_str(&write(&self.value(name.trim())?));
            rest = after;
        }
        Ok(out + rest)
    }

    pub(crate) fn in_text(&self, text: &str) -> Result<String> {
        self.fill(text, str::to_owned)
    }

    fn in_selector(&self, source: &str) -> Result<String> {
        selector::substitute(source, |text, write| self.fill(text, write)).map_err(|error| {
            error.with_hint("a parameter in a selector goes in quotes, as in button \"${name}\"")
        })
    }

    fn in_menu_path(&self, path: &str) -> Result<String> {
        let quoted = |name: String| {
            Ok(format!("\"{}\"", self.in_text(&name)?.replace('\\', r"\\").replace('"', "\\\"")))
        };
        Ok(parse_menu_path(path)?.into_iter().map(quoted).collect::<Result<Vec<_>>>()?.join(" > "))
    }

    pub(crate) fn in_argument(&self, syntax: Syntax, value: Value) -> Result<Value> {
        let text = match value {
            Value::String(text) if text.contains(START) => text,
            Value::Array(items) => {
                return items
                    .into_iter()
                    .map(|item| self.in_argument(Syntax::Text, item))
                    .collect();
            }
            Value::Object(pairs) => {
                return pairs
                    .into_iter()
                    .map(|(key, item)| Ok((key, self.in_argument(Syntax::Text, item)?)))
                    .collect();
            }
            other => return Ok(other),
        };
        let is_point = || self.in_text(&text).is_ok_and(|filled| parse_integers(&filled).is_some());
        let filled = match syntax {
            Syntax::Text => self.in_text(&text),
            Syntax::SelectorOrPoint if is_point() => self.in_text(&text),
            Syntax::Selector | Syntax::SelectorOrPoint => self.in_selector(&text),
            Syntax::MenuPath => self.in_menu_path(&text),
            Syntax::Window => self.in_window(&text),
            // As a bare string, it would be read as JSON if it looked like a list.
            Syntax::List => return Ok(vec![self.in_text(&text)?].into()),
        };
        filled.map(Value::from)
    }

    fn in_window(&self, window: &str) -> Result<String> {
        let filled = self.in_text(window)?;
        if filled.trim().is_empty() {
            return Err(Error::invalid("with its parameter, window is empty"));
        }
        if is_window_syntax(&filled) && !window.starts_with("pid:") && !window.starts_with("shell:")
        {
            return Err(Error::invalid("a parameter in window is a name or a title")
                .with_hint("write {app: …, title: '${name}'}, or pid:${name}"));
        }
        Ok(filled)
    }
}
