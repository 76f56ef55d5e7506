//! Waits for an app's events. An event only says when to read again, and a slow poll makes up for the
//! events that toolkits drop.

use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{EventSource, Watch};
use a11y_core::{AppId, Cancel, Clock, Deadline};

use crate::runtime::call::Call;
use crate::snapshot::survey::app_has_tree;
use crate::timing::{EVENT_GAP, FIRST_RETRY, MAX_EVENT_BURST, SLOWEST_RETRY};

pub(crate) struct EventWaiter {
    watch: Option<Box<dyn Watch>>,
    clock: Arc<dyn Clock>,
    poll_interval: Duration,
}

impl EventWaiter {
    /// If the app's events cannot be had, it only polls.
    pub(crate) fn new(call: &Call, app: Option<AppId>) -> Self {
        let watch = app
            .filter(|&app| app_has_tree(app))
            .and_then(|app| call.accessibility().watch(app, &call.deadline).ok());
        Self { watch, clock: call.backends.clock.clone(), poll_interval: FIRST_RETRY }
    }

    fn deadline(&self, time: Duration) -> Deadline {
        Deadline::with_clock(self.clock.clone(), time, Cancel::default())
    }

    /// Whether an event has come since the last wait, or comes before `until`. It waits for a burst to end.
    pub(crate) fn wait_for_event(&mut self, until: &Deadline) -> bool {
        if !self.watch.as_mut().is_some_and(|watch| watch.wait(until)) {
            until.wait();
            return false;
        }
        let burst = self.deadline(MAX_EVENT_BURST);
        while !burst.is_expired()
            && self.watch.as_mut().is_some_and(|watch| watch.wait(&burst.within(EVENT_GAP)))
        {
        }
        true
    }

    /// Like [`Self::wait_for_event`], without waiting for a first one.
    pub(crate) fn has_pending_event(&mut self) -> bool {
        self.wait_for_event(&self.deadline(Duration::ZERO))
    }

    /// Takes the elements that the events so far were about, in order, if the system says.
    pub(crate) fn take_sources(&mut self) -> Vec<EventSource> {
        self.watch.as_mut().map(|watch| watch.sources()).unwrap_or_default()
    }

    /// Drops the events so far, which the next read will cover.
    pub(crate) fn discard_events(&mut self) {
        let now = self.deadline(Duration::ZERO);
        if let Some(watch) = &mut self.watch {
            watch.wait(&now);
        }
    }

    pub(crate) fn set_poll_interval(&mut self, interval: Duration) {
        self.poll_interval = interval;
    }

    /// Returns when it is time to read again. While the app is quiet, that takes longer each time.
    pub(crate) fn wait_for_next_read(&mut self, until: &Deadline) {
        if !self.wait_for_event(&until.within(self.poll_interval)) {
            self.poll_interval = (self.poll_interval * 2).min(SLOWEST_RETRY);
        }
    }
}
