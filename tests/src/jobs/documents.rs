//! Jobs that make documents in LibreOffice, and the checks of what they save.

use serde_json::json;

use crate::office::{saved_part_with, saved_with};
use crate::{Mcp, TestDesktop, eventually};

pub(super) const SALES: &str =
    "Name;City;Amount\nAda;Oslo;730.25\nBob;Rome;12\nCy;Oslo;1204.5\nDi;Bern;4000\nEd;Oslo;99.9\n";

const SLIDES: [(&str, &str); 3] = [
    ("Q3 review", "Revenue up\nCosts down"),
    ("Risks", "teh supplier -- 1/2 late\nHiring\nRent"),
    ("Next steps", "Ship \"v2\"\nCelebrate"),
];

fn save_as(mcp: &mut Mcp, file: &str) -> crate::Reply {
    mcp.menu("File > Save As").has("+ dialog \"Save");
    mcp.call("choose_file", json!({"path": file}))
}

/// The parts of `text` between each `start` and the `end` after it.
fn between<'a>(text: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    text.split(start).skip(1).map(|rest| rest.split(end).next().unwrap()).collect()
}

pub(super) fn import_csv(mcp: &mut Mcp, csv: &str) {
    mcp.open("LibreOffice Calc", &[csv]).has("Text Import").has("3 columns");
    mcp.call("click", json!({"target": "button 'OK'", "expect": "cell 'Ada'"}))
        .starts("verified: ");
    mcp.menu("Data > Sort").has("+ dialog \"Sort\"");
    mcp.set("group 'Sort Key 1' combobox", "Amount").starts("verified: ").has("= \"Amount\"");
    mcp.click("button 'OK'").has("| 2 | Bob | Rome | 12 |");
    mcp.menu("Data > More Filters > Standard Filter").has("+ dialog \"Standard Filter\"");
    let set = |target: &str, value: &str| json!({"tool": "set", "target": format!("group 'Filter Criteria' {target}"), "value": value});
    let filter = [
        set("combobox:nth(1)", "City"),
        set("textbox:nth(1)", "Oslo"),
        json!({"tool": "click", "target": "button 'OK'"}),
    ];
    mcp.call("run", json!({"steps": filter})).has("1. verified: ").has("2. verified: ");
    mcp.call("perform", json!({"target": "table", "action": "select", "range": "C3:C5"}))
        .starts("verified: ");
    mcp.menu("Format > Number Format > Currency").has("chose");
    mcp.read("table", "A1:C6")
        .has("| 2 | Bob | Rome | 12 | hidden")
        .has("| 3 | Ed | Oslo | $99.90 | [")
        .has("| 5 | Cy | Oslo | $1,204.50 | [")
        .has("| 6 | Di | Bern | 4000 | hidden")
        .lacks("not read");
    let asked = save_as(mcp, &csv.replace(".csv", ".xlsx"));
    mcp.click(&asked.ref_after("button \"Use Excel")).starts("changed: ");
}

