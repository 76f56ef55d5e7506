//! Reads a Calc sheet. Calc creates a new object each time a cell is requested, so cells are
//! identified by position.

use std::collections::BTreeSet;
use std::ops::Range;

use a11y_core::range::column_name;
use a11y_core::{Fields, Result, Role, Size, States, Traits, Unread};
use atspi::{Role as Native, State};

use crate::protocol::call::get_text;
use crate::protocol::key::Key;
use crate::read::grid::{MAX_COLUMNS, add_row};
use crate::session::context::{Session, Walk};
use crate::toolkit::office::cells::{
    CellCache, Position, query_cells, size_of, states_of, with_formulas,
};
use crate::toolkit::office::formula_bar;
use crate::toolkit::office::pane_reader::tables_beside;
use crate::toolkit::office::view::SheetView;

const MAX_CELLS: usize = 20_000;

pub(super) fn is_sheet(walk: &Walk, index: usize) -> bool {
    walk.nodes[index].element.has(Traits::SHEET)
        || walk
            .parent(index)
            .is_some_and(|ancestor| ancestor.native_role() == Native::DocumentSpreadsheet)
}

pub(super) struct Cell {
    position: Position,
    object: Option<Key>,
    text: String,
    /// It has a formula, which gives an error or empty text.
    has_unread_result: bool,
    is_protected: bool,
}

impl Cell {
    pub(super) fn is_filled(&self) -> bool {
        !self.text.is_empty() || self.has_unread_result
    }
}

pub(super) fn read_cells(
    session: &mut Session,
    sheet: &Key,
    positions: &[Position],
    used: Option<Size>,
) -> Result<Vec<Cell>> {
    let (objects, texts) = query_cells(session, sheet, positions, |cell| get_text(cell, 0, -1))?;
    // Calc keeps a single object for the current cell, whose text is stale once the cell is
    // emptied.
    let emptied = formula_bar::current_if_empty(session, sheet, positions, &objects)?;
    let mut cells = Vec::new();
    for ((&position, object), reply) in positions.iter().zip(objects).zip(texts) {
        let mut text: String = reply.get().unwrap_or_default();
        if !text.is_empty() {
            session.app.caches.get::<CellCache>().0.remove(&(
                sheet.clone(),
                position.0,
                position.1,
            ));
        }
        if emptied == Some(position) {
            text.clear();
        }
        cells.push(Cell { position, object, text, has_unread_result: false, is_protected: false });
    }
    // A cell with an error has no text, like an empty cell, but it does have a formula.
    let is_in_use =
        |(row, column)| used.is_none_or(|used| row < used.rows && column < used.columns);
    let blank = cells.iter().filter(|cell| cell.text.is_empty() && is_in_use(cell.position));
    let unread = with_formulas(
        session,
        blank.filter_map(|cell| Some((cell.position, cell.object.as_ref()?))).collect(),
    )?;
    cells.iter_mut().for_each(|cell| cell.has_unread_result = unread.contains(&cell.position));
    Ok(cells)
}

/// Whether the text is what Calc would edit a number, a date, a time or a truth value as.
fn may_be_number(text: &str) -> bool {
    text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
        || matches!(text, "TRUE" | "FALSE")
}

