//! Keeps the events of one subscription until they are polled.

use std::collections::VecDeque;
use std::time::{Duration, Instant, SystemTime};

use crate::command::events::EventKind;
use crate::command::ids::Ref;
use crate::render::change::event_line;
use crate::report::desktop::{Event, EventChange};
use crate::report::elements::Change;
use crate::runtime::call::Call;

const MAX_EVENTS: usize = 1000;
const MAX_REPLY_BYTES: usize = 20_000;
/// What an event's time and kind add to its line.
const LINE_OVERHEAD: usize = 20;

/// An event that has no number yet.
pub(crate) struct NewEvent {
    pub(crate) kind: EventKind,
    pub(crate) at: Instant,
    pub(crate) reference: Option<Ref>,
    pub(crate) change: EventChange,
    pub(crate) diff: Option<Change>,
}

pub(crate) struct EventLog {
    started: Instant,
    /// The latest events, whether polled or not.
    events: VecDeque<Event>,
    /// The number of the last event, and of the last one that was polled.
    pub(crate) last: u64,
    pub(crate) polled: u64,
    /// How many changes since the last poll were too brief to read.
    pub(crate) merged: u64,
    pub(crate) last_request: Instant,
    pub(crate) is_running: bool,
    pub(crate) is_responding: bool,
}

impl EventLog {
    pub(crate) fn new(now: Instant) -> Self {
        Self {
            started: now,
            events: VecDeque::new(),
            last: 0,
            polled: 0,
            merged: 0,
            last_request: now,
            is_running: true,
            is_responding: true,
        }
    }

    pub(crate) fn add(&mut self, call: &Call, event: NewEvent) {
        let NewEvent { kind, at, reference, change, diff } = event;
        let millis = |time: Duration| u64::try_from(time.as_millis()).unwrap_or(u64::MAX);
        let since_epoch =
            call.wall_time().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        // Times never go backwards, whatever order the system reported things in.
        let (last_after, last_time) =
            self.events.back().map_or((0, 0), |last| (last.after_ms, last.time_ms));
        self.last += 1;
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(Event {
            number: self.last,
            kind,
            after_ms: millis(at.saturating_duration_since(self.started)).max(last_after),
            time_ms: millis(since_epoch.saturating_sub(call.since(at))).max(last_time),
            reference: reference.map(|reference| reference.to_string()),
            change: event_line(&change, reference),
            diff,
        });
    }

    /// As many of the events after number `seen` as a reply holds.
    pub(crate) fn events_after(&self, seen: u64) -> Vec<Event> {
        let mut bytes = 0;
        let fits = |event: &&Event| {
            let has_room = bytes < MAX_REPLY_BYTES;
            bytes += event.change.len() + LINE_OVERHEAD;
            has_room
        };
        self.events.iter().filter(|event| event.number > seen).take_while(fits).cloned().collect()
    }
}
