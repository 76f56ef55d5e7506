//! What the text of a launch script reveals.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const MAX_SCRIPT_BYTES: u64 = 200_000;

/// `None` if the file is no script.
pub(super) fn start_of_script(path: &Path) -> Option<String> {
    let mut start = Vec::new();
    // Opening a pipe would block.
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    file.take(MAX_SCRIPT_BYTES).read_to_end(&mut start).ok()?;
    start.starts_with(b"#!").then(|| String::from_utf8_lossy(&start).into_owned())
}

/// The program that a script ends by running, if it names that by its whole path.
pub(super) fn final_program(script: &Path) -> Option<PathBuf> {
    let text = start_of_script(script)?;
    let last =
        text.lines().map(str::trim).rfind(|line| !line.is_empty() && !line.starts_with('#'))?;
    let program = shlex::split(last)?.into_iter().find(|word| word != "exec")?;
    Some(PathBuf::from(program)).filter(|program| program.is_absolute())
}
