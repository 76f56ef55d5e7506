//! Collects how each step went, and makes the run's reply of that.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use a11y_core::text::pluralize;
use a11y_core::{Code, Error, Interruption, Result};
use a11y_engine::{ElementChange, Executor, Image, Mask, Reply, change_lines};
use serde::Serialize;
use serde_json::{Value, json};

use crate::replay::info::StepInfo;
use crate::replay::junit::TestCase;
use crate::replay::limit::{fit_pictures, fit_texts};
use crate::replay::playback::Played;
use crate::replay::step::{Remark, StepOutcome};
use crate::request::RunOrigin;

pub(crate) struct RunLog {
    reply: RunReply,
    cases: Vec<TestCase>,
    images: Vec<Image>,
    failures: Vec<Failure>,
    /// How many steps have been run or skipped.
    reached: usize,
    has_acted: bool,
}

struct Failure {
    index: usize,
    place: Option<String>,
    error: Error,
}

#[derive(Default, Serialize)]
struct RunReply {
    steps: Vec<Value>,
    changes: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    values: BTreeMap<String, String>,
    #[serde(skip)]
    step_texts: Vec<String>,
}

impl fmt::Display for RunReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&[&self.step_texts[..], &self.changes].concat().join("\n"))
    }
}

/// What a run's reply says of a step.
fn step_text(info: &StepInfo, result: &Result<StepOutcome>) -> String {
    match result {
        // Nobody is there to read the tree of what a flow file has opened.
        Ok(StepOutcome { reply, .. })
            if info.is_in_file() && info.mutates && reply.images.is_empty() =>
        {
            reply.text.lines().next().unwrap_or_default().to_owned()
        }
        Ok(outcome) => outcome.reply.text.clone(),
        // A drift leaves its hint out, as the run's own error ends with the same one.
        Err(error) if error.code() == Code::Drift => {
            [&[format!("error drift: {}", error.message())], error.seen()].concat().join("\n")
        }
        Err(error) => error.to_string(),
    }
}

impl RunLog {
    pub(crate) fn new(steps: &[StepInfo]) -> Self {
        let case = |(number, step): (usize, &StepInfo)| TestCase {
            label: format!("{number}. {}", step.label),
            result: None,
        };
        Self {
            reply: RunReply::default(),
            cases: (1..).zip(steps).map(case).collect(),
            images: Vec::new(),
            failures: Vec::new(),
            reached: 0,
            has_acted: false,
        }
    }

    pub(crate) fn failure_count(&self) -> usize {
        self.failures.len()
    }

    pub(crate) fn has_acted(&self) -> bool {
        self.has_acted || self.failures.iter().any(|failure| !failure.error.is_retryable())
    }

    pub(crate) fn add(&mut self, Played { index, info, duration, result, skipped, .. }: Played) {
        let text = step_text(&info, &result);
        self.add_text(&(index + 1).to_string(), &text);
        self.reached += skipped.max(1);
        match result {
            Ok(StepOutcome { mut reply, .. }) => {
                self.cases[index].result = (skipped == 0).then_some((duration, Ok(text)));
                self.has_acted |= info.mutates && skipped == 0;
                self.images.append(&mut reply.images);
                self.reply.steps.push(reply.into_json());
                let inner = (1..skipped).map(|_| json!(Remark::skipped("so was its flow")));
                self.reply.steps.extend(inner);
            }
            Err(error) => self.add_failure(Failure { index, place: info.place, error }, duration),
        }
    }

    pub(crate) fn add_recovery(&mut self, steps: Vec<Played>) {
        for Played { index, info, result, skipped, .. } in steps {
            self.has_acted |= info.mutates && skipped == 0;
            self.add_text(&format!("on_error {}", index + 1), &step_text(&info, &result));
        }
    }

    /// The run was cancelled before this step began.
    pub(crate) fn add_cancellation(&mut self, index: usize) {
        let error = Error::interrupted(Interruption::Cancelled);
        self.add_failure(Failure { index, place: None, error }, Duration::ZERO);
    }

    pub(crate) fn finish(
        &mut self,
        changes: Result<Vec<ElementChange>>,
        values: BTreeMap<String, String>,
    ) {
        self.reply.values = values;
        self.reply.changes = match changes {
            Ok(changes) => change_lines(&changes),
            Err(error) => vec![format!("the changes could not be read: {}", error.message())],
        };
    }

    fn add_text(&mut self, number: &str, text: &str) {
        self.reply.step_texts.push(format!("{number}. {}", text.replace('\n', "\n   ")));
    }

    fn add_failure(&mut self, failure: Failure, duration: Duration) {
        self.cases[failure.index].result = Some((duration, Err(failure.error.clone())));
        self.failures.push(failure);
    }

    /// A later step may have made a secret of what an earlier one has shown, so they are masked only now.
    pub(crate) fn test_cases(&self, mask: &Mask) -> Vec<TestCase> {
        let masked = |case: &TestCase| TestCase {
            label: mask.reply(&case.label),
            result: case.result.clone().map(|(duration, result)| {
                (duration, result.map(|text| mask.reply(&text)).map_err(|error| mask.error(error)))
            }),
        };
        self.cases.iter().map(masked).collect()
    }

    /// The first failure as one line with its code, and the text of each step that has failed.
    pub(crate) fn failure(&self) -> Option<Error> {
        let Failure { index, place, error } = self.failures.first()?;
        let total = self.cases.len();
        let rest = match total - self.reached {
            0 => format!("{} failed in all", pluralize(self.failures.len(), "step")),
            skipped => format!("{} not run", pluralize(skipped, "later step")),
        };
        let place = place.as_ref().map(|place| format!(", at {place},")).unwrap_or_default();
        Some(Error::new(
            error.code(),
            format!("step {} of {total}{place} failed; {rest}", index + 1),
        ))
    }

    /// What each failed step has said.
    pub(crate) fn failure_lines(&self) -> Vec<String> {
        let lines = |Failure { index, error, .. }: &Failure| {
            [&[format!("{}. error {}: {}", index + 1, error.code(), error.message())], error.seen()]
                .concat()
        };
        self.failures.iter().flat_map(lines).collect()
    }

    pub(crate) fn into_reply(mut self, executor: &Executor, origin: RunOrigin) -> Result<Reply> {
        let mask = executor.engine().mask();
        self.reply.step_texts.iter_mut().for_each(|text| *text = mask.reply(text));
        self.reply.changes.extend(fit_texts(executor, &mut self.reply.step_texts));
        let Some(error) = self.failure() else {
            self.reply.changes.extend(fit_pictures(executor, &mut self.images));
            let mut reply = Reply::new(self.reply);
            reply.images = self.images;
            return Ok(reply);
        };
        let has_acted = self.has_acted();
        let mut error = error
            .with_details(self.reply.step_texts)
            .with_details(self.reply.changes)
            .with_details(
                (!self.images.is_empty()).then_some("a run that fails shows no pictures"),
            );
        if origin == RunOrigin::Inline {
            error = error.with_hint("go on from what failed, without the steps that worked");
        }
        Err(if has_acted { error.after_sending() } else { error })
    }
}
