//! One request's connection to an app.

use std::sync::Arc;

use a11y_core::backend::NativeWindow;
use a11y_core::{AppId, Code, Deadline, Error, Handle, Result};
use parking_lot::Mutex;
use uiautomation::core::{UICacheRequest, UICondition};
use uiautomation::types::{TreeScope, UIProperty as P};
use uiautomation::{UIAutomation, UIElement};

use crate::cache::{CachedElement, ElementCache};
use crate::com::{self, ComResult, Shared, convert_error};
use crate::host::Host;
use crate::node::{Node, OPTIONAL_PROPERTIES, PROPERTIES};

#[derive(Clone, Copy)]
pub(crate) enum Depth {
    Element,
    Children,
    Subtree,
}

/// The state of one request. A session lives on a worker thread, so it may outlive its caller.
pub(crate) struct Session {
    pub(crate) automation: Shared<UIAutomation>,
    pub(crate) host: Arc<dyn Host>,
    pub(crate) app: AppId,
    pub(crate) pid: u32,
    pub(crate) cache: Arc<Mutex<ElementCache>>,
    pub(crate) deadline: Deadline,
}

impl Session {
    /// Makes a call to the app, unless the request has been abandoned.
    pub(crate) fn call<T>(&self, call: impl FnOnce() -> ComResult<T>) -> Result<T> {
        self.deadline.check()?;
        call().map_err(convert_error)
    }

    pub(crate) fn cached(&self, handle: &Handle) -> Result<CachedElement> {
        self.cache
            .lock()
            .get(&handle.key)
            .ok_or_else(|| Error::new(Code::Stale, "the element has gone"))
    }

    pub(crate) fn handle(&self, key: Arc<str>) -> Handle {
        Handle { app: self.app, key }
    }

    /// Builds a cache request. Its default filter is the control view, which leaves out elements
    /// that exist only for layout.
    pub(crate) fn cache_request_for(
        &self,
        properties: &[P],
        depth: Depth,
    ) -> ComResult<UICacheRequest> {
        let request = self.automation.create_cache_request()?;
        for &property in properties {
            request.add_property(property).or_else(|error| {
                if OPTIONAL_PROPERTIES.contains(&property) { Ok(()) } else { Err(error) }
            })?;
        }
        match depth {
            Depth::Element => {}
            Depth::Children => com::cache_element_and_children(&request)?,
            Depth::Subtree => request.set_tree_scope(TreeScope::Subtree)?,
        }
        Ok(request)
    }

    pub(crate) fn cache_request(&self, depth: Depth) -> ComResult<UICacheRequest> {
        self.cache_request_for(PROPERTIES, depth)
    }

    pub(crate) fn read(&self, element: &UIElement, depth: Depth) -> Result<Node> {
        self.call(|| element.build_updated_cache(&self.cache_request(depth)?)).map(Node::from)
    }

    pub(crate) fn property_equals(
        &self,
        property: P,
        value: impl Into<uiautomation::variants::Variant>,
    ) -> ComResult<UICondition> {
        self.automation.create_property_condition(property, value.into(), None)
    }

    pub(crate) fn native_windows(&self) -> Result<Vec<NativeWindow>> {
        let mut all = self.host.windows(&self.deadline)?;
        all.retain(|native| native.pid == Some(self.pid));
        Ok(all)
    }
}
