//! Many callers at once.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use a11y_tests::{App, Desk, Reply, eventually};
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::daemon::daemon;
use crate::tally;

const APPS: [&str; 2] = ["one", "two"];
const EACH: usize = 125;

/// What one caller's action is to put in the app's log. Every fourth is typed, with real keys.
fn logged(caller: char, turn: usize) -> String {
    // A change in digits alone would be watched for a second, in case it is a clock.
    let word: String = turn.to_string().bytes().map(|digit| char::from(digit + 49)).collect();
    if turn.is_multiple_of(4) {
        format!("line {caller}{word}{caller}")
    } else {
        format!("click {caller}")
    }
}

/// The replies to one caller's actions. Two callers have no part in the daemon.
fn act(desk: &Desk, caller: char, app: &str, done: &AtomicUsize) -> Vec<Reply> {
    let mut mcp = (caller == 'G').then(|| desk.mcp());
    let once = |turn| {
        let (tool, mut arguments) = match logged(caller, turn).strip_prefix("line ") {
            Some(word) => ("type", json!({"text": format!("{word}\n"), "target": "textbox"})),
            None => ("click", json!({"target": format!("button '{caller}'")})),
        };
        (arguments["window"], arguments["timeout_ms"]) = (json!(app), json!(60_000));
        let words = ["call", tool, &arguments.to_string(), "--no-daemon"];
        let reply = match &mut mcp {
            Some(mcp) => mcp.call(tool, arguments.clone()),
            None => desk.says(&caller.to_string(), &words[..if caller == 'H' { 4 } else { 3 }]),
        };
        done.fetch_add(1, Ordering::Relaxed);
        reply
    };
    (0..EACH).map(once).collect()
}

#[test]
fn eight_callers_lose_double_and_interleave_none_of_1000_actions_and_outlive_the_daemon() {
    let desk = Desk::start();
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
        desk.says("", &["click", "'Send'", "-w", name]).starts("changed: ");
        for line in app.logs("click Send").into_iter().filter(|line| line != "click Send") {
            logs.entry(line.chars().next_back().unwrap()).or_default().push(line);
        }
    }
    let mut in_doubt = 0;
    for (&(caller, _), replies) in callers.iter().zip(replies) {
        let failed: Vec<_> = (0..EACH).filter(|&turn| replies[turn].is_error).collect();
        failed.iter().for_each(|&turn| {
            _ = replies[turn].starts("error in_doubt: the daemon ended during the call")
        });
        assert!(failed.len() <= usize::from(caller < 'G'), "{caller}: {failed:?}");
        in_doubt += failed.len();
        let wanted = |skipped: Option<&usize>| -> Vec<_> {
            (0..EACH)
                .filter(|turn| Some(turn) != skipped)
                .map(|turn| logged(caller, turn))
                .collect()
        };
        // The kill may have left the start of a word in the field, for the next line to begin with.
        let is_as = |wanted: Vec<String>| {
            let log = &logs[&caller];
            let differing: Vec<_> =
                log.iter().zip(&wanted).filter(|(line, wanted)| line != wanted).collect();
            log.len() == wanted.len()
                && differing.len() <= 1
                && differing.iter().all(|(line, wanted)| line.ends_with(&wanted["line ".len()..]))
        };
        assert!(
            is_as(wanted(None)) || is_as(wanted(failed.first())),
            "{caller}: {:?}",
            logs[&caller]
        );
        // Had another acted meanwhile, the app would have shown that instead.
        for (turn, reply) in
            replies.iter().enumerate().filter(|(_, reply)| reply.text.contains("~ text "))
        {
            reply.has(&format!("{}\" ", logged(caller, turn).split_once(' ').unwrap().1));
        }
    }
    assert!(in_doubt > 0, "the daemon was killed between calls");
}

#[test]
fn the_second_caller_gets_leased_until_the_holder_dies() {
    let desk = Desk::start();
    let [one, two] = APPS.map(|name| tally(&desk, &[name]));
    // The app stays leased while `expect` is waited for, and the keyboard while keys are sent.
    let hold = |arguments: &[&str]| {
        App::start(desk.a11y("", arguments).args(["-w", "one", "--no-daemon"]), false)
    };
    let holder = hold(&["click", "'A'", "--expect", "'Never'", "--timeout-ms", "600000"]);
    one.logs("click A");
    let mut mcp = desk.mcp();
    mcp.call("click", json!({"target": "'B'", "window": "one"}))
        .starts("error leased: another caller is acting in app=one");
    desk.says("", &["click", "'B'", "-w", "one", "--timeout-ms", "0"]).starts("error leased: ");
    desk.says("", &["tree", "one"]).starts("window");
    desk.says("", &["click", "'C'", "-w", "two"]).starts("changed: ");
    drop(holder);
    desk.says("", &["click", "'D'", "-w", "one"]).starts("changed: ");
    assert_eq!(one.logs("click D"), ["click D"]);

    let holder = hold(&["type", "\nx", "--target", "textbox", "--delay-ms", "200000"]);
    one.logs("line ");
    let typing = json!({"text": "late\n", "target": "textbox", "window": "two"});
    mcp.call("type", typing.clone()).starts("error leased: another caller has the keyboard");
    drop(holder);
    mcp.call("type", typing).lacks("error");
    assert_eq!(two.logs("line late"), ["click C", "line late"]);
}
