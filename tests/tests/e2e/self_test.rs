//! `a11y doctor --self-test`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output};

use a11y_tests::TestDesktop;
use serde_json::{Value, json};

/// Writes a script in a folder that [`self_test`] puts first on `PATH`.
fn install(desk: &TestDesktop, name: &str, line: &str) {
    let script = desk.write(&format!("bin/{name}"), &format!("#!/bin/sh\n{line} \"$@\"\n"));
    fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
}

/// Mousepad takes its own save for another program's, and warns of it, if the news of that takes over
/// half a second. A busy machine can be that slow, so this Mousepad does not watch its files.
fn install_mousepad(desk: &TestDesktop, arguments: &str) -> String {
    let settings = "[org/xfce/mousepad/preferences/file]\nmonitor-changes=false\n";
    desk.write(".config/glib-2.0/settings/keyfile", settings);
    install(
        desk,
        "mousepad",
        &format!("GSETTINGS_BACKEND=keyfile exec /usr/bin/mousepad {arguments}"),
    );
    format!("{}/bin/mousepad", desk.0.home().display())
}

/// Makes Chromium the first browser that is found, with no network but loopback.
fn install_browser(desk: &TestDesktop, flags: &str) {
    let mut words = desk.chromium();
    words.retain(|word| !word.starts_with("--user-data-dir"));
    let words = words.iter().map(|word| format!("'{}' ", word.replace("localhost", "127.0.0.1")));
    install(desk, "google-chrome", &format!("exec {}{flags}", String::from_iter(words)));
}

fn self_test(desk: &TestDesktop, other_folders: &str) -> Command {
    let mut command = desk.a11y("", &["doctor", "--self-test"]);
    command.env("PATH", format!("{}/bin{other_folders}", desk.0.home().display()));
    command
}

/// Runs it on an editor with this fault, and returns the rows that are not `ok`.
fn rows_with_fault(desk: &TestDesktop, fault: &str) -> Vec<String> {
    let mut rows = all_rows_with_fault(desk, fault);
    rows.retain(|row| row.split(' ').nth(1) != Some("ok"));
    rows
}

fn all_rows_with_fault(desk: &TestDesktop, fault: &str) -> Vec<String> {
    let editor = TestDesktop::fixture("faulty_editor.py");
    install(
        desk,
        "faulty_editor",
        &format!("exec /usr/bin/python3 '{}' {fault}", editor.display()),
    );
    let Output { status, stdout, .. } =
        self_test(desk, "").args(["faulty_editor", "--json"]).output().unwrap();
    let report: Value = serde_json::from_slice(&stdout).unwrap();
    assert_eq!((status.code(), &report["ok"]), (Some(1), &json!(false)));
    let rows = report["trials"].as_array().unwrap().iter();
    let text = |row: &Value, key: &str| row[key].as_str().unwrap().to_owned();
    rows.map(|row| ["capability", "result", "seen"].map(|key| text(row, key)).join(" ")).collect()
}

#[track_caller]
fn assert_start_with(rows: &[String], starts: &[&str]) {
    let are_alike = rows.iter().zip(starts).all(|(row, start)| row.starts_with(start));
    assert!(are_alike && rows.len() == starts.len(), "{rows:#?}");
}

#[test]
fn a_row_fails_if_its_action_only_seems_to_work() {
    let desk = TestDesktop::start();
    install_browser(&desk, "--blink-settings=scriptEnabled=false");
    let expected = [
        "ocr none",
        "pointer FAIL mismatch: the saved file",
        "set FAIL mismatch: the saved file",
        "select_text FAIL mismatch: the saved file",
        "paste FAIL mismatch: the saved file",
        "menu FAIL mismatch: its menu \"File\" lists fewer than two entries",
        "table FAIL",
        "browser FAIL mismatch: the page reported no click",
    ];
    assert_start_with(&rows_with_fault(&desk, "acts"), &expected);
}

#[test]
fn a_picture_that_changes_but_lacks_the_selection_fails_and_no_browser_is_none() {
    let expected = [
        "screenshot FAIL mismatch: the picture shows no selection",
        "window not tried",
        "ocr not tried",
        "record not tried",
        "pointer not tried",
        "menu FAIL",
        "browser none",
    ];
    assert_start_with(&rows_with_fault(&TestDesktop::start(), "pixels"), &expected);
}

#[test]
fn rows_tell_of_a_second_save_and_a_browser_that_ended_and_a_side_bar_is_no_file() {
    let desk = TestDesktop::start();
    install(&desk, "chromium", "echo '[1:ERROR:main.cc:2] No sandbox' >&2; exit 1 #");
    let rows = all_rows_with_fault(&desk, "tabs");
    let mut saved_twice = rows.clone();
    saved_twice.retain(|row| row.contains("Save had to be pressed twice"));
    assert_start_with(&saved_twice, &["keyboard ok"]);
    let last = [
        r#"browser FAIL not_found: chromium ended before it showed the page (exit status: 1), saying "No sandbox""#,
        "close ok no title or tab names a scratch file",
    ];
    assert_eq!(rows[rows.len() - 2..], last);
    assert_eq!(desk.window_count(), 0);
}

#[test]
fn an_editor_that_brings_back_the_persons_file_is_left_open() {
    let desk = TestDesktop::start();
    let own = desk.write("own.txt", "A note of mine");
    install_mousepad(&desk, &format!("'{own}'"));
    let output = self_test(&desk, "").output().unwrap();
    let table = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && table.contains("the editor stays open"), "{table}");
    assert_eq!(fs::read_to_string(own).unwrap(), "A note of mine");
    desk.cli("", &["tree", "mousepad"]).has("A note of mine").lacks("-a11y-");
}

#[test]
fn it_passes_and_leaves_the_editor_and_the_clipboard_as_they_were() {
    let desk = TestDesktop::start();
    let (mut mcp, own) = (desk.mcp(), desk.write("own.txt", "The quick brown fox is mine"));
    mcp.call("open", json!({"what": install_mousepad(&desk, ""), "args": [&own], "confirm": true}))
        .starts("changed: ");
    mcp.call("type", json!({"text": "Unsaved. "})).starts("verified: ");
    mcp.call("clipboard", json!({"text": "kept"})).starts("verified: ");
    install_browser(&desk, "");
    let output = self_test(&desk, ":/usr/bin:/bin").output().unwrap();
    let table = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && table.matches("| ok ").count() == 16, "{table}");
    assert!(!table.contains("kept") && !table.contains("own.txt"), "{table}");
    assert_eq!(std::fs::read_to_string(own).unwrap(), "The quick brown fox is mine");
    assert_eq!(crate::gestures::clipboard(&desk, "UTF8_STRING"), b"kept");
    mcp.tree().has("\"Unsaved. The quick brown fox is mine\"").lacks("-a11y-");
    assert_eq!(desk.window_count(), 1);
    assert!(!desk.0.home().join(".config/chromium").exists());
}

#[test]
fn it_sends_nothing_to_an_app_that_does_not_show_its_file() {
    let desk = TestDesktop::start();
    for (editor, seen) in
        [("gtk3-widget-factory", "not_found: "), ("no-such-editor", "name an editor")]
    {
        let output = desk.shell(&["doctor", "--self-test", editor]);
        let table = String::from_utf8(output.stdout).unwrap();
        let last = table.lines().last().unwrap();
        assert!(
            output.status.code() == Some(1) && last.starts_with("| open        | FAIL "),
            "{table}"
        );
        assert!(last.contains(seen) || last.contains("timeout: "), "{table}");
    }
}
