//! GTK 2, and GTK 3's lists, icon views, and cells and combo boxes that show more than a text.

use a11y_tests::{App, Mcp, TestDesktop};
use serde_json::json;

#[test]
fn icons_and_captions_are_not_taken_for_text_and_a_combo_cell_is_set() {
    let desk = TestDesktop::start();
    let app = desk.python("gtk_cells.py", &[]);
    let mut mcp = desk.mcp_on(&app, "table");
    mcp.tree()
        .has("combobox \"Payment\" = \"None\"")
        .has("combobox \"Mode\" [")
        .has("group [")
        .has("| Bolt | Small | (not read: icon) |");
    let mut set =
        |range, value| mcp.call("set", json!({"target": "table", "range": range, "value": value}));
    set("B1", "Huge").starts("error not_found").has("\"Medium\"");
    set("B2", "Large").starts("verified: ");
    assert_eq!(app.logs("size 1 Large"), ["size 1 Large"]);
    assert_eq!(desk.popup_count(), 0);
}

#[test]
fn gtk_2_is_opened_with_a_tree_and_its_menus_work() {
    let desk = TestDesktop::start();
    let (mut mcp, (log, app)) = (desk.mcp(), desk.log_file());
    mcp.call("doctor", json!({})).has("ok   GTK 2 apps").has("ok   Java apps");
    let arguments = json!([TestDesktop::fixture("gtk2_menus.py"), log]);
    mcp.call("open", json!({"what": "/usr/bin/python3", "args": arguments, "confirm": true}))
        .has("menuitem \"View\"");
    mcp.menu("View > Grid").starts("verified: ").lacks("still open");
    mcp.menu("View > Zoom > Fit").has("chose").lacks("still open");
    assert_eq!(app.logs("Fit"), ["Grid", "Fit"]);
    mcp.tree().lacks("Grid");
    assert_eq!(desk.popup_count(), 0);
}

fn notes() -> (Mcp, App, TestDesktop) {
    let desk = TestDesktop::start();
    let app = desk.python("gtk_notes.py", &[]);
    (desk.mcp_on(&app, "textbox[focused]"), app, desk)
}

#[test]
fn gtk_3_items_are_selected_so_that_their_app_notices() {
    let (mut mcp, app, desk) = notes();
    mcp.click("row:has('Two')").starts("verified: ");
    app.logs("note Two");
    mcp.set("table", "One").starts("verified: ");
    app.logs("note One");
    let mut background = desk.mcp_with(&["--background-only"]);
    background
        .call("click", json!({"target": "row:has('Two')", "window": app.window()}))
        .starts("sent: ");
    mcp.click("tab 'Places'").starts("verified: ");
    for place in ["Place 2", "Place 50", "Place 9"] {
        mcp.click(&format!("option '{place}'")).starts("verified: ");
        assert_eq!(app.logs(place), [place]);
    }
}

#[test]
fn a_gtk_3_row_takes_a_double_click_after_a_click_on_another() {
    let (mut mcp, app, _desk) = notes();
    mcp.tree().has("| One | (not read: icon) |");
    mcp.click("row:has('Two')").starts("verified: ");
    mcp.call("click", json!({"target": "row:has('One')", "count": 2})).starts("changed: ");
    app.logs("open One");
}

#[test]
fn gtk_3_icons_behind_a_tab_with_no_label_are_named_and_only_selected() {
    let (mut mcp, app, _desk) = notes();
    let select = |mcp: &mut Mcp, icon: &str| {
        mcp.click(&format!("option '{icon}'")).starts("verified: ");
        assert!(!app.logs(icon).contains(&"activated".to_owned()));
    };
    select(&mut mcp, "Icon 2");
    select(&mut mcp, "Icon 40");
    mcp.call("scroll", json!({"target": "listbox", "to": "option 'Icon 40'"})).starts("verified: ");
    mcp.call("click", json!({"target": "option 'Icon 40'", "count": 2})).starts("error ");
    select(&mut mcp, "Icon 39");
}

#[test]
fn gtk_3_takes_text_after_a_change_of_tab_and_steps_from_a_typed_number() {
    let (mut mcp, app, _desk) = notes();
    mcp.click("tab 'Places'").starts("verified: ");
    mcp.call("type", json!({"target": "textbox", "text": "x"})).starts("verified: ");
    app.logs("text x");
    mcp.call("type", json!({"target": "spinbutton", "text": "0"})).has("= \"10\"");
    mcp.perform("spinbutton", "increment").starts("verified: spinbutton = \"11\"");
    app.logs("width 11");
}
