//! [`Snapshot`] is one reading of an app, and [`Node`] is an element in it.

use std::ops::Deref;
use std::sync::OnceLock;

use a11y_core::backend::{App, FetchOptions, NativeId};
use a11y_core::diff::{Change, Diff, DiffInput, diff};
use a11y_core::identity::{Identity, identify};
use a11y_core::{Element, Fields, Handle, NodeId, Result, Role, States, Traits, Tree, View};
use foldhash::HashMap;

use crate::runtime::call::Call;
use crate::screen::denied::own_names;
use crate::snapshot::errors::{no_window, window_closed, window_denied};
use crate::snapshot::window::{ForeignWindow, Scope, Window};

/// How many values are read to see what an action has changed.
const MAX_WATCHED_VALUES: usize = 2000;

/// No command is answered from an earlier command's snapshot.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) scope: Scope,
    pub(crate) view: View,
    /// One for each element of the view.
    pub(crate) identities: Vec<Identity>,
    /// How many elements share each match key. It is counted on first use.
    likeness_counts: OnceLock<HashMap<u64, usize>>,
    /// One for each root of the view.
    windows: Vec<Window>,
    /// The app's menus and drop-downs as the window system lists them, whether or not they are in the tree.
    pub(crate) popups: Vec<NativeId>,
    pub(crate) foreign: Vec<ForeignWindow>,
    /// The processes that the app has started and that may show windows for it. Only actions read them.
    pub(crate) helpers: Vec<u32>,
    pub(crate) options: FetchOptions,
    /// Whether it holds every window of the app.
    pub(crate) is_whole: bool,
}

impl Snapshot {
    pub(crate) fn new(scope: Scope, view: View, windows: Vec<Window>) -> Self {
        Self {
            scope,
            identities: identify(&view.tree),
            view,
            likeness_counts: OnceLock::new(),
            windows,
            popups: Vec::new(),
            foreign: Vec::new(),
            helpers: Vec::new(),
            options: FetchOptions::default(),
            is_whole: true,
        }
    }

    /// The snapshot of the same app after it has exited.
    pub(crate) fn emptied(&self) -> Self {
        Self::new(self.scope.clone(), View::default(), Vec::new())
    }

    pub(crate) fn app(&self) -> &App {
        &self.scope.app
    }

    pub(crate) fn tree(&self) -> &Tree {
        &self.view.tree
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.windows.is_empty()
    }

