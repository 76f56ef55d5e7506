//! Taking turns with other processes.

use crate::{Deadline, Result};

/// What only one action may use at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    /// By its process id.
    App(u32),
    RealInput,
    Clipboard,
}

pub trait Leases: Send + Sync {
    /// Holds `resource` until what it returns is dropped, or this process dies. None if another
    /// process still holds it at `until`.
    fn take(&self, resource: Resource, until: &Deadline) -> Result<Option<Box<dyn Send>>>;
}
