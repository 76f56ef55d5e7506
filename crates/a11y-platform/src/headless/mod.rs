//! A private Linux desktop: a session bus, an accessibility bus, and either Xvfb with Openbox or
//! sway.
//!
//! Nothing that runs on it can see the user's own desktop, and no process outlives it.

mod accessibility;
mod display_number;
mod mark;
mod processes;
mod registry;
mod run;
mod sway;
mod x11;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

use a11y_core::Code;
use a11y_core::backend::{Environment, Peers, Timestamp};
use tempfile::TempDir;

use display_number::DisplayNumber;
use mark::Mark;
pub(crate) use mark::join_current_desktop;
use processes::Processes;
pub(crate) use registry::Entry;
pub use run::run;

use crate::desktops::{DesktopInfo, Size};
use crate::peers;

const START_TIMEOUT: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

const BASE_VARIABLES: [(&str, &str); 10] = [
    ("ACCESSIBILITY_ENABLED", "1"),
    ("GNOME_ACCESSIBILITY", "1"),
    ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
    ("XDG_SESSION_TYPE", "x11"),
    ("GDK_BACKEND", "x11"),
    ("QT_QPA_PLATFORM", "xcb"),
    ("GSK_RENDERER", "cairo"),
    ("GSETTINGS_BACKEND", "memory"),
    ("GIO_USE_VFS", "local"),
    ("SAL_USE_VCLPLUGIN", "gtk3"),
];

const WAYLAND_SOCKET: &str = "wayland-1";
const WAYLAND_VARIABLES: [(&str, &str); 4] = [
    ("WAYLAND_DISPLAY", WAYLAND_SOCKET),
    ("XDG_SESSION_TYPE", "wayland"),
    ("GDK_BACKEND", "wayland,x11"),
    ("QT_QPA_PLATFORM", "wayland;xcb"),
];

/// Variables that would lead an app back to the user's desktop, or turn off its accessibility tree.
const REMOVED_VARIABLES: [&str; 20] = [
    a11y_policy::DESKTOP_VARIABLE,
    "GDK_BACKEND",
    "DISPLAY",
    "SWAYSOCK",
    "HYPRLAND_INSTANCE_SIGNATURE",
    "WAYLAND_DISPLAY",
    "WAYLAND_SOCKET",
    "I3SOCK",
    "AT_SPI_BUS_ADDRESS",
    "DBUS_SESSION_BUS_ADDRESS",
    "DBUS_STARTER_ADDRESS",
    "DBUS_STARTER_BUS_TYPE",
    "IBUS_ADDRESS",
    "SESSION_MANAGER",
    "XDG_CURRENT_DESKTOP",
    "NO_AT_BRIDGE",
    "GTK_A11Y",
    "GTK_IM_MODULE",
    "QT_IM_MODULE",
    "XMODIFIERS",
];

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(
        "{program} is not installed; on Debian or Ubuntu, run `sudo apt-get install {package}`"
    )]
    Missing { program: String, package: &'static str },
    #[error("{component} did not start: {log}")]
    Failed { component: &'static str, log: String },
    #[error("cannot run {program}: {source}")]
    Command { program: String, source: io::Error },
    #[error("a desktop named {0} is running already")]
    NameTaken(String),
    #[error("the desktop {0} has that home folder")]
    HomeTaken(String),
    #[error("the desktop {0} has not ended")]
    NotStopped(String),
    #[error("cannot set up a private desktop: {0}")]
    Io(#[from] io::Error),
}

impl From<Error> for a11y_core::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Command { .. } => Self::invalid(error.to_string()),
            Error::NameTaken(_) | Error::HomeTaken(_) => {
                Self::invalid(error.to_string()).with_hint("use that desktop, or stop it first")
            }
            Error::NotStopped(_) => Self::new(Code::Timeout, error.to_string()),
            _ => {
                Self::new(Code::NoDesktop, error.to_string()).with_hint("mend that, then try again")
            }
        }
    }
}

/// The display server that a headless desktop runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Screen {
    #[default]
    X11,
    Sway,
    /// No display server, only the buses. The caller starts a compositor on `WAYLAND_DISPLAY`.
    Bare,
}

/// The home folder of a desktop's apps.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Home {
    /// It starts empty, and is deleted with the desktop.
    #[default]
    Temporary,
    /// A browser may then hand its window to an instance on the user's own desktop.
    UsersOwn,
    /// It is created if it is missing.
    Kept(PathBuf),
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub screen: Screen,
    /// By default, a name is made up.
    pub name: Option<String>,
    pub size: Size,
    pub home: Home,
    /// Extra environment variables for every command that runs on the desktop.
    pub variables: Vec<(&'static str, OsString)>,
}

