//! The selected cells of a Calc sheet.

use std::ops::Range;

use a11y_core::backend::Delivery;
use a11y_core::range::Span;
use a11y_core::{Element, Result, Size};

use crate::protocol::call::{Arguments, Call, to_i32};
use crate::protocol::constants::{SELECTION, TABLE};
use crate::protocol::key::Key;
use crate::session::context::Session;
use crate::toolkit::office::cells::{Position, position_of, positions_of, size_of};
use crate::toolkit::office::formula_bar::FormulaBar;
use crate::toolkit::office::name_box::NameBox;

/// Each cell that is added to a selection takes Calc longer than the one before.
const MAX_SINGLY_SELECTED: usize = 2000;
/// Up to this many cells take no longer each than a few do.
const QUICK_BLOCK_CELLS: usize = 200;

/// A rectangle of cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Block {
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
}

impl Block {
    pub(super) fn of_cell((row, column): Position) -> Self {
        Self { rows: row..row + 1, columns: column..column + 1 }
    }

    /// The part of `span` that is within a sheet of this size.
    pub(super) fn of_span(span: &Span, size: Size) -> Self {
        let columns = span.columns.clone().unwrap_or(0..size.columns);
        Self {
            rows: span.rows.start..span.rows.end.min(size.rows),
            columns: columns.start..columns.end.min(size.columns),
        }
    }

    pub(super) fn span(&self) -> Span {
        Span { rows: self.rows.clone(), columns: Some(self.columns.clone()) }
    }

    pub(super) fn first(&self) -> Position {
        (self.rows.start, self.columns.start)
    }

    pub(super) fn area(&self) -> usize {
        self.rows.len() * self.columns.len()
    }

    /// The smallest block that holds both.
    pub(super) fn union(&self, other: &Self) -> Self {
        let join = |a: &Range<usize>, b: &Range<usize>| a.start.min(b.start)..a.end.max(b.end);
        Self { rows: join(&self.rows, &other.rows), columns: join(&self.columns, &other.columns) }
    }

    pub(super) fn positions(&self) -> impl Iterator<Item = Position> + '_ {
        self.rows.clone().flat_map(|row| self.columns.clone().map(move |column| (row, column)))
    }
}

/// Divides `cells`, which are in reading order, into runs of whole rows that are quick to select,
/// each with the block around it.
pub(super) fn in_blocks<'a, 'e>(
    mut cells: &'a mut [&'e mut Element],
) -> Vec<(Block, &'a mut [&'e mut Element])> {
    let mut blocks = Vec::new();
    while let Some(first) = cells.first() {
        let (mut block, mut count) = (Block::of_cell(position_of(first)), 0);
        for row in cells.chunk_by(|a, b| position_of(a).0 == position_of(b).0) {
            let grown = row
                .iter()
                .fold(block.clone(), |block, cell| block.union(&Block::of_cell(position_of(cell))));
            if count > 0 && grown.area() > QUICK_BLOCK_CELLS {
                break;
            }
            (block, count) = (grown, count + row.len());
        }
        let (run, rest) = cells.split_at_mut(count);
        blocks.push((block, run));
        cells = rest;
    }
    blocks
}

pub(super) enum Selected {
    Block(Block),
    /// No cell, or cells that form no block.
    Cells(Vec<Position>),
    /// Too many scattered cells to list.
    Many,
}

/// Reads and changes a sheet's selection. A change opens no dialog, and moves neither the current
/// cell nor the view, so it is sent as a query instead of a command.
pub(super) struct Selection {
    pub(super) sheet: Key,
    pub(super) size: Size,
}

impl Selection {
    pub(super) fn of(session: &mut Session, sheet: &Key) -> Result<Self> {
        Ok(Self { sheet: sheet.clone(), size: size_of(session, sheet)? })
    }

    pub(super) fn everything(&self) -> Block {
        Block { rows: 0..self.size.rows, columns: 0..self.size.columns }
    }

    fn selected_at(
        &self,
        session: &mut Session,
        indices: impl IntoIterator<Item = usize>,
    ) -> Result<Vec<Position>> {
        let child = |index| {
            Call::on(&self.sheet, SELECTION, "GetSelectedChild")
                .with(Arguments::Index(to_i32(index)))
        };
        let cells = session.query_each(indices, child)?;
        positions_of(session, &cells)
    }

