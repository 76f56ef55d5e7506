//! Traces of a real app, opened in a real browser.

use std::fs::read_to_string;

use a11y_tests::rows::FLOW;
use a11y_tests::{Picture, TestDesktop};
use base64::Engine;
use serde_json::json;

const HOSTILE: &str = "</pre><script>document.title='hacked'</script><img src=x onerror=alert(1)>";
/// The colours of a blanked field and of a target's box.
const BLANK: [u8; 3] = [0x60; 3];
const BOX: [u8; 3] = [0xe8, 0x10, 0x6b];

fn pictures(page: &str) -> Vec<Picture> {
    let encoded =
        page.split("data:image/png;base64,").skip(1).map(|rest| rest.split('"').next().unwrap());
    encoded
        .map(|text| {
            Picture::from_png(&base64::engine::general_purpose::STANDARD.decode(text).unwrap())
        })
        .collect()
}

#[test]
fn a_browser_shows_the_failure_first_and_an_apps_text_as_text() {
    let desk = TestDesktop::start();
    let app = TestDesktop::fixture("qt_erp.py").display().to_string();
    let first = format!(
        "steps:\n  - {{tool: open, what: /usr/bin/python3, args: ['{app}'], confirm: true}}\n  - {{tool: set, target: '\"PIN\"', value: '${{pin}}', confirm: true}}\n"
    );
    let flow = FLOW.replace("steps:\n", &first).replace(
        "on_error:",
        "  - {tool: click, target: button \"Print\", timeout_ms: 0}\non_error:",
    );
    desk.write("order.yaml", &flow);
    let customer = format!("customer={HOSTILE}");
    desk.cli(
        "",
        &[
            "run",
            "order.yaml",
            "--param",
            &customer,
            "--param",
            "amount=7",
            "--param",
            "pin=hunter2",
            "--trace",
            "run.html",
        ],
    )
    .starts("error drift: step 7 of 7")
    .has("the trace is in");
    let path = desk.0.home().join("run.html");
    let page = read_to_string(&path).unwrap();
    assert!(!page.contains("hunter2"));
    let pictures = pictures(&page);
    assert!(pictures.len() == 7 && pictures.iter().all(|picture| picture.find(BLANK).is_some()));

    let (words, mut mcp) = (desk.chromium(), desk.mcp());
    let url = format!("file://{}", path.display());
    let arguments: Vec<_> = words[1..].iter().map(String::as_str).chain([&*url]).collect();
    mcp.open(&words[0], &arguments);
    mcp.call("wait", json!({"target": "heading 'Timeline'", "timeout_ms": 60_000}))
        .starts("present");
    mcp.call("read", json!({"target": "document 'order - a11y trace'", "path": "shown.txt"}))
        .starts("saved ");
    let shown = read_to_string(desk.0.home().join("shown.txt")).unwrap();
    let at = |part: &str| shown.find(part).unwrap_or_else(|| panic!("no `{part}` in:\n{shown}"));
    assert!(at("7. click button \"Print\"") < at("Timeline") && at("Timeline") < at("1. open"));
    assert!(at("The app's output") < at("taken") && at(HOSTILE) > at("Timeline"));
    mcp.call(
        "scroll",
        json!({"target": "document", "to": "heading '3. set textbox \"Customer\"'"}),
    );
    a11y_tests::eventually("a target's box", || desk.screen().find(BOX));
}

#[test]
fn a_server_traces_every_call_and_leaves_the_page_when_it_is_killed() {
    let desk = TestDesktop::start();
    let app = desk.python("qt_erp.py", &[]);
    let page = || read_to_string(desk.0.home().join("calls.html")).unwrap();
    let mut mcp = desk.mcp_with(&["--trace", "calls.html"]);
    mcp.call("wait", json!({"window": app.window(), "target": "'Submit'", "timeout_ms": 60_000}));
    mcp.set("'Customer'", "Ada").starts("verified: ");
    a11y_tests::eventually("the call in the trace", || {
        page().contains("&quot;Ada&quot;").then_some(())
    });
    mcp.signal(rustix::process::Signal::KILL);
    mcp.exit_status();
    assert!(page().contains("not finished") && pictures(&page()).len() == 2);

    let mut mcp = desk.mcp_with(&["--trace", "calls.html"]);
    mcp.call("click", json!({"window": app.window(), "target": "'Missing'", "timeout_ms": 0}));
    assert!(mcp.close().success());
    assert!(
        page().contains("not_found") && !page().contains("not finished") && !page().contains("Ada")
    );
}
