//! Checks that input can reach a window. When it cannot, Windows drops it without an error.

use std::time::Duration;

use a11y_core::backend::UserPresence;
use a11y_core::text::quote_if_needed;
use a11y_core::{Code, Deadline, Error, Result};
use windows::Win32::Foundation::{ERROR_ACCESS_DENIED, HANDLE};
use windows::Win32::System::RemoteDesktop::*;
use windows::Win32::System::StationsAndDesktops::*;
use windows::Win32::System::SystemInformation::GetTickCount;
use windows::Win32::System::Threading::GetCurrentThreadId;
use windows::Win32::UI::Input::KeyboardAndMouse::{GetLastInputInfo, LASTINPUTINFO};
use windows::core::{Owned, PWSTR};

use crate::process::{self, Process};
use crate::system::{from_wide, os_error, struct_size};
use crate::window::Window;
use crate::{listing, wait};

const MEDIUM_INTEGRITY: u32 = 0x2000;
const HIGH_INTEGRITY: u32 = 0x3000;
const SYSTEM_INTEGRITY: u32 = 0x4000;
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(2);
const PING_TIMEOUT: Duration = Duration::from_millis(250);

/// The Windows session of the signed-in user.
pub(crate) struct Session;

impl UserPresence for Session {
    fn idle_time(&self, _: &Deadline) -> Result<Duration> {
        idle_time()
    }

    fn require_unlocked(&self, _: &Deadline) -> Result<()> {
        require_unlocked()
    }
}

/// Fails if the screen is locked, or the process has a higher integrity level than ours.
pub(crate) fn require_process(pid: u32) -> Result<()> {
    require_unlocked()?;
    if has_higher_rights(pid)? {
        let name = process::name(pid).unwrap_or_default();
        let message =
            format!("app={} pid={pid} runs with higher rights than a11y", quote_if_needed(&name));
        return Err(Error::new(Code::ElevationRequired, message));
    }
    Ok(())
}

pub(crate) fn has_higher_rights(pid: u32) -> Result<bool> {
    let own = own_integrity()?;
    Ok(match Process::open(pid).and_then(|process| process.integrity()) {
        Ok(level) => level > own,
        // Access is denied to processes of another user or of the system. A process that has exited
        // passes, and the caller reports it as stale.
        Err(error) => error.code() == ERROR_ACCESS_DENIED.to_hresult() && own < HIGH_INTEGRITY,
    })
}

pub(crate) fn require_window(window: Window) -> Result<()> {
    require_process(window.pid().ok_or_else(window_closed_error)?)
}

pub(crate) fn window_closed_error() -> Error {
    Error::new(Code::Stale, "the window has closed")
}

/// Fails if the window is hung, because input sent to it would take effect whenever it recovers,
/// long after our reply.
pub(crate) fn require_responsive(window: Window, deadline: &Deadline) -> Result<()> {
    let is_closed_or_responsive =
        || window.thread().is_none() || window.is_responsive(PING_TIMEOUT);
    if !wait::poll_until(&deadline.within(RESPONSE_TIMEOUT), is_closed_or_responsive) {
        deadline.check()?;
        let message = format!("{} does not answer", listing::display_name(Some(window)));
        return Err(Error::new(Code::NotResponding, message));
    }
    window.thread().map(drop).ok_or_else(window_closed_error)
}

fn own_integrity() -> Result<u32> {
    let own = Process::open(std::process::id()).and_then(|own| own.integrity());
    own.map_err(os_error("read the integrity level of a11y"))
}

pub(crate) fn describe_integrity() -> Result<String> {
    Ok(match own_integrity()? {
        SYSTEM_INTEGRITY.. => "system",
        HIGH_INTEGRITY.. => "high, so apps that run as an administrator can be operated",
        MEDIUM_INTEGRITY.. => "medium, so apps that run as an administrator cannot be operated",
        _ => "low, so most apps cannot be operated",
    }
    .into())
}

pub(crate) fn require_unlocked() -> Result<()> {
    // The first page of the lock screen is on the user's own desktop, so both checks are needed.
    if is_session_locked() {
        return Err(Error::new(Code::ScreenLocked, "the screen is locked or disconnected"));
    }
    if !has_input_desktop() {
        let message = "the screen is locked, or shows a security prompt";
        return Err(Error::new(Code::ScreenLocked, message));
    }
    Ok(())
}

fn desktop_name(desktop: HDESK) -> Option<String> {
    let mut name = [0u16; 256];
    let (length, buffer) = (size_of_val(&name) as u32, name.as_mut_ptr().cast());
    // SAFETY: the buffer is of the length given, in bytes.
    unsafe { GetUserObjectInformationW(HANDLE(desktop.0), UOI_NAME, Some(buffer), length, None) }
        .ok()?;
    Some(from_wide(&name))
}

fn has_input_desktop() -> bool {
    // SAFETY: neither call takes a pointer. We own the first handle, but not the second.
    let (input, own) = unsafe {
        let input = OpenInputDesktop(DESKTOP_CONTROL_FLAGS(0), false, DESKTOP_READOBJECTS);
        (input.map(|input| Owned::new(input)), GetThreadDesktop(GetCurrentThreadId()))
    };
    let (Ok(input), Ok(own)) = (input, own) else { return false };
    desktop_name(*input) == desktop_name(own)
}

fn is_session_locked() -> bool {
    let (mut buffer, mut length, session) = (PWSTR::null(), 0, WTS_CURRENT_SESSION);
    // SAFETY: on success the system has allocated `length` bytes. They are read only if they hold
    // the whole structure, which is plain numbers, and are then freed once.
    unsafe {
        if WTSQuerySessionInformationW(None, session, WTSSessionInfoEx, &mut buffer, &mut length)
            .is_err()
        {
            return false;
        }
        let info =
            (length >= struct_size::<WTSINFOEXW>()).then(|| buffer.0.cast::<WTSINFOEXW>().read());
        WTSFreeMemory(buffer.0.cast());
        info.is_some_and(|info| {
            let details = info.Data.WTSInfoExLevel1;
            info.Level == 1
                && (details.SessionFlags == WTS_SESSIONSTATE_LOCK as i32
                    || details.SessionState == WTSDisconnected)
        })
    }
}

/// The time since the last input in this session, including our own.
pub(crate) fn idle_time() -> Result<Duration> {
    let mut last = LASTINPUTINFO { cbSize: struct_size::<LASTINPUTINFO>(), dwTime: 0 };
    // SAFETY: `last` outlives the call, and its size field is set.
    unsafe { GetLastInputInfo(&raw mut last) }
        .ok()
        .map_err(os_error("tell when input last came"))?;
    // SAFETY: the call takes no arguments.
    Ok(Duration::from_millis(unsafe { GetTickCount() }.wrapping_sub(last.dwTime).into()))
}
