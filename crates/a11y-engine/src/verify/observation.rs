//! The plain data that settling and judging work on. It refers to no tree and no back end.

use std::time::Duration;

use crate::command::action::Requirement;
use crate::report::action::Verdict;
use crate::timing::TICK_PERIOD;

/// What can show that an action has worked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Proof {
    /// Only a change in the app.
    #[default]
    Changes,
    /// Nothing. The target cannot be read, and the action may have worked with no change to see.
    Impossible,
    /// The target must pass a test, or the action has failed.
    RequiredTest,
    /// Passing a test verifies the action, but failing it does not show that anything went wrong.
    OptionalTest,
    /// The action has read its own result.
    Given(Verdict),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum TargetState {
    /// It has no test, or fails it.
    #[default]
    Present,
    Passes,
    Gone,
}

/// What the `expect` selector matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Expectation {
    #[default]
    NotGiven,
    Missing,
    /// Only what matched before the action, and has not changed.
    Stale,
    Fresh,
}

/// What identifies a change across reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Signature {
    /// A hash of where it is. That stays the same when a browser replaces a text to change it.
    pub(crate) location: u64,
    /// A hash of the location, the kind of change, and its words without their digits.
    pub(crate) wording: u64,
}

/// Why a change may be the app's own, and no effect of the action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Doubt {
    /// It may be a clock's: its document has not been seen at rest, or its location has just changed.
    MayTick,
    /// It has followed an action before, which may or may not have caused it. Or this action did nothing last time.
    Suspect,
    /// It is known to come by itself, so it is no evidence even if it does not come again.
    Recurring,
}

impl Doubt {
    /// How long to watch for the change to come again.
    pub(crate) fn watch_time(self) -> Duration {
        if self == Self::Suspect { 3 * TICK_PERIOD } else { TICK_PERIOD }
    }
}

/// What one read after the delivery shows. Changes count from before the delivery, unless a field says otherwise.
#[derive(Clone, Debug, Default)]
pub(crate) struct Observation {
    pub(crate) target: TargetState,
    /// Whether the target's value has changed since the previous read.
    pub(crate) is_value_changing: bool,
    /// Whether any change is certainly the action's.
    pub(crate) has_effect: bool,
    pub(crate) doubtful: Vec<(Signature, Doubt)>,
    /// How many changes may as well be the late effects of an earlier action.
    pub(crate) late_changes: usize,
    pub(crate) expectation: Expectation,
    /// Whether `expect` matches in a window that another process has opened for the app.
    pub(crate) is_expected_elsewhere: bool,
    /// Whether the app has come to show one of the action's refusals.
    pub(crate) is_refused: bool,
    /// Whether the action has started a process that is likely to show a window, and has not yet.
    pub(crate) awaits_helper: bool,
    /// Whether the window system lists more or fewer pop-ups.
    pub(crate) has_other_popups: bool,
    /// Whether something new is still empty, or has not been built.
    pub(crate) has_unfinished_element: bool,
    /// Whether elements have come or gone since the previous read.
    pub(crate) has_other_structure: bool,
}

impl Observation {
    /// Whether there are changes, and each is known to come by itself too.
    pub(crate) fn has_only_recurring_changes(&self) -> bool {
        !self.has_effect
            && !self.doubtful.is_empty()
            && self.doubtful.iter().all(|(_, doubt)| *doubt == Doubt::Recurring)
    }

    /// Whether `expect` must match something new or changed, and does not.
    pub(crate) fn lacks_fresh_match(&self, proof: Proof, requirement: Requirement) -> bool {
        let proves_itself =
            self.target == TargetState::Passes || proof == Proof::Given(Verdict::Verified);
        requirement == Requirement::FreshMatch
            && self.expectation != Expectation::Fresh
            && !proves_itself
    }
}
