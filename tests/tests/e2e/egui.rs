//! egui, whose tree AccessKit exposes. The app prints its model each time that changes.

use a11y_tests::{App, Mcp, TestDesktop, root};
use serde_json::json;

fn widgets() -> (Mcp, App, TestDesktop) {
    let desk = TestDesktop::start();
    let app = App::start(&mut desk.command(root().join("examples/egui/target/debug/widgets")));
    (desk.mcp_on(&app, "button 'Ask'"), app, desk)
}

fn holds(app: &App, part: &str) -> Vec<String> {
    app.take_until(part, |model| model.contains(part))
}

#[test]
fn fields_and_toggles_are_set() {
    let (mut mcp, app, _desk) = widgets();
    for (target, value, held) in [
        ("slider 'Volume'", "40", "volume: 40"),
        ("spinbutton 'Volume'", "50", "volume: 50"),
        ("radio 'Large'", "true", "size: \"Large\""),
        ("textbox 'Notes'", "one\ntwo", "notes: \"one\\ntwo\""),
    ] {
        mcp.set(target, value).starts("verified: ");
        holds(&app, held);
    }
    mcp.call("type", json!({"text": " Zoë"})).starts("verified: ");
    holds(&app, "two Zoë\"");
    mcp.set("textbox 'Serial'", "1").starts("error disabled: ");
    mcp.call("set", json!({"target": "textbox 'Key'", "value": "hunter22", "confirm": true}));
    holds(&app, "password: \"hunter22\"");
    mcp.tree().has("textbox \"Key\" password").lacks("hunter22");
}

#[test]
fn a_combo_box_is_read_and_set() {
    let (mut mcp, app, _desk) = widgets();
    mcp.tree().has("combobox \"Colour\" (for its value, read it)");
    mcp.call("read", json!({"target": "combobox"})).has("= \"Red\"");
    // Each but the first is scrolled out of the list's view when its turn comes.
    for colour in ["Green", "Teal", "Red"] {
        mcp.set("combobox", colour).starts("verified: ");
        assert_eq!(holds(&app, &format!("colour: \"{colour}\"")).len(), 1);
    }
    mcp.set("combobox", "Plaid").starts("error not_found: ").has("\"Green\"");
    mcp.tree().lacks("listbox");
}

#[test]
fn a_menu_path_is_followed_and_a_modal_dialog_blocks() {
    let (mut mcp, app, _desk) = widgets();
    mcp.menu("File").has("\"New\"").has("\"Export\"");
    mcp.menu("File > Export > As text");
    holds(&app, "chosen: \"As text\"");
    mcp.tree().has("menubar").lacks("Export");

    mcp.click("button 'Ask'").has("+ dialog modal");
    mcp.click("button 'One'").starts("error blocked: ");
    mcp.click("button 'Yes'").has("- dialog");
    assert!(!holds(&app, "is_asking: false").concat().contains("One"));
}

/// Once the list has scrolled to its end, its first buttons claim to be where other widgets are.
#[test]
fn the_pointer_reaches_what_is_scrolled_away_and_nothing_else() {
    let (mut mcp, app, _desk) = widgets();
    for name in ["Seven", "Four", "Seven", "One"] {
        mcp.call("click", json!({"target": format!("button '{name}'"), "modifiers": ["Shift"]}));
        assert_eq!(holds(&app, &format!("chosen: \"{name}\"")).len(), 1);
    }
    mcp.call("perform", json!({"target": "button 'Seven'", "action": "reveal"}));
    mcp.call("click", json!({"target": "button 'More'", "modifiers": ["Shift"]})).has("Inside");
}
