//! Reads a large or virtual table. Only the visible rows and the requested rows are read.

use std::collections::BTreeSet;
use std::ops::Range;

use a11y_core::{Branch, Code, Element, Point, Result, Role, Size, States, Unread};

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

/// How a table's rows are reached. It is found out on the first row.
enum RowAccess {
    Unknown,
    /// Each row is the parent of its cells.
    ThroughCell,
    CellByCell,
    /// The table gives no cell by its position, as a ListView of .NET does not. These are all its rows.
    Listed(Vec<Node>),
}

/// One table that is being read.
struct Grid<'g> {
    node: &'g Node,
    element: &'g Element,
    placement: &'g Placement,
    columns: Range<usize>,
    access: RowAccess,
}

impl Grid<'_> {
    /// Whether the table scrolls to each cell that is requested.
    fn scrolls_to_cells(&self) -> bool {
        let scrolls = [P::ScrollVerticallyScrollable, P::ScrollHorizontallyScrollable];
        self.node.framework() == Framework::Wpf
            && scrolls.into_iter().any(|axis| self.node.is(axis))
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
            let cell = match walk.read_subtree(&part.inheriting(self.node), &placement) {
                // WPF counts a hidden column, and has no elements for it.
                Err(error)
                    if error.code() == Code::Stale && self.node.framework() == Framework::Wpf =>
                {
                    None
                }
                cell => cell?,
            };
            branches.extend(cell.map(|mut cell| {
                cell.element.column = Some(column);
                cell
            }));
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

    /// Lists the rows among the table's children. There are none if their number is not the table's.
    fn list_rows(&self, session: Session) -> Result<Vec<Node>> {
        let table = session.read(self.node, Depth::Children)?;
        let is_row = |child: &Node| {
            matches!(child.control_type(), ControlType::ListItem | ControlType::DataItem)
        };
        let rows: Vec<_> = table.children().filter(is_row).collect();
        Ok(if rows.len() == table.count(P::GridRowCount) { rows } else { Vec::new() })
    }

    fn read_row(
        &mut self,
        walk: &mut Walk,
        row: usize,
        visible: &Range<usize>,
    ) -> Result<Option<Branch>> {
        let (client, node) = (walk.session.client, self.node);
        let placement = self.placement.for_child(node, self.element, row);
        if let RowAccess::Listed(rows) = &self.access {
            return rows.get(row).map_or(Ok(None), |row| walk.read_subtree(row, &placement));
        }
        let cell = |column: usize| {
            let cell = client.cell(node, row, column)?;
            if let Some(placeholder) = cell.as_ref().filter(|_| !visible.contains(&row)) {
                client.realize(placeholder)?;
            }
            Ok::<_, a11y_core::Error>(cell)
        };
        let Some(first) = cell(self.columns.start)? else {
            if !matches!(self.access, RowAccess::Unknown) {
                return Ok(None);
            }
            self.access = RowAccess::Listed(self.list_rows(walk.session)?);
            return self.read_row(walk, row, visible);
        };
        if !matches!(self.access, RowAccess::CellByCell) {
            // The parent may be the table itself, whose subtree is too large to request.
            let parent = client.parent(&first, Depth::Element)?.inheriting(node);
            if !parent.is(P::IsGridPatternAvailable) && parent.control_type() != ControlType::Group
            {
                self.access = RowAccess::ThroughCell;
                return walk.read_subtree(&parent, &placement);
            }
            self.access = RowAccess::CellByCell;
        }
        let mut parts = vec![(self.columns.start, first)];
        for column in self.columns.clone().skip(1) {
            parts.extend(cell(column)?.map(|cell| (column, cell)));
        }
        let cells = self.read_cells(walk, row, parts)?;
        Ok(Some(synthetic::row(&self.element.handle, Some(row), cells)))
    }

    /// Reads `rows` into `table`, and returns whether the app gave them all.
    fn read_rows(
        &mut self,
        walk: &mut Walk,
        rows: BTreeSet<usize>,
        visible: &Range<usize>,
        table: &mut Vec<Branch>,
    ) -> Result<bool> {
        let mut is_complete = true;
        for row in rows {
            let Some(mut branch) = self.read_row(walk, row, visible)? else {
                is_complete = false;
                continue;
            };
            if self.scrolls_to_cells() && !visible.contains(&row) {
                mark_out_of_view(&mut branch);
            }
            branch.element.position = Some(row);
            table.push(branch);
        }
        Ok(is_complete)
    }
}

/// The row was in view only while it was read.
fn mark_out_of_view(branch: &mut Branch) {
    branch.element.states |= States::OFFSCREEN;
    branch.element.bounds = None;
    branch.children.iter_mut().for_each(mark_out_of_view);
}

/// `table` has the rows near the view already if it is virtual, and otherwise none.
pub(super) fn read(
    walk: &mut Walk,
    node: &Node,
    table: Branch,
    placement: &Placement,
) -> Result<Branch> {
    let (session, Branch { mut element, mut children }) = (walk.session, table);
    let is_virtual = element.size.is_some();
    let size = Size { rows: node.count(P::GridRowCount), columns: node.count(P::GridColumnCount) };
    let requested = walk.options.items.iter().filter(|items| items.of == element.handle);
    let is_exclusive = requested.clone().any(|items| items.exclusive);
    let visible = if is_exclusive || is_virtual { 0..0 } else { rows_in_view(session, node) };
    let requested_columns = requested.clone().find_map(|items| items.columns.clone());
    let is_wide = size.columns > MAX_COLUMNS && !is_virtual;
    element.unread =
        element.unread.or((is_wide && requested_columns.is_none()).then_some(Unread::TooLarge));
    let first = requested_columns.filter(|_| is_wide).map_or(0, |requested| requested.start);
    element.role = Role::Table;
    element.size = Some(size);

    let access = if is_wide { RowAccess::CellByCell } else { RowAccess::Unknown };
    let columns = first..size.columns.min(first + MAX_COLUMNS);
    let mut grid = Grid { node, element: &element, placement, columns, access };
    if !is_virtual {
        children.extend(grid.read_header(walk)?);
    }
    // The first columns may be hidden, and a hidden cell does not lead to its row.
    let shown_columns =
        children.iter().flat_map(|row| &row.children).filter_map(|cell| cell.element.column);
    grid.columns.start = shown_columns.min().unwrap_or(first);
    let is_missing = |row: &usize| {
        *row < size.rows && children.iter().all(|listed| listed.element.position != Some(*row))
    };
    let others = requested.flat_map(|items| items.rows.clone().take(MAX_REQUESTED_ROWS));
    let others: BTreeSet<_> =
        others.filter(|row| is_missing(row) && !visible.contains(row)).collect();
    let in_view: BTreeSet<_> = visible.clone().filter(is_missing).collect();
    let mut is_complete = true;
    // The rows in view come last, so that their bounds are those of the restored view.
    for rows in [others, in_view].into_iter().filter(|rows| !rows.is_empty()) {
        let read = grid.read_rows(walk, rows, &visible, &mut children);
        let restored =
            if grid.scrolls_to_cells() { session.client.restore_scroll(node) } else { Ok(()) };
        is_complete &= read?;
        restored?;
    }
    element.unread = element.unread.or((!is_complete).then(|| session.client.withheld()));
    children.sort_by_key(|row| row.element.position);
    let mut table = Branch { element, children };
    table::add_corner(&mut table);
    Ok(table)
}
