//! Measures the overhead of a call from the shell, and how quickly `wait` notices a change.

use std::time::{Duration, Instant, SystemTime};

use a11y_tests::{Mcp, TestDesktop};
use anyhow::{Result, ensure};
use serde_json::json;

use super::contender::Contender;
use super::median;
use super::report::ms;
use super::windows::{QT_FORM, open_alone};

const FINDS: usize = 101;
const WAITS: usize = 25;

pub(super) fn measure(desk: &TestDesktop, ours: &Contender) -> Result<()> {
    let (app, mut mcp) = (QT_FORM.open(desk), ours.start(desk, None));
    let (selector, window) = (format!("button \"{}\"", QT_FORM.button), app.window());
    let shell = |flags: &[&str]| {
        let mut command = desk.command(ours.program.with_file_name("a11y"));
        command.args(["find", &selector, "-w", &window]).args(flags);
        let (started, output) = (Instant::now(), command.output()?);
        ensure!(output.stdout.starts_with(b"1 match"), "{output:?}");
        Ok(started.elapsed())
    };
    let first = shell(&[])?;
    let (mut over_mcp, mut with_daemon, mut without_daemon) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..FINDS {
        over_mcp.push(
            mcp.call("find", json!({"selector": selector, "window": window}))
                .starts("1 match")
                .took,
        );
        with_daemon.push(shell(&[])?);
        without_daemon.push(shell(&["--no-daemon"])?);
    }
    drop(app);
    let (over_mcp, with_daemon) = (median(over_mcp), median(with_daemon));
    println!("\n### The shell, and `wait`\n\n| a11y | median |\n|---|--:|");
    println!("| `find` on the Qt form, over MCP | {} ms |", ms(over_mcp));
    println!(
        "| from the shell | {} ms, {} more |",
        ms(with_daemon),
        ms(with_daemon.saturating_sub(over_mcp))
    );
    println!("| from the shell, with `--no-daemon` | {} ms |", ms(median(without_daemon)));
    println!("| the command that starts the daemon, once | {} ms |", ms(first));
    for toolkit in ["gtk3", "gtk4", "qt6"] {
        println!(
            "| `wait` in {toolkit}, from the change to the reply | {} ms |",
            ms(wait_lag(desk, &mut mcp, toolkit)?)
        );
    }
    Ok(())
}

fn wait_lag(desk: &TestDesktop, mcp: &mut Mcp, toolkit: &str) -> Result<Duration> {
    let app = open_alone(desk, toolkit, |desk| desk.python("ticker.py", &[toolkit]));
    let now = || SystemTime::UNIX_EPOCH.elapsed();
    let mut lags = Vec::new();
    for _ in 0..WAITS {
        // Skip to the next logged tick. The change after it is then several hundred milliseconds
        // away.
        let stale = app.peek().len();
        (0..stale).for_each(|_| drop(app.take_until("a tick", |_| true)));
        let last = app.take_until("a tick", |_| true).concat();
        let next = last.split(' ').next().unwrap_or_default().parse::<usize>()? + 1;
        mcp.call("wait", json!({"target": format!("text 'Tick {next}'"), "window": app.window()}))
            .starts("present");
        let (replied, logged) = (now()?, app.take_until("the tick", |_| true).concat());
        let changed = logged.split(' ').nth(1).unwrap_or_default().parse()?;
        lags.push(replied.saturating_sub(Duration::from_secs_f64(changed)));
    }
    Ok(median(lags))
}
