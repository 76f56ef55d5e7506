//! `find` with `at`, and `a11y pick`.

use std::process::Stdio;

use a11y_tests::{Reply, TestDesktop, Toolkit, eventually};
use regex::Regex;
use serde_json::json;
use x11rb::protocol::xproto::{BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, MOTION_NOTIFY_EVENT};
use x11rb::protocol::xtest::ConnectionExt;

use crate::{Form, on_every_toolkit};

const FRAME: [u8; 3] = [0xe8, 0x10, 0x6b];

on_every_toolkit!(a_point_gives_a_selector_for_the_element_there);

fn centre(reply: &Reply) -> (i32, i32) {
    let found =
        Regex::new(r" at=(-?\d+),(-?\d+),(\d+),(\d+)").unwrap().captures(&reply.text).unwrap();
    let [x, y, width, height] = found.extract().1.map(|number| number.parse::<i32>().unwrap());
    (x + width / 2, y + height / 2)
}

fn a_point_gives_a_selector_for_the_element_there(toolkit: Toolkit) {
    let mut form = Form::open(toolkit);
    let mut selector_at = |given: &str| {
        let (x, y) = centre(&form.mcp.find(given));
        let reply = form.mcp.call("find", json!({"at": format!("{x},{y}")}));
        reply.has("\nselector: ").text.lines().nth(1).unwrap()["selector: ".len()..].to_owned()
    };
    assert_eq!(selector_at("textbox 'Full name'"), "textbox \"Full name\"");
    assert_eq!(selector_at("tab 'Advanced'"), "tab \"Advanced\"");
    let pay = selector_at("button 'Pay':nth(2)");
    assert!(pay.contains("INV-2") && !pay.contains("nth"), "{pay}");
    form.mcp.click(&pay);
    assert_eq!(form.log(), ["pay \"INV-2\""]);
    form.mcp
        .call("find", json!({"at": "9000,1"}))
        .starts("error invalid_argument: 9000,1 is outside");
}

#[test]
fn pick_frames_what_the_pointer_is_over_and_keeps_the_click_from_the_app() {
    let mut form = Form::open(Toolkit::Qt6);
    form.mcp.call("hover", json!({"target": "group 'Shipping' button"}));
    let (desk, (x, root)): (&TestDesktop, _) = (&form.desk, form.desk.0.connect().unwrap());
    let send = |kind, detail, (at_x, at_y)| {
        x.xtest_fake_input(kind, detail, 0, root, at_x, at_y, 0).unwrap().check().unwrap()
    };
    let button = desk.pointer();
    send(MOTION_NOTIFY_EVENT, 0, (0, 0));

    let pick =
        desk.a11y("", &["pick"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    send(MOTION_NOTIFY_EVENT, 0, button);
    let (frame_x, frame_y) = eventually("the frame", || desk.screen().find(FRAME));
    assert!(frame_x.abs_diff(button.0 as usize) < 150 && frame_y.abs_diff(button.1 as usize) < 30);
    send(BUTTON_PRESS_EVENT, 1, button);
    send(BUTTON_RELEASE_EVENT, 1, button);
    assert_eq!(pick.wait_with_output().unwrap().stdout, b"group \"Shipping\" button \"Edit\"\n");
    eventually("the frame to go", || desk.screen().find(FRAME).is_none().then_some(()));
    assert_eq!(form.log(), [""; 0]);
}
