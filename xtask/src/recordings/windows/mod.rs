//! Converts public recordings of UI Automation trees into dumps.

mod axe;
mod builder;
mod chromium;

use std::path::Path;

use a11y_core::backend::Dump;
use anyhow::Result;

/// Returns `None` if the file is in none of these formats.
pub(super) fn convert(path: &Path, bytes: &[u8]) -> Option<Result<Dump>> {
    let name = path.file_name()?.to_str()?;
    let root = match path.extension()?.to_str()? {
        "snapshot" | "hier" => axe::parse(bytes),
        "a11ytest" => axe::parse_archive(path),
        _ if name.ends_with("-expected-uia-win.txt") => {
            chromium::parse(&String::from_utf8_lossy(bytes))
        }
        _ => return None,
    };
    Some(root.map(builder::dump))
}

#[cfg(test)]
fn outline(name: &str, recording: &str) -> Result<String> {
    super::outline(convert(Path::new(name), recording.as_bytes()).expect("its format is known")?)
}
