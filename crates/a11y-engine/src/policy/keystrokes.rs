//! Works out what keys would do at the element that has the focus.

use std::cell::LazyCell;

use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{Role, States, Traits, Unread};

use crate::policy::destructive::{is_destructive, is_text_editor, is_unnamed_icon};
use crate::policy::intent::Intent;
use crate::runtime::call::Call;
use crate::snapshot::model::Node;

pub(crate) fn edits_text(chord: &Chord) -> bool {
    chord.types_character()
        || (matches!(chord.key, Key::Backspace | Key::Delete) && chord.modifiers.is_empty())
}

pub(crate) fn is_paste(chord: &Chord) -> bool {
    matches!(chord.key, Key::Char('v') | Key::Insert)
        && !chord.modifiers.is_empty()
        && !chord.types_character()
}

/// Outside a text, it deletes without using the trash.
fn is_purge(chord: &Chord) -> bool {
    chord.key == Key::Delete && chord.modifiers == [Modifier::Shift]
}

/// Whether it may do something, as opposed to only moving the caret or the focus.
pub(crate) fn may_act(chord: &Chord) -> bool {
    let is_shortcut = chord.modifiers.iter().any(|&modifier| modifier != Modifier::Shift);
    edits_text(chord)
        || is_shortcut
        || is_paste(chord)
        || is_purge(chord)
        || chord.key.on_main_block() == Key::Enter
}

/// Whether Delete, with the focus on `holder`, may be about an item and not about text.
fn may_delete_item(holder: Node) -> bool {
    let is_selected = |node: Node| {
        (node.role.is_item() || node.role.is_cell())
            && node.is(States::SELECTED)
            && node.closest(Role::Combobox).is_none()
    };
    // A file manager's icons, a long list or a window with no tree may have a selection that is not read.
    let may_hide_selection = matches!(holder.unread, Some(Unread::NotExposed | Unread::NoTree))
        || (holder.size.is_some() && holder.is_truncated());
    match holder.role {
        _ if holder.traits.intersects(Traits::SHEET | Traits::TERMINAL | Traits::TEXT_SHAPE) => {
            false
        }
        role if role.is_item() || role.is_cell() => true,
        role if is_text_editor(&holder) || (role.has_value() && role != Role::Listbox) => false,
        _ => may_hide_selection || holder.root().subtree().any(is_selected),
    }
}

/// The intents of pressing `chords` while `holder` has the focus.
pub(crate) fn keystroke_intents<'s>(
    call: &Call,
    holder: Node<'s>,
    chords: &[Chord],
) -> Vec<Intent<'s>> {
    let is_in_menu = holder.role.is_menu_item() || holder.role == Role::Menu;
    let takes_letters =
        is_text_editor(&holder) || holder.role.is_item() || holder.role == Role::Combobox;
    // A mnemonic or Enter can press other controls of the same menu or dialog.
    let container = if is_in_menu { holder.parent() } else { holder.closest(Role::Dialog) };
    let neighbours = || container.into_iter().flat_map(Node::subtree);
    let is_reachable =
        |node: &Node| node.role != Role::Link && !is_unnamed_icon(*node) && node.item().is_none();
    let destructive = LazyCell::new(|| {
        neighbours()
            .filter(is_reachable)
            .filter(|&node| is_destructive(call.settings(), node))
            .collect::<Vec<_>>()
    });
    let trash_shortcut = call.backends.input.trash_shortcut();
    let mut intents = Vec::new();
    for chord in chords.iter().filter(|chord| may_act(chord)) {
        let deletes = chord.key == Key::Delete || trash_shortcut.as_ref() == Some(chord);
        let writes = edits_text(chord) || is_paste(chord) || chord.key == Key::Char('x');
        // Such a control may as well be a button, so the rules below apply too.
        if writes && holder.has(Traits::MAY_BE_PASSWORD) {
            intents.push(Intent::WriteInto(holder));
        }
        match chord.key.on_main_block() {
            _ if is_purge(chord) && !is_text_editor(&holder) => intents.push(Intent::Purge(holder)),
            _ if deletes && may_delete_item(holder) => {
                intents.push(Intent::DeleteSelection(holder))
            }
            _ if writes && holder.is(States::PASSWORD) => intents.push(Intent::WriteInto(holder)),
            Key::Char(' ') => intents.push(Intent::Activate(holder)),
            Key::Enter if is_in_menu || matches!(holder.role, Role::Button | Role::Link) => {
                intents.push(Intent::Activate(holder))
            }
            // No system says which button is the default.
            Key::Enter if !holder.is(States::MULTILINE) => {
                intents.extend(destructive.iter().copied().map(Intent::Activate))
            }
            Key::Char(letter)
                if chord.modifiers == [Modifier::Alt]
                    || (chord.types_character() && !takes_letters) =>
            {
                let pressed = with_mnemonic(letter, &destructive, neighbours());
                intents.extend(pressed.into_iter().map(Intent::Activate));
            }
            _ => {}
        }
    }
    intents
}

/// The destructive controls whose mnemonic may be `letter`. No system says which letter that is, but
/// the first of a name is the likeliest.
fn with_mnemonic<'s>(
    letter: char,
    destructive: &[Node<'s>],
    mut all: impl Iterator<Item = Node<'s>>,
) -> Vec<Node<'s>> {
    let letter = letter.to_lowercase().to_string();
    let starts_with_it = |node: &Node| node.name.to_lowercase().starts_with(&letter);
    let is_taken = all.any(|node| {
        (node.role == Role::Button || node.role.is_menu_item())
            && starts_with_it(&node)
            && !destructive.contains(&node)
    });
    let may_have_it = |node: &Node| {
        starts_with_it(node) || (!is_taken && node.name.to_lowercase().contains(&letter))
    };
    destructive.iter().copied().filter(may_have_it).collect()
}
