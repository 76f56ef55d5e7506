//! Apps that change by themselves around an action.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use a11y_engine::{ReadCommand, Until, WaitCommand};

use crate::{Harness, at, text};

fn cards(names: [&str; 3]) -> String {
    let card = |(place, name)| {
        format!("\n  group \"{name}\" id=g{place}\n    button \"Approve\" id=b{place}")
    };
    format!("window \"W\"{}", names.into_iter().enumerate().map(card).collect::<String>())
}

#[test]
fn a_card_that_is_refilled_after_the_read_is_found_again() {
    let harness = Harness::new(&cards(["Ada", "Bob", "Chen"]));
    let has_moved = AtomicBool::new(false);
    harness.fake.after_each_read(move |fake| {
        if !has_moved.swap(true, Ordering::Relaxed) {
            fake.show(&cards(["Zoë", "Ada", "Bob"]));
        }
    });
    harness.click("group 'Ada' button");
    harness.sent(&["Activate b1"]);
}

#[test]
fn a_list_that_gains_a_card_during_a_click_leaves_it_in_doubt_but_one_that_loses_it_does_not() {
    for (after, start) in
        [(["Zoë", "Ada", "Bob"], "error in_doubt: "), (["Bob", "Chen", "Dana"], "changed: ")]
    {
        let harness = Harness::new(&cards(["Ada", "Bob", "Chen"]));
        harness.fake.on("Approve", move |fake| fake.show(&cards(after)));
        let reply = harness.click("group 'Ada' button");
        assert!(reply.starts_with(start), "{reply}");
    }
}

#[test]
fn a_click_that_selects_another_row_is_a_mismatch() {
    let list = "window \"W\"\n listbox\n  option \"Ada\" selectable id=a\n  option \"Bob\" selectable id=b";
    let harness = Harness::new(list);
    harness.fake.on("Ada", |fake| {
        fake.replace(
            "\"Ada\" selectable id=a",
            "\"Zoë\" selectable id=a\n  option \"Ada\" selectable id=c",
        );
    });
    let reply = harness.click("'Ada'");
    assert!(
        reply.starts_with("error mismatch: ") && reply.contains("selected another: option \"Zoë\""),
        "{reply}"
    );
}

#[test]
fn the_pointer_watches_for_the_next_move_of_a_list_that_has_gained_a_row_by_itself() {
    let queue = |names: &[&str]| {
        let row = |(place, name)| {
            format!("\n  option \"{name}\" id={name} inert at=0,{},80,20", place * 20)
        };
        format!("window \"W\"\n listbox{}", names.iter().enumerate().map(row).collect::<String>())
    };
    let is_watched = |now: &[&str]| {
        let harness = Harness::new(&queue(&["Ada", "Bob"]));
        harness.tree();
        harness.fake.show(&queue(now));
        let started = harness.fake.elapsed();
        assert!(harness.click("'Bob'").contains("used the pointer"));
        harness.fake.elapsed() - started > Duration::from_secs(3)
    };
    assert!(is_watched(&["Chen", "Ada", "Bob"]));
    assert!(!is_watched(&["Ada", "Bob", "Chen"]));
}

const PAGE: &str = "window \"W\"\n document = \"https://a.test/\" web id=page\n  button \"Go\"\n  text \"Up 1\" id=clock";

#[test]
fn a_slow_clock_or_toast_that_was_once_seen_is_no_effect() {
    let toast = "button \"Go\"\n  text \"New mail\"";
    for [unprompted, back, during] in [
        [("Up 1", "Up 2"), ("Go", "Go"), ("Up 2", "Up 3")],
        [("button \"Go\"", toast), (toast, "button \"Go\""), ("button \"Go\"", toast)],
    ] {
        let harness = Harness::new(PAGE);
        for (from, to) in [unprompted, back] {
            harness.fake.replace(from, to);
            harness.tree();
        }
        // The app then rests for longer than a clock's second.
        assert!(
            text(harness.call().wait(&at("link"), &wait(Until::Present, 1200)))
                .starts_with("error")
        );
        harness.tree();
        harness.fake.on("Go", move |fake| fake.replace(during.0, during.1));
        let reply = harness.click("button");
        assert!(
            reply.starts_with("unchanged: ") && reply.contains("also changes by itself"),
            "{reply}"
        );
    }
}

