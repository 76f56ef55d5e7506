//! A record, stored on the X server, of the keys and buttons that a11y is holding down. The server
//! keeps them down if a11y is killed with SIGKILL, so the next process uses the record to release
//! them.

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    AtomEnum, BUTTON_RELEASE_EVENT, ConnectionExt, CreateWindowAux, KEY_RELEASE_EVENT, Keycode,
    PropMode, Window, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use crate::server::{Fault, Server};

/// A guard that deletes the record when it is dropped.
pub(crate) struct Held<'a> {
    server: &'a Server,
    /// A window that is destroyed when this process's connection closes, which tells other
    /// processes that the holder has died.
    witness: Window,
}

impl<'a> Held<'a> {
    /// Writes the record: the sentinel window, followed by the type and detail of each release
    /// event.
    pub(crate) fn record(
        server: &'a Server,
        keys: &[Keycode],
        button: Option<u8>,
    ) -> Result<Self, Fault> {
        let Server { x, root, atoms } = server;
        let witness = x.generate_id()?;
        let class = WindowClass::INPUT_ONLY;
        x.create_window(0, witness, *root, 0, 0, 1, 1, 0, class, 0, &CreateWindowAux::new())?;
        let releases = keys.iter().map(|&key| [KEY_RELEASE_EVENT, key]);
        let releases = releases.chain(button.map(|button| [BUTTON_RELEASE_EVENT, button]));
        let record: Vec<_> =
            [witness].into_iter().chain(releases.flatten().map(u32::from)).collect();
        // A later client may be given the same window id, so the sentinel carries a copy of the
        // record to prove its identity.
        for window in [witness, *root] {
            x.change_property32(
                PropMode::REPLACE,
                window,
                atoms._A11Y_HELD,
                AtomEnum::CARDINAL,
                &record,
            )?;
        }
        Ok(Self { server, witness })
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        let Server { x, root, atoms } = self.server;
        _ = x.delete_property(*root, atoms._A11Y_HELD);
        _ = x.destroy_window(self.witness);
        _ = x.flush();
    }
}

/// Releases the keys and buttons that a process was holding when it died.
pub(crate) fn release_abandoned(server: &Server) -> Result<(), Fault> {
    let read = |window| server.property(window, server.atoms._A11Y_HELD)?.numbers();
    let record = read(server.root)?;
    let Some((&witness, releases)) = record.split_first() else { return Ok(()) };
    if read(witness)? == record {
        return Ok(());
    }
    for &[kind, detail] in releases.as_chunks().0.iter().rev() {
        if let (Ok(kind @ (KEY_RELEASE_EVENT | BUTTON_RELEASE_EVENT)), Ok(detail)) =
            (kind.try_into(), detail.try_into())
        {
            server.fake(kind, detail)?;
        }
    }
    server.x.delete_property(server.root, server.atoms._A11Y_HELD)?;
    server.sync()
}
