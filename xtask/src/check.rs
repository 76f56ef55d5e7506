//! `cargo xtask test`: all that CI runs.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::setup;

const PYTHON_TOOLS: &[&str] = &["mcp==2.4.1", "ruff==0.17.8"];

const NODE_TOOLS: &[&str] =
    &["eslint@9.39.1", "@eslint/js@9.39.1", "typescript@5.9.3", "@types/node@20.19.24"];

/// Those that run inside GNOME Shell and KWin, and npm's launcher.
fn lint_scripts(shell: &Shell) -> Result<()> {
    let modules = setup::node(shell, NODE_TOOLS)?;
    for folder in ["crates/a11y-wayland/scripts", "packaging/npm"] {
        let _inside = shell.push_dir(folder);
        cmd!(shell, "{modules}/.bin/eslint .").env("NODE_PATH", &modules).run()?;
        cmd!(shell, "{modules}/.bin/tsc --typeRoots {modules}/@types").run()?;
    }
    Ok(())
}

pub(crate) fn lint(shell: &Shell) -> Result<()> {
    setup::packages(shell, &[&["python3-venv", "rubocop"]])?;
    let python = setup::python(shell, "python", PYTHON_TOOLS)?;
    let (deny, actionlint) = (setup::cargo_deny(shell)?, setup::actionlint(shell)?);
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "{actionlint}").run()?;
    cmd!(shell, "{python}/bin/ruff check --quiet").run()?;
    cmd!(shell, "{python}/bin/ruff format --quiet --check tests").run()?;
    lint_scripts(shell)?;
    cmd!(shell, "rubocop --lint --format quiet --disable-pending-cops packaging/a11y.rb").run()?;
    cmd!(shell, "{deny} --locked check licenses bans sources").run()?;
    cmd!(shell, "cargo clippy --locked --workspace --all-targets -- -D warnings").run()?;
    crate::api::check(shell)
}

pub(crate) fn run(shell: &Shell, filter: Option<&str>) -> Result<()> {
    setup::packages(shell, &[setup::DESKTOP, setup::TEST_APPS])?;
    setup::browser(shell)?;
    let python = setup::python(shell, "python", PYTHON_TOOLS)?;
    if filter.is_none() {
        lint(shell)?;
    }
    // Not xtask itself, which is running.
    cmd!(shell, "cargo build --locked --workspace --exclude xtask --bins --examples").run()?;
    shell.set_var("A11Y_TEST_BINARIES", setup::target(shell).join("debug"));
    shell.set_var("A11Y_TEST_PYTHON", python.join("bin/python"));
    cmd!(shell, "cargo test --locked --workspace --exclude xtask --no-fail-fast {filter...}")
        .run()?;
    if filter.is_none() { crate::cross::run(shell) } else { Ok(()) }
}
