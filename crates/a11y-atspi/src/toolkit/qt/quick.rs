//! Qt Quick, whose controls describe themselves differently from Qt's widgets.

use a11y_core::{Fields, Rect, Result, Role, States, Traits, Unread};
use atspi::Role as Native;

use super::Cache;
use crate::call::{ACCESSIBLE, Call, Key};
use crate::fields::get_text;
use crate::link::Session;
use crate::node::Node;
use crate::toolkit::Version;
use crate::walk::Walk;

/// Whether an object is a Qt Quick item. Its id consists of its class name and those of its
/// ancestors.
pub(super) fn is_item(session: &mut Session, key: &Key) -> Result<bool> {
    if let Some(&known) = session.link.caches.get::<Cache>().is_quick.get(key) {
        return Ok(known);
    }
    let id = session.ask_one(Call::get(key, ACCESSIBLE, "AccessibleId"))?.name();
    let is_quick = ["QQuick", "_QML"].iter().any(|part| id.contains(part));
    let cache = session.link.caches.get::<Cache>();
    if cache.is_quick.len() < super::MAX_CACHED && !cache.may_be_reused(key) {
        cache.is_quick.insert(key.clone(), is_quick);
    }
    Ok(is_quick)
}

pub(super) fn is_in_quick_window(walk: &mut Walk, at: usize) -> Result<bool> {
    let root = walk.nodes[walk.root_of(at)].key().clone();
    is_item(walk.session, &root)
}

/// Marks items that are scrolled out of their window as off screen. They report being invisible,
/// but unlike hidden items they still have a size.
pub(super) fn judge(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let mut unseen = Vec::new();
    for &at in level {
        if walk.nodes[at].element.is(States::HIDDEN) && is_in_quick_window(walk, at)? {
            unseen.push(at);
        }
    }
    walk.measure(unseen.iter().copied())?;
    for at in unseen {
        let element = &mut walk.nodes[at].element;
        if element.bounds.is_some_and(|own| !own.is_empty()) {
            element.states ^= States::HIDDEN | States::OFFSCREEN;
        }
    }
    Ok(())
}

/// Corrects Qt Quick's controls, and returns for each node whether it belongs to Qt Quick.
pub(super) fn refine(walk: &mut Walk) -> Result<Vec<bool>> {
    let mut is_quick = vec![false; walk.nodes.len()];
    for at in 0..walk.nodes.len() {
        is_quick[at] = match walk.nodes[at].parent {
            Some(parent) => is_quick[parent],
            None => is_in_quick_window(walk, at)?,
        };
        if !is_quick[at] || walk.nodes[at].element.is(States::HIDDEN) {
            continue;
        }
        let in_bar = walk.is_child_of(at, Role::Menubar);
        match walk.nodes[at].element.role {
            Role::Menubar | Role::MenuItem if in_bar => {
                let element = &mut walk.nodes[at].element;
                (element.role, element.traits) =
                    (Role::MenuItem, element.traits | Traits::OPENS_MENU);
            }
            Role::MenuItem => {
                walk.nodes[at].element.traits |= Traits::MAY_OPEN_MENU | Traits::NO_HIGHLIGHT
            }
            Role::List | Role::Table | Role::Tree => clip_items(walk, at)?,
            // A page has the role of a tab.
            Role::Tab if !walk.is_child_of(at, Role::Tablist) => {
                walk.nodes[at].element.role = Role::Generic
            }
            Role::Combobox => combo_box(walk, at)?,
            Role::Dialog if walk.nodes[at].parent.is_some() => popup(walk, at)?,
            Role::Tablist if walk.first(at, &|part| part.element.role == Role::Tab).is_none() => {
                button_box(walk, at)?;
            }
            // A view creates only the items near the visible ones, and does not count the rest.
            Role::ListItem | Role::TreeItem | Role::Cell
                if walk.nodes[at].element.is(States::OFFSCREEN) =>
            {
                if let Some(view) = walk.nodes[at].parent {
                    walk.nodes[view].element.unread = Some(Unread::OutOfView);
                }
            }
            _ => {}
        }
        let element = &mut walk.nodes[at].element;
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
fn button_box(walk: &mut Walk, at: usize) -> Result<()> {
    walk.nodes[at].element.role = Role::Generic;
    if walk.session.version > Version(6, 8) {
        return Ok(());
    }
    let buttons = walk.nodes[at].children.clone();
    walk.measure(buttons.iter().copied().chain([at]))?;
    let widths: Vec<_> =
        buttons.iter().filter_map(|&at| Some(walk.nodes[at].element.bounds?.width)).collect();
    let row = &mut walk.nodes[at].element;
    if let ([only], Some(whole)) = (&widths[..], row.bounds)
        && whole.width / 2 >= *only
    {
        (row.role, row.unread) = (Role::Group, Some(Unread::NotExposed));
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
    for at in items {
        let item = &mut walk.nodes[at].element;
        if item.bounds.is_some_and(|own| !own.is_empty() && !whole.contains(own.centre())) {
            item.states |= States::OFFSCREEN;
        }
    }
    Ok(())
}

/// A combo box's value is in a field inside it, which is disabled unless it is editable. A combo
/// box with no name of its own is named after its value.
fn combo_box(walk: &mut Walk, at: usize) -> Result<()> {
    let field = walk.first(at, &|part| part.native() == Native::Text);
    let text = match field {
        Some(field) => walk.session.ask_one(get_text(walk.nodes[field].key(), 0, -1))?.get(),
        None => None,
    };
    if let Some(field) = field {
        walk.nodes[field].dropped = walk.nodes[field].element.is(States::DISABLED);
    }
    let element = &mut walk.nodes[at].element;
    let value = text.unwrap_or_else(|| element.name.clone());
    if element.name == value {
        element.name.clear();
    }
    (element.value, element.known) = (Some(value), element.known | Fields::VALUE);
    Ok(())
}

/// Classifies a pop-up. Every pop-up has the role of a dialog, and none reports whether it is
/// modal. One that has the focus is assumed to be modal, unless it is a drawer, which is as tall as
/// its window.
fn popup(walk: &mut Walk, at: usize) -> Result<()> {
    let root = walk.root_of(at);
    walk.measure([at, root])?;
    let heights = [at, root].map(|at| walk.nodes[at].element.bounds.map(|own: Rect<_>| own.height));
    let is_drawer = heights[0] >= heights[1];
    let holds_controls = walk.first(at, &|part| part.element.role.is_control()).is_some();
    let has_focus = walk.first(at, &|part| part.element.is(States::FOCUSED)).is_some();
    let is_choice = |part: &Node| matches!(part.native(), Native::MenuItem | Native::ListItem);
    // KDE's style puts a scroll view around the choices.
    let holder = match walk.nodes[at].children[..] {
        [only] if walk.nodes[only].native() == Native::Panel => only,
        _ => at,
    };
    let children = walk.nodes[holder].children.clone();
    let is_list = !children.is_empty()
        && children.iter().all(|&part| {
            is_choice(&walk.nodes[part]) || walk.nodes[part].native() == Native::ScrollBar
        });
    if has_focus && holds_controls && !is_drawer {
        walk.nodes[at].element.states |= States::MODAL;
    } else if is_list && !is_drawer {
        // This pop-up is the list of a combo box.
        walk.nodes[at].element.role = Role::Listbox;
    } else {
        walk.nodes[at].element.role = Role::Generic;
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
