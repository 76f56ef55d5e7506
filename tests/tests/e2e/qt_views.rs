//! Qt's cells that hold controls, its date fields, and what it keeps off the screen.

use a11y_tests::{TestDesktop, Toolkit};
use serde_json::json;

crate::for_each!(Toolkit [qt5 Qt5, qt6 Qt6]: controls_in_cells_and_dates_reach_the_app);

fn controls_in_cells_and_dates_reach_the_app(toolkit: Toolkit) {
    let desk = TestDesktop::start();
    let app = desk.python("qt_views.py", &[if toolkit == Toolkit::Qt5 { "5" } else { "6" }]);
    let mut mcp = desk.mcp_on(&app, "tablist");
    mcp.tree()
        .has("| id | combobox = \"INTEGER\"")
        .has("checkbox unchecked")
        .has("Clear Plot")
        .lacks("Clear Log")
        .lacks("Internal")
        .lacks("bookkeeping");
    // From 6.8 on, Qt reports an item's box while it is unchecked.
    let first = mcp.call("tree", json!({"target": "table:nth(1)"}));
    assert_ne!(first.text.contains("cell unchecked"), first.text.contains("any unchecked boxes"));
    mcp.set("tablist", "Log").has("Clear Log");

    let mut set = |range, value| {
        mcp.call("set", json!({"target": "table:nth(1)", "range": range, "value": value}))
    };
    set("B1", "TEXT\ttrue\tchecked\tTEXT").starts("verified: ");
    let taken = ["widget 0 TEXT", "box 0 True", "item 0 3 True", "item 0 4 TEXT"];
    assert_eq!(app.logs("item 0 4 TEXT"), taken);
    set("E2", "REAL").starts("error not_found").has("choices: \"INTEGER\"");
    set("B2", "REAL").starts("error not_found");
    set("D2", "true").starts("verified: ");
    assert_eq!(app.logs("item 1 3 True"), ["item 1 3 True"]);

    mcp.call("set", json!({"target": "table:nth(2)", "range": "B1", "value": "DESC\ttrue"}))
        .starts("verified: ");
    assert_eq!(app.logs("active True"), ["order DESC", "active True"]);

    for (field, value, taken) in [
        ("American", "2027-03-09", "2027-03-09 00:00"),
        ("German", "2027-03-09", "2027-03-09 00:00"),
        ("Meeting", "2027-03-09 17:30", "2027-03-09 17:30"),
    ] {
        mcp.set(&format!("spinbutton '{field}'"), value).starts("verified: ");
        app.logs(&format!("{field} {taken}"));
    }
    mcp.set("spinbutton 'American'", "1985-03-09").starts("error unsupported");

    mcp.click("button 'Options'");
    mcp.tree()
        .has("checkbox \"Schedule\" unchecked")
        .has("A useful tip")
        .has("cell \"folder\" unchecked (or mixed)")
        .has("not read: its cells have no text");
    mcp.set("cell 'folder'", false).starts("error unsupported: ");
    mcp.set("checkbox 'Schedule'", true).starts("verified: ");
    app.logs("schedule True");
    mcp.set("group 'Schedule' spinbutton", 7).starts("verified: ");
    app.logs("limit 7");
    mcp.set("dialog tablist", "Advanced").has("| Memo | textbox");
    mcp.call("set", json!({"target": "dialog table", "range": "B1", "value": "a"}))
        .starts("verified: ");
    mcp.set("dialog table textbox", "b").starts("verified: ");
    assert!(!app.logs("memo b").contains(&"accepted".to_owned()));
}

crate::for_each!(Toolkit [qt5 Qt5, qt6 Qt6]: a_search_for_buttons_is_current_though_it_skips_fields);

fn a_search_for_buttons_is_current_though_it_skips_fields(toolkit: Toolkit) {
    let desk = TestDesktop::start();
    let app = desk.python("qt_record.py", &[if toolkit == Toolkit::Qt5 { "5" } else { "6" }]);
    let mut servers = [(); 4].map(|()| desk.mcp_on(&app, "button 'Approve'"));
    let [actor, early, late, counter] = &mut servers;
    let seen_early = early.find("button 'Approve'").ref_after("button \"Approve\"");
    actor.click("button 'Next'");
    app.logs("next");
    actor.call("wait", json!({"target": "button 'Clear search'"})).starts("present");

    counter.find("button").has("\"Review\"").has("\"Clear search\"").lacks("\"Edit\"");
    early.click(&seen_early).starts("error stale").has("Invoice of Grace");
    let seen_late = late.find("button 'Approve'").ref_after("button \"Approve\"");
    late.click(&seen_late).lacks("error");
    assert_eq!(app.logs("approve Invoice of Grace"), ["approve Invoice of Grace"]);
}

crate::for_each!(Toolkit [qt5 Qt5, qt6 Qt6]: a_widget_that_replaces_one_of_very_many_is_seen);

fn a_widget_that_replaces_one_of_very_many_is_seen(toolkit: Toolkit) {
    let desk = TestDesktop::start();
    let app = desk.python("qt_record.py", &[if toolkit == Toolkit::Qt5 { "5" } else { "6" }]);
    let [mut actor, mut finder] = [(); 2].map(|()| desk.mcp_on(&app, "button 'Swap'"));
    actor.click("button 'Swap'").has("+ button \"Reply 399\"").has("- text \"Note 200\"");
    app.logs("replaced");
    finder.find("button").has("\"Reply 399\"");
}

#[test]
fn a_view_of_one_branch_has_its_cells_in_their_places() {
    // Older versions of Qt show only as many columns as the top level has.
    for top_level_columns in ["2", "3", "5"] {
        let desk = TestDesktop::start();
        let app = desk.python("qt_branch.py", &[top_level_columns]);
        let mut mcp = desk.mcp_on(&app, "table");
        let tree = mcp.tree();
        tree.has("  | Open | Öffnen |").has("  | Close | Schließen |").has("  | Quit | Beenden |");
        mcp.click("row:has(cell 'Quit')").starts("verified: ");
        app.logs("Quit");
    }
}
