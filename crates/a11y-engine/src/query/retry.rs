//! Trying again until something holds. Events wake a waiter, reads decide, and a slow poll stands
//! in for the events that toolkits drop.

use std::time::{Duration, Instant};

use a11y_core::backend::{FetchOptions, Items, Source, Watch};
use a11y_core::{AppId, Code, Deadline, Result, States};

use crate::query::scope::Scope;
use crate::runtime::leases::Lease;
use crate::snapshot::read::{Breadth, Snapshot, require_window};
use crate::snapshot::windows::has_tree;
use crate::{Call, Target, TargetSpec};

/// The gap that ends a burst of events, and the longest that a burst may put off a read.
const LULL: Duration = Duration::from_millis(3);
const LONGEST_BURST: Duration = Duration::from_millis(60);
const FIRST_POLL: Duration = Duration::from_millis(25);
const SLOWEST_POLL: Duration = Duration::from_millis(250);
/// How long a stale ref is given, in case the app is in the middle of rebuilding its element.
const REBUILDING: Duration = Duration::from_millis(200);
/// States that change with no event, so that a cached element may have them wrong.
const UNREPORTED: States = States::OFFSCREEN
    .union(States::REQUIRED)
    .union(States::READONLY)
    .union(States::INVALID)
    .union(States::EDITABLE)
    .union(States::MULTILINE)
    .union(States::FOCUSABLE)
    .union(States::SELECTABLE)
    .union(States::MODAL);

pub(crate) struct EventWaiter {
    watch: Option<Box<dyn Watch>>,
    pub(crate) poll: Duration,
}

impl EventWaiter {
    /// Without events it only polls, so a failure to get them is no failure of the call.
    pub(crate) fn new(call: &Call, app: Option<AppId>) -> Self {
        let watch = |app| call.accessibility().watch(app, &call.deadline).ok();
        Self { watch: app.filter(|&app| has_tree(app)).and_then(watch), poll: FIRST_POLL }
    }

    /// Whether the app said anything since the last call, or says so before `until`.
    pub(crate) fn heard(&mut self, until: &Deadline) -> bool {
        let Some(watch) = &mut self.watch else {
            until.sleep(until.remaining());
            return false;
        };
        let heard = watch.wait(until);
        let burst = Deadline::after(LONGEST_BURST);
        while heard && !burst.is_expired() && watch.wait(&burst.within(LULL)) {}
        heard
    }

    /// Takes the elements that the events so far were about, in order, if the system says.
    pub(crate) fn sources(&mut self) -> Vec<Source> {
        self.watch.as_mut().map(|watch| watch.sources()).unwrap_or_default()
    }

    /// Forgets the events so far, which the read that comes next will cover.
    pub(crate) fn catch_up(&mut self) {
        if let Some(watch) = &mut self.watch {
            watch.wait(&Deadline::after(Duration::ZERO));
        }
    }

    /// Returns when it is time to read again.
    pub(crate) fn rest(&mut self, until: &Deadline) {
        if !self.heard(&until.within(self.poll)) {
            self.poll = (self.poll * 2).min(SLOWEST_POLL);
        }
    }
}

/// What to read on each try.
pub(crate) struct Search<'p> {
    pub(crate) place: &'p TargetSpec,
    pub(crate) timeout: Duration,
    pub(crate) breadth: Breadth,
    pub(crate) hidden: bool,
    /// What the place was found to mean before.
    pub(crate) pinned: Option<Scope>,
}

impl<'p> Search<'p> {
    pub(crate) fn new(place: &'p TargetSpec, timeout: Duration) -> Self {
        Self { place, timeout, breadth: Breadth::Scope, hidden: false, pinned: None }
    }
}

pub(crate) struct Found<'a, T> {
    pub(crate) snapshot: Snapshot,
    pub(crate) value: T,
    pub(crate) turn: Option<Lease<'a>>,
}

impl<'a> Call<'a> {
    /// Looks until `judge` accepts what is there, or fails for good.
    pub(crate) fn search<T>(
        &self,
        search: &Search,
        mut judge: impl FnMut(&mut Snapshot) -> Result<T>,
    ) -> Result<Found<'a, T>> {
        self.retry(search.timeout, |app| {
            let (mut snapshot, turn) = self.look_at(search, app)?;
            require_window(&snapshot)?;
            self.note_used(search.place, &snapshot.scope);
            Ok(Found { value: judge(&mut snapshot)?, snapshot, turn })
        })
    }

    /// One look. `app` is set as soon as it is known, so that its events can be waited on.
    pub(crate) fn look_at(
        &self,
        search: &Search,
        app: &mut Option<AppId>,
    ) -> Result<(Snapshot, Option<Lease<'a>>)> {
        let mut survey = self.survey()?;
        let scope = search.pinned.clone().map_or_else(|| self.scope(search.place, &survey), Ok)?;
        scope.require_running(&survey)?;
        *app = Some(scope.app.id);
        let asked = Instant::now();
        let take = || self.take_app(&scope.app, search.timeout);
        // Only an action looks at the whole app, and it needs the app to itself.
        let turn = (search.breadth == Breadth::App).then(take).transpose()?;
        if turn.is_some() {
            self.catch_up_subscriptions(scope.app.id);
        }
        if asked.elapsed() > LULL {
            survey = self.survey()?;
        }
        let reference = search.place.target.as_ref().and_then(Target::reference);
        if let Some(reference) = reference {
            let mut given = self.given_refs.lock();
            given.retain(|other| *other != reference);
            given.push(reference);
        }
        let item = reference.and_then(|reference| self.engine.refs.lock().item(reference));
        let items = item
            .into_iter()
            .map(|(of, row)| Items { of, rows: row..row + 1, columns: None, alone: false })
            .collect();
        let bypass_cache = match &search.place.target {
            Some(Target::Selector(selector)) => selector.states().intersects(UNREPORTED),
            _ => false,
        };
        let extra =
            FetchOptions { hidden: search.hidden, items, bypass_cache, ..FetchOptions::default() };
        Ok((self.snapshot(&scope, &survey, search.breadth, &extra)?, turn))
    }

    /// Repeats `attempt` while it fails in a way that may pass.
    pub(crate) fn retry<T>(
        &self,
        timeout: Duration,
        mut attempt: impl FnMut(&mut Option<AppId>) -> Result<T>,
    ) -> Result<T> {
        let (until, rebuilding) =
            (self.deadline.within(timeout), self.deadline.within(timeout.min(REBUILDING)));
        let (mut watched, mut waiter) = (None, EventWaiter::new(self, None));
        loop {
            let (started, mut app) = (Instant::now(), None);
            let error = match attempt(&mut app) {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            let until =
                if error.code() == Code::Stale && app.is_some() { &rebuilding } else { &until };
            let may_pass = error.is_retryable() || (error.code() == Code::Stale && app.is_some());
            if !may_pass || until.is_expired() {
                self.deadline.check()?;
                return Err(error);
            }
            if app == watched {
                // An app that never stops talking must still get time for its own work.
                until.sleep(started.elapsed() / 4);
                waiter.rest(until);
            } else {
                // What happened before we began to listen is seen by the next read, made at once.
                (watched, waiter) = (app, EventWaiter::new(self, app));
            }
        }
    }
}
