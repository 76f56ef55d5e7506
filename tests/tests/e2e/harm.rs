//! a11y must never act on the wrong window, hang, or leave an app frozen.

use std::collections::BTreeSet;
use std::time::Duration;

use a11y_tests::{App, TestDesktop, Toolkit};
use rustix::process::Signal;
use serde_json::json;

use crate::Form;

#[test]
fn a_gtk3_dialog_stays_alive_after_the_process_that_opened_it_exits() {
    let form = Form::open(Toolkit::Gtk3);
    let shell = |arguments: &[&str], start: &str| {
        let output = form.desk.shell(&[arguments, &["-w", "contacts", "--no-daemon"]].concat());
        assert!(output.stdout.starts_with(start.as_bytes()), "{output:?}");
    };
    for _ in 0..3 {
        shell(&["click", "button 'Ask'"], "changed");
        shell(&["tree"], "dialog \"Replace contact?\" modal");
        shell(&["type", "ok"], "verified");
        shell(&["click", "button 'Cancel'"], "changed");
        assert_eq!(form.app.logs("answer \"Cancel\"")[2], "reason \"ok\"");
    }
}

#[test]
fn gtk3_gets_no_new_connection_for_each_action_unless_a_dialog_holds_the_last() {
    let mut form = Form::open(Toolkit::Gtk3);
    let folder = format!("/proc/{}/fd", form.app.pid());
    let sockets = || -> BTreeSet<_> {
        let open = std::fs::read_dir(&folder).unwrap().flatten();
        let targets = open.filter_map(|entry| std::fs::read_link(entry.path()).ok());
        targets.filter(|target| target.to_string_lossy().starts_with("socket:")).collect()
    };
    let (before, mut made) = (sockets(), BTreeSet::new());
    for city in 0..10 {
        form.mcp.set("'City'", city).starts("verified: ");
        made.extend(sockets().difference(&before).cloned());
    }
    // A few new connections are allowed, because an app whose handler has not returned yet is given
    // another.
    assert!((1..5).contains(&made.len()), "{made:?}");

    for _ in 0..3 {
        form.mcp.click("button 'Ask'").starts("changed: ").has("+ dialog");
        form.mcp.set("dialog textbox", "o").starts("verified: ");
        form.mcp.call("key", json!({"keys": "End k"}));
        form.mcp.click("button 'Cancel'").starts("changed: ").has("- dialog");
        assert!(form.app.logs("answer \"Cancel\"").contains(&"reason \"ok\"".to_owned()));
    }
}

#[test]
fn a_frozen_app_holds_up_no_other_and_nothing_fires_when_it_thaws() {
    for toolkit in [Toolkit::Gtk3, Toolkit::Qt6] {
        let mut form = Form::open(toolkit);
        let other = form.desk.python("qt_grid.py", &[]);
        form.desk.mcp_on(&other, "button");
        form.app.signal(Signal::STOP);
        let stuck = form.mcp.begin(
            "click",
            json!({"target": "button 'Save'", "window": "contacts", "timeout_ms": 5000}),
        );
        form.mcp
            .call("find", json!({"selector": "button 'Idle 1'", "window": "Grid"}))
            .starts("1 match");
        assert!(form.mcp.unread.is_empty(), "the read waited for the frozen app");
        let refused = form.mcp.finish(stuck);
        assert!(
            refused.starts("error not_responding: app=contacts").took < Duration::from_secs(20)
        );
        form.desk
            .mcp()
            .call("apps", json!({}))
            .has("not responding")
            .has("window \"Contact\"")
            .has("\"Grid\" [w");
        form.app.signal(Signal::CONT);
        form.mcp.call("wait", json!({"window": form.app.window()})).starts("present");
        form.logged_nothing();
    }
}

#[test]
fn an_app_that_is_killed_ends_a_wait_and_its_refs() {
    let mut form = Form::open(Toolkit::Gtk3);
    let save = form.mcp.tree().ref_after("button \"Save\"");
    let waiting =
        form.mcp.begin("wait", json!({"target": save, "until": "gone", "timeout_ms": 60_000}));
    form.app.signal(Signal::KILL);
    form.mcp.finish(waiting).starts("gone");
    form.mcp.click(&save).starts("error stale: ").has("has exited");
}

#[test]
fn real_input_never_reaches_a_window_that_is_in_the_way() {
    let mut form = Form::open(Toolkit::Gtk4);
    let decoy = form.desk.python("decoy.py", &[]);
    let mut on_decoy = form.desk.mcp_on(&decoy, "window");
    form.mcp.set("checkbox 'Subscribe'", true).starts("error occluded: ").has("\"Decoy\"");
    form.mcp.call("type", json!({"text": "new"})).starts("verified: ");
    assert!(form.log().iter().all(|line| line.starts_with("name ")));
    on_decoy.call("key", json!({"keys": "z"}));
    assert_eq!(decoy.logs("key z").len(), 1);
}

