//! The connection to one app: its own socket if it has one, else the bus.

mod command;

use std::sync::Arc;
use std::time::Duration;

use a11y_core::{AppId, Code, Deadline, Error, Handle, Result};
use parking_lot::Mutex;
use zbus::Message;

pub(crate) use command::unanswered;

use crate::bus;
use crate::call::{ACCESSIBLE, APPLICATION, Batch, Call, Key, Prepared, ROOT, Reply};
use crate::loose::Loose;
use crate::quirks::{Quirks, QuirksSelector};
use crate::toolkit::{Caches, Version};
use crate::wire::Wire;

/// How long an app may take over the first reply of a request before it is considered frozen.
const FIRST_WORD: Duration = Duration::from_secs(1);
/// Replaces [`FIRST_REPLY_TIMEOUT`] for an app that also failed to answer the previous request.
const STILL_SILENT: Duration = Duration::from_millis(100);
/// How long an app may take over each reply once it has begun to answer.
const AT_WORK: Duration = Duration::from_secs(5);
/// Chromium is silent while it describes a whole page, which can exceed [`REPLY_TIMEOUT`] for a
/// page of 70,000 nodes.
const DESCRIBING_ALL: Duration = Duration::from_secs(15);

/// An app's identity on the bus. Its session and its event listeners each hold a clone.
#[derive(Clone)]
pub(crate) struct Peer {
    pub(crate) id: AppId,
    pub(crate) name: Arc<str>,
    pub(crate) bus: Arc<str>,
    pub(crate) loose: Arc<Mutex<Loose>>,
}

/// The connections and caches of one app, which last from one request to the next.
pub(crate) struct Link {
    pub(crate) peer: Peer,
    /// The name that the app reports.
    pub(crate) app_name: String,
    bus: Option<Wire>,
    /// The address of the app's peer-to-peer socket and the connection to it, if it has one.
    direct: Option<(String, Wire)>,
    spare: Option<command::Spare>,
    /// `None` until the handshake has succeeded.
    toolkit: Option<(&'static dyn Quirks, Version)>,
    /// Whether the last query timed out.
    silent: bool,
    prepared: Prepared,
    pub(crate) caches: Caches,
}

impl Link {
    pub(crate) fn new(peer: Peer) -> Self {
        Self {
            peer,
            app_name: String::new(),
            bus: None,
            direct: None,
            spare: None,
            toolkit: None,
            silent: false,
            prepared: Prepared::default(),
            caches: Caches::default(),
        }
    }
}

pub(crate) fn gone() -> Error {
    Error::new(Code::Stale, "the app has exited")
}

/// One request's exclusive use of an [`AppState`].
pub(crate) struct Session<'a> {
    pub(crate) link: &'a mut Link,
    pub(crate) quirks: &'static dyn Quirks,
    select_quirks: QuirksSelector,
    /// The version of the app's toolkit.
    pub(crate) version: Version,
    pub(crate) deadline: &'a Deadline,
    /// The timeout of the next query.
    patience: Duration,
    /// Whether the app has accepted a command during this request.
    pub(crate) has_commanded: bool,
}

impl<'a> Session<'a> {
    /// Starts a request. The first request to an app also performs the handshake.
    pub(crate) fn open(
        link: &'a mut Link,
        select_quirks: QuirksSelector,
        deadline: &'a Deadline,
    ) -> Result<Self> {
        let known = link.toolkit.is_some();
        let unidentified = || (select_quirks("", "", Version::UNKNOWN), Version::UNKNOWN);
        let (quirks, version) = link.toolkit.unwrap_or_else(unidentified);
        let mut session = Self {
            link,
            quirks,
            select_quirks,
            version,
            deadline,
            patience: AT_WORK,
            has_commanded: false,
        };
        if !known {
            session.meet()?;
        }
        Ok(session)
    }

    /// Identifies the app's toolkit, and connects to the app's own socket if it has one.
    fn meet(&mut self) -> Result<()> {
        let root = Key::from(ROOT);
        self.expect_prompt_answer();
        let [app, name, version] = self.ask([
            Call::get(&root, ACCESSIBLE, "Name"),
            Call::get(&root, APPLICATION, "ToolkitName"),
            Call::get(&root, APPLICATION, "Version"),
        ])?;
        // This call also makes GTK 3 and Chromium fill the cache that `GetItems` reads.
        self.expect_long_answer();
        let socket = self.ask_one(Call::on(&root, APPLICATION, "GetApplicationBusAddress"))?;
        let text = |reply: Reply| reply.property::<String>().unwrap_or_default();
        self.version = Version::parse(&text(version));
        self.link.app_name = text(app);
        self.quirks = (self.select_quirks)(&self.link.app_name, &text(name), self.version);
        // The socket of a sandboxed app may be unreachable. The bus is used in that case.
        self.link.direct = socket.get::<String>().and_then(|address| {
            let wire = Wire::connect(&address, &self.deadline.within(FIRST_WORD)).ok()?;
            Some((address, wire))
        });
        self.quirks.connect(self)?;
        self.link.toolkit = Some((self.quirks, self.version));
        Ok(())
    }

