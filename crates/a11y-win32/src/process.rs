//! Information about other processes.

use std::collections::HashMap;
use std::path::Path;

use windows::Win32::Foundation::{FILETIME, HANDLE, HLOCAL, WAIT_OBJECT_0};
use windows::Win32::Security::*;
use windows::Win32::Storage::Packaging::Appx::GetApplicationUserModelId;
use windows::Win32::System::Diagnostics::ToolHelp::*;
use windows::Win32::System::Threading::*;
use windows::core::{Owned, PWSTR, Result};

use crate::system::{from_wide, struct_size};

/// An open process handle. While it is held, the system does not reuse the pid.
pub(crate) struct Process(Owned<HANDLE>);

// SAFETY: a process handle can be used and closed on any thread.
unsafe impl Send for Process {}

/// A program's file name, in lower case and without its extension.
pub(crate) fn stem(program: impl AsRef<Path>) -> String {
    program.as_ref().file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(crate) fn name(pid: u32) -> Option<String> {
    Process::open(pid).ok()?.name()
}

impl Process {
    /// Opens a process with only the rights that an elevated process also grants.
    pub(crate) fn open(pid: u32) -> Result<Self> {
        let rights = PROCESS_QUERY_LIMITED_INFORMATION;
        // SAFETY: the call takes no pointers, and we own the handle that it returns.
        unsafe {
            let handle = OpenProcess(rights | PROCESS_SYNCHRONIZE, false, pid);
            Ok(Self::adopt(handle.or_else(|_| OpenProcess(rights, false, pid))?))
        }
    }

    /// # Safety
    /// `handle` is an open process handle that nothing else will close.
    pub(crate) unsafe fn adopt(handle: HANDLE) -> Self {
        // SAFETY: the caller guarantees this.
        Self(unsafe { Owned::new(handle) })
    }

    pub(crate) fn pid(&self) -> u32 {
        // SAFETY: the handle is open.
        unsafe { GetProcessId(*self.0) }
    }

    pub(crate) fn name(&self) -> Option<String> {
        self.path().map(stem)
    }

    pub(crate) fn path(&self) -> Option<String> {
        let mut path = [0; 2048];
        let (mut length, buffer) = (path.len() as u32, PWSTR(path.as_mut_ptr()));
        // SAFETY: the handle is open, and the buffer is of the length given.
        unsafe { QueryFullProcessImageNameW(*self.0, PROCESS_NAME_WIN32, buffer, &raw mut length) }
            .ok()?;
        Some(from_wide(&path))
    }

    /// The application user model id, which only a packaged app has.
    pub(crate) fn app_id(&self) -> Option<String> {
        let mut id = [0; 256];
        let (mut length, buffer) = (id.len() as u32, Some(PWSTR(id.as_mut_ptr())));
        // SAFETY: the handle is open, and the buffer is of the length given.
        let status = unsafe { GetApplicationUserModelId(*self.0, &raw mut length, buffer) };
        status.is_ok().then(|| from_wide(&id))
    }

    /// Returns `None` while the process is running.
    pub(crate) fn exit_code(&self) -> Option<u32> {
        let mut code = 0;
        // SAFETY: the handle is open, and `code` outlives the call.
        let has_ended = unsafe {
            WaitForSingleObject(*self.0, 0) == WAIT_OBJECT_0
                && GetExitCodeProcess(*self.0, &raw mut code).is_ok()
        };
        has_ended.then_some(code)
    }

    pub(crate) fn start_time(&self) -> Option<u64> {
        let mut times = [FILETIME::default(); 4];
        let [start, end, kernel, user] = &mut times;
        // SAFETY: the handle is open, and the times outlive the call.
        unsafe { GetProcessTimes(*self.0, start, end, kernel, user) }.ok()?;
        Some(u64::from(start.dwHighDateTime) << 32 | u64::from(start.dwLowDateTime))
    }

    /// Calls `read` with the SID at the start of one class of the process's token information.
    fn with_sid<T>(
        &self,
        class: TOKEN_INFORMATION_CLASS,
        read: impl FnOnce(PSID) -> Result<T>,
    ) -> Result<T> {
        let mut token = Owned::<HANDLE>::default();
        // SAFETY: the handle is open, and `token` takes ownership of the new handle.
        unsafe { OpenProcessToken(*self.0, TOKEN_QUERY, &mut *token) }?;
        // The buffer is aligned for the entry, and has room for the longest SID after it.
        let (mut buffer, mut used) = ([0u64; 16], 0);
        let (entry, length) = (buffer.as_mut_ptr(), size_of_val(&buffer) as u32);
        // SAFETY: the buffer is of the length given. On success both a user and a label start with
        // an entry that points at a valid SID in the same buffer.
        read(unsafe {
            GetTokenInformation(*token, class, Some(entry.cast()), length, &mut used)?;
            (*entry.cast::<SID_AND_ATTRIBUTES>()).Sid
        })
    }

    /// The last part of the process's mandatory label: 0x2000 is medium, and 0x3000 is high.
    pub(crate) fn integrity(&self) -> Result<u32> {
        // SAFETY: the SID is valid, and a label's SID has at least one sub-authority.
        self.with_sid(TokenIntegrityLevel, |sid| unsafe {
            let last = u32::from(*GetSidSubAuthorityCount(sid)).saturating_sub(1);
            Ok(*GetSidSubAuthority(sid, last))
        })
    }

    pub(crate) fn user(&self) -> Result<String> {
        // SAFETY: the SID is valid. The new string is NUL-terminated, and we own it.
        self.with_sid(TokenUser, |sid| unsafe {
            let mut text = PWSTR::null();
            Authorization::ConvertSidToStringSidW(sid, &raw mut text)?;
            let _freed = Owned::new(HLOCAL(text.0.cast()));
            Ok(from_wide(text.as_wide()))
        })
    }
}

/// Maps each pid to its parent's. A parent may have exited, and its pid may have been reused.
pub(crate) fn parents() -> HashMap<u32, u32> {
    let mut parents = HashMap::new();
    let mut entry =
        PROCESSENTRY32W { dwSize: struct_size::<PROCESSENTRY32W>(), ..Default::default() };
    // SAFETY: we own the snapshot, and `entry` has its size field set and outlives each call.
    unsafe {
        let Ok(snapshot) = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0) else { return parents };
        let snapshot = Owned::new(snapshot);
        let mut read = Process32FirstW(*snapshot, &raw mut entry);
        while read.is_ok() {
            parents.insert(entry.th32ProcessID, entry.th32ParentProcessID);
            read = Process32NextW(*snapshot, &raw mut entry);
        }
    }
    parents
}
