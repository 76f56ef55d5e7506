//! `window quit`. The witness is the process, as `/proc` shows it.

use a11y_tests::{App, Compositor, Mcp, Reply, TestDesktop, Toolkit, binary, eventually};
use rustix::process::Signal;
use serde_json::{Value, json};
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, PropMode};
use x11rb::wrapper::ConnectionExt as _;

crate::on_gtk_and_qt!(
    every_window_is_closed_and_the_process_ends,
    a_question_is_shown_and_left_open
);

fn is_running(pid: u32) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat"));
    stat.is_ok_and(|stat| !stat.contains(") Z "))
}

fn start(desk: &TestDesktop, toolkit: Toolkit, arguments: &[&str]) -> (App, Mcp) {
    let toolkit = format!("{toolkit:?}").to_lowercase();
    let app = desk.python("quitting.py", &[&[&*toolkit], arguments].concat());
    let mcp = desk.mcp_on(&app, "window 'First' button");
    (app, mcp)
}

fn quit(mcp: &mut Mcp, mut arguments: Value) -> Reply {
    arguments["action"] = json!("quit");
    mcp.call("window", arguments)
}

/// Opens the fixture through `mcp`, and returns the numbers that follow `after` in the reply.
fn open(mcp: &mut Mcp, manner: &str, after: &[&str]) -> Vec<u32> {
    let args = json!([TestDesktop::fixture("quitting.py"), "gtk3", manner]);
    let reply =
        mcp.call("open", json!({"what": "/usr/bin/python3", "args": args, "confirm": true}));
    let numbers = |mark: &&str| {
        let rest = reply.has(mark).text.split_once(*mark).unwrap().1;
        rest.split_whitespace().map_while(|word| word.parse().ok()).collect::<Vec<u32>>()
    };
    after.iter().flat_map(numbers).collect()
}

fn every_window_is_closed_and_the_process_ends(toolkit: Toolkit) {
    let desk = TestDesktop::start();
    let (app, mut mcp) = start(&desk, toolkit, &["plain"]);
    eventually("both windows", || (desk.window_count() == 2).then_some(()));
    quit(&mut mcp, json!({"window": "First"})).starts("verified: ").has("has quit");
    assert!(!is_running(app.pid()));
    eventually("both to log their closing", || (app.peek().len() == 2).then_some(()));
    quit(&mut mcp, json!({"window": app.window()})).has("had ended already");
}

fn a_question_is_shown_and_left_open(toolkit: Toolkit) {
    let desk = TestDesktop::start();
    let (app, mut mcp) = start(&desk, toolkit, &["unsaved"]);
    quit(&mut mcp, json!({})).starts("error blocked: ").has("has not quit").has("button \"Leave\"");
    quit(&mut mcp, json!({"timeout_ms": 0})).starts("error blocked: ").has("behind the modal");
    assert!(is_running(app.pid()) && desk.window_count() == 2);
    mcp.click("button 'Leave'");
    eventually("its end", || (!is_running(app.pid())).then_some(()));
}

#[test]
fn an_app_that_runs_on_or_is_frozen_ends_only_by_confirmed_force() {
    let desk = TestDesktop::start();
    let (tray, mut mcp) = start(&desk, Toolkit::Gtk3, &["tray"]);
    quit(&mut mcp, json!({"timeout_ms": 1500})).starts("error timeout: ").has("still running");
    tray.logs("closed First");
    let (frozen, _) = start(&desk, Toolkit::Qt6, &["unsaved"]);
    frozen.signal(Signal::STOP);
    quit(&mut mcp, json!({"window": frozen.window(), "timeout_ms": 0}))
        .starts("error not_responding: ");
    for app in [tray, frozen] {
        let mut force = json!({"window": app.window(), "force": true});
        quit(&mut mcp, force.clone()).starts("error confirmation_required: ");
        assert!(is_running(app.pid()));
        force["confirm"] = json!(true);
        quit(&mut mcp, force).starts("verified: killed ");
        assert!(!is_running(app.pid()));
    }
}

