//! Makes a dump, by reading windows through a client that notes every answer.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use a11y_core::backend::{FetchOptions, NativeId, NativeWindow, TextFilter};
use a11y_core::{AppId, Code, Error, Fields, OnScreen, Point, Result};
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::client::{Client, Depth};
use crate::dump::format::{RawElement, RawTree};
use crate::node::{Framework, Node, NodeData};
use crate::property::{Property as P, Value};
use crate::read::fetch::fetch;
use crate::read::text;
use crate::read::translate::is_known_id;
use crate::read::windows::describe_windows;
use crate::session::Session;

/// The ARIA properties whose values are the page's own text.
const ARIA_TEXTS: [&str; 4] = ["valuetext", "valuenow", "valuemin", "valuemax"];

/// Saves the `wanted` windows. `natives` are all of the app's windows.
pub(crate) fn record(
    client: &dyn Client,
    natives: &[NativeWindow],
    wanted: &[NativeWindow],
    filter: &TextFilter,
) -> Result<serde_json::Value> {
    let others = natives.iter().filter(|native| wanted.iter().all(|own| own.id != native.id));
    let recorder = Recorder {
        client,
        filter,
        excluded: others.filter(|native| !native.popup).map(|native| native.id).collect(),
        notes: RefCell::default(),
    };
    let session = Session { client: &recorder, app: AppId(0), cache: &Mutex::default() };
    let roots: Vec<_> =
        describe_windows(session, wanted)?.into_iter().map(|(_, root)| root).collect();
    let options = FetchOptions { hidden: true, ..FetchOptions::default() };
    let mut pending = fetch(session, natives, &roots, &options)?;
    while let Some(mut branch) = pending.pop() {
        if !branch.element.missing_fields(Fields::VALUE).is_empty() {
            text::load(session, [&mut branch.element], Fields::VALUE)?;
        }
        pending.append(&mut branch.children);
    }
    serde_json::to_value(recorder.notes.into_inner().tree)
        .map_err(|error| Error::new(Code::Internal, format!("cannot encode the dump: {error}")))
}

type ByGridPosition = HashMap<Option<(usize, usize)>, usize>;

#[derive(Default)]
struct Notes {
    tree: RawTree,
    /// Each runtime id has one element, unless two cells happen to share it.
    by_key: HashMap<Arc<str>, ByGridPosition>,
    /// Each node is kept alive here, so that no other takes its address.
    by_address: HashMap<*const NodeData, (usize, Node)>,
}

impl Notes {
    fn index_of(&self, node: &Node) -> Option<usize> {
        self.by_address.get(&Arc::as_ptr(&node.data)).map(|(index, _)| *index)
    }
}

struct Recorder<'a> {
    client: &'a dyn Client,
    filter: &'a TextFilter,
    /// UI Automation lists a dialog under its owner, also one that is denied or was not asked for.
    excluded: Vec<NativeId>,
    notes: RefCell<Notes>,
}

impl Recorder<'_> {
    fn filtered(&self, node: &Node, property: P, value: &Value) -> Value {
        let filter = self.filter;
        match (property, value) {
            (P::ControlType | P::FrameworkId | P::AriaRole, _) => value.clone(),
            (P::AutomationId, _) if is_known_id(node) => value.clone(),
            // In a page it is the `class` attribute, which may hold anything.
            (P::ClassName, _)
                if node.window().is_some()
                    || !matches!(node.framework(), Framework::Chrome | Framework::Gecko) =>
            {
                value.clone()
            }
            (P::AriaProperties, Value::Text(pairs)) => {
                let pairs = pairs.split(';').map(|pair| match pair.split_once('=') {
                    Some((key, value)) if ARIA_TEXTS.contains(&key) => {
                        format!("{key}={}", filter.apply(value))
                    }
                    Some((key, _)) if key.bytes().all(|byte| byte.is_ascii_lowercase()) => {
                        pair.to_owned()
                    }
                    _ => filter.apply(pair),
                });
                Value::Text(pairs.collect::<Vec<_>>().join(";"))
            }
            (
                P::RangeValueValue | P::RangeValueMinimum | P::RangeValueMaximum,
                &Value::Number(number),
            ) => Value::Number(filter.number(number)),
            (_, Value::Text(text)) => Value::Text(filter.apply(text)),
            _ => value.clone(),
        }
    }

    /// Notes a node with what was cached below it, and returns its index. `same` is the index that
    /// it has if it has no runtime id.
    fn note(&self, node: &Node, same: Option<usize>) -> usize {
        let (key, index, earlier_children);
        {
            let Notes { tree, by_key, by_address } = &mut *self.notes.borrow_mut();
            key = node.key();
            let known =
                key.as_ref().and_then(|key| by_key.get(key)?.get(&node.grid_position()).copied());
            index = known.or(same).unwrap_or_else(|| {
                tree.elements.push(RawElement::default());
                tree.elements.len() - 1
            });
            if let Some(key) = key {
                by_key.entry(key).or_default().insert(node.grid_position(), index);
            }
            by_address.insert(Arc::as_ptr(&node.data), (index, node.clone()));
            let properties = node.data.properties.iter();
            let filtered = |(&property, value)| {
                (P::name(property).to_owned(), self.filtered(node, property, value))
            };
            tree.elements[index].properties = properties.map(filtered).collect();
            earlier_children = tree.elements[index].children.clone().unwrap_or_default();
        }
        if node.data.children.is_some() {
            // Some providers show a password's characters as the field's children.
            let children = node.children().filter(|child| {
                let may_be_secret =
                    node.is(P::IsPassword) && !child.is(P::IsInvokePatternAvailable);
                !(may_be_secret || self.excluded.iter().any(|&window| child.is_window(window)))
            });
            let children = children.enumerate().map(|(nth, child)| {
                self.note(
                    &child,
                    earlier_children.get(nth).copied().filter(|_| child.key().is_none()),
                )
            });
            let children = Some(children.collect());
            self.notes.borrow_mut().tree.elements[index].children = children;
        }
        index
    }

    /// Changes the record of a node, unless that is in an excluded window.
    fn edit(&self, node: &Node, change: impl FnOnce(&mut RawElement)) {
        let notes = &mut *self.notes.borrow_mut();
        if let Some(index) = notes.index_of(node) {
            change(&mut notes.tree.elements[index]);
        }
    }

    /// Reads a node that came with no properties, so that it is recorded only once.
    fn identify(&self, unread: Node) -> Result<(Node, usize)> {
        let node = self.client.read(&unread, Depth::Element)?;
        let index = self.note(&node, None);
        Ok((node, index))
    }
}

