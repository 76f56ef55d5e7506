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
use crate::session::{Depth, Entry, Session};
use crate::translate::{self, Setting, is_trim};
use crate::{grid, table, text};

const MAX_NODES: usize = 100_000;
const MAX_TRIES: usize = 3;
/// The stock edit control cuts its value at about this many UTF-16 units.
const MAX_VALUE_CHARS: usize = 4095;
/// Small tables that are passed over in the search for a large one.
const MAX_PROBES: usize = 4;
/// The window in which Chromium, Electron and WebView2 show a page. It is described once it is asked for.
const PAGE_WINDOW: &str = "Chrome_RenderWidgetHostHWND";

fn of_window(session: &Session, window: NativeId, depth: Depth) -> Result<Node> {
    let read = || {
        session
            .automation
            .element_from_handle_build_cache((window.0 as isize).into(), &session.request(depth)?)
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
        let node = match of_window(session, native.id, Depth::Children) {
            Err(error) if matches!(error.code(), Code::Stale | Code::Unsupported) => continue,
            node => node?,
        };
        let origin = Point::new(native.content.x, native.content.y);
        let setting = Setting {
            parent: None,
            origin,
            in_page: false,
            may_scroll: native.minimized,
            is_shut: false,
        };
        let key: Arc<str> = node.key().unwrap_or_else(|| format!("window:{}", native.id.0).into());
        let mut element = translate::element(&node, session.handle(key.clone()), setting);
        // Its own bounds take in the title bar and a border that cannot be seen.
        element.bounds = Some(Rect::new(0, 0, native.content.width, native.content.height));
        element.states.set(States::FOCUSED, native.focused);
        session.known.lock().note(key, Entry { node, setting, parent: None });
        windows.push((native.id, element));
    }
    Ok(windows)
}

pub(crate) fn fetch(
    session: &Session,
    roots: &[Element],
    extra: &FetchOptions,
) -> Result<Vec<Branch>> {
    let natives = session.natives()?;
    let mut walk = Walk {
        session,
        extra,
        natives,
        seen: HashSet::default(),
        values: HashMap::default(),
        pages: Vec::new(),
    };
    let mut entries: Vec<_> = roots
        .iter()
        .enumerate()
        .filter_map(|(at, root)| Some((at, session.entry(&root.handle).ok()?)))
        .collect();
    // A menu or a list may be both a window and a part of what opened it, which is the better place.
    entries.sort_by_key(|(_, entry)| walk.native(&entry.node).is_some_and(|native| native.popup));
    if entries.iter().any(|(_, entry)| entry.parent.is_none()) {
        session.known.lock().age();
    }
    let mut branches = Vec::new();
    for (at, entry) in entries {
        branches.extend(walk.root(&roots[at], entry)?.map(|branch| (at, branch)));
    }
    branches.sort_by_key(|(at, _)| *at);
    Ok(branches.into_iter().map(|(_, branch)| branch).collect())
}

/// Where a node is to go.
#[derive(Clone)]
pub(crate) struct Spot {
    pub(crate) setting: Setting,
    pub(crate) parent: Option<Arc<str>>,
    /// For a node with no runtime id.
    pub(crate) spare_key: Arc<str>,
    pub(crate) depth: usize,
}

impl Spot {
    pub(crate) fn inside(&self, node: &Node, element: &Element, index: usize) -> Self {
        let (key, setting) = (&element.handle.key, self.setting.inside(node, element));
        Self {
            setting,
            parent: Some(key.clone()),
            spare_key: format!("{key}/{index}").into(),
            depth: self.depth + 1,
        }
    }
}

pub(crate) struct Walk<'a> {
    pub(crate) session: &'a Session,
    pub(crate) extra: &'a FetchOptions,
    natives: Vec<NativeWindow>,
    seen: HashSet<Arc<str>>,
    values: HashMap<Arc<str>, String>,
    pages: Vec<Node>,
}

