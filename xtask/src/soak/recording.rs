//! Checks that memory stays flat while a server records.

use std::time::Duration;

use a11y_tests::{Mcp, Picture, TestDesktop};
use anyhow::{Result, ensure};
use serde_json::json;
use xshell::Shell;

use super::MAX_GROWTH;
use crate::setup;

pub(super) fn run(shell: &Shell, minutes: usize) -> Result<()> {
    setup::packages(shell, &[setup::DESKTOP, &["gtk-3-examples", "ffmpeg"]])?;
    setup::release(shell)?;
    let desk = TestDesktop::start();
    // This app's spinners and progress bar are always moving.
    let app = desk.app("gtk3-widget-factory", &[]);
    let mut recorders = ["soak.gif", "soak.mp4"].map(|name| {
        let mut mcp = Mcp::start(&mut desk.command(setup::target(shell).join("release/a11y-mcp")));
        mcp.call("wait", json!({"window": app.window(), "timeout_ms": 60_000})).starts("present");
        mcp.call("record", json!({"action": "start", "path": name})).starts("changed");
        (name, mcp)
    });
    println!("| minute | peak MiB of the server, GIF | MP4 |\n|--:|--:|--:|");
    let mut peaks = Vec::new();
    for minute in 1..=minutes.max(1) {
        std::thread::sleep(Duration::from_secs(60));
        let [gif, mp4] = recorders.each_ref().map(|(_, mcp)| mcp.memory("VmHWM:"));
        println!("| {minute} | {gif:.1} | {mp4:.1} |");
        peaks.push([gif, mp4]);
    }
    for (at, (name, mcp)) in recorders.iter_mut().enumerate() {
        println!("{}", mcp.call("record", json!({"action": "stop"})).starts("verified").text);
        Picture::first_frame(&desk.0.home().join(&name));
        ensure!(
            peaks[peaks.len() - 1][at] <= peaks[0][at] * MAX_GROWTH,
            "memory grew while recording {name}"
        );
    }
    Ok(())
}
