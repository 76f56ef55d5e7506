//! Groups the cells of a sheet that are formatted alike.

use a11y_core::range::Span;
use a11y_core::{CellFormat, Role};

use crate::snapshot::model::Node;

/// The blocks of cells inside `holder` that have the same format, for the cells whose format is known.
pub(crate) fn format_blocks(holder: Node) -> Vec<(Span, CellFormat)> {
    let mut blocks: Vec<(Span, CellFormat)> = Vec::new();
    let cells = holder.subtree().filter(|cell| cell.role == Role::Cell);
    let placed: Vec<_> = cells
        .filter_map(|cell| {
            Some((cell.parent()?.position?, cell.column?, cell.element().format.as_deref()?))
        })
        .collect();
    for run in placed.chunk_by(|a, b| (a.0, a.1 + 1, a.2) == *b) {
        let (row, column, format) = run[0];
        let columns = Some(column..column + run.len());
        let is_above = |(span, other): &&mut (Span, CellFormat)| {
            span.rows.end == row && span.columns == columns && other == format
        };
        match blocks.iter_mut().find(is_above) {
            Some((span, _)) => span.rows.end += 1,
            None => blocks.push((Span { rows: row..row + 1, columns }, format.clone())),
        }
    }
    blocks
}
