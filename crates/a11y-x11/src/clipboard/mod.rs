//! The clipboard. The X server stores nothing, so the client that copied last must answer each
//! paste request.

mod fetch;
mod owner;

use std::sync::Arc;

use a11y_core::backend::{Clipboard, ClipboardContent, ClipboardLoan};
use a11y_core::{Code, Deadline, Error, Result};
use parking_lot::Mutex;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    Atom, ConnectionExt, CreateWindowAux, EventMask, Window, WindowClass,
};

use crate::server::{Atoms, Fault, Server};
use fetch::Reader;
use owner::Owner;

/// The clipboard's contents in one format.
#[derive(Clone)]
struct Format {
    target: Atom,
    kind: Atom,
    /// The number of bits in each unit of data: 8, 16 or 32.
    bits: u8,
    bytes: Arc<[u8]>,
}

/// The selection owner that this process created most recently.
static LAST_OWNER: Mutex<Option<Owner>> = Mutex::new(None);

/// Opens a connection with an invisible window, which selection transfers need.
fn connect() -> Result<(Server, Window), Fault> {
    let server = Server::connect()?;
    let window = server.x.generate_id()?;
    let events = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
    server.x.create_window(
        0,
        window,
        server.root,
        0,
        0,
        1,
        1,
        0,
        WindowClass::INPUT_ONLY,
        0,
        &events,
    )?;
    Ok((server, window))
}

fn as_text(text: &str, atoms: &Atoms) -> Vec<Format> {
    let bytes = Arc::<[u8]>::from(text.as_bytes());
    let format = |target| Format { target, kind: target, bits: 8, bytes: bytes.clone() };
    [atoms.UTF8_STRING, atoms.PLAIN_TEXT].map(format).into()
}

fn own(formats: impl FnOnce(&Atoms) -> Vec<Format>) -> Result<Owner> {
    let owner = Owner::start(formats).map_err(Fault::into_error)?;
    *LAST_OWNER.lock() = Some(owner.clone());
    Ok(owner)
}

fn copy_of_all(deadline: &Deadline) -> Result<Vec<Format>> {
    Reader::new(deadline).and_then(|reader| reader.all()).map_err(Fault::into_error)
}

/// The `CLIPBOARD` selection.
pub struct Selection;

impl Selection {
    /// Whether this process owns the clipboard, whose contents would then be lost if it exited.
    pub fn is_ours() -> bool {
        LAST_OWNER.lock().as_ref().is_some_and(Owner::is_current)
    }

    /// Copies the clipboard's contents and becomes their owner. The returned function blocks until
    /// another client takes the clipboard.
    pub fn take_over(deadline: &Deadline) -> Result<impl FnOnce() + use<>> {
        let formats = copy_of_all(deadline)?;
        let owner = own(|_| formats)?;
        Ok(move || owner.wait())
    }
}

impl Clipboard for Selection {
    fn read(&self, deadline: &Deadline) -> Result<ClipboardContent> {
        Reader::new(deadline).and_then(|reader| reader.text()).map_err(Fault::into_error)
    }

    fn write(&self, text: &str, _: &Deadline) -> Result<()> {
        own(|atoms| as_text(text, atoms)).map(drop)
    }

    fn lend(&self, text: &str, deadline: &Deadline) -> Result<Box<dyn ClipboardLoan>> {
        let before = copy_of_all(deadline)?;
        Ok(Box::new(Lent { owner: own_briefly(text)?, before }))
    }
}

fn own_briefly(text: &str) -> Result<Owner> {
    own(|atoms| {
        // This hint tells clipboard managers to keep the text out of their history.
        let (target, kind) = (atoms.PASSWORD_HINT, atoms.UTF8_STRING);
        let hint = Format { target, kind, bits: 8, bytes: b"secret"[..].into() };
        [as_text(text, atoms), vec![hint]].concat()
    })
}

/// Temporary text on the clipboard. Dropping this restores the earlier contents, unless someone
/// else has copied in the meantime.
struct Lent {
    owner: Owner,
    before: Vec<Format>,
}

impl ClipboardLoan for Lent {
    fn refill(&mut self, text: &str) -> Result<()> {
        if !self.owner.is_current() {
            return Err(Error::new(Code::UserActive, "someone has copied something meanwhile"));
        }
        self.owner = own_briefly(text)?;
        Ok(())
    }

    fn times_taken(&self) -> Option<usize> {
        Some(self.owner.times_taken())
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        if self.owner.is_current() {
            _ = own(|_| std::mem::take(&mut self.before));
        }
    }
}
