//! Converts public recordings of macOS trees into dumps.

mod aerospace;
mod builder;
mod chromium;
mod macapptree;

use std::path::Path;

use a11y_core::backend::Dump;
use anyhow::Result;

/// Returns `None` if the file is in none of these formats, or has no tree.
pub(super) fn convert(path: &Path, bytes: &[u8]) -> Option<Result<Dump>> {
    let (name, text) = (path.file_name()?.to_str()?, std::str::from_utf8(bytes).ok()?);
    if name.ends_with("-expected-mac.txt") {
        chromium::convert(text).transpose()
    } else if name.ends_with(".json5") && text.contains("\"Aero.") {
        aerospace::convert(text).transpose()
    } else if name.ends_with(".json") && text.contains("\"absolute_position\"") {
        Some(macapptree::convert(text))
    } else {
        None
    }
}

/// The outline that a recording gives.
#[cfg(test)]
fn outline(name: &str, recording: &str) -> Result<String> {
    let dump = convert(Path::new(name), recording.as_bytes()).expect("its format is known")?;
    super::outline(dump)
}
