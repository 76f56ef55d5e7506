//! Reads a subtree. In bulk, that is one call for the structure and one for the values.
//!
//! Reading a large table that way would take minutes. The walk therefore searches for one first,
//! and descends to it one level at a time.

use std::sync::Arc;

use a11y_core::backend::{FetchOptions, NativeWindow};
use a11y_core::{Branch, Code, Element, Error, Result, Role, States, Unread};
use foldhash::HashMap;

use crate::cache::CachedElement;
use crate::client::Depth;
use crate::context::{Context, Strategy};
use crate::node::{Framework, Node};
use crate::property::{ControlType, Property as P};
use crate::read::translate::{self, is_decoration, is_repeated_text};
use crate::read::{table, text};
use crate::session::Session;

pub(super) const MAX_NODES: usize = 100_000;
/// Each of these takes a few milliseconds.
const MAX_STEPWISE_CALLS: usize = 3000;
const MAX_READ_ATTEMPTS: usize = 3;
/// How many small tables the search for a large table may skip.
const MAX_TABLE_PROBES: usize = 4;
pub(super) const MAX_SMALL_TABLE_ROWS: usize = 200;

/// A node's position in the tree that is being built.
#[derive(Clone)]
pub(super) struct Placement {
    pub(super) context: Context,
    pub(super) parent: Option<Arc<str>>,
    /// The key to use if the node has no runtime id.
    pub(super) fallback_key: Arc<str>,
    pub(super) depth: usize,
}

impl Placement {
    pub(super) fn for_child(&self, node: &Node, element: &Element, index: usize) -> Self {
        let (key, context) = (&element.handle.key, self.context.for_child(node, element));
        Self {
            context,
            parent: Some(key.clone()),
            fallback_key: format!("{key}/{index}").into(),
            depth: self.depth + 1,
        }
    }
}

/// Reads the rows of a table that its children do not give, and adds them to it.
pub(super) type ReadTable = fn(&mut Walk, &Node, Branch, &Placement) -> Result<Branch>;

/// The state of one fetch.
pub(super) struct Walk<'a> {
    pub(super) session: Session<'a>,
    pub(super) options: &'a FetchOptions,
    natives: &'a [NativeWindow],
    read_table: ReadTable,
    /// Each element that was described, with its position in its grid.
    seen: HashMap<Arc<str>, Option<(usize, usize)>>,
    /// The keys of `seen` in order, so that a failed attempt can be undone.
    visited: Vec<Arc<str>>,
    /// Values that were read in bulk and not yet given to their elements, by key.
    values: HashMap<Arc<str>, String>,
    stepwise_calls: usize,
    pub(super) documents: Vec<Node>,
}

/// Chromium builds a page's whole tree whatever is requested, so its tables need no special handling.
fn is_large_table(node: &Node) -> bool {
    node.count(P::GridRowCount) > MAX_SMALL_TABLE_ROWS && node.framework() != Framework::Chrome
}

/// Whether the node is the part of an Excel sheet that is in view.
pub(super) fn is_sheet(node: &Node) -> bool {
    node.class() == "XLSpreadsheetGrid"
}

impl<'a> Walk<'a> {
    pub(super) fn new(
        session: Session<'a>,
        options: &'a FetchOptions,
        natives: &'a [NativeWindow],
        read_table: ReadTable,
    ) -> Self {
        Self {
            session,
            options,
            natives,
            read_table,
            seen: HashMap::default(),
            visited: Vec::new(),
            values: HashMap::default(),
            stepwise_calls: 0,
            documents: Vec::new(),
        }
    }

