//! From any command's [`Output`] to its reply, as text and JSON or as the struct that the library returns.

use std::convert::identity;
use std::fmt;
use std::sync::Arc;

use a11y_core::{CallId, Code, Error, Result};
use serde::Serialize;
use serde_json::Value;

use crate::render::app_output::{AppOutput, render_app_output};
use crate::render::capture::{Recognition, Screenshot, render_ocr, render_screenshot};
use crate::render::content::{Exported, WholeText, render_export, render_text};
use crate::render::desktop::{
    Apps, ClipboardText, Diagnosis, Opened, render_apps, render_clipboard, render_doctor,
    render_open,
};
use crate::render::dump::render_dump;
use crate::render::events::{Polled, Watching, render_poll, render_watch};
use crate::render::outcome::{Outcome, render_action};
use crate::render::pick::{Picked, render_pick};
use crate::render::reading::{Reading, render_read};
use crate::render::tree::{
    Asserted, Listing, Matches, Waited, render_assertion, render_find, render_tree, render_wait,
};
use crate::report::action::{Verdict, Via};
use crate::report::any::{Output, Report};
use crate::report::capture::ScreenshotReport;
use crate::report::elements::{ElementTree, Table};
use crate::secrets::mask::Mask;

/// A reply as the MCP server and the `a11y` command give it.
pub struct Reply {
    pub text: String,
    /// None for a command that only reads.
    pub verdict: Option<(Verdict, Via)>,
    /// The pictures that were not saved in files.
    pub images: Vec<Image>,
    /// Its id in the audit log.
    pub call_id: Option<CallId>,
    /// It is made only on request, as most callers want the text alone.
    json: Box<dyn FnOnce() -> Value + Send>,
}

pub struct Image {
    pub mime_type: &'static str,
    pub bytes: Vec<u8>,
}

impl From<Output> for Reply {
    fn from(output: Output) -> Self {
        let verdict = output.verdict();
        let reply = match output {
            Output::Apps(report) => Self::new(render_apps(report)),
            Output::Doctor(report) => Self::new(render_doctor(report)),
            Output::Tree(report) => Self::new(render_tree(report)),
            Output::Find(report) => Self::new(render_find(report)),
            Output::Picked(report) => Self::new(render_pick(report)),
            Output::Read(report) => Self::new(render_read(report)),
            Output::Wait(report) => Self::new(render_wait(report)),
            Output::Asserted(subject) => {
                Self::new(render_assertion(format!("{subject} shows the outline")))
            }
            Output::Expected(summary) => Self::new(render_assertion(summary)),
            Output::Elements(tree) => Self::new(tree),
            Output::Table(table) => Self::new(table),
            Output::Text(text) => Self::new(render_text(text)),
            Output::Exported(report) => Self::new(render_export(report)),
            Output::Watching(report) => Self::new(render_watch(report)),
            Output::Polled(report) => Self::new(render_poll(report)),
            Output::Screenshot(report) => Self::of_screenshot(report),
            Output::Ocr(report) => Self::new(render_ocr(report)),
            Output::Dumped(report) => Self::new(render_dump(report)),
            Output::Action(report) => Self::new(render_action(report)),
            Output::Opened(report) => Self::new(render_open(report)),
            Output::AppOutput(report) => Self::new(render_app_output(report)),
            Output::Clipboard(report) => Self::new(render_clipboard(report)),
        };
        Self { verdict, ..reply }
    }
}

impl Reply {
    /// `result` gives both the text and the JSON.
    pub fn new(result: impl fmt::Display + Serialize + Send + 'static) -> Self {
        let text = result.to_string();
        let json = Box::new(|| serde_json::to_value(result).unwrap_or_default());
        Self { text, verdict: None, images: Vec::new(), call_id: None, json }
    }

    pub fn of_report(report: Report) -> Result<Self> {
        Ok(Self::from(report.result?).with_screenshot(report.screenshot))
    }

    #[must_use]
    pub fn with_verdict(self, verdict: Verdict, via: Via) -> Self {
        Self { verdict: Some((verdict, via)), ..self }
    }

    /// Adds lines to the text, and `notes` to the JSON.
    #[must_use]
    pub fn with_notes(self, notes: Vec<String>) -> Self {
        if notes.is_empty() {
            return self;
        }
        let (text, own_json) = (format!("{}\n{}", self.text, notes.join("\n")), self.json);
        let json = Box::new(|| {
            let mut whole = own_json();
            whole["notes"] = notes.into();
            whole
        });
        Self { text, json, ..self }
    }

