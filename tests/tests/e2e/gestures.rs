//! `perform`, `hover`, `drag` and pasting.

use a11y_tests::{TestDesktop, Toolkit, eventually};
use serde_json::json;

use crate::{Form, on_every_toolkit, on_gtk_and_qt, work};

on_gtk_and_qt!(named_actions_are_read_back, a_tooltip_is_reported_and_a_drop_arrives);
on_every_toolkit!(a_paste_puts_the_clipboard_back_and_carries_no_password);

fn named_actions_are_read_back(toolkit: Toolkit) {
    let (mut mcp, app, _desk) = work(toolkit, 3);
    let details = "button 'Details', row:has('Details')";
    mcp.perform(details, "expand").starts("verified: ").has("Made in Peru");
    mcp.perform(details, "expand").starts("verified: ").has("nothing was sent");
    mcp.perform(details, "collapse").starts("verified: ");
    mcp.perform("spinbutton", "decrement").starts("error invalid_argument: ");
    mcp.perform("spinbutton", "increment").starts("verified: spinbutton = \"2\"");
    assert_eq!(app.logs("copies 2"), ["details True", "details False", "copies 2"]);
    mcp.perform("row:has(cell 'No. 2')", "select").starts("verified: ");
    app.logs("row No. 2");
    mcp.perform("textbox 'Title'", "focus").starts("verified: ");
    mcp.call("key", json!({"keys": "y"}));
    app.logs("title y");
    mcp.perform("button 'Card'", "expand").starts("error unsupported: ");
    mcp.perform("button 'Card'", "fly").starts("error invalid_argument: ").has("select_text");
}

fn a_tooltip_is_reported_and_a_drop_arrives(toolkit: Toolkit) {
    let (mut mcp, app, _desk) = work(toolkit, 3);
    mcp.call("hover", json!({"target": "button 'Card'"}))
        .starts("changed: ")
        .has("\"The customer's card\"");
    mcp.call("drag", json!({"from": "button 'Parcel'", "to": "+5000,+0"}))
        .starts("error occluded: ");
    mcp.call("drag", json!({"from": "button 'Parcel'", "to": "button 'Van'"}))
        .starts("changed: ")
        .has("Loaded Parcel");
    assert_eq!(app.logs("dropped Parcel").len(), 1);
}

#[test]
fn a_drag_crosses_from_one_app_to_another() {
    let (mut mcp, gtk, desk) = work(Toolkit::Gtk3, 3);
    mcp.call("window", json!({"action": "move", "x": 10, "y": 30})).starts("verified: ");
    let qt = desk.work(Toolkit::Qt6, 3);
    desk.mcp_on(&qt, "button")
        .call("window", json!({"action": "move", "x": 600, "y": 450}))
        .starts("verified: ");
    let drag = json!({"from": "button 'Parcel'", "window": gtk.window(), "to": "button 'Van'", "to_window": qt.window()});
    mcp.call("drag", drag).has("only the changes in the first app");
    qt.logs("dropped Parcel");
}

pub(crate) fn clipboard(desk: &TestDesktop, format: &str) -> Vec<u8> {
    desk.command("xclip")
        .args(["-o", "-selection", "clipboard", "-t", format])
        .output()
        .unwrap()
        .stdout
}

fn a_paste_puts_the_clipboard_back_and_carries_no_password(toolkit: Toolkit) {
    let mut form = Form::open(toolkit);
    // The contents are too large for one transfer, and are not text.
    let picture = "\u{89}PNG".repeat(400_000);
    let file = form.desk.write("picture", &picture);
    let _holder =
        form.desk.app("xclip", &["-quiet", "-selection", "clipboard", "-t", "image/png", &file]);
    let is_kept =
        |desk: &TestDesktop| (clipboard(desk, "image/png") == picture.as_bytes()).then_some(());
    eventually("the picture", || is_kept(&form.desk));

    let mut paste = |target: &str, text: &str| {
        form.mcp
            .call("type", json!({"target": target, "text": text, "paste": true, "confirm": true}))
    };
    paste("textbox 'City'", "Zürich 東京").starts("verified: ");
    paste("textbox 'Password'", "ab").starts("sent: ").has("stays off the clipboard");
    assert_eq!(form.log(), ["city \"Zürich 東京\"", "password \"a\"", "password \"ab\""]);
    form.mcp.call("clipboard", json!({})).has("no text, only: \"image/png\"");
    assert!(form.mcp.close().success());
    assert!(is_kept(&form.desk).is_some());
}
