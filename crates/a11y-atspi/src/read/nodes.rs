//! Adds nodes to a walk, navigates between them and measures them.

use a11y_core::backend::FetchOptions;
use a11y_core::{Element, Fields, Result, Role, States, Traits, Unread};
use foldhash::HashSet;

use crate::model::bulk::Bulk;
use crate::model::node::Node;
use crate::protocol::batch::Batch;
use crate::protocol::key::Key;
use crate::protocol::reply::parse_bounds;
use crate::session::context::{Session, Walk};

const MAX_NODES: usize = 100_000;

impl<'a, 's> Walk<'a, 's> {
    pub(crate) fn new(session: &'a mut Session<'s>, options: &'a FetchOptions) -> Self {
        Self {
            session,
            nodes: Vec::new(),
            bulk: Bulk::default(),
            options,
            seen: HashSet::default(),
            queried_count: 0,
            is_subscribed: false,
        }
    }

    /// Adds a node that has yet to be described. Returns `None` if the node is already present or
    /// the tree is too large.
    pub(crate) fn add(&mut self, key: Key, parent: Option<usize>) -> Option<usize> {
        if let Some(parent) = parent.filter(|_| self.nodes.len() >= MAX_NODES) {
            self.nodes[parent].element.unread = Some(Unread::TooLarge);
            return None;
        }
        if !self.seen.insert(key.clone()) {
            return None;
        }
        let index = self.nodes.len();
        let mut element = Element::new(self.session.handle(key), Role::Generic, "");
        if let Some(parent) = parent.map(|parent| &mut self.nodes[parent]) {
            element.origin = parent.element.origin;
            element.traits = parent.element.traits & Traits::WEB;
            parent.children.push(index);
        }
        self.nodes.push(Node::new(element, parent));
        Some(index)
    }

    pub(crate) fn parent(&self, index: usize) -> Option<&Node> {
        self.nodes[index].parent.map(|parent| &self.nodes[parent])
    }

    pub(crate) fn root_of(&self, index: usize) -> usize {
        std::iter::successors(Some(index), |&index| self.nodes[index].parent)
            .last()
            .unwrap_or(index)
    }

    pub(crate) fn is_child_of(&self, index: usize, role: Role) -> bool {
        self.parent(index).is_some_and(|parent| parent.element.role == role)
    }

    /// The ancestors of a node, nearest first.
    pub(crate) fn ancestors(&self, index: usize) -> impl Iterator<Item = &Node> {
        std::iter::successors(self.parent(index), |node| Some(&self.nodes[node.parent?]))
    }

    /// The first node in the subtree at `index` that is shown and passes `test`.
    pub(crate) fn find_shown(&self, index: usize, test: &impl Fn(&Node) -> bool) -> Option<usize> {
        let node = Some(&self.nodes[index])
            .filter(|node| !node.dropped && !node.element.is(States::HIDDEN))?;
        let inside = || node.children.iter().find_map(|&child| self.find_shown(child, test));
        test(node).then_some(index).or_else(inside)
    }

    /// Reads the bounds of those `nodes` whose bounds are not known yet.
    pub(crate) fn measure(&mut self, nodes: impl IntoIterator<Item = usize>) -> Result<()> {
        let mut batch = Batch::<Node>::new();
        for index in nodes {
            let element = &mut self.nodes[index].element;
            if !element.loaded.contains(Fields::BOUNDS) {
                element.loaded |= Fields::BOUNDS;
                batch.add(
                    index,
                    self.session.quirks.extents(&element.handle.key),
                    |node, reply| {
                        node.element.bounds = parse_bounds(&node.element, reply);
                    },
                );
            }
        }
        self.session.run_batch(batch, &mut self.nodes)
    }
}
