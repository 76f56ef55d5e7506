//! `a11y codegen`: a job is done with plain XTEST input, and replayed on another desktop.

use a11y_tests::{App, Person, TestDesktop, Toolkit};
use rustix::process::Signal;
use serde_json::json;

use crate::{on_every_toolkit, on_gtk_and_qt};

const PASSWORD: &str = "hunter2 Pw";

on_every_toolkit!(a_form_is_filled_in_again);
on_gtk_and_qt!(menus_and_file_dialogs_are_used_again);

/// `a11y codegen` while it runs.
struct Recorder {
    process: App,
    path: std::path::PathBuf,
}

impl Recorder {
    fn start(desk: &TestDesktop, file: &str, source: &[&str]) -> Self {
        let path = std::path::PathBuf::from(desk.write(file, ""));
        let arguments = [&["codegen", path.to_str().unwrap(), "--overwrite"], source].concat();
        let process = App::start_with_stderr(&mut desk.a11y("", &arguments));
        process.take_until("the recording to start", |line| line.starts_with("recording "));
        Self { process, path }
    }

    /// Returns the file, and all that was printed.
    fn finish(self) -> (String, Vec<String>) {
        self.process.signal(Signal::INT);
        let is_last = |line: &str| line.starts_with("verified: saved") || line.starts_with("error");
        let printed = self.process.take_until("the file to be saved", is_last);
        (std::fs::read_to_string(&self.path).unwrap(), printed)
    }
}

fn tools_of(flow: &str) -> Vec<&str> {
    flow.lines().filter_map(|line| line.strip_prefix("  - tool: ")).collect()
}

/// Moves the app's window, runs the flow, and checks that no step has failed.
fn replay(desk: &TestDesktop, app: &App, ready: &str, flow: &str, params: serde_json::Value) {
    let mut mcp = desk.mcp_on(app, ready);
    mcp.call("window", json!({"action": "move", "x": 37, "y": 61})).starts("verified");
    let reply = mcp.call("run", json!({"path": desk.write("job.yaml", flow), "params": params}));
    assert!(!reply.text.starts_with("error"), "{}\n{flow}", reply.text);
}

/// The last thing that the form has logged of each of its fields, and all that it has logged of its buttons.
fn model(log: Vec<String>) -> Vec<String> {
    let key = |line: &str| line.split(' ').next().unwrap_or_default().to_owned();
    let is_kept = |(at, line): &(usize, &String)| {
        key(line) == "click" || log[at + 1..].iter().all(|later| key(later) != key(line))
    };
    log.iter()
        .enumerate()
        .filter(is_kept)
        .map(|(_, line)| line.clone())
        .filter(|line| line != "ready")
        .collect()
}

fn a_form_is_filled_in_again(toolkit: Toolkit) {
    let desk = TestDesktop::start();
    let app = desk.form(toolkit);
    let mut person = Person::new(&desk, desk.mcp_on(&app, "button 'Ask'"), &app.window());
    let recorder = Recorder::start(&desk, "job.yaml", &["-w", &app.window()]);
    person.click_into("textbox 'Full name'");
    person.select_all();
    person.type_text("Adx\u{8}a ${L}\tLima");
    person.click_into("textbox 'Password'");
    person.type_text(PASSWORD);
    person.click("checkbox 'Subscribe'");
    person.click("[unchecked][name='Large']");
    person.click("tab 'Advanced'");
    person.click("button 'Pay':nth(2)");
    person.click("button 'Ask'");
    person.click_into("textbox 'Reason'");
    person.type_text("moved");
    person.click("button 'Replace'");
    person.wait_until_gone("button 'Replace'");
    person.click("button 'Save'");
    let done = model(app.logs("click \"Save\""));
    person.point_at("button 'Nothing'");
    let (flow, printed) = recorder.finish();

    let sets = ["set"; 5];
    assert_eq!(
        tools_of(&flow),
        [&sets[..], &["click", "click", "click", "set", "click", "click"]].concat(),
        "{flow}"
    );
    assert!(flow.contains("value: ${password}") && flow.contains("INV-2"), "{flow}");
    assert!(
        flow.contains("expect: dialog \"Replace contact?\"")
            && flow.contains("expect: text \"Saved\""),
        "{flow}"
    );
    assert!(!format!("{flow}{printed:?}").contains("hunter"), "{flow}{printed:?}");
    assert!(done.contains(&"name \"Ada ${L}\"".to_owned()), "{done:?}");

    let desk = TestDesktop::start();
    let app = desk.form(toolkit);
    replay(&desk, &app, "button 'Ask'", &flow, json!({"password": PASSWORD}));
    assert_eq!(model(app.logs("click \"Save\"")), done, "{flow}");
}

