//! One subscription, and the thread that reads for it.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use a11y_core::backend::{Backends, EventSource};
use a11y_core::{Cancel, Code, Deadline, Result};
use parking_lot::{Condvar, Mutex};

use crate::command::events::EventKind;
use crate::command::ids::SubscriptionId;
use crate::events::app::AppComparison;
use crate::events::desktop::{NotificationTracker, WindowTracker};
use crate::events::log::EventLog;
use crate::query::waiter::EventWaiter;
use crate::report::desktop::PollReport;
use crate::report::label::AppLabel;
use crate::runtime::call::Call;
use crate::runtime::ids::Series;
use crate::runtime::profile::{CallerId, CallerKind, Profile};
use crate::snapshot::cache::{CallerMemory, DesktopCache, RequestMemory};
use crate::snapshot::model::Snapshot;
use crate::snapshot::read::snapshot_scope;
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;
use crate::snapshot::window::Scope;
use crate::timing::{SUBSCRIPTION_LIFETIME, SUBSCRIPTION_POLL};

/// A quiet app is read for at most one part in so many of the time, and a busy one for half of it.
const IDLE_DUTY_CYCLE: u32 = 20;
/// A read that an event interrupted may show a later change without an earlier one, so it is repeated.
const MAX_REREADS: usize = 2;

/// It is called when any subscription has something new.
pub(crate) type EventCallback = OnceLock<Box<dyn Fn() + Send + Sync>>;

pub(crate) struct Subscription {
    pub(crate) id: SubscriptionId,
    pub(crate) owner: CallerId,
    /// None for the whole desktop.
    pub(crate) scope: Option<Scope>,
    pub(crate) kinds: Vec<EventKind>,
    pub(crate) stop: Cancel,
    pub(crate) log: Mutex<EventLog>,
    pub(crate) has_grown: Condvar,
    /// It has the owner's settings, and no shell's limits.
    pub(crate) profile: Profile,
    /// It is not the owner's, as the owner is shown an event only when it polls.
    memory: CallerMemory,
    request: RequestMemory,
    state: Mutex<ReadState>,
    callback: Arc<EventCallback>,
}

/// What the next read is compared with.
#[derive(Default)]
struct ReadState {
    app: Option<Snapshot>,
    windows: Option<WindowTracker>,
    notifications: Option<NotificationTracker>,
}

/// The thread that reads.
enum Updater<'a> {
    /// The subscription's own. Only it learns in which order the app has made its changes.
    Listener(&'a mut EventWaiter),
    /// With `leaves_several`, it logs nothing if it finds several changes, so that the listener can.
    Caller { leaves_several: bool },
}

fn read_app(reader: &Reader, scope: &Scope, desktop: &DesktopState) -> Result<Snapshot> {
    let mut snapshot = snapshot_scope(reader, scope, desktop)?;
    snapshot.load_for_diff(&reader.call)?;
    Ok(snapshot)
}

impl Subscription {
    /// Reads what is there now, which no event tells of.
    pub(crate) fn new(
        owner: &Reader,
        scope: Option<Scope>,
        kinds: Vec<EventKind>,
        callback: Arc<EventCallback>,
    ) -> Result<Self> {
        let subscription = Self {
            id: SubscriptionId(owner.cache.ids.next(Series::Subscription)),
            owner: owner.call.profile.id,
            scope,
            kinds,
            stop: Cancel::default(),
            log: Mutex::new(EventLog::new(owner.call.now())),
            has_grown: Condvar::new(),
            profile: Profile {
                kind: if owner.call.profile.is_program() {
                    CallerKind::Library
                } else {
                    CallerKind::Client
                },
                settings: owner.call.profile.settings.clone(),
                ..Profile::default()
            },
            memory: CallerMemory::default(),
            request: RequestMemory::default(),
            state: Mutex::default(),
            callback,
        };
        *subscription.state.lock() =
            subscription.first_state(&subscription.reader(owner.call.clone(), owner.cache))?;
        // The times of events count from the end of the first read.
        *subscription.log.lock() = EventLog::new(owner.call.now());
        Ok(subscription)
    }

    fn first_state(&self, reader: &Reader) -> Result<ReadState> {
        let desktop = DesktopState::read(reader)?;
        let mut state = ReadState::default();
        match &self.scope {
            Some(scope) => state.app = Some(read_app(reader, scope, &desktop)?),
            None if self.kinds.contains(&EventKind::Window) => {
                _ = state.windows.insert(WindowTracker::default()).update(reader, &desktop)
            }
            None => {}
        }
        if self.kinds.contains(&EventKind::Notification) {
            state
                .notifications
                .insert(NotificationTracker::new(&reader.call))
                .update(reader, &desktop);
        }
        Ok(state)
    }

