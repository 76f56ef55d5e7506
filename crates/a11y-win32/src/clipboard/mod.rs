//! The clipboard. Reading it can block on the app that owns it, so all access runs on threads that
//! can be abandoned.

mod guard;
mod opened;

use std::time::Duration;

use a11y_core::backend::{Clipboard, ClipboardContent, ClipboardGuard};
use a11y_core::{Code, Deadline, Error, Result};

use crate::access;
use crate::pump::OwnedWindow;
use crate::wait::WorkerPool;
use opened::{Format, OpenedClipboard};

const RESPONSE_TIMEOUT: Duration = Duration::from_secs(5);

static WORKERS: WorkerPool = WorkerPool::new();

pub(crate) struct SystemClipboard;

fn not_responding_error() -> Error {
    Error::new(Code::NotResponding, "the app that holds the clipboard does not answer")
}

/// Encodes text as the clipboard stores it: UTF-16 with CR LF line endings and a final NUL.
fn encode(text: &str) -> Vec<u8> {
    let text = text.replace("\r\n", "\n").replace('\n', "\r\n");
    text.encode_utf16().chain([0]).flat_map(u16::to_le_bytes).collect()
}

fn decode(bytes: &[u8]) -> String {
    let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
    crate::system::from_wide(&units).replace("\r\n", "\n")
}

fn read(clipboard: &OpenedClipboard) -> Result<ClipboardContent> {
    clipboard.require_responsive_owner()?;
    let mut formats = clipboard.formats();
    formats.retain(|format| {
        *format != Format::restored_marker() && !Format::privacy_flags().contains(format)
    });
    Ok(if clipboard.holds_secret() {
        ClipboardContent::Secret
    } else if formats.contains(&Format::TEXT) {
        ClipboardContent::Text(decode(
            &clipboard.get(Format::TEXT).ok_or_else(not_responding_error)?,
        ))
    } else if formats.is_empty() {
        ClipboardContent::Empty
    } else {
        ClipboardContent::Other(formats.into_iter().map(Format::name).collect())
    })
}

impl Clipboard for SystemClipboard {
    fn read(&self, deadline: &Deadline) -> Result<ClipboardContent> {
        access::require_unlocked()?;
        let until = deadline.within(RESPONSE_TIMEOUT);
        WORKERS
            .run(&until.clone(), move || read(&OpenedClipboard::open(None, &until)?))?
            .ok_or_else(not_responding_error)?
    }

    fn write(&self, text: &str, deadline: &Deadline) -> Result<()> {
        access::require_unlocked()?;
        if text.contains('\0') {
            return Err(Error::invalid("the clipboard cannot hold a NUL character"));
        }
        let bytes = encode(text);
        let until = deadline.within(RESPONSE_TIMEOUT);
        let written = WORKERS.run(&until.clone(), move || {
            let owner = OwnedWindow::new::<guard::Owner>()?;
            let clipboard = OpenedClipboard::open(Some(owner.window), &until)?;
            clipboard.empty()?;
            clipboard.set(Format::TEXT, &bytes)
        });
        written?.ok_or_else(|| Error::new(Code::InDoubt, not_responding_error().message()))?
    }

    fn set_temporarily(&self, text: &str, deadline: &Deadline) -> Result<Box<dyn ClipboardGuard>> {
        access::require_unlocked()?;
        Ok(Box::new(guard::Guard::start(text, &deadline.within(RESPONSE_TIMEOUT))?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loan_stays_out_of_the_history_and_restores_every_format() {
        let (clipboard, deadline) = (SystemClipboard, Deadline::after(Duration::from_secs(60)));
        let (sound, open) = (Format(12), || OpenedClipboard::open(None, &deadline).unwrap());
        clipboard.write("mine", &deadline).unwrap();
        open().set(sound, b"RIFF").unwrap();

        let guard = clipboard.set_temporarily("lent", &deadline).unwrap();
        assert_eq!(
            (clipboard.read(&deadline).unwrap(), guard.paste_count()),
            (ClipboardContent::Secret, Some(0))
        );
        assert_eq!(open().get(Format::privacy_flags()[0]).unwrap()[..4], [0; 4]);
        assert_eq!(decode(&open().get(Format::TEXT).unwrap()), "lent");
        assert!(crate::wait::poll_until(&deadline, || guard.paste_count() == Some(1)));

        drop(guard);
        assert_eq!(clipboard.read(&deadline).unwrap(), ClipboardContent::Text("mine".into()));
        assert!(open().get(sound).unwrap().starts_with(b"RIFF"));

        // The clipboard is shared, so this cannot be a test of its own.
        open().set(Format::secret_markers()[1], b"KeePass").unwrap();
        assert_eq!(clipboard.read(&deadline).unwrap(), ClipboardContent::Secret);
    }
}
