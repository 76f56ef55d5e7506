//! Checks what an action of a run has left behind, given the steps that follow it.

use a11y_core::Result;
use a11y_engine::{AsOf, DialogCheck, Ending, StepChecks};

use crate::replay::info::{StepInfo, StepKind};
use crate::request::RunOrigin;

/// Runs after step `current`, which is the step `action` or a wait that follows it. Both count from 0.
pub(crate) fn check_aftermath(
    checks: &StepChecks,
    steps: &[StepInfo],
    origin: RunOrigin,
    action: usize,
    current: usize,
) -> Result<()> {
    let (step, next) = (&steps[action], steps.get(current + 1));
    let next_waits = next.is_some_and(|next| next.kind == StepKind::Wait);
    let as_of = if next.is_none() { AsOf::Now } else { AsOf::LastAction };
    // If a wait has passed after the app ended, it was a wait for that.
    if current == action {
        match step.ending {
            Ending::IfClean if next_waits => checks.check_alive(Ending::Allowed, as_of)?,
            Ending::Forbidden => checks.check_alive(Ending::Forbidden, AsOf::Now)?,
            ending => checks.check_alive(ending, as_of)?,
        }
    }
    // The caller of an inline run reads of a dialog in the reply. A dialog may also close or fill
    // while the next step waits.
    if origin == RunOrigin::Inline || next_waits {
        return Ok(());
    }
    let following = &steps[action + 1..steps.len().min(current + 2)];
    let has_expectation = step.expectation.is_some();
    let takes_any_dialog = |later: &StepInfo| {
        later.handles_dialog
            || (!has_expectation && later.target.is_none() && later.kind != StepKind::Assert)
    };
    if following.iter().any(takes_any_dialog) {
        return Ok(());
    }
    let next = following.iter().filter_map(StepInfo::target_spec).collect();
    checks.check_dialogs(&DialogCheck { next, only_modal: !has_expectation, as_of })
}
