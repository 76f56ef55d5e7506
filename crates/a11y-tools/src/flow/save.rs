//! `save_flow`.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::PathBuf;

use a11y_core::text::counted;
use a11y_core::{Code, Error, Result};
use a11y_engine::{Output, Verdict, Via, shown};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::history::{Entry, History};
use super::parameters::escaped;
use super::{Flow, VERSION, key, yaml};
use crate::{Context, Job, Reply, Spec};

/// A shorter password would be found in texts that have nothing to do with it.
const SHORTEST_SOUGHT: usize = 4;
const LONGEST_SOUGHT: usize = 200;
const FIRST_KEYS: [&str; 5] = [key::TOOL, "window", "what", "target", "from"];
const LAST_KEYS: [&str; 5] =
    ["expect", key::EXPECT_GONE, key::EXPECT_CHANGE, "timeout_ms", key::UNSAVED];

#[derive(Deserialize, JsonSchema)]
pub(crate) struct SaveFlow {
    /// A .yaml file
    path: String,
    /// Only this many of the latest steps
    last: Option<usize>,
    /// Replace the file
    #[serde(default)]
    overwrite: bool,
}

impl Spec for SaveFlow {
    const NAME: &str = "save_flow";
    const ABOUT: &str = "Save your actions so far as a flow, which run replays after a restart.";
    const POSITIONAL: &[&str] = &["path"];
    const MUTATES: bool = true;
    const SHOWS_RESULT: bool = false;
    const IS_STEP: bool = false;

    fn prepare(self) -> Result<Job> {
        if self.last == Some(0) {
            return Err(Error::invalid("last must be 1 or more"));
        }
        let output = Output { path: self.path, overwrite: self.overwrite };
        Ok(Box::new(move |context| save(context, &output, self.last)))
    }
}

#[derive(Serialize)]
struct Saved {
    verdict: Verdict,
    path: PathBuf,
    steps: usize,
    params: Vec<String>,
    notes: Vec<String>,
}

impl fmt::Display for Saved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: saved {} in {}",
            self.verdict,
            counted(self.steps, "step"),
            shown(&self.path)
        )?;
        if !self.params.is_empty() {
            write!(
                f,
                "\nwhat may be a password is not saved; to run it, give: {}",
                self.params.join(", ")
            )?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

fn save(context: &Context, output: &Output, last: Option<usize>) -> Result<Reply> {
    let history = context.history.lock();
    let mut writer = Writer { history: &history, params: BTreeMap::new(), notes: Vec::new() };
    let text = writer.flow(last).ok_or_else(|| {
        Error::invalid("this caller has made no action to save")
            .next("act first; shell commands are one caller if they have a daemon, and the same terminal or A11Y_CALLER")
    })?;
    let unreadable = |error: Error| {
        Error::new(Code::Internal, format!("the flow would not read back: {}", error.message()))
    };
    let steps = Flow::parse(text.as_bytes()).map_err(unreadable)?.steps.len();
    let path = output.begin(&context.folders())?.write(text.as_bytes())?;
    let Writer { params, notes, .. } = writer;
    let saved = Saved {
        verdict: Verdict::Verified,
        path,
        steps,
        params: params.into_values().collect(),
        notes,
    };
    Ok(Reply::of_judged((saved.verdict, Via::Nothing), saved))
}

struct Writer<'a> {
    history: &'a History,
    /// The name of each secret that has been needed.
    params: BTreeMap<usize, String>,
    notes: Vec<String>,
}

impl Writer<'_> {
    /// None if there is no step.
    fn flow(&mut self, last: Option<usize>) -> Option<String> {
        let entries = &self.history.entries;
        let steps: Vec<_> = (0..entries.len()).filter(|&at| !entries[at].step.is_empty()).collect();
        let skipped = steps.len().saturating_sub(last.unwrap_or(usize::MAX));
        let first = *steps.get(skipped)?;
        if self.history.is_cut && skipped == 0 {
            self.notes.push(
                "the earliest actions are no longer kept, so it starts part of the way through"
                    .into(),
            );
        }
        let (mut body, mut number) = (String::new(), 0);
        for entry in entries.iter().skip(if skipped == 0 { 0 } else { first }) {
            if let Some(remark) = &entry.remark {
                _ = writeln!(body, "  # {remark}");
                self.notes.push(format!("after step {number}: {remark}"));
                continue;
            }
            number += 1;
            if let Some(why) = entry.step.get(key::UNSAVED).and_then(Value::as_str) {
                self.notes
                    .push(format!("step {number} must be edited before the flow can run: {why}"));
            }
            self.step(entry, &mut body);
        }
        let params: String = self.params.values().map(|name| format!("  {name}:\n")).collect();
        let params = if params.is_empty() { params } else { format!("params:\n{params}") };
        Some(format!("version: {VERSION}\n{params}steps:\n{body}"))
    }

    fn step(&mut self, entry: &Entry, out: &mut String) {
        let place = |keys: &[&str], name: &str| keys.iter().position(|key| *key == name);
        let mut pairs: Vec<_> = entry.step.iter().collect();
        pairs.sort_by_key(|(name, _)| {
            (place(&FIRST_KEYS, name).unwrap_or(usize::MAX), place(&LAST_KEYS, name))
        });
        for (at, (name, value)) in pairs.into_iter().enumerate() {
            let value = match entry.secret.filter(|(secret, _)| secret == name) {
                Some((_, secret)) => {
                    (self.parameter(secret) + value.as_str().unwrap_or_default()).into()
                }
                None if at == 0 => value.clone(),
                None => self.spelt(value),
            };
            _ = writeln!(
                out,
                "  {} {name}: {}",
                if at == 0 { '-' } else { ' ' },
                yaml::write(&value, Some("      "))
            );
        }
    }

    fn parameter(&mut self, secret: usize) -> String {
        let stem = self.history.secrets[secret].stem;
        let alike = self.params.values().filter(|name| name.starts_with(stem)).count();
        let name = self.params.entry(secret).or_insert_with(|| {
            if alike == 0 { stem.to_owned() } else { format!("{stem}{}", alike + 1) }
        });
        format!("${{{name}}}")
    }

    /// With a parameter wherever a password shows again, as in a dialog that repeats it.
    fn spelt(&mut self, value: &Value) -> Value {
        let text = match value {
            Value::String(text) => text,
            Value::Array(items) => return items.iter().map(|item| self.spelt(item)).collect(),
            Value::Object(pairs) => {
                return pairs.iter().map(|(key, item)| (key.clone(), self.spelt(item))).collect();
            }
            other => return other.clone(),
        };
        let history = self.history;
        let sought: Vec<_> = history
            .secrets
            .iter()
            .enumerate()
            .filter(|(_, secret)| {
                secret.stem == "password"
                    && (SHORTEST_SOUGHT..=LONGEST_SOUGHT).contains(&secret.length)
            })
            .collect();
        let (mut out, mut done) = (String::new(), 0);
        for (at, _) in text.char_indices() {
            let is_here = |(_, secret): &&(_, &super::history::Secret)| {
                at >= done
                    && text
                        .get(at..at + secret.length)
                        .is_some_and(|part| history.is_secret(secret, part))
            };
            if let Some(&(number, secret)) = sought.iter().find(is_here) {
                out += &(escaped(&text[done..at]) + &self.parameter(number));
                done = at + secret.length;
            }
        }
        (out + &escaped(&text[done..])).into()
    }
}
