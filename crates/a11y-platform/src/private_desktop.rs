//! A private desktop that this process drives itself. Only Linux has one.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use a11y_core::Result;
use a11y_core::backend::Backends;

#[cfg(target_os = "linux")]
use crate::headless::{Headless, Options, Screen};

#[derive(Clone, Debug, Default)]
pub struct PrivateOptions {
    /// Let apps use the user's own files and settings, in place of an empty home folder.
    pub keep_home: bool,
    /// Run sway in place of Xvfb and Openbox.
    pub wayland: bool,
}

/// A desktop with a display, buses and a clipboard of its own. A process may have several, and its
/// own variables are left alone. Dropping it ends all that runs on it.
pub struct PrivateDesktop(
    #[cfg(target_os = "linux")] Headless,
    #[cfg(not(target_os = "linux"))] std::convert::Infallible,
);

#[cfg(target_os = "linux")]
impl PrivateDesktop {
    pub fn start(options: &PrivateOptions) -> Result<Self> {
        let screen = if options.wayland { Screen::Sway } else { Screen::X11 };
        let options = Options { screen, keep_home: options.keep_home, ..Options::default() };
        Ok(Self(Headless::start(&options)?))
    }

    /// Back ends that reach only this desktop. They have no keyring, as that is on the user's bus.
    pub fn backends(&self) -> Backends {
        let environment = self.0.environment();
        let peers = Box::new(crate::peers::Files::new(environment.clone()));
        Backends { peers: Some(peers), ..crate::linux::backends(environment) }
    }

    /// The home folder of its apps. Unless that is the user's own, it is deleted with the desktop.
    pub fn home(&self) -> PathBuf {
        self.0.environment().get("HOME").map_or_else(|| self.0.home(), PathBuf::from)
    }

    /// Creates a command that runs on this desktop and ends with it.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.0.command(program)
    }
}

#[cfg(not(target_os = "linux"))]
impl PrivateDesktop {
    pub fn start(_: &PrivateOptions) -> Result<Self> {
        Err(crate::headless_command::needs_linux())
    }

    pub fn backends(&self) -> Backends {
        match self.0 {}
    }

    pub fn home(&self) -> PathBuf {
        match self.0 {}
    }

    pub fn command(&self, _: impl AsRef<OsStr>) -> Command {
        match self.0 {}
    }
}
