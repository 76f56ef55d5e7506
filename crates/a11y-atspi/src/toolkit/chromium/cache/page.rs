//! Caches the last read of a large page, and brings it up to date for the next read.

use a11y_core::{Element, Result, Traits};
use atspi::{Role as Native, State};
use foldhash::{HashMap, HashSet};

use crate::model::bulk::{Bulk, ObjectInfo, QUERY_COST};
use crate::model::node::Node;
use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::flags::NativeStates;
use crate::protocol::key::Key;
use crate::read::describe::{Properties, describe, fetch_bulk};
use crate::session::context::Session;
use crate::toolkit::chromium::cache::invalidation::{Change, ChangeListener};
use crate::toolkit::chromium::cache::probes::{self, Probe};

/// The cost, in objects of a bulk read, below which a tree is not cached. A new read of such a tree
/// is about as fast.
const MIN_COST_TO_CACHE: usize = 1500;
/// From about this many rows on, asking each row takes less time than one call that lists them.
const MIN_ROWS_TO_CHECK_SINGLY: usize = 3000;
const MAX_UPDATE_ATTEMPTS: usize = 3;
/// An event also invalidates the descendants of its object, if there are at most this many.
const MAX_DESCENDANTS: usize = 200;

/// The last read of an app's windows, and the subscription that reports changes to it.
#[derive(Default)]
pub(crate) struct PageCache {
    /// Whether the last tree was too small to be worth caching.
    was_small: bool,
    /// Whether the bulk read left out most of the page. This happens for any page that loads after
    /// the app's first client has connected.
    is_unlisted: bool,
    listener: Option<ChangeListener>,
    /// The cached objects, and those of them that must be probed on the next read.
    cached: Option<(Bulk, Vec<(Key, Probe)>)>,
    /// The objects that the current read has probed, if it started from the cache.
    probed: Option<HashSet<Key>>,
}

impl PageCache {
    pub(crate) fn discard(&mut self) {
        self.cached = None;
    }
}

/// Returns the objects that a walk starts from: the cached ones brought up to date, or else a new
/// bulk read.
pub(crate) fn load(session: &mut Session) -> Result<Bulk> {
    let cache = session.app.caches.get::<PageCache>();
    let cached = cache.cached.take();
    let peer = &session.app.peer;
    let changes_so_far =
        cache.listener.as_mut().and_then(|listener| listener.take(session.deadline));
    if changes_so_far.is_none() {
        let start = || ChangeListener::start(peer, session.deadline).ok();
        cache.listener = (!cache.was_small).then(start).flatten();
    }
    cache.probed = None;
    if let Some(((mut bulk, probes), changes)) = cached.zip(changes_so_far)
        && update(session, &mut bulk, &probes, changes)?
    {
        session.app.caches.get::<PageCache>().probed =
            Some(probes.into_iter().map(|(key, _)| key).collect());
        return Ok(bulk);
    }
    fetch_bulk(session)
}

/// Brings the cached objects up to date, and returns whether that was possible.
fn update(
    session: &mut Session,
    bulk: &mut Bulk,
    probes: &[(Key, Probe)],
    mut changes: Vec<Change>,
) -> Result<bool> {
    for _ in 0..MAX_UPDATE_ATTEMPTS {
        if !invalidate(bulk, &changes) {
            break;
        }
        if run_probes(session, bulk, probes)? {
            return Ok(true);
        }
        // The page may have changed while it was probed, in which case events say where.
        let listener = &mut session.app.caches.get::<PageCache>().listener;
        match listener.as_mut().and_then(|listener| listener.take(session.deadline)) {
            Some(later) if later.is_empty() => break,
            Some(later) => changes = later,
            None => {
                *listener = None;
                break;
            }
        }
    }
    Ok(false)
}

