//! Sends a caller's keys, each checked against what it will reach.
//!
//! A key may move the focus or open a dialog. So the keys are sent in runs, and the app is read again
//! before any run that could write or press something.

use std::time::Duration;

use a11y_core::backend::NativeId;
use a11y_core::keys::{Chord, Key};
use a11y_core::text::pluralize;
use a11y_core::{Code, Error, Fields, Handle, Result, States, Traits};

use crate::input::keys::press_chords;
use crate::input::operation::Operation;
use crate::input::typing::{require_intact_keys, type_in_field};
use crate::policy::intent::Intent;
use crate::policy::keystrokes::{edits_text, is_paste, keystroke_intents, may_act};
use crate::secrets::detect::{asks_for_password, part_of_length};
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::passwords::{protect_clipboard_text, watch_passwords};
use crate::snapshot::read::read_subtree;
use crate::timing::FOCUS_EVENT_TIMEOUT;

fn text_of_chords(chords: &[Chord]) -> String {
    let character = |chord: &Chord| match chord.key.on_main_block() {
        Key::Char(letter) if chord.modifiers.is_empty() => Some(letter),
        Key::Char(letter) if chord.types_character() => letter.to_uppercase().next(),
        Key::Tab => Some('\t'),
        Key::Enter => Some('\n'),
        _ => None,
    };
    chords.iter().filter_map(character).collect()
}

/// Splits chords wherever the focus may have moved before one that can do something.
fn runs_of(chords: &[Chord]) -> impl Iterator<Item = &[Chord]> {
    chords.chunk_by(|last, next| if edits_text(last) { edits_text(next) } else { !may_act(next) })
}

pub(crate) fn first_run(chords: &[Chord]) -> &[Chord] {
    runs_of(chords).next().unwrap_or_default()
}

/// The distinct keys of `text`, up to the first one that may move the focus.
pub(crate) fn first_keys_of(text: &str) -> Vec<Chord> {
    let mut characters: Vec<_> =
        text.split_inclusive(['\t', '\n']).next().unwrap_or_default().chars().collect();
    characters.sort_unstable();
    characters.dedup();
    let key = |character| match character {
        '\n' => Key::Enter,
        '\t' => Key::Tab,
        other => Key::Char(other),
    };
    characters.into_iter().map(|character| key(character).into()).collect()
}

/// What gets the keys in a window. In an open menu, that is its selected entry.
fn key_holder(window: Node) -> Option<Node> {
    let is_current_entry =
        |node: &Node| node.role.is_menu_item() && node.is(States::FOCUSED | States::SELECTED);
    window.snapshot().nodes().rfind(is_current_entry).or_else(|| window.focused())
}

/// Its handle, if it is or may be a password field, or is a terminal at a password prompt.
fn password_field(holder: Node) -> Option<Handle> {
    let is_at_prompt =
        || holder.value.as_deref().is_some_and(|text| text.trim_end().ends_with(':'));
    let is_field = holder.is(States::PASSWORD) || holder.has(Traits::MAY_BE_PASSWORD);
    (is_field || (asks_for_password(&holder) && is_at_prompt())).then(|| holder.handle.clone())
}

fn with_sent_count(error: Error, sent: usize, unit: &str) -> Error {
    if sent == 0 {
        return error;
    }
    error
        .with_suffix(&format!("; {} had been sent before that", pluralize(sent, unit)))
        .after_sending()
}

fn enforce_keystrokes(op: &Operation, holder: Node, chords: &[Chord]) -> Result<()> {
    keystroke_intents(op.call(), holder, chords)
        .into_iter()
        .try_for_each(|intent| op.enforce(intent))
}

/// Checks keys that go to the target, or to what has the focus in it.
pub(crate) fn check_keys(op: &mut Operation, chords: &[Chord]) -> Result<()> {
    let target = op.target.node();
    let holder =
        if target.is_root() { key_holder(target) } else { target.focused() }.unwrap_or(target);
    op.text.password_field = password_field(holder);
    enforce_keystrokes(op, holder, chords)
}

/// Reads where keys go by now, and checks `chords` against that. Returns the window that they must go to.
fn check_keys_again(op: &mut Operation, window: NativeId, chords: &[Chord]) -> Result<NativeId> {
    if !op.node().window().has_tree() {
        return Ok(window);
    }
    op.waiter.wait_for_event(&op.reader.call.within(FOCUS_EVENT_TIMEOUT));
    let mut now = op.peek()?;
    // The value may show that the field is masked.
    let focused = now.tree().focused(now.tree().ids());
    now.load(op.call(), focused, Fields::VALUE)?;
    protect_typed_passwords(op, &now);
    let first = &op.node().root().element().handle;
    let has_focus = |root: &Node| {
        op.devices.poster.is_none() && root.window().is_part_of(first) && root.window().has_focus()
    };
    let Some(root) = now.roots().find(has_focus).or_else(|| now.find(first)) else {
        return Ok(window);
    };
    let holder = key_holder(root).unwrap_or(root);
    op.enforce(Intent::ActAt(holder))?;
    op.text.password_field = password_field(holder);
    enforce_keystrokes(op, holder, chords)?;
    Ok(root.window().native_id().filter(|_| root.window().has_focus()).unwrap_or(window))
}

