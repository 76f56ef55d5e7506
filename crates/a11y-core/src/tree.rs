//! A forest of elements, stored in reading order, so that a subtree is a range of ids.

use std::ops::{Index, IndexMut, Range};

use crate::{Branch, Element, Fields, Handle, Result, Role, States, Traits, Unread};

/// An element's index in one [`Tree`].
pub type NodeId = usize;

/// Loads the expensive fields of elements on demand.
pub trait Load {
    fn load(&self, elements: &mut [&mut Element], fields: Fields) -> Result<()>;
}

#[derive(Clone, Debug)]
struct Node {
    element: Element,
    parent: Option<NodeId>,
    end: NodeId,
}

#[derive(Clone, Debug, Default)]
pub struct Tree {
    nodes: Vec<Node>,
}

impl Tree {
    pub fn new(roots: impl IntoIterator<Item = Branch>) -> Self {
        let mut tree = Self::default();
        roots.into_iter().for_each(|root| tree.push(root, None));
        tree
    }

    fn push(&mut self, branch: Branch, parent: Option<NodeId>) {
        let id = self.nodes.len();
        self.nodes.push(Node { element: branch.element, parent, end: id });
        branch.children.into_iter().for_each(|child| self.push(child, Some(id)));
        self.nodes[id].end = self.nodes.len();
    }

    pub fn ids(&self) -> Range<NodeId> {
        0..self.nodes.len()
    }

    /// `id` and all its descendants.
    pub fn subtree(&self, id: NodeId) -> Range<NodeId> {
        id..self.nodes[id].end
    }

    pub fn descendants(&self, id: NodeId) -> Range<NodeId> {
        id + 1..self.nodes[id].end
    }

    /// Whether any of the `sorted` ids is a descendant of `id`.
    pub fn contains_any(&self, id: NodeId, sorted: &[NodeId]) -> bool {
        let next = sorted.get(sorted.partition_point(|&other| other <= id));
        next.is_some_and(|next| self.descendants(id).contains(next))
    }

