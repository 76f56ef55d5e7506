//! Calc.

use a11y_tests::{Mcp, TestDesktop, office};
use serde_json::json;

#[test]
fn a_sheet_is_searched_scrolled_and_truthfully_written() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[("Office.Common/Misc", "UseSystemFileDialog", "false")]);
    let mut mcp = desk.mcp();
    mcp.open(&office::sheet(&desk, 600), &[])
        .has("| 1 | 1 | Customer 1 | 3 |")
        .has("nothing past row 60");
    mcp.find("cell 'Customer 555'").starts("0 matches").has("read it with search");
    mcp.call("read", json!({"target": "table", "search": "Customer 555"}))
        .starts("1 match")
        .has("B555: ")
        .lacks("not searched");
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
        .has("| 007 | 50.00% | a:b | 2027-03-09 |");
    set("C2", "=A2*3").starts("verified: ").has("1 formula");
    // Repeatedly writing valid and invalid formulas to a cell must never crash Calc.
    for n in 2..5 {
        set("D1", &format!("=SUM(A2:A{n}")).starts("error mismatch: ");
        set("D1", &format!("={n}/0")).starts("verified: ").has("| 1 | #DIV/0! |");
    }
    set("I1", "'42").starts("verified: ");
    set("I1", "42").starts("verified: ").lacks("nothing was sent");
    set("B2", "").starts("verified: ");
    mcp.read("table", "C1:D1").has("| 1 | 3 | #DIV/0! |");
    mcp.call("read", json!({"target": "table", "range": "1:2", "search": "#DIV"}))
        .starts("1 match")
        .has("D1: ");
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
fn a_sheet_reads_as_it_shows_and_a_block_is_one_undo_step() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[]);
    let (mut mcp, file) = (desk.mcp(), office::formatted_sheet(&desk));
    mcp.open(&file, &[])
        .has("| D | E (hidden) | F |")
        .has("… 1 hidden row: ")
        .has("… 481 hidden rows: ")
        .has("| 501 |  | Item 501 |")
        .lacks("Item 5 ");
    mcp.call("clipboard", json!({"text": "mine"})).starts("verified: ");
    let select = |mcp: &mut Mcp, range: &str| {
        mcp.call("perform", json!({"target": "table", "action": "select", "range": range}))
            .starts("verified: selected ");
    };
    // Each read must leave the selection as it was, or Italic would go to other cells.
    for selected in ["C8:C9", "B502:F600", "K1:K5000"] {
        select(&mut mcp, selected);
        mcp.read("table", "B3:F7")
            .has("| 3 | Item 3 | 3 | $729.38 | x | $732.38 | [")
            .has("| 4 | Item 4 | 4 | $972.50 | x | #DIV/0! | [")
            .has("| 5 | Item 5 | 5 | $1,215.63 | x | $1,220.63 | hidden [")
            .has("| 6 | Item 6 | 6 | $1,458.75 | x |  | [")
            .has("| $1,708.88 | hidden [")
            .has("F7 \"=SUM(C7:D7)*IF(C7>1,1,2)\"")
            .lacks("not read");
        mcp.menu("Format > Text > Italic").has("chose");
    }
    mcp.call("read", json!({"target": "table", "range": "B2:D9", "format": true}))
        .has("format of B2:D2: ")
        .has("bold background=#ffff00")
        .has("number=\"[$$-409]#,##0.00\"")
        .has("format of C8:C9: ")
        .lacks("not read");
    for (wanted, hit) in [("div/0", "F4: "), ("$1,215", "D5: "), ("145875", "D600: ")] {
        mcp.call("read", json!({"target": "table", "search": wanted})).starts("1 match").has(hit);
    }
    let mut watcher = desk.mcp_with(&["--read-only"]);
    watcher
        .call("read", json!({"target": "table", "window": "soffice", "range": "D4:F4"}))
        .has("| 4 | 972.5 | x | (not read: error or empty) |")
        .has("… not read: what 2 cells listed as stored would show");

    let set = |mcp: &mut Mcp, range: &str, value: &str| {
        mcp.call("set", json!({"target": "table", "range": range, "value": value}))
    };
    set(&mut mcp, "B4", "a\nb").starts("error confirmation_required: ").has("1 cell from B5 on");

    set(&mut mcp, "H2", "a\tb").starts("error unsupported: ").has("I2 is merged into H2");
    mcp.call("set", json!({"target": "table", "range": "B7", "value": "unseen", "confirm": true}))
        .starts("verified: ")
        .has("| 7 | unseen | hidden");
    set(&mut mcp, "H10", "1,204.50\t$5\t17:30\n\"q\" teh\t\t=SUM(C3:C4)\n€5\t'007\tMar 9, 2027")
        .starts("verified: ")
        .has("| $5.00 |")
        .has("the app took as text, not as a number: H12)");
    set(&mut mcp, "A1", "03/04/2026").starts("error mismatch: ").has("swapped");
    set(&mut mcp, "H13", "$7").starts("verified: ");
    set(&mut mcp, "B14", "gone\t1\t2\ngone\t\t4").starts("verified: ");
    mcp.call("key", json!({"keys": "Ctrl+Z"}))
        .has("| 14 |  | Item 14 | 14 |")
        .has("| 15 |  | Item 15 | 15 |");
    mcp.call("perform", json!({"target": "table", "action": "select", "range": "H16:I16"}))
        .starts("verified: ");
    mcp.call("type", json!({"text": "=C3:D3"}));
    mcp.call("key", json!({"keys": "Ctrl+Shift+Enter"}));
    set(&mut mcp, "I16", "9").starts("error read_only: ").has("array formula");
    mcp.call("clipboard", json!({})).has("mine");
    mcp.call("key", json!({"keys": "Ctrl+C"}));
    mcp.call("key", json!({"keys": "Ctrl+C"})).lacks("still be working");

    mcp.menu("File > Save").has("chose");
    let xml = office::saved_with(&desk, &file, ">unseen<");
    for stored in [
        r#"office:value="1204.5""#,
        r#"office:currency="USD" office:value="5""#,
        r#"time-value="PT17H30M00S""#,
        r#"date-value="2027-03-09""#,
        "of:=SUM([.C3:.C4])",
        ">&quot;q&quot; teh<",
        ">007<",
        ">Item 4<",
        ">Item 15<",
    ] {
        assert!(xml.contains(stored), "{stored}");
    }
    assert!(!xml.contains(">gone<"));
    let styles = xml.split("<style:style ").filter(|style| {
        style.split("</style:style>").next().unwrap().contains(r#"fo:font-style="italic""#)
    });
    let italic: Vec<_> = styles
        .map(|style| format!("table:style-name=\"{}\"", style.split('"').nth(1).unwrap()))
        .collect();
    let body = xml.split_once("<office:body>").unwrap().1;
    let is_italic = |content: &str| {
        let cell = body[..body.find(content).unwrap()].rsplit("<table:table-cell").next().unwrap();
        italic.iter().any(|style| cell.contains(style))
    };
    assert_eq!(
        [">8<", ">9<", ">Item 600<", ">Item 3<", ">10<"].map(is_italic),
        [true, true, true, false, false]
    );
}

