//! Whoever makes calls, and what is kept for them between calls.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use a11y_core::Error;
use a11y_policy::Settings;
use parking_lot::Mutex;

use crate::policy::consent::Concern;
use crate::query::scope::Scope;
use crate::snapshot::read::Snapshot;
use crate::snapshot::shown::Shown;

/// What a caller's paths start from.
#[derive(Clone, Debug)]
pub struct Folders {
    /// None if it has been removed.
    pub current: Option<PathBuf>,
    pub home: Option<PathBuf>,
    pub temporary: PathBuf,
}

impl Folders {
    pub fn of_this_process() -> Self {
        let (current, home) = (std::env::current_dir().ok(), std::env::home_dir());
        Self { current, home, temporary: std::env::temp_dir() }
    }
}

/// One MCP connection, terminal or program. Its clones are the same caller.
#[derive(Clone, Default)]
pub struct Caller {
    /// It ends with its first call, so any ref that it gives came from another process.
    pub(crate) short_lived: bool,
    /// It cannot be shown a picture, so each goes to a file.
    pub(crate) in_shell: bool,
    pub(crate) settings: Arc<Settings>,
    /// Why its settings could not be read, which fails each of its calls.
    pub(crate) fault: Option<Error>,
    /// When it will have earned all its actions so far.
    pub(crate) pace: Arc<Mutex<Option<SystemTime>>>,
    /// None for this process's own.
    folders: Option<Folders>,
    pub(crate) last_used: Arc<Mutex<Option<Scope>>>,
    pub(crate) last_read: Arc<Mutex<Option<Arc<Snapshot>>>>,
    pub(crate) last_frame: Arc<Mutex<Option<u64>>>,
    /// By a read or an action.
    pub(crate) last_seen: Arc<Mutex<Option<Arc<Snapshot>>>>,
    pub(crate) shown: Arc<Mutex<Shown>>,
    /// The last question that it was asked to confirm, and has not yet.
    pub(crate) unconfirmed: Arc<Mutex<Option<Concern>>>,
}

impl Caller {
    pub fn new(settings: Settings) -> Self {
        Self { settings: settings.into(), ..Self::default() }
    }

    pub fn without_settings(fault: Error) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Another caller under the same rules.
    pub(crate) fn alike(&self) -> Self {
        Self { settings: self.settings.clone(), ..Self::default() }
    }

    /// A command that has no daemon.
    pub fn shell_command(settings: Settings) -> Self {
        Self { short_lived: true, in_shell: true, ..Self::new(settings) }
    }

    /// This caller, as it makes one command through the daemon.
    pub fn in_shell(&self, settings: Settings, folders: Folders) -> Self {
        Self { in_shell: true, settings: settings.into(), folders: Some(folders), ..self.clone() }
    }

    /// Frees the trees that it last saw, which only serve to tell what has changed since.
    pub fn forget_reads(&self) {
        (*self.last_read.lock(), *self.last_seen.lock()) = (None, None);
    }

    pub fn folders(&self) -> Folders {
        self.folders.clone().unwrap_or_else(Folders::of_this_process)
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.last_used, &other.last_used)
    }
}