fn menus_and_file_dialogs_are_used_again(toolkit: Toolkit) {
    let desk = TestDesktop::start();
    let app = desk.work(toolkit, 20);
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("out.txt").display().to_string();
    let mut person = Person::new(&desk, desk.mcp_on(&app, "button 'Card'"), &app.window());
    let recorder = Recorder::start(&desk, "job.yaml", &["-w", &app.window()]);
    for entry in ["File", "Export", "PDF"] {
        person.click(&format!("menuitem '{entry}'"));
    }
    person.wait_until_gone("menuitem 'PDF'");
    person.right_click("button 'Card'");
    person.click("menuitem 'Rename'");
    person.wait_until_gone("menuitem 'Rename'");
    person.click("cell 'Customer 3'");
    person.click("menuitem 'File'");
    person.click("menuitem[name^='Save As']");
    person.click("dialog textbox[focused]");
    person.select_all();
    person.type_text(&saved);
    person.wait_for(&format!("dialog textbox[value={saved:?}]"));
    person.click("dialog button 'Save'[enabled]");
    let done = model(app.logs(&format!("Save As {saved}")));
    person.wait_until_gone("dialog");
    person.point_at("button 'Card'");
    let (flow, printed) = recorder.finish();
    assert_eq!(
        tools_of(&flow),
        ["menu", "menu", "click", "menu", "choose_file"],
        "{flow}{printed:#?}"
    );
    assert!(flow.contains("path: File > Export > PDF") && flow.contains(&saved), "{flow}");

    let desk = TestDesktop::start();
    let app = desk.work(toolkit, 20);
    replay(&desk, &app, "button 'Card'", &flow, json!({}));
    let log = app.logs(&format!("Save As {saved}"));
    assert!(
        ["menu PDF", "menu Rename"].iter().all(|line| log.contains(&line.to_string())),
        "{log:?}"
    );
    assert_eq!(model(log), done, "{flow}");
}

#[test]
fn commands_work_at_the_same_caret_and_a_date_is_one_step() {
    const SAVED: &str = "saved 2026-03-09 1 one/  two#!/three";
    let desk = TestDesktop::start();
    let app = desk.browser("web_notes.html");
    let mut person = Person::new(&desk, desk.mcp_on(&app, "button 'Save'"), &app.window());
    let recorder = Recorder::start(&desk, "job.yaml", &["-w", &app.window()]);
    person.click_into("textbox 'Notes'");
    for keys in ["Ctrl+Home", "Down", "End"] {
        person.shortcut(keys);
    }
    person.type_text("!");
    person.shortcut("Left");
    person.point_at("text 'Star this'");
    person.shortcut("Ctrl+Alt+p");
    person.click("text 'Star this'");
    person.click_into("spinbutton[name^='Month']");
    person.type_text("03092026");
    person.wait_for("spinbutton[value='2026']");
    person.click("button 'Save'");
    app.logs(SAVED);
    person.point_at("text 'Star this'");
    let (flow, _) = recorder.finish();
    assert!(flow.contains("value: 2026-03-09") || flow.contains("value: '2026-03-09'"), "{flow}");

    let desk = TestDesktop::start();
    let app = desk.browser("web_notes.html");
    replay(&desk, &app, "button 'Save'", &flow, json!({}));
    app.logs(SAVED);
}

#[test]
fn only_the_chosen_app_is_recorded_and_it_has_a_frame_meanwhile() {
    let desk = TestDesktop::start();
    let other = desk.work(Toolkit::Gtk3, 5);
    let mut mcp = desk.mcp_on(&other, "button 'Card'");
    mcp.call("window", json!({"action": "move", "x": 0, "y": 0}));
    let app = desk.form(Toolkit::Qt6);
    let mut person = Person::new(&desk, desk.mcp_on(&app, "button 'Ask'"), &app.window());
    let recorder = Recorder::start(&desk, "job.yaml", &["-w", &app.window()]);
    person.click_into("textbox 'City'");
    person.type_text("Oslo");
    app.logs("city \"Oslo\"");
    a11y_tests::eventually("the frame", || desk.screen().find(Person::RECORDING_FRAME));
    mcp.call("click", json!({"target": "button 'Card'", "button": "left"}));
    mcp.call("type", json!({"target": "textbox 'Title'", "text": "private"}));
    other.logs("title private");
    let (flow, _) = recorder.finish();
    assert_eq!(tools_of(&flow), ["set"], "{flow}");
    assert!(flow.contains("value: Oslo") && !flow.contains("private"), "{flow}");
    a11y_tests::eventually("the frame to go", || {
        desk.screen().find(Person::RECORDING_FRAME).is_none().then_some(())
    });
}

#[test]
fn an_app_that_it_starts_is_the_first_step_of_a_test() {
    let desk = TestDesktop::start();
    let fixture = TestDesktop::fixture("gtk_form.py");
    let recorder = Recorder::start(
        &desk,
        "test_contact.py",
        &["--confirm", "/usr/bin/python3", fixture.to_str().unwrap(), "3"],
    );
    let mut mcp = desk.mcp();
    mcp.call("wait", json!({"window": "contacts", "target": "button 'Ask'"}));
    let mut person = Person::new(&desk, mcp, "contacts");
    person.click("combobox 'Country'");
    person.click("[name='Norway']");
    person.wait_for("combobox[value='Norway']");
    person.click_into("textbox 'Password'");
    person.type_text(PASSWORD);
    person.click("button 'Save'");
    person.point_at("text 'Saved'");
    let (test, _) = recorder.finish();
    let expected = std::fs::read_to_string(TestDesktop::fixture("recorded_test.txt")).unwrap();
    assert_eq!(test.replace(fixture.to_str().unwrap(), "FORM"), expected);
}

#[test]
fn a_file_that_cannot_be_written_is_refused_before_the_app_starts() {
    let desk = TestDesktop::start();
    let taken = desk.write("taken.yaml", "mine");
    desk.cli("", &["codegen", &taken, "mousepad"]).has("exists");
    desk.cli("", &["codegen", "job.txt", "mousepad"]).has("path must end in .yaml or .yml or .py");
    assert_eq!(
        (desk.window_count(), std::fs::read_to_string(taken).unwrap()),
        (0, "mine".to_owned())
    );
}
