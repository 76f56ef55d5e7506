use std::time::Duration;

use a11y_engine::{EventKind, EventOptions, Place, Polled, SubscriptionId};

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
        place: &Place,
        kinds: &[EventKind],
        timeout: Option<Duration>,
    ) -> Result<Self> {
        let options = EventOptions { kinds: kinds.to_vec(), timeout, life: None };
        Ok(Self { id: desktop.call().start_events(place, &options)?.id, desktop: desktop.clone() })
    }

    /// The events since the last poll. It waits up to `timeout` for there to be any.
    pub fn poll(&self, timeout: Duration) -> Result<Polled> {
        self.desktop.call().poll_events(Some(self.id), Some(timeout))
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        _ = self.desktop.call().stop_events(Some(self.id));
    }
}
