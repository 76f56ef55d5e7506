//! `${name}`. What it stands for is always text, and is never read as part of a selector or a menu path.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use a11y_core::selector::{self, Writing};
use a11y_core::text::{quote, quote_short};
use a11y_core::{Error, Result, whole_numbers};
use a11y_engine::parse_path;
use serde_json::Value;

use super::key;
use crate::advice;

const START: &str = "${";
const ESCAPED: &str = "$${";
/// Of all that parameters put into one flow.
const MOST_BYTES: usize = 64 << 20;

/// `text` as a flow must spell it.
pub(super) fn escaped(text: &str) -> String {
    text.replace(START, ESCAPED)
}

pub(crate) struct Parameters {
    declared: BTreeMap<String, Option<String>>,
    given: BTreeMap<String, String>,
    used: RefCell<BTreeSet<String>>,
    bytes: Cell<usize>,
}

impl Parameters {
    pub(crate) fn new(
        declared: BTreeMap<String, Option<String>>,
        given: BTreeMap<String, String>,
    ) -> Self {
        Self { declared, given, used: RefCell::default(), bytes: Cell::new(0) }
    }

    /// After every step has been filled. A misspelt name would leave a default in force.
    pub(crate) fn check_all_used(&self) -> Result<()> {
        let used = self.used.borrow();
        let known: BTreeSet<_> = self.declared.keys().chain(&*used).map(String::as_str).collect();
        let Some(name) = self.given.keys().find(|name| !known.contains(name.as_str())) else {
            return Ok(());
        };
        let error = Error::invalid(format!(
            "the flow has no parameter {}; no step was run",
            quote_short(name)
        ));
        Err(error.next(if known.is_empty() {
            "give none".into()
        } else {
            advice(name, known.iter().copied())
        }))
    }

    fn value(&self, name: &str) -> Result<&str> {
        self.used.borrow_mut().insert(name.to_owned());
        let value = self.given.get(name).or_else(|| self.declared.get(name)?.as_ref()).ok_or_else(
            || {
                Error::invalid(format!("the parameter {name} has no value"))
                    .next(format!("give it in params; in the shell, --param {name}=VALUE"))
            },
        )?;
        self.bytes.set(self.bytes.get() + value.len());
        if self.bytes.get() > MOST_BYTES {
            return Err(Error::invalid(format!(
                "the parameters come to more than {MOST_BYTES} bytes"
            )));
        }
        Ok(value)
    }

    fn fill(&self, mut rest: &str, write: Writing) -> Result<String> {
        let mut out = String::new();
        while let Some((before, after)) = rest.split_once(START) {
            out.push_str(before);
            if before.ends_with('$') {
                out.push('{');
                rest = after;
                continue;
            }
            let is_name = |name: &str| {
                !name.is_empty()
                    && name.len() <= 80
                    && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
            };
            let (name, after) = after
                .split_once('}')
                .filter(|(name, _)| is_name(name.trim()))
                .ok_or_else(|| {
                    Error::invalid("a parameter is written ${name}")
                        .next("for those two characters themselves, write $${")
                })?;
            out.push_str(&write(self.value(name.trim())?));
            rest = after;
        }
        Ok(out + rest)
    }

    pub(crate) fn in_text(&self, text: &str) -> Result<String> {
        self.fill(text, str::to_owned)
    }

    fn in_selector(&self, source: &str) -> Result<String> {
        selector::fill(source, |text, write| self.fill(text, write)).map_err(|error| {
            error.next("a parameter in a selector goes in quotes, as in button \"${name}\"")
        })
    }

    fn in_menu_path(&self, path: &str) -> Result<String> {
        let quoted = |name: String| {
            Ok(format!("\"{}\"", self.in_text(&name)?.replace('\\', r"\\").replace('"', "\\\"")))
        };
        Ok(parse_path(path)?.into_iter().map(quoted).collect::<Result<Vec<_>>>()?.join(" > "))
    }

    /// An argument of a step.
    pub(crate) fn in_argument(&self, tool: &str, name: &str, value: Value) -> Result<Value> {
        let text = match value {
            Value::String(text) if text.contains(START) => text,
            Value::Array(items) => {
                return items.into_iter().map(|item| self.in_argument(tool, "", item)).collect();
            }
            Value::Object(pairs) => {
                return pairs
                    .into_iter()
                    .map(|(key, item)| Ok((key, self.in_argument(tool, "", item)?)))
                    .collect();
            }
            other => return Ok(other),
        };
        let is_point = || self.in_text(&text).is_ok_and(|filled| whole_numbers(&filled).is_some());
        let filled = match (tool, name) {
            ("drag", "from" | "to") if is_point() => self.in_text(&text),
            (
                _,
                "target" | "selector" | "expect" | key::EXPECT_GONE | "annotate" | "from" | "to",
            ) => self.in_selector(&text),
            ("menu", "path") => self.in_menu_path(&text),
            (_, "window" | "to_window")
                if text.starts_with("app=") || text.starts_with("title") =>
            {
                Err(Error::invalid(format!(
                    "with a parameter, write {name} as {{app: …, title: {}}}",
                    quote("${name}")
                )))
            }
            _ => self.in_text(&text),
        };
        filled.map(Value::from)
    }
}
