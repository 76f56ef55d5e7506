//! Commands that change only a text's format, and keys that reach no text.

use a11y_tests::{TestDesktop, Toolkit};
use serde_json::json;

crate::for_each!(Toolkit [gtk3 Gtk3, qt6 Qt6]: lost_keys_fail_a_run_and_a_new_format_is_a_change);

fn lost_keys_fail_a_run_and_a_new_format_is_a_change(toolkit: Toolkit) {
    let desk = TestDesktop::start();
    let app = desk.python("rich_text.py", &[if toolkit == Toolkit::Gtk3 { "gtk" } else { "qt" }]);
    let mut mcp = desk.mcp_on(&app, "button 'Bold'[focused]");
    mcp.call("type", json!({"text": "lost"})).starts("unchanged").has("no field has the focus");
    let steps = json!([{"tool": "type", "text": "lost"}, {"tool": "click", "target": "button"}]);
    mcp.call("run", json!({"steps": steps})).starts("error").has("no field has the focus");

    mcp.call("perform", json!({"target": "textbox", "action": "select_text", "text": "Agenda"}))
        .starts("verified");
    mcp.click("button 'Bold'").starts("changed").has("the selected text now has");
    assert_eq!(app.logs("bold"), ["bold"]);
}
