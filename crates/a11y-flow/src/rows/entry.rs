//! Enters one row, and decides whether it is safe to enter again if that fails.

use std::cell::Cell;

use a11y_core::selector::Selector;
use a11y_core::text::{one_line, quote, truncate};
use a11y_core::{Code, Error, Result};
use a11y_engine::{AppAnswer, OutputFile, StepChecks, ToolId};

use crate::format::bindings::Bindings;
use crate::replay::context::RunContext;
use crate::replay::evidence::save_evidence;
use crate::replay::info::{StepInfo, StepKind};
use crate::replay::playback::{Playback, Played, recover};
use crate::replay::step::Step;
use crate::rows::results::Status;

const MAX_ERROR_CHARS: usize = 1000;

/// What a step can do to a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Risk {
    None,
    /// It may enter the row, or a part of it.
    Enters,
    /// It may also be the step that hands the row to the app.
    Submits,
}

/// `uses_row` says of each step whether it has a column's value.
pub(crate) fn risks_of(steps: &[StepInfo], uses_row: &[bool]) -> Vec<Risk> {
    let marked = steps.iter().position(|step| step.submits);
    let first_use = uses_row.iter().position(|&uses| uses).unwrap_or(usize::MAX);
    let risk =
        |(index, step): (usize, &StepInfo)| match (step.tool.filter(|_| step.mutates), marked) {
            (None, _) => Risk::None,
            (_, Some(marked)) if index < marked => Risk::None,
            (_, Some(marked)) if index == marked => Risk::Submits,
            (Some(ToolId::Scroll | ToolId::Hover | ToolId::Clipboard), _) => Risk::None,
            (Some(ToolId::Open), _) if !uses_row[index] => Risk::None,
            (_, Some(_)) => Risk::Enters,
            (Some(ToolId::Set | ToolId::Type), None) if step.expectation.is_none() => Risk::Enters,
            (_, None) if index >= first_use => Risk::Submits,
            _ => Risk::Enters,
        };
    steps.iter().enumerate().map(risk).collect()
}

pub(crate) struct Entry<'a> {
    pub(crate) context: RunContext<'a>,
    pub(crate) risks: &'a [Risk],
    /// Such as `row 17`.
    pub(crate) name: String,
    /// The evidence of a failure is named after it. With None, there is none.
    pub(crate) report: Option<OutputFile>,
}

pub(crate) struct Entered {
    pub(crate) status: Status,
    pub(crate) error: Option<Error>,
    /// Why no other row may follow.
    pub(crate) obstacle: Option<String>,
    /// Whether the row counts as rejected only because a condition of `on_error` has come to match.
    pub(crate) is_rejection_inferred: bool,
}

/// The first step of a row that may have handed it to the app.
struct Submission {
    index: usize,
    refusals: Vec<Selector>,
    /// Whether `refusals` are the conditions of `on_error`, as the step has no `rejected` key.
    are_refusals_inferred: bool,
    expect: Option<Selector>,
    has_expectation: bool,
}

/// What has been sent for a row so far.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sent {
    Nothing,
    /// Only fields of a form that is still to be submitted.
    Fields,
    More,
}

