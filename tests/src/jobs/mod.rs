//! Complete jobs over MCP, starting with `open`, as an agent would do them. Each is verified
//! against the saved file, or the log of the app or site.

mod documents;

use std::fs::read_to_string;

use serde_json::{Value, json};

use crate::office::{self, SENTENCE};

use crate::{App, Browser, Cost, Mcp, SITE, TestDesktop, Toolkit, eventually, pdf, swing};

const LETTER: &str = "Brief für Jörg.txt";
pub const GREETING: &str = "Grüße aus Köln,\nschöne Straße!";

#[derive(Clone, Copy, Debug)]
pub enum Job {
    Mousepad,
    CalcInvoice,
    CalcLastRows,
    WriterBold,
    CalcImport,
    WriterLetter,
    ImpressSlides,
    PdfToCalc,
    SwingOrder,
    WebForm(Browser),
    FarRow(Toolkit),
}

pub const JOBS: [(&str, Job); 15] = [
    ("Mousepad: type, Save As over a file", Job::Mousepad),
    ("Calc: a 10 × 4 invoice, saved", Job::CalcInvoice),
    ("Calc: read and change near row 10,000", Job::CalcLastRows),
    ("Writer: make a sentence of 50 pages bold", Job::WriterBold),
    ("Calc: import, sort, filter and format a CSV", Job::CalcImport),
    ("Writer: a letter with a list and a table, as PDF", Job::WriterLetter),
    ("Impress: three slides with bullets", Job::ImpressSlides),
    ("Evince to Calc: a table of figures", Job::PdfToCalc),
    ("Swing: a form, a table and a file dialog", Job::SwingOrder),
    ("Chromium: a form and one row of 100", Job::WebForm(Browser::Chromium)),
    ("Firefox: the same", Job::WebForm(Browser::Firefox)),
    ("WebKitGTK: the same", Job::WebForm(Browser::WebKit)),
    ("GTK 3: row 43,210 of 50,000", Job::FarRow(Toolkit::Gtk3)),
    ("GTK 4: the same", Job::FarRow(Toolkit::Gtk4)),
    ("Qt 6: the same", Job::FarRow(Toolkit::Qt6)),
];

/// The file that a job works on, and the log that it is verified against.
struct Artifacts {
    file: String,
    log: Option<App>,
}

impl Job {
    pub fn run(self, desk: &TestDesktop, mcp: &mut Mcp) -> Cost {
        self.run_with(desk, |file| match self {
            Self::Mousepad => mousepad_save_as(mcp, file),
            Self::CalcInvoice => calc_invoice(mcp, file),
            Self::CalcLastRows => calc_last_rows(mcp, file),
            Self::WriterBold => writer_bold(mcp, file),
            Self::CalcImport => documents::import_csv(mcp, file),
            Self::WriterLetter => documents::write_letter(mcp, file),
            Self::ImpressSlides => documents::make_slides(mcp, file),
            Self::PdfToCalc => documents::copy_figures(mcp, file),
            Self::SwingOrder => swing::fill_and_save(mcp, file),
            Self::WebForm(_) => web_form(mcp),
            Self::FarRow(toolkit) => far_row(mcp, toolkit, file),
        });
        mcp.cost
    }

    /// Prepares the job, lets `work` do it on the job's file, and checks the result.
    pub fn run_with(self, desk: &TestDesktop, work: impl FnOnce(&str)) {
        let artifacts = self.prepare(desk);
        work(&artifacts.file);
        self.check(desk, &artifacts);
    }

    /// Runs the job on a fresh desktop, and returns its cost and the flow that was saved from it.
    pub fn record(self) -> (Cost, String) {
        let desk = TestDesktop::start();
        let mut mcp = desk.mcp();
        let cost = self.run(&desk, &mut mcp);
        mcp.call("save_flow", json!({"path": "job.yaml"})).starts("verified: ").lacks("edited");
        (cost, read_to_string(desk.0.home().join("job.yaml")).unwrap())
    }

