//! Follows each guide from top to bottom, as a new user would.

use std::fs::read_to_string;

use a11y_tests::{TestDesktop, eventually, root};
use serde_json::json;

use crate::manual::{page, run_commands};

/// Runs the guide's commands, apart from installing, and saves each other block under the file name that was
/// last mentioned. `edits` are for what a reader would replace.
fn follow(desk: &TestDesktop, name: &str, edits: &[(&str, &str)]) {
    let guide = edits.iter().fold(page(name), |text, (from, to)| text.replace(from, to));
    let parts: Vec<_> = guide.split("```").collect();
    for pair in parts.chunks_exact(2) {
        match pair[1].split_once('\n').unwrap() {
            ("sh", commands) if commands.starts_with("sudo ") => {}
            ("sh" | "console", commands) => run_commands(desk, commands),
            (language, text) => {
                let mut names = pair[0].rsplit('`');
                desk.write(names.find(|it| it.ends_with(&format!(".{language}"))).unwrap(), text);
            }
        }
    }
}

#[test]
fn an_agent_is_given_a_desktop() {
    let (desk, name) = (TestDesktop::start(), format!(" guide-{}", std::process::id()));
    let stop = format!("a11y desktop stop{name}");
    follow(
        &desk,
        "docs/give-an-agent-a-desktop.md",
        &[(" agent", &name), (&stop, "a11y desktop list")],
    );
    desk.cli("", &["setup", "claude-code", "--desktop", name.trim()]).has("--desktop=guide-");
    let mut agent = desk.mcp_with(&["--desktop", name.trim()]);
    let steps = json!([
        {"tool": "set", "target": "textbox", "value": "Milk"},
        {"tool": "menu", "path": "File > Save As"},
        {"tool": "choose_file", "path": "~/list.txt"},
    ]);
    agent.call("run", json!({"window": "mousepad", "steps": steps})).starts("1. ");
    let saved = desk.0.home().join(format!(".local/share/a11y/desktops/{}/list.txt", name.trim()));
    eventually("the list", || read_to_string(&saved).ok().filter(|text| text == "Milk"));
    run_commands(&desk, &stop);
    assert!(saved.exists() && desk.window_count() == 0);
}

#[test]
fn an_app_is_scripted() {
    let desk = TestDesktop::start();
    follow(&desk, "docs/script-an-app.md", &[]);
    assert_eq!(read_to_string(desk.0.home().join("letter.txt")).unwrap(), "Dear Ada,");
}

#[test]
fn rows_are_entered() {
    let desk = TestDesktop::start();
    follow(&desk, "docs/enter-rows.md", &[("CHECKOUT", root().to_str().unwrap())]);
    let log = read_to_string(desk.0.home().join("orders.log")).unwrap();
    let taken: Vec<_> = log.lines().filter(|line| line.starts_with("taken")).collect();
    assert_eq!(taken, ["taken\tAda\t120\tReceipt 00001", "taken\tAlan\t007\tReceipt 00002"]);
}

#[test]
fn a_failure_is_traced() {
    let desk = TestDesktop::start();
    run_commands(&desk, "a11y open mousepad");
    follow(&desk, "docs/find-out-why.md", &[]);
    assert!(read_to_string(desk.0.home().join("report.html")).unwrap().contains("1 step failed"));
    desk.cli("", &["dump", "--replay", "dump.json"]).has("Hello");
}
