//! Puts the cells of a table into columns. Cells are in one column if they lie over each other. The
//! only others that are put together are a heading and the cells that it stands beside.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::model::page_layout::fragment::{Fragment, overlap, union};
use crate::model::page_layout::rows::{Band, has_amount};

struct Column<'a> {
    /// The extent of those of its cells that reach into no other column.
    x: Range<i32>,
    /// By the number of their row.
    cells: BTreeMap<usize, &'a Fragment>,
}

/// How sure it is that a heading belongs to the cells beside it. Two of any kind outweigh one.
#[derive(Clone, Copy)]
enum Fit {
    Possible = 3,
    Usual = 4,
    Best = 5,
}

impl Column<'_> {
    fn has_amounts(&self) -> bool {
        self.cells.values().any(|cell| cell.is_amount())
    }

    /// Whether most of its cells have the same left edge, and whether most have the same right one.
    fn straight_edges(&self) -> (bool, bool) {
        let pairs = self.cells.values().zip(self.cells.values().skip(1));
        let ragged_left = pairs.clone().filter(|(a, b)| !a.starts_at(b.x.start)).count();
        let ragged_right = pairs.filter(|(a, b)| !a.ends_at(b.x.end)).count();
        (ragged_left <= ragged_right, ragged_right <= ragged_left)
    }

    /// Whether this may be only the heading of `body`.
    fn may_head(&self, body: &Self, rows: &[Band]) -> bool {
        let (Some(&first), Some(&last), Some(&below)) =
            (self.cells.keys().next(), self.cells.keys().next_back(), body.cells.keys().next())
        else {
            return false;
        };
        // Words may stand in for the amounts that are missing.
        let is_above = last < below || (first < below && body.has_amounts());
        is_above
            && rows[first].len() > 1
            && !has_amount(&rows[first])
            && !self.has_amounts()
            && self.cells.keys().all(|row| !body.cells.contains_key(row))
    }
}

/// None if neither is the other's heading. Nothing in a column is left of its left-aligned cells,
/// or right of its right-aligned ones, and amounts are seldom aligned to the left.
fn fit(left: &Column, right: &Column, rows: &[Band]) -> Option<Fit> {
    if left.may_head(right, rows) {
        match right.straight_edges() {
            (true, false) => None,
            _ if right.has_amounts() => Some(Fit::Best),
            (false, _) => Some(Fit::Usual),
            (true, true) => Some(Fit::Possible),
        }
    } else if right.may_head(left, rows) {
        match left.straight_edges() {
            (true, false) => Some(Fit::Usual),
            (true, true) if !left.has_amounts() => Some(Fit::Possible),
            _ => None,
        }
    } else {
        None
    }
}

/// The cells in the order in which they are trusted to mark a column: those that share an edge with
/// another first, and the narrowest first, as a wide one may span several columns.
fn by_trust(rows: &[Band]) -> Vec<(usize, &Fragment)> {
    let numbered = rows.iter().enumerate();
    let mut cells: Vec<_> =
        numbered.flat_map(|(row, cells)| cells.iter().map(move |cell| (row, cell))).collect();
    let edges = [|x: &Range<i32>| x.start, |x: &Range<i32>| x.end].map(|edge_of| {
        let mut all: Vec<_> = cells.iter().map(|(_, cell)| edge_of(&cell.x)).collect();
        all.sort_unstable();
        (edge_of, all)
    });
    cells.sort_by_cached_key(|(_, cell)| {
        let shares_edge = edges.iter().any(|(edge_of, all)| {
            let (edge, tolerance) = (edge_of(&cell.x), cell.tolerance());
            let first = all.partition_point(|&x| x < edge.saturating_sub_unsigned(tolerance));
            all.get(first + 1).is_some_and(|second| second.abs_diff(edge) <= tolerance)
        });
        (!shares_edge, cell.x.len())
    });
    cells
}

fn stack(rows: &[Band]) -> Vec<Column<'_>> {
    let mut columns: Vec<Column> = Vec::new();
    for (row, cell) in by_trust(rows) {
        let is_under = |&index: &usize| {
            overlap(&columns[index].x, &cell.x) > 0_i32.saturating_add_unsigned(cell.tolerance())
                || columns[index].x == cell.x
        };
        let under: Vec<_> = (0..columns.len()).filter(is_under).collect();
        let free = under.iter().copied().filter(|&index| !columns[index].cells.contains_key(&row));
        let chosen = free.min_by_key(|&index| {
            let column = &columns[index];
            (
                !cell.is_aligned_with(&column.x),
                column.has_amounts() != cell.is_amount(),
                column.x.start,
            )
        });
        match chosen.map(|index| &mut columns[index]) {
            Some(column) => {
                column.cells.insert(row, cell);
                if under.len() == 1 {
                    column.x = union(&column.x, &cell.x);
                }
            }
            None => columns.push(Column { x: cell.x.clone(), cells: [(row, cell)].into() }),
        }
    }
    columns.sort_by_key(|column| column.x.start.midpoint(column.x.end));
    columns
}

/// Joins headings to the cells beside them. Distance does not tell which: a right-aligned number is
/// nearest to the left-aligned heading of the next column. So the pairs that fit best in all are taken.
fn join_headings(columns: &mut Vec<Column>, rows: &[Band]) {
    // The best total for each number of columns from the left.
    let mut totals = vec![0, 0];
    for (index, pair) in columns.windows(2).enumerate() {
        let joined = fit(&pair[0], &pair[1], rows).map_or(0, |fit| totals[index] + fit as usize);
        totals.push(joined.max(totals[index + 1]));
    }
    let mut count = columns.len();
    while count > 1 {
        if totals[count] > totals[count - 1] {
            let right = columns.remove(count - 1);
            columns[count - 2].cells.extend(right.cells);
            count -= 1;
        }
        count -= 1;
    }
}

/// Rows of equal length.
pub(super) fn grid_of(rows: &[Band]) -> Vec<Vec<Option<Fragment>>> {
    let mut columns = stack(rows);
    join_headings(&mut columns, rows);
    let cells_in = |row| columns.iter().map(move |column| column.cells.get(&row).copied().cloned());
    (0..rows.len()).map(|row| cells_in(row).collect()).collect()
}
