use std::time::Duration;

use a11y_engine::{
    Command, EventKind, EventsCommand, Polled, SubscriptionId, TargetSpec, Watching,
};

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
        target: TargetSpec,
        kinds: &[EventKind],
        timeout: Option<Duration>,
    ) -> Result<Self> {
        let start = EventsCommand::Start { target, kinds: kinds.to_vec(), timeout };
        let id = desktop.execute::<Watching>(Command::Events(start))?.id;
        Ok(Self { id, desktop: desktop.clone() })
    }

    /// The events since the last poll. It waits up to `timeout` for there to be any.
    pub fn poll(&self, timeout: Duration) -> Result<Polled> {
        self.desktop.execute(Command::Events(EventsCommand::Poll {
            id: Some(self.id),
            timeout: Some(timeout),
        }))
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        let (executor, stop) =
            (self.desktop.executor(), Command::Events(EventsCommand::Stop { id: Some(self.id) }));
        // The subscription must end even if the audit log cannot be written.
        if executor.execute(&stop).result.is_err() {
            executor.internal().execute(&stop);
        }
    }
}
