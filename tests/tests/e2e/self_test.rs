//! `a11y doctor --self-test`.

use a11y_tests::TestDesktop;
use serde_json::json;

#[test]
fn it_passes_and_leaves_the_editor_and_the_clipboard_as_they_were() {
    let desk = TestDesktop::start();
    let (mut mcp, own) = (desk.mcp(), desk.write("own.txt", "The quick brown fox is mine"));
    mcp.open("mousepad", &[&own]).starts("changed: ");
    mcp.call("type", json!({"text": "Unsaved. "})).starts("verified: ");
    mcp.call("clipboard", json!({"text": "kept"})).starts("verified: ");
    let output = desk.shell(&["doctor", "--self-test"]);
    let table = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && table.matches("| ok ").count() == 14, "{table}");
    assert!(!table.contains("kept") && !table.contains("own.txt"), "{table}");
    assert_eq!(std::fs::read_to_string(own).unwrap(), "The quick brown fox is mine");
    assert_eq!(crate::gestures::clipboard(&desk, "UTF8_STRING"), b"kept");
    mcp.tree().has("\"Unsaved. The quick brown fox is mine\"").lacks("first-").lacks("second-");
}

#[test]
fn it_sends_nothing_to_an_app_that_does_not_show_its_file() {
    let desk = TestDesktop::start();
    for (editor, seen) in
        [("gtk3-widget-factory", "not_found: "), ("no-such-editor", "name an editor")]
    {
        let output = desk.shell(&["doctor", "--self-test", editor]);
        let table = String::from_utf8(output.stdout).unwrap();
        let last = table.lines().last().unwrap();
        assert!(
            output.status.code() == Some(1) && last.starts_with("| open        | FAIL "),
            "{table}"
        );
        assert!(last.contains(seen) || last.contains("timeout: "), "{table}");
    }
}
