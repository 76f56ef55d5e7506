//! Measures complete jobs, and where their time goes.

use std::panic::catch_unwind;

use a11y_tests::{JOBS, TestDesktop};
use anyhow::{Result, ensure};

use super::contender::Contender;
use super::{Options, split};

pub(super) fn measure(ours: &Contender, options: &Options) -> Result<()> {
    println!("\n### Jobs\n");
    println!(
        "| job | calls | bytes | seconds | the app's start | the app busy | our work | our waiting | times the app's own |"
    );
    println!("|---|{}", "--:|".repeat(8));
    let mut failed = Vec::new();
    for (name, job) in JOBS.iter().filter(|(name, _)| options.wants(name)) {
        let once = |_| {
            let desk = TestDesktop::start();
            let mut mcp = ours.start(&desk, None);
            (split::measure(&desk, &mut mcp, |mcp| _ = job.run(&desk, mcp)), mcp.cost)
        };
        let Ok(mut runs) = catch_unwind(|| Vec::from_iter((0..options.starts.get()).map(once)))
        else {
            failed.push(name);
            continue;
        };
        // All figures are those of the median run, so that they add up.
        runs.sort_by_key(|(split, _)| split.total);
        let (split, cost) = &runs[runs.len() / 2];
        let seconds = [split.total, split.start, split.app, split.ours, split.waiting()]
            .map(|time| format!("{:.2}", time.as_secs_f64()));
        println!(
            "| {name} | {} | {} | {} | {:.2} |",
            cost.calls,
            cost.bytes,
            seconds.join(" | "),
            split.total.div_duration_f64(split.start + split.app)
        );
    }
    ensure!(failed.is_empty(), "these jobs failed: {failed:?}");
    Ok(())
}
