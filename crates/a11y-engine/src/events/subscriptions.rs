//! `events`: starts, polls and stops an engine's subscriptions.

use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::Backends;
use a11y_core::{AppId, Code, Deadline, Error, Result};
use parking_lot::Mutex;

use crate::command::events::EventKind;
use crate::command::ids::SubscriptionId;
use crate::command::target::TargetSpec;
use crate::events::subscription::{EventCallback, Subscription};
use crate::query::retry::Search;
use crate::report::desktop::{PollReport, WatchReport};
use crate::report::label::AppLabel;
use crate::runtime::call::Call;
use crate::snapshot::cache::DesktopCache;
use crate::snapshot::reader::Reader;
use crate::timing::TARGET_TIMEOUT;

const MAX_SUBSCRIPTIONS: usize = 16;

pub(crate) struct Subscriptions {
    all: Mutex<Vec<Arc<Subscription>>>,
    callback: Arc<EventCallback>,
    /// Their threads share these, and must not keep the engine itself alive.
    backends: Arc<Backends>,
    cache: Arc<DesktopCache>,
}

impl Drop for Subscriptions {
    fn drop(&mut self) {
        self.all.get_mut().iter().for_each(|each| each.stop.cancel());
    }
}

impl Subscriptions {
    pub(crate) fn new(backends: Arc<Backends>, cache: Arc<DesktopCache>) -> Self {
        Self { all: Mutex::default(), callback: Arc::default(), backends, cache }
    }

    fn active(&self) -> Vec<Arc<Subscription>> {
        let now = self.backends.clock.now();
        let mut all = self.all.lock();
        all.extract_if(.., |each| each.is_expired(now)).for_each(|expired| expired.stop.cancel());
        all.clone()
    }

    pub(crate) fn ids(&self) -> Vec<SubscriptionId> {
        self.active().iter().map(|each| each.id).collect()
    }

    pub(crate) fn set_callback(&self, callback: impl Fn() + Send + Sync + 'static) {
        _ = self.callback.set(Box::new(callback));
    }

    pub(crate) fn peek(&self, id: SubscriptionId, seen: Option<u64>) -> Option<PollReport> {
        let subscription = self.active().into_iter().find(|each| each.id == id)?;
        let mut log = subscription.log.lock();
        let seen = seen.unwrap_or(log.polled);
        Some(subscription.report(&mut log, seen, self.backends.clock.now()))
    }

    /// An action calls this first, so that its effects are not merged with earlier changes.
    pub(crate) fn catch_up(&self, reader: &Reader, app: AppId) {
        for subscription in self.active() {
            if subscription.scope.as_ref().is_some_and(|scope| scope.app.id == app) {
                subscription.catch_up(reader);
            }
        }
    }

    pub(crate) fn start(
        &self,
        reader: &Reader,
        spec: &TargetSpec,
        kinds: &[EventKind],
        timeout: Option<Duration>,
    ) -> Result<WatchReport> {
        if self.active().len() >= MAX_SUBSCRIPTIONS {
            return Err(Error::invalid(format!(
                "there are {MAX_SUBSCRIPTIONS} subscriptions already"
            ))
            .with_hint("stop one"));
        }
        let kinds: Vec<_> = EventKind::ALL
            .into_iter()
            .filter(|kind| kinds.is_empty() || kinds.contains(kind))
            .collect();
        let timeout = reader.call.timeout_or(timeout, TARGET_TIMEOUT);
        let reader = &reader.allowing(timeout)?;
        let needs_app =
            |kind: &EventKind| !matches!(kind, EventKind::Window | EventKind::Notification);
        let mut scope = None;
        if spec.window.is_some() || kinds.iter().any(needs_app) {
            scope = Some(Search::new(spec, timeout).run(reader, |_| Ok(()))?.0.scope);
        }
        let app = scope.as_ref().map(|scope| AppLabel::of(&scope.app));
        let subscription =
            Arc::new(Subscription::new(reader, scope, kinds.clone(), self.callback.clone())?);
        let id = subscription.id;
        self.all.lock().push(subscription.clone());
        let (backends, cache) = (self.backends.clone(), self.cache.clone());
        std::thread::spawn(move || subscription.read_until_stopped(&backends, &cache));
        Ok(WatchReport { id, app, kinds, ends_with_command: reader.call.profile.is_one_shot() })
    }

    /// Waits for there to be an event.
    pub(crate) fn poll(
        &self,
        reader: &Reader,
        id: Option<SubscriptionId>,
        timeout: Option<Duration>,
    ) -> Result<PollReport> {
        let timeout = reader.call.timeout_or(timeout, TARGET_TIMEOUT);
        let reader = &reader.allowing(timeout)?;
        let (call, subscription) = (&reader.call, self.find(&reader.call, id)?);
        // It waits for another thread, and so by the system's clock.
        let until = Deadline::after(timeout);
        subscription.catch_up(reader);
        let mut log = subscription.log.lock();
        while log.polled == log.last
            && log.is_running
            && !until.is_expired()
            && !call.is_cancelled()
            && !subscription.stop.is_cancelled()
        {
            log.last_request = call.now();
            subscription.has_grown.wait_for(&mut log, until.slice());
        }
        // Nobody reads the reply to a cancelled call, so the events must stay.
        call.deadline.check()?;
        Ok(subscription.take_report(&mut log, call.now()))
    }

    /// Returns the events that were not polled.
    pub(crate) fn stop(&self, reader: &Reader, id: Option<SubscriptionId>) -> Result<PollReport> {
        let subscription = self.find(&reader.call, id)?;
        subscription.catch_up(reader);
        subscription.stop.cancel();
        let report = subscription.take_report(&mut subscription.log.lock(), reader.call.now());
        Ok(PollReport { has_stopped: true, ..report })
    }

    fn find(&self, call: &Call, id: Option<SubscriptionId>) -> Result<Arc<Subscription>> {
        call.require_enabled()?;
        let is_meant =
            |each: &Arc<Subscription>| id.map_or(each.owner == call.profile.id, |id| each.id == id);
        let error = match (self.active().into_iter().rfind(is_meant), id) {
            (Some(found), _) if found.profile.settings.has_same_visibility(call.settings()) => {
                return Ok(found);
            }
            // It reads under its owner's settings, which may deny less.
            (Some(_), _) => {
                return Err(Error::new(
                    Code::Denied,
                    "that subscription was started under other settings",
                ));
            }
            (None, Some(id)) => Error::new(
                Code::Stale,
                format!("{id} has been stopped, or has expired after five minutes with no poll"),
            ),
            (None, None) => Error::invalid("this caller has no subscription"),
        };
        Err(error.with_hint("call events with start").with_program_hint("call events again"))
    }
}
