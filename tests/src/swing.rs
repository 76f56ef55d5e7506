//! The job on a Swing form: a formatted field, a combo box, a table and a file dialog.

use serde_json::json;

use crate::{Mcp, TestDesktop, eventually};

/// These make Java start sooner on a small machine.
pub const JAVA_FLAGS: [&str; 2] = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];

pub fn source() -> String {
    TestDesktop::fixture("swing/Order.java").display().to_string()
}

/// Installs the form as an app with a desktop entry, and returns the path that the job saves to.
pub fn prepare(desk: &TestDesktop) -> String {
    let command = format!("java {} {}", JAVA_FLAGS.join(" "), source());
    let entry = format!("[Desktop Entry]\nType=Application\nName=Orders\nExec={command}\n");
    desk.write(".local/share/applications/orders.desktop", &entry);
    desk.0.home().join("order.txt").display().to_string()
}

pub fn fill_and_save(mcp: &mut Mcp, file: &str) {
    mcp.call("open", json!({"what": "Orders", "timeout_ms": 120_000}))
        .starts("changed: opened")
        .has("combobox \"Colour\" = \"Red\"")
        .has("| Part | Count | Packed | Size |");
    mcp.set("textbox 'Price'", "1204.5").starts("verified: ");
    mcp.set("combobox 'Colour'", "Blue").starts("verified: ");
    mcp.call("set", json!({"target": "table", "range": "A2", "value": "Bolt\t40\ttrue\tLarge"}))
        .starts("verified: ");
    mcp.menu("File > Save As").starts("changed: ").has("+ dialog \"Save\"");
    mcp.call("choose_file", json!({"path": file})).starts("changed: ").has("which closed");
}

pub fn check(file: &str) {
    let saved = eventually("the order", || {
        std::fs::read_to_string(file).ok().filter(|saved| saved.ends_with('\n'))
    });
    let parts = "[Part 1, 1, false, Small], [Bolt, 40, true, Large], [Part 3, 3, false, Small]";
    assert_eq!(saved, format!("|1204.5|Blue|1|[{parts}]\n"));
}
