//! Decides from an object's states whether it is on screen.

use a11y_core::States;
use atspi::State;

use crate::session::context::Walk;

/// Marks each of `nodes` that is not both visible and showing as hidden or off screen.
pub(crate) fn mark_by_states(walk: &mut Walk, nodes: impl IntoIterator<Item = usize>) {
    for index in nodes {
        let node = &walk.nodes[index];
        // The rows of a table are never hidden, only out of view.
        let in_grid = node.element.position.is_some()
            || walk.parent(index).is_some_and(|parent| parent.element.position.is_some());
        let state = match (node.has(State::Visible), node.has(State::Showing)) {
            (true, true) => continue,
            _ if node.parent.is_none() => continue,
            (false, _) if !in_grid => States::HIDDEN,
            _ => States::OFFSCREEN,
        };
        walk.nodes[index].element.states |= state;
    }
}
