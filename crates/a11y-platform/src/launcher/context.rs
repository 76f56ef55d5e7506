//! The variables and the folder that a launch looks things up in, which are also those that the app gets.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use a11y_core::backend::{Environment, LaunchRequest};
use a11y_core::{Error, Result};

/// The variables that tie an app to its desktop.
const DESKTOP_VARIABLES: [&str; 7] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
    "AT_SPI_BUS_ADDRESS",
    Environment::PRIVATE_MARKER,
];

pub(super) struct Context<'a> {
    pub(super) request: &'a LaunchRequest,
    /// The desktop's variables, and the request's.
    pub(super) environment: Environment,
}

impl<'a> Context<'a> {
    pub(super) fn new(desktop: &Environment, request: &'a LaunchRequest) -> Result<Self> {
        let mut environment = desktop.clone();
        request.variables.iter().for_each(|(name, value)| environment.set(name, value));
        // A caller who passes on all of its own variables would send the app to the user's desktop.
        let leads_away =
            |name: &&str| desktop.is_private() && environment.get(name) != desktop.get(name);
        if let Some(name) = DESKTOP_VARIABLES.into_iter().find(leads_away) {
            return Err(Error::invalid(format!(
                "{name} would take the app off its private desktop"
            ))
            .with_hint("give only the variables to add, as the app inherits the others"));
        }
        Ok(Self { request, environment })
    }

    pub(super) fn find_program(&self, name: impl AsRef<OsStr>) -> Option<PathBuf> {
        let folder = self.request.folder.clone().or_else(|| std::env::current_dir().ok());
        which::which_in(name, self.environment.get("PATH"), folder.unwrap_or_default()).ok()
    }

    /// The user's folder for data, and then the system's.
    pub(super) fn data_folders(&self) -> Vec<PathBuf> {
        let own = self.user_folder("XDG_DATA_HOME", ".local/share");
        own.into_iter()
            .chain(self.system_folders("XDG_DATA_DIRS", "/usr/local/share:/usr/share"))
            .collect()
    }

    /// The user's folder for settings, and then the system's.
    pub(super) fn config_folders(&self) -> Vec<PathBuf> {
        let own = self.user_folder("XDG_CONFIG_HOME", ".config");
        own.into_iter().chain(self.system_folders("XDG_CONFIG_DIRS", "/etc/xdg")).collect()
    }

    fn user_folder(&self, variable: &str, in_home: &str) -> Option<PathBuf> {
        let named = self.environment.get(variable).filter(|path| Path::new(path).is_absolute());
        let home = || self.environment.get("HOME").map(PathBuf::from).or_else(std::env::home_dir);
        named.map(PathBuf::from).or_else(|| Some(home()?.join(in_home)))
    }

    fn system_folders(&self, variable: &str, default: &str) -> Vec<PathBuf> {
        let list = self.environment.get(variable).unwrap_or_default();
        let named: Vec<_> =
            std::env::split_paths(&list).filter(|path| path.is_absolute()).collect();
        if named.is_empty() { std::env::split_paths(default).collect() } else { named }
    }
}
