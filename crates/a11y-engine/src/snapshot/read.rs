//! One reading of an app. The engine answers nothing from an earlier one.

use std::sync::OnceLock;
use std::time::Duration;

use a11y_core::backend::{FetchOptions, NativeId};
use a11y_core::diff::DiffInput;
use a11y_core::identity::{Identity, identify};
use a11y_core::{
    Branch, Code, Element, Error, Fields, NodeId, Result, Role, States, Traits, Unread, View,
};
use foldhash::HashMap;

use crate::Call;
use crate::query::scope::Scope;
use crate::snapshot::foreign::ForeignWindow;
use crate::snapshot::windows::{DesktopState, Window, about, app_label, silent};

/// Values that are read to see what an action changed.
const MAX_WATCHED: usize = 2000;
/// How long an app gets, once, to describe what it builds only when asked.
const WAKING: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) scope: Scope,
    pub(crate) view: View,
    pub(crate) identities: Vec<Identity>,
    /// How many elements there are of each likeness.
    alike: OnceLock<HashMap<u64, usize>>,
    /// One for each root of the view.
    windows: Vec<Window>,
    /// The app's menus and drop-downs as the system has them, whether or not it describes them.
    pub(crate) popups: Vec<NativeId>,
    pub(crate) foreign: Vec<ForeignWindow>,
    /// The processes that the app has started and that may show windows for it. Only an action needs them.
    pub(crate) helpers: Vec<u32>,
    pub(crate) extra: FetchOptions,
    /// Whether it holds every window of the app.
    pub(crate) is_whole: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Breadth {
    Scope,
    /// An action may show in any window of its app.
    App,
}

impl Snapshot {
    pub(crate) fn diff_input(&self) -> DiffInput<'_> {
        DiffInput { tree: &self.view.tree, identities: &self.identities }
    }

    pub(crate) fn window_of(&self, id: NodeId) -> &Window {
        let tree = &self.view.tree;
        &self.windows[tree.roots().take_while(|&root| root <= id).count() - 1]
    }

    /// Whether a window that `earlier` could read has stopped answering, with no new one to show why.
    pub(crate) fn is_held_up_since(&self, earlier: &Self) -> bool {
        let silent =
            |snapshot: &Self| snapshot.windows.iter().filter(|window| window.is_silent()).count();
        silent(self) > silent(earlier) && self.windows.len() <= earlier.windows.len()
    }

    /// Whether nothing else in the app could be taken for `id`.
    pub(crate) fn is_sole(&self, id: NodeId) -> bool {
        let alike = self.alike.get_or_init(|| {
            let mut counts = HashMap::default();
            self.identities
                .iter()
                .for_each(|each| *counts.entry(each.likeness()).or_default() += 1);
            counts
        });
        alike.get(&self.identities[id].likeness()) == Some(&1)
    }

    /// Does `work` as if the caller had meant these windows.
    pub(crate) fn in_windows<T>(
        &mut self,
        roots: Vec<NodeId>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let meant = std::mem::replace(&mut self.view.scope, roots);
        let done = work(self);
        self.view.scope = meant;
        done
    }

    /// What is left of an app that has exited.
    pub(crate) fn emptied(&self) -> Self {
        let (view, identities, alike, windows, popups, foreign, helpers, extra) =
            Default::default();
        Self {
            scope: self.scope.clone(),
            view,
            identities,
            alike,
            windows,
            popups,
            foreign,
            helpers,
            extra,
            is_whole: true,
        }
    }

    /// The topmost modal dialog that blocks the window of `id` and no other.
    pub(crate) fn sheet_on(&self, id: NodeId) -> Option<NodeId> {
        let (tree, own) = (&self.view.tree, &self.window_of(id).element.handle);
        let mut sheets = tree.roots().filter(|&root| tree[root].has(Traits::BLOCKS_ONLY_OWNER));
        sheets.find(|&sheet| self.window_of(sheet).owners.contains(own))
    }

    /// The modal dialog that keeps a person from using `id`.
    pub(crate) fn blocker(&self, id: NodeId) -> Option<NodeId> {
        if let Some(sheet) = self.sheet_on(id) {
            return Some(sheet);
        }
        let tree = &self.view.tree;
        let modal = self.view.modal().filter(|&modal| !tree.subtree(modal).contains(&id))?;
        let blocks = if tree.parent(modal).is_none() {
            let window = self.window_of(id);
            !window.is_popup() && !window.owners.contains(&tree[modal].handle)
        } else {
            // A page's dialog leaves the browser's own controls alone.
            let page = tree.ancestors(modal).find(|&outer| tree[outer].role == Role::Document);
            let blocked = page.unwrap_or(tree.root_of(modal));
            tree.descendants(blocked).contains(&id) && !tree.subtree(id).contains(&modal)
        };
        blocks.then_some(modal)
    }

    /// Reads what a later diff needs: the values, and the caret of the focused field.
    pub(crate) fn load_for_diff(&mut self, call: &Call) -> Result<()> {
        let tree = &mut self.view.tree;
        let mut valued: Vec<_> = tree.ids().filter(|&id| tree[id].role.has_value()).collect();
        valued.sort_by_key(|&id| tree[id].is(States::OFFSCREEN));
        tree.load(valued.into_iter().take(MAX_WATCHED), Fields::VALUE, call)?;
        let focused: Vec<_> = tree.ids().filter(|&id| tree[id].is(States::FOCUSED)).collect();
        tree.load(focused, Fields::VALUE | Fields::SELECTION, call)
    }
}

