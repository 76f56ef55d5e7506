//! Reads the bounds of widgets as GTK reports them, before any correction.

use a11y_core::{Result, States};

use crate::model::node::Node;
use crate::session::context::Walk;
use crate::toolkit::gtk4::widget::is_stack_page;

pub(super) fn has_position(node: &Node) -> bool {
    !node.is_foreign() && !node.dropped && !node.element.is(States::HIDDEN)
}

/// Reads the uncorrected bounds of the nodes from `first` on.
pub(super) fn read_raw_bounds(walk: &mut Walk, first: usize) -> Result<()> {
    // A background page is listed without its contents, and its extents are garbage.
    for node in &mut walk.nodes[first..] {
        if is_stack_page(node) && node.children.is_empty() {
            node.element.states |= States::HIDDEN;
        }
    }
    let positioned: Vec<_> =
        (first..walk.nodes.len()).filter(|&index| has_position(&walk.nodes[index])).collect();
    walk.measure(positioned)?;
    // The extents of a page that lists its widget can be garbage too, so use the widget's.
    for index in (first..walk.nodes.len()).rev() {
        if let (true, &[widget]) =
            (is_stack_page(&walk.nodes[index]), &walk.nodes[index].children[..])
        {
            walk.nodes[index].element.bounds = walk.nodes[widget].element.bounds;
        }
    }
    Ok(())
}
