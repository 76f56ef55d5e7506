//! Recognises widgets by their position and shape, since from GTK 4.12 on they have neither a role
//! of their own nor a class name.

use a11y_core::{InWindow, Rect, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};

use crate::act::action_names;
use crate::call::{ACCESSIBLE, Arguments, COMPONENT, Call, Key, PARENT};
use crate::canvas;
use crate::fields::LABELLED_BY;
use crate::node::Node;
use crate::toolkit::gtk4::geometry;
use crate::toolkit::gtk4::{is_popover, is_stack_page, is_widget};
use crate::walk::Walk;

/// Any smaller gap between the rows of a list is spacing.
const MIN_ROW_HEIGHT: i32 = 40;
const MAX_UNLISTED_ROWS: usize = 100;
/// The maximum depth of the file chooser in its dialog.
const MAX_FILE_CHOOSER_DEPTH: usize = 4;

pub(super) fn recognise(walk: &mut Walk) -> Result<()> {
    for index in 0..walk.nodes.len() {
        if is_modal(walk, index) {
            let element = &mut walk.nodes[index].element;
            element.role = Role::Dialog;
            element.states |= States::MODAL;
        } else if is_stack_page(&walk.nodes[index]) {
            // A page has its tab's name, including the mnemonic.
            walk.nodes[index].element.name.clear();
        } else if draws_its_own_items(walk, index) {
            walk.nodes[index].element.unread = Some(Unread::NotExposed);
        } else if walk.nodes[index].element.role.is_menu_item()
            && !walk.nodes[index].has(State::HasPopup)
        {
            // Every item reports being "expandable" once the pointer or the focus has left it.
            let item = &mut walk.nodes[index].element;
            item.traits -= Traits::OPENS_MENU;
            if !walk.is_child_of(index, Role::Menubar) {
                walk.nodes[index].element.states -= States::COLLAPSED;
            }
        } else if walk.nodes[index].native_role() == Native::Grouping {
            refine_frame(walk, index)?;
        }
    }
    let drawn: Vec<_> =
        (0..walk.nodes.len()).filter(|&index| is_drawing_area(walk, index)).collect();
    let drawn: Vec<_> = drawn.into_iter().map(|index| walk.nodes[index].key().clone()).collect();
    canvas::mark(walk, |node| drawn.contains(node.key()))?;
    mark_file_choosers(walk)
}

/// Whether a node is a libadwaita dialog, which covers and blocks its whole window but lacks the
/// modal state. A toast also has the alert role, but is small.
fn is_modal(walk: &Walk, index: usize) -> bool {
    let (node, Some(parent)) = (&walk.nodes[index], walk.parent(index)) else { return false };
    let bounds = node.element.bounds.zip(parent.element.bounds);
    matches!(node.native_role(), Native::Dialog | Native::Alert)
        && is_widget(node)
        && !is_popover(node)
        && parent.children.len() > 1
        && bounds.is_some_and(|(rect, ancestor)| rect.encloses(ancestor))
}

/// Names a frame after its title. The title is a plain label, and GTK uses its text as the name of
/// the frame's child, which would hide a button's own text.
fn refine_frame(walk: &mut Walk, index: usize) -> Result<()> {
    let [mut title, mut child] = walk.nodes[index].children[..] else { return Ok(()) };
    // The title and the child are listed in the order in which the app set them.
    if walk.nodes[title].native_role() != Native::Label
        && walk.nodes[child].native_role() == Native::Label
    {
        let relations = Call::on(walk.nodes[title].key(), ACCESSIBLE, "GetRelationSet");
        if walk.session.query_one(relations)?.relation_target(LABELLED_BY).as_ref()
            == Some(walk.nodes[child].key())
        {
            (title, child) = (child, title);
        }
    }
    let text = walk.nodes[title].element.name.clone();
    if walk.nodes[title].native_role() != Native::Label
        || ![text.as_str(), ""].contains(&walk.nodes[child].element.name.as_str())
    {
        return Ok(());
    }
    if !walk.nodes[child].element.role.has_value() {
        walk.nodes[child].element.name.clear();
    }
    walk.nodes[index].element.name = text;
    Ok(())
}

/// Whether a node is a tree view or an icon view, which scrolls and takes the focus but lists only
/// its headers.
fn draws_its_own_items(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    node.element.role == Role::Generic
        && node.has(State::Focusable)
        && walk.parent(index).is_some_and(|ancestor| ancestor.native_role() == Native::ScrollPane)
}