    /// Runs `flow` from the shell on a fresh desktop. Once the window is open, it is moved to a
    /// position and size that depend on `iteration`.
    pub fn replay(self, flow: &str, iteration: usize) {
        let desk = TestDesktop::start();
        let artifacts = self.prepare(&desk);
        let [x, y, width, height] = [(20, 37, 200), (40, 23, 100), (1050, 53, 300), (700, 31, 150)]
            .map(|(min, stride, range)| min + (iteration + 1) * stride % range);
        let moves = format!(
            "  - {{tool: window, action: restore}}\n  - {{tool: window, action: move, x: {x}, y: {y}, width: {width}, height: {height}}}\n"
        );
        // A dialog that opens first has a size of its own, so the window after it is moved.
        let first_steps =
            if matches!(self, Self::CalcImport | Self::ImpressSlides) { 2 } else { 1 };
        let next_step = flow.match_indices("  - tool: ").nth(first_steps).unwrap().0;
        let flow = [&flow[..next_step], &moves, &flow[next_step..]].concat();
        let output = desk.shell(&["run", &desk.write("job.yaml", &flow)]);
        assert!(output.status.success(), "{flow}\n{}", String::from_utf8_lossy(&output.stderr));
        self.check(&desk, &artifacts);
    }

    fn prepare(self, desk: &TestDesktop) -> Artifacts {
        office::skip_first_run(desk, &[]);
        let in_home = |name: &str| desk.0.home().join(name).display().to_string();
        let (file, log) = match self {
            Self::Mousepad => (desk.write(LETTER, "old"), None),
            Self::CalcInvoice => (in_home("invoice.ods"), None),
            Self::CalcImport => (desk.write("sales.csv", documents::SALES), None),
            Self::WriterLetter => (in_home("letter.pdf"), None),
            Self::ImpressSlides => (in_home("review.odp"), None),
            Self::PdfToCalc => (pdf::figures(desk, &[]), None),
            Self::SwingOrder => (swing::prepare(desk), None),
            Self::CalcLastRows => (office::sheet(desk, 10_000), None),
            Self::WriterBold => (office::report(desk), None),
            Self::WebForm(browser) => (String::new(), Some(desk.install(browser))),
            Self::FarRow(_) => {
                let (file, log) = desk.log_file();
                (file, Some(log))
            }
        };
        Artifacts { file, log }
    }

    fn check(self, desk: &TestDesktop, Artifacts { file, log }: &Artifacts) {
        let saved_with = |part: &str| office::saved_with(desk, file, part);
        match self {
            Self::Mousepad => {
                eventually("the file", || {
                    (read_to_string(file).unwrap().trim_end() == GREETING).then_some(())
                });
            }
            Self::CalcInvoice => {
                let xml = saved_with(
                    r#"of:=SUM([.D2:.D9])" office:value-type="float" office:value="110""#,
                );
                assert!(
                    xml.contains(">Widget<") && xml.contains(">teh 12&quot; pipe -- i<"),
                    "{xml}"
                );
            }
            Self::CalcLastRows => {
                let xml = saved_with(">Zoë<");
                assert!(
                    !xml.contains(">Customer 9995<") && xml.matches(">Customer ").count() == 9999
                );
            }
            Self::WriterBold => {
                let xml = saved_with(&format!(">{SENTENCE}</text:span>"));
                let pages = xml.split_once("page-count=\"").unwrap().1.split('"').next().unwrap();
                assert!(pages.parse::<usize>().unwrap() >= 50);
                assert!(
                    xml.contains("fo:font-weight=\"bold\"")
                        && xml.matches("<text:span").count() == 1
                );
            }
            Self::CalcImport => documents::check_import(desk, file),
            Self::WriterLetter => documents::check_letter(desk, file),
            Self::ImpressSlides => documents::check_slides(desk, file),
            Self::PdfToCalc => documents::check_figures(desk, file),
            Self::SwingOrder => swing::check(file),
            Self::WebForm(_) => check_submitted(log.as_ref().unwrap()),
            Self::FarRow(_) => {
                let mut lines = log.as_ref().unwrap().logs("row No. 43210");
                lines.retain(|line| line.starts_with("row ") && line != "row No. 1");
                assert_eq!(lines, ["row No. 43210"]);
            }
        }
    }
}

