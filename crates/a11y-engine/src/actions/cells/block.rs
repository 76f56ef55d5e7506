//! A block of cell values, and how to tell that a cell holds one.

use a11y_core::range::{Span, cell_name};
use a11y_core::text::pluralize;
use a11y_core::{Element, Error, NodeId, Result, Traits, Tree};

use crate::actions::cells::meaning::{meanings, means};
use crate::verify::same_value::{DateMatch, canonical_number, compare_dates, same_number};

const MAX_CELLS: usize = 1000;

/// Lines of cells that are separated by tabs, as a spreadsheet copies them.
pub(crate) struct CellBlock(Vec<Vec<String>>);

/// One value of a block, at its place in the table.
#[derive(Clone, Copy)]
pub(crate) struct CellValue<'a> {
    pub(crate) row: usize,
    pub(crate) column: usize,
    pub(crate) text: &'a str,
}

impl CellBlock {
    pub(crate) fn parse(value: &str) -> Result<Self> {
        let value = value.trim_start_matches('\u{feff}');
        let lines = value.strip_suffix('\n').unwrap_or(value).split('\n');
        let block = Self(lines.map(|line| line.split('\t').map(str::to_owned).collect()).collect());
        if block.0.len().saturating_mul(block.width()) > MAX_CELLS {
            return Err(Error::invalid(format!(
                "at most {MAX_CELLS} cells can be set in one call"
            )));
        }
        Ok(block)
    }

    fn width(&self) -> usize {
        self.0.iter().map(Vec::len).max().unwrap_or(0)
    }

    pub(crate) fn cell_count(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    /// The cells that it covers, and its values in them. A `range` of one cell is the top left corner.
    pub(crate) fn place_at(&self, range: &Span) -> Result<(Span, Vec<CellValue<'_>>)> {
        let columns = range
            .columns
            .as_ref()
            .ok_or_else(|| Error::invalid("range must name cells, as in B2 or A1:D20"))?;
        let (top, left) = (range.rows.start, columns.start);
        let span = Span {
            rows: top..top.saturating_add(self.0.len()),
            columns: Some(left..left + self.width()),
        };
        if span != *range && (range.rows.len(), columns.len()) != (1, 1) {
            let (lines, cells) = (pluralize(self.0.len(), "line"), pluralize(self.width(), "cell"));
            let message =
                format!("the value has {lines} of {cells}, which is {span} and not the range");
            let hint = "separate cells with tabs and rows with line breaks, \
                or give only the first cell as range";
            return Err(Error::invalid(message).with_hint(hint).with_program_hint("separate cells with tabs and rows with line breaks, or give set_cells only the first cell"));
        }
        let rows = span.rows.clone().zip(&self.0);
        let values = rows
            .flat_map(|(row, line)| {
                (left..).zip(line).map(move |(column, text)| CellValue { row, column, text })
            })
            .collect();
        Ok((span, values))
    }
}

impl CellValue<'_> {
    pub(crate) fn name(self) -> String {
        cell_name(self.row, self.column)
    }

    pub(crate) fn is_formula(self) -> bool {
        self.text.starts_with('=')
    }

    /// Its cell in `table`.
    pub(crate) fn find(self, tree: &Tree, table: NodeId) -> Option<NodeId> {
        let (_, row) = tree.items(table).find(|(number, _)| *number == self.row)?;
        tree.cells(row).find(|(column, _)| *column == Some(self.column)).map(|(_, cell)| cell)
    }

    /// Whether it is a number with a decimal point, and nothing else.
    pub(crate) fn is_plain_decimal(self) -> bool {
        self.text.contains('.')
            && canonical_number(self.text).is_some()
            && !meanings(self.text).is_empty()
    }

    /// Whether a sheet's `cell` stores the number, amount, time or date that this value stands for.
    pub(crate) fn is_stored_as_number(self, cell: &Element) -> bool {
        cell.has(Traits::UNFORMATTED) && cell.number.is_some_and(|number| means(self.text, number))
    }

    /// Whether `cell`, whose editor would show `entry`, holds this value.
    pub(crate) fn matches_entry(self, cell: &Element, entry: &str) -> bool {
        if !cell.has(Traits::SHEET) {
            return entry == self.text || same_number(entry, self.text);
        }
        match self.text.strip_prefix('\'') {
            _ if self.is_formula() => normalize_formula(entry) == normalize_formula(self.text),
            Some(literal) => {
                (entry == literal || entry == self.text)
                    && cell.number.is_none_or(|number| number == 0.0)
            }
            None => {
                entry == self.text
                    || (cell.formula.is_empty() && self.is_stored_as_number(cell))
                    || compare_dates(entry, self.text) == DateMatch::Same
                    || (cell.has(Traits::UNFORMATTED) && entry.eq_ignore_ascii_case(self.text))
            }
        }
    }

    /// In a sheet, a value with digits is always written, as that may change its type or its format.
    pub(crate) fn needs_no_write(self, tree: &Tree, id: NodeId) -> bool {
        let may_differ = tree[id].has(Traits::SHEET)
            && !self.is_formula()
            && self.text.contains(|c: char| c.is_ascii_digit());
        self.is_shown_by(tree, id) && !may_differ
    }

    /// Whether the tree alone shows for certain that the cell holds this value.
    pub(crate) fn is_shown_by(self, tree: &Tree, id: NodeId) -> bool {
        let (cell, formula) = (&tree[id], &tree[id].formula);
        if cell.has(Traits::SHEET) && (self.is_formula() || !formula.is_empty()) {
            !formula.is_empty() && !cell.has_cut_formula() && self.matches_entry(cell, formula)
        } else {
            self.matches_entry(cell, &tree.text_of(id))
        }
    }
}

/// A formula without what an app may change in it outside its strings: case, spaces and the separator.
fn normalize_formula(formula: &str) -> String {
    let normalize = |(index, part): (usize, &str)| match index % 2 {
        0 => part.split_whitespace().collect::<String>().to_uppercase().replace(';', ","),
        _ => part.to_owned(),
    };
    formula.split('"').enumerate().map(normalize).collect::<Vec<_>>().join("\"")
}
