//! The clipboard. As on X11, the client that copied last must answer each paste request.

mod data_control;
mod mutter;
mod pipe;

use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use a11y_core::backend::{
    Clipboard, ClipboardContent, ClipboardGuard, Environment, has_lone_carriage_return,
};
use a11y_core::{Code, Deadline, Error, Result};
use parking_lot::{Condvar, Mutex};

use crate::connection::{RESPONSE_TIMEOUT, WaylandConnection};
use data_control::Board;

/// The MIME types of text, in order of preference.
const TEXT_TYPES: [&str; 3] = ["text/plain;charset=utf-8", "UTF8_STRING", "text/plain"];
/// This type tells clipboard managers to keep the contents out of their history.
const PASSWORD_HINT: &str = "x-kde-passwordManagerHint";
const MAX_BYTES: usize = 64 << 20;

/// The clipboard's contents, as pairs of a MIME type and its data.
type Formats = Vec<(String, Arc<[u8]>)>;

/// A connection to the clipboard, opened for one operation.
trait ClipboardAccess {
    fn types(&mut self, deadline: &Deadline) -> Result<Vec<String>>;

    fn receive(&mut self, mime: &str, deadline: &Deadline) -> Result<OwnedFd>;

    /// Offers `owner`'s contents, and serves them until another client takes the clipboard.
    fn set_owner(self: Box<Self>, owner: Arc<Owner>, deadline: &Deadline) -> Result<()>;

    /// Whether every request for the text comes from an app's paste, so that pastes can be counted.
    fn counts_pastes(&self) -> bool;
}

struct Owner {
    formats: Formats,
    paste_count: Option<AtomicUsize>,
    is_current: Mutex<bool>,
    replaced: Condvar,
}

impl Owner {
    /// Writes the contents to `pipe` on a new thread, and then calls `on_done`.
    fn serve(&self, mime: &str, pipe: OwnedFd, on_done: impl FnOnce() + Send + 'static) {
        let bytes = self
            .formats
            .iter()
            .find(|(offered, _)| offered == mime)
            .map(|(_, bytes)| bytes.clone())
            .unwrap_or_default();
        if let Some(paste_count) = &self.paste_count
            && TEXT_TYPES.contains(&mime)
        {
            paste_count.fetch_add(1, Ordering::Relaxed);
        }
        std::thread::spawn(move || {
            pipe::write(pipe, &bytes);
            on_done();
        });
    }

    fn mark_replaced(&self) {
        *self.is_current.lock() = false;
        self.replaced.notify_all();
    }
}

/// The clipboard owner that this process created most recently on its own desktop.
static LAST_OWNER: Mutex<Option<Arc<Owner>>> = Mutex::new(None);

fn no_clipboard_error() -> Error {
    Error::new(Code::Unsupported, "the compositor gives no access to the clipboard")
        .with_hint("use set or type, with no paste")
        .with_program_hint("use set or type_text")
}

pub(crate) fn mechanism(
    environment: &Environment,
    conn: &WaylandConnection,
    deadline: &Deadline,
) -> Result<String> {
    if data_control::is_offered(conn) {
        Ok("data-control".into())
    } else if mutter::is_offered(environment, deadline) {
        Ok("Mutter's remote desktop interface".into())
    } else {
        Err(no_clipboard_error())
    }
}

fn open(environment: &Environment, deadline: &Deadline) -> Result<Box<dyn ClipboardAccess>> {
    match WaylandConnection::connect(environment, deadline)? {
        conn if data_control::is_offered(&conn) => data_control::open(conn, Board::Clipboard),
        _ if mutter::is_offered(environment, deadline) => mutter::open(environment, deadline),
        _ => Err(no_clipboard_error()),
    }
}

fn set_contents(
    environment: &Environment,
    formats: Formats,
    deadline: &Deadline,
) -> Result<Arc<Owner>> {
    let clipboard = open(environment, deadline)?;
    let owner = Arc::new(Owner {
        formats,
        paste_count: clipboard.counts_pastes().then(AtomicUsize::default),
        is_current: true.into(),
        replaced: Condvar::new(),
    });
    clipboard.set_owner(owner.clone(), deadline)?;
    if environment.is_own() {
        *LAST_OWNER.lock() = Some(owner.clone());
    }
    Ok(owner)
}

fn text_formats(text: &str) -> Formats {
    let bytes = Arc::<[u8]>::from(text.as_bytes());
    let is_safe = |mime: &&str| !(mime.starts_with("text/plain") && has_lone_carriage_return(text));
    TEXT_TYPES.into_iter().filter(is_safe).map(|mime| (mime.to_owned(), bytes.clone())).collect()
}

fn set_temporary_text(
    environment: &Environment,
    text: &str,
    deadline: &Deadline,
) -> Result<Arc<Owner>> {
    set_contents(
        environment,
        [text_formats(text), vec![(PASSWORD_HINT.into(), b"secret"[..].into())]].concat(),
        deadline,
    )
}

