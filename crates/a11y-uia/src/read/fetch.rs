//! Reads the windows or elements that the engine asks for.

use a11y_core::backend::{FetchOptions, Items, NativeId, NativeWindow};
use a11y_core::{Branch, Code, Element, Result, Role, States};

use crate::cache::CachedElement;
use crate::client::Depth;
use crate::context::Strategy;
use crate::node::Node;
use crate::read::walk::{Placement, Walk, is_sheet};
use crate::read::{grid, sheet, synthetic};
use crate::session::Session;

/// A browser's window has more elements than this, even with no page.
const MIN_BROWSER_ELEMENTS: usize = 12;

pub(crate) fn fetch(
    session: Session,
    natives: &[NativeWindow],
    roots: &[Element],
    options: &FetchOptions,
) -> Result<Vec<Branch>> {
    // A row that we made up is read with its table, which must then include it.
    let mut options = options.clone();
    options.items.extend(roots.iter().filter_map(|root| {
        let (of, row) = (synthetic::owner(&root.handle)?, root.position?);
        Some(Items { of, rows: row..row + 1, columns: None, exclusive: true })
    }));
    let mut walk = Walk::new(session, &options, natives, read_table);
    let entry_of = |root: &Element| {
        session.cached(synthetic::owner(&root.handle).as_ref().unwrap_or(&root.handle)).ok()
    };
    let mut entries: Vec<_> = roots
        .iter()
        .enumerate()
        .filter_map(|(index, root)| Some((index, entry_of(root)?)))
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
        branches.extend(read_root(&mut walk, &roots[index], entry)?.map(|branch| (index, branch)));
    }
    branches.sort_by_key(|(index, _)| *index);
    Ok(branches.into_iter().map(|(_, branch)| branch).collect())
}

fn read_table(
    walk: &mut Walk,
    node: &Node,
    table: Branch,
    placement: &Placement,
) -> Result<Branch> {
    let read = if is_sheet(node) { sheet::read } else { grid::read };
    read(walk, node, table, placement)
}

fn read_root(walk: &mut Walk, root: &Element, entry: CachedElement) -> Result<Option<Branch>> {
    let CachedElement { node, mut context, parent } = entry;
    // The enclosing combo box may have opened since the element was cached.
    context.in_closed_popup = false;
    let window = walk.native_window(&node).filter(|_| parent.is_none()).map(|native| native.id);
    let owner = synthetic::owner(&root.handle);
    let fallback_key = owner.as_ref().unwrap_or(&root.handle).key.clone();
    let placement = Placement { context, parent, fallback_key, depth: 0 };
    if let Some(window) = window {
        return read_window(walk, window, &node, root, placement);
    }
    let mut branch = walk.read(&node, &placement)?;
    if owner.is_some() {
        let whole = branch.map(|owner| match root.role {
            Role::Cell => synthetic::in_cell(owner),
            _ => owner,
        });
        branch = whole.and_then(|whole| whole.find(&|part| part.handle == root.handle).cloned());
    }
    Ok(branch.map(|mut branch| {
        (branch.element.position, branch.element.column) = (root.position, root.column);
        branch
    }))
}

fn read_window(
    walk: &mut Walk,
    window: NativeId,
    node: &Node,
    root: &Element,
    mut placement: Placement,
) -> Result<Option<Branch>> {
    let (client, count) = (walk.session.client, walk.count());
    let mut branch = walk.read(node, &placement)?;
    // Edge and Electron may answer a request for a subtree with only their caption buttons.
    let is_browser = node.class() == "Chrome_WidgetWin_1";
    if is_browser && branch.is_some() && walk.count() - count < MIN_BROWSER_ELEMENTS {
        walk.rewind(count);
        placement.context.strategy = Strategy::Stepwise;
        branch = walk.read(node, &placement)?;
    }
    let Some(mut branch) = branch else { return Ok(None) };
    branch.element.bounds = root.bounds;
    for (index, page) in client.page_windows(window).into_iter().enumerate() {
        if walk.documents.iter().any(|seen| seen.is_window(page)) {
            continue;
        }
        let page = match client.window(page, Depth::Element) {
            Err(error) if error.code() == Code::Stale => continue,
            page => page?,
        };
        let placement = placement.for_child(node, &branch.element, usize::MAX - index);
        branch.children.extend(walk.read(&page, &placement)?);
    }
    drop_false_focus(walk.session, &mut branch);
    Ok(Some(branch))
}

/// The current cell of a Windows Forms grid claims the keyboard focus wherever that really is.
fn drop_false_focus(session: Session, window: &mut Branch) {
    let is_cell = |element: &Element| {
        session.cached(&element.handle).is_ok_and(|entry| entry.node.is_in_winforms_grid())
    };
    let has_true_focus = |element: &Element| {
        element.is(States::FOCUSED) && element.role != Role::Table && !is_cell(element)
    };
    if window.children.iter().all(|child| child.find(&has_true_focus).is_none()) {
        return;
    }
    let mut pending = vec![window];
    while let Some(Branch { element, children }) = pending.pop() {
        if element.is(States::FOCUSED) && is_cell(element) {
            element.states -= States::FOCUSED;
        }
        pending.extend(children);
    }
}
