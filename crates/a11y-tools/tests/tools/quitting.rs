//! `window quit`: what it reports, and what it refuses to end.

use a11y_core::backend::ProcessKind;
use a11y_engine::Answer;
use a11y_fake::{Fake, FakeProcess};
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::Guarded;

const DESK: &str = "window \"Home\" app=home pid=1\n  button \"Go\"\n";
const NOTES: &str = "window \"Notes\" app=notes pid=2\n  button \"Bold\"\n";
const QUESTION: &str = "dialog \"Unsaved\" modal\n  button \"Leave\"\n";

fn with_notes(settings: Value) -> Guarded {
    Guarded::new(&format!("{DESK}{NOTES}"), settings)
}

/// Opening `notes` starts process 2.
fn install(fake: &Fake) {
    fake.on("notes", |fake| {
        fake.set_process(
            2,
            FakeProcess { program: Some("notes"), start_time: 10, ..FakeProcess::default() },
        );
        fake.show(&format!("{DESK}{NOTES}"));
    });
}

fn opened(settings: Value) -> Guarded {
    let guarded = Guarded::new(DESK, settings);
    install(&guarded.fake);
    guarded.call("open", json!({"what": "notes"}));
    guarded
}

fn quit(guarded: &Guarded) -> String {
    guarded.call("window", json!({"action": "quit", "window": "pid:2", "timeout_ms": 3000}))
}

fn force(guarded: &Guarded) -> String {
    guarded.call("window", json!({"action": "quit", "window": "pid:2", "force": true}))
}

fn both_ways(window: &str) -> Value {
    let step = |force| json!({"tool": "window", "action": "quit", "window": window, "force": force, "confirm": true});
    json!([step(false), step(true)])
}

fn child_of(parent: u32, start_time: u64) -> FakeProcess {
    FakeProcess { parent: Some(parent), start_time, ..FakeProcess::default() }
}

