//! Remembers each object's interfaces, for the toolkits that use ATK and for WebKit. There the
//! interfaces depend only on the object's class, and its path is never reused.

use foldhash::HashMap;

use crate::protocol::flags::Interfaces;
use crate::protocol::key::Key;

const MAX_CACHED: usize = 20_000;

#[derive(Default)]
pub(super) struct InterfaceCache(HashMap<Key, Interfaces>);

impl InterfaceCache {
    pub(super) fn get(&self, key: &Key) -> Option<Interfaces> {
        self.0.get(key).copied()
    }

    /// An object that has gone gives no interfaces, and is not remembered.
    pub(super) fn insert(&mut self, key: &Key, interfaces: Interfaces) {
        if self.0.len() >= MAX_CACHED {
            self.0.clear();
        }
        if !interfaces.is_empty() {
            self.0.insert(key.clone(), interfaces);
        }
    }
}
