//! Documents for LibreOffice, as flat XML that can be checked as text.

use crate::{TestDesktop, eventually};

const NAMESPACES: &str = r#"xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0" xmlns:xlink="http://www.w3.org/1999/xlink"
xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0"
xmlns:number="urn:oasis:names:tc:opendocument:xmlns:datastyle:1.0"
xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"
xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"
xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0" xmlns:dc="http://purl.org/dc/elements/1.1/"
xmlns:of="urn:oasis:names:tc:opendocument:xmlns:of:1.2""#;

pub const SENTENCE: &str = "The purple heron sings at dawn.";

pub fn document(kind: &str, styles: &str, body: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<office:document {NAMESPACES} office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.{kind}">
{styles}<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"#
    )
}

/// Turns off the first-run tips, and applies `settings`, each a path, a name and a value.
pub fn skip_first_run(desk: &TestDesktop, settings: &[(&str, &str, &str)]) {
    let item = |path: &str, name: &str, value: &str| {
        format!(
            r#"<item oor:path="/org.openoffice.{path}"><prop oor:name="{name}"><value>{value}</value></prop></item>"#
        )
    };
    let own = [("Office.Common/Misc", "ShowTipOfTheDay", "false")].iter().chain(settings);
    let items: String = own.map(|(path, name, value)| item(path, name, value)).collect();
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
    desk.write(&format!("orders-{rows}.fods"), &document("spreadsheet", "", &table))
}

/// Writes a spreadsheet of 600 rows whose data starts in B2, under a bold header. Column D has prices in
/// dollars and F has formulas, of which F4 fails and F6 gives no text. Row 5 and column E are hidden, row
/// 7 and rows 20 to 500 are filtered out, and H2 is merged with I2.
pub fn formatted_sheet(desk: &TestDesktop) -> String {
    let styles = r##"<office:automatic-styles>
<number:currency-style style:name="N"><number:currency-symbol number:language="en" number:country="US">$</number:currency-symbol>
<number:number number:decimal-places="2" number:min-integer-digits="1" number:grouping="true"/></number:currency-style>
<number:date-style style:name="D"><number:day/><number:text>/</number:text><number:month/><number:text>/</number:text><number:year/></number:date-style>
<style:style style:name="day" style:family="table-cell" style:data-style-name="D"/>
<style:style style:name="money" style:family="table-cell" style:data-style-name="N"/>
<style:style style:name="head" style:family="table-cell"><style:table-cell-properties fo:background-color="#ffff00"/>
<style:text-properties fo:font-weight="bold"/></style:style></office:automatic-styles>"##;
    let text = |style: &str, text: &str| {
        format!(
            r#"<table:table-cell table:style-name="{style}"><text:p>{text}</text:p></table:table-cell>"#
        )
    };
    let number = |style: &str, n: f64| {
        format!(
            r#"<table:table-cell table:style-name="{style}" office:value-type="float" office:value="{n}"/>"#
        )
    };
    let row = |n: u32| {
        let formula = match n {
            4 => "1/0".to_owned(),
            6 => "&quot;&quot;".to_owned(),
            _ => format!("SUM([.C{n}:.D{n}])*IF([.C{n}]&gt;1;1;2)"),
        };
        let visibility = match n {
            5 => "collapse",
            7 | 20..=500 => "filter",
            _ => "visible",
        };
        let cells = [
            text("", &format!("Item {n}")),
            number("", n.into()),
            number("money", f64::from(n) * 243.125),
            text("", "x"),
        ]
        .concat();
        format!(
            r#"<table:table-row table:visibility="{visibility}"><table:table-cell/>{cells}<table:table-cell table:style-name="money" table:formula="of:={formula}"/></table:table-row>"#
        )
    };
    let header =
        ["Item", "Count", "Price", "Secret", "Total"].map(|name| text("head", name)).concat();
    let table = format!(
        r#"<table:table table:name="Stock"><table:table-column table:number-columns-repeated="4"/>
<table:table-column table:visibility="collapse"/><table:table-column table:number-columns-repeated="4"/>
<table:table-row><table:table-cell table:style-name="day"/></table:table-row>
<table:table-row><table:table-cell/>{header}<table:table-cell/><table:table-cell table:number-columns-spanned="2"/><table:covered-table-cell/></table:table-row>
{}</table:table>"#,
        (3..=600).map(row).collect::<String>()
    );
    desk.write("stock.fods", &document("spreadsheet", styles, &table))
}

