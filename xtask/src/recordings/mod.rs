//! `cargo xtask recordings FOLDER`: replays public recordings of real Windows and macOS trees through
//! the back ends. `docs/testing.md` says where to get them.

mod macos;
mod windows;

use std::path::{Path, PathBuf};

use a11y_core::backend::Dump;
use a11y_driver::Driver;
use a11y_engine::{Caller, Engine, TargetSpec, TreeCommand};
use anyhow::{Context, Result, ensure};

const BUDGET: usize = 1_000_000;

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))? {
        let entry = entry?;
        match entry.file_type()?.is_dir() {
            true => files.extend(files_in(&entry.path())?),
            false => files.push(entry.path()),
        }
    }
    files.sort();
    Ok(files)
}

fn outline(dump: Dump) -> Result<String> {
    let window = TargetSpec::parse(None, Some(&format!("pid:{}", dump.app.pid)))?;
    let (engine, caller) = (Engine::new(a11y_dump::replay(dump)?), Caller::default());
    let command = TreeCommand {
        budget: Some(BUDGET),
        timeout: Some(Default::default()),
        ..TreeCommand::default()
    };
    Ok(Driver::new(&engine, &caller).tree(&window, &command)?.to_string())
}

pub(crate) fn run(folder: &Path) -> Result<()> {
    let (mut replayed, mut failed, mut skipped) = (0, 0, 0);
    for path in files_in(folder)? {
        let bytes =
            std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let Some(dump) = windows::convert(&path, &bytes).or_else(|| macos::convert(&path, &bytes))
        else {
            skipped += 1;
            continue;
        };
        println!("# {}", path.strip_prefix(folder)?.display());
        match dump.and_then(outline) {
            Ok(outline) => {
                replayed += 1;
                println!("{outline}\n");
            }
            Err(error) => {
                failed += 1;
                println!("FAILED: {error:#}\n");
            }
        }
    }
    println!("{replayed} replayed, {failed} failed, {skipped} in no known format");
    ensure!(replayed > 0 && failed == 0, "not every recording was replayed");
    Ok(())
}
