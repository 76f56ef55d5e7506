//! Reads tables and lists that offer only cells by position, and adds synthetic rows to them.
//!
//! Such a container is never asked for its children, because a spreadsheet claims two billion.

use std::collections::BTreeSet;
use std::ops::Range;

use a11y_core::{Code, Element, Error, Result, Role, Size, States, Traits, Unread};

use crate::protocol::call::{Arguments, Call, get_cell, get_child, get_column_header, to_i32};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, TABLE};
use crate::protocol::key::{Key, address, parse_row};
use crate::protocol::reply::{Reply, parse_bounds};
use crate::session::context::{Session, Walk};

/// A container that creates its children on demand is read in full only if it has at most this
/// many.
pub(super) const MAX_MANAGED_CHILDREN: usize = 1000;
/// About as many rows as fit on a screen.
pub(crate) const ROWS_PER_SCREEN: usize = 60;
pub(crate) const MAX_COLUMNS: usize = 50;
/// The most rows that one request may ask for.
const MAX_REQUESTED_ROWS: usize = 1000;
const MAX_IN_VIEW: usize = 200;

/// The table of a synthetic row, and the row's current number. The row's address includes its first
/// cell, which stays with the same record when other rows are added or removed.
pub(crate) fn locate_row(session: &mut Session, row: &Element) -> Result<Option<(Key, i32)>> {
    let Some((table, row_when_read)) = parse_row(address(row)) else { return Ok(None) };
    let Some((_, cell)) = address(row).split_once('@') else {
        return Ok(Some((table, to_i32(row_when_read))));
    };
    let index = session.query_one(Call::on(&cell.into(), ACCESSIBLE, "GetIndexInParent"))?.get();
    let current_row = match index.filter(|&index: &i32| index >= 0) {
        Some(index) => row_at(session, &table, index)?,
        None => None,
    };
    let stale_error = || Error::new(Code::Stale, "the row went before it could be used");
    Ok(Some((table, to_i32(current_row.ok_or_else(stale_error)?))))
}

pub(crate) fn column_headers(
    session: &mut Session,
    table: &Element,
    columns: Range<i32>,
) -> Result<Vec<Option<Key>>> {
    let replies =
        session.query_each(columns, |column| get_column_header(&table.handle.key, column))?;
    Ok(replies.iter().map(Reply::key).collect())
}

/// The rows in `shown`, together with the rows of this table that the request asks for.
pub(crate) fn wanted_rows(
    walk: &Walk,
    index: usize,
    shown: Range<usize>,
    rows: usize,
) -> Vec<usize> {
    let handle = &walk.nodes[index].element.handle;
    let requested = walk.options.items.iter().filter(|items| items.of == *handle);
    let shown = if requested.clone().any(|items| items.exclusive) { 0..0 } else { shown };
    let requested = requested.flat_map(|items| items.rows.clone().take(MAX_REQUESTED_ROWS));
    let wanted: BTreeSet<_> = shown.chain(requested).filter(|&row| row < rows).collect();
    wanted.into_iter().collect()
}

/// Adds the rows of a table, and returns the cells that have yet to be described.
pub(super) fn expand(walk: &mut Walk, index: usize) -> Result<Vec<usize>> {
    expand_showing(walk, index, |walk, Size { rows, columns }| {
        if rows.saturating_mul(columns) <= MAX_MANAGED_CHILDREN {
            Ok(0..rows)
        } else {
            rows_in_view(walk, index)
        }
    })
}

