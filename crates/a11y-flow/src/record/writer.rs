//! Writes a history as the steps of a flow file, with a parameter in place of each secret.

use std::collections::BTreeMap;
use std::fmt::Write;

use a11y_core::selector;
use a11y_core::text::{one_line, truncate};
use a11y_engine::Mask;
use serde_json::Value;

use crate::format::file::VERSION;
use crate::format::parameters::{FollowedBy, escape};
use crate::format::yaml;
use crate::key;
use crate::record::history::{EntryRole, History, HistoryEntry};
use crate::record::secrets::SecretHashes;
use crate::record::stable::allow_exit;
use crate::request::{Arguments, text_of};
use crate::toolbox::Syntax;

/// These hold our own words or the app's name, so a password could be in them only by chance.
const FIXED_VOCABULARY: [&str; 10] = [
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

pub(crate) enum FlowItem {
    Step(Arguments),
    Comment(String),
}

pub(crate) struct WrittenFlow {
    pub(crate) items: Vec<FlowItem>,
    pub(crate) params: Vec<String>,
    /// What the caller should know before running it.
    pub(crate) notes: Vec<String>,
}

/// Writes the `last` steps, or all of them. `running` lists the processes that have a window now.
/// Returns None if there is no step.
pub(crate) fn write_flow(
    history: &History,
    mask: &Mask,
    running: Option<Vec<u32>>,
    last: Option<usize>,
) -> Option<WrittenFlow> {
    let entries = &history.entries;
    let steps: Vec<_> = (0..entries.len()).filter(|&at| !entries[at].step.is_empty()).collect();
    let skipped = steps.len().saturating_sub(last.unwrap_or(usize::MAX));
    let first = *steps.get(skipped)?;
    let mut redactor =
        Redactor { secrets: &history.secrets, mask, has_masked: false, params: BTreeMap::new() };
    let (mut items, mut notes, mut number) = (Vec::new(), Vec::new(), 0);
    if history.is_truncated && skipped == 0 {
        notes.push(
            "the earliest actions are no longer kept, so it starts part of the way through".into(),
        );
    }
    for (at, entry) in entries.iter().enumerate().skip(if skipped == 0 { 0 } else { first }) {
        if let Some(remark) = &entry.remark {
            items.push(FlowItem::Comment(remark.clone()));
            notes.push(format!("after step {number}: {remark}"));
            continue;
        }
        number += 1;
        if let Some(reason) = text_of(&entry.step, key::UNSAVED) {
            notes.push(format!("step {number} must be edited before the flow can run: {reason}"));
        }
        if goes_by_position(&entry.step) {
            const RISK: &str = "goes by position, and will act on whatever is there";
            items.push(FlowItem::Comment(format!("this step {RISK}")));
            notes.push(format!("step {number} {RISK}: give it a selector that names its record"));
        }
        let mut step = redactor.step(entry);
        // An app may take a while to exit after its last step.
        let is_last_on_app = entries.iter().skip(at + 1).all(|later| later.pid != entry.pid);
        let has_exited =
            entry.pid.zip(running.as_ref()).is_some_and(|(pid, running)| !running.contains(&pid));
        if is_last_on_app && has_exited {
            allow_exit(&mut step);
        }
        if std::mem::take(&mut redactor.has_masked) {
            const REASON: &str = "it held a part of a secret";
            notes.push(format!("a step must be edited before the flow can run: {REASON}"));
            step.insert(key::UNSAVED.into(), REASON.into());
        }
        // Earlier actions may have been lost with an earlier daemon, or have been another caller's.
        if number == 1 && entry.role != EntryRole::OpensApp {
            let words: Vec<_> = [key::TOOL, "target", "path"]
                .into_iter()
                .filter_map(|name| text_of(&step, name))
                .collect();
            notes.push(format!("it starts with: {}", one_line(truncate(&words.join(" "), 200))));
        }
        items.push(FlowItem::Step(step));
    }
    Some(WrittenFlow { items, params: redactor.params.into_values().collect(), notes })
}

impl WrittenFlow {
    pub(crate) fn to_yaml(&self) -> String {
        let mut text = format!("version: {VERSION}\n");
        if !self.params.is_empty() {
            text += "params:\n";
            text.extend(self.params.iter().map(|name| format!("  {name}:\n")));
        }
        text += "steps:\n";
        for item in &self.items {
            match item {
                FlowItem::Step(step) => write_step(step, &mut text),
                FlowItem::Comment(comment) => _ = writeln!(text, "  # {comment}"),
            }
        }
        text
    }
}

fn goes_by_position(step: &Arguments) -> bool {
    let mut selectors = ["target", "from", "to"].into_iter().filter_map(|name| text_of(step, name));
    selectors.any(|selector| selector.contains(":nth(") && !selector.starts_with("row:has("))
}

fn write_step(step: &Arguments, out: &mut String) {
    let position = |keys: &[&str], name: &str| keys.iter().position(|key| *key == name);
    let mut pairs: Vec<_> = step.iter().collect();
    pairs.sort_by_key(|(name, _)| {
        (position(&FIRST_KEYS, name).unwrap_or(usize::MAX), position(&LAST_KEYS, name))
    });
    for (at, (name, value)) in pairs.into_iter().enumerate() {
        let bullet = if at == 0 { '-' } else { ' ' };
        _ = writeln!(out, "  {bullet} {name}: {}", yaml::write(value, Some("      ")));
    }
}

/// How a secret was used. A user name that equals the password gets a parameter of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SecretUse {
    AsSecret,
    AsOrdinaryField,
}