    fn of_screenshot(report: ScreenshotReport) -> Self {
        let mut screenshot = render_screenshot(report);
        let image =
            Image { mime_type: screenshot.mime_type, bytes: std::mem::take(&mut screenshot.bytes) };
        let images = if screenshot.path.is_none() { vec![image] } else { Vec::new() };
        Self { images, ..Self::new(screenshot) }
    }

    /// Adds a picture of the result. If none could be taken, the reply says so and its verdict stands.
    pub(crate) fn with_screenshot(mut self, screenshot: Option<Result<ScreenshotReport>>) -> Self {
        let added = match screenshot {
            None => return self,
            Some(Ok(report)) => Self::of_screenshot(report),
            Some(Err(error)) => {
                Self { text: format!("no screenshot: {}", error.message()), ..Self::new(error) }
            }
        };
        self.images.extend(added.images);
        let (own_json, added_json) = (self.json, added.json);
        let json = Box::new(|| {
            let mut whole = own_json();
            whole["screenshot"] = added_json();
            whole
        });
        Self { text: format!("{}\n{}", self.text, added.text), json, ..self }
    }

    pub fn masked(self, mask: Arc<Mask>) -> Self {
        if mask.is_empty() {
            return self;
        }
        let text = mask.reply(&self.text);
        let unmasked = self.json;
        let json = Box::new(move || {
            let mut whole = unmasked();
            mask_json(&mut whole, "", &mask);
            whole
        });
        Self { text, json, ..self }
    }

    /// What the shell prints.
    pub fn printed(self, as_json: bool) -> String {
        if as_json { self.into_json().to_string() } else { self.text }
    }

    pub fn into_json(self) -> Value {
        let mut whole = (self.json)();
        if let Some((fields, id)) = whole.as_object_mut().zip(self.call_id) {
            fields.insert("call_id".to_owned(), id.to_string().into());
        }
        whole
    }
}

/// Masks every text in `value`, which is in the field `key`.
fn mask_json(value: &mut Value, key: &str, mask: &Mask) {
    match (value, key) {
        (_, "verdict" | "via" | "role" | "states" | "code" | "ref" | "kind" | "frame" | "path") => {
        }
        (
            Value::String(text),
            "summary" | "changes" | "change" | "lines" | "line" | "near" | "outline",
        ) => *text = mask.reply(text),
        (Value::String(text), _) => *text = mask.text(text),
        (Value::Array(items), _) => items.iter_mut().for_each(|item| mask_json(item, key, mask)),
        (Value::Object(pairs), _) => {
            pairs.iter_mut().for_each(|(key, item)| mask_json(item, key, mask))
        }
        _ => {}
    }
}

/// A reply struct, which is made from one kind of [`Output`].
pub trait FromOutput: Sized {
    /// None for another kind of output.
    fn from_output(output: Output) -> Option<Self>;
}

impl Report {
    /// The command's result as the struct that the library returns.
    pub fn render<T: FromOutput>(self) -> Result<T> {
        T::from_output(self.result?)
            .ok_or_else(|| Error::new(Code::Internal, "a command gave the wrong kind of report"))
    }
}

macro_rules! from_output {
    ($($variant:ident => $reply:ident by $render:ident,)*) => {$(
        #[doc(hidden)]
        impl FromOutput for $reply {
            fn from_output(output: Output) -> Option<Self> {
                match output {
                    Output::$variant(report) => Some($render(report)),
                    _ => None,
                }
            }
        }
    )*};
}

from_output! {
    Apps => Apps by render_apps,
    Doctor => Diagnosis by render_doctor,
    Tree => Listing by render_tree,
    Table => Table by identity,
    Text => WholeText by render_text,
    Exported => Exported by render_export,
    Elements => ElementTree by identity,
    Expected => Asserted by render_assertion,
    Find => Matches by render_find,
    Picked => Picked by render_pick,
    Read => Reading by render_read,
    Wait => Waited by render_wait,
    Watching => Watching by render_watch,
    Polled => Polled by render_poll,
    Screenshot => Screenshot by render_screenshot,
    Ocr => Recognition by render_ocr,
    Action => Outcome by render_action,
    Opened => Opened by render_open,
    AppOutput => AppOutput by render_app_output,
    Clipboard => ClipboardText by render_clipboard,
}

macro_rules! display_lines {
    ($($reply:ty),*) => {$(
        impl fmt::Display for $reply {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.lines.join("\n"))
            }
        }
    )*};
}

display_lines!(
    Apps,
    ClipboardText,
    Diagnosis,
    Exported,
    Listing,
    Matches,
    Picked,
    Reading,
    Recognition,
    Screenshot,
    Waited
);
