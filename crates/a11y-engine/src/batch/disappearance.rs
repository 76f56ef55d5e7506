//! `expect_gone`: something must be there before a step, and gone after it.

use std::time::Duration;

use a11y_core::backend::App;
use a11y_core::selector::Selector;
use a11y_core::{Code, Error, Result};

use crate::actions::plan::ActionContext;
use crate::command::target::{Target, TargetSpec};
use crate::query::absence::{LastSeen, require_gone};
use crate::query::locate::{find_in_app, not_found};
use crate::query::retry::{Search, retry};
use crate::snapshot::labels::label_of;
use crate::snapshot::read::{Breadth, snapshot_scope};
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;
use crate::snapshot::window::Scope;
use crate::timing::{TARGET_TIMEOUT, WAIT_TIMEOUT};

/// Waits for anything to match in the app of `spec`, as what was never there cannot be seen to go.
pub(crate) fn wait_until_present(
    context: &ActionContext,
    spec: &TargetSpec,
    selector: &Selector,
    timeout: Option<Duration>,
) -> Result<LastSeen> {
    let timeout = context.reader.call.timeout_or(timeout, TARGET_TIMEOUT);
    let context = &ActionContext { reader: context.reader.allowing(timeout)?, ..context.clone() };
    let (reader, search) =
        (&context.reader, Search { breadth: Breadth::App, ..Search::new(spec, timeout) });
    let (_, seen, _lease) = search.run_locked(
        reader,
        |app| context.lock_app(app, timeout),
        |snapshot| {
            let matches = find_in_app(&reader.call, snapshot, selector)?;
            if matches.is_empty() {
                return Err(not_found(reader, snapshot, selector));
            }
            let mut seen = LastSeen::default();
            seen.update(snapshot, &matches);
            Ok(seen)
        },
    )?;
    Ok(seen)
}

/// Waits until nothing matches in `app`, or until it has no window left.
pub(crate) fn wait_until_gone(
    reader: &Reader,
    app: &App,
    selector: &Selector,
    seen: &LastSeen,
    timeout: Option<Duration>,
) -> Result<()> {
    let timeout = reader.call.timeout_or(timeout, WAIT_TIMEOUT);
    let reader = &reader.allowing(timeout)?;
    let (call, target) = (&reader.call, Target::Selector(selector.clone()));
    let result = retry(call, timeout, |watched| {
        let desktop = DesktopState::read(reader)?;
        if !desktop.is_running(app) {
            return Ok(());
        }
        *watched = Some(app.id);
        let mut snapshot = snapshot_scope(reader, &Scope::whole_app(app), &desktop)?;
        if snapshot.is_empty() {
            return Ok(());
        }
        match selector.matches(&mut snapshot.view, call)?.first() {
            Some(&id) => Err(Error::new(
                Code::Timeout,
                format!("{} was still there", label_of(reader, snapshot.node(id))),
            )),
            None => require_gone(reader, &snapshot, Some(&target), seen),
        }
    });
    result.map_err(|error| match error.code() {
        Code::Timeout if !call.is_cancelled() => {
            error.with_suffix(&format!(" after {} ms", timeout.as_millis()))
        }
        _ => error,
    })
}