#[test]
fn the_caller_that_opened_an_app_learns_its_status_and_may_kill_it_with_its_children() {
    let desk = TestDesktop::start();
    let mut mcp = desk.mcp();
    let pid = open(&mut mcp, "plain", &["pid="])[0];
    eventually("both windows", || (desk.window_count() == 2).then_some(()));
    quit(&mut mcp, json!({})).starts("verified: ").has("has quit, with exit status: 3");
    assert!(!is_running(pid));

    let bystander = desk.app("sleep", &["600"]);
    let pids = open(&mut mcp, "parent", &["pid=", "\"started "]);
    let force = json!({"window": format!("pid:{}", pids[0]), "force": true});
    quit(&mut desk.mcp(), force.clone()).starts("error confirmation_required: ");
    assert!(pids.len() == 3 && pids.iter().all(|&pid| is_running(pid)), "{pids:?}");
    quit(&mut mcp, force).starts("verified: killed ").has("and 2 processes");
    assert!(!pids.into_iter().any(is_running) && is_running(bystander.pid()));
}

#[test]
fn a_process_that_is_no_app_or_that_a_window_only_claims_is_left_alone() {
    let desk = TestDesktop::start();
    let (bystander, mut mcp) = (desk.app("sleep", &["600"]), desk.mcp());
    let force = |window| json!({"window": window, "force": true, "confirm": true});
    quit(&mut mcp, force(bystander.window())).starts("error not_found: ");

    let app =
        App::start(desk.python_command("quitting.py", &["gtk3", "tray"]).env("NO_AT_BRIDGE", "1"));
    eventually("its window", || (desk.window_count() == 1).then_some(()));
    let (x, root) = desk.0.connect().unwrap();
    let atom = |name: &str| x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
    let list = x.get_property(false, root, atom("_NET_CLIENT_LIST"), AtomEnum::ANY, 0, 1).unwrap();
    let window = list.reply().unwrap().value32().unwrap().next().unwrap();
    let claim = |pid: u32| {
        x.change_property32(
            PropMode::REPLACE,
            window,
            atom("_NET_WM_PID"),
            AtomEnum::CARDINAL,
            &[pid],
        )
        .unwrap()
        .check()
        .unwrap();
    };
    claim(bystander.pid());
    quit(&mut mcp, force("First".into())).starts("error unsupported: cannot tell which process");
    assert!(is_running(app.pid()));
    claim(app.pid());
    quit(&mut mcp, force("First".into())).starts("verified: killed ");
    assert!(!is_running(app.pid()) && is_running(bystander.pid()));
}

#[test]
fn the_app_that_hosts_a_shell_command_is_left_alone() {
    let desk = TestDesktop::start();
    // The daemon starts elsewhere, so that the app is an ancestor of the command alone.
    desk.cli("elsewhere", &["apps"]);
    let a11y = binary("a11y").display().to_string();
    let command = ["host", &a11y, "window", "quit", "--force", "--confirm"];
    let (app, mut mcp) = start(&desk, Toolkit::Gtk3, &command);
    mcp.click("button");
    app.take_until("the refusal", |line| line.contains("runs a11y or its caller"));
    assert!(is_running(app.pid()));
}

#[test]
fn apps_end_on_wayland_with_a_tree_or_without() {
    let desk = TestDesktop::on(Compositor::Sway);
    let (app, mut mcp) = start(&desk, Toolkit::Gtk3, &["unsaved"]);
    quit(&mut mcp, json!({})).starts("error blocked: ");
    quit(&mut mcp, json!({"force": true, "confirm": true})).starts("verified: killed ");
    assert!(!is_running(app.pid()));

    let app =
        App::start(desk.python_command("quitting.py", &["gtk3", "host"]).env("NO_AT_BRIDGE", "1"));
    quit(&mut mcp, json!({"window": app.window(), "timeout_ms": 30_000})).starts("verified: ");
    assert!(!is_running(app.pid()));
}
