//! A caller's actions so far, as the steps that would do them again.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::path::is_separator;

use a11y_core::keys::{Key, parse_chords};
use a11y_core::{Code, selector};
use a11y_engine::{Aimed, Effect, Folders, Secrecy, Site, Target, Title, Trace};
use serde_json::{Value, json};

use super::file::MOST_BYTES;
use super::{MOST_STEPS, STEP_TIMEOUT_MS, key};
use crate::{Arguments, Tool};

/// They shape the reply, or hold for one picture.
const LEFT_OUT: [&str; 4] = ["quiet", "budget", "frame", "live"];
/// What else these change hangs on the size of the window, or on the pointer.
const WITH_NO_LASTING_EFFECT: [&str; 3] = ["scroll", "hover", "window"];
const MOST_SECRETS: usize = 100;

#[derive(Default)]
pub(crate) struct History {
    pub(super) entries: VecDeque<Entry>,
    bytes: usize,
    /// Whether earlier ones have made way.
    pub(super) is_cut: bool,
    pub(super) secrets: Vec<Secret>,
    hasher: RandomState,
}

#[derive(Default)]
pub(super) struct Entry {
    /// Empty for an action that failed.
    pub(super) step: Arguments,
    pub(super) remark: Option<String>,
    /// The argument that held one, which is left with what followed it, and which one it was.
    pub(super) secret: Option<(&'static str, usize)>,
    bytes: usize,
}

/// Enough to know a password again, without keeping it.
#[derive(PartialEq)]
pub(super) struct Secret {
    pub(super) stem: &'static str,
    pub(super) length: usize,
    hash: u64,
}

fn text<'a>(step: &'a Arguments, name: &str) -> Option<&'a str> {
    step.get(name)?.as_str().filter(|text| !text.trim().is_empty())
}

fn is_ref(text: &str) -> bool {
    matches!(text.parse(), Ok(Target::Ref(_)))
}

fn window_of(site: &Site, with_title: bool) -> Value {
    if let Some(shell) = site.shell {
        return format!("shell:{}", shell.as_str()).into();
    }
    let title = site.window.title.as_ref().filter(|_| with_title).map(|title| match title {
        Title::Whole(whole) => ("title", whole),
        Title::Part(part) => ("title_has", part),
    });
    site.window
        .app
        .iter()
        .map(|app| ("app", app))
        .chain(title)
        .map(|(key, text)| (key, text.as_str()))
        .collect()
}

/// Puts what lasts in the place of the ref or the point in the argument `name`.
fn aim(step: &mut Arguments, name: &str, aimed: &Aimed) {
    let (name, value) = match aimed {
        // In double quotes, which YAML leaves easier to read.
        Aimed::AsGiven => {
            let respelt = |given| selector::fill(given, |text, _| Ok(text.to_owned())).ok();
            (name, text(step, name).and_then(respelt))
        }
        Aimed::Window if name == "target" => (name, None),
        Aimed::Selector(selector) => (name, Some(selector.clone())),
        Aimed::Text(words) if name == "target" => {
            step.shift_remove(name);
            (key::OCR_TEXT, Some(words.clone()))
        }
        Aimed::Window | Aimed::Text(_) => {
            (key::UNSAVED, Some("an end of it was no element".into()))
        }
        Aimed::Lost(why) => (key::UNSAVED, Some((*why).into())),
    };
    match value {
        Some(value) => step.insert(name.into(), value.into()),
        None => step.shift_remove(name),
    };
    if step.get(key::TOOL).is_some_and(|tool| tool != "window") {
        step.retain(|name, _| !matches!(&**name, "x" | "y"));
    }
}

/// A wait has no effect, so one that cannot be put into lasting terms is left out.
fn lasting_wait(step: &mut Arguments, site: Option<&Site>) -> Option<()> {
    let has_subject = text(step, "target").or(text(step, "text")).is_some();
    // These hang on what the caller had read, and on what was in front.
    if matches!((text(step, "until"), has_subject), (Some("changed"), _) | (Some("focused"), false))
    {
        return None;
    }
    let by_ref = text(step, "target").is_some_and(is_ref);
    let is_named =
        text(step, "window").is_some_and(|window| !is_ref(window) && !window.contains("pid"));
    if by_ref || !is_named {
        let site = site?;
        aim(step, "target", &site.aimed);
        step.insert("window".into(), window_of(site, by_ref || !has_subject));
    }
    (!step.contains_key(key::UNSAVED)).then_some(())
}

/// A home folder differs from one machine to the next.
fn from_home(value: &mut Value, folders: &Folders) {
    let home = folders.home.as_ref().and_then(|home| home.to_str()).filter(|home| home.len() > 1);
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| from_home(item, folders)),
        Value::String(path) => {
            if let Some(rest) = home
                .and_then(|home| path.strip_prefix(home))
                .filter(|rest| rest.starts_with(is_separator))
            {
                *path = format!("~{rest}");
            }
        }
        _ => {}
    }
}

