//! `cargo xtask test`: everything that CI runs.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::system::{Release, System};
use crate::{components, examples, setup};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only the tests whose names contain this, and no linters
    filter: Option<String>,
    /// Only the tests that need no desktop and a few that do, and no linters
    #[arg(long, conflicts_with_all = ["filter", "on"])]
    quick: bool,
    /// Only the tests of toolkits, apps and compositors, on this Debian release
    #[arg(long)]
    on: Option<Release>,
    /// Only the tests of GTK 4, on the version that Ubuntu 24.04 has. It needs micromamba
    #[arg(long = "gtk-4-14", conflicts_with_all = ["quick", "on"])]
    gtk_4_14: bool,
}

/// The end-to-end tests whose outcome depends on the versions of toolkits, apps and compositors.
const TOOLKIT_TESTS: &[&str] = &[
    "committing::",
    "current::",
    "forms::",
    "generated::",
    "gestures::",
    "guides::",
    "jobs::",
    "keyboard::",
    "menus::",
    "office::",
    "real_apps::",
    "secrets::no_route",
    "tables::",
    "viewer::",
    "wayland::",
];

/// The toolkit tests that every run repeats on Debian 13. Its browsers are the same as Debian 12's,
/// so they are skipped.
const DEBIAN_13_TESTS: &[&str] = &[
    "committing::qt",
    "current::",
    "dump::a_form_replays_without_its_password::gtk4",
    "dump::a_table_and_an_open_menu_replay::gtk4",
    "forms::",
    "generated::replies_are_true_of_apps_that_change::gtk4",
    "keyboard::chords",
    "menus::",
    "office::",
    "pdf::",
    "qt_views::",
    "secrets::no_route",
    "swing::controls",
    "tables::",
    "--skip=chromium",
];

/// The tests of a quick run. Without [`NOT_QUICK`], they cover forms and menus in GTK 4 and Qt 6,
/// and the protocol.
const QUICK: &[&str] = &["forms::", "menus::", "protocol::"];
const NOT_QUICK: &[&str] = &["::chromium", "::qt5", "::gtk3"];

const BUILD_TESTS: &str = "test --locked --workspace --exclude xtask --no-run";
const CLIPPY: &str = "clippy --locked --workspace --all-targets -- -D warnings";

const PYTHON_TOOLS: &[&str] = &["mcp==2.4.1", crate::python::RUFF];

const NODE_TOOLS: &[&str] =
    &["eslint@9.39.1", "@eslint/js@9.39.1", "typescript@5.9.3", "@types/node@20.19.24"];

/// Lints the scripts that run inside GNOME Shell and KWin, the viewer, the npm launcher and the test page.
fn lint_scripts(shell: &Shell) -> Result<()> {
    let modules = setup::node(shell, "node", NODE_TOOLS)?;
    for folder in ["crates/a11y-http/page", "crates/a11y-wayland/scripts", "packaging/npm"] {
        let _inside = shell.push_dir(folder);
        cmd!(shell, "{modules}/.bin/eslint .").env("NODE_PATH", &modules).run()?;
        cmd!(shell, "{modules}/.bin/tsc --typeRoots {modules}/@types").run()?;
    }
    let _inside = shell.push_dir(components::SOURCE);
    Ok(cmd!(shell, "{modules}/.bin/eslint .").env("NODE_PATH", &modules).run()?)
}

pub(crate) fn lint(shell: &Shell) -> Result<()> {
    setup::packages(shell, &[&["python3-venv", "rubocop"]])?;
    let python = setup::python(shell, "python", PYTHON_TOOLS)?;
    let (deny, actionlint) = (setup::cargo_deny(shell)?, setup::actionlint(shell)?);
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "{actionlint}").run()?;
    cmd!(shell, "{actionlint} examples/workflow.yml").run()?;
    cmd!(shell, "{python}/bin/ruff check --quiet").run()?;
    cmd!(shell, "{python}/bin/ruff format --quiet --check tests examples").run()?;
    lint_scripts(shell)?;
    cmd!(shell, "rubocop --lint --format quiet --disable-pending-cops packaging/a11y.rb").run()?;
    cmd!(shell, "{deny} --locked check licenses bans sources").run()?;
    cmd!(shell, "cargo").args(CLIPPY.split(' ')).run()?;
    examples::lint(shell)?;
    crate::container::lint(shell)?;
    crate::api::check(shell)
}

