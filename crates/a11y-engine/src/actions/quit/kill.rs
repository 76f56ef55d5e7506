//! Ends an app by force.

use a11y_core::backend::{ProcessId, ProcessKind};
use a11y_core::{Code, Deadline, Error, Result};

use crate::actions::conclude::in_doubt;
use crate::report::label::AppLabel;
use crate::runtime::call::Call;
use crate::runtime::poll::poll;
use crate::runtime::processes::{AppProcess, Family, Starter, has_ended, processes};
use crate::screen::denied::own_names;
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;
use crate::timing::FAST_POLL;

/// Kills the app and waits for its end. Returns how many other processes were killed with it.
pub(crate) fn kill(
    reader: &Reader,
    process: &AppProcess,
    desktop: &DesktopState,
    until: &Deadline,
) -> Result<usize> {
    let (call, app) = (&reader.call, AppLabel::of(&process.app));
    // They are listed first, as they get another parent when the app ends.
    let children = match process.starter {
        Starter::ThisCaller => children_to_kill(call, process.id, desktop)?,
        Starter::Other => Vec::new(),
    };
    call.deadline.check()?;
    processes(call)?.kill(process.id)?;
    let count = children.len();
    let mut left = children;
    for &child in &left {
        // One that cannot be killed is reported below.
        _ = processes(call)?.kill(child);
    }
    left.insert(0, process.id);
    let ended = poll(until, FAST_POLL, || {
        call.deadline.check()?;
        left.retain(|&each| !matches!(has_ended(call, each), Ok(true)));
        Ok(left.is_empty().then_some(count))
    });
    let ended =
        ended.map_err(|error| in_doubt(format_args!("killed {app}"), &call.explain_stop(error)))?;
    ended.ok_or_else(|| {
        let what = if left.contains(&process.id) { "it" } else { "a process that it started" };
        Error::new(Code::Timeout, format!("killed {app}, but {what} has not ended yet"))
            .with_details(left.iter().map(|each| format!("still running: pid {}", each.pid)))
            .with_hint("wait longer, or leave it to the person")
            .after_sending()
    })
}

/// What the app has started, except for whatever a11y would refuse to end by itself, and what that has
/// started in turn.
fn children_to_kill(call: &Call, app: ProcessId, desktop: &DesktopState) -> Result<Vec<ProcessId>> {
    let (family, processes) = (Family::read(call)?, processes(call)?);
    let mut spared = family.hosts(call);
    spared.extend(call.backends.windows.desktop_pids(&call.deadline)?);
    let denied_windows = desktop.all_natives().filter(|native| desktop.is_denied(native));
    spared.extend(denied_windows.filter_map(|native| native.pid));
    let is_denied = |names: Vec<&str>| call.settings().lists_as_denied(&names);
    let denied_apps = desktop.apps.iter().filter(|app| is_denied(own_names(app).collect()));
    spared.extend(denied_apps.map(|app| app.pid));

    let mut children = family.offspring(app);
    let roots: Vec<_> = (children.iter())
        .filter(|child| {
            spared.contains(&child.pid) || processes.kind(**child) == ProcessKind::Desktop
        })
        .map(|child| child.pid)
        .collect();
    children.retain(|child| !family.lineage(child.pid).iter().any(|pid| roots.contains(pid)));
    Ok(children)
}
