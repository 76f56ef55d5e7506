//! What a Calc sheet has in view, and what its scroll bars tell about the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use a11y_core::{Result, Size, States};
use atspi::State;

use crate::action::scrollbar::{Bar, Orientation};
use crate::protocol::flags::NativeStates;
use crate::protocol::key::Key;
use crate::read::grid::MAX_COLUMNS;
use crate::session::context::{Session, Walk};
use crate::toolkit::office::cells::states_of;
use crate::toolkit::office::pane_reader::{cells_at, read_panes};
use crate::toolkit::office::parts::{self, ScrollBar};

/// A view that spans more rows than this has most of them hidden, as by a filter.
const MAX_IN_VIEW: usize = 150;
/// The distance in pixels between the points at which such a view is sampled.
const SAMPLE_STEP: usize = 8;

pub(super) struct SheetView {
    sheet: Key,
    /// From the first row in the main pane to the last, with the hidden ones between.
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
    /// The rows and the columns in view in the other panes.
    top_rows: Range<usize>,
    left_columns: Range<usize>,
    /// The rows in `rows` that are not hidden.
    pub(super) shown_rows: BTreeSet<usize>,
    /// The states of the rows that have been asked about.
    row_states: BTreeMap<usize, States>,
    /// A cell is hidden if its row or its column is, so each is judged by its cell in line with the
    /// first one in view. That tells nothing if the app did not say which one is first.
    knows_hidden: bool,
}

impl SheetView {
    pub(super) fn read(walk: &mut Walk, index: usize, size: Size) -> Result<Self> {
        let panes = read_panes(walk, index)?;
        let (main, session) = (panes.main(), &mut *walk.session);
        let (sheet, left) = (&main.table, main.columns.start);
        let mut view = Self {
            sheet: walk.nodes[index].element.handle.key.clone(),
            // While a formula is being typed, the sheet shrinks to the range that it refers to.
            rows: main.rows.start..main.rows.end.max(1).min(size.rows),
            columns: left..main.columns.end.max(1).min(left + MAX_COLUMNS).min(size.columns),
            top_rows: panes.top_rows(),
            left_columns: panes.left_columns(),
            shown_rows: BTreeSet::new(),
            row_states: BTreeMap::new(),
            knows_hidden: !main.rows.is_empty(),
        };
        let mut candidates: BTreeSet<_> = match sheet.bounds {
            Some(bounds) if view.rows.len() > MAX_IN_VIEW => {
                let points =
                    (bounds.y + 2..bounds.bottom()).step_by(SAMPLE_STEP).map(|y| (bounds.x + 2, y));
                cells_at(session, sheet, points)?.into_iter().map(|(row, _)| row).collect()
            }
            _ => view.rows.clone().collect(),
        };
        // A sample misses a thin row, or one that a merged cell covers, but not the row above that.
        while !candidates.is_empty() && view.shown_rows.len() < MAX_IN_VIEW {
            view.load_rows(session, candidates.iter().copied())?;
            candidates.retain(|row| !view.row_states[row].contains(States::HIDDEN));
            view.shown_rows.extend(&candidates);
            let below = candidates.iter().map(|row| row + 1);
            candidates = below
                .filter(|row| view.rows.contains(row) && !view.row_states.contains_key(row))
                .collect();
        }
        view.load_rows(session, view.top_rows.clone().take(MAX_IN_VIEW))?;
        // A filter may hide the rows just below a frozen header.
        let below =
            if view.top_rows.is_empty() { 0..0 } else { view.top_rows.end..view.rows.start };
        view.load_rows(session, below.clone().take(1))?;
        if view.row_states(view.top_rows.end).contains(States::HIDDEN) {
            view.load_rows(session, below.take(MAX_IN_VIEW))?;
        }
        Ok(view)
    }

    /// The rows above the main pane that are not hidden.
    pub(super) fn shown_top_rows(&self) -> impl Iterator<Item = usize> {
        let rows = self.top_rows.clone().take(MAX_IN_VIEW);
        rows.filter(|&row| !self.row_states(row).contains(States::HIDDEN))
    }

    /// The columns in view before the main pane's.
    pub(super) fn left_columns(&self) -> impl Iterator<Item = usize> {
        self.left_columns.clone().filter(|column| *column < self.columns.start).take(MAX_COLUMNS)
    }

