//! A launched process, and how to recognize its windows.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use a11y_core::backend::{Exit, Launch, Origin};
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Result};

use super::find::Handler;
use crate::process::{self, Process};

/// Programs that run other programs, so that their names do not identify an app.
const INTERPRETERS: [&str; 11] = [
    "cmd",
    "powershell",
    "pwsh",
    "rundll32",
    "wscript",
    "py",
    "python",
    "pythonw",
    "node",
    "java",
    "javaw",
];
/// Pairs of a program and an unrelated process that shows its window.
const DELEGATES: [(&str, &str); 7] = [
    ("calc", "calculatorapp"),
    ("calc", "calculator"),
    ("cmd", "windowsterminal"),
    ("powershell", "windowsterminal"),
    ("pwsh", "windowsterminal"),
    ("wt", "windowsterminal"),
    ("control", "explorer"),
];
/// Windows counts time from 1601, in units of 100 nanoseconds.
const UNIX_EPOCH_TICKS: u64 = 116_444_736_000_000_000;
/// A process that is older than this when the system returns it was already running.
const MAX_NEW_PROCESS_AGE: Duration = Duration::from_secs(5);

pub(super) struct StartedProcess {
    /// `None` if the system passed the request to a process that was already running.
    process: Option<Process>,
    names: Vec<String>,
    /// The id of the packaged app that is expected.
    app_id: Option<String>,
    pub(super) file_name: Option<String>,
    pub(super) has_url: bool,
}

fn is_new(process: &Process) -> bool {
    let since_1970 =
        |ticks: u64| Duration::from_micros(ticks.saturating_sub(UNIX_EPOCH_TICKS) / 10);
    let age = |ticks| SystemTime::now().duration_since(UNIX_EPOCH + since_1970(ticks)).ok();
    process.start_time().and_then(age).is_none_or(|age| age < MAX_NEW_PROCESS_AGE)
}

impl StartedProcess {
    pub(super) fn new(process: Option<Process>, expected: Option<Handler>) -> Self {
        let own_name = process.as_ref().and_then(Process::name);
        let names = expected.iter().map(Handler::name).chain(own_name).collect();
        let app_id = match expected {
            Some(Handler::Package(id)) => Some(id),
            _ => None,
        };
        Self { process: process.filter(is_new), names, app_id, file_name: None, has_url: false }
    }

    /// Whether a process with this name and package id runs the expected app.
    fn is_expected(&self, shown_by: &str, app_id: impl Fn() -> Option<String>) -> bool {
        let is_match = |name: &String| {
            (name == shown_by && !INTERPRETERS.contains(&shown_by))
                || DELEGATES.contains(&(name, shown_by))
        };
        let has_id = |wanted: &String| app_id().is_some_and(|id| id.eq_ignore_ascii_case(wanted));
        self.names.iter().any(is_match) || self.app_id.as_ref().is_some_and(has_id)
    }
}

impl Launch for StartedProcess {
    fn created_window(&self, window: &Origin) -> bool {
        let (Some(launched), Some(pid)) = (&self.process, window.pid) else { return false };
        if pid == launched.pid() {
            return true;
        }
        let parents = process::parents();
        let ancestors = std::iter::successors(Some(pid), |pid| parents.get(pid).copied());
        // A process that is older than ours cannot descend from it. Its parent is an earlier
        // process with the same pid.
        let is_younger = |&pid: &u32| {
            pid == launched.pid()
                || Process::open(pid)
                    .is_ok_and(|process| process.start_time() >= launched.start_time())
        };
        ancestors.take(parents.len()).take_while(is_younger).any(|pid| pid == launched.pid())
    }

    fn matches_program(&self, window: &Origin) -> bool {
        let app_id = || Process::open(window.pid?).ok()?.app_id();
        // Explorer also owns the taskbar.
        !window.is_shell && self.is_expected(&window.app_name, app_id)
    }

    fn outcome(&self) -> Option<Result<()>> {
        let code = self.process.as_ref().map_or(Some(0), Process::exit_code)?;
        let name = self.names.first().map_or("the program", String::as_str);
        // Explorer passes every folder to the desktop's process, and then exits with code 1.
        if code == 0 || name == "explorer" {
            return Some(Ok(()));
        }
        let message =
            format!("{} showed no window, and ended with exit code {code}", quote_short(name));
        Some(Err(Error::new(Code::NotFound, message).with_hint("mend that, then open it again")))
    }

    fn exit(&self) -> Option<Exit> {
        let code = self.process.as_ref()?.exit_code()?;
        Some(Exit {
            is_success: code == 0,
            status: format!("exit code {code}"),
            output: Vec::new(),
        })
    }

    fn file_name(&self) -> Option<&str> {
        self.file_name.as_deref()
    }

    fn has_url(&self) -> bool {
        self.has_url
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::find;

    /// The id is from trycua/cua, `libs/cua-driver/rust/Skills/cua-driver/WINDOWS.md`.
    #[test]
    fn a_packaged_app_is_known_by_its_id_and_not_by_its_name() {
        let id =
            "windows.immersivecontrolpanel_cw5n1h2txyewy!Microsoft.Windows.ImmersiveControlPanel";
        let started = StartedProcess::new(None, find::handler("ms-settings"));
        assert!(started.is_expected("systemsettings", || Some(id.into())));
        assert!(
            !started.is_expected("photos", || Some(
                "Microsoft.Windows.Photos_8wekyb3d8bbwe!App".into()
            ))
        );
    }
}
