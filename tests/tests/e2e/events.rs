//! `events`, its push notifications over MCP, and `a11y watch`.

use a11y_tests::{App, Mcp, TestDesktop, Toolkit, binary, eventually};
use rustix::process::Signal;
use serde_json::json;

use crate::{Form, on_every_toolkit, tally};

/// Polls until an event contains `last`, and returns all the replies.
fn events_until(mcp: &mut Mcp, last: &str) -> String {
    let mut all = String::new();
    eventually(last, || {
        all += &mcp
            .call("events", json!({"action": "poll"}))
            .starts("events [s")
            .has(" 0 dropped")
            .text;
        all.push('\n');
        all.contains(last).then_some(())
    });
    all
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part)
            .unwrap_or_else(|| panic!("wanted `{part}` in its place in:\n{text}"))
            .1
    });
}

on_every_toolkit!(what_another_process_does_is_told_in_order_and_no_password_is);

fn what_another_process_does_is_told_in_order_and_no_password_is(toolkit: Toolkit) {
    let mut form = Form::open(toolkit);
    let city = form.mcp.tree().ref_after("textbox \"City");
    form.mcp.call("events", json!({"action": "start"})).starts("watching [s1] ");
    let (mut other, mut events) = (form.desk.mcp_on(&form.app, "button 'Ask'"), String::new());
    other.click("checkbox 'Subscribe'");
    events += &events_until(&mut form.mcp, "checkbox");
    other.call("type", json!({"target": "textbox 'Password'", "text": "hunter2", "confirm": true}));
    events += &events_until(&mut form.mcp, "Password");
    other.set("textbox 'City'", "Oslo");
    events += &events_until(&mut form.mcp, "\"Oslo\"");
    other.click("button 'Ask'");
    events += &events_until(&mut form.mcp, "+ dialog");
    other.click("button 'Cancel'");
    events += &events_until(&mut form.mcp, "- dialog");
    let expected = [
        "s state ~ checkbox \"Subscribe\" checked",
        "s focus ~ textbox \"Password\"",
        "s value ~ textbox \"City",
        &city,
        "s window + dialog",
        "s window - dialog",
    ];
    assert_in_order(&events, &expected);
    assert!(!events.contains("hunter"), "{events}");

    form.app.signal(Signal::KILL);
    assert_in_order(&events_until(&mut form.mcp, "has exited"), &["s window - window"]);
    form.mcp.call("events", json!({"action": "stop", "id": "s1"})).starts("stopped [s1]");
    form.mcp.call("events", json!({"action": "poll", "id": "s1"})).starts("error stale: ");
}

#[test]
fn changes_of_one_instant_keep_the_order_that_the_app_made_them_in() {
    let desk = TestDesktop::start();
    let app = tally(&desk, &["one"]);
    let mut mcp = desk.mcp_on(&app, "'Quit'");
    mcp.call("events", json!({"action": "start", "kinds": ["name", "state"]}));
    // Once this click is reported, the watcher is known to be listening.
    desk.cli("", &["click", "'A'", "-w", "one"]).starts("changed: ");
    events_until(&mut mcp, "click A");
    desk.cli("", &["click", "'Backwards'", "-w", "one"]).starts("changed: ");
    assert_in_order(
        &events_until(&mut mcp, "click Backwards"),
        &["\"Late\"", "\"Done\" checked", "click Backwards"],
    );
}

#[test]
fn changes_that_were_too_brief_to_read_are_counted() {
    let desk = TestDesktop::start();
    let app = tally(&desk, &["one"]);
    let mut mcp = desk.mcp_on(&app, "'Quit'");
    mcp.call("events", json!({"action": "start"}));
    desk.cli("", &["click", "'A'", "-w", "one"]).starts("changed: ");
    events_until(&mut mcp, "click A");
    desk.cli("", &["click", "'Flood'", "-w", "one"]).starts("changed: ");
    events_until(&mut mcp, "more too brief to read");
}

#[test]
fn the_desktops_windows_and_notifications_are_told() {
    let desk = TestDesktop::start();
    let mut mcp = desk.mcp();
    mcp.call("events", json!({"action": "start"}))
        .starts("error invalid_argument: window is needed");
    mcp.call("events", json!({"action": "start", "kinds": "windows, notification"}))
        .has("the desktop");
    let app = tally(&desk, &["one"]);
    events_until(&mut mcp, "+ window \"Tally of one\"");
    let _sender = desk.app("notify-send", &["-t", "0", "Backup done", "12 files"]);
    assert_in_order(&events_until(&mut mcp, "12 files"), &["s notification + ", "\"Backup done\""]);
    drop(app);
    assert!(!events_until(&mut mcp, "- window \"Tally of one\"").contains("Backup"));
}

#[test]
fn they_are_pushed_to_a_client_that_listens_or_subscribes() {
    let desk = TestDesktop::start();
    let _app = tally(&desk, &["one"]);
    let (mut new, mut old) =
        (Mcp::without_handshake(&mut desk.command(binary("a11y-mcp"))), desk.mcp());
    let start = json!({"name": "events", "arguments": {"action": "start", "window": "one", "kinds": ["text"]}});
    let started = new.send_stateless("tools/call", start.clone(), json!({}));
    new.result_of(started);
    let listening = new.send_stateless(
        "subscriptions/listen",
        json!({"notifications": {"resourceSubscriptions": ["a11y://events/s1"]}}),
        json!({}),
    );
    new.message(|message| message["method"] == "notifications/subscriptions/acknowledged");
    old.request("resources/subscribe", json!({"uri": "a11y://events"}));
    old.request("tools/call", start);
    desk.cli("", &["click", "'A'", "-w", "one"]).starts("changed: ");

    let [pushed, _] = [&mut new, &mut old].map(|mcp| {
        let pushed = mcp.message(|message| message["method"] == "notifications/resources/updated");
        let event = &pushed["params"]["_meta"]["a11y/events"]["events"][0];
        assert!(event["change"].as_str().unwrap().starts_with("~ text \"click A\""), "{pushed}");
        pushed
    });
    assert_eq!(pushed["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"], listening);
    let read =
        new.send_stateless("resources/read", json!({"uri": pushed["params"]["uri"]}), json!({}));
    let read = new.result_of(read);
    assert!(read["contents"][0]["text"].as_str().unwrap().contains("click A"), "{read}");
    assert!(new.close().success());
}

#[test]
fn watch_prints_them_as_they_come_until_the_app_exits() {
    for flags in ["", "--no-daemon"] {
        let desk = TestDesktop::start();
        let _app = tally(&desk, &["one"]);
        let script =
            format!(r#""$0" watch one --kinds name,window {flags} 2>&1; echo "status $?""#);
        let watch = App::start(desk.command("sh").args(["-c", &script]).arg(binary("a11y")));
        watch.take_until("its start", |line| line.starts_with("watching [s1] app=one"));
        desk.cli("", &["click", "'A'", "-w", "one"]).starts("changed: ");
        watch.take_until("the click", |line| line.contains("s name ~ text \"click A\""));
        desk.cli("", &["click", "'Quit'", "-w", "one"]);
        assert_in_order(
            &watch.logs("status 0").concat(),
            &["s window - window", "the app has exited"],
        );
    }
}
