//! Compares `open` of a small Qt script with the script's own start.

use std::time::Instant;

use a11y_tests::{App, TestDesktop, Toolkit, WAIT_TIMEOUT, eventually, named};
use anyhow::Result;
use serde_json::json;

use super::contender::Contender;
use super::median;
use super::report::ms;
use super::subject::opened_pid;

const STARTS: usize = 7;

pub(super) fn measure(desk: &TestDesktop, ours: &Contender) -> Result<()> {
    let (fixture, version) = TestDesktop::form_fixture(Toolkit::Qt6);
    let arguments = json!({"what": "/usr/bin/python3", "args": [TestDesktop::fixture(fixture), version], "confirm": true});
    let wait_until_closed =
        || eventually("the window to close", || (desk.window_count() == 0).then_some(()));
    let (mut mcp, mut alone, mut opened) = (ours.start(desk, None), Vec::new(), Vec::new());
    for _ in 0..STARTS {
        let (windows, started) = (desk.watch_windows(), Instant::now());
        let app = App::start(&mut desk.python_command(fixture, &[version]));
        alone.push(windows.recv_timeout(WAIT_TIMEOUT)? - started);
        drop((app, windows));
        wait_until_closed();
        let reply = mcp.call("open", arguments.clone());
        opened.push(reply.took);
        named::kill(opened_pid(&reply)?);
        wait_until_closed();
    }
    let (alone, opened) = (median(alone), median(opened));
    println!("\n### Opening an app\n");
    println!(
        "| app | its own start, ms | `open`, ms | difference, ms | ratio |\n|---|--:|--:|--:|--:|"
    );
    println!(
        "| a small Qt form | {} | {} | {} | {:.1} |",
        ms(alone),
        ms(opened),
        ms(opened.saturating_sub(alone)),
        opened.div_duration_f64(alone)
    );
    Ok(())
}
