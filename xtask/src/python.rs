//! `cargo xtask python`: lints the Python package, and tests it from its wheel in a new environment.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::setup;

#[derive(Default, clap::Args)]
pub(crate) struct Options {
    /// Only the tests whose names contain this, and no linters
    filter: Option<String>,
    /// The Python to test on. Default: the system's
    #[arg(long, value_name = "PROGRAM")]
    python: Option<PathBuf>,
}

pub(crate) const RUFF: &str = "ruff==0.17.8";
pub(crate) const MATURIN: &str = "maturin==1.17.0";
pub(crate) const UV: &str = "uv==0.13.15";
const PYTEST: [&str; 2] = ["pytest==9.2.0", "pytest-xdist==3.9.0"];
const TOOLS: &[&str] = &[RUFF, MATURIN, UV, "mypy==2.5.0", PYTEST[0], PYTEST[1]];

const GENERATED: &str = "python/a11y_desktop/_generated";
const TESTS: &[&str] =
    &["python/tests", "examples/gtk", "examples/qt", "examples/egui/test_egui.py"];

/// Stands in for Cargo when maturin builds the wheel. Maturin builds one package, whose
/// dependencies would get other features than the workspace's, and so would all be compiled again.
const WORKSPACE_CARGO: &str = r#"#!/bin/sh
[ "$1" = rustc ] && set -- build --locked --workspace --exclude xtask --bins --examples --message-format json-render-diagnostics
exec cargo "$@"
"#;

pub(crate) fn run(shell: &Shell, options: &Options) -> Result<()> {
    let tools = prepare(shell)?;
    if options.filter.is_none() {
        check_generated(shell, &tools)?;
        lint(shell, &tools)?;
    }
    let scratch = shell.create_temp_dir()?;
    let environment = install(shell, &tools, scratch.path(), options.python.as_deref())?;
    if options.filter.is_none() {
        check_manual_types(shell, &tools, &environment)?;
    }

    let tests: Vec<_> = TESTS.iter().map(|folder| shell.current_dir().join(folder)).collect();
    let filter = options.filter.iter().flat_map(|filter| ["-k", filter]);
    let _outside = shell.push_dir(scratch.path());
    let pytest = cmd!(shell, "{environment}/bin/pytest -q -n 2 -p no:cacheprovider {tests...}");
    Ok(pytest.args(filter).env_remove("PYTHONPATH").env_remove("A11Y_BINARY").run()?)
}

/// Installs and builds what the tests run, and returns the folder of the Python tools.
pub(crate) fn prepare(shell: &Shell) -> Result<PathBuf> {
    setup::packages(shell, &[setup::DESKTOP, setup::TOOLKITS, setup::TEST_APPS])?;
    let tools = setup::python(shell, "python-package", TOOLS)?.join("bin");
    cmd!(shell, "cargo build --locked --workspace --exclude xtask --bins --examples").run()?;
    crate::examples::build(shell)?;
    Ok(tools)
}

/// Makes a new environment in `scratch`, with pytest and the wheel, and returns its folder.
pub(crate) fn install(
    shell: &Shell,
    tools: &Path,
    scratch: &Path,
    python: Option<&Path>,
) -> Result<PathBuf> {
    let wheel = build_wheel(shell, tools, scratch)?;
    let environment = scratch.join("environment");
    let python = python.unwrap_or("/usr/bin/python3".as_ref());
    cmd!(shell, "{tools}/uv venv --quiet --python {python} {environment}").run()?;
    cmd!(shell, "{tools}/uv pip install --quiet --python {environment} {PYTEST...}").run()?;
    // With its cache, uv would keep a copy of every wheel that was ever tested.
    cmd!(shell, "{tools}/uv pip install --quiet --no-cache --python {environment} {wheel}")
        .run()?;
    Ok(environment)
}

/// Compares the generated modules with what the program that was just built says of itself.
fn check_generated(shell: &Shell, tools: &Path) -> Result<()> {
    let (scratch, program) = (shell.create_temp_dir()?, setup::target(shell).join("debug/a11y"));
    let fresh = scratch.path();
    cmd!(shell, "{tools}/python python/generate.py {program} {fresh}").run()?;
    cmd!(shell, "{tools}/ruff check --quiet --config ruff.toml --select I --fix {fresh}").run()?;
    cmd!(shell, "{tools}/ruff format --quiet --config ruff.toml {fresh}").run()?;
    for module in shell.read_dir(fresh)?.iter().filter(|path| path.is_file()) {
        let kept = Path::new(GENERATED).join(module.file_name().context("no name")?);
        let text = shell.read_file(module)?;
        if shell.var_os("A11Y_TEST_UPDATE").is_some() {
            shell.write_file(&kept, &text)?;
        }
        ensure!(
            shell.read_file(&kept).is_ok_and(|kept| kept == text),
            "{} is stale; run `cargo xtask python` with A11Y_TEST_UPDATE=1",
            kept.display()
        );
    }
    Ok(())
}

fn lint(shell: &Shell, tools: &Path) -> Result<()> {
    cmd!(shell, "{tools}/ruff check --quiet python").run()?;
    cmd!(shell, "{tools}/ruff format --quiet --check python").run()?;
    for platform in ["linux", "win32"] {
        let cache = setup::target(shell).join("mypy").join(platform);
        let options = ["--strict", "--python-version", "3.10", "--platform", platform];
        let sources = ["python/a11y_desktop", "python/generate.py"];
        cmd!(shell, "{tools}/mypy {options...} --cache-dir {cache} {sources...}").run()?;
    }
    Ok(())
}

/// Checks the manual's examples against the installed package, as a user's type checker would.
fn check_manual_types(shell: &Shell, tools: &Path, environment: &Path) -> Result<()> {
    let manual = shell.read_file("docs/python.md")?;
    let blocks = manual.split("```python\n").skip(1).filter_map(|rest| rest.split("```").next());
    let (examples, cache) =
        (environment.join("manual.py"), setup::target(shell).join("mypy/manual"));
    shell.write_file(&examples, blocks.collect::<String>())?;
    let python = environment.join("bin/python");
    let mypy =
        cmd!(shell, "{tools}/mypy --strict --cache-dir {cache} --python-executable {python}");
    Ok(mypy.arg(examples).run()?)
}

/// The wheel has the debug build of `a11y`, and is not compressed.
fn build_wheel(shell: &Shell, tools: &Path, folder: &Path) -> Result<PathBuf> {
    let (cargo, dist) = (folder.join("cargo"), folder.join("dist"));
    shell.write_file(&cargo, WORKSPACE_CARGO)?;
    std::fs::set_permissions(&cargo, std::fs::Permissions::from_mode(0o755))?;
    let options = ["--auditwheel", "skip", "--compression-method", "stored"];
    cmd!(shell, "{tools}/maturin build --quiet --locked {options...} --out {dist}")
        .env("CARGO", cargo)
        .run()?;
    shell.read_dir(dist)?.pop().context("maturin made no wheel")
}
