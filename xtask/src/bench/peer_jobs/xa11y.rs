//! The jobs with xa11y's tools.

use a11y_tests::{GREETING, Reply};
use serde_json::{Value, json};

use super::attempt::Attempt;
use super::{Peer, Point, invoice_for_typing};

pub(super) struct Xa11y;

fn parsed(reply: &Reply) -> Value {
    serde_json::from_str(&reply.text).unwrap_or_default()
}

/// Waits until an app with this in its name is listed, and returns its pid.
fn pid_of(attempt: &mut Attempt, name: &str) -> Value {
    attempt.poll("apps", json!({}), |reply| {
        let listed = parsed(reply);
        let is_wanted = |app: &&Value| app["name"].as_str().is_some_and(|own| own.contains(name));
        Some(listed["applications"].as_array()?.iter().find(is_wanted)?["pid"].clone())
    })
}

fn act(attempt: &mut Attempt, pid: &Value, selector: &str, action: &str) {
    attempt.call("action", json!({"pid": pid, "selector": selector, "action": action}));
}

fn key(attempt: &mut Attempt, held: &[&str], key: &str) {
    attempt.call("key", json!({"key": key, "held": held}));
}

/// `type` takes only the printable characters of the keyboard layout, so all others need keys.
fn type_text(attempt: &mut Attempt, text: &str) {
    let is_special = |character: char| !matches!(character, ' '..='~');
    for part in text.split_inclusive(is_special) {
        let plain = part.trim_end_matches(is_special);
        if !plain.is_empty() {
            attempt.call("type", json!({"text": plain}));
        }
        match part[plain.len()..].chars().next() {
            None => {}
            Some('\t') => key(attempt, &[], "Tab"),
            Some('\n') => key(attempt, &[], "Enter"),
            // GTK and Chromium take a code point after this shortcut.
            Some(other) => {
                key(attempt, &["Ctrl", "Shift"], "u");
                attempt.pause();
                type_text(attempt, &format!("{:x} ", u32::from(other)));
            }
        }
    }
}

impl Peer for Xa11y {
    fn save_text(&self, attempt: &mut Attempt, file: &str) {
        attempt.step = "typing the text";
        let pid = pid_of(attempt, "mousepad");
        let set = |selector: &str, value: &str| json!({"pid": pid, "selector": selector, "action": "set-value", "value": value});
        attempt.call("action", set("text_area", GREETING));
        // Pressing the menu item would leave Mousepad unable to answer while its dialog is open.
        attempt.step = "Save As";
        key(attempt, &["Ctrl", "Shift"], "s");
        attempt.wait_for_window();
        attempt.call("action", set("text_field[focused=\"true\"]", file));
        attempt.pause();
        key(attempt, &["Alt"], "s");
        attempt.step = "replacing the file";
        attempt.wait_for_window();
        attempt.pause();
        key(attempt, &["Alt"], "r");
    }

    fn fill_form(&self, attempt: &mut Attempt) {
        attempt.step = "typing the name";
        let pid = pid_of(attempt, "Chrom");
        // Chromium's fields cannot be set through the tree, so they are filled with keys.
        act(attempt, &pid, "text_field[name=\"Full name\"]", "focus");
        attempt.pause();
        type_text(attempt, "Zoë Ångström");
        attempt.step = "filling the other fields";
        type_text(attempt, "\t12\t03092027\t\tNorway\t");
        (0..7).for_each(|_| key(attempt, &[], "ArrowRight"));
        type_text(attempt, "\t \t");
        key(attempt, &[], "ArrowRight");
        type_text(attempt, "\tRing twice");
        attempt.step = "picking the row";
        act(attempt, &pid, "radio_button[name=\"Pick\"]:nth(87)", "focus");
        attempt.pause();
        type_text(attempt, " ");
        act(attempt, &pid, "button[name=\"Submit\"]", "press");
    }

    fn save_invoice(&self, attempt: &mut Attempt, file: &str) {
        // A search of Calc's tree does not end, so the whole job is done with keys.
        attempt.step = "typing the cells";
        attempt.wait_until_idle();
        type_text(attempt, &invoice_for_typing());
        attempt.step = "Save As";
        key(attempt, &["Ctrl"], "s");
        attempt.wait_for_window();
        attempt.pause();
        type_text(attempt, file);
        attempt.pause();
        key(attempt, &[], "Enter");
        attempt.wait_for_window_count(1);
    }

    fn screenshot(&self, attempt: &mut Attempt) {
        attempt.screenshots += 1;
        attempt.call("screenshot", json!({}));
    }

    fn click(&self, attempt: &mut Attempt, [x, y]: Point, button: &str) {
        attempt.call("click", json!({"x": x, "y": y, "button": button}));
    }

    fn scroll(&self, attempt: &mut Attempt, [x, y]: Point, notches: i64) -> bool {
        attempt.call("scroll", json!({"x": x, "y": y, "dy": notches}));
        true
    }
}
