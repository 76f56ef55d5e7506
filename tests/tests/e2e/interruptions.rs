//! However a call is interrupted, no key or button stays pressed, and the keymap and the clipboard
//! are restored.

use a11y_tests::{Mcp, TestDesktop, eventually};
use rustix::process::Signal;
use serde_json::{Value, json};
use x11rb::protocol::xkb::Group;
use x11rb::protocol::xproto::{ConnectionExt, KeyButMask};

use crate::Painted;
use crate::keyboard::{keyboard, set_layout};

fn is_button_down(desk: &TestDesktop) -> bool {
    let (x, root) = desk.0.connect().unwrap();
    x.query_pointer(root).unwrap().reply().unwrap().mask.contains(KeyButMask::BUTTON1)
}

fn assert_each_call_is_undone(interrupt: fn(&mut Mcp, u64)) {
    let mut painted = Painted::open(&["tree"], 1);
    set_layout(&painted.desk, "us", Group::M1, true);
    painted.desk.cli("", &["clipboard", "mine"]).starts("verified: ");
    let before = keyboard(&painted.desk);
    let calls: [(&str, Value, &str); 4] = [
        (
            "drag",
            json!({"from": "60,65", "to": "+200,+100", "frame": "last", "duration_ms": 60_000}),
            "press 1 Launch",
        ),
        ("key", json!({"keys": "Shift+x", "hold_ms": 60_000}), "key X"),
        ("type", json!({"text": "Ж".repeat(2000), "delay_ms": 50}), "key Ж"),
        (
            "type",
            json!({"text": "lent", "paste": true, "expect": "link", "timeout_ms": 60_000}),
            "key \u{16}",
        ),
    ];
    for (tool, arguments, begun) in calls {
        painted.serve_with(&[]);
        painted.screenshot();
        let (id, started) = painted.mcp.begin(tool, arguments);
        painted.app.logs(begun);
        interrupt(&mut painted.mcp, id);
        eventually(&format!("{tool} to be undone"), || {
            let pasted = painted
                .desk
                .command("xclip")
                .args(["-o", "-selection", "clipboard"])
                .output()
                .unwrap()
                .stdout;
            (keyboard(&painted.desk) == before
                && !is_button_down(&painted.desk)
                && pasted == b"mine")
                .then_some(())
        });
        assert!(started.elapsed().as_secs() < 30, "{tool} ran to its end");
    }
}

#[test]
fn by_sigterm() {
    assert_each_call_is_undone(|mcp, _| {
        mcp.signal(Signal::TERM);
        assert!(mcp.exit_status().success());
    });
}

#[test]
fn by_cancellation() {
    assert_each_call_is_undone(|mcp, id| {
        mcp.notify("notifications/cancelled", json!({"requestId": id}))
    });
}

#[test]
fn by_a_closed_stdin() {
    assert_each_call_is_undone(|mcp, _| assert!(mcp.close().success()));
}
