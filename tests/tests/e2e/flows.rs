//! Saving flows and replaying them. Each job in `jobs` is replayed too.

use std::fs::{read, read_to_string};

use a11y_tests::{Reply, TestDesktop, Toolkit};
use serde_json::json;

use crate::{Form, Painted, on_every_toolkit, tally};

on_every_toolkit!(a_form_filled_in_by_refs_replays_after_a_restart_with_no_password_saved);

fn a_form_filled_in_by_refs_replays_after_a_restart_with_no_password_saved(toolkit: Toolkit) {
    let mut form = Form::open(toolkit);
    let tree = form.mcp.tree();
    form.mcp.set(&tree.ref_after("textbox \"Full name\""), "Zoë: \"${x}\" #1").starts("verified: ");
    form.mcp.call("set", json!({"target": tree.ref_after("textbox \"Password\""), "value": "hunter2", "confirm": true})).starts("sent: ");
    form.mcp.click(&tree.ref_after("checkbox \"Subscribe\"")).starts("changed: ");
    let pay = form.mcp.find("button 'Pay':nth(2)").ref_after("button \"Pay\"");
    form.mcp.click(&pay).has("clicked");
    let asked = form.mcp.click(&tree.ref_after("button \"Ask\""));
    form.mcp.click(&asked.ref_after("button \"Replace\"")).starts("changed: ");
    form.mcp
        .call("save_flow", json!({"path": "form.yaml"}))
        .starts("verified: ")
        .has("give: password");
    let (flow, done) = (read_to_string(form.desk.0.home().join("form.yaml")).unwrap(), form.log());
    for part in
        ["\"INV-2\"", "value: ${password}", "[checked]", "expect: dialog", "expect_gone: dialog"]
    {
        assert!(
            flow.contains(part) && !flow.contains("hunter2") && !flow.contains("nth"),
            "{part} in {flow}"
        );
    }

    let mut form = Form::open(toolkit);
    let path = form.desk.write("form.yaml", &flow);
    form.desk
        .cli("", &["run", &path])
        .starts("error invalid_argument: ")
        .has("password has no value");
    let mut command = form.desk.a11y("", &["run", "form.yaml", "--param", "password"]);
    let replayed = Reply::of_command(command.env("password", "hunter2"));
    replayed.starts("1. ").lacks("hunter2");
    assert!(
        replayed.result.as_str().unwrap().contains(": click checkbox \"Subscribe\"\n"),
        "{replayed:?}"
    );
    assert_eq!(form.log(), done);
}

