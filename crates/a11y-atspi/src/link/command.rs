//! Calls that change something. Each is sent once, and only to an app that is answering.

use std::time::Duration;

use a11y_core::backend::Delivery;
use a11y_core::{Code, Error, Result};

use super::{AT_WORK, FIRST_WORD, Session};
use crate::call::{APPLICATION, Call, Reply};
use crate::wire::{Wire, reply_to};

/// How long a command may go unanswered before the app is asked whether it is there at all.
const PROMPT: Duration = Duration::from_millis(100);

impl Session<'_> {
    /// Sends a call that changes something, once.
    pub(crate) fn command(&mut self, call: Call) -> Result<Delivery> {
        let delivery = self.send_command(&call)?;
        self.has_commanded |= delivery == Delivery::Accepted;
        Ok(delivery)
    }

    fn send_command(&mut self, call: &Call) -> Result<Delivery> {
        // A call to a frozen app would run when it thaws, long after we reported a failure.
        self.expect_prompt_answer();
        self.ask_one(Call::ping())?;
        self.deadline.check()?;
        let app = self.name().clone();
        let (mut spare, serial) = match self.send_on_spare_connection(call)? {
            Some((wire, serial)) => (Some(wire), serial),
            None => {
                let Some(message) = call.message(&app) else { return Ok(Delivery::Refused) };
                (None, self.wire(call.is_foreign())?.post(&message))
            }
        };
        let (mut until, mut pinged) = (self.deadline.within(PROMPT), None);
        let deadline = self.deadline;
        loop {
            let on_spare = spare.is_some();
            let wire = match &mut spare {
                Some(wire) => wire,
                None => self.wire(call.is_foreign())?,
            };
            // An app that answers a later call first is inside the handler, showing a dialog.
            match (wire.receive(&until), pinged) {
                (Ok(Some(message)), _) if reply_to(&message) == Some(serial) => {
                    return Ok(delivery(&Reply { message: Some(message), app }));
                }
                (Ok(Some(message)), Some(Ping::Sent(ping))) if reply_to(&message) == Some(ping) => {
                    (until, pinged) = (deadline.within(PROMPT), Some(Ping::Answered));
                }
                (Ok(Some(_)), _) => {}
                // The command may well be what made it exit.
                (Err(_), _) | (Ok(None), Some(Ping::Answered)) => return Ok(Delivery::Accepted),
                (Ok(None), Some(Ping::Sent(_))) => return Err(unanswered()),
                (Ok(None), None) if on_spare => {
                    if self.ask_one(Call::ping()).is_err_and(|error| error.code() != Code::Stale) {
                        return Err(unanswered());
                    }
                    (until, pinged) = (deadline.within(PROMPT), Some(Ping::Answered));
                }
                (Ok(None), None) => {
                    let ping = Call::ping().message(&app).ok_or_else(unanswered)?;
                    (until, pinged) =
                        (deadline.within(AT_WORK), Some(Ping::Sent(wire.post(&ping))));
                }
            }
        }
    }

    /// GTK 3 runs a handler inside the dispatch of the connection that the call came on. If the
    /// handler shows a modal dialog, that connection is stuck until the dialog closes, and closing
    /// it meanwhile deadlocks the app. So each command gets a connection of its own, and carries
    /// that connection's socket, which keeps it open inside the app even after we exit.
    fn send_on_spare_connection(&mut self, call: &Call) -> Result<Option<(Wire, u32)>> {
        let address = match &self.link.direct {
            _ if !self.toolkit.is_gtk3() => None,
            Some((address, _)) if !call.is_foreign() => Some(address.clone()),
            Some(_) => {
                self.ask_one(Call::on(&call.root(), APPLICATION, "GetApplicationBusAddress"))?.get()
            }
            None => None,
        };
        let Some(address) = address.filter(|address| !address.is_empty()) else { return Ok(None) };
        let (app, deadline) = (&self.link.peer.name, self.deadline);
        let send = || {
            let mut wire = Wire::connect(&address, &deadline.within(FIRST_WORD))?;
            // Without a call before it, about 3 commands in 100 are lost.
            let ping =
                wire.exchange(1, &mut |_| Call::ping().message(app), FIRST_WORD, deadline)?;
            ping[0].as_ref().ok_or(std::io::ErrorKind::TimedOut)?;
            let Some(message) = call.message_holding(app, wire.socket()) else { return Ok(None) };
            let serial = wire.send_with_socket(&message)?;
            std::io::Result::Ok(Some((wire, serial)))
        };
        send().map_err(|error| {
            Error::new(Code::NotResponding, format!("the app takes no new connection: {error}"))
        })
    }
}

#[derive(Clone, Copy)]
enum Ping {
    Sent(u32),
    Answered,
}

pub(crate) fn unanswered() -> Error {
    Error::new(Code::InDoubt, "the action was sent, but the app has not answered").after_sending()
}

fn delivery(reply: &Reply) -> Delivery {
    let taken = reply.answer().is_some() && reply.get() != Some(false);
    if taken || reply.is_disconnected() { Delivery::Accepted } else { Delivery::Refused }
}
