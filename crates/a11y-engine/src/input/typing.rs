//! Types text so that it stays in its field. An app may move the focus on any key, and the rest of the
//! text would then go into another field, or act as shortcuts.

use std::time::Duration;

use a11y_core::backend::{NativeId, with_total_progress};
use a11y_core::keys::{Key, Modifier};
use a11y_core::{Code, Element, Error, Fields, Result, Role, States, Traits};

use crate::input::keys::{press_key, send_keys, with_modifier};
use crate::input::operation::Operation;
use crate::input::paste::paste;
use crate::report::note::Note;
use crate::snapshot::labels::label_of;
use crate::snapshot::model::Node;
use crate::snapshot::read::{holds_focus, reread};
use crate::timing::{FAST_POLL, KEY_ECHO_TIMEOUT};

/// The focus is checked after each of this many first characters, where fields tend to pass it on, and
/// from then on after each run of this many.
const CHECKED_RUN: usize = 64;
/// A field that has failed to echo a key this often is not waited for any more.
const MAX_MISSED_ECHOES: usize = 3;

fn checked_runs(text: &str) -> Vec<String> {
    let characters: Vec<_> = text.chars().collect();
    let (first, rest) = characters.split_at(characters.len().min(CHECKED_RUN));
    first.chunks(1).chain(rest.chunks(CHECKED_RUN)).map(String::from_iter).collect()
}

/// The position, from 1, of the first character that the app would receive as another.
fn first_truncated(op: &Operation, text: &str) -> Option<usize> {
    let at = text.chars().position(|character| character.len_utf16() > 1)?;
    op.node().root().has(Traits::TRUNCATES_KEYS).then_some(at + 1)
}

/// Whether keys can give the target all of `text`.
pub(crate) fn can_type(op: &Operation, text: &str) -> bool {
    op.call().backends.input.can_type(text) && first_truncated(op, text).is_none()
}

/// What may be a password stays off the clipboard, so the keyboard refuses all of it.
fn may_be_secret(op: &Operation) -> bool {
    op.element().is(States::PASSWORD)
        || op.text.password_field.is_some()
        || op.guard.secret.is_some()
}

fn may_paste(op: &Operation) -> bool {
    let target = op.node();
    target.window().has_tree()
        && target.has(Traits::TEXT)
        && target.focused().is_none_or(|holder| holder == target)
        && !may_be_secret(op)
}

/// Fails if the app would receive a character of `text` as another, and it cannot be pasted instead.
pub(crate) fn require_intact_keys(op: &Operation, text: &str) -> Result<()> {
    let Some(at) = first_truncated(op, text).filter(|_| !may_paste(op)) else { return Ok(()) };
    let message = format!("the app would take character {at} of the text for another");
    let error = Error::new(Code::Unsupported, message);
    Err(if may_be_secret(op) {
        error.with_hint("a secret is never pasted, so a person must enter this one")
    } else {
        error.with_hint("use type with paste").with_program_hint("paste it instead")
    })
}

/// Types `text` without watching the focus. What the keyboard cannot type is pasted.
pub(crate) fn type_unwatched(
    op: &mut Operation,
    window: NativeId,
    text: &str,
    delay: Duration,
) -> Result<()> {
    require_intact_keys(op, text)?;
    if !may_paste(op) || can_type(op, text) {
        return send_keys(op, |keyboard, deadline| {
            keyboard.type_text(window, text, delay, deadline)
        });
    }
    op.log.notes.retain(|note| *note != Note::PastedUntypableText);
    op.note(Note::PastedUntypableText);
    for line in text.split_inclusive(['\t', '\n']) {
        let (words, separator) = line.split_at(line.trim_end_matches(['\t', '\n']).len());
        if !words.is_empty() && !paste(op, window, words)? {
            let message =
                format!("{} did not take a paste of what keys could not give", op.label());
            return Err(Error::new(Code::Mismatch, message).with_hint("use set"));
        }
        if !separator.is_empty() {
            type_unwatched(op, window, separator, delay)?;
        }
    }
    Ok(())
}

/// Types `text`, and stops if the focus leaves the target.
pub(crate) fn type_in_field(
    op: &mut Operation,
    window: NativeId,
    text: &str,
    delay: Duration,
) -> Result<()> {
    let field = watchable_field(op).filter(|_| can_type(op, text));
    let Some(field) = field else { return type_unwatched(op, window, text, delay) };
    let total = text.chars().count();
    let (mut sent, mut missed_echoes) = (0, 0);
    for run in checked_runs(text) {
        if sent > 0 {
            require_focus(op, &field, &format!("after {sent} of {total} characters were sent"))?;
        }
        let count = run.chars().count();
        let send = |op: &mut Operation| type_unwatched(op, window, &run, delay);
        let submits = run == "\n" && !field.is(States::MULTILINE);
        let has_echoed = if submits || missed_echoes >= MAX_MISSED_ECHOES {
            send(op).map(|()| true)
        } else {
            send_with_echo(op, &field, count, send)
        };
        if !has_echoed.map_err(|error| with_total_progress(error, sent, total))? {
            missed_echoes += 1;
        }
        sent += count;
    }
    Ok(())
}

