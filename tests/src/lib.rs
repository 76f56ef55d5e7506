//! Drives the built binaries against real apps on a private desktop. The tests, the demo and the
//! benchmark share it. A failure here panics, with what was seen.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod app;
mod binaries;
mod desk;
pub mod generated;
mod jobs;
mod mcp;
pub mod office;
mod picture;
mod site;
mod wayland;

use std::time::{Duration, Instant};

pub use app::App;
pub use binaries::{binary, root, use_binaries};
pub use desk::{Desk, Toolkit};
pub use jobs::{JOBS, Job};
pub use mcp::{Cost, Mcp, Reply};
pub use picture::Picture;
pub use site::{Browser, SITE};
pub use wayland::Compositor;

/// Far longer than anything takes on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Waits for `attempt` to give something.
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// In MiB: `VmHWM:` for its peak, or `RssAnon:` for growth, which pages of files would hide as they are evicted.
pub fn memory(pid: u32, line_start: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let figure =
        status.lines().find_map(|line| line.strip_prefix(line_start)?.split_whitespace().next());
    figure.unwrap().parse::<f64>().unwrap() / 1024.0
}
