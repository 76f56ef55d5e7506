//! Runs a command on a headless desktop. Only Linux has one, and other systems get an error.

use std::ffi::OsString;
use std::path::PathBuf;

use a11y_core::Result;

/// The options of `a11y headless`.
#[derive(Default)]
pub struct Headless {
    pub keep_home: bool,
    pub wayland: bool,
    /// The config file to use. The desktop has its own home folder, but the user's policy must
    /// apply there too.
    pub config: Option<PathBuf>,
}

impl Headless {
    /// Runs a command on a desktop of its own, and returns its exit status.
    #[cfg(target_os = "linux")]
    pub fn run(self, program: &OsString, arguments: &[OsString]) -> Result<u8> {
        use crate::headless::{self, Home, Options, Screen};

        let variables = Vec::from_iter(config_variable(self.config));
        let home = if self.keep_home { Home::UsersOwn } else { Home::Temporary };
        let screen = if self.wayland { Screen::Sway } else { Screen::X11 };
        let options = Options { screen, home, variables, ..Options::default() };
        Ok(headless::run(program, arguments, &options)?)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn run(self, _: &OsString, _: &[OsString]) -> Result<u8> {
        Err(needs_linux())
    }
}

/// The variable that makes the user's config file apply on a desktop that has another home folder.
#[cfg(target_os = "linux")]
pub(crate) fn config_variable(config: Option<PathBuf>) -> Option<(&'static str, OsString)> {
    Some((a11y_policy::CONFIG_VARIABLE, std::path::absolute(config?).ok()?.into()))
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn needs_linux() -> a11y_core::Error {
    a11y_core::Error::new(a11y_core::Code::Unsupported, "a private desktop needs Linux")
        .with_hint("run it on your own desktop")
}
