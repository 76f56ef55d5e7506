//! Objects that are nobody's children, and can be learnt of only from their events: Qt's context menus
//! and the scroll bars of its tables, and a GTK 3 menu that belongs to a button.

use std::collections::BTreeSet;

use a11y_core::Result;
use atspi::Role as Native;
use zbus::Message;

use crate::call::{ACCESSIBLE, Call, Key, Reply};
use crate::events::is_of_kind;
use crate::link::Session;
use crate::toolkit::Toolkit;

const MOST_HEARD: usize = 200;
const MOST_KEPT: usize = 30;

/// Shared by an app's link and those who listen to it.
#[derive(Default)]
pub(crate) struct Loose {
    heard: Vec<Key>,
    kept: Vec<(Key, Native)>,
    /// The root objects of the processes that the app embeds, as a panel does its plug-ins.
    pub(crate) embedded: BTreeSet<Key>,
}

impl Loose {
    pub(crate) fn hear(&mut self, key: &Key, event: &Message) {
        let is = |kind: &&str| is_of_kind(event, kind);
        if ["showing", "focused", "accessible-value"].iter().any(is) && !self.heard.contains(key) {
            self.heard.drain(..self.heard.len().saturating_sub(MOST_HEARD));
            self.heard.push(key.clone());
        }
    }
}

fn role(key: &Key) -> Call {
    Call::on(key, ACCESSIBLE, "GetRole")
}

/// Those with this role, after sifting what has been heard since the last time.
pub(crate) fn with_role(session: &mut Session, wanted: Native) -> Result<Vec<Key>> {
    let shared = session.link.peer.loose.clone();
    let mut heard = std::mem::take(&mut shared.lock().heard);
    let is_qt = session.toolkit == Toolkit::Qt;
    for key in heard.iter().filter(|key| is_qt && session.link.qt.may_be_reused(key)) {
        shared.lock().kept.retain(|(known, _)| known != key);
    }
    heard.retain(|key| {
        session.link.qt.role(key).is_none()
            && !shared.lock().kept.iter().any(|(known, _)| known == key)
    });
    let roles = session.ask_each(&heard, role)?;
    for (key, own) in heard.into_iter().zip(roles.iter().map(Reply::role)) {
        if !matches!(
            (own, is_qt),
            (Native::PopupMenu | Native::ScrollBar, true) | (Native::Menu, false)
        ) {
            continue;
        }
        let parent =
            session.ask_one(Call::get(&key, ACCESSIBLE, "Parent"))?.key().unwrap_or_default();
        let parent = session.ask_one(role(&parent))?.role();
        if if is_qt {
            parent != Native::MenuItem
        } else {
            matches!(parent, Native::Button | Native::ToggleButton)
        } {
            let kept = &mut shared.lock().kept;
            kept.drain(..kept.len().saturating_sub(MOST_KEPT));
            kept.push((key, own));
        }
    }
    Ok(shared
        .lock()
        .kept
        .iter()
        .filter(|(_, role)| *role == wanted)
        .map(|(key, _)| key.clone())
        .collect())
}

/// The menus that may be showing and that the app does not list among its windows.
pub(crate) fn menus(session: &mut Session) -> Result<Vec<Key>> {
    let mut menus = match session.toolkit {
        Toolkit::Qt => with_role(session, Native::PopupMenu)?,
        toolkit if toolkit.is_gtk3() => with_role(session, Native::Menu)?,
        _ => Vec::new(),
    };
    let embedded = session.link.peer.loose.lock().embedded.clone();
    let windows = session.ask_each(&embedded, |root| Call::on(root, ACCESSIBLE, "GetChildren"))?;
    menus.extend(windows.iter().flat_map(Reply::keys));
    Ok(menus)
}
