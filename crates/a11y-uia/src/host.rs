//! What the back end needs of the system. Tests put a stand-in in its place.

use std::time::Duration;

use a11y_core::backend::{NativeId, NativeWindow, Watch};
use a11y_core::{Deadline, Result};
use windows::Win32::UI::Accessibility::IUIAutomation2;

pub trait Host: Send + Sync {
    fn automation(&self) -> windows::core::Result<IUIAutomation2>;

    /// Asking UI Automation for them would wait for every app that is frozen.
    fn windows(&self, deadline: &Deadline) -> Result<Vec<NativeWindow>>;

    fn is_responsive(&self, window: NativeId, timeout: Duration) -> bool;

    fn child_windows(&self, window: NativeId, class: &str) -> Vec<NativeId>;

    fn require_access(&self, pid: u32) -> Result<()>;

    fn watch(&self, pid: u32) -> Result<Box<dyn Watch>>;
}

pub(crate) struct System;

impl Host for System {
    fn automation(&self) -> windows::core::Result<IUIAutomation2> {
        crate::com::create()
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

    /// WinEvents, as adding and removing a UI Automation handler each wait on the app.
    fn watch(&self, pid: u32) -> Result<Box<dyn Watch>> {
        a11y_win32::watch(pid)
    }
}