#[test]
fn only_the_end_of_the_process_is_verified() {
    let guarded = opened(json!({}));
    assert_snapshot!(quit(&guarded), @r"
    error timeout: asked app=notes pid=2 to quit, but it is still running after 3000 ms
    next: read the window, wait longer, or quit it with force
    ");
    guarded.fake.on("Close", |fake| fake.show(DESK));
    assert!(
        quit(&guarded)
            .starts_with("error timeout: app=notes pid=2 has no window left, but is still")
    );
    assert!(
        quit(&guarded).starts_with("error timeout: app=notes pid=2 has no window to close, and is")
    );
    guarded.fake.exit(2, 3);
    assert_eq!(quit(&guarded), "verified: app=notes pid=2 had ended already, with exit status: 3");
}

#[test]
fn a_question_is_an_error_and_the_other_windows_stay_open() {
    let guarded = Guarded::new(&format!("{DESK}{NOTES}window \"More\"\n"), json!({}));
    guarded.fake.on("Close", |fake| {
        fake.replace("window \"More\"\n", QUESTION);
        fake.on("Close", |_| panic!("a window was closed behind the question"));
    });
    assert_snapshot!(quit(&guarded), @r#"
    error blocked: app=notes pid=2 has not quit: it shows dialog "Unsaved" [w2]
    + dialog "Unsaved" modal [w2]
    +   button "Leave" [e2]
    next: answer it, then quit again if the app is still running
    "#);
    assert!(quit(&guarded).contains("is behind the modal dialog"));
}

#[test]
fn force_needs_confirmation_unless_this_caller_started_that_very_process() {
    let guarded = opened(json!({}));
    guarded.fake.freeze(2);
    assert_eq!(force(&guarded), "verified: killed app=notes pid=2");
    assert_eq!(guarded.fake.log(), ["kill 2"]);

    // Its pid goes to a process that is no app, and then to another copy of the app.
    guarded.fake.set_process(2, child_of(1, 20));
    assert!(force(&guarded).contains("had ended already"));
    guarded.fake.show(&format!("{DESK}{NOTES}"));
    assert!(force(&guarded).starts_with("error confirmation_required: killing app=notes"));
    assert_eq!(guarded.fake.log(), [""; 0]);
    guarded.fake.set_process(3, child_of(2, 30));
    guarded.answers.borrow_mut().push(Answer::Yes);
    assert_eq!(force(&guarded), "verified: killed app=notes pid=2");
    assert_eq!(guarded.fake.log(), ["kill 2"]);
}

#[test]
fn a_window_that_a_running_app_opened_for_the_caller_does_not_make_it_the_callers() {
    let guarded = with_notes(json!({}));
    guarded
        .fake
        .on("notes", |fake| fake.show(&format!("{DESK}{NOTES}window \"New\"\n  button \"B\"")));
    assert!(guarded.call("open", json!({"what": "notes"})).starts_with("changed: "));
    assert!(force(&guarded).starts_with("error confirmation_required: "));
}

#[test]
fn force_takes_the_children_of_its_own_app_except_those_that_it_may_not_end() {
    let guarded = opened(json!({"deny_titles": ["vault"]}));
    let fake = &guarded.fake;
    fake.show(&format!("{DESK}{NOTES}window \"Vault\" app=other pid=5"));
    let service = FakeProcess { kind: ProcessKind::Desktop, ..child_of(2, 11) };
    // Process 8 is older than the app, so its parent was an earlier process 2.
    let family = [
        child_of(2, 11),
        child_of(3, 12),
        child_of(2, 11),
        child_of(5, 12),
        service,
        child_of(2, 9),
    ];
    (3..).zip(family).for_each(|(pid, process)| fake.set_process(pid, process));
    assert_eq!(
        force(&guarded),
        "verified: killed app=notes pid=2, and 2 processes that it started"
    );
    assert_eq!(fake.log(), ["kill 2", "kill 3", "kill 4"]);
}

#[test]
fn a_process_that_outlives_the_kill_is_no_success() {
    let guarded = opened(json!({}));
    guarded.fake.set_process(3, FakeProcess { survives_kill: true, ..child_of(2, 11) });
    let reply = force(&guarded);
    assert!(
        reply.starts_with("error timeout: ") && reply.contains("still running: pid 3"),
        "{reply}"
    );
}

#[test]
fn what_is_denied_or_more_than_an_app_is_never_ended() {
    let refuses = |guarded: Guarded| {
        guarded.fake.on("Close", |_| panic!("a window was closed"));
        guarded.refuses("denied", both_ways("pid:2"));
    };
    for settings in [
        json!({"deny_apps": ["notes"]}),
        json!({"deny_titles": ["notes"]}),
        json!({"consent_apps": ["notes"]}),
        json!({"read_only": true}),
    ] {
        refuses(with_notes(settings));
    }
    for (pid, process) in [
        (2, FakeProcess { kind: ProcessKind::Desktop, ..FakeProcess::default() }),
        (2, FakeProcess { kind: ProcessKind::Relay, ..FakeProcess::default() }),
        (std::process::id(), child_of(2, 0)),
    ] {
        let guarded = with_notes(json!({}));
        guarded.fake.set_process(pid, process);
        refuses(guarded);
    }
    let guarded = with_notes(json!({}));
    guarded.fake.set_process(9, FakeProcess::default());
    guarded.refuses("not_found", both_ways("pid:9"));
}

#[test]
fn a_dry_run_ends_nothing() {
    let guarded = with_notes(json!({"dry_run": true}));
    guarded.fake.on("Close", |_| panic!("a window was closed"));
    assert_eq!(quit(&guarded), "dry_run: would ask app=notes pid=2 to quit; nothing was sent");
    let reply = guarded.call(
        "window",
        json!({"action": "quit", "window": "notes", "force": true, "confirm": true}),
    );
    assert_eq!(reply, "dry_run: would kill app=notes pid=2; nothing was sent");
    assert_eq!(guarded.fake.log(), [""; 0]);
}

#[test]
fn a_saved_quit_replays_with_its_question_and_its_force() {
    let prepare = |fake: &Fake| {
        install(fake);
        fake.on("Close", |fake| fake.show(&format!("{DESK}{NOTES}{QUESTION}")));
        fake.on("Leave", |fake| fake.show(DESK));
    };
    let (recording, folder) = (Guarded::new(DESK, json!({})), tempfile::tempdir().unwrap());
    let path = folder.path().join("flow.yaml");
    prepare(&recording.fake);
    recording.call("open", json!({"what": "notes"}));
    recording.call("window", json!({"action": "quit"}));
    recording.call("click", json!({"target": "button 'Leave'"}));
    recording.call("open", json!({"what": "notes"}));
    force(&recording);
    recording.call("save_flow", json!({"path": path}));

    let replaying = Guarded::new(DESK, json!({}));
    prepare(&replaying.fake);
    let reply = replaying.call("run", json!({"path": path}));
    assert!(reply.contains("\n2. changed: asked app=notes pid=2 to quit, but"), "{reply}");
    assert!(reply.starts_with("1. ") && reply.contains("\n5. verified: killed"), "{reply}");
}

#[test]
fn in_a_run_a_crash_on_quitting_fails_and_a_kill_explains_no_later_failure() {
    let run = |guarded: &Guarded, force: bool| {
        let steps = json!([
            {"tool": "click", "target": "button", "window": "notes"},
            {"tool": "window", "action": "quit", "force": force},
            {"tool": "click", "target": "link", "window": "home"},
        ]);
        guarded.call("run", json!({"steps": steps}))
    };
    let reply = run(&opened(json!({})), true);
    assert!(reply.contains("3. error not_found: nothing matches"), "{reply}");
    for (code, line) in
        [(0, "2. verified: "), (139, "2. error not_found: app=notes pid=2 has crashed")]
    {
        let guarded = opened(json!({}));
        guarded.fake.on("Close", move |fake| fake.exit(2, code));
        let reply = run(&guarded, false);
        assert!(reply.contains(line), "{reply}");
    }
}
