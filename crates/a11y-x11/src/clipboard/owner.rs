//! Owns the clipboard on a thread that answers paste requests until another client copies.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use a11y_core::backend::Environment;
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
use crate::server::{Atoms, RequestError, Server};

/// The size of a chunk that fits into one request on any X server.
const MAX_CHUNK_BYTES: usize = 200_000;

#[derive(Default)]
struct OwnerState {
    paste_count: AtomicUsize,
    has_ended: Mutex<bool>,
    ended: Condvar,
}

#[derive(Clone)]
pub(super) struct Owner(Arc<OwnerState>);

impl Owner {
    /// Takes ownership of the clipboard, or empties it if there are no formats.
    pub(super) fn start(
        environment: &Environment,
        formats: impl FnOnce(&Atoms) -> Vec<Format>,
    ) -> Result<Self, RequestError> {
        let (server, window) = super::connect(environment)?;
        let formats = formats(&server.atoms);
        let clipboard = server.atoms.CLIPBOARD;
        let holder = if formats.is_empty() { x11rb::NONE } else { window };
        server.conn.set_selection_owner(holder, clipboard, x11rb::CURRENT_TIME)?;
        if server.conn.get_selection_owner(clipboard)?.reply()?.owner != holder {
            return Err(
                Error::new(Code::UserActive, "another app took the clipboard just then").into()
            );
        }
        let owner = Self(Arc::default());
        let state = owner.0.clone();
        if formats.is_empty() {
            *state.has_ended.lock() = true;
            return Ok(owner);
        }
        std::thread::spawn(move || {
            _ = Service { server, formats, transfers: Vec::new(), state: &state }.run();
            *state.has_ended.lock() = true;
            state.ended.notify_all();
        });
        Ok(owner)
    }

    pub(super) fn is_current(&self) -> bool {
        !*self.0.has_ended.lock()
    }

    pub(super) fn paste_count(&self) -> usize {
        self.0.paste_count.load(Ordering::Relaxed)
    }

    pub(super) fn wait(&self) {
        self.0.ended.wait_while(&mut self.0.has_ended.lock(), |has_ended| !*has_ended);
    }
}

/// A large paste that is being sent in chunks (the INCR protocol).
struct Transfer {
    destination: (Window, Atom),
    format: Format,
    sent: usize,
}

struct Service<'a> {
    server: Server,
    formats: Vec<Format>,
    transfers: Vec<Transfer>,
    state: &'a OwnerState,
}

impl Service<'_> {
    fn run(mut self) -> Result<(), RequestError> {
        loop {
            self.server.conn.flush()?;
            match self.server.conn.poll_for_event()? {
                None => self.server.wait_readable(Duration::from_secs(3600)),
                Some(Event::SelectionClear(_)) => return Ok(()),
                Some(Event::SelectionRequest(request)) => self.handle_request(&request)?,
                Some(Event::PropertyNotify(event)) if event.state == Property::DELETE => {
                    self.send_next_chunk((event.window, event.atom))?;
                }
                Some(_) => {}
            }
        }
    }

    fn write_property(
        &self,
        (window, property): (Window, Atom),
        format: &Format,
        bytes: &[u8],
    ) -> Result<(), RequestError> {
        let units = (bytes.len() / usize::from(format.bits / 8)) as u32;
        self.server.conn.change_property(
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

    fn handle_request(&mut self, request: &SelectionRequestEvent) -> Result<(), RequestError> {
        let Server { conn, atoms, .. } = &self.server;
        let SelectionRequestEvent { time, requestor, selection, target, mut property, .. } =
            *request;
        match self.formats.iter().find(|format| format.target == target) {
            None if target == atoms.TARGETS => {
                let targets: Vec<_> =
                    self.formats.iter().map(|format| format.target).chain([target]).collect();
                conn.change_property32(
                    PropMode::REPLACE,
                    requestor,
                    property,
                    AtomEnum::ATOM,
                    &targets,
                )?;
            }
            None => property = x11rb::NONE,
            Some(format) if format.bytes.len() > MAX_CHUNK_BYTES => {
                let events =
                    ChangeWindowAttributesAux::new().event_mask(EventMask::PROPERTY_CHANGE);
                conn.change_window_attributes(requestor, &events)?;
                let size = [format.bytes.len() as u32];
                conn.change_property32(PropMode::REPLACE, requestor, property, atoms.INCR, &size)?;
                self.transfers.push(Transfer {
                    destination: (requestor, property),
                    format: format.clone(),
                    sent: 0,
                });
            }
            Some(format) => {
                self.write_property((requestor, property), format, &format.bytes)?;
                self.state
                    .paste_count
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
        conn.send_event(false, requestor, EventMask::NO_EVENT, notification)?;
        Ok(())
    }

    fn send_next_chunk(&mut self, destination: (Window, Atom)) -> Result<(), RequestError> {
        let Some(index) =
            self.transfers.iter().position(|transfer| transfer.destination == destination)
        else {
            return Ok(());
        };
        let Transfer { format, sent, .. } = self.transfers.remove(index);
        let end = format.bytes.len().min(sent + MAX_CHUNK_BYTES);
        self.write_property(destination, &format, &format.bytes[sent..end])?;
        if sent < end {
            self.transfers.push(Transfer { destination, format, sent: end });
        } else {
            self.state.paste_count.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    }
}
