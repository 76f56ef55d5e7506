//! Starts Xvfb and Openbox.

use std::process::Stdio;
use std::{fs, io};

use a11y_x11::authority;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt};
use x11rb::rust_connection::{DefaultStream, RustConnection};

use super::{Error, Headless, accessibility};

impl Headless {
    pub(super) fn start_xvfb(&mut self) -> Result<(), Error> {
        getrandom::fill(&mut self.cookie).map_err(|error| io::Error::other(error.to_string()))?;
        fs::write(self.path().join("xauth"), authority::file_with(&self.cookie))?;
        let mut xvfb = self.command("Xvfb");
        // Without `-noreset`, Xvfb forgets the address of the accessibility bus when its last
        // client disconnects.
        xvfb.args("-displayfd 1 -screen 0 1600x1000x24 -nolisten tcp -noreset -auth".split(' '));
        self.display =
            self.spawn_and_read_line("Xvfb", "xvfb", xvfb.arg(self.path().join("xauth")))?;
        self.environment.set("DISPLAY", format!(":{}", self.display));

        Ok(())
    }

    pub(super) fn start_openbox(&mut self) -> Result<(), Error> {
        self.spawn("openbox", self.command("openbox").stdout(Stdio::null()))?;
        // Qt 5 may never connect to the bus if it has to ask for the address, so wait until the
        // root window advertises it.
        self.wait_for_property("AT_SPI_BUS", accessibility::COMPONENT)?;
        self.wait_for_property("_NET_CLIENT_LIST", "Openbox")
    }

    /// Connects to the desktop's X server, and returns the connection and the root window.
    pub fn connect(&self) -> io::Result<(RustConnection, u32)> {
        let socket =
            std::os::unix::net::UnixStream::connect(format!("/tmp/.X11-unix/X{}", self.display))?;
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

    fn wait_for_property(&self, name: &str, component: &'static str) -> Result<(), Error> {
        let (conn, root) = self.connect()?;
        let is_set = || -> Result<bool, x11rb::errors::ReplyError> {
            let name = conn.intern_atom(false, name.as_bytes())?.reply()?.atom;
            Ok(conn.get_property(false, root, name, AtomEnum::ANY, 0, 1)?.reply()?.type_
                != x11rb::NONE)
        };
        self.wait_for(component, || Ok(is_set().map_err(io::Error::other)?.then_some(())))
    }
}
