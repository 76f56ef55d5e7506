//! The system services that this back end uses. Tests replace them with a stand-in.

use std::time::Duration;

use a11y_core::backend::{NativeId, NativeWindow, Watch};
use a11y_core::{Deadline, Result};
use windows::Win32::UI::Accessibility::IUIAutomation2;

pub trait Host: Send + Sync {
    fn automation(&self) -> windows::core::Result<IUIAutomation2>;

    /// Lists the top-level windows without UI Automation, which would wait for every frozen app.
    fn windows(&self, deadline: &Deadline) -> Result<Vec<NativeWindow>>;

    /// Whether the window's thread handles a message within `timeout`.
    fn is_responsive(&self, window: NativeId, timeout: Duration) -> bool;

    /// The visible descendants of `window` that have this window class.
    fn child_windows(&self, window: NativeId, class: &str) -> Vec<NativeId>;

    /// Fails if the process has a higher integrity level than ours, or the screen is locked.
    fn require_access(&self, pid: u32) -> Result<()>;

    fn watch(&self, pid: u32) -> Result<Box<dyn Watch>>;

    /// The version of the process's program, or nothing if it states none.
    fn app_version(&self, pid: u32) -> String;
}

pub(crate) struct System;

impl Host for System {
    fn automation(&self) -> windows::core::Result<IUIAutomation2> {
        crate::live::com::create()
    }

    fn windows(&self, deadline: &Deadline) -> Result<Vec<NativeWindow>> {
        a11y_win32::windows(deadline)
    }

    fn is_responsive(&self, window: NativeId, timeout: Duration) -> bool {
        a11y_win32::is_responsive(window, timeout)
    }

    fn child_windows(&self, window: NativeId, class: &str) -> Vec<NativeId> {
        a11y_win32::child_windows(window, class)
    }

    fn require_access(&self, pid: u32) -> Result<()> {
        a11y_win32::require_access(pid)
    }

    /// Uses WinEvents, because adding or removing a UI Automation event handler blocks on the app.
    fn watch(&self, pid: u32) -> Result<Box<dyn Watch>> {
        a11y_win32::watch(pid)
    }

    fn app_version(&self, pid: u32) -> String {
        a11y_win32::program_version(pid).unwrap_or_default()
    }
}
