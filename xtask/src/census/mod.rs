//! `cargo xtask census`: measures how much of what real apps show appears in `tree`.

mod apps;
mod report;
mod visit;
mod witness;

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::setup;
use crate::system::{Release, System};
use apps::APPS;
use visit::Count;

const PAGE: &str = "docs/census.md";
const RESULTS_HEADING: &str = "## Results\n\n";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only on this Debian release
    #[arg(long)]
    on: Option<Release>,
    /// Only the apps whose commands contain one of these. Their counts replace those of the last run
    only: Vec<String>,
    /// Visit the apps of these packages on this system, and add their counts to the release's
    #[arg(long, hide = true, value_delimiter = ',')]
    inside: Vec<String>,
}

fn results(shell: &Shell, release: Release) -> PathBuf {
    setup::target(shell).join(format!("census/{}.json", release.suite()))
}

fn counts(shell: &Shell, release: Release) -> Result<Vec<Count>> {
    match shell.read_file(results(shell, release)) {
        Ok(text) => Ok(serde_json::from_str(&text)?),
        Err(_) => Ok(Vec::new()),
    }
}

pub(crate) fn run(shell: &Shell, options: &Options) -> Result<()> {
    if let Some(release) = options.on.filter(|_| !options.inside.is_empty()) {
        return visit_all(shell, release, options);
    }
    cmd!(shell, "cargo build --locked --workspace --exclude xtask --bins --examples").run()?;
    build_egui_demo(shell)?;
    let packages: Vec<_> =
        APPS.iter().map(|app| app.package).chain(apps::SUPPORT.iter().copied()).collect();
    let mut shortfalls = Vec::new();
    for release in options.on.map_or(Release::ALL.to_vec(), |release| vec![release]) {
        let system = System::of(shell, release)?;
        let packages = system.available(&packages)?;
        system.install(&[setup::DESKTOP, &packages])?;
        let target = setup::target(shell);
        let inside =
            system.command(&[("CARGO_TARGET_DIR", target.as_ref())], std::env::current_exe()?);
        let name =
            clap::ValueEnum::to_possible_value(&release).context("every release has a name")?;
        inside
            .args(["census", "--on", name.get_name(), "--inside", &packages.join(",")])
            .args(&options.only)
            .run()?;
        let short = report::shortfalls(&counts(shell, release)?);
        shortfalls.extend(short.into_iter().map(|what| format!("{what} on {}", release.title())));
    }
    write_page(shell)?;
    ensure!(shortfalls.is_empty(), "below the floor: {}", shortfalls.join(", "));
    Ok(())
}

fn egui_folder(shell: &Shell) -> PathBuf {
    setup::target(shell).join("tools/egui")
}

fn build_egui_demo(shell: &Shell) -> Result<()> {
    let folder = egui_folder(shell);
    for (name, contents) in [("Cargo.toml", apps::EGUI_MANIFEST), ("src/main.rs", apps::EGUI_MAIN)]
    {
        if shell.read_file(folder.join(name)).ok().as_deref() != Some(contents) {
            shell.write_file(folder.join(name), contents)?;
        }
    }
    Ok(cmd!(shell, "cargo build --manifest-path {folder}/Cargo.toml --target-dir {folder}")
        .run()?)
}

fn visit_all(shell: &Shell, release: Release, options: &Options) -> Result<()> {
    a11y_tests::use_binaries(setup::target(shell).join("debug"));
    let egui = egui_folder(shell).join("debug/egui-demo").display().to_string();
    let packaged =
        APPS.iter().filter(|app| options.inside.iter().any(|package| package == app.package));
    let is_wanted = |command: &Vec<&str>| {
        options.only.is_empty() || options.only.iter().any(|part| command[0].contains(part))
    };
    let commands: Vec<_> =
        packaged.map(|app| app.command.to_vec()).chain([vec![&*egui]]).filter(is_wanted).collect();
    let queue = Mutex::new(commands.into_iter());
    let next = || queue.lock().ok()?.next();
    let work = || {
        let visited = std::iter::from_fn(next).map(|command| visit::visit(&command));
        visited.inspect(|count| println!("{}", report::details(count))).collect::<Vec<_>>()
    };
    let fresh: Vec<_> = std::thread::scope(|scope| {
        [scope.spawn(work), scope.spawn(work)]
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_default())
            .collect()
    });
    let mut all = if options.only.is_empty() { Vec::new() } else { counts(shell, release)? };
    all.retain(|old| fresh.iter().all(|new| new.app != old.app));
    all.extend(fresh);
    Ok(shell.write_file(results(shell, release), serde_json::to_string_pretty(&all)?)?)
}

/// Rewrites the page's tables, once every release has been counted.
fn write_page(shell: &Shell) -> Result<()> {
    let releases = Release::ALL.into_iter().map(|release| Ok((release, counts(shell, release)?)));
    let releases = releases.collect::<Result<Vec<_>>>()?;
    if releases.iter().any(|(_, counts)| counts.is_empty()) {
        return Ok(());
    }
    let page = shell.read_file(PAGE)?;
    let (method, _) =
        page.split_once(RESULTS_HEADING).context("the page has no heading for results")?;
    Ok(shell.write_file(PAGE, format!("{method}{RESULTS_HEADING}{}", report::tables(&releases)))?)
}
