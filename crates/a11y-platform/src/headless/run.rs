//! Runs one command on a desktop of its own.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::{Error, Headless, Options};

/// How long a command that was told to stop may take to finish writing its files, while its desktop
/// still exists.
const STOP_TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Runs a command on a new headless desktop, and returns its exit status as a shell would report
/// it.
pub fn run(program: &OsString, arguments: &[OsString], options: &Options) -> Result<u8, Error> {
    let desktop = Headless::start(options)?;
    // The terminal delivers Ctrl+C to the command directly. If the command then exits, the desktop
    // ends too.
    let mut signals = Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGTERM])?;
    let mut command = (desktop.command(program).args(arguments).spawn())
        .map_err(|source| Error::Command { program: program.display().to_string(), source })?;
    let mut stop_requested_at = None::<Instant>;
    let code = loop {
        if let Some(status) = command.try_wait()? {
            break status.code().or(status.signal().map(|signal| 128 + signal));
        }
        match stop_requested_at {
            Some(at) if at.elapsed() > STOP_TIMEOUT => break Some(128 + SIGTERM),
            Some(_) => std::thread::sleep(POLL_INTERVAL),
            None if signals.wait().any(|signal| matches!(signal, SIGHUP | SIGTERM)) => {
                _ = kill_process(Pid::from_child(&command), Signal::TERM);
                stop_requested_at = Some(Instant::now());
            }
            None => {}
        }
    };
    Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
}
