//! Tests the built binaries against real toolkits. Results are verified against each app's own log
//! or saved file.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod adoption;
mod audit;
mod codegen;
mod committing;
mod confirming;
mod conformance;
mod current;
mod daemon;
mod desktop;
mod diagnostics;
mod dump;
mod egui;
mod events;
mod failures;
mod flows;
mod forms;
mod generated;
mod gestures;
mod gtk;
mod guides;
mod harm;
mod headless;
mod hostile;
mod http;
mod interruptions;
mod jobs;
mod keyboard;
mod leases;
mod library;
mod manual;
mod menus;
mod named_desktops;
mod office;
mod pdf;
mod person;
mod picking;
mod pictures;
mod points;
mod policy;
mod promised;
mod protocol;
mod qt_views;
mod reading;
mod real_apps;
mod recording;
mod rich_text;
mod rows;
mod schemas;
mod secrets;
mod self_test;
mod shell;
mod surfaces;
mod swing;
mod tables;
mod traces;
mod tree_cache;
mod viewer;
mod wayland;
mod web;

/// Generates a test for each function and each listed variant of an enum.
#[macro_export]
macro_rules! for_each {
    ($kind:ident $variants:tt: $($test:ident),*) => {$(
        $crate::for_each!(@one $kind $variants $test);
    )*};
    (@one $kind:ident [$($name:ident $variant:ident),*] $test:ident) => {
        mod $test {$(
            #[test] fn $name() { super::$test(a11y_tests::$kind::$variant) }
        )*}
    };
}

#[macro_export]
macro_rules! on_every_toolkit {
    ($($test:ident),*) => {
        $crate::for_each!(Toolkit [gtk3 Gtk3, gtk4 Gtk4, qt5 Qt5, qt6 Qt6, chromium Chromium]: $($test),*);
    };
}

#[macro_export]
macro_rules! on_gtk_and_qt {
    ($($test:ident),*) => {
        $crate::for_each!(Toolkit [gtk3 Gtk3, gtk4 Gtk4, qt5 Qt5, qt6 Qt6]: $($test),*);
    };
}

use a11y_tests::{App, Mcp, TestDesktop, Toolkit};
use serde_json::json;

/// The contact form on its own desktop, and a server that has it as its current app.
struct Form {
    mcp: Mcp,
    app: App,
    desk: TestDesktop,
}

impl Form {
    fn open(toolkit: Toolkit) -> Self {
        let desk = TestDesktop::start();
        let app = desk.form(toolkit);
        Self { mcp: desk.mcp_on(&app, "button 'Ask'"), app, desk }
    }

    /// Returns everything the app has logged since the last call. It clicks a no-op button, whose
    /// log line marks the end.
    fn log(&mut self) -> Vec<String> {
        self.mcp.click("button 'Nothing'");
        let mut lines = self.app.logs("click \"Nothing\"");
        lines.pop();
        lines
    }

    #[track_caller]
    fn logged_nothing(&mut self) {
        assert_eq!(self.log(), [""; 0]);
    }
}

/// Starts the app with menus and a table on its own desktop, and a server that has it as its
/// current app.
fn work(toolkit: Toolkit, rows: usize) -> (Mcp, App, TestDesktop) {
    let desk = TestDesktop::start();
    let app = desk.work(toolkit, rows);
    (desk.mcp_on(&app, "button 'Card'"), app, desk)
}

/// Starts the app that logs typed lines and clicks, and waits until it can be read.
fn tally(desk: &TestDesktop, arguments: &[&str]) -> App {
    let app = desk.python("tally.py", arguments);
    desk.mcp_on(&app, "button 'Quit'");
    app
}

/// The app with destructive controls, on its own desktop.
struct Risky {
    app: App,
    desk: TestDesktop,
}

impl Risky {
    fn open() -> Self {
        let desk = TestDesktop::start();
        let app = desk.python("risky.py", &["risky", "Account"]);
        desk.mcp_on(&app, "button 'Keep'");
        Self { app, desk }
    }

