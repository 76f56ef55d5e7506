//! Who else uses the desktop: the person, with their keyring, and other a11y processes.

use std::time::{Duration, SystemTime};

use crate::{Deadline, Result};

pub trait Person: Send + Sync {
    /// Since the last key or movement of the pointer, ours included.
    fn idle_time(&self, deadline: &Deadline) -> Result<Duration>;

    /// [`ScreenLocked`](crate::Code::ScreenLocked) if the screen is known to be.
    fn require_unlocked(&self, deadline: &Deadline) -> Result<()>;
}

pub trait Keyring: Send + Sync {
    fn password(&self, service: &str, account: &str, deadline: &Deadline) -> Result<String>;
}

/// What only one action may use at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    /// By its process id.
    App(u32),
    RealInput,
    Clipboard,
}

/// A time that processes keep together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Timestamp {
    /// The end of the last real input that any of them sent.
    OwnInput,
    /// The last click that any of them made.
    Click,
    /// When one of them took the keyboard and pointer. It is the epoch once that one has let go.
    InputTaken,
    /// When the shell commands with this rate will have earned all their actions so far.
    Pace(u32),
}

pub trait Peers: Send + Sync {
    /// Holds `resource` until what it returns is dropped, or this process dies. None if another
    /// process still holds it at `until`.
    fn lease(&self, resource: Resource, until: &Deadline) -> Result<Option<Box<dyn Send>>>;

    /// Lets `edit` read and change it, with no other process in between.
    fn update_timestamp(&self, stamp: Timestamp, edit: &mut dyn FnMut(&mut SystemTime));

    /// Whether `a11y stop` is in force.
    fn is_stopped(&self) -> bool;
}
