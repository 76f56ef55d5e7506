//! Reading windows in bulk: one call for the structure and one for the values.
//!
//! A large table would take minutes that way, so it is looked for first, and the way down to it is
//! gone level by level.

use std::sync::Arc;

use a11y_core::backend::{FetchOptions, NativeId, NativeWindow};
use a11y_core::{Branch, Code, Element, Error, Fields, Point, Rect, Result, Role, States, Unread};
use foldhash::{HashMap, HashSet};
use uiautomation::types::{ControlType, TreeScope, UIProperty as P};

use crate::com::optional;
use crate::node::Node;
use crate::session::{CachedElement, Depth, Session};
use crate::translate::{self, Context, is_decoration};
use crate::{grid, table, text};

const MAX_NODES: usize = 100_000;
const MAX_READ_ATTEMPTS: usize = 3;
/// The stock edit control cuts its value at about this many UTF-16 units.
const MAX_EDIT_VALUE_UNITS: usize = 4095;
/// Small tables that are passed over in the search for a large one.
const MAX_TABLE_PROBES: usize = 4;
/// The window in which Chromium, Electron and WebView2 show a page. It is described once it is asked for.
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

/// A window that UI Automation cannot describe is left out.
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
        // Its own bounds take in the title bar and a border that cannot be seen.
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
    // A menu or a list may be both a window and a part of what opened it, which is the better place.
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

/// Where a node is to go.
#[derive(Clone)]
pub(crate) struct Placement {
    pub(crate) context: Context,
    pub(crate) parent: Option<Arc<str>>,
    /// For a node with no runtime id.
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

pub(crate) struct Walk<'a> {
    pub(crate) session: &'a Session,
    pub(crate) options: &'a FetchOptions,
    natives: Vec<NativeWindow>,
    seen: HashSet<Arc<str>>,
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
        // Whether the combo box that it is in is open may have changed since.
        context.in_closed_popup = false;
        let window = self.native_window(&node).filter(|_| parent.is_none()).map(|native| native.id);
        let placement =
            Placement { context, parent, fallback_key: root.handle.key.clone(), depth: 0 };
        let Some(mut branch) = self.read(&node, &placement)? else { return Ok(None) };
        let Some(window) = window else {
            (branch.element.position, branch.element.column) = (root.position, root.column);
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

    /// Reads it afresh, with all that is in it. None if it has gone.
    fn read(&mut self, cached: &Node, placement: &Placement) -> Result<Option<Branch>> {
        for _ in 0..MAX_READ_ATTEMPTS {
            let seen = self.seen.clone();
            match self.read_once(cached, placement) {
                Err(error) if error.code() == Code::Stale => self.seen = seen,
                read => return read,
            }
            // What went may have been only something inside it.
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
            return self
                .describe(&large, placement)
                .map(|element| grid::read(self, &large, element, placement))
                .transpose();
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

    /// For a node whose subtree is cached.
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

    /// A search stops at its first match, so it never goes into that.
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
                // A page is described as a whole, whatever is asked for.
                Some(table) if grid::is_large(&table) && !table.has_framework(&["Chrome"]) => {
                    return Ok(Some(table));
                }
                // A condition cannot say "more than".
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

    /// None if it has been seen already, or is not wanted.
    pub(crate) fn describe(&mut self, node: &Node, placement: &Placement) -> Option<Element> {
        let key = node.key().unwrap_or_else(|| placement.fallback_key.clone());
        // A dialog is listed under its owner, and is a window of its own for us.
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
            // These give a cell's text as its name, and a value only to one that is being edited.
            Some(value)
                if value.is_empty()
                    && element.role == Role::Cell
                    && node.has_framework(&["Qt", "Chrome"]) => {}
            Some(value)
                if value.encode_utf16().count() >= MAX_EDIT_VALUE_UNITS
                    && element.role == Role::Textbox
                    && node.is(P::IsTextPatternAvailable) => {}
            Some(value) if element.role == Role::Cell => {
                element.name = text::normalize_newlines(&value)
            }
            Some(value) if element.lacks(Fields::VALUE) == Fields::VALUE => {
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
        let (mut branch, mut nodes) = (Branch::from(element), Vec::new());
        for (index, child) in node.children().into_iter().enumerate() {
            // Rows and cells that we make up add two levels.
            if self.seen.len() >= MAX_NODES || 3 * (placement.depth + 1) >= Branch::DEPTH_LIMIT {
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