    pub(super) fn native_window(&self, node: &Node) -> Option<&'a NativeWindow> {
        self.natives.iter().find(|native| node.is_window(native.id))
    }

    /// How many elements have been described.
    pub(super) fn count(&self) -> usize {
        self.visited.len()
    }

    /// Forgets all but the first `count` elements, so that the others can be read again.
    pub(super) fn rewind(&mut self, count: usize) {
        for key in self.visited.split_off(count) {
            self.seen.remove(&key);
        }
    }

    /// Reads a node and its subtree from the app. Returns `None` if the node no longer exists.
    pub(super) fn read(&mut self, cached: &Node, placement: &Placement) -> Result<Option<Branch>> {
        for _ in 0..MAX_READ_ATTEMPTS {
            let count = self.count();
            match self.read_once(cached, placement) {
                Err(error) if error.code() == Code::Stale => self.rewind(count),
                read => return read,
            }
            // The element that disappeared may have been only a descendant, in which case the read
            // is retried.
            match self.session.read(cached, Depth::Element) {
                Err(error) if error.code() == Code::Stale => return Ok(None),
                read => read?,
            };
        }
        Err(Error::new(Code::NotResponding, "the app keeps changing while it is read"))
    }

    fn read_once(&mut self, cached: &Node, placement: &Placement) -> Result<Option<Branch>> {
        let large = match placement.context.strategy {
            Strategy::Bulk => match self.find_large_table(cached)? {
                None => return self.read_subtree(cached, placement),
                Some(large) => {
                    Some(large).filter(|large| large.key().is_some() && large.key() == cached.key())
                }
            },
            Strategy::Stepwise if cached.is(P::IsGridPatternAvailable) => {
                Some(self.session.read(cached, Depth::Element)?).filter(is_large_table)
            }
            Strategy::Stepwise => None,
        };
        let Some(table) = large.map(|table| table.inheriting(cached)) else {
            return self.read_level(cached, placement);
        };
        // A virtual table has children only for the rows near the view. Those are read as they are,
        // because WPF scrolls to any row that it is asked for.
        let may_be_virtual =
            table.is(P::IsItemContainerPatternAvailable) && !table.is_win32_control();
        if may_be_virtual
            && self.session.read(&table, Depth::Children)?.children().count()
                <= MAX_SMALL_TABLE_ROWS
        {
            return self.read_subtree(&table, placement);
        }
        self.assemble(&table, placement, Self::read)
    }

    fn read_level(&mut self, cached: &Node, placement: &Placement) -> Result<Option<Branch>> {
        let node = self.read_with_values(cached, Depth::Children)?;
        self.stepwise_calls += 1;
        self.assemble(&node, placement, Self::read)
    }

    /// Reads a node that is known to have no large table in it.
    pub(super) fn read_subtree(
        &mut self,
        cached: &Node,
        placement: &Placement,
    ) -> Result<Option<Branch>> {
        if placement.context.strategy == Strategy::Stepwise {
            return self.read_level(cached, placement);
        }
        let node = self.read_with_values(cached, Depth::Subtree)?;
        self.build(&node, placement)
    }

    /// Reads a node, and keeps the values of what was read until those elements are described.
    pub(super) fn read_with_values(&mut self, cached: &Node, depth: Depth) -> Result<Node> {
        let node = self.session.read(cached, depth)?;
        let lacks_value = |node: &Node| {
            node.has_readable_value()
                && node.key().is_some_and(|key| !self.values.contains_key(&key))
        };
        if node.any(&lacks_value) {
            let mut found = HashMap::default();
            for (key, value) in self.session.client.values(&node, depth)? {
                // Which of two elements with one id has which value is unknown, so each is asked.
                found.entry(key).and_modify(|value| *value = None).or_insert(Some(value));
            }
            self.values.extend(found.into_iter().filter_map(|(key, value)| Some((key, value?))));
        }
        Ok(node)
    }

    /// Finds a large table at or below `node`. A search stops at its first match, so it never
    /// enters the table.
    fn find_large_table(&self, node: &Node) -> Result<Option<Node>> {
        // A condition cannot express "more than", so each small size is excluded in turn.
        let mut small_sizes = Vec::new();
        while small_sizes.len() < MAX_TABLE_PROBES {
            match self.session.client.find_grid(node, &small_sizes)? {
                Some(table) if is_large_table(&table) => return Ok(Some(table)),
                Some(table) => small_sizes.push(table.count(P::GridRowCount)),
                None => break,
            }
        }
        Ok(None)
    }

    fn build(&mut self, node: &Node, placement: &Placement) -> Result<Option<Branch>> {
        self.assemble(node, placement, Self::build)
    }

    /// The runtime id of a Windows Forms cell is a short hash, which two cells of a large grid may share.
    fn key_for(&self, node: &Node, placement: &Placement) -> Arc<str> {
        let Some(id) = node.key() else { return placement.fallback_key.clone() };
        let position = node.grid_position();
        let is_shared = self.seen.get(&id).is_some_and(|first| *first != position);
        let was_shared = placement.depth == 0 && placement.fallback_key != id;
        match () {
            () if was_shared => placement.fallback_key.clone(),
            () if is_shared => format!("{id}~{position:?}").into(),
            () => id,
        }
    }

    /// Translates and caches a node. Returns `None` if the node was already visited or should be
    /// left out.
    pub(super) fn describe(
        &mut self,
        node: &Node,
        placement: &Placement,
    ) -> Result<Option<Element>> {
        let key = self.key_for(node, placement);
        // UI Automation lists a dialog under its owner, but we treat it as a separate window.
        let is_dialog =
            placement.depth > 0 && self.native_window(node).is_some_and(|native| !native.popup);
        if is_dialog || self.seen.contains_key(&key) {
            return Ok(None);
        }
        self.seen.insert(key.clone(), node.grid_position());
        self.visited.push(key.clone());
        let context = placement.context;
        let mut element = translate::element(node, self.session.handle(key.clone()), context);
        if element.is(States::HIDDEN) && !self.options.hidden && placement.depth > 0 {
            return Ok(None);
        }
        let is_in_row = matches!(context.parent, Some(Role::Row | Role::Table));
        if is_in_row && element.role != Role::Row && !context.in_web_page {
            element.column = node.grid_position().map(|(_, column)| column);
        }
        // A search can miss an element, and a cell's name would then pass for its text.
        let needs_value = node.has_readable_value() && text::shows_value_as_name(&element, node);
        match node.key().and_then(|id| self.values.remove(&id)) {
            Some(value) => text::apply_value(&mut element, node, &value),
            None if needs_value => match self.session.client.value(node) {
                Err(error) if error.code() == Code::Unsupported => {
                    element.unread = Some(self.session.client.withheld())
                }
                value => text::apply_value(&mut element, node, &value?),
            },
            None => {}
        }
        if node.control_type() == ControlType::Document {
            self.documents.push(node.clone());
        }
        let entry = CachedElement { node: node.clone(), context, parent: placement.parent.clone() };
        self.session.cache.lock().insert(key, entry);
        Ok(Some(element))
    }

    fn is_at_limit(&self, placement: &Placement) -> bool {
        // Synthetic rows and cells can add two levels for each real one.
        self.count() >= MAX_NODES
            || self.stepwise_calls >= MAX_STEPWISE_CALLS
            || 3 * (placement.depth + 1) >= Branch::MAX_DEPTH
    }

    /// Whether rows are asked for of a table that has children for only some of its rows.
    fn may_lack_requested_rows(&self, node: &Node, table: &Branch) -> bool {
        let listed = table.children.iter().filter(|row| row.element.position.is_some()).count();
        node.is(P::IsGridPatternAvailable)
            && table.element.size.is_some_and(|size| size.rows > listed)
            && self.options.items.iter().any(|items| items.of == table.element.handle)
    }

    fn assemble(
        &mut self,
        node: &Node,
        placement: &Placement,
        read_child: impl Fn(&mut Self, &Node, &Placement) -> Result<Option<Branch>>,
    ) -> Result<Option<Branch>> {
        let Some(mut element) = self.describe(node, placement)? else { return Ok(None) };
        if self.is_at_limit(placement)
            && node.data.children.as_ref().is_none_or(|all| !all.is_empty())
        {
            element.unread = Some(Unread::TooLarge);
            return Ok(Some(element.into()));
        }
        let is_unlisted_grid = is_large_table(node) && node.data.children.is_none();
        if is_unlisted_grid || is_sheet(node) {
            return (self.read_table)(self, node, element.into(), placement).map(Some);
        }
        if node.data.children.is_none() {
            element.unread = Some(self.session.client.withheld());
        }
        let mut branch = Branch::from(element);
        for (index, child) in node.children().enumerate() {
            if self.is_at_limit(placement) {
                branch.element.unread = Some(Unread::TooLarge);
                break;
            }
            if !is_decoration(&child, &branch.element) && !is_repeated_text(&child, &branch.element)
            {
                let placement = placement.for_child(node, &branch.element, index);
                branch.children.extend(read_child(self, &child, &placement)?);
            }
        }
        table::normalize(self.session, &mut branch, node);
        if self.may_lack_requested_rows(node, &branch) {
            return (self.read_table)(self, node, branch, placement).map(Some);
        }
        if branch.element.is_page() && branch.children.is_empty() && branch.element.name.is_empty()
        {
            branch.element.unread = Some(Unread::NotBuilt);
        }
        Ok(Some(branch))
    }
}
