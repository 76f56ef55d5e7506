//! The one retry loop, which reads an app again until a condition holds.

use std::time::Duration;

use a11y_core::backend::{App, FetchOptions, Items};
use a11y_core::selector::Selector;
use a11y_core::{AppId, Code, Handle, Result, States};

use crate::command::target::TargetSpec;
use crate::query::scope::{remember_scope, require_running, resolve_scope};
use crate::query::waiter::EventWaiter;
use crate::runtime::call::Call;
use crate::snapshot::model::Snapshot;
use crate::snapshot::read::{Breadth, take_snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;
use crate::snapshot::window::Scope;
use crate::timing::{EVENT_GAP, REBUILD_TIMEOUT};

/// These states change with no event, so a cached element may have them wrong.
const UNREPORTED_STATES: States = States::OFFSCREEN
    .union(States::REQUIRED)
    .union(States::READONLY)
    .union(States::INVALID)
    .union(States::EDITABLE)
    .union(States::MULTILINE)
    .union(States::FOCUSABLE)
    .union(States::SELECTABLE)
    .union(States::CURRENT)
    .union(States::MODAL);

/// Repeats `attempt` while it fails in a way that may pass. It sets its argument to the app as soon as
/// it knows it, so that the loop can wait for that app's events.
pub(crate) fn retry<T>(
    call: &Call,
    timeout: Duration,
    mut attempt: impl FnMut(&mut Option<AppId>) -> Result<T>,
) -> Result<T> {
    let usual_limit = call.within(timeout);
    let rebuild_limit = usual_limit.within(call.time(REBUILD_TIMEOUT));
    let mut watched = None;
    let mut waiter = EventWaiter::new(call, None);
    loop {
        let (started, mut app) = (call.now(), None);
        let error = match attempt(&mut app) {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let may_be_rebuilding = error.code() == Code::Stale && app.is_some();
        let until = if may_be_rebuilding { &rebuild_limit } else { &usual_limit };
        if !(error.is_retryable() || may_be_rebuilding) || until.is_expired() {
            call.deadline.check()?;
            return Err(error);
        }
        tracing::debug!(error = error.code().as_str(), "retrying");
        if app == watched {
            // An app that never stops sending events must still get time for its own work.
            until.sleep(call.since(started) / 4);
            waiter.wait_for_next_read(until);
        } else {
            // The next read comes at once, and covers what happened before the watch began.
            watched = app;
            waiter = EventWaiter::new(call, app);
        }
    }
}

/// What to read on each try.
pub(crate) struct Search<'t> {
    pub(crate) spec: &'t TargetSpec,
    pub(crate) timeout: Duration,
    pub(crate) breadth: Breadth,
    pub(crate) hidden: bool,
    /// See [`FetchOptions::skips_fields`].
    pub(crate) skips_fields: bool,
    /// The states that will be tested, besides those in the selector.
    pub(crate) states: States,
    /// If it is set, it is used in place of resolving the window again.
    pub(crate) scope: Option<Scope>,
}

impl<'t> Search<'t> {
    pub(crate) fn new(spec: &'t TargetSpec, timeout: Duration) -> Self {
        Self {
            spec,
            timeout,
            breadth: Breadth::Scope,
            hidden: false,
            skips_fields: false,
            states: States::empty(),
            scope: None,
        }
    }

    /// Reads until `accept` succeeds, or fails for good. Returns its value and the snapshot that it accepted.
    pub(crate) fn run<T>(
        &self,
        reader: &Reader,
        accept: impl FnMut(&mut Snapshot) -> Result<T>,
    ) -> Result<(Snapshot, T)> {
        self.run_locked(reader, |_| Ok(()), accept).map(|(snapshot, value, ())| (snapshot, value))
    }

    /// Like [`Self::run`]. It calls `lock` before each read, and also returns the last result of that.
    pub(crate) fn run_locked<T, L>(
        &self,
        reader: &Reader,
        lock: impl Fn(&App) -> Result<L>,
        mut accept: impl FnMut(&mut Snapshot) -> Result<T>,
    ) -> Result<(Snapshot, T, L)> {
        retry(&reader.call, self.timeout, |app| {
            let (mut snapshot, lock) = self.read_locked(reader, app, &lock)?;
            let value = accept(&mut snapshot)?;
            Ok((snapshot, value, lock))
        })
    }

    /// One try, for a caller that runs [`retry`] itself.
    pub(crate) fn read(&self, reader: &Reader, app: &mut Option<AppId>) -> Result<Snapshot> {
        self.read_locked(reader, app, |_| Ok(())).map(|(snapshot, ())| snapshot)
    }

    fn read_locked<L>(
        &self,
        reader: &Reader,
        app: &mut Option<AppId>,
        lock: impl Fn(&App) -> Result<L>,
    ) -> Result<(Snapshot, L)> {
        let mut desktop = DesktopState::read(reader)?;
        let scope = match &self.scope {
            Some(scope) => scope.clone(),
            None => resolve_scope(reader, self.spec, &desktop)?,
        };
        require_running(&scope.app, &desktop)?;
        *app = Some(scope.app.id);
        let asked = reader.call.now();
        let lock = lock(&scope.app)?;
        // Whoever had the lock may have opened or closed windows.
        if reader.call.since(asked) > EVENT_GAP {
            desktop = DesktopState::read(reader)?;
        }
        reader.request.given_refs.lock().extend(self.spec.origin());
        let snapshot =
            take_snapshot(reader, &scope, &desktop, self.breadth, &self.fetch_options(reader))?;
        snapshot.require_window()?;
        remember_scope(reader, self.spec, &scope);
        Ok((snapshot, lock))
    }

    fn fetch_options(&self, reader: &Reader) -> FetchOptions {
        let row = self.spec.origin().and_then(|reference| reader.cache.refs.lock().row(reference));
        let selected = self.spec.selector().map(Selector::states).unwrap_or_default();
        FetchOptions {
            hidden: self.hidden,
            skips_fields: self.skips_fields,
            items: row.into_iter().map(|(table, row)| extra_row(table, row)).collect(),
            bypass_cache: (self.states | selected).intersects(UNREPORTED_STATES),
            ..FetchOptions::default()
        }
    }
}

/// Asks for one row of a large table, besides those in view.
pub(crate) fn extra_row(table: Handle, row: usize) -> Items {
    Items { of: table, rows: row..row + 1, columns: None, exclusive: false }
}
