use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::atomic::{AtomicUsize, Ordering};

use a11y_headless::{Headless, Options};
use serde_json::json;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt};

use crate::{App, Mcp, PATIENCE, binary, root};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toolkit {
    Gtk3,
    Gtk4,
    Qt5,
    Qt6,
    Chromium,
}

/// A private desktop.
pub struct Desk(pub Headless);

impl Desk {
    pub fn start() -> Self {
        Self(Headless::start(&Options::default()).unwrap_or_else(|error| panic!("{error}")))
    }

    pub fn fixture(name: &str) -> PathBuf {
        root().join("tests/fixtures").join(name)
    }

    /// In English, whatever the machine's own language.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.0.command(program);
        command.env("LC_ALL", "C.UTF-8").env_remove("LANGUAGE").current_dir(self.0.home());
        command
    }

    pub fn app(&self, program: &str, arguments: &[&str]) -> App {
        App::start(self.command(program).args(arguments), false)
    }

    /// The distribution's own Python, which has the toolkits' bindings.
    pub fn python_command(&self, fixture: &str, arguments: &[&str]) -> Command {
        let mut command = self.command("/usr/bin/python3");
        command.arg(Self::fixture(fixture)).args(arguments);
        command
    }

    pub fn python(&self, fixture: &str, arguments: &[&str]) -> App {
        let app = App::start(&mut self.python_command(fixture, arguments), false);
        app.logs("ready");
        app
    }

    /// Chromium on a fixture page, with no network. Unless `awake`, it builds its tree only on demand.
    pub fn browser(&self, page: &str, awake: bool) -> App {
        static PROFILES: AtomicUsize = AtomicUsize::new(0);
        let profile =
            self.0.home().join(format!("chromium-{}", PROFILES.fetch_add(1, Ordering::Relaxed)));
        let installed = ["/usr/bin/chromium", "/usr/bin/google-chrome"]
            .into_iter()
            .find(|path| Path::new(path).exists());
        let chosen = std::env::var_os("A11Y_TEST_CHROMIUM");
        let mut command = self.command(chosen.unwrap_or(installed.unwrap_or("chromium").into()));
        command.args([
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-gpu",
            "--disable-sync",
            "--enable-logging=stderr",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--no-first-run",
            "--password-store=basic",
        ]);
        command.args(awake.then_some("--force-renderer-accessibility"));
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        command.arg(format!("--user-data-dir={}", profile.display()));
        let app =
            App::start(command.arg(format!("file://{}", Self::fixture(page).display())), true);
        app.logs("ready");
        app
    }

    /// The contact form, which is alike in every toolkit.
    pub fn form(&self, toolkit: Toolkit) -> App {
        match toolkit {
            Toolkit::Gtk3 => self.python("gtk_form.py", &["3"]),
            Toolkit::Gtk4 => self.python("gtk_form.py", &["4"]),
            Toolkit::Qt5 => self.python("qt_form.py", &["5"]),
            Toolkit::Qt6 => self.python("qt_form.py", &["6"]),
            Toolkit::Chromium => self.browser("web_form.html", true),
        }
    }

    pub fn mcp(&self) -> Mcp {
        Mcp::start(&mut self.command(binary("a11y-mcp")))
    }

    /// A server whose current app is `app`, once that shows `ready` in a window that has the focus.
    pub fn mcp_on(&self, app: &App, ready: &str) -> Mcp {
        let mut mcp = self.mcp();
        let (window, timeout_ms) = (app.window(), PATIENCE.as_millis() as u64);
        mcp.call("wait", json!({"target": ready, "window": window, "timeout_ms": timeout_ms}))
            .starts("present");
        mcp.call("wait", json!({"until": "focused", "timeout_ms": timeout_ms})).starts("focused");
        mcp
    }

    /// The windows that the window manager has, without asking any app.
    pub fn window_count(&self) -> usize {
        let (x, root) = self.0.connect().unwrap();
        let list = x.intern_atom(false, b"_NET_CLIENT_LIST").unwrap().reply().unwrap().atom;
        let windows = x.get_property(false, root, list, AtomEnum::WINDOW, 0, 1000).unwrap();
        windows.reply().unwrap().value_len as usize
    }

    /// Runs the `a11y` command.
    pub fn shell(&self, arguments: &[&str]) -> Output {
        self.command(binary("a11y")).args(arguments).output().unwrap()
    }
}
