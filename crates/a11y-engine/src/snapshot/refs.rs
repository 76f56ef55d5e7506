//! Refs. One stays with its element, follows it only to a sole and certain equivalent, and is never
//! given to another.

use std::sync::Arc;

use a11y_core::backend::App;
use a11y_core::identity::Identity;
use a11y_core::text::quote_short;
use a11y_core::{Code, Element, Error, Handle, NodeId, Result, Role};
use foldhash::HashMap;

use crate::Call;
use crate::command::target::Ref;
use crate::query::scope::Scope;
use crate::runtime::ids::{IdAllocator, Series};
use crate::snapshot::read::Snapshot;

/// Past this many, the half that was used longest ago goes stale.
pub(crate) const MAX_REFS: usize = 20_000;

struct Entry {
    scope: Scope,
    handle: Handle,
    role: Role,
    name: String,
    /// None for a window, which is known by its handle alone.
    identity: Option<Identity>,
    /// Nothing else was like it when it was last seen.
    sole: bool,
    /// The large table or list that it is in, and its row there.
    item: Option<(Handle, usize)>,
    used: u64,
}

pub(crate) struct Refs {
    entries: HashMap<Ref, Entry>,
    /// The ref that each handle stands for now.
    bound: HashMap<Handle, Ref>,
    numbers: Arc<IdAllocator>,
    clock: u64,
}

impl Entry {
    fn new(app: &App, window: &Handle, element: &Element) -> Self {
        let scope = Scope { app: app.clone(), window: Some(window.clone()) };
        let (handle, role) = (element.handle.clone(), element.role);
        let name = a11y_core::text::clip(&element.name, 100).to_owned();
        Self { scope, handle, role, name, identity: None, sole: false, item: None, used: 0 }
    }

    fn see(&mut self, snapshot: &Snapshot, id: NodeId) {
        let tree = &snapshot.view.tree;
        self.handle = tree[id].handle.clone();
        self.identity = tree.parent(id).map(|_| snapshot.identities[id].clone());
        self.sole = snapshot.is_sole(id);
        self.item = (tree.ancestors(id))
            .find_map(|row| Some((tree[tree.parent(row)?].handle.clone(), tree[row].position?)));
    }
}

impl Refs {
    pub(crate) fn new(numbers: Arc<IdAllocator>) -> Self {
        Self { entries: HashMap::default(), bound: HashMap::default(), numbers, clock: 0 }
    }

    pub(crate) fn of_window(&mut self, app: &App, window: &Element) -> Ref {
        self.existing(&window.handle)
            .unwrap_or_else(|| self.add(Entry::new(app, &window.handle, window), true))
    }

    pub(crate) fn of_element(&mut self, snapshot: &Snapshot, id: NodeId) -> Ref {
        let tree = &snapshot.view.tree;
        let window = &tree[tree.root_of(id)].handle;
        let known = self.existing(&tree[id].handle);
        // An element can move to another window, and a window that is shown again can be a new object.
        let is_there = |reference: &Ref| {
            let entry = self.entries.get(reference);
            entry.is_some_and(|entry| entry.scope.window.as_ref() == Some(window))
        };
        known.filter(is_there).unwrap_or_else(|| {
            let mut entry = Entry::new(&snapshot.scope.app, window, &tree[id]);
            entry.see(snapshot, id);
            self.add(entry, tree.parent(id).is_none())
        })
    }

    /// The ref of an element of an earlier look, unless it has passed to another since.
    pub(crate) fn last_ref_of(&self, snapshot: &Snapshot, id: NodeId) -> Option<Ref> {
        let reference = self.bound.get(&snapshot.view.tree[id].handle)?;
        let identity = self.entries.get(reference)?.identity.as_ref();
        identity.is_none_or(|now| snapshot.identities[id].is_still(now)).then_some(*reference)
    }

    fn existing(&mut self, handle: &Handle) -> Option<Ref> {
        let reference = *self.bound.get(handle)?;
        self.clock += 1;
        self.entries.get_mut(&reference)?.used = self.clock;
        Some(reference)
    }

