//! Exclusive use of an app, the real keyboard and pointer, or the clipboard.
//!
//! A call first queues among this engine's calls, and then takes a lock that all processes share.

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

use a11y_core::backend::{App, Peers, Resource, Timestamp};
use a11y_core::{Code, Error, Result};
use parking_lot::{Condvar, Mutex};

use crate::report::label::AppLabel;
use crate::runtime::call::Call;
use crate::runtime::profile::CallerId;
use crate::runtime::user::record_own_input;

#[derive(Default)]
pub(crate) struct Leases {
    queue: Mutex<Queue>,
    released: Condvar,
}

/// Each resource belongs to the first request that is listed for it.
#[derive(Default)]
struct Queue {
    requests: VecDeque<Request>,
    last_ticket: u64,
}

struct Request {
    ticket: u64,
    resource: Resource,
    caller: CallerId,
}

/// Dropping it releases the resource.
pub(crate) struct Lease<'a> {
    leases: &'a Leases,
    ticket: u64,
    process_lock: Option<Box<dyn Send>>,
    /// It is set for the real input, to tell other processes that it was released in good order.
    peers: Option<&'a dyn Peers>,
}

impl Leases {
    pub(crate) fn app<'a>(
        &'a self,
        call: &Call<'a>,
        app: &App,
        timeout: Duration,
    ) -> Result<Lease<'a>> {
        self.acquire(
            call,
            Resource::App(app.pid),
            &format!("is acting in {}", AppLabel::of(app)),
            timeout,
        )
    }

    pub(crate) fn clipboard<'a>(&'a self, call: &Call<'a>, timeout: Duration) -> Result<Lease<'a>> {
        self.acquire(call, Resource::Clipboard, "has the clipboard", timeout)
    }

    /// If the last holder died with the lease, any keys that it held down are released.
    pub(crate) fn real_input<'a>(
        &'a self,
        call: &Call<'a>,
        timeout: Duration,
    ) -> Result<Lease<'a>> {
        let mut lease =
            self.acquire(call, Resource::RealInput, "has the keyboard and the pointer", timeout)?;
        lease.peers = call.backends.peers.as_deref();
        let mut was_abandoned = false;
        if let Some(peers) = lease.peers {
            peers.update_timestamp(Timestamp::InputTaken, &mut |time| {
                was_abandoned = std::mem::replace(time, call.wall_time()) != SystemTime::UNIX_EPOCH;
            });
        }
        if was_abandoned && call.backends.input.release_abandoned() {
            record_own_input(call);
        }
        Ok(lease)
    }

    /// Waits `timeout` for other callers, and until the call's deadline for this caller's own calls.
    /// `holder_activity` completes "another caller".
    fn acquire(
        &self,
        call: &Call,
        resource: Resource,
        holder_activity: &str,
        timeout: Duration,
    ) -> Result<Lease<'_>> {
        let until = call.within(timeout);
        let refusal = || match call.deadline.check() {
            Ok(()) => Error::new(Code::Leased, format!("another caller {holder_activity}")),
            Err(error) => error.with_suffix(" while another action was under way"),
        };
        let mut lease = Lease { leases: self, ticket: 0, process_lock: None, peers: None };
        // This comes after `lease`, so that the queue is unlocked before a refused lease is dropped.
        let mut queue = self.queue.lock();
        queue.last_ticket += 1;
        lease.ticket = queue.last_ticket;
        queue.requests.push_back(Request {
            ticket: lease.ticket,
            resource,
            caller: call.profile.id,
        });
        while let Some(holder) = queue.requests.iter().find(|request| request.resource == resource)
            && holder.ticket != lease.ticket
        {
            let limit = if holder.caller == call.profile.id { &call.deadline } else { &until };
            if limit.is_expired() {
                return Err(refusal());
            }
            self.released.wait_for(&mut queue, limit.slice());
        }
        drop(queue);
        if let Some(peers) = &call.backends.peers {
            lease.process_lock = Some(peers.lease(resource, &until)?.ok_or_else(refusal)?);
        }
        Ok(lease)
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if let Some(peers) = self.peers {
            peers.update_timestamp(Timestamp::InputTaken, &mut |time| {
                *time = SystemTime::UNIX_EPOCH
            });
        }
        self.process_lock = None;
        self.leases.queue.lock().requests.retain(|request| request.ticket != self.ticket);
        self.leases.released.notify_all();
    }
}
