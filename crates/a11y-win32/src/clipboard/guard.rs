//! Borrowing the clipboard for a paste. The text uses delayed rendering, so that we are told when
//! an app reads it.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::time::Duration;

use a11y_core::backend::ClipboardGuard;
use a11y_core::{Code, Deadline, Error, Result};
use windows::Win32::UI::WindowsAndMessaging::{WINDOW_EX_STYLE, WM_RENDERFORMAT};

use super::opened::{self, Format, OpenedClipboard};
use super::{RESPONSE_TIMEOUT, WORKERS, encode, not_responding_error};
use crate::pump::{self, OwnedWindow, WindowClass};
use crate::wait;
use crate::window::Window;

const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// Much longer than the caller waits, because giving up would lose what the user had copied.
const RESTORE_TIMEOUT: Duration = Duration::from_secs(120);
const FLAG_OFF: [u8; 4] = [0; 4];

struct Offer {
    bytes: Vec<u8>,
    read_count: Arc<AtomicUsize>,
}

thread_local! {
    /// The text that this thread's window renders on request.
    static OFFER: RefCell<Option<Offer>> = const { RefCell::new(None) };
}

/// The class of the hidden window that owns the clipboard.
pub(super) struct Owner;

impl WindowClass for Owner {
    const NAME: &str = "a11y-clipboard";
    const EXTENDED_STYLE: Option<WINDOW_EX_STYLE> = None;

    fn handle(_: Window, message: u32, format: usize) -> bool {
        let is_render_request = message == WM_RENDERFORMAT && format == Format::TEXT.0 as usize;
        if is_render_request {
            OFFER.with_borrow(|offer| {
                if let Some(offer) = offer
                    && opened::render(Format::TEXT, &offer.bytes).is_ok()
                    && opened::is_opened_by_foreground_app()
                {
                    offer.read_count.fetch_add(1, Ordering::Relaxed);
                }
            });
        }
        is_render_request
    }
}

struct Request {
    offer: Offer,
    deadline: Deadline,
    reply: Sender<Result<()>>,
}

pub(super) struct Guard {
    /// Dropping this sender makes the worker restore the clipboard.
    requests: Option<Sender<Request>>,
    finished: Receiver<()>,
    read_count: Arc<AtomicUsize>,
}

impl Guard {
    pub(super) fn start(text: &str, deadline: &Deadline) -> Result<Self> {
        let (requests, inbox) = channel();
        let finished = WORKERS.start(move || serve(&inbox))?;
        let guard = Self { requests: Some(requests), finished, read_count: Arc::default() };
        guard.offer(text, deadline).map(|()| guard)
    }

    fn offer(&self, text: &str, deadline: &Deadline) -> Result<()> {
        let offer = Offer { bytes: encode(text), read_count: self.read_count.clone() };
        let (reply, outcome) = channel();
        if let Some(requests) = &self.requests {
            _ = requests.send(Request { offer, deadline: deadline.clone(), reply });
        }
        wait::receive(&outcome, deadline).ok_or_else(not_responding_error)?
    }
}

impl ClipboardGuard for Guard {
    fn replace(&mut self, text: &str) -> Result<()> {
        self.offer(text, &Deadline::after(RESPONSE_TIMEOUT))
    }

    fn paste_count(&self) -> Option<usize> {
        Some(self.read_count.load(Ordering::Relaxed))
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.requests = None;
        _ = self.finished.recv_timeout(RESPONSE_TIMEOUT);
    }
}

type Contents = Vec<(Format, Vec<u8>)>;

/// Publishes each requested text, and restores the clipboard when the channel closes.
fn serve(inbox: &Receiver<Request>) {
    let owner = OwnedWindow::new::<Owner>();
    let mut saved = None;
    let window = owner.as_ref().map(|owner| owner.window).map_err(Error::clone);
    loop {
        match inbox.try_recv() {
            Ok(Request { offer, deadline, reply }) => {
                _ = reply.send(
                    window.clone().and_then(|window| publish(window, offer, &mut saved, &deadline)),
                );
            }
            Err(TryRecvError::Empty) => pump::process_messages(POLL_INTERVAL),
            Err(TryRecvError::Disconnected) => break,
        }
    }
    if let (Ok(window), Some(saved)) = (window, saved) {
        _ = restore(window, &saved);
    }
}

/// Offers the text on the clipboard. The first call saves the previous contents in `saved`.
fn publish(
    owner: Window,
    offer: Offer,
    saved: &mut Option<Contents>,
    deadline: &Deadline,
) -> Result<()> {
    let clipboard = OpenedClipboard::open(Some(owner), deadline)?;
    if saved.is_none() {
        clipboard.require_responsive_owner()?;
        let wanted = clipboard.formats().into_iter().filter(|format| format.can_be_saved());
        let until_deadline = wanted.take_while(|_| !deadline.is_expired());
        let copy =
            until_deadline.filter_map(|format| Some((format, clipboard.get(format)?))).collect();
        // If the deadline has passed, the caller has stopped waiting and the copy may be
        // incomplete.
        deadline.check()?;
        *saved = Some(copy);
    } else if clipboard.owner() != Some(owner) {
        return Err(Error::new(Code::UserActive, "someone has copied something meanwhile"));
    }
    clipboard.empty()?;
    OFFER.set(Some(offer));
    for marker in Format::privacy_flags().into_iter().chain(Format::secret_markers()) {
        clipboard.set(marker, &FLAG_OFF)?;
    }
    clipboard.set_delayed(Format::TEXT);
    Ok(())
}

fn restore(owner: Window, saved: &Contents) -> Result<()> {
    let clipboard = {
        let until = Deadline::after(RESTORE_TIMEOUT);
        loop {
            match OpenedClipboard::open(Some(owner), &until) {
                Err(_) if !until.is_expired() => {}
                opened => break opened?,
            }
        }
    };
    if clipboard.owner() != Some(owner) {
        return Ok(());
    }
    clipboard.empty()?;
    saved.iter().for_each(|(format, bytes)| _ = clipboard.set(*format, bytes));
    // The restored content is already in the history, so it is flagged to keep it from being added
    // again. An empty clipboard gets no flags, because they would make it look occupied.
    if !saved.is_empty() && !clipboard.holds_secret() {
        Format::privacy_flags()
            .into_iter()
            .chain([Format::restored_marker()])
            .for_each(|marker| _ = clipboard.set(marker, &FLAG_OFF));
    }
    Ok(())
}
