//! What the settings deny, and when actions wait.

use std::time::Duration;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::Guarded;

const DESKTOP: &str = r#"
    window "Form" app=form
      menubar
        menuitem "File" opens
          menu
            menuitem "New"
      textbox "Name" at=10,10,100,20
      button "Save" at=10,50,100,20
    window "Vault" app=KeePassXC pid=2 on=900,0
      button "hunter2" at=10,10,100,20
    window "Inbox" app=mail pid=3 on=0,700
      button "Send" at=10,10,100,20
    window "Payroll 2026" app=mail pid=3 on=900,700
      button "Salary" at=10,10,100,20
"#;

fn actions(window: &str) -> Value {
    let mut steps = json!([
        {"tool": "click", "target": "button"},
        {"tool": "click", "target": "button", "count": 2},
        {"tool": "type", "text": "a"},
        {"tool": "type", "text": "a", "paste": true},
        {"tool": "key", "keys": "Enter"},
        {"tool": "perform", "target": "button", "action": "focus"},
        {"tool": "hover", "target": "button"},
        {"tool": "drag", "from": "button", "to": "+5,+5"},
        {"tool": "window", "action": "close"},
    ]);
    for step in steps.as_array_mut().unwrap() {
        (step["window"], step["confirm"], step["timeout_ms"]) =
            (json!(window), json!(true), json!(0));
    }
    steps
}

