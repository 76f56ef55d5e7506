//! The events of one subscription, until they are polled.

use std::collections::VecDeque;
use std::fmt;
use std::str::FromStr;
use std::time::{Duration, Instant, SystemTime};

use a11y_core::text::quote_short;
use a11y_core::{Error, Result};
use serde::{Deserialize, Serialize};

const MAX_KEPT: usize = 1000;
/// Of one reply's lines.
const MAX_BYTES: usize = 20_000;

/// What an event is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// An element took the keyboard focus.
    Focus,
    /// A control or a row holds another value.
    Value,
    /// An element has another name.
    Name,
    /// An element was checked, selected, disabled or the like.
    State,
    /// An element came, went or moved, or a table has another size.
    Structure,
    /// The text of a field or a label changed, or the selection in it.
    Text,
    /// A window opened, closed, or got another title or state.
    Window,
    /// The app showed an alert, or the desktop a notification.
    Notification,
}

impl EventKind {
    pub(crate) const ALL: [Self; 8] = [
        Self::Focus,
        Self::Value,
        Self::Name,
        Self::State,
        Self::Structure,
        Self::Text,
        Self::Window,
        Self::Notification,
    ];
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

pub(crate) fn listed(kinds: &[EventKind]) -> String {
    kinds.iter().map(EventKind::to_string).collect::<Vec<_>>().join(", ")
}

impl FromStr for EventKind {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let given = word.trim().to_lowercase();
        let is_it = |kind: &Self| [kind.to_string(), format!("{kind}s")].contains(&given);
        Self::ALL.into_iter().find(is_it).ok_or_else(|| {
            Error::invalid(format!("{} is no kind of event", quote_short(word)))
                .with_hint(format!("use any of: {}", listed(&Self::ALL)))
        })
    }
}

/// Something that changed. It prints as `a11y watch` does.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// Its place among the subscription's events, from 1.
    pub number: u64,
    /// What it is about.
    pub kind: EventKind,
    /// When it was seen, in milliseconds after the subscription began.
    pub after_ms: u64,
    /// The same, in milliseconds since 1970.
    pub time_ms: u64,
    /// The element's ref, unless it has gone and never had one.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// The element's line, after `+` if it came, `-` if it went, and else `~`.
    pub change: String,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { after_ms, kind, change, .. } = self;
        write!(f, "{}.{:03}s {kind} {change}", after_ms / 1000, after_ms % 1000)
    }
}

/// An event before it has its place.
pub(crate) struct Seen {
    pub(crate) kind: EventKind,
    pub(crate) at: Instant,
    pub(crate) reference: Option<String>,
    pub(crate) change: String,
}

pub(crate) struct Log {
    started: Instant,
    /// The latest, whether polled or not.
    kept: VecDeque<Event>,
    /// The number of the last event, and of the last that was polled.
    pub(crate) last: u64,
    pub(crate) polled: u64,
    /// Since the last poll.
    pub(crate) merged: u64,
    pub(crate) asked_for: Instant,
    pub(crate) is_running: bool,
    pub(crate) is_answering: bool,
}

impl Log {
    pub(crate) fn new() -> Self {
        let now = Instant::now();
        Self {
            started: now,
            kept: VecDeque::new(),
            last: 0,
            polled: 0,
            merged: 0,
            asked_for: now,
            is_running: true,
            is_answering: true,
        }
    }

    pub(crate) fn add(&mut self, Seen { kind, at, reference, change }: Seen) {
        let ms = |time: Duration| u64::try_from(time.as_millis()).unwrap_or(u64::MAX);
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let earliest = self.kept.back().map_or((0, 0), |last| (last.after_ms, last.time_ms));
        let after_ms = ms(at.saturating_duration_since(self.started)).max(earliest.0);
        let time_ms = ms(since_1970.saturating_sub(at.elapsed())).max(earliest.1);
        self.last += 1;
        self.kept.drain(..(self.kept.len() + 1).saturating_sub(MAX_KEPT));
        self.kept.push_back(Event {
            number: self.last,
            kind,
            after_ms,
            time_ms,
            reference,
            change,
        });
    }

    /// How many events after number `seen` are lost, and as many of the rest as a reply holds.
    pub(crate) fn after(&self, seen: u64) -> (u64, Vec<Event>) {
        let mut bytes = 0;
        let fits = |event: &&Event| {
            let before = bytes;
            bytes += event.change.len() + 20;
            before < MAX_BYTES
        };
        let events: Vec<_> = self
            .kept
            .iter()
            .filter(|event| event.number > seen)
            .take_while(fits)
            .cloned()
            .collect();
        (events.first().map_or(0, |first| first.number - seen - 1), events)
    }
}
