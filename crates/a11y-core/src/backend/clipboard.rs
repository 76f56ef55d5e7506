//! The clipboard.

use crate::{Deadline, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClipboardContent {
    Empty,
    Text(String),
    /// Content that the app which copied it marked as a password.
    Secret,
    /// Content that is not text, with the formats in which it is offered.
    Other(Vec<String>),
}

/// Whether `text` would be altered if it were offered as `text/plain`. GTK turns a lone carriage
/// return in that type into a line feed, and leaves `UTF8_STRING` as it is.
pub fn has_lone_carriage_return(text: &str) -> bool {
    text.replace("\r\n", "").contains('\r')
}

pub trait Clipboard: Send + Sync {
    fn read(&self, deadline: &Deadline) -> Result<ClipboardContent>;

    /// Reads the primary selection, which is whatever was selected last, in the format with this
    /// MIME type. Returns `None` if it is not offered in that format, or the system has none.
    fn read_primary(&self, _mime: &str, _: &Deadline) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    fn write(&self, text: &str, deadline: &Deadline) -> Result<()>;

    /// Puts `text` on the clipboard, excluded from clipboard history, until the guard is dropped.
    /// The previous content is then restored in all its formats, unless someone has copied
    /// something else in the meantime.
    fn set_temporarily(&self, text: &str, deadline: &Deadline) -> Result<Box<dyn ClipboardGuard>>;
}

pub trait ClipboardGuard {
    /// Replaces the temporary text.
    fn replace(&mut self, text: &str) -> Result<()>;

    /// How many times an app has read the text, if the system reports this.
    fn paste_count(&self) -> Option<usize>;
}
