//! The panes of a sheet that is frozen or split. Calc has a whole table for each, in which only that
//! pane's cells are on screen. The first stands for them all, and each cell comes from its own pane.

use std::ops::Range;

use a11y_core::Element;
use foldhash::HashMap;

use crate::protocol::key::Key;
use crate::session::context::Session;

#[derive(Clone)]
pub(super) struct Pane {
    pub(super) table: Element,
    pub(super) is_top: bool,
    pub(super) is_right: bool,
    /// From the first row in view to the last. Empty if Calc did not tell.
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
}

/// The first pane is the bottom left one, which a sheet always has.
#[derive(Clone)]
pub(super) struct Panes(pub(super) Vec<Pane>);

/// The panes of each sheet that had several when it was last read.
#[derive(Default)]
pub(super) struct PaneCache(pub(super) HashMap<Key, Panes>);

/// The table that has a cell on screen, or would once it is scrolled to.
pub(super) fn table_for(session: &mut Session, sheet: &Key, (row, column): (usize, usize)) -> Key {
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

impl Panes {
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
