//! Tells when a process has nothing left to do, for an app that cannot be pinged.

use std::time::Duration;

use a11y_core::Deadline;

/// How long every thread must sleep without waking once.
const QUIET_TIME: Duration = Duration::from_millis(10);

/// How often a thread has gone to sleep. `None` if it is not asleep now, or `status` does not say.
fn sleep_count(status: &str) -> Option<u64> {
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    let count = field("voluntary_ctxt_switches:")?.parse().ok()?;
    // A kernel that does not count gives 0.
    (field("State:")?.starts_with('S') && count > 0).then_some(count)
}

fn sleep_counts(pid: u32) -> Option<Vec<u64>> {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).ok()?;
    let count_of = |thread: std::io::Result<std::fs::DirEntry>| {
        let status = std::fs::read(thread.ok()?.path().join("status")).ok()?;
        sleep_count(&String::from_utf8_lossy(&status))
    };
    threads.map(count_of).collect()
}

/// Returns when the process has been idle for a moment, or else at the deadline. An event wakes the
/// thread that reads it, so an idle process has handled all that it was sent.
pub(crate) fn wait_until_idle(pid: u32, until: &Deadline) {
    let mut earlier = None;
    while !until.is_expired() {
        let now = sleep_counts(pid);
        if now.is_some() && now == earlier {
            return;
        }
        earlier = now;
        until.sleep(QUIET_TIME);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sleeping_thread_whose_sleeps_are_counted_can_be_idle() {
        let status = |state: &str, count: u64| {
            format!(
                "Name:\tjava\nState:\t{state}\nvoluntary_ctxt_switches:\t{count}\nnonvoluntary_ctxt_switches:\t3\n"
            )
        };
        assert_eq!(sleep_count(&status("S (sleeping)", 7)), Some(7));
        assert_eq!(sleep_count(&status("S (sleeping)", 0)), None);
        for state in ["R (running)", "D (disk sleep)", "T (stopped)"] {
            assert_eq!(sleep_count(&status(state, 7)), None);
        }
    }
}
