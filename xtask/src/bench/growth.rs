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
/// For each row, so that the page is whole when the browser's first client comes.
const TO_DESCRIBE: Duration = Duration::from_millis(2);

fn page(desk: &Desk, rows: u32, is_later: bool) -> App {
    let page = format!("web_table.html#{rows}");
    let launch = |desk: &Desk| match is_later {
        true => desk.browser_later(&page),
        false => desk.browser(&page, true),
    };
    let app = open_alone(desk, "Chromium", launch);
    std::thread::sleep(TO_DESCRIBE * rows);
    app
}

fn times_with_changes(
    desk: &Desk,
    ours: &Contender,
    starts: usize,
    is_later: bool,
) -> [Duration; 5] {
    let mut times: [Vec<Duration>; 5] = Default::default();
    let [first, tree, changes, find, after_action] = &mut times;
    for _ in 0..starts {
        let (mut reader, mut actor, app) =
            (ours.start(desk, None), ours.start(desk, None), page(desk, 1000, is_later));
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
    times.map(median)
}

pub(super) fn with_changes(desk: &Desk, ours: &Contender, starts: usize) {
    let names = [
        "a first `tree`",
        "`tree` after one cell has changed",
        "`tree` with `changes`",
        "`find`",
        "the `click` that changes it, with its changes",
    ];
    let both = [false, true].map(|is_later| times_with_changes(desk, ours, starts, is_later));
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

pub(super) fn with_nodes(desk: &Desk, ours: &Contender) {
    println!(
        "\n### Ten times the nodes\n\n| Chromium, rows | a new server's `tree`, ms | times the last | peak MiB | times the last |\n|---|--:|--:|--:|--:|"
    );
    for (is_later, remark) in [(false, ""), (true, ", opened later")] {
        let mut last = None::<(Duration, f64)>;
        for rows in [100, 1000, 10_000] {
            let (time, peak) = fresh_reads(desk, ours, &page(desk, rows, is_later), rows);
            let ratios = last
                .replace((time, peak))
                .map(|last| [time.div_duration_f64(last.0), peak / last.1]);
            let [slower, larger] =
                ratios.map(|both| both.map(|ratio| format!("{ratio:.1}"))).unwrap_or_default();
            println!("| {rows}{remark} | {} | {slower} | {peak:.1} | {larger} |", ms(time));
        }
    }
}

/// The median time, and the most memory in MiB.
fn fresh_reads(desk: &Desk, ours: &Contender, app: &App, rows: u32) -> (Duration, f64) {
    let last_row = json!({"window": app.window(), "target": format!("button 'Pay {rows}'"), "timeout_ms": 120_000});
    ours.start(desk, None).call("wait", last_row).starts("present");
    let (mut times, mut peak) = (Vec::new(), 0.0_f64);
    for _ in 0..FRESH_READS {
        let mut mcp = ours.start(desk, None);
        times.push(mcp.call("tree", json!({"window": app.window()})).has("Customer 1 ").took);
        peak = peak.max(mcp.memory("VmHWM:"));
    }
    (median(times), peak)
}
