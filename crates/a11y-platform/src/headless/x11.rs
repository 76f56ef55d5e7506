//! Starts Xvfb and Openbox.

use std::process::Stdio;
use std::{fs, io};

use a11y_x11::authority;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt};
use x11rb::rust_connection::{DefaultStream, RustConnection};

use super::display_number::DisplayNumber;
use super::{Error, Headless, Starting, accessibility};

impl Headless {
    /// Starts Xvfb, without waiting for it. `DISPLAY` is set at once.
    pub(super) fn spawn_xvfb(&mut self) -> Result<Starting, Error> {
        getrandom::fill(&mut self.cookie).map_err(|error| io::Error::other(error.to_string()))?;
        fs::write(self.path().join("xauth"), authority::file_with(&self.cookie))?;
        let display = DisplayNumber::claim()?;
        // Xvfb removes its socket itself, unless it is killed.
        self.processes.remove_at_end(&display.socket())?;
        let mut xvfb = self.command("Xvfb");
        xvfb.arg(display.name());
        self.environment.set("DISPLAY", display.name());
        self.display = Some(display);
        // Without `-noreset`, Xvfb forgets the address of the accessibility bus when its last
        // client disconnects.
        xvfb.args(["-screen", "0", &format!("{}x24", self.size)]);
        xvfb.args("-displayfd 1 -nolisten tcp -noreset -auth".split(' '));
        self.spawn_announcing("Xvfb", "xvfb", xvfb.arg(self.path().join("xauth")))
    }

    pub(super) fn spawn_openbox(&mut self) -> Result<(), Error> {
        self.spawn("openbox", self.command("openbox").stdout(Stdio::null())).map(drop)
    }

    pub(super) fn wait_for_x11(&mut self) -> Result<(), Error> {
        // Qt 5 may never connect to the bus if it has to ask for the address, so wait until the
        // root window advertises it.
        self.wait_for_property("AT_SPI_BUS", accessibility::COMPONENT)?;
        self.wait_for_property("_NET_CLIENT_LIST", "Openbox")
    }

    /// Connects to the desktop's X server, and returns the connection and the root window.
    pub fn connect(&self) -> io::Result<(RustConnection, u32)> {
        let display = self.display.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let socket = std::os::unix::net::UnixStream::connect(display.socket())?;
        let (stream, _) = DefaultStream::from_unix_stream(socket)?;
        let conn = RustConnection::connect_to_stream_with_auth_info(
            stream,
            0,
            authority::PROTOCOL.into(),
            self.cookie.into(),
        );
        let conn = conn.map_err(io::Error::other)?;
        let root = conn.setup().roots[0].root;
        Ok((conn, root))
    }

    fn wait_for_property(&mut self, name: &str, component: &'static str) -> Result<(), Error> {
        let (conn, root) = self.connect()?;
        let is_set = || -> Result<bool, x11rb::errors::ReplyError> {
            let name = conn.intern_atom(false, name.as_bytes())?.reply()?.atom;
            Ok(conn.get_property(false, root, name, AtomEnum::ANY, 0, 1)?.reply()?.type_
                != x11rb::NONE)
        };
        self.wait_for(component, || Ok(is_set().map_err(io::Error::other)?.then_some(())))
    }
}