pub(crate) fn run(shell: &Shell, options: &Options) -> Result<()> {
    let filter = options.filter.as_deref();
    if let Some(release) = options.on {
        let filters = filter.as_ref().map_or(TOOLKIT_TESTS, std::slice::from_ref);
        if filter.is_some() {
            components::build(shell)?;
        }
        return run_on(shell, release, &[setup::TEST_APPS, &["chromium"]].concat(), filters);
    }
    if options.gtk_4_14 {
        return run_on_gtk_4_14(shell, filter);
    }
    let is_full_run = filter.is_none() && !options.quick;
    let is_current = Release::of_host(shell) >= Some(Release::Debian13);
    let repeats_on_current = is_full_run && !is_current && setup::has_apt(shell);
    let tasks = if is_full_run { &[BUILD_TESTS, CLIPPY][..] } else { &[BUILD_TESTS] };
    let python = while_compiling(shell, tasks, || {
        let current = if is_current { setup::CURRENT_APPS } else { &[] };
        setup::packages(shell, &[setup::DESKTOP, setup::TOOLKITS, setup::TEST_APPS, current])?;
        setup::browser(shell)?;
        if !options.quick {
            components::build(shell)?;
            examples::build(shell)?;
        }
        if repeats_on_current {
            install_on(shell, Release::Debian13, &[])?;
        }
        if is_full_run {
            crate::cross::install(shell)?;
        }
        setup::python(shell, "python", PYTHON_TOOLS)
    })?;
    if is_full_run {
        lint(shell)?;
    }
    shell.set_var("A11Y_TEST_BINARIES", build_binaries(shell)?);
    shell.set_var("A11Y_TEST_PYTHON", python.join("bin/python"));
    shell.set_var("A11Y_TEST_SCHEMAS", setup::mcp_schemas(shell)?);
    let test = || cmd!(shell, "cargo test --locked --workspace --exclude xtask");
    if options.quick {
        let skip =
            |names: &[&str]| names.iter().map(|name| format!("--skip={name}")).collect::<Vec<_>>();
        for executable in test_executables(shell)? {
            if executable.folder.ends_with("examples/rust") {
                continue;
            }
            let is_e2e = executable.name == "e2e";
            let filters = if is_e2e {
                [QUICK.iter().map(|&name| name.into()).collect(), skip(NOT_QUICK)].concat()
            } else {
                Vec::new()
            };
            let _inside = shell.push_dir(&executable.folder);
            shell.cmd(&executable.path).arg("--quiet").args(filters).run()?;
        }
        return Ok(());
    }
    if is_full_run {
        // The run stops at the first target that fails, so that its messages end the log.
        crate::cross::compile_during(shell, || Ok(test().run()?))?;
        // These are the only tests in xtask, whose running binary must not be built again.
        cmd!(shell, "cargo test --locked --workspace --lib --quiet recordings::").run()?;
        crate::python::run(shell, &crate::python::Options::default())?;
    } else {
        test().arg("--no-fail-fast").args(filter).run()?;
    }
    if is_current {
        // These tests are ignored by default, because older releases lack their apps or have other
        // versions.
        shell.cmd(e2e(shell)?).arg("--ignored").args(filter).run()?;
    } else if repeats_on_current {
        run_on(shell, Release::Debian13, &[], DEBIAN_13_TESTS)?;
    }
    if is_full_run { crate::cross::run(shell, &Default::default()) } else { Ok(()) }
}

