//! A private Linux desktop: Xvfb, a session bus, an accessibility bus and Openbox.
//!
//! Nothing on it can see the user's own desktop, and nothing outlives it.

#![cfg(target_os = "linux")]

mod processes;
mod run;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt};
use x11rb::rust_connection::{DefaultStream, RustConnection};

use processes::Processes;
pub use run::run;

const START: Duration = Duration::from_secs(30);
const COOKIE_KIND: &[u8] = b"MIT-MAGIC-COOKIE-1";

/// Where distributions put the launcher of the accessibility bus.
const LAUNCHERS: [&str; 3] = [
    "/usr/libexec/at-spi-bus-launcher",
    "/usr/lib/at-spi-bus-launcher",
    "/usr/lib/at-spi2-core/at-spi-bus-launcher",
];

const SETTINGS: [(&str, &str); 10] = [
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

/// These would lead an app back to the user's desktop, or turn its tree off.
const UNSET: [&str; 9] = [
    "WAYLAND_DISPLAY",
    "AT_SPI_BUS_ADDRESS",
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
    #[error("{part} did not start: {log}")]
    Failed { part: &'static str, log: String },
    #[error("cannot run {program}: {source}")]
    Command { program: String, source: io::Error },
    #[error("cannot set up a private desktop: {0}")]
    Io(#[from] io::Error),
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Let apps use the user's own files and settings. A browser may then hand its window to an
    /// instance on the user's own desktop.
    pub keep_home: bool,
    /// For every command on it.
    pub variables: Vec<(&'static str, OsString)>,
}

pub struct Headless {
    // In this order: the processes end before their folder goes.
    processes: Processes,
    folder: TempDir,
    variables: Vec<(&'static str, OsString)>,
    cookie: [u8; 16],
    display: String,
}

impl Headless {
    pub fn start(options: &Options) -> Result<Self, Error> {
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("a11y-").permissions(private).tempdir()?;
        let mut cookie = [0; 16];
        getrandom::fill(&mut cookie).map_err(|error| io::Error::other(error.to_string()))?;
        let processes = Processes::new(folder.path())?;
        let variables =
            [&SETTINGS.map(|(name, value)| (name, value.into()))[..], &options.variables].concat();
        let mut desktop = Self { processes, folder, variables, cookie, display: String::new() };
        desktop.make_folders(options)?;

        let mut xvfb = desktop.command("Xvfb");
        // Without `-noreset` it forgets the address of the accessibility bus between clients.
        xvfb.args("-displayfd 1 -screen 0 1600x1000x24 -nolisten tcp -noreset -auth".split(' '));
        desktop.display =
            desktop.announced("Xvfb", "xvfb", xvfb.arg(desktop.path().join("xauth")))?;
        desktop.variables.push(("DISPLAY", format!(":{}", desktop.display).into()));

        let mut bus = desktop.command("dbus-daemon");
        let socket = desktop.path().join("bus");
        bus.args(["--session", "--nofork", "--print-address"]);
        bus.arg(format!("--address=unix:path={}", socket.display()));
        let address = desktop.announced("dbus-daemon", "dbus", &mut bus)?;
        desktop.variables.push(("DBUS_SESSION_BUS_ADDRESS", address.into()));

        let launcher = LAUNCHERS.into_iter().find(|path| Path::new(path).exists());
        let mut launcher = desktop.command(launcher.unwrap_or(LAUNCHERS[0]));
        desktop
            .spawn("at-spi2-core", launcher.arg("--launch-immediately").stdout(Stdio::null()))?;
        desktop.spawn("openbox", desktop.command("openbox").stdout(Stdio::null()))?;
        // Qt 5 can miss the bus for good if it has to ask for it, so wait until it is advertised.
        desktop.wait_for_property("AT_SPI_BUS", "the accessibility bus")?;
        desktop.wait_for_property("_NET_CLIENT_LIST", "Openbox")?;
        Ok(desktop)
    }

    fn make_folders(&mut self, options: &Options) -> io::Result<()> {
        // An entry for any host and display: a family, then address, display, kind and secret.
        let mut authority = vec![0xff, 0xff];
        for field in [&[][..], &[], COOKIE_KIND, &self.cookie] {
            authority.extend((field.len() as u16).to_be_bytes().iter().chain(field));
        }
        fs::write(self.path().join("xauth"), authority)?;
        fs::create_dir(self.home())?;
        let mut places = vec![("XDG_RUNTIME_DIR", ""), ("XAUTHORITY", "xauth")];
        if !options.keep_home {
            places.extend([
                ("HOME", "home"),
                ("XDG_CONFIG_HOME", "home/.config"),
                ("XDG_DATA_HOME", "home/.local/share"),
                ("XDG_STATE_HOME", "home/.local/state"),
                ("XDG_CACHE_HOME", "home/.cache"),
            ]);
        }
        let folder = self.folder.path();
        let place = |path: &str| folder.join(path).components().collect::<PathBuf>().into();
        self.variables.extend(places.into_iter().map(|(name, path)| (name, place(path))));
        Ok(())
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The home folder of the desktop, which goes when it does.
    pub fn home(&self) -> PathBuf {
        self.path().join("home")
    }

    /// A command that runs on this desktop, and is ended with it.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        UNSET.iter().for_each(|name| _ = command.env_remove(name));
        command.envs(self.variables.iter().map(|(name, value)| (name, value)));
        self.processes.mark(&mut command);
        command
    }

    /// A connection to the desktop's X server, and its root window.
    pub fn connect(&self) -> io::Result<(RustConnection, u32)> {
        let socket =
            std::os::unix::net::UnixStream::connect(format!("/tmp/.X11-unix/X{}", self.display))?;
        let (stream, _) = DefaultStream::from_unix_stream(socket)?;
        let x = RustConnection::connect_to_stream_with_auth_info(
            stream,
            0,
            COOKIE_KIND.into(),
            self.cookie.into(),
        );
        let x = x.map_err(io::Error::other)?;
        let root = x.setup().roots[0].root;
        Ok((x, root))
    }

    fn spawn(
        &mut self,
        package: &'static str,
        command: &mut Command,
    ) -> Result<Option<std::process::ChildStdout>, Error> {
        let log = fs::File::options().create(true).append(true).open(self.path().join("log"))?;
        self.processes.start(command.stdin(Stdio::null()).stderr(log)).map_err(|error| match error
            .kind()
        {
            io::ErrorKind::NotFound => {
                Error::Missing { program: command.get_program().display().to_string(), package }
            }
            _ => error.into(),
        })
    }

    /// Starts a server, and returns the line with which it says that it is ready.
    fn announced(
        &mut self,
        part: &'static str,
        package: &'static str,
        command: &mut Command,
    ) -> Result<String, Error> {
        let output = self.spawn(package, command.stdout(Stdio::piped()))?;
        let (lines, first) = mpsc::channel();
        // Services that the bus starts inherit the pipe, so it is read to its end.
        std::thread::spawn(move || {
            let all = output.into_iter().flat_map(|output| BufReader::new(output).split(b'\n'));
            all.map_while(Result::ok).for_each(|line| _ = lines.send(line));
        });
        let line = first.recv_timeout(START).map_err(|_| self.failed(part))?;
        Ok(String::from_utf8_lossy(&line).into_owned())
    }

    fn wait_for_property(&self, name: &str, part: &'static str) -> Result<(), Error> {
        let (x, root) = self.connect()?;
        let is_set = || -> Result<bool, x11rb::errors::ReplyError> {
            let name = x.intern_atom(false, name.as_bytes())?.reply()?.atom;
            Ok(x.get_property(false, root, name, AtomEnum::ANY, 0, 1)?.reply()?.type_
                != x11rb::NONE)
        };
        let started = Instant::now();
        while !is_set().map_err(io::Error::other)? {
            if started.elapsed() > START {
                return Err(self.failed(part));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }

    fn failed(&self, part: &'static str) -> Error {
        let log = fs::read_to_string(self.path().join("log")).unwrap_or_default();
        Error::Failed { part, log: log.trim().to_owned() }
    }
}
