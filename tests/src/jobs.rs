//! Whole jobs over MCP, from `open` on, as an agent would do them. Each is checked in the saved file or
//! in the app's or the site's own log, and returns what it cost.

use serde_json::{Value, json};

use crate::office::{self, SENTENCE};
use crate::{Browser, Cost, Desk, Mcp, SITE, Toolkit, eventually};

pub fn mousepad_save_as(desk: &Desk, mcp: &mut Mcp) -> Cost {
    let (file, text) = (desk.write("Brief für Jörg.txt", "old"), "Grüße aus Köln,\nschöne Straße!");
    mcp.open("mousepad", &[]).starts("changed: opened").has("textbox");
    mcp.call("type", json!({"text": text})).starts("verified: ");
    mcp.menu("File > Save As").starts("changed: ").has("+ dialog \"Save As\"");
    let asked = mcp.call("choose_file", json!({"path": file}));
    asked.starts("changed: ").has("already exists");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "old");
    mcp.click(&asked.ref_after("button \"Replace\"")).starts("changed: ");
    let cost = mcp.cost;
    eventually("the file", || {
        (std::fs::read_to_string(&file).unwrap().trim_end() == text).then_some(())
    });
    mcp.call("type", json!({"text": "!", "target": "textbox"})).starts("verified: ");
    cost
}

pub fn calc_invoice(desk: &Desk, mcp: &mut Mcp) -> Cost {
    office::skip_first_run(desk, &[]);
    // Typed as keys, Calc would complete the second of these and correct the third.
    let items =
        ["Widget large", "Widget", "teh 12\" pipe -- i", "Bolt", "Nut", "Washer", "Glue", "Tape"];
    let line = |(row, item): (usize, &str)| format!("{item}\t{row}\t2.50\t=B{row}*C{row}\n");
    let lines: String = (2..).zip(items).map(line).collect();
    let block = format!("Item\tQuantity\tPrice\tAmount\n{lines}Total\t=SUM(B2:B9)\t\t=SUM(D2:D9)");
    let file = desk.0.home().join("invoice.ods");

    mcp.open("LibreOffice Calc", &[]).starts("changed: opened").has("16384 columns, empty");
    mcp.call("set", json!({"target": "table", "range": "A1:D10", "value": block}))
        .starts("verified: ")
        .has("10 formulas");
    mcp.read("table", "A10:D10").has("| 10 | Total | 44 |  | 110 |");
    mcp.menu("File > Save As").has("+ dialog \"Save");
    mcp.call("choose_file", json!({"path": file})).starts("changed: ").has("which closed");
    let xml = office::saved_with(
        desk,
        file.to_str().unwrap(),
        r#"of:=SUM([.D2:.D9])" office:value-type="float" office:value="110""#,
    );
    assert!(xml.contains(">Widget<") && xml.contains(">teh 12&quot; pipe -- i<"), "{xml}");
    mcp.cost
}

pub fn calc_last_rows(desk: &Desk, mcp: &mut Mcp) -> Cost {
    office::skip_first_run(desk, &[]);
    let file = office::sheet(desk, 10_000);
    mcp.open(&file, &[]).starts("changed: opened").has("nothing past row 1000");
    let rows = mcp.read("table", "9990:10000");
    rows.has("| 9990 | 9990 | Customer 9990 | 29970 |")
        .has("| 10000 | 10000 | Customer 10000 | 30000 |")
        .lacks("9989");
    mcp.call("set", json!({"target": "table", "range": "B9995", "value": "Zoë"}))
        .starts("verified: ");
    mcp.menu("File > Save").has("chose");
    let xml = office::saved_with(desk, &file, ">Zoë<");
    assert!(!xml.contains(">Customer 9995<") && xml.matches(">Customer ").count() == 9999);
    mcp.cost
}

