//! `type`.

use std::ops::Range;
use std::time::Duration;

use a11y_core::backend::{Action, NativeId};
use a11y_core::keys::{Key, Modifier};
use a11y_core::text::{normalise, quote_short, truncate};
use a11y_core::{Element, Fields, Result, Role, States, Traits};

use crate::actions::autocorrection::{TextBeforeCaret, typed_in_document};
use crate::actions::commit::mark_uncommitted;
use crate::actions::field::holds_text;
use crate::actions::paragraphs::enter_shape;
use crate::actions::plan::Plan;
use crate::actions::posted_text::prepare_posting;
use crate::command::text::{MAX_TYPED_CHARS, Typing, check_typable};
use crate::input::checked_keys::{check_keys, first_keys_of, type_checked};
use crate::input::focus::focus_for_keys;
use crate::input::keys::{press_key, with_modifier};
use crate::input::ladder::send_native;
use crate::input::operation::Operation;
use crate::input::paste::{handle_untaken_paste, paste, paste_chord};
use crate::policy::intent::Intent;
use crate::report::action::Performed;
use crate::report::note::Note;
use crate::snapshot::model::Node;
use crate::timing::TIME_PER_KEY;
use crate::verify::postcondition::Postcondition;

/// The most that typing `text` may take.
pub(crate) fn typing_time(text: &str, delay: Duration) -> Duration {
    TIME_PER_KEY
        .saturating_add(delay)
        .saturating_mul(text.chars().count().min(MAX_TYPED_CHARS) as u32)
}

pub(crate) fn plan_type(text: &str, method: Typing) -> Result<Plan<'static>> {
    let text = method.prepare(text)?;
    let duration =
        typing_time(&text, if let Typing::Keys(delay) = method { delay } else { Duration::ZERO });
    Ok(Plan::new(move |op| type_at_caret(op, &text, method)).with_duration(duration))
}

fn type_at_caret(op: &mut Operation, text: &str, method: Typing) -> Result<Postcondition> {
    op.require_writable_target()?;
    op.text.given = Some(text.to_owned());
    let window = focus_for_typing(op, text, method)?;
    if let Some(field) = op.node().focused().filter(|field| field.role.has_value()) {
        op.narrow_to(field.index())?;
        op.require_writable_target().map_err(|error| {
            error
                .with_hint("give an editable field as the target; for a calculator, use key")
                .with_program_hint("type into an editable field; for a calculator, call key")
        })?;
    }
    let is_unreadable = op.element().is(States::PASSWORD)
        || op.text.password_field.is_some()
        || !op.node().window().has_tree();
    let in_document =
        if is_unreadable || op.guard.secret.is_some() { None } else { TextBeforeCaret::read(op)? };
    let mut was_pasted = false;
    match method {
        Typing::Keys(delay) => type_checked(op, window, text, delay)?,
        Typing::Paste if is_unreadable || op.guard.secret.is_some() => {
            check_typable(text)?;
            op.note(Note::TypedInsteadOfPasting);
            type_checked(op, window, text, Duration::ZERO)?;
        }
        Typing::Paste if paste(op, window, text)? => was_pasted = true,
        Typing::Paste => return handle_untaken_paste(op),
    }
    mark_uncommitted(op);
    let (field, characters) = (op.label(), text.chars().count());
    let performed = if was_pasted {
        Performed::Pasted { field, characters }
    } else {
        Performed::Typed { field, characters }
    };
    match in_document {
        _ if is_unreadable => Ok(Postcondition::unreadable(performed)),
        Some(before) if !op.element().role.has_value() => {
            typed_in_document(op, &before, text, performed)
        }
        _ => {
            let mut postcondition = typed_postcondition(performed, op.element(), text);
            postcondition.lacks_field =
                !text.trim().is_empty() && !has_focus_for_text(op.node(), text);
            Ok(postcondition)
        }
    }
}

