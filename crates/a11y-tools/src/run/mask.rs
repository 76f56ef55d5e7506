//! Keeping a run's secret parameters out of all that it tells, should an app show them.

use a11y_core::Error;
use a11y_core::text::quote;
use serde_json::Value;

use crate::flow::SHORTEST_SECRET;

/// Each way that a secret may be written, and what stands for it.
#[derive(Default)]
pub(super) struct Mask(Vec<(String, String)>);

impl Mask {
    pub(super) fn new(secrets: &[(String, String)]) -> Self {
        let forms = |(name, value): &(String, String)| {
            let quoted = quote(value);
            let escaped = &quoted[1..quoted.len() - 1];
            let in_cell = escaped.replace('|', r"\|").replace('[', r"\[");
            [in_cell, escaped.to_owned(), value.clone()].map(|form| (form, format!("${{{name}}}")))
        };
        Self(
            secrets
                .iter()
                .filter(|(_, value)| value.len() >= SHORTEST_SECRET)
                .flat_map(forms)
                .collect(),
        )
    }

    pub(super) fn text(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (secret, name)| text.replace(secret, name))
    }

    pub(super) fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(pairs) => pairs.values_mut().for_each(|item| self.json(item)),
            _ => {}
        }
    }

    pub(super) fn error(&self, error: Error) -> Error {
        error.rewritten(|text| self.text(text))
    }
}
