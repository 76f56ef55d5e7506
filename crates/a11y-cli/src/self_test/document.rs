//! One scratch file. The editor may also have the user's own files open, so each call identifies its
//! window by the file's name, and fails if the title no longer contains that name.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use a11y_core::Result;
use a11y_core::text::{pluralize, quote_short};
use serde_json::{Value, json};

use super::tools::{Tools, mismatch, new_code, scratch_error};

/// Without a byte order mark, some editors would read the file in the system's code page.
const BYTE_ORDER_MARK: char = '\u{feff}';
/// An editor may ignore Save while it is busy, as with writing a draft.
const SAVE_AGAIN_AFTER: Duration = Duration::from_secs(3);

pub(super) struct Document<'a> {
    pub(super) tools: Tools<'a>,
    /// The file's name, without its extension.
    pub(super) name: String,
    pub(super) path: PathBuf,
    /// The file's first text. Every later one starts with it, and no text of the user's does.
    pub(super) heading: String,
    /// Save had to be pressed a second time. The first press may have been lost, so the row says it.
    pub(super) was_saved_again: Cell<bool>,
}

/// Removes what editors add to a text or change in it.
pub(super) fn normalized(text: &str) -> String {
    text.trim_start_matches(BYTE_ORDER_MARK).trim_end().replace("\r\n", "\n").replace('\r', "\n")
}

impl<'a> Document<'a> {
    pub(super) fn create(tools: &Tools<'a>, folder: &Path, name: String) -> Result<Self> {
        let path = folder.join(format!("{name}.txt"));
        let heading = format!("Quick brown fox {}", new_code());
        std::fs::write(&path, format!("{BYTE_ORDER_MARK}{heading}")).map_err(scratch_error)?;
        Ok(Self { tools: tools.clone(), name, path, heading, was_saved_again: Cell::new(false) })
    }

    /// The selector of the field that holds its text.
    pub(super) fn textbox(&self) -> String {
        format!("textbox[value*='{}']", self.heading)
    }

    pub(super) fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        self.tools.call_on(&self.name, tool, arguments)
    }

    pub(super) fn press(&self, keys: &str) -> Result<()> {
        self.call("key", json!({"keys": keys})).map(drop)
    }

    pub(super) fn type_text(&self, text: &str) -> Result<()> {
        self.call("type", json!({"text": text})).map(drop)
    }

    /// The heading, followed by `rest`.
    pub(super) fn text_with(&self, rest: &str) -> String {
        format!("{} {rest}", self.heading)
    }

    /// Types [`Self::text_with`] over all of the text.
    pub(super) fn retype(&self, rest: &str) -> Result<()> {
        self.press("Cmd+A")?;
        self.type_text(&self.text_with(rest))
    }

    /// Saves the file, and waits until what follows the heading passes `test`.
    pub(super) fn save_and_check(&self, test: impl Fn(&str) -> bool) -> Result<()> {
        let read = || std::fs::read(&self.path).unwrap_or_default();
        let before = read();
        self.press("Cmd+S")?;
        let mut second_try = Some(self.tools.deadline(SAVE_AGAIN_AFTER));
        self.tools.eventually(|| {
            let bytes = read();
            if bytes == before && second_try.take_if(|wait| wait.is_expired()).is_some() {
                self.was_saved_again.set(true);
                self.press("Cmd+S")?;
            }
            let text = normalized(&String::from_utf8_lossy(&bytes));
            // A paste that goes wrong could bring the user's clipboard into a public report.
            let held = match text.strip_prefix(&self.heading) {
                Some(rest) if test(rest.strip_prefix(' ').unwrap_or(rest)) => return Ok(()),
                Some(rest) => format!("{} after its first words", quote_short(rest)),
                None => pluralize(text.chars().count(), "other character"),
            };
            Err(mismatch(format!("the saved file holds {held}")))
        })
    }

    /// Saves the file, and waits until it holds exactly [`Self::text_with`].
    pub(super) fn save_and_expect(&self, rest: &str) -> Result<()> {
        self.save_and_check(|saved| saved == rest)
    }
}
