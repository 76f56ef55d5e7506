//! The Win32 back end of a11y. Programs depend on `a11y-desktop`, not on this crate.

#![cfg(windows)]
#![allow(unsafe_code)]

mod access;
mod account;
mod bitmap;
mod capture;
mod clipboard;
mod control;
mod cursor;
mod displays;
mod dpi;
mod ending;
mod environment;
mod events;
mod guests;
mod input;
mod launch;
mod listing;
mod ocr;
mod process;
mod pump;
mod stdout;
mod system;
mod version;
mod wait;
mod window;

use std::time::Duration;

use a11y_core::backend::{Accessibility, Backends, NativeId, NativeWindow, Watch};
use a11y_core::{Deadline, Result};

pub use account::{Account, console_id, parent_id};
pub use environment::complete_environment;
pub use input::control_poster;
pub use launch::spawn_detached;
pub use stdout::point_stdout_at_stderr;
pub use version::program_version;
use window::Window;

/// Combines an accessibility back end with the other back ends for Windows.
pub fn backends(accessibility: Box<dyn Accessibility>) -> Backends {
    dpi::set_process_awareness();
    Backends {
        accessibility,
        windows: Box::new(control::Desktop),
        input: Box::new(input::Injector),
        clipboard: Box::new(clipboard::SystemClipboard),
        launcher: Box::new(launch::SystemLauncher),
        capture: Box::new(capture::Gdi),
        ocr: Box::new(ocr::MediaOcr),
        cursor: Box::new(cursor::Ring::default()),
        person: Box::new(access::Session),
        peers: None,
        processes: Some(Box::new(ending::SystemProcesses)),
        keyring: None,
        clock: a11y_core::system_clock(),
    }
}

/// Lists the top-level windows from back to front, without sending a message to any of them.
pub fn windows(deadline: &Deadline) -> Result<Vec<NativeWindow>> {
    deadline.check()?;
    Ok(listing::list())
}

/// Whether the window's thread handles a message within `timeout`.
pub fn is_responsive(window: NativeId, timeout: Duration) -> bool {
    Window::from(window).is_responsive(timeout)
}

/// The visible descendants of `window` that have this window class.
pub fn child_windows(window: NativeId, class: &str) -> Vec<NativeId> {
    let inner = Window::from(window).descendants().into_iter();
    inner.filter(|inner| inner.is_visible() && inner.class() == class).map(Window::id).collect()
}

/// Fails if the process has a higher integrity level than ours, or the screen is locked.
pub fn require_access(pid: u32) -> Result<()> {
    access::require_process(pid)
}

/// Subscribes to the WinEvents of a process.
pub fn watch(pid: u32) -> Result<Box<dyn Watch>> {
    Ok(Box::new(events::WinEventWatch::start(pid)?))
}

#[cfg(all(test, target_env = "msvc"))]
const _: () =
    assert!(cfg!(target_feature = "crt-static"), "Windows does not include the C runtime");
