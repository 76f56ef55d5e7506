//! The preview in Calc's Text Import dialog. Each of its cells keeps the text that it had when it was
//! first asked for, whatever options have been changed since, so only its columns are read.

use a11y_core::{Fields, Result, Role, Unread};
use atspi::Role as Native;

use crate::protocol::call::{Arguments, Call, get_cell, to_i32};
use crate::protocol::constants::{ACCESSIBLE, TABLE};
use crate::read::grid::{MAX_COLUMNS, add_row};
use crate::session::context::Walk;
use crate::toolkit::office::cells::size_of;

/// Its cells are the only ones that are fields.
pub(super) fn is_preview(walk: &mut Walk, index: usize) -> Result<bool> {
    let Some(cell) = walk.session.query_one(get_cell(walk.nodes[index].key(), 0, 0))?.key() else {
        return Ok(false);
    };
    Ok(walk.session.query_one(Call::on(&cell, ACCESSIBLE, "GetRole"))?.role() == Native::Text)
}

/// Adds a header with the type of each column. The first column has only the numbers of the lines.
pub(super) fn expand(walk: &mut Walk, index: usize) -> Result<()> {
    let table = walk.nodes[index].key().clone();
    let columns = 1..size_of(walk.session, &table)?.columns.min(MAX_COLUMNS);
    let types = walk.session.query_each(columns.clone(), |column| {
        Call::on(&table, TABLE, "GetColumnDescription").with(Arguments::Index(to_i32(column)))
    })?;
    walk.nodes[index].element.unread = Some(Unread::NotExposed);
    let Some(header) = add_row(walk, index, None) else { return Ok(()) };
    for (column, reply) in columns.zip(types) {
        let Some(cell) = walk.add(format!("{table}#head,{column}").into(), Some(header)) else {
            break;
        };
        let cell = &mut walk.nodes[cell].element;
        cell.role = Role::ColumnHeader;
        cell.name = reply.get().unwrap_or_default();
        cell.loaded = Fields::DESCRIPTION | Fields::ID | Fields::LABELLED_BY;
    }
    Ok(())
}
