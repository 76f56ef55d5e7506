//! The header of a table, which is a component in another viewport of the table's scroll pane. The
//! titles that the table itself offers all read as the one that was asked for last.

use std::ops::Range;

use a11y_core::{Element, InWindow, Rect, Result, Role, States};
use atspi::Role as Native;

use crate::action::scrollbar::enclosing_pane;
use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::key::{Key, address};
use crate::session::context::{Session, Walk};
use crate::toolkit::java::transient::Place;

/// Whether a node is a header, whose titles are read as part of its table.
pub(super) fn is_header(walk: &Walk, index: usize) -> bool {
    let holds_table = |&viewport: &usize| {
        walk.nodes[viewport]
            .children
            .iter()
            .any(|&view| walk.nodes[view].element.role == Role::Table)
    };
    let mut outer = walk.ancestors(index);
    walk.nodes[index].native_role() == Native::Panel
        && outer.next().is_some_and(|viewport| viewport.native_role() == Native::Viewport)
        && outer.next().is_some_and(|pane| pane.children.iter().any(holds_table))
}

fn find(session: &mut Session, table: &Key) -> Result<Option<Key>> {
    let Some(pane) = enclosing_pane(session, table)? else { return Ok(None) };
    let children = |key: &Key| Call::on(key, ACCESSIBLE, "GetChildren");
    let role = |key: &Key| Call::on(key, ACCESSIBLE, "GetRole");
    let mut parts = session.query_one(children(&pane))?.keys();
    let mut roles = session.query_each(&parts, role)?.into_iter();
    parts.retain(|_| roles.next().is_some_and(|role| role.role() == Native::Viewport));
    let views: Vec<_> =
        session.query_each(&parts, children)?.iter().flat_map(|reply| reply.keys()).collect();
    if !views.contains(table) {
        return Ok(None);
    }
    let roles = session.query_each(&views, role)?;
    let mut views = views.into_iter().zip(roles);
    Ok(views.rfind(|(_, role)| role.role() == Native::Panel).map(|(view, _)| view))
}

pub(super) fn titles(
    session: &mut Session,
    table: &Element,
    columns: Range<i32>,
) -> Result<Vec<Option<Key>>> {
    let header = find(session, address(table))?;
    Ok(columns.map(|column| Some(Place::Header(column).key_in(header.as_ref()?))).collect())
}

/// Extends a table that is seen through `view` to its header, and gives the titles their height.
pub(super) fn join(walk: &mut Walk, table: usize, view: Rect<InWindow>) -> Result<()> {
    let rows = walk.nodes[table].children.clone();
    let cells_of = |row: Option<&usize>| row.map(|&row| walk.nodes[row].children.clone());
    let is_showing = |row: &&usize| {
        let mut cells = walk.nodes[**row].children.iter();
        cells.any(|&cell| !walk.nodes[cell].element.is(States::OFFSCREEN))
    };
    let titles = cells_of(rows.first()).unwrap_or_default();
    let mut top_row = cells_of(rows.iter().skip(1).find(is_showing)).unwrap_or_default();
    top_row.extend(top_row.clone().iter().flat_map(|&cell| &walk.nodes[cell].children));
    walk.measure(titles.iter().chain(&top_row).copied())?;
    for title in titles {
        let Some(bounds) = &mut walk.nodes[title].element.bounds else { continue };
        bounds.height = view.y.saturating_sub(bounds.y).max(0);
        let header = Rect::new(view.x, bounds.y, view.width, bounds.height);
        walk.nodes[table].element.bounds = Some(view.union(header));
    }
    // The rest of the top row is under the header.
    for cell in top_row {
        let bounds = &mut walk.nodes[cell].element.bounds;
        *bounds = bounds.map(|cell| cell.intersection(view).unwrap_or(cell));
    }
    Ok(())
}
