//! `cargo xtask bench`: compares a11y with its peers in one run. `docs/performance.md` describes
//! the method.

mod actions;
mod blocks;
mod capture;
mod contender;
mod desktops;
mod floor;
mod growth;
mod jobs;
mod latency;
mod python;
mod reads;
mod report;
mod start;
mod windows;

use std::time::Duration;

use a11y_tests::TestDesktop;
use anyhow::Result;
use xshell::Shell;

use crate::setup;
use contender::{Contender, Kind};
use windows::WINDOWS;

const PEERS: &[&str] = &["xa11y==0.15.4", "bad-ass-mcp==1.5.1", "cua-driver==0.37.0"];

/// The packages that the peers need, plus strace to count their calls.
const PEER_PACKAGES: &[&str] = &["strace", "gir1.2-atspi-2.0", "imagemagick", "xdotool"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Fresh starts of each app, for the first reads
    #[arg(long, default_value_t = 3)]
    starts: usize,
    /// Only the windows and jobs whose names contain this, or `reads`, `floor`, `growth`, `start`, `actions`, `latency`, `python`, `desktops`, `blocks`, or `capture` for `screenshots` and `ocr`
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Leave the peers out
    #[arg(long)]
    alone: bool,
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times.get(times.len() / 2).copied().unwrap_or_default()
}

pub(crate) fn run(shell: &Shell, options: &Options) -> Result<()> {
    setup::packages(shell, &[setup::DESKTOP, setup::TOOLKITS, setup::TEST_APPS, PEER_PACKAGES])?;
    setup::browser(shell)?;
    setup::release(shell)?;
    a11y_tests::use_binaries(setup::target(shell).join("release"));

    let ours =
        Contender { kind: Kind::A11y, program: setup::target(shell).join("release/a11y-mcp") };
    let mut contenders = vec![ours];
    if !options.alone {
        contenders.extend(Contender::peers(shell, &setup::python(shell, "peers", PEERS)?)?);
    }
    let desk = TestDesktop::start();
    let mut rows = Vec::new();
    let wanted =
        |name: &str| options.only.is_empty() || options.only.iter().any(|part| name.contains(part));
    for window in WINDOWS.iter().filter(|window| wanted(&format!("reads {}", window.name))) {
        let measure = |contender: &Contender| {
            eprintln!("{}: {}", window.name, contender.kind.name());
            reads::measure(&desk, window, contender, options.starts.max(1))
        };
        rows.push((window.name, contenders.iter().map(measure).collect::<Result<Vec<_>>>()?));
    }
    report::print(&rows);
    if wanted("floor") {
        floor::measure(&desk, &contenders[0], options.starts.max(1))?;
    }
    if wanted("growth") {
        growth::with_changes(&desk, &contenders[0], options.starts.max(1));
        growth::with_nodes(&desk, &contenders[0]);
    }
    if wanted("start") {
        start::measure(&desk, &contenders)?;
    }
    if wanted("actions") {
        actions::measure(&desk, &contenders[0])?;
    }
    if wanted("latency") {
        latency::measure(&desk, &contenders[0])?;
    }
    if wanted("desktops") {
        desktops::measure(&desk);
    }
    if wanted("python") {
        python::measure(&desk, &contenders[0])?;
    }
    if wanted("capture screenshots") {
        capture::screenshots(&desk, &contenders)?;
    }
    if wanted("capture ocr") {
        capture::ocr(&desk, &contenders[0])?;
    }
    drop(desk);
    if wanted("blocks") {
        blocks::measure(&contenders[0]);
    }
    jobs::measure(&contenders[0], &wanted, options.starts.max(1))
}
