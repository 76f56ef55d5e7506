//! Qt Quick, whose controls describe themselves differently from Qt's widgets.

use a11y_core::{Fields, Rect, Result, Role, States, Traits, Unread};
use atspi::Role as Native;

use crate::model::node::Node;
use crate::model::version::Version;
use crate::protocol::call::{Call, get_text};
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::key::Key;
use crate::session::context::{Session, Walk};
use crate::toolkit::qt::cache::{Cache, MAX_CACHED};

/// Whether an object is a Qt Quick item. Its id consists of its class name and those of its
/// ancestors.
pub(super) fn is_item(session: &mut Session, key: &Key) -> Result<bool> {
    if let Some(&known) = session.app.caches.get::<Cache>().is_quick.get(key) {
        return Ok(known);
    }
    let id = session.query_one(Call::get(key, ACCESSIBLE, "AccessibleId"))?.name();
    let is_quick = ["QQuick", "_QML"].iter().any(|part| id.contains(part));
    let cache = session.app.caches.get::<Cache>();
    if cache.is_quick.len() < MAX_CACHED && !cache.may_be_reused(key) {
        cache.is_quick.insert(key.clone(), is_quick);
    }
    Ok(is_quick)
}

pub(super) fn is_in_quick_window(walk: &mut Walk, index: usize) -> Result<bool> {
    let root = walk.nodes[walk.root_of(index)].key().clone();
    is_item(walk.session, &root)
}

/// Marks items that are scrolled out of their window as off screen. They report being invisible,
/// but unlike hidden items they still have a size.
pub(super) fn mark_scrolled_away(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let mut unseen = Vec::new();
    for &index in level {
        if walk.nodes[index].element.is(States::HIDDEN) && is_in_quick_window(walk, index)? {
            unseen.push(index);
        }
    }
    walk.measure(unseen.iter().copied())?;
    for index in unseen {
        let element = &mut walk.nodes[index].element;
        if element.bounds.is_some_and(|bounds| !bounds.is_empty()) {
            element.states ^= States::HIDDEN | States::OFFSCREEN;
        }
    }
    Ok(())
}

/// Corrects Qt Quick's controls, and returns for each node whether it belongs to Qt Quick.
pub(super) fn refine(walk: &mut Walk) -> Result<Vec<bool>> {
    let mut is_quick = vec![false; walk.nodes.len()];
    for index in 0..walk.nodes.len() {
        is_quick[index] = match walk.nodes[index].parent {
            Some(parent) => is_quick[parent],
            None => is_in_quick_window(walk, index)?,
        };
        if !is_quick[index] || walk.nodes[index].element.is(States::HIDDEN) {
            continue;
        }
        let in_bar = walk.is_child_of(index, Role::Menubar);
        match walk.nodes[index].element.role {
            Role::Menubar | Role::MenuItem if in_bar => {
                let element = &mut walk.nodes[index].element;
                element.role = Role::MenuItem;
                element.traits |= Traits::OPENS_MENU;
            }
            Role::MenuItem => {
                walk.nodes[index].element.traits |= Traits::MAY_OPEN_MENU | Traits::NO_HIGHLIGHT
            }
            Role::List | Role::Table | Role::Tree => clip_items(walk, index)?,
            // A page has the role of a tab.
            Role::Tab if !walk.is_child_of(index, Role::Tablist) => {
                walk.nodes[index].element.role = Role::Generic
            }
            Role::Combobox => refine_combo_box(walk, index)?,
            Role::Dialog if walk.nodes[index].parent.is_some() => classify_popup(walk, index)?,
            Role::Tablist
                if walk.find_shown(index, &|part| part.element.role == Role::Tab).is_none() =>
            {
                refine_button_box(walk, index)?;
            }
            // A view creates only the items near the visible ones, and does not count the rest.
            Role::ListItem | Role::TreeItem | Role::Cell
                if walk.nodes[index].element.is(States::OFFSCREEN) =>
            {
                if let Some(view) = walk.nodes[index].parent {
                    walk.nodes[view].element.unread = Some(Unread::OutOfView);
                }
            }
            _ => {}
        }
        let element = &mut walk.nodes[index].element;
        if element.role.is_item() {
            element.traits |= Traits::NO_HIGHLIGHT;
        }
        if element.role.is_control() && !element.role.has_value() {
            element.name = without_mnemonic(&element.name);
        }
    }
    Ok(is_quick)
}

