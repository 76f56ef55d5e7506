//! Reads a large or virtual table. Only the visible rows and the requested rows are read.

use std::collections::BTreeSet;
use std::ops::Range;

use a11y_core::{Branch, Element, Point, Result, Role, Size, Unread};

use crate::client::Depth;
use crate::node::{Framework, Node};
use crate::property::{ControlType, Property as P};
use crate::read::walk::{MAX_SMALL_TABLE_ROWS, Placement, Walk};
use crate::read::{synthetic, table};
use crate::session::Session;

const DEFAULT_VISIBLE_ROWS: usize = 60;
const MAX_COLUMNS: usize = 50;
const MAX_REQUESTED_ROWS: usize = 1000;

fn rows_in_view(session: Session, table: &Node) -> Range<usize> {
    if !table.is(P::ScrollVerticallyScrollable) {
        return rows_by_hit_test(session, table).unwrap_or(0..DEFAULT_VISIBLE_ROWS);
    }
    let rows = table.count(P::GridRowCount) as f64;
    let fraction = |property| table.number(property).clamp(0.0, 100.0) / 100.0;
    let visible = rows * fraction(P::ScrollVerticalViewSize);
    let first = ((rows - visible) * fraction(P::ScrollVerticalScrollPercent)).round() as usize;
    first..first + (visible.ceil() as usize).clamp(1, MAX_SMALL_TABLE_ROWS)
}

/// Windows Forms' grid does not say how far it is scrolled, but a cell in view says which row it is.
fn rows_by_hit_test(session: Session, table: &Node) -> Option<Range<usize>> {
    let view = table.bounds()?;
    // The columns may fill only one side of the grid.
    [2, 1, 3].into_iter().find_map(|quarter| {
        let point = Point::new(view.x + view.width * quarter / 4, view.centre().y);
        let hit = session.client.at_point(point).ok()?;
        let ((row, column), bounds) = (hit.grid_position()?, hit.bounds()?);
        // Another window may cover the grid.
        let own = session.client.cell(table, row, column).ok()??;
        if session.read(&own, Depth::Element).ok()?.key() != hit.key() {
            return None;
        }
        let first = row.saturating_sub(((bounds.y - view.y).max(0) / bounds.height) as usize);
        Some(first..first + ((view.height / bounds.height) as usize + 1).min(MAX_SMALL_TABLE_ROWS))
    })
}

/// One table that is being read.
struct Grid<'g> {
    node: &'g Node,
    element: &'g Element,
    placement: &'g Placement,
    columns: Range<usize>,
    /// Whether a row can be read whole, through an element of its own. It is found out on the first row.
    reads_whole_rows: Option<bool>,
}