/// Small pages with a header and a footer, and the numbered list style `L`.
const SMALL_PAGES: &str = r#"<office:automatic-styles><style:page-layout style:name="small">
<style:page-layout-properties fo:page-width="15cm" fo:page-height="10cm" fo:margin="1cm"/></style:page-layout>
<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/></text:list-style>
</office:automatic-styles><office:master-styles><style:master-page style:name="Standard" style:page-layout-name="small">
<style:header><text:p>Leaflet</text:p></style:header><style:footer><text:p>Page <text:page-number/></text:p></style:footer>
</style:master-page></office:master-styles>"#;

/// Writes a document of small pages. It has a heading, a numbered item, a table, and then one long
/// paragraph of the words `w1` to `w400`.
pub fn leaflet(desk: &TestDesktop) -> String {
    let words: Vec<_> = (1..=400).map(|n| format!("w{n}")).collect();
    let body = format!(
        r#"<text:h text:outline-level="1">Title</text:h><text:p>Opening.</text:p>
<text:p>Sales rose<text:note text:note-class="footnote"><text:note-body><text:p>Audited</text:p></text:note-body></text:note> in May.</text:p>
<text:list text:style-name="L"><text:list-item><text:p>Point</text:p></text:list-item></text:list>
<table:table><table:table-column table:number-columns-repeated="2"/><table:table-row>
<table:table-cell><text:p>left</text:p></table:table-cell><table:table-cell><text:p>one</text:p><text:p>two</text:p></table:table-cell>
</table:table-row></table:table><text:p>{}</text:p>"#,
        words.join(" ")
    );
    desk.write("leaflet.fodt", &document("text", SMALL_PAGES, &body))
}

/// A table of two columns, whose rows have the given texts.
fn table_rows(rows: impl Iterator<Item = [String; 2]>) -> String {
    let cell = |text| format!("<table:table-cell><text:p>{text}</text:p></table:table-cell>");
    rows.map(|cells| format!("<table:table-row>{}</table:table-row>", cells.map(cell).concat()))
        .collect()
}

/// Writes a document of small pages with a tracked change and a comment. A paragraph of the words `v1`
/// to `v300` runs on to the second page. The table after it has a repeated heading, and `Part n` in
/// each row `n` from 2 to 70.
pub fn contract(desk: &TestDesktop) -> String {
    let words: Vec<_> = (1..=300).map(|n| format!("v{n}")).collect();
    let heading = table_rows([["Item", "Count"].map(String::from)].into_iter());
    let rows = table_rows((2..=70).map(|n| [format!("Part {n}"), n.to_string()]));
    let body = format!(
        r#"<text:tracked-changes text:track-changes="false"><text:changed-region text:id="c"><text:deletion><office:change-info>
<dc:creator>Ada</dc:creator><dc:date>2020-01-02T03:04:05</dc:date></office:change-info><text:p>ten</text:p></text:deletion>
</text:changed-region></text:tracked-changes><text:p>Price is <text:change text:change-id="c"/>twelve euros.</text:p>
<text:p>The <text:span text:style-name="B">Firm</text:span> owes 50<text:note text:note-class="footnote"><text:note-body><text:p>Net</text:p></text:note-body></text:note> a year.</text:p>
<text:p>This clause<office:annotation><dc:creator>Bo</dc:creator><text:p>Check it</text:p></office:annotation> stays.</text:p>
<text:p>{}</text:p><table:table table:name="Stock"><table:table-column table:number-columns-repeated="2"/>
<table:table-header-rows>{heading}</table:table-header-rows>{rows}</table:table><text:p>Signed 10<text:span text:style-name="S">2</text:span>.</text:p>"#,
        words.join(" ")
    );
    let own_styles = r#"<style:style style:name="B" style:family="text"><style:text-properties fo:font-weight="bold"/></style:style>
<style:style style:name="S" style:family="text"><style:text-properties style:text-position="sub 58%"/></style:style>
</office:automatic-styles>"#;
    let styles = SMALL_PAGES.replace("</office:automatic-styles>", own_styles);
    desk.write("contract.fodt", &document("text", &styles, &body))
}

