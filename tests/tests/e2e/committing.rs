//! `verified` must mean that the app's model has the value, however the app commits it.

use a11y_tests::{App, Mcp, TestDesktop, Toolkit};
use serde_json::json;

use crate::{for_each, on_every_toolkit};

on_every_toolkit!(the_model_takes_what_is_set_or_typed, typing_stops_where_the_focus_leaves);
for_each!(Toolkit [qt5 Qt5, qt6 Qt6]: qt_gets_the_signals_of_a_person, qt_items_are_set_as_a_person_would);

fn open(toolkit: Toolkit) -> (Mcp, App, TestDesktop) {
    let desk = TestDesktop::start();
    let app = match toolkit {
        Toolkit::Chromium => desk.browser("web_committing.html"),
        _ => desk.python("committing.py", &[&format!("{toolkit:?}").to_lowercase()]),
    };
    (desk.mcp_on(&app, "button 'Save'"), app, desk)
}

/// Clicks Save, and returns everything the app has logged up to that click.
fn saved(mcp: &mut Mcp, app: &App, memo: &str) -> Vec<String> {
    mcp.click("button 'Save'");
    app.logs(&format!("saved {memo}"))
}

fn the_model_takes_what_is_set_or_typed(toolkit: Toolkit) {
    let (mut mcp, app, _desk) = open(toolkit);
    for (field, value) in [("Memo", "rent"), ("Payee", "Ada"), ("Amount", "42"), ("Memo", "gas")] {
        mcp.set(&format!("'{field}'"), value).starts("verified: ");
        app.logs(&format!("{} {value}", field.to_lowercase()));
    }
    // The field has the focus again, with the caret at its end.
    mcp.call("type", json!({"text": " bill"})).starts("verified: ");
    saved(&mut mcp, &app, "gas bill");
}

fn typing_stops_where_the_focus_leaves(toolkit: Toolkit) {
    let (mut mcp, app, _desk) = open(toolkit);
    mcp.call("type", json!({"target": "'Code'", "text": "12345"}))
        .starts("error occluded: the focus left textbox \"Code\"")
        .has("for textbox \"Chat\"")
        .has("after 2 of 5 characters");
    assert!(!saved(&mut mcp, &app, "").iter().any(|line| line.starts_with("chat")));
}

fn qt_gets_the_signals_of_a_person(toolkit: Toolkit) {
    let (mut mcp, app, desk) = open(toolkit);
    for (target, value, logged) in [
        ("'Paid'", "true", "paid True"),
        ("'Bold'", "true", "bold True"),
        ("combobox:nth(1)", "Oslo", "city Oslo"),
    ] {
        mcp.set(target, value).starts("verified: ");
        app.logs(logged);
    }
    mcp.click("'Paid'").starts("changed: ");
    app.logs("paid False");
    mcp.set("'Digits'", "12ab").starts("error mismatch: ");

    let mut background = desk.mcp_with(&["--background-only"]);
    for (target, value) in [("'Memo'", "rent"), ("'Paid'", "true")] {
        background
            .call("set", json!({"target": target, "value": value, "window": app.window()}))
            .starts("sent: ")
            .has("background-only");
    }
}

#[test]
fn a_page_gets_a_choice_and_no_more_than_was_asked() {
    let (mut mcp, app, _desk) = open(Toolkit::Chromium);
    mcp.set("'City'", "oslo").starts("verified: ");
    app.logs("city Oslo");
    mcp.set("'City'", "Narnia").starts("error mismatch: ");
    mcp.set("'Fruit'", "Cherry").starts("verified: ");
    app.logs("fruit Cherry");
    mcp.set("option 'Red'", true).starts("verified: ").has("nothing was sent");
    mcp.set("'Message'", "one\ntwo").starts("verified: ");
    assert_eq!(saved(&mut mcp, &app, ""), [r#"message "one\ntwo""#, "saved "]);
}

fn qt_items_are_set_as_a_person_would(toolkit: Toolkit) {
    let (mut mcp, app, _desk) = open(toolkit);
    let mut write =
        |range| mcp.call("set", json!({"target": "table", "range": range, "value": "true"}));
    write("B1").starts("error unsupported: ").has("no choices");
    write("C1").starts("verified: ");
    assert_eq!(app.logs("key True"), ["key True"]);
    write("A1").starts("verified: ");
    assert_eq!(app.logs("cell true"), ["cell true"]);
    // Before Qt 6.8, an item does not report that it has a check box.
    let reply = mcp.set("option 'Wash'", true);
    if !reply.text.starts_with("verified: ") {
        reply.starts("changed: ").has("set it to checked");
        mcp.set("option 'Wash'", "checked").starts("verified: ");
    }
    app.logs("wash True");
}

#[test]
fn a_pages_lists_are_read_and_set_truly() {
    let (mut mcp, app, _desk) = open(Toolkit::Chromium);
    for (option, value, logged) in [("S", true, "S"), ("L", true, "S,L"), ("S", false, "L")] {
        mcp.set(&format!("option '{option}'"), value).starts("verified: ");
        app.logs(&format!("sizes {logged}"));
    }
    mcp.set("'Letter'", "F").starts("verified: ");
    assert_eq!(app.logs("letter F"), ["letter F"]);
    mcp.set("'Unit'", "oz").starts("verified: ");
    mcp.click("'Reset'").has("combobox \"Unit\" = \"lb\"");
    mcp.set("'Unit'", "lb").has("nothing was sent");
    assert_eq!(saved(&mut mcp, &app, ""), ["unit oz", "saved "]);
    for row in 1..=3 {
        mcp.read("'Reused'", &format!("{row}:{row}")).has(&format!("| R{row} |"));
    }
}

#[test]
fn a_crash_fails_a_run_with_its_status_and_last_output() {
    let desk = TestDesktop::start();
    let arguments = json!([TestDesktop::fixture("committing.py"), "qt6"]);
    let open =
        json!({"tool": "open", "what": "/usr/bin/python3", "args": arguments, "confirm": true});
    let steps = json!([open, {"tool": "click", "target": "button 'Pay'", "may_exit": true}]);
    let call = json!({"steps": steps});
    for reply in
        [desk.mcp().call("run", call.clone()), desk.cli("me", &["call", "run", &call.to_string()])]
    {
        reply
            .starts("error ")
            .has("has crashed, with exit status: 3")
            .has("FATAL: database is locked");
    }
}
