//! Decides when to stop watching an app after an action.
//!
//! [`Settler`] is a pure state machine. It reads no app and no clock: it is given each [`Observation`]
//! with the time, and says what to do next.

use std::time::{Duration, Instant};

use a11y_policy::TimeScale;

use crate::command::action::Requirement;
use crate::timing::{
    BUSY_TIMEOUT, EFFECT_TIME_PER_ELEMENT, EFFECT_TIMEOUT, HELPER_START_TIMEOUT, LAYOUT_TIME,
    Timing,
};
use crate::verify::doubts::DoubtWatch;
use crate::verify::observation::{Doubt, Expectation, Observation, Proof, Signature, TargetState};

/// How many more reads there may be once the result has shown, while the app goes on changing.
const MAX_REREADS: usize = 6;

#[derive(Clone, Debug, Default)]
pub(crate) struct SettleOptions {
    pub(crate) proof: Proof,
    pub(crate) requirement: Requirement,
    /// How long to wait for `expect`, or for a required change.
    pub(crate) expect_timeout: Duration,
    /// Whether the pixels are compared afterwards, so that a change in the tree is not the only evidence.
    pub(crate) watches_pixels: bool,
    /// The size of the app's tree before the action.
    pub(crate) element_count: u32,
    pub(crate) scale: TimeScale,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Next {
    /// Read again at the app's next event or the next poll, and at the latest at this time.
    WaitUntil(Instant, WaitingFor),
    /// The result has shown, but the app is still laying it out. Read again at this time.
    RereadAt(Instant),
    /// Read again only if an event came during the last read, which may have passed its element already.
    RereadIfEvent,
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WaitingFor {
    Effect,
    Expect,
    HelperWindow,
    DoubtfulChangeToRepeat,
    RequiredChange,
}

impl WaitingFor {
    pub(crate) fn log_name(self) -> &'static str {
        match self {
            Self::Effect => "the action to have an effect",
            Self::Expect => "expect to match",
            Self::HelperWindow => "a new process to show its window",
            Self::DoubtfulChangeToRepeat => {
                "a change to repeat, which would show that the app makes it by itself"
            }
            Self::RequiredChange => "the change that the step requires",
        }
    }
}

/// What an observation says about the action's effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EffectStatus {
    /// There is an effect, or it is too early to say, or the verdict does not rest on one.
    Open,
    /// All the changes are doubtful.
    Doubtful,
    /// The time is up, and nothing has changed.
    Absent,
}

pub(crate) struct Settler {
    options: SettleOptions,
    /// The call's deadline. No wait goes past it.
    limit: Instant,
    effect_deadline: Instant,
    /// Until then, a value that keeps changing extends `effect_deadline`.
    progress_deadline: Instant,
    helper_deadline: Instant,
    expect_deadline: Instant,
    watch_deadline: Instant,
    rereads: usize,
    doubts: DoubtWatch,
}

impl Settler {
    pub(crate) fn new(options: SettleOptions, start: Instant, limit: Instant) -> Self {
        let after = |time: Duration| (start + time).min(limit);
        let effect_timeout = (EFFECT_TIME_PER_ELEMENT.at(options.scale) * options.element_count)
            .clamp(EFFECT_TIMEOUT.at(options.scale), BUSY_TIMEOUT.at(options.scale));
        let awaited = if options.requirement == Requirement::Change {
            options.expect_timeout
        } else {
            effect_timeout
        };
        Self {
            limit,
            effect_deadline: after(effect_timeout),
            progress_deadline: after(BUSY_TIMEOUT.at(options.scale)),
            helper_deadline: after(HELPER_START_TIMEOUT.at(options.scale)),
            expect_deadline: after(options.expect_timeout),
            watch_deadline: after(awaited + Doubt::Suspect.watch_time()),
            rereads: 0,
            doubts: DoubtWatch::default(),
            options,
        }
    }

    pub(crate) fn effect_deadline(&self) -> Instant {
        self.effect_deadline
    }

    pub(crate) fn doubts(&self) -> &DoubtWatch {
        &self.doubts
    }

    /// Takes a change between two reads, of which the later began at `read_at`. Returns whether it repeats
    /// a doubtful change, which shows both to be the app's own.
    pub(crate) fn observe_later_change(
        &mut self,
        change: Signature,
        is_in_focused_field: bool,
        read_at: Instant,
    ) -> bool {
        self.doubts.changed_locations.insert(change.location);
        // Keys take effect in a field one by one, which is no sign of a clock.
        let may_be_typing = is_in_focused_field && read_at < self.effect_deadline;
        !may_be_typing && self.doubts.take_repeat(change)
    }

