//! The processes that `open` has started, so that a caller can learn how an app has ended and what
//! it has written.

use std::collections::VecDeque;

use a11y_core::backend::{Exit, Launch};
use a11y_core::{Code, Error, Result};
use parking_lot::Mutex;

use crate::report::app_output::{AppEnd, AppOutputReport};
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;

/// Each launch holds a file open.
const MAX_LAUNCHES: usize = 64;
const MAX_OUTPUT_BYTES: usize = 1 << 20;
const MAX_TRACED_BYTES: usize = 8000;

/// How the process that was started relates to the app whose window `open` took.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    /// It is the app, or a wrapper that runs as long as the app does.
    Runs,
    /// It started the app and ended. The app writes to the same output, but has another status.
    Detached,
}

struct Entry {
    /// The process of the window, which need not be the one that was started.
    pid: u32,
    launch: Box<dyn Launch>,
    relation: Relation,
    /// How many bytes of its output a trace has been given.
    traced_bytes: u64,
}

impl Entry {
    fn exit(&self) -> Option<Exit> {
        (self.relation == Relation::Runs).then(|| self.launch.exit())?
    }
}

#[derive(Default)]
pub(crate) struct Launches(Mutex<VecDeque<Entry>>);

impl Launches {
    pub(crate) fn add(&self, pid: u32, launch: Box<dyn Launch>, relation: Relation) {
        let mut all = self.0.lock();
        if all.len() >= MAX_LAUNCHES {
            let ended = all.iter().position(|entry| entry.exit().is_some());
            all.remove(ended.unwrap_or(0));
        }
        all.push_back(Entry { pid, launch, relation, traced_bytes: 0 });
    }

    fn with_entry<T>(&self, pid: u32, read: impl FnOnce(&Entry) -> T) -> Option<T> {
        self.0.lock().iter().rfind(|entry| entry.pid == pid).map(read)
    }

    /// Whether [`Self::exit_of`] will tell how the app has ended.
    pub(crate) fn contains(&self, pid: u32) -> bool {
        self.with_entry(pid, |entry| entry.relation) == Some(Relation::Runs)
    }

    pub(crate) fn exit_of(&self, pid: u32) -> Option<Exit> {
        self.with_entry(pid, Entry::exit)?
    }

    /// The end of what the apps have written since this was last called.
    pub(crate) fn take_new_output(&self) -> String {
        let mut all = String::new();
        for entry in self.0.lock().iter_mut() {
            let Ok(tail) = entry.launch.output(MAX_TRACED_BYTES) else { continue };
            let total = tail.skipped_bytes + tail.text.len() as u64;
            let traced = std::mem::replace(&mut entry.traced_bytes, total);
            if tail.skipped_bytes > traced {
                all += &format!("… {} bytes are left out\n", tail.skipped_bytes - traced);
            }
            let start = traced.saturating_sub(tail.skipped_bytes) as usize;
            all += &tail.text[tail.text.floor_char_boundary(start)..];
        }
        all
    }

    pub(crate) fn output_of(&self, reader: &Reader, pid: u32) -> Result<AppOutputReport> {
        let not_opened = || {
            let message =
                format!("pid {pid} is not one of the last {MAX_LAUNCHES} apps that open started");
            Error::new(Code::NotFound, message)
                .with_hint("give the pid of an app that was not running before open")
        };
        reader.call.require_enabled()?;
        // The end is looked at first, so that the output of an app that has ended is complete.
        let end = match self.with_entry(pid, |entry| entry.relation).ok_or_else(not_opened)? {
            Relation::Runs => self.exit_of(pid).map(|exit| AppEnd::Status(exit.status)),
            Relation::Detached => {
                let is_listed = DesktopState::read(reader)?.apps.iter().any(|app| app.pid == pid);
                (!is_listed).then_some(AppEnd::Unknown)
            }
        };
        let output = self.with_entry(pid, |entry| entry.launch.output(MAX_OUTPUT_BYTES));
        Ok(AppOutputReport { output: output.ok_or_else(not_opened)??, end })
    }
}
