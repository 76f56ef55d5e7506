//! Calls that change something. Each is sent once, and only to an app that is answering.

use std::io::{self, PipeReader};
use std::os::fd::AsFd;
use std::time::Duration;

use a11y_core::backend::Delivery;
use a11y_core::{Code, Deadline, Error, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{AT_WORK, FIRST_WORD, Session};
use crate::call::{APPLICATION, Call, Reply};
use crate::wire::{Wire, reply_to};

/// How long a command may go unanswered before the app is asked whether it is there at all.
const PROMPT: Duration = Duration::from_millis(100);

/// A connection for commands alone.
pub(super) struct Spare {
    address: String,
    wire: Wire,
    /// The last command carried its other end, which the app closes once the handler has returned.
    receipt: Option<PipeReader>,
}

impl Spare {
    fn connect(address: String, app: &str, deadline: &Deadline) -> io::Result<Self> {
        let mut wire = Wire::connect(&address, &deadline.within(FIRST_WORD))?;
        // Without a call before it, about 3 commands in 100 are lost.
        let ping = wire.exchange(1, &mut |_| Call::ping().message(app), FIRST_WORD, deadline)?;
        ping[0].as_ref().ok_or(io::ErrorKind::TimedOut)?;
        Ok(Self { address, wire, receipt: None })
    }

    /// Asking on the connection itself would deadlock the app at its next key press, if it is stuck.
    fn is_free(&self) -> bool {
        self.receipt.as_ref().is_none_or(|receipt| {
            let mut pipes = [PollFd::new(receipt, PollFlags::empty())];
            poll(&mut pipes, Some(&Timespec::default())).is_ok()
                && pipes[0].revents().contains(PollFlags::HUP)
        })
    }
}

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
            Some((spare, serial)) => (Some(spare), serial),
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
                Some(spare) => &mut spare.wire,
                None => self.wire(call.is_foreign())?,
            };
            // An app that answers a later call first is inside the handler, showing a dialog.
            match (wire.receive(&until), pinged) {
                (Ok(Some(message)), _) if reply_to(&message) == Some(serial) => {
                    if on_spare {
                        self.link.spare = spare;
                    }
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

    /// Some toolkits run a handler inside the dispatch of the connection that the call came on. If the
    /// handler shows a modal dialog, that connection is stuck until the dialog closes, and closing
    /// it meanwhile deadlocks the app. So commands have a connection of their own, and each carries
    /// that connection's socket, which keeps it open inside the app even after we exit.
    ///
    /// It is used again unless it is stuck, as the app never frees one, and polls them all ever after.
    fn send_on_spare_connection(&mut self, call: &Call) -> Result<Option<(Spare, u32)>> {
        let address = match &self.link.direct {
            _ if !self.quirks.blocks_in_handlers() => None,
            Some((address, _)) if !call.is_foreign() => Some(address.clone()),
            Some(_) => {
                self.ask_one(Call::on(&call.root(), APPLICATION, "GetApplicationBusAddress"))?.get()
            }
            None => None,
        };
        let Some(address) = address.filter(|address| !address.is_empty()) else { return Ok(None) };
        let (app, deadline) = (&self.link.peer.name, self.deadline);
        let last = &mut self.link.spare;
        let send = || {
            let free = last.take().filter(|last| last.address == address && last.is_free());
            let mut spare = free.map_or_else(|| Spare::connect(address, app, deadline), Ok)?;
            let (receipt, held) = io::pipe()?;
            let Some(message) = call.message_holding(app, [spare.wire.socket(), held.as_fd()])
            else {
                *last = Some(spare);
                return Ok(None);
            };
            let serial = spare.wire.send_with_socket(&message, held.as_fd())?;
            io::Result::Ok(Some((Spare { receipt: Some(receipt), ..spare }, serial)))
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
