//! Reads an app after an action for as long as the [`Settler`] asks.

use std::time::Instant;

use a11y_core::Result;

use crate::command::action::Requirement;
use crate::query::waiter::EventWaiter;
use crate::report::action::Via;
use crate::snapshot::model::Snapshot;
use crate::snapshot::read::refresh_when_free;
use crate::timing::{FIRST_EFFECT_POLL, LAYOUT_TIME, TICK_PERIOD, WAIT_TIMEOUT};
use crate::verify::observation::Proof;
use crate::verify::observer::{Observed, Observer};
use crate::verify::settler::{EffectStatus, Next, SettleOptions, Settler};
use crate::verify::signature::{is_in_focused_field, signature_of};

/// How the action was delivered.
pub(crate) struct Delivered {
    pub(crate) via: Via,
    pub(crate) requirement: Requirement,
    pub(crate) watches_pixels: bool,
}

/// Returns the read that the verdict is to rest on. `on_read` is given each snapshot, and when its read began.
pub(crate) fn settle(
    observer: &mut Observer,
    waiter: &mut EventWaiter,
    delivered: Delivered,
    mut on_read: impl FnMut(&Snapshot, Instant),
) -> Result<Observed> {
    let Observer { reader, background, postcondition, options, .. } = *observer;
    let (call, before) = (&reader.call, observer.target.snapshot());
    if delivered.via == Via::Nothing && options.expect.is_none() {
        return observer.observe(before.clone(), &[]);
    }

    let start = call.now() + postcondition.report_lag;
    let settle_options = SettleOptions {
        proof: postcondition.proof,
        requirement: delivered.requirement,
        expect_timeout: call.timeout_or(options.timeout, WAIT_TIMEOUT),
        watches_pixels: delivered.watches_pixels,
        element_count: before.tree().ids().len().try_into().unwrap_or(u32::MAX),
        scale: call.settings().time_scale,
    };
    let mut settler = Settler::new(settle_options, start, call.deadline.end());
    call.deadline.until(start).wait();
    // Real input has been handled by the time that it is delivered, but an element's own action may be queued.
    if postcondition.proof == Proof::Changes && delivered.via == Via::Action {
        waiter.set_poll_interval(FIRST_EFFECT_POLL);
        waiter.wait_for_next_read(&call.deadline.until(settler.effect_deadline()));
    } else {
        waiter.set_poll_interval(call.time(LAYOUT_TIME));
        waiter.discard_events();
    }

    // Cancelling ends every wait at once.
    let now = || if call.deadline.is_cancelled() { call.deadline.end() } else { call.now() };
    let app = before.app().id;
    let (mut previous, mut first_doubtful) = (None::<Snapshot>, None::<Observed>);
    let last = loop {
        let read_at = now();
        let snapshot = refresh_when_free(reader, before, options.timeout)?;
        on_read(&snapshot, read_at);
        let since_previous = previous.as_ref().unwrap_or(before).diff_to(&snapshot).changes;
        if let Some(previous) = &previous {
            for change in &since_previous {
                let signature = signature_of(change, previous, &snapshot);
                if settler.observe_later_change(
                    signature,
                    is_in_focused_field(change, &snapshot),
                    read_at,
                ) {
                    background.with(app, |app| app.learn_repeat(signature));
                }
            }
        }
        let observed = observer.observe(snapshot, &since_previous)?;
        let (next, status) = settler.observe(&observed.facts, read_at, now());
        match status {
            EffectStatus::Absent => {
                background.with(app, |app| app.learn_ineffective(&postcondition.performed))
            }
            EffectStatus::Doubtful
                if first_doubtful
                    .as_ref()
                    .is_none_or(|first| first.facts.has_only_recurring_changes()) =>
            {
                first_doubtful = Some(observed.clone())
            }
            EffectStatus::Doubtful | EffectStatus::Open => {}
        }
        match next {
            Next::WaitUntil(at, reason) => {
                tracing::debug!(
                    changes = observed.changes.len(),
                    "waiting for {}",
                    reason.log_name()
                );
                waiter.wait_for_next_read(&call.deadline.until(at));
            }
            Next::RereadAt(at) => {
                call.deadline.until(at).wait();
                waiter.discard_events();
            }
            Next::RereadIfEvent if waiter.has_pending_event() => {}
            Next::RereadIfEvent | Next::Done => break observed,
        }
        previous = Some(observed.snapshot);
    };

    // A toast may have faded while it was watched.
    let doubts = settler.doubts();
    let has_faded =
        settler.lacks_effect(&last.facts) && last.changes.is_empty() && doubts.has_effect();
    let chosen = first_doubtful.filter(|_| has_faded).unwrap_or(last);
    background.with(app, |app| {
        if chosen.facts.has_effect || doubts.has_effect() {
            app.learn_effective(&postcondition.performed);
        }
        app.end_action(&chosen.facts.doubtful);
        if call.since(start) >= TICK_PERIOD {
            app.learn_period(before, &doubts.changed_locations);
        }
        doubts.cleared(call.now()).for_each(|signature| app.forget(signature));
    });
    Ok(chosen)
}