/// Writes one slide. Its shape `Note` has a date field, and its table has `a1` to `b2`.
pub fn slide(desk: &TestDesktop) -> String {
    let rows = table_rows((1..=2).map(|n| [format!("a{n}"), format!("b{n}")]));
    let body = format!(
        r#"<draw:page><draw:frame draw:name="Note" svg:x="2cm" svg:y="1cm" svg:width="20cm" svg:height="2cm"><draw:text-box>
<text:p>Made <text:date text:date-value="2020-01-02" text:fixed="true"/> by us</text:p></draw:text-box></draw:frame>
<draw:frame svg:x="2cm" svg:y="6cm" svg:width="20cm" svg:height="3cm"><table:table>
<table:table-column table:number-columns-repeated="2"/>{rows}</table:table></draw:frame></draw:page>"#
    );
    desk.write("slide.fodp", &document("presentation", "", &body))
}

/// Writes a document of over 50 pages. It has a link in the first paragraph, a table after that,
/// and [`SENTENCE`] in the 300th paragraph.
pub fn report(desk: &TestDesktop) -> String {
    report_of(desk, 50)
}

/// Writes the start of [`report`], or more of the same, to fill at least this many pages.
pub fn report_of(desk: &TestDesktop, pages: usize) -> String {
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
    // As English, nearly every word would be marked as misspelled.
    let latin = r#"<office:styles><style:default-style style:family="paragraph">
<style:text-properties fo:language="la" fo:country="VA"/></style:default-style></office:styles>"#;
    desk.write(
        "report.fodt",
        &document(
            "text",
            latin,
            &[paragraph(1), table, (2..=15 * pages).map(paragraph).collect()].concat(),
        ),
    )
}

/// The text of each paragraph in `xml`.
pub fn paragraphs_in(xml: &str) -> Vec<String> {
    let text_of = |paragraph: &str| {
        let paragraph = paragraph.replace("<text:s/>", "<> ");
        paragraph.split('<').filter_map(|part| Some(part.split_once('>')?.1)).collect()
    };
    let paragraphs = xml.split("<text:p").skip(1);
    paragraphs.map(|rest| text_of(rest.split("</text:p>").next().unwrap())).collect()
}

/// Writes a document whose table has an empty cell, with the padding that Word gives its cells.
pub fn form(desk: &TestDesktop) -> String {
    let styles = r#"<office:automatic-styles><style:style style:name="P" style:family="paragraph">
<style:paragraph-properties fo:margin-left="0.19cm"/></style:style></office:automatic-styles>"#;
    let cells = ["Name", ""].map(|text| {
        format!(
            r#"<table:table-cell><text:p text:style-name="P">{text}</text:p></table:table-cell>"#
        )
    });
    let body = format!(
        r#"<table:table><table:table-column table:number-columns-repeated="2"/><table:table-row>{}</table:table-row></table:table><text:p/>"#,
        cells.concat()
    );
    desk.write("form.fodt", &document("text", styles, &body))
}

/// Waits until a saved file, flat or zipped, contains `part`, and returns its XML.
pub fn saved_with(desk: &TestDesktop, path: &str, part: &str) -> String {
    saved_part_with(desk, path, "content.xml", part)
}

/// Like [`saved_with`], for another member of a zipped file.
pub fn saved_part_with(desk: &TestDesktop, path: &str, member: &str, part: &str) -> String {
    let script = "import sys, zipfile as z; p = sys.argv[1]; \
        sys.stdout.buffer.write(z.ZipFile(p).read(sys.argv[2]) if z.is_zipfile(p) else open(p, 'rb').read())";
    eventually(&format!("`{part}` in {path}"), || {
        let xml = desk
            .command("/usr/bin/python3")
            .args(["-c", script, path, member])
            .output()
            .unwrap()
            .stdout;
        String::from_utf8(xml)
            .ok()
            .filter(|xml| xml.contains(part) && xml.trim_end().ends_with('>'))
    })
}
