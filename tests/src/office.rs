//! Documents for LibreOffice, as flat XML that can be checked as text.

use crate::{TestDesktop, eventually};

const NAMESPACES: &str = r#"xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0" xmlns:xlink="http://www.w3.org/1999/xlink""#;

pub const SENTENCE: &str = "The purple heron sings at dawn.";

fn document(kind: &str, body: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<office:document {NAMESPACES} office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.{kind}">
<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"#
    )
}

/// Turns off the first-run tips, and applies `settings` to the `Misc` configuration group.
pub fn skip_first_run(desk: &TestDesktop, settings: &[(&str, &str)]) {
    let item = |path: &str, name: &str, value: &str| {
        format!(
            r#"<item oor:path="/org.openoffice.{path}"><prop oor:name="{name}"><value>{value}</value></prop></item>"#
        )
    };
    let own = [("ShowTipOfTheDay", "false")].iter().chain(settings);
    let items: String = own.map(|(name, value)| item("Office.Common/Misc", name, value)).collect();
    let seen = item("Setup/Product", "ooSetupLastVersion", "99.9");
    let file = format!(
        r#"<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}{seen}</oor:items>"#
    );
    desk.write(".config/libreoffice/4/user/registrymodifications.xcu", &file);
}

/// Writes a spreadsheet in which row `n` holds `n`, `Customer n` and three times `n`.
pub fn sheet(desk: &TestDesktop, rows: usize) -> String {
    let number = |n| format!(r#"<table:table-cell office:value-type="float" office:value="{n}"/>"#);
    let row = |n: usize| {
        let name = format!("<table:table-cell><text:p>Customer {n}</text:p></table:table-cell>");
        format!("<table:table-row>{}{name}{}</table:table-row>\n", number(n), number(3 * n))
    };
    let table = format!(
        r#"<table:table table:name="Orders">{}</table:table>"#,
        (1..=rows).map(row).collect::<String>()
    );
    desk.write(&format!("orders-{rows}.fods"), &document("spreadsheet", &table))
}

/// Writes a document of over 50 pages. It has a link in the first paragraph, a table after that,
/// and [`SENTENCE`] in the 300th paragraph.
pub fn report(desk: &TestDesktop) -> String {
    let paragraph = |n: usize| {
        let own = match n {
            1 => {
                r#"See <text:a xlink:type="simple" xlink:href="http://localhost/terms">the terms</text:a> first."#
            }
            300 => SENTENCE,
            _ => "",
        };
        format!(
            "<text:p>Paragraph {n}. {own} {}End.</text:p>\n",
            "Lorem ipsum dolor sit amet, consectetur adipiscing elit. ".repeat(5)
        )
    };
    let cells = ["Left", "", "Right"]
        .map(|text| format!("<table:table-cell><text:p>{text}</text:p></table:table-cell>"))
        .concat();
    let columns = "<table:table-column/>".repeat(3);
    let table =
        format!("<table:table>{columns}<table:table-row>{cells}</table:table-row></table:table>");
    desk.write(
        "report.fodt",
        &document("text", &[paragraph(1), table, (2..=750).map(paragraph).collect()].concat()),
    )
}

/// Waits until a saved file, flat or zipped, contains `part`, and returns its XML.
pub fn saved_with(desk: &TestDesktop, path: &str, part: &str) -> String {
    let script = "import sys, zipfile as z; p = sys.argv[1]; \
        sys.stdout.buffer.write(z.ZipFile(p).read('content.xml') if z.is_zipfile(p) else open(p, 'rb').read())";
    eventually(&format!("`{part}` in {path}"), || {
        let xml =
            desk.command("/usr/bin/python3").args(["-c", script, path]).output().unwrap().stdout;
        String::from_utf8(xml)
            .ok()
            .filter(|xml| xml.contains(part) && xml.trim_end().ends_with('>'))
    })
}
