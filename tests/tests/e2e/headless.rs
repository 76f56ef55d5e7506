//! `a11y headless`.

mod in_process;

use std::path::Path;
use std::process::Command;

use a11y_tests::{App, Mcp, Reply, binary, eventually};
use rustix::process::Signal;
use serde_json::json;

/// Whether any process still has the desktop's folder in its environment.
fn anything_runs_in(folder: &str) -> bool {
    let environments =
        std::fs::read_dir("/proc").unwrap().flatten().map(|process| process.path().join("environ"));
    environments
        .flat_map(std::fs::read)
        .any(|bytes| String::from_utf8_lossy(&bytes).contains(folder))
}

/// The sockets, locks and timestamps that a display has outside its desktop's folder.
fn files_of_display(display: &str) -> Vec<String> {
    let number = display.trim_start_matches(':');
    let shared = std::fs::read_dir(a11y_platform::private::user_folder().unwrap()).unwrap();
    let names = shared.flatten().map(|file| file.file_name().display().to_string());
    let of_server = [format!("/tmp/.X11-unix/X{number}"), format!("/tmp/.X{number}-lock")];
    let of_server = of_server.into_iter().filter(|path| Path::new(path).exists());
    names.filter(|name| name.starts_with(&format!("screen{number}-"))).chain(of_server).collect()
}

fn headless(script: &str) -> Command {
    let mut command = Command::new(binary("a11y"));
    command.args(["headless", "--", "sh", "-c", script]).env("A11Y", binary("a11y"));
    command
}

#[test]
fn it_runs_a_command_passes_on_its_status_and_leaves_nothing() {
    let script = r#"
        echo "$XDG_RUNTIME_DIR"
        setsid sleep 600 >/dev/null 2>&1 &
        mousepad >/dev/null 2>&1 &
        "$A11Y" wait textbox -w mousepad --timeout-ms 60000 && exit 7
    "#;
    let output = headless(script).output().unwrap();
    assert_eq!(output.status.code(), Some(7), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    let folder = text.lines().next().unwrap();
    assert!(!anything_runs_in(folder) && !Path::new(folder).exists());
}

#[test]
fn java_uses_the_private_home() {
    let script = r#"java -XshowSettings:properties -version 2>&1 | grep -F "user.home = $HOME""#;
    let output = headless(script).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn accessibility_is_on_from_the_start() {
    let script = "dbus-send --print-reply --dest=org.a11y.Bus /org/a11y/bus \
        org.freedesktop.DBus.Properties.Get string:org.a11y.Status string:IsEnabled";
    let output = headless(script).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("boolean true"), "{output:?}");
}

#[test]
fn nothing_waits_for_the_password_of_a_new_keyring() {
    let script = "echo word | timeout 20 secret-tool store --label=Mail service mail";
    let output = headless(script).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
}

#[test]
fn commands_work_in_a_container_whose_session_and_process_group_began_outside_it() {
    let script = r#"
        mousepad >/dev/null 2>&1 &
        echo Milk >"$HOME/notes.txt"
        "$0" wait textbox -w mousepad --timeout-ms 60000 && "$0" open mousepad -- "$HOME/notes.txt"
    "#;
    let own_displays = r#"mkdir -p /tmp/.X11-unix && mount -n -t tmpfs tmpfs /tmp/.X11-unix &&
        "$0" headless -- sh -c "$1" "$0""#;
    let mut command = crate::in_container();
    Reply::of_command(command.args(["sh", "-c", own_displays]).arg(binary("a11y")).arg(script))
        .has("Milk");
}

#[test]
fn it_leaves_nothing_even_when_it_is_killed() {
    let running = App::start(&mut headless(r#"echo "$XDG_RUNTIME_DIR $DISPLAY"; exec sleep 600"#));
    let line = running.take_until("its folder", |_| true).concat();
    let (folder, display) = line.rsplit_once(' ').unwrap();
    assert!(anything_runs_in(folder) && !files_of_display(display).is_empty());
    running.signal(Signal::KILL);
    eventually("the desktop to end", || {
        let has_files = Path::new(folder).exists() || !files_of_display(display).is_empty();
        (!anything_runs_in(folder) && !has_files).then_some(())
    });
}

#[test]
fn a_new_desktop_is_not_taken_to_be_in_a_persons_use() {
    let script = r#"
        mousepad >/dev/null 2>&1 &
        "$A11Y" wait textbox -w mousepad --timeout-ms 60000 &&
            A11Y_YIELD_MS=10000 "$A11Y" key x -w mousepad --timeout-ms 3000 &&
            "$A11Y" wait 'textbox[value=x]' -w mousepad
    "#;
    let output = headless(script).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_missing_part_is_named_with_its_package() {
    let output = headless("true").env("PATH", "/nonexistent").output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("apt-get install xvfb"));
}

#[test]
fn the_server_can_have_a_desktop_of_its_own() {
    let mut mcp =
        Mcp::start(Command::new(binary("a11y")).args(["mcp", "--headless"]).env_remove("DISPLAY"));
    mcp.call("doctor", json!({})).has("Openbox").lacks("FAIL");
    assert!(mcp.close().success());
}
