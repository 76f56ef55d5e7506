//! Finds the headers and the scroll bar of a Qt table, and gives its cells lasting handles.

use std::ops::Range;

use a11y_core::{Branch, Result};
use atspi::{Role as Native, State};

use crate::action::scrollbar::{Bar, Orientation};
use crate::model::node::Node;
use crate::model::version::Version;
use crate::protocol::call::{Call, get_cell, get_child, get_column_header};
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::key::Key;
use crate::session::context::{Session, Walk};
use crate::toolkit::qt::cache::{Cache, MAX_CACHED};
use crate::toolkit::qt::unlisted::unlisted_with_role;

/// Returns the headers of `columns`, requesting each only once. Qt creates a new object for every
/// request and never frees it, but that object reports its column's current title for as long as
/// the table exists.
pub(super) fn cached_headers(
    session: &mut Session,
    table: &Key,
    columns: Range<i32>,
) -> Result<Vec<Option<Key>>> {
    let known = &mut session.app.caches.get::<Cache>().headers;
    if known.len() >= MAX_CACHED {
        known.clear();
    }
    let cache_key = |column| (table.clone(), column);
    let new: Vec<_> =
        columns.clone().filter(|&column| !known.contains_key(&cache_key(column))).collect();
    let replies = session.query_each(&new, |&column| get_column_header(table, column))?;
    let known = &mut session.app.caches.get::<Cache>().headers;
    known.extend(
        new.into_iter()
            .zip(replies)
            .filter_map(|(new_column, reply)| Some((cache_key(new_column), reply.key()?))),
    );
    Ok(columns.map(|column| known.get(&cache_key(column)).cloned()).collect())
}

/// Returns the headers of a table with no rows. Qt looks a header up through the first row, so they
/// are taken from the table's children instead, after the corner button if there is one.
pub(super) fn headers_of_empty_table(
    session: &mut Session,
    table: &Key,
    columns: Range<i32>,
) -> Result<Vec<Option<Key>>> {
    let children = session.query_one(Call::on(table, ACCESSIBLE, "GetChildren"))?.keys();
    let first = children.first().cloned().unwrap_or_default();
    let role = session.query_one(Call::on(&first, ACCESSIBLE, "GetRole"))?.role();
    let skipped = usize::from(!matches!(role, Native::TableColumnHeader | Native::ColumnHeader));
    let header = |column: i32| children.get(usize::try_from(column).ok()? + skipped).cloned();
    Ok(columns.map(header).collect())
}

/// Whether a tree view gives the wrong cells for a row and a column. If it shows only one branch of its
/// model, later versions of Qt work with that branch's number of columns in one place, and with the top
/// level's in another.
pub(super) fn has_shifted_cells(session: &mut Session, view: &Node) -> Result<bool> {
    let is_affected = view.native_role() == Native::Tree && session.version >= Version(6, 5);
    let Some(size) = view.element.size.filter(|size| is_affected && size.rows > 0) else {
        return Ok(false);
    };
    let [count, by_position, by_index] = session.query([
        Call::get(view.key(), ACCESSIBLE, "ChildCount"),
        get_cell(view.key(), 0, 0),
        get_child(view.key(), size.columns),
    ])?;
    Ok(count.count() == (size.rows + 1).checked_mul(size.columns)
        && by_position.key() != by_index.key())
}

/// Finishes a read. Qt 5 makes a new object for a tree's cell at every request, so such a cell's handle
/// is its place in its row.
pub(super) fn finish_with_placed_cells(mut walk: Walk) -> Result<Vec<Branch>> {
    for index in 0..walk.nodes.len() {
        let is_in_tree =
            walk.ancestors(index).nth(1).is_some_and(|view| view.native_role() == Native::Tree);
        let node = &mut walk.nodes[index];
        if is_in_tree && node.element.column.is_some() && node.has(State::Transient) {
            node.element.address = Some(node.key().clone());
        }
    }
    let mut branches = walk.finish()?;
    branches.iter_mut().for_each(place_cells);
    Ok(branches)
}

fn place_cells(branch: &mut Branch) {
    for child in &mut branch.children {
        if let Some(column) = child.element.column.filter(|_| child.element.address.is_some()) {
            child.element.handle.key = format!("{}.{column}", branch.element.handle.key).into();
        }
        place_cells(child);
    }
}

/// Finds a table's vertical scroll bar, which is known only if it has moved while we were
/// listening.
pub(super) fn vertical_bar(session: &mut Session, table: &Key) -> Result<Option<Bar>> {
    for bar in unlisted_with_role(session, Native::ScrollBar)? {
        let [holder, extents] =
            session.query([Call::get(&bar, ACCESSIBLE, "Parent"), session.quirks.extents(&bar)])?;
        let ancestor = session.query_one(Call::get(
            &holder.key().unwrap_or_default(),
            ACCESSIBLE,
            "Parent",
        ))?;
        let is_upright =
            extents.get().is_some_and(|(_, _, width, height): (i32, i32, i32, i32)| height > width);
        if is_upright && ancestor.key().as_ref() == Some(table) {
            return Bar::read(session, bar, Orientation::Vertical);
        }
    }
    Ok(None)
}
