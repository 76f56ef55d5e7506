//! Runs a list of steps, one at a time.

use std::cell::Cell;
use std::time::Duration;

use a11y_core::{Code, Error, Result};
use a11y_engine::{AsOf, Batch, Ending, Executor, Reply, StepChecks};

use crate::format::bindings::Bindings;
use crate::format::script::ScriptStep;
use crate::key;
use crate::replay::aftermath::check_aftermath;
use crate::replay::context::RunContext;
use crate::replay::info::{StepInfo, StepKind};
use crate::replay::step::{Remark, Step, StepOutcome};
use crate::request::text_of;
use crate::trace::recorder::{Heading, TracedResult, traced};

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

pub(crate) struct Playback<'a> {
    context: RunContext<'a>,
    steps: &'a [ScriptStep],
    /// What a trace lists the steps under, such as `row 17`.
    section: String,
    batch: Batch,
    next: usize,
    /// The last action, for as long as only waits have followed it, and those waits.
    last_action: Option<(StepInfo, Vec<StepInfo>)>,
}

pub(crate) struct Played {
    pub(crate) index: usize,
    pub(crate) unit: usize,
    pub(crate) info: StepInfo,
    pub(crate) duration: Duration,
    pub(crate) result: Result<StepOutcome>,
    /// How many steps were skipped, this one among them.
    pub(crate) skipped: usize,
}

/// It is called just before a step runs, with the step's index. If it fails, the step does not run.
pub(crate) type Prepare<'p> = &'p mut dyn FnMut(usize, &mut Step) -> Result<()>;

impl<'a> Playback<'a> {
    pub(crate) fn new(context: RunContext<'a>, steps: &'a [ScriptStep], section: &str) -> Self {
        Self {
            context,
            steps,
            section: section.to_owned(),
            batch: Batch::default(),
            next: 0,
            last_action: None,
        }
    }

    /// The index of the step that comes next, if any does.
    pub(crate) fn next_index(&self) -> Option<usize> {
        (self.next < self.steps.len()).then_some(self.next)
    }

    /// Runs `work` with checks that go by the last action of these steps.
    pub(crate) fn with_checks<T>(&self, work: impl FnOnce(&StepChecks) -> T) -> T {
        work(&StepChecks::new(&self.context.executor.clone().in_batch(&self.batch)))
    }

    pub(crate) fn play_next(
        &mut self,
        bindings: &mut Bindings,
        prepare: Prepare,
    ) -> Option<Played> {
        let (index, context) = (self.next_index()?, self.context);
        let (source, started) = (&self.steps[index], context.executor.now());
        let step = Step::parse(context.toolbox, bindings, source, &Cell::new(0))
            .map_err(|failure| failure.error);
        let info = match &step {
            Ok(step) => step.info.clone(),
            Err(_) => StepInfo::unparsed(
                text_of(&source.source.arguments, key::TOOL).unwrap_or_default(),
                source.source.line,
            ),
        };
        let heading = Heading {
            section: &self.section,
            label: format!("{}. {}", index + 1, info.label),
            place: info.place.clone(),
            target: info
                .target_spec()
                .filter(|_| info.tool.is_some() || info.kind == StepKind::Assert),
        };
        let (skipped, mut last_action) = (Cell::new(0), self.last_action.take());
        let work = |executor: &Executor| {
            let (executor, mut step) = (&executor.clone().in_batch(&self.batch), step?);
            if let Some(condition) = &info.condition
                && !StepChecks::new(executor).is_present(&info.window_spec(), condition)?
            {
                skipped.set(1 + source.inner_steps);
                return Ok(
                    Reply::new(Remark::skipped(&format!("nothing matches `{condition}`"))).into()
                );
            }
            prepare(index, &mut step)?;
            let result = self.run_checked(executor, step, index, bindings, &mut last_action);
            result.map_err(
                |error| if executor.is_cancelled() { error } else { as_drift(&info, error) },
            )
        };
        let result = traced(
            context.executor,
            context.traces,
            heading,
            work,
            |result: &Result<StepOutcome>| {
                let traced = TracedResult::of_reply(result.as_ref().map(|outcome| &outcome.reply));
                if skipped.get() > 0 { traced.skipped() } else { traced }
            },
        );
        let skipped = skipped.get();
        self.last_action = last_action.filter(|_| result.is_ok());
        if let Some(name) = &info.kept_name {
            match &result {
                Ok(StepOutcome { text: Some(text), .. }) => {
                    _ = bindings.kept.insert(name.clone(), text.clone())
                }
                Ok(_) => {}
                // With `keep_going`, a later step must not use what an earlier read has left.
                Err(_) => _ = bindings.kept.remove(name),
            }
        }
        // If the condition of a flow cannot be told, its steps must not run.
        self.next += if result.is_ok() { skipped.max(1) } else { 1 + source.inner_steps };
        Some(Played {
            index,
            unit: source.unit,
            info,
            duration: context.executor.now() - started,
            result,
            skipped,
        })
    }

