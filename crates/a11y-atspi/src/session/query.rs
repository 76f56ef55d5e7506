//! Queries: calls that only read, sent to the app's own socket if it has one and otherwise over the
//! bus.

use std::sync::Arc;
use std::time::Duration;

use a11y_core::{Code, Error, Handle, Result};
use zbus::Message;

use crate::protocol::batch::Batch;
use crate::protocol::call::Call;
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::{AppState, Session};
use crate::transport::bus;
use crate::transport::errors::{app_exited_error, unreachable_error};
use crate::transport::wire::Wire;

/// How long an app may take over the first reply of a request before it is considered frozen.
pub(super) const FIRST_REPLY_TIMEOUT: Duration = Duration::from_secs(1);
/// Replaces [`FIRST_REPLY_TIMEOUT`] for an app that also failed to answer the previous request.
const UNRESPONSIVE_TIMEOUT: Duration = Duration::from_millis(100);
/// How long an app may take over each reply once it has begun to answer.
pub(super) const REPLY_TIMEOUT: Duration = Duration::from_secs(5);
/// Chromium is silent while it describes a whole page, which can exceed [`REPLY_TIMEOUT`] for a
/// page of 70,000 nodes.
const BULK_READ_TIMEOUT: Duration = Duration::from_secs(15);

impl Session<'_> {
    /// Shortens the timeout of the next query, so that it also detects a frozen app.
    pub(crate) fn use_short_timeout(&mut self) {
        self.timeout =
            if self.app.is_unresponsive { UNRESPONSIVE_TIMEOUT } else { FIRST_REPLY_TIMEOUT };
    }

    /// Lengthens the timeout of the next query, provided that the app has just answered one.
    pub(crate) fn use_long_timeout(&mut self) {
        if self.timeout == REPLY_TIMEOUT {
            self.timeout = BULK_READ_TIMEOUT;
        }
    }

    pub(crate) fn bus_name(&self) -> &Arc<str> {
        &self.app.peer.bus_name
    }

    pub(crate) fn handle(&self, key: Key) -> Handle {
        Handle { app: self.app.peer.id, key }
    }

    /// The connection for `calls`: the app's own socket if it has one and every call goes to the
    /// app, and otherwise the bus.
    pub(super) fn wire(&mut self, calls: &[Call]) -> Result<&mut Wire> {
        match (&mut self.app.direct, &mut self.app.bus) {
            (Some((_, wire)), _) if !calls.iter().any(Call::is_foreign) => Ok(wire),
            (_, Some(wire)) => Ok(wire),
            (_, unset) => Ok(unset.insert(
                bus::connect(&self.app.peer.bus_address, self.deadline)
                    .map_err(unreachable_error)?,
            )),
        }
    }

    /// Discards all state after a connection error. The next request reconnects, which shows
    /// whether the app has exited or only the socket broke.
    fn reset(&mut self) -> Error {
        *self.app = AppState::new(self.app.peer.clone());
        app_exited_error()
    }

    /// Takes the signals that have arrived over the bus since this was last called.
    pub(crate) fn signals(&mut self) -> Vec<Message> {
        self.app.bus.as_mut().map(|wire| std::mem::take(&mut wire.signals)).unwrap_or_default()
    }

    /// Makes `calls` as the toolkit needs them made, and returns their replies in order.
    pub(crate) fn query_all(&mut self, calls: &[Call]) -> Result<Vec<Reply>> {
        self.quirks.query(self, calls)
    }

    /// Makes `calls` in one pipelined exchange, and returns their replies in order.
    pub(crate) fn exchange(&mut self, calls: &[Call]) -> Result<Vec<Reply>> {
        if calls.is_empty() {
            return Ok(Vec::new());
        }
        if let Some(tape) = &mut self.tape {
            return tape.exchange(calls, self.deadline);
        }
        let app = self.bus_name().clone();
        let deadline = self.deadline;
        let timeout = self.timeout;
        let mut message_cache = std::mem::take(&mut self.app.message_cache);
        let wire = self.wire(calls)?;
        let messages = wire.exchange(
            calls.len(),
            &mut |index| message_cache.message(&calls[index], &app),
            timeout,
            deadline,
        );
        self.app.message_cache = message_cache;
        let messages = messages.map_err(|_| self.reset())?;
        if (0..calls.len())
            .any(|index| messages[index].is_none() && calls[index].message(&app).is_some())
        {
            deadline.check()?;
            self.app.is_unresponsive = true;
            return Err(Error::new(Code::NotResponding, "the app does not answer"));
        }
        self.app.is_unresponsive = false;
        self.timeout = REPLY_TIMEOUT;
        let replies: Vec<_> =
            messages.into_iter().map(|message| Reply { message, app: app.clone() }).collect();
        let mut app_replies = calls.iter().zip(&replies).filter(|(call, _)| !call.is_foreign());
        if app_replies.any(|(_, reply)| reply.is_disconnected()) {
            Err(app_exited_error())
        } else {
            Ok(replies)
        }
    }

    /// Makes a fixed number of calls, so that the replies can be destructured.
    pub(crate) fn query<const N: usize>(&mut self, calls: [Call; N]) -> Result<[Reply; N]> {
        let replies = self.query_all(&calls)?;
        Ok(std::array::from_fn(|index| replies[index].clone()))
    }

    /// Waits a short time for the answer to `ping`. An app that takes longer may only be busy with
    /// what it was just sent, so it is not remembered as unresponsive.
    pub(crate) fn ping_briefly(&mut self, ping: Call) -> Result<()> {
        let was_unresponsive = self.app.is_unresponsive;
        self.use_short_timeout();
        let answer = self.query_one(ping);
        self.app.is_unresponsive &= was_unresponsive;
        answer.map(drop)
    }

    /// Makes one call for each of `items`.
    pub(crate) fn query_each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        call: impl FnMut(T) -> Call,
    ) -> Result<Vec<Reply>> {
        self.query_all(&items.into_iter().map(call).collect::<Vec<_>>())
    }

    pub(crate) fn query_one(&mut self, call: Call) -> Result<Reply> {
        self.query([call]).map(|[reply]| reply)
    }

    /// Makes the calls of `batch`, and applies each reply to its item.
    pub(crate) fn run_batch<T>(&mut self, batch: Batch<T>, items: &mut [T]) -> Result<()> {
        for (reply, (item, apply)) in self.query_all(&batch.calls)?.iter().zip(batch.handlers) {
            apply(&mut items[item], reply);
        }
        Ok(())
    }
}
