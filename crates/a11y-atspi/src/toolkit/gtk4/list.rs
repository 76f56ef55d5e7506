//! GTK 4's list, column and grid views, which have widgets for only some of their items.
//!
//! Newer versions report each widget's position and the total number of items. In older versions
//! both are computed from the scroll bar, provided that all rows have the same height.

use a11y_core::{Element, InWindow, Rect, Result, Role, Size, States, Traits, Unread};
use atspi::Role as Native;

use crate::action::scrollbar::{self, Bar};
use crate::protocol::call::{Call, get_attributes};
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::flags::Interfaces;
use crate::protocol::reply::find_attribute;
use crate::session::context::Walk;

/// How many rows of a view have widgets, whether they are visible or not.
const MAX_ROW_WIDGETS: usize = 200;
/// A row whose centre is more than this many pixels outside its view has been scrolled away.
const MAX_OVERHANG: i32 = 2;

/// Whether a node is a view that scrolls itself. A list box is not: it has widgets for all its
/// rows, and scrolls inside a viewport.
fn is_view(walk: &mut Walk, index: usize) -> Result<bool> {
    let node = &walk.nodes[index];
    if !matches!(node.native_role(), Native::List | Native::Table) || node.is_foreign() {
        return Ok(false);
    }
    let ancestor = match walk.parent(index) {
        Some(ancestor) => ancestor.native_role(),
        None => {
            let parent = walk.session.query_one(Call::get(node.key(), ACCESSIBLE, "Parent"))?;
            let role = Call::on(&parent.key().unwrap_or_default(), ACCESSIBLE, "GetRole");
            walk.session.query_one(role)?.role()
        }
    };
    Ok(matches!(ancestor, Native::ScrollPane | Native::TreeTable))
}

/// Before 4.12: if a list has widgets for only some rows, numbers the visible rows in `level` and
/// drops the others.
pub(super) fn number_recycled_rows(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let mut lists: Vec<_> = level.iter().filter_map(|&index| walk.nodes[index].parent).collect();
    lists.dedup();
    for list in lists {
        if walk.nodes[list].children.len() < MAX_ROW_WIDGETS || !is_view(walk, list)? {
            continue;
        }
        walk.measure([list])?;
        let (shown, unseen): (Vec<_>, Vec<_>) = (walk.nodes[list].children.iter().copied())
            .partition(|&row| !walk.nodes[row].element.is(States::OFFSCREEN | States::HIDDEN));
        let bar = scrollbar::vertical(walk.session, &walk.nodes[list].key().clone())?;
        if number_by_bar(walk, list, &shown, bar) {
            unseen.into_iter().for_each(|row| walk.nodes[row].dropped = true);
        }
    }
    Ok(())
}

/// From 4.12 on: numbers the rows of each view, which lists only the items in or next to the
/// visible area.
pub(super) fn number_mapped_rows(walk: &mut Walk) -> Result<()> {
    for list in 0..walk.nodes.len() {
        let is_item = |&row: &usize| {
            let role = walk.nodes[row].element.role;
            role.is_item() || role.is_cell()
        };
        let rows: Vec<_> = walk.nodes[list].children.iter().copied().filter(is_item).collect();
        if rows.is_empty() || !is_view(walk, list)? || number_by_attributes(walk, list, &rows)? {
            continue;
        }
        let bar = scrollbar::vertical(walk.session, &walk.nodes[list].key().clone())?;
        let view = walk.nodes[list].element.bounds;
        let mut row_bounds = rows.iter().filter_map(|&row| walk.nodes[row].element.bounds);
        // A view may scroll with no bar, or sideways.
        let overflows = row_bounds.any(|row| {
            view.is_some_and(|view| {
                !view.inflate(MAX_OVERHANG).contains(row.centre()) && row.width <= view.width
            })
        });
        if bar.is_some() || overflows {
            number_by_bar(walk, list, &rows, bar);
        }
    }
    Ok(())
}

/// Numbers `rows` from their attributes, and returns whether those were usable.
fn number_by_attributes(walk: &mut Walk, list: usize, rows: &[usize]) -> Result<bool> {
    let query = |&row: &usize| get_attributes(walk.nodes[row].key());
    let number = |reply: &_, name| find_attribute(reply, &[name]).parse::<usize>().ok();
    let Some(count) = number(&walk.session.query_one(query(&rows[0]))?, "setsize") else {
        return Ok(false);
    };
    if count <= rows.len() {
        return Ok(true);
    }
    let replies = walk.session.query_each(rows, query)?;
    let positions: Option<Vec<_>> =
        replies.iter().map(|reply| number(reply, "posinset")?.checked_sub(1)).collect();
    // In a tree, a row's position counts only its siblings.
    let is_increasing = |all: &Vec<usize>| all.windows(2).all(|pair| pair[0] < pair[1]);
    let is_one_set = replies.iter().all(|reply| number(reply, "setsize") == Some(count));
    let Some(positions) = positions.filter(|all| is_one_set && is_increasing(all)) else {
        return Ok(false);
    };
    set_positions(walk, list, rows.iter().copied().zip(positions), count);
    Ok(true)
}

