//! Yielding to the user: their input, their lock screen, and `a11y stop`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use a11y_tests::{TestDesktop, WAIT_TIMEOUT};
use rustix::process::Signal;
use serde_json::json;
use x11rb::protocol::xproto::MOTION_NOTIFY_EVENT;
use x11rb::protocol::xtest::ConnectionExt;

use crate::keyboard::keyboard;
use crate::{Risky, tally};

/// Runs `work` while a simulated user keeps moving the pointer.
fn while_user_is_active(desk: &TestDesktop, work: impl FnOnce()) {
    let ((x, root), is_done, started) =
        (desk.0.connect().unwrap(), AtomicBool::new(false), Instant::now());
    let nudge = |turn: i16| {
        x.xtest_fake_input(MOTION_NOTIFY_EVENT, 0, 0, root, 5 + turn % 2, 5, 0)
            .unwrap()
            .check()
            .unwrap()
    };
    std::thread::scope(|threads| {
        nudge(1);
        threads.spawn(|| {
            for turn in (0..).take_while(|_| {
                !is_done.load(Ordering::Relaxed) && started.elapsed() < WAIT_TIMEOUT
            }) {
                nudge(turn);
                std::thread::sleep(Duration::from_millis(20));
            }
        });
        work();
        is_done.store(true, Ordering::Relaxed);
    });
}

#[test]
fn real_input_and_their_window_wait_for_the_person_and_the_rest_goes_on() {
    let risky = Risky::open();
    let (theirs, mut mcp) = (tally(&risky.desk, &["theirs"]), risky.serve(&[]));
    let typing = |timeout_ms| json!({"text": "a", "target": "'Text'", "window": "risky", "timeout_ms": timeout_ms});
    let mut waiting = None;
    while_user_is_active(&risky.desk, || {
        mcp.call("type", typing(300)).starts("error user_active: ");
        mcp.call("click", json!({"target": "'A'", "window": "theirs", "timeout_ms": 300}))
            .starts("error user_active: ");
        mcp.call("set", json!({"target": "'Text'", "value": "b", "window": "risky"}))
            .starts("sent: ")
            .has("the person is using the keyboard");
        assert_eq!(risky.log(), ["Text b"]);
        waiting = Some(mcp.begin("type", typing(60_000)));
    });
    assert!(mcp.finish(waiting.unwrap()).starts("verified: ").took > Duration::from_millis(900));
    // Our own input does not count, whichever process sent it.
    risky
        .desk
        .cli("", &["type", "c", "--target", "'Text'", "-w", "risky", "--timeout-ms", "0"])
        .starts("verified: ");
    risky.serve(&["--background-only"]).call("type", typing(0)).starts("error denied: ");
    assert_eq!(
        (risky.log(), theirs.peek()),
        (vec!["Text ba".to_owned(), "Text bac".to_owned()], vec![])
    );
}

#[test]
fn actions_pause_while_the_screen_is_locked() {
    let risky = Risky::open();
    let (saver, mut mcp) = (risky.desk.python("screen_saver.py", &[]), risky.serve(&[]));
    saver.signal(Signal::USR1);
    saver.logs("locked");
    let waiting =
        mcp.begin("set", json!({"target": "'Text'", "value": "late", "timeout_ms": 60_000}));
    risky
        .serve(&[])
        .call("key", json!({"keys": "a", "timeout_ms": 200}))
        .starts("error screen_locked: ");
    assert_eq!(risky.app.peek(), [""; 0]);
    saver.signal(Signal::USR1);
    mcp.finish(waiting).starts("verified: ");
    assert_eq!(risky.log(), ["Text late"]);
}

#[test]
fn stop_halts_every_caller_in_the_middle_until_resume() {
    let risky = Risky::open();
    let mut mcp = risky.serve(&[]);
    let holding = mcp.begin("key", json!({"keys": "x", "target": "'Text'", "hold_ms": 60_000}));
    risky.app.logs("Text x");
    risky.desk.cli("", &["stop"]).starts("stopped");
    assert!(
        mcp.finish(holding).starts("error ").has("a11y has been stopped").took < WAIT_TIMEOUT / 2
    );
    assert!(!keyboard(&risky.desk).2);
    mcp.click("'Keep'").starts("error denied: ").has("a11y resume");
    risky.desk.cli("", &["click", "'Keep'", "-w", "risky"]).starts("error denied: ");
    risky.desk.cli("", &["resume"]).starts("resumed");
    mcp.set("'Text'", "end").starts("verified: ");
    assert!(risky.app.logs("Text end").iter().all(|line| line.starts_with("Text ")));
}

#[test]
fn a_loop_of_commands_is_slowed_as_one() {
    let (risky, started) = (Risky::open(), Instant::now());
    for turn in 0..4 {
        let words = [
            "set",
            "'Text'",
            &turn.to_string(),
            "-w",
            "risky",
            "--rate",
            "1",
            "--burst",
            "1",
            "--no-daemon",
        ];
        risky.desk.cli(&turn.to_string(), &words).starts("verified: ");
    }
    risky.app.logs("Text 3");
    assert!(started.elapsed() >= Duration::from_secs(3));
}
