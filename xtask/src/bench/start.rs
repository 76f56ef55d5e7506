//! Measures a server's start-up time and its processor use while idle.

use std::time::{Duration, Instant};

use a11y_tests::TestDesktop;
use anyhow::{Context, Result};
use serde_json::json;

use super::contender::{Contender, Query};
use super::median;
use super::processes::processor_time;
use super::report::ms;
use super::windows::QT_FORM;

const STARTS: usize = 11;
const IDLE: Duration = Duration::from_secs(5);

pub(super) fn measure(desk: &TestDesktop, contenders: &[Contender]) -> Result<()> {
    println!(
        "\n### Starting, and idling\n\n| server | start to tool list, ms | tools | bytes of the list | processor ms in 5 idle seconds |\n|---|--:|--:|--:|--:|"
    );
    let app = QT_FORM.open(desk);
    for contender in contenders {
        let start = |_| {
            let (started, mut mcp) = (Instant::now(), contender.start(desk, None));
            mcp.request("tools/list", json!({}));
            started.elapsed()
        };
        let (time, mut mcp) =
            (median((0..STARTS).map(start).collect()), contender.start(desk, None));
        let listed = mcp.request("tools/list", json!({}));
        contender.ask(&mut mcp, app.pid(), Query::Tree)?;
        std::thread::sleep(Duration::from_secs(1));
        let before = processor_time(mcp.pid()).context("the server has ended")?;
        std::thread::sleep(IDLE);
        let (idle, tools) = (
            processor_time(mcp.pid()).context("the server has ended")?.saturating_sub(before),
            listed["tools"].as_array().map_or(0, Vec::len),
        );
        println!(
            "| {} | {} | {tools} | {} | {} |",
            contender.kind.name(),
            ms(time),
            listed.to_string().len(),
            ms(idle)
        );
    }
    Ok(())
}
