//! Long tables and long texts.

use a11y_tests::{TestDesktop, Toolkit, eventually};
use serde_json::json;

use crate::{for_each, on_gtk_and_qt, work};

on_gtk_and_qt!(a_long_table_is_read_searched_and_scrolled, a_long_text_is_searched_and_selected_in);
on_gtk_and_qt!(a_click_on_the_selected_row_takes_the_focus_from_a_field);
for_each!(Toolkit [gtk3 Gtk3, qt5 Qt5, qt6 Qt6]: cells_are_written_and_read_back);

const TABLE: &str = "table:nth(1)";

fn a_long_table_is_read_searched_and_scrolled(toolkit: Toolkit) {
    let (mut mcp, app, desk) = work(toolkit, 3000);
    mcp.call("wait", json!({"until": "idle"}));
    mcp.find("cell 'No. 2500'").starts("0 matches").has("of its 3000 rows");
    let cells = mcp.read(TABLE, "B1999:B2001");
    cells.has("| Customer 1999 |").has("| Customer 2001 |").lacks("No. 2000").lacks("2002");
    assert_eq!(cells.text.contains("scrolled back"), toolkit == Toolkit::Gtk4);
    mcp.read(TABLE, "3001").starts("error invalid_argument: ").has("3000 items");
    mcp.call("read", json!({"target": TABLE, "search": "customer 2040", "range": "2000:2100"}))
        .starts("1 match")
        .has("B2040: | No. 2040 |");
    mcp.tree().has("| No. 1 |");
    // GTK 4 has to scroll to each row, so it gets fewer.
    let last = if toolkit == Toolkit::Gtk4 { 600 } else { 3000 };
    mcp.call("read", json!({"target": TABLE, "range": format!("1:{last}"), "path": "all.csv"}))
        .starts(&format!("saved {last} rows"));
    let saved = std::fs::read_to_string(desk.0.home().join("all.csv")).unwrap();
    let rows = saved.lines().skip_while(|line| !line.starts_with("No. 1,")).map(str::to_owned);
    assert!(rows.eq((1..=last).map(|row| format!("No. {row},Customer {row}"))), "{saved}");

    let mut scroll = |arguments: serde_json::Value| mcp.call("scroll", arguments);
    scroll(json!({"target": TABLE, "direction": "up"})).starts("unchanged: ");
    scroll(json!({"target": TABLE})).starts("changed: ").has("| No. 20 |").lacks("| No. 1 |");
    scroll(json!({"row": 2900})).starts("verified: row | No. 2900 |").has("| No. 2901 |");
    scroll(json!({"target": TABLE, "to": "cell 'No. 2950'", "timeout_ms": 60_000}))
        .starts("verified: ");
    scroll(json!({"row": 3000})).starts("verified: row | No. 3000 |");
    scroll(json!({"target": TABLE, "to": "cell 'No. 9999'"})).starts("error not_found: ");
    scroll(json!({"target": "spinbutton"}))
        .starts("error invalid_argument: the wheel would change");
    assert!(app.peek().iter().all(|line| line == "row No. 1"), "{:?}", app.peek());
    mcp.call("click", json!({"target": "cell 'No. 2999'", "count": 2})).starts("changed: ");
    app.logs("open No. 2999");
}

fn cells_are_written_and_read_back(toolkit: Toolkit) {
    let (mut mcp, app, _desk) = work(toolkit, 3000);
    let mut set = |range: &str, value: &str| {
        mcp.call("set", json!({"target": TABLE, "range": range, "value": value}))
    };
    set("B2500:B2501", "Zoë\r\nJörg\r\n").starts("verified: ").has("| Zoë |\n  | Jörg |");
    app.logs("Zoë");
    app.logs("Jörg");
    set("B1:B3", "one\ttwo").starts("error invalid_argument: the value has 1 line of 2 cells");
    set("C1", "x").starts("error invalid_argument: ");
    assert!(set("A2", "x").is_error);
    mcp.read(TABLE, "A2").has("| No. 2 |");
    mcp.call("scroll", json!({"row": 1}));
    mcp.set("cell 'Customer 3'", "Ada\nBerlin").starts("error invalid_argument: ").has("spill");
    mcp.set("cell 'Customer 3'", "Ada").starts("verified: set B3");
    assert!(!app.logs("Ada").iter().any(|line| line.starts_with("open")));
    for spaced in [" Bob", "Bob"] {
        mcp.call("set", json!({"target": TABLE, "range": "B3", "value": spaced}))
            .starts("verified: ");
        app.logs(spaced);
    }
}

