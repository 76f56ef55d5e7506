//! Reading windows in bulk: one call for the structure and one for the values.
//!
//! Reading a large table that way would take minutes. The walk therefore searches for one first,
//! and descends to it one level at a time.

use std::sync::Arc;

use a11y_core::backend::{FetchOptions, NativeId, NativeWindow};
use a11y_core::{Branch, Code, Element, Error, Fields, Point, Rect, Result, Role, States, Unread};
use foldhash::{HashMap, HashSet};
use uiautomation::types::{ControlType, TreeScope, UIProperty as P};

use crate::cache::CachedElement;
use crate::com::optional;
use crate::node::Node;
use crate::session::{Depth, Session};
use crate::translate::{self, Context, is_decoration};
use crate::{grid, table, text};

const MAX_NODES: usize = 100_000;
const MAX_READ_ATTEMPTS: usize = 3;
/// The Win32 edit control truncates its value at about this many UTF-16 units.
const MAX_EDIT_VALUE_UNITS: usize = 4095;
/// How many small tables the search for a large table may skip.
const MAX_TABLE_PROBES: usize = 4;
/// The class of the window in which Chromium, Electron and WebView2 show a page. The page's tree is
/// built only after that window is queried.
const PAGE_WINDOW_CLASS: &str = "Chrome_RenderWidgetHostHWND";

fn read_window(session: &Session, window: NativeId, depth: Depth) -> Result<Node> {
    let read = || {
        session.automation.element_from_handle_build_cache(
            (window.0 as isize).into(),
            &session.cache_request(depth)?,
        )
    };
    session.call(read).map(Node::from)
}

/// Describes top-level windows, leaving out any that UI Automation cannot describe.
pub(crate) fn windows(
    session: &Session,
    natives: &[NativeWindow],
) -> Result<Vec<(NativeId, Element)>> {
    let mut windows = Vec::new();
    for native in natives {
        let node = match read_window(session, native.id, Depth::Children) {
            Err(error) if matches!(error.code(), Code::Stale | Code::Unsupported) => continue,
            node => node?,
        };
        let origin = Point::new(native.content.x, native.content.y);
        let context = Context {
            parent: None,
            origin,
            in_web_page: false,
            may_scroll: native.minimized,
            in_closed_popup: false,
        };
        let key: Arc<str> = node.key().unwrap_or_else(|| format!("window:{}", native.id.0).into());
        let mut element = translate::element(&node, session.handle(key.clone()), context);
        // UI Automation's bounds include the title bar and an invisible border.
        element.bounds = Some(Rect::new(0, 0, native.content.width, native.content.height));
        element.states.set(States::FOCUSED, native.focused);
        session.cache.lock().insert(key, CachedElement { node, context, parent: None });
        windows.push((native.id, element));
    }
    Ok(windows)
}

pub(crate) fn fetch(
    session: &Session,
    roots: &[Element],
    options: &FetchOptions,
) -> Result<Vec<Branch>> {
    let natives = session.native_windows()?;
    let mut walk = Walk {
        session,
        options,
        natives,
        seen: HashSet::default(),
        values: HashMap::default(),
        pages: Vec::new(),
    };
    let mut entries: Vec<_> = roots
        .iter()
        .enumerate()
        .filter_map(|(index, root)| Some((index, session.cached(&root.handle).ok()?)))
        .collect();
    // A menu or a list may appear both as a window and under the control that opened it. Pop-ups
    // are read last, so that it ends up under the control.
    entries.sort_by_key(|(_, entry)| {
        walk.native_window(&entry.node).is_some_and(|native| native.popup)
    });
    if entries.iter().any(|(_, entry)| entry.parent.is_none()) {
        session.cache.lock().evict_stale();
    }
    let mut branches = Vec::new();
    for (index, entry) in entries {
        branches.extend(walk.read_root(&roots[index], entry)?.map(|branch| (index, branch)));
    }
    branches.sort_by_key(|(index, _)| *index);
    Ok(branches.into_iter().map(|(_, branch)| branch).collect())
}

/// A node's position in the tree that is being built.
#[derive(Clone)]
pub(crate) struct Placement {
    pub(crate) context: Context,
    pub(crate) parent: Option<Arc<str>>,
    /// The key to use if the node has no runtime id.
    pub(crate) fallback_key: Arc<str>,
    pub(crate) depth: usize,
}

impl Placement {
    pub(crate) fn for_child(&self, node: &Node, element: &Element, index: usize) -> Self {
        let (key, context) = (&element.handle.key, self.context.for_child(node, element));
        Self {
            context,
            parent: Some(key.clone()),
            fallback_key: format!("{key}/{index}").into(),
            depth: self.depth + 1,
        }
    }
}

