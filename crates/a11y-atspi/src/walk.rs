//! Reads a tree level by level, with all of a level's calls in flight at once.

use a11y_core::backend::FetchOptions;
use a11y_core::{Branch, Element, Fields, Result, Role, States, Traits, Unread};
use atspi::State;
use foldhash::HashSet;

use crate::bulk::{self, Bulk};
use crate::call::{ACCESSIBLE, Batch, Call, Key, address};
use crate::link::Session;
use crate::node::{Interfaces, Node, bounds};
use crate::questions::{self, Facts};
use crate::{canvas, grid, names};

const MAX_NODES: usize = 100_000;

/// The state of one read of a tree. A parent always comes before its children in `nodes`.
pub(crate) struct Walk<'a, 's> {
    pub(crate) session: &'a mut Session<'s>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) bulk: Bulk,
    pub(crate) extra: &'a FetchOptions,
    /// The keys of all nodes, because an app may list an object twice or inside itself.
    seen: HashSet<Key>,
    /// How many nodes had to be queried individually because the bulk read lacked them.
    pub(crate) asked: usize,
    /// Whether the walk has subscribed to `AddAccessible` signals.
    listening: bool,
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
    extra: &FetchOptions,
) -> Result<Vec<Branch>> {
    let bulk = if has_window(roots) { questions::fetch_bulk(session)? } else { Bulk::default() };
    Walk::read(session, roots, extra, bulk)?.finish()
}

fn assemble(nodes: &mut [Option<Node>], at: usize) -> Option<Branch> {
    let Node { element, children, .. } = nodes[at].take().filter(|node| !node.dropped)?;
    let children = children.into_iter().filter_map(|child| assemble(nodes, child)).collect();
    Some(Branch { element, children })
}

