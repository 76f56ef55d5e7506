//! Checks that an accepted action reaches the app exactly once, and that a refused action does not
//! reach it.

use std::time::{Duration, Instant};

use a11y_core::backend::{Action, Delivery};
use a11y_core::{Code, Deadline};

use crate::{Harness, deadline, eventually};

const NAME: &str = "textbox 'Full name'";

pub(crate) fn check(harness: &Harness) {
    a_change_wakes_a_watcher(harness);
    text_is_counted_in_characters(harness);
    each_action_is_done_or_refused(harness);
    a_field_is_not_submitted_by_a_click(harness);
    what_is_rebuilt_no_longer_exists(harness);
    an_action_that_opens_a_modal_dialog_returns(harness);
    a_frozen_app_is_refused_quickly(harness);
    an_app_that_has_exited_is_stale(harness);
}

fn a_change_wakes_a_watcher(harness: &Harness) {
    let mut watch = harness.backend.watch(harness.app, &deadline()).unwrap();
    // An app may take a moment to notice a new listener, so keep changing the text until an event
    // arrives.
    let mut texts = (0..).map(|count| Action::SetText(format!("try {count}")));
    eventually("an event", || {
        assert_eq!(harness.perform(NAME, &texts.next()?), Delivery::Accepted);
        watch.wait(&Deadline::after(Duration::from_millis(500))).then_some(())
    });
    harness.log();
}

fn text_is_counted_in_characters(harness: &Harness) {
    assert_eq!(harness.perform(NAME, &Action::SetText("a😀Zoë 日本".into())), Delivery::Accepted);
    harness.form.logs("name \"a😀Zoë 日本\"");
    let field = harness.find(NAME);
    assert_eq!(field.value.as_deref(), Some("a😀Zoë 日本"));
    let passage = harness.backend.text(&field, 2..5, &deadline()).unwrap();
    assert_eq!((&*passage.text, passage.length), ("Zoë", 8));
    if harness.perform(NAME, &Action::SelectText(2..5)) == Delivery::Accepted {
        eventually("the selection", || (harness.find(NAME).selection == Some(2..5)).then_some(()));
    }
}

fn each_action_is_done_or_refused(harness: &Harness) {
    for (selector, action, logged, then) in [
        ("button 'Save'", Action::Activate, "click \"Save\"", "text 'Saved'"),
        (
            "checkbox 'Subscribe'",
            Action::Activate,
            "subscribe true",
            "checkbox 'Subscribe'[checked]",
        ),
        ("slider", Action::SetNumber(70.0), "volume 70", "slider[value='70']"),
        ("tab 'Advanced'", Action::Select, "tab \"Advanced\"", "text 'Advanced settings'"),
    ] {
        let mut expected = Vec::new();
        let mut log = match harness.perform(selector, &action) {
            Delivery::Accepted => {
                expected.push(logged);
                harness.find(then);
                harness.form.logs(logged)
            }
            Delivery::Refused => Vec::new(),
        };
        log.extend(harness.log());
        assert_eq!(log, expected, "{selector}");
    }
}

fn a_field_is_not_submitted_by_a_click(harness: &Harness) {
    assert_eq!(harness.perform(NAME, &Action::Activate), Delivery::Refused);
}

fn what_is_rebuilt_no_longer_exists(harness: &Harness) {
    let old = harness.find("button 'Pay'").handle;
    assert_eq!(harness.perform("button 'Rebuild'", &Action::Activate), Delivery::Accepted);
    eventually("new buttons", || (harness.find("button 'Pay'").handle != old).then_some(()));
    eventually("the old one to go", || {
        (harness.backend.exist(&[&old], &deadline()).unwrap() == [false]).then_some(())
    });
}

fn an_action_that_opens_a_modal_dialog_returns(harness: &Harness) {
    assert_eq!(harness.perform("button 'Ask'", &Action::Activate), Delivery::Accepted);
    assert_eq!(
        harness.perform("'Replace contact?' button 'Cancel'", &Action::Activate),
        Delivery::Accepted
    );
    harness.form.logs("answer \"Cancel\"");
    eventually("it to close", || {
        (harness.backend.windows(harness.app, &deadline()).ok()?.len() == 1).then_some(())
    });
    harness.log();
}

fn a_frozen_app_is_refused_quickly(harness: &Harness) {
    let save = harness.find("button 'Save'");
    harness.form.freeze(true);
    let started = Instant::now();
    assert!(harness.backend.apps(&deadline()).unwrap().iter().any(|app| app.id == harness.app));
    assert_eq!(
        harness.backend.windows(harness.app, &deadline()).unwrap_err().code(),
        Code::NotResponding
    );
    assert!(started.elapsed() < Duration::from_secs(15));
    let short_deadline = Deadline::after(Duration::from_secs(2));
    let refusal = harness.backend.perform(&save, &Action::Activate, &short_deadline).unwrap_err();
    assert!(matches!(refusal.code(), Code::NotResponding | Code::Timeout), "{refusal}");
    harness.form.freeze(false);
    assert_eq!(harness.log(), [""; 0], "it fired when the app thawed");
}

fn an_app_that_has_exited_is_stale(harness: &Harness) {
    harness.form.kill();
    eventually("it to be stale", || {
        harness
            .backend
            .windows(harness.app, &deadline())
            .err()
            .filter(|error| error.code() == Code::Stale)
    });
    eventually("it to be unlisted", || {
        harness
            .backend
            .apps(&deadline())
            .ok()?
            .iter()
            .all(|app| app.id != harness.app)
            .then_some(())
    });
}
