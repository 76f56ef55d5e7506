//! `key`.

use std::time::Duration;

use a11y_core::keys::{Chord, parse_chords};
use a11y_core::{Result, States, Traits};

use crate::actions::plan::Plan;
use crate::input::checked_keys::{check_keys, first_run, press_checked};
use crate::input::focus::focus_for_keys;
use crate::input::operation::Operation;
use crate::policy::check::quote_keys;
use crate::policy::intent::Intent;
use crate::report::action::Performed;
use crate::timing::{PAGE_LAG, TIME_PER_KEY};
use crate::verify::postcondition::Postcondition;

pub(crate) fn plan_key(keys: &str, hold: Duration) -> Result<Plan<'_>> {
    let chords = parse_chords(keys)?;
    let duration = TIME_PER_KEY.saturating_add(hold).saturating_mul(chords.len() as u32);
    Ok(Plan::new(move |op| press(op, keys, &chords, hold)).with_duration(duration))
}

fn press(
    op: &mut Operation,
    keys: &str,
    chords: &[Chord],
    hold: Duration,
) -> Result<Postcondition> {
    op.enforce(Intent::SendChords(chords))?;
    op.enforce(Intent::PressShortcut { keys, chords, at: op.node() })?;
    // The keys are checked before anything is focused, and again against what has the focus then.
    check_keys(op, first_run(chords))?;
    let window = focus_for_keys(op, chords)?;
    check_keys(op, first_run(chords))?;

    let holder = op.node().focused();
    let (is_in_password, is_in_page) = holder
        .map_or((false, false), |holder| (holder.is(States::PASSWORD), holder.has(Traits::WEB)));
    let (spells, are_several) = (chords.iter().any(Chord::types_character), chords.len() > 1);
    // With several chords, an earlier one may take the focus to a password field.
    let performed = if spells && (is_in_password || are_several) {
        Performed::PressedSeveral { within: op.label(), count: chords.len() }
    } else {
        Performed::Pressed { within: op.label(), keys: quote_keys(keys) }
    };
    let is_unreadable = (spells && is_in_password) || !op.node().window().has_tree();
    press_checked(op, window, chords, hold)?;
    let mut postcondition = if is_unreadable {
        Postcondition::unreadable(performed)
    } else {
        Postcondition::any_change(performed)
    };
    // The effect of the first chord must not be taken for that of all.
    if is_in_page && are_several {
        postcondition.report_lag = op.call().time(PAGE_LAG);
    }
    Ok(postcondition)
}
