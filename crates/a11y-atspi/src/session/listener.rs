//! Listens to one app's events while a caller is waiting on it. At other times nothing listens.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use a11y_core::backend::{EventSource, Watch};
use a11y_core::diff::ChangedFields;
use a11y_core::{Deadline, Handle, Result};
use zbus::Message;

use crate::protocol::event::{add_match, is_of_kind, subscription_calls};
use crate::protocol::key::key_of;
use crate::session::peer::Peer;
use crate::transport::bus;
use crate::transport::errors::unreachable_error;
use crate::transport::wire::Wire;

/// The signal that a table sends when its app reports that a row has changed.
const ROW_CHANGED: &str = "VisibleDataChanged";

/// The most events to read in one `wait`, so that an app that floods the bus cannot keep the caller
/// reading forever.
const MAX_EVENTS_PER_WAIT: usize = 20_000;

const MAX_SOURCES: usize = 2000;
const SUBSCRIBE_TIMEOUT: Duration = Duration::from_secs(1);

pub(crate) struct Listener {
    wire: Option<Wire>,
    peer: Peer,
    sources: VecDeque<EventSource>,
}

impl Listener {
    pub(crate) fn start(peer: &Peer, deadline: &Deadline) -> Result<Self> {
        let mut wire = bus::connect(&peer.bus_address, deadline).map_err(unreachable_error)?;
        let embedded = peer.history.lock().embedded.clone();
        let senders =
            embedded.iter().filter_map(|root| root.split('/').next()).chain([&*peer.bus_name]);
        let exit = add_match(&format!("member='NameOwnerChanged',arg0='{}'", peer.bus_name));
        let rows = add_match(&format!("sender='{}',member='{ROW_CHANGED}'", peer.bus_name));
        let calls: Vec<_> = senders.flat_map(subscription_calls).chain([exit, rows]).collect();
        bus::query_all(&mut wire, &calls, SUBSCRIBE_TIMEOUT, deadline)
            .map_err(unreachable_error)?;
        Ok(Self { wire: Some(wire), peer: peer.clone(), sources: VecDeque::new() })
    }
}

/// The field that an event changes, if it is of a kind that is sent once for each change.
fn changed_fields(event: &Message) -> ChangedFields {
    let kinds = [
        ("accessible-name", ChangedFields::NAME),
        ("accessible-value", ChangedFields::VALUE),
        ("insert", ChangedFields::VALUE),
        ("checked", ChangedFields::STATES),
    ];
    kinds
        .into_iter()
        .find(|(kind, _)| is_of_kind(event, kind))
        .map_or(ChangedFields::empty(), |(_, field)| field)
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
                        self.sources.push_back(EventSource {
                            handle,
                            at,
                            fields: changed_fields(&event),
                        });
                    }
                }
            }
            Err(_) => self.wire = None,
        }
        true
    }

    fn sources(&mut self) -> Vec<EventSource> {
        std::mem::take(&mut self.sources).into()
    }
}
