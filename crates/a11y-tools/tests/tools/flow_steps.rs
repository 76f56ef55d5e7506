//! `into`, `if`, `on_error`, `pause`, flows that run flows, folders of flows, and checks.

use std::time::Duration;

use a11y_fake::Fake;
use insta::assert_snapshot;
use serde_json::json;

use crate::{Folder, has};

const DESK: &str = r#"
    window "Desk" app=desk
      textbox "Note"
      textbox "PIN" password
      checkbox "Urgent" checked
      text "Ticket 007, \"new\"" id=ticket
      table
        | No | Who |
        | 1 | Ada |
        | 2 | Grace |
      button "Ask"
      button "Next"
"#;
const ASKING: &str = "button \"Next\"\n    dialog \"News\" modal\n      button \"Dismiss\"";

fn desk() -> Fake {
    let fake = Fake::new(DESK);
    fake.on("Ask", |fake| fake.replace("button \"Next\"", ASKING));
    fake.on("Dismiss", |fake| fake.replace(ASKING, "button \"Next\""));
    fake
}

fn flow(rest: &str) -> String {
    format!("version: 1\nwindow: desk\n{rest}")
}

fn run(fake: &Fake, rest: &str) -> String {
    Folder::with(&[("flow.yaml", &flow(rest))]).call(fake, "run", json!({"path": "flow.yaml"}))
}

