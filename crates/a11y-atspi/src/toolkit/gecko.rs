//! Firefox, and the apps that are built on it.

use a11y_core::{Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};

use crate::walk::Walk;

/// A tab that is not in front is only "not showing", as is what has been scrolled away.
pub(super) fn judge(walk: &mut Walk, level: &[usize]) -> Result<()> {
    for &at in level {
        let in_combo = walk.parent(at).is_some_and(|parent| parent.element.role == Role::Combobox);
        let node = &mut walk.nodes[at];
        // The list of a `<select>` always claims to show. What opens is a copy, outside the page.
        if in_combo && node.native() == Native::Menu && node.element.has(Traits::WEB) {
            node.element.states |= States::HIDDEN;
        }
        let holds_a_page = matches!(node.native(), Native::ScrollPane | Native::InternalFrame);
        if holds_a_page && !node.element.has(Traits::WEB) && node.element.is(States::OFFSCREEN) {
            node.element.states ^= States::OFFSCREEN | States::HIDDEN;
        }
    }
    Ok(())
}

pub(super) fn refine(walk: &mut Walk) {
    for node in &mut walk.nodes {
        let is_leaf = node.children.is_empty() && !node.element.is(States::HIDDEN);
        let is_coming = node.native() == Native::InternalFrame
            || (node.element.role == Role::Document && node.has(State::Busy));
        if is_leaf && is_coming && node.has(State::Showing) {
            node.element.unread = Some(Unread::NotBuilt);
        }
    }
}
