//! Keys and the pointer.

use serde_json::json;

use crate::{Harness, RED, wine};

fn post(harness: &Harness, title: &str, text: &str) -> String {
    let output = wine(&harness.desk, "win32-fixture").args(["--post", title, text]).output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}

#[test]
fn posted_text_arrives_in_order_while_another_window_keeps_the_foreground() {
    let mut harness = Harness::open();
    harness.call("type", json!({"text": "<"}));
    harness.key("Home");
    let rich = Harness::fixture(&harness.desk, "Rich");
    let cover = harness.cover();
    for title in ["Fixture", "Rich"] {
        assert_eq!(post(&harness, title, "Zoë\n\n😀b"), "posted\n");
    }
    harness.app.logs(r#"text "<Zoë\r\n\r\n😀b""#);
    rich.logs(r#"text "Zoë\r\n\r\n😀b""#);
    let apps = harness.mcp.call("apps", json!({})).text;
    assert!(
        apps.lines().any(|line| line.contains("\"Cover\"") && line.contains("focused")),
        "{apps}"
    );
    assert!(!cover.peek().iter().any(|line| line.starts_with("text")));
}

#[test]
fn nothing_is_posted_behind_a_modal_dialog() {
    let mut harness = Harness::open();
    harness.key("F2").has("+ dialog");
    assert!(post(&harness, "Fixture", "lost").starts_with("error blocked: "));
    harness.key("Escape");
    assert!(!harness.log().iter().any(|line| line.starts_with("text")));
}

#[test]
fn unicode_is_typed_and_chords_are_released() {
    let mut harness = Harness::open();
    harness.call("type", json!({"text": "Zoë 日本 😀\nשלום"})).starts("sent: typed 13 characters");
    assert!(harness.log().contains(&r#"text "Zoë 日本 😀\r\nשלום""#.to_owned()));
    harness.key("Cmd+Shift+F5").starts("sent: ");
    assert_eq!(
        harness.log(),
        ["down 0x11", "down 0x10", "down 0x74", "up 0x74", "up 0x10", "up 0x11"]
    );
}

#[test]
fn a_held_key_is_let_go_when_the_call_is_cancelled() {
    let mut harness = Harness::open();
    let (id, _) = harness.mcp.begin("key", json!({"keys": "Shift+F5", "hold_ms": 300_000}));
    harness.app.logs("down 0x74");
    harness.mcp.notify("notifications/cancelled", json!({"requestId": id}));
    assert!(harness.app.logs("up 0x10").contains(&"up 0x74".to_owned()));
}

#[test]
fn the_next_process_lets_go_of_keys_that_a_killed_one_held() {
    let mut harness = Harness::open();
    harness.mcp.begin("key", json!({"keys": "Shift+F5", "hold_ms": 300_000}));
    harness.app.logs("down 0x74");
    harness.mcp.signal(rustix::process::Signal::KILL);
    harness.mcp.exit_status();
    let mut next = a11y_tests::Mcp::start(crate::wine(&harness.desk, "a11y").arg("mcp"));
    next.call("key", json!({"keys": "F6", "window": "Fixture", "timeout_ms": 60_000}));
    let log = harness.app.logs("down 0x75");
    assert!(["up 0x10", "up 0x74"].iter().all(|up| log.contains(&up.to_string())), "{log:?}");
}

#[test]
fn typing_stops_when_another_window_takes_the_focus() {
    let mut harness = Harness::open();
    let typing = harness.mcp.begin("type", json!({"text": "x".repeat(500), "delay_ms": 200}));
    harness.app.logs("text \"x\"");
    let thief = Harness::fixture(&harness.desk, "Thief");
    let reply = harness.mcp.finish(typing);
    reply.starts("error occluded: ").has("of 500 characters were sent");
    harness.mcp.call("key", json!({"keys": "F12", "window": "Thief"}));
    let strays = thief.logs("up 0x7b").iter().filter(|line| line.starts_with("text")).count();
    reply.accounts_for_stray_keys(strays);
}

#[test]
fn nothing_is_queued_for_a_frozen_app() {
    let mut harness = Harness::open();
    let flag = harness.desk.0.home().join("thaw");
    harness.key("F3");
    harness.app.logs("frozen");
    harness.call("type", json!({"text": "lost"})).starts("error not_responding: ");
    harness.call("window", json!({"action": "close"})).starts("error not_responding: ");
    harness.mcp.call("apps", json!({})).has("not responding");
    std::fs::write(flag, "").unwrap();
    harness.app.logs("thawed");
    assert_eq!(harness.log(), ["up 0x72"]);
}

#[test]
fn the_pointer_goes_to_a_point_of_a_picture_and_comes_back() {
    let mut harness = Harness::open();
    let home = |harness: &mut Harness| {
        harness.mcp.call("apps", json!({})).text.lines().last().unwrap().to_owned()
    };
    let (before, shot) = (home(&mut harness), harness.call("screenshot", json!({})));
    let ((x, y), frame) = (shot.picture().find(RED).unwrap(), shot.frame());
    let (press, release) = ("press on square", "release on square");
    for (tool, mut arguments, logged) in [
        ("click", json!({}), &[press, release][..]),
        ("click", json!({"count": 2}), &[press, release, "double click on square", release]),
        ("click", json!({"button": "right"}), &["right press on square"]),
        ("scroll", json!({}), &["wheel -120"]),
    ] {
        (arguments["frame"], arguments["x"], arguments["y"]) = (json!(frame), json!(x), json!(y));
        harness.call(tool, arguments).starts("sent: ");
        let mut log = harness.log();
        log.dedup();
        assert_eq!(log, logged);
    }
    harness.call("drag", json!({"frame": frame, "from": [x, y], "to": "+100,+0"})).starts("sent: ");
    assert_eq!(harness.log(), [press, "release on ground"]);
    assert_eq!(home(&mut harness), before);
}

#[test]
fn a_click_never_reaches_a_window_that_is_in_the_way() {
    let mut harness = Harness::open();
    let shot = harness.call("screenshot", json!({}));
    let (x, y) = shot.picture().find(RED).unwrap();
    let cover = Harness::fixture(&harness.desk, "Topmost");
    harness
        .call("click", json!({"frame": shot.frame(), "x": x, "y": y, "live": true}))
        .starts("error occluded: ")
        .has("\"Topmost\"");
    assert!(!cover.peek().iter().any(|line| line.contains("press")));
}
