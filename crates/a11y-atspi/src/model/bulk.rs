//! The result of a bulk read: `Cache.GetItems`, which describes many objects in one call.
//!
//! The descriptions are current, but the app leaves some objects out. A list of children is
//! therefore trusted only if its length matches the parent's own child count.

use a11y_core::{Fields, Traits};
use atspi::State;
use foldhash::HashMap;
use zbus::Message;
use zbus::zvariant::ObjectPath;

use crate::model::node::Node;
use crate::protocol::flags::{Interfaces, NativeStates};
use crate::protocol::key::{Key, key_of};
use crate::protocol::reply::{Reply, clip_name};

/// Querying one object individually costs as much as this many objects in a bulk read.
pub(crate) const QUERY_COST: usize = 8;

type Reference<'a> = (&'a str, ObjectPath<'a>);

/// One entry of `GetItems`: the object, its app, its parent, its index, its child count, its
/// interfaces, its name, its role, its description and its states.
type Item<'a> = (
    Reference<'a>,
    Reference<'a>,
    Reference<'a>,
    i32,
    i32,
    Interfaces,
    &'a str,
    u32,
    &'a str,
    Vec<u32>,
);

/// What the app has reported about one object.
#[derive(Default)]
pub(crate) struct ObjectInfo {
    pub(crate) parent: Option<Key>,
    pub(crate) index: i32,
    pub(crate) child_count: Option<usize>,
    /// The children, if they were listed with `GetChildren`.
    pub(crate) children: Option<Vec<Key>>,
    pub(crate) interfaces: Interfaces,
    pub(crate) name: String,
    pub(crate) role: u32,
    pub(crate) description: Option<String>,
    pub(crate) states: NativeStates,
    /// `CACHED` or `SKIPPED`, if this information comes from an earlier read.
    pub(crate) reuse: Traits,
}

impl ObjectInfo {
    pub(crate) fn with_role(role: u32) -> Self {
        Self { role, ..Self::default() }
    }

    pub(crate) fn move_to(&mut self, node: &mut Node) {
        node.role_number = self.role;
        node.states = self.states;
        node.interfaces = self.interfaces;
        node.dropped = self.states.has(State::Defunct);
        node.element.traits -= Traits::CACHED | Traits::SKIPPED;
        node.element.traits |= self.reuse;
        node.element.name = clip_name(&std::mem::take(&mut self.name));
        if let Some(description) = self.description.take() {
            node.element.description = description;
            node.element.loaded |= Fields::DESCRIPTION;
        }
    }
}

#[derive(Default)]
pub(crate) struct Bulk {
    objects: HashMap<Key, ObjectInfo>,
    children: HashMap<Key, Vec<Key>>,
    /// If the objects come from an earlier read, how many more of them may be missing before a new
    /// bulk read becomes cheaper.
    pub(crate) miss_budget: Option<usize>,
}

impl Bulk {
    pub(crate) fn of(objects: impl Iterator<Item = (Key, ObjectInfo)>) -> Self {
        Self { objects: objects.collect(), ..Self::default() }
    }

    /// Captures the nodes of a walk, so that the next walk can start from them.
    pub(crate) fn from_nodes(nodes: &[Node]) -> Self {
        let described = |node: &Node| ObjectInfo {
            parent: node.parent.map(|index| nodes[index].key().clone()),
            children: node
                .children_listed
                .then(|| node.children.iter().map(|&index| nodes[index].key().clone()).collect()),
            interfaces: node.interfaces,
            name: node.element.name.clone(),
            description: node
                .element
                .loaded
                .contains(Fields::DESCRIPTION)
                .then(|| node.element.description.clone()),
            states: node.states,
            reuse: Traits::CACHED,
            ..ObjectInfo::with_role(node.role_number)
        };
        let mut bulk = Self::of(nodes.iter().map(|node| (node.key().clone(), described(node))));
        nodes.iter().filter(|node| node.dropped).for_each(|node| bulk.remove(node.key()));
        Self { miss_budget: Some(nodes.len() / QUERY_COST), ..bulk }
    }

    pub(crate) fn len(&self) -> usize {
        self.objects.len()
    }

    pub(crate) fn get(&self, key: &Key) -> Option<&ObjectInfo> {
        self.objects.get(key)
    }

