//! Pastes text by putting it on the clipboard temporarily.

use a11y_core::backend::NativeId;
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{Code, Element, Error, Fields, Handle, Result, Traits};

use crate::input::keys::press_key;
use crate::input::operation::{Operation, SentPaste};
use crate::input::state::PendingPaste;
use crate::query::geometry::native_window_of;
use crate::report::action::{FirstStep, Performed};
use crate::runtime::poll::poll_condition;
use crate::snapshot::labels::label_of;
use crate::snapshot::model::Snapshot;
use crate::snapshot::read::reread;
use crate::snapshot::reader::Reader;
use crate::timing::{FAST_POLL, LATE_PASTE_TIMEOUT, PASTE_TIMEOUT};
use crate::verify::postcondition::Postcondition;

/// How many later actions get the text again, after a paste that was not taken and opened no dialog.
const MAX_PENDING_ACTIONS: usize = 3;

/// What changes when an app takes the text.
#[derive(PartialEq)]
enum PasteSign {
    TimesTaken(usize),
    /// Where the system does not count, it is whatever the text would change.
    Contents(String),
}

fn dialog_handles(snapshot: &Snapshot) -> Vec<Handle> {
    snapshot.dialogs().map(|dialog| dialog.handle.clone()).collect()
}

fn lend_clipboard(op: &mut Operation, text: &str) -> Result<()> {
    if let Some((guard, _)) = &mut op.devices.clipboard {
        return guard.replace(text);
    }
    let call = op.call();
    let lease = op.state.leases.clipboard(call, op.timeout())?;
    op.devices.clipboard =
        Some((call.backends.clipboard.set_temporarily(text, &call.deadline)?, lease));
    Ok(())
}

/// Reads something that a paste would change, in any form that can be compared.
type ReadContents<'a> = &'a dyn Fn(&Reader) -> Result<String>;

fn read_sign(op: &Operation, read_contents: ReadContents) -> Option<PasteSign> {
    let (guard, _) = op.devices.clipboard.as_ref()?;
    if let Some(count) = guard.paste_count() {
        return Some(PasteSign::TimesTaken(count));
    }
    read_contents(&op.reader.with_call(op.call().for_cleanup())).ok().map(PasteSign::Contents)
}

pub(crate) fn paste_chord(target: &Element) -> Chord {
    let shift = target.has(Traits::TERMINAL).then_some(Modifier::Shift);
    Chord { modifiers: [Modifier::Cmd].into_iter().chain(shift).collect(), key: Key::Char('v') }
}

/// Pastes into the target, which is a field. Returns whether the app took the text.
pub(crate) fn paste(op: &mut Operation, window: NativeId, text: &str) -> Result<bool> {
    let field = op.element().clone();
    paste_watching(op, window, text, &|reader| {
        let Element { value, selection, .. } =
            reread(reader, &field, Fields::VALUE | Fields::SELECTION)?;
        Ok(format!("{value:?} {selection:?}"))
    })
}

/// Like [`paste`], where the target's own value would not show it.
pub(crate) fn paste_watching(
    op: &mut Operation,
    window: NativeId,
    text: &str,
    read_contents: ReadContents,
) -> Result<bool> {
    op.stop_if_dry_run(FirstStep::Paste)?;
    lend_clipboard(op, text)?;
    let before = read_sign(op, read_contents);
    let pressed = press_key(op, window, paste_chord(op.element()));
    let is_taken = || {
        before
            .as_ref()
            .zip(read_sign(op, read_contents))
            .is_some_and(|(before, now)| *before != now)
    };
    let call = op.call();
    // If the guard were dropped any sooner, even after a cancel, the app would paste the person's
    // own clipboard.
    if !pressed.as_ref().is_err_and(Error::is_retryable) {
        poll_condition(&call.uncancellable_for(PASTE_TIMEOUT), FAST_POLL, || Ok(is_taken()))?;
    }
    pressed?;
    // A busy app has yet to handle the key.
    let is_busy = || {
        let windows = call.accessibility().windows(op.snapshot().app().id, &call.deadline);
        windows.is_err_and(|error| error.code() == Code::NotResponding)
    };
    poll_condition(&call.deadline, FAST_POLL, || Ok(is_taken() || !is_busy()))?;
    let was_taken = is_taken();
    op.text.paste = Some(SentPaste { text: text.to_owned(), was_taken });
    Ok(was_taken)
}

/// Puts the text of an earlier paste back on the clipboard, if the app may still be about to fetch
/// it.
pub(crate) fn resume_paste(op: &mut Operation) -> Result<()> {
    let text = op.with_app_state(|state| {
        let pending = state.pending_paste.as_mut()?;
        let is_asking =
            op.snapshot().dialogs().any(|dialog| pending.dialogs.contains(&dialog.handle));
        if !is_asking && pending.actions_left == 0 {
            state.pending_paste = None;
            return None;
        }
        pending.actions_left = pending.actions_left.saturating_sub(1);
        Some(pending.text.clone())
    });
    match text {
        Some(text) if !op.settings().dry_run => lend_clipboard(op, &text),
        _ => Ok(()),
    }
}

/// This must run before the clipboard guard is dropped. `after` is the app as the action has left
/// it.
pub(crate) fn finish_paste(op: &mut Operation, after: &Snapshot) {
    let Some((guard, _)) = &op.devices.clipboard else { return };
    let (earlier, now) = (dialog_handles(op.snapshot()), dialog_handles(after));
    if let Some(SentPaste { text, was_taken }) = op.text.paste.take() {
        let dialogs: Vec<_> = now.into_iter().filter(|dialog| !earlier.contains(dialog)).collect();
        let actions_left = if dialogs.is_empty() && !was_taken { MAX_PENDING_ACTIONS } else { 0 };
        op.with_app_state(|state| {
            state.pending_paste = Some(PendingPaste { text, dialogs, actions_left })
        });
    } else if earlier.iter().any(|dialog| !now.contains(dialog)) {
        // This action has answered the app's question, and the app fetches the text a moment later.
        _ = poll_condition(&op.call().within(LATE_PASTE_TIMEOUT), FAST_POLL, || {
            Ok(guard.paste_count().unwrap_or(0) > 0)
        });
    }
}

/// Handles a paste that the app has not fetched. A one-shot caller could not offer the text again,
/// so any question about the paste is cancelled.
pub(crate) fn handle_untaken_paste(op: &mut Operation) -> Result<Postcondition> {
    let (earlier, now) = (dialog_handles(op.snapshot()), op.peek()?);
    let question = now.dialogs().find(|dialog| !earlier.contains(&dialog.handle));
    let Some(question) = question.filter(|_| op.call().profile.is_one_shot()) else {
        return Ok(Postcondition::any_change(Performed::PasteNotTaken(op.label())));
    };
    press_key(op, native_window_of(&op.reader, question)?.id, Key::Escape)?;
    let message = format!(
        "the app asked {} before it would paste, which was cancelled",
        label_of(&op.reader, question)
    );
    Err(Error::new(Code::Blocked, message)
        .with_hint("type it without paste, or use the daemon")
        .with_program_hint("use type_text"))
}
