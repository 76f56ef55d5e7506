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
use crate::questions::{Facts, describe};
use news::{Change, News};
use probes::Probe;

/// In objects of a bulk read. A tree that costs less is read afresh about as fast.
const LEAST_COST: usize = 1500;
/// An event may stand for changes to the parts of its object, if it has no more than these.
const MAX_PARTS: usize = 200;

/// What a link has from its last read.
#[derive(Default)]
pub(crate) struct Keeper {
    was_small: bool,
    /// The bulk read left out most of the page, as it does any that loads after the app's first client came.
    is_unlisted: bool,
    news: Option<News>,
    kept: Option<(Bulk, Vec<(Key, Probe)>)>,
    /// What this read has asked about, if it began from the last one.
    probed: Option<HashSet<Key>>,
}

impl Keeper {
    pub(crate) fn discard(&mut self) {
        self.kept = None;
    }
}

/// What a walk starts from: the last read brought up to date, or else a bulk read.
pub(crate) fn bulk(session: &mut Session) -> Result<Bulk> {
    let keeper = &mut session.link.caches.chromium.snapshot;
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
        session.link.caches.chromium.snapshot.probed =
            Some(probes.into_iter().map(|(key, _)| key).collect());
        return Ok(bulk);
    }
    Bulk::fetch(session)
}

/// Takes out what has changed, which the walk then asks about. False if that is a whole page.
fn forget(bulk: &mut Bulk, changes: &[Change]) -> bool {
    let mut stale = Vec::new();
    for change in changes {
        match change {
            Change::Page => return false,
            Change::Branch(key) => {
                stale.extend(bulk.branch(key, usize::MAX));
                // Nothing is said of where it has moved from, which may have been named after it.
                stale.extend(bulk.around(key, probes::SHORTEST_RUN).cloned());
            }
            Change::Object(key) => {
                let parts = bulk.branch(key, MAX_PARTS + 1);
                match parts.len() > MAX_PARTS {
                    true => stale.extend(bulk.leaves_of(key).chain([key]).cloned()),
                    false => stale.extend(parts),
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

/// Nothing may be reported of a part that moves from one plain box to another.
fn may_hold(old: &Described) -> bool {
    let is_text = old.role == Native::Static as u32;
    old.children.as_ref().is_some_and(|own| !(is_text && own.is_empty()))
}

/// False if so much has scrolled that any row may be in view, or if parts have changed places, as
/// they then may have in every row.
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

/// Keeps a walk for the next read, before any quirk has touched it. False if it cannot be trusted.
/// `asked` is how many of its nodes were described one by one.
pub(crate) fn keep(session: &mut Session, nodes: &[Node], asked: usize) -> Result<bool> {
    let keeper = &mut session.link.caches.chromium.snapshot;
    let (probed, probes) = (keeper.probed.take(), probes::choose(nodes));
    if probed.is_none() {
        keeper.is_unlisted = asked > nodes.len() / 2;
    }
    let cost_of_each = if keeper.is_unlisted { COST_OF_ASKING } else { 1 };
    keeper.was_small = nodes.len() * cost_of_each < LEAST_COST;
    if let Some(probed) = probed {
        // The rows that are now beside those in view.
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
    // A page that is loading does not report what it adds.
    let is_loading = |node: &Node| node.native() == Native::DocumentWeb && node.has(State::Busy);
    let keeper = &mut session.link.caches.chromium.snapshot;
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

/// Whether these are as they were remembered. If not, the next read is a fresh one.
pub(crate) fn confirm(session: &mut Session, elements: &[&Element]) -> Result<bool> {
    let Some((bulk, probes)) = session.link.caches.chromium.snapshot.kept.take() else {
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
    session.link.caches.chromium.snapshot.kept = is_same.then_some((bulk, probes));
    Ok(is_same)
}
