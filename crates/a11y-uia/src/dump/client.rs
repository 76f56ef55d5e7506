//! The client that answers from a dump.

use std::ops::Range;
use std::sync::Arc;

use a11y_core::backend::NativeId;
use a11y_core::{Branch, Code, Error, OnScreen, Point, Result, Unread};

use crate::client::{Client, Depth};
use crate::dump::format::{RawElement, RawTree};
use crate::node::{Node, NodeData};
use crate::property::Property as P;

pub(super) struct DumpClient {
    tree: RawTree,
    /// Each element without its children.
    nodes: Vec<Node>,
}

fn not_dumped() -> Error {
    Error::new(Code::Unsupported, "the dump lacks it")
}

impl DumpClient {
    pub(super) fn new(tree: RawTree) -> Result<Self> {
        let linked = tree.elements.iter().flat_map(|element| {
            let cells = element.cells.iter().map(|[_, _, cell]| cell);

            element
                .children
                .iter()
                .flatten()
                .chain(&element.column_headers)
                .chain(cells)
                .chain(&element.parent)
        });
        if let Some(index) =
            linked.chain(tree.windows.values()).find(|&&index| index >= tree.elements.len())
        {
            return Err(Error::invalid(format!("the dump has no element {index}")));
        }
        let node = |(index, element): (usize, &RawElement)| {
            // A later version may save properties that this one does not know.
            let properties = element.properties.iter();
            let properties =
                properties.filter_map(|(name, value)| Some((P::named(name)?, value.clone())));
            NodeData { properties: properties.collect(), children: None, object: Box::new(index) }
                .into()
        };
        Ok(Self { nodes: tree.elements.iter().enumerate().map(node).collect(), tree })
    }

    fn index_of(&self, node: &Node) -> Result<usize> {
        node.data.object.downcast_ref().copied().ok_or_else(not_dumped)
    }

    fn element(&self, node: &Node) -> Result<&RawElement> {
        Ok(&self.tree.elements[self.index_of(node)?])
    }

    /// `taken` has the elements that are in the result already, as an app's tree may have a cycle.
    fn build(&self, index: usize, levels: usize, taken: &mut foldhash::HashSet<usize>) -> Node {
        let children = self.tree.elements[index]
            .children
            .as_ref()
            .filter(|_| levels > 0 && taken.insert(index));
        let Some(children) = children else { return self.nodes[index].clone() };
        let children = children.iter().map(|&child| self.build(child, levels - 1, taken)).collect();
        let properties = self.nodes[index].data.properties.clone();
        NodeData { properties, children: Some(children), object: Box::new(index) }.into()
    }

    fn node(&self, index: usize, depth: Depth) -> Node {
        let levels = match depth {
            Depth::Element => 0,
            Depth::Children => 1,
            Depth::Subtree => Branch::MAX_DEPTH,
        };
        self.build(index, levels, &mut foldhash::HashSet::default())
    }

    /// The node and what is below it, in tree order.
    fn flatten(&self, node: &Node, depth: Depth) -> Result<Vec<Node>> {
        let (mut all, mut pending) = (Vec::new(), vec![self.node(self.index_of(node)?, depth)]);
        while let Some(next) = pending.pop() {
            pending.extend(next.data.children.iter().flatten().rev().cloned());
            all.push(next);
        }
        Ok(all)
    }
}

impl Client for DumpClient {
    fn withheld(&self) -> Unread {
        Unread::NotDumped
    }

    fn window(&self, window: NativeId, depth: Depth) -> Result<Node> {
        Ok(self.node(*self.tree.windows.get(&window.0).ok_or_else(not_dumped)?, depth))
    }

    fn page_windows(&self, window: NativeId) -> Vec<NativeId> {
        let pages = self.tree.pages.get(&window.0).into_iter().flatten();
        pages
            .filter(|page| self.tree.windows.contains_key(page))
            .map(|&page| NativeId(page))
            .collect()
    }

    fn read(&self, node: &Node, depth: Depth) -> Result<Node> {
        Ok(self.node(self.index_of(node)?, depth))
    }

    fn parent(&self, node: &Node, depth: Depth) -> Result<Node> {
        Ok(self.node(self.element(node)?.parent.ok_or_else(not_dumped)?, depth))
    }

    /// It finds only the cells of large tables, which is all that a read asks for.
    fn at_point(&self, point: Point<OnScreen>) -> Result<Node> {
        let cells = self.tree.elements.iter().flat_map(|element| &element.cells);
        let mut cells = cells.map(|&[_, _, cell]| &self.nodes[cell]);
        cells
            .find(|cell| cell.bounds().is_some_and(|bounds| bounds.contains(point)))
            .cloned()
            .ok_or_else(not_dumped)
    }

    fn values(&self, node: &Node, depth: Depth) -> Result<Vec<(Arc<str>, String)>> {
        let nodes = self.flatten(node, depth)?.into_iter().filter(Node::has_readable_value);
        Ok(nodes.filter_map(|node| Some((node.key()?, self.value(&node).ok()?))).collect())
    }

    fn value(&self, node: &Node) -> Result<String> {
        self.element(node)?.value.clone().ok_or_else(not_dumped)
    }

    fn text(&self, node: &Node) -> Result<String> {
        self.element(node)?.text.clone().map_or_else(|| self.value(node), Ok)
    }

    fn selection(&self, _: &Node) -> Result<Option<Range<usize>>> {
        Ok(None)
    }

    fn selected_name(&self, node: &Node) -> Result<String> {
        self.element(node)?.selected_name.clone().ok_or_else(not_dumped)
    }

    fn find_grid(&self, node: &Node, skipped: &[usize]) -> Result<Option<Node>> {
        let is_wanted = |node: &Node| {
            node.is(P::IsGridPatternAvailable) && !skipped.contains(&node.count(P::GridRowCount))
        };
        let grid = self.flatten(node, Depth::Subtree)?.into_iter().find(is_wanted);
        grid.map(|grid| self.read(&grid, Depth::Element)).transpose()
    }

    fn cell(&self, grid: &Node, row: usize, column: usize) -> Result<Option<Node>> {
        let found = self.element(grid)?.cells.iter().find(|cell| cell[..2] == [row, column]);
        Ok(found.map(|&[_, _, cell]| self.nodes[cell].clone()))
    }

    fn realize(&self, _: &Node) -> Result<()> {
        Ok(())
    }

    fn column_headers(&self, table: &Node) -> Result<Vec<Node>> {
        Ok(self
            .element(table)?
            .column_headers
            .iter()
            .map(|&header| self.nodes[header].clone())
            .collect())
    }

    fn restore_scroll(&self, _: &Node) -> Result<()> {
        Ok(())
    }
}
