//! The recording of a person, whose input and whose app's answers are planned.

use std::time::Duration;

use a11y_core::backend::{Button, UserInput};
use a11y_core::keys::parse_chords;
use a11y_core::{Cancel, Point};
use a11y_engine::{Caller, Engine, Executor, OutputFile};
use a11y_fake::Fake;
use a11y_flow::{CodegenRequest, CodegenSource, codegen};
use a11y_tools::AllTools;
use insta::assert_snapshot;

use crate::Folder;

const APP: &str = r#"
    window "Chat" app=chat on=0,0
      textbox "Message" = "" id=message focused at=0,0,100,20
      textbox "Password" password at=0,20,100,20
      button "Next" id=next at=0,40,100,20
      button "Delete" at=0,60,100,20
      group "Map" outofview at=0,80,100,20
      text "0 seconds" id=clock at=0,100,100,20
      text "Ready" id=status at=0,120,100,20
"#;
const SLOW: Duration = Duration::from_secs(1);
const AT_ONCE: Duration = Duration::ZERO;

struct Rehearsal(Fake);

/// Pairs of a text of the outline and what replaces it.
type Edits = &'static [(&'static str, &'static str)];

impl Rehearsal {
    fn plan(&self, pause: Duration, input: Vec<UserInput>, edits: Edits) -> Cancel {
        self.0.plan_input(pause, input, move |fake| {
            edits.iter().for_each(|(from, to)| fake.replace(from, to))
        })
    }

    fn click(&self, pause: Duration, y: i32, edits: Edits) {
        let (button, point) = (Button::Left, Point::new(50, y));
        self.plan(
            pause,
            vec![UserInput::Pressed(button, point, Vec::new()), UserInput::Released(button, point)],
            edits,
        );
    }

    fn keys(&self, pause: Duration, pid: u32, keys: &str, edits: Edits) {
        let key = |chord| UserInput::Key { chord, pid: Some(pid) };
        self.plan(pause, parse_chords(keys).unwrap().into_iter().map(key).collect(), edits);
    }

    /// The saved file, without the lines that name the window.
    fn record(&self, file: &str) -> String {
        let (folder, stop) = (Folder::with(&[]), self.plan(SLOW, Vec::new(), &[]));
        let output =
            OutputFile { path: folder.0.path().join(file).display().to_string(), overwrite: false };
        let request = CodegenRequest {
            output,
            source: CodegenSource::Running("pid:1".parse().unwrap()),
            is_confirmed: false,
        };
        let (engine, caller) = (Engine::new(self.0.backends()), Caller::default());
        if let Err(error) = codegen(
            &Executor::new(&engine, &caller, Cancel::default()),
            &AllTools,
            request,
            &stop,
            &drop,
        ) {
            assert!(!folder.has(file));
            return error.message().to_owned();
        }
        assert_eq!(self.0.log(), [""; 0]);
        folder
            .read(file)
            .lines()
            .filter(|line| !line.contains("window: "))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

fn chat() -> Rehearsal {
    Rehearsal(Fake::new(APP))
}

#[test]
fn a_text_that_enter_clears_before_it_is_read_is_worked_out_from_its_keys() {
    let person = chat();
    person.keys(SLOW, 1, "h o Backspace i", &[]);
    person.keys(AT_ONCE, 1, "Enter", &[("Ready", "Sent")]);
    assert_snapshot!(person.record("a.yaml"), @r#"
    version: 1
    steps:
      - tool: set
        target: textbox "Message"
        value: hi
      - tool: key
        target: textbox "Message"
        keys: Enter
    "#);
}

#[test]
fn keys_for_another_app_are_left_out() {
    let person = chat();
    person.keys(SLOW, 2, "p w Enter", &[]);
    assert_snapshot!(person.record("a.yaml"), @r#"
    nothing was done in the app, so no file was written
    "#);
}

#[test]
fn a_click_on_something_that_was_not_read_yet_is_not_guessed() {
    let person = chat();
    person.click(SLOW, 50, &[(r#"button "Next" id=next"#, r#"button "Pay" id=pay"#)]);
    person.click(AT_ONCE, 41, &[(r#"button "Pay" id=pay"#, r#"button "Done" id=done"#)]);
    person.click(SLOW, 90, &[]);
    assert_snapshot!(person.record("a.yaml"), @r#"
    version: 1
    steps:
      - tool: click
        target: button "Next"
      - tool: click
        unsaved: it came before the app could be read
      - tool: click
        unsaved: it was aimed at a point, and not at an element
    "#);
}

#[test]
fn keys_whose_field_is_not_known_are_not_saved() {
    let person = chat();
    person.keys(
        SLOW,
        1,
        "Tab h u n t e r 2 Tab",
        &[(" focused", ""), ("id=next", "id=next focused")],
    );
    let flow = person.record("a.yaml");
    assert!(flow.contains("unsaved: it came before") && !flow.contains("hunter"), "{flow}");
}

#[test]
fn a_clock_is_not_taken_for_an_effect() {
    let person = chat();
    for tick in [&[("0 s", "1 s")], &[("1 s", "2 s")], &[("2 s", "3 s")]] {
        person.plan(SLOW, Vec::new(), tick);
    }
    person.click(SLOW, 50, &[("3 s", "4 s")]);
    let flow = person.record("a.yaml");
    assert!(flow.contains("button \"Next\"") && !flow.contains("expect"), "{flow}");
}

#[test]
fn a_long_text_is_changed_only_where_the_person_changed_it() {
    let person = Rehearsal(Fake::new(&APP.replace(r#"= """#, r#"= "one\ntwo\nthree" multiline"#)));
    person.keys(SLOW, 1, "Left x", &[("two", "twxo")]);
    person.click(SLOW, 50, &[]);
    person.keys(SLOW, 1, "Ctrl+End !", &[("three", "three!")]);
    assert_snapshot!(person.record("a.yaml"), @r#"
    version: 1
    steps:
      - tool: perform
        target: textbox "Message"
        action: select_text
        text: two
        range: '5:7'
      - tool: type
        text: twxo
        paste: true
      - tool: key
        target: textbox "Message"
        keys: Ctrl+End
      - tool: click
        target: button "Next"
      - tool: key
        target: textbox "Message"
        keys: Ctrl+End
      - tool: type
        text: '!'
        paste: true
    "#);
}

#[test]
fn a_test_takes_its_password_from_the_environment_and_confirms_what_the_person_did() {
    let person = chat();
    person.click(SLOW, 30, &[(" focused", ""), ("password at", "password focused at")]);
    person.keys(SLOW, 1, "h u n t e r 2", &[]);
    person.click(SLOW, 70, &[("Ready", "Gone for good")]);
    person.click(SLOW, 90, &[]);
    assert_snapshot!(person.record("test_a b.py"), @r#"
    import os

    import pytest
    from a11y_desktop import Desktop


    def test_a_b(desktop: Desktop) -> None:
        desktop.timeout = 10
        window = desktop.window(app="chat", title="Chat")
        window.locator('textbox "Password"').set(os.environ["PASSWORD"], confirm=True)
        window.locator('button "Delete"').click(expect='text "Gone for good"', confirm=True)
        pytest.fail("write this click by hand, as it was aimed at a point, and not at an element")
    "#);
}
