//! `cargo xtask bench`: compares a11y with its peers in one run, on current toolkits.
//! `docs/performance.md` describes the method.

mod actions;
mod blocks;
mod calls;
mod capture;
mod changes;
mod contender;
mod desktops;
mod floor;
mod jobs;
mod latency;
mod memory;
mod open;
mod peer_jobs;
mod processes;
mod python;
mod reads;
mod report;
mod sizes;
mod split;
mod start;
mod subject;
mod windows;

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use a11y_tests::TestDesktop;
use anyhow::{Result, ensure};
use clap::ValueEnum;
use xshell::Shell;

use crate::setup;
use crate::system::System;
use contender::{Contender, Kind};

const PEERS: &[&str] = &["xa11y==0.15.4", "bad-ass-mcp==1.5.1", "cua-driver==0.37.0"];

/// The browser, the packages that the peers need, and strace to count their calls.
const PACKAGES: &[&str] = &["chromium", "strace", "gir1.2-atspi-2.0", "imagemagick", "xdotool"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only these parts. Default: those from `reads` to `latency`
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Every part
    #[arg(long, conflicts_with = "only")]
    all: bool,
    /// Only the windows, jobs and apps whose names contain this
    #[arg(long, value_name = "TEXT")]
    matching: Option<String>,
    /// Fresh starts of each app, in `reads`, `jobs`, `changes`, `first-finds` and `floor`
    #[arg(long, default_value = "1")]
    starts: NonZeroUsize,
    /// Leave the peers out
    #[arg(long)]
    alone: bool,
    /// Measure the release binaries as they are
    #[arg(long)]
    no_build: bool,
    /// Measure on this system, which has everything installed
    #[arg(long, hide = true)]
    inside: bool,
    /// The virtual environment of the peers
    #[arg(long, hide = true, requires = "inside")]
    peers: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, ValueEnum)]
enum Part {
    /// `tree` and `find` beside the peers
    Reads,
    /// Where the time of each job goes
    Jobs,
    /// The jobs that the peers attempt too
    PeerJobs,
    /// Reading again after a small change
    Changes,
    /// `open` beside an app's own start
    Open,
    /// Ten times the size
    Sizes,
    /// Long tables, and whether an app grows from being read
    Memory,
    /// Starting, and idling
    Start,
    /// `set` and `click` on a form
    Actions,
    /// The shell, and `wait`
    Latency,
    /// `find` as a first read, beside the peers
    FirstFinds,
    /// The D-Bus calls of `tree`, beside the peers
    Calls,
    /// A first `tree` beside a bare client
    Floor,
    /// Blocks of cells in Calc
    Blocks,
    /// A window's screenshot, beside the peers
    Screenshots,
    /// How many labels OCR reads
    Ocr,
    /// A call from Python
    Python,
    /// Private desktops
    Desktops,
}

impl Options {
    fn wants(&self, name: &str) -> bool {
        self.matching.as_ref().is_none_or(|text| name.contains(text))
    }

    fn includes(&self, part: Part) -> bool {
        self.all || self.only.contains(&part) || (self.only.is_empty() && part <= Part::Latency)
    }
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times.get(times.len() / 2).copied().unwrap_or_default()
}

/// Repeats a timed call up to `most` times, and fewer if it is slow. The count is odd, so that the
/// median favours neither end.
fn repeat(most: usize, mut call: impl FnMut() -> Result<Duration>) -> Result<Vec<Duration>> {
    const ENOUGH: Duration = Duration::from_secs(2);
    let mut times = vec![call()?];
    while times.len() + 2 <= most && times.iter().sum::<Duration>() < ENOUGH {
        times.extend([call()?, call()?]);
    }
    Ok(times)
}

pub(crate) fn run(shell: &Shell, options: &Options) -> Result<()> {
    if options.inside {
        return measure_all(shell, options);
    }
    if !options.no_build {
        setup::release(shell)?;
    }
    let (system, target) = (System::current(shell)?, setup::target(shell));
    system.install(&[setup::DESKTOP, setup::TOOLKITS, setup::TEST_APPS, PACKAGES])?;
    let mut inside = system
        .command(&[("CARGO_TARGET_DIR", target.as_ref())], std::env::current_exe()?)
        .args(std::env::args_os().skip(1))
        .arg("--inside");
    if !options.alone {
        inside = inside.arg("--peers").arg(setup::python_on(shell, &system, "peers", PEERS)?);
    }
    ensure!(std::process::Command::from(inside).status()?.success(), "the benchmark failed");
    Ok(())
}

/// A part that fails does not stop those after it, because a whole run takes long.
fn measure_all(shell: &Shell, options: &Options) -> Result<()> {
    let binaries = setup::target(shell).join("release");
    let mut contenders = vec![Contender { kind: Kind::A11y, program: binaries.join("a11y-mcp") }];
    a11y_tests::use_binaries(binaries);
    if let Some(peers) = &options.peers {
        contenders.extend(Contender::peers(shell, peers)?);
    }
    let mut failed = Vec::new();
    for &part in Part::value_variants().iter().filter(|&&part| options.includes(part)) {
        let started = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(|| measure(part, &contenders, options)));
        if let Ok(Err(error)) = &outcome {
            eprintln!("{error:#}");
        }
        failed.extend((!matches!(outcome, Ok(Ok(())))).then_some(part));
        eprintln!("{part:?} took {} s", started.elapsed().as_secs());
    }
    ensure!(failed.is_empty(), "these parts failed: {failed:?}");
    Ok(())
}

fn measure(part: Part, contenders: &[Contender], options: &Options) -> Result<()> {
    let (ours, desk) = (&contenders[0], TestDesktop::start);
    match part {
        Part::Reads => reads::measure(&desk(), contenders, options)?,
        Part::Jobs => jobs::measure(ours, options)?,
        Part::PeerJobs => peer_jobs::measure(contenders, options),
        Part::Changes => changes::measure(&desk(), ours, options.starts.get()),
        Part::Open => open::measure(&desk(), ours)?,
        Part::Sizes => sizes::measure(ours, options)?,
        Part::Memory => memory::measure(ours, options)?,
        Part::Start => start::measure(&desk(), contenders)?,
        Part::Actions => actions::measure(&desk(), ours)?,
        Part::Latency => latency::measure(&desk(), ours)?,
        Part::FirstFinds => reads::first_finds(&desk(), contenders, options)?,
        Part::Calls => calls::measure(&desk(), contenders, options)?,
        Part::Floor => floor::measure(&desk(), ours, options)?,
        Part::Blocks => blocks::measure(ours),
        Part::Screenshots => capture::screenshots(&desk(), contenders)?,
        Part::Ocr => capture::ocr(&desk(), ours)?,
        Part::Python => python::measure(&desk(), ours)?,
        Part::Desktops => desktops::measure(&desk()),
    }
    Ok(())
}
