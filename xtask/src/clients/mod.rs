//! `cargo xtask clients`: has real MCP clients, configured by `a11y setup`, do a job that needs a
//! confirmation.

mod app_server;
mod client;
mod install;
mod job;
mod model;
mod namespace;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::Shell;

use crate::setup;
use client::Client;
use job::{Case, Confirmation};

const CASES: [Case; 5] = [
    Case { client: Client::CodexAppServer, settings: &[], confirmation: Confirmation::Person },
    Case { client: Client::CodexExec, settings: &[], confirmation: Confirmation::Declined },
    Case {
        client: Client::CodexExec,
        settings: &["--ask-client=false"],
        confirmation: Confirmation::Model,
    },
    Case { client: Client::Gemini, settings: &[], confirmation: Confirmation::Model },
    Case { client: Client::OpenCode, settings: &[], confirmation: Confirmation::Model },
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only the clients whose names contain this
    #[arg(long)]
    only: Option<String>,
    /// The `node_modules` with the clients, given when the task starts itself in the namespace
    #[arg(long, hide = true)]
    installed: Option<PathBuf>,
}

pub(crate) fn run(shell: &Shell, options: &Options) -> Result<()> {
    let only = options.only.as_deref().unwrap_or_default();
    let is_chosen =
        |case: &&Case| case.client.title().to_lowercase().contains(&only.to_lowercase());
    let cases: Vec<_> = CASES.iter().filter(is_chosen).collect();
    ensure!(!cases.is_empty(), "no client's name contains {only:?}");
    if let Some(modules) = &options.installed {
        return run_cases(modules, &cases);
    }
    setup::packages(shell, &[setup::DESKTOP, &["mousepad", "iproute2", "python3"]])?;
    let modules = install::clients(shell)?;
    let mut task = namespace::this_program(shell)?;
    task.args(["clients", &format!("--only={only}"), "--installed"]).arg(modules);
    ensure!(task.status()?.success(), "the clients did not all pass");
    Ok(())
}

fn run_cases(modules: &Path, cases: &[&Case]) -> Result<()> {
    namespace::ensure_only_loopback()?;
    let mut failures = 0;
    println!("| client | version | settings | the confirmation | result |\n|---|---|---|---|---|");
    for case in cases {
        let result = case.run(modules);
        println!(
            "| {} | {} | {} | {} | {} |",
            case.client.title(),
            case.client.package().version,
            case.settings.join(" "),
            case.confirmation.description(),
            if result.is_ok() { "passed" } else { "FAILED" }
        );
        if let Err(error) = result {
            eprintln!("{error:#}");
            failures += 1;
        }
    }
    ensure!(failures == 0, "{failures} of {} failed", cases.len());
    Ok(())
}