impl Grid<'_> {
    /// Restores the scroll position, because WPF scrolls to each cell that is requested.
    fn restore_scroll(&self, session: Session) -> Result<()> {
        let node = self.node;
        let scrolls =
            node.is(P::ScrollVerticallyScrollable) || node.is(P::ScrollHorizontallyScrollable);
        if node.framework() == Framework::Wpf && scrolls {
            session.client.restore_scroll(node)?;
        }
        Ok(())
    }

    /// `row` tells apart the keys of parts that have no runtime id.
    fn read_cells(
        &self,
        walk: &mut Walk,
        row: usize,
        parts: Vec<(usize, Node)>,
    ) -> Result<Vec<Branch>> {
        let mut branches = Vec::new();
        for (column, part) in parts {
            let index = row.wrapping_mul(self.node.count(P::GridColumnCount)).wrapping_add(column);
            let mut placement = self.placement.for_child(self.node, self.element, index);
            placement.context.parent = Some(Role::Row);
            if let Some(mut cell) = walk.read_subtree(&part.inheriting(self.node), &placement)? {
                cell.element.column = Some(column);
                branches.push(cell);
            }
        }
        Ok(branches)
    }

    fn read_header(&self, walk: &mut Walk) -> Result<Option<Branch>> {
        if !self.node.is(P::IsTablePatternAvailable) {
            return Ok(None);
        }
        let headers = walk.session.client.column_headers(self.node)?.into_iter().enumerate();
        let headers = headers.filter(|(column, _)| self.columns.contains(column)).collect();
        let headers = self.read_cells(walk, self.node.count(P::GridRowCount), headers)?;
        Ok((!headers.is_empty()).then(|| synthetic::row(&self.element.handle, None, headers)))
    }

    fn read_row(
        &mut self,
        walk: &mut Walk,
        row: usize,
        visible: &Range<usize>,
    ) -> Result<Option<Branch>> {
        let (client, node) = (walk.session.client, self.node);
        let cell = |column: usize| {
            let cell = client.cell(node, row, column)?;
            if let Some(placeholder) = cell.as_ref().filter(|_| !visible.contains(&row)) {
                client.realize(placeholder)?;
            }
            Ok::<_, a11y_core::Error>(cell)
        };
        let Some(first) = cell(self.columns.start)? else { return Ok(None) };
        if self.reads_whole_rows != Some(false) {
            // The parent may be the table itself, whose subtree is too large to request.
            let parent = client.parent(&first, Depth::Element)?.inheriting(node);
            let is_row = !parent.is(P::IsGridPatternAvailable)
                && parent.control_type() != ControlType::Group;
            if *self.reads_whole_rows.insert(is_row) {
                return walk
                    .read_subtree(&parent, &self.placement.for_child(node, self.element, row));
            }
        }
        let mut parts = vec![(self.columns.start, first)];
        for column in self.columns.clone().skip(1) {
            parts.extend(cell(column)?.map(|cell| (column, cell)));
        }
        let cells = self.read_cells(walk, row, parts)?;
        Ok(Some(synthetic::row(&self.element.handle, Some(row), cells)))
    }
}

pub(super) fn read(
    walk: &mut Walk,
    node: &Node,
    mut element: Element,
    placement: &Placement,
) -> Result<Branch> {
    let session = walk.session;
    let size = Size { rows: node.count(P::GridRowCount), columns: node.count(P::GridColumnCount) };
    let requested = walk.options.items.iter().filter(|items| items.of == element.handle);
    let is_exclusive = requested.clone().any(|items| items.exclusive);
    let visible = if is_exclusive { 0..0 } else { rows_in_view(session, node) };
    let requested_columns = requested.clone().find_map(|items| items.columns.clone());
    let other_rows = requested.flat_map(|items| items.rows.clone().take(MAX_REQUESTED_ROWS));
    let other_rows: BTreeSet<_> = other_rows.filter(|row| !visible.contains(row)).collect();
    let is_wide = size.columns > MAX_COLUMNS;
    element.unread = (is_wide && requested_columns.is_none()).then_some(Unread::TooLarge);
    let first = requested_columns.filter(|_| is_wide).map_or(0, |requested| requested.start);
    element.role = Role::Table;
    element.size = Some(size);

    let mut grid = Grid {
        node,
        element: &element,
        placement,
        columns: first..size.columns.min(first + MAX_COLUMNS),
        reads_whole_rows: is_wide.then_some(false),
    };
    let mut children: Vec<_> = grid.read_header(walk)?.into_iter().collect();
    // The visible rows are read last, after the scroll position is restored, so that their bounds
    // are correct.
    let rows = other_rows.into_iter().chain(visible.clone()).filter(|&row| row < size.rows);
    let read_rows = || {
        for row in rows {
            if row == visible.start {
                grid.restore_scroll(session)?;
            }
            if let Some(mut branch) = grid.read_row(walk, row, &visible)? {
                branch.element.position = Some(row);
                children.push(branch);
            }
        }
        Ok(())
    };
    // The view is put back even if a row could not be read.
    let read: Result<()> = { read_rows }();
    read.and(grid.restore_scroll(session))?;
    children.sort_by_key(|row| row.element.position);
    let mut table = Branch { element, children };
    table::add_corner(&mut table);
    Ok(table)
}