/// Logs what is about to be typed, and makes it a secret if it goes into a password field.
fn log_typed(op: &mut Operation, text: &str) {
    op.text.typed.push_str(text);
    if let Some(field) = &op.text.password_field {
        let in_field = text.split(['\t', '\n']).next().unwrap_or_default();
        op.reader.cache.secrets.add_typed(field, in_field, op.snapshot().tree());
    }
}

/// Makes a secret of what the keys so far have put into a field that has turned out to be masked.
/// Returns whether such a field has grown.
pub(crate) fn protect_typed_passwords(op: &mut Operation, now: &Snapshot) -> bool {
    let gains = watch_passwords(&op.reader, now);
    for password in gains.iter().filter_map(|&gain| part_of_length(&op.text.typed, gain)) {
        op.reader.cache.secrets.add_written(password, op.target.snapshot().tree());
        op.recorder.mark_as_password();
    }
    !gains.is_empty()
}

/// The first run must have been checked already.
pub(crate) fn press_checked(
    op: &mut Operation,
    mut window: NativeId,
    chords: &[Chord],
    hold: Duration,
) -> Result<()> {
    // With no tree there is nothing to check, and the back end lets later chords go to a dialog.
    if !op.node().window().has_tree() {
        return press_chords(op, window, chords, hold);
    }
    // A field may pass the focus on to a password field after any key.
    let is_near_password = op.text.password_field.is_none()
        && op.node().root().subtree().any(|node| node.is(States::PASSWORD));
    let runs = runs_of(chords).flat_map(|run| {
        run.chunks(if is_near_password && edits_text(&run[0]) { 1 } else { usize::MAX })
    });
    let mut sent = 0;
    for run in runs {
        let mut send = |op: &mut Operation| {
            if sent > 0 {
                window = check_keys_again(op, window, run)?;
            }
            log_typed(op, &text_of_chords(run));
            if op.text.password_field.is_some() && run.iter().any(is_paste) {
                protect_clipboard_text(&op.reader, op.snapshot());
            }
            press_chords(op, window, run, hold)
        };
        let result = match send(op) {
            // A dialog may have opened just after the read.
            Err(error) if sent > 0 && error.code() == Code::Occluded && !error.was_sent() => {
                send(op)
            }
            result => result,
        };
        result.map_err(|error| with_sent_count(error, sent, "chord"))?;
        sent += run.len();
    }
    Ok(())
}

/// The keys up to the first Tab or Enter must have been checked already.
pub(crate) fn type_checked(
    op: &mut Operation,
    window: NativeId,
    text: &str,
    delay: Duration,
) -> Result<()> {
    const MOVERS: &[char] = &['\t', '\n'];
    require_intact_keys(op, text)?;
    let field = op.element().clone();
    let is_multiline = field.is(States::MULTILINE);
    let keeps_all_keys =
        field.traits.intersects(Traits::TERMINAL | Traits::SHEET) || !op.node().window().has_tree();
    let first_movers = if keeps_all_keys {
        &[]
    } else if is_multiline {
        &MOVERS[..1]
    } else {
        MOVERS
    };
    // Where one Tab has stayed in a text, they all will.
    let has_kept_focus = |op: &Operation| {
        is_multiline
            && !field.has(Traits::WEB)
            && read_subtree(&op.reader, &field).is_ok_and(|now| now[0].is(States::FOCUSED))
    };
    let (mut sent, mut rest) = (0, text);
    while !rest.is_empty() {
        let up_to = |movers: &[char]| rest.split_inclusive(movers).next().unwrap_or(rest);
        let mut run = rest;
        if sent == 0 {
            run = up_to(first_movers);
        } else if !has_kept_focus(op) {
            run = up_to(MOVERS);
            check_keys_again(op, window, &first_keys_of(run))
                .map_err(|error| with_sent_count(error, sent, "character"))?;
        }
        // An empty field may show that it is masked only once it has text, and Enter may close it before it is read.
        let may_be_masked = !keeps_all_keys
            && !is_multiline
            && op.text.password_field.is_none()
            && (sent > 0 || field.value.as_deref() == Some(""));
        let words = run.trim_end_matches(MOVERS);
        if may_be_masked && !words.is_empty() {
            run = words;
        }
        log_typed(op, run);
        type_in_field(op, window, run, delay)
            .map_err(|error| with_sent_count(error, sent, "character"))?;
        sent += run.chars().count();
        rest = &rest[run.len()..];
    }
    Ok(())
}
