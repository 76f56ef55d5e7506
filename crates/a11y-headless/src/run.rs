//! Runs one command on a desktop of its own.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::{Error, Headless, Options};

/// Returns the command's exit status as a shell would give it.
pub fn run(program: &OsString, arguments: &[OsString], options: &Options) -> Result<u8, Error> {
    let desktop = Headless::start(options)?;
    // Ctrl+C is for the command. If that ends it, the desktop ends too.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::new(AtomicBool::new(false)))?;
    let status = desktop.command(program).args(arguments).status();
    let status = status
        .map_err(|source| Error::Command { program: program.display().to_string(), source })?;
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
}
