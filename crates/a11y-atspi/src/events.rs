//! Listens to one app while someone waits on it, and costs nothing otherwise.

use std::time::Duration;

use a11y_core::backend::Watch;
use a11y_core::{Deadline, Result};

use crate::bus;
use crate::call::{Arguments, Call};
use crate::link::Peer;
use crate::wire::Wire;

/// Named one by one, since GTK 4 also reports every move of every widget.
const SIGNALS: [&str; 7] = [
    "member='StateChanged'",
    "member='PropertyChange'",
    "member='ChildrenChanged'",
    "member='TextChanged'",
    "member='SelectionChanged'",
    "interface='org.a11y.atspi.Event.Window'",
    "interface='org.a11y.atspi.Event.Document'",
];

/// Taken in one go, so that an app that floods the bus cannot keep a waiter reading for ever.
const MOST_AT_ONCE: usize = 20_000;

pub(crate) struct Listener(Option<Wire>, Peer);

impl Listener {
    pub(crate) fn start(peer: &Peer, deadline: &Deadline) -> Result<Self> {
        let mut wire = bus::join(&peer.bus, deadline).map_err(bus::lost)?;
        let embedded = peer.loose.lock().embedded.clone();
        let senders =
            embedded.iter().filter_map(|root| root.split('/').next()).chain([&*peer.name]);
        let rules =
            senders.flat_map(|sender| SIGNALS.map(|signal| format!("sender='{sender}',{signal}")));
        let exit = format!("member='NameOwnerChanged',arg0='{}'", peer.name);
        let add =
            |rule| Call::bus("AddMatch").with(Arguments::Text(format!("type='signal',{rule}")));
        let calls: Vec<_> = rules.chain([exit]).map(add).collect();
        bus::ask_all(&mut wire, &calls, Duration::from_secs(1), deadline).map_err(bus::lost)?;
        Ok(Self(Some(wire), peer.clone()))
    }
}

impl Watch for Listener {
    fn wait(&mut self, until: &Deadline) -> bool {
        let Some(wire) = &mut self.0 else {
            until.pause(until.left());
            return false;
        };
        match wire.receive(until) {
            Ok(None) => return false,
            Ok(Some(first)) => {
                let now = until.within(Duration::ZERO);
                let rest = (0..MOST_AT_ONCE).map_while(|_| wire.receive(&now).ok()?);
                for event in [first].into_iter().chain(rest) {
                    self.1.loose.lock().hear(&self.1.name, &event);
                }
            }
            Err(_) => self.0 = None,
        }
        true
    }
}
