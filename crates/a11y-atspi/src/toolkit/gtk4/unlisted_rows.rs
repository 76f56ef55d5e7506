//! Finds the rows that GTK leaves out of a list box's children.

use a11y_core::{InWindow, Rect, Result, Role};
use atspi::Role as Native;

use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, PARENT};
use crate::protocol::key::Key;
use crate::session::context::Walk;
use crate::toolkit::gtk4::raw_bounds;
use crate::toolkit::gtk4::widget::is_widget;

/// Any smaller gap between the rows of a list is spacing.
const MIN_ROW_HEIGHT: i32 = 40;
const MAX_UNLISTED_ROWS: usize = 100;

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
            raw_bounds::read_raw_bounds(walk, first)?;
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
    for _ in 0..a11y_core::Branch::MAX_DEPTH {
        let Some(key) = inner else { break };
        inner = session.query_one(Call::get(&key, ACCESSIBLE, "Parent"))?.key();
        if inner.as_ref() == Some(list) {
            return Ok(Some(key));
        }
    }
    Ok(None)
}
