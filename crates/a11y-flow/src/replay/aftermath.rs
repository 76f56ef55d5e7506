//! Checks what an action of a run has left behind, given the steps that follow it.

use a11y_core::Result;
use a11y_engine::{AsOf, DialogCheck, Ending, StepChecks, Target, TargetSpec};

use crate::replay::info::{StepInfo, StepKind};

/// `waits` are those that have passed since `action`. `ahead` are the steps that may come next: any
/// that have a condition, and then the first that has none.
pub(crate) fn check_aftermath(
    checks: &StepChecks,
    action: &StepInfo,
    waits: &[StepInfo],
    ahead: &[StepInfo],
) -> Result<()> {
    let next_waits =
        ahead.first().is_some_and(|next| next.kind == StepKind::Wait && next.condition.is_none());
    let as_of = if ahead.is_empty() { AsOf::Now } else { AsOf::LastAction };
    // If a wait has passed after the app ended, it was a wait for that.
    if waits.is_empty() {
        match action.ending {
            Ending::IfClean if next_waits => checks.check_alive(Ending::Allowed, as_of)?,
            Ending::Forbidden => checks.check_alive(Ending::Forbidden, AsOf::Now)?,
            ending => checks.check_alive(ending, as_of)?,
        }
    }
    // The caller of an inline run reads of a dialog in the reply. A dialog may also close or fill
    // while the next step waits.
    if !action.is_in_file() || next_waits {
        return Ok(());
    }
    let has_expectation = action.expectation.is_some();
    let takes_any_dialog = |later: &StepInfo| {
        let has_no_aim =
            later.target.is_none() && later.kind != StepKind::Assert && later.tool.is_some();
        later.condition.is_none() && (later.handles_dialog || (!has_expectation && has_no_aim))
    };
    let following = || waits.iter().chain(ahead);
    if following().any(takes_any_dialog) {
        return Ok(());
    }
    // A step with a condition deals with a dialog only if that makes it run.
    let aim = |later: &StepInfo| match &later.condition {
        Some(selector) => Some(TargetSpec {
            element: Some(Target::Selector(selector.clone())),
            ..TargetSpec::default()
        }),
        None => later.target_spec(),
    };
    checks.check_dialogs(&DialogCheck {
        next: following().filter_map(aim).collect(),
        only_modal: !has_expectation,
        as_of,
    })
}
