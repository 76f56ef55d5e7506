//! Takes snapshots.

use std::time::Duration;

use a11y_core::backend::{App, FetchOptions};
use a11y_core::{
    Branch, Code, Element, Error, Fields, Labelling, NodeId, Result, Role, States, Traits, Tree,
    Unread, View,
};
use a11y_policy::Settings;

use crate::runtime::call::Call;
use crate::screen::denied::own_names;
use crate::snapshot::errors::{name_app_in, window_not_responding};
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::passwords::watch_passwords;
use crate::snapshot::reader::Reader;
use crate::snapshot::redrawn::detect::{detect_redrawn_cells, mark_redrawn_cells};
use crate::snapshot::survey::{DesktopState, foreign_windows, list_windows};
use crate::snapshot::window::{ForeignHost, ForeignWindow, Scope, Window};
use crate::timing::{BUSY_TIMEOUT, LAYOUT_TIME, LAZY_TREE_POLL, LAZY_TREE_TIMEOUT};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Breadth {
    /// Only the windows that the caller means.
    Scope,
    /// Every window, as an action's effect may show in any of them.
    App,
}

pub(crate) fn take_snapshot(
    reader: &Reader,
    scope: &Scope,
    desktop: &DesktopState,
    breadth: Breadth,
    options: &FetchOptions,
) -> Result<Snapshot> {
    let earlier = if options.skips_fields {
        Some(reader.cache.apps.with(scope.app.id, |app| app.labelling.clone()))
    } else {
        // An action reads twice, so it reuses the last snapshot's labels if nothing has come or gone.
        let last_seen = reader.memory.last_seen.lock().clone().filter(|_| breadth == Breadth::App);
        last_seen.map(|last| last.view.labelling.clone())
    };
    let earlier = earlier.unwrap_or_default();
    let read = || read_once(reader, scope, desktop, breadth, options, &earlier);
    let unbuilt = |snapshot: &Snapshot| {
        snapshot
            .scope_nodes()
            .find(|node| node.unread == Some(Unread::NotBuilt))
            .map(|node| node.handle.clone())
    };
    let mut snapshot = read()?;
    if let Some(handle) = unbuilt(&snapshot)
        && reader.cache.apps.with(scope.app.id, |app| app.awaited.replace(handle.clone()))
            != Some(handle)
    {
        let until = reader.call.within(LAZY_TREE_TIMEOUT);
        while unbuilt(&snapshot).is_some() && !until.is_expired() {
            until.sleep(LAZY_TREE_POLL);
            snapshot = read()?;
        }
    }
    reader.cache.apps.with(scope.app.id, |app| app.labelling.clone_from(&snapshot.view.labelling));
    rebind_refs(reader, &snapshot)?;
    watch_passwords(reader, &snapshot);
    Ok(snapshot)
}

/// A snapshot of the scope alone, with the default options.
pub(crate) fn snapshot_scope(
    reader: &Reader,
    scope: &Scope,
    desktop: &DesktopState,
) -> Result<Snapshot> {
    take_snapshot(reader, scope, desktop, Breadth::Scope, &FetchOptions::default())
}

/// Reads all of the same app again, ready for a diff. The snapshot is empty if the app has exited.
pub(crate) fn refresh(reader: &Reader, earlier: &Snapshot) -> Result<Snapshot> {
    let desktop = DesktopState::read(reader)?;
    if !desktop.is_running(earlier.app()) {
        return Ok(earlier.emptied());
    }
    let read = || {
        let mut snapshot = read_once(
            reader,
            &earlier.scope,
            &desktop,
            Breadth::App,
            &earlier.options,
            &earlier.view.labelling,
        )?;
        rebind_refs(reader, &snapshot)?;
        snapshot.load_for_diff(&reader.call)?;
        Ok(snapshot)
    };
    read().or_else(
        |error: Error| if error.code() == Code::Stale { Ok(earlier.emptied()) } else { Err(error) },
    )
}