    fn reader<'a>(&'a self, mut call: Call<'a>, cache: &'a DesktopCache) -> Reader<'a> {
        call.profile = &self.profile;
        Reader::new(call, cache, &self.memory, &self.request)
    }

    pub(crate) fn is_expired(&self, now: Instant) -> bool {
        self.stop.is_cancelled() || now > self.log.lock().last_request + SUBSCRIPTION_LIFETIME
    }

    /// The body of its thread. It rests by the system's clock, so that it does not drive a test's clock.
    pub(crate) fn read_until_stopped(&self, backends: &Arc<Backends>, cache: &DesktopCache) {
        let call = || Call::new(backends, &self.profile, self.stop.clone());
        let pause = |time| Deadline::new(time, self.stop.clone());
        let mut waiter = EventWaiter::new(&call(), self.scope.as_ref().map(|scope| scope.app.id));
        while !self.is_expired(backends.clock.now()) && self.log.lock().is_running {
            let started = Instant::now();
            let has_pending =
                self.update(&self.reader(call(), cache), Updater::Listener(&mut waiter));
            let took = started.elapsed();
            pause(took).wait();
            if !has_pending {
                waiter.wait_for_event(&pause(SUBSCRIPTION_POLL.max(took * IDLE_DUTY_CYCLE)));
            }
        }
        *self.state.lock() = ReadState::default();
    }

    /// Logs what has changed up to now, on the caller's thread.
    pub(crate) fn catch_up(&self, caller: &Reader) {
        let (reader, last) = (self.reader(caller.call.clone(), caller.cache), self.log.lock().last);
        if self.update(&reader, Updater::Caller { leaves_several: true }) {
            let is_behind = |log: &mut EventLog| log.last == last;
            self.has_grown.wait_while_for(&mut self.log.lock(), is_behind, SUBSCRIPTION_POLL);
            self.update(&reader, Updater::Caller { leaves_several: false });
        }
    }

    /// Logs what has changed since the last read. Returns whether more is known to have changed.
    fn update(&self, reader: &Reader, updater: Updater) -> bool {
        let (waiter, leaves_several) = match updater {
            Updater::Listener(waiter) => (Some(waiter), false),
            Updater::Caller { leaves_several } => (None, leaves_several),
        };
        let call = &reader.call;
        let mut state = loop {
            match self.state.try_lock_for(call.deadline.slice()) {
                Some(state) => break state,
                None if call.deadline.is_expired() => return false,
                None => {}
            }
        };
        let Ok(desktop) = DesktopState::read(reader) else { return false };
        let is_running = self.scope.as_ref().is_none_or(|scope| desktop.is_running(&scope.app));
        let (mut events, mut merged) = (Vec::new(), 0);
        let (mut has_pending, mut is_responding) = (false, true);
        if let Some(before) = &mut state.app {
            let mut unused = Some(&desktop);
            let read = || match unused.take() {
                _ if !is_running => Ok(before.emptied()),
                Some(desktop) => read_app(reader, &before.scope, desktop),
                // The windows' states come from the desktop, so a repeated read must read that again too.
                None => read_app(reader, &before.scope, &DesktopState::read(reader)?),
            };
            let AppRead { snapshot, sources, was_interrupted } = read_uninterrupted(read, waiter);
            has_pending = was_interrupted;
            match snapshot {
                Ok(after) if leaves_several && before.diff_to(&after).changes.len() > 1 => {
                    return true;
                }
                Ok(after) => {
                    let comparison =
                        AppComparison { reader, kinds: &self.kinds, before, after: &after };
                    events = comparison.events(&sources);
                    merged = comparison.merged(&sources);
                    *before = after;
                }
                Err(error) => is_responding = error.code() != Code::NotResponding,
            }
        }
        events
            .extend(state.windows.iter_mut().flat_map(|windows| windows.update(reader, &desktop)));
        events.extend(
            state
                .notifications
                .iter_mut()
                .flat_map(|notifications| notifications.update(reader, &desktop)),
        );

        let mut log = self.log.lock();
        let has_grown = !events.is_empty() || log.is_running != is_running;
        events.into_iter().for_each(|event| log.add(call, event));
        log.is_running = is_running;
        log.is_responding = is_responding;
        log.merged += merged;
        drop(log);
        if has_grown {
            self.has_grown.notify_all();
            if let Some(callback) = self.callback.get() {
                callback();
            }
        }
        has_pending
    }

    /// The events after number `seen`. They stay in the log.
    pub(crate) fn report(&self, log: &mut EventLog, seen: u64, now: Instant) -> PollReport {
        log.last_request = now;
        let events = log.events_after(seen);
        PollReport {
            id: self.id,
            app: self.scope.as_ref().map(|scope| AppLabel::of(&scope.app)),
            has_stopped: false,
            dropped: events.first().map_or(0, |first| first.number - seen - 1),
            merged: log.merged,
            waiting: events.last().map_or(0, |last| log.last - last.number),
            events,
            alive: log.is_running,
            responding: log.is_responding,
        }
    }

    /// The events that have not been polled, which from now on have been.
    pub(crate) fn take_report(&self, log: &mut EventLog, now: Instant) -> PollReport {
        let report = self.report(log, log.polled, now);
        log.polled = report.events.last().map_or(log.polled, |last| last.number);
        log.merged = 0;
        report
    }
}

struct AppRead {
    snapshot: Result<Snapshot>,
    sources: Vec<EventSource>,
    was_interrupted: bool,
}

fn read_uninterrupted(
    mut read: impl FnMut() -> Result<Snapshot>,
    waiter: Option<&mut EventWaiter>,
) -> AppRead {
    let mut result = AppRead { snapshot: read(), sources: Vec::new(), was_interrupted: false };
    let Some(waiter) = waiter else { return result };
    for rereads in 0.. {
        result.was_interrupted = waiter.has_pending_event();
        result.sources.extend(waiter.take_sources());
        if !result.was_interrupted || result.snapshot.is_err() || rereads == MAX_REREADS {
            break;
        }
        result.snapshot = read();
    }
    result
}
