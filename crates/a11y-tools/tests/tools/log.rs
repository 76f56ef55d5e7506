//! The `log` setting.

use std::sync::Arc;

use a11y_core::Cancel;
use a11y_engine::Executor;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::Guarded;

const APP: &str = r#"
    window "zqTitle"
      textbox "zqField" = "zqOld" focused at=0,0,50,20
      checkbox "zqBox" unchecked
      button "zqPlain" inert at=0,30,50,20
      button "Delete zqRecord"
"#;

fn log_of(settings: Value, calls: &[(&str, Value)]) -> String {
    let (guarded, lines) = (Guarded::new(APP, settings), Arc::new(Mutex::new(Vec::new())));
    for (tool, arguments) in calls {
        let lines = lines.clone();
        let executor = Executor::new(&guarded.engine, &guarded.session.caller, Cancel::default())
            .logging_to(Arc::new(move |line| lines.lock().push(line)));
        _ = guarded.session.call_tool(
            &executor,
            &drop,
            tool,
            arguments.as_object().unwrap().clone(),
        );
    }
    lines.lock().join("\n")
}

#[test]
fn it_is_off_by_default() {
    assert_eq!(log_of(json!({}), &[("click", json!({"target": "checkbox"}))]), "");
}

#[test]
fn it_has_each_stage_with_its_time_and_the_reasons_for_a_fall_back_and_a_verdict() {
    let log = log_of(json!({"log": "Debug"}), &[("click", json!({"target": "'zqPlain'"}))]);
    let mut rest = log.as_str();
    for part in [
        r#"tool="click""#,
        r#"stage="resolve" took="#,
        "falling back",
        r#"stage="deliver" took="#,
        r#"stage="settle" took="#,
        r#"verdict="unchanged" because="nothing changed"#,
        r#"stage="total" took="#,
    ] {
        rest =
            rest.split_once(part).unwrap_or_else(|| panic!("no {part} in its place in:\n{log}")).1;
    }
}

#[test]
fn it_holds_no_text_of_the_caller_or_of_the_app() {
    let calls = [
        ("tree", json!({})),
        ("find", json!({"selector": "'zqField'"})),
        ("read", json!({"target": "textbox", "search": "zqOld"})),
        ("set", json!({"target": "textbox 'zqField'", "value": "zqNew", "expect": "'zqNever'"})),
        ("type", json!({"text": "zqTyped"})),
        ("type", json!({"text": "zqPasted", "paste": true})),
        ("key", json!({"keys": "z q"})),
        ("click", json!({"target": "'zqMissing'"})),
        ("click", json!({"target": "'Delete zqRecord'"})),
        ("perform", json!({"target": "checkbox", "action": "zqAction"})),
        ("menu", json!({"path": "zqMenu > zqEntry"})),
        ("wait", json!({"text": "zqAwaited"})),
        ("clipboard", json!({"text": "zqCopied"})),
        ("choose_file", json!({"path": "/zqFile"})),
        ("open", json!({"what": "zqProgram"})),
        ("run", json!({"steps": [{"tool": "set", "target": "textbox", "value": "zqStep"}]})),
    ];
    let log = log_of(json!({"log": "Debug"}), &calls);
    assert_eq!(log.matches(r#"stage="total""#).count(), calls.len(), "{log}");
    assert!(!log.contains("zq") && !log.contains("z q"), "{log}");
}
