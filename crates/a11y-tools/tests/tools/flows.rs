//! Saving flows, reading them and replaying them.

use a11y_core::Code;
use a11y_fake::Fake;
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::connect;

const SHOP: &str = r#"
    window "*Orders" app=shop id=w
      textbox "Note" multiline
      textbox "PIN" password
      textbox id=search
      button "Inbox (3)" id=inbox
      text "Ready" id=status
      group "Billing"
        button "Edit"
      group "Shipping"
        button "Edit"
      table
        | No | Customer | Action |
        | 1 | Ada | button "Pay" id=ada |
        | 2 | Grace | button "Pay" id=grace |
      button "Close"
"#;
const QUESTION: &str = "button \"Close\"\n    dialog \"Sure?\" modal\n      button \"Yes\"";

fn shop() -> Fake {
    let fake = Fake::new(SHOP);
    fake.on("Pay", |fake| fake.replace("Ready", "Paid at 10:42"));
    fake.on("Close", |fake| fake.replace("button \"Close\"", QUESTION));
    fake.on("Yes", |fake| fake.replace(QUESTION, "button \"Close\""));
    fake
}

/// The reply, without the paths and timings that differ from run to run.
fn run(fake: &Fake, flow: impl AsRef<[u8]>, params: Value) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (path, junit) = (folder.path().join("flow.yaml"), folder.path().join("report.xml"));
    std::fs::write(&path, flow).unwrap();
    let reply = connect(fake)("run", json!({"path": path, "params": params, "junit": junit}));
    let text = reply.map_or_else(|error| error.to_string(), |reply| reply.text);
    let place = json!(folder.path().join("")).to_string();
    text.replace(place.trim_matches('"'), "")
}

fn record(fake: &Fake, calls: &[(&str, Value)]) -> (String, String) {
    let (call, folder) = (connect(fake), tempfile::tempdir().unwrap());
    call("tree", json!({"window": "shop"})).unwrap();
    for (tool, mut arguments) in calls.iter().cloned() {
        if call(tool, arguments.clone())
            .is_err_and(|error| error.code() == Code::ConfirmationRequired)
        {
            arguments["confirm"] = json!(true);
            _ = call(tool, arguments);
        }
    }
    let path = folder.path().join("flow.yaml");
    let reply = call("save_flow", json!({"path": path})).unwrap().text;
    (std::fs::read_to_string(path).unwrap(), reply.lines().skip(1).collect::<Vec<_>>().join("\n"))
}

