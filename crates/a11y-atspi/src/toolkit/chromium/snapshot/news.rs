//! Collects the events between one read and the next, which say what to remove from the cache. The
//! events queue up in the bus, so they cost us nothing in the meantime.

use std::collections::HashMap;
use std::io;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use a11y_core::Deadline;
use zbus::Message;
use zbus::zvariant::{OwnedObjectPath, OwnedValue};

use crate::call::{Call, Key, Reply, key_of};
use crate::link::Peer;
use crate::wire::Wire;
use crate::{bus, events, registry};

/// The connection is closed after this long without a read, so that a busy page does not fill the
/// bus's queue.
const LIFE: Duration = Duration::from_secs(60);
const PATIENCE: Duration = Duration::from_secs(1);
const MAX_EVENTS: usize = 2000;

pub(super) enum Change {
    Object(Key),
    /// An object and all its descendants were added, removed or moved.
    Branch(Key),
    Page,
}

pub(super) struct News {
    wire: Wire,
    app: Arc<str>,
    /// Each message restarts the [`IDLE_TIMEOUT`] of the thread that closes the connection.
    in_use: Sender<()>,
}

impl News {
    pub(super) fn start(peer: &Peer, deadline: &Deadline) -> io::Result<Self> {
        let mut wire = bus::join(&peer.bus, deadline)?;
        let calls: Vec<_> = events::matches(&peer.name).chain(registry::registrations()).collect();
        let replies = bus::ask_all(&mut wire, &calls, PATIENCE, deadline)?;
        if replies.iter().any(|reply| reply.answer().is_none()) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let (socket, (in_use, used)) =
            (UnixStream::from(wire.socket().try_clone_to_owned()?), channel());
        std::thread::Builder::new().spawn(move || {
            while used.recv_timeout(LIFE).is_ok() {}
            socket.shutdown(Shutdown::Both)
        })?;
        let mut news = Self { wire, app: peer.name.clone(), in_use };
        // Once the app has answered a ping, it has also learned that there is a listener.
        news.take(deadline).ok_or(io::ErrorKind::TimedOut)?;
        Ok(news)
    }

    /// Takes all the changes that the app has reported so far. Returns `None` if some may be
    /// missing.
    pub(super) fn take(&mut self, deadline: &Deadline) -> Option<Vec<Change>> {
        self.in_use.send(()).ok()?;
        // The reply to the ping arrives after every event that was sent before it.
        let ping = &mut |_| Call::ping().message(&self.app);
        let message = self.wire.exchange(1, ping, PATIENCE, deadline).ok()?.pop()?;
        Reply { message, app: self.app.clone() }.answer()?;
        let (events, mut changes) = (std::mem::take(&mut self.wire.signals), Vec::new());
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
            "PropertyChange" if events::is_of_kind(event, "accessible-parent") => {
                changes.push(Change::Branch(key.clone()));
            }
            _ if header.interface()?.ends_with("Document") => return None,
            _ => {}
        }
        changes.push(Change::Object(key));
        Some(())
    }
}