/// Like [`refresh`], but waits for an app that is busy: as long as `timeout`, if that is longer than usual.
pub(crate) fn refresh_when_free(
    reader: &Reader,
    earlier: &Snapshot,
    timeout: Option<Duration>,
) -> Result<Snapshot> {
    let call = &reader.call;
    let until = call.within(call.time(BUSY_TIMEOUT).max(timeout.unwrap_or_default()));
    loop {
        let error = match refresh(reader, earlier) {
            Ok(snapshot) if snapshot.has_frozen_since(earlier) => {
                window_not_responding(earlier.app())
            }
            Err(error) if error.code() == Code::NotResponding => error,
            result => return result,
        };
        if until.is_expired() {
            return Err(error);
        }
        until.sleep(call.time(LAYOUT_TIME));
    }
}

/// One element as it is now, with what is in it. This is far cheaper than a snapshot.
pub(crate) fn read_subtree(reader: &Reader, element: &Element) -> Result<Tree> {
    Ok(read_subtree_with(reader, element, &FetchOptions::default())?.tree)
}

/// Like [`read_subtree`], with the hidden elements too.
pub(crate) fn read_subtree_with_hidden(reader: &Reader, element: &Element) -> Result<Tree> {
    Ok(read_subtree_with(
        reader,
        element,
        &FetchOptions { hidden: true, ..FetchOptions::default() },
    )?
    .tree)
}

pub(crate) fn read_subtree_with(
    reader: &Reader,
    element: &Element,
    options: &FetchOptions,
) -> Result<View> {
    let call = &reader.call;
    let mut fetched =
        call.accessibility().fetch(&[element], &permitted(call, options), &call.deadline)?;
    if fetched.is_empty() {
        return Err(Error::new(Code::Stale, format!("the {} has gone", element.role)));
    }
    fetched.iter_mut().for_each(|branch| withhold(reader, branch));
    View::new(fetched, options.hidden, call)
}

/// One element as it is now, with `fields` loaded.
pub(crate) fn reread(reader: &Reader, element: &Element, fields: Fields) -> Result<Element> {
    let mut tree = read_subtree(reader, element)?;
    tree.load([0], fields, &reader.call)?;
    Ok(tree[0].clone())
}

/// Whether the keyboard focus is now in `element`.
pub(crate) fn holds_focus(reader: &Reader, element: &Element) -> bool {
    read_subtree(reader, element).is_ok_and(|now| now.focused(now.ids()).is_some())
}

/// A window of another process, with a snapshot whose scope is that window alone.
#[derive(Clone)]
pub(crate) struct ForeignSnapshot {
    pub(crate) snapshot: Snapshot,
    root: NodeId,
}

impl ForeignSnapshot {
    /// None if the window cannot be read yet, or if it is a dialog service's and no file dialog.
    pub(crate) fn read(reader: &Reader, window: &ForeignWindow) -> Option<Self> {
        let desktop = DesktopState::read(reader).ok()?;
        let mut snapshot = snapshot_scope(reader, &Scope::whole_app(&window.app), &desktop).ok()?;
        let root = snapshot.roots().find(|root| root.window().native_id() == Some(window.id))?;
        let root = (window.host == ForeignHost::Helper || root.is_file_dialog())
            .then_some(root.index())?;
        snapshot.view.scope = vec![root];
        Some(Self { snapshot, root })
    }

    pub(crate) fn root(&self) -> Node<'_> {
        self.snapshot.node(self.root)
    }
}

fn permitted(call: &Call, options: &FetchOptions) -> FetchOptions {
    FetchOptions {
        no_scrolling: call.settings().read_only || call.settings().dry_run,
        ..options.clone()
    }
}

/// Removes what must not be read: the outdated texts of cells, and passwords that now show.
fn withhold(reader: &Reader, branch: &mut Branch) {
    mark_redrawn_cells(reader, branch);
    reader
        .cache
        .apps
        .with(branch.element.handle.app, |app| app.password_fields.hide_filled(branch));
}

/// A window's title follows its tab only a moment later, and the hidden elements include the other tabs.
fn shows_denied_tab(settings: &Settings, window: &Branch, options: &FetchOptions) -> bool {
    let is_denied = |tab: &Element| {
        tab.role == Role::Tab
            && (options.hidden || tab.is(States::SELECTED))
            && settings.denies_title(&tab.name)
    };
    window.find(&is_denied).is_some()
}

/// Gives a fetched window what was learnt of it from the window system.
fn merge_window(root: &mut Element, window: &Element) {
    root.role = window.role;
    root.traits |= window.traits & Traits::INSIDE_OWN_BORDER;
    if root.name.is_empty() {
        root.name.clone_from(&window.name);
    }
    root.states = (root.states - States::FOCUSED) | (window.states & States::MODAL);
}

