//! Measures whether the cost of a read follows the size of a change, and grows no faster than the
//! page.

use std::time::Duration;

use a11y_tests::{App, TestDesktop};
use serde_json::json;

use super::contender::Contender;
use super::median;
use super::report::ms;
use super::windows::open_alone;

const CHANGES: usize = 9;
const FRESH_READS: usize = 5;
/// How long to wait per row, so that the page's tree is complete when the browser's first client
/// connects.
const BUILD_TIME_PER_ROW: Duration = Duration::from_millis(2);

/// How the browser gets to the page.
#[derive(Clone, Copy)]
enum Opening {
    AtStartup,
    ByNavigation,
}

fn page(desk: &TestDesktop, rows: u32, opening: Opening) -> App {
    let page = format!("web_table.html#{rows}");
    let launch = |desk: &TestDesktop| match opening {
        Opening::ByNavigation => desk.browser_by_navigation(&page),
        Opening::AtStartup => desk.browser(&page),
    };
    let app = open_alone(desk, "Chromium", launch);
    std::thread::sleep(BUILD_TIME_PER_ROW * rows);
    app
}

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

pub(super) fn with_changes(desk: &TestDesktop, ours: &Contender, starts: usize) {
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

pub(super) fn with_nodes(desk: &TestDesktop, ours: &Contender) {
    println!(
        "\n### Ten times the nodes\n\n| Chromium, rows | a new server's `tree`, ms | times the last | peak MiB | times the last |\n|---|--:|--:|--:|--:|"
    );
    for (opening, remark) in [(Opening::AtStartup, ""), (Opening::ByNavigation, ", opened later")] {
        let mut last = None::<(Duration, f64)>;
        for rows in [100, 1000, 10_000] {
            let (time, peak) = fresh_reads(desk, ours, &page(desk, rows, opening), rows);
            let ratios = last
                .replace((time, peak))
                .map(|last| [time.div_duration_f64(last.0), peak / last.1]);
            let [slower, larger] =
                ratios.map(|both| both.map(|ratio| format!("{ratio:.1}"))).unwrap_or_default();
            println!("| {rows}{remark} | {} | {slower} | {peak:.1} | {larger} |", ms(time));
        }
    }
}

/// Returns the median time, and the peak memory in MiB.
fn fresh_reads(desk: &TestDesktop, ours: &Contender, app: &App, rows: u32) -> (Duration, f64) {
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