#[test]
fn typing_stops_when_another_window_takes_the_focus() {
    let mut form = Form::open(Toolkit::Gtk3);
    let typing = form
        .mcp
        .begin("type", json!({"text": "x".repeat(2000), "target": "'City'", "delay_ms": 50}));
    form.app.logs("city \"x\"");
    let decoy = form.desk.python("decoy.py", &[]);
    let reply = form.mcp.finish(typing);
    reply.starts("error occluded: ").has("of 2000 characters were sent");
    form.desk.mcp_on(&decoy, "window").call("key", json!({"keys": "z"}));
    reply.accounts_for_stray_keys(decoy.logs("key z").len() - 1);
}

#[test]
fn a_window_with_no_tree_says_so_and_still_takes_keys() {
    let desk = TestDesktop::start();
    let app = App::start(desk.python_command("decoy.py", &[]).env("NO_AT_BRIDGE", "1"));
    let mut mcp = desk.mcp_on(&app, "window");
    mcp.call("apps", json!({})).has("app decoy").has("no accessibility tree");
    mcp.tree().has("not read: no accessibility tree");
    mcp.find("button").starts("0 matches").has("not all searched");
    mcp.call("key", json!({"keys": "Delete"})).starts("error confirmation_required: ");
    mcp.call("type", json!({"text": "q"})).starts("sent: ");
    assert!(app.logs("key q").iter().all(|line| line == "key q" || !line.starts_with("key")));
}

#[test]
fn of_two_like_apps_neither_is_guessed() {
    let mut form = Form::open(Toolkit::Qt6);
    let twin = form.desk.form(Toolkit::Qt6);
    let mut on_twin = form.desk.mcp_on(&twin, "button");
    form.mcp
        .call("click", json!({"target": "'Save'", "window": "contacts"}))
        .starts("error ambiguous: ");
    // The second instance is in front, but this caller's current app is the first.
    form.mcp.call("type", json!({"text": "1", "target": "'Code'"})).starts("verified: ");
    assert_eq!(form.log(), ["code \"1\""]);
    on_twin.click("'Nothing'");
    assert_eq!(twin.logs("click \"Nothing\"").len(), 1);
}

#[test]
fn a_window_on_another_workspace_is_listed_as_such_and_can_be_focused() {
    use x11rb::protocol::xproto::{ClientMessageEvent, ConnectionExt, EventMask};
    let mut form = Form::open(Toolkit::Gtk3);
    let (x, root) = form.desk.0.connect().unwrap();
    for (name, number) in [("_NET_NUMBER_OF_DESKTOPS", 2), ("_NET_CURRENT_DESKTOP", 1)] {
        let atom = x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let message = ClientMessageEvent::new(32, root, atom, [number, 0, 0, 0, 0]);
        x.send_event(false, root, EventMask::SUBSTRUCTURE_REDIRECT, message)
            .unwrap()
            .check()
            .unwrap();
    }
    a11y_tests::eventually("the other workspace", || {
        form.mcp.call("apps", json!({})).text.contains("on another workspace").then_some(())
    });
    form.mcp.call("window", json!({"action": "focus"})).starts("verified: ");
    form.mcp.call("type", json!({"text": "1", "target": "'Code'"})).starts("verified: ");
    form.app.logs("code \"1\"");
}

#[test]
fn an_action_that_cannot_be_logged_is_not_begun() {
    let risky = crate::Risky::open();
    let mut mcp = risky.desk.mcp_with(&["--audit-log", "/dev/full"]);
    mcp.call("type", json!({"text": "a", "target": "'Text'", "window": "risky"}))
        .starts("error unsupported: cannot write the audit log");
    risky.logged_nothing();
}

#[test]
fn a_flow_of_many_small_values_is_refused_under_a_memory_cap() {
    let desk = TestDesktop::start();
    let flow = desk.write("big.yaml", &format!("version: 1\nsteps: [{}a]", "a,".repeat(8_000_000)));
    let mut capped = desk.command("prlimit");
    capped.arg(format!("--data={}", 512 << 20)).arg(a11y_tests::binary("a11y"));
    a11y_tests::Reply::of_command(capped.args(["run", &flow, "--no-daemon"]))
        .starts("error invalid_argument: ")
        .has("at most 100000 keys and values");
}
