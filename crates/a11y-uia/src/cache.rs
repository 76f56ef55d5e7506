//! The elements and windows that earlier requests found in one app.

use std::sync::Arc;

use a11y_core::backend::{NativeId, NativeWindow};
use a11y_core::{Element, Unread};
use foldhash::HashMap;

use crate::context::Context;
use crate::node::Node;

/// How many fetches an element stays cached after it was last seen. The limit is low because an
/// element keeps alive everything that was read with it.
const MAX_CACHE_AGE: u64 = 40;

#[derive(Clone)]
pub(crate) struct CachedElement {
    pub(crate) node: Node,
    pub(crate) context: Context,
    pub(crate) parent: Option<Arc<str>>,
}

#[derive(Default)]
pub(crate) struct ElementCache {
    /// Each element by its key, with the generation in which it was last seen.
    entries: HashMap<Arc<str>, (CachedElement, u64)>,
    /// Counts the fetches of whole windows.
    generation: u64,
    /// The last description of each window.
    windows: HashMap<NativeId, Element>,
}

impl ElementCache {
    pub(crate) fn get(&self, key: &str) -> Option<CachedElement> {
        self.entries.get(key).map(|(entry, _)| entry.clone())
    }

    pub(crate) fn insert(&mut self, key: Arc<str>, entry: CachedElement) {
        self.entries.insert(key, (entry, self.generation));
    }

    /// Stores and returns the windows that were just `described`. A window in `natives` that was
    /// described earlier but not this time is kept, and marked as not responding.
    pub(crate) fn update_windows(
        &mut self,
        described: Vec<(NativeId, Element)>,
        natives: &[NativeWindow],
    ) -> Vec<Element> {
        let mut earlier = std::mem::replace(&mut self.windows, described.into_iter().collect());
        for native in natives.iter().filter(|native| !native.popup) {
            if let Some(mut frozen) = earlier.remove(&native.id) {
                frozen.unread = Some(Unread::NotResponding);
                self.windows.entry(native.id).or_insert(frozen);
            }
        }
        natives.iter().filter_map(|native| self.windows.get(&native.id).cloned()).collect()
    }

    /// Starts a new generation, and drops the elements that have not been seen recently.
    pub(crate) fn evict_stale(&mut self) {
        self.generation += 1;
        self.entries.retain(|_, (_, last_seen)| *last_seen + MAX_CACHE_AGE > self.generation);
    }
}