/// Removes the changed objects, so that the walk queries them again. Returns false if the whole
/// page is invalid.
fn invalidate(bulk: &mut Bulk, changes: &[Change]) -> bool {
    let mut stale = Vec::new();
    for change in changes {
        match change {
            Change::Page => return false,
            Change::Branch(key) => {
                stale.extend(bulk.subtree(key, usize::MAX));
                // No event names the old ancestors of a moved subtree, whose names may have come
                // from it.
                stale.extend(bulk.ancestors(key, probes::MIN_LONG_LIST_ROWS).cloned());
            }
            Change::Object(key) => {
                let parts = bulk.subtree(key, MAX_DESCENDANTS + 1);
                if parts.len() > MAX_DESCENDANTS {
                    stale.extend(bulk.leaves_of(key).chain([key]).cloned())
                } else {
                    stale.extend(parts)
                }
            }
        }
        if stale.len() > bulk.len() {
            return false;
        }
    }
    stale.iter().for_each(|key| bulk.remove(key));
    true
}

/// Whether an object's children must be listed again. Chromium may not report a node that moves
/// from one plain container to another.
fn may_have_children(old: &ObjectInfo) -> bool {
    let is_text = old.role == Native::Static as u32;
    old.children.as_ref().is_some_and(|children| !(is_text && children.is_empty()))
}

/// Asks each row for its place. Chromium takes quadratic time to list the rows.
fn has_same_indexes(session: &mut Session, list: &Key, rows: &[Key]) -> Result<bool> {
    if session.query_one(Call::get(list, ACCESSIBLE, "ChildCount"))?.count() != Some(rows.len()) {
        return Ok(false);
    }
    let indexes = session.query_each(rows, |row| Call::on(row, ACCESSIBLE, "GetIndexInParent"))?;
    Ok(indexes.iter().zip(0..).all(|(now, index)| now.get::<i32>() == Some(index)))
}

fn has_same_parent(session: &mut Session, list: &Key, rows: &[Key]) -> Result<bool> {
    let parents = session.query_each(rows, |row| Call::get(row, ACCESSIBLE, "Parent"))?;
    Ok(parents.iter().all(|parent| parent.key().as_ref() == Some(list)))
}

/// Refreshes the probed objects, and returns whether the rest of the cache is still usable. It is
/// not if the page has scrolled so far that any row may be in view, or if children have been
/// reordered, since that may have happened in every row. `bulk` is then left as it was.
fn run_probes(session: &mut Session, bulk: &mut Bulk, probes: &[(Key, Probe)]) -> Result<bool> {
    // Except for the first few, a row can keep its index in another parent only if that is a long
    // list too.
    let has_several_lists =
        probes.iter().filter(|(_, probe)| *probe == Probe::LongList).count() > 1;
    let probes: Vec<_> = probes.iter().filter(|(key, _)| bulk.get(key).is_some()).collect();
    let mut unchanged_lists = Vec::new();
    for (key, _) in probes.iter().filter(|(_, probe)| *probe == Probe::LongList) {
        let rows = bulk.get(key).and_then(|list| list.children.as_deref()).unwrap_or_default();
        if rows.len() < MIN_ROWS_TO_CHECK_SINGLY {
            continue;
        }
        let movable = if has_several_lists { rows } else { &rows[..probes::MIN_LONG_LIST_ROWS] };
        if has_same_indexes(session, key, rows)? && has_same_parent(session, key, movable)? {
            unchanged_lists.push(key);
        }
    }
    let properties = |key: &Key, probe: Probe| {
        let mut properties = Properties::empty();
        let lists_children =
            bulk.get(key).is_some_and(may_have_children) && !unchanged_lists.contains(&key);
        properties.set(Properties::NAME, probe == Probe::Control);
        properties.set(Properties::CHILDREN, lists_children);
        properties
    };
    let infos =
        describe(session, probes.iter().map(|(key, probe)| (key, properties(key, *probe))))?;
    let mut scrolled = 0;
    for ((key, probe), now) in probes.iter().zip(&infos) {
        let Some(old) = bulk.get(key) else { continue };
        let is_reordered = now.children.is_some() && now.children != old.children;
        if is_reordered && matches!(probe, Probe::Row | Probe::States) {
            return Ok(false);
        }
        if old.states.has(State::Showing) != now.states.has(State::Showing) {
            scrolled += match probe {
                Probe::LongList => probes::MARGIN,
                Probe::Row => 1,
                Probe::Control | Probe::States => 0,
            };
        }
    }
    if scrolled >= probes::MARGIN {
        return Ok(false);
    }
    for ((key, probe), now) in probes.into_iter().zip(infos) {
        let Some(old) = bulk.get_mut(key) else { continue };
        old.states = now.states;
        old.children = now.children.or(old.children.take());
        if *probe == Probe::Control {
            old.name = now.name;
            old.description = None;
            old.reuse = Traits::empty();
        }
    }
    Ok(true)
}