    pub(crate) fn get_mut(&mut self, key: &Key) -> Option<&mut ObjectInfo> {
        self.objects.get_mut(key)
    }

    pub(crate) fn remove(&mut self, key: &Key) {
        self.objects.remove(key);
    }

    fn cached_children(&self, key: &Key) -> &[Key] {
        self.get(key).and_then(|found| found.children.as_deref()).unwrap_or_default()
    }

    /// `key` and its cached descendants. The search stops once it has found at least `limit`.
    pub(crate) fn subtree(&self, key: &Key, limit: usize) -> Vec<Key> {
        let mut keys = vec![key.clone()];
        let mut next = 0;
        while let Some(ancestor) = keys.get(next).filter(|_| keys.len() < limit) {
            keys.extend_from_slice(self.cached_children(ancestor));
            next += 1;
        }
        keys
    }

    /// The cached ancestors of `key`, nearest first, stopping before the first that has `limit` or
    /// more children.
    pub(crate) fn ancestors<'a>(
        &'a self,
        key: &'a Key,
        limit: usize,
    ) -> impl Iterator<Item = &'a Key> {
        let outwards = std::iter::successors(Some(key), |key| self.get(key)?.parent.as_ref());
        outwards.skip(1).take_while(move |ancestor| self.cached_children(ancestor).len() < limit)
    }

    /// The cached children of `key` that have no children themselves.
    pub(crate) fn leaves_of(&self, key: &Key) -> impl Iterator<Item = &Key> {
        self.cached_children(key).iter().filter(|child| self.cached_children(child).is_empty())
    }

    /// Decodes a reply to `GetItems`. An app with no bulk read yields no objects.
    pub(crate) fn from_reply(reply: &Reply) -> Self {
        let mut bulk = Self::default();
        if let Some(body) = reply.success().map(Message::body) {
            let items: Vec<Item> = body.deserialize().unwrap_or_default();
            bulk.objects.reserve(items.len());
            items.into_iter().for_each(|item| bulk.insert(&reply.app, item));
        }
        bulk
    }

    /// Adds the objects that `AddAccessible` signals describe.
    pub(crate) fn add_from_signals(&mut self, app: &str, signals: &[Message]) {
        for body in signals.iter().map(Message::body) {
            if let Ok(item) = body.deserialize() {
                self.insert(app, item);
            }
        }
    }

    fn insert(&mut self, app: &str, item: Item) {
        let (object, _, parent, index, child_count, interfaces, name, role, description, states) =
            item;
        let Some(key) = key_of(app, object.0, &object.1) else { return };
        let parent = key_of(app, parent.0, &parent.1);
        let name = name.into();
        let description = Some(description.into());
        let states = NativeStates::new(&states);
        let described = ObjectInfo {
            parent: parent.clone(),
            index,
            child_count: child_count.try_into().ok(),
            children: None,
            interfaces,
            name,
            role,
            description,
            states,
            reuse: Traits::empty(),
        };
        if let (None, Some(parent)) = (self.objects.insert(key.clone(), described), parent) {
            self.children.entry(parent).or_default().push(key);
        }
    }

    /// Fills in `node`, and returns whether the bulk read has its object.
    pub(crate) fn describe(&mut self, node: &mut Node) -> bool {
        let Some(info) = self.objects.get_mut(node.key()) else { return false };
        info.move_to(node);
        true
    }

    /// The objects that name `key` as their parent, in the order of their indexes.
    pub(crate) fn listed_under(&self, key: &Key) -> Vec<(&Key, &ObjectInfo)> {
        let listed = self.children.get(key).into_iter().flatten();
        let mut found: Vec<_> =
            listed.filter_map(|child| Some((child, self.get(child)?))).collect();
        found.sort_by_key(|(_, child)| child.index);
        found
    }

    /// The children of `key` in order, if all of them are known.
    pub(crate) fn children(&self, key: &Key) -> Option<Vec<Key>> {
        let parent = self.objects.get(key)?;
        let Some(count) = parent.child_count else { return parent.children.clone() };
        let found = self.listed_under(key);
        let in_order = found.iter().zip(0..).all(|((_, child), index)| child.index == index);
        (in_order && found.len() == count)
            .then(|| found.into_iter().map(|(key, _)| key.clone()).collect())
    }
}
