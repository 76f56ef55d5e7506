//! Corrects Qt's menus.
//!
//! Qt has one object for each action, however many menus contain it. That object reports the
//! position and visibility of the action in the first menu that was read, which may be closed. Once
//! that menu is destroyed, the object is permanently invalid.

use a11y_core::{Element, Fields, InWindow, Rect, Result, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashMap;

use crate::protocol::call::Call;
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, ROOT};
use crate::protocol::flags::NativeStates;
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::{Session, Walk};
use crate::toolkit::qt::cache::Cache;
use crate::toolkit::qt::quick::is_item;

/// The distance between hit tests, which is less than half the height of any entry.
const PROBE_STEP: i32 = 6;
const MAX_PROBES: usize = 400;
/// More than the height of a separator plus what the probes miss on both sides of it.
const MIN_GAP: i32 = 22;

/// Limits on the traversal of a menu bar: the number of levels, and of objects in one level.
const MAX_DEPTH: usize = 12;
const MAX_WIDTH: usize = 5000;

fn children_of(session: &mut Session, keys: &[Key]) -> Result<Vec<Key>> {
    let replies = session.query_each(keys, |key| Call::on(key, ACCESSIBLE, "GetChildren"))?;
    Ok(replies.iter().flat_map(Reply::keys).take(MAX_WIDTH).collect())
}

/// Lists the contents of each menu bar once, so that Qt binds the actions to those menus. They last
/// as long as their window, whereas a context menu is destroyed when it closes.
pub(super) fn claim_actions_for_menu_bars(session: &mut Session) -> Result<()> {
    let windows = children_of(session, &[ROOT.into()])?;
    let parts = children_of(session, &windows)?;
    let roles = session.query_each(&parts, |key| Call::on(key, ACCESSIBLE, "GetRole"))?;
    let bars = parts.into_iter().zip(roles).filter(|(_, reply)| reply.role() == Native::MenuBar);
    let claimed = &mut session.app.caches.get::<Cache>().claimed_menu_bars;
    let mut level: Vec<_> =
        bars.map(|(bar, _)| bar).filter(|bar| claimed.insert(bar.clone())).collect();
    for _ in 0..MAX_DEPTH {
        level = children_of(session, &level)?;
    }
    Ok(())
}

/// Finds an entry's submenu that a button has opened on its own. The tree lists it only under that
/// entry, which is in a closed menu. `others` are the menus that belong to no entry.
pub(super) fn detached_submenu(session: &mut Session, others: &[Key]) -> Result<Option<Key>> {
    let submenus = std::mem::take(&mut session.app.peer.history.lock().open_submenus);
    let open = filter_showing(session, &submenus)?;
    session.app.peer.history.lock().open_submenus.clone_from(&open);
    let Some(outermost) = open.into_iter().next() else { return Ok(None) };
    let entry = session.query_one(Call::get(&outermost, ACCESSIBLE, "Parent"))?.key();
    let openers: Vec<_> = others.iter().cloned().chain(entry).collect();
    Ok(filter_showing(session, &openers)?.is_empty().then_some(outermost))
}

fn filter_showing(session: &mut Session, keys: &[Key]) -> Result<Vec<Key>> {
    let replies = session.query_each(keys, |key| Call::on(key, ACCESSIBLE, "GetState"))?;
    let shows = |reply: &Reply| NativeStates::of(reply).is_some_and(|all| all.has(State::Showing));
    Ok(keys
        .iter()
        .zip(&replies)
        .filter(|(_, reply)| shows(reply))
        .map(|(key, _)| key.clone())
        .collect())
}

