//! What can be learnt only from events, above all the objects that are nobody's children.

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

/// Shared by an app's link and those who listen to it.
#[derive(Default)]
pub(crate) struct Loose {
    heard: Vec<Key>,
    found: Vec<(Key, Native)>,
    /// The last few objects to say that they had taken the focus. Not all of them really had.
    pub(crate) focused: Vec<Key>,
    /// The root objects of the processes that the app embeds, as a panel does its plug-ins.
    pub(crate) embedded: BTreeSet<Key>,
    /// The tables whose apps have been heard to tell them when a row changes.
    pub(crate) told_of_rows: BTreeSet<Key>,
}

impl Loose {
    /// The objects that sent events since the last time.
    pub(crate) fn take_heard(&mut self) -> Vec<Key> {
        std::mem::take(&mut self.heard)
    }

    pub(crate) fn note_told_of_rows(&mut self, table: Key) {
        if self.told_of_rows.len() < MAX_HEARD {
            self.told_of_rows.insert(table);
        }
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

/// Notes those of `heard` that have one of `roles`, and a parent whose role does not list them.
/// Returns those whose parents do, with their roles.
pub(crate) fn sift(
    session: &mut Session,
    mut heard: Vec<Key>,
    roles: &[Native],
    is_unlisted_under: impl Fn(Native) -> bool,
) -> Result<Vec<(Key, Native)>> {
    let (shared, mut listed) = (session.link.peer.loose.clone(), Vec::new());
    heard.retain(|key| !shared.lock().found.iter().any(|(known, _)| known == key));
    let replies = session.ask_each(&heard, role)?;
    for (key, own) in heard.into_iter().zip(replies.iter().map(Reply::role)) {
        if !roles.contains(&own) {
            continue;
        }
        let parent =
            session.ask_one(Call::get(&key, ACCESSIBLE, "Parent"))?.key().unwrap_or_default();
        if is_unlisted_under(session.ask_one(role(&parent))?.role()) {
            let found = &mut shared.lock().found;
            found.drain(..found.len().saturating_sub(MAX_FOUND));
            found.push((key, own));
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
