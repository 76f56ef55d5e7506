//! `apps`, `window` and `open`.

use a11y_tests::eventually;
use serde_json::json;

use crate::{Harness, program, windows_path};

#[test]
fn a_window_is_listed_placed_and_closed() {
    let mut harness = Harness::open();
    let apps = harness.mcp.call("apps", json!({}));
    apps.has("app win32-fixture pid=")
        .has("window \"Fixture\" [w")
        .has("display DISPLAY1 at=0,0,1600,");
    harness
        .call("window", json!({"action": "move", "x": 300, "y": 200}))
        .starts("verified: ")
        .has("at=300,200,");
    // Our bounds include the menu bar, and the app's do not.
    harness.app.take_until("its place", |line| {
        line.strip_prefix("at 300,").is_some_and(|y| (210..230).contains(&y.parse().unwrap()))
    });
    for (arguments, logged) in [
        (json!({"action": "resize", "width": 500}), "width 500"),
        (json!({"action": "maximize"}), "maximized"),
        (json!({"action": "restore"}), "width 500"),
        (json!({"action": "minimize"}), "minimized"),
        (json!({"action": "snap", "side": "right"}), "width 792"),
        (json!({"action": "close"}), "closed"),
    ] {
        harness.call("window", arguments).starts("verified: ");
        harness.app.logs(logged);
    }
}

#[test]
fn a_modal_dialog_is_reported_and_gets_the_keys() {
    let mut harness = Harness::open();
    harness.key("F2").has("+ dialog \"Ask\" modal");
    harness.call("window", json!({"action": "close"})).starts("error blocked: ");
    harness.key("Escape").has("- dialog \"Ask\"");
    harness.app.logs("answer cancel");
}

#[test]
fn open_passes_arguments_as_they_are_and_names_what_went_wrong() {
    let mut harness = Harness::open();
    let (fixture, title) = (windows_path(program("win32-fixture")), r#"Zoë "a" & b\"#);
    let opened = harness.mcp.open(&fixture, &[title]);
    opened.starts("changed: opened").has(&format!("window {}", json!(title))).lacks("\"Fixture\"");
    harness.mcp.call("window", json!({"action": "close"})).starts("verified: closed");

    let file = windows_path(harness.desk.write("a & b.ini", "text"));
    harness.mcp.open(&file, &[]).starts("changed: opened").has("a & b.ini").has("app=notepad");
    harness.mcp.call("window", json!({"action": "close"})).starts("verified: closed");

    harness.mcp.open("notepad a.txt", &[]).starts("error not_found: ").has("no shell is run");
    harness.mcp.open(r"~\missing.txt", &[]).starts("error not_found: there is no file \"C:");
    for what in ["nosuchscheme:x", &windows_path(harness.desk.write("a.nosuchkind", ""))] {
        harness.mcp.open(what, &[]).starts("error not_found: no installed app opens");
    }
}

#[test]
fn the_command_has_the_same_replies_and_exit_codes() {
    let harness = Harness::open();
    let (status, doctor) = harness.shell(&["doctor"]);
    assert_eq!(status, Some(0));
    for line in [
        "on windows",
        "ok   DPI awareness: per monitor",
        "ok   screen lock: unlocked",
        "ok   last input: ",
    ] {
        assert!(doctor.contains(line), "{doctor}");
    }
    assert_eq!(harness.shell(&["type", "-ß \"😀\"", "-w", "Fixture"]).0, Some(0));
    harness.app.logs(r#"text "-ß \"😀\"""#);
    assert_eq!(harness.shell(&["tree", "Nothing"]).0, Some(1));
    assert_eq!(harness.shell(&["tree", "--nothing"]).0, Some(2));
    assert!(harness.shell(&["headless", "notepad"]).1.starts_with("error unsupported: "));
}

#[test]
fn the_common_save_dialog_is_completed() {
    let mut harness = Harness::open();
    let path = windows_path(harness.desk.0.home().join("Zoë's notes.txt"));
    harness.call("key", json!({"keys": "F4", "expect": "dialog"})).starts("verified: ");
    harness.call("choose_file", json!({"path": path})).starts("sent: ").has("which closed");
    harness.app.logs(&format!("save {path:?}"));
}

#[test]
fn a_window_with_no_tree_is_not_said_to_have_no_menus() {
    let mut harness = Harness::open();
    for path in ["Save", ""] {
        harness
            .call("menu", json!({"path": path}))
            .starts("error unsupported: the menus of window");
    }
}

#[test]
fn the_daemon_keeps_refs_on_a_pipe_and_a_flow_replays() {
    let mut harness = Harness::open();
    let says = |arguments: &[&str], part: &str| {
        let text = harness.shell(arguments).1;
        assert!(text.contains(part), "{text}");
        text
    };
    harness.shell(&["daemon", "stop"]);
    let tree = says(&["tree", "Fixture"], "window \"Fixture\"");
    let window = tree.split(['[', ']']).nth(1).unwrap();
    says(&["daemon", "status"], "the daemon is running");
    says(&["key", "F6", "-w", window], "sent: ");
    let path = windows_path(harness.desk.0.home().join("keys.yaml"));
    says(&["save_flow", &path], "verified: saved 1 step");
    says(&["daemon", "stop"], "the daemon has ended");
    says(&["key", "F7", "-w", window], "error stale: ");
    says(&["run", &path], "1. sent: ");
    assert_eq!(harness.log(), ["down 0x75", "up 0x75", "down 0x75", "up 0x75"]);
}

#[test]
fn quit_ends_an_app_and_force_a_frozen_one() {
    let mut harness = Harness::open();
    let is_running = |pid: u32| {
        std::fs::read_to_string(format!("/proc/{pid}/stat"))
            .is_ok_and(|stat| !stat.contains(") Z "))
    };
    let other = Harness::fixture(&harness.desk, "Other");
    let quit = json!({"action": "quit", "window": "Other"});
    harness.mcp.call("window", quit).starts("verified: ").has("has quit");
    other.logs("closed");
    eventually("its end", || (!is_running(other.pid())).then_some(()));

    let fixture = windows_path(program("win32-fixture"));
    for (force, reply) in [(false, "has quit, with exit code 0"), (true, "killed ")] {
        harness.mcp.open(&fixture, &["Own"]).starts("changed: opened");
        let quit = json!({"action": "quit", "force": force});
        harness.mcp.call("window", quit).starts("verified: ").has(reply);
    }

    harness.key("F3");
    harness.app.logs("frozen");
    harness.call("window", json!({"action": "quit"})).starts("error not_responding: ");
    let mut force = json!({"action": "quit", "force": true});
    harness.call("window", force.clone()).starts("error confirmation_required: ");
    assert!(is_running(harness.app.pid()));
    force["confirm"] = json!(true);
    harness.call("window", force).starts("verified: killed ");
    eventually("its end", || (!is_running(harness.app.pid())).then_some(()));
}
