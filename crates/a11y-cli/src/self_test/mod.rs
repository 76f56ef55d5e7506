//! `a11y doctor --self-test`: tests each capability by calling the tools on a text editor and a browser.

mod browser;
mod checks;
mod dialog;
mod document;
mod editing;
mod editor;
mod menu;
mod picture;
mod screen;
mod site;
mod stock_browsers;
mod tools;

use std::io::Write;
use std::process::ExitCode;
use std::time::Instant;

use a11y_core::{Cancel, Result};
use a11y_engine::{Caller, CallerKind, Engine, Executor, Settings};
use serde_json::json;

use checks::CHECKS;
use editor::Editor;
use tools::{Finding, Tools};

const OK: &str = "ok";
const FAILED: &str = "FAIL";
/// The result for a capability that the system has nothing to try on. It does not fail the self-test.
const UNAVAILABLE: &str = "none";
const SKIPPED: &str = "not tried";

struct Table {
    as_json: bool,
    /// Each row holds the capability, the result, the milliseconds taken and the observation.
    rows: Vec<(&'static str, &'static str, u128, String)>,
}

impl Table {
    fn print(&self, text: &str) {
        if !self.as_json {
            _ = writeln!(std::io::stdout(), "{text}");
        }
    }

    fn skip(&mut self, name: &'static str, reason: String) {
        self.add(name, SKIPPED, 0, reason);
    }

    fn run_check(&mut self, name: &'static str, check: impl FnOnce() -> Result<Finding>) {
        let started = Instant::now();
        let (result, observation) = match check() {
            Ok(Finding::Proved(seen)) => (OK, seen),
            Ok(Finding::Absent(reason)) => (UNAVAILABLE, reason),
            Ok(Finding::Unproved(reason)) => (SKIPPED, reason.to_owned()),
            Err(error) => (FAILED, format!("{}: {}", error.code(), error.message())),
        };
        self.add(name, result, started.elapsed().as_millis(), observation);
    }

    fn add(&mut self, name: &'static str, result: &'static str, time: u128, observation: String) {
        self.print(&format!(
            "| {name:<11} | {result:<9} | {time:>5} | {} |",
            observation.replace('|', "\\|")
        ));
        self.rows.push((name, result, time, observation));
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
    table.print(&format!("{diagnosis}\n"));
    table.print("| capability  | result    |    ms | what was seen |\n|-------------|-----------|------:|---------------|");
    let (tools, mut opened) =
        (Tools { engine: &engine, caller: &caller, stop: stop.clone() }, None);
    table.run_check("open", || {
        let (editor, finding) = Editor::open(&tools, editor)?;
        opened = Some(editor);
        Ok(finding)
    });
    if let Some(editor) = opened {
        for check in CHECKS {
            match check.needs.iter().find(|need| !table.passed(need)) {
                _ if stop.is_cancelled() => table.skip(check.name, "cancelled".into()),
                Some(need) => table.skip(check.name, format!("it needs {need}")),
                None => table.run_check(check.name, || check.run_on(&editor)),
            }
        }
        table.run_check("close", || editor.close());
    }
    let passed = diagnosis.ok && table.rows.iter().all(|row| [OK, UNAVAILABLE].contains(&row.1));
    if as_json {
        let row = |(capability, result, ms, observation)| json!({"capability": capability, "result": result, "ms": ms, "seen": observation});
        let checks: Vec<_> = table.rows.into_iter().map(row).collect();
        _ = writeln!(
            std::io::stdout(),
            "{}",
            json!({"ok": passed, "doctor": diagnosis, "trials": checks})
        );
    }
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
