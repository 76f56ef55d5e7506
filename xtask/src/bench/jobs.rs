//! Measures complete jobs, and how a table's length affects the cost of reading it.

use std::time::Duration;

use a11y_tests::{JOBS, TestDesktop, Toolkit, office};
use anyhow::{Context, Result};
use serde_json::json;

use super::contender::Contender;
use super::median;
use super::report::ms;

/// The tables to read. `None` stands for Calc.
const TABLES: [(&str, Option<Toolkit>); 4] = [
    ("GTK 3", Some(Toolkit::Gtk3)),
    ("GTK 4", Some(Toolkit::Gtk4)),
    ("Qt 6", Some(Toolkit::Qt6)),
    ("Calc", None),
];
const READS: usize = 30;

pub(super) fn measure(
    ours: &Contender,
    wanted: &dyn Fn(&str) -> bool,
    starts: usize,
) -> Result<()> {
    if !JOBS.iter().any(|(name, _)| wanted(&format!("jobs {name}"))) {
        return Ok(());
    }
    println!("\n### Jobs\n\n| job | calls | bytes | seconds |\n|---|--:|--:|--:|");
    for (name, job) in JOBS.iter().filter(|(name, _)| wanted(&format!("jobs {name}"))) {
        let once = |_| {
            let desk = TestDesktop::start();
            job.run(&desk, &mut ours.start(&desk, None))
        };
        let costs: Vec<_> = (0..starts).map(once).collect();
        let time = median(costs.iter().map(|cost| cost.time).collect());
        println!(
            "| {name} | {} | {} | {:.1} |",
            costs[0].calls,
            costs[0].bytes,
            time.as_secs_f64()
        );
    }
    println!("\n### Long tables\n");
    println!(
        "| `tree` | 100 rows, ms | 50,000 rows, ms | ratio | the app grew by, MiB |\n|---|--:|--:|--:|--:|"
    );
    for (name, toolkit) in TABLES.into_iter().filter(|(name, _)| wanted(&format!("jobs {name}"))) {
        let ((short, _), (long, grown)) =
            (read_table(ours, toolkit, 100)?, read_table(ours, toolkit, 50_000)?);
        println!(
            "| {name} | {} | {} | {:.1} | {grown:.1} |",
            ms(short),
            ms(long),
            long.div_duration_f64(short)
        );
    }
    Ok(())
}

/// Returns the median time of a read, and how many MiB the app grew by over all the reads.
fn read_table(ours: &Contender, toolkit: Option<Toolkit>, rows: usize) -> Result<(Duration, f64)> {
    let desk = TestDesktop::start();
    let mut mcp = ours.start(&desk, None);
    let app = toolkit.map(|toolkit| desk.work(toolkit, rows));
    let pid = match &app {
        Some(app) => app.pid(),
        None => {
            office::skip_first_run(&desk, &[]);
            let opened = mcp.open(&office::sheet(&desk, rows), &[]).text;
            opened
                .split_once(" pid=")
                .and_then(|(_, rest)| rest.lines().next())
                .context("no pid")?
                .parse()?
        }
    };
    // An app keeps laying out its rows for a while after it starts. Wait for that to end, because
    // it is not part of the cost of reading them.
    let processor_time = || {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        stat.split(' ').skip(13).take(2).collect::<String>()
    };
    a11y_tests::eventually("the app to rest", || {
        let before = processor_time();
        std::thread::sleep(Duration::from_millis(500));
        (processor_time() == before).then_some(())
    });
    let before = a11y_tests::memory(pid, "RssAnon:");
    let read =
        |_| mcp.call("tree", json!({"window": format!("pid:{pid}")})).has("| Customer 2 |").took;
    Ok((median((0..READS).map(read).collect()), a11y_tests::memory(pid, "RssAnon:") - before))
}
