//! Text that a command writes into an app. No error here quotes it, as it may be a password.

use std::time::Duration;

use a11y_core::{Error, Result};

pub(crate) const MAX_TEXT_BYTES: usize = 1 << 20;
pub(crate) const MAX_TYPED_CHARS: usize = 20_000;

#[derive(Clone, Debug)]
pub enum TextSource {
    Literal(String),
    /// The name of a secret in the config file.
    Secret(String),
}

#[derive(Clone, Copy, Debug)]
pub enum Typing {
    /// With this delay after each key.
    Keys(Duration),
    Paste,
}

impl Typing {
    /// The text as it is to be typed.
    pub(crate) fn prepare(self, text: &str) -> Result<String> {
        let text = normalize_text(text, "text")?;
        if matches!(self, Self::Keys(_)) {
            check_typable(&text)?;
        }
        if text.is_empty() {
            return Err(
                Error::invalid("text is empty").with_hint("to clear a field, set it to \"\"")
            );
        }
        Ok(text)
    }
}

/// The text with Unix line ends. `argument` names it in an error.
pub(crate) fn normalize_text(text: &str, argument: &str) -> Result<String> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Error::invalid(format!("{argument} is longer than {MAX_TEXT_BYTES} bytes")));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if let Some(at) = text.chars().position(|c| c.is_control() && !matches!(c, '\n' | '\t')) {
        let message = format!("character {} of {argument} is a control character", at + 1);
        return Err(Error::invalid(message).with_hint("press such keys with key"));
    }
    Ok(text)
}

pub(crate) fn check_typable(text: &str) -> Result<()> {
    if text.chars().count() > MAX_TYPED_CHARS {
        return Err(Error::invalid(format!(
            "at most {MAX_TYPED_CHARS} characters can be typed in one call"
        )));
    }
    Ok(())
}
