//! Doing the steps of a run, and telling how they went.

use std::fmt;
use std::time::Instant;

use a11y_core::text::pluralize;
use a11y_core::{Code, Error, Result};
use a11y_engine::{Ending, Journal, OutputFile, PendingFile, shown};
use serde::Serialize;
use serde_json::Value;

use super::aftermath::Aftermath;
use super::evidence;
use super::junit::{self, Case};
use super::limit;
use super::step::{About, Step};
use crate::{Context, Reply};

/// The failures which mean that the app is not as the step would have it.
const DRIFTS: [Code; 8] = [
    Code::NotFound,
    Code::Ambiguous,
    Code::Stale,
    Code::Disabled,
    Code::ReadOnly,
    Code::Blocked,
    Code::Mismatch,
    Code::Timeout,
];
/// With `keep_going`, the later failures leave none.
const MAX_WITH_EVIDENCE: usize = 10;

pub(super) struct Plan {
    pub(super) name: String,
    pub(super) is_flow: bool,
    pub(super) keep_going: bool,
    pub(super) junit: Option<(OutputFile, PendingFile)>,
}

#[derive(Default, Serialize)]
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

fn drift(about: &About, error: &Error) -> Error {
    let expected = [Some(about.label.clone()), about.expects.clone()].into_iter().flatten();
    let sent = if error.was_sent() {
        "was sent, but did not have its effect"
    } else {
        "no longer matches"
    };
    let drift = Error::new(Code::Drift, format!("the step {sent}"))
        .with_details([
            format!("expected: {}", expected.collect::<Vec<_>>().join(", ")),
            format!("found: {}", error.message()),
        ])
        .with_details(error.seen());
    if error.was_sent() { drift.after_sending() } else { drift }
}

impl Plan {
    /// What a failed step is told as, with the files that it leaves.
    fn explain(
        &self,
        call: &Context,
        (number, about): (usize, &About),
        error: Error,
        earlier: usize,
    ) -> Error {
        let can_drift = (self.is_flow && about.tool != "open") || about.tool == "assert";
        if call.is_cancelled() {
            return error;
        }
        let error =
            if can_drift && DRIFTS.contains(&error.code()) { drift(about, &error) } else { error };
        if earlier >= MAX_WITH_EVIDENCE || !(self.is_flow || self.junit.is_some()) {
            return error;
        }
        let beside = self.junit.as_ref().map(|(output, _)| output);
        error.with_details(evidence::leave(call, about.window.as_deref(), number, beside))
    }

    pub(super) fn play(self, context: &Context, steps: Vec<Step>) -> Result<Reply> {
        let (journal, total) = (Journal::default(), steps.len());
        let call = context.with(context.keeping(&journal));
        let mut cases: Vec<_> =
            steps.iter().map(|step| Case { about: step.about.clone(), end: None }).collect();
        let (mut report, mut images, mut failures) = (Report::default(), Vec::new(), Vec::new());
        let (mut acted, mut ended_on_action) = (false, false);
        let all: Vec<_> = steps.iter().map(|step| step.about.clone()).collect();
        let (aftermath, mut unchecked) = (Aftermath { steps: &all, is_flow: self.is_flow }, None);
        for (number, Step { about, job, .. }) in (1..).zip(steps) {
            if self.is_flow {
                (call.progress)(
                    call.mask().reply(&format!("step {number} of {total}: {}", about.label)),
                );
            }
            let started = Instant::now();
            let outcome = job(&call);
            if about.tool != "wait" {
                unchecked = journal.take_acted().then_some(number - 1);
            }
            let outcome = match (outcome, unchecked) {
                (Ok(reply), Some(action)) => {
                    aftermath.check(&call, action, number - 1).map(|()| reply)
                }
                // A crash explains whatever else went wrong.
                (Err(error), _) => call.check_alive(Ending::Allowed, true).and(Err(error)),
                (outcome, None) => outcome,
            };
            let took = started.elapsed();
            let outcome = outcome
                .map_err(|error| self.explain(&call, (number, &about), error, failures.len()));
            let text = match &outcome {
                // Nobody is there to read the tree of what was opened.
                Ok(reply) if self.is_flow && about.mutates && reply.images.is_empty() => {
                    reply.text.lines().next().unwrap_or_default().to_owned()
                }
                Ok(reply) => reply.text.clone(),
                // One `next` at the end is enough.
                Err(error) if error.code() == Code::Drift => {
                    [&[format!("error drift: {}", error.message())], error.seen()]
                        .concat()
                        .join("\n")
                }
                Err(error) => error.to_string(),
            };
            report.lines.push(format!("{number}. {}", text.replace('\n', "\n   ")));
            cases[number - 1].end =
                Some((took, outcome.as_ref().map(|_| text).map_err(Error::clone)));
            ended_on_action = about.mutates && outcome.is_ok();
            acted |= ended_on_action;
            match outcome {
                Ok(mut reply) => {
                    images.append(&mut reply.images);
                    report.steps.push(reply.into_json());
                }
                Err(error) => failures.push((number, error)),
            }
            if call.is_cancelled() && number < total && failures.is_empty() {
                let error = Error::new(Code::Timeout, "the call was cancelled");
                cases[number].end = Some((Default::default(), Err(error.clone())));
                failures.push((number + 1, error));
            }
            if !failures.is_empty() && (!self.keep_going || call.is_cancelled()) {
                break;
            }
        }
        let unread =
            |error: Error| vec![format!("the changes could not be read: {}", error.message())];
        report.changes = call.changes_in(&journal, !ended_on_action).unwrap_or_else(unread);
        // A later step may have made a secret of what an earlier one has told.
        let mask = call.mask();
        report.lines.iter_mut().for_each(|line| *line = mask.reply(line));
        for case in &mut cases {
            case.about.label = mask.reply(&case.about.label);
            if let Some((_, end)) = &mut case.end {
                *end = end.clone().map(|text| mask.reply(&text)).map_err(|error| mask.error(error));
            }
        }
        report.changes.extend(limit::fit_text(&call, &mut report.lines));
        let written = self.junit.map(|(_, draft)| draft.write(&junit::report(&self.name, &cases)));
        match written {
            Some(Ok(path)) => report.changes.push(format!("the report is in {}", shown(&path))),
            Some(Err(error)) if failures.is_empty() => {
                return Err(error.with_details(report.lines).after_sending());
            }
            Some(Err(error)) => report.changes.push(error.message().to_owned()),
            None => {}
        }
        let Some((number, first)) = failures.first() else {
            report.changes.extend(limit::fit_pictures(&call, &mut images));
            let mut reply = Reply::of(report);
            reply.images = images;
            return Ok(reply);
        };
        report
            .changes
            .extend((!images.is_empty()).then(|| "a run that fails shows no pictures".to_owned()));
        let rest = match total - report.lines.len() {
            0 => format!("{} failed in all", pluralize(failures.len(), "step")),
            skipped => format!("{} not run", pluralize(skipped, "later step")),
        };
        let line = cases[number - 1]
            .about
            .line
            .map(|line| format!(", at line {line},"))
            .unwrap_or_default();
        let mut error =
            Error::new(first.code(), format!("step {number} of {total}{line} failed; {rest}"))
                .with_details(report.lines)
                .with_details(report.changes);
        if !self.is_flow {
            error = error.with_hint("go on from what failed, without the steps that worked");
        }
        Err(if acted || failures.iter().any(|(_, error)| !error.is_retryable()) {
            error.after_sending()
        } else {
            error
        })
    }
}
