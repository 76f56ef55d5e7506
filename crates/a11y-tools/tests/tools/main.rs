//! The table of tools on the fake back end.

#![allow(clippy::unwrap_used)]

mod codegen;
mod confirming;
mod dump;
mod export;
mod flow_steps;
mod flows;
mod limits;
mod log;
mod opening;
mod policy;
mod posted_text;
mod probing;
mod quitting;
mod rows;
mod secrets;
mod traces;

use std::cell::RefCell;

use a11y_core::{Cancel, Result};
use a11y_engine::{Answer, Caller, CallerKind, Engine, Executor, Folders, Reply};
use a11y_fake::Fake;
use a11y_policy::Settings;
use a11y_tools::Session;
use insta::assert_snapshot;
use serde_json::{Value, json};

const FORM: &str = r#"
    window "Form"
      textbox "Name"
      checkbox "News"
      button "Delete" disabled
"#;

/// A new engine on `fake`, and a way to call its tools.
fn connect(fake: &Fake) -> impl Fn(&str, Value) -> Result<Reply> + use<> {
    let (engine, session) = (Engine::new(fake.backends()), Session::default());
    move |tool, arguments| {
        let executor = Executor::new(&engine, &session.caller, Cancel::default());
        session.call_tool(&executor, &drop, tool, arguments.as_object().unwrap().clone())
    }
}

/// A caller with settings of its own, and a person who gives these answers in turn.
struct Guarded {
    fake: Fake,
    engine: Engine,
    session: Session,
    answers: RefCell<Vec<Answer>>,
    questions: RefCell<Vec<String>>,
}

impl Guarded {
    fn new(outline: &str, changed: Value) -> Self {
        let (fake, mut settings) = (Fake::new(outline), json!(Settings::default()));
        settings.as_object_mut().unwrap().extend(changed.as_object().unwrap().clone());
        let session = Session::new(Caller::new(
            CallerKind::Client,
            serde_json::from_value(settings).unwrap(),
        ));
        let (answers, questions) = Default::default();
        let guarded =
            Self { engine: Engine::new(fake.backends()), fake, session, answers, questions };
        guarded.call("tree", json!({"window": "pid:1"}));
        guarded
    }

    fn call(&self, tool: &str, arguments: Value) -> String {
        let ask = |question: &str| {
            self.questions.borrow_mut().push(question.to_owned());
            self.answers.borrow_mut().pop().unwrap_or(Answer::Unasked)
        };
        let executor =
            Executor::new(&self.engine, &self.session.caller, Cancel::default()).asking(&ask);
        self.session
            .call_tool(&executor, &drop, tool, arguments.as_object().unwrap().clone())
            .map_or_else(|error| error.to_string(), |reply| reply.text)
    }

    /// Asserts that each step is refused with `code`, alone and inside a run, and that nothing is sent.
    #[track_caller]
    fn refuses(&self, code: &str, steps: Value) {
        for step in steps.as_array().unwrap() {
            let mut arguments = step.clone();
            let tool = arguments.as_object_mut().unwrap().shift_remove("tool").unwrap();
            for reply in [
                self.call(tool.as_str().unwrap(), arguments),
                self.call("run", json!({"steps": [step]})),
            ] {
                assert!(reply.starts_with(&format!("error {code}: ")), "{step}: {reply}");
                assert_eq!(self.fake.log(), [""; 0], "{step}");
            }
        }
    }

    #[track_caller]
    fn sends(&self, tool: &str, arguments: Value) {
        let reply = self.call(tool, arguments);
        assert!(!self.fake.log().is_empty(), "{reply}");
    }
}

