//! Swing's controls, and how `open` turns Java's accessibility on.

use std::os::unix::fs::PermissionsExt;

use a11y_tests::{App, Mcp, Reply, TestDesktop, binary, swing};
use serde_json::json;

/// Opens the form through a script, in which `java` runs it, with a server that has Java options of
/// the user's own. Returns the form's log too.
fn open_by_script(desk: &TestDesktop, java: &str) -> (Mcp, App, Reply) {
    let (log, app) = desk.log_file();
    let lines = format!("#!/bin/sh\nexec >>{log}\n{java} {}\n", swing::source());
    let script = desk.write("start", &lines);
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
    let own_options = format!("-Dorder.title=Mine {}", swing::JAVA_FLAGS.join(" "));
    let mut mcp =
        Mcp::start(desk.command(binary("a11y-mcp")).env("JAVA_TOOL_OPTIONS", own_options));
    let opened = mcp.call("open", json!({"what": script, "confirm": true, "timeout_ms": 120_000}));
    opened.starts("changed: opened").has("window \"Mine\"");
    app.logs("ready");
    (mcp, app, opened)
}

#[test]
fn controls_reach_their_models() {
    let desk = TestDesktop::start();
    let (mut mcp, app, opened) = open_by_script(&desk, "exec java");
    opened.has("textbox \"PIN\" password").lacks("hunter2").has("table 400 rows, 4 columns");

    mcp.set("spinbutton 'Quantity'", 7).starts("verified: ");
    app.logs("quantity 7");
    mcp.set("spinbutton 'Quantity'", 700).starts("error mismatch");
    mcp.set("combobox 'Depot'", "Depot 19").starts("verified: ");
    assert_eq!(app.logs("depot Depot 19"), ["depot Depot 19"]);
    mcp.set("combobox 'Carrier'", "Ship").starts("verified: ");
    app.logs("carrier Ship");
    mcp.set("checkbox 'Urgent'", true).starts("verified: ");
    app.logs("Urgent true");
    mcp.call("set", json!({"target": "textbox 'PIN'", "value": "s3cret", "confirm": true}))
        .starts("sent: ")
        .lacks("s3cret");
    mcp.click("button 'Check'").lacks("s3cret");
    app.logs("pin s3cret");
    mcp.call("clipboard", json!({"text": "a😀b"}));
    mcp.call("key", json!({"target": "textbox 'Customer'", "keys": "ctrl+v"})).has("\"a😀b\"");

    mcp.click("button 'Ask'").has("+ dialog \"Select an Option\" modal").has("Ship it today?");
    mcp.click("button 'Check'").starts("error ");
    mcp.click("button 'No'").has("- dialog");
    assert_eq!(app.logs("answer 1"), ["answer 1"]);

    mcp.menu("View > Totals").starts("verified: ");
    mcp.menu("View > Units > Metric").starts("verified: ");
    assert_eq!(app.logs("Metric true"), ["Totals true", "Metric true"]);

    mcp.read("table", "399:400").has("| Part 400 | 400 | checkbox unchecked");
    mcp.call("set", json!({"target": "table", "range": "B1", "value": "many"}))
        .starts("error mismatch");
    mcp.call("menu", json!({"target": "cell 'Part 3'", "path": "Duplicate"})).has("chose");
    assert!(!app.logs("Duplicate false").iter().any(|line| line.starts_with("cell ")));

    mcp.set("tablist", "Stock").starts("verified: ");
    mcp.set("listbox", "Shelf 20").starts("verified: ");
    app.logs("shelf Shelf 20");
    mcp.perform("treeitem 'North'", "expand").starts("verified: ");
    mcp.click("treeitem 'Oslo'").starts("verified: ");
    app.logs("store [Stores, North, Oslo]");
}

/// A bundled runtime may lack a module that the wrapper needs, and a sandbox hides our files.
#[test]
fn an_app_starts_where_the_wrapper_cannot_be_loaded() {
    let trimmed = "exec java --limit-modules java.desktop,jdk.compiler,jdk.zipfs";
    for java in [trimmed, "rm -r \"$XDG_RUNTIME_DIR/a11y/java\"; exec java"] {
        open_by_script(&TestDesktop::start(), java);
    }
}
