//! Reads of large, lazy and changing windows.

use a11y_tests::{TestDesktop, Toolkit};
use serde_json::json;

use crate::{Form, on_every_toolkit};

on_every_toolkit!(a_warm_read_sees_what_another_caller_did);

fn a_warm_read_sees_what_another_caller_did(toolkit: Toolkit) {
    let mut form = Form::open(toolkit);
    let mut other = form.desk.mcp_on(&form.app, "button");
    let before = form.mcp.tree();
    let waiting = form.mcp.begin("wait", json!({"text": "INV-8", "timeout_ms": 60_000}));
    other.set("slider", 7).starts("verified: ");
    other.set("tablist:has('General')", "Advanced").starts("verified: ");
    other.click("button 'Recycle'").starts("changed: ");
    form.mcp.finish(waiting).starts("present");
    let changes = form.mcp.call("tree", json!({"changes": true}));
    changes.has(r#"~ slider "Volume" = "7""#).has("Advanced settings").lacks("Serial");
    let after = form.mcp.tree();
    after.has("INV-9").lacks("INV-1").lacks("General settings");
    assert_eq!(before.ref_after("button \"Save\""), after.ref_after("button \"Save\""));
    form.mcp.call("tree", json!({"changes": true})).starts("no changes");
    form.mcp.call("read", json!({"target": "slider"})).has(" at=").has("range: 0 to 100");
}

#[test]
fn chromium_is_woken() {
    let desk = TestDesktop::start();
    let app = desk.browser_with_lazy_tree("web_form.html");
    let mut mcp = desk.mcp();
    mcp.call("wait", json!({"window": app.window(), "timeout_ms": 60_000})).starts("present");
    mcp.call("set", json!({"target": "checkbox", "value": true, "timeout_ms": 60_000}))
        .starts("verified: ");
    app.logs("subscribe true");
}

#[test]
fn a_long_page_folds_and_is_still_searched_whole() {
    let desk = TestDesktop::start();
    let app = desk.browser("web_table.html#1000");
    let mut mcp = desk.mcp_on(&app, "button 'Pay 1000'");
    let tree = mcp.tree();
    tree.has("table 1000 rows, 3 columns")
        .has("| 2 | Customer 2 | button \"Pay 2\" [")
        .lacks("Pay 500");
    assert!(tree.text.len() <= 20_000);
    let fold = tree.text.lines().find_map(|line| line.split_once("more rows: read ")).unwrap().1;
    let (table, range) = fold.split_once(" --range ").unwrap();
    let first = range.strip_suffix(":1000").unwrap();
    mcp.call("read", json!({"target": table, "range": range}))
        .has(&format!("| {first} | Customer {first} |"));
    mcp.find("row:has(cell '999') button").starts("1 match").has("Pay 999");
    mcp.find("button[name^=Pay]").starts("1000 matches").has("… 950 more");
}

#[test]
fn a_large_table_gives_its_true_size_and_any_row() {
    let desk = TestDesktop::start();
    let app = desk.python("gtk_long.py", &["3"]);
    let mut mcp = desk.mcp_on(&app, "table");
    mcp.tree().has("table 5000 rows, 2 columns").has("more rows: read e");
    mcp.find("cell 'No. 4321'").starts("0 matches").has("not all searched");
    let rows = mcp.call("read", json!({"target": "table", "range": "4321:4322"}));
    mcp.click(&rows.ref_after("| No. 4321 |")).starts("verified: ");
    app.logs("row No. 4321");
    mcp.call("wait", json!({"target": "row[selected]:not([offscreen])"})).has("No. 4321");
}

#[test]
fn the_headers_that_gtk3_leaves_out_of_a_list_are_not_read() {
    let desk = TestDesktop::start();
    let app = desk.python("gtk_long.py", &["3"]);
    desk.mcp_on(&app, "option 'Pears'").tree().has("not read: the headers between its rows");
}

#[test]
fn what_is_scrolled_away_is_listed_and_can_be_set() {
    let desk = TestDesktop::start();
    for version in ["3", "4"] {
        let app = desk.python("gtk_long.py", &[version]);
        let mut mcp = desk.mcp_on(&app, "checkbox");
        mcp.find("checkbox 'Box 55'[offscreen]").starts("1 match");
        mcp.set("'Box 55'", true).starts("verified: ");
        assert_eq!(app.logs("toggled Box 55").len(), 1);
    }
}

#[test]
fn what_gtk3_has_scrolled_by_more_than_a_page_stays_in_the_tree() {
    let desk = TestDesktop::start();
    let app = desk.python("gtk_long.py", &["3"]);
    let mut mcp = desk.mcp_on(&app, "checkbox");
    mcp.call("scroll", json!({"target": "window", "to": "'Box 50'"})).starts("verified: ");
    mcp.call("click", json!({"target": "'Box 50'", "button": "left"})).starts("changed: ");
    assert_eq!(app.logs("toggled Box 50").len(), 1);
    mcp.find("checkbox 'Box 1'[offscreen]").starts("1 match");
}

#[test]
fn qt_group_titles_and_rich_tooltips_do_not_spoil_names() {
    let desk = TestDesktop::start();
    let app = desk.python("qt_quirks.py", &["6"]);
    let mut mcp = desk.mcp_on(&app, "spinbutton");
    mcp.tree().has("\n  menubar [").has("]\n  group \"Settings\"").has("button \"Count words\"");
    mcp.set("spinbutton 'Width'", 1200).starts("verified: spinbutton \"Width:\" = \"1200 px\"");
    app.logs("1200");
}

#[test]
fn qt_widgets_that_were_made_in_a_disabled_parent_are_not_read_and_may_be_passwords() {
    let desk = TestDesktop::start();
    let app = desk.python("qt_untyped.py", &["5"]);
    let mut mcp = desk.mcp_on(&app, "button 'Fill'");
    mcp.tree().lacks("not read");
    mcp.click("button 'Fill'").starts("changed");
    // The label, the field and the check box.
    mcp.find("group:not(:has(*))").starts("3 matches");
    mcp.tree().has("not read");
    let typing = |text, confirm| json!({"target": "[focused]", "text": text, "confirm": confirm});
    mcp.call("type", typing("refused", false)).has("may be a password");
    mcp.call("type", typing("hunter2", true)).lacks("hunter2");
    app.logs("password hunter2");
}

#[test]
fn qt_headers_that_were_read_before_show_the_titles_of_now() {
    let desk = TestDesktop::start();
    for version in ["5", "6"] {
        let app = desk.python("qt_quirks.py", &[version]);
        let mut mcp = desk.mcp_on(&app, "spinbutton");
        mcp.tree().has("Id | Owner").has("| Key | Size |").has("| From | Until |");
        mcp.click("'Columns'").starts("changed");
        mcp.tree().has("Owner | Due | Paid").lacks("Id |");
    }
}

#[test]
fn a_qt_object_that_gets_the_path_of_one_that_has_gone_has_its_own_role() {
    let desk = TestDesktop::start();
    let app = desk.python("qt_quirks.py", &["5"]);
    let mut mcp = desk.mcp_on(&app, "spinbutton");
    mcp.click("'Swap'").has("+ radio \"Swapped\"");
    mcp.click("'Swap'").has("+ text \"Swapped\"");
}

#[test]
fn a_qt_submenu_that_a_button_opens_is_read_and_a_window_at_an_odd_scale_is_found() {
    let desk = TestDesktop::start();
    for version in ["5", "6"] {
        let mut command = desk.python_command("qt_quirks.py", &[version]);
        let app = a11y_tests::App::start(command.env("QT_SCALE_FACTOR", "1.1"));
        let mut mcp = desk.mcp_on(&app, "spinbutton");
        for path in ["File > Encoding > Latin", "UTF-8 > Latin", "File > Encoding > Latin"] {
            mcp.menu(path).lacks("error");
            assert_eq!(app.logs("Latin").last().unwrap(), "Latin");
        }
    }
}
