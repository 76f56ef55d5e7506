//! One subscription, and the thread that reads for it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use a11y_core::backend::Source;
use a11y_core::{Cancel, Code, Deadline, Result};
use parking_lot::{Condvar, Mutex};

use crate::events::app::Comparison;
use crate::events::desktop::{Notifications, Windows};
use crate::events::log::Log;
use crate::events::subscriptions::{Bell, EventKind, SubscriptionId};
use crate::query::retry::EventWaiter;
use crate::query::scope::Scope;
use crate::snapshot::read::Snapshot;
use crate::{Call, Caller, Engine};

/// For what the system sends no event of.
const POLL: Duration = Duration::from_millis(400);
/// A quiet app is read for at most this share of the time, and a busy one for half.
const IDLE_SHARE: u32 = 20;
/// A read that an event came in the middle of may show a later change without an earlier one.
const MAX_REREADS: usize = 2;

pub(crate) struct Subscription {
    pub(crate) id: SubscriptionId,
    pub(crate) owner: Caller,
    /// None for the whole desktop.
    pub(crate) scope: Option<Scope>,
    pub(crate) kinds: Vec<EventKind>,
    pub(crate) life: Duration,
    pub(crate) stop: Cancel,
    pub(crate) log: Mutex<Log>,
    pub(crate) grown: Condvar,
    pub(crate) bell: Arc<Bell>,
    pub(crate) last_read: Mutex<LastRead>,
}

#[derive(Default)]
pub(crate) struct LastRead {
    app: Option<Snapshot>,
    windows: Option<Windows>,
    notifications: Option<Notifications>,
    sources: Vec<Source>,
}

impl LastRead {
    /// What is there now, of which no event tells.
    pub(crate) fn first(call: &Call, app: Option<Snapshot>, kinds: &[EventKind]) -> Result<Self> {
        let mut windows =
            (app.is_none() && kinds.contains(&EventKind::Window)).then(Windows::default);
        let mut notifications =
            kinds.contains(&EventKind::Notification).then(|| Notifications::new(call));
        let survey = call.survey()?;
        windows.as_mut().map(|windows| windows.events(call, &survey));
        notifications.as_mut().map(|notifications| notifications.events(call, &survey));
        Ok(Self { app, windows, notifications, sources: Vec::new() })
    }
}

impl Subscription {
    pub(crate) fn is_expired(&self) -> bool {
        self.stop.is_cancelled() || self.log.lock().asked_for.elapsed() > self.life
    }

    pub(crate) fn keep_reading(&self, engine: &Engine) {
        let caller = self.owner.alike();
        let call = || engine.call(&caller, self.stop.clone());
        let mut waiter = EventWaiter::new(&call(), self.scope.as_ref().map(|scope| scope.app.id));
        while !self.is_expired() && self.log.lock().is_running {
            let started = Instant::now();
            let has_news = self.read(&call(), Some(&mut waiter));
            let (took, rest) = (started.elapsed(), |time| Deadline::new(time, self.stop.clone()));
            rest(took).sleep(took);
            if !has_news {
                waiter.heard(&rest(POLL.max(took * IDLE_SHARE)));
            }
        }
        *self.last_read.lock() = LastRead::default();
    }

    /// Logs what has changed since the last read. Returns whether the app has more to tell already.
    pub(crate) fn read(&self, call: &Call, mut waiter: Option<&mut EventWaiter>) -> bool {
        let mut last = loop {
            match self.last_read.try_lock_for(call.deadline.slice()) {
                None if call.deadline.is_expired() => return false,
                None => {}
                Some(last) => break last,
            }
        };
        let LastRead { app, windows, notifications, sources } = &mut *last;
        let Ok(survey) = call.survey() else { return false };
        let (mut events, mut has_news, mut is_answering) = (Vec::new(), false, true);
        let mut merged = 0;
        let is_running = self.scope.as_ref().is_none_or(|scope| survey.is_running(&scope.app));
        if let Some((scope, before)) = self.scope.as_ref().zip(app.as_mut()) {
            let mut rereads = 0;
            let after = loop {
                let snapshot = if is_running {
                    call.look_for_events(scope, &survey)
                } else {
                    Ok(before.emptied())
                };
                if let Some(waiter) = &mut waiter {
                    has_news = waiter.heard(&call.deadline.within(Duration::ZERO));
                    sources.extend(waiter.sources());
                }
                rereads += 1;
                if !has_news || snapshot.is_err() || rereads > MAX_REREADS {
                    break snapshot;
                }
            };
            let sources = std::mem::take(sources);
            match after {
                Ok(after) => {
                    let comparison = Comparison { call, kinds: &self.kinds, before, after: &after };
                    (events, merged) =
                        (comparison.events(&sources, Instant::now()), comparison.merged(&sources));
                    *before = after;
                }
                Err(error) => is_answering = error.code() != Code::NotResponding,
            }
        }
        events.extend(windows.iter_mut().flat_map(|windows| windows.events(call, &survey)));
        events.extend(notifications.iter_mut().flat_map(|each| each.events(call, &survey)));
        let mut log = self.log.lock();
        let is_news = !events.is_empty() || log.is_running != is_running;
        events.into_iter().for_each(|event| log.add(event));
        (log.is_running, log.is_answering) = (is_running, is_answering);
        log.merged += merged;
        drop(log);
        if is_news {
            self.grown.notify_all();
            self.bell.get().inspect(|ring| ring());
        }
        has_news
    }
}
