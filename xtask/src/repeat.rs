//! `cargo xtask repeat`: runs the pytest suite of real apps many times, and measures a test's fixed
//! cost.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use a11y_tests::{App, TestDesktop, root};
use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::python;

const SUITE: &str = "python/tests/apps";
const X_SOCKETS: &str = "/tmp/.X11-unix";
const STARTS: usize = 11;
const START_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) fn run(shell: &Shell, times: usize) -> Result<()> {
    let scratch = shell.create_temp_dir()?;
    let tools = python::prepare(shell)?;
    let pytest = python::install(shell, &tools, scratch.path(), None)?.join("bin/pytest");
    let suite = root().join(SUITE);
    shell.set_var("PYTHONPATH", "");
    shell.set_var("A11Y_BINARY", "");
    let results = crate::setup::target(shell).join("a11y-results");
    let mut failures = 0;
    println!("| run | result | left behind | load |\n|--:|---|---|--:|");
    for number in 1..=times {
        // Every process of the run inherits this, and every private desktop has its folder in it.
        let temporary = shell.create_dir(scratch.path().join(number.to_string()))?;
        let earlier_sockets = dead_x_sockets();
        let output = cmd!(shell, "{pytest} -q -n 2 -p no:cacheprovider {suite}")
            .arg(format!("--basetemp={}/tests", scratch.path().display()))
            .arg(format!("--a11y-output={}/{number}", results.display()))
            .env("TMPDIR", &temporary)
            .ignore_status()
            .output()?;
        let mut left = processes_with(&format!("TMPDIR={}", temporary.display()));
        left.extend(shell.read_dir(&temporary)?);
        left.extend(dead_x_sockets().difference(&earlier_sockets).cloned());
        let report = String::from_utf8_lossy(&output.stdout);
        let summary = report.lines().last().unwrap_or_default();
        println!("| {number} | {summary} | {left:?} | {} |", load()?);
        if !output.status.success() {
            println!("{report}{}", String::from_utf8_lossy(&output.stderr));
        }
        failures += usize::from(!output.status.success() || !left.is_empty());
    }
    print_fixed_cost(shell, &pytest, scratch.path())?;
    ensure!(failures == 0, "{failures} of {times} runs failed, or left something behind");
    Ok(())
}

fn entries(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn processes_with(variable: &str) -> Vec<PathBuf> {
    let has_it = |process: &PathBuf| {
        let all = fs::read(process.join("environ")).unwrap_or_default();
        all.split(|&byte| byte == 0).any(|own| own == variable.as_bytes())
    };
    entries("/proc").filter(has_it).collect()
}

/// The sockets that no X server listens on. They are the only files outside a desktop's folder.
fn dead_x_sockets() -> BTreeSet<PathBuf> {
    let sockets: Vec<_> = entries(X_SOCKETS).collect();
    let open = fs::read_to_string("/proc/net/unix").unwrap_or_default();
    let is_open = |path: &Path| open.lines().any(|line| line.ends_with(&*path.to_string_lossy()));
    sockets.into_iter().filter(|socket| !is_open(socket) && socket.exists()).collect()
}

fn load() -> Result<String> {
    let averages = fs::read_to_string("/proc/loadavg")?;
    Ok(averages.split(' ').next().unwrap_or_default().to_owned())
}

fn median(mut seconds: Vec<f64>) -> Result<f64> {
    seconds.sort_by(f64::total_cmp);
    seconds.get(seconds.len() / 2).copied().context("nothing was timed")
}

/// The time until the X server lists the app's window, on a desktop that is running already.
fn own_start() -> Result<f64> {
    let desk = TestDesktop::start();
    let mut command = desk.command("/usr/bin/python3");
    let started = Instant::now();
    let _app = App::start(command.arg(root().join("examples/qt/expenses.py")));
    while desk.window_count() == 0 {
        ensure!(started.elapsed() < START_TIMEOUT, "the app showed no window");
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(started.elapsed().as_secs_f64())
}

fn print_fixed_cost(shell: &Shell, pytest: &Path, scratch: &Path) -> Result<()> {
    let own = median((0..STARTS).map(|_| own_start()).collect::<Result<_>>()?)?;
    let (tests, report) = (root().join(SUITE).join("fixed_cost.py"), scratch.join("junit.xml"));
    println!("\n| desktop for each | test, s | the app's own start, s | difference, s | load |");
    println!("|---|--:|--:|--:|--:|");
    for scope in ["test", "worker"] {
        cmd!(
            shell,
            "{pytest} -p no:cacheprovider --a11y-scope={scope} --junit-xml={report} {tests}"
        )
        .read()?;
        // A test's time in the report includes its set-up and its teardown.
        let time = |case: &str| case.split_once(" time=\"")?.1.split('"').next()?.parse().ok();
        let cases = shell.read_file(&report)?;
        let test = median(cases.split("<testcase ").skip(1).filter_map(time).collect())?;
        println!("| {scope} | {test:.2} | {own:.2} | {:.2} | {} |", test - own, load()?);
    }
    Ok(())
}
