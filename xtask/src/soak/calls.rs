//! Checks that memory and file descriptors stay flat over many calls, in the server and in the
//! apps.

use std::time::Instant;

use a11y_tests::{Mcp, TestDesktop, Toolkit, memory};
use anyhow::{Result, ensure};
use serde_json::json;
use xshell::Shell;

use super::MAX_GROWTH;
use crate::setup;

const ROUNDS: usize = 10;
/// The server keeps the last 30 s of screenshots, so its memory fluctuates. We compare the minimum
/// over this many rounds, which a leak would raise.
const COMPARED_ROUNDS: usize = 3;
/// A connection may be closing while the descriptors are counted.
const DESCRIPTOR_TOLERANCE: usize = 2;

fn call(mcp: &mut Mcp, window: &str, iteration: usize) -> Result<()> {
    let (tool, mut arguments) = match iteration % 100 {
        // Both buttons recreate the app's rows.
        0 | 50 => ("click", json!({"target": "'Rebuild'", "expect": "'INV-1'"})),
        25 | 75 => ("click", json!({"target": "'Recycle'", "expect": "'INV-8'"})),
        10 | 60 => ("set", json!({"target": "'City'", "value": iteration})),
        30 => ("key", json!({"target": "'City'", "keys": "x"})),
        40 => ("screenshot", json!({"max_width": 100})),
        80 => ("apps", json!({})),
        _ if iteration.is_multiple_of(4) => ("tree", json!({"changes": true})),
        _ if iteration % 4 == 1 => ("read", json!({"target": "'City'"})),
        _ if iteration % 4 == 2 => ("wait", json!({"target": "button 'Ask'"})),
        _ => ("find", json!({"selector": "button 'Pay'"})),
    };
    if tool != "apps" {
        arguments["window"] = json!(window);
    }
    let reply = mcp.call(tool, arguments);
    ensure!(!reply.is_error, "{tool}: {}", reply.text);
    Ok(())
}

/// Returns each process's minimum memory in MiB and minimum number of descriptors.
fn minimum(rounds: &[[(f64, usize); 3]]) -> [(f64, usize); 3] {
    std::array::from_fn(|process| {
        let usage = rounds.iter().map(|round| round[process]);
        usage.fold((f64::MAX, usize::MAX), |minimum, now| {
            (minimum.0.min(now.0), minimum.1.min(now.1))
        })
    })
}

pub(super) fn run(shell: &Shell, count: usize) -> Result<()> {
    setup::packages(shell, &[setup::DESKTOP, setup::TOOLKITS, setup::TEST_APPS])?;
    setup::release(shell)?;
    let desk = TestDesktop::start();
    let mut mcp = Mcp::start(&mut desk.command(setup::target(shell).join("release/a11y-mcp")));
    let apps = [Toolkit::Gtk3, Toolkit::Qt6].map(|toolkit| desk.form(toolkit));
    for app in &apps {
        mcp.call("wait", json!({"window": app.window(), "timeout_ms": 60_000})).starts("present");
    }
    println!(
        "| calls | seconds for the last tenth | server: MiB, descriptors | GTK 3 | Qt 6 |\n|--:|--:|--:|--:|--:|"
    );
    let (each, mut rounds) = (count.div_ceil(ROUNDS), Vec::new());
    for round in 1..=ROUNDS {
        let started = Instant::now();
        for iteration in (round - 1) * each..round * each {
            call(&mut mcp, &apps[iteration / 100 % 2].window(), iteration)?;
        }
        let usage = [mcp.pid(), apps[0].pid(), apps[1].pid()].map(|pid| {
            (
                memory(pid, "RssAnon:"),
                std::fs::read_dir(format!("/proc/{pid}/fd")).map_or(0, Iterator::count),
            )
        });
        println!(
            "| {} | {} | {} |",
            round * each,
            started.elapsed().as_secs(),
            usage.map(|(mib, open)| format!("{mib:.1}, {open}")).join(" | ")
        );
        rounds.push(usage);
    }
    for (first, last) in
        minimum(&rounds[..COMPARED_ROUNDS]).iter().zip(minimum(&rounds[ROUNDS - COMPARED_ROUNDS..]))
    {
        ensure!(
            last.0 <= first.0 * MAX_GROWTH && last.1 <= first.1 + DESCRIPTOR_TOLERANCE,
            "{first:?} grew to {last:?}"
        );
    }
    Ok(())
}
