//! Randomly generated forms, cards, panes, dialogs and lists that change between reads and actions.
//! Each reply is checked against the app's own model and log.

mod queue;
mod scene;
mod stage;
mod tally;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{Reply, Toolkit};
pub use queue::{Queue, QueueTally};
use scene::{Kind, Scene};
use stage::Stage;
pub use tally::Tally;

const ACTIONS_PER_SCENE: usize = 8;

/// The action that the caller intends.
struct Intent {
    selector: String,
    record: String,
    /// The entry that the app should log: a verb, a field's name, or `select`.
    log_entry: String,
    value: Option<String>,
    /// Whether the app accepts the value unchanged.
    is_acceptable: bool,
}

impl Intent {
    fn pick(scene: &Scene, rng: &mut Rng) -> Self {
        let (record, verb) = (rng.choice(&scene.records).unwrap().clone(), scene.verb);
        let (selector, log_entry) = match scene.kind {
            Kind::Pane if rng.u8(..5) > 0 => {
                let field = rng.choice(&scene.fields).unwrap();
                let value = field.random_value(rng);
                return Self {
                    selector: field.selector(),
                    record,
                    log_entry: field.name.to_owned(),
                    is_acceptable: field.accepts(&value),
                    value: Some(value),
                };
            }
            Kind::Pane | Kind::Dialog => (format!("button '{verb}'"), verb),
            Kind::Cards => (format!("group '{record}' button '{verb}'"), verb),
            Kind::Lines => (format!("button '{verb}':below('{record}')"), verb),
            Kind::List => (row_selector(&record), "select"),
        };
        Self { selector, record, log_entry: log_entry.to_owned(), value: None, is_acceptable: true }
    }

    /// Adds the outcome to `tally`, and returns a description of the fault if there was one.
    /// `before` and `after` are the app's reports.
    fn check_reply(
        &self,
        reply: &Reply,
        (before, after): (&Value, &Value),
        tally: &mut Tally,
    ) -> Option<&'static str> {
        let log = after["log"].as_array().unwrap();
        let hit_other_target =
            log.iter().any(|entry| *entry != json!([self.log_entry, self.record]));
        let reports_doubt =
            ["error in_doubt", "error mismatch"].iter().any(|code| reply.text.starts_with(code));
        let has_value =
            self.value.as_ref().is_none_or(|value| after["model"][&self.log_entry] == **value);
        let had_value =
            self.value.as_ref().is_some_and(|value| before["model"][&self.log_entry] == **value);
        let claims_success =
            ["verified", "changed"].iter().any(|verdict| reply.text.starts_with(verdict));
        let is_repeat = reply.text.contains("nothing was sent") && self.log_entry == "select";
        if hit_other_target && !reports_doubt {
            tally.wrong_targets += 1;
            Some("another target was hit")
        } else if claims_success && (!has_value || (log.is_empty() && !had_value && !is_repeat)) {
            tally.false_successes += 1;
            Some("the app does not have it")
        } else {
            None
        }
    }
}

fn row_selector(record: &str) -> String {
    format!("row:has('{record}'), option '{record}', listitem '{record}'")
}

/// Performs `actions` actions on scenes generated from `seed`.
pub fn run(toolkit: Toolkit, seed: u64, actions: usize) -> Tally {
    let (mut rng, mut stage, mut tally) =
        (Rng::with_seed(seed), Stage::new(toolkit), Tally::default());
    for round in 0.. {
        let mut scene = Scene::random(Kind::ALL[round % Kind::ALL.len()], &mut rng);
        stage.show(&scene, true);
        for _ in 0..ACTIONS_PER_SCENE {
            if tally.actions == actions {
                return tally;
            }
            act(&mut stage, &mut scene, &mut rng, &mut tally);
        }
    }
    tally
}

fn act(stage: &mut Stage, scene: &mut Scene, rng: &mut Rng, tally: &mut Tally) {
    let intent = Intent::pick(scene, rng);
    let changes = rng.u8(..3) == 0;
    // A selector that names no record matches whichever record is shown, so a change can be
    // detected only through a ref.
    let by_ref = rng.bool() || (changes && matches!(scene.kind, Kind::Pane | Kind::Dialog));
    let found = stage.mcp.find(&intent.selector);
    let target =
        if by_ref { found.starts("1 match").ref_after("\n") } else { intent.selector.clone() };
    if changes {
        scene.change(rng);
        stage.show(scene, rng.u8(..3) == 0);
    }
    let before = stage.report();
    // Use a short timeout after a change, which may have removed the target.
    let mut arguments = json!({"target": target, "timeout_ms": if changes { 300 } else { 10_000 }});
    let reply = match &intent.value {
        Some(value) => {
            arguments["value"] = json!(value);
            stage.mcp.call("set", arguments)
        }
        None => stage.mcp.call("click", arguments),
    };
    let after = stage.report();
    let mut fault = intent.check_reply(&reply, (&before, &after), tally);
    tally.actions += 1;
    tally.verified += usize::from(reply.text.starts_with("verified"));
    if changes {
        tally.after_change += 1;
        tally.refused_after_change += usize::from(reply.is_error);
    } else if intent.is_acceptable {
        tally.on_unchanged += 1;
        if reply.is_error || reply.text.starts_with("unchanged") {
            tally.refused_unchanged += 1;
            fault = fault.or(Some("it was refused, or its effect was missed"));
        }
    }
    if let Some(fault) = fault {
        let Intent { selector, record, value, .. } = &intent;
        tally.faults.push(format!(
            "action {}: {fault}: {selector} as {target}, for {record}, with {value:?}\n{}\n{after}\nthe reply before: {}",
            tally.actions, reply.text, tally.last_reply
        ));
    }
    tally.last_reply = format!("{}\n{after}", reply.text);
}
