//! The project's own commands: `cargo xtask --help`.

#![cfg(target_os = "linux")]
#![allow(clippy::print_stdout)]

mod api;
mod bench;
mod census;
mod check;
mod clients;
mod components;
mod container;
mod cross;
mod demo;
mod examples;
mod film;
mod fuzz;
mod package;
mod python;
mod recordings;
mod repeat;
mod replay;
mod setup;
mod soak;
mod system;
mod truth;

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

/// Each command installs what it lacks, and says so.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Drive a real app on a private desktop, and print the exchange
    Demo,
    /// Run the linters and every test
    Test(check::Options),
    /// Count how much of what real apps show is in their trees
    Census(census::Options),
    /// Run the linters alone
    Lint,
    /// Lint the Python package, and test it from its wheel
    Python(python::Options),
    /// Build the wheel, the npm package and the crates, and try each way to install
    Package,
    /// Follow the Containerfile in a clean Debian root, and run the manifests' commands there
    Container,
    /// Have real MCP clients do a job with a scripted model, with no network but loopback
    Clients(clients::Options),
    /// Lint the Windows and macOS builds, and run the Windows tests under Wine
    Cross(cross::Options),
    /// Measure a11y beside its peers
    Bench(bench::Options),
    /// Record the README's GIF again
    Film,
    /// Save each job as a flow, and replay it on fresh desktops
    Replay {
        #[arg(long, default_value_t = 20)]
        times: usize,
        /// Only the jobs whose names contain this
        #[arg(long)]
        only: Option<String>,
    },
    /// Run the pytest suite of real apps many times, and measure a test's fixed cost
    Repeat {
        #[arg(long, default_value_t = 20)]
        times: usize,
    },
    /// Replay public recordings of real Windows and macOS trees, and print their outlines
    Recordings { folder: std::path::PathBuf },
    /// Check that memory stays flat over a long time
    #[command(subcommand)]
    Soak(soak::Soak),
    /// Check that replies are true of generated apps that keep changing
    #[command(subcommand)]
    Truth(truth::Trial),
    /// Fuzz the parsers of selectors, keys, ranges and flows
    Fuzz {
        /// For each of them
        #[arg(default_value_t = 60)]
        seconds: usize,
    },
}

pub fn run() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(a11y_tests::root());
    match Task::parse() {
        Task::Demo => demo::run(&shell),
        Task::Test(options) => check::run(&shell, &options),
        Task::Census(options) => census::run(&shell, &options),
        Task::Bench(options) => bench::run(&shell, &options),
        Task::Lint => check::lint(&shell),
        Task::Python(options) => python::run(&shell, &options),
        Task::Package => package::run(&shell),
        Task::Clients(options) => clients::run(&shell, &options),
        Task::Container => container::run(&shell),
        Task::Cross(options) => cross::run(&shell, &options),
        Task::Film => film::run(&shell),
        Task::Repeat { times } => repeat::run(&shell, times),
        Task::Replay { times, only } => replay::run(&shell, times, only.as_deref()),
        Task::Recordings { folder } => recordings::run(&folder),
        Task::Soak(soak) => soak::run(&shell, &soak),
        Task::Truth(trial) => truth::run(&shell, &trial),
        Task::Fuzz { seconds } => fuzz::run(&shell, seconds),
    }
}
