//! Rows that have objects only while they are in view, and are therefore known by their position.

use a11y_core::{Branch, States};

/// Gives a numbered row and its descendants handles that follow the row, not its passing objects.
pub(super) fn key_by_position(branch: &mut Branch, key: String) {
    for (nth, child) in branch.children.iter_mut().enumerate() {
        key_by_position(child, format!("{key}/{nth}"));
    }
    let element = &mut branch.element;
    element.address = Some(std::mem::replace(&mut element.handle.key, key.into()));
}

pub(super) fn mark_out_of_view(branch: &mut Branch) {
    branch.element.bounds = None;
    branch.element.address = None;
    branch.element.states |= States::OFFSCREEN;
    branch.children.iter_mut().for_each(mark_out_of_view);
}
