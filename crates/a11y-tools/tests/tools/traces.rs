//! What a trace holds. A real browser checks how it looks, in the end-to-end tests.

use a11y_fake::Fake;
use serde_json::json;

use crate::{Folder, has};

const APP: &str = r#"
    window "Login" app=login at=0,0,400,300
      textbox "User" at=10,10,100,20
      textbox "API key" = "sk-already-there" at=10,40,100,20
      textbox "Password" password at=10,70,100,20
      button "Go"
      text "Ready" id=status
"#;

fn trace(steps: serde_json::Value) -> String {
    trace_of(APP, steps)
}

fn trace_of(app: &str, steps: serde_json::Value) -> String {
    let (fake, folder) = (Fake::new(app), Folder::with(&[]));
    fake.on("Go", |fake| fake.replace("Ready", "<script>alert(1)</script>"));
    let reply =
        folder.call(&fake, "run", json!({"steps": steps, "window": "login", "trace": "run.html"}));
    has(&reply, &["the trace is in \"run.html\""]);
    folder.read("run.html")
}

#[test]
fn the_failed_step_comes_first_and_an_apps_text_is_only_text() {
    let page = trace(json!([
        {"tool": "click", "target": "button 'Go'"},
        {"tool": "click", "target": "button 'Stop'", "timeout_ms": 0},
    ]));
    has(&page, &["1 step failed", "&lt;script&gt;alert(1)", "data:image/png;base64,"]);
    assert!(!page.contains("<script") && !page.contains("not finished"));
    assert!(page.find("not_found").unwrap() < page.find("clicked").unwrap());
}

#[test]
fn a_text_that_turns_out_to_be_a_secret_is_in_no_step_and_no_picture() {
    let page = trace(json!([
        {"tool": "set", "target": "'User'", "value": "hunter2-xyz"},
        {"tool": "read", "target": "'API key'"},
        {"tool": "set", "target": "'Password'", "value": "hunter2-xyz", "confirm": true},
        {"tool": "set", "target": "'API key'", "value": "sk-typed-here"},
    ]));
    for secret in ["hunter2", "sk-already", "sk-typed"] {
        assert!(!page.contains(secret), "{secret}");
    }
    assert_eq!(page.matches("No picture: the app may show a secret").count(), 3);
}

#[test]
fn once_a_secret_is_known_an_app_that_draws_text_of_its_own_has_no_picture() {
    let steps =
        json!([{"tool": "set", "target": "'Password'", "value": "hunter2-xyz", "confirm": true}]);
    has(&trace(steps.clone()), &["data:image/png"]);
    let page = trace_of(&APP.replace("button \"Go\"", "group \"Grid\" unbuilt"), steps);
    assert!(!page.contains("data:image/png"));
}
