//! Opens a session with an app, and identifies its toolkit the first time.

use std::time::Duration;

use a11y_core::{Deadline, Result};

use crate::model::version::Version;
use crate::protocol::call::Call;
use crate::protocol::constants::{ACCESSIBLE, APPLICATION, ROOT};
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::{AppState, QuirksSelector, Session};
use crate::session::query::{FIRST_REPLY_TIMEOUT, REPLY_TIMEOUT};
use crate::session::tape::Tape;
use crate::transport::wire::Wire;

impl<'a> Session<'a> {
    /// Starts a request. The first request to an app also performs the handshake.
    pub(crate) fn open(
        app: &'a mut AppState,
        select_quirks: QuirksSelector,
        tape: Option<&'a mut dyn Tape>,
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
            tape,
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
        let [app_name, toolkit_name, version] = self.query([
            Call::get(&root, ACCESSIBLE, "Name"),
            Call::get(&root, APPLICATION, "ToolkitName"),
            Call::get(&root, APPLICATION, "Version"),
        ])?;
        let text = |reply: Reply| reply.property::<String>().unwrap_or_default();
        self.version = Version::parse(&text(version));
        self.app.name = text(app_name);
        let toolkit_name = toolkit_name.property::<String>();
        let toolkit = toolkit_name.as_deref();
        self.quirks = (self.select_quirks)(&self.app.name, toolkit.unwrap_or(""), self.version);
        if self.tape.is_none() {
            self.connect_directly()?;
        }
        self.quirks.on_connect(self)?;
        // AccessKit's name is empty until the app's first frame, so the next request asks again.
        self.app.toolkit = (toolkit != Some("")).then_some((self.quirks, self.version));
        Ok(())
    }

    fn connect_directly(&mut self) -> Result<()> {
        // This call also makes GTK 3 and Chromium fill the cache that `GetItems` reads.
        self.use_long_timeout();
        let socket = self.query_one(Call::new(ROOT, APPLICATION, "GetApplicationBusAddress"))?;
        // The socket of a sandboxed app may be unreachable. The bus is used in that case.
        self.app.direct = socket.get::<String>().and_then(|address| {
            let wire = Wire::connect(&address, &self.deadline.within(FIRST_REPLY_TIMEOUT)).ok()?;
            Some((address, wire))
        });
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
        let tape = self.tape.as_deref_mut().map(|tape| tape as &mut dyn Tape);
        work(&mut Session::open(self.app, self.select_quirks, tape, &deadline)?)
    }
}
