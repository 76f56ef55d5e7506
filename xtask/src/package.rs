//! `cargo xtask package`: tests each way to install a11y, from outside the checkout and using only
//! committed files.

use std::path::{Path, PathBuf};

use a11y_tests::{Job, Mcp, TestDesktop};
use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::setup;

const PYTHON_TOOLS: &[&str] = &[crate::python::MATURIN, crate::python::UV];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Starts a server with `command`, has it save a letter in Mousepad, and checks the file.
fn try_server(what: &str, command: &[&str]) -> Result<()> {
    let desk = TestDesktop::start();
    let mut mcp = Mcp::start(desk.command(command[0]).args(&command[1..]).arg("mcp"));
    Job::Mousepad.run(&desk, &mut mcp);
    ensure!(mcp.close().success(), "{what} does not end cleanly");
    println!("ok: {what} saves a letter in Mousepad");
    Ok(())
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().context("the path is not UTF-8")
}

fn with_extension(shell: &Shell, folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let all = shell.read_dir(folder)?.into_iter();
    Ok(all.filter(|path| path.extension().is_some_and(|own| own == extension)).collect())
}

/// Unpacks the crates as a registry would hold them into `crates`, and patches crates.io to use
/// them for builds in that folder.
fn unpack_crates(shell: &Shell, crates: &Path) -> Result<()> {
    let packaged = setup::target(shell).join("package");
    shell.remove_path(&packaged)?;
    let private = ["a11y-conformance", "a11y-fake", "a11y-tests", "a11y-win32-fixture", "xtask"];
    let excludes = private.iter().flat_map(|name| ["--exclude", name]);
    cmd!(shell, "cargo package --quiet --locked --no-verify --workspace {excludes...}").run()?;
    let mut patches = "[patch.crates-io]\n".to_owned();
    for archive in with_extension(shell, &packaged, "crate")? {
        cmd!(shell, "tar -xf {archive} -C {crates}").quiet().run()?;
        let folder = archive.file_stem().and_then(|stem| stem.to_str()).context("no name")?;
        let name = folder.trim_end_matches(&format!("-{VERSION}"));
        patches += &format!("{name}.path = {:?}\n", crates.join(folder));
    }
    Ok(shell.write_file(crates.join(".cargo/config.toml"), patches)?)
}

fn try_library(shell: &Shell, crates: &Path) -> Result<()> {
    let readme = shell.read_file("README.md")?;
    let example = readme.split("```rust\n").nth(1).and_then(|rest| rest.split("```").next());
    let manifest = format!(
        "[package]\nname = \"reader\"\nedition = \"2024\"\n[dependencies]\na11y-desktop = \"{VERSION}\"\n"
    );
    let (lock, _inside) =
        (shell.read_file("Cargo.lock")?, shell.push_dir(shell.create_dir(crates.join("reader"))?));
    shell.write_file("src/main.rs", example.context("the README has no Rust")?)?;
    shell.write_file("Cargo.toml", manifest)?;
    shell.write_file("Cargo.lock", lock)?;
    cmd!(shell, "cargo build --quiet").run()?;
    let desk = TestDesktop::start();
    let app = desk.python("contacts.py", &[]);
    ensure!(
        desk.command(setup::target(shell).join("debug/reader")).status()?.success(),
        "the example failed"
    );
    app.logs("name Zoë");
    println!("ok: the README's example, in a crate of its own");
    Ok(())
}

fn try_npm(shell: &Shell, program: &Path, scratch: &Path, dist: &Path) -> Result<()> {
    let (package, machine) = (
        scratch.join("npm"),
        cmd!(shell, "node -p").arg("process.platform + '-' + process.arch").read()?,
    );
    cmd!(shell, "cp -r packaging/npm {package}").run()?;
    shell.copy_file("LICENSE", &package)?;
    shell.copy_file("README.md", &package)?;
    shell.copy_file(program, shell.create_dir(package.join("bin").join(machine))?)?;
    cmd!(shell, "npm pack --silent {package} --pack-destination {dist}").run()?;
    let archive = dist.join(format!("a11y-desktop-{VERSION}.tgz"));
    try_server("npx", &["npx", "--yes", "--offline", "--package", text(&archive)?, "a11y"])
}

/// Has `python` save a letter in Mousepad through the package that is installed in `folder`.
fn try_python(shell: &Shell, what: &str, python: Cmd, folder: &Path) -> Result<()> {
    let scratch = shell.create_temp_dir()?;
    let (script, letter) = (scratch.path().join("letter.py"), scratch.path().join("letter.txt"));
    shell.copy_file("tests/fixtures/python_letter.py", &script)?;
    let program = python.args([&script, &letter]).env_remove("A11Y_BINARY").read()?;
    ensure!(Path::new(&program).starts_with(folder.canonicalize()?), "{what} ran {program}");
    ensure!(shell.read_file(letter)? == "Dear Ada,", "{what} saved another text");
    println!("ok: Python saves a letter in Mousepad, after {what}");
    Ok(())
}