/// A running headless desktop. Dropping it ends its processes and deletes its folder.
pub struct Headless {
    // Fields drop in order, so the processes end before their folder is deleted.
    processes: Processes,
    folder: TempDir,
    environment: Environment,
    home: PathBuf,
    size: Size,
    /// None until the desktop is ready, and for one without a display server.
    entry: Option<Entry>,
    cookie: [u8; 16],
    display: Option<DisplayNumber>,
    /// The virtual keyboard and pointer, on sway.
    seat: Option<Box<dyn Send + Sync>>,
}

/// A server that prints a line once it is ready.
struct Starting {
    component: &'static str,
    lines: mpsc::Receiver<Vec<u8>>,
}

impl Headless {
    pub fn start(options: &Options) -> Result<Self, Error> {
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("a11y-").permissions(private).tempdir()?;
        let made_up = folder.path().file_name().unwrap_or_default().display().to_string();
        let name = options.name.clone().unwrap_or_else(|| made_up.replace("a11y-", "private-"));
        let home = match &options.home {
            Home::Temporary | Home::UsersOwn => folder.path().join("home"),
            Home::Kept(home) => std::path::absolute(home)?,
        };
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&home).map_err(|error| {
            io::Error::other(format!("{} cannot be its home folder: {error}", home.display()))
        })?;
        let kept_home = matches!(options.home, Home::Kept(_)).then(|| home.canonicalize());
        let kept_home = kept_home.transpose()?;
        Entry::require_free(&name, kept_home.as_deref())?;

