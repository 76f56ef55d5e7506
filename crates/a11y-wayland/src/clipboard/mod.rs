//! The clipboard. As on X11, the client that copied last must answer each paste request.

mod data_control;
mod mutter;
mod pipe;

use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use a11y_core::backend::{Clipboard, ClipboardContent, ClipboardLoan};
use a11y_core::{Code, Deadline, Error, Result};
use parking_lot::{Condvar, Mutex};

use crate::link::{Link, PATIENCE};

/// The MIME types of text, in order of preference.
const TEXT: [&str; 3] = ["text/plain;charset=utf-8", "UTF8_STRING", "text/plain"];
/// This type tells clipboard managers to keep the contents out of their history.
const PASSWORD_HINT: &str = "x-kde-passwordManagerHint";
const MAX_BYTES: usize = 64 << 20;

/// The clipboard's contents, as pairs of a MIME type and its data.
type Formats = Vec<(String, Arc<[u8]>)>;

/// A connection to the clipboard, opened for one operation.
trait Board {
    fn types(&mut self, deadline: &Deadline) -> Result<Vec<String>>;

    fn receive(&mut self, kind: &str, deadline: &Deadline) -> Result<OwnedFd>;

    /// Offers `owner`'s contents, and serves them until another client takes the clipboard.
    fn own(self: Box<Self>, owner: Arc<Owner>, deadline: &Deadline) -> Result<()>;

    /// Whether every request for the text comes from an app's paste, so that pastes can be counted.
    fn counts_pastes(&self) -> bool;
}

struct Owner {
    formats: Formats,
    taken: Option<AtomicUsize>,
    is_current: Mutex<bool>,
    replaced: Condvar,
}

impl Owner {
    /// Writes the contents to `pipe` on a new thread, and then calls `on_done`.
    fn serve(&self, kind: &str, pipe: OwnedFd, then: impl FnOnce() + Send + 'static) {
        let bytes = self
            .formats
            .iter()
            .find(|(own, _)| own == kind)
            .map(|(_, bytes)| bytes.clone())
            .unwrap_or_default();
        if let Some(taken) = &self.taken
            && TEXT.contains(&kind)
        {
            taken.fetch_add(1, Ordering::Relaxed);
        }
        std::thread::spawn(move || {
            pipe::write(pipe, &bytes);
            then();
        });
    }

    fn retire(&self) {
        *self.is_current.lock() = false;
        self.replaced.notify_all();
    }
}

/// The clipboard owner that this process created most recently.
static LAST_OWNER: Mutex<Option<Arc<Owner>>> = Mutex::new(None);

fn none() -> Error {
    Error::new(Code::Unsupported, "the compositor gives no access to the clipboard")
        .with_hint("use set or type, with no paste")
}

pub(crate) fn mechanism(link: &Link, deadline: &Deadline) -> Result<String> {
    if data_control::is_offered(link) {
        Ok("data-control".into())
    } else if mutter::is_offered(deadline) {
        Ok("Mutter's remote desktop interface".into())
    } else {
        Err(none())
    }
}

fn open(deadline: &Deadline) -> Result<Box<dyn Board>> {
    match Link::connect(deadline)? {
        link if data_control::is_offered(&link) => data_control::open(link),
        _ if mutter::is_offered(deadline) => mutter::open(deadline),
        _ => Err(none()),
    }
}

fn own(formats: Formats, deadline: &Deadline) -> Result<Arc<Owner>> {
    let board = open(deadline)?;
    let owner = Arc::new(Owner {
        formats,
        taken: board.counts_pastes().then(AtomicUsize::default),
        is_current: true.into(),
        replaced: Condvar::new(),
    });
    board.own(owner.clone(), deadline)?;
    Ok(LAST_OWNER.lock().insert(owner).clone())
}

fn as_text(text: &str) -> Formats {
    let bytes = Arc::<[u8]>::from(text.as_bytes());
    TEXT.map(|kind| (kind.to_owned(), bytes.clone())).into()
}

fn own_briefly(text: &str, deadline: &Deadline) -> Result<Arc<Owner>> {
    own([as_text(text), vec![(PASSWORD_HINT.into(), b"secret"[..].into())]].concat(), deadline)
}

fn copy_of_all(deadline: &Deadline) -> Result<Formats> {
    let mut board = open(deadline)?;
    let mut room = MAX_BYTES;
    // X11 apps offer these targets, which are requests and hold no contents.
    let is_format = |kind: &String| {
        !["SAVE_TARGETS", "TARGETS", "TIMESTAMP", "MULTIPLE", "DELETE"].contains(&&**kind)
    };
    let kinds = board.types(deadline)?;
    let copy = |kind: String| {
        let bytes = pipe::read(board.receive(&kind, deadline)?, room, deadline)?;
        room -= bytes.len();
        Ok((kind, bytes.into()))
    };
    kinds.into_iter().filter(is_format).map(copy).collect()
}

pub struct Selection;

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
        let owner = own(copy_of_all(deadline)?, deadline)?;
        Ok(move || {
            owner.replaced.wait_while(&mut owner.is_current.lock(), |is_current| *is_current)
        })
    }
}

impl Clipboard for Selection {
    fn read(&self, deadline: &Deadline) -> Result<ClipboardContent> {
        let mut board = open(deadline)?;
        let kinds = board.types(deadline)?;
        let has = |kind: &&str| kinds.iter().any(|own| own == kind);
        Ok(match TEXT.into_iter().find(has) {
            _ if has(&PASSWORD_HINT) => ClipboardContent::Secret,
            Some(kind) => ClipboardContent::Text(
                String::from_utf8_lossy(&pipe::read(
                    board.receive(kind, deadline)?,
                    MAX_BYTES,
                    deadline,
                )?)
                .into_owned(),
            ),
            None if kinds.is_empty() => ClipboardContent::Empty,
            None => ClipboardContent::Other(kinds),
        })
    }

    fn write(&self, text: &str, deadline: &Deadline) -> Result<()> {
        own(as_text(text), deadline).map(drop)
    }

    fn lend(&self, text: &str, deadline: &Deadline) -> Result<Box<dyn ClipboardLoan>> {
        let before = copy_of_all(deadline)?;
        // This uses a separate deadline. Cancelling halfway could replace the clipboard without
        // returning the guard that restores it.
        Ok(Box::new(Lent { owner: own_briefly(text, &Deadline::after(PATIENCE))?, before }))
    }
}

/// Temporary text on the clipboard. Dropping this restores the earlier contents, unless someone
/// else has copied in the meantime.
struct Lent {
    owner: Arc<Owner>,
    before: Formats,
}

impl ClipboardLoan for Lent {
    fn refill(&mut self, text: &str) -> Result<()> {
        if !*self.owner.is_current.lock() {
            return Err(Error::new(Code::UserActive, "someone has copied something meanwhile"));
        }
        self.owner = own_briefly(text, &Deadline::after(PATIENCE))?;
        Ok(())
    }

    fn times_taken(&self) -> Option<usize> {
        self.owner.taken.as_ref().map(|taken| taken.load(Ordering::Relaxed))
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        if *self.owner.is_current.lock() {
            _ = own(std::mem::take(&mut self.before), &Deadline::after(PATIENCE));
        }
    }
}
