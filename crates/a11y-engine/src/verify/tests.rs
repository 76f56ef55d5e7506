//! Settling and judging, on scripted observations. No back end is involved, and no real time passes.

use std::time::{Duration, Instant};

use a11y_policy::TimeScale;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::command::action::Requirement;
use crate::report::action::Verdict;
use crate::timing::{BUSY_TIMEOUT, EFFECT_TIMEOUT, TICK_PERIOD, Timing};
use crate::verify::observation::{Doubt, Expectation, Observation, Proof, Signature, TargetState};
use crate::verify::settler::{EffectStatus, Next, SettleOptions, Settler};
use crate::verify::verdict::{Basis, Evidence, Failure, judge};

const POLL: Duration = Duration::from_millis(20);
const READ_TIME: Duration = Duration::from_millis(2);
const CALL_LIMIT: Duration = Duration::from_secs(30);
const EXPECT_TIMEOUT: Duration = Duration::from_secs(10);
const CHANGE: Signature = Signature { location: 1, wording: 2 };

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn scale(factor: u32) -> TimeScale {
    serde_json::from_value(factor.into()).unwrap()
}

fn options(proof: Proof) -> SettleOptions {
    SettleOptions { proof, expect_timeout: EXPECT_TIMEOUT, ..SettleOptions::default() }
}

fn effect_timeout() -> Duration {
    EFFECT_TIMEOUT.at(TimeScale::default())
}

struct Settled {
    /// When the last read began, counted from the delivery.
    last_read: Duration,
    seen: Observation,
    status: EffectStatus,
    reads: usize,
}

/// Drives a settler as the engine does. `app` gives what a read shows at a time after the delivery.
fn simulate(
    options: SettleOptions,
    read_time: Duration,
    app: impl Fn(Duration) -> Observation,
) -> Settled {
    let start = Instant::now();
    let limit = start + CALL_LIMIT;
    let mut settler = Settler::new(options, start, limit);
    let mut read_at = start;
    for reads in 1..=5000 {
        let (seen, now) = (app(read_at - start), read_at + read_time);
        let (next, status) = settler.observe(&seen, read_at, now);
        read_at = match next {
            Next::WaitUntil(at, _) | Next::RereadAt(at) if at > limit => {
                panic!("it waits past the call's deadline")
            }
            Next::WaitUntil(at, _) => at.clamp(now, now + POLL),
            Next::RereadAt(at) => at.max(now),
            Next::RereadIfEvent | Next::Done => {
                return Settled { last_read: read_at - start, seen, status, reads };
            }
        };
    }
    panic!("it never settles");
}

fn effect_after(delay: Duration) -> impl Fn(Duration) -> Observation {
    move |time| Observation { has_effect: time >= delay, ..Observation::default() }
}

#[test]
fn an_effect_that_is_there_at_once_takes_one_read() {
    assert_eq!(simulate(options(Proof::Changes), READ_TIME, effect_after(ms(0))).reads, 1);
}

#[test]
fn no_change_is_concluded_only_by_a_read_that_began_after_the_timeout() {
    for read_time in [READ_TIME, ms(2000)] {
        let settled = simulate(options(Proof::Changes), read_time, |_| Observation::default());
        assert_eq!(settled.status, EffectStatus::Absent);
        assert!((effect_timeout()..=effect_timeout() + read_time).contains(&settled.last_read));
    }
}

#[test]
fn the_time_scale_gives_a_slow_app_longer() {
    let is_seen = |factor| {
        let options = SettleOptions { scale: scale(factor), ..options(Proof::Changes) };
        simulate(options, READ_TIME, effect_after(ms(1000))).seen.has_effect
    };
    assert_eq!([is_seen(1), is_seen(3)], [false, true]);
}

#[test]
fn a_very_large_window_gets_longer_to_show_an_effect() {
    let is_seen = |(element_count, delay)| {
        let options = SettleOptions { element_count, ..options(Proof::Changes) };
        simulate(options, READ_TIME, effect_after(ms(delay))).seen.has_effect
    };
    assert_eq!([(4000, 600), (50_000, 3000), (u32::MAX, 6000)].map(is_seen), [false, true, false]);
}

