//! What AppKit's menus need beyond the translation of each item.

use a11y_core::text::normalise;
use a11y_core::{Branch, Element, Role, States, Traits};

/// An item's identifier is the selector of its action, which is the same in every language. These
/// are the Apple menu's, and that of Quit.
const QUITTING_SELECTORS: [&str; 7] = [
    "_restartRequested:",
    "_shutDownRequested:",
    "_logOutRequested:",
    "_forceQuitRequested:",
    "_sleepRequested:",
    "_lockScreenRequested:",
    "terminate:",
];
/// The Apple menu shows these only while Option is held. They skip the system's own question.
const ALTERNATE_SELECTORS: [&str; 3] =
    ["_restartNowRequested:", "_shutDownNowRequested:", "_logOutNowRequested:"];

/// Whether `item` is the variant of `previous` that asks nothing, as Empty Trash is of Empty Trash….
/// No attribute marks an alternate, but it has no row of its own.
fn is_unasking_alternate(item: &Element, previous: &Element) -> bool {
    let asks = |item: &Element| item.name.ends_with('…') || item.name.ends_with("...");
    let has_own_row =
        item.bounds.zip(previous.bounds).is_some_and(|(own, other)| !other.contains(own.centre()));
    asks(previous)
        && !asks(item)
        && !has_own_row
        && normalise(&item.name) == normalise(&previous.name)
}

/// Marks the items that quit something, and hides the alternates that would be taken for the
/// visible item of the same name.
pub(crate) fn normalize(branch: &mut Branch) {
    let element = &mut branch.element;
    if element.has(Traits::WEB) {
        return;
    }
    if element.role.is_menu_item() {
        if ALTERNATE_SELECTORS.contains(&&*element.id) {
            element.states |= States::HIDDEN;
            element.traits |= Traits::QUITS;
        } else if QUITTING_SELECTORS.contains(&&*element.id) {
            element.traits |= Traits::QUITS;
        }
    } else if element.role == Role::Menu {
        let items = &mut branch.children;
        for index in 1..items.len() {
            if is_unasking_alternate(&items[index].element, &items[index - 1].element) {
                items[index].element.states |= States::HIDDEN;
            }
        }
    }
}
