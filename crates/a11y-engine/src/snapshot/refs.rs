//! The table of refs.
//!
//! A ref stays with its element. If the app rebuilds the element, the ref moves to the new one only when
//! that is unique and certain. A ref is never reused for anything else.

use std::cmp::Reverse;
use std::sync::Arc;

use a11y_core::backend::App;
use a11y_core::identity::Identity;
use a11y_core::text::{quote_short, truncate};
use a11y_core::{Code, Element, Error, Handle, NodeId, Result, Role};
use foldhash::HashMap;

use crate::command::ids::Ref;
use crate::runtime::ids::{IdAllocator, Series};
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::window::Scope;

/// Past this many, the half that was used longest ago goes stale.
pub(crate) const MAX_REFS: usize = 20_000;
const MAX_NAME_CHARS: usize = 100;
const MAX_SIMILAR: usize = 3;

struct Entry {
    scope: Scope,
    handle: Handle,
    role: Role,
    name: String,
    /// None for a window, which is known by its handle alone.
    identity: Option<Identity>,
    /// Whether nothing else was like it when it was last seen.
    is_unique: bool,
    /// The large table or list that it is in, and its row there.
    row: Option<(Handle, usize)>,
    last_use: u64,
}

impl Entry {
    fn new(scope: Scope, element: &Element) -> Self {
        Self {
            scope,
            handle: element.handle.clone(),
            role: element.role,
            name: truncate(&element.name, MAX_NAME_CHARS).to_owned(),
            identity: None,
            is_unique: false,
            row: None,
            last_use: 0,
        }
    }

    fn update(&mut self, node: Node) {
        self.handle = node.handle.clone();
        self.identity = node.parent().map(|_| node.snapshot().identities[node.index()].clone());
        self.is_unique = node.is_unique();
        self.row =
            node.ancestors().find_map(|row| Some((row.parent()?.handle.clone(), row.position?)));
    }
}

/// A ref whose element is no longer in the tree, and the one element that may have replaced it.
pub(crate) struct Orphan {
    pub(crate) reference: Ref,
    pub(crate) successor: NodeId,
    /// It is set if the old element may be only hidden.
    pub(crate) old_handle: Option<Handle>,
}

pub(crate) struct StaleRef {
    pub(crate) error: Error,
    /// Elements with the same role and name.
    pub(crate) similar: Vec<NodeId>,
}

pub(crate) struct RefTable {
    entries: HashMap<Ref, Entry>,
    /// The ref that each handle currently has.
    by_handle: HashMap<Handle, Ref>,
    ids: Arc<IdAllocator>,
    uses: u64,
}

impl RefTable {
    pub(crate) fn new(ids: Arc<IdAllocator>) -> Self {
        Self { entries: HashMap::default(), by_handle: HashMap::default(), ids, uses: 0 }
    }

    pub(crate) fn of_window(&mut self, app: &App, window: &Element) -> Ref {
        let known = self.touch(&window.handle);
        known.unwrap_or_else(|| {
            self.insert(Entry::new(Scope::of_window(app, &window.handle), window), Series::Window)
        })
    }

    pub(crate) fn of_node(&mut self, node: Node) -> Ref {
        let window = &node.root().element().handle;
        // An element can move to another window, and a window that is shown again can be a new object.
        if let Some(known) = self.touch(&node.handle)
            && self.entries[&known].scope.window.as_ref() == Some(window)
        {
            return known;
        }
        let mut entry = Entry::new(Scope::of_window(node.snapshot().app(), window), &node);
        entry.update(node);
        self.insert(entry, if node.is_root() { Series::Window } else { Series::Element })
    }

    /// The ref of an element of an earlier snapshot, unless it has since moved to another element.
    pub(crate) fn of_removed(&self, node: Node) -> Option<Ref> {
        let reference = self.by_handle.get(&node.handle)?;
        let current = self.entries.get(reference)?.identity.as_ref();
        current
            .is_none_or(|current| node.snapshot().identities[node.index()].is_same_as(current))
            .then_some(*reference)
    }

    fn touch(&mut self, handle: &Handle) -> Option<Ref> {
        let reference = *self.by_handle.get(handle)?;
        self.uses += 1;
        self.entries.get_mut(&reference)?.last_use = self.uses;
        Some(reference)
    }

    fn insert(&mut self, mut entry: Entry, series: Series) -> Ref {
        if self.entries.len() >= MAX_REFS {
            let mut uses: Vec<_> = self.entries.values().map(|entry| entry.last_use).collect();
            let oldest_kept = *uses.select_nth_unstable(MAX_REFS / 2).1;
            self.entries.retain(|_, entry| entry.last_use >= oldest_kept);
            self.by_handle.retain(|_, reference| self.entries.contains_key(reference));
        }
        let reference =
            Ref { is_window: matches!(series, Series::Window), number: self.ids.next(series) };
        self.uses += 1;
        entry.last_use = self.uses;
        self.by_handle.insert(entry.handle.clone(), reference);
        self.entries.insert(reference, entry);
        reference
    }

