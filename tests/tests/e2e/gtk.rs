//! GTK 2, and GTK 3's cells and combo boxes that show more than a text.

use a11y_tests::TestDesktop;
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