pub(crate) fn select_all(op: &mut Operation, window: NativeId) -> Result<()> {
    let send =
        |op: &mut Operation| press_key(op, window, with_modifier(Modifier::Cmd, Key::Char('a')));
    let Some(field) = watchable_field(op) else { return send(op) };
    if field.value.as_deref() == Some("") && !field.is(States::PASSWORD) {
        return Ok(());
    }
    send_with_echo(op, &field, 0, send)?;
    require_focus(op, &field, "as its text was selected; none of the new text was sent")
}

/// Types over all that the focused field holds.
pub(crate) fn replace_by_keys(op: &mut Operation, window: NativeId, text: &str) -> Result<()> {
    select_all(op, window)?;
    type_over_selection(op, window, text)
}

pub(crate) fn type_over_selection(op: &mut Operation, window: NativeId, text: &str) -> Result<()> {
    if text.is_empty() {
        // Unless the key is waited for, a request that moves the focus may overtake it.
        let send = |op: &mut Operation| press_key(op, window, Key::Backspace);
        return match watchable_field(op).filter(|field| field.value.as_deref() != Some("")) {
            Some(field) => send_with_echo(op, &field, 0, send).map(drop),
            None => send(op),
        };
    }
    type_in_field(op, window, text, Duration::ZERO)?;
    // After one late echo, each key is confirmed by the echo of the one before it. The last may
    // then still be on its way, and a request that moves the focus would overtake it.
    let lacks_end = |op: &Operation| {
        let value = reread(&op.reader, op.element(), Fields::VALUE).ok().and_then(|now| now.value);
        value.is_some_and(|value| {
            !value.is_empty() && value.len() < text.trim_end().len() && text.starts_with(&value)
        })
    };
    op.poll_until(|op| Ok(!lacks_end(op)))?;
    // A field may add a completion, which it selects.
    let selection = op.read_text(op.element(), 0..0).ok().and_then(|now| now.selection);
    if selection.is_some_and(|range| !range.is_empty() && range.start == text.chars().count()) {
        press_key(op, window, Key::Delete)?;
    }
    Ok(())
}

/// The target, if it is a field that says that it has the focus.
fn watchable_field(op: &Operation) -> Option<Element> {
    let field = op.element();
    let is_field = matches!(field.role, Role::Textbox | Role::Spinbutton | Role::Combobox)
        && !field.has(Traits::TERMINAL);
    (is_field && holds_focus(&op.reader, field)).then(|| field.clone())
}

/// Sends keys that insert `count` characters, and waits for the field to show that. Some apps answer
/// other calls before they have handled a key. Returns whether it did show.
fn send_with_echo(
    op: &mut Operation,
    field: &Element,
    count: usize,
    send: impl FnOnce(&mut Operation) -> Result<()>,
) -> Result<bool> {
    let read =
        |op: &Operation| op.read_text(field, 0..0).ok().map(|text| (text.length, text.selection));
    let before = read(op);
    send(op)?;
    let Some(before) = before else { return Ok(false) };
    let final_caret = before.1.as_ref().filter(|_| count > 1).map(|caret| caret.start + count);
    let (mut last, mut until) = (before.clone(), op.call().within(KEY_ECHO_TIMEOUT));
    while let Some(now) = read(op).filter(|_| !until.is_expired()) {
        let has_all = final_caret.zip(now.1.as_ref()).is_none_or(|(end, caret)| caret.end >= end);
        if (has_all && now != before) || !holds_focus(&op.reader, field) {
            return Ok(true);
        }
        if now != last {
            last = now;
            until = op.call().within(KEY_ECHO_TIMEOUT);
        }
        until.sleep(FAST_POLL);
    }
    Ok(false)
}

/// `progress` ends the error's message, and says what has been sent.
fn require_focus(op: &Operation, field: &Element, progress: &str) -> Result<()> {
    if holds_focus(&op.reader, field) {
        return Ok(());
    }
    let now = op.peek()?;
    let same = now.find(&field.handle);
    let holder = now.nodes().rfind(|node| node.is(States::FOCUSED));
    // A suggestion borrows the focus while the keys still go to the field, and an app may rebuild the field.
    let passes_keys_to_field = |holder: Node| {
        holder.role == Role::Option
            || same.map_or(holder.role == field.role && holder.name == field.name, |same| {
                same.contains(holder)
            })
    };
    if holder.is_some_and(passes_keys_to_field) {
        return Ok(());
    }
    let holder = holder.map(|holder| format!(" for {}", label_of(&op.reader, holder)));
    let message = format!("the focus left {}{} {progress}", op.label(), holder.unwrap_or_default());
    Err(Error::new(Code::Occluded, message)
        .with_hint("read the window before you send the rest")
        .after_sending())
}
