//! The clipboard. The marks are those of nspasteboard.org, which password and clipboard managers keep to.

use std::time::Duration;

use a11y_core::backend::{Clipboard, ClipboardContent, ClipboardLoan};
use a11y_core::{Code, Deadline, Error, Result};
use parking_lot::Mutex;

use crate::Mac;
use crate::host::{Host, Item};

const TEXT: &str = "public.utf8-plain-text";
const CONCEALED: &str = "org.nspasteboard.ConcealedType";
const TRANSIENT: &str = "org.nspasteboard.TransientType";
const TO_ANSWER: Duration = Duration::from_secs(3);

/// AppKit's pasteboard is not for two threads at once.
static TURN: Mutex<()> = Mutex::new(());

fn holding(text: &str, marks: &[&str]) -> [Item; 1] {
    let marks = marks.iter().map(|&mark| (mark.to_owned(), Vec::new()));
    [[(TEXT.to_owned(), text.into())].into_iter().chain(marks).collect()]
}

fn has(items: &[Item], wanted: &str) -> bool {
    items.iter().flatten().any(|(kind, _)| kind == wanted)
}

impl Mac {
    fn at_pasteboard<T: Send + 'static>(
        &self,
        deadline: &Deadline,
        work: impl FnOnce(&dyn Host) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let silent =
            || Error::new(Code::NotResponding, "the app that has the clipboard does not answer");
        self.aside(&TURN, &deadline.within(TO_ANSWER), work)?.ok_or_else(silent)
    }
}

impl Clipboard for Mac {
    fn read(&self, deadline: &Deadline) -> Result<ClipboardContent> {
        self.at_pasteboard(deadline, |host| {
            let types = host.pasteboard(&|_| false);
            if has(&types, CONCEALED) {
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
        let items = holding(text, &[]);
        self.at_pasteboard(deadline, move |host| host.set_pasteboard(&items, false).map(drop))
    }

    fn lend(&self, text: &str, deadline: &Deadline) -> Result<Box<dyn ClipboardLoan>> {
        let (age, saved) = self.at_pasteboard(deadline, |host| {
            Ok((host.pasteboard_age(), host.pasteboard(&|_| true)))
        })?;
        let mut lent = Lent { mac: self.clone(), saved, age, is_ours: false };
        lent.refill(text)?;
        Ok(Box::new(lent))
    }
}

struct Lent {
    mac: Mac,
    saved: Vec<Item>,
    /// As we last saw or left it.
    age: isize,
    is_ours: bool,
}

impl Lent {
    /// None if someone has copied meanwhile.
    fn replace(&self, items: Vec<Item>, is_private: bool) -> Result<Option<isize>> {
        let age = self.age;
        let replace = move |host: &dyn Host| {
            (host.pasteboard_age() == age)
                .then(|| host.set_pasteboard(&items, is_private))
                .transpose()
        };
        self.mac.at_pasteboard(&Deadline::after(TO_ANSWER), replace)
    }
}

impl ClipboardLoan for Lent {
    fn refill(&mut self, text: &str) -> Result<()> {
        let copied = || Error::new(Code::UserActive, "something else was copied meanwhile");
        self.age = self
            .replace(holding(text, &[TRANSIENT, CONCEALED]).into(), true)?
            .ok_or_else(copied)?;
        self.is_ours = true;
        Ok(())
    }

    fn times_taken(&self) -> Option<usize> {
        None
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        let saved = std::mem::take(&mut self.saved);
        let is_private = has(&saved, CONCEALED);
        _ = self.is_ours.then(|| self.replace(saved, is_private));
    }
}
