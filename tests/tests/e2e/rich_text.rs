//! Commands that change only a text's format, and keys that reach no text.

use a11y_tests::{App, Mcp, TestDesktop, Toolkit};
use serde_json::json;

crate::for_each!(Toolkit [gtk3 Gtk3, qt6 Qt6]:
    lost_keys_fail_a_run_and_a_new_format_is_a_change,
    text_that_is_lost_before_a_tab_is_a_mismatch
);

fn open(toolkit: Toolkit) -> (Mcp, App, TestDesktop) {
    let desk = TestDesktop::start();
    let app = desk.python("rich_text.py", &[if toolkit == Toolkit::Gtk3 { "gtk" } else { "qt" }]);
    (desk.mcp_on(&app, "button 'Bold'[focused]"), app, desk)
}

fn lost_keys_fail_a_run_and_a_new_format_is_a_change(toolkit: Toolkit) {
    let (mut mcp, app, _desk) = open(toolkit);
    mcp.call("type", json!({"text": "lost"})).starts("unchanged").has("no field has the focus");
    let steps = json!([{"tool": "type", "text": "lost"}, {"tool": "click", "target": "button"}]);
    mcp.call("run", json!({"steps": steps})).starts("error").has("no field has the focus");

    mcp.call("perform", json!({"target": "textbox", "action": "select_text", "text": "Agenda"}))
        .starts("verified");
    mcp.click("button 'Bold'").starts("changed").has("the selected text now has");
    assert_eq!(app.logs("bold"), ["bold"]);
}

fn text_that_is_lost_before_a_tab_is_a_mismatch(toolkit: Toolkit) {
    let (mut mcp, app, _desk) = open(toolkit);
    mcp.call("type", json!({"text": "lost\t"})).starts("error mismatch").has("no field had the");
    mcp.call("type", json!({"text": "!"})).starts("verified");
    assert_eq!(app.logs("edited"), ["edited"]);
}
