//! The check of a web page. Its witness is what the page's own script reports.

use std::path::Path;
use std::process::Child;
use std::time::Duration;

use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Result};
use serde_json::json;
use tempfile::TempDir;

use super::editor::Editor;
use super::site::Site;
use super::stock_browsers;
use super::tools::{Finding, Tools, items_of, mismatch, new_code, require, scratch_error, text_of};

const START_TIMEOUT: Duration = Duration::from_secs(45);
const START_POLL: Duration = Duration::from_millis(100);

/// A page with a field, and a table of orders with a button in each row.
struct Page {
    title: String,
    /// The id and the amount of each order.
    orders: [[String; 2]; 3],
}

impl Page {
    fn new() -> Self {
        let orders = [(); 3].map(|()| [new_code(), new_code()]);
        Self { title: format!("Scratch page {}", new_code()), orders }
    }

    /// The note is taken from `input` events, as a page's framework would take it.
    fn html(&self) -> String {
        let row = |[id, amount]: &[String; 2]| {
            let button = format!(r#"<button onclick="fetch('{id}-' + note)">Pick</button>"#);
            format!("<tr><td>{id}<td>{amount}<td>{button}")
        };
        format!(
            r#"<!doctype html><html lang="en"><title>{}</title><link rel="icon" href="data:,">
<script>let note = ""</script><label>Note <input oninput="note = this.value"></label>
<table><caption>Orders</caption><tr><th>Id<th>Amount<th>Action{}</table>"#,
            self.title,
            String::from_iter(self.orders.iter().map(row)),
        )
    }
}

/// A browser on a profile of its own. It is ended when this is dropped.
struct Browser<'a> {
    tools: Tools<'a>,
    window: &'a str,
    process: Child,
    profile: TempDir,
}

impl Drop for Browser<'_> {
    fn drop(&mut self) {
        let tools = self.tools.unstoppable();
        let close = json!({"action": "close", "timeout_ms": 0, "confirm": true});
        // On macOS it goes on running with no window.
        if tools.call_on(self.window, "window", close).is_ok() && !cfg!(target_os = "macos") {
            let has_ended = |process: &mut Child| !matches!(process.try_wait(), Ok(None));
            _ = tools.eventually(|| require(has_ended(&mut self.process), "it is still running"));
        }
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn name_of(program: &Path) -> String {
    program.file_stem().unwrap_or_default().display().to_string()
}

/// Starts a browser, and waits until a window has the page's title.
fn show<'a>(tools: &Tools<'a>, program: &Path, page: &'a Page, url: &str) -> Result<Browser<'a>> {
    let failure =
        |problem: String| Error::new(Code::NotFound, format!("{} {problem}", name_of(program)));
    let profile = tempfile::Builder::new().prefix("a11y-").tempdir().map_err(scratch_error)?;
    let process = stock_browsers::start(program, profile.path(), url)
        .map_err(|error| failure(format!("did not start: {error}")))?;
    let mut browser = Browser { tools: tools.clone(), window: &page.title, process, profile };
    let until = tools.deadline(START_TIMEOUT);
    while tools.call_on(&page.title, "wait", json!({"timeout_ms": 0})).is_err() {
        // A launcher may end with success, and leave the browser running.
        match browser.process.try_wait() {
            Ok(Some(status)) if !status.success() => {
                let said = stock_browsers::last_error(browser.profile.path())
                    .map(|error| format!(", saying {}", quote_short(&error)))
                    .unwrap_or_default();
                return Err(failure(format!("ended before it showed the page ({status}){said}")));
            }
            _ if until.is_expired() => {
                return Err(failure("showed no window with the page".into()));
            }
            _ => until.sleep(START_POLL),
        }
    }
    Ok(browser)
}

fn operate(tools: &Tools, page: &Page, site: &Site) -> Result<()> {
    let call = |tool, arguments| tools.call_on(&page.title, tool, arguments);
    call("wait", json!({"target": "table 'Orders'", "timeout_ms": START_TIMEOUT.as_millis()}))?;
    for [id, amount] in &page.orders {
        let selector = format!("table 'Orders' row:has(cell '{id}') cell");
        let found = call("find", json!({"selector": selector}))?;
        let cells: Vec<_> =
            items_of(&found["matches"]).iter().map(|cell| text_of(&cell["name"])).collect();
        require(
            cells.len() == 3 && cells[..2] == [id, amount],
            "a row's cells are not the page's",
        )?;
    }
    let (note, id) = (new_code(), &page.orders[1][0]);
    call("set", json!({"target": "document textbox 'Note'", "value": note}))?;
    call("click", json!({"target": format!("row:has(cell '{id}') button 'Pick'")}))?;
    let report = tools.eventually(|| {
        site.reports.try_recv().map_err(|_| mismatch("the page reported no click"))
    })?;
    let (clicked, typed) = report.split_once('-').unwrap_or_default();
    require(clicked == id, "the page reported a click in another row")?;
    require(typed == note, "the page did not get the field's value")
}

pub(super) fn check(editor: &Editor) -> Result<Finding> {
    let (programs, page) = (stock_browsers::installed(), Page::new());
    if programs.is_empty() {
        return Ok(Finding::Absent("found none of Chrome, Chromium, Edge and Firefox".into()));
    }
    let site = Site::start(page.html()).map_err(|error| {
        Error::new(Code::Unsupported, format!("cannot serve the scratch page: {error}"))
    })?;
    let mut problems = Vec::new();
    for program in programs.iter().take_while(|_| !editor.tools.stop.is_cancelled()) {
        match show(&editor.tools, program, &page, &site.url()) {
            Ok(_browser) => {
                operate(&editor.tools, &page, &site)?;
                let seen = "a table read as it was served, and the page reported the value that was set and the row that was clicked";
                let notes = String::from_iter(
                    problems.iter().map(|problem| format!("; tried first: {problem}")),
                );
                return Ok(Finding::Proved(format!("in {}, {seen}{notes}", name_of(program))));
            }
            Err(error) => problems.push(error.message().to_owned()),
        }
    }
    Err(Error::new(Code::NotFound, problems.join("; ")))
}
