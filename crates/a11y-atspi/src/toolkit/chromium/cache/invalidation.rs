//! Collects the events between one read and the next, which say what to remove from the cache. The
//! events queue up in the bus, so they cost us nothing in the meantime.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use a11y_core::Deadline;
use zbus::Message;
use zbus::zvariant::{OwnedObjectPath, OwnedValue};

use crate::protocol::call::Call;
use crate::protocol::event::{is_of_kind, registration_calls, subscription_calls};
use crate::protocol::key::{Key, key_of};
use crate::protocol::reply::Reply;
use crate::session::peer::Peer;
use crate::transport::bus;
use crate::transport::wire::Wire;

/// The connection is closed after this long without a read, so that a busy page does not fill the
/// bus's queue.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
const REPLY_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_EVENTS: usize = 2000;

pub(super) enum Change {
    Object(Key),
    /// An object and all its descendants were added, removed or moved.
    Branch(Key),
    Page,
}

pub(super) struct ChangeListener {
    wire: Wire,
    app: Arc<str>,
    /// Each message restarts the [`IDLE_TIMEOUT`] of the thread that closes the connection.
    keep_alive: Sender<()>,
}

impl ChangeListener {
    pub(super) fn start(peer: &Peer, deadline: &Deadline) -> io::Result<Self> {
        let mut wire = bus::connect(&peer.bus_address, deadline)?;
        let calls: Vec<_> =
            subscription_calls(&peer.bus_name).chain(registration_calls()).collect();
        let replies = bus::query_all(&mut wire, &calls, REPLY_TIMEOUT, deadline)?;
        if replies.iter().any(|reply| reply.success().is_none()) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let socket = wire.socket.try_clone()?;
        let (keep_alive, keep_alive_receiver) = channel();
        std::thread::Builder::new().spawn(move || {
            while keep_alive_receiver.recv_timeout(IDLE_TIMEOUT).is_ok() {}
            socket.shut_down()
        })?;
        let mut listener = Self { wire, app: peer.bus_name.clone(), keep_alive };
        // Once the app has answered a ping, it has also learned that there is a listener.
        listener.take(deadline).ok_or(io::ErrorKind::TimedOut)?;
        Ok(listener)
    }

    /// Takes all the changes that the app has reported so far. Returns `None` if some may be
    /// missing.
    pub(super) fn take(&mut self, deadline: &Deadline) -> Option<Vec<Change>> {
        self.keep_alive.send(()).ok()?;
        // The reply to the ping arrives after every event that was sent before it.
        let ping = &mut |_| Call::ping().message(&self.app);
        let message = self.wire.exchange(1, ping, REPLY_TIMEOUT, deadline).ok()?.pop()?;
        Reply { message, app: self.app.clone() }.success()?;
        let events = std::mem::take(&mut self.wire.signals);
        let mut changes = Vec::new();
        if events.len() > MAX_EVENTS
            || events.iter().any(|event| self.read(event, &mut changes).is_none())
        {
            changes = vec![Change::Page];
        }
        Some(changes)
    }

    /// Adds the changes that an event reports. Returns `None` if the event concerns a whole page or
    /// is not understood.
    fn read(&self, event: &Message, changes: &mut Vec<Change>) -> Option<()> {
        let header = event.header();
        let key = key_of(&self.app, header.sender()?, header.path()?)?;
        match header.member()?.as_str() {
            "ChildrenChanged" => {
                type Body = (String, i32, i32, OwnedValue, HashMap<String, OwnedValue>);
                let child = event.body().deserialize::<Body>().ok()?.3;
                let (name, path): (String, OwnedObjectPath) = child.try_into().ok()?;
                changes.push(Change::Branch(key_of(&self.app, &name, &path)?));
            }
            "PropertyChange" if is_of_kind(event, "accessible-parent") => {
                changes.push(Change::Branch(key.clone()));
            }
            _ if header.interface()?.ends_with("Document") => return None,
            _ => {}
        }
        changes.push(Change::Object(key));
        Some(())
    }
}