    fn run_checked(
        &self,
        executor: &Executor,
        step: Step,
        index: usize,
        bindings: &Bindings,
        last_action: &mut Option<(StepInfo, Vec<StepInfo>)>,
    ) -> Result<StepOutcome> {
        let (info, earlier_actions) = (step.info.clone(), self.batch.action_count());
        let result = step.run(executor, self.context.history);
        match (info.kind, last_action.as_mut()) {
            (StepKind::Run, _) => return result,
            (StepKind::Wait, Some((_, waits))) => waits.push(info),
            _ => {
                *last_action =
                    (self.batch.action_count() > earlier_actions).then(|| (info, Vec::new()))
            }
        }
        let checks = StepChecks::new(executor);
        match (result, last_action) {
            (Ok(outcome), Some((action, waits))) => {
                let checked =
                    check_aftermath(&checks, action, waits, &self.steps_ahead(index, bindings));
                checked
                    .map(|()| outcome)
                    .map_err(|error| if waits.is_empty() { error.after_sending() } else { error })
            }
            // A crash explains whatever else went wrong.
            (Err(error), _) => checks
                .check_alive(Ending::Allowed, AsOf::Now)
                .map_err(Error::after_sending)
                .and(Err(error)),
            (result, None) => result,
        }
    }

    /// The steps after `index` that have a condition, and then the first that has none.
    fn steps_ahead(&self, index: usize, bindings: &Bindings) -> Vec<StepInfo> {
        let (mut ahead, mut next) = (Vec::new(), index + 1);
        while let Some(source) = self.steps.get(next) {
            let Ok(Step { info, .. }) =
                Step::parse(self.context.toolbox, bindings, source, &Cell::new(0))
            else {
                break;
            };
            next += 1;
            match (&info.condition, info.kind) {
                (None, StepKind::Run) => {}
                (None, _) => return [ahead, vec![info]].concat(),
                (Some(_), _) => {
                    next += source.inner_steps;
                    ahead.push(info);
                }
            }
        }
        ahead
    }
}

/// Runs the `on_error` of the unit whose step has failed, and then that of each unit around it. It stops
/// at a step that fails.
pub(crate) fn recover(
    context: RunContext,
    bindings: &mut Bindings,
    unit: usize,
    section: &str,
) -> Vec<Played> {
    let (mut all, script) = (Vec::new(), bindings.script);
    let section =
        if section.is_empty() { "on_error".to_owned() } else { format!("{section}, on_error") };
    for unit in script.callers(unit) {
        let mut playback = Playback::new(context, &unit.on_error, &section);
        while let Some(played) = playback.play_next(bindings, &mut |_, _| Ok(())) {
            let has_failed = played.result.is_err();
            all.push(played);
            if has_failed {
                return all;
            }
        }
    }
    all
}

/// Turns a step's error into drift where it is that.
fn as_drift(info: &StepInfo, error: Error) -> Error {
    let can_drift =
        (info.is_in_file() && info.kind != StepKind::Open) || info.kind == StepKind::Assert;
    if !can_drift || !DRIFT_CODES.contains(&error.code()) {
        return error;
    }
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
