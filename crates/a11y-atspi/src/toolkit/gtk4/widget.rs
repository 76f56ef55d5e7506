//! Tests that classify GTK 4 widgets.

use a11y_core::Traits;
use atspi::Role as Native;

use crate::model::node::Node;
use crate::protocol::flags::Interfaces;

/// Whether a node is a GTK widget, as opposed to part of a web page.
pub(super) fn is_widget(node: &Node) -> bool {
    !node.is_foreign() && node.interfaces.contains(Interfaces::ACTION)
}

/// Whether a node is the object that GTK puts between a stack and each of its pages. That object is
/// not a widget.
pub(super) fn is_stack_page(node: &Node) -> bool {
    !node.is_foreign() && node.native_role() == Native::Panel && !is_widget(node)
}

pub(super) fn is_popover(node: &Node) -> bool {
    node.element.has(Traits::SURFACE)
}
