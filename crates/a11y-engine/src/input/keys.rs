//! Sends keys, either posted to the app or by the real keyboard.

use std::time::Duration;

use a11y_core::backend::{Keyboard, NativeId};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{Deadline, Result};

use crate::input::operation::Operation;
use crate::input::prepare::prepare_to_send;
use crate::report::action::{FirstStep, Via};
use crate::runtime::user::as_own_input;

pub(crate) fn send_keys(
    op: &mut Operation,
    send: impl FnOnce(&dyn Keyboard, &Deadline) -> Result<()>,
) -> Result<()> {
    op.stop_if_dry_run(FirstStep::PostedKeys)?;
    prepare_to_send(op);
    let call = op.call();
    let via = match &op.devices.poster {
        Some(poster) => send(&**poster, &call.deadline).map(|()| Via::Posted),
        None => {
            as_own_input(call, || send(&*call.backends.input, &call.deadline)).map(|()| Via::Keys)
        }
    };
    op.log.via = Some(via?);
    if op.node().window().has_tree() {
        let call = op.call();
        call.accessibility().flush_keys(op.element().handle.app, &call.deadline);
    }
    Ok(())
}

/// The policy does not check these. The caller's own keys go through `checked_keys`.
pub(crate) fn press_chords(
    op: &mut Operation,
    window: NativeId,
    chords: &[Chord],
    hold: Duration,
) -> Result<()> {
    send_keys(op, |keyboard, deadline| keyboard.press(window, chords, hold, deadline))
}

pub(crate) fn press_key(
    op: &mut Operation,
    window: NativeId,
    chord: impl Into<Chord>,
) -> Result<()> {
    press_repeatedly(op, window, chord, 1)
}

pub(crate) fn press_repeatedly(
    op: &mut Operation,
    window: NativeId,
    chord: impl Into<Chord>,
    times: usize,
) -> Result<()> {
    press_chords(op, window, &vec![chord.into(); times], Duration::ZERO)
}

pub(crate) fn with_modifier(modifier: Modifier, key: Key) -> Chord {
    Chord { modifiers: vec![modifier], key }
}
