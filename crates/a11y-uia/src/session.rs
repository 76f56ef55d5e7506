//! One request's view of an app.

use std::sync::Arc;

use a11y_core::{AppId, Code, Error, Handle, Result};
use parking_lot::Mutex;

use crate::cache::{CachedElement, ElementCache};
use crate::client::{Client, Depth};
use crate::node::Node;

#[derive(Clone, Copy)]
pub(crate) struct Session<'a> {
    pub(crate) client: &'a dyn Client,
    pub(crate) app: AppId,
    pub(crate) cache: &'a Mutex<ElementCache>,
}

impl Session<'_> {
    pub(crate) fn cached(&self, handle: &Handle) -> Result<CachedElement> {
        self.cache
            .lock()
            .get(&handle.key)
            .ok_or_else(|| Error::new(Code::Stale, "the element has gone"))
    }

    pub(crate) fn handle(&self, key: Arc<str>) -> Handle {
        Handle { app: self.app, key }
    }

    pub(crate) fn read(&self, node: &Node, depth: Depth) -> Result<Node> {
        Ok(self.client.read(node, depth)?.inheriting(node))
    }
}
