//! Commands: calls that change something. Each is sent once, and only to an app that is responding.

use std::io;
use std::slice;
use std::time::Duration;

use a11y_core::backend::Delivery;
use a11y_core::{Code, Error, Result};

use crate::protocol::call::Call;
use crate::protocol::constants::APPLICATION;
use crate::protocol::reply::Reply;
use crate::session::context::Session;
use crate::session::query::{FIRST_REPLY_TIMEOUT, REPLY_TIMEOUT};
use crate::transport::command_connection::CommandConnection;
use crate::transport::errors::in_doubt_error;
use crate::transport::wire::reply_serial;

/// How long a command may go unanswered before the app is pinged.
const PING_DELAY: Duration = Duration::from_millis(100);

impl Session<'_> {
    /// Sends a call that changes something. The call is never retried.
    pub(crate) fn command(&mut self, call: Call) -> Result<Delivery> {
        if self.tape.is_some() {
            return Err(Error::new(Code::Unsupported, "a dump can only be read"));
        }
        let delivery = self.send_command(&call)?;
        self.command_accepted |= delivery == Delivery::Accepted;
        Ok(delivery)
    }

    fn send_command(&mut self, call: &Call) -> Result<Delivery> {
        // Ping first: a frozen app would run the command when it recovers, long after we have
        // reported a failure.
        self.use_short_timeout();
        self.query_one(Call::ping())?;
        self.deadline.check()?;
        let app = self.bus_name().clone();
        let (mut connection, serial) = match self.send_on_command_connection(call)? {
            Some((connection, serial)) => (Some(connection), serial),
            None => {
                let Some(message) = call.message(&app) else { return Ok(Delivery::Refused) };
                (None, self.wire(slice::from_ref(call))?.post(&message))
            }
        };
        let mut until = self.deadline.within(PING_DELAY);
        let mut pinged = None;
        let deadline = self.deadline;
        loop {
            let on_command_connection = connection.is_some();
            let wire = match &mut connection {
                Some(connection) => &mut connection.wire,
                None => self.wire(slice::from_ref(call))?,
            };
            // If the app answers the later ping before the command, it is still inside the
            // command's handler, showing a dialog.
            match (wire.receive(&until), pinged) {
                (Ok(Some(message)), _) if reply_serial(&message) == Some(serial) => {
                    if on_command_connection {
                        self.app.command_connection = connection;
                    }
                    return Ok(delivery_of(&Reply { message: Some(message), app }));
                }
                (Ok(Some(message)), Some(Ping::Sent(ping)))
                    if reply_serial(&message) == Some(ping) =>
                {
                    until = deadline.within(PING_DELAY);
                    pinged = Some(Ping::Answered);
                }
                (Ok(Some(_)), _) => {}
                // If the connection broke, the command is probably what made the app exit.
                (Err(_), _) | (Ok(None), Some(Ping::Answered)) => return Ok(Delivery::Accepted),
                (Ok(None), Some(Ping::Sent(_))) => return Err(in_doubt_error()),
                (Ok(None), None) if on_command_connection => {
                    if self.query_one(Call::ping()).is_err_and(|error| error.code() != Code::Stale)
                    {
                        return Err(in_doubt_error());
                    }
                    until = deadline.within(PING_DELAY);
                    pinged = Some(Ping::Answered);
                }
                (Ok(None), None) => {
                    let ping = Call::ping().message(&app).ok_or_else(in_doubt_error)?;
                    until = deadline.within(REPLY_TIMEOUT);
                    pinged = Some(Ping::Sent(wire.post(&ping)));
                }
            }
        }
    }

    /// Sends `call` on the command connection. Returns `None` if it should go on the ordinary one.
    ///
    /// Some toolkits run a handler inside the dispatch of the connection that the call arrived on.
    /// If the handler shows a modal dialog, that connection is blocked until the dialog closes, and
    /// closing the connection meanwhile deadlocks the app. Commands therefore have their own
    /// connection, and each command carries that connection's socket, which keeps it open inside
    /// the app even after we exit.
    ///
    /// The connection is reused unless it is blocked, because the app never frees a connection and
    /// keeps polling all of them.
    fn send_on_command_connection(
        &mut self,
        call: &Call,
    ) -> Result<Option<(CommandConnection, u32)>> {
        let address = match &self.app.direct {
            _ if !self.quirks.blocks_in_handlers() => None,
            Some((address, _)) if !call.is_foreign() => Some(address.clone()),
            Some(_) => self
                .query_one(Call::on(&call.root(), APPLICATION, "GetApplicationBusAddress"))?
                .get(),
            None => None,
        };
        let Some(address) = address.filter(|address| !address.is_empty()) else { return Ok(None) };
        let app = &self.app.peer.bus_name;
        let deadline = self.deadline;
        let last = &mut self.app.command_connection;
        let send = || {
            let free = last.take().filter(|last| last.address == address && last.is_free());
            let mut connection = free.map_or_else(
                || CommandConnection::connect(address, app, FIRST_REPLY_TIMEOUT, deadline),
                Ok,
            )?;
            let (handler_pipe, pipe_writer) = io::pipe()?;
            let Some(message) =
                call.message_with_fds(app, connection.wire.socket.with_pipe(&pipe_writer))
            else {
                *last = Some(connection);
                return Ok(None);
            };
            let serial = connection.wire.send_with_pipe(&message, &pipe_writer)?;
            io::Result::Ok(Some((
                CommandConnection { handler_pipe: Some(handler_pipe), ..connection },
                serial,
            )))
        };
        send().map_err(|error| {
            Error::new(Code::NotResponding, format!("the app takes no new connection: {error}"))
        })
    }
}

/// The state of the ping that follows a slow command.
#[derive(Clone, Copy)]
enum Ping {
    Sent(u32),
    Answered,
}

fn delivery_of(reply: &Reply) -> Delivery {
    let accepted = reply.success().is_some() && reply.get() != Some(false);
    if accepted || reply.is_disconnected() { Delivery::Accepted } else { Delivery::Refused }
}
