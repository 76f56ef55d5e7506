//! PDF viewers.

use a11y_tests::{TestDesktop, pdf};
use serde_json::json;

#[test]
fn evince_gives_every_page_as_text_and_says_which_have_none() {
    let desk = TestDesktop::start();
    let mut mcp = desk.mcp();
    mcp.open("evince", &[&pdf::figures(&desk, &[7, 8])])
        .has("text \"Sales by region\"")
        .has("| South | 730.25 |  | 815.00 |")
        .has("not read: what is scrolled out of view")
        .lacks("heron");
    mcp.call("read", json!({"target": "document"}))
        .has(&format!("\\n{}\\n", pdf::FIGURES.escape_default()))
        .has("Note 6 has nothing to add.\\n(page 7 not read: ")
        .has(pdf::CLOSING);
    let mut search = |text| mcp.call("read", json!({"target": "document", "search": text}));
    search("purple heron").starts("1 match");
    search("zebra").starts("0 matches").has("not all searched: group \"Pages 7 to 8\"");
}
