//! Reads a Calc sheet. Calc creates a new object each time a cell is requested, so cells are
//! identified by position.

use std::collections::BTreeSet;
use std::ops::Range;

use a11y_core::range::{column_name, parse_cell};
use a11y_core::{Fields, Result, Role, Size, States, Traits};
use atspi::Role as Native;

use crate::action::scrollbar::{Bar, Orientation};
use crate::protocol::call::{Call, get_text};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, TABLE};
use crate::read::grid::{MAX_COLUMNS, add_row};
use crate::session::context::Walk;
use crate::toolkit::office::cells::{CellCache, are_showing, query_cells, with_formulas};
use crate::toolkit::office::formula_bar;
use crate::toolkit::office::parts::{self, ScrollBar};

/// A limit is needed because the view can span any number of rows when a filter hides some.
const MAX_IN_VIEW: usize = 150;
const MAX_CELLS: usize = 20_000;
/// More rows or columns than a view can have frozen.
pub(super) const MAX_FROZEN: usize = 200;

pub(super) fn is_sheet(walk: &Walk, index: usize) -> bool {
    walk.nodes[index].element.has(Traits::SHEET)
        || walk
            .parent(index)
            .is_some_and(|ancestor| ancestor.native_role() == Native::DocumentSpreadsheet)
}

