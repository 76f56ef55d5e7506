//! Reads a tree level by level, with all of a level's calls in flight at once.

use a11y_core::backend::FetchOptions;
use a11y_core::{Branch, Element, Fields, Result, Role, States, Traits, Unread};
use atspi::State;

use crate::model::bulk::Bulk;
use crate::model::node::Node;
use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::event::add_accessible_rule;
use crate::protocol::flags::Interfaces;
use crate::protocol::key::address;
use crate::read::canvas;
use crate::read::describe::{Properties, describe, fetch_bulk};
use crate::read::grid;
use crate::read::labels;
use crate::session::context::{Session, Walk};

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
    let bulk = if has_window(roots) { fetch_bulk(session)? } else { Bulk::default() };
    Walk::read(session, roots, options, bulk)?.finish()
}

fn assemble(nodes: &mut [Option<Node>], index: usize) -> Option<Branch> {
    let Node { element, children, .. } = nodes[index].take().filter(|node| !node.dropped)?;
    let children = children.into_iter().filter_map(|child| assemble(nodes, child)).collect();
    Some(Branch { element, children })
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
                element.loaded = root.loaded & Fields::BOUNDS;
            }
            level.push(index);
        }
        walk.descend(level).map(|()| walk)
    }

    /// Applies the toolkit's corrections, and returns a branch for each root.
    pub(crate) fn finish(mut self) -> Result<Vec<Branch>> {
        let roots = self.nodes.iter().take_while(|node| node.parent.is_none()).count();
        canvas::mark(&mut self, canvas::has_canvas_role)?;
        labels::from_labels(&mut self)?;
        self.session.quirks.refine(&mut self)?;
        grid::finish_rows(&mut self);
        if let Some(tape) = &mut self.session.tape {
            tape.review(&mut self.nodes)?;
        }
        let mut nodes: Vec<_> = self.nodes.into_iter().map(Some).collect();
        Ok((0..roots).filter_map(|root| assemble(&mut nodes, root)).collect())
    }

    /// Describes the nodes of `level`, and reads everything under them.
    pub(crate) fn descend(&mut self, level: Vec<usize>) -> Result<()> {
        let read = self.read_levels(level);
        if std::mem::take(&mut self.is_subscribed) {
            self.session.query_one(add_accessible_rule("RemoveMatch", self.session.bus_name()))?;
            self.session.signals();
        }
        read
    }

    fn read_levels(&mut self, mut level: Vec<usize>) -> Result<()> {
        for depth in 1..=Branch::MAX_DEPTH {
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
            if depth == Branch::MAX_DEPTH {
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
        for (mut info, index) in describe(self.session, objects)?.into_iter().zip(missing) {
            info.move_to(&mut self.nodes[index]);
        }
        Ok(())
    }

    fn describe(&mut self, level: &[usize]) -> Result<()> {
        if let Some(miss_budget) = self.bulk.miss_budget {
            let missing =
                level.iter().filter(|&&index| self.bulk.get(self.nodes[index].key()).is_none());
            match miss_budget.checked_sub(missing.count()) {
                None => self.bulk = fetch_bulk(self.session)?,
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
        let gets_signals = quirks.announces_children() && self.session.tape.is_none();
        if gets_signals && !to_query.is_empty() && !self.is_subscribed {
            self.session.query_one(add_accessible_rule("AddMatch", self.session.bus_name()))?;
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