fn mousepad_save_as(mcp: &mut Mcp, file: &str) {
    mcp.open("mousepad", &[]).starts("changed: opened").has("textbox");
    mcp.call("type", json!({"text": GREETING})).starts("verified: ");
    mcp.menu("File > Save As").starts("changed: ").has("+ dialog \"Save As\"");
    let asked = mcp.call("choose_file", json!({"path": file}));
    asked.starts("changed: ").has("already exists");
    assert_eq!(read_to_string(file).unwrap(), "old");
    mcp.click(&asked.ref_after("button \"Replace\"")).starts("changed: ");
}

/// The cells of the invoice, separated by tabs and line breaks.
pub fn invoice() -> String {
    // If these were typed as keys, Calc would autocomplete the second and autocorrect the third.
    let items =
        ["Widget large", "Widget", "teh 12\" pipe -- i", "Bolt", "Nut", "Washer", "Glue", "Tape"];
    let line = |(row, item): (usize, &str)| format!("{item}\t{row}\t2.50\t=B{row}*C{row}\n");
    let lines: String = (2..).zip(items).map(line).collect();
    format!("Item\tQuantity\tPrice\tAmount\n{lines}Total\t=SUM(B2:B9)\t\t=SUM(D2:D9)")
}

fn calc_invoice(mcp: &mut Mcp, file: &str) {
    mcp.open("LibreOffice Calc", &[]).starts("changed: opened").has("16384 columns, empty");
    mcp.call("set", json!({"target": "table", "range": "A1:D10", "value": invoice()}))
        .starts("verified: ")
        .has("10 formulas");
    mcp.read("table", "A10:D10").has("| 10 | Total | 44 |  | 110 |");
    mcp.menu("File > Save As").has("+ dialog \"Save");
    mcp.call("choose_file", json!({"path": file})).starts("changed: ").has("which closed");
}

fn calc_last_rows(mcp: &mut Mcp, file: &str) {
    mcp.open(file, &[]).starts("changed: opened").has("nothing past row 1000");
    let rows = mcp.read("table", "9990:10000");
    rows.has("| 9990 | 9990 | Customer 9990 | 29970 |")
        .has("| 10000 | 10000 | Customer 10000 | 30000 |")
        .lacks("9989");
    mcp.call("set", json!({"target": "table", "range": "B9995", "value": "Zoë"}))
        .starts("verified: ");
    mcp.menu("File > Save").has("chose");
}

fn writer_bold(mcp: &mut Mcp, file: &str) {
    mcp.open(file, &[])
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
}

fn web_form(mcp: &mut Mcp) {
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
}

fn check_submitted(site: &App) {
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
}

/// The arguments with which `sh` starts the table of 50,000 rows, and sends its log to a file.
pub fn far_row_arguments(toolkit: Toolkit, log: &str) -> Vec<String> {
    let (fixture, version) = TestDesktop::work_fixture(toolkit);
    let script = r#"exec /usr/bin/python3 "$@" > "$0""#;
    let fixture = TestDesktop::fixture(fixture);
    ["-c", script, log, fixture.to_str().unwrap(), version, "50000"].map(Into::into).into()
}

fn far_row(mcp: &mut Mcp, toolkit: Toolkit, log: &str) {
    let arguments = far_row_arguments(toolkit, log);
    let opened = mcp.call(
        "open",
        json!({"what": "sh", "args": arguments, "confirm": true, "timeout_ms": 120_000}),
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
}
