//! Reads a tree level by level, with all of a level's calls in flight at once.

use a11y_core::backend::FetchOptions;
use a11y_core::{Branch, Element, Fields, Result, Role, States, Traits, Unread};
use atspi::State;
use foldhash::HashSet;

use crate::bulk::{self, Bulk};
use crate::call::{ACCESSIBLE, Batch, Call, Key, address};
use crate::canvas;
use crate::grid;
use crate::link::Session;
use crate::names;
use crate::node::{Interfaces, Node, parse_bounds};
use crate::questions::{self, Properties};

const MAX_NODES: usize = 100_000;

/// The state of one read of a tree. A parent always comes before its children in `nodes`.
pub(crate) struct Walk<'a, 's> {
    pub(crate) session: &'a mut Session<'s>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) bulk: Bulk,
    pub(crate) options: &'a FetchOptions,
    /// The keys of all nodes, because an app may list an object twice or inside itself.
    seen: HashSet<Key>,
    /// How many nodes had to be queried individually because the bulk read lacked them.
    pub(crate) queried_count: usize,
    /// Whether the walk has subscribed to `AddAccessible` signals.
    is_subscribed: bool,
}

fn is_window(root: &Element) -> bool {
    matches!(root.role, Role::Window | Role::Dialog)
}

/// Whether any root is a window, in which case the read is large enough to justify a bulk read.
pub(crate) fn has_window(roots: &[&Element]) -> bool {
    roots.iter().any(|root| is_window(root))
}

pub(crate) fn fetch(
    session: &mut Session,
    roots: &[&Element],
    options: &FetchOptions,
) -> Result<Vec<Branch>> {
    let bulk = if has_window(roots) { questions::fetch_bulk(session)? } else { Bulk::default() };
    Walk::read(session, roots, options, bulk)?.finish()
}

