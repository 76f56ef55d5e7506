//! LibreOffice, beyond the jobs.

use a11y_tests::{TestDesktop, office};
use serde_json::json;

#[test]
fn a_sheet_is_searched_scrolled_and_truthfully_written() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[("UseSystemFileDialog", "false")]);
    let mut mcp = desk.mcp();
    mcp.open(&office::sheet(&desk, 600), &[])
        .has("| 1 | 1 | Customer 1 | 3 |")
        .has("nothing past row 60");
    mcp.find("cell 'Customer 555'").starts("0 matches").has("read it with search");
    mcp.call("read", json!({"target": "table", "search": "Customer 555"}))
        .starts("1 match")
        .has("B555: ")
        .has("not searched: columns from D");
    mcp.menu("View > Freeze Cells > Freeze First Row");
    mcp.tree().has("nothing past row 600");
    mcp.menu("View > Freeze Rows and Columns");
    mcp.call("scroll", json!({"row": 400})).starts("verified: row | 400 | 400 |");
    mcp.call("scroll", json!({})).starts("changed: ");

    let mut set = |range: &str, value: &str| {
        mcp.call("set", json!({"target": "table", "range": range, "value": value}))
    };
    set("E1", "007").starts("error mismatch: ").has("read back \"7\"");
    set("E1", "'007\t50%\t=if(a1>0; \"a:b\"; 2)\t2027-03-09")
        .starts("verified: ")
        .lacks("~ |")
        .has("| 007 | 50% | a:b | 2027-03-09 |");
    set("C2", "=A2*3").starts("verified: ").has("1 formula");
    // Repeatedly writing valid and invalid formulas to a cell must never crash Calc.
    for n in 2..5 {
        set("D1", &format!("=SUM(A2:A{n}")).starts("error mismatch: ");
        set("D1", &format!("={n}/0")).starts("verified: ").has("(not read: error or empty)");
    }
    set("I1", "'42").starts("verified: ");
    set("I1", "42").starts("verified: ").lacks("nothing was sent");
    set("B2", "").starts("verified: ");
    mcp.read("table", "C1:D1").has("| 1 | 3 | (not read: error or empty) |");
    mcp.call("read", json!({"target": "table", "range": "1:2", "search": "#DIV"}))
        .has("not searched: 1 cell from D1 on");
    mcp.read("table", "A2:C2").has("| 2 | 2 |  | 6 |").has("formulas: C2 \"=A2*3\"");

    mcp.call("scroll", json!({"row": 1}));
    mcp.click("cell 'Customer 3'");
    mcp.call("key", json!({"keys": "Delete"})).has("~ | 3 | 3 |  | 9 |");

    // The pointer must land on the intended cell, which Delete then empties.
    mcp.call("click", json!({"target": "cell 'Customer 7'", "button": "left"})).lacks("error");
    mcp.call("key", json!({"keys": "Delete"})).has("~ | 7 | 7 |  | 21 |");
    mcp.call("menu", json!({"target": "cell 'Customer 9'", "path": "Nothing"}))
        .starts("error not_found: ")
        .has("\"Copy\"");
    mcp.call("type", json!({"text": "=1+"}));
    mcp.call("set", json!({"target": "table", "range": "A1", "value": "x"}))
        .starts("error blocked: ")
        .has("being edited");
    mcp.call("key", json!({"keys": "Escape"}));

    let file = desk.0.home().join("copy.fods");
    mcp.menu("File > Save As").has("File name");
    mcp.call("choose_file", json!({"path": file})).has("which closed");
    let xml = office::saved_with(&desk, file.to_str().unwrap(), "of:=[.A2]*3");
    assert!(xml.contains(">007<") && xml.contains(">Customer 9<") && !xml.contains(">Customer 2<"));
    assert!(xml.contains(">Customer 6<") && !xml.contains(">Customer 7<"));
}

#[test]
fn a_document_is_read_past_the_view_with_its_links() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[]);
    let (mut mcp, file) = (desk.mcp(), office::report(&desk));
    mcp.open(&file, &[])
        .has("text \"Paragraph 1. See\"")
        .has("link \"the terms\"")
        .has("text \"Paragraph 2. Lorem")
        .has("| Left |  | Right |");
    // A flow records the second name if the app was too busy to report its own.
    for window in ["app=soffice", "app=libreoffice"] {
        mcp.call("wait", json!({"window": window, "target": "link"})).starts("present");
    }
    mcp.call("read", json!({"target": "link"})).has("url: \"http://localhost/terms\"");
    mcp.find("text[name*=heron]").starts("0 matches").has("read it with search");
    mcp.read("document", "1:33")
        .has("\"Paragraph 1. See the terms first.\"")
        .has("caret after character 0");
    mcp.call("read", json!({"target": "document", "search": "Paragraph"}))
        .starts("750 matches")
        .has("scrolled back");
    mcp.call("scroll", json!({"pages": 3})).starts("changed: ").lacks("Paragraph 1.");
    mcp.call(
        "perform",
        json!({"target": "document", "action": "select_text", "text": "Paragraph 700."}),
    )
    .starts("verified: ");
    mcp.call("type", json!({"text": "Größe"})).has("Größe Lorem");
    mcp.call("type", json!({"text": " 😀😀 old.", "paste": true})).has("😀😀 old. Lorem");
    mcp.call("perform", json!({"target": "document", "action": "select_text", "text": "old."}))
        .starts("verified: ");
    mcp.call("type", json!({"text": "new,"})).has("😀😀 new, Lorem");
    mcp.menu("Format > Paragraph").has("+ dialog \"Paragraph\"");
    mcp.set("spinbutton 'Before text'", 2).starts("verified: ").has("2.00");
    mcp.set("group 'Line Spacing' combobox", "Double").starts("sent: ");
    mcp.click("button 'OK'").has("- dialog");
    mcp.menu("File > Save");
    let xml = office::saved_with(&desk, &file, "Größe");
    assert!(xml.contains(r#"fo:margin-left="2in""#) && xml.contains(r#"fo:line-height="200%""#));
    assert!(!xml.contains("Paragraph 700."));
}