/// Like [`expand`], where `shown` chooses the rows that are read unasked.
pub(crate) fn expand_showing(
    walk: &mut Walk,
    index: usize,
    shown: impl FnOnce(&mut Walk, Size) -> Result<Range<usize>>,
) -> Result<Vec<usize>> {
    let key = walk.nodes[index].key().clone();
    let counts = [Call::get(&key, TABLE, "NRows"), Call::get(&key, TABLE, "NColumns")];
    let [rows, columns] = walk.session.query(counts)?.map(|reply| reply.count().unwrap_or(0));
    if matches!(walk.nodes[index].element.role, Role::List | Role::Listbox)
        && let Some(count) = count_in_flow(walk.session, &key, rows, columns)?
    {
        return expand_flow(walk, index, count);
    }
    let shown = shown(walk, Size { rows, columns })?;
    let handle = &walk.nodes[index].element.handle;
    let requested_columns = walk
        .options
        .items
        .iter()
        .find_map(|items| items.columns.clone().filter(|_| items.of == *handle));
    let wanted = wanted_rows(walk, index, shown, rows);
    let element = &mut walk.nodes[index].element;
    let is_list = matches!(element.role, Role::List | Role::Listbox);
    element.role = if is_list { Role::Listbox } else { Role::Table };
    element.size = Some(Size { rows, columns });
    // GTK 3 and Qt do not report whether several rows can be selected. Assuming so is harmless,
    // because in a single-selection table Ctrl+click acts as a plain click.
    element.traits |= Traits::MULTI_SELECT;
    element.unread =
        (columns > MAX_COLUMNS && requested_columns.is_none()).then_some(Unread::TooLarge);
    let first =
        requested_columns.filter(|_| columns > MAX_COLUMNS).map_or(0, |requested| requested.start);
    let columns = to_i32(first)..to_i32(columns.min(first + if is_list { 1 } else { MAX_COLUMNS }));
    if columns.is_empty() {
        return Ok(Vec::new());
    }

    let found = find_cells(walk, index, &wanted, columns.clone())?;
    let lines = (!is_list).then_some(None).into_iter().chain(wanted.into_iter().map(Some));
    let mut cells = Vec::new();
    for (row, line) in lines.zip(found.chunks(columns.len())) {
        let Some(parent) = (if is_list { Some(index) } else { add_row(walk, index, row) }) else {
            continue;
        };
        for (column, key) in (first..).zip(line) {
            let Some(added) = key.clone().and_then(|key| walk.add(key, Some(parent))) else {
                continue;
            };
            walk.nodes[added].element.column = Some(column).filter(|_| !is_list);
            walk.nodes[added].element.position = row.filter(|_| is_list);
            cells.push(added);
        }
    }
    Ok(cells)
}

/// The cells of a sized table or list, row by row. A table's start with its headers.
fn find_cells(
    walk: &mut Walk,
    index: usize,
    rows: &[usize],
    columns: Range<i32>,
) -> Result<Vec<Option<Key>>> {
    let (session, table) = (&mut *walk.session, &walk.nodes[index]);
    let positions = rows.iter().flat_map(|&row| columns.clone().map(move |column| (row, column)));
    let mut found = Vec::new();
    let replies = if session.quirks.misplaces_cells(session, table)? {
        let width = table.element.size.map_or(0, |size| size.columns);
        let headers = columns.clone().map(|column| (0, column));
        let lines = headers.chain(positions.map(|(row, column)| (row + 1, column)));
        session.query_each(lines, |(line, column)| {
            get_child(table.key(), line * width + column.unsigned_abs() as usize)
        })?
    } else {
        if table.element.role == Role::Table {
            found = session.quirks.column_headers(session, &table.element, columns.clone())?;
        }
        session.query_each(positions, |(row, column)| get_cell(table.key(), to_i32(row), column))?
    };
    found.extend(replies.iter().map(Reply::key));
    Ok(found)
}

/// The number of items, if they flow across rows and columns as icons do. Otherwise each row is one
/// item, and the other columns are hidden parts of the list's model.
fn count_in_flow(
    session: &mut Session,
    list: &Key,
    rows: usize,
    columns: usize,
) -> Result<Option<usize>> {
    let count = session.query_one(Call::get(list, ACCESSIBLE, "ChildCount"))?.count();
    if count != rows.checked_mul(columns) || columns <= 1 || rows == 0 {
        return Ok(count.filter(|&count| count > 0 && Some(count) != rows.checked_mul(columns)));
    }
    let Some(second) = session.query_one(get_cell(list, 0, 1))?.key() else { return Ok(None) };
    let extents: Option<(i32, i32, i32, i32)> =
        session.query_one(session.quirks.extents(&second))?.get();
    Ok(count.filter(|_| extents.is_some_and(|(.., width, height)| width > 0 && height > 0)))
}

fn expand_flow(walk: &mut Walk, node_index: usize, count: usize) -> Result<Vec<usize>> {
    let mut shown = 0..count;
    if count > MAX_MANAGED_CHILDREN {
        let first = first_in_view(walk, node_index)?
            .map_or(0, |(_, index)| usize::try_from(index).unwrap_or(0));
        shown = first.saturating_sub(ROWS_PER_SCREEN)..first + MAX_IN_VIEW;
    }
    walk.nodes[node_index].element.role = Role::Listbox;
    add_by_index(walk, node_index, shown, count)
}

pub(crate) fn add_row(walk: &mut Walk, table: usize, row: Option<usize>) -> Option<usize> {
    let suffix = row.map_or_else(|| "head".to_owned(), |row| row.to_string());
    let index = walk.add(format!("{}#{suffix}", walk.nodes[table].key()).into(), Some(table))?;
    let element = &mut walk.nodes[index].element;
    element.role = Role::Row;
    element.position = row;
    Some(index)
}

