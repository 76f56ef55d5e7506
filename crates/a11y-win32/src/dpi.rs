//! DPI awareness. We work in device pixels, but Windows scales every coordinate for a caller that
//! is not DPI-aware.

use std::marker::PhantomData;

use a11y_core::{Code, Error, Result};
use windows::Win32::UI::HiDpi::*;

use crate::displays;
use crate::window::Window;

const PER_MONITOR: DPI_AWARENESS_CONTEXT = DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2;

/// Makes the process DPI-aware. This has no effect if the host program has already chosen its
/// awareness.
pub(crate) fn set_process_awareness() {
    // SAFETY: the argument is a predefined context.
    _ = unsafe { SetProcessDpiAwarenessContext(PER_MONITOR) };
}

/// Makes the current thread use device pixels until this value is dropped.
pub(crate) struct DpiAwareScope {
    previous: DPI_AWARENESS_CONTEXT,
    not_send: PhantomData<*const ()>,
}

impl DpiAwareScope {
    pub(crate) fn enter() -> Self {
        // SAFETY: the argument is a predefined context.
        let previous = unsafe { SetThreadDpiAwarenessContext(PER_MONITOR) };
        Self { previous, not_send: PhantomData }
    }
}

impl Drop for DpiAwareScope {
    fn drop(&mut self) {
        // SAFETY: the system returned this context, and ignores it if it is null.
        unsafe { SetThreadDpiAwarenessContext(self.previous) };
    }
}

pub(crate) fn describe() -> Result<String> {
    let _dpi_scope = DpiAwareScope::enter();
    // SAFETY: the context is the one that the system has for this thread.
    let awareness = unsafe { GetAwarenessFromDpiAwarenessContext(GetThreadDpiAwarenessContext()) };
    if awareness != DPI_AWARENESS_PER_MONITOR_AWARE {
        return Err(Error::new(Code::Unsupported, "coordinates on a scaled display will be wrong")
            .with_hint("use Windows 10 version 1703 or later"));
    }
    Ok("per monitor".into())
}

/// Whether the system scales the window up, so that its pixels do not match the screen's.
pub(crate) fn is_stretched(window: Window) -> bool {
    // SAFETY: the call takes only a handle.
    let window_dpi = unsafe { GetDpiForWindow(window.handle()) };
    window_dpi != displays::dpi_of(window)
}
