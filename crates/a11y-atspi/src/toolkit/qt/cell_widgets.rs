//! Finds the widgets that an app has put in the cells of a view, such as combo boxes.
//!
//! A view lists only its cells. The widgets are children of its viewport, which nothing lists. But Qt
//! numbers its objects in sequence, and makes one for each widget as it is shown. So the viewport is
//! among the numbers that no read has come across, and each of those is asked once for its parent.

use a11y_core::{Result, Role, States};
use atspi::{Role as Native, State};
use foldhash::{HashMap, HashSet};

use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::key::Key;
use crate::protocol::reply::parse_bounds;
use crate::read::describe::{Properties, describe};
use crate::session::context::Walk;
use crate::toolkit::qt::cache::{Cache, MAX_CACHED, object_number};

const FIRST_NUMBER: u64 = 1 << 31;
/// The most numbers that one read tries. The newest come first.
const MAX_TRIED: usize = 2000;

#[derive(Default)]
struct Viewports {
    tried: HashSet<u64>,
    /// The bare widgets that were found, by their parents. Under a view they are its viewport and
    /// the holders of its scroll bars.
    by_parent: HashMap<Key, Vec<Key>>,
    /// The views for which all numbers have been tried.
    searched: HashSet<Key>,
    /// The widgets that were seen without the focus, and so are no passing editors.
    lasting: HashSet<Key>,
}

fn search(walk: &mut Walk, views: &[usize]) -> Result<()> {
    let newest = walk.session.app.caches.get::<Cache>().newest();
    let known = walk.session.app.caches.get::<Viewports>();

    if views.iter().all(|&view| known.searched.contains(walk.nodes[view].key())) {
        return Ok(());
    }
    known.tried.extend(walk.nodes.iter().filter_map(|node| object_number(node.key())));
    let untried = (FIRST_NUMBER..newest).rev().filter(|number| !known.tried.contains(number));
    let numbers: Vec<_> = untried.take(MAX_TRIED).collect();
    let path = |number| Key::from(format!("/org/a11y/atspi/accessible/{number}"));
    let mut keys: Vec<_> = numbers.iter().map(path).collect();
    let mut roles =
        walk.session.query_each(&keys, |key| Call::on(key, ACCESSIBLE, "GetRole"))?.into_iter();
    keys.retain(|_| roles.next().is_some_and(|role| role.role() == Native::Filler));
    let parents = walk.session.query_each(&keys, |key| Call::get(key, ACCESSIBLE, "Parent"))?;
    let known = walk.session.app.caches.get::<Viewports>();
    for (key, parent) in keys.into_iter().zip(parents) {
        known.by_parent.entry(parent.key().unwrap_or_default()).or_default().push(key);
    }
    if numbers.len() < MAX_TRIED {
        known.searched.extend(views.iter().map(|&view| walk.nodes[view].key().clone()));
    }
    known.tried.extend(numbers);
    Ok(())
}

/// Adds each widget to the cell or the item that it covers.
pub(super) fn add(walk: &mut Walk) -> Result<()> {
    let is_view = |&index: &usize| {
        let element = &walk.nodes[index].element;
        element.size.is_some_and(|size| size.rows > 0)
            && !element.is(States::HIDDEN)
            && !walk.is_child_of(index, Role::Combobox)
    };
    let views: Vec<_> = (0..walk.nodes.len()).filter(is_view).collect();
    search(walk, &views)?;
    views.into_iter().try_for_each(|view| add_to_view(walk, view))
}

fn add_to_view(walk: &mut Walk, view: usize) -> Result<()> {
    let (key, quirks) = (walk.nodes[view].key().clone(), walk.session.quirks);
    let holders = walk.session.app.caches.get::<Viewports>().by_parent.get(&key).cloned();
    let holders = holders.unwrap_or_default();
    let lists =
        walk.session.query_each(&holders, |key| Call::on(key, ACCESSIBLE, "GetChildren"))?;
    let children: Vec<_> = lists.iter().map(|reply| reply.keys()).collect();
    let objects = children.iter().flatten().map(|key| (key, Properties::ROLE));
    let mut infos = describe(walk.session, objects)?.into_iter();
    let mut widgets = Vec::new();
    for (holder, children) in holders.iter().zip(children) {
        for (widget, info) in children.into_iter().zip(infos.by_ref()) {
            let is = |role: Native| info.role == role as u32;
            // The field in which an item is being edited is listed after its view.
            let lasting = &mut walk.session.app.caches.get::<Viewports>().lasting;
            if lasting.len() >= MAX_CACHED {
                lasting.clear();
            }
            if info.states.has(State::Showing) && !info.states.has(State::Focused) {
                lasting.insert(widget.clone());
            }
            let is_editor = (is(Native::Text) || is(Native::SpinButton))
                && info.states.has(State::Focused)
                && !lasting.contains(&widget);
            if is(Native::ScrollBar) {
                let known = &mut walk.session.app.caches.get::<Viewports>().by_parent;
                known.entry(key.clone()).or_default().retain(|other| other != holder);
            } else if is_editor {
                let focused = &mut walk.session.app.peer.history.lock().focused;
                focused.retain(|known| *known != widget);
                focused.push(widget);
            } else if info.states.has(State::Showing) {
                widgets.push(widget);
            }
        }
    }
    if widgets.is_empty() {
        return Ok(());
    }
    let extents = walk.session.query_each(&widgets, |widget| quirks.extents(widget))?;
    // The children of a list are its items, and those of a table are rows of cells.
    let items = walk.nodes[view]
        .children
        .iter()
        .filter(|&&item| walk.nodes[item].element.position.is_some());
    let cells_of = |&item: &usize| match walk.nodes[item].element.role {
        Role::Row => walk.nodes[item].children.clone(),
        _ => vec![item],
    };
    let cells: Vec<_> = items.flat_map(cells_of).collect();
    walk.measure(cells.iter().copied())?;
    let mut added = Vec::new();
    for (widget, reply) in widgets.into_iter().zip(extents) {
        let Some(bounds) = parse_bounds(&walk.nodes[view].element, &reply) else { continue };
        let is_under = |&&cell: &&usize| {
            walk.nodes[cell].element.bounds.is_some_and(|cell| cell.contains(bounds.centre()))
        };
        let Some(&cell) = cells.iter().find(is_under) else { continue };
        // The widget hides the cell's own text.
        if walk.nodes[cell].element.column.is_some() {
            walk.nodes[cell].element.name.clear();
        }
        added.extend(walk.add(widget, Some(cell)));
    }
    let first_added = added.first().copied().unwrap_or(walk.nodes.len());
    walk.descend(added)?;
    // A widget does not know that its cell has been scrolled away.
    for index in first_added..walk.nodes.len() {
        let outer = walk.parent(index).map_or(States::empty(), |parent| parent.element.states);
        walk.nodes[index].element.states |= outer & States::OFFSCREEN;
    }
    Ok(())
}
