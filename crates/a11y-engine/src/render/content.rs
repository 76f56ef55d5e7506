//! The replies with all of an element's content, as a text or in a file.

use std::fmt;

use a11y_core::text::{pluralize, quote};
use serde::Serialize;

use crate::render::label::quote_path;
use crate::report::read::{ExportReport, ExportedUnit};

/// All that an element shows.
#[derive(Clone, Debug, Serialize)]
pub struct WholeText {
    pub text: String,
}

impl fmt::Display for WholeText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quote(&self.text))
    }
}

pub(crate) fn render_text(text: String) -> WholeText {
    WholeText { text }
}

/// A table or a text that was written to a file whole.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Exported {
    /// The file.
    pub path: std::path::PathBuf,
    /// How many rows a table has, without its header.
    pub rows: Option<usize>,
    /// How many characters a text has.
    pub length: Option<usize>,
    #[serde(skip)]
    pub(crate) lines: Vec<String>,
}

pub(crate) fn render_export(report: ExportReport) -> Exported {
    let ExportReport { element, path, unit, count, escaped, hidden_rows } = report;
    let is_table = unit == ExportedUnit::Row;
    let amount = pluralize(count, if is_table { "row" } else { "character" });
    let mut lines = vec![format!("saved {amount} of {element} in {}", quote_path(&path))];
    if escaped > 0 {
        let cells = pluralize(escaped, "cell");
        lines.push(format!("{cells} that a spreadsheet would take for a formula got a leading '"));
    }
    if hidden_rows > 0 {
        lines.push(format!("left out: {}", pluralize(hidden_rows, "hidden row")));
    }
    Exported { path, rows: is_table.then_some(count), length: (!is_table).then_some(count), lines }
}