/// Replaces secrets with parameters.
struct Redactor<'a> {
    secrets: &'a SecretHashes,
    /// It catches the parts of secrets, which no parameter can stand for.
    mask: &'a Mask,
    /// Whether the current step has held such a part.
    has_masked: bool,
    /// The parameter's name for each secret's number and use.
    params: BTreeMap<(usize, SecretUse), String>,
}

impl Redactor<'_> {
    fn step(&mut self, entry: &HistoryEntry) -> Arguments {
        let (mut step, source) = (entry.step.clone(), &entry.effect_source);
        if !self.secrets.find(source).is_empty() || self.mask.text(source) != *source {
            step.retain(|name, _| name != "expect" && name != key::EXPECT_GONE);
            step.insert(key::EXPECT_CHANGE.into(), true.into());
        }
        for (name, value) in &mut step {
            match entry.secret.filter(|(argument, _)| argument == name) {
                Some((_, secret)) => {
                    *value = (self.parameter(secret, SecretUse::AsSecret)
                        + value.as_str().unwrap_or_default())
                    .into()
                }
                None => self.argument(name, value),
            }
        }
        step
    }

    fn parameter(&mut self, secret: usize, usage: SecretUse) -> String {
        let stem = match usage {
            SecretUse::AsSecret => self.secrets.stem(secret),
            SecretUse::AsOrdinaryField => "text",
        };
        let similar = self.params.values().filter(|name| name.starts_with(stem)).count();
        let name = self.params.entry((secret, usage)).or_insert_with(|| {
            if similar == 0 { stem.to_owned() } else { format!("{stem}{}", similar + 1) }
        });
        format!("${{{name}}}")
    }

    fn argument(&mut self, name: &str, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.argument(name, item)),
            Value::Object(pairs) => {
                pairs.iter_mut().for_each(|(name, item)| self.argument(name, item))
            }
            Value::String(text) if Syntax::of_argument(name) == Syntax::Selector => {
                if let Ok(redacted) =
                    selector::substitute(text, |part, _| Ok(self.text(part, SecretUse::AsSecret)))
                {
                    *text = redacted;
                }
            }
            Value::String(text) if FIXED_VOCABULARY.contains(&name) => {
                *text = escape(text, FollowedBy::Nothing)
            }
            Value::String(text) if matches!(name, "value" | "text") => {
                *text = self.text(text, SecretUse::AsOrdinaryField)
            }
            Value::String(text) => *text = self.text(text, SecretUse::AsSecret),
            _ => {}
        }
    }

    /// Puts a parameter wherever a password occurs. `if_whole` is its use if it is the whole text.
    fn text(&mut self, text: &str, if_whole: SecretUse) -> String {
        let (mut out, mut done) = (String::new(), 0);
        for (range, secret) in self.secrets.find(text) {
            out += &escape(&self.masked(&text[done..range.start]), FollowedBy::Parameter);
            out += &self.parameter(
                secret,
                if range.len() == text.len() { if_whole } else { SecretUse::AsSecret },
            );
            done = range.end;
        }
        out + &escape(&self.masked(&text[done..]), FollowedBy::Nothing)
    }

    fn masked(&mut self, text: &str) -> String {
        let masked = self.mask.text(text);
        self.has_masked |= masked != text;
        masked
    }
}
