//! Tests that classify GTK 3 widgets.

use a11y_core::Traits;
use atspi::{Role as Native, State};

use crate::model::node::Node;
use crate::session::context::Walk;

/// Whether `pane` holds more than it can show.
pub(super) fn scrolls(walk: &Walk, pane: &Node) -> bool {
    let mut parts = pane.children.iter().map(|&part| &walk.nodes[part]);
    pane.native_role() == Native::ScrollPane
        && parts.any(|part| part.native_role() == Native::ScrollBar && part.has(State::Showing))
}

/// Whether a node is a GTK widget, as opposed to part of a web page or a LibreOffice document.
pub(super) fn is_widget(node: &Node) -> bool {
    !node.element.has(Traits::WEB) && (node.has(State::Sensitive) || !node.has(State::Enabled))
}

/// Whether a node is one of the wrappers around a WebKit page, which report no states.
pub(super) fn is_page_wrapper(node: &Node) -> bool {
    (node.native_role() == Native::Filler && node.states.is_empty())
        || (node.native_role() == Native::ScrollPane
            && node.is_foreign()
            && !node.has(State::Visible))
}
