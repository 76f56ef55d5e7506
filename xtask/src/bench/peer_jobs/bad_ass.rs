//! The jobs with bad-ass-mcp's tools.

use a11y_tests::GREETING;
use serde_json::{Value, json};

use super::attempt::Attempt;
use super::{Peer, Point, invoice_for_typing};

pub(super) struct BadAss;

fn window(attempt: &mut Attempt, title: &str) -> Value {
    attempt.poll("wait_for_window", json!({"title_pattern": title}), |reply| {
        serde_json::from_str::<Value>(&reply.text).ok()?.get("id").cloned()
    })
}

/// Waits for elements that match, and returns their handles.
fn find(attempt: &mut Attempt, window: &Value, mut query: Value) -> Vec<Value> {
    query["window_id"] = window.clone();
    attempt.poll("find_elements", query, |reply| {
        let found = reply.result["structuredContent"]["result"].as_array()?;
        (!found.is_empty()).then(|| found.iter().map(|element| element["id"].clone()).collect())
    })
}

/// The steps that send text to whatever has the focus, one character at a time.
fn keys(text: &str) -> Vec<Value> {
    let steps = |character: char| match character {
        '\t' => vec![key("Tab")],
        '\n' => vec![key("Return")],
        plain if plain.is_ascii() => vec![key(&plain.to_string())],
        // All such characters are sent on one spare key, so the app must read each before the next.
        other => vec![key(&other.to_string()), sleep(0.2)],
    };
    text.chars().flat_map(steps).collect()
}

fn sleep(seconds: f64) -> Value {
    json!({"action": "sleep", "seconds": seconds})
}

fn key(name: &str) -> Value {
    json!({"action": "key", "key": name})
}

fn run(attempt: &mut Attempt, steps: &[Value]) {
    attempt.call("run_sequence", json!({"steps": steps}));
}

impl BadAss {
    /// Clicks with the pointer. Unlike an element's action, that leaves a GTK app able to answer
    /// while the dialog that it opens is up.
    fn click_by_sight(&self, attempt: &mut Attempt, app: &str, selector: &str) {
        attempt.pause();
        self.screenshot(attempt);
        let point = attempt.centre_of(app, selector);
        self.click(attempt, point, "left");
    }

    fn save_in_dialog(&self, attempt: &mut Attempt, file: &str) {
        attempt.wait_for_window();
        attempt.pause();
        run(attempt, &keys(file));
        attempt.pause();
        run(attempt, &[key("Return")]);
    }
}

impl Peer for BadAss {
    fn save_text(&self, attempt: &mut Attempt, file: &str) {
        attempt.step = "typing the text";
        let window = window(attempt, "Mousepad");
        // In GTK 3, `type_text` and shortcuts are reported as done but have no effect.
        run(attempt, &keys(GREETING));
        attempt.step = "Save As";
        self.click_by_sight(attempt, "mousepad", "menuitem 'File'");
        self.click_by_sight(attempt, "mousepad", "menuitem 'Save As...'");
        self.save_in_dialog(attempt, file);
        attempt.step = "replacing the file";
        attempt.wait_for_window();
        let replace = find(attempt, &window, json!({"name": "Replace"}));
        attempt.call("click", json!({"handle_id": replace[0]}));
    }

    fn fill_form(&self, attempt: &mut Attempt) {
        attempt.step = "finding the fields";
        let window = window(attempt, "Chromium");
        let name = find(attempt, &window, json!({"role": "entry", "name": "Full name"}));
        let picks = find(attempt, &window, json!({"role": "radio button", "name": "Pick"}));
        let submit = find(attempt, &window, json!({"name": "Submit"}));
        attempt.step = "filling the fields";
        let click = |handle: &Value| json!({"action": "click", "handle": handle});
        let steps = [
            vec![click(&name[0]), sleep(0.3)],
            keys("Zoë Ångström\t12\t03092027\t\tNorway\t"),
            vec![key("Right"); 7],
            keys("\t \t"),
            vec![key("Right")],
            keys("\tRing twice"),
        ];
        run(attempt, &steps.concat());
        attempt.pause();
        run(attempt, &[click(&picks[86]), click(&submit[0])]);
    }

    fn save_invoice(&self, attempt: &mut Attempt, file: &str) {
        // A search of Calc's tree does not end, so the job is done with keys and the pointer.
        attempt.step = "typing the cells";
        attempt.wait_until_idle();
        run(attempt, &keys(&invoice_for_typing()));
        attempt.step = "Save As";
        attempt.wait_until_idle();
        self.click_by_sight(attempt, "soffice", "button 'Save'");
        self.save_in_dialog(attempt, file);
        attempt.wait_for_window_count(1);
    }

    fn screenshot(&self, attempt: &mut Attempt) {
        attempt.screenshots += 1;
        // Otherwise the picture would be in the reply's text, and count as bytes.
        attempt.call("screenshot", json!({"output_path": "screenshot.png"}));
    }

    fn click(&self, attempt: &mut Attempt, [x, y]: Point, button: &str) {
        attempt.call("click_at", json!({"x": x, "y": y, "button": button}));
    }

    fn scroll(&self, _: &mut Attempt, _: Point, _: i64) -> bool {
        false
    }
}
