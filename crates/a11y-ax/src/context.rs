//! What an element inherits from its ancestors.

use std::sync::Arc;

use a11y_core::{Point, Rect, Role};

use crate::element::AxElement;
use crate::host::{InPoints, ScaleFactor};
use crate::node::Node;

#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) parent: Option<Role>,
    pub(crate) origin: Point<InPoints>,
    pub(crate) scale: ScaleFactor,
    /// The visible area around the element. `None` inside a menu, which may appear anywhere.
    pub(crate) viewport: Option<Rect<InPoints>>,
    pub(crate) scroll_area: Option<AxElement>,
    pub(crate) in_web_page: bool,
    pub(crate) in_row: bool,
    pub(crate) in_tree: bool,
    pub(crate) in_toolbar: bool,
    pub(crate) in_closed_menu: bool,
    /// Whether the parent says that it is not selected, as the title of a closed menu does.
    pub(crate) is_parent_unselected: bool,
    /// The header cells of the enclosing table of a page. Their own role is that of any cell.
    pub(crate) column_headers: Option<Arc<[AxElement]>>,
    /// The window that this copy of the menu bar is listed under.
    pub(crate) menu_bar_owner: Option<AxElement>,
}

impl Context {
    pub(crate) fn root(frame: Rect<InPoints>, scale: ScaleFactor) -> Self {
        Self {
            parent: None,
            origin: Point::new(frame.x, frame.y),
            scale,
            viewport: None,
            scroll_area: None,
            in_web_page: false,
            in_row: false,
            in_tree: false,
            in_toolbar: false,
            in_closed_menu: false,
            is_parent_unselected: false,
            column_headers: None,
            menu_bar_owner: None,
        }
    }

    pub(crate) fn for_child(&self, node: &Node, role: Role) -> Self {
        let frame = node.frame();
        let is_scroll_area = node.role() == "AXScrollArea";
        let viewport = match node.role() {
            "AXWindow" | "AXSheet" | "AXPopover" => frame,
            "AXMenu" | "AXMenuBar" => None,
            "AXScrollArea" | "AXWebArea" => match self.viewport.zip(frame) {
                Some((outer, frame)) => outer.intersection(frame).or(Some(Rect::new(0, 0, 0, 0))),
                None => self.viewport.or(frame),
            },
            _ => self.viewport,
        };
        Self {
            parent: Some(role),
            viewport,
            scroll_area: if is_scroll_area {
                Some(node.ax.clone())
            } else {
                self.scroll_area.clone()
            },
            in_web_page: self.in_web_page || node.role() == "AXWebArea",
            in_row: self.in_row || role.is_item(),
            in_closed_menu: self.in_closed_menu || node.is_closed_menu(),
            in_tree: role == Role::Tree || (self.in_tree && role != Role::Table),
            in_toolbar: self.in_toolbar || role == Role::Toolbar,
            is_parent_unselected: node.flag("AXSelected") == Some(false),
            column_headers: match role {
                Role::Table => Some(node.elements("AXColumnHeaderUIElements").into()),
                _ => self.column_headers.clone(),
            },
            ..self.clone()
        }
    }
}
