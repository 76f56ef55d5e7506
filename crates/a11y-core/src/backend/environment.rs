//! The environment variables through which back ends find their desktop.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::process::Command;
use std::sync::Arc;

/// This process's variables, with changes that apply only to one desktop. Back ends read variables
/// through this alone, so that one process can drive several desktops. The default has no changes.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// `None` removes a variable.
    changes: Arc<BTreeMap<OsString, Option<OsString>>>,
    prepare: Option<fn(&Self, &mut Command)>,
}

impl Environment {
    /// Every process on a private desktop inherits this variable, which names the desktop's folder.
    pub const PRIVATE_MARKER: &str = "A11Y_HEADLESS_DESKTOP";

    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        Arc::make_mut(&mut self.changes).insert(name.into(), Some(value.into()));
    }

    pub fn remove(&mut self, name: impl Into<OsString>) {
        Arc::make_mut(&mut self.changes).insert(name.into(), None);
    }

    /// `prepare` gets every command that is created from now on.
    pub fn prepare_commands_with(&mut self, prepare: fn(&Self, &mut Command)) {
        self.prepare = Some(prepare);
    }

    /// The variables that differ from this process's own. `None` stands for one that is removed.
    pub fn changes(&self) -> impl Iterator<Item = (&OsStr, Option<&OsStr>)> {
        self.changes.iter().map(|(name, value)| (&**name, value.as_deref()))
    }

    /// A variable's value. An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<OsString> {
        let changed = self.changes.get(OsStr::new(name)).cloned();
        changed.unwrap_or_else(|| std::env::var_os(name)).filter(|value| !value.is_empty())
    }

    /// Like [`get`](Self::get), for a value that must be Unicode.
    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name)?.into_string().ok()
    }

    /// Whether these are this process's own variables, which libraries read by themselves.
    pub fn is_own(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn is_private(&self) -> bool {
        self.get(Self::PRIVATE_MARKER).is_some()
    }

    /// Creates a command that has these variables.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, value) in self.changes.iter() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(prepare) = self.prepare {
            prepare(self, &mut command);
        }
        command
    }
}
