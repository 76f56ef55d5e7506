use std::time::Duration;

use a11y_engine::{
    Command, EventKind, EventsCommand, Polled, SubscriptionId, TargetSpec, Watching,
};

use crate::Result;
use crate::client::Client;

/// A subscription. It ends when it is dropped, or after five minutes with no poll.
#[derive(Debug)]
pub struct Events {
    client: Client,
    id: SubscriptionId,
}

impl Events {
    pub(crate) fn start(client: &Client, target: TargetSpec, kinds: &[EventKind]) -> Result<Self> {
        let start = EventsCommand::Start { target, kinds: kinds.to_vec(), timeout: None };
        let id = client.execute::<Watching>(Command::Events(start))?.id;
        Ok(Self { id, client: client.clone() })
    }

    /// The events since the last poll. It waits up to `timeout` for there to be any.
    pub fn poll(&self, timeout: Duration) -> Result<Polled> {
        self.client.execute(Command::Events(EventsCommand::Poll {
            id: Some(self.id),
            timeout: Some(timeout),
        }))
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        let stop = Command::Events(EventsCommand::Stop { id: Some(self.id) });
        // The subscription must end even if the audit log cannot be written.
        self.client.with_executor(|executor| {
            if executor.execute(&stop).result.is_err() {
                executor.internal().execute(&stop);
            }
        });
    }
}
