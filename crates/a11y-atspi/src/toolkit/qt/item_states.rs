//! Marks what Qt's views do not tell about their items.

use a11y_core::{Result, Role, States, Traits, Unread};
use atspi::State;

use crate::model::node::Node;
use crate::session::context::Walk;

/// The cells of a table's rows, without its headers.
fn cells_of(walk: &Walk, table: usize) -> Vec<usize> {
    let rows = walk.nodes[table].children.iter().map(|&row| &walk.nodes[row]);
    rows.filter(|row| row.element.position.is_some()).flat_map(|row| row.children.clone()).collect()
}

/// Qt reports a partly checked item as unchecked. An item may be so if one under it is checked, or
/// if those are folded away. Only its indent tells which are under it.
fn mark_partly_checked(walk: &mut Walk, cells: &[usize]) -> Result<()> {
    let is_parent = |node: &Node| {
        node.has(State::Expandable)
            && node.element.is(States::CHECKABLE)
            && !node.element.is(States::CHECKED | States::MIXED)
    };
    if !cells.iter().any(|&cell| is_parent(&walk.nodes[cell])) {
        return Ok(());
    }
    let mut firsts = cells.to_vec();
    firsts.retain(|&cell| walk.nodes[cell].element.column == Some(0));
    walk.measure(firsts.iter().copied())?;
    for (nth, &first) in firsts.iter().enumerate().rev() {
        let indent = |cell: usize| walk.nodes[cell].element.bounds.map(|bounds| bounds.x);
        let row_of =
            |cell: usize| walk.parent(cell).into_iter().flat_map(|row| row.children.clone());
        let below = firsts[nth + 1..].iter().take_while(|&&other| indent(other) > indent(first));
        let has_checked_part = |cell: &usize| {
            let parts = below.clone().flat_map(|&other| row_of(other));
            parts.map(|part| &walk.nodes[part].element).any(|part| {
                part.column == walk.nodes[*cell].element.column
                    && (part.is(States::CHECKED) || part.has(Traits::MAY_BE_MIXED))
            })
        };
        let is_folded = !walk.nodes[first].has(State::Expanded);
        let parents = row_of(first).filter(|&cell| is_parent(&walk.nodes[cell]));
        let doubtful: Vec<_> = parents.filter(|cell| is_folded || has_checked_part(cell)).collect();
        doubtful
            .into_iter()
            .for_each(|cell| walk.nodes[cell].element.traits |= Traits::MAY_BE_MIXED);
    }
    Ok(())
}

pub(super) fn mark(walk: &mut Walk) -> Result<()> {
    for table in 0..walk.nodes.len() {
        if walk.nodes[table].element.role != Role::Table || walk.nodes[table].element.size.is_none()
        {
            continue;
        }
        let cells = cells_of(walk, table);
        mark_partly_checked(walk, &cells)?;
        // An app that paints its cells itself may give them no text. A few rows may be blank anyway.
        let is_blank = |&cell: &usize| {
            let node = &walk.nodes[cell];
            node.element.name.is_empty()
                && node.children.is_empty()
                && !node.element.is(States::CHECKED)
        };
        let is_part = walk.options.items.iter().any(|items| items.exclusive);
        if !cells.is_empty() && !is_part && cells.iter().all(is_blank) {
            walk.nodes[table].element.unread.get_or_insert(Unread::BlankCells);
        }
    }
    Ok(())
}
