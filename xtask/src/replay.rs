//! `cargo xtask replay`: saves each job as a flow once, and then replays it many times.

use std::panic::catch_unwind;
use std::time::Instant;

use a11y_tests::JOBS;
use anyhow::{Result, ensure};
use xshell::Shell;

use crate::setup;

pub(crate) fn run(shell: &Shell, times: usize, only: Option<&str>) -> Result<()> {
    setup::packages(shell, &[setup::DESKTOP, setup::TOOLKITS, setup::TEST_APPS])?;
    setup::browser(shell)?;
    let mut failures = 0;
    println!("| job | steps | replays that passed | seconds each |\n|---|--:|--:|--:|");
    for (name, job) in
        JOBS.into_iter().filter(|(name, _)| only.is_none_or(|part| name.contains(part)))
    {
        let (flow, started) = (job.record().1, Instant::now());
        let passed = (0..times)
            .filter(|&iteration| catch_unwind(|| job.replay(&flow, iteration)).is_ok())
            .count();
        let (steps, each) =
            (flow.matches("- tool: ").count(), started.elapsed().as_secs_f64() / times as f64);
        println!("| {name} | {steps} | {passed} of {times} | {each:.1} |");
        failures += times - passed;
    }
    ensure!(failures == 0, "{failures} replays failed");
    Ok(())
}
