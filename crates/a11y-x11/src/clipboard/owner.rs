//! Owns the clipboard on a thread that answers paste requests until another client copies.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use a11y_core::{Code, Error};
use parking_lot::{Condvar, Mutex};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ChangeWindowAttributesAux, ConnectionExt, EventMask, PropMode, Property,
    SELECTION_NOTIFY_EVENT, SelectionNotifyEvent, SelectionRequestEvent, Window,
};
use x11rb::wrapper::ConnectionExt as _;

use super::Format;
use crate::server::{Atoms, Fault, Server};

/// The size of a chunk that fits into one request on any X server.
const PART: usize = 200_000;

#[derive(Default)]
struct Progress {
    taken: AtomicUsize,
    is_expired: Mutex<bool>,
    ended: Condvar,
}

#[derive(Clone)]
pub(super) struct Owner(Arc<Progress>);

impl Owner {
    /// Takes ownership of the clipboard, or empties it if there are no formats.
    pub(super) fn start(formats: impl FnOnce(&Atoms) -> Vec<Format>) -> Result<Self, Fault> {
        let (server, window) = super::connect()?;
        let formats = formats(&server.atoms);
        let clipboard = server.atoms.CLIPBOARD;
        let holder = if formats.is_empty() { x11rb::NONE } else { window };
        server.x.set_selection_owner(holder, clipboard, x11rb::CURRENT_TIME)?;
        if server.x.get_selection_owner(clipboard)?.reply()?.owner != holder {
            return Err(
                Error::new(Code::UserActive, "another app took the clipboard just then").into()
            );
        }
        let owner = Self(Arc::default());
        let progress = owner.0.clone();
        if formats.is_empty() {
            *progress.is_expired.lock() = true;
            return Ok(owner);
        }
        std::thread::spawn(move || {
            _ = Service { server, formats, transfers: Vec::new(), progress: &progress }.run();
            *progress.is_expired.lock() = true;
            progress.ended.notify_all();
        });
        Ok(owner)
    }

    pub(super) fn is_current(&self) -> bool {
        !*self.0.is_expired.lock()
    }

    pub(super) fn times_taken(&self) -> usize {
        self.0.taken.load(Ordering::Relaxed)
    }

    pub(super) fn wait(&self) {
        self.0.ended.wait_while(&mut self.0.is_expired.lock(), |is_expired| !*is_expired);
    }
}

/// A large paste that is being sent in chunks (the INCR protocol).
struct Transfer {
    to: (Window, Atom),
    format: Format,
    sent: usize,
}

struct Service<'a> {
    server: Server,
    formats: Vec<Format>,
    transfers: Vec<Transfer>,
    progress: &'a Progress,
}

impl Service<'_> {
    fn run(mut self) -> Result<(), Fault> {
        loop {
            self.server.x.flush()?;
            match self.server.x.poll_for_event()? {
                None => self.server.wait_readable(Duration::from_secs(3600)),
                Some(Event::SelectionClear(_)) => return Ok(()),
                Some(Event::SelectionRequest(request)) => self.answer(&request)?,
                Some(Event::PropertyNotify(taken)) if taken.state == Property::DELETE => {
                    self.send_next_part((taken.window, taken.atom))?;
                }
                Some(_) => {}
            }
        }
    }

    fn put(
        &self,
        (window, property): (Window, Atom),
        format: &Format,
        bytes: &[u8],
    ) -> Result<(), Fault> {
        let units = (bytes.len() / usize::from(format.bits / 8)) as u32;
        self.server.x.change_property(
            PropMode::REPLACE,
            window,
            property,
            format.kind,
            format.bits,
            units,
            bytes,
        )?;
        Ok(())
    }

    fn answer(&mut self, request: &SelectionRequestEvent) -> Result<(), Fault> {
        let Server { x, atoms, .. } = &self.server;
        let SelectionRequestEvent { time, requestor, selection, target, mut property, .. } =
            *request;
        match self.formats.iter().find(|format| format.target == target) {
            None if target == atoms.TARGETS => {
                let all: Vec<_> =
                    self.formats.iter().map(|format| format.target).chain([target]).collect();
                x.change_property32(PropMode::REPLACE, requestor, property, AtomEnum::ATOM, &all)?;
            }
            None => property = x11rb::NONE,
            Some(format) if format.bytes.len() > PART => {
                let events =
                    ChangeWindowAttributesAux::new().event_mask(EventMask::PROPERTY_CHANGE);
                x.change_window_attributes(requestor, &events)?;
                let size = [format.bytes.len() as u32];
                x.change_property32(PropMode::REPLACE, requestor, property, atoms.INCR, &size)?;
                self.transfers.push(Transfer {
                    to: (requestor, property),
                    format: format.clone(),
                    sent: 0,
                });
            }
            Some(format) => {
                self.put((requestor, property), format, &format.bytes)?;
                self.progress
                    .taken
                    .fetch_add(usize::from(target != atoms.PASSWORD_HINT), Ordering::Relaxed);
            }
        }
        let notification = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time,
            requestor,
            selection,
            target,
            property,
        };
        x.send_event(false, requestor, EventMask::NO_EVENT, notification)?;
        Ok(())
    }

    fn send_next_part(&mut self, to: (Window, Atom)) -> Result<(), Fault> {
        let Some(at) = self.transfers.iter().position(|transfer| transfer.to == to) else {
            return Ok(());
        };
        let Transfer { format, sent, .. } = self.transfers.remove(at);
        let end = format.bytes.len().min(sent + PART);
        self.put(to, &format, &format.bytes[sent..end])?;
        if sent < end {
            self.transfers.push(Transfer { to, format, sent: end });
        } else {
            self.progress.taken.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    }
}