    /// Runs clean-up work under a new deadline, so that it happens even if the request was
    /// cancelled. `time_spent` is how long the work that is being undone took.
    pub(crate) fn despite_deadline<T>(
        &mut self,
        undone: Duration,
        work: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Result<T> {
        let deadline = Deadline::after(AT_WORK + 2 * undone);
        work(&mut Session::open(self.link, self.select_quirks, &deadline)?)
    }
}

impl Session<'_> {
    /// Shortens the timeout of the next query, so that it also detects a frozen app.
    pub(crate) fn expect_prompt_answer(&mut self) {
        self.patience = if self.link.silent { STILL_SILENT } else { FIRST_WORD };
    }

    /// Lengthens the timeout of the next query, provided that the app has just answered one.
    pub(crate) fn expect_long_answer(&mut self) {
        if self.patience == AT_WORK {
            self.patience = DESCRIBING_ALL;
        }
    }

    pub(crate) fn name(&self) -> &Arc<str> {
        &self.link.peer.name
    }

    pub(crate) fn handle(&self, key: Key) -> Handle {
        Handle { app: self.link.peer.id, key }
    }

    /// The connection for `calls`: the app's own socket if it has one and every call goes to the
    /// app, and otherwise the bus.
    fn wire(&mut self, calls: &[Call]) -> Result<&mut Wire> {
        match (&mut self.link.direct, &mut self.link.bus) {
            (Some((_, wire)), _) if !calls.iter().any(Call::is_foreign) => Ok(wire),
            (_, Some(wire)) => Ok(wire),
            (_, unset) => {
                Ok(unset.insert(bus::join(&self.link.peer.bus, self.deadline).map_err(bus::lost)?))
            }
        }
    }

    /// Discards all state after a connection error. The next request reconnects, which shows
    /// whether the app has exited or only the socket broke.
    fn broken(&mut self) -> Error {
        *self.link = Link::new(self.link.peer.clone());
        gone()
    }

    /// Takes the signals that have arrived over the bus since this was last called.
    pub(crate) fn signals(&mut self) -> Vec<Message> {
        self.link.bus.as_mut().map(|wire| std::mem::take(&mut wire.signals)).unwrap_or_default()
    }

    /// Makes `calls` in one pipelined exchange, and returns their replies in order.
    pub(crate) fn ask_all(&mut self, calls: &[Call]) -> Result<Vec<Reply>> {
        if calls.is_empty() {
            return Ok(Vec::new());
        }
        let (app, deadline, patience) = (self.name().clone(), self.deadline, self.patience);
        let mut prepared = std::mem::take(&mut self.link.prepared);
        let wire = self.wire(calls)?;
        let messages = wire.exchange(
            calls.len(),
            &mut |at| prepared.message(&calls[at], &app),
            patience,
            deadline,
        );
        self.link.prepared = prepared;
        let messages = messages.map_err(|_| self.broken())?;
        if (0..calls.len()).any(|at| messages[at].is_none() && calls[at].message(&app).is_some()) {
            deadline.check()?;
            self.link.silent = true;
            return Err(Error::new(Code::NotResponding, "the app does not answer"));
        }
        (self.link.silent, self.patience) = (false, AT_WORK);
        let replies: Vec<_> =
            messages.into_iter().map(|message| Reply { message, app: app.clone() }).collect();
        let mut own = calls.iter().zip(&replies).filter(|(call, _)| !call.is_foreign());
        if own.any(|(_, reply)| reply.is_disconnected()) { Err(gone()) } else { Ok(replies) }
    }

    /// Makes a fixed number of calls, so that the replies can be destructured.
    pub(crate) fn ask<const N: usize>(&mut self, calls: [Call; N]) -> Result<[Reply; N]> {
        let replies = self.ask_all(&calls)?;
        Ok(std::array::from_fn(|at| replies[at].clone()))
    }

    /// Makes one call for each of `items`.
    pub(crate) fn ask_each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        call: impl FnMut(T) -> Call,
    ) -> Result<Vec<Reply>> {
        self.ask_all(&items.into_iter().map(call).collect::<Vec<_>>())
    }

    pub(crate) fn ask_one(&mut self, call: Call) -> Result<Reply> {
        self.ask([call]).map(|[reply]| reply)
    }

    /// Makes the calls of `batch`, and applies each reply to its item.
    pub(crate) fn run<T>(&mut self, batch: Batch<T>, items: &mut [T]) -> Result<()> {
        for (reply, (item, apply)) in self.ask_all(&batch.calls)?.iter().zip(batch.uses) {
            apply(&mut items[item], reply);
        }
        Ok(())
    }
}