impl Entry<'_> {
    /// `mark_in_doubt` is called before anything is sent that may enter the row. If it fails, nothing is.
    pub(crate) fn enter(
        &self,
        bindings: &mut Bindings,
        mark_in_doubt: &mut dyn FnMut() -> Result<()>,
    ) -> Entered {
        let (context, script) = (self.context, bindings.script);
        let mut playback = Playback::new(context, &script.steps, &self.name);
        let (mut sent, mut is_marked, mut submission, mut steps_since) =
            (Sent::Nothing, false, None, 0);
        let (mut has_acted, mut has_submitted, mut skipped_submit) = (false, false, None);
        let (failed, mut error) = loop {
            let next = playback
                .next_index()
                .filter(|&index| self.risks[index] == Risk::Submits && submission.is_none());
            let recovery_conditions = next
                .map(|index| conditions_of_recovery(context, bindings, script.steps[index].unit));
            let mut prepare = |index: usize, step: &mut Step| {
                // An earlier row or run may have left a dialog, and a step with no target would not notice.
                let sends_keys = matches!(step.info.tool, Some(ToolId::Type | ToolId::Key));
                if sends_keys
                    && !has_acted
                    && step.info.target.is_none()
                    && step.info.condition.is_none()
                {
                    StepChecks::new(context.executor)
                        .require_no_dialog(&step.info.window_spec())?;
                }
                has_acted |= step.info.mutates;
                if self.risks[index] != Risk::None && !is_marked {
                    mark_in_doubt()?;
                    is_marked = true;
                }
                if let Some(conditions) = &recovery_conditions {
                    submission = Some(prepare_submission(context, index, step, conditions));
                }
                Ok(())
            };
            let Some(played) = playback.play_next(bindings, &mut prepare) else {
                return finished(skipped_submit.filter(|_| !has_submitted), sent);
            };
            has_submitted |= played.info.submits && played.skipped == 0;
            skipped_submit = skipped_submit.or(played.info.submits.then_some(played.index));
            sent = sent.max(self.sent_by(&played));
            if let Err(error) = &played.result {
                let error = error.clone();
                break (played, error);
            }
            steps_since += usize::from(
                submission.is_some() && played.skipped == 0 && played.info.kind != StepKind::Run,
            );
        };

        // Once the app has shown what the step expects, no later message can mean that it refused.
        let submission = submission.filter(|submission| match submission.index == failed.index {
            true => error.was_sent(),
            false => !submission.has_expectation && steps_since == 1 && !failed.info.mutates,
        });
        let place =
            failed.info.place.as_ref().map(|place| format!(", at {place}")).unwrap_or_default();
        error = error.map_message(|why| format!("step {}{place}: {why}", failed.index + 1));
        let status = if sent == Sent::More { Status::InDoubt } else { Status::Failed };
        if context.executor.is_cancelled() || is_about_machine(error.code()) {
            return Entered {
                status,
                obstacle: Some(error.message().to_owned()),
                error: Some(error),
                is_rejection_inferred: false,
            };
        }

        let answer = submission.as_ref().map(|submission| {
            playback
                .with_checks(|checks| checks.answer(&submission.refusals))
                .unwrap_or(AppAnswer::None)
        });
        if let Some(AppAnswer::Refusal(said)) = &answer {
            let message = format!("step {}{place}: the app says {}", failed.index + 1, quote(said));
            error = Error::new(Code::Drift, message).after_sending();
        }
        let is_refusal = matches!(answer, Some(AppAnswer::Refusal(_)));
        if let Some(report) = self.report.as_ref().filter(|_| !is_refusal) {
            let name = format!("{}-step-{}", self.name.replace(' ', "-"), failed.index + 1);
            error = error.with_details(save_evidence(
                context.executor,
                failed.info.window.as_ref(),
                &name,
                Some(report),
            ));
        }
        let recovery = recover(context, bindings, failed.unit, &self.name);
        let unrecovered = recovery
            .iter()
            .find_map(|played| Some((played.index + 1, played.result.as_ref().err()?)));
        let obstacle = match (unrecovered, answer) {
            (Some((number, error)), _) => {
                Some(format!("on_error step {number} has failed: {}", describe(error)))
            }
            // Its answer may still come, and would be taken for the next row's.
            (None, Some(AppAnswer::None)) => Some("the app has not answered".to_owned()),
            (None, _) => None,
        };
        // An app may save a row, complain of something else, and give the receipt once that is dismissed.
        let is_late = |expect| {
            !matches!(playback.with_checks(|checks| checks.has_late_match(expect)), Ok(false))
        };
        let is_rejected = is_refusal
            && obstacle.is_none()
            && !submission
                .as_ref()
                .and_then(|submission| submission.expect.as_ref())
                .is_some_and(is_late);
        if is_refusal && !is_rejected && obstacle.is_none() {
            error = error.with_suffix(", but it then showed what the step expects");
        }
        Entered {
            status: if is_rejected { Status::Rejected } else { status },
            error: Some(error),
            obstacle,
            is_rejection_inferred: is_rejected
                && submission.is_some_and(|submission| submission.are_refusals_inferred),
        }
    }

    fn sent_by(&self, played: &Played) -> Sent {
        let is_submitted_later = self.risks[played.index + 1..].contains(&Risk::Submits);
        match &played.result {
            _ if self.risks[played.index] == Risk::None || played.skipped > 0 => Sent::Nothing,
            Err(error) if !error.was_sent() => Sent::Nothing,
            Ok(outcome)
                if outcome.has_filled_field
                    && self.risks[played.index] == Risk::Enters
                    && is_submitted_later =>
            {
                Sent::Fields
            }
            _ => Sent::More,
        }
    }
}

/// For a row of which no step has failed. `unsubmitted` is the step that would have entered it, if that was
/// skipped.
fn finished(unsubmitted: Option<usize>, sent: Sent) -> Entered {
    let error = unsubmitted.map(|index| {
        let message = format!("step {} submits the row, and was skipped by its `if`", index + 1);
        Error::new(Code::Drift, message)
    });
    let status = match (&error, sent) {
        (None, _) => Status::Done,
        (Some(_), Sent::More) => Status::InDoubt,
        (Some(_), _) => Status::Failed,
    };
    Entered { status, error, obstacle: None, is_rejection_inferred: false }
}

/// The `if` of each step that would run if a step of `unit` failed.
fn conditions_of_recovery(context: RunContext, bindings: &Bindings, unit: usize) -> Vec<Selector> {
    let steps = bindings.script.callers(unit).flat_map(|unit| &unit.on_error);
    steps
        .filter_map(|step| {
            Step::parse(context.toolbox, bindings, step, &Cell::new(0)).ok()?.info.condition
        })
        .collect()
}

fn prepare_submission(
    context: RunContext,
    index: usize,
    step: &mut Step,
    recovery_conditions: &[Selector],
) -> Submission {
    // A condition that holds already is no sign of a refusal. It may name the form itself, which
    // also changes when the app takes the row.
    let (checks, window) = (StepChecks::new(context.executor), step.info.window_spec());
    let is_absent =
        |condition: &&Selector| matches!(checks.is_present(&window, condition), Ok(false));
    let refusals = match &step.info.rejected {
        Some(rejected) => vec![rejected.clone()],
        None => recovery_conditions.iter().filter(is_absent).cloned().collect(),
    };
    let has_expectation = step.info.expectation.is_some();
    let expect = step.action_options().and_then(|options| {
        options.refusals.clone_from(&refusals);
        options.expect.clone()
    });
    let are_refusals_inferred = step.info.rejected.is_none();
    Submission { index, refusals, are_refusals_inferred, expect, has_expectation }
}

/// Whether every other row would fail in the same way, or the person wants the desktop.
fn is_about_machine(code: Code) -> bool {
    use Code::*;
    matches!(
        code,
        NotResponding
            | Denied
            | UserActive
            | ScreenLocked
            | Leased
            | PermissionDenied
            | ElevationRequired
            | NoDesktop
            | Internal
    )
}

/// An error on one line, for a cell.
pub(crate) fn describe(error: &Error) -> String {
    let lines: Vec<_> =
        [error.message()].into_iter().chain(error.seen().iter().map(|line| line.trim())).collect();
    truncate(&one_line(&lines.join("; ")), MAX_ERROR_CHARS).to_owned()
}
