//! Checks that killed runs neither lose nor double a row, and that memory does not grow with the rows.

use std::time::Instant;

use a11y_tests::rows::{FLOW, RowsJob};
use anyhow::{Result, ensure};
use xshell::Shell;

use super::MAX_GROWTH;
use crate::setup;

const ROWS: usize = 500;
const KILLS: usize = 20;

pub(super) fn run(shell: &Shell, count: usize) -> Result<()> {
    setup::packages(shell, &[setup::DESKTOP, setup::TOOLKITS])?;
    setup::release(shell)?;
    a11y_tests::use_binaries(setup::target(shell).join("release"));
    let (job, seed) = (RowsJob::start(ROWS, FLOW), u64::from(std::process::id()));
    job.kill_runs(KILLS, seed);
    job.finish(&[]);
    println!("{ROWS} rows with {KILLS} kills, from seed {seed}: {:?}", job.audit());
    drop(job);

    println!("\n| rows | peak MiB | ms for each |\n|--:|--:|--:|");
    let [few, many] = [ROWS, count].map(|rows| {
        let (job, started) = (RowsJob::start(rows, FLOW), Instant::now());
        let peak = job.peak_memory();
        println!(
            "| {rows} | {peak:.1} | {} |",
            started.elapsed().as_millis() / rows.max(1) as u128
        );
        assert_eq!(job.audit().in_doubt, 0);
        peak
    });
    ensure!(many <= few * MAX_GROWTH, "memory has grown with the rows");
    Ok(())
}