#[test]
fn a_value_that_keeps_arriving_is_waited_for_but_not_for_ever() {
    let arriving = |end: Duration| {
        simulate(options(Proof::RequiredTest), READ_TIME, move |time| Observation {
            target: if time >= end { TargetState::Passes } else { TargetState::Present },
            is_value_changing: true,
            ..Observation::default()
        })
    };
    assert_eq!(arriving(ms(3000)).seen.target, TargetState::Passes);
    assert!(
        arriving(Duration::MAX).last_read <= BUSY_TIMEOUT.at(scale(1)) + effect_timeout() + POLL
    );
}

#[test]
fn expect_is_waited_for_unless_the_value_has_already_failed() {
    let missing = |_| Observation {
        expectation: Expectation::Missing,
        has_effect: true,
        ..Observation::default()
    };
    assert!(
        simulate(options(Proof::Changes), READ_TIME, missing).last_read + READ_TIME
            >= EXPECT_TIMEOUT
    );
    assert!(
        simulate(options(Proof::RequiredTest), READ_TIME, missing).last_read < 2 * effect_timeout()
    );
}

#[test]
fn a_doubtful_change_is_watched_for_as_long_as_a_clock_takes_to_tick() {
    let doubtful =
        |_| Observation { doubtful: vec![(CHANGE, Doubt::MayTick)], ..Observation::default() };
    let settled = simulate(options(Proof::Changes), READ_TIME, doubtful);
    assert_eq!(settled.status, EffectStatus::Doubtful);
    assert!((TICK_PERIOD..2 * TICK_PERIOD).contains(&settled.last_read));
}

#[test]
fn a_change_that_repeats_is_the_apps_own_unless_it_may_be_typing() {
    let start = Instant::now();
    let mut settler = Settler::new(options(Proof::Changes), start, start + CALL_LIMIT);
    let seen = Observation { doubtful: vec![(CHANGE, Doubt::MayTick)], ..Observation::default() };
    settler.observe(&seen, start, start);
    assert!(!settler.observe_later_change(CHANGE, true, start + ms(100)));
    assert!(settler.doubts().has_effect());
    assert!(settler.observe_later_change(CHANGE, false, start + ms(1000)));
    assert!(!settler.doubts().has_effect());
}

#[test]
fn an_element_that_is_never_finished_is_reread_only_a_few_times() {
    let unfinished = |_| Observation {
        has_effect: true,
        has_unfinished_element: true,
        ..Observation::default()
    };
    assert!((2..10).contains(&simulate(options(Proof::Changes), READ_TIME, unfinished).reads));
}

#[test]
fn each_kind_of_evidence_has_its_verdict() {
    let none = Evidence::default;
    let passes = Observation { target: TargetState::Passes, ..Observation::default() };
    let expecting = |expectation| Observation { expectation, ..Observation::default() };
    let cases = [
        (none(), Ok((Verdict::Unchanged, Basis::NoChange))),
        (Evidence { has_changes: true, ..none() }, Ok((Verdict::Changed, Basis::Changes))),
        (Evidence { has_repainted: true, ..none() }, Ok((Verdict::Sent, Basis::Pixels))),
        (
            Evidence { proof: Proof::Impossible, has_changes: true, ..none() },
            Ok((Verdict::Sent, Basis::Unreadable)),
        ),
        (Evidence { seen: passes.clone(), ..none() }, Ok((Verdict::Verified, Basis::ReadBack))),
        (
            Evidence { seen: passes, doubts_value: true, ..none() },
            Ok((Verdict::Sent, Basis::ReadBack)),
        ),
        (
            Evidence { seen: expecting(Expectation::Fresh), ..none() },
            Ok((Verdict::Verified, Basis::Expected)),
        ),
        (
            Evidence { seen: expecting(Expectation::Missing), has_changes: true, ..none() },
            Err(Failure::ExpectMissing),
        ),
        (
            Evidence {
                seen: expecting(Expectation::Stale),
                requirement: Requirement::FreshMatch,
                ..none()
            },
            Err(Failure::ExpectStale),
        ),
        (
            Evidence { requirement: Requirement::Change, ..none() },
            Err(Failure::RequiredChangeMissing),
        ),
        (
            Evidence { proof: Proof::RequiredTest, seen: expecting(Expectation::Fresh), ..none() },
            Err(Failure::Mismatch),
        ),
    ];
    for (evidence, wanted) in cases {
        assert_eq!(judge(&evidence), wanted, "{evidence:?}");
    }
}

