//! The egui example, which is a workspace of its own.
//!
//! `cargo deny` leaves it out, because nothing of it is in what we release.

use anyhow::Result;
use xshell::{Shell, cmd};

/// The tests look for its programs where a plain `cargo build` would put them.
const PLACE: [&str; 4] =
    ["--manifest-path", "examples/egui/Cargo.toml", "--target-dir", "examples/egui/target"];

pub(crate) fn build(shell: &Shell) -> Result<()> {
    Ok(cmd!(shell, "cargo build --locked {PLACE...}").run()?)
}

/// `cargo clippy` would compile every dependency again, so Clippy takes the compiler's place in the
/// ordinary build. Cargo uses this wrapper only for the example's own code.
pub(crate) fn lint(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo fmt --check").args(&PLACE[..2]).run()?;
    let build = cmd!(shell, "cargo build --locked {PLACE...}");
    let clippy = [("RUSTC_WORKSPACE_WRAPPER", "clippy-driver"), ("CLIPPY_ARGS", "-Dwarnings")];
    Ok(build.envs(clippy).run()?)
}
