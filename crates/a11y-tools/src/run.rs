//! `run`: many steps in one call.

use std::fmt;

use a11y_core::text::counted;
use a11y_core::{Error, Result};
use a11y_engine::{Call, Journal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Arguments, Job, Reply, SCREENSHOT, Spec, Tool};

const MAX_STEPS: usize = 1000;
const MOST_IMAGES: usize = 10;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Run {
    /// Each is a tool's arguments plus tool: {"tool":"set","target":"e3","value":"Ada"}
    steps: Vec<Arguments>,
    /// For the steps that name no window
    window: Option<String>,
    /// Go on after a step fails
    #[serde(default)]
    keep_going: bool,
}

impl Spec for Run {
    const NAME: &str = "run";
    const ABOUT: &str = "Do many steps in one call, such as filling in a form. It stops at the first \
        failure. The reply has a line for each step, then the changes.";
    const MUTATES: bool = true;

    /// Every step is checked before the first is run.
    fn prepare(self) -> Result<Job> {
        if !(1..=MAX_STEPS).contains(&self.steps.len()) {
            return Err(Error::invalid(format!("steps must hold from 1 to {MAX_STEPS} steps")));
        }
        let shows_picture = |step: &&Arguments| {
            let is_inline = step.get("tool").is_some_and(|tool| tool == "screenshot")
                && !step.contains_key("path");
            is_inline || step.get(SCREENSHOT).is_some_and(|wanted| wanted != false)
        };
        if self.steps.iter().filter(shows_picture).count() > MOST_IMAGES {
            return Err(Error::invalid(format!(
                "a run shows at most {MOST_IMAGES} pictures: give the others a path"
            )));
        }
        let prepare = |(number, step)| {
            prepare_step(step, self.window.as_deref()).map_err(|error| {
                let message = format!("step {number}: {}; no step was run", error.message());
                error.reworded(message)
            })
        };
        let steps = (1..).zip(self.steps).map(prepare).collect::<Result<Vec<_>>>()?;
        Ok(Box::new(move |call| run(call, steps, self.keep_going)))
    }
}

fn prepare_step(mut step: Arguments, window: Option<&str>) -> Result<(&'static Tool, Job)> {
    let name = step.remove("tool");
    let name =
        name.as_ref().and_then(Value::as_str).ok_or_else(|| Error::invalid("it needs a tool"))?;
    let tool = Tool::named(name)?;
    if tool.name == Run::NAME {
        return Err(Error::invalid("a step cannot be a run"));
    }
    let takes = |name: &str| tool.params.iter().any(|param| param.name == name);
    if let Some(window) = window.filter(|_| takes("window")) {
        step.entry("window").or_insert(window.into());
    }
    if takes("quiet") {
        step.insert("quiet".into(), true.into());
    }
    Ok((tool, tool.job(step)?))
}

#[derive(Serialize)]
struct Report {
    steps: Vec<Value>,
    changes: Vec<String>,
    #[serde(skip)]
    lines: Vec<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&[&self.lines[..], &self.changes].concat().join("\n"))
    }
}

fn run(call: &Call, steps: Vec<(&Tool, Job)>, keep_going: bool) -> Result<Reply> {
    let (journal, total) = (Journal::default(), steps.len());
    let call = call.keeping(&journal);
    let mut report = Report { steps: Vec::new(), changes: Vec::new(), lines: Vec::new() };
    let (mut failures, mut acted, mut ended_on_action) = (Vec::new(), false, false);
    let mut images = Vec::new();
    for (number, (tool, job)) in (1..).zip(steps) {
        let outcome = job(&call);
        let text = outcome.as_ref().map_or_else(Error::to_string, |reply| reply.text.clone());
        report.lines.push(format!("{number}. {}", text.replace('\n', "\n   ")));
        ended_on_action = tool.mutates && outcome.is_ok();
        acted |= ended_on_action;
        match outcome {
            Ok(mut reply) => {
                images.append(&mut reply.images);
                report.steps.push(reply.into_json());
            }
            Err(error) => failures.push((number, error)),
        }
        if call.is_cancelled() && number < total && failures.is_empty() {
            failures
                .push((number + 1, Error::new(a11y_core::Code::Timeout, "the call was cancelled")));
        }
        if !failures.is_empty() && (!keep_going || call.is_cancelled()) {
            break;
        }
    }
    let unread = |error: Error| vec![format!("the changes could not be read: {}", error.message())];
    report.changes = call.changes_in(&journal, !ended_on_action).unwrap_or_else(unread);
    let Some((number, first)) = failures.first() else {
        let mut reply = Reply::of(report);
        reply.images = images;
        return Ok(reply);
    };
    report
        .changes
        .extend((!images.is_empty()).then(|| "a run that fails shows no pictures".to_owned()));
    let rest = match total - report.lines.len() {
        0 => format!("{} failed in all", counted(failures.len(), "step")),
        skipped => format!("{} not run", counted(skipped, "later step")),
    };
    let error = Error::new(first.code(), format!("step {number} of {total} failed; {rest}"))
        .seeing(report.lines)
        .seeing(report.changes)
        .next("go on from what failed, without the steps that worked");
    Err(if acted || failures.iter().any(|(_, error)| !error.is_retryable()) {
        error.after_sending()
    } else {
        error
    })
}
