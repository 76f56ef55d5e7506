use std::time::Duration;

use a11y_engine::{Call, EventKind, EventOptions, Polled, SubscriptionId, TargetSpec};

use crate::{Desktop, Result};

/// A subscription. It ends when it is dropped, or after five minutes with no poll.
#[derive(Debug)]
pub struct Events {
    desktop: Desktop,
    id: SubscriptionId,
}

impl Events {
    pub(crate) fn start(
        desktop: &Desktop,
        place: &TargetSpec,
        kinds: &[EventKind],
        timeout: Option<Duration>,
    ) -> Result<Self> {
        let options = EventOptions { kinds: kinds.to_vec(), timeout, life: None };
        let id = desktop.read("events", |call| call.start_events(place, &options))?.id;
        Ok(Self { id, desktop: desktop.clone() })
    }

    /// The events since the last poll. It waits up to `timeout` for there to be any.
    pub fn poll(&self, timeout: Duration) -> Result<Polled> {
        self.desktop.read("events", |call| call.poll_events(Some(self.id), Some(timeout)))
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        let stop = |call: &Call| call.stop_events(Some(self.id));
        // It must end even if that cannot be logged.
        _ = self.desktop.read("events", stop).or_else(|_| stop(&self.desktop.call()));
    }
}
