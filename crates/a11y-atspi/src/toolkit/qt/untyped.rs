//! Marks the widgets that Qt describes as bare widgets, whatever they are.
//!
//! A widget that is made inside a disabled one, such as an unchecked group box, reports a change
//! of state before its own constructor has run. Qt then describes a plain `QWidget`, and keeps that
//! description for good: a filler with no text, no value and no action but taking the focus.

use a11y_core::{Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashSet;

use crate::model::node::Node;
use crate::session::context::Walk;
use crate::toolkit::qt::group_box::is_checkable_group;

fn is_bare(node: &Node) -> bool {
    node.native_role() == Native::Filler
        && node.element.role == Role::Generic
        && node.element.unread.is_none()
        && !node.dropped
        && !node.element.is(States::HIDDEN)
        && !node.element.has(Traits::WEB)
}

pub(super) fn mark(walk: &mut Walk, is_quick: &[bool]) -> Result<()> {
    let is_leaf = |&index: &usize| {
        let node = &walk.nodes[index];
        !is_quick[index] && is_bare(node) && node.children_listed && node.children.is_empty()
    };
    let mut leaves: Vec<_> = (0..is_quick.len()).filter(is_leaf).collect();
    // A label that has lost its type looks like a spacer, so only its surroundings give it away.
    let controls = leaves.iter().map(|&index| &walk.nodes[index]);
    let with_controls: HashSet<_> =
        controls.filter(|node| node.has(State::Focusable)).map(|node| node.parent).collect();
    leaves.retain(|&index| {
        with_controls.contains(&walk.nodes[index].parent) || is_in_checkable_group(walk, index)
    });
    walk.measure(leaves.iter().copied())?;
    for index in leaves {
        let node = &mut walk.nodes[index];
        if node.element.bounds.is_some_and(|bounds| bounds.is_empty()) {
            continue;
        }
        let takes_keys = node.has(State::Focusable);
        node.element.traits.set(Traits::MAY_BE_PASSWORD, takes_keys);
        mark_unread(node);
        // A checkable group that has lost its type has lost its check box too.
        if let Some(outer) = node.parent.map(|outer| &mut walk.nodes[outer])
            && is_bare(outer)
            && outer.has(State::Focusable)
        {
            mark_unread(outer);
        }
    }
    Ok(())
}

/// Whether only fillers lie between a node and a group box that can be checked.
fn is_in_checkable_group(walk: &Walk, index: usize) -> bool {
    let typed = walk.ancestors(index).find(|outer| outer.native_role() != Native::Filler);
    typed.is_some_and(is_checkable_group)
}

fn mark_unread(node: &mut Node) {
    node.element.role = Role::Group;
    node.element.unread = Some(Unread::NotExposed);
}
