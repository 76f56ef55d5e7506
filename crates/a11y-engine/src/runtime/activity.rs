//! Waits for an app's processes to run out of work.

use std::time::Duration;

use a11y_core::Deadline;
use a11y_core::backend::ProcessKind;

use crate::runtime::call::Call;
use crate::runtime::processes::Family;
use crate::timing::ACTIVITY_POLL;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Activity {
    Idle,
    Busy,
    Unknown,
}

/// The app and all that it has started. None if their work cannot be seen from here.
fn watchable_pids(call: &Call, pid: u32) -> Option<Vec<u32>> {
    let processes = call.backends.processes.as_deref()?;
    let app = processes.identify(pid).ok()??;
    processes.is_busy(pid)?;
    if processes.kind(app) != ProcessKind::App
        || !call.accessibility().are_pids_certain(&call.deadline).ok()?
    {
        return None;
    }
    let offspring = Family::read(call).ok()?.offspring(app);
    Some(std::iter::once(app).chain(offspring).map(|process| process.pid).collect())
}

/// Returns as soon as the app has been idle for `time`, and otherwise at `until`.
pub(crate) fn wait_until_idle(call: &Call, pid: u32, time: Duration, until: &Deadline) -> Activity {
    let mut idle_since = call.now();
    let watched = (time < until.remaining()).then(|| watchable_pids(call, pid)).flatten();
    let Some((pids, processes)) = watched.zip(call.backends.processes.as_deref()) else {
        until.wait();
        return Activity::Unknown;
    };
    while !until.is_expired() {
        if pids.iter().any(|&pid| processes.is_busy(pid) == Some(true)) {
            idle_since = call.now();
        } else if call.since(idle_since) >= time {
            return Activity::Idle;
        }
        until.sleep(ACTIVITY_POLL);
    }
    Activity::Busy
}