        let (mark, mut environment) = (Mark::random()?, Environment::default());
        let processes = Processes::new(folder.path(), mark)?;
        mark.add_to(&mut environment);
        REMOVED_VARIABLES.into_iter().for_each(|name| environment.remove(name));
        BASE_VARIABLES.into_iter().for_each(|(name, value)| environment.set(name, value));
        options.variables.iter().for_each(|(name, value)| environment.set(name, value));
        environment.set(Environment::PRIVATE_MARKER, folder.path());
        let mut desktop = Self {
            processes,
            folder,
            environment,
            home: kept_home.clone().unwrap_or(home),
            size: options.size,
            entry: None,
            cookie: [0; 16],
            display: None,
            seat: None,
        };
        desktop.environment.set("XDG_RUNTIME_DIR", desktop.path().to_owned());
        desktop.environment.set("XAUTHORITY", desktop.path().join("xauth"));
        if options.home != Home::UsersOwn {
            desktop.use_own_home()?;
        }
        // Otherwise GNOME's apps would forget their settings.
        if kept_home.is_some() {
            desktop.environment.set("GSETTINGS_BACKEND", "keyfile");
        }
        desktop.start_servers(options.screen)?;
        match desktop.register(name, options, kept_home.as_deref()) {
            Err(error) if options.name.is_some() => Err(error),
            // Nobody is going to ask for it by name, so it is of use even if the user's folder is not.
            _ => Ok(desktop),
        }
    }

    fn register(
        &mut self,
        name: String,
        options: &Options,
        kept_home: Option<&Path>,
    ) -> Result<(), Error> {
        if options.screen == Screen::Bare {
            return Ok(());
        }
        let info = DesktopInfo {
            name,
            pid: std::process::id(),
            wayland: options.screen == Screen::Sway,
            size: self.size,
            home: self.environment.get("HOME").unwrap_or_default().into(),
            keeps_home: options.home != Home::Temporary,
            folder: self.path().to_owned(),
        };
        let entry = Entry::new(info, &self.environment, &self.processes);
        self.processes.remove_at_end(&entry.add(kept_home)?.display().to_string())?;
        self.entry = Some(entry);
        Ok(())
    }

    /// What `a11y desktop list` says of it.
    pub fn info(&self) -> Option<&DesktopInfo> {
        self.entry.as_ref().map(|entry| &entry.info)
    }

    /// False once it has been stopped, or its display server or its bus has died.
    pub fn is_running(&mut self) -> bool {
        self.processes.are_running()
    }

    /// Like dropping it, but the apps end first, and so have time to save their settings.
    pub fn end_gently(self) {
        self.entry.iter().for_each(Entry::end_apps);
    }

    /// Starts each server as soon as those that it needs are ready.
    fn start_servers(&mut self, screen: Screen) -> Result<(), Error> {
        if screen == Screen::X11 {
            let xvfb = self.spawn_xvfb()?;
            self.start_session_bus()?;
            self.wait_for_line(&xvfb)?;
            self.spawn_openbox()?;
            self.start_accessibility_bus()?;
            self.wait_for_x11()?;
        } else {
            WAYLAND_VARIABLES
                .into_iter()
                .for_each(|(name, value)| self.environment.set(name, value));
            // GNOME's portal offers only its Settings interface if `GDK_BACKEND` is set.
            if screen == Screen::Bare {
                self.environment.remove("GDK_BACKEND");
            }
            self.start_session_bus()?;
            self.start_accessibility_bus()?;
            if screen == Screen::Bare {
                return Ok(());
            }
            self.start_sway()?;
        }
        // If the user's folder is unusable, nothing can be left in it.
        if let Ok(pattern) = peers::screen_files(&self.environment) {
            self.processes.remove_at_end(&pattern)?;
        }
        // A display server counts its own start as input, which must not be taken for a person's.
        let peers = peers::Files::new(self.environment.clone());
        peers.update_timestamp(Timestamp::OwnInput, &mut |time| *time = SystemTime::now());
        Ok(())
    }

    fn start_session_bus(&mut self) -> Result<(), Error> {
        let mut bus = self.command("dbus-daemon");
        bus.args(["--session", "--nofork", "--print-address"]);
        bus.arg(format!("--address=unix:path={}", self.path().join("bus").display()));
        let bus = self.spawn_announcing("dbus-daemon", "dbus", &mut bus)?;
        let address = self.wait_for_line(&bus)?;
        self.environment.set("DBUS_SESSION_BUS_ADDRESS", address);
        Ok(())
    }

    fn use_own_home(&mut self) -> io::Result<()> {
        if let Some(home) = a11y_policy::user_home() {
            self.environment.set(a11y_policy::USER_HOME_VARIABLE, home);
        }
        self.environment.set("HOME", self.home());
        for (name, path) in [
            ("XDG_CONFIG_HOME", ".config"),
            ("XDG_DATA_HOME", ".local/share"),
            ("XDG_STATE_HOME", ".local/state"),
            ("XDG_CACHE_HOME", ".cache"),
        ] {
            self.environment.set(name, self.home.join(path));
        }
        self.name_home_for_java();
        self.disable_keyring_prompt()
    }

    /// Java takes its home folder from the password database, and not from `HOME`.
    fn name_home_for_java(&mut self) {
        const VARIABLE: &str = "JAVA_TOOL_OPTIONS";
        let home = self.home().display().to_string();
        let quote = if home.contains([' ', '\'']) { "\"" } else { "" };
        let mut options = self.environment.get(VARIABLE).unwrap_or_default();
        let gap = if options.is_empty() { "" } else { " " };
        options.push(format!("{gap}-Duser.home={quote}{home}{quote}"));
        self.environment.set(VARIABLE, options);
    }

    /// An empty home has no keyring, so GNOME Keyring asks for a password to create one. Nobody can
    /// answer here, and Chromium loads no page until someone has. The bus prefers this service file.
    fn disable_keyring_prompt(&self) -> io::Result<()> {
        const NAME: &str = "org.gnome.keyring.SystemPrompter";
        let services = self.path().join("dbus-1/services");
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&services)?;
        let service = format!("[D-BUS Service]\nName={NAME}\nExec=/bin/false\n");
        fs::write(services.join(format!("{NAME}.service")), service)
    }

    /// The desktop's `XDG_RUNTIME_DIR`.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn home(&self) -> PathBuf {
        self.home.clone()
    }

    /// Creates a command that runs on this desktop and ends with it.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.environment.command(program)
    }

    /// The variables that lead to this desktop.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    fn spawn(
        &mut self,
        package: &'static str,
        command: &mut Command,
    ) -> Result<Option<std::process::ChildStdout>, Error> {
        let log = fs::File::options().create(true).append(true).open(self.path().join("log"))?;
        let started = self.processes.start(command.stdin(Stdio::null()).stderr(log));
        started.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                Error::Missing { program: command.get_program().display().to_string(), package }
            }
            _ => error.into(),
        })
    }

    fn spawn_announcing(
        &mut self,
        component: &'static str,
        package: &'static str,
        command: &mut Command,
    ) -> Result<Starting, Error> {
        let output = self.spawn(package, command.stdout(Stdio::piped()))?;
        self.processes.set_last_essential();
        let (sender, receiver) = mpsc::channel();
        // Services that the bus starts inherit the pipe, so it is read to its end.
        std::thread::spawn(move || {
            let lines = output.into_iter().flat_map(|output| BufReader::new(output).split(b'\n'));
            lines.map_while(Result::ok).for_each(|line| _ = sender.send(line));
        });
        Ok(Starting { component, lines: receiver })
    }

    fn wait_for_line(&self, server: &Starting) -> Result<String, Error> {
        let line = server
            .lines
            .recv_timeout(START_TIMEOUT)
            .map_err(|_| self.start_error(server.component))?;
        Ok(String::from_utf8_lossy(&line).into_owned())
    }

    fn wait_for<T>(
        &mut self,
        component: &'static str,
        mut attempt: impl FnMut() -> io::Result<Option<T>>,
    ) -> Result<T, Error> {
        let started = Instant::now();
        while started.elapsed() < START_TIMEOUT && !self.processes.has_failed_server() {
            if let Some(found) = attempt()? {
                return Ok(found);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Err(self.start_error(component))
    }

    fn start_error(&self, component: &'static str) -> Error {
        let log = fs::read_to_string(self.path().join("log")).unwrap_or_default();
        Error::Failed { component, log: log.trim().to_owned() }
    }
}