    fn siblings(&self, within: Range<NodeId>) -> impl Iterator<Item = NodeId> + Clone + '_ {
        let Range { start, end } = within;
        let inside = move |id: NodeId| (id < end).then_some(id);
        std::iter::successors(inside(start), move |&id| inside(self.nodes[id].end))
    }

    pub fn roots(&self) -> impl Iterator<Item = NodeId> + Clone + '_ {
        self.siblings(self.ids())
    }

    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> + Clone + '_ {
        self.siblings(self.descendants(id))
    }

    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        self.nodes[id].parent
    }

    /// `id`, its parent, and so on up to its window.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(Some(id), |&id| self.parent(id))
    }

    pub fn root_of(&self, id: NodeId) -> NodeId {
        self.ancestors(id).last().unwrap_or(id)
    }

    pub fn find_handle(&self, handle: &Handle) -> Option<NodeId> {
        self.ids().find(|&id| self[id].handle == *handle)
    }

    /// The innermost focused element among `within`.
    pub fn focused(&self, within: Range<NodeId>) -> Option<NodeId> {
        within.rev().find(|&id| self[id].is(States::FOCUSED))
    }

    pub fn is_header_row(&self, id: NodeId) -> bool {
        let mut cells = self.children(id).map(|cell| &self[cell]);
        self[id].role == Role::Row
            && cells.clone().any(|cell| cell.role == Role::ColumnHeader)
            && cells.all(|cell| cell.role == Role::ColumnHeader || cell.name.is_empty())
    }

    /// Returns the children that a range can select, each with its index from 0. Header rows are
    /// skipped.
    pub fn items(&self, id: NodeId) -> impl Iterator<Item = (usize, NodeId)> + '_ {
        let table = self[id].role == Role::Table;
        let is_counted = move |&child: &NodeId| {
            !table || (self[child].role == Role::Row && !self.is_header_row(child))
        };
        let numbered = |(nth, child): (usize, NodeId)| (self[child].position.unwrap_or(nth), child);
        self.children(id).filter(is_counted).enumerate().map(numbered)
    }

    /// The number of items, including unread ones. For a sheet, this is the number of rows that may
    /// be in use.
    pub fn item_count(&self, id: NodeId) -> usize {
        self[id].used.or(self[id].size).map_or_else(|| self.items(id).count(), |size| size.rows)
    }

    /// Whether `id` is a table or list that has more items than were read, and does not report how
    /// many.
    pub fn has_unknown_count(&self, id: NodeId) -> bool {
        let element = &self[id];
        matches!(element.role, Role::Table | Role::List | Role::Listbox | Role::Tree)
            && element.size.is_none()
            && element.unread.is_some()
    }

    /// Returns the cells of a row, each with its column from 0. A header beside numbered cells, such
    /// as the row number of a sheet, has no column.
    pub fn cells(&self, row: NodeId) -> impl Iterator<Item = (Option<usize>, NodeId)> + '_ {
        let is_counted = !self[row].has(Traits::SHEET);
        let has_numbers = self.children(row).any(|cell| self[cell].column.is_some());
        let numbered = move |(nth, cell): (usize, NodeId)| {
            let is_counted = is_counted && !(has_numbers && self[cell].role == Role::RowHeader);
            (self[cell].column.or(is_counted.then_some(nth)), cell)
        };
        self.children(row).enumerate().map(numbered)
    }

    /// Joins all the text that a cell or a row shows.
    pub fn text_of(&self, id: NodeId) -> String {
        let own =
            if self.descendants(id).is_empty() { self.subtree(id) } else { self.descendants(id) };
        let texts = own.map(|part| self[part].value.as_ref().unwrap_or(&self[part].name).as_str());
        texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// Whether something directly inside `id` was not read.
    pub fn is_truncated(&self, id: NodeId) -> bool {
        let element = &self[id];
        element.unread.is_some()
            || (element.size.is_some() && self.item_count(id) > self.items(id).count())
    }

    /// Whether `id` has more items than were read, as a large table has.
    pub fn lacks_items(&self, id: NodeId) -> bool {
        let element = &self[id];
        matches!(element.unread, Some(Unread::OutOfView | Unread::TooLarge))
            || (element.size.is_some() && self.item_count(id) > self.items(id).count())
    }

    /// Loads the `fields` that the elements do not have yet, in one request.
    pub fn load(
        &mut self,
        ids: impl IntoIterator<Item = NodeId>,
        fields: Fields,
        loader: &dyn Load,
    ) -> Result<()> {
        let mut ids: Vec<_> = ids.into_iter().collect();
        ids.retain(|&id| !self[id].missing_fields(fields).is_empty());
        if ids.is_empty() {
            return Ok(());
        }
        ids.sort_unstable();
        let wanted = |(id, _): &(NodeId, _)| ids.binary_search(id).is_ok();
        let nodes = self.nodes.iter_mut().enumerate().filter(wanted);
        let mut elements: Vec<_> = nodes.map(|(_, node)| &mut node.element).collect();
        loader.load(&mut elements, fields)?;
        elements.into_iter().for_each(|element| element.loaded |= fields);
        Ok(())
    }

    /// Removes the leaves for which `unwanted` returns true. This invalidates existing ids.
    pub(crate) fn remove_leaves(&mut self, unwanted: impl Fn(NodeId) -> bool) {
        let mut kept_before = vec![0];
        for id in self.ids() {
            kept_before.push(kept_before[id] + usize::from(!unwanted(id)));
        }
        let mut old_ids = 0..;
        self.nodes.retain_mut(|node| {
            node.parent = node.parent.map(|parent| kept_before[parent]);
            node.end = kept_before[node.end];
            old_ids.next().is_some_and(|id| !unwanted(id))
        });
    }
}

impl Index<NodeId> for Tree {
    type Output = Element;

    fn index(&self, id: NodeId) -> &Element {
        &self.nodes[id].element
    }
}

impl IndexMut<NodeId> for Tree {
    fn index_mut(&mut self, id: NodeId) -> &mut Element {
        &mut self.nodes[id].element
    }
}
