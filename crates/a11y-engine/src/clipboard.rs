//! `clipboard`.

use std::fmt;

use a11y_core::backend::Clip;
use a11y_core::text::{clip, counted, quote, word};
use a11y_core::{Code, Error, Result};
use serde::Serialize;

use crate::act::MAX_TEXT_BYTES;
use crate::{Call, Outcome, USUAL_WAIT, Verdict, Via};

/// Characters that a reply prints.
const MOST_SHOWN: usize = 100_000;

#[derive(Clone, Debug, Serialize)]
pub struct Clipped {
    /// None if the clipboard is empty, or holds something else or a password.
    pub text: Option<String>,
    #[serde(skip)]
    line: String,
}

impl fmt::Display for Clipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.line)
    }
}

impl Call<'_> {
    pub fn read_clipboard(&self) -> Result<Clipped> {
        self.require_writable("use the clipboard")?;
        // A paste under way has borrowed it.
        let _turn = self.take_clipboard(USUAL_WAIT)?;
        let (text, line) = match self.engine.backends.clipboard.read(&self.deadline)? {
            Clip::Empty => (None, "the clipboard is empty".to_owned()),
            Clip::Secret => (None, "the clipboard holds a password, which is not read".to_owned()),
            Clip::Other(formats) => {
                let formats: Vec<_> = formats.iter().take(10).map(|format| word(format)).collect();
                (None, format!("the clipboard holds no text, only: {}", formats.join(", ")))
            }
            Clip::Text(text) => {
                let (length, start) = (text.chars().count(), clip(&text, MOST_SHOWN));
                let part = if length > MOST_SHOWN {
                    format!(", of which the first {MOST_SHOWN} are")
                } else {
                    String::new()
                };
                let line = format!(
                    "the clipboard holds {}{part}: {}",
                    counted(length, "character"),
                    quote(start)
                );
                (Some(text), line)
            }
        };
        Ok(Clipped { text, line })
    }

    pub fn write_clipboard(&self, text: &str) -> Result<Outcome> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(Error::invalid(format!("text is longer than {MAX_TEXT_BYTES} bytes")));
        }
        self.admit()?;
        if self.settings().dry_run {
            return Ok(Outcome::of_dry_run("write the clipboard"));
        }
        let _turn = self.take_clipboard(USUAL_WAIT)?;
        let clipboard = &self.engine.backends.clipboard;
        clipboard.write(text, &self.deadline)?;
        if clipboard.read(&self.deadline).map_err(Error::after_sending)?
            != Clip::Text(text.to_owned())
        {
            return Err(Error::new(
                Code::Mismatch,
                "the clipboard holds something else: another app has changed it",
            ));
        }
        let summary = format!("the clipboard holds {}", counted(text.chars().count(), "character"));
        Ok(Outcome {
            verdict: Verdict::Verified,
            summary,
            via: Via::Action,
            element: None,
            changes: Vec::new(),
        })
    }
}
