//! `save_flow`.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use a11y_core::text::{clip, one_line, pluralize};
use a11y_core::{Code, Error, Result, selector};
use a11y_engine::{Mask, Outcome, OutputFile, Verdict, Via, shown};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::history::{Entry, History};
use super::parameters::{escaped, is_selector};
use super::{Flow, VERSION, key, yaml};
use crate::{Arguments, Context, Job, Reach, Reply, Spec};

/// These hold our words or the app's name, in which a password could be only by chance.
const OWN_WORDS: [&str; 10] = [
    key::TOOL,
    key::UNSAVED,
    "action",
    "app",
    "button",
    "direction",
    "keys",
    "secret",
    "side",
    "until",
];
const FIRST_KEYS: [&str; 5] = [key::TOOL, "window", "what", "target", "from"];
const LAST_KEYS: [&str; 6] =
    ["expect", key::EXPECT_GONE, key::EXPECT_CHANGE, key::MAY_EXIT, "timeout_ms", key::UNSAVED];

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
    const REACH: Reach = Reach::Replaces;
    const ABOUT: &str = "Save your actions so far as a flow, which run replays after a restart.";
    const POSITIONAL: &[&str] = &["path"];
    const MUTATES: bool = true;
    const SHOWS_RESULT: bool = false;
    const IS_STEP: bool = false;

    fn prepare(self) -> Result<Job> {
        if self.last == Some(0) {
            return Err(Error::invalid("last must be 1 or more"));
        }
        let output = OutputFile { path: self.path, overwrite: self.overwrite };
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
            pluralize(self.steps, "step"),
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

fn save(context: &Context, output: &OutputFile, last: Option<usize>) -> Result<Reply> {
    let running = context.apps().ok().map(|apps| apps.apps.iter().map(|app| app.pid).collect());
    let mut history = context.history.lock();
    for secret in context.secret_values() {
        history.secrets.note(&secret, "password");
    }
    let mut writer = Writer {
        history: &history,
        mask: context.mask(),
        has_masked: false,
        running,
        params: BTreeMap::new(),
        notes: Vec::new(),
    };
    let text = writer.flow(last).ok_or_else(|| {
        Error::invalid("this caller has made no action to save")
            .with_hint("act first; shell commands are one caller if they have a daemon, and the same terminal or A11Y_CALLER")
    })?;
    let unreadable = |error: Error| {
        Error::new(Code::Internal, format!("the flow would not read back: {}", error.message()))
    };
    let steps = Flow::parse(text.as_bytes()).map_err(unreadable)?.steps.len();
    let draft = output.begin(context)?;
    if context.settings().dry_run {
        return Ok(Reply::of_action(Outcome::of_dry_run(format!(
            "save {}",
            pluralize(steps, "step")
        ))));
    }
    let path = draft.write(text.as_bytes())?;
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
    /// For the parts of secrets, which no parameter can stand for.
    mask: Arc<Mask>,
    /// Whether the step at hand has held such a part.
    has_masked: bool,
    /// The processes that have a window now.
    running: Option<Vec<u32>>,
    /// The name of each secret that has been needed, and whether it was the whole of an ordinary field.
    params: BTreeMap<(usize, bool), String>,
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
        for (at, entry) in entries.iter().enumerate().skip(if skipped == 0 { 0 } else { first }) {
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
            let is_by_position = |name: &&str| {
                entry
                    .step
                    .get(*name)
                    .and_then(Value::as_str)
                    .is_some_and(|own| own.contains(":nth(") && !own.starts_with("row:has("))
            };
            if ["target", "from", "to"].iter().any(is_by_position) {
                const RISK: &str = "goes by position, and will act on whatever is there";
                _ = writeln!(body, "  # this step {RISK}");
                self.notes.push(format!(
                    "step {number} {RISK}: give it a selector that names its record"
                ));
            }
            let is_last_on_app = entries.iter().skip(at + 1).all(|later| later.pid != entry.pid);
            let has_ended = entry
                .pid
                .zip(self.running.as_ref())
                .is_some_and(|(pid, running)| !running.contains(&pid));
            let step = self.step(entry, is_last_on_app && has_ended);
            // Earlier actions may have gone with an earlier daemon, or have been another caller's.
            if number == 1 && step[key::TOOL] != "open" {
                let words = [key::TOOL, "target", "path"]
                    .into_iter()
                    .filter_map(|name| step.get(name)?.as_str());
                self.notes.push(format!(
                    "it starts with: {}",
                    one_line(clip(&words.collect::<Vec<_>>().join(" "), 200))
                ));
            }
            write_step(&step, &mut body);
        }
        let params: String = self.params.values().map(|name| format!("  {name}:\n")).collect();
        let params = if params.is_empty() { params } else { format!("params:\n{params}") };
        Some(format!("version: {VERSION}\n{params}steps:\n{body}"))
    }

    /// `may_exit` for the last step in an app that has gone since, which it may have been the slow end of.
    fn step(&mut self, entry: &Entry, may_exit: bool) -> Arguments {
        let mut step = entry.step.clone();
        if !self.history.secrets.find(&entry.seen).is_empty()
            || self.mask.text(&entry.seen) != entry.seen
        {
            step.retain(|name, _| name != "expect" && name != key::EXPECT_GONE);
            step.insert(key::EXPECT_CHANGE.into(), true.into());
        }
        if may_exit
            && (step.contains_key(key::EXPECT_GONE) || step.contains_key(key::EXPECT_CHANGE))
        {
            step.insert(key::MAY_EXIT.into(), true.into());
        }
        for (name, value) in &mut step {
            match entry.secret.filter(|(secret, _)| secret == name) {
                Some((_, secret)) => {
                    *value =
                        (self.parameter(secret, false) + value.as_str().unwrap_or_default()).into()
                }
                None => self.spell(name, value),
            }
        }
        if std::mem::take(&mut self.has_masked) {
            const WHY: &str = "it held a part of a secret";
            self.notes.push(format!("a step must be edited before the flow can run: {WHY}"));
            step.insert(key::UNSAVED.into(), WHY.into());
        }
        step
    }

    fn parameter(&mut self, secret: usize, is_own_field: bool) -> String {
        let stem = if is_own_field { "text" } else { self.history.secrets.stem(secret) };
        let alike = self.params.values().filter(|name| name.starts_with(stem)).count();
        let name = self.params.entry((secret, is_own_field)).or_insert_with(|| {
            if alike == 0 { stem.to_owned() } else { format!("{stem}{}", alike + 1) }
        });
        format!("${{{name}}}")
    }

    fn spell(&mut self, name: &str, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.spell(name, item)),
            Value::Object(pairs) => {
                pairs.iter_mut().for_each(|(name, item)| self.spell(name, item))
            }
            Value::String(text) if is_selector(name) => {
                let spelt = selector::fill(text, |part, _| Ok(self.spelt(part, false)));
                *text = spelt.unwrap_or_else(|_| text.clone());
            }
            Value::String(text) if OWN_WORDS.contains(&name) => *text = escaped(text, false),
            Value::String(text) => *text = self.spelt(text, matches!(name, "value" | "text")),
            _ => {}
        }
    }

    /// With a parameter wherever a password shows again. A user name that is the same gets one of its own.
    fn spelt(&mut self, text: &str, is_typed: bool) -> String {
        let (mut out, mut done) = (String::new(), 0);
        for (place, secret) in self.history.secrets.find(text) {
            out += &escaped(&self.masked(&text[done..place.start]), true);
            out += &self.parameter(secret, is_typed && place.len() == text.len());
            done = place.end;
        }
        out + &escaped(&self.masked(&text[done..]), false)
    }

    fn masked(&mut self, text: &str) -> String {
        let masked = self.mask.text(text);
        self.has_masked |= masked != text;
        masked
    }
}

fn write_step(step: &Arguments, out: &mut String) {
    let place = |keys: &[&str], name: &str| keys.iter().position(|key| *key == name);
    let mut pairs: Vec<_> = step.iter().collect();
    pairs.sort_by_key(|(name, _)| {
        (place(&FIRST_KEYS, name).unwrap_or(usize::MAX), place(&LAST_KEYS, name))
    });
    for (at, (name, value)) in pairs.into_iter().enumerate() {
        _ = writeln!(
            out,
            "  {} {name}: {}",
            if at == 0 { '-' } else { ' ' },
            yaml::write(value, Some("      "))
        );
    }
}
