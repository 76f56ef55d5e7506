//! Who a caller is, and the settings that it runs under.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use a11y_core::Error;
use a11y_policy::Settings;
use parking_lot::Mutex;

use crate::runtime::folders::Folders;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CallerKind {
    /// An MCP client.
    #[default]
    Client,
    /// A program that uses the library. The settings that hide tools do not apply to it.
    Library,
    /// A shell command that goes through the daemon.
    Shell,
    /// A shell command with no daemon. Its refs and frames end with it.
    OneShot,
}

#[derive(Clone, Default)]
pub(crate) struct Profile {
    pub(crate) kind: CallerKind,
    pub(crate) settings: Arc<Settings>,
    /// Why the settings could not be read. It fails every call.
    pub(crate) settings_error: Option<Error>,
    /// None for this process's own.
    pub(crate) folders: Option<Folders>,
    /// The process that gives the command, if that is another than this one.
    pub(crate) remote_pid: Option<u32>,
    pub(crate) id: CallerId,
    /// When the rate limit will have paid for all its actions so far.
    pub(crate) paid_until: Arc<Mutex<Option<SystemTime>>>,
}

impl Profile {
    pub(crate) fn folders(&self) -> Folders {
        self.folders.clone().unwrap_or_else(Folders::of_this_process)
    }

    /// The folder of an MCP client that does not share the server's, and that an app would not inherit.
    pub(crate) fn own_working_folder(&self) -> Option<std::path::PathBuf> {
        self.folders.as_ref().filter(|_| self.kind == CallerKind::Client)?.current.clone()
    }

    /// A shell cannot be shown a picture, so each one goes to a file.
    pub(crate) fn is_in_shell(&self) -> bool {
        matches!(self.kind, CallerKind::Shell | CallerKind::OneShot)
    }

    /// A program gets typed changes beside the lines that tell of them.
    pub(crate) fn is_program(&self) -> bool {
        self.kind == CallerKind::Library
    }

    pub(crate) fn is_one_shot(&self) -> bool {
        self.kind == CallerKind::OneShot
    }
}

/// Each default value is different from all others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct CallerId(u64);

impl Default for CallerId {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}
