//! The account that a process runs under.

use std::io;

use windows::Win32::System::Console::GetConsoleWindow;
use windows::Win32::System::RemoteDesktop::ProcessIdToSessionId;

use crate::process::Process;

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
/// console.
pub fn console_id() -> Option<usize> {
    // SAFETY: the call takes no arguments.
    Some(unsafe { GetConsoleWindow() }.0 as usize).filter(|&window| window != 0)
}
