//! A dump is a window's raw platform tree, saved for a bug report. It can be replayed on any system.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::NativeWindow;

/// The contents of a dump file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dump {
    /// The version of the file's format.
    pub a11y_dump: u32,
    pub a11y_version: String,
    /// The name and version of the operating system.
    pub system: String,
    pub app: DumpedApp,
    pub text: DumpText,
    pub windows: Vec<NativeWindow>,
    pub tree: RawTree,
}

impl Dump {
    pub const FORMAT: u32 = 1;
    /// A larger file is neither written nor read.
    pub const MAX_BYTES: usize = 500 << 20;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DumpedApp {
    pub name: String,
    pub pid: u32,
    pub toolkit: String,
}

/// What a back end read from the accessibility API, before any translation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RawTree {
    pub api: Api,
    /// Empty if the system does not tell.
    pub app_version: String,
    /// Only the back end for `api` understands it.
    pub data: serde_json::Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    Atspi,
    Uia,
    Ax,
}

/// What a dump holds of the app's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DumpText {
    /// All but passwords and secrets.
    #[default]
    Kept,
    Masked,
}

type FindSecrets = dyn Fn(&str) -> Vec<Range<usize>> + Send + Sync;

/// Turns an app's text into what a dump may hold. Masking keeps a text's length, in characters and
/// in UTF-16 units, so offsets into it stay valid.
#[derive(Clone)]
pub struct TextFilter {
    text: DumpText,
    find_secrets: Arc<FindSecrets>,
}

/// Stands in a text for an element that is embedded there.
const EMBEDDED_OBJECT: char = '\u{fffc}';

fn mask_character(character: char) -> char {
    if character.len_utf16() == 1 { 'x' } else { '𝑥' }
}

impl TextFilter {
    /// `find_secrets` returns the byte ranges of the secrets in a text.
    pub fn new(
        text: DumpText,
        find_secrets: impl Fn(&str) -> Vec<Range<usize>> + Send + Sync + 'static,
    ) -> Self {
        Self { text, find_secrets: Arc::new(find_secrets) }
    }

    pub fn keeps_text(&self) -> bool {
        self.text == DumpText::Kept
    }

    pub fn apply(&self, text: &str) -> String {
        let secrets = (self.find_secrets)(text);
        let filter = |(at, character): (usize, char)| {
            let is_layout = character.is_whitespace() || character == EMBEDDED_OBJECT;
            let is_secret = secrets.iter().any(|secret| secret.contains(&at));
            if is_secret || !(is_layout || self.keeps_text()) {
                mask_character(character)
            } else {
                character
            }
        };
        text.char_indices().map(filter).collect()
    }

    /// Filters a number that the app shows, such as the value of a spin button.
    pub fn number(&self, number: f64) -> f64 {
        let is_secret = !(self.find_secrets)(&number.to_string()).is_empty();
        if self.keeps_text() && !is_secret { number } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masking_keeps_lengths_and_layout() {
        let filter = TextFilter::new(DumpText::Masked, |_| Vec::new());
        assert_eq!(filter.apply("Zoë 😀,\n\u{fffc}42"), "xxx 𝑥x\n\u{fffc}xx");
        assert_eq!(filter.number(42.0), 0.0);
    }

    #[test]
    fn a_secret_is_masked_with_its_spaces() {
        let find = |text: &str| text.find("é 1").map(|at| at..at + 4).into_iter().collect();
        let filter = TextFilter::new(DumpText::Kept, find);
        assert_eq!(filter.apply("pin é 1."), "pin xxx.");
        assert_eq!(filter.number(42.0), 42.0);
    }
}