fn without_mnemonic(name: &str) -> String {
    let strip = |part: &str| {
        let mut pieces = part.split('&');
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| {
            if piece.starts_with(char::is_alphanumeric) {
                text + piece
            } else {
                format!("{text}&{piece}")
            }
        })
    };
    name.split("&&").map(strip).collect::<Vec<_>>().join("&")
}

/// Corrects the row of buttons in a dialog, which has the role of a tab list. Qt 6.8 may omit
/// buttons from it, which can be detected only from the space that they occupy.
fn refine_button_box(walk: &mut Walk, index: usize) -> Result<()> {
    walk.nodes[index].element.role = Role::Generic;
    if walk.session.version > Version(6, 8) {
        return Ok(());
    }
    let buttons = walk.nodes[index].children.clone();
    walk.measure(buttons.iter().copied().chain([index]))?;
    let widths: Vec<_> =
        buttons.iter().filter_map(|&index| Some(walk.nodes[index].element.bounds?.width)).collect();
    let row = &mut walk.nodes[index].element;
    if let ([only], Some(whole)) = (&widths[..], row.bounds)
        && whole.width / 2 >= *only
    {
        row.role = Role::Group;
        row.unread = Some(Unread::NotExposed);
    }
    Ok(())
}

/// Marks items that are scrolled out of their view. They claim to be showing as long as they are
/// inside the window.
fn clip_items(walk: &mut Walk, view: usize) -> Result<()> {
    let items = walk.nodes[view].children.clone();
    walk.measure(items.iter().copied().chain([view]))?;
    let Some(whole) = walk.nodes[view].element.bounds.filter(|whole| !whole.is_empty()) else {
        return Ok(());
    };
    for index in items {
        let item = &mut walk.nodes[index].element;
        if item.bounds.is_some_and(|bounds| !bounds.is_empty() && !whole.contains(bounds.centre()))
        {
            item.states |= States::OFFSCREEN;
        }
    }
    Ok(())
}

/// A combo box's value is in a field inside it, which is disabled unless it is editable. A combo
/// box with no name of its own is named after its value.
fn refine_combo_box(walk: &mut Walk, index: usize) -> Result<()> {
    let field = walk.find_shown(index, &|part| part.native_role() == Native::Text);
    let text = match field {
        Some(field) => walk.session.query_one(get_text(walk.nodes[field].key(), 0, -1))?.get(),
        None => None,
    };
    if let Some(field) = field {
        walk.nodes[field].dropped = walk.nodes[field].element.is(States::DISABLED);
    }
    let element = &mut walk.nodes[index].element;
    let value = text.unwrap_or_else(|| element.name.clone());
    if element.name == value {
        element.name.clear();
    }
    element.value = Some(value);
    element.loaded |= Fields::VALUE;
    Ok(())
}

/// Classifies a pop-up. Every pop-up has the role of a dialog, and none reports whether it is
/// modal. One that has the focus is assumed to be modal, unless it is a drawer, which is as tall as
/// its window.
fn classify_popup(walk: &mut Walk, index: usize) -> Result<()> {
    let root = walk.root_of(index);
    walk.measure([index, root])?;
    let heights = [index, root]
        .map(|index| walk.nodes[index].element.bounds.map(|bounds: Rect<_>| bounds.height));
    let is_drawer = heights[0] >= heights[1];
    let holds_controls = walk.find_shown(index, &|part| part.element.role.is_control()).is_some();
    let has_focus = walk.find_shown(index, &|part| part.element.is(States::FOCUSED)).is_some();
    let is_choice = |part: &Node| matches!(part.native_role(), Native::MenuItem | Native::ListItem);
    // KDE's style puts a scroll view around the choices.
    let holder = match walk.nodes[index].children[..] {
        [only] if walk.nodes[only].native_role() == Native::Panel => only,
        _ => index,
    };
    let children = walk.nodes[holder].children.clone();
    let is_list = !children.is_empty()
        && children.iter().all(|&part| {
            is_choice(&walk.nodes[part]) || walk.nodes[part].native_role() == Native::ScrollBar
        });
    if has_focus && holds_controls && !is_drawer {
        walk.nodes[index].element.states |= States::MODAL;
    } else if is_list && !is_drawer {
        // This pop-up is the list of a combo box.
        walk.nodes[index].element.role = Role::Listbox;
    } else {
        walk.nodes[index].element.role = Role::Generic;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_ampersand_before_a_letter_is_a_mnemonic() {
        assert_eq!(without_mnemonic("&File"), "File");
        assert_eq!(without_mnemonic("R&&D and Cut & &Paste"), "R&D and Cut & Paste");
    }
}
