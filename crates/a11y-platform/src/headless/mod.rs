//! A private Linux desktop: a session bus, an accessibility bus, and either Xvfb with Openbox or
//! sway.
//!
//! Nothing that runs on it can see the user's own desktop, and no process outlives it.

mod accessibility;
mod display_number;
mod processes;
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
use processes::Processes;
pub use run::run;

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
const REMOVED_VARIABLES: [&str; 19] = [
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
    #[error("cannot set up a private desktop: {0}")]
    Io(#[from] io::Error),
}

impl From<Error> for a11y_core::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Command { .. } => Self::invalid(error.to_string()),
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

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub screen: Screen,
    /// Let apps use the user's own files and settings. A browser may then hand its window to an
    /// instance on the user's own desktop.
    pub keep_home: bool,
    /// Extra environment variables for every command that runs on the desktop.
    pub variables: Vec<(&'static str, OsString)>,
}

/// A running headless desktop. Dropping it ends its processes and deletes its folder.
pub struct Headless {
    // Fields drop in order, so the processes end before their folder is deleted.
    processes: Processes,
    folder: TempDir,
    environment: Environment,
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
        let processes = Processes::new(folder.path())?;
        let mut environment = Environment::default();
        REMOVED_VARIABLES.into_iter().for_each(|name| environment.remove(name));
        BASE_VARIABLES.into_iter().for_each(|(name, value)| environment.set(name, value));
        options.variables.iter().for_each(|(name, value)| environment.set(name, value));
        environment.set(Environment::PRIVATE_MARKER, folder.path());
        let mut desktop =
            Self { processes, folder, environment, cookie: [0; 16], display: None, seat: None };
        desktop.make_folders(options)?;
        if !options.keep_home {
            desktop.disable_keyring_prompt()?;
        }

        desktop.start_servers(options.screen)?;
        Ok(desktop)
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

    fn make_folders(&mut self, options: &Options) -> io::Result<()> {
        fs::create_dir(self.home())?;
        let mut paths = vec![("XDG_RUNTIME_DIR", ""), ("XAUTHORITY", "xauth")];
        if !options.keep_home {
            paths.extend([
                ("HOME", "home"),
                ("XDG_CONFIG_HOME", "home/.config"),
                ("XDG_DATA_HOME", "home/.local/share"),
                ("XDG_STATE_HOME", "home/.local/state"),
                ("XDG_CACHE_HOME", "home/.cache"),
            ]);
        }
        for (name, path) in paths {
            self.environment.set(name, self.path().join(path).components().collect::<PathBuf>());
        }
        if !options.keep_home {
            self.name_home_for_java();
        }
        Ok(())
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

    /// The desktop's home folder, which is deleted with the desktop.
    pub fn home(&self) -> PathBuf {
        self.path().join("home")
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
