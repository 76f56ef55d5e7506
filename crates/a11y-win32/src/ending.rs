//! Identifies and ends processes.

use std::collections::HashMap;

use a11y_core::backend::{ProcessId, ProcessKind, Processes};
use a11y_core::{Code, Error, Result};
use windows::Win32::Foundation::ERROR_INVALID_PARAMETER;
use windows::Win32::System::Threading::{OpenProcess, PROCESS_TERMINATE, TerminateProcess};
use windows::Win32::UI::WindowsAndMessaging::GetShellWindow;
use windows::core::Owned;

use crate::process::{self, Process};
use crate::window::Window;

/// Explorer shows folders too, but in the process that has the taskbar and the desktop.
const DESKTOP_PROGRAMS: [&str; 15] = [
    "csrss",
    "ctfmon",
    "dwm",
    "explorer",
    "lockapp",
    "logonui",
    "searchapp",
    "searchhost",
    "searchui",
    "shellexperiencehost",
    "shellhost",
    "sihost",
    "startmenuexperiencehost",
    "textinputhost",
    "winlogon",
];
/// The frame of every Store app, and the hosts of consoles. A console's host need not be an ancestor
/// of what runs in it, so any of them may be the caller's.
const RELAY_PROGRAMS: [&str; 4] =
    ["applicationframehost", "conhost", "openconsole", "windowsterminal"];

pub(crate) struct SystemProcesses;

fn access_error(pid: u32, error: &windows::core::Error) -> Error {
    Error::new(Code::ElevationRequired, format!("cannot end process {pid}: {error}"))
}

/// Opens the process that has this pid, unless it has ended.
fn open_running(pid: u32) -> Result<Option<(Process, ProcessId)>> {
    let process = match Process::open(pid) {
        Ok(process) if process.exit_code().is_none() => process,
        Err(error) if error.code() != ERROR_INVALID_PARAMETER.to_hresult() => {
            return Err(access_error(pid, &error));
        }
        _ => return Ok(None),
    };
    let unknown =
        || Error::new(Code::Unsupported, format!("cannot tell when process {pid} started"));
    let start_time = process.start_time().ok_or_else(unknown)?;
    Ok(Some((process, ProcessId { pid, start_time })))
}

impl Processes for SystemProcesses {
    fn identify(&self, pid: u32) -> Result<Option<ProcessId>> {
        Ok(open_running(pid)?.map(|(_, id)| id))
    }

    fn kind(&self, ProcessId { pid, .. }: ProcessId) -> ProcessKind {
        let name = process::name(pid).unwrap_or_default();
        // SAFETY: the call takes no arguments.
        let shell = Window::of(unsafe { GetShellWindow() }).and_then(Window::pid);
        if shell == Some(pid) || DESKTOP_PROGRAMS.contains(&&*name) {
            ProcessKind::Desktop
        } else if RELAY_PROGRAMS.contains(&&*name) {
            ProcessKind::Relay
        } else {
            ProcessKind::App
        }
    }

    fn parents(&self) -> HashMap<u32, u32> {
        process::parents()
    }

    fn kill(&self, id: ProcessId) -> Result<()> {
        // While this handle is open, the pid cannot pass to another process.
        let Some((held, _)) = open_running(id.pid)?.filter(|(_, now)| *now == id) else {
            return Ok(());
        };
        // SAFETY: the calls take no pointers, and we own the handle that the first returns.
        let killed = unsafe {
            OpenProcess(PROCESS_TERMINATE, false, id.pid)
                .and_then(|handle| TerminateProcess(*Owned::new(handle), 1))
        };
        match killed {
            // A process that has ended meanwhile cannot be terminated either.
            Err(error) if held.exit_code().is_none() => Err(access_error(id.pid, &error)),
            _ => Ok(()),
        }
    }
}
