//! The back-end trait for watching and ending apps' processes.

use std::collections::HashMap;

use super::Delivery;
use crate::Result;

/// One process. The system reuses a pid, but not together with the same start time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProcessId {
    pub pid: u32,
    /// In a unit of the system's own. A process that started later has no smaller one.
    pub start_time: u64,
}

/// What else would end with a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProcessKind {
    /// Nothing else.
    App,
    /// A part of the desktop, such as its shell, its window manager or a portal.
    Desktop,
    /// Other programs' windows, which it shows or forwards for them.
    Relay,
}

pub trait Processes: Send + Sync {
    /// The process that has this pid now. One that has ended and awaits its parent does not count.
    fn identify(&self, pid: u32) -> Result<Option<ProcessId>>;

    fn kind(&self, process: ProcessId) -> ProcessKind;

    /// Maps each pid to its parent's. A parent may have ended, and its pid may have been reused.
    fn parents(&self) -> HashMap<u32, u32>;

    /// The pids that come from the same launch as a process that a11y has started, whoever their
    /// parent is by now.
    fn launched_with(&self, _: ProcessId) -> Vec<u32> {
        Vec::new()
    }

    /// Whether any of its threads is running, waiting for a processor or waiting for the disk.
    /// None if the system does not say.
    fn is_busy(&self, _pid: u32) -> Option<bool> {
        None
    }

    /// Sends the system's own request to quit. It is refused where there is no such thing.
    fn request_quit(&self, _: ProcessId) -> Result<Delivery> {
        Ok(Delivery::Refused)
    }

    /// Kills the process unless it has ended, and never another that has its pid. It does not wait.
    fn kill(&self, process: ProcessId) -> Result<()>;
}
