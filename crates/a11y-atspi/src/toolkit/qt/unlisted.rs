//! Finds the menus and scroll bars that Qt does not list.

use a11y_core::Result;
use atspi::Role as Native;

use crate::protocol::key::Key;
use crate::read::unlisted::classify_sources;
use crate::session::context::Session;
use crate::toolkit::qt::cache::Cache;

/// The unlisted objects with the `wanted` role. Context menus and the scroll bars of tables are not
/// listed as the child of any object, so they are found from their events.
pub(super) fn unlisted_with_role(session: &mut Session, wanted: Native) -> Result<Vec<Key>> {
    let history = session.app.peer.history.clone();
    let mut sources = history.lock().take_recent_sources();
    let cache = session.app.caches.get::<Cache>();
    for key in sources.iter().filter(|key| cache.may_be_reused(key)) {
        history.lock().remove_unlisted(key);
    }
    let found = history.lock().unlisted_with_role(Native::PopupMenu);
    let is_submenu =
        |key: &&Key| cache.role(key) == Some(Native::PopupMenu as u32) && !found.contains(key);
    let mut submenus: Vec<_> = sources.iter().filter(is_submenu).cloned().collect();
    sources.retain(|key| cache.role(key).is_none());
    let roles = [Native::PopupMenu, Native::ScrollBar];
    let listed = classify_sources(session, sources, &roles, |parent| parent != Native::MenuItem)?;
    submenus.extend(
        listed.into_iter().filter(|(_, role)| *role == Native::PopupMenu).map(|(key, _)| key),
    );
    let mut history = history.lock();
    let open = &mut history.open_submenus;
    submenus.retain(|key| !open.contains(key));
    open.extend(submenus);
    Ok(history.unlisted_with_role(wanted))
}
