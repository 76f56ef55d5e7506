//! Reading a large page again at the cost of what changed. Only Chromium reports faithfully enough.
//!
//! It reports what comes, goes and is renamed in a page that has loaded. It does not report every
//! state, or all that its own controls do, so [`probes`] says what to ask about each time. Anything
//! unforeseen ends in a fresh read.

mod news;
mod probes;

use a11y_core::{Element, Result, Traits};
use atspi::{Role as Native, State};
use foldhash::{HashMap, HashSet};

use crate::bulk::{Bulk, COST_OF_ASKING, Described};
use crate::call::{ACCESSIBLE, Call, Key};
use crate::link::Session;
use crate::node::{NativeStates, Node};
use crate::questions::{Facts, describe, fetch_bulk};
use news::{Change, News};
use probes::Probe;

/// The cost, in objects of a bulk read, below which a tree is not cached. A new read of such a tree
/// is about as fast.
const LEAST_COST: usize = 1500;
/// An event also invalidates the descendants of its object, if there are at most this many.
const MAX_PARTS: usize = 200;

/// The last read of an app's windows, and the subscription that reports changes to it.
#[derive(Default)]
pub(crate) struct Keeper {
    /// Whether the last tree was too small to be worth caching.
    was_small: bool,
    /// Whether the bulk read left out most of the page. This happens for any page that loads after
    /// the app's first client has connected.
    is_unlisted: bool,
    news: Option<News>,
    /// The cached objects, and those of them that must be probed on the next read.
    kept: Option<(Bulk, Vec<(Key, Probe)>)>,
    /// The objects that the current read has probed, if it started from the cache.
    probed: Option<HashSet<Key>>,
}

impl Keeper {
    pub(crate) fn discard(&mut self) {
        self.kept = None;
    }
}

/// Returns the objects that a walk starts from: the cached ones brought up to date, or else a new
/// bulk read.
pub(crate) fn bulk(session: &mut Session) -> Result<Bulk> {
    let keeper = session.link.caches.get::<Keeper>();
    let (kept, peer) = (keeper.kept.take(), &session.link.peer);
    let heard = keeper.news.as_mut().and_then(|news| news.take(session.deadline));
    if heard.is_none() {
        let start = || News::start(peer, session.deadline).ok();
        keeper.news = (!keeper.was_small).then(start).flatten();
    }
    keeper.probed = None;
    if let Some(((mut bulk, probes), changes)) = kept.zip(heard)
        && forget(&mut bulk, &changes)
        && probe(session, &mut bulk, &probes)?
    {
        session.link.caches.get::<Keeper>().probed =
            Some(probes.into_iter().map(|(key, _)| key).collect());
        return Ok(bulk);
    }
    fetch_bulk(session)
}

