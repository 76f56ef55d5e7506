//! Decides an action's verdict. [`judge`] is a pure function of the evidence.

use a11y_core::Result;

use crate::command::action::Requirement;
use crate::report::action::Verdict;
use crate::verify::observation::{Expectation, Observation, Proof, TargetState};

/// All that is known once the app has settled.
#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    pub(crate) proof: Proof,
    pub(crate) requirement: Requirement,
    pub(crate) seen: Observation,
    /// Whether the report has a change to list that may be the action's.
    pub(crate) has_changes: bool,
    pub(crate) has_repainted: bool,
    /// Whether the app may lack a value that its widget shows.
    pub(crate) doubts_value: bool,
}

/// What a verdict rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    ReadBack,
    Expected,
    OwnReading,
    Unreadable,
    Changes,
    LateChanges,
    Pixels,
    NoChange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    Mismatch,
    ExpectMissing,
    ExpectStale,
    RequiredChangeMissing,
}

/// Why the verdict was chosen, for the debug log.
pub(crate) fn log_reason(judged: Result<(Verdict, Basis), Failure>) -> &'static str {
    match judged.map(|(_, basis)| basis) {
        Ok(Basis::ReadBack) => "the target was read back as wanted",
        Ok(Basis::Expected) => "expect matches something new",
        Ok(Basis::OwnReading) => "the action read its own result",
        Ok(Basis::Unreadable) => "the target cannot be read back",
        Ok(Basis::Changes) => "the tree changed",
        Ok(Basis::LateChanges) => "only what the app updates late has changed",
        Ok(Basis::Pixels) => "only the pixels changed",
        Ok(Basis::NoChange) => "nothing changed in time, apart from what changes by itself",
        Err(Failure::Mismatch) => "the target was read back with another value",
        Err(Failure::ExpectMissing) => "expect matches nothing",
        Err(Failure::ExpectStale) => "expect matches only what it matched before",
        Err(Failure::RequiredChangeMissing) => "the step requires a change, and there was none",
    }
}

pub(crate) fn judge(evidence: &Evidence) -> Result<(Verdict, Basis), Failure> {
    let &Evidence { proof, requirement, ref seen, has_changes, has_repainted, doubts_value } =
        evidence;
    if proof == Proof::RequiredTest && seen.target == TargetState::Present {
        return Err(Failure::Mismatch);
    }
    match seen.expectation {
        _ if seen.is_expected_elsewhere => {}
        Expectation::Missing => return Err(Failure::ExpectMissing),
        Expectation::Stale if seen.lacks_fresh_match(proof, requirement) => {
            return Err(Failure::ExpectStale);
        }
        _ => {}
    }
    // A new match is the app's own word, so it outweighs a doubt about the widget.
    let is_expected = seen.expectation == Expectation::Fresh || seen.is_expected_elsewhere;
    let if_read_back = if doubts_value && !is_expected { Verdict::Sent } else { Verdict::Verified };
    let (verdict, basis) = match proof {
        _ if seen.target == TargetState::Passes => (if_read_back, Basis::ReadBack),
        _ if is_expected => (Verdict::Verified, Basis::Expected),
        Proof::Given(Verdict::Verified) => (if_read_back, Basis::OwnReading),
        Proof::Given(verdict) => (verdict, Basis::OwnReading),
        Proof::Impossible => (Verdict::Sent, Basis::Unreadable),
        _ if has_changes => (Verdict::Changed, Basis::Changes),
        _ if seen.late_changes > 0 => (Verdict::Sent, Basis::LateChanges),
        _ if has_repainted => (Verdict::Sent, Basis::Pixels),
        _ => (Verdict::Unchanged, Basis::NoChange),
    };
    if verdict == Verdict::Unchanged && requirement != Requirement::Nothing {
        return Err(Failure::RequiredChangeMissing);
    }
    Ok((verdict, basis))
}
