//! Whether cost follows the size of a change, and grows no faster than a page.

use std::time::Duration;

use a11y_tests::{App, Desk};
use serde_json::json;

use super::contender::Contender;
use super::median;
use super::report::ms;
use super::windows::open_alone;

const CHANGES: usize = 9;
const FRESH_READS: usize = 5;

fn page(desk: &Desk, rows: usize) -> App {
    open_alone(desk, "Chromium", |desk| desk.browser(&format!("web_table.html#{rows}"), true))
}

pub(super) fn with_changes(desk: &Desk, ours: &Contender, starts: usize) {
    let mut times: [Vec<Duration>; 5] = Default::default();
    let [first, tree, changes, find, after_action] = &mut times;
    for _ in 0..starts {
        let (mut reader, mut actor, app) =
            (ours.start(desk, None), ours.start(desk, None), page(desk, 1000));
        first.push(reader.call("tree", json!({"window": app.window()})).starts("window").took);
        actor.call("tree", json!({"window": app.window()}));
        for row in (1..=CHANGES).map(|turn| 3 * turn) {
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
    let (names, times) = (
        [
            "a first `tree`",
            "`tree` after one cell has changed",
            "`tree` with `changes`",
            "`find`",
            "the `click` that changes it, with its changes",
        ],
        times.map(median),
    );
    println!(
        "\n### Reading again\n\n| Chromium, 1,000 rows | ms | of a first read |\n|---|--:|--:|"
    );
    for (name, time) in names.iter().zip(times) {
        println!("| {name} | {} | {:.0}% |", ms(time), 100.0 * time.div_duration_f64(times[0]));
    }
}

pub(super) fn with_nodes(desk: &Desk, ours: &Contender) {
    println!(
        "\n### Ten times the nodes\n\n| Chromium, rows | a new server's `tree`, ms | times the last | peak MiB | times the last |\n|--:|--:|--:|--:|--:|"
    );
    let mut last = None::<(Duration, f64)>;
    for rows in [100, 1000, 10_000] {
        let app = page(desk, rows);
        let last_row = json!({"window": app.window(), "target": format!("button 'Pay {rows}'"), "timeout_ms": 120_000});
        ours.start(desk, None).call("wait", last_row).starts("present");
        let (mut times, mut peak) = (Vec::new(), 0.0_f64);
        for _ in 0..FRESH_READS {
            let mut mcp = ours.start(desk, None);
            times.push(mcp.call("tree", json!({"window": app.window()})).has("Customer 1 ").took);
            peak = peak.max(mcp.memory("VmHWM:"));
        }
        let time = median(times);
        let ratios =
            last.replace((time, peak)).map(|last| [time.div_duration_f64(last.0), peak / last.1]);
        let [slower, larger] =
            ratios.map(|both| both.map(|ratio| format!("{ratio:.1}"))).unwrap_or_default();
        println!("| {rows} | {} | {slower} | {peak:.1} | {larger} |", ms(time));
    }
}
