//! The connection to the X server.

use std::io;
use std::os::fd::AsFd;

use a11y_core::backend::Environment;
use a11y_core::{Code, Error, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::errors::{ConnectionError, ReplyError, ReplyOrIdError};
use x11rb::protocol::xkb::ConnectionExt as _;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, GetPropertyReply, Window};
use x11rb::protocol::xtest::{self, ConnectionExt as _};
use x11rb::reexports::x11rb_protocol::{parse_display::parse_display, xauth::get_auth};
use x11rb::rust_connection::{DefaultStream, PollMode, RustConnection, Stream};
use x11rb::utils::RawFdContainer;

use crate::authority;

/// How long to wait for the server to respond. It is silent while another client has grabbed it.
const RESPONSE_TIMEOUT: Timespec = Timespec { tv_sec: 3, tv_nsec: 0 };

x11rb::atom_manager! {
    pub(crate) Atoms: AtomsCookie {
        CLIPBOARD,
        INCR,
        TARGETS,
        UTF8_STRING,
        WM_CHANGE_STATE,
        WM_PROTOCOLS,
        WM_WINDOW_ROLE,
        _A11Y_HELD,
        _GTK_FRAME_EXTENTS,
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST,
        _NET_CLOSE_WINDOW,
        _NET_CURRENT_DESKTOP,
        _NET_FRAME_EXTENTS,
        _NET_MOVERESIZE_WINDOW,
        _NET_STARTUP_ID,
        _NET_SUPPORTING_WM_CHECK,
        _NET_WM_DESKTOP,
        _NET_WM_NAME,
        _NET_WM_PID,
        _NET_WM_PING,
        _NET_WM_STATE,
        _NET_WM_STATE_HIDDEN,
        _NET_WM_STATE_MAXIMIZED_HORZ,
        _NET_WM_STATE_MAXIMIZED_VERT,
        _NET_WM_STATE_MODAL,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_DESKTOP,
        _NET_WM_WINDOW_TYPE_DND,
        _NET_WM_WINDOW_TYPE_DOCK,
        _NET_WM_WINDOW_TYPE_NOTIFICATION,
        _NET_WM_WINDOW_TYPE_SPLASH,
        _NET_WM_WINDOW_TYPE_TOOLTIP,
        _NET_WORKAREA,
        PASSWORD_HINT: b"x-kde-passwordManagerHint",
        PLAIN_TEXT: b"text/plain;charset=utf-8",
    }
}

/// An error that tells a broken connection, which must be reopened, from any other failure.
pub(crate) enum RequestError {
    Connection(ConnectionError),
    Other(Error),
}

impl RequestError {
    pub(crate) fn into_error(self) -> Error {
        match self {
            Self::Connection(error) => no_display_error(format!("lost the X server: {error}")),
            Self::Other(error) => error,
        }
    }
}

impl From<ConnectionError> for RequestError {
    fn from(error: ConnectionError) -> Self {
        Self::Connection(error)
    }
}

impl From<ReplyError> for RequestError {
    fn from(error: ReplyError) -> Self {
        match error {
            ReplyError::ConnectionError(error) => Self::Connection(error),
            ReplyError::X11Error(error) => Self::Other(Error::new(
                Code::Stale,
                format!("the window has closed or changed (X11 {:?} error)", error.error_kind),
            )),
        }
    }
}

impl From<ReplyOrIdError> for RequestError {
    fn from(error: ReplyOrIdError) -> Self {
        Self::Other(no_display_error(format!("the X server refused: {error}")))
    }
}

impl From<Error> for RequestError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

fn no_display_error(message: String) -> Error {
    Error::new(Code::NoDesktop, message).with_hint(
        "give a11y the DISPLAY and XAUTHORITY of your desktop, \
         or run it on a private one with `a11y headless -- COMMAND`",
    )
}

/// A stream that times out, because x11rb's default stream waits forever.
pub(crate) struct TimeoutStream(DefaultStream, Option<Timespec>);

impl Stream for TimeoutStream {
    fn poll(&self, mode: PollMode) -> io::Result<()> {
        let mut wanted = PollFlags::empty();
        wanted.set(PollFlags::IN, mode.readable());
        wanted.set(PollFlags::OUT, mode.writable());
        match poll(&mut [PollFd::new(&self.0, wanted)], self.1.as_ref()) {
            Ok(0) => Err(io::ErrorKind::TimedOut.into()),
            // If a signal interrupted the poll, x11rb tries to read and then polls again.
            _ => Ok(()),
        }
    }

    fn read(&self, bytes: &mut [u8], fds: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        self.0.read(bytes, fds)
    }

    fn write(&self, bytes: &[u8], fds: &mut Vec<RawFdContainer>) -> io::Result<usize> {
        self.0.write(bytes, fds)
    }
}

/// A connection to the X server, with its root window and our atoms.
pub(crate) struct Server {
    pub(crate) conn: RustConnection<TimeoutStream>,
    pub(crate) root: Window,
    pub(crate) atoms: Atoms,
}

