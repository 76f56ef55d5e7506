//! Borrowing the clipboard for a paste. The text is only promised, so that we hear when it is taken.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::time::Duration;

use a11y_core::backend::ClipboardLoan;
use a11y_core::{Code, Deadline, Error, Result};
use windows::Win32::UI::WindowsAndMessaging::{WINDOW_EX_STYLE, WM_RENDERFORMAT};

use super::opened::{self, Board, Format};
use super::{TO_ANSWER, WORKERS, encode, silent};
use crate::pump::{self, Class, OwnWindow};
use crate::wait;
use crate::window::Window;

const TICK: Duration = Duration::from_millis(5);
/// Far longer than the caller waits: the alternative is to lose what the person had copied.
const TO_PUT_BACK: Duration = Duration::from_secs(120);
const NO: [u8; 4] = [0; 4];

struct Offer {
    bytes: Vec<u8>,
    taken: Arc<AtomicUsize>,
}

thread_local! {
    /// What this thread's window has promised.
    static OFFER: RefCell<Option<Offer>> = const { RefCell::new(None) };
}

pub(super) struct Owner;

impl Class for Owner {
    const NAME: &str = "a11y-clipboard";
    const LOOK: Option<WINDOW_EX_STYLE> = None;

    fn handle(_: Window, message: u32, format: usize) -> bool {
        let is_asked = message == WM_RENDERFORMAT && format == Format::TEXT.0 as usize;
        if is_asked {
            OFFER.with_borrow(|offer| {
                if let Some(offer) = offer
                    && opened::render(Format::TEXT, &offer.bytes).is_ok()
                    && opened::is_open_in_front()
                {
                    offer.taken.fetch_add(1, Ordering::Relaxed);
                }
            });
        }
        is_asked
    }
}

struct Request {
    offer: Offer,
    deadline: Deadline,
    reply: Sender<Result<()>>,
}

pub(super) struct Lent {
    /// The clipboard is put back when this is dropped.
    requests: Option<Sender<Request>>,
    ended: Receiver<()>,
    taken: Arc<AtomicUsize>,
}

impl Lent {
    pub(super) fn start(text: &str, deadline: &Deadline) -> Result<Self> {
        let (requests, inbox) = channel();
        let ended = WORKERS.start(move || serve(&inbox))?;
        let lent = Self { requests: Some(requests), ended, taken: Arc::default() };
        lent.offer(text, deadline).map(|()| lent)
    }

    fn offer(&self, text: &str, deadline: &Deadline) -> Result<()> {
        let (offer, (reply, outcome)) =
            (Offer { bytes: encode(text), taken: self.taken.clone() }, channel());
        if let Some(requests) = &self.requests {
            _ = requests.send(Request { offer, deadline: deadline.clone(), reply });
        }
        wait::receive(&outcome, deadline).ok_or_else(silent)?
    }
}

impl ClipboardLoan for Lent {
    fn refill(&mut self, text: &str) -> Result<()> {
        self.offer(text, &Deadline::after(TO_ANSWER))
    }

    fn times_taken(&self) -> Option<usize> {
        Some(self.taken.load(Ordering::Relaxed))
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        self.requests = None;
        _ = self.ended.recv_timeout(TO_ANSWER);
    }
}

type Contents = Vec<(Format, Vec<u8>)>;

fn serve(inbox: &Receiver<Request>) {
    let (owner, mut before) = (OwnWindow::new::<Owner>(), None);
    let window = owner.as_ref().map(|owner| owner.window).map_err(Error::clone);
    loop {
        match inbox.try_recv() {
            Ok(Request { offer, deadline, reply }) => {
                _ = reply.send(
                    window.clone().and_then(|own| promise(own, offer, &mut before, &deadline)),
                );
            }
            Err(TryRecvError::Empty) => pump::turn(TICK),
            Err(TryRecvError::Disconnected) => break,
        }
    }
    if let (Ok(window), Some(before)) = (window, before) {
        _ = put_back(window, &before);
    }
}

fn promise(
    owner: Window,
    offer: Offer,
    before: &mut Option<Contents>,
    deadline: &Deadline,
) -> Result<()> {
    let board = Board::open(Some(owner), deadline)?;
    if before.is_none() {
        board.require_owner_answers()?;
        let wanted = board.formats().into_iter().filter(|format| format.can_be_kept());
        let in_time = wanted.take_while(|_| !deadline.is_expired());
        let copy = in_time.filter_map(|format| Some((format, board.get(format)?))).collect();
        // The caller has given up, and the copy may not be whole.
        deadline.check()?;
        *before = Some(copy);
    } else if board.owner() != Some(owner) {
        return Err(Error::new(Code::UserActive, "someone has copied something meanwhile"));
    }
    board.empty()?;
    OFFER.set(Some(offer));
    for mark in Format::permissions().into_iter().chain([Format::unmonitored()]) {
        board.set(mark, &NO)?;
    }
    board.promise(Format::TEXT);
    Ok(())
}

fn put_back(owner: Window, before: &Contents) -> Result<()> {
    let board = {
        let until = Deadline::after(TO_PUT_BACK);
        loop {
            match Board::open(Some(owner), &until) {
                Err(_) if !until.is_expired() => {}
                opened => break opened?,
            }
        }
    };
    if board.owner() != Some(owner) {
        return Ok(());
    }
    board.empty()?;
    before.iter().for_each(|(format, bytes)| _ = board.set(*format, bytes));
    // The history has it already. The marks alone would make an empty clipboard seem to hold something.
    if !before.is_empty() && !board.holds_secret() {
        Format::permissions()
            .into_iter()
            .chain([Format::restored()])
            .for_each(|mark| _ = board.set(mark, &NO));
    }
    Ok(())
}
