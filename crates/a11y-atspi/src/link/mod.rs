//! The connection to one app: its own socket if it has one, else the bus.

pub(crate) mod command;

use std::sync::Arc;
use std::time::Duration;

use a11y_core::{AppId, Code, Deadline, Error, Handle, Result};
use parking_lot::Mutex;
use zbus::Message;

use crate::bus;
use crate::call::{ACCESSIBLE, APPLICATION, Batch, Call, Key, MessageCache, ROOT, Reply};
use crate::link::command::CommandConnection;
use crate::loose::EventHistory;
use crate::quirks::{Quirks, QuirksSelector};
use crate::toolkit::{Caches, Version};
use crate::wire::Wire;

/// How long an app may take over the first reply of a request before it is considered frozen.
const FIRST_REPLY_TIMEOUT: Duration = Duration::from_secs(1);
/// Replaces [`FIRST_REPLY_TIMEOUT`] for an app that also failed to answer the previous request.
const UNRESPONSIVE_TIMEOUT: Duration = Duration::from_millis(100);
/// How long an app may take over each reply once it has begun to answer.
const REPLY_TIMEOUT: Duration = Duration::from_secs(5);
/// Chromium is silent while it describes a whole page, which can exceed [`REPLY_TIMEOUT`] for a
/// page of 70,000 nodes.
const BULK_READ_TIMEOUT: Duration = Duration::from_secs(15);

/// An app's identity on the bus. Its session and its event listeners each hold a clone.
#[derive(Clone)]
pub(crate) struct Peer {
    pub(crate) id: AppId,
    pub(crate) bus_name: Arc<str>,
    pub(crate) bus_address: Arc<str>,
    pub(crate) history: Arc<Mutex<EventHistory>>,
}

/// The connections and caches of one app, which last from one request to the next.
pub(crate) struct AppState {
    pub(crate) peer: Peer,
    /// The name that the app reports.
    pub(crate) name: String,
    bus: Option<Wire>,
    /// The address of the app's peer-to-peer socket and the connection to it, if it has one.
    direct: Option<(String, Wire)>,
    command_connection: Option<CommandConnection>,
    /// `None` until the handshake has succeeded.
    toolkit: Option<(&'static dyn Quirks, Version)>,
    /// Whether the last query timed out.
    is_unresponsive: bool,
    message_cache: MessageCache,
    pub(crate) caches: Caches,
}

impl AppState {
    pub(crate) fn new(peer: Peer) -> Self {
        Self {
            peer,
            name: String::new(),
            bus: None,
            direct: None,
            command_connection: None,
            toolkit: None,
            is_unresponsive: false,
            message_cache: MessageCache::default(),
            caches: Caches::default(),
        }
    }
}

pub(crate) fn app_exited_error() -> Error {
    Error::new(Code::Stale, "the app has exited")
}

/// One request's exclusive use of an [`AppState`].
pub(crate) struct Session<'a> {
    pub(crate) app: &'a mut AppState,
    pub(crate) quirks: &'static dyn Quirks,
    select_quirks: QuirksSelector,
    /// The version of the app's toolkit.
    pub(crate) version: Version,
    pub(crate) deadline: &'a Deadline,
    /// The timeout of the next query.
    timeout: Duration,
    /// Whether the app has accepted a command during this request.
    pub(crate) command_accepted: bool,
}

impl<'a> Session<'a> {
    /// Starts a request. The first request to an app also performs the handshake.
    pub(crate) fn open(
        app: &'a mut AppState,
        select_quirks: QuirksSelector,
        deadline: &'a Deadline,
    ) -> Result<Self> {
        let known = app.toolkit.is_some();
        let unidentified = || (select_quirks("", "", Version::UNKNOWN), Version::UNKNOWN);
        let (quirks, version) = app.toolkit.unwrap_or_else(unidentified);
        let mut session = Self {
            app,
            quirks,
            select_quirks,
            version,
            deadline,
            timeout: REPLY_TIMEOUT,
            command_accepted: false,
        };
        if !known {
            session.handshake()?;
        }
        Ok(session)
    }

    /// Identifies the app's toolkit, and connects to the app's own socket if it has one.
    fn handshake(&mut self) -> Result<()> {
        let root = Key::from(ROOT);
        self.use_short_timeout();
        let [app_name, name, version] = self.query([
            Call::get(&root, ACCESSIBLE, "Name"),
            Call::get(&root, APPLICATION, "ToolkitName"),
            Call::get(&root, APPLICATION, "Version"),
        ])?;
        // This call also makes GTK 3 and Chromium fill the cache that `GetItems` reads.
        self.use_long_timeout();
        let socket = self.query_one(Call::on(&root, APPLICATION, "GetApplicationBusAddress"))?;
        let text = |reply: Reply| reply.property::<String>().unwrap_or_default();
        self.version = Version::parse(&text(version));
        self.app.name = text(app_name);
        self.quirks = (self.select_quirks)(&self.app.name, &text(name), self.version);
        // The socket of a sandboxed app may be unreachable. The bus is used in that case.
        self.app.direct = socket.get::<String>().and_then(|address| {
            let wire = Wire::connect(&address, &self.deadline.within(FIRST_REPLY_TIMEOUT)).ok()?;
            Some((address, wire))
        });
        self.quirks.on_connect(self)?;
        self.app.toolkit = Some((self.quirks, self.version));
        Ok(())
    }

    /// Runs clean-up work under a new deadline, so that it happens even if the request was
    /// cancelled. `time_spent` is how long the work that is being undone took.
    pub(crate) fn with_cleanup_deadline<T>(
        &mut self,
        time_spent: Duration,
        work: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Result<T> {
        let deadline = Deadline::after(REPLY_TIMEOUT + 2 * time_spent);
        work(&mut Session::open(self.app, self.select_quirks, &deadline)?)
    }
}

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
    fn wire(&mut self, calls: &[Call]) -> Result<&mut Wire> {
        match (&mut self.app.direct, &mut self.app.bus) {
            (Some((_, wire)), _) if !calls.iter().any(Call::is_foreign) => Ok(wire),
            (_, Some(wire)) => Ok(wire),
            (_, unset) => Ok(unset.insert(
                bus::connect(&self.app.peer.bus_address, self.deadline)
                    .map_err(bus::unreachable_error)?,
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

    /// Makes `calls` in one pipelined exchange, and returns their replies in order.
    pub(crate) fn query_all(&mut self, calls: &[Call]) -> Result<Vec<Reply>> {
        if calls.is_empty() {
            return Ok(Vec::new());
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
