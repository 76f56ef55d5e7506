//! `apps`, `window` and `open`.

use serde_json::json;

use crate::{Bench, program, windows_path};

#[test]
fn a_window_is_listed_placed_and_closed() {
    let mut bench = Bench::open();
    let apps = bench.mcp.call("apps", json!({}));
    apps.has("app win32-fixture pid=")
        .has("window \"Fixture\" [w")
        .has("display DISPLAY1 at=0,0,1600,");
    bench
        .call("window", json!({"action": "move", "x": 300, "y": 200}))
        .starts("verified: ")
        .has("at=300,200,");
    // Our bounds take in the menu bar, and the app's do not.
    bench.app.take_until("its place", |line| {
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
        bench.call("window", arguments).starts("verified: ");
        bench.app.logs(logged);
    }
}

#[test]
fn a_modal_dialog_is_reported_and_gets_the_keys() {
    let mut bench = Bench::open();
    bench.key("F2").has("+ dialog \"Ask\" modal");
    bench.call("window", json!({"action": "close"})).starts("error blocked: ");
    bench.key("Escape").has("- dialog \"Ask\"");
    bench.app.logs("answer cancel");
}

#[test]
fn open_passes_arguments_as_they_are_and_names_what_went_wrong() {
    let mut bench = Bench::open();
    let (fixture, title) = (windows_path(program("win32-fixture")), r#"Zoë "a" & b\"#);
    let opened = bench.mcp.open(&fixture, &[title]);
    opened.starts("changed: opened").has(&format!("window {}", json!(title))).lacks("\"Fixture\"");
    bench.mcp.call("window", json!({"action": "close"})).starts("verified: closed");

    let file = windows_path(bench.desk.write("a & b.ini", "text"));
    bench.mcp.open(&file, &[]).starts("changed: opened").has("a & b.ini").has("app=notepad");
    bench.mcp.call("window", json!({"action": "close"})).starts("verified: closed");

    bench.mcp.open("notepad a.txt", &[]).starts("error not_found: ").has("no shell is run");
    bench.mcp.open(r"~\missing.txt", &[]).starts("error not_found: there is no file \"C:");
    for what in ["nosuchscheme:x", &windows_path(bench.desk.write("a.nosuchkind", ""))] {
        bench.mcp.open(what, &[]).starts("error not_found: no installed app opens");
    }
}

#[test]
fn the_command_has_the_same_replies_and_exit_codes() {
    let bench = Bench::open();
    let (status, doctor) = bench.shell(&["doctor"]);
    assert_eq!(status, Some(0));
    for line in [
        "on windows",
        "ok   DPI awareness: per monitor",
        "ok   screen lock: unlocked",
        "ok   last input: ",
    ] {
        assert!(doctor.contains(line), "{doctor}");
    }
    assert_eq!(bench.shell(&["type", "-ß \"😀\"", "-w", "Fixture"]).0, Some(0));
    bench.app.logs(r#"text "-ß \"😀\"""#);
    assert_eq!(bench.shell(&["tree", "Nothing"]).0, Some(1));
    assert_eq!(bench.shell(&["tree", "--nothing"]).0, Some(2));
    assert!(bench.shell(&["headless", "notepad"]).1.starts_with("error unsupported: "));
}

#[test]
fn the_common_save_dialog_is_completed() {
    let mut bench = Bench::open();
    let path = windows_path(bench.desk.0.home().join("Zoë's notes.txt"));
    bench.call("key", json!({"keys": "F4", "expect": "dialog"})).starts("verified: ");
    bench.call("choose_file", json!({"path": path})).starts("sent: ").has("which closed");
    bench.app.logs(&format!("save {path:?}"));
}

#[test]
fn a_window_with_no_tree_is_not_said_to_have_no_menus() {
    let mut bench = Bench::open();
    for path in ["Save", ""] {
        bench.call("menu", json!({"path": path})).starts("error unsupported: the menus of window");
    }
}

#[test]
fn the_daemon_keeps_refs_on_a_pipe_and_a_flow_replays() {
    let mut bench = Bench::open();
    let says = |arguments: &[&str], part: &str| {
        let text = bench.shell(arguments).1;
        assert!(text.contains(part), "{text}");
        text
    };
    bench.shell(&["daemon", "stop"]);
    let tree = says(&["tree", "Fixture"], "window \"Fixture\"");
    let window = tree.split(['[', ']']).nth(1).unwrap();
    says(&["daemon", "status"], "the daemon is running");
    says(&["key", "F6", "-w", window], "sent: ");
    let path = windows_path(bench.desk.0.home().join("keys.yaml"));
    says(&["save_flow", &path], "verified: saved 1 step");
    says(&["daemon", "stop"], "the daemon has ended");
    says(&["key", "F7", "-w", window], "error stale: ");
    says(&["run", &path], "1. sent: ");
    assert_eq!(bench.log(), ["down 0x75", "up 0x75", "down 0x75", "up 0x75"]);
}
