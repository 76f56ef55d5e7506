//! What a Calc sheet has in view, and what its scroll bars tell about the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use a11y_core::{Element, Result, Size, States};
use atspi::{Role as Native, State};

use crate::action::scrollbar::{Bar, Orientation};
use crate::protocol::call::Call;
use crate::protocol::constants::COMPONENT;
use crate::protocol::flags::NativeStates;
use crate::protocol::key::Key;
use crate::read::grid::MAX_COLUMNS;
use crate::session::context::{Session, Walk};
use crate::toolkit::office::cells::{Position, positions_of, states_of};
use crate::toolkit::office::parts::{self, ScrollBar};

/// A view that spans more rows than this has most of them hidden, as by a filter.
const MAX_IN_VIEW: usize = 150;
/// More rows or columns than a view can have frozen.
pub(super) const MAX_FROZEN: usize = 200;
/// The distance in pixels between the points at which such a view is sampled.
const SAMPLE_STEP: usize = 8;

pub(super) struct SheetView {
    sheet: Key,
    /// From the first row in view to the last, with the hidden ones between.
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
    /// The rows in `rows` that are not hidden.
    pub(super) shown_rows: BTreeSet<usize>,
    /// The states of the rows that have been asked about.
    row_states: BTreeMap<usize, States>,
    /// A cell is hidden if its row or its column is, so each is judged by its cell in line with the
    /// first one in view. That tells nothing if the app did not say which one is first.
    knows_hidden: bool,
}

fn cells_at(
    session: &mut Session,
    sheet: &Element,
    points: impl IntoIterator<Item = (i32, i32)>,
) -> Result<Vec<Position>> {
    let quirks = session.quirks;
    let hits = session.query_each(points, |(x, y)| {
        Call::on(&sheet.handle.key, COMPONENT, "GetAccessibleAtPoint")
            .with(quirks.point(sheet, x, y))
    })?;
    positions_of(session, &hits)
}

impl SheetView {
    pub(super) fn read(walk: &mut Walk, index: usize, size: Size) -> Result<Self> {
        walk.measure([index])?;
        let (sheet, session) = (&walk.nodes[index].element, &mut *walk.session);
        let corners = sheet
            .bounds
            .into_iter()
            .flat_map(|b| [(b.x + 2, b.y + 2), (b.right() - 2, b.bottom() - 2)]);
        let corners = cells_at(session, sheet, corners)?;
        let [first, last] =
            [corners.first(), corners.last()].map(|corner| corner.copied().unwrap_or_default());
        let mut view = Self {
            sheet: sheet.handle.key.clone(),
            // While a formula is being typed, the sheet shrinks to the range that it refers to.
            rows: first.0..(last.0 + 1).min(size.rows),
            columns: first.1..(last.1 + 1).min(first.1 + MAX_COLUMNS).min(size.columns),
            shown_rows: BTreeSet::new(),
            row_states: BTreeMap::new(),
            knows_hidden: !corners.is_empty(),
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
        Ok(view)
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
        columns: Range<usize>,
    ) -> Result<Vec<States>> {
        let cells =
            states_of(session, &self.sheet, columns.map(|column| (self.rows.start, column)))?;
        Ok(cells.into_iter().map(|native| self.states(native)).collect())
    }

    /// The runs of hidden rows between those in view.
    pub(super) fn hidden_rows(&self) -> Vec<Range<usize>> {
        let neighbours = self.shown_rows.iter().zip(self.shown_rows.iter().skip(1));
        neighbours.map(|(above, below)| above + 1..*below).filter(|gap| !gap.is_empty()).collect()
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
    let Some(pane) = walk.ancestors(index).nth(1) else {
        return Ok(walk.nodes[index].element.used);
    };
    let beside = pane.children.iter().map(|&part| &walk.nodes[part]);
    let beside: Vec<_> = beside.filter(|part| !part.element.is(States::HIDDEN)).collect();
    let is_split =
        beside.iter().filter(|part| part.native_role() == Native::DocumentSpreadsheet).count() > 1;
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
            .map(|max| match max {
                _ if is_split => max + MAX_FROZEN,
                _ if is_libreoffice_bar => (max + 1).saturating_sub(shown),
                _ => max,
            })
            .max(*end);
    }
    Ok(rows.zip(columns).map(|(rows, columns)| Size { rows, columns }))
}
