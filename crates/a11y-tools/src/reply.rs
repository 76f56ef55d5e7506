//! What a tool gives back.

use std::fmt::Display;
use std::sync::Arc;

use a11y_core::Result;
use a11y_engine::{Mask, Outcome, Screenshot, Verdict, Via};
use serde::Serialize;
use serde_json::{Value, json};

pub struct Reply {
    pub text: String,
    /// Of an action.
    pub verdict: Option<(Verdict, Via)>,
    /// Those that were not saved in files.
    pub images: Vec<Image>,
    /// Made only if it is asked for, as most callers want the text alone.
    json: Box<dyn FnOnce() -> Value + Send>,
}

pub struct Image {
    pub mime_type: &'static str,
    pub bytes: Vec<u8>,
}

/// Masks every text in a result. `key` is the name of the field that it is in.
fn mask_json(value: &mut Value, key: &str, mask: &Mask) {
    match (value, key) {
        (_, "verdict" | "via" | "role" | "states" | "code" | "ref" | "kind" | "frame" | "path") => {
        }
        (Value::String(text), "summary" | "changes" | "change" | "lines" | "line" | "near") => {
            *text = mask.reply(text)
        }
        (Value::String(text), _) => *text = mask.text(text),
        (Value::Array(items), _) => items.iter_mut().for_each(|item| mask_json(item, key, mask)),
        (Value::Object(pairs), _) => {
            pairs.iter_mut().for_each(|(key, item)| mask_json(item, key, mask))
        }
        _ => {}
    }
}

impl Reply {
    pub(crate) fn masked(self, mask: Arc<Mask>) -> Self {
        if mask.is_empty() {
            return self;
        }
        let (text, own) = (mask.reply(&self.text), self.json);
        let json = Box::new(move || {
            let mut whole = own();
            mask_json(&mut whole, "", &mask);
            whole
        });
        Self { text, json, ..self }
    }

    pub(crate) fn of(result: impl Display + Serialize + Send + 'static) -> Self {
        let text = result.to_string();
        let json = Box::new(|| serde_json::to_value(result).unwrap_or_default());
        Self { text, verdict: None, images: Vec::new(), json }
    }

    pub fn of_action(outcome: Outcome) -> Self {
        Self::of_judged((outcome.verdict, outcome.via), outcome)
    }

    pub(crate) fn of_judged(
        verdict: (Verdict, Via),
        result: impl Display + Serialize + Send + 'static,
    ) -> Self {
        Self { verdict: Some(verdict), ..Self::of(result) }
    }

    pub(crate) fn of_picture(mut picture: Screenshot) -> Self {
        let image =
            Image { mime_type: picture.mime_type, bytes: std::mem::take(&mut picture.bytes) };
        let images = picture.path.is_none().then_some(image).into_iter().collect();
        Self { images, ..Self::of(picture) }
    }

    /// With a picture of the result. If there is none, the verdict stands.
    pub(crate) fn showing(mut self, picture: Result<Screenshot>) -> Self {
        let picture = picture.map_or_else(
            |error| Self { text: format!("no screenshot: {}", error.message()), ..Self::of(error) },
            Self::of_picture,
        );
        self.images.extend(picture.images);
        let (own, added) = (self.json, picture.json);
        let json = Box::new(|| {
            let mut whole = own();
            whole["screenshot"] = json!(added());
            whole
        });
        Self { text: format!("{}\n{}", self.text, picture.text), json, ..self }
    }

    pub(crate) fn is_dry_run(&self) -> bool {
        self.verdict.is_some_and(|(verdict, _)| verdict == Verdict::DryRun)
    }

    /// As the shell gives it.
    pub fn printed(self, as_json: bool) -> String {
        if as_json { self.into_json().to_string() } else { self.text }
    }

    pub fn into_json(self) -> Value {
        (self.json)()
    }
}
