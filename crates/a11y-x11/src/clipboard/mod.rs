//! The clipboard. The X server stores nothing, so the client that copied last must answer each
//! paste request.

mod fetch;
mod owner;

use std::sync::Arc;

use a11y_core::backend::{
    Clipboard, ClipboardContent, ClipboardGuard, Environment, has_lone_carriage_return,
};
use a11y_core::{Code, Deadline, Error, Result};
use parking_lot::Mutex;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    Atom, ConnectionExt, CreateWindowAux, EventMask, Window, WindowClass,
};

use crate::server::{Atoms, RequestError, Server};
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

/// The selection owner that this process created most recently on its own desktop.
static LAST_OWNER: Mutex<Option<Owner>> = Mutex::new(None);

/// Opens a connection with an invisible window, which selection transfers need.
fn connect(environment: &Environment) -> Result<(Server, Window), RequestError> {
    let server = Server::connect(environment)?;
    let window = server.conn.generate_id()?;
    let events = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
    server.conn.create_window(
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

fn text_formats(text: &str, atoms: &Atoms) -> Vec<Format> {
    let bytes = Arc::<[u8]>::from(text.as_bytes());
    let format = |target| Format { target, kind: target, bits: 8, bytes: bytes.clone() };
    let plain = Some(atoms.PLAIN_TEXT).filter(|_| !has_lone_carriage_return(text));
    [atoms.UTF8_STRING].into_iter().chain(plain).map(format).collect()
}

fn set_contents(
    environment: &Environment,
    formats: impl FnOnce(&Atoms) -> Vec<Format>,
) -> Result<Owner> {
    let owner = Owner::start(environment, formats).map_err(RequestError::into_error)?;
    if environment.is_own() {
        *LAST_OWNER.lock() = Some(owner.clone());
    }
    Ok(owner)
}

fn read_all_formats(environment: &Environment, deadline: &Deadline) -> Result<Vec<Format>> {
    Reader::new(environment, deadline)
        .and_then(|reader| reader.read_all())
        .map_err(RequestError::into_error)
}

/// The `CLIPBOARD` selection of the desktop that the variables name.
pub struct Selection(pub Environment);

impl Selection {
    /// Whether this process owns the clipboard, whose contents would then be lost if it exited.
    pub fn is_ours() -> bool {
        LAST_OWNER.lock().as_ref().is_some_and(Owner::is_current)
    }

    /// Copies the clipboard's contents and becomes their owner. The returned function blocks until
    /// another client takes the clipboard.
    pub fn take_over(deadline: &Deadline) -> Result<impl FnOnce() + use<>> {
        let environment = Environment::default();
        let formats = read_all_formats(&environment, deadline)?;
        let owner = set_contents(&environment, |_| formats)?;
        Ok(move || owner.wait())
    }
}

impl Clipboard for Selection {
    fn read(&self, deadline: &Deadline) -> Result<ClipboardContent> {
        Reader::new(&self.0, deadline)
            .and_then(|reader| reader.read_text())
            .map_err(RequestError::into_error)
    }

    fn read_primary(&self, mime: &str, deadline: &Deadline) -> Result<Option<Vec<u8>>> {
        Reader::of_primary(&self.0, deadline)
            .and_then(|reader| reader.read_type(mime))
            .map_err(RequestError::into_error)
    }

    fn write(&self, text: &str, _: &Deadline) -> Result<()> {
        set_contents(&self.0, |atoms| text_formats(text, atoms)).map(drop)
    }

    fn set_temporarily(&self, text: &str, deadline: &Deadline) -> Result<Box<dyn ClipboardGuard>> {
        let previous = read_all_formats(&self.0, deadline)?;
        let owner = set_temporary_text(&self.0, text)?;
        Ok(Box::new(Guard { environment: self.0.clone(), owner, previous }))
    }
}

fn set_temporary_text(environment: &Environment, text: &str) -> Result<Owner> {
    set_contents(environment, |atoms| {
        // This hint tells clipboard managers to keep the text out of their history.
        let (target, kind) = (atoms.PASSWORD_HINT, atoms.UTF8_STRING);
        let hint = Format { target, kind, bits: 8, bytes: b"secret"[..].into() };
        [text_formats(text, atoms), vec![hint]].concat()
    })
}

/// Temporary text on the clipboard. Dropping this restores the earlier contents, unless someone
/// else has copied in the meantime.
struct Guard {
    environment: Environment,
    owner: Owner,
    previous: Vec<Format>,
}

impl ClipboardGuard for Guard {
    fn replace(&mut self, text: &str) -> Result<()> {
        if !self.owner.is_current() {
            return Err(Error::new(Code::UserActive, "someone has copied something meanwhile"));
        }
        self.owner = set_temporary_text(&self.environment, text)?;
        Ok(())
    }

    fn paste_count(&self) -> Option<usize> {
        Some(self.owner.paste_count())
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if self.owner.is_current() {
            _ = set_contents(&self.environment, |_| std::mem::take(&mut self.previous));
        }
    }
}
