//! Measures whether the cost of a read follows the size of a change.

use std::time::Duration;

use a11y_tests::TestDesktop;
use serde_json::json;

use super::contender::Contender;
use super::median;
use super::report::ms;
use super::windows::{Opening, page};

const CHANGES: usize = 9;

fn times_with_changes(
    desk: &TestDesktop,
    ours: &Contender,
    starts: usize,
    opening: Opening,
) -> [Duration; 5] {
    let mut times: [Vec<Duration>; 5] = Default::default();
    let [first, tree, changes, find, after_action] = &mut times;
    for _ in 0..starts {
        let (mut reader, mut actor, app) =
            (ours.start(desk, None), ours.start(desk, None), page(desk, 1000, opening));
        first.push(reader.call("tree", json!({"window": app.window()})).starts("window").took);
        actor.call("tree", json!({"window": app.window()}));
        for row in (1..=CHANGES).map(|step| 3 * step) {
            let mut pay = |row: usize| {
                after_action
                    .push(actor.click(&format!("button 'Pay {row}'")).starts("changed").took);
                format!("Customer {row} has paid")
            };
            let paid = pay(row - 2);
            tree.push(reader.tree().has(&paid).took);
            let paid = pay(row - 1);
            changes.push(reader.call("tree", json!({"changes": true})).has(&paid).took);
            let paid = pay(row);
            find.push(reader.find(&format!("cell '{paid}'")).starts("1 match").took);
        }
    }
    times.map(median)
}

pub(super) fn measure(desk: &TestDesktop, ours: &Contender, starts: usize) {
    let names = [
        "a first `tree`",
        "`tree` after one cell has changed",
        "`tree` with `changes`",
        "`find`",
        "the `click` that changes it, with its changes",
    ];
    let both = [Opening::AtStartup, Opening::ByNavigation]
        .map(|opening| times_with_changes(desk, ours, starts, opening));
    println!("\n### Reading again\n");
    println!(
        "| Chromium, 1,000 rows | ms | of a first read | opened later, ms | of a first read |"
    );
    println!("|---|--:|--:|--:|--:|");
    for (at, name) in names.iter().enumerate() {
        let cells = both.map(|times| {
            format!("{} | {:.0}%", ms(times[at]), 100.0 * times[at].div_duration_f64(times[0]))
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
}
