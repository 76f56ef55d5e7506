//! A cache of the elements that earlier reads of an app found, indexed by handle key.

use std::sync::Arc;

use a11y_core::{Code, Error, Handle, Result};
use foldhash::HashMap;

use crate::context::Context;
use crate::element::AxElement;
use crate::value_text;

/// When the cache reaches this size, the least recently used half is evicted.
const MAX_ENTRIES: usize = 250_000;

#[derive(Clone)]
pub(crate) struct CachedElement {
    pub(crate) ax: AxElement,
    pub(crate) context: Context,
}

/// An element and, if it is part of the menu bar, the window that it is listed under. The menu bar
/// is listed under every window, with different keys under each.
type Identity = (AxElement, Option<AxElement>);

#[derive(Default)]
pub(crate) struct ElementCache {
    /// Each element's key, and the value of `clock` when it was last used.
    keys: HashMap<Identity, (Arc<str>, u64)>,
    entries: HashMap<Arc<str>, CachedElement>,
    clock: u64,
}

impl ElementCache {
    pub(crate) fn key(&mut self, ax: &AxElement, menu_bar_owner: Option<&AxElement>) -> Arc<str> {
        if self.keys.len() >= MAX_ENTRIES {
            let mut times: Vec<_> = self.keys.values().map(|(_, last_used)| *last_used).collect();
            let oldest_kept = *times.select_nth_unstable(MAX_ENTRIES / 2).1;
            for (_, (key, _)) in self.keys.extract_if(|_, (_, last_used)| *last_used < oldest_kept)
            {
                self.entries.remove(&key);
            }
        }
        self.clock += 1;
        let (key, last_used) = self
            .keys
            .entry((ax.clone(), menu_bar_owner.cloned()))
            .or_insert_with(|| (self.clock.to_string().into(), 0));
        *last_used = self.clock;
        key.clone()
    }

    pub(crate) fn insert(&mut self, ax: &AxElement, context: &Context) -> Arc<str> {
        let key = self.key(ax, context.menu_bar_owner.as_ref());
        self.entries
            .insert(key.clone(), CachedElement { ax: ax.clone(), context: context.clone() });
        key
    }

    pub(crate) fn get(&self, handle: &Handle) -> Result<CachedElement> {
        self.entries
            .get(value_text::owner_key(handle))
            .cloned()
            .ok_or_else(|| Error::new(Code::Stale, "the element has gone"))
    }
}
