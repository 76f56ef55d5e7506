//! `cargo xtask fuzz`: runs each target in `fuzz/`, starting from its seeds.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::setup;

pub(crate) fn run(shell: &Shell, seconds: usize) -> Result<()> {
    let folder = setup::target(shell).join("tools/cargo-fuzz");
    let fuzz = folder.join("bin/cargo-fuzz");
    if !fuzz.exists() {
        cmd!(shell, "cargo install --locked --debug --root {folder} cargo-fuzz").run()?;
    }
    setup::packages(shell, &[&["g++"]])?;
    for target in cmd!(shell, "{fuzz} list").read()?.lines() {
        let corpus = shell.create_dir(folder.join("corpus").join(target))?;
        // The parsers have no unsafe code, and a sanitizer would need a nightly compiler.
        cmd!(shell, "{fuzz} run --sanitizer none --debug-assertions --codegen-units 16 --target-dir {folder}/build {target} {corpus} fuzz/seeds/{target} --")
            .args([&format!("-max_total_time={seconds}"), "-timeout=2", "-rss_limit_mb=512", "-verbosity=0", "-print_final_stats=1"])
            .run()?;
    }
    Ok(())
}
