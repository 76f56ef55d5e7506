//! Web pages, in three browser engines. The witness is what each page logs of its own state.

mod components;
mod pages;
mod widgets;

use a11y_tests::{App, Browser, Mcp, SITE, TestDesktop};
use serde_json::json;

/// Opens a page of the local site, and waits until `ready` matches in it.
fn open_page(browser: Browser, page: &str, ready: &str) -> (Mcp, App, TestDesktop) {
    let desk = TestDesktop::start();
    let (site, mut mcp) = (desk.install(browser), desk.mcp());
    mcp.open(&format!("{SITE}/{page}"), &[]).starts("changed: ");
    mcp.call("wait", json!({"target": ready, "timeout_ms": 60_000})).starts("present");
    (mcp, site, desk)
}
