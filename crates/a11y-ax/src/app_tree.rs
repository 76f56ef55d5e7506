//! One app's elements, by their handles.

use a11y_core::{AppId, Element, Handle, Rect, Result, States};
use parking_lot::Mutex;

use crate::cache::{CachedElement, ElementCache};
use crate::context::Context;
use crate::element::AxElement;
use crate::host::{ScaleFactor, Surface};
use crate::panes::{Pane, Panes};
use crate::translate;

/// What reading needs of an app, whether it is running or in a dump.
#[derive(Clone, Copy)]
pub(crate) struct AppTree<'a> {
    pub(crate) id: AppId,
    pub(crate) cache: &'a Mutex<ElementCache>,
    /// Lists the window server's windows, if it can.
    pub(crate) surfaces: &'a (dyn Fn() -> Option<Vec<Surface>> + Sync),
}

impl AppTree<'_> {
    pub(crate) fn cache_element(&self, ax: &AxElement, context: &Context) -> Handle {
        Handle { app: self.id, key: self.cache.lock().insert(ax, context) }
    }

    /// The handle that an element has, or will have once it is read.
    pub(crate) fn handle_of(&self, ax: &AxElement) -> Handle {
        Handle { app: self.id, key: self.cache.lock().key(ax, None) }
    }

    pub(crate) fn entry(&self, handle: &Handle) -> Result<CachedElement> {
        self.cache.lock().get(handle)
    }

    pub(crate) fn windows(&self, panes: &Panes, scale: ScaleFactor) -> Vec<Element> {
        let describe = |pane: &Pane| {
            let context = Context::root(pane.node.frame().unwrap_or(Rect::new(0, 0, 0, 0)), scale);
            let role = translate::role(&pane.node, &context, None);
            let handle = self.cache_element(&pane.node.ax, &context);
            let mut element = translate::element(&pane.node, role, handle, &context);
            element.states.set(States::FOCUSED, pane.is_key && panes.is_frontmost == Some(true));
            element
        };
        panes.all.iter().map(describe).collect()
    }
}
