//! Listing displays, and finding the one that a window is on.

use a11y_core::backend::Display;
use a11y_core::{Code, Error, Result};
use windows::Win32::Foundation::{LPARAM, RECT};
use windows::Win32::Graphics::Gdi::*;
use windows::Win32::UI::HiDpi::{GetDpiForMonitor, MDT_EFFECTIVE_DPI};
use windows::Win32::UI::WindowsAndMessaging::{MONITORINFOF_PRIMARY, USER_DEFAULT_SCREEN_DPI};
use windows::core::BOOL;

use crate::dpi;
use crate::system::{from_wide, rect, struct_size};
use crate::window::Window;

unsafe extern "system" fn collect(monitor: HMONITOR, _: HDC, _: *mut RECT, into: LPARAM) -> BOOL {
    // SAFETY: `list` passes a `Vec<Display>` that outlives the enumeration and is not otherwise used.
    unsafe { &mut *(into.0 as *mut Vec<Display>) }.extend(describe(monitor));
    true.into()
}

pub(crate) fn list() -> Result<Vec<Display>> {
    let _dpi_scope = dpi::DpiAwareScope::enter();
    let mut all = Vec::<Display>::new();
    // SAFETY: `collect` receives a pointer to the vector type that it expects.
    _ = unsafe { EnumDisplayMonitors(None, None, Some(collect), LPARAM(&raw mut all as isize)) };
    if all.is_empty() {
        return Err(Error::new(Code::NoDesktop, "this session has no display")
            .with_hint("run a11y in the session of a user who is signed in"));
    }
    Ok(all)
}

fn describe(monitor: HMONITOR) -> Option<Display> {
    let mut info = MONITORINFOEXW::default();
    info.monitorInfo.cbSize = struct_size::<MONITORINFOEXW>();
    // SAFETY: `info` starts with a `MONITORINFO`, whose size field covers the whole structure.
    unsafe { GetMonitorInfoW(monitor, (&raw mut info).cast()) }.ok().ok()?;
    Some(Display {
        name: from_wide(&info.szDevice).trim_start_matches(['\\', '.']).to_owned(),
        bounds: rect(info.monitorInfo.rcMonitor),
        primary: info.monitorInfo.dwFlags & MONITORINFOF_PRIMARY != 0,
        work_area: rect(info.monitorInfo.rcWork),
    })
}

fn nearest(window: Window) -> HMONITOR {
    // SAFETY: the call takes only a handle, which the system checks.
    unsafe { MonitorFromWindow(window.handle(), MONITOR_DEFAULTTONEAREST) }
}

/// The display that a window is on, or was on before it was minimized.
pub(crate) fn of(window: Window) -> Option<Display> {
    describe(nearest(window))
}

/// The DPI of the window's display. Even a window that is not DPI-aware is stretched to it.
pub(crate) fn dpi_of(window: Window) -> u32 {
    let _dpi_scope = dpi::DpiAwareScope::enter();
    let (mut dpi_x, mut dpi_y) = (0, 0);
    // SAFETY: both numbers outlive the call.
    unsafe { GetDpiForMonitor(nearest(window), MDT_EFFECTIVE_DPI, &raw mut dpi_x, &raw mut dpi_y) }
        .map_or(USER_DEFAULT_SCREEN_DPI, |()| dpi_y)
}