pub fn writer_bold(desk: &Desk, mcp: &mut Mcp) -> Cost {
    office::skip_first_run(desk, &[]);
    let file = office::report(desk);
    mcp.open(&file, &[])
        .starts("changed: opened")
        .has("not read: what is scrolled out of view")
        .lacks("heron");
    mcp.call("read", json!({"target": "document", "search": "purple heron"}))
        .starts("1 match")
        .has("Paragraph 300.");
    mcp.call("perform", json!({"target": "document", "action": "select_text", "text": SENTENCE}))
        .starts("verified: ");
    mcp.menu("Format > Text > Bold").has("button \"Bold\" checked");
    mcp.menu("File > Save").has("chose");
    let xml = office::saved_with(desk, &file, &format!(">{SENTENCE}</text:span>"));
    let pages: usize =
        xml.split_once("page-count=\"").unwrap().1.split('"').next().unwrap().parse().unwrap();
    assert!(
        pages >= 50
            && xml.contains("fo:font-weight=\"bold\"")
            && xml.matches("<text:span").count() == 1
    );
    mcp.cost
}

pub fn web_form(desk: &Desk, mcp: &mut Mcp, browser: Browser) -> Cost {
    let site = desk.install(browser);
    let url = format!("{SITE}/order.html");
    mcp.open(&url, &[]).starts("changed: opened").has(&format!("document \"Order\" = \"{url}\""));
    let set = |target: &str, value: Value| json!({"tool": "set", "target": target, "value": value});
    let steps = [
        set("textbox 'Full name'", json!("Zoë Ångström")),
        set("spinbutton 'Quantity'", json!(12)),
        set("textbox 'Delivery date'", json!("2027-03-09")),
        set("combobox 'Country'", json!("Norway")),
        set("slider 'Urgency'", json!(7)),
        set("checkbox 'Gift wrap'", json!(true)),
        set("radio 'Large'", json!(true)),
        set("textbox 'Notes'", json!("Ring twice")),
        set("row:has(cell 'P-87') radio", json!(true)),
        json!({"tool": "click", "target": "button 'Submit'", "expect": "heading 'Thank you'"}),
    ];
    let reply = mcp.call("run", json!({"steps": steps}));
    assert_eq!(reply.text.matches(". verified: ").count(), steps.len(), "{}", reply.text);
    let log = site.take_until("submit", |line| line.starts_with("submit "));
    let submitted: Value = serde_json::from_str(&log.last().unwrap()["submit ".len()..]).unwrap();
    let wanted = json!({
        "name": "Zoë Ångström", "quantity": "12", "date": "2027-03-09", "country": "Norway", "urgency": "7",
        "gift": "on", "size": "large", "notes": "Ring twice", "product": "P-87",
    });
    assert_eq!(submitted, wanted);
    for (field, value) in wanted.as_object().unwrap() {
        let event = format!("input {field} {}", value.as_str().unwrap());
        assert!(log.contains(&event), "the page never saw `{event}` from a person: {log:?}");
    }
    mcp.cost
}

pub fn far_row(desk: &Desk, mcp: &mut Mcp, toolkit: Toolkit) -> Cost {
    let ((fixture, version), (log, app)) = (Desk::work_fixture(toolkit), desk.log_file());
    let script = r#"exec /usr/bin/python3 "$@" > "$0""#;
    let opened = mcp.open(
        "sh",
        &["-c", script, &log, Desk::fixture(fixture).to_str().unwrap(), version, "50000"],
    );
    opened
        .starts("changed: opened")
        .has("table 50000 rows, 2 columns")
        .has("| No. 1 | Customer 1 |")
        .lacks("No. 40 ");
    let row = mcp
        .read(&opened.ref_after("table 50000"), "43210")
        .ref_after("| No. 43210 | Customer 43210 |");
    mcp.click(&row).starts("verified: ");
    let mut lines = app.logs("row No. 43210");
    lines.retain(|line| line.starts_with("row ") && line != "row No. 1");
    assert_eq!(lines, ["row No. 43210"]);
    mcp.cost
}