    fn entry(&self, reference: Ref) -> Result<&Entry> {
        self.entries.get(&reference).ok_or_else(|| {
            Error::new(Code::Stale, format!("{reference} is not a ref that is in use"))
        })
    }

    pub(crate) fn scope(&self, reference: Ref) -> Result<Scope> {
        Ok(self.entry(reference)?.scope.clone())
    }

    /// The table and the row that must be fetched for the ref's element to be in the tree.
    pub(crate) fn row(&self, reference: Ref) -> Option<(Handle, usize)> {
        self.entries.get(&reference)?.row.clone()
    }

    pub(crate) fn resolve<'s>(
        &self,
        reference: Ref,
        snapshot: &'s Snapshot,
    ) -> Result<Node<'s>, Box<StaleRef>> {
        let entry =
            self.entry(reference).map_err(|error| StaleRef { error, similar: Vec::new() })?;
        let fate = match snapshot.find(&entry.handle) {
            Some(node) if self.by_handle.get(&entry.handle) == Some(&reference) => return Ok(node),
            Some(_) => "now shows something else",
            None => "is gone or hidden",
        };
        let name = if entry.name.is_empty() {
            String::new()
        } else {
            format!(" {}", quote_short(&entry.name))
        };
        let error =
            Error::new(Code::Stale, format!("{reference} was {}{name}, which {fate}", entry.role));
        let similar = snapshot
            .scope_nodes()
            .filter(|node| node.role == entry.role && node.name == entry.name);
        Err(StaleRef { error, similar: similar.take(MAX_SIMILAR).map(Node::index).collect() }
            .into())
    }

    /// Updates the refs of the windows in `snapshot`, and returns those that may be moved to a new element.
    pub(crate) fn update(&mut self, snapshot: &Snapshot) -> Vec<Orphan> {
        let mut lost = self.update_entries(snapshot);
        if lost.is_empty() {
            return Vec::new();
        }
        let mut by_place = HashMap::<u64, Vec<NodeId>>::default();
        for (id, identity) in snapshot.identities.iter().enumerate() {
            by_place.entry(identity.path_hash()).or_default().push(id);
        }
        lost.sort_by_key(|(reference, _)| Reverse(reference.number));
        let with_successor = |(reference, old_handle)| {
            let identity = self.entries.get(&reference)?.identity.as_ref()?;
            let same_place = by_place.get(&identity.path_hash())?.iter();
            let mut candidates =
                same_place.filter(|&&id| identity.is_rebuilt_as(&snapshot.identities[id]));
            let (&successor, None) = (candidates.next()?, candidates.next()) else { return None };
            let is_free = !self.by_handle.contains_key(&snapshot.node(successor).handle);
            is_free.then_some(Orphan { reference, successor, old_handle })
        };
        lost.into_iter().filter_map(with_successor).collect()
    }

    /// Returns the refs that have lost a unique element, each with its handle if that may still be alive.
    fn update_entries(&mut self, snapshot: &Snapshot) -> Vec<(Ref, Option<Handle>)> {
        let windows: Vec<_> = snapshot.roots().map(|root| &root.element().handle).collect();
        let is_covered = |entry: &Entry| {
            entry.identity.is_some()
                && entry.scope.window.as_ref().is_some_and(|window| windows.contains(&window))
        };
        let mut entries = self.entries.iter_mut().filter(|(_, entry)| is_covered(entry)).peekable();
        let mut lost = Vec::new();
        if entries.peek().is_none() {
            return lost;
        }
        let nodes: HashMap<_, _> =
            snapshot.nodes().map(|node| (&node.element().handle, node)).collect();
        for (&reference, entry) in entries {
            let is_bound = self.by_handle.get(&entry.handle) == Some(&reference);
            let found = nodes.get(&entry.handle).copied().filter(|_| is_bound);
            match found.zip(entry.identity.as_ref()) {
                Some((node, identity))
                    if identity.is_same_as(&snapshot.identities[node.index()]) =>
                {
                    entry.update(node)
                }
                Some(_) => {
                    self.by_handle.remove(&entry.handle);
                    if entry.is_unique {
                        lost.push((reference, None));
                    }
                }
                None if entry.is_unique => {
                    lost.push((reference, is_bound.then(|| entry.handle.clone())))
                }
                None => {}
            }
        }
        lost
    }

    /// Moves a ref to the element that has replaced its own, unless that has a ref already.
    pub(crate) fn rebind(&mut self, reference: Ref, successor: Node) {
        let Some(entry) = self.entries.get_mut(&reference) else { return };
        if self.by_handle.contains_key(&successor.handle) {
            return;
        }
        if self.by_handle.get(&entry.handle) == Some(&reference) {
            self.by_handle.remove(&entry.handle);
        }
        entry.update(successor);
        self.by_handle.insert(successor.handle.clone(), reference);
    }
}
