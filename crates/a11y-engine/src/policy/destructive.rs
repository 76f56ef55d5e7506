//! Recognises controls that may destroy something, and the cases in which they only edit text.

use a11y_core::backend::App;
use a11y_core::{Element, Role, States, Traits};
use a11y_policy::{Settings, is_about_text, is_edit_menu, is_yes, names_part_of_text};

use crate::snapshot::model::Node;
use crate::snapshot::reader::Reader;

/// How many of a dialog's texts are searched for a destructive question.
const MAX_QUESTION_TEXTS: usize = 20;

/// Whether keys in it edit text or cells.
pub(crate) fn is_text_editor(element: &Element) -> bool {
    element.role == Role::Textbox
        || element.is(States::EDITABLE)
        || element.has(Traits::SHEET)
        || is_native_document(element)
}

/// A word processor's document, as opposed to a web page.
pub(crate) fn is_native_document(element: &Element) -> bool {
    element.role == Role::Document && element.has(Traits::TEXT) && !element.has(Traits::WEB)
}

fn is_in_menu(node: Node) -> bool {
    node.ancestors()
        .any(|outer| outer.role.is_menu_item() || matches!(outer.role, Role::Menu | Role::Menubar))
}

/// Nothing says what such an entry does.
fn is_unnamed_entry(node: Node) -> bool {
    node.role == Role::MenuItem
        && node.text().trim().is_empty()
        && node.closest(Role::Combobox).is_none()
}

/// An icon with no name in a row, a list item or a toolbar is as likely to delete as to edit.
pub(crate) fn is_unnamed_icon(node: Node) -> bool {
    node.role == Role::Button
        && node.text().trim().is_empty()
        && !node.is(States::CHECKABLE | States::EXPANDED | States::COLLAPSED)
        && !node.has(Traits::OPENS_MENU)
        && node.ancestors().any(|outer| outer.role.is_item() || outer.role == Role::Toolbar)
}

/// Whether the system says that it quits an app or interrupts the session.
pub(crate) fn quits(settings: &Settings, node: Node) -> bool {
    node.has(Traits::QUITS) && !settings.lists_as_harmless(&node.name)
}

/// By its own name, by what the system says of it, or as the Yes to a destructive question.
pub(crate) fn is_destructive(settings: &Settings, node: Node) -> bool {
    let does_something = match node.role {
        Role::Button | Role::Link => true,
        Role::MenuItem => !node.has(Traits::OPENS_MENU),
        _ => false,
    };
    let is_destructive_question = |dialog: Node| {
        let texts = dialog
            .subtree()
            .filter(|inner| *inner == dialog || matches!(inner.role, Role::Text | Role::Heading));
        texts.take(MAX_QUESTION_TEXTS).any(|text| settings.is_destructive_question(&text.name))
    };
    does_something
        && !node.is(States::DISABLED)
        && (settings.is_destructive(&node.name)
            || quits(settings, node)
            || is_unnamed_entry(node)
            || is_unnamed_icon(node)
            || (is_yes(&node.name)
                && node.closest(Role::Dialog).is_some_and(is_destructive_question)))
}

/// Whether a menu entry such as Delete would be about text, if a text has the focus. `menu` is the name
/// of the menu that it is in, or None for a context menu.
pub(crate) fn may_be_text_command(menu: Option<&str>, entry: &str) -> bool {
    (menu.is_none_or(is_edit_menu) || names_part_of_text(entry)) && is_about_text(entry)
}

pub(crate) fn is_editing_text(reader: &Reader, app: &App) -> bool {
    reader.cache.apps.with(app.id, |app| app.is_editing_text)
}

/// Remembers whether a text has the focus. Once a menu is open it has the focus, and that can no longer be read.
pub(crate) fn track_text_focus(reader: &Reader, target: Node) {
    let snapshot = target.snapshot();
    let acted_on =
        Some(target).filter(|target| !target.is_root() && !target.has(Traits::OPENS_MENU));
    let focused = snapshot.nodes().rev().filter(|node| node.is(States::FOCUSED) && !node.is_root());
    let Some(holder) = acted_on.into_iter().chain(focused).find(|&node| !is_in_menu(node)) else {
        return;
    };
    // In a file manager's location bar, Edit > Delete is still about the selected file.
    let is_single_line = holder.role == Role::Textbox && !holder.is(States::MULTILINE);
    let is_selected_item =
        |node: Node| node.role.is_item() && node.is(States::SELECTED) && !is_in_menu(node);
    let is_beside_item =
        is_single_line && acted_on.is_none() && holder.root().subtree().any(is_selected_item);
    reader.cache.apps.with(snapshot.app().id, |app| {
        app.is_editing_text = is_text_editor(&holder) && !is_beside_item
    });
}
