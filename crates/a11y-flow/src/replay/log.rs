//! Collects how each step went, and makes the run's reply of that.

use std::fmt;
use std::time::Duration;

use a11y_core::text::pluralize;
use a11y_core::{Code, Error, Interruption, Result};
use a11y_engine::{
    ElementChange, Executor, Image, Mask, PendingFile, Reply, change_lines, quote_path,
};
use serde::Serialize;
use serde_json::Value;

use crate::replay::info::StepInfo;
use crate::replay::junit::{TestCase, junit_report};
use crate::replay::limit::{fit_pictures, fit_texts};
use crate::request::RunOrigin;

pub(crate) struct RunLog {
    reply: RunReply,
    cases: Vec<TestCase>,
    images: Vec<Image>,
    /// Each with its step's index.
    failures: Vec<(usize, Error)>,
    has_acted: bool,
}

#[derive(Default, Serialize)]
struct RunReply {
    steps: Vec<Value>,
    changes: Vec<String>,
    #[serde(skip)]
    step_texts: Vec<String>,
}

impl fmt::Display for RunReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&[&self.step_texts[..], &self.changes].concat().join("\n"))
    }
}

/// The JUnit report that a run is to write.
pub(crate) struct JunitFile {
    pub(crate) suite: String,
    pub(crate) file: PendingFile,
}

impl RunLog {
    pub(crate) fn new(steps: &[StepInfo]) -> Self {
        let cases =
            steps.iter().map(|step| TestCase { step: step.clone(), result: None }).collect();
        Self {
            reply: RunReply::default(),
            cases,
            images: Vec::new(),
            failures: Vec::new(),
            has_acted: false,
        }
    }

    pub(crate) fn failure_count(&self) -> usize {
        self.failures.len()
    }

    pub(crate) fn add_success(
        &mut self,
        index: usize,
        duration: Duration,
        mut reply: Reply,
        origin: RunOrigin,
    ) {
        let mutates = self.cases[index].step.mutates;
        // Nobody is there to read the tree of what a flow file has opened.
        let text = if origin == RunOrigin::File && mutates && reply.images.is_empty() {
            reply.text.lines().next().unwrap_or_default()
        } else {
            &reply.text
        };
        self.add_text(index, text);
        self.cases[index].result = Some((duration, Ok(text.to_owned())));
        self.has_acted |= mutates;
        self.images.append(&mut reply.images);
        self.reply.steps.push(reply.into_json());
    }

    pub(crate) fn add_failure(&mut self, index: usize, duration: Duration, error: Error) {
        // A drift leaves its hint out, as the run's own error ends with the same one.
        let text = match error.code() {
            Code::Drift => {
                [&[format!("error drift: {}", error.message())], error.seen()].concat().join("\n")
            }
            _ => error.to_string(),
        };
        self.add_text(index, &text);
        self.record_failure(index, duration, error);
    }

    /// The run was cancelled before this step began.
    pub(crate) fn add_cancellation(&mut self, index: usize) {
        self.record_failure(index, Duration::ZERO, Error::interrupted(Interruption::Cancelled));
    }

    pub(crate) fn set_changes(&mut self, changes: Result<Vec<ElementChange>>) {
        self.reply.changes = match changes {
            Ok(changes) => change_lines(&changes),
            Err(error) => vec![format!("the changes could not be read: {}", error.message())],
        };
    }

    fn add_text(&mut self, index: usize, text: &str) {
        self.reply.step_texts.push(format!("{}. {}", index + 1, text.replace('\n', "\n   ")));
    }

    fn record_failure(&mut self, index: usize, duration: Duration, error: Error) {
        self.cases[index].result = Some((duration, Err(error.clone())));
        self.failures.push((index, error));
    }

    /// A later step may have made a secret of what an earlier one has shown.
    fn redact(&mut self, mask: &Mask) {
        self.reply.step_texts.iter_mut().for_each(|text| *text = mask.reply(text));
        for case in &mut self.cases {
            case.step.label = mask.reply(&case.step.label);
            if let Some((_, result)) = &mut case.result {
                *result =
                    result.clone().map(|text| mask.reply(&text)).map_err(|error| mask.error(error));
            }
        }
    }

    pub(crate) fn into_reply(
        mut self,
        executor: &Executor,
        origin: RunOrigin,
        junit: Option<JunitFile>,
    ) -> Result<Reply> {
        self.redact(&executor.engine().mask());
        self.reply.changes.extend(fit_texts(executor, &mut self.reply.step_texts));
        match junit.map(|junit| junit.file.write(&junit_report(&junit.suite, &self.cases))) {
            Some(Ok(path)) => {
                self.reply.changes.push(format!("the report is in {}", quote_path(&path)))
            }
            Some(Err(error)) if self.failures.is_empty() => {
                return Err(error.with_details(self.reply.step_texts).after_sending());
            }
            Some(Err(error)) => self.reply.changes.push(error.message().to_owned()),
            None => {}
        }
        if let Some((index, first)) = self.failures.first() {
            let (index, code) = (*index, first.code());
            return Err(self.into_error(index, code, origin));
        }
        self.reply.changes.extend(fit_pictures(executor, &mut self.images));
        let mut reply = Reply::new(self.reply);
        reply.images = self.images;
        Ok(reply)
    }

    /// `index` and `code` are those of the first failure.
    fn into_error(self, index: usize, code: Code, origin: RunOrigin) -> Error {
        let total = self.cases.len();
        let rest = match total - self.reply.step_texts.len() {
            0 => format!("{} failed in all", pluralize(self.failures.len(), "step")),
            skipped => format!("{} not run", pluralize(skipped, "later step")),
        };
        let line = self.cases[index]
            .step
            .line
            .map(|line| format!(", at line {line},"))
            .unwrap_or_default();
        let mut error =
            Error::new(code, format!("step {} of {total}{line} failed; {rest}", index + 1))
                .with_details(self.reply.step_texts)
                .with_details(self.reply.changes)
                .with_details(
                    (!self.images.is_empty()).then_some("a run that fails shows no pictures"),
                );
        if origin == RunOrigin::Inline {
            error = error.with_hint("go on from what failed, without the steps that worked");
        }
        if self.has_acted || self.failures.iter().any(|(_, error)| !error.is_retryable()) {
            error.after_sending()
        } else {
            error
        }
    }
}