/// Writes a workbook whose first sheet has a merged cell in A2:A4 that covers a value, another in
/// A60:A400, a text that starts with a space, and formulas that refer to the second sheet.
fn workbook(desk: &TestDesktop) -> String {
    let text = |text: &str| format!("<table:table-cell><text:p>{text}</text:p></table:table-cell>");
    let formula = |span: &str, formula: &str| {
        format!(r#"<table:table-cell {span} table:formula="of:={formula}"/>"#)
    };
    let merged = |rows: usize| format!(r#"<table:table-cell table:number-rows-spanned="{rows}"/>"#);
    let covered = "<table:covered-table-cell><text:p>under</text:p></table:covered-table-cell>";
    let array = r#"table:number-matrix-columns-spanned="1" table:number-matrix-rows-spanned="3""#;
    let row = |cells: &[String]| format!("<table:table-row>{}</table:table-row>", cells.concat());
    let rows = [
        row(&["Group", "Note", "Sum", "Share"].map(text)),
        row(&[
            merged(3),
            text("<text:s/>lead"),
            formula("", "SUM([$Data.A1:.A3])"),
            formula(array, "1/[$Data.A1:.A3]"),
        ]),
        row(&[covered.into(), text("Old"), formula("", "SUM([.D2:.D2])+[$Data.A1]")]),
        r#"<table:table-row table:number-rows-repeated="56"><table:table-cell/></table:table-row>"#
            .into(),
        row(&[merged(341)]),
    ];
    let data = ["2", "0", "4"].map(|number| row(&[formula("", number)]));
    let table = |name: &str, rows: &[String]| {
        format!(
            r#"<table:table table:name="{name}"><table:table-column table:number-columns-repeated="9"/>{}</table:table>"#,
            rows.concat()
        )
    };
    let body = table("Main", &rows) + &table("Data", &data);
    desk.write("book.fods", &office::document("spreadsheet", "", &body))
}

#[test]
fn frozen_panes_are_one_sheet_and_a_merge_hides_nothing() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[]);
    let (mut mcp, file) = (desk.mcp(), workbook(&desk));
    mcp.open(&file, &[]);
    mcp.click("cell 'lead'");
    mcp.menu("View > Freeze Rows and Columns");
    let set = |mcp: &mut Mcp, range: &str, value: &str| {
        mcp.call("set", json!({"target": "table", "range": range, "value": value}))
    };
    let part = mcp.read("table", "A2:D3");
    part.has("| 3 | under [hidden by a merge] | Old | 2.5 | #DIV/0! |")
        .has("C2 \"=SUM($Data.A1:A3)\"")
        .has("D3 \"{=1/$Data.A1:A3}\"")
        .lacks("''");
    // A read must leave the keyboard in the search field, or the text would go into a cell.
    mcp.call("key", json!({"keys": "Ctrl+F", "expect": "toolbar 'Find'", "timeout_ms": 30_000}))
        .starts("verified: ");
    mcp.read("table", "C2").has("| 2 | 6 |");
    mcp.call("type", json!({"text": "gone"}));
    mcp.call("key", json!({"keys": "Enter Escape"}));
    set(&mut mcp, "A4", "gone").starts("error unsupported: A4 is merged into A2");
    set(&mut mcp, "A300", "gone\t1").starts("error unsupported: ");
    set(&mut mcp, "A1", "Team").starts("verified: ");
    set(&mut mcp, "B4", "=1+2").starts("verified: ");
    set(&mut mcp, "F1", "=SUM(Data!A1:A3)").starts("error mismatch: ").has("| 1 | #NAME? |");
    set(&mut mcp, "AZ200", "far").starts("verified: ");
    mcp.tree().has("| 1 | Team |").has("| far |");
    mcp.call("click", json!({"target": "cell 'Team'", "button": "left"})).lacks("error");
    mcp.call("key", json!({"keys": "Delete"})).starts("changed: ");
    mcp.click("tab 'Data'");
    mcp.click("tab 'Main'");
    mcp.call("scroll", json!({"target": "table", "row": 3})).has("| 1 |  |");

    mcp.menu("File > Save").has("chose");
    let xml = office::saved_with(&desk, &file, ">far<");
    assert!(xml.contains("of:=1+2") && !xml.contains(">Team<") && !xml.contains(">gone<"));
}

