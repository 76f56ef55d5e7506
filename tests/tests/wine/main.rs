//! Tests the real `a11y.exe` on a Win32 app under Wine. Results are verified against the app's own
//! log.
//!
//! Wine's UI Automation does not describe any window, so no window has a tree here.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod capture;
mod clients;
mod clipboard;
mod dialogs;
mod dumps;
mod input;
mod windows;

use std::path::PathBuf;
use std::process::Command;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use a11y_tests::{App, Mcp, Reply, TestDesktop};
use serde_json::{Value, json};

/// The colour of the square that the fixture paints.
const RED: [u8; 3] = [255, 0, 0];

/// Wine's programs share a server that is tied to one display, so the tests take turns on one
/// desktop.
static DESK: LazyLock<Mutex<TestDesktop>> = LazyLock::new(|| Mutex::new(TestDesktop::start()));

fn path_in(variable: &str) -> PathBuf {
    std::env::var_os(variable).expect("run `cargo xtask cross`").into()
}

fn program(name: &str) -> PathBuf {
    path_in("A11Y_TEST_WINDOWS_BINARIES").join(name).with_extension("exe")
}

fn wine(desk: &TestDesktop, name: &str) -> Command {
    let mut command = desk.command(path_in("A11Y_TEST_WINE"));
    command.arg(program(name));
    command
}

/// Converts a Unix path to the path that Windows programs see.
fn windows_path(path: impl Into<PathBuf>) -> String {
    format!("Z:{}", path.into().display()).replace('/', "\\")
}

/// The fixture, and a server that has it as its current app.
struct Harness {
    mcp: Mcp,
    app: App,
    desk: MutexGuard<'static, TestDesktop>,
}

impl Harness {
    fn open() -> Self {
        Self::serving(&[])
    }

    fn serving(flags: &[&str]) -> Self {
        let desk = DESK.lock().unwrap_or_else(PoisonError::into_inner);
        let mcp = Mcp::start(wine(&desk, "a11y").arg("mcp").args(flags));
        let mut harness = Self { mcp, app: Self::fixture(&desk, "Fixture"), desk };
        harness
            .call("window", json!({"action": "focus", "timeout_ms": 60_000}))
            .starts("verified: ");
        harness.log();
        harness
    }

    fn fixture(desk: &TestDesktop, title: &str) -> App {
        let app = App::start(wine(desk, "win32-fixture").arg(title));
        app.logs("ready");
        app
    }

    /// Opens another window directly over the fixture's.
    fn cover(&mut self) -> App {
        let cover = Self::fixture(&self.desk, "Cover");
        self.mcp.call("window", json!({"action": "focus", "window": "Cover"})).starts("verified: ");
        cover
    }

    fn call(&mut self, tool: &str, mut arguments: Value) -> Reply {
        arguments["window"] = json!("Fixture");
        self.mcp.call(tool, arguments)
    }

    fn key(&mut self, keys: &str) -> Reply {
        self.call("key", json!({"keys": keys}))
    }

    /// Returns everything the app has logged since the last call. It presses F12, whose log lines
    /// mark the end.
    fn log(&mut self) -> Vec<String> {
        self.key("F12").starts("sent: ");
        let mut lines = self.app.logs("up 0x7b");
        lines.truncate(lines.len() - 2);
        lines
    }

    fn shell(&self, arguments: &[&str]) -> (Option<i32>, String) {
        // Wine passes its stderr to every program that it starts, so the daemon would hold a pipe
        // open. Use a file instead.
        let errors = self.desk.write("stderr", "");
        let mut command = wine(&self.desk, "a11y");
        command.env("A11Y_CALLER", "test").stderr(std::fs::File::create(&errors).unwrap());
        let output = command.args(arguments).output().unwrap();
        let text =
            String::from_utf8(output.stdout).unwrap() + &std::fs::read_to_string(errors).unwrap();
        (output.status.code(), text)
    }
}

#[test]
fn the_self_test_passes_what_needs_no_tree_and_fails_the_rest() {
    let harness = Harness::open();
    let (status, report) = harness.shell(&["doctor", "--self-test", "--json"]);
    let report: Value = serde_json::from_str(&report).unwrap();
    let rows = report["trials"].as_array().unwrap();
    let with = |result: &str| -> Vec<_> {
        let rows = rows.iter().filter(|row| row["result"] == result);
        let mut names: Vec<_> = rows.map(|row| row["capability"].as_str().unwrap()).collect();
        names.sort_unstable();
        names
    };
    assert_eq!(
        with("ok"),
        ["close", "keyboard", "open", "pointer", "record", "screenshot", "window"],
        "{report:#}"
    );
    assert_eq!((status, with("FAIL")), (Some(1), vec!["tree"]));
    harness
        .shell(&["apps"])
        .1
        .lines()
        .for_each(|line| assert!(!line.contains("notepad"), "{line}"));
}