    /// Takes a read that began at `read_at` and has ended at `now`. A timeout counts only if it had
    /// passed when the read began, so that a slow read is always followed by another.
    pub(crate) fn observe(
        &mut self,
        seen: &Observation,
        read_at: Instant,
        now: Instant,
    ) -> (Next, EffectStatus) {
        let proof = self.options.proof;
        // A busy app takes keys slowly.
        let is_progressing = proof == Proof::RequiredTest
            && seen.target != TargetState::Passes
            && seen.is_value_changing
            && now < self.progress_deadline;
        if is_progressing {
            self.effect_deadline = self.after(now, EFFECT_TIMEOUT.at(self.options.scale));
        }
        let is_overdue = read_at >= self.effect_deadline;
        let status = if !self.lacks_effect(seen) {
            EffectStatus::Open
        } else if !seen.doubtful.is_empty() {
            self.doubts.add(&seen.doubtful, now);
            EffectStatus::Doubtful
        } else if is_overdue && self.doubts.end().is_none() && seen.late_changes == 0 {
            EffectStatus::Absent
        } else {
            EffectStatus::Open
        };
        let next = match self.wait(seen, read_at, now) {
            Some((until, reason)) => Next::WaitUntil(until, reason),
            None if self.has_result(seen) => self.reread(seen, now),
            None => Next::Done,
        };
        (next, status)
    }

    /// Whether the verdict rests on a change, and there is none that is certainly the action's.
    pub(crate) fn lacks_effect(&self, seen: &Observation) -> bool {
        matches!(self.options.proof, Proof::Changes | Proof::OptionalTest)
            && seen.target != TargetState::Passes
            && !seen.has_effect
    }

    fn has_result(&self, seen: &Observation) -> bool {
        match self.options.proof {
            Proof::Changes => seen.has_effect || seen.expectation == Expectation::Fresh,
            Proof::Impossible | Proof::Given(_) => true,
            Proof::RequiredTest | Proof::OptionalTest => seen.target != TargetState::Present,
        }
    }

    fn after(&self, now: Instant, time: Duration) -> Instant {
        (now + time).min(self.limit)
    }

    /// The most important thing that is still worth waiting for.
    fn wait(
        &self,
        seen: &Observation,
        read_at: Instant,
        now: Instant,
    ) -> Option<(Instant, WaitingFor)> {
        let SettleOptions { proof, requirement, watches_pixels, .. } = self.options;
        let (is_overdue, has_result) = (read_at >= self.effect_deadline, self.has_result(seen));
        let lacks_match =
            seen.expectation == Expectation::Missing || seen.lacks_fresh_match(proof, requirement);
        if lacks_match
            && !seen.is_expected_elsewhere
            && !seen.is_refused
            && now < self.expect_deadline
        {
            let has_failed = proof == Proof::RequiredTest && is_overdue && !has_result;
            return (!has_failed).then_some((self.expect_deadline, WaitingFor::Expect));
        }
        if seen.awaits_helper && now < self.helper_deadline {
            return Some((self.helper_deadline, WaitingFor::HelperWindow));
        }
        if has_result {
            return None;
        }
        if self.lacks_effect(seen) {
            if let Some(end) =
                self.doubts.end().filter(|&end| end > read_at && now < self.watch_deadline)
            {
                return Some((end.min(self.limit), WaitingFor::DoubtfulChangeToRepeat));
            }
            let has_other_evidence = self.doubts.has_effect()
                || watches_pixels
                || seen.has_other_popups
                || seen.late_changes > 0;
            if requirement == Requirement::Change
                && !has_other_evidence
                && now < self.expect_deadline
            {
                return Some((self.expect_deadline, WaitingFor::RequiredChange));
            }
        }
        (!is_overdue).then_some((self.effect_deadline, WaitingFor::Effect))
    }

    fn reread(&mut self, seen: &Observation, now: Instant) -> Next {
        let layout_time = LAYOUT_TIME.at(self.options.scale);
        let next = match self.rereads {
            MAX_REREADS.. => return Next::Done,
            _ if seen.has_unfinished_element => Next::RereadAt(self.after(now, 4 * layout_time)),
            count if seen.has_other_structure && count < MAX_REREADS / 2 => {
                Next::RereadAt(self.after(now, layout_time))
            }
            0 => Next::RereadIfEvent,
            _ => return Next::Done,
        };
        self.rereads += 1;
        next
    }
}
