//! The replies to `events`.

use std::fmt;

use a11y_core::text::pluralize;
use serde::Serialize;

use crate::command::events::EventKind;
use crate::command::ids::SubscriptionId;
use crate::report::desktop::{Event, PollReport, WatchReport};

/// A subscription that has begun.
#[derive(Clone, Debug, Serialize)]
pub struct Watching {
    pub id: SubscriptionId,
    pub summary: String,
}

pub(crate) fn render_watch(report: WatchReport) -> Watching {
    let WatchReport { id, app, kinds, ends_with_command } = report;
    let what = app.map_or("the desktop".to_owned(), |app| app.to_string());
    let remark =
        if ends_with_command { " (with no daemon, it ends with this command)" } else { "" };
    Watching { id, summary: format!("watching [{id}] {what}: {}{remark}", EventKind::list(&kinds)) }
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

pub(crate) fn render_poll(report: PollReport) -> Polled {
    let PollReport { id, app, has_stopped, events, dropped, merged, waiting, alive, responding } =
        report;
    let verb = if has_stopped { "stopped" } else { "events" };
    let mut heading =
        format!("{verb} [{id}]: {}, {dropped} dropped", pluralize(events.len(), "event"));
    if merged > 0 {
        heading += &format!(", about {merged} more too brief to read");
    }
    if waiting > 0 {
        heading += &format!(", {waiting} more not listed");
    }
    if let Some(app) = app {
        let state = match (alive, responding) {
            (false, _) => "has exited",
            (true, false) => "is running, and does not answer",
            (true, true) => "is running",
        };
        heading += &format!("; {app} {state}");
    }
    Polled { events, dropped, merged, waiting, alive, responding, heading }
}

impl fmt::Display for Polled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.heading)?;
        self.events.iter().try_for_each(|event| write!(f, "\n{event}"))
    }
}
