//! The elements that earlier reads of an app found, by the keys of their handles.

use std::sync::Arc;

use a11y_core::{Code, Error, Handle, Result};
use foldhash::HashMap;

use crate::ffi::Ax;
use crate::translate::Setting;

/// Past this many, the half that was seen longest ago is let go.
const MOST: usize = 250_000;

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) ax: Ax,
    pub(crate) setting: Setting,
}

/// A menu bar is listed under each window, and has another key under each.
type Place = (Ax, Option<Ax>);

#[derive(Default)]
pub(crate) struct Known {
    keys: HashMap<Place, (Arc<str>, u64)>,
    entries: HashMap<Arc<str>, Entry>,
    clock: u64,
}

impl Known {
    pub(crate) fn key(&mut self, ax: &Ax, menus_of: Option<&Ax>) -> Arc<str> {
        if self.keys.len() >= MOST {
            let mut times: Vec<_> = self.keys.values().map(|(_, seen)| *seen).collect();
            let oldest_kept = *times.select_nth_unstable(MOST / 2).1;
            for (_, (key, _)) in self.keys.extract_if(|_, (_, seen)| *seen < oldest_kept) {
                self.entries.remove(&key);
            }
        }
        self.clock += 1;
        let (key, seen) = self
            .keys
            .entry((ax.clone(), menus_of.cloned()))
            .or_insert_with(|| (self.clock.to_string().into(), 0));
        *seen = self.clock;
        key.clone()
    }

    pub(crate) fn note(&mut self, ax: &Ax, setting: &Setting) -> Arc<str> {
        let key = self.key(ax, setting.menus_of.as_ref());
        self.entries.insert(key.clone(), Entry { ax: ax.clone(), setting: setting.clone() });
        key
    }

    pub(crate) fn get(&self, handle: &Handle) -> Result<Entry> {
        self.entries
            .get(&handle.key)
            .cloned()
            .ok_or_else(|| Error::new(Code::Stale, "the element has gone"))
    }
}
