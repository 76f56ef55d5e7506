//! One action at a time in each app, and one user of the real keyboard and pointer: by a queue
//! among this engine's calls, and then by a lease among processes.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

use a11y_core::backend::{App, Peers, Resource, Timestamp};
use a11y_core::{Code, Error, Result};
use parking_lot::{Condvar, Mutex};

use crate::snapshot::windows::app_label;
use crate::{Call, Caller};

#[derive(Default)]
pub(crate) struct Leases {
    queue: Mutex<Queue>,
    moved: Condvar,
}

/// Each resource is with the first who is listed for it.
#[derive(Default)]
struct Queue {
    places: VecDeque<(u64, Resource, Caller)>,
    last_ticket: u64,
}

pub(crate) struct Lease<'a> {
    turns: &'a Leases,
    ticket: u64,
    lease: Option<Box<dyn Send>>,
    /// Those to be told that the keyboard and pointer were given back in good order.
    peers: Option<&'a dyn Peers>,
}

impl<'a> Call<'a> {
    pub(crate) fn take_app(&self, app: &App, patience: Duration) -> Result<Lease<'a>> {
        self.take(Resource::App(app.pid), &format!("is acting in {}", app_label(app)), patience)
    }

    pub(crate) fn take_real_input(&self, patience: Duration) -> Result<Lease<'a>> {
        let mut turn =
            self.take(Resource::RealInput, "has the keyboard and the pointer", patience)?;
        turn.peers = self.engine.backends.peers.as_deref();
        let mut taken = SystemTime::UNIX_EPOCH;
        if let Some(peers) = turn.peers {
            peers.update_timestamp(Timestamp::InputTaken, &mut |time| {
                taken = std::mem::replace(time, SystemTime::now())
            });
        }
        if taken != SystemTime::UNIX_EPOCH {
            self.as_own_input_if(|| Ok(self.engine.backends.input.release_abandoned()))?;
        }
        Ok(turn)
    }

    pub(crate) fn take_clipboard(&self, patience: Duration) -> Result<Lease<'a>> {
        self.take(Resource::Clipboard, "has the clipboard", patience)
    }

    /// Waits for other callers as long as `patience`, and for this one's own calls until the deadline.
    fn take(&self, resource: Resource, doing: &str, patience: Duration) -> Result<Lease<'a>> {
        let (turns, until) = (&self.engine.turns, self.deadline.within(patience));
        let leased = || match self.deadline.check() {
            Ok(()) => Error::new(Code::Leased, format!("another caller {doing}")),
            Err(error) => {
                let message = format!("{} while another action was under way", error.message());
                error.with_message(message)
            }
        };
        let mut turn = Lease { turns, ticket: 0, lease: None, peers: None };
        // After `turn`, so that it is unlocked before that is dropped.
        let mut queue = turns.queue.lock();
        queue.last_ticket += 1;
        turn.ticket = queue.last_ticket;
        queue.places.push_back((turn.ticket, resource, self.caller.clone()));
        while let Some((first, _, holder)) = queue.places.iter().find(|place| place.1 == resource)
            && *first != turn.ticket
        {
            let limit = if holder.is(self.caller) { &self.deadline } else { &until };
            if limit.is_expired() {
                return Err(leased());
            }
            turns.moved.wait_for(&mut queue, limit.slice());
        }
        drop(queue);
        if let Some(peers) = &self.engine.backends.peers {
            turn.lease = Some(peers.lease(resource, &until)?.ok_or_else(leased)?);
        }
        Ok(turn)
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if let Some(peers) = self.peers {
            peers.update_timestamp(Timestamp::InputTaken, &mut |time| {
                *time = SystemTime::UNIX_EPOCH
            });
        }
        self.lease = None;
        self.turns.queue.lock().places.retain(|place| place.0 != self.ticket);
        self.turns.moved.notify_all();
    }
}
