//! Reads the clipboard by requesting its contents from the selection's owner.

use std::time::Duration;

use a11y_core::backend::ClipboardContent;
use a11y_core::backend::Environment;
use a11y_core::{Code, Deadline, Error};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{Atom, AtomEnum, ConnectionExt, GetPropertyReply, Property, Window};

use super::Format;
use crate::server::{RequestError, Server};

const OWNER_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_BYTES: usize = 64 << 20;
/// Targets that ask the owner to do something or that describe the selection. They hold no
/// contents.
const META_TARGETS: [&str; 7] = [
    "TARGETS",
    "MULTIPLE",
    "TIMESTAMP",
    "SAVE_TARGETS",
    "DELETE",
    "INSERT_SELECTION",
    "INSERT_PROPERTY",
];

pub(super) struct Reader<'a> {
    server: Server,
    window: Window,
    selection: Atom,
    deadline: &'a Deadline,
}

fn too_large() -> RequestError {
    Error::new(Code::Unsupported, format!("the clipboard holds more than {} MiB", MAX_BYTES >> 20))
        .with_hint("copy something smaller")
        .into()
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        environment: &Environment,
        deadline: &'a Deadline,
    ) -> Result<Self, RequestError> {
        let (server, window) = super::connect(environment)?;
        Ok(Self { selection: server.atoms.CLIPBOARD, server, window, deadline })
    }

    pub(super) fn of_primary(
        environment: &Environment,
        deadline: &'a Deadline,
    ) -> Result<Self, RequestError> {
        Ok(Self { selection: AtomEnum::PRIMARY.into(), ..Self::new(environment, deadline)? })
    }

    fn wait_for<T>(&self, wanted: impl Fn(Event) -> Option<T>) -> Result<T, RequestError> {
        let until = self.deadline.within(OWNER_TIMEOUT);
        self.server.conn.flush()?;
        while !until.is_expired() {
            match self.server.conn.poll_for_event()?.map(&wanted) {
                Some(Some(found)) => return Ok(found),
                Some(None) => {}
                None => self.server.wait_readable(until.slice()),
            }
        }
        self.deadline.check()?;
        Err(Error::new(Code::NotResponding, "the app that holds the clipboard does not answer")
            .into())
    }

    /// Reads and deletes the property into which the owner has written its response.
    fn take_property(&self) -> Result<GetPropertyReply, RequestError> {
        let conn = &self.server.conn;
        let property = self.server.atoms.CLIPBOARD;
        let max_words = (MAX_BYTES / 4) as u32;
        let reply =
            conn.get_property(true, self.window, property, AtomEnum::ANY, 0, max_words)?.reply()?;
        if reply.bytes_after > 0 { Err(too_large()) } else { Ok(reply) }
    }

    /// Requests the contents in one format. Returns `None` if the owner refuses.
    fn read_format(&self, target: Atom) -> Result<Option<Format>, RequestError> {
        let Server { conn, atoms, .. } = &self.server;
        conn.convert_selection(
            self.window,
            self.selection,
            target,
            atoms.CLIPBOARD,
            x11rb::CURRENT_TIME,
        )?;
        let is_converted = self.wait_for(|event| match event {
            Event::SelectionNotify(answer) => Some(answer.property != x11rb::NONE),
            _ => None,
        })?;
        if !is_converted {
            return Ok(None);
        }
        let mut chunk = self.take_property()?;
        let mut bytes = std::mem::take(&mut chunk.value);
        // Large contents arrive in chunks (the INCR protocol), and an empty chunk ends them.
        if chunk.type_ == atoms.INCR {
            bytes.clear();
            loop {
                self.wait_for(|event| {
                    matches!(event, Event::PropertyNotify(new) if new.state == Property::NEW_VALUE)
                        .then_some(())
                })?;
                chunk = self.take_property()?;
                if chunk.value.is_empty() {
                    break;
                }
                bytes.append(&mut chunk.value);
                if bytes.len() > MAX_BYTES {
                    return Err(too_large());
                }
            }
        }
        let format = Format { target, kind: chunk.type_, bits: chunk.format, bytes: bytes.into() };
        Ok(Some(format).filter(|format| format.bits > 0))
    }

    /// Lists the formats that the owner offers, with their names.
    fn offered_targets(&self) -> Result<Vec<(Atom, String)>, RequestError> {
        let list =
            self.read_format(self.server.atoms.TARGETS)?.map(|list| list.bytes).unwrap_or_default();
        let mut offered = Vec::new();
        for target in list.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word)) {
            let name = self.server.conn.get_atom_name(target)?.reply_unchecked()?;
            offered.extend(
                name.map(|name| (target, String::from_utf8_lossy(&name.name).into_owned())),
            );
        }
        offered.retain(|(_, name)| !META_TARGETS.contains(&name.as_str()));
        Ok(offered)
    }

    pub(super) fn read_type(&self, mime: &str) -> Result<Option<Vec<u8>>, RequestError> {
        let target = self.server.conn.intern_atom(false, mime.as_bytes())?.reply()?.atom;
        Ok(self.read_format(target)?.map(|format| format.bytes.to_vec()))
    }

    pub(super) fn read_all(&self) -> Result<Vec<Format>, RequestError> {
        let mut all = Vec::new();
        for (target, _) in self.offered_targets()? {
            all.extend(self.read_format(target)?);
            if all.iter().map(|format| format.bytes.len()).sum::<usize>() > MAX_BYTES {
                return Err(too_large());
            }
        }
        Ok(all)
    }

    pub(super) fn read_text(&self) -> Result<ClipboardContent, RequestError> {
        let offered = self.offered_targets()?;
        let atoms = &self.server.atoms;
        let offers = |wanted: &Atom| offered.iter().any(|(target, _)| target == wanted);
        if offers(&atoms.PASSWORD_HINT) {
            return Ok(ClipboardContent::Secret);
        }
        let text_targets = [atoms.UTF8_STRING, atoms.PLAIN_TEXT, AtomEnum::STRING.into()];
        let text = match text_targets.into_iter().find(offers) {
            Some(target) => self.read_format(target)?,
            None => None,
        };
        Ok(match text {
            Some(text) => ClipboardContent::Text(String::from_utf8_lossy(&text.bytes).into_owned()),
            None if offered.is_empty() => ClipboardContent::Empty,
            None => ClipboardContent::Other(offered.into_iter().map(|(_, name)| name).collect()),
        })
    }
}
