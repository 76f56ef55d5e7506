use std::time::Duration;

use a11y_engine::{EventKind, TargetSpec};
use insta::assert_snapshot;

use crate::{Harness, text};

const FORM: &str = r#"
    window "Form" id=w
      textbox "Name" focused
      checkbox "News" unchecked
      text "Idle" id=status
      button "Go"
"#;

fn start(harness: &Harness, kinds: &[EventKind]) {
    harness.call().start_events(&TargetSpec::default(), kinds).unwrap();
}

/// Without the times.
fn poll(harness: &Harness) -> String {
    let polled = text(harness.call().poll_events(None, Some(Duration::ZERO)));
    let lines = polled.lines().map(|line| match line.split_once("s ") {
        Some((time, rest)) if time.parse::<f64>().is_ok() => rest,
        _ => line,
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn each_kind_is_told_in_the_order_of_the_actions() {
    let mut harness = Harness::new(FORM);
    // Otherwise an action's reply and the subscription's thread would race to number the new elements.
    harness.options.quiet = true;
    harness.fake.on("Go", |fake| {
        fake.replace(
            r#""Idle" id=status"#,
            "\"Gone\" id=status\n      alert\n        text \"Oh\"\n      link \"Undo\" focused",
        )
    });
    start(&harness, &[]);
    harness.click("'Go'");
    harness.click("checkbox");
    harness.set("textbox", "a");
    harness.set("textbox", "b");
    assert_snapshot!(poll(&harness), @r#"
    events [s1]: 8 events, 0 dropped; app=app pid=1 is running
    name ~ text "Gone" (was "Idle") [e4]
    notification + alert [e5] "Oh"
    structure + link "Undo" focused [e6]
    focus ~ link "Undo" focused [e6]
    state ~ checkbox "News" checked [e2]
    window ~ window "Form" [w1] focused
    value ~ textbox "Name" = "a" focused [e1]
    value ~ textbox "Name" = "b" focused [e1]
    "#);
    assert_snapshot!(poll(&harness), @"events [s1]: 0 events, 0 dropped; app=app pid=1 is running");
    harness.fake.freeze(1);
    assert_snapshot!(poll(&harness), @"events [s1]: 0 events, 0 dropped; app=app pid=1 is running, and does not answer");
    harness.fake.show("");
    assert_snapshot!(poll(&harness), @r#"
    events [s1]: 1 event, 0 dropped; app=app pid=1 has exited
    window - window "Form" [w1]
    "#);
}

#[test]
fn only_the_kinds_that_were_asked_for_are_told() {
    let harness = Harness::new(FORM);
    start(&harness, &[EventKind::Text]);
    harness.click("checkbox");
    harness.set("textbox", "a");
    assert_snapshot!(poll(&harness), @r#"
    events [s1]: 1 event, 0 dropped; app=app pid=1 is running
    text ~ textbox "Name" = "a" focused [e1]
    "#);
}

#[test]
fn the_oldest_are_dropped_and_counted_and_none_is_told_twice() {
    let harness = Harness::new(FORM);
    start(&harness, &[]);
    let links: String = (0..1500).map(|number| format!("\n      link \"{number}\"")).collect();
    harness.fake.replace(r#"button "Go""#, &format!(r#"button "Go"{links}"#));
    let (mut numbers, mut dropped) = (Vec::new(), 0);
    loop {
        let polled = harness.call().poll_events(None, Some(Duration::ZERO)).unwrap();
        assert!(polled.to_string().len() < 21_000);
        numbers.extend(polled.events.iter().map(|event| event.number));
        dropped += polled.dropped;
        if polled.waiting == 0 {
            break;
        }
    }
    assert_eq!((dropped, numbers), (500, (501..=1500).collect()));
}

#[test]
fn one_that_nobody_polls_expires_and_there_can_be_only_so_many() {
    let harness = Harness::new(FORM);
    start(&harness, &[]);
    assert!(harness.engine.is_busy());
    harness.fake.advance(Duration::from_secs(301));
    assert!(!harness.engine.is_busy());
    assert!(text(harness.call().poll_events("s1".parse().ok(), None)).starts_with("error stale: "));
    (0..16).for_each(|_| start(&harness, &[]));
    assert!(harness.call().start_events(&TargetSpec::default(), &[]).is_err());
}