    fn states(&self, native: NativeStates) -> States {
        let mut states = States::empty();
        states.set(States::HIDDEN, self.knows_hidden && !native.has(State::Visible));
        states.set(States::OFFSCREEN, !native.has(State::Showing));
        states
    }

    /// Reads what [`Self::row_states`] gives for these rows.
    pub(super) fn load_rows(
        &mut self,
        session: &mut Session,
        rows: impl Iterator<Item = usize>,
    ) -> Result<()> {
        let rows: Vec<_> = rows.filter(|row| !self.row_states.contains_key(row)).collect();
        let cells =
            states_of(session, &self.sheet, rows.iter().map(|&row| (row, self.columns.start)))?;
        for (row, native) in rows.into_iter().zip(cells) {
            self.row_states.insert(row, self.states(native));
        }
        Ok(())
    }

    /// Whether a row is hidden, and whether it is off screen.
    pub(super) fn row_states(&self, row: usize) -> States {
        self.row_states.get(&row).copied().unwrap_or(States::OFFSCREEN)
    }

    pub(super) fn column_states(
        &self,
        session: &mut Session,
        columns: impl Iterator<Item = usize>,
    ) -> Result<Vec<States>> {
        let cells =
            states_of(session, &self.sheet, columns.map(|column| (self.rows.start, column)))?;
        Ok(cells.into_iter().map(|native| self.states(native)).collect())
    }

    /// The runs of hidden rows among those in view.
    pub(super) fn hidden_rows(&self) -> Vec<Range<usize>> {
        let above = self.row_states.range(..self.rows.start).filter(|_| !self.top_rows.is_empty());
        let above = above.filter(|(_, states)| states.contains(States::HIDDEN));
        let above: Vec<_> = above.map(|(&row, _)| row).collect();
        let runs = above.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len());
        let neighbours = self.shown_rows.iter().zip(self.shown_rows.iter().skip(1));
        let gaps = neighbours.map(|(above, below)| above + 1..*below).filter(|gap| !gap.is_empty());
        runs.chain(gaps).collect()
    }

    /// An upper bound of the used range.
    pub(super) fn used_range(
        &self,
        walk: &mut Walk,
        index: usize,
        size: Size,
    ) -> Result<Option<Size>> {
        let is_on_screen = |states: &States| !states.contains(States::OFFSCREEN);
        let rows =
            self.shown_rows.iter().filter(|&&row| is_on_screen(&self.row_states(row))).count();
        let columns = self
            .column_states(walk.session, self.columns.clone())?
            .into_iter()
            .filter(is_on_screen)
            .count();
        let used = estimate_used_range(
            walk,
            index,
            (self.rows.start, rows),
            (self.columns.start, columns),
        )?;
        // A bar stops at the edge of the sheet, so near the edge the estimate is up to a view too
        // small.
        let to_edge = |used: usize, all: usize| if used + MAX_IN_VIEW >= all { all } else { used };
        Ok(used.map(|used| Size {
            rows: to_edge(used.rows, size.rows),
            columns: to_edge(used.columns, size.columns),
        }))
    }
}

/// Estimates the used range from the scroll bars. Each bar extends one view past the last used
/// cell, or past the current view if that is further, and starts after the frozen rows or columns.
/// `down` and `across` each hold the view's first line and the number of lines shown.
fn estimate_used_range(
    walk: &mut Walk,
    index: usize,
    down: (usize, usize),
    across: (usize, usize),
) -> Result<Option<Size>> {
    if walk.ancestors(index).nth(1).is_none() {
        return Ok(walk.nodes[index].element.used);
    }
    let bars = parts::scroll_bars_of_sheet(walk.session, &walk.nodes[index].key().clone())?;
    let mut rows = None;
    let mut columns = None;
    for ScrollBar { key, orientation, is_libreoffice_bar } in bars {
        let (end, (first, shown)) = if orientation == Orientation::Vertical {
            (&mut rows, down)
        } else {
            (&mut columns, across)
        };
        let max = Bar::read(walk.session, key, orientation)?
            .map(|bar| bar.max as usize + first.saturating_sub(bar.value as usize));
        *end = max
            .map(|max| if is_libreoffice_bar { (max + 1).saturating_sub(shown) } else { max })
            .max(*end);
    }
    Ok(rows.zip(columns).map(|(rows, columns)| Size { rows, columns }))
}
