//! The clipboard.

use serde_json::json;

use crate::Harness;

#[test]
fn the_app_pastes_what_was_written_and_what_it_copies_is_read() {
    let mut harness = Harness::open();
    assert!(harness.shell(&["clipboard", "Grüße\n😀"]).1.starts_with("verified: "));
    harness.key("Cmd+V");
    harness.app.logs(r#"text "Grüße\r\n😀""#);
    harness.key("Cmd+Home Shift+End Cmd+C");
    harness.mcp.call("clipboard", json!({})).starts("the clipboard holds 5 characters: \"Grüße\"");
}
