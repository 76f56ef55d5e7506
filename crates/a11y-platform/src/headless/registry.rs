//! The list of this user's private desktops, through which a second command reaches or ends one.
//!
//! Each has a file under its name. Its watchdog removes that file last, and holds the name until then.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use a11y_core::backend::{Environment, ProcessId, Processes};
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};

use super::Error;
use super::mark::Mark;
use crate::desktops::DesktopInfo;
use crate::linux_processes::Procfs;
use crate::private::lasting_folder;

const EXTENSION: &str = "desktop";
/// How long apps get to save their settings and cookies while their display still exists.
const APP_EXIT_TIMEOUT: Duration = Duration::from_secs(5);
const STOP_TIMEOUT: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) info: DesktopInfo,
    /// Its pid and its start time.
    watchdog: (u32, u64),
    servers: Vec<u32>,
    variables: BTreeMap<String, Option<OsString>>,
}

fn path_of(name: &str) -> io::Result<PathBuf> {
    Ok(lasting_folder()?.join(format!("{name}.{EXTENSION}")))
}

fn signal(pid: u32, signal: Signal) {
    if let Some(pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) {
        // A process that has been suspended would not act on it.
        _ = kill_process(pid, signal).and_then(|()| kill_process(pid, Signal::CONT));
    }
}

/// Chromium takes SIGTERM for the end of the session, and hurries out without saving its newest cookies.
fn exit_signal_for(pid: u32) -> Signal {
    let program = fs::read_link(format!("/proc/{pid}/exe")).unwrap_or_default();
    if program.with_file_name("resources.pak").is_file() { Signal::INT } else { Signal::TERM }
}

impl Entry {
    pub(super) fn new(
        info: DesktopInfo,
        environment: &Environment,
        processes: &super::Processes,
    ) -> Self {
        let pid = processes.watchdog_pid();
        let start_time = Procfs.identify(pid).ok().flatten().map_or(0, |it| it.start_time);
        let own = |(name, value): (&std::ffi::OsStr, Option<&std::ffi::OsStr>)| {
            (name.display().to_string(), value.map(Into::into))
        };
        Self {
            info,
            watchdog: (pid, start_time),
            servers: processes.server_pids(),
            variables: environment.changes().map(own).collect(),
        }
    }

    fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path).ok()?).ok().filter(Self::is_running)
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::read(&path_of(name).ok()?)
    }

    /// In the order of their names.
    pub(crate) fn all() -> io::Result<Vec<Self>> {
        let paths = lasting_folder()?.read_dir()?.flatten().map(|file| file.path());
        let paths = paths.filter(|path| path.extension().is_some_and(|end| end == EXTENSION));
        let mut all: Vec<_> = paths.filter_map(|path| Self::read(&path)).collect();
        all.sort_by(|a, b| a.info.name.cmp(&b.info.name));
        Ok(all)
    }

    /// Fails if a running desktop has this name or this kept home folder.
    pub(super) fn require_free(name: &str, kept_home: Option<&Path>) -> Result<(), Error> {
        if Self::named(name).is_some() {
            return Err(Error::NameTaken(name.to_owned()));
        }
        // A browser would hand its windows to its instance on the other desktop.
        let others = if kept_home.is_some() { Self::all()? } else { Vec::new() };
        match others.into_iter().find(|other| Some(&*other.info.home) == kept_home) {
            Some(other) => Err(Error::HomeTaken(other.info.name)),
            None => Ok(()),
        }
    }

    /// Returns the file that is to be removed at the end.
    pub(super) fn add(&self, kept_home: Option<&Path>) -> Result<PathBuf, Error> {
        let (folder, path) = (lasting_folder()?, path_of(&self.info.name)?);
        let lock = File::open(&folder)?;
        lock.lock()?;
        Self::require_free(&self.info.name, kept_home)?;
        let file = tempfile::NamedTempFile::new_in(folder)?;
        fs::write(&file, serde_json::to_vec(self).map_err(io::Error::other)?)?;
        file.persist(&path).map_err(io::Error::from)?;
        Ok(path)
    }

    pub(crate) fn is_running(&self) -> bool {
        let (pid, start_time) = self.watchdog;
        Procfs.identify(pid).ok().flatten() == Some(ProcessId { pid, start_time })
    }

    pub(crate) fn environment(&self) -> Environment {
        let mut environment = Environment::default();
        for (name, value) in &self.variables {
            match value {
                Some(value) => environment.set(name, value),
                None => environment.remove(name),
            }
        }
        if let Some(mark) = Mark::of(&environment) {
            mark.add_to(&mut environment);
        }
        environment
    }

    /// Ends the apps before their display. Only the first process of each is told, as a browser whose helpers
    /// end first loses its newest cookies.
    pub(super) fn end_apps(&self) {
        let Some(mark) = Mark::of(&self.environment()) else { return };
        let (started, mut told) = (Instant::now(), HashSet::new());
        while started.elapsed() < APP_EXIT_TIMEOUT {
            let parents = Procfs.parents();
            let ancestors = |pid| std::iter::successors(Some(pid), |pid| parents.get(pid).copied());
            let own: Vec<_> = ancestors(std::process::id()).take(parents.len()).collect();
            let is_app = |pid: &u32| {
                mark.is_on(*pid)
                    && !own.contains(pid)
                    && !ancestors(*pid).take(parents.len()).any(|it| self.servers.contains(&it))
                    && Procfs.identify(*pid).is_ok_and(|process| process.is_some())
                    && Procfs::is_app(*pid)
            };
            let apps: HashSet<_> = parents.keys().copied().filter(is_app).collect();
            if apps.is_empty() {
                return;
            }
            let first = apps.iter().filter(|pid| !apps.contains(&parents[pid]));
            first
                .filter(|&&pid| told.insert(pid))
                .for_each(|&pid| signal(pid, exit_signal_for(pid)));
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Returns once all its processes have ended.
    pub(crate) fn stop(&self) -> Result<(), Error> {
        self.end_apps();
        let started = Instant::now();
        if self.is_running() {
            signal(self.watchdog.0, Signal::TERM);
        }
        while self.is_running() {
            if started.elapsed() > STOP_TIMEOUT {
                return Err(Error::NotStopped(self.info.name.clone()));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }
}