    /// `id` must come from this snapshot's tree.
    pub(crate) fn node(&self, id: NodeId) -> Node<'_> {
        Node { snapshot: self, id }
    }

    fn nodes_of(&self, ids: impl Iterator<Item = NodeId>) -> impl Iterator<Item = Node<'_>> {
        ids.map(|id| self.node(id))
    }

    /// Every element, in tree order.
    pub(crate) fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> + Clone {
        self.tree().ids().map(|id| self.node(id))
    }

    /// Every window.
    pub(crate) fn roots(&self) -> impl Iterator<Item = Node<'_>> {
        self.nodes_of(self.tree().roots())
    }

    /// The windows that the caller means.
    pub(crate) fn scope_roots(&self) -> impl Iterator<Item = Node<'_>> {
        self.nodes_of(self.view.scope.iter().copied())
    }

    /// Every element of the windows that the caller means.
    pub(crate) fn scope_nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.nodes_of(self.view.in_scope())
    }

    pub(crate) fn find(&self, handle: &Handle) -> Option<Node<'_>> {
        self.tree().find_handle(handle).map(|id| self.node(id))
    }

    /// The window that the caller named, if it named one and that is still open.
    pub(crate) fn named_window(&self) -> Option<Node<'_>> {
        self.find(self.scope.window.as_ref()?)
    }

    pub(crate) fn modal(&self) -> Option<Node<'_>> {
        self.view.modal().map(|id| self.node(id))
    }

    /// A modal dialog that is all that its page shows. Browsers take the rest of the page out of the tree.
    pub(crate) fn page_modal(&self) -> Option<Node<'_>> {
        self.modal().filter(|modal| modal.parent().is_some_and(|page| page.children().count() == 1))
    }

    pub(crate) fn dialogs(&self) -> impl Iterator<Item = Node<'_>> {
        self.nodes().filter(|node| match node.role {
            Role::Dialog => true,
            Role::Window => node.is(States::MODAL) && !node.window().is_popup(),
            _ => false,
        })
    }

    /// Every name that the app goes by.
    pub(crate) fn app_names(&self) -> Vec<&str> {
        let natives = self.windows.iter().filter_map(|window| window.native.as_ref());
        own_names(self.app()).chain(natives.map(|native| &*native.app_name)).collect()
    }

    /// Fails if the scope has no window left, or if all that it means is denied.
    pub(crate) fn require_window(&self) -> Result<()> {
        let named = self.scope.window.as_ref();
        let is_named = |window: &&Window| named.is_none_or(|named| *named == window.element.handle);
        if !self.windows.iter().any(|window| is_named(&window)) {
            return Err(if named.is_some() {
                window_closed(self.app())
            } else {
                no_window(self.app())
            });
        }
        let mut meant = self.scope_roots().map(Node::window).filter(is_named).peekable();
        if meant.peek().is_some() && meant.all(Window::is_denied) {
            return Err(window_denied(self.app()));
        }
        Ok(())
    }

    /// Whether a window that answered in `earlier` no longer does, with no new dialog to explain that.
    pub(crate) fn has_frozen_since(&self, earlier: &Self) -> bool {
        let frozen = |snapshot: &Self| {
            snapshot.windows.iter().filter(|window| window.is_unresponsive()).count()
        };
        frozen(self) > frozen(earlier) && self.windows.len() <= earlier.windows.len()
    }

    pub(crate) fn diff_to(&self, later: &Self) -> Diff {
        diff(self.diff_input(), later.diff_input())
    }

    fn diff_input(&self) -> DiffInput<'_> {
        DiffInput { tree: self.tree(), identities: &self.identities }
    }

    /// Runs `work` as if the caller had meant these windows.
    pub(crate) fn with_scope<T>(
        &mut self,
        roots: Vec<NodeId>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let meant = std::mem::replace(&mut self.view.scope, roots);
        let result = work(self);
        self.view.scope = meant;
        result
    }

    /// Reads the fields that a fetch leaves out, where they are not known yet.
    pub(crate) fn load(
        &mut self,
        call: &Call,
        ids: impl IntoIterator<Item = NodeId>,
        fields: Fields,
    ) -> Result<()> {
        self.view.tree.load(ids, fields, call)
    }

    /// Reads what a later diff needs: the values, and the caret of the focused field.
    pub(crate) fn load_for_diff(&mut self, call: &Call) -> Result<()> {
        let tree = &mut self.view.tree;
        let mut with_value: Vec<_> = tree.ids().filter(|&id| tree[id].role.has_value()).collect();
        with_value.sort_by_key(|&id| tree[id].is(States::OFFSCREEN));
        tree.load(with_value.into_iter().take(MAX_WATCHED_VALUES), Fields::VALUE, call)?;
        let focused: Vec<_> = tree.ids().filter(|&id| tree[id].is(States::FOCUSED)).collect();
        tree.load(focused, Fields::VALUE | Fields::SELECTION, call)
    }
}

/// An element that borrows its snapshot, so that it cannot be used with another one.
#[derive(Clone, Copy)]
pub(crate) struct Node<'s> {
    snapshot: &'s Snapshot,
    id: NodeId,
}

impl Deref for Node<'_> {
    type Target = Element;

    fn deref(&self) -> &Element {
        self.element()
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && std::ptr::eq(self.snapshot, other.snapshot)
    }
}

impl<'s> Node<'s> {
    pub(crate) fn index(self) -> NodeId {
        self.id
    }

