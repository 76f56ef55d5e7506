//! What can be learned only from an app's events, chiefly the objects that no parent lists.

use std::collections::BTreeSet;

use atspi::Role as Native;
use zbus::Message;

use crate::protocol::event::{is_of_kind, is_state_set};
use crate::protocol::key::Key;

const MAX_SOURCES: usize = 200;
const MAX_UNLISTED: usize = 30;
const MAX_FOCUSED: usize = 8;
const MAX_EDITED: usize = 100;

/// Shared between an app's session and its event listeners.
#[derive(Clone, Default)]
pub(crate) struct EventHistory {
    /// The objects that recently reported being shown, being focused or changing their value.
    recent_sources: Vec<Key>,
    /// The objects that are known to be missing from their parent's children, with their roles.
    pub(crate) unlisted: Vec<(Key, Native)>,
    /// The submenus that have reported opening, oldest first.
    pub(crate) open_submenus: Vec<Key>,
    /// The last few objects to report that they took the focus. Some of these reports are false.
    pub(crate) focused: Vec<Key>,
    /// The last few objects to report that text was inserted in them.
    pub(crate) edited: Vec<Key>,
    /// The root objects of the processes that the app embeds, such as a panel's plug-ins.
    pub(crate) embedded: BTreeSet<Key>,
    /// The tables that have reported a changed row, which shows that their app notifies them.
    pub(crate) tables_with_row_events: BTreeSet<Key>,
}

impl EventHistory {
    /// Takes the objects that have sent events since this was last called.
    pub(crate) fn take_recent_sources(&mut self) -> Vec<Key> {
        std::mem::take(&mut self.recent_sources)
    }

    pub(crate) fn record_row_change(&mut self, table: Key) {
        if self.tables_with_row_events.len() < MAX_SOURCES {
            self.tables_with_row_events.insert(table);
        }
    }

    pub(crate) fn is_unlisted(&self, key: &Key) -> bool {
        self.unlisted.iter().any(|(known, _)| known == key)
    }

    pub(crate) fn add_unlisted(&mut self, key: Key, role: Native) {
        self.unlisted.drain(..self.unlisted.len().saturating_sub(MAX_UNLISTED));
        self.unlisted.push((key, role));
    }

    pub(crate) fn remove_unlisted(&mut self, key: &Key) {
        self.unlisted.retain(|(known, _)| known != key);
    }

    pub(crate) fn unlisted_with_role(&self, wanted: Native) -> Vec<Key> {
        self.unlisted
            .iter()
            .filter(|(_, role)| *role == wanted)
            .map(|(key, _)| key.clone())
            .collect()
    }

    pub(crate) fn record(&mut self, key: &Key, event: &Message) {
        let is = |kind: &&str| is_of_kind(event, kind);
        if is(&"focused") && is_state_set(event) && !self.focused.contains(key) {
            self.focused.drain(..self.focused.len().saturating_sub(MAX_FOCUSED));
            self.focused.push(key.clone());
        }
        if is(&"insert") {
            self.edited.retain(|other| other != key);
            self.edited.drain(..self.edited.len().saturating_sub(MAX_EDITED));
            self.edited.push(key.clone());
        }
        if ["showing", "focused", "accessible-value"].iter().any(is)
            && !self.recent_sources.contains(key)
        {
            self.recent_sources.drain(..self.recent_sources.len().saturating_sub(MAX_SOURCES));
            self.recent_sources.push(key.clone());
        }
    }
}
