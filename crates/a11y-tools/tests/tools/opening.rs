//! When `open` returns. The fake's clock shows how long it has waited.

use std::time::Duration;

use a11y_fake::FakeProcess;
use serde_json::json;

use crate::{Guarded, has};

const DESK: &str = "window \"Home\" app=home pid=1\n  button \"Go\"\n";
const NOTES: &str = "window \"Notes\" app=notes pid=2\n  button \"Bold\"\n";
const LOADING_TIME: Duration = Duration::from_millis(150);

/// Opens an app that gains a link after `LOADING_TIME`. `busy_for` is how long `busy_pid` works.
/// Process 3 is the app's child. Returns the reply and the time that it took.
fn open(busy_pid: u32, busy_for: Option<Duration>) -> (String, Duration) {
    let guarded = Guarded::new(DESK, json!({}));
    let started = guarded.fake.elapsed();
    guarded.fake.on("notes", move |fake| {
        for (pid, program, parent) in [(2, Some("notes"), None), (3, None, Some(2))] {
            let busy_until =
                busy_for.map(|time| if pid == busy_pid { started + time } else { started });
            let process = FakeProcess { program, parent, busy_until, ..FakeProcess::default() };
            fake.set_process(pid, process);
        }
        fake.show(&format!("{DESK}{NOTES}"));
    });
    guarded.fake.before_each_read(move |fake| {
        if fake.elapsed() >= started + LOADING_TIME {
            fake.show(&format!("{DESK}{NOTES}  link \"Recent\"\n"));
        }
    });
    (guarded.call("open", json!({"what": "notes"})), guarded.fake.elapsed() - started)
}

#[test]
fn an_app_that_starts_quickly_and_is_idle_is_not_waited_for() {
    let (reply, took) = open(2, Some(Duration::ZERO));
    has(&reply, &["changed: opened", "button \"Bold\""]);
    assert!(took < Duration::from_millis(50), "{took:?}");
}

#[test]
fn an_app_is_waited_for_while_it_or_its_child_is_busy_or_if_that_is_unknown() {
    for (pid, busy_for) in [(2, Some(LOADING_TIME)), (3, Some(LOADING_TIME)), (2, None)] {
        has(&open(pid, busy_for).0, &["link \"Recent\""]);
    }
}
