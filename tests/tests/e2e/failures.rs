//! Apps, buses and servers that die, and clients that strip the environment.

use std::path::Path;
use std::time::Duration;

use a11y_tests::{App, Mcp, TestDesktop, Toolkit, binary, eventually};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::{Form, server_without_environment, tally};

const MAX_REPLY_TIME: Duration = Duration::from_secs(20);

#[test]
fn an_app_that_is_killed_during_a_read_a_wait_or_an_action_is_said_to_have_exited() {
    for toolkit in [Toolkit::Gtk3, Toolkit::Qt6] {
        let mut form = Form::open(toolkit);
        form.app.signal(Signal::STOP);
        let reading = form.mcp.begin("tree", json!({}));
        form.mcp.request("ping", json!({}));
        form.app.signal(Signal::KILL);
        assert!(form.mcp.finish(reading).has("error ").has("exited").took < MAX_REPLY_TIME);

        let app = form.desk.form(toolkit);
        let mut mcp = form.desk.mcp_on(&app, "button 'Ask'");
        let waiting = mcp.begin("wait", json!({"target": "link", "timeout_ms": 600_000}));
        let typing = mcp
            .begin("type", json!({"text": "x".repeat(2000), "target": "'City'", "delay_ms": 50}));
        app.logs("city \"x\"");
        app.signal(Signal::KILL);
        assert!(mcp.finish(waiting).starts("error ").has("exited").took < MAX_REPLY_TIME);
        assert!(
            mcp.finish(typing).starts("error ").has("of 2000 characters").took < MAX_REPLY_TIME
        );
        mcp.call("apps", json!({})).lacks("contacts");
    }
}

#[test]
fn the_accessibility_bus_may_restart() {
    let mut form = Form::open(Toolkit::Gtk3);
    let save = form.mcp.tree().ref_after("button \"Save\"");
    let bus = ["--session", "--print-reply=literal", "--dest=org.freedesktop.DBus", "/"];
    let asked = form
        .desk
        .command("dbus-send")
        .args(bus)
        .args(["org.freedesktop.DBus.GetConnectionUnixProcessID", "string:org.a11y.Bus"])
        .output();
    let launcher = String::from_utf8(asked.unwrap().stdout)
        .unwrap()
        .split_whitespace()
        .last()
        .unwrap()
        .parse()
        .unwrap();
    let waiting = form.mcp.begin("wait", json!({"target": "link", "timeout_ms": 600_000}));
    kill_process(Pid::from_raw(launcher).unwrap(), Signal::TERM).unwrap();
    let ended = form.mcp.finish(waiting);
    assert!(ended.starts("error ").lacks("internal").took < MAX_REPLY_TIME);
    // The new app may be given the old app's name on the new bus.
    let app = tally(&form.desk, &["later"]);
    form.mcp.click(&save).starts("error stale: ");
    form.mcp.call("click", json!({"target": "'A'", "window": "later"})).starts("changed: ");
    assert_eq!(app.logs("click A").len(), 1);
}

#[test]
fn the_x_server_may_restart() {
    let desk = TestDesktop::start();
    // Use a display number far above those that other desktops take as they become free.
    let number = 1000 + std::process::id() % 10_000;
    let display = format!(":{number}");
    let on_it = |command: &mut std::process::Command| App::start(command.env("DISPLAY", &display));
    let start = || {
        let authority = desk.0.home().with_file_name("xauth");
        let server = App::start(
            desk.command("Xvfb")
                .args([&display, "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-auth"])
                .arg(authority),
        );
        server.logs(&number.to_string());
        let manager = on_it(desk.command("openbox").args(["--startup", "echo ready"]));
        manager.logs("ready");
        (server, manager, on_it(&mut desk.python_command("tally.py", &["one"])))
    };
    let mut mcp =
        Mcp::start(desk.command(binary("a11y-mcp")).arg("--cursor").env("DISPLAY", &display));
    for _ in 0..2 {
        let (server, _manager, app) = start();
        mcp.call("wait", json!({"window": app.window(), "until": "focused", "timeout_ms": 60_000}))
            .starts("focused");
        mcp.call("type", json!({"text": "Жa\n", "target": "textbox"})).lacks("error");
        mcp.call("click", json!({"target": "'A'", "count": 1})).starts("changed: ");
        mcp.call("screenshot", json!({})).starts("screenshot");
        mcp.call("clipboard", json!({"text": "a"})).starts("verified: ");
        assert_eq!(app.logs("click A"), ["ready", "line Жa", "click A"]);
        server.signal(Signal::TERM);
        eventually("it to end", || {
            (!Path::new(&format!("/tmp/.X11-unix/X{number}")).exists()).then_some(())
        });
        mcp.call("screenshot", json!({"display": "primary"})).starts("error no_desktop: ");
        mcp.call("clipboard", json!({})).starts("error no_desktop: ");
    }
}

#[test]
fn with_no_environment_the_only_desktop_is_found_and_of_two_neither_is_guessed() {
    let mut mcp = server_without_environment(1);
    mcp.call("wait", json!({"window": "app0", "until": "focused", "timeout_ms": 60_000}))
        .starts("focused");
    mcp.call("type", json!({"text": "found", "target": "textbox"})).starts("verified: ");
    server_without_environment(2)
        .call("apps", json!({}))
        .starts("error no_desktop: ")
        .has("DBUS_SESSION_BUS_ADDRESS")
        .has("DISPLAY");
}