/// Runs the Cargo `tasks` in the background during `install`, which leaves the processor mostly
/// idle. Cargo's output is suppressed so that it cannot hide sudo's prompt. Each task is repeated
/// later, and reports any error then.
fn while_compiling<T>(
    shell: &Shell,
    tasks: &[&str],
    install: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let other = shell.clone();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            for task in tasks {
                _ = other.cmd("cargo").args(task.split(' ')).quiet().ignore_stderr().run();
            }
        });
        install()
    })
}

/// Builds the binaries and returns their folder. xtask is excluded because it is running.
fn build_binaries(shell: &Shell) -> Result<PathBuf> {
    cmd!(shell, "cargo build --locked --workspace --exclude xtask --bins --examples").run()?;
    Ok(setup::target(shell).join("debug"))
}

struct TestExecutable {
    name: String,
    path: PathBuf,
    /// The package's folder, where Cargo would run the test.
    folder: PathBuf,
}

fn test_executables(shell: &Shell) -> Result<Vec<TestExecutable>> {
    let build = cmd!(shell, "cargo").args(BUILD_TESTS.split(' '));
    let build = build.arg("--message-format=json-render-diagnostics");
    let messages = build.read()?;
    let messages =
        messages.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let executable = |message: serde_json::Value| {
        Some(TestExecutable {
            name: message["target"]["name"].as_str()?.to_owned(),
            path: message["executable"].as_str()?.into(),
            folder: PathBuf::from(message["manifest_path"].as_str()?).parent()?.into(),
        })
    };
    Ok(messages
        .filter(|message| message["profile"]["test"] == true)
        .filter_map(executable)
        .collect())
}

fn e2e(shell: &Shell) -> Result<PathBuf> {
    let found = test_executables(shell)?.into_iter().find(|executable| executable.name == "e2e");
    Ok(found.context("the end-to-end tests were not built")?.path)
}

fn install_on<'a>(shell: &'a Shell, release: Release, packages: &[&str]) -> Result<System<'a>> {
    let system = System::of(shell, release)?;
    let current = if release >= Release::Debian13 { setup::CURRENT_APPS } else { &[] };
    system.install(&[setup::DESKTOP, setup::TOOLKITS, packages, current])?;
    Ok(system)
}

fn run_on(shell: &Shell, release: Release, packages: &[&str], filters: &[&str]) -> Result<()> {
    let system = install_on(shell, release, packages)?;
    let is_current = release >= Release::Debian13;
    let (binaries, tests) = (build_binaries(shell)?, e2e(shell)?);
    println!("Running tests on {}", release.title());
    let run = system.command(&[("A11Y_TEST_BINARIES", binaries.as_ref())], tests);
    Ok(run.args(is_current.then_some("--include-ignored")).args(filters).run()?)
}

/// No Debian release has GTK 4.14, so conda-forge's libraries replace the system's.
fn run_on_gtk_4_14(shell: &Shell, filter: Option<&str>) -> Result<()> {
    setup::packages(shell, &[setup::DESKTOP, setup::TOOLKITS, setup::TEST_APPS])?;
    let folder = setup::target(shell).join("tools/gtk-4.14");
    if !folder.join("lib/libgtk-4.so.1").exists() {
        // A later GLib lacks functions that Debian 12's Python bindings call.
        let packages = ["gtk4=4.14", "libglib=2.82", "libgirepository"];
        cmd!(shell, "micromamba create -qy -p {folder} -c conda-forge {packages...}").run()?;
    }
    let binaries = build_binaries(shell)?;
    // conda-forge's build has no Wayland back end.
    let tests = shell.cmd(e2e(shell)?).args([filter.unwrap_or("gtk4"), "--skip=wayland::"]);
    Ok(tests
        .env("A11Y_TEST_BINARIES", binaries)
        .env("A11Y_TEST_LIBRARIES", folder.join("lib"))
        .run()?)
}
