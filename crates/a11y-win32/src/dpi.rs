//! Counting in device pixels. Windows scales every coordinate for a caller that does not ask for them.

use std::marker::PhantomData;

use a11y_core::{Code, Error, Result};
use windows::Win32::UI::HiDpi::*;

use crate::displays;
use crate::window::Window;

const PER_MONITOR: DPI_AWARENESS_CONTEXT = DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2;

/// It has no effect in a program that has made its own choice.
pub(crate) fn set_process_awareness() {
    // SAFETY: the argument is a predefined context.
    _ = unsafe { SetProcessDpiAwarenessContext(PER_MONITOR) };
}

/// This thread counts in device pixels until it is dropped.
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
        // SAFETY: the system gave this context, and ignores it if it is null.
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

/// Whether the system scales the window up, so that its own pixels are not the screen's.
pub(crate) fn is_stretched(window: Window) -> bool {
    // SAFETY: it takes only a handle.
    let window_dpi = unsafe { GetDpiForWindow(window.handle()) };
    window_dpi != displays::dpi_of(window)
}
