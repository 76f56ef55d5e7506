//! Reads subtrees of an app, and lists its menu bar under each window that the menus act on.

use std::ops::Range;

use a11y_core::backend::{FetchOptions, TextRange};
use a11y_core::{Branch, Code, Deadline, Element, Error, Result, Role, States, Traits, Unread};

use crate::app_tree::AppTree;
use crate::cache::CachedElement;
use crate::context::Context;
use crate::element::{AxElement, AxResult};
use crate::node::Node;
use crate::text;
use crate::walk::{PendingNode, Walk};

pub(crate) struct Fetch<'a> {
    pub(crate) walk: Walk<'a>,
    /// `None` for a part of the shell.
    application: Option<Node>,
    /// Whether the app has been asked to build the trees of its pages, and may not have done so yet.
    pub(crate) is_page_pending: bool,
}

impl<'a> Fetch<'a> {
    pub(crate) fn new(
        app: AppTree<'a>,
        application: Option<&AxElement>,
        options: &'a FetchOptions,
        deadline: &'a Deadline,
    ) -> Result<Self> {
        let names = ["AXFocusedUIElement", "AXMenuBar", "AXMainWindow", "AXFocusedWindow"];
        let application = application.map(|ax| ax.read(&names, deadline)).transpose()?;
        let focused = application.as_ref().and_then(|node| node.element("AXFocusedUIElement"));
        Ok(Self {
            walk: Walk { app, options, deadline, focused },
            application,
            is_page_pending: false,
        })
    }

    /// Returns `None` if `root` no longer exists.
    pub(crate) fn read(&self, root: &Element) -> Result<Option<Branch>> {
        let Ok(CachedElement { ax, context }) = self.walk.app.entry(&root.handle) else {
            return Ok(None);
        };
        let pending = PendingNode {
            position: root.position,
            ..PendingNode::new(ax.clone(), Context { in_closed_menu: false, ..context.clone() })
        };
        let Some(mut branch) = self.walk.read(pending)? else { return Ok(None) };
        // The root is the text of the element's value.
        if branch.element.handle != root.handle {
            return Ok(branch.children.into_iter().find(|text| text.element.handle == root.handle));
        }
        if context.parent.is_some() {
            return Ok(Some(branch));
        }
        if branch.element.role == Role::Window && branch.element.unread.is_none() {
            branch.element.unread = self.why_empty(&branch);
        }
        if matches!(branch.element.role, Role::Window | Role::Dialog) {
            branch.children.splice(..0, self.menu_bar_under(&ax, context)?);
        }
        Ok(Some(branch))
    }

    fn why_empty(&self, window: &Branch) -> Option<Unread> {
        let has = |test: fn(&Element) -> bool| {
            window.children.iter().any(|child| child.find(&test).is_some())
        };
        if self.is_page_pending && !has(|element| element.has(Traits::WEB)) {
            return Some(Unread::NotBuilt);
        }
        let has_content = has(|element| {
            !element.name.is_empty()
                || element.role.is_control()
                || element.role.has_value()
                || element.unread.is_some()
        });
        (!has_content).then_some(Unread::Canvas)
    }

    fn of_app(&self, name: &str) -> Option<AxElement> {
        self.application.as_ref()?.element(name)
    }

    /// A modal dialog disables the menus, and a bubble or a pop-up has those of its window.
    fn has_menus(&self, window: &AxElement) -> AxResult<bool> {
        let names = ["AXSubrole", "AXModal", "AXMain", "AXMinimized", "AXCloseButton"];
        let node = match window.read(&names, self.walk.deadline) {
            Ok(node) => node,
            Err(error) => return error.unless_gone(false),
        };
        let is_independent = match node.subrole() {
            _ if node.is("AXMain") || node.is("AXMinimized") => true,
            "AXUnknown" => false,
            "AXDialog" | "AXSystemDialog" => {
                node.element("AXCloseButton").is_some()
                    || self.of_app("AXFocusedWindow").as_ref() == Some(window)
            }
            _ => true,
        };
        Ok(node.role() == "AXWindow" && !node.is("AXModal") && is_independent)
    }

    /// The window that an open menu acts on. The menu is left out under the others.
    fn target_of_menus(&self) -> AxResult<Option<AxElement>> {
        match self.of_app("AXFocusedWindow") {
            Some(key) if self.has_menus(&key)? => Ok(Some(key)),
            _ => Ok(self.of_app("AXMainWindow")),
        }
    }

    fn menu_bar_under(&self, window: &AxElement, context: Context) -> Result<Option<Branch>> {
        let Some(bar) = self.of_app("AXMenuBar") else { return Ok(None) };
        if !self.has_menus(window)? {
            return Ok(None);
        }
        let context =
            Context { parent: Some(Role::Window), menu_bar_owner: Some(window.clone()), ..context };
        let mut bar = self.walk.read(PendingNode::new(bar, context))?;
        if bar.as_ref().is_some_and(has_open_menu)
            && self.target_of_menus()?.is_some_and(|target| target != *window)
        {
            for title in bar.iter_mut().flat_map(|bar| &mut bar.children) {
                title.children.clear();
            }
        }
        Ok(bar)
    }
}

fn has_open_menu(bar: &Branch) -> bool {
    bar.children.iter().any(|title| !title.children.is_empty())
}

/// Reads part of an element's text. A page's is put together from what `fetch_page` returns.
pub(crate) fn read_text(
    ax: &AxElement,
    element: &Element,
    range: Range<usize>,
    fetch_page: impl FnOnce() -> Result<Vec<Branch>>,
    deadline: &Deadline,
) -> Result<TextRange> {
    let full_text = match element.role {
        _ if element.is(States::PASSWORD) => None,
        Role::Document => fetch_page()?.first().map(text::page_text),
        _ => text::read_all(ax, deadline)?,
    };
    full_text
        .map(|full_text| text::slice(full_text, range))
        .ok_or_else(|| Error::new(Code::Unsupported, "the app does not give its text"))
}
