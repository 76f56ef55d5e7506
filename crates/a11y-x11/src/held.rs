//! A record, stored on the X server, of the keys and buttons that a11y is holding down. The server
//! keeps them down if a11y is killed with SIGKILL, so the next process uses the record to release
//! them.

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    AtomEnum, BUTTON_RELEASE_EVENT, ConnectionExt, CreateWindowAux, KEY_RELEASE_EVENT, Keycode,
    PropMode, Window, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use crate::server::{RequestError, Server};

/// A guard that deletes the record when it is dropped.
pub(crate) struct HeldInput<'a> {
    server: &'a Server,
    /// A window that is destroyed when this process's connection closes, which tells other
    /// processes that the holder has died.
    sentinel: Window,
}

impl<'a> HeldInput<'a> {
    /// Writes the record: the sentinel window, followed by the type and detail of each release
    /// event.
    pub(crate) fn record(
        server: &'a Server,
        keys: &[Keycode],
        button: Option<u8>,
    ) -> Result<Self, RequestError> {
        let Server { conn, root, atoms } = server;
        let sentinel = conn.generate_id()?;
        let class = WindowClass::INPUT_ONLY;
        conn.create_window(0, sentinel, *root, 0, 0, 1, 1, 0, class, 0, &CreateWindowAux::new())?;
        let releases = keys.iter().map(|&key| [KEY_RELEASE_EVENT, key]);
        let releases = releases.chain(button.map(|button| [BUTTON_RELEASE_EVENT, button]));
        let record: Vec<_> =
            [sentinel].into_iter().chain(releases.flatten().map(u32::from)).collect();
        // A later client may be given the same window id, so the sentinel carries a copy of the
        // record to prove its identity.
        for window in [sentinel, *root] {
            conn.change_property32(
                PropMode::REPLACE,
                window,
                atoms._A11Y_HELD,
                AtomEnum::CARDINAL,
                &record,
            )?;
        }
        Ok(Self { server, sentinel })
    }
}

impl Drop for HeldInput<'_> {
    fn drop(&mut self) {
        let Server { conn, root, atoms } = self.server;
        _ = conn.delete_property(*root, atoms._A11Y_HELD);
        _ = conn.destroy_window(self.sentinel);
        _ = conn.flush();
    }
}

/// Releases the keys and buttons that a process was holding when it died.
pub(crate) fn release_abandoned(server: &Server) -> Result<(), RequestError> {
    let read = |window| server.property(window, server.atoms._A11Y_HELD)?.into_u32s();
    let record = read(server.root)?;
    let Some((&sentinel, releases)) = record.split_first() else { return Ok(()) };
    if read(sentinel)? == record {
        return Ok(());
    }
    for &[kind, detail] in releases.as_chunks().0.iter().rev() {
        if let (Ok(kind @ (KEY_RELEASE_EVENT | BUTTON_RELEASE_EVENT)), Ok(detail)) =
            (kind.try_into(), detail.try_into())
        {
            server.fake_input(kind, detail)?;
        }
    }
    server.conn.delete_property(server.root, server.atoms._A11Y_HELD)?;
    server.sync()
}
