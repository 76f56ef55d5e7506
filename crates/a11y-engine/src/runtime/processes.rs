//! How processes are related, and which of them a caller knows to be apps.

use std::collections::{HashMap, VecDeque};

use a11y_core::backend::{App, ProcessId, Processes};
use a11y_core::{Code, Error, Result};

use crate::runtime::call::Call;

const MAX_KNOWN: usize = 1000;

/// Who has started a process, as far as one caller is concerned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Starter {
    ThisCaller,
    Other,
}

#[derive(Clone)]
pub(crate) struct AppProcess {
    pub(crate) app: App,
    pub(crate) id: ProcessId,
    pub(crate) starter: Starter,
}

/// The apps that a caller has started or tried to quit, newest first. The desktop may stop listing
/// one that has no window left.
#[derive(Default)]
pub(crate) struct KnownProcesses(VecDeque<AppProcess>);

impl KnownProcesses {
    pub(crate) fn add(&mut self, process: AppProcess) {
        self.0.retain(|known| known.id.pid != process.id.pid);
        self.0.push_front(process);
        self.0.truncate(MAX_KNOWN);
    }

    /// The process may have ended, and another may have its pid.
    pub(crate) fn last_with_pid(&self, pid: u32) -> Option<AppProcess> {
        self.0.iter().find(|known| known.id.pid == pid).cloned()
    }
}

pub(crate) fn processes<'a>(call: &Call<'a>) -> Result<&'a dyn Processes> {
    let missing = || Error::new(Code::Unsupported, "this desktop has no processes to end");
    call.backends.processes.as_deref().ok_or_else(missing)
}

pub(crate) fn has_ended(call: &Call, process: ProcessId) -> Result<bool> {
    Ok(processes(call)?.identify(process.pid)? != Some(process))
}

/// Who is whose parent, at one moment.
pub(crate) struct Family<'a> {
    processes: &'a dyn Processes,
    parents: HashMap<u32, u32>,
}

impl<'a> Family<'a> {
    pub(crate) fn read(call: &Call<'a>) -> Result<Self> {
        let processes = processes(call)?;
        Ok(Self { processes, parents: processes.parents() })
    }

    fn identify(&self, pid: u32) -> Option<ProcessId> {
        self.processes.identify(pid).ok().flatten()
    }

    /// The process, its parent and so on.
    pub(crate) fn lineage(&self, pid: u32) -> Vec<u32> {
        let parent = |&child: &u32| {
            let parent = *self.parents.get(&child)?;
            // A process that is younger than its child has only been given the parent's pid.
            let is_younger = (self.identify(parent).zip(self.identify(child)))
                .is_some_and(|(parent, child)| parent.start_time > child.start_time);
            (!is_younger).then_some(parent)
        };
        std::iter::successors(Some(pid), parent).take(self.parents.len() + 1).collect()
    }

    /// The processes that a11y or its caller would end with, or lose their terminal with.
    pub(crate) fn hosts(&self, call: &Call) -> Vec<u32> {
        let running = std::iter::once(std::process::id()).chain(call.profile.remote_pid);
        running.flat_map(|pid| self.lineage(pid)).collect()
    }

    /// All that an app which a11y launched has started, even through a process that has ended since.
    pub(crate) fn offspring(&self, app: ProcessId) -> Vec<ProcessId> {
        let lineage = self.lineage(app.pid);
        let mut found = vec![app];
        let add = |found: &mut Vec<ProcessId>, pid: u32, parent: ProcessId| {
            let process = self.identify(pid).filter(|process| {
                process.start_time >= parent.start_time
                    && !lineage.contains(&pid)
                    && !found.contains(process)
            });
            found.extend(process);
        };
        for pid in self.processes.launched_with(app) {
            add(&mut found, pid, app);
        }
        let mut next = 0;
        while let Some(&parent) = found.get(next) {
            for (&pid, _) in self.parents.iter().filter(|(_, of)| **of == parent.pid) {
                add(&mut found, pid, parent);
            }
            next += 1;
        }
        found.split_off(1)
    }
}
