//! What can be learned only from an app's events, chiefly the objects that no parent lists.

use std::collections::BTreeSet;

use a11y_core::Result;
use atspi::Role as Native;
use zbus::Message;

use crate::call::{ACCESSIBLE, Call, Key, Reply};
use crate::events::{is_gain, is_of_kind};
use crate::link::Session;

const MAX_HEARD: usize = 200;
const MAX_FOUND: usize = 30;
const MAX_FOCUSED: usize = 8;

/// Shared between an app's session and its event listeners.
#[derive(Default)]
pub(crate) struct Loose {
    /// The objects that recently reported being shown, being focused or changing their value.
    heard: Vec<Key>,
    /// The objects that are known to be missing from their parent's children, with their roles.
    found: Vec<(Key, Native)>,
    /// The last few objects to report that they took the focus. Some of these reports are false.
    pub(crate) focused: Vec<Key>,
    /// The root objects of the processes that the app embeds, such as a panel's plug-ins.
    pub(crate) embedded: BTreeSet<Key>,
    /// The tables that have reported a changed row, which shows that their app notifies them.
    pub(crate) told_of_rows: BTreeSet<Key>,
}

impl Loose {
    /// Takes the objects that have sent events since this was last called.
    pub(crate) fn take_heard(&mut self) -> Vec<Key> {
        std::mem::take(&mut self.heard)
    }

    pub(crate) fn note_told_of_rows(&mut self, table: Key) {
        if self.told_of_rows.len() < MAX_HEARD {
            self.told_of_rows.insert(table);
        }
    }

    pub(crate) fn is_unlisted(&self, key: &Key) -> bool {
        self.found.iter().any(|(known, _)| known == key)
    }

    pub(crate) fn add_unlisted(&mut self, key: Key, role: Native) {
        self.found.drain(..self.found.len().saturating_sub(MAX_FOUND));
        self.found.push((key, role));
    }

    pub(crate) fn forget(&mut self, key: &Key) {
        self.found.retain(|(known, _)| known != key);
    }

    pub(crate) fn with_role(&self, wanted: Native) -> Vec<Key> {
        self.found.iter().filter(|(_, role)| *role == wanted).map(|(key, _)| key.clone()).collect()
    }

    pub(crate) fn hear(&mut self, key: &Key, event: &Message) {
        let is = |kind: &&str| is_of_kind(event, kind);
        if is(&"focused") && is_gain(event) && !self.focused.contains(key) {
            self.focused.drain(..self.focused.len().saturating_sub(MAX_FOCUSED));
            self.focused.push(key.clone());
        }
        if ["showing", "focused", "accessible-value"].iter().any(is) && !self.heard.contains(key) {
            self.heard.drain(..self.heard.len().saturating_sub(MAX_HEARD));
            self.heard.push(key.clone());
        }
    }
}

fn role(key: &Key) -> Call {
    Call::on(key, ACCESSIBLE, "GetRole")
}

/// Classifies the event `sources` that have one of `roles`. An object whose parent's role satisfies
/// `is_unlisted_under` is recorded as unlisted. The others are returned with their roles.
pub(crate) fn sift(
    session: &mut Session,
    mut heard: Vec<Key>,
    roles: &[Native],
    is_unlisted_under: impl Fn(Native) -> bool,
) -> Result<Vec<(Key, Native)>> {
    let (shared, mut listed) = (session.link.peer.loose.clone(), Vec::new());
    heard.retain(|key| !shared.lock().is_unlisted(key));
    let replies = session.ask_each(&heard, role)?;
    for (key, own) in heard.into_iter().zip(replies.iter().map(Reply::role)) {
        if !roles.contains(&own) {
            continue;
        }
        let parent =
            session.ask_one(Call::get(&key, ACCESSIBLE, "Parent"))?.key().unwrap_or_default();
        if is_unlisted_under(session.ask_one(role(&parent))?.role()) {
            shared.lock().add_unlisted(key, own);
        } else {
            listed.push((key, own));
        }
    }
    Ok(listed)
}

/// The windows of the processes that the app embeds.
pub(crate) fn embedded_windows(session: &mut Session) -> Result<Vec<Key>> {
    let embedded = session.link.peer.loose.lock().embedded.clone();
    let windows = session.ask_each(&embedded, |root| Call::on(root, ACCESSIBLE, "GetChildren"))?;
    Ok(windows.iter().flat_map(Reply::keys).collect())
}
