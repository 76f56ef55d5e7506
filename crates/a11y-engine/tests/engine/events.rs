use std::time::{Duration, Instant};

use a11y_engine::{EventKind, EventOptions, TargetSpec};
use insta::assert_snapshot;

use crate::{Bench, text};

const FORM: &str = r#"
    window "Form" id=w
      textbox "Name" focused
      checkbox "News" unchecked
      text "Idle" id=status
      button "Go"
"#;

fn start(bench: &Bench, options: &EventOptions) {
    bench.call().start_events(&TargetSpec::default(), options).unwrap();
}

/// Without the times.
fn poll(bench: &Bench) -> String {
    let polled = text(bench.call().poll_events(None, Some(Duration::ZERO)));
    let lines = polled.lines().map(|line| match line.split_once("s ") {
        Some((time, rest)) if time.parse::<f64>().is_ok() => rest,
        _ => line,
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn each_kind_is_told_in_the_order_of_the_actions() {
    let bench = Bench::new(FORM);
    bench.fake.on("Go", |fake| {
        fake.replace(
            r#""Idle" id=status"#,
            "\"Gone\" id=status\n      alert\n        text \"Oh\"\n      link \"Undo\" focused",
        )
    });
    start(&bench, &EventOptions::default());
    bench.click("'Go'");
    bench.click("checkbox");
    bench.set("textbox", "a");
    bench.set("textbox", "b");
    assert_snapshot!(poll(&bench), @r#"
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
    assert_snapshot!(poll(&bench), @"events [s1]: 0 events, 0 dropped; app=app pid=1 is running");
    bench.fake.freeze(1);
    assert_snapshot!(poll(&bench), @"events [s1]: 0 events, 0 dropped; app=app pid=1 is running, and does not answer");
    bench.fake.show("");
    assert_snapshot!(poll(&bench), @r#"
    events [s1]: 1 event, 0 dropped; app=app pid=1 has exited
    window - window "Form" [w1]
    "#);
}

#[test]
fn only_the_kinds_that_were_asked_for_are_told() {
    let bench = Bench::new(FORM);
    start(&bench, &EventOptions { kinds: vec![EventKind::Text], ..EventOptions::default() });
    bench.click("checkbox");
    bench.set("textbox", "a");
    assert_snapshot!(poll(&bench), @r#"
    events [s1]: 1 event, 0 dropped; app=app pid=1 is running
    text ~ textbox "Name" = "a" focused [e1]
    "#);
}

#[test]
fn the_oldest_are_dropped_and_counted_and_none_is_told_twice() {
    let bench = Bench::new(FORM);
    start(&bench, &EventOptions::default());
    let links: String = (0..1500).map(|number| format!("\n      link \"{number}\"")).collect();
    bench.fake.replace(r#"button "Go""#, &format!(r#"button "Go"{links}"#));
    let (mut numbers, mut dropped) = (Vec::new(), 0);
    loop {
        let polled = bench.call().poll_events(None, Some(Duration::ZERO)).unwrap();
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
    let (bench, started) = (Bench::new(FORM), Instant::now());
    start(
        &bench,
        &EventOptions { life: Some(Duration::from_millis(50)), ..EventOptions::default() },
    );
    while bench.engine.is_busy() {
        assert!(started.elapsed() < Duration::from_secs(60));
        std::thread::yield_now();
    }
    assert!(text(bench.call().poll_events("s1".parse().ok(), None)).starts_with("error stale: "));
    (0..16).for_each(|_| start(&bench, &EventOptions::default()));
    assert!(bench.call().start_events(&TargetSpec::default(), &EventOptions::default()).is_err());
}
