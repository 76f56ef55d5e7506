//! Checks what the last action of a run has left behind, in the light of the steps that follow.

use a11y_core::Result;
use a11y_engine::{DialogCheck, Ending, TargetSpec};

use super::step::About;
use crate::Context;

pub(super) struct Aftermath<'a> {
    pub(super) steps: &'a [About],
    /// Only a flow has nobody to read of a dialog in the reply.
    pub(super) is_flow: bool,
}

impl Aftermath<'_> {
    /// Runs after the step at `at`, which is the action at `action` or a wait that follows it.
    pub(super) fn check(&self, call: &Context, action: usize, at: usize) -> Result<()> {
        let (own, next) = (&self.steps[action], self.steps.get(at + 1));
        let is_last = next.is_none();
        // A wait that has passed after the app ended was a wait for that.
        if at == action {
            let is_awaited =
                next.is_some_and(|next| next.tool == "wait") && own.ending == Ending::IfClean;
            let ending = if is_awaited { Ending::Allowed } else { own.ending };
            call.check_alive(ending, is_last || own.ending == Ending::Forbidden)?;
        }
        // A dialog may go, or fill, while the next step waits.
        if !self.is_flow || next.is_some_and(|next| next.tool == "wait") {
            return Ok(());
        }
        let following = &self.steps[action + 1..self.steps.len().min(at + 2)];
        let has_expectation = own.expects.is_some();
        let takes_any = |step: &About| {
            step.takes_dialog
                || (!has_expectation && step.target.is_none() && step.tool != "assert")
        };
        if following.iter().any(takes_any) {
            return Ok(());
        }
        let place =
            |step: &About| TargetSpec::new(step.target.as_deref(), step.window.as_deref()).ok();
        let next = following.iter().filter_map(place).collect();
        call.check_dialogs(&DialogCheck { next, only_modal: !has_expectation, is_last })
    }
}
