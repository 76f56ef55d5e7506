//! Reads the export of a whole sheet, for a search or for cells that Calc does not export by
//! themselves, such as a part of an array formula.

use a11y_core::{Result, Size};

use crate::action::scrollbar::Bar;
use crate::session::context::Session;
use crate::toolkit::office::export::Export;
use crate::toolkit::office::parts::scroll_bars_of_sheet;
use crate::toolkit::office::selection::Block;
use crate::toolkit::office::sheet::{Cell, read_cells};

/// How many empty rows and columns may come before a sheet's data.
const MAX_MARGIN: Size = Size { rows: 30, columns: 12 };
/// Calc does not answer while it writes out a sheet, which for a longer one takes too long to read a few cells.
const MAX_WHOLE_ROWS: f64 = 20_000.0;

/// Calc leaves out the empty rows and columns before the data, so this finds the first cell that is
/// not empty, and puts them back.
pub(super) fn read_whole_sheet(session: &mut Session, export: &Export) -> Result<Option<String>> {
    let Some(text) = export.whole_text(session)? else { return Ok(None) };
    let first_filled = text.lines().enumerate().find_map(|(line, fields)| {
        let (field, shown) = fields.split('\t').enumerate().find(|(_, shown)| !shown.is_empty())?;
        Some((line, field, shown))
    });
    let Some((line, field, shown)) = first_filled else { return Ok(Some(text)) };
    for above in 0..MAX_MARGIN.rows {
        let positions: Vec<_> =
            (0..MAX_MARGIN.columns).map(|left| (line + above, field + left)).collect();
        let cells = read_cells(session, export.sheet(), &positions, None)?;
        let Some(left) = cells.iter().position(Cell::is_filled) else { continue };
        let is_first = export
            .texts(session, &Block::of_cell(positions[left]))?
            .is_some_and(|texts| texts[0][0] == shown);
        let lines = text.lines().map(|line| "\t".repeat(left) + line + "\n");
        return Ok(is_first.then(|| "\n".repeat(above) + &lines.collect::<String>()));
    }
    Ok(None)
}

/// Cuts blocks out of the sheet's text, which it reads when the first is asked for.
#[derive(Default)]
pub(super) struct WholeSheet(Option<Vec<Vec<String>>>);

impl WholeSheet {
    /// Gives no rows if the sheet is too long, or if a cell's own tab or line break has shifted others.
    fn read(session: &mut Session, export: &Export) -> Result<Vec<Vec<String>>> {
        for bar in scroll_bars_of_sheet(session, export.sheet())? {
            let bar = Bar::read(session, bar.key, bar.orientation)?;
            if bar.is_none_or(|bar| bar.max > MAX_WHOLE_ROWS) {
                return Ok(Vec::new());
            }
        }
        let text = read_whole_sheet(session, export)?.unwrap_or_default();
        let rows: Vec<Vec<_>> =
            text.lines().map(|line| line.split('\t').map(str::to_owned).collect()).collect();
        let mut widths = rows.iter().skip_while(|row| **row == [""]).map(Vec::len);
        let first = widths.next();
        Ok(if widths.all(|width| Some(width) == first) { rows } else { Vec::new() })
    }

    /// Like [`Export::texts`].
    pub(super) fn texts(
        &mut self,
        session: &mut Session,
        export: &Export,
        block: &Block,
    ) -> Result<Option<Vec<Vec<String>>>> {
        if self.0.is_none() {
            self.0 = Some(Self::read(session, export)?);
        }
        let rows = self.0.as_ref().and_then(|rows| rows.get(block.rows.clone()));
        let cut = |row: &Vec<String>| row.get(block.columns.clone()).map(<[_]>::to_vec);
        Ok(rows.and_then(|rows| rows.iter().map(cut).collect()))
    }

    /// The block's own export, or else its part of the sheet's. Each refusal takes a moment to show,
    /// so after one the sheet's is tried first.
    pub(super) fn texts_of_any(
        &mut self,
        session: &mut Session,
        export: &Export,
        block: &Block,
    ) -> Result<Option<Vec<Vec<String>>>> {
        let has_rows = self.0.as_ref().is_some_and(|rows| !rows.is_empty());
        if !has_rows && let Some(texts) = export.texts(session, block)? {
            return Ok(Some(texts));
        }
        self.texts(session, export, block)
    }
}
