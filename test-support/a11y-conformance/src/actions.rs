//! An action that is accepted reaches the app, once, and one that is refused does not.

use std::time::{Duration, Instant};

use a11y_core::backend::{Action, Delivery};
use a11y_core::{Code, Deadline};

use crate::{Bench, deadline, eventually};

const NAME: &str = "textbox 'Full name'";

pub(crate) fn check(bench: &Bench) {
    a_change_wakes_a_watcher(bench);
    text_is_counted_in_characters(bench);
    each_action_is_done_or_refused(bench);
    a_field_is_not_submitted_by_a_click(bench);
    what_is_rebuilt_no_longer_exists(bench);
    an_action_that_opens_a_modal_dialog_returns(bench);
    a_frozen_app_is_refused_quickly(bench);
    an_app_that_has_exited_is_stale(bench);
}

fn a_change_wakes_a_watcher(bench: &Bench) {
    let mut watch = bench.backend.watch(bench.app, &deadline()).unwrap();
    // An app may take a moment to learn that someone listens.
    let mut texts = (0..).map(|count| Action::SetText(format!("try {count}")));
    eventually("an event", || {
        assert_eq!(bench.perform(NAME, &texts.next()?), Delivery::Accepted);
        watch.wait(&Deadline::after(Duration::from_millis(500))).then_some(())
    });
    bench.log();
}

fn text_is_counted_in_characters(bench: &Bench) {
    assert_eq!(bench.perform(NAME, &Action::SetText("a😀Zoë 日本".into())), Delivery::Accepted);
    bench.form.logs("name \"a😀Zoë 日本\"");
    let field = bench.find(NAME);
    assert_eq!(field.value.as_deref(), Some("a😀Zoë 日本"));
    let passage = bench.backend.text(&field, 2..5, &deadline()).unwrap();
    assert_eq!((&*passage.text, passage.length), ("Zoë", 8));
    if bench.perform(NAME, &Action::SelectText(2..5)) == Delivery::Accepted {
        eventually("the selection", || (bench.find(NAME).selection == Some(2..5)).then_some(()));
    }
}

fn each_action_is_done_or_refused(bench: &Bench) {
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
        let mut log = match bench.perform(selector, &action) {
            Delivery::Accepted => {
                expected.push(logged);
                bench.find(then);
                bench.form.logs(logged)
            }
            Delivery::Refused => Vec::new(),
        };
        log.extend(bench.log());
        assert_eq!(log, expected, "{selector}");
    }
}

fn a_field_is_not_submitted_by_a_click(bench: &Bench) {
    assert_eq!(bench.perform(NAME, &Action::Activate), Delivery::Refused);
}

fn what_is_rebuilt_no_longer_exists(bench: &Bench) {
    let old = bench.find("button 'Pay'").handle;
    assert_eq!(bench.perform("button 'Rebuild'", &Action::Activate), Delivery::Accepted);
    eventually("new buttons", || (bench.find("button 'Pay'").handle != old).then_some(()));
    eventually("the old one to go", || {
        (bench.backend.exist(&[&old], &deadline()).unwrap() == [false]).then_some(())
    });
}

fn an_action_that_opens_a_modal_dialog_returns(bench: &Bench) {
    assert_eq!(bench.perform("button 'Ask'", &Action::Activate), Delivery::Accepted);
    assert_eq!(
        bench.perform("'Replace contact?' button 'Cancel'", &Action::Activate),
        Delivery::Accepted
    );
    bench.form.logs("answer \"Cancel\"");
    eventually("it to close", || {
        (bench.backend.windows(bench.app, &deadline()).ok()?.len() == 1).then_some(())
    });
    bench.log();
}

fn a_frozen_app_is_refused_quickly(bench: &Bench) {
    let save = bench.find("button 'Save'");
    bench.form.freeze(true);
    let started = Instant::now();
    assert!(bench.backend.apps(&deadline()).unwrap().iter().any(|app| app.id == bench.app));
    assert_eq!(
        bench.backend.windows(bench.app, &deadline()).unwrap_err().code(),
        Code::NotResponding
    );
    assert!(started.elapsed() < Duration::from_secs(15));
    let soon = Deadline::after(Duration::from_secs(2));
    let refusal = bench.backend.perform(&save, &Action::Activate, &soon).unwrap_err();
    assert!(matches!(refusal.code(), Code::NotResponding | Code::Timeout), "{refusal}");
    bench.form.freeze(false);
    assert_eq!(bench.log(), [""; 0], "it fired when the app thawed");
}

fn an_app_that_has_exited_is_stale(bench: &Bench) {
    bench.form.kill();
    eventually("it to be stale", || {
        bench
            .backend
            .windows(bench.app, &deadline())
            .err()
            .filter(|error| error.code() == Code::Stale)
    });
    eventually("it to be unlisted", || {
        bench.backend.apps(&deadline()).ok()?.iter().all(|app| app.id != bench.app).then_some(())
    });
}