/// Corrects the entries of the open menus that hold nodes of `level`.
pub(super) fn place_shared_entries(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let is_entry = |&&index: &&usize| walk.nodes[index].element.role.is_menu_item();
    let mut menus: Vec<_> =
        level.iter().filter(is_entry).filter_map(|&index| walk.nodes[index].parent).collect();
    menus.dedup();
    menus.retain(|&index| {
        let menu = &walk.nodes[index];
        let is_open = !menu.element.is(States::HIDDEN)
            && walk.ancestors(index).all(|ancestor| !ancestor.element.is(States::HIDDEN));
        menu.native_role() == Native::PopupMenu && !menu.element.has(Traits::WEB) && is_open
    });
    for menu in menus {
        if is_item(walk.session, &walk.nodes[menu].key().clone())? {
            continue;
        }
        let mut entries = walk.nodes[menu].children.clone();
        entries.retain(|&index| walk.nodes[index].element.role.is_menu_item());
        walk.measure(entries.iter().copied().chain([menu]))?;
        let Some(whole) = walk.nodes[menu].element.bounds else { continue };
        entries.retain(|&index| {
            let entry = &walk.nodes[index].element;
            entry.is(States::HIDDEN)
                || !entry.bounds.is_some_and(|bounds| !bounds.is_empty() && whole.encloses(bounds))
        });
        let hit_bounds = if entries.is_empty() {
            HashMap::default()
        } else {
            hit_test_entries(walk, menu, whole)?
        };
        for index in entries {
            let place = hit_bounds.get(walk.nodes[index].key()).copied();
            let entry = &mut walk.nodes[index].element;
            if place.is_some() {
                entry.states -= States::HIDDEN | States::OFFSCREEN;
                entry.bounds = place;
                entry.traits |= Traits::SHARED_ENTRY;
            } else if entry.bounds.is_none_or(Rect::is_empty) {
                entry.states |= States::HIDDEN;
            }
        }
        // An entry that holds widgets, such as a search field and a list, has neither a name nor
        // children.
        let holds_widgets = |&index: &usize| {
            let entry = &walk.nodes[index].element;
            entry.role.is_menu_item() && entry.name.is_empty() && !entry.is(States::HIDDEN)
        };
        if walk.nodes[menu].children.iter().any(holds_widgets) || lacks_entries(walk, menu, whole)?
        {
            walk.nodes[menu].element.unread = Some(Unread::NotExposed);
        }
    }
    Ok(())
}

/// Whether a menu counts more children than it lists, and has a gap large enough for an entry.
fn lacks_entries(walk: &mut Walk, menu: usize, whole: Rect<InWindow>) -> Result<bool> {
    let listed = walk.nodes[menu].children.iter().map(|&index| &walk.nodes[index].element);
    let shown = listed.filter(|entry| entry.role.is_menu_item() && !entry.is(States::HIDDEN));
    let spans = shown.filter_map(|entry| entry.bounds.map(|bounds| (bounds.y, bounds.bottom())));
    let mut spans: Vec<_> =
        spans.chain([(whole.y, whole.y), (whole.bottom(), whole.bottom())]).collect();
    spans.sort_unstable();
    if !spans.windows(2).any(|pair| pair[1].0.saturating_sub(pair[0].1) >= MIN_GAP) {
        return Ok(false);
    }
    let count = walk
        .session
        .query_one(Call::get(walk.nodes[menu].key(), ACCESSIBLE, "ChildCount"))?
        .count();
    Ok(count.is_some_and(|count| count > walk.nodes[menu].children.len()))
}

/// Finds the entries and their bounds by hit-testing down the menu. A hit test uses this menu's own
/// layout, so it is correct for shared entries too.
fn hit_test_entries(
    walk: &mut Walk,
    menu: usize,
    whole: Rect<InWindow>,
) -> Result<HashMap<Key, Rect<InWindow>>> {
    let element = &walk.nodes[menu].element;
    let quirks = walk.session.quirks;
    // A long menu has several columns, each at least this wide.
    let columns = (whole.x + 30..whole.right()).step_by(300);
    let rows = (whole.y..whole.bottom()).step_by(PROBE_STEP as usize);
    let points: Vec<_> =
        columns.flat_map(|x| rows.clone().map(move |y| (x, y))).take(MAX_PROBES).collect();
    let hit = |&(x, y): &(i32, i32)| {
        Call::on(&element.handle.key, COMPONENT, "GetAccessibleAtPoint")
            .with(quirks.point(element, x, y))
    };
    let mut hit_bounds = HashMap::<Key, Rect<InWindow>>::default();
    for (&(x, y), reply) in points.iter().zip(walk.session.query_each(&points, hit)?) {
        let Some(key) = reply.key() else { continue };
        let spot = Rect::new(x - 10, y, 20, 1);
        hit_bounds.entry(key).and_modify(|place| *place = place.union(spot)).or_insert(spot);
    }
    Ok(hit_bounds)
}

/// Moves a shortcut from an entry's name to its description. The name ends in a tab and the
/// shortcut if the app wrote that itself.
pub(super) fn split_shortcut(entry: &mut Element) {
    if let Some((name, keys)) = entry.name.split_once('\t') {
        (entry.name, entry.description) = (name.to_owned(), keys.to_owned());
        entry.loaded |= Fields::DESCRIPTION;
    }
}
