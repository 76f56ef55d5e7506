//! `window`, `open` and `clipboard`.

mod quitting;

use a11y_tests::{TestDesktop, Toolkit, eventually};
use serde_json::{Value, json};

use crate::gestures::clipboard;
use crate::{for_each, work};

for_each!(Toolkit [gtk4 Gtk4, qt6 Qt6]: a_window_is_placed_and_closed);

fn a_window_is_placed_and_closed(toolkit: Toolkit) {
    let (mut mcp, app, desk) = work(toolkit, 3);
    let seen = || {
        String::from_utf8(desk.command("xwininfo").args(["-name", "Work"]).output().unwrap().stdout)
            .unwrap()
    };
    let mut window = |arguments: Value, parts: &[&str]| {
        let reply = mcp.call("window", arguments);
        reply.starts("verified: ");
        let seen = seen().split_whitespace().collect::<Vec<_>>().join(" ");
        parts.iter().for_each(|part| assert!(seen.contains(part), "wanted `{part}` in {seen}"));
        reply
    };
    window(
        json!({"action": "move", "x": 120, "y": 90}),
        &["Absolute upper-left X: 120 Absolute upper-left Y: 90"],
    );
    window(
        json!({"action": "resize", "width": 1000, "height": 600}),
        &["X: 120", "Width: 1000 Height: 600"],
    );
    window(json!({"action": "maximize"}), &["Width: 1600"]);
    window(json!({"action": "restore"}), &["Width: 1000"]);
    window(json!({"action": "minimize"}), &["IsUnMapped"]);
    // Openbox animates a window back from its icon.
    let restored = window(json!({"action": "restore"}), &["IsViewable"]);
    let settled = seen();
    let [x, y] = ["X:", "Y:"]
        .map(|axis| settled.split_once(axis).unwrap().1.split_whitespace().next().unwrap());
    restored.has(&format!("at={x},{y},1000,600"));
    // A moving window could agree with the reply by chance, so it must also be back where it was.
    assert!(x.parse::<i32>().unwrap().abs_diff(120) < 5, "{settled}");
    window(json!({"action": "minimize"}), &["IsUnMapped"]);
    window(json!({"action": "snap", "side": "right"}), &["IsViewable", "X: 801", "Width: 798"]);
    mcp.call("window", json!({"action": "resize", "width": 5})).starts("error mismatch: ");
    mcp.call("window", json!({"action": "move"})).starts("error invalid_argument: ");
    mcp.call("window", json!({"action": "close"})).starts("verified: closed");
    assert_eq!(desk.window_count(), 0);
    drop(app);
}

#[test]
fn open_follows_a_hand_over_and_close_leaves_a_question_open() {
    let desk = TestDesktop::start();
    let (mut mcp, decoy) = (desk.mcp(), desk.form(Toolkit::Gtk3));
    let first = desk.write("a $(touch x); b.txt", "first");
    desk.write(
        ".config/mimeapps.list",
        "[Default Applications]\ntext/plain=org.xfce.mousepad.desktop;\n",
    );
    mcp.open(&first, &[]).starts("changed: opened").has("= \"first\"").lacks("Contact");
    // The second process only notifies the first, which opens a tab in its existing window.
    mcp.open("Mousepad", &[&desk.write("second.txt", "second")])
        .starts("changed: opened")
        .has("= \"second\"");
    assert!(!desk.0.home().join("x").exists());

    mcp.set("textbox", "edited").starts("verified: ");
    mcp.call("window", json!({"action": "close"}))
        .starts("changed: ")
        .has("still open")
        .has("+ dialog");
    mcp.call("window", json!({"action": "focus", "window": decoy.window()}))
        .starts("verified: ")
        .has("focused");
    assert_eq!(desk.window_count(), 3);
}

#[test]
fn open_names_what_went_wrong() {
    let desk = TestDesktop::start();
    let mut mcp = desk.mcp();
    mcp.open("Mouspad", &[]).starts("error not_found: ").has("near: \"Mousepad\"");
    mcp.open("mousepad a.txt; true", &[]).starts("error not_found: ").has("no shell is run");
    mcp.open("~/missing.txt", &[]).starts("error not_found: there is no file");
    mcp.open("nosuchscheme:x", &[]).starts("error not_found: no installed app opens");
    mcp.open("ls", &["--no-such-flag"]).starts("error not_found: ").has("unrecognized option");
    // A window that another program opens in the meantime must not be attributed to this launch.
    let opening = mcp.begin("open", json!({"what": "true", "timeout_ms": 4000}));
    let _decoy = desk.form(Toolkit::Gtk3);
    mcp.finish(opening).starts("error timeout: ").has("no window that is certainly its own");
}

#[test]
fn the_clipboard_outlives_the_command_that_wrote_it() {
    let desk = TestDesktop::start();
    let text = |arguments: &[&str]| String::from_utf8(desk.shell(arguments).stdout).unwrap();
    assert_eq!(text(&["clipboard"]), "the clipboard is empty\n");
    assert!(text(&["clipboard", "-5 °C\n"]).starts_with("verified: "));
    assert_eq!(clipboard(&desk, "UTF8_STRING"), "-5 °C\n".as_bytes());
    let _holder =
        desk.app("xclip", &["-quiet", "-selection", "clipboard", &desk.write("copied", "Grüße\n")]);
    eventually("the copy", || {
        (text(&["clipboard"]) == "the clipboard holds 6 characters: \"Grüße\\n\"\n").then_some(())
    });
    let secret = desk.write("secret", "secret");
    let _manager = desk.app(
        "xclip",
        &["-quiet", "-selection", "clipboard", "-t", "x-kde-passwordManagerHint", &secret],
    );
    eventually("the password", || {
        text(&["clipboard"]).contains("a password, which is not read").then_some(())
    });
}
