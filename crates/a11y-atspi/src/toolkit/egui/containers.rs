//! egui's menus and dialogs. Unlike other toolkits' containers, they have no bounds.

use a11y_core::{Result, Role, States, Traits};
use atspi::Role as Native;

use crate::protocol::flags::Interfaces;
use crate::session::context::Walk;

fn has_bounds(walk: &Walk, index: usize) -> bool {
    walk.nodes[index].interfaces.contains(Interfaces::COMPONENT)
}

pub(super) fn measure_widgets(walk: &mut Walk) -> Result<()> {
    let widgets: Vec<_> = (0..walk.nodes.len()).filter(|&index| has_bounds(walk, index)).collect();
    walk.measure(widgets)
}

/// A node and then its ancestors, nearest first.
pub(super) fn with_ancestors(walk: &Walk, index: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(index), |&inner| walk.nodes[inner].parent)
}

/// Whether a node is a list, a menu or a dialog inside the widget that has opened it.
pub(super) fn is_popup(walk: &Walk, index: usize) -> bool {
    let is_widget =
        |outer: usize| has_bounds(walk, outer) && walk.nodes[outer].native_role() != Native::Frame;
    !has_bounds(walk, index) && walk.nodes[index].parent.is_some_and(is_widget)
}

pub(super) fn refine(walk: &mut Walk) -> Result<()> {
    for index in 0..walk.nodes.len() {
        if has_bounds(walk, index) {
            continue;
        }
        match walk.nodes[index].native_role() {
            Native::Menu => refine_menu(walk, index)?,
            // A modal dialog does not say that it is one. Other pop-ups are inside what opened them.
            Native::Dialog if walk.is_child_of(index, Role::Window) => {
                walk.nodes[index].element.states |= States::MODAL;
            }
            _ => {}
        }
    }
    Ok(())
}

/// A menu bar has the role of a menu, and the entries of both are plain buttons.
fn refine_menu(walk: &mut Walk, menu: usize) -> Result<()> {
    let mut entries = walk.nodes[menu].children.clone();
    entries.retain(|&entry| walk.nodes[entry].native_role() == Native::Button);
    let traits = if is_bar(walk, menu, &entries)? {
        walk.nodes[menu].element.role = Role::Menubar;
        Traits::OPENS_MENU
    } else {
        Traits::MAY_OPEN_MENU | Traits::NO_HIGHLIGHT
    };
    for entry in entries {
        walk.nodes[entry].element.role = Role::MenuItem;
        walk.nodes[entry].element.traits |= traits;
    }
    Ok(())
}

/// A bar's entries are side by side. With only one, it is known by being the first thing in a panel.
fn is_bar(walk: &mut Walk, menu: usize, entries: &[usize]) -> Result<bool> {
    let Some(panel) = walk.parent(menu).filter(|_| !is_popup(walk, menu)) else {
        return Ok(false);
    };
    let &[first, second, ..] = entries else {
        return Ok(panel.native_role() == Native::Panel && panel.children.first() == Some(&menu));
    };
    walk.measure([first, second])?;
    let both = walk.nodes[first].element.bounds.zip(walk.nodes[second].element.bounds);
    Ok(both.is_some_and(|(first, second)| second.y < first.centre().y))
}