    pub(super) fn read(&self, session: &mut Session) -> Result<Selected> {
        let is_selected = |row, column| {
            Call::on(&self.sheet, TABLE, "IsSelected")
                .with(Arguments::Pair(to_i32(row), to_i32(column)))
        };
        let [first, last, count] = session.query([
            is_selected(0, 0),
            is_selected(self.size.rows.saturating_sub(1), self.size.columns.saturating_sub(1)),
            Call::get(&self.sheet, SELECTION, "NSelectedChildren"),
        ])?;
        // The number of cells in a whole sheet overflows the count.
        if [first, last].iter().all(|corner| corner.get() == Some(true)) {
            return Ok(Selected::Block(self.everything()));
        }
        let Some(count) = count.count() else { return Ok(Selected::Many) };
        if count > 0
            && let [first, last] = self.selected_at(session, [0, count - 1])?[..]
            && let block = Block::of_cell(first).union(&Block::of_cell(last))
            && block.area() == count
        {
            return Ok(Selected::Block(block));
        }
        if count > MAX_SINGLY_SELECTED {
            return Ok(Selected::Many);
        }
        self.selected_at(session, 0..count).map(Selected::Cells)
    }

    /// The calls that select `cells`, unless one is so far down that its index overflows.
    fn calls_for_cells(&self, cells: impl Iterator<Item = Position>) -> Option<Vec<Call>> {
        let select = |(row, column): Position| {
            let index = i32::try_from(row * self.size.columns + column).ok()?;
            Some(Call::on(&self.sheet, SELECTION, "SelectChild").with(Arguments::Index(index)))
        };
        cells.map(select).collect()
    }

    fn calls_for_block(&self, block: &Block) -> Option<Vec<Call>> {
        let lines = |member, lines: &Range<usize>| {
            let select =
                |line| Call::on(&self.sheet, TABLE, member).with(Arguments::Index(to_i32(line)));
            (lines.len() <= MAX_SINGLY_SELECTED).then(|| lines.clone().map(select).collect())
        };
        match (block.rows.len() == self.size.rows, block.columns.len() == self.size.columns) {
            (true, true) => Some(vec![Call::on(&self.sheet, SELECTION, "SelectAll")]),
            (true, false) => lines("AddColumnSelection", &block.columns),
            (false, true) => lines("AddRowSelection", &block.rows),
            _ if block.area() > MAX_SINGLY_SELECTED => None,
            _ => self.calls_for_cells(block.positions()),
        }
    }

    fn replace(&self, session: &mut Session, calls: Option<Vec<Call>>) -> Result<Delivery> {
        let Some(mut calls) = calls else { return Ok(Delivery::Refused) };
        calls.insert(0, Call::on(&self.sheet, SELECTION, "ClearSelection"));
        let is_accepted = session.query_all(&calls)?.iter().all(|reply| reply.get() == Some(true));
        Ok(if is_accepted { Delivery::Accepted } else { Delivery::Refused })
    }

    pub(super) fn clear(&self, session: &mut Session) -> Result<()> {
        self.replace(session, Some(Vec::new())).map(drop)
    }

    /// Selects `block` without the name box, so that the view stays where it is.
    pub(super) fn select_in_place(&self, session: &mut Session, block: &Block) -> Result<Delivery> {
        self.replace(session, self.calls_for_block(block))
    }

    /// Selects `block`. If that takes the name box, its first cell becomes the current one, and is
    /// scrolled to.
    pub(super) fn select(
        &self,
        session: &mut Session,
        block: &Block,
        name_box: Option<&NameBox>,
    ) -> Result<Delivery> {
        match name_box {
            Some(name_box)
                if block.area() > QUICK_BLOCK_CELLS || self.calls_for_block(block).is_none() =>
            {
                name_box.go_to(session, &block.span().to_string())
            }
            _ => self.select_in_place(session, block),
        }
    }

    /// The name box, if it can be found while `selected` is.
    pub(super) fn name_box(
        &self,
        session: &mut Session,
        selected: &Selected,
    ) -> Result<Option<NameBox>> {
        match (FormulaBar::of(session, &self.sheet)?, selected) {
            (Some(bar), _) => Ok(Some(bar.name_box)),
            (None, Selected::Block(block)) if block.area() > QUICK_BLOCK_CELLS => {
                NameBox::unlisted(session, &self.sheet, &block.span().to_string())
            }
            (None, _) => Ok(None),
        }
    }

    pub(super) fn can_restore(&self, selected: &Selected, name_box: Option<&NameBox>) -> bool {
        match selected {
            Selected::Block(block) => name_box.is_some() || self.calls_for_block(block).is_some(),
            Selected::Cells(cells) => self.calls_for_cells(cells.iter().copied()).is_some(),
            Selected::Many => false,
        }
    }

    pub(super) fn restore(
        &self,
        session: &mut Session,
        selected: &Selected,
        name_box: Option<&NameBox>,
    ) -> Result<Delivery> {
        match selected {
            Selected::Block(block) => self.select(session, block, name_box),
            Selected::Cells(cells) => {
                self.replace(session, self.calls_for_cells(cells.iter().copied()))
            }
            Selected::Many => Ok(Delivery::Refused),
        }
    }
}
