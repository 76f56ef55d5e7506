//! Drives the built binaries against real apps on a private desktop. The tests, the demo and the
//! benchmark share this harness. A failure here panics with what was observed.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod app;
mod binaries;
mod desktop;
mod dumps;
pub mod generated;
pub mod http;
mod jobs;
pub mod manual;
mod mcp;
pub mod named;
pub mod office;
pub mod pdf;
mod person;
mod picture;
pub mod rows;
mod site;
pub mod swing;
mod wayland;
mod windows;

use std::cell::Cell;
use std::time::{Duration, Instant};

pub use app::App;
pub use binaries::{binary, python_with_sdk, root, use_binaries};
pub use desktop::{TestDesktop, Toolkit};
pub use dumps::stored_dumps;
pub use jobs::{GREETING, JOBS, Job, far_row_arguments, invoice};
pub use mcp::{Cost, Mcp, Reply};
pub use person::Person;
pub use picture::Picture;
pub use site::{Browser, SITE};
pub use wayland::Compositor;

/// A timeout that is far longer than anything takes, even on a loaded machine.
pub const WAIT_TIMEOUT: Duration = Duration::from_secs(60);

thread_local! {
    static TIMEOUT: Cell<Option<Duration>> = const { Cell::new(None) };
}

/// Runs `work` with another timeout for each wait for a reply, a log line or a condition. A panic
/// is returned as an error.
pub fn with_timeout<T>(timeout: Duration, work: impl FnOnce() -> T) -> std::thread::Result<T> {
    let outer = TIMEOUT.replace(Some(timeout));
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    TIMEOUT.set(outer);
    result
}

fn timeout_or(usual: Duration) -> Duration {
    TIMEOUT.get().unwrap_or(usual)
}

/// Polls `attempt` until it returns a value. Panics after [`WAIT_TIMEOUT`].
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(started.elapsed() < timeout_or(WAIT_TIMEOUT), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Reads a process's memory use in MiB. Pass `VmHWM:` for the peak. Pass `RssAnon:` to measure
/// growth, which the eviction of file-backed pages would otherwise hide.
pub fn memory(pid: u32, line_start: &str) -> f64 {
    try_memory(pid, line_start).unwrap()
}

/// Like [`memory`], for a process that may have ended.
pub fn try_memory(pid: u32, line_start: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let figure =
        status.lines().find_map(|line| line.strip_prefix(line_start)?.split_whitespace().next());
    Some(figure?.parse::<f64>().ok()? / 1024.0)
}
