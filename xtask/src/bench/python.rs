//! Measures what a call from Python costs beside the same call over MCP.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

use a11y_tests::{TestDesktop, Toolkit};
use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::contender::Contender;
use super::median;
use super::windows::open_alone;

const FINDS: usize = 501;

pub(super) fn measure(desk: &TestDesktop, ours: &Contender) -> Result<()> {
    // On a large form, two processes differ by more than the cost that is to be measured, either way.
    let app = open_alone(desk, "the contact form", |desk| desk.form(Toolkit::Qt6));
    let (mut mcp, selector, window) = (ours.start(desk, None), "button \"Save\"", app.window());
    let mut python = desk
        .command("/usr/bin/python3")
        .arg(a11y_tests::root().join("tests/fixtures/python_finds.py"))
        .args([&window, selector])
        .env("PYTHONPATH", a11y_tests::root().join("python"))
        .env("A11Y_BINARY", ours.program.with_file_name("a11y"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut requests = python.stdin.take().context("no input")?;
    let mut times = BufReader::new(python.stdout.take().context("no output")?).lines();
    let (mut over_mcp, mut from_python) = (Vec::new(), Vec::new());
    for _ in 0..FINDS {
        let arguments = json!({"selector": selector, "window": window});
        over_mcp.push(mcp.call("find", arguments).starts("1 match").took);
        writeln!(requests)?;
        let seconds = times.next().context("Python has ended")??.parse()?;
        from_python.push(Duration::from_secs_f64(seconds));
    }
    drop(requests);
    ensure!(python.wait()?.success(), "Python failed");
    let [over_mcp, from_python] =
        [over_mcp, from_python].map(|times| median(times).as_secs_f64() * 1000.0);
    println!("\n### Python\n\n| `find` on a small Qt form | median |\n|---|--:|");
    println!("| over MCP | {over_mcp:.2} ms |");
    println!("| from Python | {from_python:.2} ms, {:+.2} |", from_python - over_mcp);
    Ok(())
}
