//! Real keys.

use a11y_tests::{TestDesktop, Toolkit};
use serde_json::json;
use x11rb::connection::Connection;
use x11rb::protocol::xkb::{BoolCtrl, ConnectionExt as _, Group, ID, SetControlsRequest};
use x11rb::protocol::xproto::{ConnectionExt, ModMask};

use crate::{Form, on_every_toolkit, on_gtk_and_qt, work};

on_every_toolkit!(any_text_arrives_exactly_on_any_layout, chords_and_the_caret);
on_gtk_and_qt!(a_key_is_not_overtaken_while_the_registry_is_slow);

/// For each layout, this text has more missing characters than there are spare keys.
const TEXT: &str = "Zy@{|}~^` äÖß€é Привет, ЁЖ! αβΓ 日本語のテキストです。😀 e\u{301}";

/// Returns the keymap, whether Caps Lock is on, and whether any key is down.
pub(crate) fn keyboard(desk: &TestDesktop) -> (Vec<u32>, bool, bool) {
    let (x, _) = desk.0.connect().unwrap();
    x.xkb_use_extension(1, 0).unwrap().reply().unwrap();
    let (first, last) = (x.setup().min_keycode, x.setup().max_keycode);
    let keymap = x.get_keyboard_mapping(first, last - first + 1).unwrap().reply().unwrap();
    let state = x.xkb_get_state(ID::USE_CORE_KBD.into()).unwrap().reply().unwrap();
    let down = x.query_keymap().unwrap().reply().unwrap().keys;
    (keymap.keysyms, state.locked_mods.contains(ModMask::LOCK), down != [0; 32])
}

pub(crate) fn set_layout(desk: &TestDesktop, layout: &str, group: Group, caps: bool) {
    assert!(desk.command("setxkbmap").arg(layout).status().unwrap().success());
    let (x, _) = desk.0.connect().unwrap();
    x.xkb_use_extension(1, 0).unwrap().reply().unwrap();
    let (none, core) = (ModMask::default(), ID::USE_CORE_KBD.into());
    let locked = if caps { ModMask::LOCK } else { none };
    x.xkb_latch_lock_state(core, ModMask::LOCK, locked, true, group, none, false, 0)
        .unwrap()
        .check()
        .unwrap();
}

fn any_text_arrives_exactly_on_any_layout(toolkit: Toolkit) {
    let mut form = Form::open(toolkit);
    for (layout, group) in
        [("us", Group::M1), ("de", Group::M1), ("ru", Group::M1), ("us,ru", Group::M2)]
    {
        for caps in [false, true] {
            set_layout(&form.desk, layout, group, caps);
            let before = keyboard(&form.desk);
            assert_eq!(before.1, caps);
            let reply = form.mcp.call("type", json!({"text": TEXT, "target": "textbox 'City'"}));
            assert!(reply.text.starts_with("verified: "), "{layout}, caps {caps}: {}", reply.text);
            form.app.logs(&format!("city \"{TEXT}\""));
            let reply = form.mcp.call("key", json!({"keys": "Cmd+A Delete"}));
            assert!(reply.text.starts_with("changed: "), "{layout}, caps {caps}: {}", reply.text);
            form.app.logs("city \"\"");
            assert!(keyboard(&form.desk) == before, "the keyboard was not put back on {layout}");
        }
    }
}

