//! One request's way to an app, and the elements that earlier ones found there.

use std::sync::Arc;

use a11y_core::backend::{NativeId, NativeWindow};
use a11y_core::{AppId, Code, Deadline, Element, Error, Handle, Result, Unread};
use foldhash::HashMap;
use parking_lot::Mutex;
use uiautomation::core::{UICacheRequest, UICondition};
use uiautomation::types::{TreeScope, UIProperty as P};
use uiautomation::{UIAutomation, UIElement};

use crate::com::{self, ComResult, Shared, explain};
use crate::host::Host;
use crate::node::{NEWER, Node, PROPERTIES};
use crate::translate::Setting;

/// An element holds on to all that was cached with it, so one that is no longer seen is soon let go.
const FETCHES_KEPT: u64 = 40;

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) node: Node,
    pub(crate) setting: Setting,
    pub(crate) parent: Option<Arc<str>>,
}

#[derive(Default)]
pub(crate) struct Known {
    entries: HashMap<Arc<str>, (Entry, u64)>,
    fetches: u64,
    /// Each as it was last described.
    windows: HashMap<NativeId, Element>,
}

impl Known {
    pub(crate) fn get(&self, key: &str) -> Option<Entry> {
        self.entries.get(key).map(|(entry, _)| entry.clone())
    }

    pub(crate) fn note(&mut self, key: Arc<str>, entry: Entry) {
        self.entries.insert(key, (entry, self.fetches));
    }

    /// The windows that were just `described`, and those of `natives` that once were and now are silent.
    pub(crate) fn windows(
        &mut self,
        described: Vec<(NativeId, Element)>,
        natives: &[NativeWindow],
    ) -> Vec<Element> {
        let mut earlier = std::mem::replace(&mut self.windows, described.into_iter().collect());
        for native in natives.iter().filter(|native| !native.popup) {
            if let Some(mut silent) = earlier.remove(&native.id) {
                silent.unread = Some(Unread::Silent);
                self.windows.entry(native.id).or_insert(silent);
            }
        }
        natives.iter().filter_map(|native| self.windows.get(&native.id).cloned()).collect()
    }

    /// Counts a fetch of whole windows.
    pub(crate) fn age(&mut self) {
        self.fetches += 1;
        self.entries.retain(|_, (_, seen)| *seen + FETCHES_KEPT > self.fetches);
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Depth {
    Element,
    Children,
    Subtree,
}

/// It lives on a worker, and may outlive the request.
pub(crate) struct Session {
    pub(crate) automation: Shared<UIAutomation>,
    pub(crate) host: Arc<dyn Host>,
    pub(crate) app: AppId,
    pub(crate) pid: u32,
    pub(crate) known: Arc<Mutex<Known>>,
    pub(crate) deadline: Deadline,
}

impl Session {
    /// Makes a call to the app, unless the request has been given up.
    pub(crate) fn call<T>(&self, call: impl FnOnce() -> ComResult<T>) -> Result<T> {
        self.deadline.check()?;
        call().map_err(explain)
    }

    pub(crate) fn entry(&self, handle: &Handle) -> Result<Entry> {
        self.known
            .lock()
            .get(&handle.key)
            .ok_or_else(|| Error::new(Code::Stale, "the element has gone"))
    }

    pub(crate) fn handle(&self, key: Arc<str>) -> Handle {
        Handle { app: self.app, key }
    }

    /// By default it goes by the control view, which leaves out what is there for layout alone.
    pub(crate) fn request_for(&self, properties: &[P], depth: Depth) -> ComResult<UICacheRequest> {
        let request = self.automation.create_cache_request()?;
        for &property in properties {
            request
                .add_property(property)
                .or_else(|error| if NEWER.contains(&property) { Ok(()) } else { Err(error) })?;
        }
        match depth {
            Depth::Element => {}
            Depth::Children => com::cache_element_and_children(&request)?,
            Depth::Subtree => request.set_tree_scope(TreeScope::Subtree)?,
        }
        Ok(request)
    }

    pub(crate) fn request(&self, depth: Depth) -> ComResult<UICacheRequest> {
        self.request_for(PROPERTIES, depth)
    }

    pub(crate) fn read(&self, element: &UIElement, depth: Depth) -> Result<Node> {
        self.call(|| element.build_updated_cache(&self.request(depth)?)).map(Node::from)
    }

    pub(crate) fn equal(
        &self,
        property: P,
        value: impl Into<uiautomation::variants::Variant>,
    ) -> ComResult<UICondition> {
        self.automation.create_property_condition(property, value.into(), None)
    }

    /// The natives of this app.
    pub(crate) fn natives(&self) -> Result<Vec<NativeWindow>> {
        let mut all = self.host.windows(&self.deadline)?;
        all.retain(|native| native.pid == Some(self.pid));
        Ok(all)
    }
}