impl<'a, 's> Walk<'a, 's> {
    pub(crate) fn new(session: &'a mut Session<'s>, extra: &'a FetchOptions) -> Self {
        Self {
            session,
            nodes: Vec::new(),
            bulk: Bulk::default(),
            extra,
            seen: HashSet::default(),
            asked: 0,
            listening: false,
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
        let at = self.nodes.len();
        let mut element = Element::new(self.session.handle(key), Role::Generic, "");
        if let Some(parent) = parent.map(|parent| &mut self.nodes[parent]) {
            element.origin = parent.element.origin;
            element.traits = parent.element.traits & Traits::WEB;
            parent.children.push(at);
        }
        self.nodes.push(Node::new(element, parent));
        Some(at)
    }

    pub(crate) fn parent(&self, at: usize) -> Option<&Node> {
        self.nodes[at].parent.map(|parent| &self.nodes[parent])
    }

    pub(crate) fn root_of(&self, at: usize) -> usize {
        std::iter::successors(Some(at), |&at| self.nodes[at].parent).last().unwrap_or(at)
    }

    pub(crate) fn is_child_of(&self, at: usize, role: Role) -> bool {
        self.parent(at).is_some_and(|parent| parent.element.role == role)
    }

    /// The ancestors of a node, nearest first.
    pub(crate) fn above(&self, at: usize) -> impl Iterator<Item = &Node> {
        std::iter::successors(self.parent(at), |node| Some(&self.nodes[node.parent?]))
    }

    /// The first node in the subtree at `index` that is shown and passes `test`.
    pub(crate) fn first(&self, at: usize, test: &impl Fn(&Node) -> bool) -> Option<usize> {
        let node = Some(&self.nodes[at])
            .filter(|node| !node.dropped && !node.element.is(States::HIDDEN))?;
        let inside = || node.children.iter().find_map(|&child| self.first(child, test));
        test(node).then_some(at).or_else(inside)
    }

    /// Reads the bounds of those `nodes` whose bounds are not known yet.
    pub(crate) fn measure(&mut self, nodes: impl IntoIterator<Item = usize>) -> Result<()> {
        let mut batch = Batch::<Node>::new();
        for at in nodes {
            let element = &mut self.nodes[at].element;
            if !element.known.contains(Fields::BOUNDS) {
                element.known |= Fields::BOUNDS;
                batch.add(at, self.session.quirks.extents(&element.handle.key), |node, reply| {
                    node.element.bounds = bounds(&node.element, reply);
                });
            }
        }
        self.session.run(batch, &mut self.nodes)
    }
}

impl<'a, 's> Walk<'a, 's> {
    /// Reads everything under `roots`, and queries only the objects that `bulk` lacks.
    pub(crate) fn read(
        session: &'a mut Session<'s>,
        roots: &[&Element],
        extra: &'a FetchOptions,
        bulk: Bulk,
    ) -> Result<Self> {
        let mut walk = Self { bulk, ..Self::new(session, extra) };
        let mut level = Vec::new();
        for root in roots {
            let Some(at) = walk.add(address(root).clone(), None) else { continue };
            let element = &mut walk.nodes[at].element;
            (element.role, element.origin, element.used) = (root.role, root.origin, root.used);
            element.traits = root.traits & (Traits::WEB | Traits::SHEET);
            if is_window(root) {
                (element.bounds, element.known) = (root.bounds, root.known & Fields::BOUNDS);
            }
            level.push(at);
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
        if std::mem::take(&mut self.listening) {
            self.session.ask_one(bulk::announcements("RemoveMatch", self.session.name()))?;
            self.session.signals();
        }
        read
    }

    fn read_levels(&mut self, mut level: Vec<usize>) -> Result<()> {
        for depth in 1..=Branch::DEPTH_LIMIT {
            self.describe(&level)?;
            level.retain(|&at| !self.nodes[at].dropped);
            let quirks = self.session.quirks;
            quirks.judge(self, &level)?;
            level.retain(|&at| !self.nodes[at].dropped);
            level.retain(|&at| {
                self.extra.hidden
                    || !self.nodes[at].element.is(States::HIDDEN)
                    || quirks.reads_hidden(self, at)
            });
            if level.is_empty() {
                break;
            }
            if depth == Branch::DEPTH_LIMIT {
                level.iter().for_each(|&at| self.nodes[at].element.unread = Some(Unread::TooLarge));
                break;
            }
            level = self.expand(level)?;
        }
        Ok(())
    }

    /// Describes each node from the bulk read, or by querying the app if the bulk read lacks it.
    pub(crate) fn fill_in(&mut self, level: &[usize]) -> Result<()> {
        let mut missing = level.to_vec();
        missing.retain(|&at| !self.bulk.describe(&mut self.nodes[at]));
        self.asked += missing.len();
        let objects = missing.iter().map(|&at| (self.nodes[at].key(), Facts::OWN));
        for (mut answer, at) in questions::describe(self.session, objects)?.into_iter().zip(missing)
        {
            answer.move_to(&mut self.nodes[at]);
        }
        Ok(())
    }

    fn describe(&mut self, level: &[usize]) -> Result<()> {
        if let Some(slack) = self.bulk.slack {
            let missing = level.iter().filter(|&&at| self.bulk.get(self.nodes[at].key()).is_none());
            match slack.checked_sub(missing.count()) {
                None => self.bulk = questions::fetch_bulk(self.session)?,
                left => self.bulk.slack = left,
            }
        }
        self.fill_in(level)?;
        for &at in level {
            self.session.quirks.correct(&mut self.session.link.caches, &mut self.nodes[at]);
            let role = self.nodes[at].element.role;
            let is_top = matches!(role, Role::Window | Role::Dialog | Role::Tooltip);
            let above = self.parent(at).map(|parent| parent.element.role);
            self.nodes[at].translate(above.or((!is_top).then_some(Role::Generic)));
        }
        Ok(())
    }

    /// Adds the children of a level, and returns them as the next level.
    fn expand(&mut self, level: Vec<usize>) -> Result<Vec<usize>> {
        let quirks = self.session.quirks;
        let (mut next, mut grids, mut asked) = (Vec::new(), Vec::new(), Vec::new());
        for at in level {
            if let Some(children) = quirks.open(self, at)? {
                next.extend(children);
                continue;
            }
            let node = &self.nodes[at];
            let managed = node.has(State::ManagesDescendants);
            if managed && node.interfaces.contains(Interfaces::TABLE) {
                grids.push(at);
            } else if managed && let Some(children) = self.read_part(at)? {
                next.extend(children);
            } else if let Some(keys) = quirks.bulk_children(self, self.nodes[at].key()) {
                self.nodes[at].is_opened = true;
                next.extend(keys.into_iter().filter_map(|key| self.add(key, Some(at))));
            } else {
                asked.push(at);
            }
        }
        if quirks.announces_children() && !asked.is_empty() && !self.listening {
            self.session.ask_one(bulk::announcements("AddMatch", self.session.name()))?;
            self.listening = true;
        }
        let call = |&at: &usize| Call::on(self.nodes[at].key(), ACCESSIBLE, "GetChildren");
        for (reply, at) in self.session.ask_each(&asked, call)?.iter().zip(asked) {
            self.nodes[at].is_opened = true;
            next.extend(reply.keys().into_iter().filter_map(|key| self.add(key, Some(at))));
        }
        let signals = self.session.signals();
        self.bulk.hear(self.session.name(), &signals);
        for at in grids {
            next.extend(grid::expand(self, at)?);
        }
        Ok(next)
    }

    /// Adds some of the children of a container that has too many to list. Returns `None` if the
    /// container is small enough to be listed in full.
    fn read_part(&mut self, at: usize) -> Result<Option<Vec<usize>>> {
        let key = self.nodes[at].key().clone();
        let count = self.session.ask_one(Call::get(&key, ACCESSIBLE, "ChildCount"))?.count();
        let Some(rows) = count.filter(|&count| count > grid::MAX_MANAGED) else { return Ok(None) };
        grid::add_by_index(self, at, 0..grid::SCREENFUL, rows).map(Some)
    }
}