#[test]
fn a_cell_that_is_redrawn_with_another_text_is_not_read_as_it_was() {
    let desk = TestDesktop::start();
    let app = desk.python("gtk_ledger.py", &["ledger"]);
    let mut mcp = desk.mcp_on(&app, "cell 'Bill 32'");
    mcp.call("wait", json!({"until": "idle"}));
    // Neither a selection nor a change of style counts as a change of text.
    mcp.click("cell 'Bill 32'");
    mcp.click("button 'Restyle'");
    app.logs("drew Restyle");
    mcp.call("wait", json!({"until": "idle"}));
    mcp.tree().has("| Bill 32 |").lacks("not read");

    mcp.click("button 'Edit'");
    eventually("the redraw", || {
        mcp.tree().text.contains("| Shop Two | (not read) |").then_some(())
    });
    mcp.read("table", "1:40").has("| Shop 1 |").has("| Shop 40 | (not read) |").has("refresh");
    mcp.find("cell 'Bill 32'").starts("0 matches").has("not all searched");
    mcp.call("read", json!({"target": "table", "search": "Bill 340"}))
        .starts("0 matches")
        .has("not searched");

    mcp.click("button 'Refresh'");
    mcp.click("cell 'Bill 82'").lacks("not read");
    app.logs("selected Bill 82");
}

#[test]
fn an_app_that_is_known_to_edit_silently_is_not_trusted_where_it_cannot_be_seen() {
    let desk = TestDesktop::start();
    let app = desk.python("gtk_ledger.py", &["homebank"]);
    let mut mcp = desk.mcp_on(&app, "cell 'Bill 32'");
    mcp.click("cell 'Shop 2'");
    mcp.click("button 'Annotate'");
    mcp.click("button 'OK'");
    mcp.read("table", "C2").has("| (not read) |");
    mcp.read("table", "C3").has("| Due |");
    mcp.click("button 'Refresh'");
    mcp.read("table", "C2").has("| Paid |");
}

#[test]
fn gtk3_lists_the_tabs_that_do_not_fit_and_no_value_of_another_row() {
    let desk = TestDesktop::start();
    let app = desk.python("gtk_crowded.py", &[]);
    let mut mcp = desk.mcp_on(&app, "cell 'Font'");
    mcp.tree().has("| Wrap | (not read) |").lacks("Mono").lacks("Page 12");
    mcp.find("tab").starts("12 matches");
    mcp.click("tab 'Letter 12'").has("Page 12");
    app.logs("tab 12");
}

#[test]
fn gtk3_toggles_a_cell_and_says_that_a_popovers_check_is_not_read() {
    let desk = TestDesktop::start();
    let app = desk.python("gtk_toggles.py", &[]);
    let mut mcp = desk.mcp_on(&app, "cell 'Export'");
    mcp.set("row:has('Spelling') checkbox", true).starts("verified: ");
    mcp.set("row:has('Export') checkbox", false).starts("verified: ");
    assert_eq!(app.logs("Export False"), ["Spelling True", "Export False"]);

    mcp.call("click", json!({"target": "'Options'", "expect": "'Wrap'"}))
        .has("(not read: checked or not)");
    mcp.set("'Wrap'", true).starts("error unsupported: ");
    mcp.click("'Wrap'").starts("sent: ");
    assert_eq!(app.logs("Wrap clicked").len(), 1);
}

fn a_long_text_is_searched_and_selected_in(toolkit: Toolkit) {
    let (mut mcp, app, _desk) = work(toolkit, 3);
    let story = "textbox[multiline]";
    let found = mcp.call("read", json!({"target": story, "search": "LINE 9876 of  the STÖRY"}));
    let range = found
        .starts("1 match")
        .text
        .split_once("characters ")
        .unwrap()
        .1
        .split_once(": ")
        .unwrap()
        .0
        .to_owned();
    mcp.read(story, &range).has(": \"Line 9876 of the störy\"").has("caret after character 0");
    let mut select = |text: &str| {
        mcp.call("perform", json!({"target": story, "action": "select_text", "text": text}))
    };
    select("Line 987").starts("error ambiguous: ").has("11 times");
    select("Line 0").starts("error not_found: ");
    select("Line 9876 of the störy").starts("verified: ").has(&range);
    app.logs("selected Line 9876 of the störy");
    mcp.call("type", json!({"target": story, "text": "Gone"})).starts("changed: ");
    mcp.call("read", json!({"target": story, "search": "störy. Gone. Line 9877"}))
        .starts("1 match");
    mcp.call("scroll", json!({"target": story, "direction": "up", "pages": 2}))
        .starts("changed: ")
        .has("~ scrollbar");
}

fn a_click_on_the_selected_row_takes_the_focus_from_a_field(toolkit: Toolkit) {
    let (mut mcp, app, _desk) = work(toolkit, 3);
    let row = "row:has(cell 'No. 2')";
    mcp.click(row).starts("verified: ");
    app.logs("row No. 2");
    mcp.click(row).has("nothing was sent");
    mcp.set("textbox 'Title'", "Report").starts("verified: ");
    mcp.call("type", json!({"text": "s"})).starts("verified: textbox \"Title\" = \"Reports\"");
    app.logs("title Reports");
    mcp.click(row).starts("verified: ").lacks("nothing was sent");
    mcp.call("key", json!({"keys": "Down"}));
    app.logs("row No. 3");
    // GTK 3 opens a search field.
    if toolkit != Toolkit::Gtk3 {
        let steps = json!([{"tool": "type", "text": "zz", "timeout_ms": 1000}]);
        mcp.call("run", json!({"steps": steps})).starts("error").has("no field has the focus");
    }
}
