//! Which windows count as an app's dialogs.

use a11y_tests::{App, eventually};
use serde_json::json;

use crate::{Harness, path_in, program, windows_path};

/// Has a program of this name show a Save dialog that the fixture's window owns, as in
/// chromium/chromium, `chrome/browser/win/chrome_select_file_dialog_factory.cc`.
fn save_dialog_from(harness: &mut Harness, name: &str) -> App {
    let copy = harness.desk.0.home().join(name).with_extension("exe");
    std::fs::copy(program("win32-fixture"), &copy).unwrap();
    let mut command = harness.desk.command(path_in("A11Y_TEST_WINE"));
    let guest = App::start(command.arg(copy).args(["--save-for", "Fixture"]));
    eventually("the dialog", || {
        harness.mcp.call("apps", json!({})).text.contains("  dialog ").then_some(())
    });
    guest
}

#[test]
fn a_dialog_that_another_process_shows_belongs_to_the_app_that_owns_it() {
    let mut harness = Harness::open();
    let guest = save_dialog_from(&mut harness, "win32-fixture");
    harness.mcp.call("tree", json!({"window": "win32-fixture"})).starts("dialog \"Save As\" modal");
    let path = windows_path(harness.desk.0.home().join("upload.txt"));
    harness.call("choose_file", json!({"path": path})).starts("sent: ").has("which closed");
    guest.logs(&format!("save {path:?}"));
}

#[test]
fn a_denied_programs_dialog_stays_denied_in_the_app_that_owns_it() {
    let mut harness = Harness::open();
    let guest = save_dialog_from(&mut harness, "CredentialUIBroker");
    harness.call("tree", json!({})).has("window \"Fixture\"").lacks("Save As");
    let path = windows_path(harness.desk.0.home().join("upload.txt"));
    for (tool, arguments) in
        [("key", json!({"keys": "Escape"})), ("choose_file", json!({"path": path}))]
    {
        assert!(harness.call(tool, arguments).is_error);
    }
    assert!(guest.peek().is_empty());
}

#[test]
fn a_windows_forms_menu_is_no_dialog() {
    let mut harness = Harness::open();
    harness.key("F8").lacks("dialog");
    harness.app.logs("dropped down");
    harness.call("tree", json!({})).lacks("dialog");
}
