//! Recognises widgets by their position and shape, since from GTK 4.12 on they have neither a role
//! of their own nor a class name.

use a11y_core::{InWindow, Rect, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};

use super::{geometry, is_popover, is_stack_page, is_widget};
use crate::act::action_names;
use crate::call::{ACCESSIBLE, Arguments, COMPONENT, Call, Key, PARENT};
use crate::canvas;
use crate::fields::LABELLED_BY;
use crate::node::Node;
use crate::walk::Walk;

/// Any smaller gap between the rows of a list is spacing.
const MIN_ROW_HEIGHT: i32 = 40;
const MAX_UNLISTED_ROWS: usize = 100;
/// The maximum depth of the file chooser in its dialog.
const FILE_CHOOSER_DEPTH: usize = 4;

pub(super) fn recognise(walk: &mut Walk) -> Result<()> {
    for at in 0..walk.nodes.len() {
        if is_modal(walk, at) {
            let element = &mut walk.nodes[at].element;
            (element.role, element.states) = (Role::Dialog, element.states | States::MODAL);
        } else if is_stack_page(&walk.nodes[at]) {
            // A page has its tab's name, including the mnemonic.
            walk.nodes[at].element.name.clear();
        } else if draws_its_own_items(walk, at) {
            walk.nodes[at].element.unread = Some(Unread::NotExposed);
        } else if walk.nodes[at].element.role.is_menu_item() && !walk.nodes[at].has(State::HasPopup)
        {
            // Every item reports being "expandable" once the pointer or the focus has left it.
            let item = &mut walk.nodes[at].element;
            item.traits -= Traits::OPENS_MENU;
            if !walk.is_child_of(at, Role::Menubar) {
                walk.nodes[at].element.states -= States::COLLAPSED;
            }
        } else if walk.nodes[at].native() == Native::Grouping {
            frame(walk, at)?;
        }
    }
    let drawn: Vec<_> = (0..walk.nodes.len()).filter(|&at| is_drawn(walk, at)).collect();
    let drawn: Vec<_> = drawn.into_iter().map(|at| walk.nodes[at].key().clone()).collect();
    canvas::mark(walk, |node| drawn.contains(node.key()))?;
    mark_file_choosers(walk)
}

/// Whether a node is a libadwaita dialog, which covers and blocks its whole window but lacks the
/// modal state. A toast also has the alert role, but is small.
fn is_modal(walk: &Walk, at: usize) -> bool {
    let (node, Some(parent)) = (&walk.nodes[at], walk.parent(at)) else { return false };
    let bounds = node.element.bounds.zip(parent.element.bounds);
    matches!(node.native(), Native::Dialog | Native::Alert)
        && is_widget(node)
        && !is_popover(node)
        && parent.children.len() > 1
        && bounds.is_some_and(|(own, outer)| own.encloses(outer))
}

/// Names a frame after its title. The title is a plain label, and GTK uses its text as the name of
/// the frame's child, which would hide a button's own text.
fn frame(walk: &mut Walk, at: usize) -> Result<()> {
    let [mut title, mut child] = walk.nodes[at].children[..] else { return Ok(()) };
    // The title and the child are listed in the order in which the app set them.
    if walk.nodes[title].native() != Native::Label && walk.nodes[child].native() == Native::Label {
        let relations = Call::on(walk.nodes[title].key(), ACCESSIBLE, "GetRelationSet");
        if walk.session.ask_one(relations)?.related(LABELLED_BY).as_ref()
            == Some(walk.nodes[child].key())
        {
            (title, child) = (child, title);
        }
    }
    let text = walk.nodes[title].element.name.clone();
    if walk.nodes[title].native() != Native::Label
        || ![text.as_str(), ""].contains(&walk.nodes[child].element.name.as_str())
    {
        return Ok(());
    }
    if !walk.nodes[child].element.role.has_value() {
        walk.nodes[child].element.name.clear();
    }
    walk.nodes[at].element.name = text;
    Ok(())
}

/// Whether a node is a tree view or an icon view, which scrolls and takes the focus but lists only
/// its headers.
fn draws_its_own_items(walk: &Walk, at: usize) -> bool {
    let node = &walk.nodes[at];
    node.element.role == Role::Generic
        && node.has(State::Focusable)
        && walk.parent(at).is_some_and(|outer| outer.native() == Native::ScrollPane)
}

/// Whether a node is a drawing area, which appears as a bare widget. Two other bare widgets are
/// excluded: an empty box, which has an orientation, and the shade behind a sheet, which has a
/// sibling on top of it.
fn is_drawn(walk: &Walk, at: usize) -> bool {
    let node = &walk.nodes[at];
    let is_bare = matches!(node.native(), Native::Panel | Native::Filler)
        && is_widget(node)
        && node.children.is_empty()
        && !(node.has(State::Horizontal) || node.has(State::Vertical));
    let Some(own) = node.element.bounds.filter(|_| is_bare) else { return false };
    let is_shade_of = |other: &Node| {
        other.key() != node.key()
            && other.element.bounds.is_some_and(|other| other.contains(own.centre()))
    };
    let mut siblings = walk.parent(at).into_iter().flat_map(|parent| &parent.children);
    !siblings.any(|&other| is_shade_of(&walk.nodes[other]))
        && !walk.above(at).any(|outer| outer.element.role.is_control())
}