/// Finds the first visible cell by hit-testing down the left edge, past the header. Returns the
/// cell and its index.
fn first_in_view(walk: &mut Walk, node_index: usize) -> Result<Option<(Key, i32)>> {
    walk.measure([node_index])?;
    let table = &walk.nodes[node_index].element;
    let Some(bounds) = table.bounds else { return Ok(None) };
    let x = bounds.x + bounds.width.min(160) / 2;
    for y in (bounds.y + 2..bounds.bottom()).step_by(10).take(8) {
        let point = walk.session.quirks.point(table, x, y);
        let hit = Call::on(&table.handle.key, COMPONENT, "GetAccessibleAtPoint").with(point);
        let Some(cell) = walk.session.query_one(hit)?.key() else { continue };
        let index: i32 = walk
            .session
            .query_one(Call::on(&cell, ACCESSIBLE, "GetIndexInParent"))?
            .get()
            .unwrap_or(-1);
        let is_item = matches!(table.role, Role::List | Role::Listbox)
            || row_at(walk.session, &table.handle.key, index)?.is_some();
        if index >= 0 && is_item {
            return Ok(Some((cell, index)));
        }
    }
    Ok(None)
}

fn row_at(session: &mut Session, table: &Key, index: i32) -> Result<Option<usize>> {
    let row = Call::on(table, TABLE, "GetRowAtIndex").with(Arguments::Index(index));
    Ok(session.query_one(row)?.get::<i32>().and_then(|row| usize::try_from(row).ok()))
}

fn rows_in_view(walk: &mut Walk, node_index: usize) -> Result<Range<usize>> {
    let Some((cell, index)) = first_in_view(walk, node_index)? else {
        return Ok(0..ROWS_PER_SCREEN);
    };
    let table = &walk.nodes[node_index].element;
    let row = row_at(walk.session, &table.handle.key, index)?.unwrap_or(0);
    let cell_bounds =
        parse_bounds(table, &walk.session.query_one(walk.session.quirks.extents(&cell))?);
    let count = (cell_bounds.filter(|cell_bounds| cell_bounds.height > 0).zip(table.bounds))
        .map(|(cell_bounds, view)| (view.bottom() - cell_bounds.y) / cell_bounds.height + 1);
    Ok(row..row + count.map_or(ROWS_PER_SCREEN, |count| (count.max(1) as usize).min(MAX_IN_VIEW)))
}

/// Gives each synthetic row the states that the toolkit puts on its cells.
pub(super) fn finish_rows(walk: &mut Walk) {
    const ROW_STATES: States = States::EXPANDED.union(States::COLLAPSED).union(States::SELECTABLE);
    for index in 0..walk.nodes.len() {
        if parse_row(walk.nodes[index].key()).is_none()
            || walk.nodes[index].element.has(Traits::SHEET)
        {
            continue;
        }
        let cells = walk.nodes[index].children.clone();
        // Some cells are synthetic too, and cannot serve as an address.
        if let Some(cell) =
            cells.iter().map(|&cell| walk.nodes[cell].key()).find(|key| !key.contains('#'))
        {
            let address = format!("{}@{cell}", walk.nodes[index].key());
            walk.nodes[index].element.address = Some(address.into());
        }
        let mut any = States::empty();
        let mut all = States::all();
        for &cell in &cells {
            let states = &mut walk.nodes[cell].element.states;
            any |= *states;
            all &= *states;
            *states -= States::EXPANDED | States::COLLAPSED;
        }
        // Qt says only of a row's first cell that it is expanded.
        any.set(
            States::COLLAPSED,
            any & (States::EXPANDED | States::COLLAPSED) == States::COLLAPSED,
        );
        let shared = all & (States::OFFSCREEN | States::DISABLED);
        walk.nodes[index].element.states = (any & (ROW_STATES | States::SELECTED)) | shared;
    }
}

/// Adds the children in `shown` and those that the request asks for. `count` is the total.
pub(super) fn add_by_index(
    walk: &mut Walk,
    index: usize,
    shown: Range<usize>,
    count: usize,
) -> Result<Vec<usize>> {
    walk.nodes[index].element.size = Some(Size { rows: count, columns: 1 });
    let wanted = wanted_rows(walk, index, shown, count);
    let parent = walk.nodes[index].key().clone();
    let nth = |&n: &usize| get_child(&parent, n);
    let mut added = Vec::new();
    for (reply, position) in walk.session.query_each(&wanted, nth)?.iter().zip(wanted) {
        if let Some(child) = reply.key().and_then(|key| walk.add(key, Some(index))) {
            walk.nodes[child].element.position = Some(position);
            added.push(child);
        }
    }
    Ok(added)
}
