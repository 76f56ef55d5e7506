//! Whoever gives commands, and what is kept for them between commands.

use std::sync::Arc;

use a11y_core::Error;
use a11y_policy::Settings;
use parking_lot::Mutex;

use crate::policy::consent::ConsentHistory;
use crate::runtime::folders::Folders;
use crate::runtime::profile::{CallerKind, Profile};
use crate::snapshot::cache::CallerMemory;

/// One MCP connection, terminal or program. Its clones are the same caller.
#[derive(Clone, Default)]
pub struct Caller {
    pub(crate) profile: Profile,
    pub(crate) memory: Arc<CallerMemory>,
    pub(crate) consent: Arc<Mutex<ConsentHistory>>,
}

impl Caller {
    pub fn new(kind: CallerKind, settings: Settings) -> Self {
        Self {
            profile: Profile { kind, settings: settings.into(), ..Profile::default() },
            ..Self::default()
        }
    }

    /// A program whose settings could not be read. Each of its commands fails with `error`.
    pub fn without_settings(error: Error) -> Self {
        let mut caller = Self::new(CallerKind::Library, Settings::default());
        caller.profile.settings_error = Some(error);
        caller
    }

    /// The same caller, as it gives one shell command through the daemon. `pid` is that command's.
    pub fn in_shell(&self, settings: Settings, folders: Folders, pid: u32) -> Self {
        let profile = Profile {
            kind: CallerKind::Shell,
            settings: settings.into(),
            folders: Some(folders),
            remote_pid: Some(pid),
            ..self.profile.clone()
        };
        Self { profile, ..self.clone() }
    }

    /// The same caller, whose paths are relative to other folders.
    pub fn in_folders(&self, folders: Folders) -> Self {
        Self { profile: Profile { folders: Some(folders), ..self.profile.clone() }, ..self.clone() }
    }

    pub fn settings(&self) -> &Settings {
        &self.profile.settings
    }

    pub fn folders(&self) -> Folders {
        self.profile.folders()
    }

    /// Frees the snapshots that it last saw, which only serve to tell what has changed since.
    pub fn forget_snapshots(&self) {
        *self.memory.last_tree.lock() = None;
        *self.memory.last_seen.lock() = None;
    }
}