/// The argument that may have been a password, and what to call it.
fn secret_argument(
    tool: &str,
    step: &Arguments,
    secrecy: Secrecy,
) -> Option<(&'static str, &'static str)> {
    let name = [("set", "value"), ("type", "text"), ("key", "keys")]
        .into_iter()
        .find(|(own, _)| *own == tool)?
        .1;
    let given =
        step.get(name)?.as_str().filter(|given| !given.trim_end_matches('\n').is_empty())?;
    let chords = if tool == "key" { parse_chords(given).ok()? } else { Vec::new() };
    let spells = tool != "key" || chords.iter().any(|chord| chord.is_letter());
    let moves_on = match tool {
        "key" => {
            chords.iter().rev().skip(1).any(|chord| matches!(chord.key, Key::Tab | Key::Enter))
        }
        _ => tool == "type" && given.trim_end().contains(['\t', '\n']),
    };
    let stem = match secrecy {
        _ if !spells => None,
        Secrecy::Password => Some(if tool == "key" { name } else { "password" }),
        Secrecy::Near => moves_on.then_some(name),
        Secrecy::Unknown => (tool != "key" || chords.len() > 1).then_some(name),
        Secrecy::Open => None,
    };
    Some((name, stem?))
}

impl History {
    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn is_secret(&self, secret: &Secret, text: &str) -> bool {
        secret.hash == self.hasher.hash_one(text)
    }

    pub(crate) fn note_failure(&mut self, tool: &Tool, code: Code) {
        let remark =
            format!("a {} that was sent, and failed with {code}, is left out here", tool.name);
        self.push(Entry { remark: Some(remark), ..Entry::default() });
    }

    pub(crate) fn note(
        &mut self,
        tool: &Tool,
        arguments: Arguments,
        trace: Trace,
        folders: &Folders,
    ) {
        let mut step = Arguments::from_iter([(key::TOOL.into(), tool.name.into())]);
        let is_kept = |(name, value): &(String, Value)| match (&**name, value) {
            ("timeout_ms", time) => time.as_u64() > Some(STEP_TIMEOUT_MS),
            (name, value) => {
                !LEFT_OUT.contains(&name)
                    && *value != false
                    && *value != json!([])
                    && (name == "value" || value != "")
            }
        };
        step.extend(arguments.into_iter().filter(is_kept));
        match tool.name {
            _ if trace.is_listing => return,
            "clipboard" if !step.contains_key("text") => return,
            "wait" if lasting_wait(&mut step, trace.sites.first()).is_none() => return,
            "wait" => {}
            "open" => step.values_mut().for_each(|value| from_home(value, folders)),
            _ => self.place(tool, &mut step, &trace),
        }
        if let Some(path) = step.get_mut("path").filter(|_| tool.name == "choose_file") {
            from_home(path, folders);
        }
        let is_lasting = !WITH_NO_LASTING_EFFECT.contains(&tool.name);
        let expectation = match trace.effect.filter(|_| text(&step, "expect").is_none()) {
            Some(Effect::Opened(selector)) => Some(("expect", selector.into())),
            Some(Effect::Closed(selector)) => Some((key::EXPECT_GONE, selector.into())),
            Some(Effect::Shown(selector)) if is_lasting => Some(("expect", selector.into())),
            Some(Effect::Changed) if is_lasting => Some((key::EXPECT_CHANGE, true.into())),
            _ => None,
        };
        step.extend(expectation.map(|(name, value)| (name.to_owned(), value)));
        let secret = secret_argument(tool.name, &step, trace.secrecy);
        let secret = secret.map(|(name, stem)| (name, self.take_secret(&mut step[name], stem)));
        self.push(Entry { step, secret, ..Entry::default() });
    }

    fn place(&mut self, tool: &Tool, step: &mut Arguments, trace: &Trace) {
        let ends = if tool.name == "drag" {
            [("from", "window"), ("to", "to_window")].as_slice()
        } else {
            &[("target", "window")]
        };
        for (&(name, window), site) in ends.iter().zip(&trace.sites) {
            aim(step, name, &site.aimed);
            step.insert(window.into(), window_of(site, true));
            if let Some((table, row)) = &site.row {
                let scroll =
                    json!({"tool": "scroll", "window": step[window], "target": table, "row": row});
                let step = scroll.as_object().cloned().unwrap_or_default();
                if self.entries.back().is_none_or(|last| last.step != step) {
                    self.push(Entry { step, ..Entry::default() });
                }
            }
        }
        // The focus may be elsewhere next time, and a password must not be typed there.
        if let Some(field) = trace.field.as_deref().filter(|_| tool.name == "type") {
            step.insert("target".into(), field.into());
        }
        if step.get("to_window") == step.get("window") {
            step.shift_remove("to_window");
        }
    }

    /// Leaves only the Enter that may have followed it.
    fn take_secret(&mut self, value: &mut Value, stem: &'static str) -> usize {
        let given = value.take();
        let given = given.as_str().unwrap_or_default();
        let own = given.trim_end_matches(['\r', '\n']);
        *value = given[own.len()..].into();
        let secret = Secret { stem, length: own.len(), hash: self.hasher.hash_one(own) };
        self.secrets.iter().position(|known| *known == secret).unwrap_or_else(|| {
            // Past the limit it is still a parameter, but is not looked for in the other steps.
            let length = if self.secrets.len() < MOST_SECRETS { secret.length } else { 0 };
            self.secrets.push(Secret { length, ..secret });
            self.secrets.len() - 1
        })
    }

    fn push(&mut self, mut entry: Entry) {
        entry.bytes = entry.step.values().map(|value| value.to_string().len()).sum();
        self.bytes += entry.bytes;
        self.entries.push_back(entry);
        while self.entries.len() > MOST_STEPS || self.bytes > MOST_BYTES / 2 {
            self.bytes -= self.entries.pop_front().map_or(0, |oldest| oldest.bytes);
            self.is_cut = true;
        }
    }
}