fn read_once(
    reader: &Reader,
    scope: &Scope,
    desktop: &DesktopState,
    breadth: Breadth,
    options: &FetchOptions,
    earlier: &Labelling,
) -> Result<Snapshot> {
    let (call, app) = (&reader.call, &scope.app);
    let started = call.now();
    let mut listed = list_windows(reader, app, desktop)?;
    let is_meant =
        |window: &Window| scope.window.as_ref().is_none_or(|named| window.is_part_of(named));
    let mut meant = listed.iter().filter(|window| is_meant(window)).peekable();
    if meant.peek().is_some() && meant.all(Window::is_unresponsive) {
        return Err(window_not_responding(app));
    }
    // A one-shot caller is given selectors that count elements over the whole app.
    let is_whole = breadth == Breadth::App || call.profile.is_one_shot() || scope.window.is_none();
    if !is_whole {
        listed.retain(is_meant);
    }

    let is_readable =
        |window: &Window| window.has_tree() && !window.is_unresponsive() && !window.is_denied();
    let roots: Vec<_> =
        listed.iter().filter(|window| is_readable(window)).map(|window| &window.element).collect();
    let mut options = permitted(call, options);
    if app.shell.is_some() {
        let is_denied =
            |app: &&App| call.settings().lists_as_denied(&own_names(app).collect::<Vec<_>>());
        options.denied_pids = desktop.apps.iter().filter(is_denied).map(|app| app.pid).collect();
    }
    let fetched = call.accessibility().fetch(&roots, &options, &call.deadline);
    let mut fetched = fetched.map_err(|error| name_app_in(error, app))?.into_iter().peekable();
    let (mut windows, mut branches) = (Vec::new(), Vec::new());
    for mut window in listed {
        let mut branch =
            match fetched.next_if(|branch| branch.element.handle == window.element.handle) {
                Some(branch) => branch,
                None if is_readable(&window) => continue,
                None => window.element.clone().into(),
            };
        if window.is_popup() && window.has_tree() && branch.children.is_empty() {
            continue;
        }
        if shows_denied_tab(call.settings(), &branch, &options) {
            window.deny();
            branch = window.element.clone().into();
        }
        detect_redrawn_cells(reader, &branch, &window, desktop.natives_of(app));
        withhold(reader, &mut branch);
        merge_window(&mut branch.element, &window.element);
        branches.push(branch);
        windows.push(window);
    }

    let mut view = View::rebuild(earlier, branches, options.hidden, call)
        .map_err(|error| name_app_in(error, app))?;
    let roots = view.tree.roots().zip(&windows);
    view.scope = roots.filter(|(_, window)| is_meant(window)).map(|(id, _)| id).collect();
    let mut snapshot = Snapshot::new(scope.clone(), view, windows);
    if breadth == Breadth::App {
        snapshot.helpers = call.accessibility().helpers(app);
    }
    let popups = desktop.natives_of(app).filter(|native| native.popup && !native.tooltip);
    snapshot.popups = popups.map(|native| native.id).collect();
    snapshot.foreign = foreign_windows(call, app, &snapshot.helpers, desktop);
    snapshot.options = options;
    snapshot.is_whole = is_whole;
    let elements = snapshot.tree().ids().len();
    tracing::debug!(stage = "snapshot", took = ?call.since(started), elements);
    Ok(snapshot)
}

fn rebind_refs(reader: &Reader, snapshot: &Snapshot) -> Result<()> {
    let orphans = reader.cache.refs.lock().update(snapshot);
    // An element that is only hidden, as on another page of a wizard, has not been replaced.
    let old_handles: Vec<_> =
        orphans.iter().filter_map(|orphan| orphan.old_handle.as_ref()).collect();
    let mut exists =
        reader.call.accessibility().exist(&old_handles, &reader.call.deadline)?.into_iter();
    let mut refs = reader.cache.refs.lock();
    for orphan in &orphans {
        if orphan.old_handle.is_none() || exists.next() == Some(false) {
            refs.rebind(orphan.reference, snapshot.node(orphan.successor));
        }
    }
    Ok(())
}
