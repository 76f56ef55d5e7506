//! `clipboard`.

use std::fmt;
use std::ops::Range;

use a11y_core::backend::ClipboardContent;
use a11y_core::text::{characters, clip, pluralize, quote, word};
use a11y_core::{Code, Error, Result};
use serde::Serialize;

use crate::input::operation::MAX_TEXT_BYTES;
use crate::{Call, DEFAULT_WAIT, Outcome, Verdict, Via};

/// Bytes of text that a reply prints.
const MAX_PRINTED: usize = 20_000;
/// Characters that a result holds.
const MAX_READ: usize = 1_000_000;

#[derive(Clone, Debug, Serialize)]
pub struct Clipped {
    /// None if the clipboard is empty, or holds something else or a password.
    pub text: Option<String>,
    /// The number of characters in the whole of its text.
    pub length: Option<usize>,
    #[serde(skip)]
    pub(crate) line: String,
}

impl fmt::Display for Clipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.line)
    }
}

/// `asked` is the part of a text of `length` characters that begins at `start`.
fn describe(asked: &str, start: usize, length: usize) -> String {
    let printed = &asked[..asked.floor_char_boundary(MAX_PRINTED)];
    let (holds, end) = (pluralize(length, "character"), start + printed.chars().count());
    if start == 0 && end == length {
        return format!("the clipboard holds {holds}: {}", quote(printed));
    }
    let rest = (end < length)
        .then(|| format!("\n… {} more: clipboard with range {}:{length}", length - end, end + 1));
    format!(
        "the clipboard holds {holds}; from {}: {}{}",
        start + 1,
        quote(printed),
        rest.unwrap_or_default()
    )
}

impl Call<'_> {
    /// `range` counts characters from 0.
    pub fn read_clipboard(&self, range: Range<usize>) -> Result<Clipped> {
        self.require_writable("use the clipboard")?;
        // A paste under way has borrowed it.
        let _turn = self.take_clipboard(DEFAULT_WAIT)?;
        let mut length = None;
        let (text, line) = match self.engine.backends.clipboard.read(&self.deadline)? {
            ClipboardContent::Empty => (None, "the clipboard is empty".to_owned()),
            ClipboardContent::Secret => {
                (None, "the clipboard holds a password, which is not read".to_owned())
            }
            ClipboardContent::Other(formats) => {
                let formats: Vec<_> = formats.iter().take(10).map(|format| word(format)).collect();
                (None, format!("the clipboard holds no text, only: {}", formats.join(", ")))
            }
            ClipboardContent::Text(own) => {
                // A part of a secret at the edge of the range could be too short to be found later.
                let text = self.mask().text(&own);
                let remark = if own == text { "" } else { "\nthat is with a secret in it masked" };
                let count = *length.insert(text.chars().count());
                let asked = clip(characters(&text, range.clone()), MAX_READ);
                (Some(asked.to_owned()), describe(asked, range.start, count) + remark)
            }
        };
        Ok(Clipped { text, length, line })
    }

    pub fn write_clipboard(&self, text: &str) -> Result<Outcome> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(Error::invalid(format!("text is longer than {MAX_TEXT_BYTES} bytes")));
        }
        self.admit()?;
        if self.settings().dry_run {
            return Ok(Outcome::of_dry_run("write the clipboard"));
        }
        let _turn = self.take_clipboard(DEFAULT_WAIT)?;
        let clipboard = &self.engine.backends.clipboard;
        clipboard.write(text, &self.deadline)?;
        self.engine.secrets.note_copied(text);
        if clipboard.read(&self.deadline).map_err(Error::after_sending)?
            != ClipboardContent::Text(text.to_owned())
        {
            return Err(Error::new(
                Code::Mismatch,
                "the clipboard holds something else: another app has changed it",
            ));
        }
        let summary =
            format!("the clipboard holds {}", pluralize(text.chars().count(), "character"));
        Ok(Outcome {
            verdict: Verdict::Verified,
            summary,
            via: Via::Action,
            element: None,
            changes: Vec::new(),
        })
    }
}
