//! Tells which processes were started on a private desktop.
//!
//! A variable cannot tell: any process may be given a copy, and Chromium overwrites its own. Ancestry
//! cannot either, as several processes start apps there. So the mark is a random value of the limit on
//! resident memory, which Linux does not enforce, which only a child inherits, and which `/proc` shows.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use a11y_core::backend::Environment;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

const VARIABLE: &str = "A11Y_HEADLESS_MARK";
const HIGHEST: u64 = 1 << 61;
/// A shell saves and restores the limit in these units.
const UNIT: u64 = 1024;

#[derive(Clone, Copy)]
pub(super) struct Mark(u64);

/// `None` is the highest that this process may have.
fn set_limit(current: Option<u64>) -> io::Result<()> {
    let maximum = getrlimit(Resource::Rss).maximum;
    Ok(setrlimit(Resource::Rss, Rlimit { current: current.or(maximum), maximum })?)
}

#[allow(unsafe_code)]
fn start_with_limit(command: &mut Command, limit: Option<u64>) {
    // SAFETY: The closure only makes two system calls. It allocates nothing, and takes no lock.
    unsafe { command.pre_exec(move || set_limit(limit)) };
}

impl Mark {
    pub(super) fn random() -> io::Result<Self> {
        let random = getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?;
        // Some programs size their caches by the limit, so it stays in the upper half of what is allowed.
        let half = getrlimit(Resource::Rss).maximum.unwrap_or(HIGHEST).min(HIGHEST) / UNIT / 2;
        Ok(Self((half + random % half.max(1)) * UNIT))
    }

    pub(super) fn of(environment: &Environment) -> Option<Self> {
        environment.text(VARIABLE)?.parse().ok().map(Self)
    }

    /// Marks every command that is created from `environment`.
    pub(super) fn add_to(self, environment: &mut Environment) {
        environment.set(VARIABLE, self.0.to_string());
        environment.prepare_commands_with(|environment, command| {
            start_with_limit(command, Self::of(environment).map(|mark| mark.0));
        });
    }

    /// Keeps a command from inheriting the mark of the desktop that this process is on.
    pub(super) fn remove_from(command: &mut Command) {
        start_with_limit(command, None);
    }

    /// A pattern with which `grep` finds it in `/proc/PID/limits`.
    pub(super) fn pattern(self) -> String {
        format!("^Max resident set  *{} ", self.0)
    }

    pub(super) fn is_on(self, pid: u32) -> bool {
        let limits = std::fs::read_to_string(format!("/proc/{pid}/limits")).unwrap_or_default();
        let limit = limits.lines().find_map(|line| line.strip_prefix("Max resident set"));
        limit.and_then(|limit| limit.split_whitespace().next()?.parse().ok()) == Some(self.0)
    }
}

/// An a11y process that was only given a desktop's variables must end with it too, as must its daemon and
/// the apps that it opens.
pub(crate) fn join_current_desktop() {
    if let Some(mark) = Mark::of(&Environment::default()) {
        _ = set_limit(Some(mark.0));
    }
}