/// Adds the rows in view and the requested rows, omitting empty ones at the edges. A hidden row is
/// added only on request.
pub(super) fn expand(walk: &mut Walk, index: usize) -> Result<()> {
    if tables_beside(walk, index).iter().skip(1).any(|&table| table == index) {
        walk.nodes[index].dropped = true;
        return Ok(());
    }
    let handle = walk.nodes[index].element.handle.clone();
    let size = size_of(walk.session, &handle.key)?;
    let mut view = SheetView::read(walk, index, size)?;
    let mut used = view.used_range(walk, index, size)?;

    // If only a little lies beyond the view, read that too, to learn where the data ends.
    let reaching = |view: &Range<usize>, end: Option<usize>| {
        view.start..end.filter(|&end| end <= view.end + 2).unwrap_or(view.end)
    };
    let mut near_rows = reaching(&view.rows, used.map(|used| used.rows));
    let mut columns = reaching(&view.columns, used.map(|used| used.columns));
    let requested: Vec<_> = walk.options.items.iter().filter(|items| items.of == handle).collect();
    let exclusive = requested.iter().find(|items| items.exclusive);
    if let Some(items) = exclusive {
        near_rows = 0..0;
        columns = items.columns.clone().unwrap_or(0..used.unwrap_or(size).columns.min(MAX_COLUMNS));
    }
    let columns = columns.start..columns.end.min(size.columns).min(columns.start + 4 * MAX_COLUMNS);
    let left = view.left_columns().filter(|_| exclusive.is_none());
    let columns: Vec<_> = left.chain(columns).collect();
    let max_rows = MAX_CELLS / columns.len().max(1);
    let requested_rows = requested.iter().flat_map(|items| items.rows.clone().take(max_rows));
    let requested_rows: BTreeSet<_> = requested_rows.filter(|&row| row < size.rows).collect();
    let mut rows = requested_rows.clone();
    rows.extend(view.shown_rows.iter().filter(|row| near_rows.contains(row)));
    rows.extend(view.shown_top_rows().filter(|_| exclusive.is_none()));
    rows.extend(view.rows.end..near_rows.end);
    if walk.options.hidden {
        rows.extend(near_rows.clone().take(max_rows));
    }
    view.load_rows(walk.session, rows.iter().copied())?;
    let column_states = view.column_states(walk.session, columns.iter().copied())?;

    let positions: Vec<_> =
        rows.iter().flat_map(|&row| columns.iter().map(move |&column| (row, column))).collect();
    let is_given = exclusive.is_some_and(|items| items.columns.is_some());
    // A read of the sheet alone has the used range from before, which a write may have gone past.
    let is_used_stale = is_given && walk.parent(index).is_none();
    let mut cells =
        read_cells(walk.session, &handle.key, &positions, used.filter(|_| !is_used_stale))?;
    if exclusive.is_some() && !walk.nodes[index].has(State::Editable) {
        for (cell, states) in
            cells.iter_mut().zip(states_of(walk.session, &handle.key, positions.into_iter())?)
        {
            // While a formula is being typed, no cell has either state.
            cell.is_protected = states.has(State::Focusable) && !states.has(State::Editable);
        }
    }
    let filled = cells.iter().filter(|cell| cell.is_filled());
    let end = filled.fold((0, 0), |end, Cell { position: (row, column), .. }| {
        (end.0.max(row + 1), end.1.max(column + 1))
    });
    if used.is_some_and(|used| {
        rows.iter().copied().eq(0..used.rows) && columns.iter().copied().eq(0..used.columns)
    }) && exclusive.is_none()
    {
        used = Some(Size { rows: end.0, columns: end.1 });
    }
    let width = if is_given {
        columns.len()
    } else {
        columns.partition_point(|&column| column < end.1).max(1).min(columns.len())
    };

    let element = &mut walk.nodes[index].element;
    element.size = Some(size);
    element.used = used;
    element.hidden_rows = view.hidden_rows();
    element.traits |= Traits::SHEET;
    let is_past = |end: usize| !columns.iter().copied().eq(0..end.max(columns.len()));
    element.unread = (exclusive.is_none() && used.is_none_or(|used| is_past(used.columns)))
        .then_some(Unread::OutOfView);
    let is_listed =
        |row: &&[Cell]| row[0].position.0 < end.0 || requested_rows.contains(&row[0].position.0);
    let rows: Vec<_> = cells.chunks(columns.len().max(1)).filter(is_listed).collect();
    if !rows.is_empty() {
        add_header(
            walk,
            index,
            columns.iter().copied().zip(column_states.iter().copied()).take(width),
        );
    }
    for row in rows {
        add_cells(walk, index, &row[..width], view.row_states(row[0].position.0), &column_states);
    }
    Ok(())
}

fn add_header(walk: &mut Walk, sheet: usize, columns: impl Iterator<Item = (usize, States)>) {
    let Some(header) = add_row(walk, sheet, None) else { return };
    add_cell(walk, header, Role::ColumnHeader, None, String::new());
    for (column, states) in columns {
        if let Some(cell) =
            add_cell(walk, header, Role::ColumnHeader, Some(column), column_name(column))
        {
            walk.nodes[cell].element.states |= states & States::HIDDEN;
        }
    }
}

fn add_cells(
    walk: &mut Walk,
    sheet: usize,
    cells: &[Cell],
    row_states: States,
    column_states: &[States],
) {
    let number = cells[0].position.0;
    let Some(row) = add_row(walk, sheet, Some(number)) else { return };
    walk.nodes[row].element.states |= row_states;
    add_cell(walk, row, Role::RowHeader, None, (number + 1).to_string());
    for (cell, &states) in cells.iter().zip(column_states) {
        let Some(added) = add_cell(walk, row, Role::Cell, Some(cell.position.1), cell.text.clone())
        else {
            continue;
        };
        let element = &mut walk.nodes[added].element;
        element.address = cell.object.clone();
        element.traits.set(Traits::UNREAD_RESULT, cell.has_unread_result);
        element.traits.set(Traits::UNFORMATTED, may_be_number(&cell.text));
        element.states |= states;
        element.states.set(States::READONLY, cell.is_protected);
    }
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
    let states = walk.nodes[row].element.states & (States::OFFSCREEN | States::HIDDEN);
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
