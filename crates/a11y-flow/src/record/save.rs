//! The `save_flow` tool.

use std::fmt;
use std::path::PathBuf;

use a11y_core::text::pluralize;
use a11y_core::{Code, Error, Result};
use a11y_engine::{
    ActionReport, Apps, Command, DryRun, Executor, Output, Reply, ToolId, Verdict, Via, quote_path,
};
use parking_lot::Mutex;
use serde::Serialize;

use crate::format::file::Flow;
use crate::record::history::History;
use crate::record::secrets::PASSWORD;
use crate::record::writer::{WrittenFlow, write_flow};
use crate::request::SaveRequest;

#[derive(Serialize)]
struct Saved {
    verdict: Verdict,
    path: PathBuf,
    steps: usize,
    params: Vec<String>,
    notes: Vec<String>,
}

impl fmt::Display for Saved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: saved {} in {}",
            self.verdict,
            pluralize(self.steps, "step"),
            quote_path(&self.path)
        )?;
        if !self.params.is_empty() {
            write!(
                f,
                "\nwhat may be a password is not saved; to run it, give: {}",
                self.params.join(", ")
            )?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

pub fn save_flow(
    executor: &Executor,
    history: &Mutex<History>,
    request: &SaveRequest,
) -> Result<Reply> {
    executor.execute_composite(ToolId::SaveFlow, |executor| {
        let flow = steps_to_save(executor, history, request.last).ok_or_else(nothing_to_save)?;
        let (text, steps) = checked_yaml(&flow)?;
        let file = executor.create_file(&request.output)?;
        if executor.caller().settings().dry_run {
            return Ok(Output::Action(ActionReport::dry_run(DryRun::SaveFlow { steps })).into());
        }
        Ok(saved_reply(file.write(text.as_bytes())?, steps, flow))
    })
}

/// The `last` steps of the history, or all of them, without secrets. None if there is no step.
pub(crate) fn steps_to_save(
    executor: &Executor,
    history: &Mutex<History>,
    last: Option<usize>,
) -> Option<WrittenFlow> {
    let running = running_apps(executor);
    let mut history = history.lock();
    for secret in executor.engine().secret_values() {
        history.secrets.add(&secret, PASSWORD);
    }
    write_flow(&history, &executor.engine().mask(), running, last)
}

/// The text of the flow file, and the number of steps that it reads back with.
pub(crate) fn checked_yaml(flow: &WrittenFlow) -> Result<(String, usize)> {
    let unreadable = |error: Error| {
        Error::new(Code::Internal, format!("the flow would not read back: {}", error.message()))
    };
    let text = flow.to_yaml();
    let steps = Flow::parse(text.as_bytes()).map_err(unreadable)?.steps.len();
    Ok((text, steps))
}

pub(crate) fn saved_reply(
    path: PathBuf,
    steps: usize,
    WrittenFlow { params, notes, .. }: WrittenFlow,
) -> Reply {
    let verdict = Verdict::Verified;
    Reply::new(Saved { verdict, path, steps, params, notes }).with_verdict(verdict, Via::Nothing)
}

fn nothing_to_save() -> Error {
    Error::invalid("this caller has made no action to save").with_hint(
        "act first; shell commands are one caller if they have a daemon, and the same terminal \
         or A11Y_CALLER",
    )
}

/// The processes that have a window now.
fn running_apps(executor: &Executor) -> Option<Vec<u32>> {
    let apps: Apps = executor.clone().internal().execute(&Command::Apps).render().ok()?;
    Some(apps.apps.iter().map(|app| app.pid).collect())
}
