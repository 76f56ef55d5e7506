//! `verified` means that the app's model has the value, however the app takes it.

use a11y_tests::{App, Desk, Mcp, Toolkit};
use serde_json::json;

use crate::{for_each, on_every_toolkit};

on_every_toolkit!(the_model_takes_what_is_set_or_typed, typing_stops_where_the_focus_leaves);
for_each!(Toolkit [qt5 Qt5, qt6 Qt6]: qt_gets_the_signals_of_a_person);

fn open(toolkit: Toolkit) -> (Mcp, App, Desk) {
    let desk = Desk::start();
    let app = match toolkit {
        Toolkit::Chromium => desk.browser("web_committing.html", true),
        _ => desk.python("committing.py", &[&format!("{toolkit:?}").to_lowercase()]),
    };
    (desk.mcp_on(&app, "button 'Save'"), app, desk)
}

/// What the app has logged since it was last asked, up to a click on Save.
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
        ("combobox", "Oslo", "city Oslo"),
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