/// A folder for the files of flows, whose path is left out of replies.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        self.without_path(
            &std::fs::read_to_string(self.0.path().join(name)).unwrap().replace("\r\n", "\n"),
        )
    }

    fn has(&self, name: &str) -> bool {
        self.0.path().join(name).exists()
    }

    fn without_path(&self, text: &str) -> String {
        text.replace(json!(self.0.path().join("")).to_string().trim_matches('"'), "")
    }

    /// Calls a tool from this folder, with a new engine.
    fn call(&self, fake: &Fake, tool: &str, arguments: Value) -> String {
        self.call_until(fake, tool, arguments, Cancel::default(), &drop)
    }

    fn call_until(
        &self,
        fake: &Fake,
        tool: &str,
        arguments: Value,
        cancel: Cancel,
        progress: &dyn Fn(String),
    ) -> String {
        let here = self.0.path().to_owned();
        let folders = Folders { current: Some(here.clone()), home: None, temporary: here };
        let (engine, session) =
            (Engine::new(fake.backends()), Session::new(Caller::default().in_folders(folders)));
        let executor = Executor::new(&engine, &session.caller, cancel);
        let reply =
            session.call_tool(&executor, progress, tool, arguments.as_object().unwrap().clone());
        self.without_path(&reply.map_or_else(|error| error.to_string(), |reply| reply.text))
    }
}

#[track_caller]
fn has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "wanted `{part}` in:\n{text}");
    }
}

fn call(fake: &Fake, tool: &str, arguments: Value) -> String {
    connect(fake)(tool, arguments).map_or_else(|error| error.to_string(), |reply| reply.text)
}

