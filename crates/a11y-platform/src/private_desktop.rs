//! A private desktop that this process drives itself. Only Linux has one.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use a11y_core::Result;
use a11y_core::backend::{Backends, Environment};

use crate::desktops::{self, DesktopInfo, Size};
#[cfg(target_os = "linux")]
use crate::headless::{Headless, Home, Options, Screen};

#[derive(Clone, Debug, Default)]
pub struct PrivateOptions {
    /// By default, a name is made up.
    pub name: Option<String>,
    pub size: Size,
    /// Let apps use the user's own files and settings, in place of an empty home folder.
    pub keep_home: bool,
    /// A home folder that outlives the desktop.
    pub home: Option<PathBuf>,
    /// Run sway in place of Xvfb and Openbox.
    pub wayland: bool,
    /// The config file for a11y commands that run there.
    pub config: Option<PathBuf>,
}

/// A desktop with a display, buses and a clipboard of its own. A process may have several, and its
/// own variables are left alone. Dropping one that it has started ends all that runs there.
pub struct PrivateDesktop {
    environment: Environment,
    info: Option<DesktopInfo>,
    #[cfg(target_os = "linux")]
    started: Option<Headless>,
}

impl PrivateDesktop {
    #[cfg(target_os = "linux")]
    pub fn start(options: &PrivateOptions) -> Result<Self> {
        let PrivateOptions { name, size, keep_home, home, wayland, config } = options.clone();
        name.as_deref().map_or(Ok(()), desktops::check_name)?;
        let desktop = Headless::start(&Options {
            screen: if wayland { Screen::Sway } else { Screen::X11 },
            name,
            size,
            home: home.map_or(if keep_home { Home::UsersOwn } else { Home::Temporary }, Home::Kept),
            variables: Vec::from_iter(crate::headless_command::config_variable(config)),
        })?;
        Ok(Self {
            environment: desktop.environment().clone(),
            info: desktop.info().cloned(),
            started: Some(desktop),
        })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn start(_: &PrivateOptions) -> Result<Self> {
        Err(crate::headless_command::needs_linux())
    }

    /// Uses a desktop that is running, and leaves it so.
    pub fn named(name: &str) -> Result<Self> {
        let (info, environment) = desktops::find(name)?;
        Ok(Self {
            environment,
            info: Some(info),
            #[cfg(target_os = "linux")]
            started: None,
        })
    }

    pub fn info(&self) -> Option<&DesktopInfo> {
        self.info.as_ref()
    }

    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Back ends that reach only this desktop. They have no keyring, as that is on the user's bus.
    pub fn backends(&self) -> Backends {
        let peers = Box::new(crate::peers::Files::new(self.environment.clone()));
        let backends = cfg_select! {
            target_os = "linux" => crate::linux::backends(&self.environment),
            _ => crate::backends(),
        };
        Backends { peers: Some(peers), ..backends }
    }

    /// The home folder of its apps.
    pub fn home(&self) -> PathBuf {
        self.environment.get("HOME").unwrap_or_default().into()
    }

    /// Creates a command that runs on this desktop and ends with it.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.environment.command(program)
    }

    /// False once it has been stopped, or its display server or its bus has died.
    pub fn is_running(&mut self) -> bool {
        #[cfg(target_os = "linux")]
        if let Some(started) = &mut self.started {
            return started.is_running();
        }
        self.info.as_ref().is_some_and(|own| {
            desktops::find(&own.name).is_ok_and(|(found, _)| found.folder == own.folder)
        })
    }

    /// Like dropping it, but the apps end first, and so have time to save their settings.
    pub fn end_gently(self) {
        #[cfg(target_os = "linux")]
        self.started.into_iter().for_each(Headless::end_gently);
    }

    pub fn is_taken_over(&self) -> bool {
        crate::peers::is_taken_over(&self.environment)
    }
}
