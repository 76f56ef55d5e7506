//! Provides the standard library for another target. It comes from rustup, or is built here if
//! rustup cannot fetch it.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::setup;

/// Returns the flags that rustc needs to find the standard library for `target`.
pub(super) fn rust_flags(shell: &Shell, target: &str) -> Result<Vec<String>> {
    let version = cmd!(shell, "rustc --version").read()?;
    let version = version.split(' ').nth(1).context("rustc gives no version")?;
    let sysroot = setup::target(shell).join(format!("tools/sysroot-{version}"));
    let library = sysroot.join(format!("lib/rustlib/{target}/lib"));
    if !library.exists() {
        if cmd!(shell, "rustup target add {target}").quiet().ignore_stderr().run().is_ok() {
            return Ok(Vec::new());
        }
        println!(
            "rustup cannot add {target}, so its standard library is built from conda-forge's rust-src"
        );
        let work = shell.create_temp_dir()?;
        let built = work.path().join("built");
        build(shell, version, target, &work.path().join("source"), &built)?;
        shell.create_dir(&library)?;
        for file in shell.read_dir(&built)? {
            shell.copy_file(file, &library)?;
        }
    }
    Ok(vec![format!("--sysroot={}", sysroot.display())])
}

fn build(shell: &Shell, version: &str, target: &str, source: &Path, built: &Path) -> Result<()> {
    cmd!(shell, "micromamba create -qy --no-deps -p {source} -c conda-forge rust-src={version}")
        .run()?;
    let (library, output) = (source.join("lib/rustlib/src/rust/library"), source.join("target"));
    // A shared library would need the target's linker.
    let manifest = library.join("std/Cargo.toml");
    let text = shell.read_file(&manifest)?;
    let lines = text
        .lines()
        .map(|line| if line.starts_with("crate-type") { "crate-type = ['rlib']" } else { line });
    shell.remove_path(&manifest)?;
    shell.write_file(&manifest, lines.collect::<Vec<_>>().join("\n"))?;
    let _unstable = shell.push_env("RUSTC_BOOTSTRAP", "1");
    cmd!(shell, "cargo build -q --release --locked --features backtrace --target {target} --target-dir {output}")
        .arg("--manifest-path")
        .arg(library.join("sysroot/Cargo.toml"))
        .env("RUSTFLAGS", "-Zforce-unstable-if-unmarked -Cembed-bitcode=yes --cap-lints=allow")
        .run()?;
    shell.create_dir(built)?;
    for file in shell.read_dir(output.join(target).join("release/deps"))? {
        if file.extension().is_some_and(|kind| kind == "rlib" || kind == "rmeta") {
            shell.copy_file(file, built)?;
        }
    }
    // MinGW links these into every program.
    for name in ["rsbegin", "rsend"].into_iter().filter(|_| target.ends_with("windows-gnu")) {
        cmd!(
            shell,
            "rustc --target {target} --emit=obj -o {built}/{name}.o {library}/rtstartup/{name}.rs"
        )
        .run()?;
    }
    Ok(())
}