fn has_focus_for_text(target: Node, text: &str) -> bool {
    // Typing may search a list, and find the item that is selected already.
    let sought = normalise(text.split(['\t', '\n']).next().unwrap_or_default());
    let is_found =
        |item: Node| item.is(States::SELECTED) && normalise(&item.text()).contains(&sought);
    let is_list =
        |node: Node| matches!(node.role, Role::Table | Role::Tree | Role::List | Role::Listbox);
    let ignores_text = |holder: Node| {
        holder.is_root()
            || holder.role.is_pressable()
            || holder.role.is_toggle()
            || matches!(holder.role, Role::Tablist | Role::Toolbar)
            || ((is_list(holder) || holder.role.is_item() || holder.role.is_cell())
                && !holder.has(Traits::SHEET)
                && !holder.subtree().any(is_found))
    };
    target.role.has_value() || !target.focused().is_none_or(ignores_text)
}

/// The keys are checked before anything is focused, and again against what has the focus then.
fn focus_for_typing(op: &mut Operation, text: &str, method: Typing) -> Result<NativeId> {
    let control = if matches!(method, Typing::Paste) { None } else { prepare_posting(op, text)? };
    let before = op.load(Fields::SELECTION)?.clone();
    let (shortcut, first_keys, control_keys) = match method {
        Typing::Paste => {
            (Some(paste_chord(&before)), vec![paste_chord(&before)], vec![paste_chord(&before)])
        }
        Typing::Keys(_) => (
            None,
            first_keys_of(text),
            text.matches(['\n', '\t']).flat_map(first_keys_of).collect(),
        ),
    };
    op.enforce(Intent::SendChords(&control_keys))?;
    check_keys(op, &first_keys)?;
    let window = if let Some(control) = control {
        control
    } else if before.has(Traits::TEXT_SHAPE) {
        enter_shape(op)?
    } else {
        focus_for_keys(op, shortcut.as_slice())?
    };
    check_keys(op, &first_keys)?;
    if before.role.has_value() && before.is(States::EDITABLE) && !before.is(States::FOCUSED) {
        restore_caret(op, window, &before)?;
    }
    Ok(window)
}

/// Taking the focus selects all of a field, or moves its caret to where it was clicked. A multi-line text
/// gets its caret back, and a one-line field gets it at its end.
fn restore_caret(op: &mut Operation, window: NativeId, before: &Element) -> Result<()> {
    let (field, is_multiline) = (op.element().clone(), before.is(States::MULTILINE));
    let end = field.value.as_ref().map(|value| value.chars().count()).map(|end| end..end);
    let earlier = before.selection.clone().filter(|_| is_multiline);
    let wanted = earlier.clone().or(end);
    if wanted.is_some() && wanted == field.selection {
        return Ok(());
    }
    match wanted.clone().filter(|_| earlier.is_some() || field.has(Traits::PLACES_CARET)) {
        Some(range) => {
            if !send_native(op, &field, &Action::SelectText(range))? {
                return Ok(());
            }
        }
        None if is_multiline => press_key(op, window, with_modifier(Modifier::Cmd, Key::End))?,
        None => press_key(op, window, Key::End)?,
    }
    op.target.element_mut().selection = wanted;
    Ok(())
}

/// `field` is as it was before the text was typed.
fn typed_postcondition(performed: Performed, field: &Element, text: &str) -> Postcondition {
    let (Some(before), Some(selection), None) = (&field.value, &field.selection, field.length)
    else {
        return Postcondition::any_change(performed);
    };
    let up_to_caret = format!("{}{text}", truncate(before, selection.start));
    let after_caret = before[truncate(before, selection.end).len()..].to_owned();
    let whole = format!("{up_to_caret}{after_caret}");
    let wanted = quote_short(&whole);
    let old_value = (*before != whole).then(|| before.clone());
    let has_arrived = move |now: Node| {
        // An app may add a completion, which it selects, or a closing bracket after the caret.
        let is_suggestion = |added: &str| {
            now.selection.as_ref().map_or(0, Range::len) == added.chars().count()
                || !added.contains(char::is_alphanumeric)
        };
        let added = now
            .value
            .as_deref()
            .and_then(|now| now.strip_prefix(&up_to_caret)?.strip_suffix(&after_caret));
        (added.is_some_and(is_suggestion) || holds_text(&now, &whole)) && now.value != old_value
    };
    // Enter and Tab may submit, indent or move on, as the app sees fit.
    if text.contains(['\n', '\t']) {
        Postcondition::optional(performed, has_arrived)
    } else {
        Postcondition::required(performed, wanted, has_arrived)
    }
}