/// Marks file dialogs. The file chooser is recognised by an action that no other widget has.
fn mark_file_choosers(walk: &mut Walk) -> Result<()> {
    let is_candidate = |&at: &usize| {
        let node = &walk.nodes[at];
        node.native() == Native::Panel
            && !node.has(State::Vertical)
            && !node.has(State::Horizontal)
            && walk.above(at).count() <= FILE_CHOOSER_DEPTH
            && walk.nodes[walk.root_of(at)].native() == Native::Dialog
    };
    for at in (0..walk.nodes.len()).filter(is_candidate).collect::<Vec<_>>() {
        let actions = action_names(walk.session, &walk.nodes[at].key().clone())?;
        if actions.iter().any(|action| action == "item.toggle-show-hidden") {
            let root = walk.root_of(at);
            walk.nodes[root].element.traits |= Traits::FILE_DIALOG;
        }
    }
    Ok(())
}

/// The topmost area of a list box that no child covers and that is large enough for a row.
fn gap(walk: &Walk, list: usize) -> Option<Rect<InWindow>> {
    let node = &walk.nodes[list];
    // A list that scrolls is as tall as its view, however few rows it has.
    let scrolls = walk
        .above(list)
        .take(2)
        .any(|outer| matches!(outer.native(), Native::ScrollPane | Native::TreeTable));
    let own = node.element.bounds.filter(|_| node.native() == Native::List && is_widget(node))?;
    let mut rows: Vec<_> =
        node.children.iter().filter_map(|&row| walk.nodes[row].element.bounds).collect();
    rows.sort_by_key(|row| row.y);
    let mut top = own.y;
    for (start, end) in rows
        .iter()
        .map(|row| (row.y, row.bottom()))
        .chain((!scrolls).then(|| (own.bottom(), own.bottom())))
    {
        if start.saturating_sub(top) >= MIN_ROW_HEIGHT {
            return Some(Rect::new(own.x, top, own.width, start.saturating_sub(top)));
        }
        top = top.max(end);
    }
    None
}

/// Adds libadwaita's spin rows. Such a row has the presentation role, so GTK lists neither it nor
/// its contents. It leaves a gap in its list, where a hit test finds it. This must run while the
/// bounds are still uncorrected.
pub(super) fn add_unlisted_rows(walk: &mut Walk) -> Result<()> {
    for list in 0..walk.nodes.len() {
        for _ in 0..MAX_UNLISTED_ROWS {
            let Some(gap) = gap(walk, list) else { break };
            let Some(key) = row_in(walk, list, gap)? else { break };
            let first = walk.nodes.len();
            let Some(row) = walk.add(key, Some(list)) else { break };
            walk.descend(vec![row])?;
            geometry::ask_bounds(walk, first)?;
            let mut rows = std::mem::take(&mut walk.nodes[list].children);
            rows.sort_by_key(|&row| walk.nodes[row].element.bounds.map(|own| own.y));
            walk.nodes[list].children = rows;
            (walk.nodes[row].element.role, walk.nodes[row].element.name) =
                (Role::Generic, String::new());
        }
    }
    Ok(())
}

/// The child of `list` that is at the top of `gap`.
fn row_in(walk: &mut Walk, list: usize, gap: Rect<InWindow>) -> Result<Option<Key>> {
    let (element, session) = (&walk.nodes[list].element, &mut *walk.session);
    let list = &element.handle.key;
    // GTK subtracts the list's position in its parent from the point twice.
    let extents = Call::on(list, COMPONENT, "GetExtents").with(Arguments::Unsigned(PARENT));
    let (left, top, ..): (i32, i32, i32, i32) = session.ask_one(extents)?.get().unwrap_or_default();
    let (x, y) = (
        gap.centre().x.saturating_add(left),
        gap.y.saturating_add(top).saturating_add(MIN_ROW_HEIGHT / 2),
    );
    let hit =
        Call::on(list, COMPONENT, "GetAccessibleAtPoint").with(session.quirks.point(element, x, y));
    let mut inner = session.ask_one(hit)?.key();
    for _ in 0..a11y_core::Branch::DEPTH_LIMIT {
        let Some(key) = inner else { break };
        inner = session.ask_one(Call::get(&key, ACCESSIBLE, "Parent"))?.key();
        if inner.as_ref() == Some(list) {
            return Ok(Some(key));
        }
    }
    Ok(None)
}
