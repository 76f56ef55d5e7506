//! Lists processes, and reads their processor time.

use std::time::Duration;

use a11y_tests::eventually;
use nix::libc;

/// How long processes must have been quiet to count as idle.
pub(super) const IDLE_INTERVAL: Duration = Duration::from_millis(500);

pub(super) fn all() -> impl Iterator<Item = u32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// The processes in the process group of `member`. For an app, that includes a browser's renderers.
pub(super) fn group(member: u32) -> Vec<u32> {
    let group_of =
        |pid: u32| nix::unistd::getpgid(Some(nix::unistd::Pid::from_raw(pid as i32))).ok();
    let group = group_of(member);
    all().filter(|&pid| group.is_some() && group_of(pid) == group).collect()
}

/// The limit on resident memory, which has a value of its own on each private desktop.
pub(super) fn desktop_mark(pid: u32) -> Option<String> {
    let limits = std::fs::read_to_string(format!("/proc/{pid}/limits")).ok()?;
    limits.lines().find(|line| line.starts_with("Max resident set")).map(Into::into)
}

/// The total processor time of all the process's threads, or `None` once it has ended. `/proc` has
/// this only in steps of 10 ms, or in one file for each thread, which is too slow for sampling.
#[allow(unsafe_code)]
pub(super) fn processor_time(pid: u32) -> Option<Duration> {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: Each function only writes to the local variable that it is given.
    let is_read = unsafe {
        libc::clock_getcpuclockid(pid as i32, &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0
    };
    is_read.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

/// An app keeps laying out its content for a while after it starts. That is not part of the cost of
/// reading it.
pub(super) fn wait_until_idle(processes: impl Fn() -> Vec<u32>) {
    let used = || processes().into_iter().filter_map(processor_time).sum::<Duration>();
    eventually("the app to be idle", || {
        let before = used();
        std::thread::sleep(IDLE_INTERVAL);
        // A blinking caret keeps an app from ever being quite idle.
        (used().saturating_sub(before) < IDLE_INTERVAL / 20).then_some(())
    });
}
