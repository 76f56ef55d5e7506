//! The clipboard.

use crate::{Deadline, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClipboardContent {
    Empty,
    Text(String),
    /// Marked as a password by the app that put it there.
    Secret,
    /// The formats of something that is not text.
    Other(Vec<String>),
}

pub trait Clipboard: Send + Sync {
    fn read(&self, deadline: &Deadline) -> Result<ClipboardContent>;

    fn write(&self, text: &str, deadline: &Deadline) -> Result<()>;

    /// Holds `text`, out of clipboard history, until the loan is dropped. Then what was there is
    /// put back in all its formats, unless someone has copied meanwhile.
    fn lend(&self, text: &str, deadline: &Deadline) -> Result<Box<dyn ClipboardLoan>>;
}

pub trait ClipboardLoan {
    /// Holds another text in its place.
    fn refill(&mut self, text: &str) -> Result<()>;

    /// How many times an app has taken the text, if the system tells.
    fn times_taken(&self) -> Option<usize>;
}
