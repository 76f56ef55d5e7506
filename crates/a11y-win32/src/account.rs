//! Whose a process is.

use std::io;

use windows::Win32::System::Console::GetConsoleWindow;
use windows::Win32::System::RemoteDesktop::ProcessIdToSessionId;

use crate::process::Process;

/// Processes of the same one can do nothing through each other that they could not do themselves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    /// A SID, as in `S-1-5-21-…`.
    pub user: String,
    pub session: u32,
    pub integrity: u32,
}

impl Account {
    pub fn of(pid: u32) -> io::Result<Self> {
        let (process, mut session) = (Process::open(pid)?, 0);
        // SAFETY: `session` outlives the call.
        unsafe { ProcessIdToSessionId(pid, &raw mut session) }?;
        Ok(Self { user: process.user()?, session, integrity: process.integrity()? })
    }
}

/// The same for all the processes of one console. None if this one has none.
pub fn console() -> Option<usize> {
    // SAFETY: it takes nothing.
    Some(unsafe { GetConsoleWindow() }.0 as usize).filter(|&window| window != 0)
}