impl Call<'_> {
    pub(crate) fn snapshot(
        &self,
        scope: &Scope,
        survey: &DesktopState,
        breadth: Breadth,
        extra: &FetchOptions,
    ) -> Result<Snapshot> {
        // An action reads twice, so it spares itself the search for labels if nothing has come or gone.
        let last_seen = self.caller.last_seen.lock().clone().filter(|_| breadth == Breadth::App);
        let nothing = View::default();
        let earlier = last_seen.as_ref().map_or(&nothing, |last| &last.view);
        let mut snapshot = self.read_once(scope, survey, breadth, extra, earlier)?;
        let unbuilt = |snapshot: &Snapshot| {
            let mut elements = snapshot.view.in_scope().map(|id| &snapshot.view.tree[id]);
            elements.find(|e| e.unread == Some(Unread::NotBuilt)).map(|e| e.handle.clone())
        };
        if let Some(handle) = unbuilt(&snapshot)
            && self.engine.memory.lock().of(scope.app.id).waited_for.replace(handle.clone())
                != Some(handle)
        {
            let until = self.deadline.within(WAKING);
            while unbuilt(&snapshot).is_some() && !until.is_expired() {
                until.sleep(Duration::from_millis(50));
                snapshot = self.read_once(scope, survey, breadth, extra, earlier)?;
            }
        }
        self.rebind_refs(&snapshot)?;
        self.watch_passwords(&snapshot);
        Ok(snapshot)
    }

    /// Takes out of a branch what must not be read: old texts of cells, and passwords that now show.
    fn withhold(&self, branch: &mut Branch) {
        self.mark_redrawn_cells(branch);
        let app = branch.element.handle.app;
        self.engine.memory.lock().of(app).password_fields.keep_hidden(branch);
    }

    /// The same app again, all of it.
    pub(crate) fn refresh(&self, earlier: &Snapshot) -> Result<Snapshot> {
        let (survey, app) = (self.survey()?, &earlier.scope.app);
        if !survey.is_running(app) {
            return Ok(earlier.emptied());
        }
        let read = self
            .read_once(&earlier.scope, &survey, Breadth::App, &earlier.extra, &earlier.view)
            .and_then(|mut snapshot| {
                self.rebind_refs(&snapshot)?;
                snapshot.load_for_diff(self)?;
                Ok(snapshot)
            });
        read.or_else(
            |error| if error.code() == Code::Stale { Ok(earlier.emptied()) } else { Err(error) },
        )
    }

    fn read_once(
        &self,
        scope: &Scope,
        survey: &DesktopState,
        breadth: Breadth,
        extra: &FetchOptions,
        earlier: &View,
    ) -> Result<Snapshot> {
        let mut listed = self.windows(&scope.app, survey)?;
        let is_meant =
            |window: &Window| scope.window.as_ref().is_none_or(|w| window.is_covered_by(w));
        let mut meant = listed.iter().filter(|window| is_meant(window)).peekable();
        if meant.peek().is_some() && meant.all(Window::is_silent) {
            return Err(silent(&scope.app));
        }
        // A short-lived caller is given selectors that count over the whole app.
        let is_whole = breadth == Breadth::App || self.caller.short_lived || scope.window.is_none();
        if !is_whole {
            listed.retain(is_meant);
        }
        let can_be_read =
            |window: &Window| window.has_tree() && !window.is_silent() && !window.is_denied();
        let roots: Vec<_> = listed.iter().filter(|w| can_be_read(w)).map(|w| &w.element).collect();
        let extra = &FetchOptions {
            no_scrolling: self.settings().read_only || self.settings().dry_run,
            ..extra.clone()
        };
        let fetched = self.accessibility().fetch(&roots, extra, &self.deadline);
        let mut fetched = fetched.map_err(|error| about(&scope.app, error))?.into_iter().peekable();
        let (mut windows, mut branches) = (Vec::new(), Vec::new());
        for mut window in listed {
            let own = &window.element;
            let bare = || (!can_be_read(&window)).then(|| Branch::from(own.clone()));
            let Some(mut branch) =
                fetched.next_if(|b| b.element.handle == own.handle).or_else(bare)
            else {
                continue;
            };
            if window.is_popup() && window.has_tree() && branch.children.is_empty() {
                continue;
            }
            if crate::policy::consent::shows_denied_tab(self.settings(), &branch, extra.hidden) {
                window.deny();
                branch = window.element.clone().into();
            }
            self.look_for_redrawn_cells(&branch, &window, survey.natives_of(&scope.app));
            self.withhold(&mut branch);
            let own = &window.element;
            branch.element.role = own.role;
            branch.element.traits |= own.traits & a11y_core::Traits::INSIDE_OWN_BORDER;
            if branch.element.name.is_empty() {
                branch.element.name.clone_from(&own.name);
            }
            branch.element.states =
                (branch.element.states - States::FOCUSED) | (own.states & States::MODAL);
            branches.push(branch);
            windows.push(window);
        }
        let mut view = View::following(earlier, branches, extra.hidden, self)
            .map_err(|error| about(&scope.app, error))?;
        view.scope = view
            .tree
            .roots()
            .zip(&windows)
            .filter(|(_, w)| is_meant(w))
            .map(|(id, _)| id)
            .collect();
        let identities = identify(&view.tree);
        let helpers = match breadth {
            Breadth::App => self.accessibility().helpers(&scope.app),
            Breadth::Scope => Vec::new(),
        };
        Ok(Snapshot {
            scope: scope.clone(),
            view,
            identities,
            alike: OnceLock::new(),
            windows,
            popups: survey
                .natives_of(&scope.app)
                .filter(|native| native.popup && !native.tooltip)
                .map(|native| native.id)
                .collect(),
            foreign: self.foreign_windows(&scope.app, &helpers, survey),
            helpers,
            extra: extra.clone(),
            is_whole,
        })
    }

    /// One element as it is now, with what is inside it. Far cheaper than a look at the app.
    pub(crate) fn read_subtree(&self, element: &Element, hidden: bool) -> Result<View> {
        self.read_subtree_with(element, &FetchOptions { hidden, ..FetchOptions::default() })
    }

    pub(crate) fn read_subtree_with(
        &self,
        element: &Element,
        extra: &FetchOptions,
    ) -> Result<View> {
        let extra = &FetchOptions {
            no_scrolling: self.settings().read_only || self.settings().dry_run,
            ..extra.clone()
        };
        let mut fetched = self.accessibility().fetch(&[element], extra, &self.deadline)?;
        fetched.iter_mut().for_each(|branch| self.withhold(branch));
        if fetched.is_empty() {
            return Err(Error::new(Code::Stale, format!("the {} has gone", element.role)));
        }
        View::new(fetched, extra.hidden, self)
    }
}

/// Fails if the scope has no window left.
pub(crate) fn require_window(snapshot: &Snapshot) -> Result<()> {
    let app = app_label(&snapshot.scope.app);
    match &snapshot.scope.window {
        Some(handle) if !snapshot.windows.iter().any(|window| window.element.handle == *handle) => {
            Err(Error::new(Code::Stale, format!("that window of {app} has closed"))
                .with_hint("call apps"))
        }
        None if snapshot.windows.is_empty() => {
            Err(Error::new(Code::NotFound, format!("{app} shows no window")).with_hint("call apps"))
        }
        _ => snapshot.require_allowed(),
    }
}
