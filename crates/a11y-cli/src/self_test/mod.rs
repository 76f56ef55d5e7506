//! `a11y doctor --self-test`: each capability, tried through the tools on a text editor.

mod editor;
mod trials;

use std::io::Write;
use std::process::ExitCode;
use std::time::Instant;

use a11y_core::{Cancel, Code, Result};
use a11y_engine::{Caller, CallerKind, Engine, Executor, Settings};
use serde_json::json;

use editor::Editor;
use trials::TRIALS;

const OK: &str = "ok";
const FAILED: &str = "FAIL";
/// All else works without it.
const ABSENT: &str = "none";
const SKIPPED: &str = "not tried";

struct Table {
    as_json: bool,
    /// The capability, the result, the milliseconds, and what was seen.
    rows: Vec<(&'static str, &'static str, u128, String)>,
}

impl Table {
    fn say(&self, text: &str) {
        if !self.as_json {
            _ = writeln!(std::io::stdout(), "{text}");
        }
    }

    fn skip(&mut self, name: &'static str, why: String) {
        self.add(name, SKIPPED, 0, why);
    }

    fn attempt<T>(
        &mut self,
        name: &'static str,
        trial: impl FnOnce() -> Result<(T, String)>,
    ) -> Option<T> {
        let (started, outcome) = (Instant::now(), trial());
        let (result, seen) = match &outcome {
            Ok((_, seen)) => (OK, seen.clone()),
            Err(error) => {
                let is_absent = name == "ocr" && error.code() == Code::Unsupported;
                (
                    if is_absent { ABSENT } else { FAILED },
                    format!("{}: {}", error.code(), error.message()),
                )
            }
        };
        self.add(name, result, started.elapsed().as_millis(), seen);
        outcome.ok().map(|(made, _)| made)
    }

    fn add(&mut self, name: &'static str, result: &'static str, time: u128, seen: String) {
        self.say(&format!(
            "| {name:<11} | {result:<9} | {time:>5} | {} |",
            seen.replace('|', "\\|")
        ));
        self.rows.push((name, result, time, seen));
    }

    fn passed(&self, name: &str) -> bool {
        self.rows.iter().any(|row| (row.0, row.1) == (name, OK))
    }
}

pub(crate) fn run(
    editor: Option<&str>,
    settings: &Settings,
    stop: Cancel,
    as_json: bool,
) -> ExitCode {
    let (engine, caller) =
        (Engine::new(a11y_platform::backends()), Caller::new(CallerKind::Client, settings.clone()));
    let (diagnosis, mut table) = (
        Executor::new(&engine, &caller, stop.clone()).diagnose(),
        Table { as_json, rows: Vec::new() },
    );
    table.say(&format!("{diagnosis}\n"));
    table.say("| capability  | result    |    ms | what was seen |\n|-------------|-----------|------:|---------------|");
    if let Some(mut editor) =
        table.attempt("open", || Editor::open(&engine, &caller, stop.clone(), editor))
    {
        for trial in TRIALS {
            match trial.needs.iter().find(|need| !table.passed(need)) {
                _ if stop.is_cancelled() => table.skip(trial.name, "cancelled".into()),
                Some(need) => table.skip(trial.name, format!("it needs {need}")),
                None => _ = table.attempt(trial.name, || Ok(((), (trial.run)(&editor)?.into()))),
            }
        }
        table.attempt("close", || Ok(((), editor.close()?.into())));
    }
    let works = diagnosis.ok && table.rows.iter().all(|row| [OK, ABSENT].contains(&row.1));
    if as_json {
        let row = |(capability, result, ms, seen)| json!({"capability": capability, "result": result, "ms": ms, "seen": seen});
        let trials: Vec<_> = table.rows.into_iter().map(row).collect();
        _ = writeln!(
            std::io::stdout(),
            "{}",
            json!({"ok": works, "doctor": diagnosis, "trials": trials})
        );
    }
    if works { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