/// Whether a node is a drawing area, which appears as a bare widget. Two other bare widgets are
/// excluded: an empty box, which has an orientation, and the shade behind a sheet, which has a
/// sibling on top of it.
fn is_drawing_area(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    let is_bare = matches!(node.native_role(), Native::Panel | Native::Filler)
        && is_widget(node)
        && node.children.is_empty()
        && !(node.has(State::Horizontal) || node.has(State::Vertical));
    let Some(bounds) = node.element.bounds.filter(|_| is_bare) else { return false };
    let is_shade_of = |other: &Node| {
        other.key() != node.key()
            && other.element.bounds.is_some_and(|other| other.contains(bounds.centre()))
    };
    let mut siblings = walk.parent(index).into_iter().flat_map(|parent| &parent.children);
    !siblings.any(|&other| is_shade_of(&walk.nodes[other]))
        && !walk.ancestors(index).any(|ancestor| ancestor.element.role.is_control())
}

/// Marks file dialogs. The file chooser is recognised by an action that no other widget has.
fn mark_file_choosers(walk: &mut Walk) -> Result<()> {
    let is_candidate = |&index: &usize| {
        let node = &walk.nodes[index];
        node.native_role() == Native::Panel
            && !node.has(State::Vertical)
            && !node.has(State::Horizontal)
            && walk.ancestors(index).count() <= MAX_FILE_CHOOSER_DEPTH
            && walk.nodes[walk.root_of(index)].native_role() == Native::Dialog
    };
    for index in (0..walk.nodes.len()).filter(is_candidate).collect::<Vec<_>>() {
        let actions = action_names(walk.session, &walk.nodes[index].key().clone())?;
        if actions.iter().any(|action| action == "item.toggle-show-hidden") {
            let root = walk.root_of(index);
            walk.nodes[root].element.traits |= Traits::FILE_DIALOG;
        }
    }
    Ok(())
}

/// The topmost area of a list box that no child covers and that is large enough for a row.
fn find_gap(walk: &Walk, list: usize) -> Option<Rect<InWindow>> {
    let node = &walk.nodes[list];
    // A list that scrolls is as tall as its view, however few rows it has.
    let scrolls = walk
        .ancestors(list)
        .take(2)
        .any(|ancestor| matches!(ancestor.native_role(), Native::ScrollPane | Native::TreeTable));
    let bounds =
        node.element.bounds.filter(|_| node.native_role() == Native::List && is_widget(node))?;
    let mut rows: Vec<_> =
        node.children.iter().filter_map(|&row| walk.nodes[row].element.bounds).collect();
    rows.sort_by_key(|row| row.y);
    let mut top = bounds.y;
    for (start, end) in rows
        .iter()
        .map(|row| (row.y, row.bottom()))
        .chain((!scrolls).then(|| (bounds.bottom(), bounds.bottom())))
    {
        if start.saturating_sub(top) >= MIN_ROW_HEIGHT {
            return Some(Rect::new(bounds.x, top, bounds.width, start.saturating_sub(top)));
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
            let Some(gap) = find_gap(walk, list) else { break };
            let Some(key) = row_in_gap(walk, list, gap)? else { break };
            let first = walk.nodes.len();
            let Some(row) = walk.add(key, Some(list)) else { break };
            walk.descend(vec![row])?;
            geometry::read_raw_bounds(walk, first)?;
            let mut rows = std::mem::take(&mut walk.nodes[list].children);
            rows.sort_by_key(|&row| walk.nodes[row].element.bounds.map(|bounds| bounds.y));
            walk.nodes[list].children = rows;
            walk.nodes[row].element.role = Role::Generic;
            walk.nodes[row].element.name = String::new();
        }
    }
    Ok(())
}

/// The child of `list` that is at the top of `gap`.
fn row_in_gap(walk: &mut Walk, list: usize, gap: Rect<InWindow>) -> Result<Option<Key>> {
    let element = &walk.nodes[list].element;
    let session = &mut *walk.session;
    let list = &element.handle.key;
    // GTK subtracts the list's position in its parent from the point twice.
    let extents = Call::on(list, COMPONENT, "GetExtents").with(Arguments::Unsigned(PARENT));
    let (left, top, ..): (i32, i32, i32, i32) =
        session.query_one(extents)?.get().unwrap_or_default();
    let (x, y) = (
        gap.centre().x.saturating_add(left),
        gap.y.saturating_add(top).saturating_add(MIN_ROW_HEIGHT / 2),
    );
    let hit =
        Call::on(list, COMPONENT, "GetAccessibleAtPoint").with(session.quirks.point(element, x, y));
    let mut inner = session.query_one(hit)?.key();
    for _ in 0..a11y_core::Branch::DEPTH_LIMIT {
        let Some(key) = inner else { break };
        inner = session.query_one(Call::get(&key, ACCESSIBLE, "Parent"))?.key();
        if inner.as_ref() == Some(list) {
            return Ok(Some(key));
        }
    }
    Ok(None)
}
