//! Apps that we did not write.

use a11y_tests::{TestDesktop, binary, eventually};
use serde_json::json;

#[test]
fn a_sum_in_gnome_calculator_by_its_buttons() {
    let desk = TestDesktop::start();
    let app = desk.app("gnome-calculator", &[]);
    let mut mcp = desk.mcp_on(&app, "button '='");
    let steps = ["1", "2", "×", "7", "="]
        .map(|key| json!({"tool": "click", "target": format!("button '{key}'")}));
    let reply = mcp.call("run", json!({"steps": steps}));
    reply.starts("1. changed: ").has("\n5. changed: ").has("= \"84\"").has("12×7");
}

#[test]
fn the_library_example_runs() {
    let desk = TestDesktop::start();
    let output = desk.command(binary("examples/calculator")).output().unwrap();
    assert!(output.status.success() && output.stdout.ends_with(b"12 + 30 = 42\n"), "{output:?}");
}

#[test]
fn text_into_mousepad_is_saved() {
    let desk = TestDesktop::start();
    let file = desk.0.home().join("note.txt");
    std::fs::write(&file, "").unwrap();
    let app = desk.app("mousepad", &[file.to_str().unwrap()]);
    let mut mcp = desk.mcp_on(&app, "textbox");
    mcp.tree().has("menuitem \"File\"").lacks("Save As");
    mcp.set("textbox", "Grüße aus Köln\n").starts("verified: ").has("*");
    mcp.call("key", json!({"keys": "Cmd+End"}));
    mcp.call("type", json!({"text": "Привет, 世界"})).starts("verified: ");
    mcp.call("key", json!({"keys": "Cmd+S"})).starts("changed: ");
    eventually("the file", || {
        (std::fs::read_to_string(&file).unwrap().trim_end() == "Grüße aus Köln\nПривет, 世界")
            .then_some(())
    });

    // Other tools freeze Mousepad at this point.
    mcp.click("menuitem 'File'").starts("changed: ");
    mcp.call("click", json!({"target": "menuitem 'Save As'", "expect": "dialog 'Save As'"}))
        .starts("verified: ");
    mcp.call("key", json!({"keys": "Escape"})).has("- dialog \"Save As\"");
}

fn factory(program: &str, wanted: &[(&str, usize)]) {
    let desk = TestDesktop::start();
    let app = desk.app(program, &[]);
    let mut mcp = desk.mcp_on(&app, "button 'link button', link");
    let tree = mcp.tree();
    for (line, count) in wanted {
        let found =
            tree.text.lines().filter(|printed| printed.trim_start().starts_with(line)).count();
        assert_eq!(found, *count, "lines that start `{line}` in:\n{}", tree.text);
    }
    // The tree must contain no class names, wrappers, mnemonics, folds or other pages.
    for junk in ["\"Gtk", "generic", "Page _", "more item", "Dessert", "text \"checkbutton\""] {
        tree.lacks(junk);
    }
    assert!(tree.text.len() < 6000, "{}", tree.text);
    mcp.click("'Page 2'");
    mcp.call("wait", json!({"target": "checkbox 'checkbutton'", "until": "gone"})).starts("gone");
}

#[test]
fn the_gtk3_widget_factory_is_whole_and_tidy() {
    factory(
        "gtk3-widget-factory",
        &[
            ("radio \"Page", 3),
            ("checkbox \"checkbutton\"", 6),
            ("radio \"radiobutton\"", 6),
            ("button \"togglebutton\"", 4),
            ("combobox", 7),
            ("combobox = \"Andrea\"", 1),
            ("spinbutton", 2),
            ("slider", 5),
            ("progressbar", 5),
            ("tab \"page", 12),
            ("textbox = \"Lorem ipsum", 1),
            ("| Cool | Icon | Name | Nick |", 1),
            ("| checkbox checked", 3),
        ],
    );
}

#[test]
fn the_gtk4_widget_factory_is_whole_and_tidy() {
    factory(
        "gtk4-widget-factory",
        &[
            ("tab \"Page", 3),
            ("checkbox \"checkbutton\"", 6),
            ("button \"togglebutton\"", 4),
            ("combobox", 7),
            ("spinbutton", 2),
            ("slider", 5),
            ("progressbar = ", 5),
            ("textbox \"Click icon to change mode\"", 1),
            ("textbox = \"Lorem ipsum", 1),
            ("group \"Text Styles\"", 1),
            ("tab \"Sunset\" selected", 1),
        ],
    );
}

#[test]
fn open_waits_for_a_file_that_loads_behind_a_progress_bar() {
    let desk = TestDesktop::start();
    let (script, file) = (TestDesktop::fixture("qt_loading.py"), desk.write("notes.txt", "Milk"));
    let arguments = json!({"what": "/usr/bin/python3", "args": [script, file], "confirm": true});
    desk.mcp()
        .call("open", arguments)
        .starts("changed: opened")
        .has("\"Milk\"")
        .lacks("progressbar");
}
