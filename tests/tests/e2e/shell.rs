//! The `a11y` command, with no daemon.

use a11y_tests::Toolkit;
use serde_json::Value;

use crate::Form;

#[test]
fn replies_exit_codes_and_json() {
    let mut form = Form::open(Toolkit::Qt6);
    let run = |arguments: &[&str], status: i32, start: &str| {
        let output = form.desk.shell(&[&["--no-daemon"], arguments].concat());
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.code() == Some(status) && text.starts_with(start),
            "{arguments:?} gave {text}"
        );
        text
    };
    assert!(!run(&["doctor"], 0, "a11y ").contains("FAIL"));
    run(&["apps"], 0, "app contacts pid=");
    run(&["tree", "contacts"], 0, "window \"Contact\" [w");
    run(&["tree", "-w", "contacts", "--target", "listbox", "--depth", "0"], 0, "listbox \"Fruit\"");
    run(&["set", "textbox \"City\"", "-5", "-w", "contacts"], 0, "verified: ");
    run(&["set", "-w", "contacts", "--quiet", "textbox \"City\"", "--all; $(x)"], 0, "verified: ");
    run(
        &["call", "set", r#"{"target": "slider", "value": 9, "window": "contacts"}"#],
        0,
        "verified: ",
    );
    let step = r#"{"tool": "set", "target": "checkbox", "value": true}"#;
    run(&["run", "--steps", step, "--steps", step, "-w", "contacts"], 0, "1. verified: ");

    run(&["click", "e1", "-w", "contacts"], 1, "error stale: e1 is from an earlier command");
    let smuggled = r#"[{"tool": "find", "selector": "'Save'"}, {"tool": "click", "target": "e1"}]"#;
    run(&["run", "--steps", smuggled, "-w", "contacts"], 1, "error stale: step 2");
    assert!(
        run(&["click", "'Save'"], 2, "error invalid_argument: window is needed")
            .contains("contacts")
    );
    run(&["click", "'Save'", "--tiemout-ms", "5"], 2, "error invalid_argument: ");
    run(&["call", "click", "{"], 2, "error invalid_argument: ");

    let json = |text: String| serde_json::from_str::<Value>(&text).unwrap();
    let error =
        json(run(&["click", "'Delete'", "-w", "contacts", "--timeout-ms", "0", "--json"], 1, "{"));
    assert!(
        error["code"] == "disabled" && error["retryable"] == true && error["recovery"].is_string()
    );
    let tree = json(run(&["--json", "tree", "contacts"], 0, "{"));
    assert_eq!(tree["elements"][1]["value"], "old");

    // The command in a fold line must work as printed, even though refs do not work without the
    // daemon.
    let folded = run(&["tree", "contacts", "--target", "listbox", "--depth", "0"], 0, "listbox");
    let call = folded.split_once("more items: ").unwrap().1.trim().replace('\'', "");
    assert!(run(&call.split(' ').collect::<Vec<_>>(), 0, "listbox").contains("option \"Cherry\""));

    // The app logs every key, so drop each line that the next one merely extends.
    let mut log = form.log();
    log.reverse();
    log.dedup_by(|earlier, later| later.starts_with(earlier.trim_end_matches('"')));
    log.reverse();
    assert_eq!(log, ["city \"-5\"", "city \"--all; $(x)\"", "volume 9", "subscribe true"]);
}