impl Walk<'_> {
    fn native(&self, node: &Node) -> Option<&NativeWindow> {
        self.natives.iter().find(|native| node.is_window(native.id))
    }

    fn root(
        &mut self,
        root: &Element,
        Entry { node, mut setting, parent }: Entry,
    ) -> Result<Option<Branch>> {
        // Whether the combo box that it is in is open may have changed since.
        setting.is_shut = false;
        let window = self.native(&node).filter(|_| parent.is_none()).map(|native| native.id);
        let spot = Spot { setting, parent, spare_key: root.handle.key.clone(), depth: 0 };
        let Some(mut branch) = self.read(&node, &spot)? else { return Ok(None) };
        let Some(window) = window else {
            (branch.element.position, branch.element.column) = (root.position, root.column);
            return Ok(Some(branch));
        };
        branch.element.bounds = root.bounds;
        for (index, page) in
            self.session.host.inner_windows(window, PAGE_WINDOW).into_iter().enumerate()
        {
            if self.pages.iter().any(|seen| seen.is_window(page)) {
                continue;
            }
            let page = match of_window(self.session, page, Depth::Element) {
                Err(error) if error.code() == Code::Stale => continue,
                page => page?,
            };
            let spot = spot.inside(&node, &branch.element, usize::MAX - index);
            branch.children.extend(self.read(&page, &spot)?);
        }
        Ok(Some(branch))
    }

    /// Reads it afresh, with all that is in it. None if it has gone.
    fn read(&mut self, stale: &Node, spot: &Spot) -> Result<Option<Branch>> {
        for _ in 0..MAX_TRIES {
            let seen = self.seen.clone();
            match self.read_once(stale, spot) {
                Err(error) if error.code() == Code::Stale => self.seen = seen,
                read => return read,
            }
            // What went may have been only something inside it.
            match self.session.read(&stale.0, Depth::Element) {
                Err(error) if error.code() == Code::Stale => return Ok(None),
                read => read?,
            };
        }
        Err(Error::new(Code::NotResponding, "the app keeps changing while it is read"))
    }

    fn read_once(&mut self, stale: &Node, spot: &Spot) -> Result<Option<Branch>> {
        let Some(large) = self.large_table_in(stale)? else { return self.read_whole(stale, spot) };
        if large.key().is_some() && large.key() == stale.key() {
            return self
                .describe(&large, spot)
                .map(|element| grid::read(self, &large, element, spot))
                .transpose();
        }
        let node = self.session.read(&stale.0, Depth::Children)?;
        self.assemble(&node, spot, Self::read)
    }

    pub(crate) fn read_whole(&mut self, stale: &Node, spot: &Spot) -> Result<Option<Branch>> {
        let node = self.session.read(&stale.0, Depth::Subtree)?;
        self.take_whole(&node, spot)
    }

    /// For a node whose subtree is cached.
    pub(crate) fn take_whole(&mut self, node: &Node, spot: &Spot) -> Result<Option<Branch>> {
        let session = self.session;
        let valued = session.call(|| {
            let is_plain = session.equal(P::IsPassword, false)?;
            let condition = session
                .automation
                .create_and_condition(session.equal(P::IsValuePatternAvailable, true)?, is_plain)?;
            let request = session.request_for(&[P::RuntimeId, P::ValueValue], Depth::Element)?;
            optional(node.0.find_all_build_cache(TreeScope::Subtree, &condition, &request))
        })?;
        let valued = valued.into_iter().flatten().map(Node::from);
        self.values.extend(valued.filter_map(|node| Some((node.key()?, node.text(P::ValueValue)))));
        self.build(node, spot)
    }

    /// A search stops at its first match, so it never goes into that.
    fn large_table_in(&self, node: &Node) -> Result<Option<Node>> {
        let session = self.session;
        let mut condition = session.call(|| session.equal(P::IsGridPatternAvailable, true))?;
        for _ in 0..MAX_PROBES {
            let find = || {
                optional(node.0.find_first_build_cache(
                    TreeScope::Subtree,
                    &condition,
                    &session.request(Depth::Element)?,
                ))
            };
            match session.call(find)?.map(Node::from) {
                // A page is described as a whole, whatever is asked for.
                Some(table) if grid::is_large(&table) && !table.is_of(&["Chrome"]) => {
                    return Ok(Some(table));
                }
                // A condition cannot say "more than".
                Some(table) => {
                    let same_size =
                        || session.equal(P::GridRowCount, table.count(P::GridRowCount) as i32);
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

    fn build(&mut self, node: &Node, spot: &Spot) -> Result<Option<Branch>> {
        self.assemble(node, spot, Self::build)
    }

    /// None if it has been seen already, or is not wanted.
    pub(crate) fn describe(&mut self, node: &Node, spot: &Spot) -> Option<Element> {
        let key = node.key().unwrap_or_else(|| spot.spare_key.clone());
        // A dialog is listed under its owner, and is a window of its own for us.
        let is_dialog = spot.depth > 0 && self.native(node).is_some_and(|native| !native.popup);
        if is_dialog || !self.seen.insert(key.clone()) {
            return None;
        }
        let mut element = translate::element(node, self.session.handle(key.clone()), spot.setting);
        if element.is(States::HIDDEN) && !self.extra.hidden && spot.depth > 0 {
            return None;
        }
        match self.values.remove(&key) {
            // These give a cell's text as its name, and a value only to one that is being edited.
            Some(value)
                if value.is_empty()
                    && element.role == Role::Cell
                    && node.is_of(&["Qt", "Chrome"]) => {}
            Some(value)
                if value.encode_utf16().count() >= MAX_VALUE_CHARS
                    && element.role == Role::Textbox
                    && node.is(P::IsTextPatternAvailable) => {}
            Some(value) if element.role == Role::Cell => {
                element.name = text::with_plain_ends(&value)
            }
            Some(value) if element.lacks(Fields::VALUE) == Fields::VALUE => {
                text::keep_value(&mut element, &value)
            }
            Some(url) if element.is_page() => text::keep_value(&mut element, &url),
            _ => {}
        }
        if node.kind() == ControlType::Document {
            self.pages.push(node.clone());
        }
        let entry =
            Entry { node: node.clone(), setting: spot.setting, parent: spot.parent.clone() };
        self.session.known.lock().note(key, entry);
        Some(element)
    }

    fn assemble(
        &mut self,
        node: &Node,
        spot: &Spot,
        child_of: impl Fn(&mut Self, &Node, &Spot) -> Result<Option<Branch>>,
    ) -> Result<Option<Branch>> {
        let Some(element) = self.describe(node, spot) else { return Ok(None) };
        let (mut branch, mut nodes) = (Branch::from(element), Vec::new());
        for (index, child) in node.children().into_iter().enumerate() {
            // Rows and cells that we make up add two levels.
            if self.seen.len() >= MAX_NODES || 3 * (spot.depth + 1) >= Branch::DEPTH_LIMIT {
                branch.element.unread = Some(Unread::TooLarge);
                break;
            }
            if !is_trim(&child, &branch.element)
                && let Some(inner) = child_of(
                    self,
                    &child,
                    &table::spot_for(&child, spot.inside(node, &branch.element, index)),
                )?
            {
                branch.children.push(inner);
                nodes.push(child);
            }
        }
        table::shape(&mut branch, node, &nodes);
        let is_page = branch.element.is_page();
        if is_page && branch.children.is_empty() && branch.element.name.is_empty() {
            branch.element.unread = Some(Unread::NotBuilt);
        }
        Ok(Some(branch))
    }
}