/// Removes the changed objects, so that the walk queries them again. Returns false if the whole
/// page is invalid.
fn forget(bulk: &mut Bulk, changes: &[Change]) -> bool {
    let mut stale = Vec::new();
    for change in changes {
        match change {
            Change::Page => return false,
            Change::Branch(key) => {
                stale.extend(bulk.branch(key, usize::MAX));
                // No event names the old ancestors of a moved subtree, whose names may have come
                // from it.
                stale.extend(bulk.around(key, probes::SHORTEST_RUN).cloned());
            }
            Change::Object(key) => {
                let parts = bulk.branch(key, MAX_PARTS + 1);
                if parts.len() > MAX_PARTS {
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
fn may_hold(old: &Described) -> bool {
    let is_text = old.role == Native::Static as u32;
    old.children.as_ref().is_some_and(|own| !(is_text && own.is_empty()))
}

/// Refreshes the probed objects, and returns whether the rest of the cache is still usable. It is
/// not if the page has scrolled so far that any row may be in view, or if children have been
/// reordered, since that may have happened in every row.
fn probe(session: &mut Session, bulk: &mut Bulk, probes: &[(Key, Probe)]) -> Result<bool> {
    let probes: Vec<_> = probes.iter().filter(|(key, _)| bulk.get(key).is_some()).collect();
    let facts = |key: &Key, probe: Probe| {
        let mut facts = Facts::empty();
        facts.set(Facts::NAME, probe == Probe::Control);
        facts.set(Facts::CHILDREN, bulk.get(key).is_some_and(may_hold));
        facts
    };
    let answers = describe(session, probes.iter().map(|(key, probe)| (key, facts(key, *probe))))?;
    let mut scrolled = 0;
    for ((key, probe), now) in probes.into_iter().zip(answers) {
        let Some(old) = bulk.get_mut(key) else { continue };
        let is_reordered = now.children.is_some() && now.children != old.children;
        if is_reordered && matches!(probe, Probe::Item | Probe::States) {
            return Ok(false);
        }
        if old.states.has(State::Showing) != now.states.has(State::Showing) {
            scrolled += match probe {
                Probe::Run => probes::MARGIN,
                Probe::Item => 1,
                Probe::Control | Probe::States => 0,
            };
        }
        (old.states, old.children) = (now.states, now.children.or(old.children.take()));
        if *probe == Probe::Control {
            (old.name, old.description, old.is_remembered) = (now.name, None, false);
        }
    }
    Ok(scrolled < probes::MARGIN)
}

/// Caches the nodes of a walk, which no quirk may have changed yet. Returns false if the walk
/// relied on stale data and must be repeated. `queried` is how many nodes were described
/// individually.
pub(crate) fn keep(session: &mut Session, nodes: &[Node], asked: usize) -> Result<bool> {
    let keeper = session.link.caches.get::<Keeper>();
    let (probed, probes) = (keeper.probed.take(), probes::choose(nodes));
    if probed.is_none() {
        keeper.is_unlisted = asked > nodes.len() / 2;
    }
    let cost_of_each = if keeper.is_unlisted { COST_OF_ASKING } else { 1 };
    keeper.was_small = nodes.len() * cost_of_each < LEAST_COST;
    if let Some(probed) = probed {
        // Check the rows that have come close to the view since the probes were chosen.
        let is_unchecked =
            |node: &&Node| node.element.has(Traits::CACHED) && !probed.contains(node.key());
        let unchecked: Vec<_> =
            probes.iter().map(|&(at, _)| &nodes[at]).filter(is_unchecked).collect();
        let ask = |key: &Key| Call::on(key, ACCESSIBLE, "GetState");
        let replies = session.ask_each(unchecked.iter().map(|node| node.key()), ask)?;
        if unchecked
            .iter()
            .zip(&replies)
            .any(|(node, now)| NativeStates::of(now) != Some(node.states))
        {
            return Ok(false);
        }
    }
    // A page that is loading does not report the nodes that it adds.
    let is_loading = |node: &Node| node.native() == Native::DocumentWeb && node.has(State::Busy);
    let keeper = session.link.caches.get::<Keeper>();
    if keeper.was_small {
        keeper.news = None;
    } else if keeper.news.is_some()
        && (keeper.is_unlisted || probes.len() < nodes.len() / 2)
        && !nodes.iter().any(is_loading)
    {
        let probes = probes.into_iter().map(|(at, probe)| (nodes[at].key().clone(), probe));
        keeper.kept = Some((Bulk::remembering(nodes), probes.collect()));
    }
    Ok(true)
}

/// Whether `elements` still match the cache. If they do not, the cache is discarded.
pub(crate) fn confirm(session: &mut Session, elements: &[&Element]) -> Result<bool> {
    let Some((bulk, probes)) = session.link.caches.get::<Keeper>().kept.take() else {
        return Ok(false);
    };
    let mut kept = HashMap::default();
    for element in elements {
        let (key, is_item) = (&element.handle.key, element.role.is_item());
        for part in bulk.branch(key, if is_item { MAX_PARTS } else { 1 }) {
            let Some(old) = bulk.get(&part) else { continue };
            let (_, facts) = kept.entry(part).or_insert((old, Facts::NAME | Facts::ROLE));
            if is_item && may_hold(old) {
                *facts |= Facts::CHILDREN;
            }
        }
    }
    let answers = describe(session, kept.iter().map(|(key, (_, facts))| (key, *facts)))?;
    let is_same = kept.values().zip(&answers).all(|((old, _), now)| {
        (old.role, old.states, &old.name) == (now.role, now.states, &now.name)
            && (now.children.is_none() || now.children == old.children)
    });
    drop(kept);
    session.link.caches.get::<Keeper>().kept = is_same.then_some((bulk, probes));
    Ok(is_same)
}
