use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError::Timeout};
use std::time::Duration;

use a11y_platform::headless::{Headless, Options};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use x11rb::protocol::xproto::{ConnectionExt, MapState};

use crate::named::processes_in;
use crate::{App, Mcp, Reply, WAIT_TIMEOUT, binary, root};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toolkit {
    Gtk3,
    Gtk4,
    Qt5,
    Qt6,
    Chromium,
}

/// A private desktop.
pub struct TestDesktop(pub Headless);

impl TestDesktop {
    pub fn start() -> Self {
        Self::with(&Options::default())
    }

    /// Runs `work` while the desktop's process called `name` gets a tenth of its time, as on a busy
    /// machine. The kernel cuts a name to 15 bytes.
    pub fn with_slow_process(&self, name: &str, work: impl FnOnce()) {
        let processes = processes_in(self.0.path());
        let (pid, _) = processes.into_iter().find(|(_, it)| it == name).expect(name);
        let pid = Pid::from_raw(pid as i32).unwrap();
        let (working, work_ended) = mpsc::channel::<()>();
        let is_working =
            move |ms| work_ended.recv_timeout(Duration::from_millis(ms)) == Err(Timeout);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while is_working(2) {
                    kill_process(pid, Signal::STOP).unwrap();
                    is_working(18);
                    kill_process(pid, Signal::CONT).unwrap();
                }
            });
            let _working = working;
            work();
        });
    }

    pub fn fixture(name: &str) -> PathBuf {
        root().join("tests/fixtures").join(name)
    }

    fn url_of(page: &str) -> String {
        format!("file://{}", Self::fixture(page).display())
    }

    /// Creates a command that runs on this desktop in English, whatever the machine's locale.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.0.command(program);
        command.env("LC_ALL", "C.UTF-8").env_remove("LANGUAGE").current_dir(self.0.home());
        // It stands for the user's own desktop, so nothing is to be kept in the real home folder.
        command.env_remove("A11Y_USER_HOME");
        // The variable names a folder with other versions of GTK and its libraries, which replace
        // the system's.
        if let Some(libraries) = std::env::var_os("A11Y_TEST_LIBRARIES").map(PathBuf::from) {
            let system_libraries = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
            let typelibs =
                [&libraries, Path::new(&system_libraries)].map(|lib| lib.join("girepository-1.0"));
            command.env("GI_TYPELIB_PATH", std::env::join_paths(typelibs).unwrap());
            command.env("LD_LIBRARY_PATH", libraries);
        }
        command
    }

    pub fn app(&self, program: &str, arguments: &[&str]) -> App {
        App::start(self.command(program).args(arguments))
    }

    /// Runs a fixture with the distribution's Python, which has the toolkits' bindings.
    pub fn python_command(&self, fixture: &str, arguments: &[&str]) -> Command {
        let mut command = self.command("/usr/bin/python3");
        command.arg(Self::fixture(fixture)).args(arguments);
        command
    }

    pub fn python(&self, fixture: &str, arguments: &[&str]) -> App {
        let app = App::start(&mut self.python_command(fixture, arguments));
        app.logs("ready");
        app
    }

    /// Starts Chromium on a fixture page, with no network.
    pub fn browser(&self, page: &str) -> App {
        self.start_browser(page, &["--force-renderer-accessibility"])
    }

    /// Like [`Self::browser`], but Chromium builds its tree only on demand.
    pub fn browser_with_lazy_tree(&self, page: &str) -> App {
        self.start_browser(page, &[])
    }

    fn start_browser(&self, page: &str, flags: &[&str]) -> App {
        let words = self.chromium();
        let mut command = self.command(&words[0]);
        command.args(&words[1..]).args(flags);
        let app = App::start_browser(command.arg(Self::url_of(page)));
        app.logs("ready");
        app
    }

    /// Opens a fixture page by navigating from another page that has already been read. Chromium's
    /// bulk read omits a page that is opened this way.
    pub fn browser_by_navigation(&self, page: &str) -> App {
        let app = self.browser("web_colour.html");
        let mut mcp = self.mcp_on(&app, "button 'Blue'");
        mcp.set("textbox 'Address and search bar'", Self::url_of(page)).starts("verified");
        mcp.call("key", json!({"keys": "Enter"}));
        app.logs("ready");
        app
    }

    /// Returns Chromium's command line, with a fresh profile and no network.
    pub fn chromium(&self) -> Vec<String> {
        static PROFILES: AtomicUsize = AtomicUsize::new(0);
        let profile =
            self.0.home().join(format!("chromium-{}", PROFILES.fetch_add(1, Ordering::Relaxed)));
        let installed = ["/usr/bin/chromium", "/usr/bin/google-chrome"]
            .into_iter()
            .find(|path| Path::new(path).exists());
        let program =
            std::env::var("A11Y_TEST_CHROMIUM").unwrap_or(installed.unwrap_or("chromium").into());
        let flags = [
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-gpu",
            "--disable-sync",
            "--enable-logging=stderr",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
            "--no-first-run",
            "--password-store=basic",
        ];
        let flags =
            flags.into_iter().chain(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        [program, format!("--user-data-dir={}", profile.display())]
            .into_iter()
            .chain(flags.map(Into::into))
            .collect()
    }

    /// Writes a file in the home folder, and returns its path.
    pub fn write(&self, name: &str, contents: &str) -> String {
        let path = self.0.home().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path.to_str().unwrap().to_owned()
    }

    /// Creates an empty log file, and returns its path and an [`App`] that follows the lines
    /// appended to it.
    pub fn log_file(&self) -> (String, App) {
        let path = self.write("log", "");
        let follower = self.app("tail", &["--sleep-interval=0.02", "-n", "+1", "-f", &path]);
        (path, follower)
    }

    /// Returns the script and argument of the fixture with menus, file dialogs and a table.
    pub fn work_fixture(toolkit: Toolkit) -> (&'static str, &'static str) {
        match toolkit {
            Toolkit::Gtk3 => ("gtk_work.py", "3"),
            Toolkit::Gtk4 => ("gtk_work.py", "4"),
            Toolkit::Qt5 => ("qt_work.py", "5"),
            Toolkit::Qt6 => ("qt_work.py", "6"),
            Toolkit::Chromium => panic!("it is no web page"),
        }
    }

    pub fn work(&self, toolkit: Toolkit, rows: usize) -> App {
        let (fixture, version) = Self::work_fixture(toolkit);
        self.python(fixture, &[version, &rows.to_string()])
    }

    /// Counts the menus and other pop-ups on the screen, using only the X server.
    pub fn popup_count(&self) -> usize {
        let (x, root) = self.0.connect().unwrap();
        let is_popup = |&window: &u32| {
            let attributes = x.get_window_attributes(window).unwrap().reply();
            let size = x.get_geometry(window).unwrap().reply();
            attributes.is_ok_and(|attributes| {
                attributes.override_redirect && attributes.map_state == MapState::VIEWABLE
            }) && size.is_ok_and(|size| size.width > 10)
        };
        x.query_tree(root).unwrap().reply().unwrap().children.into_iter().filter(is_popup).count()
    }

    /// Returns the script and argument of the contact form, which is the same in every toolkit.
    pub fn form_fixture(toolkit: Toolkit) -> (&'static str, &'static str) {
        match toolkit {
            Toolkit::Gtk3 => ("gtk_form.py", "3"),
            Toolkit::Gtk4 => ("gtk_form.py", "4"),
            Toolkit::Qt5 => ("qt_form.py", "5"),
            Toolkit::Qt6 => ("qt_form.py", "6"),
            Toolkit::Chromium => ("web_form.html", ""),
        }
    }

    pub fn form(&self, toolkit: Toolkit) -> App {
        match Self::form_fixture(toolkit) {
            (page, _) if toolkit == Toolkit::Chromium => self.browser(page),
            (fixture, version) => self.python(fixture, &[version]),
        }
    }

    pub fn mcp(&self) -> Mcp {
        self.mcp_with(&[])
    }

    pub fn mcp_with(&self, flags: &[&str]) -> Mcp {
        Mcp::start(self.command(binary("a11y-mcp")).args(flags))
    }

    /// Starts a server with `app` as its current app, and waits until the app has the focus and
    /// shows an element that matches `ready`.
    pub fn mcp_on(&self, app: &App, ready: &str) -> Mcp {
        let mut mcp = self.mcp();
        let (window, timeout_ms) = (app.window(), WAIT_TIMEOUT.as_millis() as u64);
        mcp.call("wait", json!({"target": ready, "window": window, "timeout_ms": timeout_ms}))
            .starts("present");
        mcp.call("wait", json!({"until": "focused", "timeout_ms": timeout_ms})).starts("focused");
        mcp
    }

    /// Creates an `a11y` command that identifies itself as `caller`.
    pub fn a11y(&self, caller: &str, arguments: &[&str]) -> Command {
        let mut command = self.command(binary("a11y"));
        command.env("A11Y_CALLER", caller).args(arguments);
        command
    }

    /// Runs the `a11y` command as `caller`, and returns its reply.
    pub fn cli(&self, caller: &str, arguments: &[&str]) -> Reply {
        Reply::of_command(&mut self.a11y(caller, arguments))
    }

    /// Runs the `a11y` command.
    pub fn shell(&self, arguments: &[&str]) -> Output {
        self.command(binary("a11y")).args(arguments).output().unwrap()
    }
}
