//! `set` on a text field.

use a11y_core::backend::{Action, NativeId};
use a11y_core::text::quote_short;
use a11y_core::{Code, Element, Error, Fields, Result, Role, States, Traits, Unread};

use crate::actions::commit::{FieldAccess, commit_field, enter_field};
use crate::command::text::check_typable;
use crate::input::focus::focus_target;
use crate::input::ladder::{deliver, send_native};
use crate::input::operation::Operation;
use crate::input::paste::paste;
use crate::input::typing::{can_type, replace_by_keys, select_all, type_over_selection};
use crate::policy::intent::Intent;
use crate::report::action::Performed;
use crate::report::note::{KeyboardReason, Note};
use crate::snapshot::read::reread;
use crate::verify::postcondition::Postcondition;
use crate::verify::same_value::{DateMatch, compare_dates, same_grouped_number, same_number};

/// Whether the field shows `wanted`, in the app's own format.
pub(crate) fn holds_text(element: &Element, wanted: &str) -> bool {
    let Some(value) = element.value.as_deref() else { return false };
    match element.length {
        Some(length) => wanted.starts_with(value) && wanted.chars().count() == length,
        None if value == wanted || compare_dates(value, wanted) != DateMatch::Other => true,
        // A browser keeps a run of spaces in an editor by making some of them unbreakable.
        None if element.has(Traits::EDITOR) => value.replace('\u{a0}', " ") == wanted,
        None if same_grouped_number(value, wanted) => true,
        None if element.role == Role::Spinbutton => same_number(value, wanted),
        // A field for amounts may add zeros to a number, but no field may drop any.
        None => value.starts_with(wanted) && same_number(value, wanted),
    }
}

/// Every action that writes a value calls this first. It checks that the target may be written, and
/// makes the value a secret if the target is a password field.
pub(crate) fn begin_write(op: &mut Operation, value: &str) -> Result<()> {
    // A page makes a combo box read-only to rule out typing, and may still let it be chosen in.
    if !(op.element().role == Role::Combobox && op.element().has(Traits::WEB)) {
        op.require_writable_target()?;
    }
    op.enforce(Intent::WriteInto(op.node()))?;
    op.text.given = Some(value.to_owned());
    if op.element().is(States::PASSWORD) {
        op.reader.cache.secrets.add_written(value, op.snapshot().tree());
    }
    Ok(())
}

pub(crate) fn set_text(op: &mut Operation, text: &str) -> Result<Postcondition> {
    check_line_breaks(op, text)?;
    let field = op.element();
    if field.length.is_some() || field.unread.is_some() || field.value.as_deref() != Some(text) {
        let access = enter_field(op)?;
        write_text(op, &access, text)?;
        commit_field(op, access)?;
        if op.element().has(Traits::EDITOR) && shows_only_part(op, text) {
            return Ok(Postcondition::unreadable(Performed::Set(op.label())));
        }
        check_long_text(op, text)?;
    }
    Ok(text_postcondition(op, text))
}

/// Whether an editor exposes only a part of its text, or none, and that agrees with `text`.
fn shows_only_part(op: &Operation, text: &str) -> bool {
    reread(&op.reader, op.element(), Fields::VALUE).is_ok_and(|now| {
        let shown = now.value.unwrap_or_default();
        // Of a very long line, it may expose only a piece.
        let rest = shown.lines().try_fold(text, |rest, piece| Some(rest.split_once(piece)?.1));
        now.unread.is_some() && rest.is_some()
    })
}

pub(crate) fn check_line_breaks(op: &Operation, text: &str) -> Result<()> {
    if text.contains('\n') && !op.element().is(States::MULTILINE) {
        let message = format!("{} holds one line, and the value has a line break", op.label());
        return Err(Error::invalid(message).with_hint("leave it out, and press Enter with key"));
    }
    Ok(())
}