#[test]
fn refs_become_selectors_effects_become_expectations_and_passwords_parameters() {
    let fake = shop();
    let click = |target| ("click", json!({"target": target, "timeout_ms": 0, "quiet": true}));
    let (flow, notes) = record(
        &fake,
        &[
            ("set", json!({"target": "e1", "value": "Line ${one}\n2"})),
            ("set", json!({"target": "e2", "value": "hunter2"})),
            ("set", json!({"target": "e3", "value": "is it hunter2?"})),
            click("e4"),
            click("e8"),
            click("e13"),
            click("button 'Missing'"),
            ("find", json!({"selector": "button"})),
            click("'Close'"),
            ("wait", json!({"target": "dialog"})),
            click("'Yes'"),
        ],
    );
    assert_snapshot!(flow, @r#"
    version: 1
    params:
      password:
    steps:
      - tool: set
        window: {app: shop, title: Orders}
        target: textbox "Note"
        value: |-
          Line $${one}
          2
      - tool: set
        window: {app: shop, title: Orders}
        target: textbox "PIN"
        value: ${password}
        confirm: true
      - tool: set
        window: {app: shop, title: Orders}
        target: textbox[id="search"]
        value: is it ${password}?
      - tool: click
        window: {app: shop, title: Orders}
        target: button[id="inbox"]
      - tool: click
        window: {app: shop, title: Orders}
        target: group "Shipping" button "Edit"
      - tool: click
        window: {app: shop, title: Orders}
        target: row:has(cell "Grace") button "Pay"
        expect: text[name=/^Paid at \d+:\d+$/]
      - tool: click
        window: {app: shop, title: Orders}
        target: '"Close"'
        expect: dialog "Sure?"
      - tool: wait
        window: {app: shop}
        target: dialog
      - tool: click
        window: {app: shop, title: Sure?}
        target: '"Yes"'
        expect_gone: dialog "Sure?"
    "#);
    assert_snapshot!(notes, @r#"
    what may be a password is not saved; to run it, give: password
    it starts with: set textbox "Note"
    "#);

    let again = shop();
    again.replace("*Orders", "Orders");
    again.replace("Inbox (3)", "Inbox (4)");
    again.replace("| 1 | Ada | button \"Pay\" id=ada |", "");
    again.on("Pay", |fake| fake.replace("Ready", "Paid at 9:07"));
    let reply = run(&again, flow, json!({"password": "hunter2"}));
    assert!(reply.starts_with("1. verified"), "{reply}");
    assert_eq!(again.log(), fake.log());
}

#[test]
fn an_action_that_failed_after_it_was_sent_is_not_passed_over_in_silence() {
    let calls = [
        ("set", json!({"target": "e1", "value": "a"})),
        ("click", json!({"target": "e4", "expect": "link", "timeout_ms": 0})),
    ];
    let (flow, notes) = record(&shop(), &calls);
    assert_eq!(
        notes.lines().last().unwrap(),
        "after step 1: a click that was sent, and failed with timeout, is left out here"
    );
    assert!(
        flow.ends_with("  # a click that was sent, and failed with timeout, is left out here\n")
    );
}

#[test]
fn keys_that_may_reach_a_password_are_not_saved() {
    let (flow, _) = record(
        &shop(),
        &[
            ("type", json!({"target": "e1", "text": "ada\thunter2\n"})),
            ("type", json!({"target": "e2", "text": "swordfish\n"})),
            ("key", json!({"target": "e2", "keys": "x y z"})),
            ("key", json!({"target": "e2", "keys": "Cmd+A"})),
        ],
    );
    let typed: Vec<_> = flow
        .lines()
        .map(str::trim)
        .filter(|line| line.contains("${") || line.contains("Cmd"))
        .collect();
    assert_eq!(typed, ["${text}", "${password}", "keys: ${keys}", "keys: Cmd+A"], "{flow}");
}

const GOOD: &str = "version: 1\nwindow: shop\ntimeout_ms: 0\nsteps:\n  - tool: set\n    target: textbox \"Note\"\n    value: a\n";

#[test]
fn the_whole_file_is_checked_first_and_an_error_gives_its_line() {
    let fake = shop();
    let endings = [
        "  - tool: clik",
        "  - tool: click\n    traget: button",
        "  - tool: click\n    target: buton",
        "  - tool: click\n    target: e4",
        "  - tool: click\n    target: button ${name}",
        "  - tool: set\n    target: textbox\n    value: ${who}",
        "  - tool: set\n    target: textbox",
        "  - tool: click\n    target: button\n    timeout_ms: 700000",
        "  - tool: click\n    window: {ap: shop}",
        "  - tool: assert\n    outline: |\n      button\n      button shiny",
        "    tool: click",
        "  - tool: type\n    text: a: b",
        "  - tool: type\n    text: *star",
        "\t- tool: click",
        "  - {tool: type, text: ''}",
        "  - {tool: key, keys: a, window: 'shell:nope'}",
        "  - click",
        "step: []",
        "---\nversion: 1",
    ];
    let files = endings.map(|ending| format!("{GOOD}{ending}\n").into_bytes());
    let others = [
        b"version: 2\nnew: x".to_vec(),
        b"".to_vec(),
        [GOOD.as_bytes(), b"# Zo\xeb"].concat(),
        "[".repeat(100_000).into(),
    ];
    let replies: Vec<_> =
        files.iter().chain(&others).map(|file| run(&fake, file, json!({}))).collect();
    assert_snapshot!(replies.join("\n"), @r#"
    error invalid_argument: "flow.yaml", line 8, step 2: there is no tool "clik"; no step was run
    next: did you mean click?
    error invalid_argument: "flow.yaml", line 9, step 2: click has no argument "traget"; no step was run
    next: did you mean target?
    error invalid_argument: "flow.yaml", line 9, step 2: selector, column 1: `buton` is not a role; no step was run
      buton
      ^
    next: did you mean button?
    error invalid_argument: "flow.yaml", line 9, step 2: target is a ref, and refs do not outlast a restart; no step was run
    next: use a selector, or a name
    error invalid_argument: "flow.yaml", line 9, step 2: selector, column 8: expected a role, a "name", `*` or a filter; no step was run
      button ${name}
             ^
    next: a parameter in a selector goes in quotes, as in button "${name}"
    error invalid_argument: "flow.yaml", line 10, step 2: the parameter who has no value; no step was run
    next: give it in params; in the shell, --param who=VALUE
    error invalid_argument: "flow.yaml", line 8, step 2: set needs value or secret; no step was run
    error invalid_argument: "flow.yaml", line 10, step 2: timeout_ms must be at most 600000; no step was run
    error invalid_argument: "flow.yaml", line 9, step 2: a window has an app, and a title or title_has; no step was run
    error invalid_argument: "flow.yaml", line 11, step 2: line 2 of the outline: "shiny" is not a state; no step was run
    error invalid_argument: "flow.yaml", line 8: "tool" is given twice; no step was run
    next: start each step with `- `
    error invalid_argument: "flow.yaml", line 9: this is not YAML: mapping values are not allowed in this context; no step was run
    next: indent with spaces, and put a value in 'single quotes' if it holds `: ` or starts with a mark
    error invalid_argument: "flow.yaml", line 9: this is not YAML: while parsing node, found unknown anchor; no step was run
    next: indent with spaces, and put a value in 'single quotes' if it holds `: ` or starts with a mark
    error invalid_argument: "flow.yaml", line 7: this is not YAML: while scanning a plain scalar, found a tab; no step was run
    next: indent with spaces, and put a value in 'single quotes' if it holds `: ` or starts with a mark
    error invalid_argument: "flow.yaml", line 8, step 2: text is empty; no step was run
    next: to clear a field, set it to ""
    error invalid_argument: "flow.yaml", line 8, step 2: "nope" is no shell surface; no step was run
    next: use one of: panel, dock, tray, menubar, notification
    error invalid_argument: "flow.yaml", line 8: a step must be lines of `key: value`; no step was run
    error invalid_argument: "flow.yaml", line 8: a flow has no key "step"; no step was run
    next: did you mean steps?
    error invalid_argument: "flow.yaml", line 9: a file holds one flow; no step was run
    error invalid_argument: "flow.yaml", line 1: this a11y reads version 1, not "2"; no step was run
    next: upgrade a11y
    error invalid_argument: "flow.yaml", line 1: a flow starts with `version: 1`; no step was run
    error invalid_argument: "flow.yaml", line 8: this is not UTF-8; no step was run
    next: save the file as UTF-8
    error invalid_argument: "flow.yaml", line 1: this is not YAML: recursion limit exceeded; no step was run
    next: indent with spaces, and put a value in 'single quotes' if it holds `: ` or starts with a mark
    "#);
    assert_snapshot!(run(&fake, GOOD, json!({"nmae": "x"})), @r#"
    error invalid_argument: the flow has no parameter "nmae"; no step was run
    next: give none
    "#);
    assert!(fake.log().is_empty());
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let flow = "version: 1\nwindow: shop\nsteps:\n  - {tool: set, target: textbox 'Note', value: 007}\n  - tool: set\n    target: textbox 'Note'\n    value: |-\n      Zoë\n      1.10\n";
    let utf16: Vec<_> =
        format!("\u{feff}{flow}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let noisy = format!("\u{feff}# Note\n\n---\n{}\n\n", flow.replace("steps:", "steps: # all\n"))
        .replace('\n', "\r\n");
    for file in [flow.as_bytes(), &utf16, noisy.as_bytes(), flow.trim_end().as_bytes()] {
        let fake = shop();
        run(&fake, file, json!({}));
        assert_eq!(
            fake.log(),
            ["Focus Note", r#"SetText("007") Note"#, r#"SetText("Zoë\n1.10") Note"#]
        );
    }
}

#[test]
fn a_parameter_cannot_widen_a_selector_or_a_window() {
    let fake = shop();
    let flow = "version: 1\ntimeout_ms: 0\nsteps:\n  - tool: click\n    window: {app: shop, title: '${title}'}\n    target: row:has(cell '${who}') button\n";
    for (title, who) in
        [("Orders", "x'), row:has(cell 'Ada"), ("x\" title*=\"", "Ada"), ("Order", "Ada")]
    {
        assert!(run(&fake, flow, json!({"title": title, "who": who})).starts_with("error drift: "));
    }
    run(&fake, flow, json!({"title": "Orders", "who": "Grace"}));
    assert_eq!(fake.log(), ["Activate grace"]);
}

#[test]
fn drift_says_what_was_expected_and_what_is_there() {
    let drift = |steps: &str| {
        run(&shop(), format!("{GOOD}{steps}\n  - {{tool: click, target: '\"Close\"'}}"), json!({}))
    };
    assert_snapshot!(drift("  - tool: assert\n    outline: |\n      table\n        | * | Grace | button \"Paid\" |"), @r#"
    error drift: step 2 of 3, at line 8, failed; 1 later step not run
    1. verified: textbox "Note" = "a" focused [e1]
    2. error drift: the step no longer matches
       expected: assert
       found: window "*Orders" [w1] lacks line 2 of the outline, or has it out of order: | * | Grace | button "Paid" |
       near: row | 2 | Grace | button "Pay" [e3] | [e2]
       near: row | No | Customer | Action |
       near: row | 1 | Ada | button "Pay" [e5] | [e4]
       tree: "report-step-2.txt"
       screenshot: "report-step-2.png"
    ~ textbox "Note" = "a" focused [e1]
    the report is in "report.xml"
    next: bring the app to where the flow starts, or edit the step
    "#);
    assert!(
        drift("  - {tool: click, target: '[id=inbox]', expect: link}")
            .contains("was sent, but did not have its effect")
    );
    assert!(
        drift("  - {tool: click, target: '[id=inbox]', expect_gone: table}")
            .contains("was still there")
    );
    assert!(
        drift("  - {tool: click, target: '[id=inbox]', expect_change: true}")
            .contains("not changed")
    );
}

#[test]
fn typing_names_the_field_that_had_the_focus_and_a_keys_flash_is_not_expected() {
    let fake = Fake::new(
        "window \"Sum\" app=shop\n  textbox focused\n  textbox \"Total\" = \"0\" id=sum\n  button \"7\" unchecked",
    );
    fake.on("7", |fake| fake.replace("\"0\"", "\"7\""));
    let (flow, _) =
        record(&fake, &[("type", json!({"text": "a"})), ("click", json!({"target": "'7'"}))]);
    assert!(
        flow.contains("target: textbox \"\"\n") && flow.ends_with("expect_change: true\n"),
        "{flow}"
    );
}

#[test]
fn what_an_app_updates_late_is_not_expected_of_a_step() {
    let record_with = |new_slide: &'static str| {
        let fake = Fake::new(
            "window \"Deck\" app=shop\n  button \"Add\"\n  checkbox \"Master\" late\n  text \"End\"",
        );
        fake.on("Add", move |fake| {
            fake.replace("\"Master\"", "\"Master\" checked");
            fake.replace("text \"End\"", new_slide);
        });
        record(&fake, &[("click", json!({"target": "'Add'"}))]).0
    };
    let flow = record_with("text \"End\"\n  img \"Chart\"\n  link \"Slide\"");
    assert!(flow.ends_with("expect: link \"Slide\"\n"), "{flow}");
    let flow = record_with("text \"End\"");
    assert!(!flow.contains("expect"), "{flow}");
}

#[test]
fn a_crash_a_dead_button_and_what_never_was_there_are_drift() {
    let (fake, crashing) = (shop(), shop());
    let click = |target| ("click", json!({"target": target}));
    let (flow, _) = record(&fake, &[click("'Close'"), click("'Yes'")]);
    crashing.on("Yes", |fake| fake.show(""));
    let flow = flow.replace("steps:", "timeout_ms: 0\nsteps:");
    assert!(run(&crashing, &flow, json!({})).contains("found: the app has exited"));

    let (quitting, again) = (shop(), shop());
    [&quitting, &again].iter().for_each(|fake| fake.on("Yes", |fake| fake.show("")));
    let (flow, _) = record(&quitting, &[click("'Close'"), click("'Yes'")]);
    assert!(run(&again, &flow, json!({})).starts_with("1. verified"), "{flow}");

    for step in [
        "{tool: click, target: '[id=inbox]', expect: '\"Ready\"'}",
        "{tool: click, target: '\"Close\"', expect_gone: link}",
        "{tool: assert, outline: 'table 2 rows, 9 columns'}",
        "{tool: assert, outline: table empty}",
    ] {
        assert!(
            run(&shop(), format!("{GOOD}  - {step}"), json!({})).starts_with("error drift: "),
            "{step}"
        );
    }
}

#[test]
fn a_password_that_is_pasted_or_that_the_app_repeats_is_neither_saved_nor_told() {
    for password in ["Correct\"Horse9", "text"] {
        let echoing = || {
            let fake = shop();
            fake.on("Pay", move |fake| {
                fake.replace("\"Ready\"", &json!(format!("Got {password}")).to_string())
            });
            fake
        };
        let (flow, _) = record(
            &echoing(),
            &[
                ("set", json!({"target": "e1", "value": password})),
                ("clipboard", json!({"text": password})),
                ("key", json!({"target": "e2", "keys": "Cmd+V"})),
                ("click", json!({"target": "e13"})),
                ("set", json!({"target": "e1", "value": format!("${password}")})),
            ],
        );
        assert!(
            !flow.contains("Horse") && !flow.contains("Got") && flow.contains("value: ${text}\n"),
            "{flow}"
        );
        let fake = echoing();
        let reply = run(&fake, &flow, json!({"password": password, "text": "Ada"}));
        assert!(
            reply.starts_with("1. verified")
                && reply.contains("Got ${password}")
                && !reply.contains("Horse"),
            "{reply}"
        );
        assert_eq!(fake.log().last(), Some(&format!("SetText({:?}) Note", format!("${password}"))));
    }
}

#[test]
fn a_parameter_cannot_leave_a_window_out_or_change_what_kind_of_name_it_is() {
    for (window, app) in [("'${app}'", ""), ("'${app}'", "pid:1"), ("{title_has: '${app}'}", " ")] {
        let flow = format!("{GOOD}  - {{tool: click, target: '[id=inbox]', window: {window}}}");
        assert!(run(&shop(), flow, json!({"app": app})).starts_with("error invalid_argument: "));
    }
}

#[test]
fn a_dialog_that_no_step_expects_is_drift() {
    let close = "{tool: click, target: '\"Close\"'";
    for (steps, passes) in [
        (format!("{close}}}"), false),
        (format!("{close}, expect_change: true}}\n  - {{tool: key, keys: Enter}}"), false),
        (format!("{close}, expect: '\"Ready\"'}}"), false),
        (format!("{close}}}\n  - {{tool: read, target: '\"Ready\"'}}"), false),
        (format!("{close}, expect: dialog}}"), true),
        (format!("{close}, expect_change: true}}\n  - {{tool: click, target: '\"Yes\"'}}"), true),
        (format!("{close}}}\n  - {{tool: wait, target: dialog}}"), true),
    ] {
        let fake = shop();
        let reply = run(&fake, format!("{GOOD}  - {steps}"), json!({}));
        let start = if passes { "1. verified" } else { "error drift: step 2" };
        assert!(reply.starts_with(start), "{steps}\n{reply}");
        assert!(!fake.log().iter().any(|sent| sent.contains("Enter")), "{steps}");
    }
}

#[test]
fn an_expect_that_matched_before_must_match_something_that_has_changed() {
    let step = format!(
        "{GOOD}  - {{tool: click, target: '[id=ada]', expect: 'text[name^=Confirmation]'}}"
    );
    for (from, to, passes) in [("C-1", "C-2", true), ("Inbox (3)", "Inbox (4)", false)] {
        let fake = shop();
        fake.replace("Ready", "Confirmation C-1");
        fake.on("Pay", move |fake| fake.replace(from, to));
        let reply = run(&fake, &step, json!({}));
        assert_eq!(reply.starts_with("1. verified"), passes, "{reply}");
        assert_eq!(reply.contains("was there before, and has not changed"), !passes, "{reply}");
    }
}

#[test]
fn any_run_fails_if_its_app_ends_unasked() {
    for (step, passes) in [
        (json!({"tool": "click", "target": "[id=ada]"}), false),
        (json!({"tool": "click", "target": "[id=ada]", "may_exit": true}), true),
        (json!({"tool": "click", "target": "'Close'"}), true),
    ] {
        let fake = shop();
        ["Pay", "Close"].into_iter().for_each(|name| fake.on(name, |fake| fake.show("")));
        let reply = connect(&fake)("run", json!({"window": "shop", "steps": [step]}));
        assert_eq!(reply.is_ok(), passes, "{step}");
    }
}

#[test]
fn a_value_that_a_comment_would_cut_is_refused() {
    let fake = shop();
    let set =
        |value: &str| run(&fake, GOOD.replace("value: a", &format!("value: {value}")), json!({}));
    for cut in ["12 Elm St #4", "#4", "Room # 4", "a #tag"] {
        assert!(set(cut).contains("line 7: YAML would end this value"), "{cut}");
    }
    assert!(fake.log().is_empty());
    for (written, wanted) in
        [("'12 Elm St #4'", "12 Elm St #4"), ("b # why", "b"), ("c  #why", "c"), ("C#", "C#")]
    {
        assert!(set(written).contains(&format!("= \"{wanted}\"")), "{written}");
    }
}

#[test]
fn saving_by_position_warns() {
    let fake = Fake::new("window \"W\" app=shop\n  button \"Go\"\n  button \"Go\"");
    let (flow, notes) = record(&fake, &[("click", json!({"target": "e2"}))]);
    assert!(flow.contains(":nth(2)") && flow.contains("# this step goes by position"), "{flow}");
    assert!(notes.contains("step 1 goes by position"), "{notes}");
}
