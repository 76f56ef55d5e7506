//! An app takes a second press on the same spot for a double click, which may open or run something.

use std::time::{Duration, SystemTime};

use a11y_core::backend::Timestamp;
use a11y_core::{OnScreen, Point};
use parking_lot::Mutex;

use crate::runtime::call::Call;
use crate::timing::DOUBLE_CLICK_TIME;

/// The furthest that toolkits let the second press be from the first, at a scale of 2.
const SAME_SPOT_PIXELS: u32 = 10;

/// This process's recent clicks. Some toolkits count clicks for each widget, so a click elsewhere in
/// between does not help.
#[derive(Default)]
pub(crate) struct RecentClicks(Mutex<Vec<(Point<OnScreen>, SystemTime)>>);

fn time_left(call: &Call, click: SystemTime) -> Option<Duration> {
    DOUBLE_CLICK_TIME.checked_sub(call.wall_time().duration_since(click).ok()?)
}

impl RecentClicks {
    /// How long a click at `at`, or else anywhere, must wait to count as a single one. Processes share
    /// only the time of the last click, so another process's click is waited out wherever it was.
    pub(crate) fn time_to_single_click(
        &self,
        call: &Call,
        at: Option<Point<OnScreen>>,
    ) -> Option<Duration> {
        let mut latest = SystemTime::UNIX_EPOCH;
        if let Some(peers) = &call.backends.peers {
            peers.update_timestamp(Timestamp::Click, &mut |time| latest = *time);
        }
        let own = self.0.lock();
        let is_near = |point: &Point<OnScreen>| {
            at.is_none_or(|at| {
                point.x.abs_diff(at.x).max(point.y.abs_diff(at.y)) <= SAME_SPOT_PIXELS
            })
        };
        let near = own.iter().filter(|(point, _)| is_near(point)).map(|(_, time)| *time);
        let by_other_process = own.iter().all(|(_, time)| *time != latest).then_some(latest);
        time_left(call, near.chain(by_other_process).max()?)
    }

    pub(crate) fn add(&self, call: &Call, at: Point<OnScreen>) {
        let now = call.wall_time();
        if let Some(peers) = &call.backends.peers {
            peers.update_timestamp(Timestamp::Click, &mut |time| *time = now);
        }
        let mut own = self.0.lock();
        own.retain(|(_, time)| time_left(call, *time).is_some());
        own.push((at, now));
    }
}
