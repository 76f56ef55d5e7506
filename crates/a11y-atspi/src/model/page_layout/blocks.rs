//! Arranges a page as lines and tables.

use std::ops::Range;

use crate::model::page_layout::cells::cells_of;
use crate::model::page_layout::columns::grid_of;
use crate::model::page_layout::fragment::{Fragment, overlap, union};
use crate::model::page_layout::rows::{Band, bands_of, has_amount, tables_in};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Block {
    Line(Fragment),
    /// Rows of equal length, from the top.
    Table(Vec<Vec<Option<Fragment>>>),
}

impl Block {
    fn extent(&self) -> (Range<i32>, Range<i32>) {
        match self {
            Self::Line(line) => (line.x.clone(), line.y.clone()),
            Self::Table(rows) => (rows.iter().flatten().flatten())
                .fold((0..0, 0..0), |(x, y), cell| (union(&x, &cell.x), union(&y, &cell.y))),
        }
    }
}

/// The last table that had columns of its own. A table with no headings may be the rest of it, after a
/// gap or on the next page, and must then keep the columns that it has nothing in.
#[derive(Default)]
pub(crate) struct TableAbove {
    rows: Vec<Band>,
    width: usize,
}

impl TableAbove {
    /// Takes the blocks that come next.
    pub(crate) fn continue_in(&mut self, blocks: &mut [Block]) {
        for block in blocks {
            let Block::Table(grid) = block else { continue };
            let rows: Vec<Band> =
                grid.iter().map(|row| row.iter().flatten().cloned().collect()).collect();
            match self.grid_below(&rows) {
                Some(continued) => *grid = continued,
                None => *self = Self { rows, width: grid.first().map_or(0, Vec::len) },
            }
        }
    }

    fn grid_below(&self, rows: &[Band]) -> Option<Vec<Vec<Option<Fragment>>>> {
        if self.rows.is_empty() || !rows.iter().find(|row| row.len() > 1).is_some_and(has_amount) {
            return None;
        }
        let grid = grid_of(&cells_of(&[&self.rows, rows].concat())).split_off(self.rows.len());
        (grid.first()?.len() == self.width).then_some(grid)
    }
}

/// Arranges a page's fragments, which are in the viewer's reading order. That order is kept, but for
/// what is straight above or below a table.
pub(crate) fn arrange(fragments: &[Fragment], lines: &[Range<usize>]) -> Vec<Block> {
    let bands = bands_of(fragments);
    let mut blocks = Vec::new();
    let mut in_tables = Vec::new();
    for rows in tables_in(&bands).into_iter().map(|table| &bands[table]) {
        let starts = rows.iter().flatten().map(|cell| cell.range.start);
        blocks.push((starts.clone().min(), Block::Table(grid_of(&cells_of(rows)))));
        in_tables.extend(starts);
    }
    in_tables.sort_unstable();
    let line_of = |part: &Fragment| lines.partition_point(|line| line.end <= part.range.start);
    for fragment in fragments {
        if in_tables.binary_search(&fragment.range.start).is_ok() {
            continue;
        }
        match blocks.last_mut() {
            Some((_, Block::Line(line))) if line_of(line) == line_of(fragment) => {
                line.append(" ", fragment);
            }
            _ => blocks.push((Some(fragment.range.start), Block::Line(fragment.clone()))),
        }
    }
    blocks.sort_by_key(|(start, _)| *start);
    let mut blocks = order_around_tables(blocks.into_iter().map(|(_, block)| block).collect());
    TableAbove::default().continue_in(&mut blocks);
    blocks
}

/// A viewer that reads a table by columns takes the lines above and below each for a part of it.
fn order_around_tables(blocks: Vec<Block>) -> Vec<Block> {
    let extents: Vec<_> = blocks.iter().map(Block::extent).collect();
    let is_table = |&index: &usize| matches!(blocks[index], Block::Table(_));
    let tables: Vec<_> = (0..blocks.len()).filter(is_table).collect();
    let mut numbered: Vec<_> = blocks.into_iter().enumerate().collect();
    for table in tables {
        let (x, y) = &extents[table];
        numbered.sort_by_key(|&(index, _)| match &extents[index] {
            (own_x, own_y) if overlap(own_x, x) > 0 => own_y.start.cmp(&y.start),
            _ => index.cmp(&table),
        });
    }
    numbered.into_iter().map(|(_, block)| block).collect()
}

/// The text of a page, with tabs between the cells of a row.
pub(crate) fn text_of(blocks: &[Block]) -> String {
    let row_text = |row: &Vec<Option<Fragment>>| {
        let cells = row.iter().map(|cell| cell.as_ref().map_or("", |cell| &cell.text));
        cells.collect::<Vec<_>>().join("\t")
    };
    let lines = blocks.iter().flat_map(|block| match block {
        Block::Line(line) => vec![line.text.clone()],
        Block::Table(rows) => rows.iter().map(row_text).collect(),
    });
    lines.collect::<Vec<_>>().join("\n")
}
