//! Finds the panes of a sheet, and reads what each has in view.

use a11y_core::{Element, Rect, Result, States};
use atspi::{Role as Native, State};

use crate::protocol::call::Call;
use crate::protocol::constants::COMPONENT;
use crate::session::context::{Session, Walk};
use crate::toolkit::office::cells::{CellCache, Position, positions_of};
use crate::toolkit::office::panes::{Pane, PaneCache, Panes};
use crate::toolkit::office::parts::has_state;

pub(super) fn cells_at(
    session: &mut Session,
    table: &Element,
    points: impl IntoIterator<Item = (i32, i32)>,
) -> Result<Vec<Position>> {
    let quirks = session.quirks;
    let hits = session.query_each(points, |(x, y)| {
        Call::on(&table.handle.key, COMPONENT, "GetAccessibleAtPoint")
            .with(quirks.point(table, x, y))
    })?;
    positions_of(session, &hits)
}

/// The tables of all panes beside this one, in Calc's order. Empty if the walk began at the table.
pub(super) fn tables_beside(walk: &Walk, table: usize) -> Vec<usize> {
    let documents = walk.ancestors(table).nth(1).into_iter().flat_map(|view| &view.children);
    let documents = documents.map(|&part| &walk.nodes[part]).filter(|part| {
        part.native_role() == Native::DocumentSpreadsheet && !part.element.is(States::HIDDEN)
    });
    documents
        .filter_map(|document| {
            document
                .children
                .iter()
                .copied()
                .find(|&child| walk.nodes[child].native_role() == Native::Table)
        })
        .collect()
}

fn read_pane(session: &mut Session, table: Element, first: &Element) -> Result<Pane> {
    let corners = table
        .bounds
        .into_iter()
        .flat_map(|b| [(b.x + 2, b.y + 2), (b.right() - 2, b.bottom() - 2)]);
    let corners = cells_at(session, &table, corners)?;
    let (rows, columns) = match (corners.first(), corners.last()) {
        (Some(first), Some(last)) => (first.0..last.0 + 1, first.1..last.1 + 1),
        _ => (0..0, 0..0),
    };
    let [own, first] =
        [&table, first].map(|table| table.bounds.map(|b| (b.x, b.y)).unwrap_or_default());
    Ok(Pane { table, is_top: own.1 != first.1, is_right: own.0 != first.0, rows, columns })
}

/// Reads what each pane has in view, and gives the first one's table the place and the focus of all.
pub(super) fn read_panes(walk: &mut Walk, index: usize) -> Result<Panes> {
    let (sheet, beside) = (walk.nodes[index].key().clone(), tables_beside(walk, index));
    walk.measure(beside.iter().copied().chain([index]))?;
    let known = walk.session.app.caches.get::<PaneCache>().0.remove(&sheet);
    let tables: Vec<_> = match &known {
        _ if !beside.is_empty() => {
            beside.iter().map(|&table| walk.nodes[table].element.clone()).collect()
        }
        Some(known) => known.0.iter().map(|pane| pane.table.clone()).collect(),
        None => vec![walk.nodes[index].element.clone()],
    };
    let panes = tables.iter().map(|table| read_pane(walk.session, table.clone(), &tables[0]));
    let panes = Panes(panes.collect::<Result<_>>()?);
    let division = |panes: &Panes| (panes.top_rows(), panes.left_columns());
    if known.as_ref().map_or((0..0, 0..0), division) != division(&panes) {
        walk.session.app.caches.get::<CellCache>().0.clear();
    }
    if tables.len() > 1 {
        let mut has_focus = beside.iter().any(|&table| walk.nodes[table].has(State::Focused));
        for table in tables.iter().filter(|_| beside.is_empty()) {
            has_focus |= has_state(walk.session, &table.handle.key, State::Focused)?;
        }
        let element = &mut walk.nodes[index].element;
        element.states.set(States::FOCUSED, has_focus);
        element.bounds = tables.iter().filter_map(|table| table.bounds).reduce(Rect::union);
        walk.session.app.caches.get::<PaneCache>().0.insert(sheet, panes.clone());
    }
    Ok(panes)
}
