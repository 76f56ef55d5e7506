//! Compares a first `tree` with the lower bound: a minimal client's first read of the same fields.

use std::time::Duration;

use a11y_tests::TestDesktop;
use anyhow::{Result, ensure};
use serde_json::json;

use super::contender::Contender;
use super::report::ms;
use super::windows::WINDOWS;
use super::{Options, median};

pub(super) fn measure(desk: &TestDesktop, ours: &Contender, options: &Options) -> Result<()> {
    println!(
        "\n### A first `tree` and the floor, ms\n\n| window | a11y | bare client | times the floor |\n|---|--:|--:|--:|"
    );
    for window in WINDOWS.iter().filter(|window| options.wants(window.name)) {
        let (mut served, mut bare) = (Vec::new(), Vec::new());
        for _ in 0..options.starts.get() {
            let (mut mcp, app) = (ours.start(desk, None), window.open(desk));
            served.push(mcp.call("tree", json!({"window": app.window()})).starts("window").took);
            drop((mcp, app));
            let (app, floor) = (window.open(desk), ours.program.with_file_name("examples/floor"));
            let output = desk.command(floor).arg(app.pid().to_string()).output()?;
            ensure!(output.status.success(), "{output:?}");
            bare.push(Duration::from_micros(str::from_utf8(&output.stdout)?.trim().parse()?));
        }
        let (served, bare) = (median(served), median(bare));
        println!(
            "| {} | {} | {} | {:.2} |",
            window.name,
            ms(served),
            ms(bare),
            served.div_duration_f64(bare)
        );
    }
    Ok(())
}