impl Client for Recorder<'_> {
    fn window(&self, window: NativeId, depth: Depth) -> Result<Node> {
        let node = self.client.window(window, depth)?;
        let index = self.note(&node, None);
        self.notes.borrow_mut().tree.windows.insert(window.0, index);
        Ok(node)
    }

    fn page_windows(&self, window: NativeId) -> Vec<NativeId> {
        let pages = self.client.page_windows(window);
        if !pages.is_empty() {
            self.notes
                .borrow_mut()
                .tree
                .pages
                .insert(window.0, pages.iter().map(|page| page.0).collect());
        }
        pages
    }

    fn read(&self, node: &Node, depth: Depth) -> Result<Node> {
        let read = self.client.read(node, depth)?;
        let index = self.notes.borrow().index_of(node);
        if index.is_some() {
            self.note(&read, index);
        }
        Ok(read)
    }

    fn parent(&self, node: &Node, depth: Depth) -> Result<Node> {
        let parent = self.client.parent(node, depth)?;
        let index = self.note(&parent, None);
        self.edit(node, |element| element.parent = Some(index));
        Ok(parent)
    }

    /// The element may be another app's, so it is not noted.
    fn at_point(&self, point: Point<OnScreen>) -> Result<Node> {
        self.client.at_point(point)
    }

    fn values(&self, node: &Node, depth: Depth) -> Result<Vec<(Arc<str>, String)>> {
        let values = self.client.values(node, depth)?;
        let Notes { tree, by_key, .. } = &mut *self.notes.borrow_mut();
        for (key, value) in &values {
            for &index in
                by_key.get(key).filter(|all| all.len() == 1).iter().flat_map(|all| all.values())
            {
                tree.elements[index].value = Some(self.filter.apply(value));
            }
        }
        Ok(values)
    }

    fn value(&self, node: &Node) -> Result<String> {
        let value = self.client.value(node)?;
        self.edit(node, |element| element.value = Some(self.filter.apply(&value)));
        Ok(value)
    }

    fn text(&self, node: &Node) -> Result<String> {
        let text = self.client.text(node)?;
        self.edit(node, |element| element.text = Some(self.filter.apply(&text)));
        Ok(text)
    }

    fn selection(&self, node: &Node) -> Result<Option<Range<usize>>> {
        self.client.selection(node)
    }

    fn selected_name(&self, node: &Node) -> Result<String> {
        let name = self.client.selected_name(node)?;
        self.edit(node, |element| element.selected_name = Some(self.filter.apply(&name)));
        Ok(name)
    }

    /// The grid may be in an excluded window, so it is noted only once the walk has reached it.
    fn find_grid(&self, node: &Node, skipped: &[usize]) -> Result<Option<Node>> {
        let Some(grid) = self.client.find_grid(node, skipped)? else { return Ok(None) };
        if grid.key().is_some() && grid.key() == node.key() {
            self.note(&grid, None);
        }
        Ok(Some(grid))
    }

    fn cell(&self, grid: &Node, row: usize, column: usize) -> Result<Option<Node>> {
        let Some(cell) = self.client.cell(grid, row, column)? else { return Ok(None) };
        self.client.realize(&cell)?;
        let (cell, index) = self.identify(cell)?;
        self.edit(grid, |element| element.cells.push([row, column, index]));
        Ok(Some(cell))
    }

    fn realize(&self, cell: &Node) -> Result<()> {
        self.client.realize(cell)
    }

    fn column_headers(&self, table: &Node) -> Result<Vec<Node>> {
        let headers =
            self.client.column_headers(table)?.into_iter().map(|header| self.identify(header));
        let (headers, indices) = headers.collect::<Result<(Vec<_>, Vec<_>)>>()?;
        self.edit(table, |element| element.column_headers = indices);
        Ok(headers)
    }

    fn restore_scroll(&self, node: &Node) -> Result<()> {
        self.client.restore_scroll(node)
    }
}
