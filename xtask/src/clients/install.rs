//! Installs the clients from npm, without running any of their code.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::setup;

pub(super) struct Package {
    name: &'static str,
    pub(super) version: &'static str,
}

// Before raising a version, read what it does on the network by default, and turn that off in `client.rs`.
pub(super) const CODEX: Package = Package { name: "@openai/codex", version: "0.177.4" };
pub(super) const GEMINI: Package = Package { name: "@google/gemini-cli", version: "0.72.0" };
pub(super) const OPENCODE: Package = Package { name: "opencode-ai", version: "1.19.5" };

/// The oldest Node.js version that Gemini CLI runs on.
const MIN_NODE_VERSION: u32 = 20;

/// Installs the clients, and returns their `node_modules` folder.
pub(super) fn clients(shell: &Shell) -> Result<PathBuf> {
    node(shell)?;
    let wanted =
        [CODEX, GEMINI, OPENCODE].map(|package| format!("{}@{}", package.name, package.version));
    setup::node(shell, "clients", &wanted.each_ref().map(String::as_str))
}

/// Puts a newer Node.js on the shell's `PATH`, if the system's is missing or too old.
fn node(shell: &Shell) -> Result<()> {
    let is_recent = || {
        let version = cmd!(shell, "node --version").quiet().read().unwrap_or_default();
        let major = version.trim_start_matches('v').split('.').next();
        major.and_then(|major| major.parse().ok()) >= Some(MIN_NODE_VERSION)
    };
    if is_recent() {
        return Ok(());
    }
    let folder = setup::target(shell).join("tools/nodejs");
    let path = shell.var_os("PATH").unwrap_or_default();
    let folders = [folder.join("bin")].into_iter().chain(std::env::split_paths(&path));
    shell.set_var("PATH", std::env::join_paths(folders)?);
    if !is_recent() {
        println!("Installing Node.js into {}", folder.display());
        let installed = cmd!(shell, "micromamba create -qy -p {folder} -c conda-forge nodejs=22");
        ensure!(
            installed.run().is_ok(),
            "install Node.js {MIN_NODE_VERSION} or later, or micromamba"
        );
    }
    Ok(())
}