#[test]
fn read_only_acts_on_nothing_and_touches_neither_the_clipboard_nor_files() {
    let (guarded, folder) =
        (Guarded::new(DESKTOP, json!({"read_only": true})), tempfile::tempdir().unwrap());
    guarded.refuses("denied", actions("form"));
    let path = |name| folder.path().join(name);
    guarded.refuses("denied", json!([{"tool": "clipboard"}, {"tool": "open", "what": "mail"}, {"tool": "screenshot", "path": path("a.png")}]));
    assert!(
        guarded
            .call("record", json!({"action": "start", "path": path("a.gif")}))
            .starts_with("error denied")
    );
    assert!(guarded.call("screenshot", json!({})).starts_with("screenshot"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_hidden_tool_is_refused_before_any_step_runs() {
    let guarded = Guarded::new(DESKTOP, json!({"exclude_tools": ["key", "screenshot"]}));
    let click = json!({"tool": "click", "target": "button"});
    assert_snapshot!(guarded.call("run", json!({"steps": [click, {"tool": "key", "keys": "a"}]})), @"
    error denied: step 2: key is not offered: the settings hide it; no step was run
    next: leave it to the person, and do not look for another way
    ");
    guarded.refuses("denied", json!([{"tool": "key", "keys": "a"}, {"tool": "click", "target": "button", "screenshot": true}]));
}

#[test]
fn a_dry_run_resolves_and_checks_and_sends_nothing() {
    let guarded = Guarded::new(DESKTOP, json!({"dry_run": true}));
    let others = json!([
        {"tool": "set", "target": "textbox", "value": "a"},
        {"tool": "menu", "path": "File > New"},
        {"tool": "clipboard", "text": "a"},
        {"tool": "open", "what": "mail"},
        {"tool": "click", "target": "link", "timeout_ms": 0},
    ]);
    let steps = [actions("form"), others].map(|steps| steps.as_array().unwrap().clone()).concat();
    assert_snapshot!(guarded.call("run", json!({"steps": steps, "keep_going": true})), @r#"
    error not_found: step 14 of 14 failed; 1 step failed in all
    1. dry_run: would act on button "Save" [e6]; nothing was sent
    2. dry_run: would use real input on button "Save" [e6]; nothing was sent
    3. dry_run: would use real input on window "Form" [w1]; nothing was sent
    4. dry_run: would use real input on window "Form" [w1]; nothing was sent
    5. dry_run: would use real input on window "Form" [w1]; nothing was sent
    6. dry_run: would use real input on button "Save" [e6]; nothing was sent
    7. dry_run: would use real input on button "Save" [e6]; nothing was sent
    8. dry_run: would use real input on button "Save" [e6]; nothing was sent
    9. dry_run: would close window "Form" [w1]; nothing was sent
    10. dry_run: would use real input on textbox "Name" [e5]; nothing was sent
    11. dry_run: would act on menuitem "New" [e4]; nothing was sent
    12. dry_run: would write the clipboard; nothing was sent
    13. dry_run: would try to open "mail"; nothing was sent
    14. error not_found: nothing matches `link` in window "Form" [w1]
       next: call tree to see what is there
    next: go on from what failed, without the steps that worked
    "#);
    assert_eq!(guarded.fake.log(), [""; 0]);
    assert_snapshot!(guarded.call("clipboard", json!({})), @"the clipboard is empty");
}

#[test]
fn a_denied_app_or_title_gives_nothing_away_and_takes_nothing() {
    let guarded = Guarded::new(DESKTOP, json!({"deny_titles": ["payroll"]}));
    let apps = guarded.call("apps", json!({}));
    assert_snapshot!(apps, @r#"
    app form pid=1 toolkit=fake
      window "Form" [w1] at=1000,1000,800,600
    app KeePassXC pid=2 denied
    app mail pid=3 toolkit=fake
      window "Inbox" [w2] at=0,700,800,600
      window "" [w3] at=900,700,800,600 denied
    display fake at=0,0,4000,3000
    pointer at=0,0
    "#);
    let denied_title = apps
        .lines()
        .rfind(|line| line.contains("denied"))
        .unwrap()
        .split(['[', ']'])
        .nth(1)
        .unwrap();
    for window in ["pid:2", denied_title] {
        guarded.refuses("denied", actions(window));
        let reads = json!([
            {"tool": "tree", "window": window},
            {"tool": "find", "selector": "*", "window": window},
            {"tool": "read", "target": "button", "window": window},
            {"tool": "wait", "target": "button", "window": window},
            {"tool": "screenshot", "window": window},
            {"tool": "ocr", "window": window},
        ]);
        guarded.refuses("denied", reads);
    }
    guarded.refuses("denied", json!([{"tool": "open", "what": "keepassxc", "confirm": true}, {"tool": "open", "what": "mail", "args": ["payroll.ods"]}]));
    assert_snapshot!(guarded.call("tree", json!({"window": "mail"})), @r#"
    window "Inbox" [w2] app=mail pid=3
      button "Send" [e7]
    window [w3]
      … not read: the settings deny this window
    "#);
    let missed = guarded.call("tree", json!({"window": "nothing"}))
        + &guarded.call("tree", json!({"window": "Payroll"}));
    assert!(!missed.contains("2026") && !missed.contains("Vault"), "{missed}");
}

#[test]
fn an_allow_list_denies_the_rest() {
    for settings in [json!({"allow_apps": ["form"]}), json!({"allow_titles": ["form"]})] {
        let guarded = Guarded::new(DESKTOP, settings);
        guarded.refuses("denied", actions("pid:3"));
        guarded.sends("click", json!({"target": "button", "window": "form"}));
    }
    Guarded::new(DESKTOP, json!({"allow_apps": ["form"]}))
        .refuses("denied", json!([{"tool": "open", "what": "mail"}]));
}

#[test]
fn a_denied_site_is_read_from_the_page_before_each_action() {
    let page = r#"
        window "Browser"
          document "Page" = "https://good.example/" web id=page
            button "Go" web at=10,10,100,20
    "#;
    let guarded = Guarded::new(page, json!({"deny_urls": ["bank.example"]}));
    guarded.sends("click", json!({"target": "button"}));
    guarded.fake.replace("good.example/", "www.bank.example/?token=1");
    let mut steps = actions("Browser");
    *steps.as_array_mut().unwrap().last_mut().unwrap() =
        json!({"tool": "open", "what": "https://bank.example", "confirm": true});
    guarded.refuses("denied", steps);
    assert_snapshot!(guarded.call("click", json!({"target": "button"})), @r#"
    error denied: the settings deny the site "https://www.bank.example/"
    next: leave it to the person, and do not look for another way
    "#);
}

#[test]
fn the_person_is_waited_for_where_they_would_be_disturbed() {
    let guarded = Guarded::new(DESKTOP, json!({"yield_ms": 100}));
    guarded.sends("key", json!({"keys": "a"}));
    guarded.fake.touch(Duration::from_secs(600));
    let in_their_window =
        json!({"tool": "click", "target": "button", "window": "form", "timeout_ms": 50});
    guarded.refuses(
        "user_active",
        json!([in_their_window, {"tool": "key", "keys": "a", "window": "Inbox", "timeout_ms": 50}]),
    );
    guarded.sends("click", json!({"target": "button", "window": "Inbox"}));
    guarded.fake.touch(Duration::from_millis(200));
    guarded.sends("key", json!({"keys": "a", "window": "Inbox", "timeout_ms": 60_000}));
}

#[test]
fn background_only_refuses_real_input_and_the_focus() {
    let guarded = Guarded::new(DESKTOP, json!({"background_only": true}));
    guarded.refuses("denied", json!([{"tool": "key", "keys": "a"}, {"tool": "hover", "target": "button"}, {"tool": "window", "action": "focus", "window": "Inbox"}]));
    guarded.sends("set", json!({"target": "textbox", "value": "a", "window": "form"}));
}

#[test]
fn a_locked_screen_and_a_stop_hold_every_action() {
    let guarded = Guarded::new(DESKTOP, json!({}));
    guarded.fake.lock_screen(true);
    guarded.refuses("screen_locked", actions("form"));
    guarded.fake.lock_screen(false);
    guarded.fake.stop(true);
    guarded.refuses("denied", actions("form"));
    guarded.fake.stop(false);
    guarded.sends("click", json!({"target": "button"}));
}

#[test]
fn a_runaway_loop_is_slowed_once_its_burst_is_spent() {
    let time_with = |settings| {
        let guarded = Guarded::new(DESKTOP, settings);
        (0..6).for_each(|turn| guarded.sends("set", json!({"target": "textbox", "value": turn})));
        guarded.fake.elapsed()
    };
    assert!(time_with(json!({"rate": 1, "burst": 2})) >= Duration::from_secs(4));
    assert!(time_with(json!({"rate": 1, "burst": 6})) < Duration::from_secs(4));
}

#[test]
fn the_audit_log_has_each_call_and_no_value() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("audit.jsonl");
    let guarded = Guarded::new(DESKTOP, json!({"audit_log": path}));
    guarded.call("run", json!({"steps": [{"tool": "set", "target": "textbox", "value": "secret"}, {"tool": "type", "text": "secret", "window": "pid:2"}]}));
    let log = std::fs::read_to_string(&path).unwrap();
    let timeless: Vec<_> = log.lines().map(|line| line.split_once("Z\",").unwrap().1).collect();
    let timeless: Vec<_> = timeless.iter().map(|line| line.split_once(',').unwrap().1).collect();
    assert_snapshot!(timeless.join("\n"), @r#"
    "tool":"tree","app":"form","role":null,"verdict":"ok","confirmed":false,"ms":1.0}
    "tool":"set","app":"form","role":"textbox","verdict":"verified","confirmed":false,"ms":4.0,"step":true}
    "tool":"type","app":"KeePassXC","role":null,"verdict":"denied","confirmed":false,"ms":0.0,"step":true}
    "tool":"run","app":null,"role":null,"verdict":"denied","confirmed":false,"ms":6.0}
    "#);
    guarded.fake.log();
    drop(folder);
    guarded.refuses("unsupported", json!([{"tool": "click", "target": "button"}]));
}

#[test]
fn a_run_is_audited_with_the_app_that_its_assertions_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("audit.jsonl");
    let guarded = Guarded::new(DESKTOP, json!({"audit_log": path}));
    guarded.call("run", json!({"steps": [{"tool": "assert", "outline": "textbox"}]}));
    let log = std::fs::read_to_string(&path).unwrap();
    assert!(log.contains(r#""tool":"run","app":"form""#), "{log}");
}

#[test]
fn a_denied_tab_is_reached_by_no_click_shortcut_or_hidden_read() {
    let tabs = r#"
        window "notes"
          tab "notes" selected
          tab "Payroll"
          textbox = "notes" focused
          textbox = "salary" hidden
    "#;
    let guarded = Guarded::new(tabs, json!({"deny_titles": ["payroll"]}));
    guarded.refuses("denied", json!([{"tool": "click", "target": "'Payroll'"}, {"tool": "tree", "hidden": true}, {"tool": "choose_file", "path": "payroll.txt"}]));
    // The title is still the old one.
    guarded.fake.before_each_read(|fake| {
        if !fake.log().is_empty() {
            fake.replace("\"Payroll\"", "\"Payroll\" selected");
        }
    });
    let reply = guarded.call("key", json!({"keys": "Ctrl+PageDown Ctrl+A Delete"}));
    assert!(
        reply.starts_with("error denied") && reply.contains("1 chord had been sent"),
        "{reply}"
    );
}

#[test]
fn a_dialog_of_an_app_that_is_added_to_consent_apps_counts_as_the_apps_own() {
    let reply = |settings| {
        let guarded = Guarded::new("window \"Form\"\n  button \"Attach\"", settings);
        guarded.fake.on("Attach", |fake| {
            fake.replace(
                "\"Attach\"",
                "\"Attach\"\ndialog \"Open File\" app=picker pid=2 filedialog\n  button \"Cancel\"",
            )
        });
        guarded.call("click", json!({"target": "button"}))
    };
    assert!(!reply(json!({})).contains("Open File"));
    let reply = reply(json!({"consent_apps": ["picker"]}));
    assert!(reply.contains("Open File"), "{reply}");
}
