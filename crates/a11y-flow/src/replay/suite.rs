//! Runs every flow in a folder.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use a11y_core::text::pluralize;
use a11y_core::{Error, Interruption, Result};
use a11y_engine::{OutputFile, Reply, quote_path};
use serde::Serialize;

use crate::format::bindings::Bindings;
use crate::format::script::Script;
use crate::replay::context::RunContext;
use crate::replay::info::StepInfo;
use crate::replay::junit::TestSuite;
use crate::replay::limit::fit_texts;
use crate::replay::log::RunLog;
use crate::replay::play::Player;

const MAX_FLOWS: usize = 1000;

/// The flow files directly in `folder`, in the order of their names.
pub(crate) fn list_flows(folder: &Path) -> Result<Vec<PathBuf>> {
    let unreadable = |error| Error::invalid(format!("cannot read {}: {error}", quote_path(folder)));
    let mut paths = Vec::new();
    for entry in folder.read_dir().map_err(unreadable)? {
        let path = entry.map_err(unreadable)?.path();
        let name = file_name(&path).to_lowercase();
        if !name.starts_with('.')
            && (name.ends_with(".yaml") || name.ends_with(".yml"))
            && !path.is_dir()
        {
            paths.push(path);
        }
        if paths.len() > MAX_FLOWS {
            return Err(Error::invalid(format!(
                "{} has more than {MAX_FLOWS} flows",
                quote_path(folder)
            )));
        }
    }
    if paths.is_empty() {
        return Err(Error::invalid(format!("{} has no .yaml or .yml file", quote_path(folder))));
    }
    paths.sort();
    Ok(paths)
}

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

/// Removes the scripts that others run, and returns a line that names them.
pub(crate) fn remove_parts(scripts: &mut Vec<Script>) -> Option<String> {
    let units = scripts.iter().flat_map(|script| &script.units[1..]);
    let parts: Vec<_> = units.filter_map(|unit| unit.path.as_ref()?.canonicalize().ok()).collect();
    let is_part = |script: &mut Script| {
        script
            .path()
            .and_then(|path| path.canonicalize().ok())
            .is_some_and(|path| parts.contains(&path))
    };
    let names: Vec<_> = scripts
        .extract_if(.., is_part)
        .filter_map(|script| Some(quote_path(Path::new(script.path()?.file_name()?))))
        .collect();
    (!names.is_empty()).then(|| format!("run only as a part of other flows: {}", names.join(", ")))
}

/// The name of a script's suite in a report.
pub(crate) fn suite_name(script: &Script) -> String {
    let stem = script.path().and_then(Path::file_stem).map(|stem| stem.display().to_string());
    script.name.clone().or(stem).unwrap_or_else(|| "run".to_owned())
}

#[derive(Serialize)]
struct SuiteReply {
    flows: Vec<String>,
    #[serde(skip)]
    lines: Vec<String>,
}

impl fmt::Display for SuiteReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines.join("\n"))
    }
}

/// A failed flow does not stop the others. `infos` has those of each script.
pub(crate) fn run_suite(
    player: &Player,
    scripts: &[&Script],
    infos: &[Vec<StepInfo>],
    params: &BTreeMap<String, String>,
) -> (Result<Reply>, Vec<TestSuite>) {
    let (executor, mut logs) = (player.context.executor, Vec::new());
    let names: Vec<_> = scripts.iter().filter_map(|script| script.path()).map(file_name).collect();
    for (number, ((script, infos), name)) in (1..).zip(scripts.iter().zip(infos).zip(&names)) {
        if executor.is_cancelled() {
            break;
        }
        player.context.report_progress(&format!("flow {number} of {}: {name}", scripts.len()));
        let executor = &executor.clone().for_new_request();
        let report = player.report.as_ref().map(|report| {
            let stem = Path::new(report.path.trim()).with_extension("");
            OutputFile { path: format!("{}-{name}", stem.display()), ..*report }
        });
        let context = RunContext { executor, progress: &drop, ..player.context };
        let player = Player { context, keep_going: player.keep_going, report, section: name };
        logs.push(player.play(Bindings::new(script, params.clone()), infos));
    }

    let mask = executor.engine().mask();
    let line = |(name, log): (&String, &RunLog)| match log.failure() {
        None => format!("passed: {}", quote_path(Path::new(name))),
        Some(error) => {
            let heading = format!("failed: {}: {}", quote_path(Path::new(name)), error.message());
            mask.reply(&[vec![heading], log.failure_lines()].concat().join("\n   "))
        }
    };
    let mut lines: Vec<_> = names.iter().zip(&logs).map(line).collect();
    let cut = fit_texts(executor, &mut lines);
    lines.extend(cut);
    let failures: Vec<_> = logs.iter().filter_map(RunLog::failure).collect();
    let (total, not_run) = (pluralize(scripts.len(), "flow"), scripts.len() - logs.len());
    let error = match failures.first() {
        _ if not_run > 0 => Some(
            Error::interrupted(Interruption::Cancelled)
                .with_suffix(&format!("; {not_run} of {total} did not run")),
        ),
        Some(first) => {
            Some(Error::new(first.code(), format!("{} of {total} failed", failures.len())))
        }
        None => None,
    };
    let reply = match error {
        Some(error) if logs.iter().any(RunLog::has_acted) => {
            Err(error.with_details(lines).after_sending())
        }
        Some(error) => Err(error.with_details(lines)),
        None => Ok(Reply::new(SuiteReply {
            flows: names,
            lines: [lines, vec![format!("{total} passed")]].concat(),
        })),
    };
    logs.extend(infos[logs.len()..].iter().map(|infos| RunLog::new(infos)));
    let suite = |(script, log): (&Script, &RunLog)| TestSuite {
        name: suite_name(script),
        cases: log.test_cases(&mask),
    };
    (reply, scripts.iter().copied().zip(&logs).map(suite).collect())
}
