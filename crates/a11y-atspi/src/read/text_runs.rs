//! Creates synthetic text runs for toolkits that have no objects for plain text. Each stretch of a
//! container's text between its children becomes a run.

use a11y_core::{Result, Role, States, Traits};
use atspi::Role as Native;

use crate::model::hypertext::{Embedded, MARK, Piece, interleave, without_padding};
use crate::model::node::Node;
use crate::protocol::call::get_text;
use crate::protocol::flags::Interfaces;
use crate::session::context::Walk;

fn needs_text(node: &Node) -> bool {
    let element = &node.element;
    let role = node.element.role;
    let is_named_by_text = role.is_control()
        || role.is_item()
        || role.is_cell()
        || matches!(role, Role::Text | Role::Heading);
    let name_is_enough = is_named_by_text
        && role != Role::Combobox
        && !element.name.is_empty()
        && node.children.is_empty();
    let is_field = role.has_value() && (role != Role::Combobox || element.is(States::EDITABLE));
    node.interfaces.contains(Interfaces::TEXT)
        && !node.dropped
        && !element.is(States::HIDDEN)
        && !name_is_enough
        && !is_field
}

/// Adds text runs to those `nodes` that hold text.
pub(crate) fn add_runs(walk: &mut Walk, nodes: impl Iterator<Item = usize>) -> Result<()> {
    let in_field =
        |index: usize| walk.ancestors(index).any(|ancestor| ancestor.element.role == Role::Textbox);
    let nodes: Vec<_> =
        nodes.filter(|&index| needs_text(&walk.nodes[index]) && !in_field(index)).collect();
    let query = |&index: &usize| get_text(walk.nodes[index].key(), 0, -1);
    let texts: Vec<String> = walk
        .session
        .query_each(&nodes, query)?
        .iter()
        .map(|reply| reply.get().unwrap_or_default())
        .collect();
    for (&index, text) in nodes.iter().zip(&texts) {
        let children = std::mem::take(&mut walk.nodes[index].children);
        let embedded = |&child: &usize| {
            let child_text = nodes
                .binary_search(&child)
                .map_or(&walk.nodes[child].element.name, |found| &texts[found]);
            Embedded { has_mark: walk.nodes[child].interfaces.has_mark(), text: child_text }
        };
        for piece in interleave(text, &children.iter().map(embedded).collect::<Vec<_>>()) {
            match piece {
                Piece::Child(child) => walk.nodes[index].children.push(children[child]),
                Piece::Run(start, run) => _ = add_run(walk, index, start, run),
            }
        }
    }
    // A label with children is only a container for its text and, often, its field.
    for index in nodes {
        let node = &mut walk.nodes[index];
        if node.element.role == Role::Text
            && !node.children.is_empty()
            && node.native_role() != Native::Static
        {
            node.element.role = Role::Generic;
            node.element.name.clear();
        }
    }
    Ok(())
}

pub(crate) fn add_run(walk: &mut Walk, parent: usize, start: usize, text: &str) -> Option<usize> {
    let key = format!("{}#t{start}-{}", walk.nodes[parent].key(), start + text.chars().count());
    let states = walk.nodes[parent].element.states & States::OFFSCREEN;
    let index = walk.add(key.into(), Some(parent))?;
    let run = &mut walk.nodes[index].element;
    run.role = Role::Text;
    run.name = without_padding(text.replace(MARK, ""));
    run.states = states;
    run.traits |= Traits::INLINE;
    Some(index)
}
