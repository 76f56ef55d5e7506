//! Many callers at once.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use a11y_tests::{App, Reply, TestDesktop, eventually};
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::daemon::daemon;
use crate::tally;

const APPS: [&str; 2] = ["one", "two"];
const ACTIONS_PER_CALLER: usize = 125;

/// The line that a caller's action should add to the app's log. Every fourth action types with real
/// keys.
fn logged(caller: char, index: usize) -> String {
    // Use letters, because a change in digits alone would be watched for a second in case it is a
    // clock.
    let word: String = index.to_string().bytes().map(|digit| char::from(digit + 49)).collect();
    if index.is_multiple_of(4) {
        format!("line {caller}{word}{caller}")
    } else {
        format!("click {caller}")
    }
}

/// Performs one caller's actions, and returns the replies. Two of the callers do not use the
/// daemon.
fn act(desk: &TestDesktop, caller: char, app: &str, done: &AtomicUsize) -> Vec<Reply> {
    let mut mcp = (caller == 'G').then(|| desk.mcp());
    let once = |index| {
        let (tool, mut arguments) = match logged(caller, index).strip_prefix("line ") {
            Some(word) => ("type", json!({"text": format!("{word}\n"), "target": "textbox"})),
            None => ("click", json!({"target": format!("button '{caller}'")})),
        };
        (arguments["window"], arguments["timeout_ms"]) = (json!(app), json!(60_000));
        let words = ["call", tool, &arguments.to_string(), "--no-daemon"];
        let reply = match &mut mcp {
            Some(mcp) => mcp.call(tool, arguments.clone()),
            None => desk.cli(&caller.to_string(), &words[..if caller == 'H' { 4 } else { 3 }]),
        };
        done.fetch_add(1, Ordering::Relaxed);
        reply
    };
    (0..ACTIONS_PER_CALLER).map(once).collect()
}

#[test]
fn eight_callers_lose_double_and_interleave_none_of_1000_actions_and_outlive_the_daemon() {
    let desk = TestDesktop::start();
    let (apps, done) = (APPS.map(|name| tally(&desk, &[name])), AtomicUsize::new(0));
    let callers: Vec<_> = ('A'..='H').zip([0, 1].into_iter().cycle()).collect();
    let replies: Vec<_> = std::thread::scope(|threads| {
        let (desk, done) = (&desk, &done);
        let running: Vec<_> = callers
            .iter()
            .map(|&(caller, app)| threads.spawn(move || act(desk, caller, APPS[app], done)))
            .collect();
        for tenth in 1..=5 {
            eventually("more actions", || {
                (done.load(Ordering::Relaxed) >= tenth * 100).then_some(())
            });
        }
        kill_process(daemon(desk).unwrap(), Signal::KILL).unwrap();
        running.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let mut logs = HashMap::<char, Vec<String>>::new();
    for (app, name) in apps.iter().zip(APPS) {
        desk.cli("", &["click", "'Send'", "-w", name]).starts("changed: ");
        for line in app.logs("click Send").into_iter().filter(|line| line != "click Send") {
            logs.entry(line.chars().next_back().unwrap()).or_default().push(line);
        }
    }
    let mut in_doubt = 0;
    for (&(caller, _), replies) in callers.iter().zip(replies) {
        let failed: Vec<_> =
            (0..ACTIONS_PER_CALLER).filter(|&index| replies[index].is_error).collect();
        failed.iter().for_each(|&index| {
            _ = replies[index].starts("error in_doubt: the daemon ended during the call")
        });
        assert!(failed.len() <= usize::from(caller < 'G'), "{caller}: {failed:?}");
        in_doubt += failed.len();
        let wanted = |skipped: Option<&usize>| -> Vec<_> {
            (0..ACTIONS_PER_CALLER)
                .filter(|index| Some(index) != skipped)
                .map(|index| logged(caller, index))
                .collect()
        };
        // The kill may have left a partial word in the field, which then prefixes the next line.
        let log_matches = |wanted: Vec<String>| {
            let log = &logs[&caller];
            let differing: Vec<_> =
                log.iter().zip(&wanted).filter(|(line, wanted)| line != wanted).collect();
            log.len() == wanted.len()
                && differing.len() <= 1
                && differing.iter().all(|(line, wanted)| line.ends_with(&wanted["line ".len()..]))
        };
        assert!(
            log_matches(wanted(None)) || log_matches(wanted(failed.first())),
            "{caller}: {:?}",
            logs[&caller]
        );
        // If another caller had acted in the meantime, the app would have shown that action
        // instead.
        for (index, reply) in
            replies.iter().enumerate().filter(|(_, reply)| reply.text.contains("~ text "))
        {
            reply.has(&format!("{}\" ", logged(caller, index).split_once(' ').unwrap().1));
        }
    }
    assert!(in_doubt > 0, "the daemon was killed between calls");
}

#[test]
fn the_second_caller_gets_leased_until_the_holder_dies() {
    let desk = TestDesktop::start();
    let [one, two] = APPS.map(|name| tally(&desk, &[name]));
    // The app stays leased while the call waits for `expect`, and the keyboard while it sends keys.
    let hold = |arguments: &[&str]| {
        App::start(desk.a11y("", arguments).args(["-w", "one", "--no-daemon"]))
    };
    let holder = hold(&["click", "'A'", "--expect", "'Never'", "--timeout-ms", "600000"]);
    one.logs("click A");
    let mut mcp = desk.mcp();
    mcp.call("click", json!({"target": "'B'", "window": "one"}))
        .starts("error leased: another caller is acting in app=one");
    desk.cli("", &["click", "'B'", "-w", "one", "--timeout-ms", "0"]).starts("error leased: ");
    desk.cli("", &["tree", "one"]).starts("window");
    desk.cli("", &["click", "'C'", "-w", "two"]).starts("changed: ");
    drop(holder);
    desk.cli("", &["click", "'D'", "-w", "one"]).starts("changed: ");
    assert_eq!(one.logs("click D"), ["click D"]);

    let holder = hold(&["type", "\nx", "--target", "textbox", "--delay-ms", "200000"]);
    one.logs("line ");
    let typing = json!({"text": "late\n", "target": "textbox", "window": "two"});
    mcp.call("type", typing.clone()).starts("error leased: another caller has the keyboard");
    drop(holder);
    mcp.call("type", typing).lacks("error");
    assert_eq!(two.logs("line late"), ["click C", "line late"]);
}
