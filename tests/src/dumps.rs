//! The stored dumps. To make a bug report's dump a test, save it in `fixtures/dumps`, with the
//! outline that it should give beside it as a `.txt` file.

use std::path::PathBuf;

use crate::TestDesktop;

/// Each dump's path, with its outline.
pub fn stored_dumps() -> Vec<(PathBuf, String)> {
    let files =
        TestDesktop::fixture("dumps").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let dumps = files.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
    dumps
        .map(|path| (path.clone(), std::fs::read_to_string(path.with_extension("txt")).unwrap()))
        .collect()
}