#[test]
fn a_counter_that_once_changed_late_or_by_another_hand_is_still_an_effect() {
    let harness = Harness::new(PAGE);
    assert!(harness.click("button").starts_with("unchanged: "));
    harness.fake.replace("Up 1", "Up 2");
    harness.fake.on("Go", |fake| fake.replace("Up 2", "Up 3"));
    assert!(harness.click("button").starts_with("changed: "));

    harness.tree();
    harness.fake.replace("Up 3", "Up 4");
    harness.tree();
    for (count, start) in [(4, "unchanged: "), (5, "changed: "), (6, "changed: ")] {
        harness.fake.on("Go", move |fake| {
            fake.replace(&format!("Up {count}"), &format!("Up {}", count + 1))
        });
        let reply = harness.click("button");
        assert!(
            reply.starts_with(start) && reply.contains(&format!("Up {}", count + 1)),
            "{reply}"
        );
    }
}

#[test]
fn a_new_page_has_not_been_seen_at_rest() {
    let harness = Harness::new(PAGE);
    assert!(
        text(harness.call().wait(&at("link"), &wait(Until::Present, 1200))).starts_with("error")
    );
    harness.tree();
    harness.fake.replace("a.test", "b.test");
    harness.fake.on("Go", |fake| {
        let (started, ticks) = (fake.elapsed(), std::sync::atomic::AtomicUsize::new(1));
        fake.before_each_read(move |fake| {
            let now = 2 + (fake.elapsed() - started).as_millis() as usize / 700;
            fake.replace(
                &format!("Up {}", ticks.swap(now, Ordering::Relaxed)),
                &format!("Up {now}"),
            );
        });
    });
    let reply = harness.click("button");
    assert!(reply.starts_with("unchanged: "), "{reply}");
}

fn wait(until: Until, ms: u64) -> WaitCommand {
    WaitCommand {
        until,
        text: None,
        timeout: Some(Duration::from_millis(ms)),
        ..Default::default()
    }
}

const LONG: &str =
    "window \"W\"\n table lazy\n  | Name |\n  | Ada |\n  | Bob |\n  | Chen |\n  | Dana |";

#[test]
fn out_of_view_or_behind_a_dialog_is_not_gone() {
    let harness = Harness::new(LONG);
    let gone = |target| text(harness.call().wait(&at(target), &wait(Until::Gone, 0)));
    assert!(gone("window table row:has('Dana')").contains("out of view"));
    assert!(gone("row:has('Zoë')").starts_with("gone"));

    harness.fake.show(PAGE);
    harness.tree();
    harness
        .fake
        .show("window \"W\"\n document web id=page\n  dialog modal id=d\n   button \"Stop\"");
    assert!(gone("'Go'").contains("hides the rest of its page"));
    harness.tree();
    harness.fake.replace("Stop", "Done");
    assert!(gone("'Stop'").starts_with("gone"));
}

#[test]
fn a_cut_reading_says_so_in_its_fields() {
    let rows: String = (0..3000).map(|row| format!("\n  | Customer number {row} |")).collect();
    let harness = Harness::new(&format!(
        "window \"W\"\n table\n  | Name |{rows}\n textbox = \"{}\"",
        "x".repeat(30_000)
    ));
    let read = |target, range: &str| {
        harness
            .call()
            .read(
                &at(target),
                &ReadCommand { range: Some(range.into()), search: None, ..Default::default() },
            )
            .unwrap()
    };
    let (cut, whole) = (read("table", "1:1000"), read("table", "1:10"));
    assert_eq!((cut.complete, cut.rows, whole.complete), (false, Some(3000), true), "{cut}");
    assert!(cut.omitted[0].contains("more rows: read"), "{:?}", cut.omitted);
    assert_eq!((read("textbox", "").complete, read("textbox", "1:30000").complete), (false, true));
}

#[test]
fn a_dialog_that_turns_out_to_be_modal_is_no_effect() {
    let harness = Harness::new("dialog \"Ask\" id=d\n button \"Go\"");
    harness.fake.on("Go", |fake| fake.replace("id=d", "id=d modal"));
    assert!(harness.click("button").starts_with("unchanged: "));
}
