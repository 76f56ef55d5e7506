//! Finds the parts of a page that react to a click, but have no role, name or text to be listed by.

use a11y_core::{Result, Role, States, Traits};

use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::ACTION;
use crate::session::context::Walk;

/// Anything narrower, in pixels, is a handle to drag or a hidden helper.
const MIN_SIDE: i32 = 10;

pub(super) fn mark_clickable(walk: &mut Walk) -> Result<()> {
    let bare = bare_nodes(walk);
    let first_action = |&index: &usize| {
        Call::on(walk.nodes[index].key(), ACTION, "GetName").with(Arguments::Index(0))
    };
    let replies = walk.session.query_each(&bare, first_action)?;
    // What is only inside something clickable has "clickAncestor" instead.
    let clickable: Vec<_> = (bare.into_iter().zip(replies))
        .filter_map(|(index, reply)| (reply.get::<String>()? == "click").then_some(index))
        .collect();
    walk.measure(clickable.iter().copied())?;
    for index in clickable {
        let is_part = walk.ancestors(index).any(|outer| outer.element.is(States::CLICKABLE));
        let element = &mut walk.nodes[index].element;
        if !is_part && element.bounds.is_some_and(|size| size.width.min(size.height) >= MIN_SIDE) {
            element.states |= States::CLICKABLE;
        }
    }
    Ok(())
}

/// The nodes that would get no line, and that neither hold nor belong to something that is operated.
fn bare_nodes(walk: &Walk) -> Vec<usize> {
    let mut is_bare = vec![true; walk.nodes.len()];
    // A node always comes after its parent.
    for (index, node) in walk.nodes.iter().enumerate().rev() {
        let element = &node.element;
        is_bare[index] &= matches!(element.role, Role::Generic | Role::Img | Role::Text)
            && element.name.trim().is_empty()
            && element.unread.is_none();
        if let Some(parent) = node.parent.filter(|_| !element.is(States::HIDDEN)) {
            is_bare[parent] &= is_bare[index];
        }
    }
    let is_operated =
        |role: Role| role.is_control() || matches!(role, Role::Option | Role::ColumnHeader);
    let is_candidate = |&index: &usize| {
        let element = &walk.nodes[index].element;
        is_bare[index]
            && element.has(Traits::WEB | Traits::ACTIONS)
            && !element.is(States::HIDDEN)
            && !walk.ancestors(index).any(|outer| is_operated(outer.element.role))
    };
    (0..walk.nodes.len()).filter(is_candidate).collect()
}