    fn add(&mut self, mut entry: Entry, is_window: bool) -> Ref {
        if self.entries.len() >= MAX_REFS {
            let mut uses: Vec<_> = self.entries.values().map(|entry| entry.used).collect();
            let oldest_kept = *uses.select_nth_unstable(MAX_REFS / 2).1;
            self.entries.retain(|_, entry| entry.used >= oldest_kept);
            self.bound.retain(|_, reference| self.entries.contains_key(reference));
        }
        let number = self.numbers.next(if is_window { Series::Window } else { Series::Element });
        self.clock += 1;
        entry.used = self.clock;
        let reference = Ref { is_window, number };
        self.bound.insert(entry.handle.clone(), reference);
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

    /// The row that must be read for the ref's element to be seen.
    pub(crate) fn item(&self, reference: Ref) -> Option<(Handle, usize)> {
        self.entries.get(&reference)?.item.clone()
    }

    /// The ref's element, or why it is stale and the elements that are like it.
    pub(crate) fn resolve(
        &self,
        reference: Ref,
        snapshot: &Snapshot,
    ) -> Result<NodeId, (Error, Vec<NodeId>)> {
        let (entry, tree) =
            (self.entry(reference).map_err(|error| (error, Vec::new()))?, &snapshot.view.tree);
        let still_bound = self.bound.get(&entry.handle) == Some(&reference);
        let found = tree.find_handle(&entry.handle);
        found.filter(|_| still_bound).ok_or_else(|| {
            let fate =
                if found.is_some() { "now shows something else" } else { "is gone or hidden" };
            let name = if entry.name.is_empty() {
                String::new()
            } else {
                format!(" {}", quote_short(&entry.name))
            };
            let error = Error::new(
                Code::Stale,
                format!("{reference} was {}{name}, which {fate}", entry.role),
            );
            let is_like = |&id: &NodeId| tree[id].role == entry.role && tree[id].name == entry.name;
            (error, snapshot.view.in_scope().filter(is_like).take(3).collect())
        })
    }

    /// Brings the refs of the windows in `look` up to date. Returns those that have lost their
    /// element and have one possible heir, and whether the old handle may still be alive.
    fn refresh(&mut self, snapshot: &Snapshot) -> Vec<(Ref, NodeId, Option<Handle>)> {
        let tree = &snapshot.view.tree;
        let windows: Vec<_> = tree.roots().map(|root| &tree[root].handle).collect();
        let in_look =
            |entry: &Entry| entry.scope.window.as_ref().is_some_and(|w| windows.contains(&w));
        let mut entries =
            self.entries.iter_mut().filter(|(_, e)| e.identity.is_some() && in_look(e)).peekable();
        if entries.peek().is_none() {
            return Vec::new();
        }
        let ids: HashMap<_, _> = tree.ids().map(|id| (&tree[id].handle, id)).collect();
        let mut orphans = Vec::new();
        for (&reference, entry) in entries {
            let is_bound = self.bound.get(&entry.handle) == Some(&reference);
            let found = ids.get(&entry.handle).copied().filter(|_| is_bound);
            match found.zip(entry.identity.as_ref()) {
                Some((id, identity)) if identity.is_still(&snapshot.identities[id]) => {
                    entry.see(snapshot, id)
                }
                Some(_) => {
                    self.bound.remove(&entry.handle);
                    orphans.extend(entry.sole.then_some((reference, None)));
                }
                None => orphans.extend(
                    entry.sole.then(|| (reference, is_bound.then(|| entry.handle.clone()))),
                ),
            }
        }
        if orphans.is_empty() {
            return Vec::new();
        }
        let mut by_place = HashMap::<u64, Vec<NodeId>>::default();
        tree.ids()
            .for_each(|id| by_place.entry(snapshot.identities[id].place()).or_default().push(id));
        orphans.sort_by_key(|(reference, _)| std::cmp::Reverse(reference.number));
        let with_heir = |(reference, handle)| {
            let identity = self.entries.get(&reference)?.identity.as_ref()?;
            let alike = by_place.get(&identity.place())?.iter();
            let mut heirs = alike.filter(|&&id| identity.is_rebuilt_as(&snapshot.identities[id]));
            let (&heir, None) = (heirs.next()?, heirs.next()) else { return None };
            (!self.bound.contains_key(&tree[heir].handle)).then_some((reference, heir, handle))
        };
        orphans.into_iter().filter_map(with_heir).collect()
    }

    fn inherit(&mut self, reference: Ref, snapshot: &Snapshot, heir: NodeId) {
        let handle = &snapshot.view.tree[heir].handle;
        let Some(entry) = self.entries.get_mut(&reference) else { return };
        if !self.bound.contains_key(handle) {
            if self.bound.get(&entry.handle) == Some(&reference) {
                self.bound.remove(&entry.handle);
            }
            entry.see(snapshot, heir);
            self.bound.insert(handle.clone(), reference);
        }
    }
}

impl Call<'_> {
    pub(crate) fn rebind_refs(&self, snapshot: &Snapshot) -> Result<()> {
        let orphans = self.engine.refs.lock().refresh(snapshot);
        // An element that is only hidden, as on another page of a wizard, has no heir.
        let unseen: Vec<_> = orphans.iter().filter_map(|(_, _, handle)| handle.as_ref()).collect();
        let mut alive = self.accessibility().exist(&unseen, &self.deadline)?.into_iter();
        let mut refs = self.engine.refs.lock();
        for (reference, heir, handle) in &orphans {
            if handle.is_none() || alive.next() == Some(false) {
                refs.inherit(*reference, snapshot, *heir);
            }
        }
        Ok(())
    }
}
