//! Pop-up menus. The entries of an open menu or combo box are listed twice: under what opened it,
//! and under a pop-up that is in the window's layered pane or in a window of its own.

use a11y_core::{Result, Role, States};
use atspi::Role as Native;
use foldhash::HashMap;

use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, PARENT, ROOT};
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::{Session, Walk};
use crate::toolkit::java::transient::Place;

/// The entries of menus, each with the pop-up that it is in, once that has been looked for.
#[derive(Default)]
struct Entries(HashMap<Key, Option<Key>>);

pub(super) fn note_entry(walk: &mut Walk, index: usize) {
    if walk.parent(index).is_some_and(|parent| parent.native_role() == Native::Menu) {
        let key = walk.nodes[index].key().clone();
        walk.session.app.caches.get::<Entries>().0.entry(key).or_default();
    }
}

/// The wrapper adds an entry's place in its pop-up to that of what opened the menu, which puts it
/// over another entry. An entry whose pop-up is not open gets no position.
pub(super) fn correct_extents(session: &mut Session, call: &Call, reply: &mut Reply) -> Result<()> {
    let entries = &session.app.caches.get::<Entries>().0;
    let Some(popup) = entries.get(call.key()).filter(|_| call.member() == "GetExtents").cloned()
    else {
        return Ok(());
    };
    reply.message = None;
    let popup = if popup.is_some() { popup } else { find_popup(session, call.key())? };
    let Some(popup) = popup else { return Ok(()) };
    session.app.caches.get::<Entries>().0.insert(call.key().clone(), Some(popup.clone()));
    let inside = Call::on(call.key(), COMPONENT, "GetExtents").with(Arguments::Unsigned(PARENT));
    let extents = session.exchange(&[call.to(&popup), inside])?;
    let extents: Vec<(i32, i32, i32, i32)> = extents.iter().filter_map(Reply::get).collect();
    if let [(left, top, 1.., _), (x, y, width, height)] = extents[..] {
        let on_screen = (left.saturating_add(x), top.saturating_add(y), width, height);
        *reply = Reply::from_us(call, session.bus_name(), &on_screen);
    }
    Ok(())
}

/// Finds the open pop-up that holds `entry`. It is in a panel of some window's layered pane.
fn find_popup(session: &mut Session, entry: &Key) -> Result<Option<Key>> {
    let children = |key: &Key| Call::on(key, ACCESSIBLE, "GetChildren");
    let mut level = session.query_one(children(&ROOT.into()))?.keys();
    for wanted in [Native::RootPane, Native::LayeredPane, Native::Panel, Native::PopupMenu] {
        level = session.query_each(&level, children)?.iter().flat_map(Reply::keys).collect();
        let roles = session.query_each(&level, |key| Call::on(key, ACCESSIBLE, "GetRole"))?;
        let mut roles = roles.iter().map(Reply::role);
        level.retain(|_| roles.next() == Some(wanted));
    }
    let entries = session.query_each(&level, children)?;
    Ok(level
        .into_iter()
        .zip(entries)
        .find(|(_, all)| all.keys().contains(entry))
        .map(|(key, _)| key))
}

fn is_popup(walk: &Walk, index: usize) -> bool {
    walk.nodes[index].native_role() == Native::PopupMenu && walk.nodes[index].parent.is_some()
}

/// Adds the children of a combo box, and puts off those of a pop-up. `None` for any other node.
pub(super) fn add_children(walk: &mut Walk, index: usize) -> Result<Option<Vec<usize>>> {
    if is_popup(walk, index) {
        return Ok(Some(Vec::new()));
    }
    let combo = &walk.nodes[index];
    if combo.element.role != Role::Combobox {
        return Ok(None);
    }
    // Its children are its pop-up, and then its field or the text that it shows.
    let children = |key| Call::on(key, ACCESSIBLE, "GetChildren");
    let mut keys = walk.session.query_one(children(combo.key()))?.keys();
    if !keys.is_empty() {
        keys.remove(0);
    }
    if walk.options.hidden || combo.element.is(States::EXPANDED) {
        let popup = Place::Child(0).key_in(combo.key());
        keys.extend(walk.session.query_one(children(&popup))?.keys());
    }
    Ok(Some(keys.into_iter().filter_map(|key| walk.add(key, Some(index))).collect()))
}

/// Reads the pop-ups whose entries the rest of the walk has not reached, and drops the others.
pub(super) fn read_remaining(walk: &mut Walk) -> Result<()> {
    let mut popups: Vec<_> = (0..walk.nodes.len()).filter(|&index| is_popup(walk, index)).collect();
    popups.retain(|&index| !walk.nodes[index].element.is(States::HIDDEN));
    // A context menu must be read before its submenus, whose entries name a menu as their parent.
    let mut entries = Vec::new();
    for popup in popups {
        let key = walk.nodes[popup].key();
        let keys = walk.session.query_one(Call::on(key, ACCESSIBLE, "GetChildren"))?.keys();
        let first = keys.first().cloned().unwrap_or_default();
        let parent = walk.session.query_one(Call::get(&first, ACCESSIBLE, "Parent"))?.key();
        entries.push((parent.as_ref() != Some(key), popup, keys));
    }
    entries.sort_by_key(|(is_submenu, ..)| *is_submenu);
    for (_, popup, keys) in entries {
        if keys.iter().any(|key| walk.seen.contains(key)) {
            walk.nodes[popup].dropped = true;
        } else {
            let level = keys.into_iter().filter_map(|key| walk.add(key, Some(popup))).collect();
            walk.descend(level)?;
        }
    }
    Ok(())
}