fn set_positions(
    walk: &mut Walk,
    list: usize,
    rows: impl Iterator<Item = (usize, usize)>,
    count: usize,
) {
    for (row, position) in rows {
        walk.nodes[row].element.position = Some(position);
    }
    let element = &mut walk.nodes[list].element;
    element.size = Some(Size { rows: count, columns: 1 });
    element.traits |= Traits::SCROLLS_TO_READ;
}

/// Numbers `rows` from the scroll bar and returns true, or marks the list as partly unread.
fn number_by_bar(walk: &mut Walk, list: usize, rows: &[usize], bar: Option<Bar>) -> bool {
    // The scroll bar excludes the padding, so it must be compared with the uncorrected bounds.
    let raw_bounds = |index: usize| {
        let bounds = walk.nodes[index].element.bounds?;
        let origin = walk.nodes[index].element.origin;
        let y = bounds.y.saturating_add(origin.map_or(0, |origin| origin.y));
        Some(Rect::new(bounds.x, y, bounds.width, bounds.height))
    };
    let row_bounds: Vec<_> = rows.iter().filter_map(|&row| raw_bounds(row)).collect();
    let numbered = match (bar, raw_bounds(list)) {
        (Some(bar), Some(view)) if row_bounds.len() == rows.len() => {
            first_and_count(&row_bounds, view, &bar)
        }
        _ => Err(Unread::OutOfView),
    };
    match numbered {
        Ok((first, count)) => set_positions(walk, list, rows.iter().copied().zip(first..), count),
        Err(why) => walk.nodes[list].element.unread = Some(why),
    }
    numbered.is_ok()
}

/// The position of the first of `rows`, and the total number of rows in the list.
fn first_and_count(
    rows: &[Rect<InWindow>],
    view: Rect<InWindow>,
    bar: &Bar,
) -> Result<(usize, usize), Unread> {
    let step = |pair: &[Rect<InWindow>]| pair[1].centre().y.saturating_sub(pair[0].centre().y);
    let pitch = rows.windows(2).next().map_or(0, step);
    if pitch <= 0 || rows.windows(2).any(|pair| step(pair) != pitch) {
        return Err(Unread::OutOfView);
    }
    // There may be spacing between the rows, but none after the last.
    let spacing = f64::from(pitch.saturating_sub(rows[0].height));
    let pitch = f64::from(pitch);
    let mut lengths = [bar.max, bar.max + spacing].into_iter();
    let length = lengths.find(|length| length % pitch == 0.0).ok_or(Unread::OutOfView)?;
    let first = (bar.value + f64::from(rows[0].centre().y.saturating_sub(view.y))) / pitch;
    // Between a scroll and the next frame, widgets show new rows in their old places.
    if (first.fract() - 0.5).abs() > 0.25 {
        return Err(Unread::NotBuilt);
    }
    Ok((first as usize, (length / pitch) as usize))
}

/// Merges the two parts of a column view, a row of titles and a list of rows, into one table.
pub(super) fn fold_column_view(walk: &mut Walk, index: usize) {
    let is_list = |&child: &usize| walk.nodes[child].native_role() == Native::List;
    let Some(list) = walk.nodes[index].children.iter().copied().find(is_list) else { return };
    let rows = std::mem::take(&mut walk.nodes[list].children);
    let selects = walk.nodes[list].interfaces.contains(Interfaces::SELECTION);
    let Element { size, unread, traits, .. } = walk.nodes[list].element.clone();
    walk.nodes[list].dropped = true;
    let headers = walk.nodes[index].children.iter().filter(|&&child| child != list);
    for title in headers.flat_map(|&header| walk.nodes[header].children.clone()).collect::<Vec<_>>()
    {
        walk.nodes[title].element.role = Role::ColumnHeader;
    }
    let columns = rows.iter().map(|&row| walk.nodes[row].children.len()).max().unwrap_or(0);
    for &row in &rows {
        walk.nodes[row].parent = Some(index);
        walk.nodes[row].element.states.set(States::SELECTABLE, selects);
    }
    let table = &mut walk.nodes[index];
    table.children.extend(rows);
    table.element.size = size.map(|size| Size { columns, ..size });
    table.element.unread = unread;
    table.element.traits |= traits & Traits::SCROLLS_TO_READ;
}
