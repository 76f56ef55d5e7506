//! The Win32 back end of a11y. Programs depend on `a11y-desktop`, not on this crate.

#![cfg(windows)]

use std::time::Duration;

use a11y_core::backend::{Accessibility, Backends, NativeId, NativeWindow, Watch};
use a11y_core::{Deadline, Result};

/// All the back ends but the one for accessibility.
pub fn backends(accessibility: Box<dyn Accessibility>) -> Backends {
    unimplemented!("{:p}", accessibility)
}

/// The top-level windows. It sends no message to any of them.
pub fn windows(_: &Deadline) -> Result<Vec<NativeWindow>> {
    unimplemented!()
}

/// Whether the window's thread takes a message within `limit`.
pub fn answers(_window: NativeId, _limit: Duration) -> bool {
    unimplemented!()
}

/// The visible windows of a class inside `window`, at any depth.
pub fn inner_windows(_window: NativeId, _class: &str) -> Vec<NativeId> {
    unimplemented!()
}

/// Fails if the process has a higher integrity than ours, or the screen is locked.
pub fn require_access(_pid: u32) -> Result<()> {
    unimplemented!()
}

/// The WinEvents of a process.
pub fn watch(_pid: u32) -> Result<Box<dyn Watch>> {
    unimplemented!()
}
