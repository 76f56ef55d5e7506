//! `a11y desktop view`, in a real browser and for a client that ignores the page's rules.

use std::net::TcpStream;

use a11y_tests::http::send;
use a11y_tests::named::NamedDesktop;
use a11y_tests::{App, Reply, TestDesktop, eventually};
use rustix::process::Signal;
use serde_json::json;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use crate::GREEN;

struct Viewer {
    process: App,
    link: String,
}

impl Viewer {
    fn start(named: &NamedDesktop) -> Self {
        let process = App::start_with_stderr(&mut named.command("view", &[]));
        let line = process.take_until("a link", |line| line.contains("http://")).concat();
        Self { link: line.rsplit(' ').next().unwrap().to_owned(), process }
    }

    fn address_and_password(&self) -> (&str, &str) {
        self.link.trim_start_matches("http://").split_once("/#").unwrap()
    }
}

#[test]
fn a_person_watches_takes_over_and_hands_back_on_x11() {
    watch_take_over_and_hand_back(&[]);
}

#[test]
fn a_person_watches_takes_over_and_hands_back_on_sway() {
    watch_take_over_and_hand_back(&["--wayland"]);
}

fn watch_take_over_and_hand_back(flags: &[&str]) {
    let desk = TestDesktop::start();
    let named = NamedDesktop::start(&desk, &[&["--size", "1000x700"], flags].concat());
    let (app, viewer) = (named.python("painted.py", &[]), Viewer::start(&named));
    // The tests' browser reaches no other name.
    let (words, link) = (desk.chromium(), viewer.link.replace("127.0.0.1", "localhost"));
    let mut browser = desk.command(&words[0]);
    let browser =
        App::start(browser.args(&words[1..]).args(["--force-renderer-accessibility", &link]));
    let mut person = desk.mcp_with(&["--input-unrestricted"]);
    let await_status = |person: &mut a11y_tests::Mcp, text: &str| {
        let arguments = json!({"window": browser.window(), "target": format!("[name*='{text}']"), "timeout_ms": 60_000});
        person.call("wait", arguments).starts("present");
    };
    let click_on_green = |person: &mut a11y_tests::Mcp| {
        let (x, y) = eventually("the app to show", || desk.screen().find(GREEN));
        assert!(!person.call("click", json!({"x": x + 5, "y": y + 5})).is_error);
    };
    let agent_presses =
        |key: &str| named.cli(&["key", key, "-w", &app.window(), "--timeout-ms", "20000"]);
    let presses_before =
        |line: &str| app.logs(line).iter().filter(|it| it.starts_with("press")).count();

    await_status(&mut person, "You are watching");
    click_on_green(&mut person);
    agent_presses("a");
    assert_eq!(presses_before("key a"), 0);

    person.click("button 'Take over'");
    await_status(&mut person, "You have taken over");
    let before_reload = person.find("button 'Hand back'").ref_after("button");
    person.call("key", json!({"keys": "F5", "target": before_reload}));
    person
        .call("wait", json!({"target": before_reload, "until": "gone", "timeout_ms": 60_000}))
        .starts("gone");
    await_status(&mut person, "You have taken over");
    for refused in [agent_presses("b"), named.cli(&["screenshot", "-w", &app.window()])] {
        refused.starts("error user_active: the person has taken over");
    }
    click_on_green(&mut person);
    person.call("set", json!({"target": "'Text to type there'", "value": "qz", "confirm": true}));
    person.call("key", json!({"keys": "Enter", "confirm": true}));
    assert_eq!(presses_before("key z"), 1);

    person.call("set", json!({"target": "'Text to type there'", "value": "wä", "confirm": true}));
    person.call("key", json!({"keys": "Enter", "confirm": true}));
    if flags.is_empty() {
        app.logs("key ä");
    } else {
        await_status(&mut person, "Nothing was typed");
    }
    assert!(!viewer.process.peek().contains(&"handed back".to_owned()));

    person.click("button 'Hand back'");
    viewer.process.logs("handed back");
    agent_presses("c");
    assert!(!app.logs("key c").contains(&"key b".to_owned()));
    named.manage("stop", &[]);
    await_status(&mut person, "has ended");
    viewer.process.logs("the viewer has ended");
}

/// Connects as a VNC client, and holds a key down.
fn hold_key(address: &str, path: &str, key: u8) -> WebSocket<TcpStream> {
    let stream = TcpStream::connect(address).unwrap();
    let (mut socket, _) = tungstenite::client(format!("ws://{address}{path}"), stream).unwrap();
    let key_and_request = [4, 1, 0, 0, 0, 0, 0, key, 3, 0, 0, 0, 0, 0, 0, 1, 0, 1];
    // The version, no authentication, a shared desktop, and then the key with a request for one pixel.
    for answer in [&b"RFB 003.008\n"[..], &[1], &[1], &key_and_request, &[]] {
        while !socket.read().unwrap().is_binary() {}
        socket.send(Message::binary(answer.to_vec())).unwrap();
    }
    socket
}

#[test]
fn a_password_works_once_and_only_a_takeover_gives_input() {
    let desk = TestDesktop::start();
    let named = NamedDesktop::start(&desk, &[]);
    let (app, viewer) = (named.python("painted.py", &[]), Viewer::start(&named));
    let (address, password) = viewer.address_and_password();
    for (header, body) in [
        (("Origin", "http://foreign.test"), password),
        (("Host", "foreign.test"), password),
        (("Origin", ""), ""),
    ] {
        assert_eq!(send(address, "POST /login", &[header], body).status, 403);
    }
    let login = send(address, "POST /login", &[], password).body;
    let token = login.split_once(' ').unwrap().0;
    assert_eq!(send(address, "POST /login", &[], password).status, 403);
    for path in ["/control", "/watch?wrong", &format!("/watch?{password}")] {
        assert_eq!(send(address, &format!("GET {path}"), &[], "").status, 403);
    }
    assert_eq!(send(address, "GET /novnc/../novnc/core/rfb.js", &[], "").status, 404);

    let _watching = hold_key(address, &format!("/watch?{token}"), b'a');
    let _controlling = hold_key(address, &format!("/control?{token}"), b'z');
    assert!(!app.logs("key z").contains(&"key a".to_owned()));
    viewer.process.signal(Signal::INT);
    viewer.process.logs("the viewer has ended");
    let state = "import ctypes as c; x = c.CDLL('libX11.so.6'); \
        x.XOpenDisplay.restype = c.c_void_p; keys = c.create_string_buffer(32); \
        x.XQueryKeymap(c.c_void_p(x.XOpenDisplay(None)), keys); print(any(keys.raw))";
    named.manage("run", &["--", "/usr/bin/python3", "-c", state]).starts("False");
    assert!(!named.cli(&["apps"]).is_error);
}

#[test]
fn the_packages_that_it_lacks_are_named() {
    let desk = TestDesktop::start();
    let named = NamedDesktop::start(&desk, &[]);
    for mut command in [named.command("view", &[]), desk.a11y("", &["doctor"])] {
        Reply::of_command(command.env("PATH", "/nonexistent")).has("apt-get install x11vnc");
    }
}
