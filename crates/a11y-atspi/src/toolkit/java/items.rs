//! Adds the rows of tables and the items of lists and trees. Swing lists every cell as a child, and
//! describing one takes a dozen trips to its event thread, so only what is needed is read.

use std::ops::Range;

use a11y_core::{InWindow, Rect, Result, Role, Size, States, Traits, Unread};
use atspi::{Role as Native, State};

use crate::protocol::call::{Call, to_i32};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT};
use crate::protocol::flags::Interfaces;
use crate::read::grid::{self, ROWS_PER_SCREEN};
use crate::session::context::Walk;
use crate::toolkit::java::scrolling::viewport_of;
use crate::toolkit::java::transient::Place;

/// A table or list with no more cells or items than this is read in full.
const MAX_READ_WHOLE: usize = 120;
/// The most that are read of a combo box's options, or of one node's children in a tree.
const MAX_ITEMS: usize = 1000;
/// The object at a point can go before it has told its index.
const HIT_ATTEMPTS: usize = 3;

/// Gives a cell, a header or an item its role. Swing reports that of the component which draws it.
pub(super) fn correct_role(walk: &mut Walk, index: usize) {
    let Some((_, place)) = Place::of(walk.nodes[index].key()) else { return };
    let node = &walk.nodes[index];
    // An item that is read on its own keeps the role that it was first given.
    let role = match (place, walk.parent(index).map(|parent| parent.element.role)) {
        (Place::Control, _) => return,
        (Place::Cell(..), _) => Role::Cell,
        (Place::Header(_), _) => Role::ColumnHeader,
        (Place::Child(_), Some(Role::Listbox)) => Role::Option,
        (Place::Child(_), Some(_)) => Role::TreeItem,
        (Place::Child(_), None) if node.has(State::Collapsed) || node.has(State::Expanded) => {
            Role::TreeItem
        }
        (Place::Child(_), None) => Role::Option,
    };
    // A renderer that paints its contents tells nothing of them.
    let is_drawn = node.element.name.is_empty()
        && (node.interfaces.contains(Interfaces::IMAGE)
            || !(node.element.role == Role::Text || node.element.role.is_control()));
    let has_control = role == Role::Cell && is_drawn_as_control(node.native_role());
    let is_leaf = !node.has(State::Expandable);
    // An item takes its states from its renderer, and has none of them if that has no role either.
    let lacks_states = matches!(node.native_role(), Native::Unknown | Native::Invalid);
    let is_in_disabled = walk.parent(index).is_some_and(|owner| owner.element.is(States::DISABLED));
    let element = &mut walk.nodes[index].element;
    if lacks_states {
        element.states.set(States::DISABLED, is_in_disabled);
    }
    element.role = role;
    element.traits.set(Traits::UNREAD_ICON, is_drawn);
    element.traits -= Traits::TEXT | Traits::SET_TEXT | Traits::ACTIONS | Traits::NUMBER;
    element.states -= States::EDITABLE | States::READONLY;
    if is_leaf {
        element.states -= States::EXPANDED | States::COLLAPSED;
    }
    if has_control {
        element.name.clear();
        element.states -= States::CHECKABLE | States::CHECKED;
    }
    element.states.set(States::SELECTABLE, role != Role::ColumnHeader);
    element.traits |= match role {
        Role::Cell => Traits::SILENT_ACTION,
        Role::Option => Traits::NO_HIGHLIGHT,
        _ => Traits::empty(),
    };
}

fn is_drawn_as_control(role: Native) -> bool {
    matches!(role, Native::CheckBox | Native::RadioButton | Native::Button | Native::ToggleButton)
}

