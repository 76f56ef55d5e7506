//! Runs the steps one after another.

use a11y_core::{Code, Error};
use a11y_engine::{AsOf, Batch, Ending, Executor, OutputFile, StepChecks};
use parking_lot::Mutex;

use crate::record::history::History;
use crate::replay::aftermath::check_aftermath;
use crate::replay::evidence::save_evidence;
use crate::replay::info::{StepInfo, StepKind};
use crate::replay::log::RunLog;
use crate::replay::step::Step;
use crate::request::RunOrigin;

/// The failures which mean that the app is not as the step expects.
const DRIFT_CODES: [Code; 8] = [
    Code::NotFound,
    Code::Ambiguous,
    Code::Stale,
    Code::Disabled,
    Code::ReadOnly,
    Code::Blocked,
    Code::Mismatch,
    Code::Timeout,
];
/// With `keep_going`, only so many failures save evidence.
const MAX_WITH_EVIDENCE: usize = 10;

pub(crate) struct Player<'a> {
    pub(crate) executor: &'a Executor<'a>,
    pub(crate) history: &'a Mutex<History>,
    /// It is told of each step of a flow file as the step begins.
    pub(crate) progress: &'a dyn Fn(String),
    pub(crate) origin: RunOrigin,
    pub(crate) keep_going: bool,
    pub(crate) junit: Option<&'a OutputFile>,
}

impl Player<'_> {
    pub(crate) fn play(&self, steps: Vec<Step>) -> RunLog {
        let batch = Batch::default();
        let executor = &self.executor.clone().in_batch(&batch);
        let infos: Vec<_> = steps.iter().map(|step| step.info.clone()).collect();
        let mut log = RunLog::new(&infos);
        // The last action, for as long as only waits have followed it.
        let mut last_action = None;
        let mut ended_on_action = false;
        for (index, (step, info)) in steps.into_iter().zip(&infos).enumerate() {
            if self.origin == RunOrigin::File {
                (self.progress)(executor.engine().mask().reply(&format!(
                    "step {} of {}: {}",
                    index + 1,
                    infos.len(),
                    info.label
                )));
            }
            let (started, earlier_actions) = (executor.now(), batch.action_count());
            let result = step.run(executor, self.history);
            if info.kind != StepKind::Wait {
                last_action = (batch.action_count() > earlier_actions).then_some(index);
            }
            let checks = StepChecks::new(executor);
            let result = match (result, last_action) {
                (Ok(reply), Some(action)) => {
                    check_aftermath(&checks, &infos, self.origin, action, index).map(|()| reply)
                }
                // A crash explains whatever else went wrong.
                (Err(error), _) => checks.check_alive(Ending::Allowed, AsOf::Now).and(Err(error)),
                (result, None) => result,
            };
            let duration = executor.now() - started;
            ended_on_action = info.mutates && result.is_ok();
            match result {
                Ok(reply) => log.add_success(index, duration, reply, self.origin),
                Err(error) => log.add_failure(
                    index,
                    duration,
                    self.explain(index, info, error, log.failure_count()),
                ),
            }
            if executor.is_cancelled() && index + 1 < infos.len() && log.failure_count() == 0 {
                log.add_cancellation(index + 1);
            }
            if log.failure_count() > 0 && (!self.keep_going || executor.is_cancelled()) {
                break;
            }
        }
        log.set_changes(StepChecks::new(executor).take_changes(if ended_on_action {
            AsOf::LastAction
        } else {
            AsOf::Now
        }));
        log
    }

    /// Turns a step's error into drift where it is that, and adds the files of evidence.
    fn explain(
        &self,
        index: usize,
        info: &StepInfo,
        error: Error,
        earlier_failures: usize,
    ) -> Error {
        if self.executor.is_cancelled() {
            return error;
        }
        let is_file = self.origin == RunOrigin::File;
        let can_drift = (is_file && info.kind != StepKind::Open) || info.kind == StepKind::Assert;
        let error = if can_drift && DRIFT_CODES.contains(&error.code()) {
            drift_error(info, &error)
        } else {
            error
        };
        if earlier_failures >= MAX_WITH_EVIDENCE || !(is_file || self.junit.is_some()) {
            return error;
        }
        error.with_details(save_evidence(
            self.executor,
            info.window.as_ref(),
            index + 1,
            self.junit,
        ))
    }
}

fn drift_error(info: &StepInfo, error: &Error) -> Error {
    let expected: Vec<_> =
        [&info.label].into_iter().chain(&info.expectation).map(String::as_str).collect();
    let what = if error.was_sent() {
        "was sent, but did not have its effect"
    } else {
        "no longer matches"
    };
    let drift = Error::new(Code::Drift, format!("the step {what}"))
        .with_details([
            format!("expected: {}", expected.join(", ")),
            format!("found: {}", error.message()),
        ])
        .with_details(error.seen());
    if error.was_sent() { drift.after_sending() } else { drift }
}