/// The state of one fetch.
pub(crate) struct Walk<'a> {
    pub(crate) session: &'a Session,
    pub(crate) options: &'a FetchOptions,
    natives: Vec<NativeWindow>,
    seen: HashSet<Arc<str>>,
    /// Values that were read in bulk and not yet given to their elements, by key.
    values: HashMap<Arc<str>, String>,
    pages: Vec<Node>,
}

impl Walk<'_> {
    fn native_window(&self, node: &Node) -> Option<&NativeWindow> {
        self.natives.iter().find(|native| node.is_window(native.id))
    }

    fn read_root(
        &mut self,
        root: &Element,
        CachedElement { node, mut context, parent }: CachedElement,
    ) -> Result<Option<Branch>> {
        // The enclosing combo box may have opened since the element was cached.
        context.in_closed_popup = false;
        let window = self.native_window(&node).filter(|_| parent.is_none()).map(|native| native.id);
        let placement =
            Placement { context, parent, fallback_key: root.handle.key.clone(), depth: 0 };
        let Some(mut branch) = self.read(&node, &placement)? else { return Ok(None) };
        let Some(window) = window else {
            branch.element.position = root.position;
            branch.element.column = root.column;
            return Ok(Some(branch));
        };
        branch.element.bounds = root.bounds;
        for (index, page) in
            self.session.host.child_windows(window, PAGE_WINDOW_CLASS).into_iter().enumerate()
        {
            if self.pages.iter().any(|seen| seen.is_window(page)) {
                continue;
            }
            let page = match read_window(self.session, page, Depth::Element) {
                Err(error) if error.code() == Code::Stale => continue,
                page => page?,
            };
            let placement = placement.for_child(&node, &branch.element, usize::MAX - index);
            branch.children.extend(self.read(&page, &placement)?);
        }
        Ok(Some(branch))
    }

    /// Reads a node and its subtree from the app. Returns `None` if the node no longer exists.
    fn read(&mut self, cached: &Node, placement: &Placement) -> Result<Option<Branch>> {
        for _ in 0..MAX_READ_ATTEMPTS {
            let seen = self.seen.clone();
            match self.read_once(cached, placement) {
                Err(error) if error.code() == Code::Stale => self.seen = seen,
                read => return read,
            }
            // The element that disappeared may have been only a descendant, in which case the read
            // is retried.
            match self.session.read(&cached.0, Depth::Element) {
                Err(error) if error.code() == Code::Stale => return Ok(None),
                read => read?,
            };
        }
        Err(Error::new(Code::NotResponding, "the app keeps changing while it is read"))
    }

    fn read_once(&mut self, cached: &Node, placement: &Placement) -> Result<Option<Branch>> {
        let Some(large) = self.find_large_table(cached)? else {
            return self.read_subtree(cached, placement);
        };
        if large.key().is_some() && large.key() == cached.key() {
            let Some(element) = self.describe(&large, placement) else { return Ok(None) };
            return grid::read(self, &large, element, placement).map(Some);
        }
        let node = self.session.read(&cached.0, Depth::Children)?;
        self.assemble(&node, placement, Self::read)
    }

    pub(crate) fn read_subtree(
        &mut self,
        cached: &Node,
        placement: &Placement,
    ) -> Result<Option<Branch>> {
        let node = self.session.read(&cached.0, Depth::Subtree)?;
        self.build_with_values(&node, placement)
    }

    /// Reads the values in a node's subtree, which must be cached, and builds its branch.
    pub(crate) fn build_with_values(
        &mut self,
        node: &Node,
        placement: &Placement,
    ) -> Result<Option<Branch>> {
        let session = self.session;
        let with_values = session.call(|| {
            let is_not_password = session.property_equals(P::IsPassword, false)?;
            let condition = session.automation.create_and_condition(
                session.property_equals(P::IsValuePatternAvailable, true)?,
                is_not_password,
            )?;
            let request =
                session.cache_request_for(&[P::RuntimeId, P::ValueValue], Depth::Element)?;
            optional(node.0.find_all_build_cache(TreeScope::Subtree, &condition, &request))
        })?;
        let with_values = with_values.into_iter().flatten().map(Node::from);
        self.values
            .extend(with_values.filter_map(|node| Some((node.key()?, node.text(P::ValueValue)))));
        self.build(node, placement)
    }

    /// Finds a large table at or below `node`. A search stops at its first match, so it never
    /// enters the table.
    fn find_large_table(&self, node: &Node) -> Result<Option<Node>> {
        let session = self.session;
        let mut condition =
            session.call(|| session.property_equals(P::IsGridPatternAvailable, true))?;
        for _ in 0..MAX_TABLE_PROBES {
            let find = || {
                optional(node.0.find_first_build_cache(
                    TreeScope::Subtree,
                    &condition,
                    &session.cache_request(Depth::Element)?,
                ))
            };
            match session.call(find)?.map(Node::from) {
                // Chromium builds a page's whole tree whatever is requested, so its tables need no
                // special handling.
                Some(table) if grid::is_large(&table) && !table.has_framework(&["Chrome"]) => {
                    return Ok(Some(table));
                }
                // A condition cannot express "more than", so each small size is excluded in turn.
                Some(table) => {
                    let same_size = || {
                        session
                            .property_equals(P::GridRowCount, table.count(P::GridRowCount) as i32)
                    };
                    let automation = &session.automation;
                    condition = session.call(|| {
                        automation.create_and_condition(
                            condition,
                            automation.create_not_condition(same_size()?)?,
                        )
                    })?;
                }
                None => break,
            }
        }
        Ok(None)
    }

    fn build(&mut self, node: &Node, placement: &Placement) -> Result<Option<Branch>> {
        self.assemble(node, placement, Self::build)
    }

    /// Translates and caches a node. Returns `None` if the node was already visited or should be
    /// left out.
    pub(crate) fn describe(&mut self, node: &Node, placement: &Placement) -> Option<Element> {
        let key = node.key().unwrap_or_else(|| placement.fallback_key.clone());
        // UI Automation lists a dialog under its owner, but we treat it as a separate window.
        let is_dialog =
            placement.depth > 0 && self.native_window(node).is_some_and(|native| !native.popup);
        if is_dialog || !self.seen.insert(key.clone()) {
            return None;
        }
        let mut element =
            translate::element(node, self.session.handle(key.clone()), placement.context);
        if element.is(States::HIDDEN) && !self.options.hidden && placement.depth > 0 {
            return None;
        }
        match self.values.remove(&key) {
            // Qt and Chromium give a cell's text as its name, and give a value only while the cell
            // is being edited.
            Some(value)
                if value.is_empty()
                    && element.role == Role::Cell
                    && node.has_framework(&["Qt", "Chrome"]) => {}
            // The value may be truncated, so it is loaded later through the text pattern.
            Some(value)
                if value.encode_utf16().count() >= MAX_EDIT_VALUE_UNITS
                    && element.role == Role::Textbox
                    && node.is(P::IsTextPatternAvailable) => {}
            Some(value) if element.role == Role::Cell => {
                element.name = text::normalize_newlines(&value)
            }
            Some(value) if element.missing_fields(Fields::VALUE) == Fields::VALUE => {
                text::store_value(&mut element, &value)
            }
            Some(url) if element.is_page() => text::store_value(&mut element, &url),
            _ => {}
        }
        if node.control_type() == ControlType::Document {
            self.pages.push(node.clone());
        }
        let entry = CachedElement {
            node: node.clone(),
            context: placement.context,
            parent: placement.parent.clone(),
        };
        self.session.cache.lock().insert(key, entry);
        Some(element)
    }

    fn assemble(
        &mut self,
        node: &Node,
        placement: &Placement,
        read_child: impl Fn(&mut Self, &Node, &Placement) -> Result<Option<Branch>>,
    ) -> Result<Option<Branch>> {
        let Some(element) = self.describe(node, placement) else { return Ok(None) };
        let mut branch = Branch::from(element);
        let mut nodes = Vec::new();
        for (index, child) in node.children().into_iter().enumerate() {
            // Synthetic rows and cells can add two levels for each real one.
            if self.seen.len() >= MAX_NODES || 3 * (placement.depth + 1) >= Branch::MAX_DEPTH {
                branch.element.unread = Some(Unread::TooLarge);
                break;
            }
            if !is_decoration(&child, &branch.element)
                && let Some(child_branch) = read_child(
                    self,
                    &child,
                    &table::placement_for(
                        &child,
                        placement.for_child(node, &branch.element, index),
                    ),
                )?
            {
                branch.children.push(child_branch);
                nodes.push(child);
            }
        }
        table::normalize(&mut branch, node, &nodes);
        let is_page = branch.element.is_page();
        if is_page && branch.children.is_empty() && branch.element.name.is_empty() {
            branch.element.unread = Some(Unread::NotBuilt);
        }
        Ok(Some(branch))
    }
}
