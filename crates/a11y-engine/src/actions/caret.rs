//! Selects text with the arrow keys, where the app accepts no request to select.

use std::ops::Range;

use a11y_core::backend::{Action, NativeId, TextRange};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::text::slice_chars;
use a11y_core::{Code, Error, Result};

use crate::input::focus::focus_target;
use crate::input::keys::{press_key, press_repeatedly, with_modifier};
use crate::input::ladder::send_native;
use crate::input::operation::Operation;
use crate::query::text_search::list_label;
use crate::report::note::{KeyboardReason, Note};

const MAX_PRESSES: usize = 20_000;
/// One press may pass several characters, such as a letter and its accent, so the caret can overshoot.
const MAX_CORRECTIONS: usize = 6;

/// The target has `length` characters. The caller reads back what came of it.
pub(crate) fn select_by_keys(
    op: &mut Operation,
    range: &Range<usize>,
    length: usize,
) -> Result<()> {
    let from_end = length - range.start;
    if range.start.min(from_end) + range.len() > MAX_PRESSES {
        let message = format!(
            "{} can be selected in only with keys, and that place is too far from either end",
            op.label()
        );
        return Err(Error::new(Code::Unsupported, message).with_hint("use the app's own search"));
    }
    let window = focus_target(op)?;
    op.note(Note::UsedKeyboard(KeyboardReason::NoSelectAction));
    let (key, caret) = if from_end < range.start { (Key::End, length) } else { (Key::Home, 0) };
    press_key(op, window, with_modifier(Modifier::Ctrl, key))?;
    op.poll_until(|op| Ok(read_selection(op)? == Some(caret..caret)))?;
    move_caret(op, window, range.start, &[])?;
    move_caret(op, window, range.end, &[Modifier::Shift])
}

/// The fewest presses of an arrow key that can pass `range` of a document. The caret skips headers,
/// footers and the labels of list items, and a page may end inside a paragraph.
fn presses_for(whole: &TextRange, range: Range<usize>) -> usize {
    let is_skipped = |offset: usize| {
        whole.asides.iter().any(|aside| aside.start <= offset + 1 && offset <= aside.end)
    };
    let characters = range.clone().zip(slice_chars(&whole.text, range).chars());
    let running: String =
        characters.filter(|(offset, _)| !is_skipped(*offset)).map(|(_, c)| c).collect();
    let labels = running
        .split('\n')
        .skip(1)
        .filter_map(|line| list_label(line).map(|label| label.chars().count()));
    running.chars().count() - labels.sum::<usize>()
}

/// Selects a range of a document that runs on to another paragraph or page. The app selects on request
/// only within one.
pub(crate) fn select_across_paragraphs(
    op: &mut Operation,
    whole: &TextRange,
    range: &Range<usize>,
) -> Result<()> {
    if range.len() > MAX_PRESSES {
        let message = format!(
            "several paragraphs can be selected only with keys, and at most {MAX_PRESSES} characters"
        );
        return Err(Error::new(Code::Unsupported, message)
            .with_hint("select its start, and extend that with key"));
    }
    let window = focus_target(op)?;
    let place_caret = |op: &mut Operation| {
        send_native(op, &op.element().clone(), &Action::SelectText(range.start..range.start))
    };
    // Placing the caret deselects an image, which the arrows would move. Only they end a selection of text.
    place_caret(op)?;
    for arrow in [Key::Right, Key::Left] {
        // A key that a busy app took only later would move the caret away from the start again.
        let before = read_selection(op)?;
        press_key(op, window, arrow)?;
        op.poll_until(|op| Ok(read_selection(op)? != before))?;
    }
    place_caret(op)?;
    op.note(Note::UsedKeyboard(KeyboardReason::NoSelectAction));
    let mut end = range.start;
    for _ in 0..MAX_CORRECTIONS {
        let presses = presses_for(whole, end..range.end).max(1);
        let least_end = end + presses;
        press_repeatedly(op, window, with_modifier(Modifier::Shift, Key::Right), presses)?;
        // A busy app may answer twice alike before it has taken the keys. More keys would then carry the
        // selection past its end, after it had been read back as right.
        op.poll_until(|op| Ok(read_selection(op)?.is_none_or(|now| now.end >= range.end)))?;
        end = settled_selection(op)?.map_or(range.end, |selection| selection.end);
        let has_keys_left = end < least_end;
        if end >= range.end || has_keys_left {
            break;
        }
    }
    Ok(())
}

/// The app handles a key between any two of its answers, so two that agree mean that none is left.
fn settled_selection(op: &mut Operation) -> Result<Option<Range<usize>>> {
    let mut last = read_selection(op)?;
    op.poll_until(|op| {
        read_selection(op).map(|now| std::mem::replace(&mut last, now.clone()) == now)
    })?;
    Ok(last)
}

fn read_selection(op: &Operation) -> Result<Option<Range<usize>>> {
    Ok(op.read_text(op.element(), 0..0)?.selection)
}

/// Moves the end of the selection.
fn move_caret(
    op: &mut Operation,
    window: NativeId,
    to: usize,
    modifiers: &[Modifier],
) -> Result<()> {
    for _ in 0..MAX_CORRECTIONS {
        let Some(from) = read_selection(op)?.map(|now| now.end).filter(|&from| from != to) else {
            break;
        };
        let arrow = Chord {
            modifiers: modifiers.to_vec(),
            key: if from < to { Key::Right } else { Key::Left },
        };
        press_repeatedly(op, window, arrow, from.abs_diff(to).min(MAX_PRESSES))?;
        let has_arrived = |now: Range<usize>| if from < to { now.end >= to } else { now.end <= to };
        op.poll_until(|op| Ok(read_selection(op)?.is_some_and(has_arrived)))?;
    }
    Ok(())
}
