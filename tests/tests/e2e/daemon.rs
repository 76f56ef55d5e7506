//! Shell commands that share a daemon.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use a11y_tests::{App, Picture, Reply, TestDesktop, binary, eventually};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::{Painted, tally};

pub(crate) fn daemon(desk: &TestDesktop) -> Option<Pid> {
    let status: Value =
        serde_json::from_str(&desk.cli("", &["daemon", "status", "--json"]).text).unwrap();
    Pid::from_raw(status["pid"].as_i64()? as i32)
}

#[test]
fn refs_pass_between_shells_and_each_caller_keeps_its_own_app_and_history() {
    let desk = TestDesktop::start();
    let (one, two) = (tally(&desk, &["one"]), tally(&desk, &["two"]));
    assert_eq!(daemon(&desk), None);
    let tree = desk.cli("ann", &["tree", "one"]);
    tree.starts("window \"Tally of one\"");
    desk.cli("bob", &["click", "'A'"]).starts("error invalid_argument: window is needed");
    desk.cli("bob", &["click", &tree.ref_after("button \"A\"")]).starts("changed: ");
    desk.cli("bob", &["click", "'B'", "-w", "two"]).starts("changed: ");
    desk.cli("ann", &["click", "'C'"]).starts("changed: ");
    desk.cli("bob", &["click", "'D'"]).starts("changed: ");
    assert_eq!(
        [one.logs("click C"), two.logs("click D")],
        [["click A", "click C"], ["click B", "click D"]]
    );
    desk.cli("ann", &["save_flow", "ann.yaml"]).has("saved 1 step");
    desk.cli("bob", &["save_flow", "bob.yaml"]).has("saved 3 steps");

    // An unnamed caller is identified by its terminal session.
    let in_new_session = |script: &str| {
        Reply::of_command(
            desk.command("setsid").args(["-w", "sh", "-c", script]).arg(binary("a11y")),
        )
    };
    in_new_session(r#""$0" tree one >/dev/null; "$0" click '"E"'"#).starts("changed: ");
    in_new_session(r#""$0" click '"F"'"#).starts("error invalid_argument: window is needed");

    let point = ["click", "--x", "1599", "--y", "999"];
    desk.cli("ann", &[&point[..], &["--input-unrestricted"]].concat()).starts("error not_found: ");
    desk.cli("bob", &point).starts("error frame_required: ");
    let folder = desk.0.home().with_file_name("a11y");
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn paths_and_opened_apps_go_by_the_commands_folder_and_environment() {
    let desk = TestDesktop::start();
    Reply::of_command(desk.a11y("", &["apps"]).env("FLAVOUR", "mint")).starts("no app");
    let script = desk.write(
        "elsewhere/tally.py",
        &fs::read_to_string(TestDesktop::fixture("tally.py")).unwrap(),
    );
    let folder = Path::new(&script).parent().unwrap();
    let there = |arguments: &[&str]| {
        Reply::of_command(desk.a11y("", arguments).current_dir(folder).env("FLAVOUR", "lime"))
    };
    there(&["open", "/usr/bin/python3", "--args", "tally.py", "--args", "one", "--confirm"])
        .has(&format!("In {} with lime", folder.display()));
    there(&["screenshot", "--path", "shot.png"]).starts("screenshot ");
    assert!(folder.join("shot.png").exists());
    there(&["open", "sh", "--args", "-c", "--args", "echo Oh >&2; exit 3", "--confirm"])
        .starts("error not_found: ")
        .has("it said: \"Oh\"");
}

#[test]
fn a_frame_and_a_recording_last_from_one_command_to_the_next() {
    let mut painted = Painted::open(&[], 1);
    let says = |arguments: &[&str]| painted.desk.cli("", arguments);
    says(&["record", "start", "--path", "film.gif", "-w", "painted"]).starts("changed: ");
    let frame = says(&["screenshot", "painted", "--path", "shot.png"]).ref_after("screenshot");
    let click = ["click", "--x", "5", "--y", "5", "--frame", &frame];
    says(&click).starts("sent: ");
    says(&["record", "stop"]).starts("verified: saved");
    says(&["record", "start", "--path", "cut.gif"]).starts("changed: ");
    says(&["daemon", "stop"]).starts("the daemon has ended");
    ["film.gif", "cut.gif"]
        .iter()
        .for_each(|name| _ = Picture::first_frame(&painted.desk.0.home().join(name)));
    says(&["screenshot", "painted", "--path", "next.png"]).lacks(&format!("[{frame}]"));
    says(&click).starts("error frame_stale: ");
    assert_eq!(painted.log().iter().filter(|line| line.starts_with("press")).count(), 1);
}

#[test]
fn refs_of_a_dead_daemon_or_of_another_process_are_stale_and_never_mean_anything_else() {
    let desk = TestDesktop::start();
    let (one, two) = (tally(&desk, &["one"]), tally(&desk, &["two"]));
    let old = desk.cli("", &["tree", "one"]).ref_after("button \"A\"");
    kill_process(daemon(&desk).unwrap(), Signal::KILL).unwrap();
    let lone = desk.cli("", &["tree", "one", "--no-daemon"]).ref_after("button \"A\"");
    desk.cli("", &["tree", "two"]).starts("window");
    let served =
        desk.mcp().call("tree", serde_json::json!({"window": "one"})).ref_after("button \"A\"");
    desk.mcp().click(&served).starts("error stale: ");
    for reference in [old, lone, served] {
        desk.cli("", &["click", &reference]).starts("error stale: ");
    }
    for (app, name) in [(one, "one"), (two, "two")] {
        desk.cli("", &["click", "'H'", "-w", name]).starts("changed: ");
        assert_eq!(app.logs("click H"), ["click H"]);
    }
}

#[test]
fn it_is_replaced_by_another_build_and_ends_when_idle() {
    let desk = TestDesktop::start();
    desk.cli("", &["apps"]).starts("no app");
    let (first, copy) = (daemon(&desk).unwrap(), desk.0.home().join("a11y"));
    assert!(desk.command("cp").arg(binary("a11y")).arg(&copy).status().unwrap().success());
    Reply::of_command(desk.command(&copy).arg("apps").env("A11Y_DAEMON_IDLE", "3"))
        .starts("no app");
    let second = daemon(&desk).unwrap();
    assert_ne!(first, second);
    for pid in [first, second] {
        let program = format!("/proc/{}/exe", pid.as_raw_pid());
        eventually("it to end", || fs::read_link(&program).err());
    }
}

#[test]
fn a_frozen_daemon_is_sent_nothing_and_a_command_that_is_killed_stops_its_call() {
    let desk = TestDesktop::start();
    let app = tally(&desk, &["one"]);
    desk.cli("", &["apps"]).starts("app one");
    let pid = daemon(&desk).unwrap();
    kill_process(pid, Signal::STOP).unwrap();
    desk.cli("", &["click", "'A'", "-w", "one"]).starts("error not_responding: the daemon");
    kill_process(pid, Signal::CONT).unwrap();

    let text = format!("first\n{}\n", "x".repeat(3000));
    let typing = App::start(
        &mut desk
            .a11y("", &["type", &text, "--target", "textbox", "-w", "one", "--delay-ms", "50"]),
    );
    assert_eq!(app.logs("line first"), ["line first"]);
    drop(typing);
    desk.cli("next", &["click", "'B'", "-w", "one", "--timeout-ms", "20000"]).starts("changed: ");
    assert_eq!(app.logs("click B"), ["click B"]);
}
