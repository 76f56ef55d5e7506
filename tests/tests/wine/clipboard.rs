//! The clipboard.

use serde_json::json;

use crate::Bench;

#[test]
fn the_app_pastes_what_was_written_and_what_it_copies_is_read() {
    let mut bench = Bench::open();
    assert!(bench.shell(&["clipboard", "Grüße\n😀"]).1.starts_with("verified: "));
    bench.key("Cmd+V");
    bench.app.logs(r#"text "Grüße\r\n😀""#);
    bench.key("Cmd+Home Shift+End Cmd+C");
    bench.mcp.call("clipboard", json!({})).starts("the clipboard holds 5 characters: \"Grüße\"");
}