pub(super) fn check_import(desk: &TestDesktop, csv: &str) {
    let file = csv.replace(".csv", ".xlsx");
    let sheet = saved_part_with(desk, &file, "xl/worksheets/sheet1.xml", "</sheetData>");
    let rows = between(&sheet, "<row ", "</row>");
    let amounts: Vec<_> = rows[1..].iter().map(|row| between(row, "<v>", "</v>")[2]).collect();
    assert_eq!(amounts, ["12", "99.9", "730.25", "1204.5", "4000"]);
    let hidden: Vec<_> = rows.iter().map(|row| row.contains(r#"hidden="true""#)).collect();
    assert_eq!(hidden, [false, true, false, false, false, true]);
    let styles: Vec<_> = rows.iter().map(|row| between(row, r#" s=""#, "\"")[2] != "0").collect();
    assert_eq!(styles, [false, false, true, true, true, false]);
    saved_part_with(desk, &file, "xl/styles.xml", "[$$-409]#,##0.00");
}

pub(super) fn write_letter(mcp: &mut Mcp, file: &str) {
    let select = |mcp: &mut Mcp, text: &str| {
        mcp.call("perform", json!({"target": "document", "action": "select_text", "text": text}))
            .starts("verified: ");
    };
    mcp.open("LibreOffice Writer", &[]).starts("changed: opened");
    mcp.set("document", "Our offer\nDear Ada, teh parts are in -- 1/2 price:\nBolts\nNuts\n")
        .starts("verified: ");
    select(mcp, "Our offer");
    mcp.menu("Styles > Heading 1").has("heading \"Our offer\"");
    select(mcp, "Bolts Nuts");
    mcp.menu("Format > Lists > Ordered List").has("1. Bolts").has("2. Nuts");
    mcp.call("key", json!({"keys": "Ctrl+End"}));
    mcp.menu("Table > Insert Table").has("+ dialog \"Insert Table\"");
    mcp.click("button 'Insert'").has("+ table");
    let prices = "Item\tPrice\nBolt\t2.50\nNut\t0.80";
    mcp.call("set", json!({"target": "document table", "range": "A1", "value": prices}))
        .starts("verified: ")
        .has("| Nut | 0.80 |");
    mcp.menu("File > Export As > Export Directly as PDF").has("+ dialog \"Export");
    mcp.call("choose_file", json!({"path": file})).has("which closed");
}

pub(super) fn check_letter(desk: &TestDesktop, file: &str) {
    let print = |program: &str, arguments: &[&str]| {
        String::from_utf8(desk.command(program).args(arguments).output().unwrap().stdout).unwrap()
    };
    let text = eventually("the letter", || {
        Some(print("pdftotext", &["-layout", file, "-"])).filter(|text| !text.is_empty())
    });
    let lines: Vec<_> = text
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .filter(|line| !line.is_empty())
        .collect();
    let wanted = [
        "Our offer",
        "Dear Ada, teh parts are in -- 1/2 price:",
        "1. Bolts",
        "2. Nuts",
        "Item Price",
        "Bolt 2.50",
        "Nut 0.80",
    ];
    assert_eq!(lines, wanted);
    let styled = print("pdftohtml", &["-xml", "-stdout", "-i", file]);
    assert_eq!(between(&styled, "<b>", "</b>"), ["Our offer"]);
}

pub(super) fn make_slides(mcp: &mut Mcp, file: &str) {
    mcp.open("LibreOffice Impress", &[]).has("Select a Template");
    mcp.call("key", json!({"keys": "Escape"})).has("- dialog");
    mcp.menu("Slide > Layout > Title, Content").has("PresentationOutliner");
    for (index, (title, bullets)) in SLIDES.into_iter().enumerate() {
        if index > 0 {
            mcp.menu("Slide > New Slide").has("+   group \"PresentationTitle\"");
        }
        let set = |shape: &str, value: &str| json!({"tool": "set", "target": format!("group 'Presentation{shape}'"), "value": value});
        mcp.call("run", json!({"steps": [set("Title", title), set("Outliner", bullets)]}))
            .has("1. verified: ")
            .has("2. verified: ");
    }
    save_as(mcp, file).has("which closed");
}

pub(super) fn check_slides(desk: &TestDesktop, file: &str) {
    let xml = saved_with(desk, file, "Celebrate").replace("&quot;", "\"");
    let texts = |slide: &str, class: &str| {
        let frame = between(slide, &format!(r#"presentation:class="{class}""#), "</draw:frame>")[0];
        let plain = |paragraph: &str| between(paragraph, ">", "<").concat();
        between(frame, "<text:p", "</text:p>").into_iter().map(plain).collect::<Vec<_>>().join("\n")
    };
    let slides = between(&xml, "<draw:page ", "</draw:page>");
    let saved: Vec<_> =
        slides.iter().map(|slide| (texts(slide, "title"), texts(slide, "outline"))).collect();
    assert_eq!(saved, SLIDES.map(|(title, bullets)| (title.to_owned(), bullets.to_owned())));
}

pub(super) fn copy_figures(mcp: &mut Mcp, pdf: &str) {
    mcp.open("evince", &[pdf]).starts("changed: opened");
    let page = mcp.call("read", json!({"target": "document", "range": "1:300"}));
    let rows: Vec<_> = page.text.split("\\n").filter(|line| line.contains("\\t")).collect();
    mcp.open("LibreOffice Calc", &[]).starts("changed: opened");
    let block = rows.join("\n").replace("\\t", "\t");
    mcp.call("set", json!({"target": "table", "range": "A1", "value": block}))
        .starts("verified: set A1:D4");
    save_as(mcp, &pdf.replace(".pdf", ".ods")).has("which closed");
}

pub(super) fn check_figures(desk: &TestDesktop, pdf: &str) {
    let xml = saved_with(desk, &pdf.replace(".pdf", ".ods"), ">West<");
    let rows = between(&xml, "<table:table-row", "</table:table-row>");
    let numbers: Vec<_> =
        rows.iter().map(|row| between(row, r#"office:value=""#, "\"").join(" ")).collect();
    assert_eq!(numbers, ["", "1204.5 980 1100.25", "730.25 815", "15.75 2210.1 64"]);
    assert!(rows[1].contains(">North East<") && rows[2].contains("<table:table-cell/>"), "{xml}");
}