fn chords_and_the_caret(toolkit: Toolkit) {
    let mut form = Form::open(toolkit);
    let mut call = |tool, arguments| form.mcp.call(tool, arguments);
    call("type", json!({"text": "one\ntwo", "target": "textbox 'Notes'"})).starts("verified: ");
    // Focusing a field must not cause its text to be replaced.
    call("type", json!({"text": "er", "target": "textbox 'Full name'"})).starts("verified: ");
    call("key", json!({"keys": "Home Shift+Right"}))
        .starts("changed: ")
        .has("characters 1:1 selected");
    call("type", json!({"text": "E", "delay_ms": 1}))
        .starts(r#"verified: textbox "Full name" = "Elder""#);
    call("type", json!({"text": "!", "target": "textbox 'Notes'"})).has(r#"= "one\ntwo!""#);
    call("key", json!({"keys": "Tab", "target": "textbox 'City'"}))
        .has(r#"~ textbox "Code" focused"#);
    call("type", json!({"text": "123456"})).starts("error mismatch: ").has(r#"= "1234""#);
    call("type", json!({"text": "x", "target": "textbox 'Serial'"})).starts("error read_only: ");
    for line in [r#"name "Elder""#, r#"notes "one\ntwo!""#, r#"code "1234""#] {
        form.app.logs(line);
    }
    form.logged_nothing();
}

#[test]
fn a_held_key_repeats_and_is_let_go() {
    let mut form = Form::open(Toolkit::Gtk3);
    form.mcp
        .call("key", json!({"keys": "x", "target": "textbox 'Code'", "hold_ms": 1500}))
        .starts("changed: ");
    form.app.logs(r#"code "xxxx""#);
    assert!(!keyboard(&form.desk).2);
}

#[test]
fn the_next_process_lets_go_of_a_key_that_a_killed_one_held() {
    let mut form = Form::open(Toolkit::Gtk3);
    form.mcp.begin("key", json!({"keys": "x", "target": "textbox 'Code'", "hold_ms": 10_000}));
    form.app.logs(r#"code "x""#);
    form.mcp.signal(rustix::process::Signal::KILL);
    form.mcp.exit_status();
    assert!(keyboard(&form.desk).2);
    a11y_tests::eventually("the key to be up", || {
        form.desk.cli("", &["apps", "--no-daemon"]);
        (!keyboard(&form.desk).2).then_some(())
    });
}

#[test]
fn slow_keys_and_bounce_keys_drop_nothing() {
    let mut form = Form::open(Toolkit::Gtk3);
    let (x, _) = form.desk.0.connect().unwrap();
    x.xkb_use_extension(1, 0).unwrap().reply().unwrap();
    for (filter, text) in [(BoolCtrl::SLOW_KEYS, "aaB1"), (BoolCtrl::BOUNCE_KEYS, "ccDD")] {
        let both = BoolCtrl::SLOW_KEYS | BoolCtrl::BOUNCE_KEYS;
        let controls = SetControlsRequest {
            device_spec: ID::USE_CORE_KBD.into(),
            affect_enabled_controls: both,
            enabled_controls: filter,
            change_controls: (u32::from(both) | 1 << 31).into(),
            slow_keys_delay: 150,
            debounce_delay: 150,
            ..Default::default()
        };
        x11rb::connection::RequestConnection::send_trait_request_without_reply(&x, controls)
            .unwrap()
            .check()
            .unwrap();
        form.mcp
            .call("type", json!({"text": text, "target": "textbox 'Password'", "confirm": true}));
    }
    form.app.logs(r#"password "aaB1ccDD""#);
}

#[test]
fn keypad_lock_and_media_keys_arrive() {
    let desk = TestDesktop::start();
    let app = desk.python("decoy.py", &["names"]);
    let keys = "Numpad7 NumpadAdd NumpadEnter ScrollLock MediaPlayPause z";
    desk.mcp_on(&app, "window").call("key", json!({"keys": keys}));
    let mut pressed = app.logs("key z");
    pressed.retain(|line| !line.contains("Shift") && !line.contains("Num_Lock"));
    let names = ["KP_7", "KP_Add", "KP_Enter", "Scroll_Lock", "AudioPlay", "z"];
    assert_eq!(pressed, names.map(|name| format!("key {name}")));
}

/// Toolkits offer each key to AT-SPI's registry before they handle it. Stepping Qt's spin box sends a
/// key, and then moves the focus away.
fn a_key_is_not_overtaken_while_the_registry_is_slow(toolkit: Toolkit) {
    let (mut mcp, app, desk) = work(toolkit, 3);
    desk.with_slow_process("at-spi2-registr", || {
        for number in 2..=6 {
            mcp.perform("spinbutton", "increment").starts("verified: ");
            app.logs(&format!("copies {number}"));
        }
    });
}