/// Adds the children of a table, a list, a tree or one of their parts. `None` for any other node.
pub(super) fn add_children(walk: &mut Walk, index: usize) -> Result<Option<Vec<usize>>> {
    let node = &walk.nodes[index];
    let key = node.key().clone();
    Ok(Some(match (Place::of(&key).map(|(_, place)| place), node.native_role()) {
        (Some(Place::Cell(..)), role) if is_drawn_as_control(role) => {
            walk.add(Place::Control.key_in(&key), Some(index)).into_iter().collect()
        }
        (Some(Place::Child(_)), _) if node.element.is(States::EXPANDED) => add_all(walk, index)?,
        (Some(_), _) => Vec::new(),
        (None, Native::Table) => grid::expand_showing(walk, index, |walk, size| {
            let cells = shown_children(walk, index, size.rows.saturating_mul(size.columns))?;
            let columns = size.columns.max(1);
            Ok(cells.start / columns..cells.end.div_ceil(columns))
        })?,
        (None, Native::List) => add_list_items(walk, index)?,
        (None, Native::Tree) => add_all(walk, index)?,
        (None, _) => return Ok(None),
    }))
}

fn count_children(walk: &mut Walk, index: usize) -> Result<usize> {
    let count = Call::get(walk.nodes[index].key(), ACCESSIBLE, "ChildCount");
    Ok(walk.session.query_one(count)?.count().unwrap_or(0))
}

fn add_child(walk: &mut Walk, index: usize, number: usize) -> Option<usize> {
    walk.add(Place::Child(to_i32(number)).key_in(walk.nodes[index].key()), Some(index))
}

fn add_all(walk: &mut Walk, index: usize) -> Result<Vec<usize>> {
    let count = count_children(walk, index)?;
    if count > MAX_ITEMS {
        walk.nodes[index].element.unread = Some(Unread::TooLarge);
    }
    Ok((0..count.min(MAX_ITEMS)).filter_map(|n| add_child(walk, index, n)).collect())
}

fn add_list_items(walk: &mut Walk, index: usize) -> Result<Vec<usize>> {
    walk.nodes[index].element.role = Role::Listbox;
    let rows = count_children(walk, index)?;
    let is_in_combo = walk.ancestors(index).any(|outer| outer.element.role == Role::Combobox);
    let shown =
        if is_in_combo { 0..rows.min(MAX_ITEMS) } else { shown_children(walk, index, rows)? };
    walk.nodes[index].element.size = Some(Size { rows, columns: 1 });
    let mut added = Vec::new();
    for position in grid::wanted_rows(walk, index, shown, rows) {
        let Some(item) = add_child(walk, index, position) else { continue };
        walk.nodes[item].element.position = Some(position);
        added.push(item);
    }
    Ok(added)
}

/// The children of a table or list that are read unasked.
fn shown_children(walk: &mut Walk, index: usize, count: usize) -> Result<Range<usize>> {
    if count <= MAX_READ_WHOLE {
        return Ok(0..count);
    }
    let Some(view) = viewport_of(walk.session, &walk.nodes[index].element)? else {
        return Ok(0..count.min(ROWS_PER_SCREEN));
    };
    let Rect::<InWindow> { x, y, .. } = view;
    let first = child_at(walk, index, x + 1, y + 1)?.unwrap_or(0);
    // A table may be narrower than its view, and a list may run in columns.
    let last = match child_at(walk, index, view.right() - 2, view.bottom() - 2)? {
        None => child_at(walk, index, x + 1, view.bottom() - 2)?,
        found => found,
    };
    Ok(first..last.map_or(count, |last| last + 1).min(first + MAX_ITEMS))
}

fn child_at(walk: &mut Walk, index: usize, x: i32, y: i32) -> Result<Option<usize>> {
    let owner = &walk.nodes[index];
    let point = walk.session.quirks.point(&owner.element, x, y);
    let hit = Call::on(owner.key(), COMPONENT, "GetAccessibleAtPoint").with(point);
    for _ in 0..HIT_ATTEMPTS {
        let Some(child) = walk.session.query_one(hit.clone())?.key() else { break };
        let number = walk.session.query_one(Call::on(&child, ACCESSIBLE, "GetIndexInParent"))?;
        if let Some(number) = number.get::<i32>().and_then(|number| usize::try_from(number).ok()) {
            return Ok(Some(number));
        }
    }
    Ok(None)
}
