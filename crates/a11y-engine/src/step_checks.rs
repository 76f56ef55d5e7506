//! The checks that a run makes around its steps.

use std::time::Duration;

use a11y_core::Result;
use a11y_core::selector::Selector;

use crate::actions::plan::Aftermath;
use crate::batch::aftermath::{DialogCheck, Ending, check_alive, check_dialogs};
use crate::batch::answer::{AppAnswer, answer_to, has_late_match};
use crate::batch::condition::{is_present, require_no_dialog};
use crate::batch::disappearance::{wait_until_gone, wait_until_present};
use crate::batch::journal::AsOf;
use crate::batch::pixel_text::wait_for_pixel_text;
use crate::command::target::{Target, TargetSpec};
use crate::command::window_spec::WindowSpec;
use crate::executor::{Executor, no_window_acted_on};
use crate::policy::consent::Consent;
use crate::query::absence::LastSeen;
use crate::report::change::ElementChange;
use crate::snapshot::reader::Reader;

/// They go by the last action of the executor's [`Batch`](crate::Batch).
pub struct StepChecks<'a> {
    executor: &'a Executor<'a>,
    reader: Reader<'a>,
}

impl<'a> StepChecks<'a> {
    pub fn new(executor: &'a Executor<'a>) -> Self {
        Self { executor, reader: executor.reader(&executor.call()) }
    }

    fn last_action(&self) -> Option<Aftermath> {
        self.executor.batch()?.last_action()
    }

    /// Fails if the last action has ended its app in a way that `ending` does not allow.
    pub fn check_alive(&self, ending: Ending, as_of: AsOf) -> Result<()> {
        self.last_action().map_or(Ok(()), |action| {
            check_alive(&self.reader, self.executor.launches(), &action, ending, as_of)
        })
    }

    /// Fails if the last action has opened a dialog that stays, and that nothing expects.
    pub fn check_dialogs(&self, check: &DialogCheck) -> Result<()> {
        self.last_action().map_or(Ok(()), |action| check_dialogs(&self.reader, &action, check))
    }

    /// How the app has answered the last action, whose options had these `refusals`.
    pub fn answer(&self, refusals: &[Selector]) -> Result<AppAnswer> {
        answer_to(&self.reader, &self.last_action().ok_or_else(no_window_acted_on)?, refusals)
    }

    /// Whether `expect`, which the last action waited for in vain, matches something new after all.
    pub fn has_late_match(&self, expect: &Selector) -> Result<bool> {
        has_late_match(&self.reader, &self.last_action().ok_or_else(no_window_acted_on)?, expect)
    }

    /// Whether anything in the app of `spec` matches now. A missing window has no match.
    pub fn is_present(&self, spec: &TargetSpec, selector: &Selector) -> Result<bool> {
        is_present(&self.reader, spec, selector)
    }

    /// Fails if keys for the window of `spec` would go to a modal dialog that is in front of it.
    pub fn require_no_dialog(&self, spec: &TargetSpec) -> Result<()> {
        require_no_dialog(&self.reader, spec)
    }

    /// Cancelling and `a11y stop` end it early.
    pub fn pause(&self, time: Duration) -> Result<()> {
        let call = self.reader.call.stoppable(time);
        call.deadline.within(time).wait();
        call.deadline.check().map_err(|error| call.explain_stop(error))
    }

    /// Waits for anything to match in the app of `spec`. Give the result to [`Self::wait_until_gone`].
    pub fn wait_until_present(
        &self,
        spec: &TargetSpec,
        selector: &Selector,
        timeout: Option<Duration>,
    ) -> Result<LastSeen> {
        let consent = Consent::new(&self.executor.caller().consent, false);
        wait_until_present(
            &self.executor.action_context(&self.reader.call, &consent),
            spec,
            selector,
            timeout,
        )
    }

    /// Waits until nothing matches in the app of the last action.
    pub fn wait_until_gone(
        &self,
        selector: &Selector,
        seen: &LastSeen,
        timeout: Option<Duration>,
    ) -> Result<()> {
        let action = self.last_action().ok_or_else(no_window_acted_on)?;
        wait_until_gone(&self.reader, &action.window.app, selector, seen, timeout)
    }

    /// Waits for exactly one line of the window's pixels to read `text`, and returns it as a target.
    pub fn wait_for_pixel_text(
        &self,
        window: Option<WindowSpec>,
        text: &str,
        timeout: Option<Duration>,
    ) -> Result<Target> {
        wait_for_pixel_text(&self.reader, window, text, timeout)
    }

    /// What differs from before the run's first action, in each app that it acted on.
    pub fn take_changes(&self, as_of: AsOf) -> Result<Vec<ElementChange>> {
        self.executor
            .batch()
            .map_or(Ok(Vec::new()), |batch| batch.take_changes(&self.reader, as_of))
    }
}