pub(crate) fn text_postcondition(op: &Operation, text: &str) -> Postcondition {
    let performed = Performed::Set(op.label());
    if op.element().is(States::PASSWORD) {
        return Postcondition::unreadable(performed);
    }
    let wanted = text.to_owned();
    Postcondition::required(performed, quote_short(text), move |node| {
        !(node.has(Traits::EDITOR) && node.unread.is_some()) && holds_text(&node, &wanted)
    })
}

pub(crate) fn write_text(op: &mut Operation, access: &FieldAccess, text: &str) -> Result<()> {
    // No password is overwritten unasked, whichever action has led here.
    op.enforce(Intent::WriteInto(op.node()))?;
    if let FieldAccess::Focused(window) = access
        && op.element().has(Traits::COMMITS_BY_TAB)
    {
        return type_in_place(op, *window, text);
    }
    // Some apps notice only text that is typed.
    if op.element().has(Traits::SILENT_ACTION)
        && matches!(access, FieldAccess::Focused(_))
        && !text.contains('\t')
    {
        return retype(op, text);
    }
    deliver(op, &Action::SetText(text.to_owned()), |op| retype(op, text))
}

/// Types over the focused target's text. That is selected without a shortcut, so the keys can be posted
/// to an app in the background.
fn type_in_place(op: &mut Operation, window: NativeId, text: &str) -> Result<()> {
    let field = op.element().clone();
    let Ok(all) = op.read_text(&field, 0..0).map(|now| 0..now.length) else {
        return retype(op, text);
    };
    if text.contains(['\n', '\t'])
        || !can_type(op, text)
        || !send_native(op, &field, &Action::SelectText(all.clone()))?
        || op.read_text(&field, 0..0)?.selection != Some(all)
    {
        return retype(op, text);
    }
    check_typable(text)?;
    op.note(Note::UsedKeyboard(KeyboardReason::NoReliableSetter));
    type_over_selection(op, window, text)
}

/// Replaces the target's text by real input.
pub(crate) fn retype(op: &mut Operation, text: &str) -> Result<()> {
    // As keys, a line break may submit the form, and a tab moves the focus.
    if text.contains(['\n', '\t']) {
        return paste_over(op, text, Note::PastedLineBreaks);
    }
    // An editor closes brackets and quotes, takes marks for formatting, and accepts its own suggestions.
    let is_prose = |c: char| !c.is_ascii_punctuation() || ",.!?".contains(c);
    let is_hidden = op.element().unread == Some(Unread::NotExposed);
    if op.element().has(Traits::EDITOR)
        && op.guard.secret.is_none()
        && text.contains(|c| is_hidden || !is_prose(c))
    {
        return paste_over(op, text, Note::PastedIntoEditor);
    }
    check_typable(text)?;
    let window = focus_target(op)?;
    op.note(Note::UsedKeyboard(KeyboardReason::NoReliableSetter));
    replace_by_keys(op, window, text)
}

fn paste_over(op: &mut Operation, text: &str, why: Note) -> Result<()> {
    if op.element().is(States::PASSWORD) {
        return Err(Error::invalid("a password cannot hold a tab or a line break"));
    }
    let window = focus_target(op)?;
    op.note(why);
    select_all(op, window)?;
    // A page inserts the text some time after it has fetched it, wherever the focus is by then.
    if paste(op, window, text)? {
        op.poll_until(|op| {
            Ok(reread(&op.reader, op.element(), Fields::VALUE)?.value != op.element().value)
        })?;
    }
    Ok(())
}

/// An element's value is only the start of a long text, so this compares all of it.
fn check_long_text(op: &mut Operation, text: &str) -> Result<()> {
    let length = text.chars().count();
    if length <= Element::MAX_VALUE_CHARS
        || op.poll_until(|op| Ok(op.read_text(op.element(), 0..length + 1)?.text == text))?
    {
        return Ok(());
    }
    Err(Error::new(Code::Mismatch, format!("{} holds another text than was given", op.label())))
}