/// The rows and the columns that are in view.
fn visible_range(walk: &mut Walk, index: usize) -> Result<(Range<usize>, Range<usize>)> {
    walk.measure([index])?;
    let sheet = walk.nodes[index].element.clone();
    let mut corners = Vec::new();
    for (x, y) in
        sheet.bounds.into_iter().flat_map(|b| [(b.x + 2, b.y + 2), (b.right() - 2, b.bottom() - 2)])
    {
        let hit = Call::on(&sheet.handle.key, COMPONENT, "GetAccessibleAtPoint")
            .with(walk.session.quirks.point(&sheet, x, y));
        let Some(cell) = walk.session.query_one(hit)?.key() else { break };
        let name: String = walk
            .session
            .query_one(Call::get(&cell, ACCESSIBLE, "Name"))?
            .property()
            .unwrap_or_default();
        corners.extend(name.split(' ').find_map(parse_cell));
    }
    let first = corners.first().copied().unwrap_or_default();
    let last = corners.last().copied().unwrap_or_default();
    Ok((
        first.0..(last.0 + 1).min(first.0 + MAX_IN_VIEW),
        first.1..(last.1 + 1).min(first.1 + MAX_COLUMNS),
    ))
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

/// Adds the visible rows and the requested rows, omitting empty ones at the edges.
pub(super) fn expand(walk: &mut Walk, index: usize) -> Result<()> {
    let sheet = walk.nodes[index].key().clone();
    let handle = walk.nodes[index].element.handle.clone();
    let counts =
        walk.session.query(["NRows", "NColumns"].map(|count| Call::get(&sheet, TABLE, count)))?;
    let [rows, columns] = counts.map(|reply| reply.count().unwrap_or(0));
    let size = Size { rows, columns };
    let (view_rows, view_columns) = visible_range(walk, index)?;
    // While a formula is being typed, the sheet shrinks to the range that the formula refers to.
    let view_rows = view_rows.start..view_rows.end.min(rows);
    let view_columns = view_columns.start..view_columns.end.min(columns);
    let row_shows =
        are_showing(walk.session, &sheet, view_rows.clone().map(|row| (row, view_columns.start)))?;
    let column_shows = are_showing(
        walk.session,
        &sheet,
        view_columns.clone().map(|column| (view_rows.start, column)),
    )?;
    let [rows_shown, columns_shown] =
        [&row_shows, &column_shows].map(|all| all.iter().filter(|&&shows| shows).count());
    let mut used = estimate_used_range(
        walk,
        index,
        (view_rows.start, rows_shown),
        (view_columns.start, columns_shown),
    )?;
    // A bar stops at the edge of the sheet, so near the edge the estimate is up to a view too
    // small.
    let to_edge = |used: usize, all: usize| if used + MAX_IN_VIEW >= all { all } else { used };
    used = used.map(|used| Size {
        rows: to_edge(used.rows, rows),
        columns: to_edge(used.columns, columns),
    });

    // If only a little lies beyond the view, read that too, to learn where the data ends.
    let reaching = |view: &Range<usize>, end: Option<usize>| {
        view.start..end.filter(|&end| end <= view.end + 2).unwrap_or(view.end)
    };
    let mut near_rows = reaching(&view_rows, used.map(|used| used.rows));
    let mut columns = reaching(&view_columns, used.map(|used| used.columns));
    let requested: Vec<_> = walk.options.items.iter().filter(|items| items.of == handle).collect();
    let exclusive = requested.iter().find(|items| items.exclusive);
    if let Some(items) = exclusive {
        near_rows = 0..0;
        columns = items.columns.clone().unwrap_or(0..used.unwrap_or(size).columns.min(MAX_COLUMNS));
    }
    let columns = columns.start..columns.end.min(size.columns).min(columns.start + 4 * MAX_COLUMNS);
    let requested_rows = requested
        .iter()
        .flat_map(|items| items.rows.clone().take(MAX_CELLS / columns.len().max(1)));
    let requested_rows: BTreeSet<_> = requested_rows.filter(|&row| row < size.rows).collect();
    let rows: Vec<_> = requested_rows.union(&near_rows.clone().collect()).copied().collect();

    let positions =
        || rows.iter().flat_map(|&row| columns.clone().map(move |column| (row, column)));
    let (objects, texts) =
        query_cells(walk.session, &sheet, &positions().collect::<Vec<_>>(), |cell| {
            get_text(cell, 0, -1)
        })?;
    let mut texts: Vec<String> =
        texts.iter().map(|reply| reply.get().unwrap_or_default()).collect();
    for ((row, column), _) in positions().zip(&texts).filter(|(_, text)| !text.is_empty()) {
        walk.session.app.caches.get::<CellCache>().0.remove(&(sheet.clone(), row, column));
    }
    // Calc keeps a single object for the current cell, whose text is stale once the cell is
    // emptied.
    if let Some(emptied) = formula_bar::current_if_empty(walk.session, &sheet)? {
        positions()
            .zip(&mut texts)
            .filter(|(position, _)| *position == emptied)
            .for_each(|(_, text)| text.clear());
    }
    // A cell with an error has no text, like an empty cell, but it does have a formula.
    let is_in_use =
        |(row, column)| used.is_none_or(|used| row < used.rows && column < used.columns);
    let blank = positions().zip(&texts).zip(&objects).filter_map(|((position, text), object)| {
        Some((position, object.as_ref()?)).filter(|_| text.is_empty() && is_in_use(position))
    });
    let unread = with_formulas(walk.session, blank.collect())?;
    let filled = positions()
        .zip(&texts)
        .filter(|(position, text)| !text.is_empty() || unread.contains(position));
    let end =
        filled.fold((0, 0), |end, ((row, column), _)| (end.0.max(row + 1), end.1.max(column + 1)));
    if used.is_some_and(|used| near_rows == (0..used.rows) && columns == (0..used.columns)) {
        used = Some(Size { rows: end.0, columns: end.1 });
    }
    let is_given = exclusive.is_some_and(|items| items.columns.is_some());
    let output_columns = columns.start..if is_given {
        columns.end
    } else {
        end.1.max(columns.start + 1).min(columns.end)
    };

    let element = &mut walk.nodes[index].element;
    element.size = Some(size);
    element.used = used;
    element.traits |= Traits::SHEET;
    let is_past = |end: usize| columns.start > 0 || end > columns.end;
    element.unread = (exclusive.is_none() && used.is_none_or(|used| is_past(used.columns)))
        .then_some(a11y_core::Unread::OutOfView);
    let output_rows: Vec<_> = rows
        .iter()
        .copied()
        .enumerate()
        .filter(|(_, row)| *row < end.0 || requested_rows.contains(row))
        .collect();
    if let Some(header) = (!output_rows.is_empty()).then(|| add_row(walk, index, None)).flatten() {
        add_cell(walk, header, Role::ColumnHeader, None, String::new());
        output_columns.clone().for_each(|column| {
            _ = add_cell(walk, header, Role::ColumnHeader, Some(column), column_name(column))
        });
    }
    for (nth, number) in output_rows {
        let Some(row) = add_row(walk, index, Some(number)) else { continue };
        let shows =
            number.checked_sub(view_rows.start).and_then(|nth| row_shows.get(nth)) == Some(&true);
        walk.nodes[row].element.states.set(States::OFFSCREEN, !shows);
        add_cell(walk, row, Role::RowHeader, None, (number + 1).to_string());
        for (position, column) in (nth * columns.len()..).zip(output_columns.clone()) {
            if let Some(cell) =
                add_cell(walk, row, Role::Cell, Some(column), texts[position].clone())
            {
                let cell = &mut walk.nodes[cell].element;
                cell.address = objects[position].clone();
                cell.traits.set(Traits::UNREAD_RESULT, unread.contains(&(number, column)));
                cell.states.set(States::OFFSCREEN, !shows || !view_columns.contains(&column));
            }
        }
    }
    Ok(())
}

fn add_cell(
    walk: &mut Walk,
    row: usize,
    role: Role,
    column: Option<usize>,
    text: String,
) -> Option<usize> {
    let suffix = column.map_or_else(|| "head".to_owned(), |column| column.to_string());
    let index = walk.add(format!("{},{suffix}", walk.nodes[row].key()).into(), Some(row))?;
    let states = walk.nodes[row].element.states & States::OFFSCREEN;
    walk.nodes[row].element.traits |= Traits::SHEET;
    let cell = &mut walk.nodes[index].element;
    cell.role = role;
    cell.column = column;
    cell.name = text;
    cell.states = states;
    cell.traits = Traits::SHEET;
    cell.loaded = Fields::DESCRIPTION | Fields::ID | Fields::LABELLED_BY;
    Some(index)
}
