//! An app takes a second press on the same spot for a double click, which may open or run something.

use std::time::{Duration, SystemTime};

use a11y_core::backend::Timestamp;
use a11y_core::{OnScreen, Point};

use crate::Call;

/// The longest that the toolkits allow by default, and the furthest, at a scale of 2.
const DOUBLE_CLICK: Duration = Duration::from_millis(500);
const SAME_SPOT: u32 = 10;

/// This process's own. GTK 4 counts for each widget, so a click elsewhere in between does not help.
#[derive(Default)]
pub(crate) struct RecentClicks(Vec<(Point<OnScreen>, SystemTime)>);

fn time_left(since: SystemTime) -> Option<Duration> {
    DOUBLE_CLICK.checked_sub(since.elapsed().ok()?)
}

impl Call<'_> {
    /// How long a click at `at` must wait. Processes share only the time of their last click, so
    /// one by another is waited out wherever it was.
    pub(crate) fn time_to_single_click(&self, at: Point<OnScreen>) -> Option<Duration> {
        let mut latest = SystemTime::UNIX_EPOCH;
        if let Some(peers) = &self.engine.backends.peers {
            peers.update_timestamp(Timestamp::Click, &mut |time| latest = *time);
        }
        let own = &self.engine.recent_clicks.lock().0;
        let is_near =
            |last: &Point<OnScreen>| last.x.abs_diff(at.x).max(last.y.abs_diff(at.y)) <= SAME_SPOT;
        let near = own.iter().filter(|(place, _)| is_near(place)).map(|(_, time)| *time);
        let foreign = own.iter().all(|(_, time)| *time != latest).then_some(latest);
        time_left(near.chain(foreign).max()?)
    }

    pub(crate) fn note_click(&self, at: Point<OnScreen>) {
        let now = SystemTime::now();
        if let Some(peers) = &self.engine.backends.peers {
            peers.update_timestamp(Timestamp::Click, &mut |time| *time = now);
        }
        let own = &mut self.engine.recent_clicks.lock().0;
        own.retain(|(_, time)| time_left(*time).is_some());
        own.push((at, now));
    }
}
