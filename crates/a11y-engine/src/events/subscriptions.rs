//! `events`: subscriptions to what changes in an app or on the desktop.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use a11y_core::text::{pluralize, quote_short};
use a11y_core::{AppId, Code, Error, Result};
use parking_lot::Mutex;
use serde::{Serialize, Serializer};

pub use crate::events::log::{Event, EventKind};

use crate::command::target::numbered;
use crate::events::log::{Log, listed};
use crate::events::subscription::{LastRead, Subscription};
use crate::query::retry::Search;
use crate::runtime::ids::Series;
use crate::snapshot::windows::app_label;
use crate::{Call, DEFAULT_WAIT, Engine, TargetSpec};

const MAX_SUBSCRIPTIONS: usize = 16;
const LIFE: Duration = Duration::from_secs(300);

/// Rung when any subscription has news.
pub(crate) type Bell = OnceLock<Box<dyn Fn() + Send + Sync>>;

/// `s1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SubscriptionId(u64);

impl FromStr for SubscriptionId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = || {
            Error::invalid(format!("id is what start gave, such as s1, not {}", quote_short(text)))
        };
        numbered(text, 's').map(Self).ok_or_else(wrong)
    }
}

impl fmt::Display for SubscriptionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "s{}", self.0)
    }
}

impl Serialize for SubscriptionId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[derive(Clone, Debug, Default)]
pub struct EventOptions {
    /// Empty for all.
    pub kinds: Vec<EventKind>,
    /// For the window to be there.
    pub timeout: Option<Duration>,
    /// How long it lasts with no poll.
    pub life: Option<Duration>,
}

/// A subscription that has begun.
#[derive(Clone, Debug, Serialize)]
pub struct Watching {
    pub id: SubscriptionId,
    pub summary: String,
}

impl fmt::Display for Watching {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)
    }
}

/// The events since the last poll. It prints as `a11y events poll` does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Polled {
    /// The oldest first.
    pub events: Vec<Event>,
    /// How many came before these and were lost, as only the latest 1,000 are kept.
    pub dropped: u64,
    /// About how many more changes were replaced by the next before they could be read. Only Linux tells.
    pub merged: u64,
    /// How many are left for the next poll.
    pub waiting: u64,
    /// Whether the app is still running.
    pub alive: bool,
    /// False while it is frozen.
    pub responding: bool,
    #[serde(skip)]
    pub(crate) heading: String,
}

impl fmt::Display for Polled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.heading)?;
        self.events.iter().try_for_each(|event| write!(f, "\n{event}"))
    }
}

#[derive(Default)]
pub(crate) struct Subscriptions {
    all: Mutex<Vec<Arc<Subscription>>>,
    bell: Arc<Bell>,
}

impl Subscriptions {
    fn current(&self) -> Vec<Arc<Subscription>> {
        let mut all = self.all.lock();
        all.extract_if(.., |each| each.is_expired()).for_each(|over| over.stop.cancel());
        all.clone()
    }
}

impl Drop for Subscriptions {
    fn drop(&mut self) {
        self.all.get_mut().iter().for_each(|each| each.stop.cancel());
    }
}

impl Subscription {
    fn after(&self, log: &mut Log, seen: u64, verb: &str) -> Polled {
        let ((dropped, events), id) = (log.after(seen), self.id);
        let waiting = events.last().map_or(0, |last| log.last - last.number);
        let state = match (log.is_running, log.is_answering) {
            (false, _) => "has exited",
            (true, false) => "is running, and does not answer",
            (true, true) => "is running",
        };
        let mut heading =
            format!("{verb} [{id}]: {}, {dropped} dropped", pluralize(events.len(), "event"));
        let merged = log.merged;
        heading.extend((merged > 0).then(|| format!(", about {merged} more too brief to read")));
        heading.extend((waiting > 0).then(|| format!(", {waiting} more not listed")));
        heading.extend(
            self.scope.as_ref().map(|scope| format!("; {} {state}", app_label(&scope.app))),
        );
        log.asked_for = Instant::now();
        Polled {
            events,
            dropped,
            merged,
            waiting,
            alive: log.is_running,
            responding: log.is_answering,
            heading,
        }
    }

    fn take(&self, log: &mut Log, verb: &str) -> Polled {
        let polled = self.after(log, log.polled, verb);
        log.polled = polled.events.last().map_or(log.polled, |last| last.number);
        log.merged = 0;
        polled
    }
}

impl Engine {
    pub fn subscription_ids(&self) -> Vec<SubscriptionId> {
        self.subscriptions.current().iter().map(|each| each.id).collect()
    }

    /// Has `ring` called whenever a subscription has news. Only the first is kept.
    pub fn on_events(&self, ring: impl Fn() + Send + Sync + 'static) {
        _ = self.subscriptions.bell.set(Box::new(ring));
    }

    /// The events after number `seen`, or those not yet polled. They stay for the next poll.
    pub fn peek_events(&self, id: SubscriptionId, seen: Option<u64>) -> Option<Polled> {
        let subscription = self.subscriptions.current().into_iter().find(|each| each.id == id)?;
        let mut log = subscription.log.lock();
        let seen = seen.unwrap_or(log.polled);
        Some(subscription.after(&mut log, seen, "events"))
    }
}