impl Server {
    pub(crate) fn connect(environment: &Environment) -> Result<Self> {
        Self::connect_with(environment, Some(RESPONSE_TIMEOUT))
    }

    /// For a thread that waits for a stream of replies, between which any time may pass.
    pub(crate) fn connect_without_timeout(environment: &Environment) -> Result<Self> {
        Self::connect_with(environment, None)
    }

    fn connect_with(environment: &Environment, timeout: Option<Timespec>) -> Result<Self> {
        let display = environment.text("DISPLAY");
        let display = display.ok_or_else(|| no_display_error("DISPLAY is not set".to_owned()))?;
        Self::open(&display, environment, timeout)
            .map_err(|error| no_display_error(format!("cannot open display {display}: {error}")))
    }

    fn open(
        display: &str,
        environment: &Environment,
        timeout: Option<Timespec>,
    ) -> Result<Self, Box<dyn std::error::Error>> {
        let parsed = parse_display(Some(display))?;
        // For a local display, every address after the first is a TCP fallback, which we never
        // need.
        let address = parsed.connect_instruction().next().ok_or("it names no server")?;
        // x11rb finds the authority file only through this process's own variables.
        let cookie =
            if environment.is_own() { None } else { Some(authority::read_cookie(environment)?) };
        let (stream, (family, peer)) = DefaultStream::connect(&address)?;
        let (name, secret) = match cookie {
            Some(cookie) => (authority::PROTOCOL.into(), cookie.into()),
            None => get_auth(family, &peer, parsed.display).ok().flatten().unwrap_or_default(),
        };
        let screen = usize::from(parsed.screen);
        let conn = RustConnection::connect_to_stream_with_auth_info(
            TimeoutStream(stream, timeout),
            screen,
            name,
            secret,
        )?;
        let root = conn.setup().roots.get(screen).ok_or("there is no such screen")?.root;
        let atoms = Atoms::new(&conn)?.reply()?;
        Ok(Self { conn, root, atoms })
    }

    pub(crate) fn require_input(&self) -> Result<(), RequestError> {
        let has_xtest = self.conn.extension_information(xtest::X11_EXTENSION_NAME)?.is_some();
        if has_xtest && self.conn.xkb_use_extension(1, 0)?.reply()?.supported {
            return Ok(());
        }
        let error = Error::new(Code::Unsupported, "the X server lacks XTEST or XKEYBOARD");
        Err(error.with_hint("start the X server with both extensions").into())
    }

    /// Queues one key or button event.
    pub(crate) fn fake_input(&self, kind: u8, detail: u8) -> Result<(), RequestError> {
        self.conn.xtest_fake_input(kind, detail, x11rb::CURRENT_TIME, self.root, 0, 0, 0)?;
        Ok(())
    }

    /// Returns the window that has the keyboard focus.
    pub(crate) fn focus(&self) -> Result<Window, RequestError> {
        Ok(self.conn.get_input_focus()?.reply()?.focus)
    }

    /// Makes a round trip, which returns once the server has processed every earlier request.
    pub(crate) fn sync(&self) -> Result<(), RequestError> {
        self.focus().map(drop)
    }

    /// Returns the focused window and its ancestors, excluding the root.
    pub(crate) fn focus_chain(&self) -> Result<Vec<Window>, RequestError> {
        let mut chain = Vec::new();
        let mut window = self.focus()?;
        while window != self.root
            && let Some(tree) = self.conn.query_tree(window)?.reply_unchecked()?
        {
            chain.push(std::mem::replace(&mut window, tree.parent));
        }
        Ok(chain)
    }

    /// Requests a property without waiting for the reply, so that many requests can be in flight.
    pub(crate) fn property<'a>(
        &'a self,
        window: Window,
        name: impl Into<u32>,
    ) -> Result<PropertyCookie<'a>, RequestError> {
        Ok(PropertyCookie(self.conn.get_property(
            false,
            window,
            name.into(),
            AtomEnum::ANY,
            0,
            4096,
        )?))
    }

    pub(crate) fn wait_readable(&self, time: std::time::Duration) {
        let socket = self.conn.stream().0.as_fd();
        _ = poll(
            &mut [PollFd::new(&socket, PollFlags::IN)],
            Timespec::try_from(time).ok().as_ref(),
        );
    }

    pub(crate) fn discard_events(&self) -> Result<(), ConnectionError> {
        while self.conn.poll_for_event()?.is_some() {}
        self.conn.flush()
    }
}

/// A pending property request. The property of a window that has closed reads as empty.
pub(crate) struct PropertyCookie<'a>(
    x11rb::cookie::Cookie<'a, RustConnection<TimeoutStream>, GetPropertyReply>,
);

impl PropertyCookie<'_> {
    pub(crate) fn into_u32s(self) -> Result<Vec<u32>, RequestError> {
        let reply = self.0.reply_unchecked()?;
        Ok(reply.and_then(|reply| Some(reply.value32()?.collect())).unwrap_or_default())
    }

    pub(crate) fn text(self) -> Result<String, RequestError> {
        let bytes = self.0.reply_unchecked()?.map(|reply| reply.value).unwrap_or_default();
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
