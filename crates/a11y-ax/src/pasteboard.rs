//! The clipboard. The marker types come from nspasteboard.org, whose conventions password and
//! clipboard managers follow.

use std::time::Duration;

use a11y_core::backend::{Clipboard, ClipboardContent, ClipboardGuard};
use a11y_core::{Code, Deadline, Error, Result};
use parking_lot::Mutex;

use crate::Mac;
use crate::host::{Host, PasteboardItem, PasteboardScope};

const TEXT: &str = "public.utf8-plain-text";
const CONCEALED: &str = "org.nspasteboard.ConcealedType";
const TRANSIENT: &str = "org.nspasteboard.TransientType";
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(3);

/// AppKit's pasteboard is not thread-safe.
static PASTEBOARD_LOCK: Mutex<()> = Mutex::new(());

fn text_item(text: &str, markers: &[&str]) -> [PasteboardItem; 1] {
    let markers = markers.iter().map(|&marker| (marker.to_owned(), Vec::new()));
    [[(TEXT.to_owned(), text.into())].into_iter().chain(markers).collect()]
}

fn has_type(items: &[PasteboardItem], wanted: &str) -> bool {
    items.iter().flatten().any(|(kind, _)| kind == wanted)
}

impl Mac {
    fn with_pasteboard<T: Send + 'static>(
        &self,
        deadline: &Deadline,
        work: impl FnOnce(&dyn Host) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let not_responding_error =
            || Error::new(Code::NotResponding, "the app that has the clipboard does not answer");
        self.run_exclusive(&PASTEBOARD_LOCK, &deadline.within(RESPONSE_TIMEOUT), work)?
            .ok_or_else(not_responding_error)
    }
}

impl Clipboard for Mac {
    fn read(&self, deadline: &Deadline) -> Result<ClipboardContent> {
        self.with_pasteboard(deadline, |host| {
            let types = host.pasteboard(&|_| false);
            if has_type(&types, CONCEALED) {
                return Ok(ClipboardContent::Secret);
            }
            let mut texts = host
                .pasteboard(&|kind| kind == TEXT)
                .into_iter()
                .flatten()
                .filter(|(kind, _)| kind == TEXT)
                .peekable();
            Ok(match types.first() {
                _ if texts.peek().is_some() => {
                    let texts: Vec<_> = texts.map(|(_, data)| data).collect();
                    ClipboardContent::Text(
                        String::from_utf8_lossy(&texts.join(&b'\n')).into_owned(),
                    )
                }
                Some(item) => {
                    ClipboardContent::Other(item.iter().map(|(kind, _)| kind.clone()).collect())
                }
                None => ClipboardContent::Empty,
            })
        })
    }

    fn write(&self, text: &str, deadline: &Deadline) -> Result<()> {
        let items = text_item(text, &[]);
        self.with_pasteboard(deadline, move |host| {
            host.set_pasteboard(&items, PasteboardScope::AllDevices).map(drop)
        })
    }

    fn set_temporarily(&self, text: &str, deadline: &Deadline) -> Result<Box<dyn ClipboardGuard>> {
        let (change_count, saved) = self.with_pasteboard(deadline, |host| {
            Ok((host.pasteboard_change_count(), host.pasteboard(&|_| true)))
        })?;
        let mut guard = Guard { mac: self.clone(), saved, change_count, has_written: false };
        guard.replace(text)?;
        Ok(Box::new(guard))
    }
}

struct Guard {
    mac: Mac,
    saved: Vec<PasteboardItem>,
    /// The pasteboard's change count when we last read or wrote it.
    change_count: isize,
    has_written: bool,
}

impl Guard {
    /// Returns the new change count, or `None` without writing if someone else has copied something.
    fn write_if_unchanged(
        &self,
        items: Vec<PasteboardItem>,
        scope: PasteboardScope,
    ) -> Result<Option<isize>> {
        let change_count = self.change_count;
        let replace = move |host: &dyn Host| {
            if host.pasteboard_change_count() != change_count {
                return Ok(None);
            }
            host.set_pasteboard(&items, scope).map(Some)
        };
        self.mac.with_pasteboard(&Deadline::after(RESPONSE_TIMEOUT), replace)
    }
}

impl ClipboardGuard for Guard {
    fn replace(&mut self, text: &str) -> Result<()> {
        let copied_error = || Error::new(Code::UserActive, "something else was copied meanwhile");
        self.change_count = self
            .write_if_unchanged(
                text_item(text, &[TRANSIENT, CONCEALED]).into(),
                PasteboardScope::ThisDevice,
            )?
            .ok_or_else(copied_error)?;
        self.has_written = true;
        Ok(())
    }

    fn paste_count(&self) -> Option<usize> {
        None
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let saved = std::mem::take(&mut self.saved);
        let scope = if has_type(&saved, CONCEALED) {
            PasteboardScope::ThisDevice
        } else {
            PasteboardScope::AllDevices
        };
        if self.has_written {
            _ = self.write_if_unchanged(saved, scope);
        }
    }
}
