//! Private desktops that the test's own process drives.

use std::path::Path;
use std::time::Duration;

use a11y_core::Code;
use a11y_driver::Driver;
use a11y_engine::{
    ActionOptions, AppOutput, Caller, CallerKind, Command, Engine, OpenCommand, Redact, Settings,
    TargetSpec, Typing,
};
use a11y_platform::{PrivateDesktop, PrivateOptions};
use a11y_tests::{App, TestDesktop, eventually};

use super::{anything_runs_in, files_of_display};

const PYTHON: &str = "/usr/bin/python3";

/// An engine, and one caller of it.
struct Program(Engine, Caller);

impl Program {
    fn on(backends: a11y_core::backend::Backends) -> Self {
        Self(Engine::new(backends), Caller::new(CallerKind::Client, Settings::default()))
    }

    fn call(&self) -> Driver<'_> {
        Driver::new(&self.0, &self.1)
    }

    fn output(&self, pid: u32) -> a11y_core::Result<AppOutput> {
        self.call().execute(Command::AppOutput(pid))
    }
}

fn start_form(mut python: std::process::Command) -> App {
    let app = App::start(python.arg(TestDesktop::fixture("gtk_form.py")).arg("3"));
    app.logs("ready");
    app
}

fn target(selector: &str) -> TargetSpec {
    TargetSpec::parse(Some(selector), Some("contacts")).unwrap()
}