    pub(crate) fn snapshot(self) -> &'s Snapshot {
        self.snapshot
    }

    pub(crate) fn tree(self) -> &'s Tree {
        self.snapshot.tree()
    }

    pub(crate) fn element(self) -> &'s Element {
        &self.tree()[self.id]
    }

    pub(crate) fn parent(self) -> Option<Self> {
        self.tree().parent(self.id).map(|id| self.snapshot.node(id))
    }

    pub(crate) fn is_root(self) -> bool {
        self.parent().is_none()
    }

    pub(crate) fn root(self) -> Self {
        self.snapshot.node(self.tree().root_of(self.id))
    }

    /// Itself, and then each element that it is in.
    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        self.snapshot.nodes_of(self.tree().ancestors(self.id))
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        self.snapshot.nodes_of(self.tree().children(self.id))
    }

    /// Itself, and then all that is in it.
    pub(crate) fn subtree(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        self.tree().subtree(self.id).map(move |id| self.snapshot.node(id))
    }

    pub(crate) fn descendants(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        self.tree().descendants(self.id).map(move |id| self.snapshot.node(id))
    }

    pub(crate) fn is_leaf(self) -> bool {
        self.tree().descendants(self.id).is_empty()
    }

    /// Whether `other` is this element or is in it.
    pub(crate) fn contains(self, other: Self) -> bool {
        self.tree().subtree(self.id).contains(&other.id)
    }

    /// Whether one of the two contains the other.
    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.contains(other) || other.contains(self)
    }

    /// The nearest element with this role, of itself and those that it is in.
    pub(crate) fn closest(self, role: Role) -> Option<Self> {
        self.ancestors().find(|outer| outer.role == role)
    }

    /// The nearest row, option or list item, of itself and those that it is in.
    pub(crate) fn item(self) -> Option<Self> {
        self.ancestors().find(|outer| outer.role.is_item())
    }

    /// The element in its subtree that has the keyboard focus.
    pub(crate) fn focused(self) -> Option<Self> {
        self.tree().focused(self.tree().subtree(self.id)).map(|id| self.snapshot.node(id))
    }

    /// All the text in it.
    pub(crate) fn text(self) -> String {
        self.tree().text_of(self.id)
    }

    /// Whether some of what is in it was not read.
    pub(crate) fn is_truncated(self) -> bool {
        self.tree().is_truncated(self.id)
    }

    pub(crate) fn window(self) -> &'s Window {
        &self.snapshot.windows[self.tree().roots().take_while(|&root| root <= self.id).count() - 1]
    }

    pub(crate) fn is_file_dialog(self) -> bool {
        self.window().path_entry().is_some() || self.has(Traits::FILE_DIALOG)
    }

    /// Whether nothing else in the app could be mistaken for it.
    pub(crate) fn is_unique(self) -> bool {
        let Snapshot { identities, likeness_counts, .. } = self.snapshot;
        let counts = likeness_counts.get_or_init(|| {
            let mut counts = HashMap::default();
            for identity in identities {
                *counts.entry(identity.match_key()).or_default() += 1;
            }
            counts
        });
        counts.get(&identities[self.id].match_key()) == Some(&1)
    }

    /// The topmost modal dialog that blocks its window and no other.
    pub(crate) fn sheet(self) -> Option<Self> {
        let owner = &self.window().element.handle;
        self.snapshot.roots().find(|root| {
            root.has(Traits::BLOCKS_ONLY_OWNER) && root.window().owners.contains(owner)
        })
    }

    /// The modal dialog that keeps a person from using it.
    pub(crate) fn blocker(self) -> Option<Self> {
        if let Some(sheet) = self.sheet() {
            return Some(sheet);
        }
        let modal = self.snapshot.modal().filter(|modal| !modal.contains(self))?;
        let blocks = if modal.is_root() {
            !self.window().is_popup() && !self.window().owners.contains(&modal.handle)
        } else {
            // A page's dialog does not block the browser's own controls.
            let blocked = modal.closest(Role::Document).unwrap_or(modal.root());
            blocked.contains(self) && !self.contains(modal)
        };
        blocks.then_some(modal)
    }
}

/// The element that a change is about. A removed one is in `before`.
pub(crate) fn changed_node<'s>(
    change: &Change,
    before: &'s Snapshot,
    after: &'s Snapshot,
) -> Node<'s> {
    match *change {
        Change::Removed(id) => before.node(id),
        Change::Added(id) | Change::Modified { after: id, .. } => after.node(id),
    }
}