#[test]
fn a_decimal_point_is_one_whatever_the_language() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[("Setup/L10N", "ooSetupSystemLocale", "de-DE")]);
    let (mut mcp, file) = (desk.mcp(), office::sheet(&desk, 2));
    mcp.open(&file, &[]);
    let mut set = |range: &str, value: &str| {
        mcp.call("set", json!({"target": "table", "range": range, "value": value}))
    };
    set("A4", "2.5\t1.204\t1.204,50").starts("verified: ").has("| 4 | 2,5 | 1,204 | 1204,5 |");
    set("A5", "0.5\tgone").starts("verified: ");
    mcp.call("key", json!({"keys": "Ctrl+Z"})).starts("changed: ");
    mcp.menu("File > Save").has("chose");
    let xml = office::saved_with(&desk, &file, r#"office:value="2.5""#);
    assert!(
        xml.contains(r#"office:value="1.204""#)
            && xml.contains(r#"office:value="1204.5""#)
            && !xml.contains(">gone<")
    );
}

#[test]
fn an_empty_cell_that_gains_an_error_is_seen_whoever_edits_it() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[]);
    let mut editor = desk.mcp();
    editor.open(&office::sheet(&desk, 3), &[]).starts("changed: opened");
    let mut reader = desk.mcp();
    let mut errors = |count: usize| {
        a11y_tests::eventually("the cells with errors", || {
            let tree = reader.call("tree", json!({"window": "soffice"})).text;
            (tree.matches("not read: error or empty").count() == count).then_some(())
        });
    };
    errors(0);
    editor
        .call("set", json!({"target": "table", "range": "E2", "value": "=1/0"}))
        .starts("verified");
    errors(1);
    editor.call("key", json!({"keys": "Cmd+Z"}));
    errors(0);
    editor.call("key", json!({"keys": "Cmd+Y"}));
    errors(1);
    editor.call("perform", json!({"target": "table", "action": "select", "range": "E2:E3"}));
    editor.menu("Sheet > Fill Cells > Fill Down");
    errors(2);
}
