//! The reply of `dump`.

use std::fmt;

use a11y_core::backend::DumpText;
use a11y_core::text::pluralize;
use serde::Serialize;

use crate::render::label::quote_path;
use crate::report::dump::DumpReport;

#[derive(Serialize)]
pub(crate) struct Dumped {
    path: String,
    bytes: usize,
    text: DumpText,
    lines: Vec<String>,
}

impl fmt::Display for Dumped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines.join("\n"))
    }
}

pub(crate) fn render_dump(report: DumpReport) -> Dumped {
    let DumpReport { path, bytes, app, windows, omitted_windows, text } = report;
    let mut lines = vec![format!(
        "saved {} of {app} in {} ({})",
        pluralize(windows, "window"),
        quote_path(&path),
        pluralize(bytes, "byte")
    )];
    if omitted_windows > 0 {
        let count = pluralize(omitted_windows, "window");
        lines.push(format!("not read: {count}, denied by the settings or not answering"));
    }
    lines.push(
        match text {
            DumpText::Kept => {
                "it holds the app's text, hidden text too, except in password fields; --no-text masks it all"
            }
            DumpText::Masked => "all text is masked, except for its lengths and the app's name",
        }
        .to_owned(),
    );
    Dumped { path: path.to_string_lossy().into_owned(), bytes, text, lines }
}
