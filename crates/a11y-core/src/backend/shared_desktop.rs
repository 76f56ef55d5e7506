//! Back-end traits for the other users of the desktop: the person, their keyring, and other a11y
//! processes.

use std::time::{Duration, SystemTime};

use crate::{Deadline, Interruption, Result};

pub trait UserPresence: Send + Sync {
    /// The time since the last key press or pointer movement, including those that we sent.
    fn idle_time(&self, deadline: &Deadline) -> Result<Duration>;

    /// Fails with [`ScreenLocked`](crate::Code::ScreenLocked) if the screen is known to be locked.
    fn require_unlocked(&self, deadline: &Deadline) -> Result<()>;
}

pub trait Keyring: Send + Sync {
    fn password(&self, service: &str, account: &str, deadline: &Deadline) -> Result<String>;
}

/// A resource that only one action may use at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    /// An app, identified by its process id.
    App(u32),
    RealInput,
    Clipboard,
}

/// A timestamp that is shared between a11y processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Timestamp {
    /// When the last real input from any a11y process ended.
    OwnInput,
    /// When any a11y process last clicked.
    Click,
    /// When a process took the keyboard and pointer. It is reset to the epoch when that process
    /// releases them.
    InputTaken,
    /// The rate limiter of shell commands with this rate: the time at which the rate will have
    /// allowed all their actions so far.
    RateLimit(u32),
}

pub trait Peers: Send + Sync {
    /// Locks `resource` until the returned guard is dropped or this process dies. Returns `None` if
    /// another process still holds the lock at `until`.
    fn lease(&self, resource: Resource, until: &Deadline) -> Result<Option<Box<dyn Send>>>;

    /// Lets `edit` read and change the timestamp, atomically with respect to other processes.
    fn update_timestamp(&self, stamp: Timestamp, edit: &mut dyn FnMut(&mut SystemTime));

    /// Why the person has halted all calls on this desktop, if they have.
    fn halt(&self) -> Option<Interruption>;
}