#[test]
fn a_renamed_button_is_drift_and_nothing_further_is_done() {
    let desk = TestDesktop::start();
    let app = tally(&desk, &["one"]);
    let tree = desk.cli("me", &["tree", "one"]);
    for name in ["A", "Send", "B"] {
        desk.cli("me", &["click", &tree.ref_after(&format!("button \"{name}\""))])
            .starts("changed: ");
    }
    desk.cli("me", &["save_flow", "job.yaml"]).starts("verified: saved 3 steps");
    drop(app);

    let app = tally(&desk, &["one", "Send all"]);
    let drift = desk.cli("", &["run", "job.yaml", "--junit", "report.xml"]);
    drift
        .starts("error drift: step 2 of 3, at line 7, failed; 1 later step not run")
        .has("expected: click button \"Send\", then text \"click Send\"")
        .has("near: button \"Send all\"");
    desk.cli("", &["click", "'H'", "-w", "one"]).starts("changed: ");
    assert_eq!(app.logs("click H"), ["click A", "click H"]);

    let file = |name: &str| desk.0.home().join(name);
    assert!(read_to_string(file("report-step-2.txt")).unwrap().contains("button \"Send all\""));
    assert!(read(file("report-step-2.png")).unwrap().starts_with(b"\x89PNG"));
    let script = "import xml.etree.ElementTree as X; print([(c.get('name'), c[0].tag) for c in X.parse('report.xml').iter('testcase')])";
    let cases = Reply::of_command(desk.command("/usr/bin/python3").args(["-c", script]));
    cases.has(r#"('2. click button "Send"', 'failure'), ('3. click button "B"', 'skipped')"#);
    desk.cli("", &["run", "job.yaml", "--junit", "report.xml"])
        .starts("error invalid_argument: ")
        .has("exists");
}

#[test]
fn a_flow_from_a_windows_editor_asserts_an_outline_and_reports_its_progress() {
    let mut form = Form::open(Toolkit::Qt6);
    let flow = r#"
# Checks the form.
version: 1
window: {app: contacts, title: Contact}
params:
  city: Oslo

steps:
  - tool: set   # a comment
    target: textbox "City"
    value: ${city}

  - tool: assert
    outline: |
      window "Contact" [w7] app=contacts pid=1
        textbox "City" = "${city}" [e3]
        button "Delete" disabled
        table 2 rows, 2 columns
          | 2 | Grace |
"#;
    form.desk.write("test.yaml", &format!("\u{feff}{}", flow.replace('\n', "\r\n")));
    let arguments = json!({"path": "test.yaml", "params": {"city": "007"}});
    let result = form.mcp.request(
        "tools/call",
        json!({"name": "run", "arguments": arguments, "_meta": {"progressToken": 1}}),
    );
    assert!(result["content"][0]["text"].as_str().unwrap().contains("2. verified: "), "{result}");
    form.mcp.message(|message| message["params"]["message"] == "step 2 of 2: assert");
    assert_eq!(form.log(), ["city \"0\"", "city \"00\"", "city \"007\""]);
}

#[test]
fn a_flow_keeps_to_the_app_that_it_opened() {
    let desk = TestDesktop::start();
    let own = tally(&desk, &["one"]);
    let (log, opened) = desk.log_file();
    let script = format!(
        "exec /usr/bin/python3 '{}' one > '{log}'",
        TestDesktop::fixture("tally.py").display()
    );
    let steps = json!([
        {"tool": "open", "what": "sh", "args": ["-c", script], "confirm": true},
        {"tool": "click", "target": "'A'", "window": {"app": "one", "title": "Tally of one"}},
    ]);
    let flow = desk.write("job.yaml", &json!({"version": 1, "steps": steps}).to_string());
    desk.cli("", &["run", &flow]).starts("1. changed: opened");
    opened.logs("click A");
    desk.cli("", &["click", "'B'", "-w", &own.window()]).starts("changed: ");
    assert_eq!(own.logs("click B"), ["click B"]);
}

#[test]
fn text_in_pixels_is_found_again_and_a_bare_point_is_left_to_be_edited() {
    let mut painted = Painted::open(&[], 1);
    let word = painted.mcp.call("ocr", json!({})).ref_after("text \"Paint\"");
    painted.mcp.click(&word).starts("sent: ");
    painted.mcp.call("save_flow", json!({"path": "text.yaml", "last": 1})).starts("verified: ");
    let (flow, done) =
        (read_to_string(painted.desk.0.home().join("text.yaml")).unwrap(), painted.log());
    let frame = painted.screenshot().ref_after("screenshot");
    painted.click_at(&frame, 5, 5).starts("sent: ");
    painted.mcp.call("save_flow", json!({"path": "point.yaml"})).has("must be edited");
    painted
        .desk
        .cli("", &["run", "point.yaml"])
        .starts("error invalid_argument: ")
        .has("aimed at a point");

    let mut painted = Painted::open(&[], 2);
    painted.desk.cli("", &["run", &painted.desk.write("text.yaml", &flow)]).starts("1. sent: ");
    let words = |log: Vec<String>| {
        log.into_iter().filter(|line| line.starts_with("press") && line.contains("Paint")).count()
    };
    assert_eq!((words(done), words(painted.log())), (1, 1));
}
