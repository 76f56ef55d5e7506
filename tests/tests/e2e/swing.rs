//! Swing's controls, and how `open` turns Java's accessibility on.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use a11y_tests::{App, Mcp, Reply, TestDesktop, binary, root, swing};
use serde_json::json;

/// Opens the form through a script, in which `java` runs it, with a server that has Java options of
/// the user's own. Returns the form's log too.
fn open_by_script(desk: &TestDesktop, java: &str) -> (Mcp, App, Reply) {
    let (log, app) = desk.log_file();
    let lines = format!("#!/bin/sh\nexec >>{log}\n{java} {}\n", swing::source());
    let script = desk.write("start", &lines);
    fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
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
    mcp.set("textbox 'Customer'", "𠮷田").starts("verified: ");
    mcp.call("type", json!({"text": "😀!"})).starts("verified: ");
    mcp.call("type", json!({"target": "button 'Check'", "text": "a😀"}))
        .starts("error unsupported")
        .has("character 2");
    mcp.call("key", json!({"target": "textbox 'Customer'", "keys": "Enter"}));
    app.logs(&format!("customer {:?}", Vec::from_iter("𠮷田😀!".chars().map(u32::from))));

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
    mcp.set("listbox", "Shelf 125").starts("verified: ");
    app.logs("shelf Shelf 125");
    mcp.perform("treeitem 'North'", "expand").starts("verified: ");
    mcp.click("treeitem 'Oslo'").starts("verified: ");
    app.logs("store [Stores, North, Oslo]");

    components_written_from_scratch_work(&mut mcp, &app);
}

fn components_written_from_scratch_work(mcp: &mut Mcp, app: &App) {
    mcp.set("tablist", "Custom").starts("verified: ");
    mcp.tree().has("combobox \"Currency\" = \"No prices\"").has("only pixels");
    mcp.set("checkbox 'Fragile'", true).starts("verified: ");
    app.logs("Fragile true");
    mcp.set("combobox 'Currency'", "Euro").starts("verified: ");
    app.logs("currency Euro");
    mcp.set("combobox 'Currency'", "No prices").starts("verified: ");
    app.logs("currency null");

    // The event thread waits for another thread, which changes a label.
    mcp.click("button 'Sync'");
    app.logs("synced");

    mcp.call("read", json!({"target": "table", "search": "Ramp"}))
        .starts("1 match")
        .has("not searched: 2 items whose text was not read");
    mcp.call("set", json!({"target": "table", "range": "B2", "value": "Right"}))
        .starts("verified: ");
    app.logs("side Right");
    mcp.click("treeitem 'Cellar'").starts("verified: ");
    app.logs("room Cellar");
}

#[test]
fn the_kept_classes_are_what_their_sources_compile_to() {
    let (folder, desk) = (root().join("crates/a11y-platform/java"), TestDesktop::start());
    let files = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let compiler = "--show-version -m jdk.compiler/com.sun.tools.javac.Main -source 9 -target 9 \
        -g:none -Xlint:all,-options,-serial,-path -Werror -cp /usr/share/java/java-atk-wrapper.jar -d .";
    let mut java = desk.command("java");
    java.args(swing::JAVA_FLAGS).args(compiler.split(' ')).args(files(folder.join("src")));
    let output = java.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    // Each release of the compiler writes other bytes.
    if !output.stdout.starts_with(b"openjdk 17") {
        return;
    }
    for compiled in files(desk.0.home().join("org/GNOME/Accessibility")) {
        let kept =
            folder.join("classes").join(match compiled.file_name().unwrap().to_str().unwrap() {
                "Unpatched.class" => continue,
                "AtkObject.class" => "AtkObject.patch",
                name => name,
            });
        if std::env::var_os("A11Y_TEST_UPDATE").is_some() {
            fs::copy(&compiled, &kept).unwrap();
        }
        let is_fresh = fs::read(&kept).ok() == fs::read(&compiled).ok();
        assert!(is_fresh, "{} is stale; run with A11Y_TEST_UPDATE=1", kept.display());
    }
}

/// A bundled runtime may lack a module that the wrapper needs, and a sandbox hides our files.
#[test]
fn an_app_starts_where_the_wrapper_cannot_be_loaded() {
    let trimmed = "exec java --limit-modules java.desktop,jdk.compiler,jdk.zipfs";
    for java in [trimmed, "rm -r \"$XDG_RUNTIME_DIR/a11y/java\"; exec java"] {
        open_by_script(&TestDesktop::start(), java);
    }
}
