use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use insta::assert_snapshot;

use crate::Harness;

const APP: &str = r#"
    window "W" id=w
      button "Go"
      text "Count: 0" id=count
      text "Uptime 0" id=clock
      textbox "Field" = "x"
"#;

fn tick_on_each_read(harness: &Harness) {
    let ticks = AtomicUsize::new(0);
    harness.fake.before_each_read(move |fake| {
        let tick = ticks.fetch_add(1, Ordering::Relaxed);
        fake.replace(&format!("Uptime {tick}\""), &format!("Uptime {}\"", tick + 1));
    });
}

#[test]
fn changes_are_listed_and_a_new_dialog_comes_with_its_contents() {
    let harness = Harness::new(APP);
    harness.fake.on("Go", |fake| {
        fake.replace("\"W\"", "\"*W\"");
        fake.replace("textbox \"Field\" = \"x\"", "link \"Undo\"\n    dialog \"Done\" modal\n      text \"It worked.\"\n      button \"OK\"");
    });
    assert_snapshot!(harness.click("button"), @r#"
    changed: clicked button "Go" [e1]
    + dialog "Done" modal [w2]
    +   text "It worked."
    +   button "OK" [e3]
    ~ window "*W" [w1] (was "W")
    - textbox "Field" [e2]
    + link "Undo" [e4]
    "#);
}

#[test]
fn what_an_app_updates_late_is_evidence_only_once_earlier_actions_have_had_their_time() {
    let harness = Harness::new("window \"W\"\n  button \"Go\"\n  checkbox \"Bold\" late");
    harness.fake.on("Go", |fake| fake.replace("\"Bold\"", "\"Bold\" checked"));
    assert_snapshot!(harness.click("button"), @r#"
    sent: clicked button "Go" [e1]; these changes may be late effects of the action before it
    ~ checkbox "Bold" checked [e2]
    "#);
    harness.fake.replace("\"Bold\" checked", "\"Bold\"");
    harness.fake.advance(Duration::from_secs(2));
    assert!(harness.click("button").starts_with("changed: "));
}

#[test]
fn focus_moving_to_the_target_and_a_tooltip_are_no_effect() {
    let harness = Harness::new(APP);
    harness.fake.on("Go", |fake| fake.replace("\"Go\"", "\"Go\" focused\n      tooltip \"Goes\""));
    assert_snapshot!(harness.click("button"), @r#"unchanged: clicked button "Go" [e1], and saw no change in N ms. The app may still be working: wait or read, do not repeat"#);
}

#[test]
fn what_was_changing_anyway_is_no_effect() {
    let harness = Harness::new(APP);
    tick_on_each_read(&harness);
    assert_snapshot!(harness.click("button"), @r#"unchanged: clicked button "Go" [e1], and saw no change in N ms. The app may still be working: wait or read, do not repeat (what was changing anyway is left out)"#);
}

#[test]
fn a_bar_that_comes_and_goes_does_not_hide_what_is_added_beside_it() {
    let harness = Harness::new(&format!("{APP}      progressbar hidden"));
    let reads = AtomicUsize::new(0);
    harness.fake.before_each_read(move |fake| match reads.fetch_add(1, Ordering::Relaxed) % 2 {
        0 => fake.replace("progressbar hidden", "progressbar"),
        _ => fake.replace("progressbar", "progressbar hidden"),
    });
    harness.tree();
    assert!(harness.click("button").starts_with("unchanged: "));
    harness.fake.on("Go", |fake| fake.replace("\"Go\"", "\"Go\"\n      dialog \"Options\""));
    let reply = harness.click("button");
    assert!(reply.starts_with("changed: ") && reply.contains("+ dialog \"Options\""), "{reply}");
}

#[test]
fn a_counter_is_told_from_a_clock() {
    let harness = Harness::new(APP);
    tick_on_each_read(&harness);
    harness.fake.on("Go", |fake| fake.replace("Count: 0", "Count: 1"));
    assert_snapshot!(harness.click("button"), @r#"
    changed: clicked button "Go" [e1]
    ~ text "Count: 1" (was "Count: 0")
    "#);
}

#[test]
fn a_field_that_changes_in_steps_is_told_from_one_that_never_rests() {
    for (steps, verdict) in [(2, "changed: "), (usize::MAX, "unchanged: ")] {
        let harness = Harness::new("window \"W\"\n button \"Go\"\n textbox = \"late\" focused");
        harness.fake.replace("late", "step 0");
        harness.fake.on("Go", move |fake| {
            let done = AtomicUsize::new(0);
            fake.before_each_read(move |fake| {
                let step = done.fetch_add(1, Ordering::Relaxed);
                if step < steps {
                    fake.replace(&format!("step {step}"), &format!("step {}", step + 1));
                }
            });
        });
        let reply = harness.click("button");
        assert!(reply.starts_with(verdict), "{reply}");
    }
}

#[test]
fn a_value_that_is_still_arriving_is_no_mismatch() {
    let harness = Harness::new(APP);
    harness.fake.on("Field", |fake| {
        let started = fake.elapsed();
        fake.before_each_read(move |fake| {
            let arrived = 1 + (fake.elapsed() - started).as_millis() as usize / 150;
            fake.put("Field", &"abcdefgh"[..arrived.min(8)]);
        });
    });
    let reply = harness.set("textbox", "abcdefgh");
    assert!(reply.starts_with("verified: "), "{reply}");
}

#[test]
fn an_app_that_exits_has_changed() {
    let harness = Harness::new(APP);
    harness.fake.on("Go", |fake| fake.show(""));
    assert_snapshot!([harness.click("button"), harness.click("button")].join("\n"), @r#"
    changed: clicked button "Go" [e1] (the app has no window left)
    - window "W" [w1]
    error stale: app=app pid=1 has exited
    no app is running
    next: name a window
    "#);
}

#[test]
fn expect_verifies_only_what_the_action_brought_about() {
    let mut harness = Harness::new(APP);
    harness.options.timeout = Some(Duration::from_millis(100));
    harness.options.expect = Some("link".parse().unwrap());
    let missing = harness.click("button");
    harness.fake.on("Go", |fake| fake.replace("\"Go\"", "\"Go\"\n      link \"Receipt\""));
    let brought_about = harness.click("button");
    harness.fake.on("Go", |_| {});
    assert_snapshot!([missing, brought_about, harness.click("button")].join("\n"), @r#"
    error timeout: clicked button "Go" [e1], but nothing matched `link` in N ms
    next: read the window before you repeat it
    verified: clicked button "Go" [e1], and now there is link "Receipt" [e3]
    + link "Receipt" [e3]
    unchanged: clicked button "Go" [e1], and saw no change in N ms. The app may still be working: wait or read, do not repeat (expect matched before the action too, so it proves nothing)
    "#);
}

#[test]
fn a_flood_of_changes_is_cut_and_says_so() {
    let harness = Harness::new(APP);
    let links: String = (0..2000).map(|n| format!("\n      link \"Result {n}\"")).collect();
    harness.fake.on("Go", move |fake| fake.replace("\"Go\"", &format!("\"Go\"{links}")));
    let reply = harness.click("button");
    assert!(reply.len() < 6500 && reply.ends_with("more changes: call tree"), "{reply}");
}

#[test]
fn expect_is_not_met_by_what_another_window_showed_already() {
    let mut harness = Harness::new("window \"A\"\n button \"Go\"\nwindow \"B\"\n text \"Saved\"");
    harness.options.expect = Some("'Saved'".parse().unwrap());
    assert!(harness.click("e1").starts_with("unchanged"));
}

#[test]
fn a_clock_is_no_effect_of_a_click_that_should_have_focused() {
    let harness = Harness::new(&APP.replace("= \"x\"", "= \"x\" inert at=0,0,9,9"));
    let (started, seconds) = (harness.fake.elapsed(), AtomicUsize::new(0));
    harness.fake.before_each_read(move |fake| {
        let now = ((fake.elapsed() - started).as_millis() as usize + 700) / 900;
        let was = seconds.swap(now, Ordering::Relaxed);
        fake.replace(&format!("Uptime {was}\""), &format!("Uptime {now}\""));
    });
    assert!(harness.click("textbox").starts_with("unchanged"));
}

#[test]
fn a_menu_that_the_app_does_not_describe_is_still_a_change() {
    let harness = Harness::new("window \"W\"\n  button \"More\"");
    harness.fake.on("More", |fake| fake.replace("\"More\"", "\"More\"\nmenu"));
    let reply = harness.click("button");
    assert!(
        reply.starts_with("changed: ")
            && reply.ends_with("+ a pop-up that the app does not describe"),
        "{reply}"
    );
}

#[test]
fn an_old_name_that_is_cut_short_says_so() {
    let long = "word ".repeat(20);
    let harness = Harness::new(&format!("window\n  button \"Go\"\n  text \"{long}end\" id=status"));
    harness.fake.on("Go", move |fake| fake.replace(&long, ""));
    let reply = harness.click("button");
    assert!(reply.contains(r#"word "…)"#), "{reply}");
}
