//! The account that a process runs under, and the console or shell that it runs in.

use std::io;

use windows::Win32::System::Console::GetConsoleWindow;
use windows::Win32::System::RemoteDesktop::ProcessIdToSessionId;

use crate::process::{Process, parents};

/// A process's user, session and integrity level. Processes with the same account gain no
/// privileges by acting through each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    /// A SID, as in `S-1-5-21-…`.
    pub user: String,
    pub session: u32,
    pub integrity: u32,
}

impl Account {
    pub fn of(pid: u32) -> io::Result<Self> {
        let process = Process::open(pid)?;
        let mut session = 0;
        // SAFETY: `session` outlives the call.
        unsafe { ProcessIdToSessionId(pid, &raw mut session) }?;
        Ok(Self { user: process.user()?, session, integrity: process.integrity()? })
    }
}

/// An id shared by all processes attached to this console, or `None` if this process has no
/// console window.
pub fn console_id() -> Option<usize> {
    // SAFETY: the call takes no arguments.
    Some(unsafe { GetConsoleWindow() }.0 as usize).filter(|&window| window != 0)
}

/// The pid and start time of the process that started this one, or `None` if it has ended or cannot
/// be opened. The time tells it from a later process with the same pid.
pub fn parent_id() -> Option<(u32, u64)> {
    let start_of = |pid| Process::open(pid).ok()?.start_time();
    let own = std::process::id();
    let parent = *parents().get(&own)?;
    let started = start_of(parent)?;
    // A process that is younger than this one has only taken over the parent's pid.
    (started <= start_of(own)?).then_some((parent, started))
}