#[test]
fn what_is_read_is_text_in_later_steps() {
    let fake = desk();
    assert_snapshot!(run(&fake, r#"steps:
- {tool: read, target: "text[name^=Ticket]", into: ticket}
- {tool: read, target: checkbox, into: urgent}
- {tool: read, target: table, range: B2, into: who}
- {tool: wait, target: 'text "${ticket}"'}
- {tool: set, target: textbox "Note", value: "${who} ${urgent} ${ticket}"}"#), @r#"
    1. ticket = "Ticket 007, \"new\""
    2. urgent = "true"
    3. who = "Grace"
    4. present after 1 ms: text "Ticket 007, \"new\"" [e1]
    5. verified: textbox "Note" = "Grace true Ticket 007, \"new\"" focused [e4]
    ~ textbox "Note" = "Grace true Ticket 007, \"new\"" focused [e4]
    "#);
    assert_snapshot!(fake.log().join("\n"), @r#"
    Focus Note
    SetText("Grace true Ticket 007, \"new\"") Note
    "#);
    has(
        &run(&fake, "steps:\n- {tool: read, target: textbox \"PIN\", into: code}"),
        &["error denied", "never read"],
    );
    let too_early = "steps:\n- {tool: set, target: textbox, value: '${a}'}\n- {tool: read, target: checkbox, into: a}";
    has(&run(&fake, too_early), &["the parameter a has no value; no step was run"]);
}

#[test]
fn a_step_with_a_condition_runs_only_if_it_matches_and_may_take_a_dialog() {
    let fake = desk();
    assert_snapshot!(run(&fake, r#"steps:
- {tool: click, target: button "Dismiss", if: dialog "News"}
- {tool: click, target: button "Ask"}
- {tool: click, target: button "OK", if: dialog "Other", window: {app: desk, title: Gone}}
- {tool: key, keys: Tab, target: button "Dismiss", if: dialog "Other"}
- {tool: click, target: button "Dismiss", if: dialog "News"}"#), @r#"
    1. skipped: nothing matches `dialog "News"`
    2. changed: clicked button "Ask" [e1]
    3. skipped: nothing matches `dialog "Other"`
    4. skipped: nothing matches `dialog "Other"`
    5. changed: clicked button "Dismiss" [e2]
    "#);
    let unexpected = "steps:\n- {tool: click, target: button \"Ask\"}\n- {tool: key, keys: Escape, if: dialog \"Other\"}\n- {tool: click, target: button \"Next\"}";
    has(&run(&desk(), unexpected), &["step 1 of 3", "which the flow does not expect"]);
    has(&run(&desk(), "steps:\n- {tool: click, target: button \"Ask\", if: }"), &["if is empty"]);
}

#[test]
fn on_error_runs_after_a_failure_which_still_fails_the_run() {
    let fake = desk();
    let reply = run(
        &fake,
        r#"timeout_ms: 100
steps:
- {tool: click, target: button "Ask"}
- {tool: click, target: button "Next"}
on_error:
- {tool: click, target: button "Dismiss", if: dialog}"#,
    );
    has(&reply, &["error drift: step 1 of 2", "on_error 1. changed: clicked button \"Dismiss\""]);
    assert_eq!(fake.log().len(), 2);
}

#[test]
fn a_pause_takes_its_time() {
    let fake = desk();
    assert_eq!(run(&fake, "steps:\n- {tool: pause, ms: 1500}"), "1. paused for 1500 ms");
    assert_eq!(fake.elapsed(), Duration::from_millis(1500));
    has(&run(&fake, "steps:\n- {tool: pause}"), &["pause needs ms"]);
    has(&run(&fake, "steps:\n- {tool: pause, ms: 99999999}"), &["ms must be at most"]);
}

#[test]
fn a_flow_runs_another_from_its_own_folder_and_they_share_parameters() {
    let part = "version: 1\nparams: {mark: '?', who: nobody}\nsteps:\n- {tool: set, target: textbox \"Note\", value: '${who}${mark}'}\n- {tool: read, target: textbox \"Note\", into: note}";
    let main = flow(
        r#"params: {who: Ada}
steps:
- {tool: run, path: parts/note.yaml}
- {tool: run, path: parts/note.yaml, params: {mark: '${note}!'}}
- {tool: run, path: parts/note.yaml, if: dialog}
- {tool: pause, ms: 0}"#,
    );
    let (fake, folder) =
        (desk(), Folder::with(&[("jobs/main.yaml", &main), ("jobs/parts/note.yaml", part)]));
    assert_snapshot!(folder.call(&fake, "run", json!({"path": "jobs/main.yaml"})), @r#"
    1. run parts/note.yaml
    2. verified: textbox "Note" = "Ada?" focused [e1]
    3. note = "Ada?"
    4. run parts/note.yaml
    5. verified: textbox "Note" = "AdaAda?!" focused [e1]
    6. note = "AdaAda?!"
    7. skipped: nothing matches `dialog`
    10. paused for 0 ms
    ~ textbox "Note" = "AdaAda?!" focused [e1]
    "#);
    let refusal = |steps: &str| {
        folder.write(
            "jobs/bad.yaml",
            &flow(&format!("steps:\n- {{tool: click, target: button \"Next\"}}\n- {steps}")),
        );
        folder.call(&fake, "run", json!({"path": "jobs/bad.yaml"}))
    };
    fake.log();
    has(&refusal("{tool: run, path: bad.yaml}"), &["line 5", "would run itself"]);
    has(&refusal("{tool: run, path: none.yaml}"), &["there is no file"]);
    has(&refusal("{tool: run, path: parts/note.yaml, params: {marc: x}}"), &["no parameter marc"]);
    has(&refusal("{tool: run, path: '${x}.yaml'}"), &["cannot have a parameter"]);
    assert_eq!(fake.log(), [""; 0]);
}

#[test]
fn a_folder_is_one_suite_in_which_a_failure_stops_no_other_flow() {
    let folder = Folder::with(&[
        (
            "suite/a.yaml",
            &flow(
                "timeout_ms: 0\nsteps:\n- {tool: click, target: button \"Gone\"}\n- {tool: pause, ms: 1}",
            ),
        ),
        ("suite/b.YML", &flow("name: Notes\nsteps:\n- {tool: run, path: part.yaml}")),
        (
            "suite/part.yaml",
            &flow("steps:\n- {tool: set, target: textbox \"Note\", value: '${note}'}"),
        ),
        ("suite/notes.txt", "no flow"),
    ]);
    let fake = desk();
    assert_snapshot!(folder.call(&fake, "run", json!({"path": "suite", "check": true})), @r#"
    checked 2 flows; nothing was run
    run only as a part of other flows: "part.yaml"
    to run it, give: note
    "#);
    assert_eq!(fake.log(), [""; 0]);
    assert_snapshot!(folder.call(&fake, "run", json!({"path": "suite", "params": {"note": "x"}, "junit": "all.xml"})), @r#"
    error drift: 1 of 2 flows failed
    failed: "a.yaml": step 1 of 2, at line 5, failed; 1 later step not run
       1. error drift: the step no longer matches
       expected: click button "Gone"
       found: nothing matches `button "Gone"` in window "Desk" [w1]
       tree: "all-a-step-1.txt"
       screenshot: "all-a-step-1.png"
    passed: "b.YML"
    run only as a part of other flows: "part.yaml"
    the report is in "all.xml"
    next: bring the app to where the flow starts, or edit the step
    "#);
    assert_eq!(fake.log().iter().filter(|line| line.contains('x')).count(), 1);
    has(
        &folder.read("all.xml"),
        &[
            r#"<testsuites name="suite" tests="4" failures="1" errors="0" skipped="1""#,
            r#"<testsuite name="a" tests="2" failures="1""#,
            r#"<testsuite name="Notes" tests="2" failures="0""#,
        ],
    );

    folder.write("suite/z.yaml", &flow("steps:\n- {tool: clik}"));
    has(
        &folder.call(&fake, "run", json!({"path": "suite", "params": {"note": "y"}})),
        &["z.yaml\", line 4", "no step was run"],
    );
    assert_eq!(fake.log(), [""; 0]);
}