    /// Starts a server with these flags, and makes this app its current app.
    fn serve(&self, flags: &[&str]) -> Mcp {
        let mut mcp = self.desk.mcp_with(flags);
        mcp.call("tree", json!({"window": "risky"}));
        mcp
    }

    /// Returns everything the app has logged since the last call. It clicks a harmless button,
    /// whose log line marks the end.
    fn log(&self) -> Vec<String> {
        let flags = ["--yield-ms", "0", "--no-daemon", "--config", "/dev/null"];
        self.desk.cli("", &[&["click", "'Keep'", "-w", &self.app.window()][..], &flags].concat());
        let mut lines = self.app.logs("click Keep");
        lines.pop();
        lines
    }

    #[track_caller]
    fn logged_nothing(&self) {
        assert_eq!(self.log(), [""; 0]);
    }
}

/// Creates a command that runs its arguments as a container would, isolated from other processes
/// and the network.
fn in_container() -> std::process::Command {
    let mut command = std::process::Command::new("unshare");
    command.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
    command.args(["--pid", "--fork", "--kill-child", "--mount-proc", "--net"]);
    command
}

/// Starts a server with an empty environment, in namespaces that contain exactly `desktops`
/// desktops.
fn server_without_environment(desktops: usize) -> Mcp {
    let mut command = in_container();
    command
        .arg("/usr/bin/python3")
        .arg(TestDesktop::fixture("desktops.py"))
        .arg(a11y_tests::binary("a11y"))
        .arg(desktops.to_string());
    Mcp::start(command.env_clear().env("PATH", "/usr/bin:/bin"))
}

/// The canvas of painted words on its own desktop, and a server that has it as its current app.
struct Painted {
    mcp: Mcp,
    app: App,
    desk: TestDesktop,
}

/// The colour of the canvas's top left square, and of its bottom right square before and after
/// "Paint" is clicked.
const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

impl Painted {
    fn open(arguments: &[&str], scale: usize) -> Self {
        let desk = TestDesktop::start();
        let mut command = desk.python_command("painted.py", arguments);
        let app = App::start(command.env("GDK_SCALE", scale.to_string()));
        app.logs("ready");
        let mut painted = Self { mcp: desk.mcp_on(&app, "window"), app, desk };
        a11y_tests::eventually("it to be drawn", || painted.desk.screen().find(GREEN));
        painted.log();
        painted
    }

    /// Replaces the server with a new one that has these flags.
    fn serve_with(&mut self, flags: &[&str]) {
        self.mcp = self.desk.mcp_with(flags);
        self.mcp.call("wait", json!({"window": self.app.window()})).starts("present");
    }

    fn screenshot(&mut self) -> a11y_tests::Reply {
        self.mcp.call("screenshot", json!({}))
    }

    fn click_at(&mut self, frame: &str, x: usize, y: usize) -> a11y_tests::Reply {
        self.mcp.call("click", json!({"frame": frame, "x": x, "y": y}))
    }

    /// Returns everything the app has logged since the last call. It presses a key, whose log line
    /// marks the end.
    fn log(&mut self) -> Vec<String> {
        self.mcp.call("key", json!({"keys": "z", "window": self.app.window()}));
        let mut lines = self.app.logs("key z");
        lines.pop();
        lines
    }
}

/// Runs the current test again inside a desktop that `set_up` has prepared, because a back end
/// finds its desktop through the environment. Returns true in that inner run.
fn rerun_inside_desktop<T>(set_up: impl FnOnce(&TestDesktop) -> T) -> bool {
    const INSIDE: &str = "A11Y_TEST_INSIDE";
    if std::env::var_os(INSIDE).is_some() {
        return true;
    }
    let (desk, name) = (TestDesktop::start(), std::thread::current().name().unwrap().to_owned());
    let (_guard, mut inside) = (set_up(&desk), desk.command(std::env::current_exe().unwrap()));
    let output = inside.args(["--exact", &name]).env(INSIDE, "1").output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.contains("ok. 1 passed"), "{said}");
    false
}