impl Call<'_> {
    /// With no window, and only kinds that need none, it is of the whole desktop.
    pub fn start_events(&self, place: &TargetSpec, options: &EventOptions) -> Result<Watching> {
        let is_wanted = |kind: &EventKind| options.kinds.is_empty() || options.kinds.contains(kind);
        let kinds: Vec<_> = EventKind::ALL.into_iter().filter(is_wanted).collect();
        let (timeout, subscriptions) =
            (options.timeout.unwrap_or(DEFAULT_WAIT), &self.engine.subscriptions);
        if subscriptions.current().len() >= MAX_SUBSCRIPTIONS {
            return Err(Error::invalid(format!(
                "there are {MAX_SUBSCRIPTIONS} subscriptions already"
            ))
            .with_hint("stop one"));
        }
        let call = self.allowing(timeout)?;
        let needs_app =
            |kind: &EventKind| !matches!(kind, EventKind::Window | EventKind::Notification);
        let snapshot = (place.window.is_some() || kinds.iter().any(needs_app)).then(|| {
            let scope = call.search(&Search::new(place, timeout), |_| Ok(()))?.snapshot.scope;
            // As its thread will read it, whatever this caller is given.
            let reader = self.caller.alike();
            Call { caller: &reader, ..call.clone() }.look_for_events(&scope, &call.survey()?)
        });
        let snapshot = snapshot.transpose()?;
        let (id, scope) = (
            SubscriptionId(self.engine.numbers.next(Series::Subscription)),
            snapshot.as_ref().map(|snapshot| snapshot.scope.clone()),
        );
        let what = scope.as_ref().map_or("the desktop".to_owned(), |scope| app_label(&scope.app));
        let mut summary = format!("watching [{id}] {what}: {}", listed(&kinds));
        summary.extend(
            self.caller.short_lived.then_some(" (with no daemon, it ends with this command)"),
        );
        let subscription = Arc::new(Subscription {
            id,
            owner: self.caller.clone(),
            last_read: Mutex::new(LastRead::first(&call, snapshot, &kinds)?),
            scope,
            kinds,
            life: options.life.unwrap_or(LIFE),
            stop: Default::default(),
            log: Mutex::new(Log::new()),
            grown: Default::default(),
            bell: subscriptions.bell.clone(),
        });
        subscriptions.all.lock().push(subscription.clone());
        let engine = self.engine.twin();
        std::thread::spawn(move || subscription.keep_reading(&engine));
        Ok(Watching { id, summary })
    }

    /// Waits for there to be any. With no `id`, it is the one that this caller started last.
    pub fn poll_events(
        &self,
        id: Option<SubscriptionId>,
        timeout: Option<Duration>,
    ) -> Result<Polled> {
        let timeout = timeout.unwrap_or(DEFAULT_WAIT);
        let (call, subscription) = (self.allowing(timeout)?, self.subscription(id)?);
        let until = call.deadline.within(timeout);
        call.catch_up(&subscription);
        let mut log = subscription.log.lock();
        while log.polled == log.last
            && log.is_running
            && !until.is_expired()
            && !subscription.stop.is_cancelled()
        {
            log.asked_for = Instant::now();
            subscription.grown.wait_for(&mut log, until.slice());
        }
        // The reply to a cancelled call is not read, and the events would be lost with it.
        call.deadline.check()?;
        Ok(subscription.take(&mut log, "events"))
    }

    /// Gives the events that were not polled.
    pub fn stop_events(&self, id: Option<SubscriptionId>) -> Result<Polled> {
        let subscription = self.subscription(id)?;
        self.catch_up(&subscription);
        subscription.stop.cancel();
        Ok(subscription.take(&mut subscription.log.lock(), "stopped"))
    }

    /// Before an action, so that what it causes is not merged with what came before.
    pub(crate) fn catch_up_subscriptions(&self, app: AppId) {
        let is_of_app = |each: &&Arc<Subscription>| {
            each.scope.as_ref().is_some_and(|scope| scope.app.id == app)
        };
        self.engine
            .subscriptions
            .current()
            .iter()
            .filter(is_of_app)
            .for_each(|each| self.catch_up(each));
    }

    fn catch_up(&self, subscription: &Subscription) {
        let reader = subscription.owner.alike();
        subscription.read(&Call { caller: &reader, ..self.clone() }, None);
    }

    fn subscription(&self, id: Option<SubscriptionId>) -> Result<Arc<Subscription>> {
        let is_meant =
            |each: &Arc<Subscription>| id.map_or(each.owner.is(self.caller), |id| each.id == id);
        self.require_not_stopped()?;
        let found = self.engine.subscriptions.current().into_iter().rfind(is_meant);
        // It reads by its owner's rules, which may be looser.
        if found
            .as_ref()
            .is_some_and(|found| !found.owner.settings.sees_the_same_as(self.settings()))
        {
            return Err(Error::new(
                Code::Denied,
                "that subscription was started under other settings",
            ));
        }
        found.ok_or_else(|| {
            let error = match id {
                Some(id) => Error::new(
                    Code::Stale,
                    format!(
                        "{id} has been stopped, or has expired after five minutes with no poll"
                    ),
                ),
                None => Error::invalid("this caller has no subscription"),
            };
            error.with_hint("call events with start")
        })
    }
}
