//! `cargo xtask cross`: lints the macOS and Windows builds, links the macOS one, and tests the
//! Windows one under Wine.

mod link;
mod toolchain;
mod wine;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::setup;
use wine::Wine;

const WINDOWS: &str = "x86_64-pc-windows-gnu";
const MACOS: &str = "aarch64-apple-darwin";

#[derive(Default, clap::Args)]
pub(crate) struct Options {
    /// Build and lint everything, and run no test
    #[arg(long)]
    no_run: bool,
}

pub(crate) fn run(shell: &Shell, options: &Options) -> Result<()> {
    macos(shell)?;
    windows(shell, options)
}

/// Compiles at the lowest priority during `tests`, which mostly wait for apps. [`run`] reports any error.
pub(crate) fn compile_during<T>(shell: &Shell, tests: impl FnOnce() -> Result<T>) -> Result<T> {
    let (other, xtask) = (shell.clone(), std::env::current_exe()?);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let compile = cmd!(other, "nice -n 19 {xtask} cross --no-run").quiet();
            _ = compile.ignore_stdout().ignore_stderr().run();
        });
        tests()
    })
}

pub(crate) fn install(shell: &Shell) -> Result<Wine> {
    setup::packages(shell, &[setup::DESKTOP, &["gcc-mingw-w64-x86-64-win32", "ffmpeg"]])?;
    Wine::set_up(shell)
}

/// Nothing here can run the binary. The back end's logic is tested on Linux with everything else.
fn macos(shell: &Shell) -> Result<()> {
    let flags =
        format!("--config=target.{MACOS}.rustflags = {:?}", toolchain::rust_flags(shell, MACOS)?);
    let clippy = cmd!(shell, "cargo clippy --locked --target {MACOS} {flags} --workspace");
    clippy.args(["--all-targets", "--", "-D", "warnings"]).run()?;
    link::run(shell)
}

fn windows(shell: &Shell, options: &Options) -> Result<()> {
    let (wine, flags) = (install(shell)?, toolchain::rust_flags(shell, WINDOWS)?);
    let settings = [
        "linker = 'x86_64-w64-mingw32-gcc'".to_owned(),
        format!("rustflags = {flags:?}"),
        format!("runner = [{:?}]", wine.runner),
    ];
    let settings = settings.map(|setting| format!("--config=target.{WINDOWS}.{setting}"));
    let cargo = |task: &str| {
        cmd!(shell, "cargo {task} --locked --workspace --target {WINDOWS}").args(&settings)
    };
    cargo("clippy").args(["--all-targets", "--", "-D", "warnings"]).run()?;
    // The engine's own tests do not depend on the OS, and run on Linux.
    let unit_tests = || cargo("test").args(["--lib", "--test", "uia"]).env_remove("DISPLAY");
    unit_tests().arg("--no-run").run()?;
    // Including the examples keeps the dependencies' features the same as in the previous build.
    cargo("build").args(["--bins", "--examples"]).run()?;
    if options.no_run {
        return Ok(());
    }
    wine.serve(shell, &unit_tests())?;
    let tests = cmd!(shell, "cargo test --locked --workspace --exclude xtask --test wine")
        .env("A11Y_TEST_WINE", &wine.runner)
        .env("A11Y_TEST_WINDOWS_BINARIES", setup::target(shell).join(WINDOWS).join("debug"));
    wine.serve(shell, &tests)
}
