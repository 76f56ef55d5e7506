//! The jobs with cua-driver's tools. Its browser tools are left out: they need a debugging port and
//! a user's grant, and the job's browser has a network of its own.

use a11y_tests::GREETING;
use serde_json::{Value, json};

use super::attempt::Attempt;
use super::{Peer, Point};

pub(super) struct Cua;

/// The most notches that one `scroll` takes.
const MAX_NOTCHES: i64 = 50;

/// The arguments that name the frontmost window.
fn front_window(attempt: &mut Attempt) -> Value {
    attempt.poll("list_windows", json!({"on_screen_only": true}), |reply| {
        let windows = reply.result["structuredContent"]["windows"].as_array()?;
        let front = windows.iter().max_by_key(|window| window["z_index"].as_i64())?;
        Some(json!({"pid": front["pid"], "window_id": front["window_id"]}))
    })
}

fn with(window: &Value, mut arguments: Value) -> Value {
    for name in ["pid", "window_id"] {
        arguments[name] = window[name].clone();
    }
    arguments
}

/// Waits for the elements whose lines contain `part`, and returns their tokens.
fn find(attempt: &mut Attempt, window: &Value, query: &str, part: &str) -> Vec<String> {
    let arguments = json!({"query": query, "include_screenshot": false, "max_elements": 5000, "timeout_ms": 15_000});
    attempt.poll("get_window_state", with(window, arguments), |reply| {
        let snapshot = reply.result["structuredContent"]["snapshot_id"].as_str()?;
        let token =
            |line: &str| Some(format!("{snapshot}:{}", line.split_once('[')?.1.split_once(']')?.0));
        let lines = reply.text.lines().filter(|line| line.contains(part));
        Some(lines.filter_map(token).collect::<Vec<_>>()).filter(|tokens| !tokens.is_empty())
    })
}

/// Runs the steps in the foreground, because these apps ignore keys that are sent in the background.
fn run(attempt: &mut Attempt, window: &Value, steps: &[Value]) {
    attempt.call("run_steps", with(window, json!({"steps": steps, "delivery_mode": "foreground"})));
}

fn type_text(text: &str) -> Value {
    json!({"tool": "type_text", "args": {"text": text}})
}

fn key(name: &str) -> Value {
    json!({"tool": "press_key", "args": {"key": name}})
}

fn hotkey(keys: &[&str]) -> Value {
    json!({"tool": "hotkey", "args": {"keys": keys}})
}

fn click(token: &str) -> Value {
    json!({"tool": "click", "args": {"element_token": token}})
}

fn next_window(attempt: &mut Attempt) -> Value {
    attempt.wait_for_window();
    front_window(attempt)
}

fn set_first_field(attempt: &mut Attempt, window: &Value, value: &str) {
    let fields = find(attempt, window, "] text", "] text \"");
    attempt.call("set_value", with(window, json!({"element_token": fields[0], "value": value})));
}

fn save_in_dialog(attempt: &mut Attempt, file: &str) {
    let dialog = next_window(attempt);
    set_first_field(attempt, &dialog, file);
    attempt.pause();
    run(attempt, &dialog, &[hotkey(&["alt", "s"])]);
}

impl Peer for Cua {
    fn launch(&self, attempt: &mut Attempt, program: &str, arguments: &[String]) {
        let arguments = json!({"name": program, "additional_arguments": arguments});
        attempt.launch(|attempt| _ = attempt.call("launch_app", arguments));
    }

    fn save_text(&self, attempt: &mut Attempt, file: &str) {
        attempt.step = "typing the text";
        let window = front_window(attempt);
        // `type_text` would cut off the end of a text that is not ASCII.
        set_first_field(attempt, &window, GREETING);
        // `invoke_menu` would leave Mousepad unable to answer while its dialog is open.
        attempt.step = "Save As";
        run(attempt, &window, &[hotkey(&["ctrl", "shift", "s"])]);
        save_in_dialog(attempt, file);
        attempt.step = "replacing the file";
        let question = next_window(attempt);
        run(attempt, &question, &[hotkey(&["alt", "r"])]);
    }

    fn fill_form(&self, attempt: &mut Attempt) {
        attempt.step = "finding the fields";
        let window = front_window(attempt);
        let name = find(attempt, &window, "Full name", "] entry \"Full name");
        attempt.step = "filling the fields";
        let steps = [
            vec![click(&name[0]), type_text("Zoë Ångström\t12\t03092027\t\tNorway\t")],
            // Each key is slow, and this is the shortest way to move the slider to 7.
            vec![key("end")],
            vec![key("left"); 3],
            vec![type_text("\t \t"), key("right"), type_text("\tRing twice")],
        ];
        run(attempt, &window, &steps.concat());
        attempt.step = "picking the row";
        // It clicks only what is on the screen.
        let scroll = json!({"direction": "down", "amount": MAX_NOTCHES});
        run(attempt, &window, &[json!({"tool": "scroll", "args": scroll})]);
        attempt.pause();
        let picks = find(attempt, &window, "Pick", "] radio button \"Pick");
        run(attempt, &window, &[click(&picks[86]), key("enter")]);
    }

    fn save_invoice(&self, attempt: &mut Attempt, file: &str) {
        attempt.step = "pasting the cells";
        attempt.wait_until_idle();
        let window = front_window(attempt);
        attempt.call("clipboard_write", json!({"text": a11y_tests::invoice()}));
        run(attempt, &window, &[hotkey(&["ctrl", "v"])]);
        let import = next_window(attempt);
        run(attempt, &import, &[key("enter")]);
        attempt.wait_for_window_count(1);
        attempt.step = "Save As";
        run(attempt, &window, &[hotkey(&["ctrl", "s"])]);
        save_in_dialog(attempt, file);
        attempt.wait_for_window_count(1);
    }

    fn screenshot(&self, attempt: &mut Attempt) {
        attempt.screenshots += 1;
        attempt.call("get_desktop_state", json!({"max_image_dimension": 0}));
    }

    fn click(&self, attempt: &mut Attempt, [x, y]: Point, button: &str) {
        attempt.call("click", json!({"scope": "desktop", "x": x, "y": y, "button": button}));
    }

    fn scroll(&self, attempt: &mut Attempt, [x, y]: Point, notches: i64) -> bool {
        let direction = if notches < 0 { "up" } else { "down" };
        let amount = notches.abs().min(MAX_NOTCHES);
        attempt.call(
            "scroll",
            json!({"scope": "desktop", "x": x, "y": y, "direction": direction, "amount": amount}),
        );
        true
    }
}