fn assemble(nodes: &mut [Option<Node>], index: usize) -> Option<Branch> {
    let Node { element, children, .. } = nodes[index].take().filter(|node| !node.dropped)?;
    let children = children.into_iter().filter_map(|child| assemble(nodes, child)).collect();
    Some(Branch { element, children })
}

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
            if !element.known.contains(Fields::BOUNDS) {
                element.known |= Fields::BOUNDS;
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

impl<'a, 's> Walk<'a, 's> {
    /// Reads everything under `roots`, and queries only the objects that `bulk` lacks.
    pub(crate) fn read(
        session: &'a mut Session<'s>,
        roots: &[&Element],
        options: &'a FetchOptions,
        bulk: Bulk,
    ) -> Result<Self> {
        let mut walk = Self { bulk, ..Self::new(session, options) };
        let mut level = Vec::new();
        for root in roots {
            let Some(index) = walk.add(address(root).clone(), None) else { continue };
            let element = &mut walk.nodes[index].element;
            element.role = root.role;
            element.origin = root.origin;
            element.used = root.used;
            element.traits = root.traits & (Traits::WEB | Traits::SHEET);
            if is_window(root) {
                element.bounds = root.bounds;
                element.known = root.known & Fields::BOUNDS;
            }
            level.push(index);
        }
        walk.descend(level).map(|()| walk)
    }

    /// Applies the toolkit's corrections, and returns a branch for each root.
    pub(crate) fn finish(mut self) -> Result<Vec<Branch>> {
        let roots = self.nodes.iter().take_while(|node| node.parent.is_none()).count();
        canvas::mark(&mut self, canvas::has_canvas_role)?;
        names::from_labels(&mut self)?;
        self.session.quirks.refine(&mut self)?;
        grid::finish_rows(&mut self);
        let mut nodes: Vec<_> = self.nodes.into_iter().map(Some).collect();
        Ok((0..roots).filter_map(|root| assemble(&mut nodes, root)).collect())
    }

    /// Describes the nodes of `level`, and reads everything under them.
    pub(crate) fn descend(&mut self, level: Vec<usize>) -> Result<()> {
        let read = self.read_levels(level);
        if std::mem::take(&mut self.is_subscribed) {
            self.session
                .query_one(bulk::add_accessible_rule("RemoveMatch", self.session.bus_name()))?;
            self.session.signals();
        }
        read
    }

    fn read_levels(&mut self, mut level: Vec<usize>) -> Result<()> {
        for depth in 1..=Branch::DEPTH_LIMIT {
            self.describe(&level)?;
            level.retain(|&index| !self.nodes[index].dropped);
            let quirks = self.session.quirks;
            quirks.mark_visibility(self, &level)?;
            level.retain(|&index| !self.nodes[index].dropped);
            level.retain(|&index| {
                self.options.hidden
                    || !self.nodes[index].element.is(States::HIDDEN)
                    || quirks.reads_hidden_children(self, index)
            });
            if level.is_empty() {
                break;
            }
            if depth == Branch::DEPTH_LIMIT {
                level
                    .iter()
                    .for_each(|&index| self.nodes[index].element.unread = Some(Unread::TooLarge));
                break;
            }
            level = self.expand(level)?;
        }
        Ok(())
    }

    /// Describes each node from the bulk read, or by querying the app if the bulk read lacks it.
    pub(crate) fn fill_from_bulk_or_query(&mut self, level: &[usize]) -> Result<()> {
        let mut missing = level.to_vec();
        missing.retain(|&index| !self.bulk.describe(&mut self.nodes[index]));
        self.queried_count += missing.len();
        let objects = missing.iter().map(|&index| (self.nodes[index].key(), Properties::OWN));
        for (mut info, index) in
            questions::describe(self.session, objects)?.into_iter().zip(missing)
        {
            info.move_to(&mut self.nodes[index]);
        }
        Ok(())
    }

    fn describe(&mut self, level: &[usize]) -> Result<()> {
        if let Some(miss_budget) = self.bulk.miss_budget {
            let missing =
                level.iter().filter(|&&index| self.bulk.get(self.nodes[index].key()).is_none());
            match miss_budget.checked_sub(missing.count()) {
                None => self.bulk = questions::fetch_bulk(self.session)?,
                left => self.bulk.miss_budget = left,
            }
        }
        self.fill_from_bulk_or_query(level)?;
        for &index in level {
            self.session.quirks.correct_node(&mut self.session.app.caches, &mut self.nodes[index]);
            let role = self.nodes[index].element.role;
            let is_top = matches!(role, Role::Window | Role::Dialog | Role::Tooltip);
            let parent_role = self.parent(index).map(|parent| parent.element.role);
            self.nodes[index].translate(parent_role.or((!is_top).then_some(Role::Generic)));
        }
        Ok(())
    }

    /// Adds the children of a level, and returns them as the next level.
    fn expand(&mut self, level: Vec<usize>) -> Result<Vec<usize>> {
        let quirks = self.session.quirks;
        let mut next = Vec::new();
        let mut grids = Vec::new();
        let mut to_query = Vec::new();
        for index in level {
            if let Some(children) = quirks.add_children(self, index)? {
                next.extend(children);
                continue;
            }
            let node = &self.nodes[index];
            let managed = node.has(State::ManagesDescendants);
            if managed && node.interfaces.contains(Interfaces::TABLE) {
                grids.push(index);
            } else if managed && let Some(children) = self.read_part(index)? {
                next.extend(children);
            } else if let Some(keys) = quirks.bulk_children(self, self.nodes[index].key()) {
                self.nodes[index].children_listed = true;
                next.extend(keys.into_iter().filter_map(|key| self.add(key, Some(index))));
            } else {
                to_query.push(index);
            }
        }
        if quirks.announces_children() && !to_query.is_empty() && !self.is_subscribed {
            self.session
                .query_one(bulk::add_accessible_rule("AddMatch", self.session.bus_name()))?;
            self.is_subscribed = true;
        }
        let call = |&index: &usize| Call::on(self.nodes[index].key(), ACCESSIBLE, "GetChildren");
        for (reply, index) in self.session.query_each(&to_query, call)?.iter().zip(to_query) {
            self.nodes[index].children_listed = true;
            next.extend(reply.keys().into_iter().filter_map(|key| self.add(key, Some(index))));
        }
        let signals = self.session.signals();
        self.bulk.add_from_signals(self.session.bus_name(), &signals);
        for index in grids {
            next.extend(grid::expand(self, index)?);
        }
        Ok(next)
    }

    /// Adds some of the children of a container that has too many to list. Returns `None` if the
    /// container is small enough to be listed in full.
    fn read_part(&mut self, index: usize) -> Result<Option<Vec<usize>>> {
        let key = self.nodes[index].key().clone();
        let count = self.session.query_one(Call::get(&key, ACCESSIBLE, "ChildCount"))?.count();
        let Some(rows) = count.filter(|&count| count > grid::MAX_MANAGED_CHILDREN) else {
            return Ok(None);
        };
        grid::add_by_index(self, index, 0..grid::ROWS_PER_SCREEN, rows).map(Some)
    }
}
