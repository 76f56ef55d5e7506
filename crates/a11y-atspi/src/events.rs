//! Listens to one app's events while a caller is waiting on it. At other times nothing listens.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use a11y_core::backend::{Source, Watch};
use a11y_core::diff::Aspects;
use a11y_core::{Deadline, Handle, Result};
use zbus::Message;

use crate::bus;
use crate::call::{Arguments, Call, key_of};
use crate::link::Peer;
use crate::wire::Wire;

/// The signals are listed individually, because GTK 4 also reports every move of every widget.
const SIGNALS: [&str; 7] = [
    "member='StateChanged'",
    "member='PropertyChange'",
    "member='ChildrenChanged'",
    "member='TextChanged'",
    "member='SelectionChanged'",
    "interface='org.a11y.atspi.Event.Window'",
    "interface='org.a11y.atspi.Event.Document'",
];

/// The signal that a table sends when its app reports that a row has changed.
const ROW_CHANGED: &str = "VisibleDataChanged";

/// The most events to read in one `wait`, so that an app that floods the bus cannot keep the caller
/// reading forever.
const MAX_EVENTS_PER_WAIT: usize = 20_000;

const MAX_SOURCES: usize = 2000;
const SUBSCRIBE_TIMEOUT: Duration = Duration::from_secs(1);

fn add_match(rule: &str) -> Call {
    Call::bus("AddMatch").with(Arguments::Text(format!("type='signal',{rule}")))
}

/// The calls that make the bus forward the events of `sender`.
pub(crate) fn subscription_calls(sender: &str) -> impl Iterator<Item = Call> {
    SIGNALS.iter().map(move |signal| add_match(&format!("sender='{sender}',{signal}")))
}

pub(crate) struct Listener {
    wire: Option<Wire>,
    peer: Peer,
    sources: VecDeque<Source>,
}

impl Listener {
    pub(crate) fn start(peer: &Peer, deadline: &Deadline) -> Result<Self> {
        let mut wire = bus::connect(&peer.bus_address, deadline).map_err(bus::unreachable_error)?;
        let embedded = peer.history.lock().embedded.clone();
        let senders =
            embedded.iter().filter_map(|root| root.split('/').next()).chain([&*peer.bus_name]);
        let exit = add_match(&format!("member='NameOwnerChanged',arg0='{}'", peer.bus_name));
        let rows = add_match(&format!("sender='{}',member='{ROW_CHANGED}'", peer.bus_name));
        let calls: Vec<_> = senders.flat_map(subscription_calls).chain([exit, rows]).collect();
        bus::query_all(&mut wire, &calls, SUBSCRIBE_TIMEOUT, deadline)
            .map_err(bus::unreachable_error)?;
        Ok(Self { wire: Some(wire), peer: peer.clone(), sources: VecDeque::new() })
    }
}

/// Whether the string that starts an event's body begins with `kind`. The body is not deserialized,
/// because the rest of it differs between versions.
pub(crate) fn is_of_kind(event: &Message, kind: &str) -> bool {
    event.body().data().get(4..).is_some_and(|text| text.starts_with(kind.as_bytes()))
}

/// Whether a `StateChanged` event reports that the state was set, as opposed to cleared.
pub(crate) fn is_state_set(event: &Message) -> bool {
    let body = event.body();
    body.deserialize_unchecked::<(&str, i32)>().is_ok_and(|(_, is_set)| is_set == 1)
}

/// The aspect that an event changes, if it is of a kind that is sent once for each change.
fn changed_aspects(event: &Message) -> Aspects {
    let kinds = [
        ("accessible-name", Aspects::NAME),
        ("accessible-value", Aspects::VALUE),
        ("insert", Aspects::VALUE),
        ("checked", Aspects::STATES),
    ];
    kinds
        .into_iter()
        .find(|(kind, _)| is_of_kind(event, kind))
        .map_or(Aspects::empty(), |(_, aspect)| aspect)
}

impl Watch for Listener {
    fn wait(&mut self, until: &Deadline) -> bool {
        let Some(wire) = &mut self.wire else {
            until.sleep(until.remaining());
            return false;
        };
        match wire.receive(until) {
            Ok(None) => return false,
            Ok(Some(first)) => {
                let now = until.within(Duration::ZERO);
                let rest = (0..MAX_EVENTS_PER_WAIT).map_while(|_| wire.receive(&now).ok()?);
                for event in [first].into_iter().chain(rest) {
                    let peer = &self.peer;
                    let header = event.header();
                    let place = header.sender().zip(header.path());
                    if let Some(key) =
                        place.and_then(|(sender, path)| key_of(&peer.bus_name, sender, path))
                    {
                        if header.member().is_some_and(|member| member == ROW_CHANGED) {
                            peer.history.lock().record_row_change(key);
                            continue;
                        }
                        peer.history.lock().record(&key, &event);
                        self.sources.drain(..self.sources.len().saturating_sub(MAX_SOURCES));
                        let handle = Handle { app: peer.id, key };
                        let at = Instant::now();
                        self.sources.push_back(Source {
                            handle,
                            at,
                            counts: changed_aspects(&event),
                        });
                    }
                }
            }
            Err(_) => self.wire = None,
        }
        true
    }

    fn sources(&mut self) -> Vec<Source> {
        std::mem::take(&mut self.sources).into()
    }
}