fn read_all_formats(environment: &Environment, deadline: &Deadline) -> Result<Formats> {
    let mut clipboard = open(environment, deadline)?;
    let mut remaining_bytes = MAX_BYTES;
    // X11 apps offer these targets, which are requests and hold no contents.
    let is_format = |mime: &String| {
        !["SAVE_TARGETS", "TARGETS", "TIMESTAMP", "MULTIPLE", "DELETE"].contains(&&**mime)
    };
    let mime_types = clipboard.types(deadline)?;
    let copy = |mime: String| {
        let bytes = pipe::read(clipboard.receive(&mime, deadline)?, remaining_bytes, deadline)?;
        remaining_bytes -= bytes.len();
        Ok((mime, bytes.into()))
    };
    mime_types.into_iter().filter(is_format).map(copy).collect()
}

pub struct Selection(pub Environment);

impl Selection {
    /// Whether this process owns the clipboard, whose contents would then be lost if it exited.
    pub fn is_ours() -> bool {
        LAST_OWNER
            .lock()
            .as_ref()
            .is_some_and(|owner| *owner.is_current.lock() && !owner.formats.is_empty())
    }

    /// Copies the clipboard's contents and becomes their owner. The returned function blocks until
    /// another client takes the clipboard.
    pub fn take_over(deadline: &Deadline) -> Result<impl FnOnce() + use<>> {
        let environment = &Environment::default();
        let owner = set_contents(environment, read_all_formats(environment, deadline)?, deadline)?;
        Ok(move || {
            owner.replaced.wait_while(&mut owner.is_current.lock(), |is_current| *is_current)
        })
    }
}

impl Clipboard for Selection {
    fn read(&self, deadline: &Deadline) -> Result<ClipboardContent> {
        let mut clipboard = open(&self.0, deadline)?;
        let mime_types = clipboard.types(deadline)?;
        let has = |mime: &&str| mime_types.iter().any(|offered| offered == mime);
        Ok(match TEXT_TYPES.into_iter().find(has) {
            _ if has(&PASSWORD_HINT) => ClipboardContent::Secret,
            Some(mime) => ClipboardContent::Text(
                String::from_utf8_lossy(&pipe::read(
                    clipboard.receive(mime, deadline)?,
                    MAX_BYTES,
                    deadline,
                )?)
                .into_owned(),
            ),
            None if mime_types.is_empty() => ClipboardContent::Empty,
            None => ClipboardContent::Other(mime_types),
        })
    }

    fn read_primary(&self, mime: &str, deadline: &Deadline) -> Result<Option<Vec<u8>>> {
        let conn = WaylandConnection::connect(&self.0, deadline)?;
        // Mutter's own interface has only the clipboard, but it shares both with Xwayland.
        if !data_control::is_offered(&conn) {
            return a11y_x11::Selection(self.0.clone()).read_primary(mime, deadline);
        }
        let mut primary = data_control::open(conn, Board::Primary)?;
        if !primary.types(deadline)?.iter().any(|offered| offered == mime) {
            return Ok(None);
        }
        pipe::read(primary.receive(mime, deadline)?, MAX_BYTES, deadline).map(Some)
    }

    fn write(&self, text: &str, deadline: &Deadline) -> Result<()> {
        set_contents(&self.0, text_formats(text), deadline).map(drop)
    }

    fn set_temporarily(&self, text: &str, deadline: &Deadline) -> Result<Box<dyn ClipboardGuard>> {
        let previous = read_all_formats(&self.0, deadline)?;
        // This uses a separate deadline. Cancelling halfway could replace the clipboard without
        // returning the guard that restores it.
        Ok(Box::new(Guard {
            environment: self.0.clone(),
            owner: set_temporary_text(&self.0, text, &Deadline::after(RESPONSE_TIMEOUT))?,
            previous,
        }))
    }
}

/// Temporary text on the clipboard. Dropping this restores the earlier contents, unless someone
/// else has copied in the meantime.
struct Guard {
    environment: Environment,
    owner: Arc<Owner>,
    previous: Formats,
}

impl ClipboardGuard for Guard {
    fn replace(&mut self, text: &str) -> Result<()> {
        if !*self.owner.is_current.lock() {
            return Err(Error::new(Code::UserActive, "someone has copied something meanwhile"));
        }
        self.owner =
            set_temporary_text(&self.environment, text, &Deadline::after(RESPONSE_TIMEOUT))?;
        Ok(())
    }

    fn paste_count(&self) -> Option<usize> {
        self.owner.paste_count.as_ref().map(|paste_count| paste_count.load(Ordering::Relaxed))
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if *self.owner.is_current.lock() {
            _ = set_contents(
                &self.environment,
                std::mem::take(&mut self.previous),
                &Deadline::after(RESPONSE_TIMEOUT),
            );
        }
    }
}
