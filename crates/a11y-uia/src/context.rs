//! What an element inherits from its ancestors.

use a11y_core::{Element, OnScreen, Point, Role, Traits};

use crate::node::Node;
use crate::property::{ControlType as C, Property as P};

/// How a part of the tree is requested.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strategy {
    /// A whole subtree in one call.
    Bulk,
    /// One element's children in each call.
    Stepwise,
}

#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub(crate) parent: Option<Role>,
    pub(crate) origin: Point<OnScreen>,
    pub(crate) strategy: Strategy,
    pub(crate) in_web_page: bool,
    /// Whether an off-screen element may only be scrolled out of view, and not hidden.
    pub(crate) may_scroll: bool,
    /// Whether the element is inside a closed menu or combo box.
    pub(crate) in_closed_popup: bool,
}

impl Context {
    pub(crate) fn for_child(self, node: &Node, element: &Element) -> Self {
        let has_popup = element.role == Role::Combobox || element.role.is_menu_item();
        // The rows of a grouped table are rows all the same.
        let is_row_group = element.role == Role::Group && self.parent == Some(Role::Table);
        // Windows Forms' grid scrolls, and has no Scroll pattern.
        let is_collection =
            matches!(node.control_type(), C::List | C::Tree | C::Table | C::DataGrid);
        Self {
            parent: Some(if is_row_group { Role::Table } else { element.role }),
            in_web_page: element.has(Traits::WEB),
            may_scroll: self.may_scroll
                || is_collection
                || node.is(P::IsScrollPatternAvailable)
                || element.has(Traits::WEB),
            in_closed_popup: self.in_closed_popup || (has_popup && node.expanded() == Some(false)),
            ..self
        }
    }
}