fn any_proof() -> impl Strategy<Value = Proof> {
    select(vec![
        Proof::Changes,
        Proof::Impossible,
        Proof::RequiredTest,
        Proof::OptionalTest,
        Proof::Given(Verdict::Verified),
        Proof::Given(Verdict::Changed),
    ])
}

fn any_requirement() -> impl Strategy<Value = Requirement> {
    select(vec![Requirement::Nothing, Requirement::Change, Requirement::FreshMatch])
}

prop_compose! {
    fn any_observation()(
        target in select(vec![TargetState::Present, TargetState::Passes, TargetState::Gone]),
        expectation in select(vec![Expectation::NotGiven, Expectation::Missing, Expectation::Stale, Expectation::Fresh]),
        doubts in prop::collection::vec((0..3u64, select(vec![Doubt::MayTick, Doubt::Suspect, Doubt::Recurring])), 0..3),
        late_changes in 0..2usize,
        flags in prop::array::uniform8(prop::bool::weighted(0.3)),
    ) -> Observation {
        let [is_value_changing, has_effect, is_expected_elsewhere, awaits_helper, has_other_popups, has_unfinished_element, has_other_structure, is_refused] = flags;
        let doubtful = doubts.into_iter().map(|(id, doubt)| (Signature { location: id, wording: id }, doubt)).collect();
        Observation { target, expectation, doubtful, late_changes, is_value_changing, has_effect, is_expected_elsewhere, awaits_helper, has_other_popups, has_unfinished_element, has_other_structure, is_refused }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn it_settles_within_the_deadline_whatever_the_app_does(
        (proof, requirement, factor) in (any_proof(), any_requirement(), 1..=10u32),
        script in prop::collection::vec(any_observation(), 1..6),
        (period, read_ms) in (1..3000u128, 1..500u64),
    ) {
        let options = SettleOptions { requirement, scale: scale(factor), ..options(proof) };
        let settled = simulate(options, ms(read_ms), |time| script[(time.as_millis() / period) as usize % script.len()].clone());
        prop_assert!(settled.last_read <= CALL_LIMIT + 8 * ms(read_ms));
    }

    #[test]
    fn an_effect_within_the_timeout_is_never_missed(share in 0.0..=1.0, factor in 1..=10u32, read_ms in 1..3000u64) {
        let delay = EFFECT_TIMEOUT.at(scale(factor)).mul_f64(share);
        let options = SettleOptions { scale: scale(factor), ..options(Proof::Changes) };
        let settled = simulate(options, ms(read_ms), effect_after(delay));
        prop_assert!(settled.seen.has_effect);
        prop_assert!(settled.last_read <= delay + POLL + ms(read_ms));
    }

    #[test]
    fn a_verdict_never_claims_more_than_the_evidence_shows(
        (proof, requirement, seen) in (any_proof(), any_requirement(), any_observation()),
        (has_changes, has_repainted, doubts_value) in any::<(bool, bool, bool)>(),
    ) {
        let is_expected = seen.expectation == Expectation::Fresh || seen.is_expected_elsewhere;
        let is_read_back = seen.target == TargetState::Passes || proof == Proof::Given(Verdict::Verified);
        let has_failed = (proof == Proof::RequiredTest && seen.target == TargetState::Present)
            || (seen.expectation == Expectation::Missing && !is_expected);
        match judge(&Evidence { proof, requirement, seen, has_changes, has_repainted, doubts_value }) {
            Err(_) => {}
            Ok(_) if has_failed => prop_assert!(false, "a failure has passed"),
            Ok((Verdict::Verified, _)) => prop_assert!(is_expected || (is_read_back && !doubts_value)),
            Ok((Verdict::Changed, _)) => prop_assert!(has_changes || proof == Proof::Given(Verdict::Changed)),
            Ok((Verdict::Unchanged, _)) => prop_assert!(!has_changes && !has_repainted && requirement == Requirement::Nothing),
            Ok((verdict, _)) => prop_assert_eq!(verdict, Verdict::Sent),
        }
    }
}
