//! The panes of a sheet that is frozen or split. Calc has a whole table for each, in which only that
//! pane's cells are on screen. The first stands for them all, and each cell comes from its own pane.

use std::ops::Range;

use a11y_core::{Element, Rect, Result, States};
use atspi::{Role as Native, State};
use foldhash::HashMap;

use crate::protocol::call::Call;
use crate::protocol::constants::COMPONENT;
use crate::protocol::key::Key;
use crate::session::context::{Session, Walk};
use crate::toolkit::office::cells::{CellCache, Position, positions_of};
use crate::toolkit::office::parts::has_state;

#[derive(Clone)]
pub(super) struct Pane {
    pub(super) table: Element,
    is_top: bool,
    is_right: bool,
    /// From the first row in view to the last. Empty if Calc did not tell.
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
}

/// The first pane is the bottom left one, which a sheet always has.
#[derive(Clone)]
pub(super) struct Panes(Vec<Pane>);

/// The panes of each sheet that had several when it was last read.
#[derive(Default)]
struct PaneCache(HashMap<Key, Panes>);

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

/// The table that has a cell on screen, or would once it is scrolled to.
pub(super) fn table_for(session: &mut Session, sheet: &Key, (row, column): Position) -> Key {
    let Some(panes) = session.app.caches.get::<PaneCache>().0.get(sheet) else {
        return sheet.clone();
    };
    let place = (panes.top_rows().contains(&row), panes.is_right(column));
    let pane = panes.0.iter().find(|pane| (pane.is_top, pane.is_right) == place);
    pane.map_or(sheet, |pane| &pane.table.handle.key).clone()
}

/// The table of each of a sheet's panes.
pub(super) fn tables_of(session: &mut Session, sheet: &Key) -> Vec<Key> {
    match session.app.caches.get::<PaneCache>().0.get(sheet) {
        Some(panes) => panes.0.iter().map(|pane| pane.table.handle.key.clone()).collect(),
        None => vec![sheet.clone()],
    }
}

impl Pane {
    fn read(session: &mut Session, table: Element, first: &Element) -> Result<Self> {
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
        Ok(Self { table, is_top: own.1 != first.1, is_right: own.0 != first.0, rows, columns })
    }
}

impl Panes {
    /// Reads what each pane has in view, and gives the first one's table the place and the focus of all.
    pub(super) fn read(walk: &mut Walk, index: usize) -> Result<Self> {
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
        let panes = tables.iter().map(|table| Pane::read(walk.session, table.clone(), &tables[0]));
        let panes = Self(panes.collect::<Result<_>>()?);
        let division = |panes: &Self| (panes.top_rows(), panes.left_columns());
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

    /// The pane that scrolls both ways.
    pub(super) fn main(&self) -> &Pane {
        self.0.iter().find(|pane| pane.is_right && !pane.is_top).unwrap_or(&self.0[0])
    }

    /// The rows in view above the main pane.
    pub(super) fn top_rows(&self) -> Range<usize> {
        join(self.0.iter().filter(|pane| pane.is_top).map(|pane| pane.rows.clone()))
    }

    /// The columns in view before the main pane.
    pub(super) fn left_columns(&self) -> Range<usize> {
        let left = self.0.iter().filter(|pane| self.main().is_right && !pane.is_right);
        join(left.map(|pane| pane.columns.clone()))
    }

    fn is_right(&self, column: usize) -> bool {
        self.main().is_right && !self.left_columns().contains(&column)
    }
}

/// A merged cell in a pane's corner makes that pane seem to end early, so its neighbour counts too.
fn join(ranges: impl Iterator<Item = Range<usize>>) -> Range<usize> {
    ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
}
