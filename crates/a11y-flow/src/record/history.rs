//! A caller's actions so far, as the steps that would do them again.

use std::collections::VecDeque;
use std::path::is_separator;

use a11y_core::{Code, selector};
use a11y_engine::{Aimed, Effect, Folders, RecordedTarget, Recording, Target, Title};
use serde_json::{Value, json};

use super::file::MAX_BYTES;
use super::secrets::{self, Secrets};
use super::{MAX_STEPS, STEP_TIMEOUT_MS, key};
use crate::{Arguments, Tool};

/// They shape the reply, or hold for one picture.
const LEFT_OUT: [&str; 4] = ["quiet", "budget", "frame", "live"];
/// What else these change hangs on the size of the window, or on the pointer.
const WITH_NO_LASTING_EFFECT: [&str; 3] = ["scroll", "hover", "window"];

#[derive(Default)]
pub(crate) struct History {
    pub(super) entries: VecDeque<Entry>,
    bytes: usize,
    /// Whether earlier ones have made way.
    pub(super) is_cut: bool,
    pub(crate) secrets: Secrets,
}

#[derive(Default)]
pub(super) struct Entry {
    /// Empty for an action that failed.
    pub(super) step: Arguments,
    pub(super) remark: Option<String>,
    /// The argument that held one, which is left with what followed it, and which one it was.
    pub(super) secret: Option<(&'static str, usize)>,
    /// The app's text that its expectation was made of.
    pub(super) seen: String,
    /// The process that it acted on.
    pub(super) pid: Option<u32>,
    bytes: usize,
}

impl Entry {
    /// Leaves only the Enter that may have followed it.
    fn take_secret(&mut self, name: &'static str, stem: &'static str, secrets: &mut Secrets) {
        let given = self.step[name].take();
        let given = given.as_str().unwrap_or_default();
        let own = given.trim_end_matches(['\r', '\n']);
        self.step[name] = given[own.len()..].into();
        self.secret = Some((name, secrets.note(own, stem)));
    }
}

fn text<'a>(step: &'a Arguments, name: &str) -> Option<&'a str> {
    step.get(name)?.as_str().filter(|text| !text.trim().is_empty())
}

fn is_ref(text: &str) -> bool {
    matches!(text.parse(), Ok(Target::Ref(_)))
}

fn window_of(site: &RecordedTarget, with_title: bool) -> Value {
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
fn lasting_wait(step: &mut Arguments, site: Option<&RecordedTarget>) -> Option<()> {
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

impl History {
    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// A password is one even if it was refused, and may turn up in another step.
    pub(crate) fn note_attempt(&mut self, tool: &Tool, arguments: &Arguments, trace: &Recording) {
        if let Some((name, stem)) = secrets::argument(tool.name, arguments, trace.secrecy) {
            self.secrets
                .note(text(arguments, name).unwrap_or_default().trim_end_matches('\n'), stem);
        }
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
        trace: Recording,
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
            "open" => {
                for secret in secrets::in_command(&step) {
                    self.secrets.note(secret, secrets::PASSWORD);
                }
                step.values_mut().for_each(|value| from_home(value, folders))
            }
            _ => self.place(tool, &mut step, &trace),
        }
        if let Some(path) = step.get_mut("path").filter(|_| tool.name == "choose_file") {
            from_home(path, folders);
        }
        let is_lasting = !WITH_NO_LASTING_EFFECT.contains(&tool.name);
        let expectation = match trace.effect.filter(|_| text(&step, "expect").is_none()) {
            Some(Effect::Opened(selector)) => Some(("expect", selector.into())),
            Some(Effect::Closed(selector)) => Some((key::EXPECT_GONE, selector.into())),
            Some(Effect::Shown(selector) | Effect::Message(selector)) if is_lasting => {
                Some(("expect", selector.into()))
            }
            Some(Effect::Changed) if is_lasting => Some((key::EXPECT_CHANGE, true.into())),
            _ => None,
        };
        step.extend(expectation.map(|(name, value)| (name.to_owned(), value)));
        step.extend(trace.was_confirmed.then(|| (crate::CONFIRM.into(), true.into())));
        if trace.has_no_window_left
            && (step.contains_key(key::EXPECT_GONE) || step.contains_key(key::EXPECT_CHANGE))
        {
            step.insert(key::MAY_EXIT.into(), true.into());
        }
        if let Some(stem) = secrets::pasted(tool.name, &step, trace.secrecy)
            && let Some(copied) = self
                .entries
                .iter_mut()
                .rfind(|entry| text(&entry.step, key::TOOL) == Some("clipboard"))
            && copied.secret.is_none()
        {
            copied.take_secret("text", stem, &mut self.secrets);
        }
        let (secret, pid) = (
            secrets::argument(tool.name, &step, trace.secrecy),
            trace.sites.first().filter(|_| tool.mutates).map(|site| site.pid),
        );
        let mut entry = Entry { step, seen: trace.seen, pid, ..Entry::default() };
        if let Some((name, stem)) = secret {
            entry.take_secret(name, stem, &mut self.secrets);
        }
        self.push(entry);
    }

    fn place(&mut self, tool: &Tool, step: &mut Arguments, trace: &Recording) {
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

    fn push(&mut self, mut entry: Entry) {
        entry.bytes = entry.step.values().map(|value| value.to_string().len()).sum();
        self.bytes += entry.bytes;
        self.entries.push_back(entry);
        while self.entries.len() > MAX_STEPS || self.bytes > MAX_BYTES / 2 {
            self.bytes -= self.entries.pop_front().map_or(0, |oldest| oldest.bytes);
            self.is_cut = true;
        }
    }
}