fn variable(desktop: &PrivateDesktop, name: &str) -> String {
    let output = desktop.command("printenv").arg(name).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Returns what the form has logged. The line of a button that does nothing marks the end.
fn log_of(app: &App, program: &Program) -> Vec<String> {
    let options = ActionOptions::default();
    program.call().click(&target("button 'Nothing'"), None, &options).unwrap();
    app.logs("click \"Nothing\"")
}

/// Enters `word` with real keys and again through the clipboard, and then ends the desktop.
fn work_on_private_desktop(word: &str, wayland: bool) {
    let desktop =
        PrivateDesktop::start(&PrivateOptions { wayland, ..PrivateOptions::default() }).unwrap();
    let (app, program) = (start_form(desktop.command(PYTHON)), Program::on(desktop.backends()));
    let (field, options) = (target("textbox[name^=City]"), ActionOptions::default());
    program.call().type_text(&field, word, Typing::Keys(Duration::ZERO), &options).unwrap();
    program.call().write_clipboard(word).unwrap();
    program.call().key(&field, "End ctrl+v", Duration::ZERO, &options).unwrap();
    let whole = format!("{word}{word}");
    for line in app.logs(&format!("city \"{whole}\"")) {
        let text = line.strip_prefix("city ").map(|text| text.trim_matches('"'));
        assert!(text.is_none_or(|text| whole.starts_with(text)), "{line}");
    }
    assert_eq!(program.call().apps().unwrap().apps.len(), 1);
    let diagnosis = program.call().doctor().to_string();
    assert!(diagnosis.contains(if wayland { "sway" } else { "Openbox" }), "{diagnosis}");

    let [folder, display] = ["XDG_RUNTIME_DIR", "DISPLAY"].map(|name| variable(&desktop, name));
    drop(desktop);
    assert!(!anything_runs_in(&folder) && !Path::new(&folder).exists());
    if !wayland {
        assert_eq!(files_of_display(&display), [""; 0]);
    }
    // Back ends that outlive their desktop must not turn to another.
    assert_eq!(program.call().apps().unwrap_err().code(), Code::NoDesktop);
}

#[test]
fn three_work_at_once_and_the_desktop_of_the_process_sees_nothing() {
    if !crate::rerun_inside_desktop(|_| ()) {
        return;
    }
    let (app, own) =
        (start_form(std::process::Command::new(PYTHON)), Program::on(a11y_platform::backends()));
    own.call().write_clipboard("mine").unwrap();
    log_of(&app, &own);
    std::thread::scope(|scope| {
        for (word, wayland) in [("pear", false), ("fig", false), ("lime", true)] {
            scope.spawn(move || work_on_private_desktop(word, wayland));
        }
    });
    assert_eq!(log_of(&app, &own), ["click \"Nothing\""]);
    assert_eq!(own.call().read_clipboard(0..100).unwrap().text.unwrap(), "mine");
}

#[test]
fn a_stop_on_the_desktop_of_the_process_stops_it() {
    if !crate::rerun_inside_desktop(|_| ()) {
        return;
    }
    let desktop = PrivateDesktop::start(&PrivateOptions::default()).unwrap();
    let program = Program::on(desktop.backends());
    a11y_platform::set_stopped(true).unwrap();
    assert_eq!(program.call().apps().unwrap_err().code(), Code::Denied);
    a11y_platform::set_stopped(false).unwrap();
    program.call().apps().unwrap();
}

/// Opens the form through a shell script, which gets the form's path as `$0`.
fn script(text: &str) -> OpenCommand {
    let form = TestDesktop::fixture("gtk_form.py").display().to_string();
    OpenCommand { arguments: vec!["-c".into(), text.into(), form], ..OpenCommand::default() }
}

fn crash(pid: u32) {
    let pid = rustix::process::Pid::from_raw(pid.cast_signed()).unwrap();
    rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
}

#[test]
fn an_app_gets_its_variables_and_folder_and_its_output_outlives_it() {
    let desktop = PrivateDesktop::start(&PrivateOptions::default()).unwrap();
    let program = Program::on(desktop.backends());
    let command = OpenCommand {
        variables: vec![("FRUIT".into(), "a pear".into())],
        folder: Some(desktop.home()),
        ..script(r#"echo "$FRUIT in $PWD"; echo tr0ub4dor >&2; exec /usr/bin/python3 "$0" 3"#)
    };
    let pid = program.call().open("sh", &command).unwrap().pid;
    assert_eq!(program.output(pid).unwrap().status, None);
    crash(pid);
    let mut output =
        eventually("its end", || program.output(pid).ok().filter(|output| output.status.is_some()));
    assert_eq!(output.status.as_deref(), Some("signal: 9 (SIGKILL)"));
    program.0.declare_secret("tr0ub4dor", "••••");
    output.redact(&program.0.mask());
    let start = format!("a pear in {}\n••••\n", desktop.home().display());
    assert!(output.text.starts_with(&start) && output.text.contains("ready\n"), "{output}");
    assert_eq!(program.output(std::process::id()).unwrap_err().code(), Code::NotFound);

    let refusal = |command| program.call().open("sh", &command).unwrap_err().code();
    for (name, value) in [("DISPLAY", ":31999"), ("A=B", ""), ("", "x"), ("A", "\0")] {
        let variables = vec![(name.into(), value.into())];
        assert_eq!(refusal(OpenCommand { variables, ..script("true") }), Code::InvalidArgument);
    }
    let folder = Some(desktop.home().join("missing"));
    assert_eq!(refusal(OpenCommand { folder, ..script("true") }), Code::NotFound);
}

#[test]
fn a_long_output_is_cut_and_the_status_of_a_starter_is_not_the_apps() {
    let desktop = PrivateDesktop::start(&PrivateOptions::default()).unwrap();
    let program = Program::on(desktop.backends());
    let command = script(r#"seq 300000; /usr/bin/python3 "$0" 3 &"#);
    let pid = program.call().open("sh", &command).unwrap().pid;
    let output = program.output(pid).unwrap();
    assert!(output.text.lines().next().unwrap().ends_with("earlier bytes are left out"));
    assert!(output.text.contains("\n300000\n") && output.text.len() < (1 << 20) + 100);
    assert_eq!(output.status, None);
    crash(pid);
    assert_eq!(eventually("its end", || program.output(pid).ok()?.status), "an unknown status");
}

#[test]
fn the_script_of_an_interpreter_is_not_awaited_in_the_title() {
    let desktop = PrivateDesktop::start(&PrivateOptions::default()).unwrap();
    let arguments = vec![TestDesktop::fixture("gtk_form.py").display().to_string(), "3".into()];
    let command = OpenCommand { arguments, ..OpenCommand::default() };
    let opened = Program::on(desktop.backends()).call().open(PYTHON, &command).unwrap();
    assert!(!opened.to_string().contains("does not name the file"), "{opened}");
}