#[test]
fn arguments_are_taken_as_models_send_them() {
    let fake = Fake::new(FORM);
    let loose = json!({"target": "textbox", "value": 42, "window": "form", "quiet": "True", "timeout_ms": "5", "expect": null, "confirm": true});
    assert_snapshot!(call(&fake, "set", loose), @r#"verified: textbox "Name" = "42" focused [e1]"#);
    let steps = r#"[{"tool": "set", "target": "checkbox", "value": true, "timeout_ms": 5.0}]"#;
    assert!(
        call(&fake, "run", json!({"steps": steps, "window": "form"})).starts_with("1. verified")
    );
}

#[test]
fn a_model_that_fills_in_every_argument_gets_the_same_result() {
    let calls = [
        ("click", json!({"target": "checkbox", "window": "form"})),
        ("set", json!({"target": "textbox", "value": "x", "window": "form"})),
        ("type", json!({"target": "textbox", "text": "x", "window": "form"})),
        ("key", json!({"target": "textbox", "keys": "a", "window": "form"})),
        ("tree", json!({"window": "form"})),
        ("find", json!({"selector": "button", "window": "form"})),
        ("read", json!({"target": "textbox", "window": "form"})),
    ];
    for (tool, meant) in calls {
        let (schema, mut filled) = (a11y_tools::Tool::named(tool).unwrap().schema(), meant.clone());
        for (name, property) in schema["properties"].as_object().unwrap() {
            filled.as_object_mut().unwrap().entry(name).or_insert(
                match property["type"].as_str() {
                    _ if property["enum"].is_array() => property["enum"][0].clone(),
                    Some("string") => json!(""),
                    Some("boolean") => json!(false),
                    Some("array") => json!([]),
                    _ => json!(0),
                },
            );
        }
        assert_eq!(call(&Fake::new(FORM), tool, filled), call(&Fake::new(FORM), tool, meant));
    }
}

#[test]
fn a_blank_target_never_comes_to_mean_the_window() {
    let blank = json!([
    {"tool": "click", "target": " "},
    {"tool": "hover", "target": " "},
    {"tool": "set", "target": " ", "value": "x"},
    {"tool": "perform", "target": " ", "action": "focus"},
    {"tool": "drag", "from": " ", "to": "+9,+0"},
        {"tool": "find", "selector": " "},
        {"tool": "read", "target": " "},
    ]);
    Guarded::new(FORM, json!({})).refuses("invalid_argument", blank);
}

#[test]
fn a_wrong_argument_is_named_and_nothing_is_sent() {
    let fake = Fake::new(FORM);
    let good = json!({"tool": "set", "target": "textbox", "value": "x", "window": "form"});
    let calls = [
        ("clik", json!({})),
        ("click", json!({"traget": "e1"})),
        ("set", json!({"target": "e1"})),
        ("set", json!({"target": " ", "value": ""})),
        ("wait", json!({"until": "done"})),
        ("wait", json!({"timeout_ms": 700_000})),
        ("tree", json!({"depth": -1})),
        ("tree", json!({"changes": true, "skeleton": true})),
        ("click", json!({"target": "*", "count": 300})),
        ("run", json!({"steps": [good, {"tool": "key", "keys": "Entr"}]})),
        ("run", json!({"steps": [good, {"tool": "run", "steps": []}]})),
        ("run", json!({"steps": "[{"})),
    ];
    assert_snapshot!(calls.map(|(tool, arguments)| call(&fake, tool, arguments)).join("\n"), @r#"
    error invalid_argument: there is no tool "clik"
    next: did you mean click?
    error invalid_argument: click has no argument "traget"
    next: did you mean target?
    error invalid_argument: set needs value or secret
    error invalid_argument: target is needed: a ref such as e7, or a selector
    error invalid_argument: until must be one of: present, gone, enabled, focused, checked, changed, idle
    error invalid_argument: a call may wait or last for at most 600000 ms
    error invalid_argument: depth must be a whole number from 0 to 1000000000
    error invalid_argument: changes cannot be used with target, depth, skeleton or ocr
    error invalid_argument: count must be 1, 2 or 3
    error invalid_argument: step 2: "Entr" is not a key; no step was run
    next: did you mean enter?
    error invalid_argument: step 2: a step that runs a flow needs the path of its file; no step was run
    error invalid_argument: steps must be a list of JSON objects: EOF while parsing an object at line 1 column 2
    "#);
    assert!(fake.log().is_empty());
}

#[test]
fn run_gives_a_line_a_step_then_the_changes_once() {
    let steps = json!([
        {"tool": "set", "target": "textbox", "value": "a"},
        {"tool": "set", "target": "textbox", "value": "b"},
        {"tool": "click", "target": "button", "timeout_ms": 0},
        {"tool": "click", "target": "checkbox"},
    ]);
    let run = |keep_going| {
        call(
            &Fake::new(FORM),
            "run",
            json!({"steps": steps, "window": "form", "keep_going": keep_going}),
        )
    };
    assert_snapshot!(run(false), @r#"
    error disabled: step 3 of 4 failed; 1 later step not run
    1. verified: textbox "Name" = "a" focused [e1]
    2. verified: textbox "Name" = "b" focused [e1]
    3. error disabled: button "Delete" [e2] is disabled
       next: do what enables it, then try again
    ~ textbox "Name" = "b" focused [e1]
    next: go on from what failed, without the steps that worked
    "#);
    assert_snapshot!(run(true), @r#"
    error disabled: step 3 of 4 failed; 1 step failed in all
    1. verified: textbox "Name" = "a" focused [e1]
    2. verified: textbox "Name" = "b" focused [e1]
    3. error disabled: button "Delete" [e2] is disabled
       next: do what enables it, then try again
    4. changed: clicked checkbox "News" [e3]
    ~ textbox "Name" = "b" focused [e1]
    ~ checkbox "News" checked [e3]
    next: go on from what failed, without the steps that worked
    "#);
}

#[test]
fn a_panic_costs_one_call() {
    let fake = Fake::new(FORM);
    fake.on("News", |_| panic!("a bug"));
    let call = connect(&fake);
    let set = |target| call("set", json!({"target": target, "value": "1", "window": "form"}));
    assert_eq!(set("checkbox").err().unwrap().code().as_str(), "internal");
    assert!(set("textbox").unwrap().text.starts_with("verified"));
}

#[test]
fn a_run_is_not_safe_to_repeat_once_any_step_may_have_acted() {
    let fake = Fake::new(FORM);
    fake.on("News", |fake| fake.freeze(1));
    let steps = ["link", "checkbox"]
        .map(|target| json!({"tool": "click", "target": target, "timeout_ms": 0}));
    let arguments = json!({"steps": steps, "window": "form", "keep_going": true});
    let error = connect(&fake)("run", arguments).err().unwrap();
    assert!(error.to_string().contains("2. error in_doubt") && !error.is_retryable(), "{error}");
}