/// Installs the Python package in each way that puts its program in another place. No environment
/// is activated.
fn try_wheel(shell: &Shell, tools: &Path, wheel: &Path, url: &str, scratch: &Path) -> Result<()> {
    let (pip, uv) = (tools.join("bin/pip"), tools.join("bin/uv"));
    let system_python = || cmd!(shell, "/usr/bin/python3");
    for (name, source) in [("file", text(wheel)?), ("git", &format!("git+{url}"))] {
        let folder = scratch.join(name);
        system_python().args(["-m", "venv"]).arg(&folder).run()?;
        cmd!(shell, "{folder}/bin/pip install --quiet {source}").run()?;
        let python = cmd!(shell, "{folder}/bin/python");
        try_python(shell, &format!("pip install from {name}"), python, &folder)?;
    }

    let folder = scratch.join("user");
    cmd!(shell, "{pip} install --quiet --user {wheel}").env("PYTHONUSERBASE", &folder).run()?;
    let python = system_python().env("PYTHONUSERBASE", &folder);
    try_python(shell, "pip install --user", python, &folder)?;

    let folder = scratch.join("target");
    cmd!(shell, "{pip} install --quiet --target {folder} {wheel}").run()?;
    try_python(shell, "pip install --target", system_python().env("PYTHONPATH", &folder), &folder)?;

    let folder = scratch.join("uv");
    cmd!(shell, "{uv} venv --quiet --python /usr/bin/python3 {folder}").run()?;
    cmd!(shell, "{uv} pip install --quiet --no-cache --python {folder} {wheel}").run()?;
    try_python(shell, "uv pip install", cmd!(shell, "{folder}/bin/python"), &folder)
}

/// Builds the source distribution, and installs the package from it.
fn try_sdist(shell: &Shell, tools: &Path, scratch: &Path, dist: &Path) -> Result<()> {
    cmd!(shell, "{tools}/bin/maturin sdist --out {dist}").run()?;
    let (archive, folder) =
        (dist.join(format!("a11y_desktop-{VERSION}.tar.gz")), scratch.join("sdist"));
    cmd!(shell, "/usr/bin/python3 -m venv {folder}").run()?;
    cmd!(shell, "{folder}/bin/pip install --quiet --no-cache-dir {archive}").run()?;
    try_python(shell, "pip install from the sdist", cmd!(shell, "{folder}/bin/python"), &folder)
}

pub(crate) fn run(shell: &Shell) -> Result<()> {
    setup::packages(
        shell,
        &[setup::DESKTOP, &["mousepad", "python3-gi", "gir1.2-gtk-3.0", "python3-venv"]],
    )?;
    setup::npm(shell)?;
    let (python, target) = (setup::python(shell, "packaging", PYTHON_TOOLS)?, setup::target(shell));
    let (scratch, dist) = (tempfile::tempdir()?, target.join("dist"));
    let (scratch, url) = (scratch.path(), format!("file://{}", shell.current_dir().display()));
    let program = scratch.join("bin/a11y");
    // Sharing one target folder and one profile means that the dependencies are built only once.
    shell.set_var("CARGO_TARGET_DIR", &target);
    shell.set_var("CARGO_PROFILE_RELEASE_LTO", "thin");
    shell.set_var("CARGO_PROFILE_RELEASE_STRIP", "true");

    shell.remove_path(&dist)?;
    cmd!(shell, "{python}/bin/maturin build --quiet --release --locked --out {dist}").run()?;
    let wheel = with_extension(shell, &dist, "whl")?.pop().context("maturin made no wheel")?;
    let uvx = python.join("bin/uvx");
    try_server(
        "uvx",
        &[
            text(&uvx)?,
            "--offline",
            "--python",
            "/usr/bin/python3",
            "--from",
            text(&wheel)?,
            "a11y",
        ],
    )?;
    try_npm(shell, &target.join("release/a11y"), scratch, &dist)?;
    try_wheel(shell, &python, &wheel, &url, scratch)?;
    try_sdist(shell, &python, scratch, &dist)?;

    let crates = shell.create_dir(scratch.join("crates"))?;
    unpack_crates(shell, &crates)?;
    try_library(shell, &crates)?;
    let _inside = shell.push_dir(crates.join(format!("a11y-cli-{VERSION}")));
    // This points the lock file at the unpacked crates, and keeps every other version.
    cmd!(shell, "cargo metadata --quiet --format-version 1").ignore_stdout().run()?;
    cmd!(shell, "cargo install --quiet --locked --root {scratch} --path .").run()?;
    try_server("cargo install from the packaged crates", &[text(&program)?])?;

    let _outside = shell.push_dir(scratch);
    cmd!(shell, "cargo install --quiet --locked --force --root {scratch} --git {url} a11y-cli")
        .run()?;
    try_server("cargo install from git", &[text(&program)?])?;
    println!("The wheel, the sdist and the npm package are in {}", dist.display());
    Ok(())
}