/// Caches the nodes of a walk, which no quirk may have changed yet. Returns false if the walk
/// relied on stale data and must be repeated. `queried` is how many nodes were described
/// individually.
pub(crate) fn store(session: &mut Session, nodes: &[Node], queried: usize) -> Result<bool> {
    let cache = session.app.caches.get::<PageCache>();
    let probed = cache.probed.take();
    let probes = probes::choose(nodes);
    if probed.is_none() {
        cache.is_unlisted = queried > nodes.len() / 2;
    }
    let cost_of_each = if cache.is_unlisted { QUERY_COST } else { 1 };
    cache.was_small = nodes.len() * cost_of_each < MIN_COST_TO_CACHE;
    if let Some(probed) = probed {
        // Check the rows that have come close to the view since the probes were chosen.
        let is_unchecked =
            |node: &&Node| node.element.has(Traits::CACHED) && !probed.contains(node.key());
        let unchecked: Vec<_> =
            probes.iter().map(|&(index, _)| &nodes[index]).filter(is_unchecked).collect();
        let get_state = |key: &Key| Call::on(key, ACCESSIBLE, "GetState");
        let replies = session.query_each(unchecked.iter().map(|node| node.key()), get_state)?;
        if unchecked
            .iter()
            .zip(&replies)
            .any(|(node, now)| NativeStates::of(now) != Some(node.states))
        {
            return Ok(false);
        }
    }
    // A page that is loading does not report the nodes that it adds.
    let is_loading =
        |node: &Node| node.native_role() == Native::DocumentWeb && node.has(State::Busy);
    let cache = session.app.caches.get::<PageCache>();
    if cache.was_small {
        cache.listener = None;
    } else if cache.listener.is_some()
        && (cache.is_unlisted || probes.len() < nodes.len() / 2)
        && !nodes.iter().any(is_loading)
    {
        let probes = probes.into_iter().map(|(index, probe)| (nodes[index].key().clone(), probe));
        cache.cached = Some((Bulk::from_nodes(nodes), probes.collect()));
    }
    Ok(true)
}

/// Whether `elements` still match the cache. If they do not, the cache is discarded.
pub(crate) fn revalidate(session: &mut Session, elements: &[&Element]) -> Result<bool> {
    let Some((bulk, probes)) = session.app.caches.get::<PageCache>().cached.take() else {
        return Ok(false);
    };
    let mut cached = HashMap::default();
    for element in elements {
        let key = &element.handle.key;
        let is_item = element.role.is_item();
        for part in bulk.subtree(key, if is_item { MAX_DESCENDANTS } else { 1 }) {
            let Some(old) = bulk.get(&part) else { continue };
            let (_, properties) = cached.entry(part).or_insert((old, Properties::NAME));
            // A text node cannot be given another role.
            properties.set(Properties::ROLE, old.role != Native::Static as u32);
            if is_item && may_have_children(old) {
                *properties |= Properties::CHILDREN;
            }
        }
    }
    let infos = describe(session, cached.iter().map(|(key, (_, properties))| (key, *properties)))?;
    let is_same = cached.values().zip(&infos).all(|((old, properties), now)| {
        (old.states, &old.name) == (now.states, &now.name)
            && (old.role == now.role || !properties.contains(Properties::ROLE))
            && (now.children.is_none() || now.children == old.children)
    });
    drop(cached);
    session.app.caches.get::<PageCache>().cached = is_same.then_some((bulk, probes));
    Ok(is_same)
}
