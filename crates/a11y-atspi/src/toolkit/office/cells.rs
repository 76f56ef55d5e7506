//! Finds and caches the objects of Calc's cells.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use a11y_core::range::parse_cell;
use a11y_core::{Code, Element, Error, Result, Size};
use foldhash::HashMap;

use crate::protocol::call::{Arguments, Call, get_attributes, get_cell, to_i32};
use crate::protocol::constants::{ACCESSIBLE, TABLE, VALUE};
use crate::protocol::flags::NativeStates;
use crate::protocol::key::{Key, address};
use crate::protocol::reply::{Reply, find_attribute};
use crate::session::context::{FieldRequest, Session};
use crate::toolkit::office::panes::table_for;

const CELL_CACHE_TTL: Duration = Duration::from_secs(10);

/// A row and a column, counted from 0.
pub(super) type Position = (usize, usize);

/// The sheet, the row and the column in the key of a row or a cell.
pub(super) fn parse_cell_key(key: &str) -> Option<(Key, usize, usize)> {
    let (sheet, place) = key.split_once('#')?;
    let (row, column) = place.split_once(',').unwrap_or((place, "0"));
    Some((sheet.into(), row.parse().ok()?, column.parse().ok()?))
}

pub(super) fn position_of(cell: &Element) -> Position {
    parse_cell_key(&cell.handle.key).map(|(_, row, column)| (row, column)).unwrap_or_default()
}

/// The positions of the cells that `replies` refer to, which Calc has in their names.
pub(super) fn positions_of(session: &mut Session, replies: &[Reply]) -> Result<Vec<Position>> {
    let cells = replies.iter().filter_map(Reply::key);
    let names = session.query_each(cells, |cell| Call::get(&cell, ACCESSIBLE, "Name"))?;
    Ok(names.iter().filter_map(|name| name.name().split(' ').find_map(parse_cell)).collect())
}

pub(super) fn size_of(session: &mut Session, sheet: &Key) -> Result<Size> {
    let counts =
        session.query(["NRows", "NColumns"].map(|count| Call::get(sheet, TABLE, count)))?;
    let [rows, columns] = counts.map(|reply| reply.count().unwrap_or(0));
    Ok(Size { rows, columns })
}

pub(super) fn cell_object(
    session: &mut Session,
    sheet: &Key,
    row: usize,
    column: usize,
) -> Result<Key> {
    Ok(cell_objects(session, sheet, [(row, column)].into_iter())?
        .pop()
        .flatten()
        .unwrap_or_default())
}

pub(super) fn cell_objects(
    session: &mut Session,
    sheet: &Key,
    positions: impl Iterator<Item = (usize, usize)>,
) -> Result<Vec<Option<Key>>> {
    let get = |(row, column)| {
        get_cell(&table_for(session, sheet, (row, column)), to_i32(row), to_i32(column))
    };
    let calls: Vec<_> = positions.map(get).collect();
    let cells = session.query_all(&calls)?;
    Ok(cells.iter().map(Reply::key).collect())
}

/// The objects of recently requested cells. Each new object costs Calc about 7 KB for the 15 s that
/// it lives. An object that has returned text is not cached, because it would keep returning that
/// text if the cell were emptied.
#[derive(Default)]
pub(crate) struct CellCache(pub(super) HashMap<(Key, usize, usize), (Key, Instant)>);

/// Like [`cell_objects`], but uses the cache, and also returns each cell's reply to `call`.
pub(super) fn query_cells(
    session: &mut Session,
    sheet: &Key,
    positions: &[(usize, usize)],
    call: impl Fn(&Key) -> Call,
) -> Result<(Vec<Option<Key>>, Vec<Reply>)> {
    let slot = |&(row, column): &(usize, usize)| (sheet.clone(), row, column);
    session
        .app
        .caches
        .get::<CellCache>()
        .0
        .retain(|_, (_, created)| created.elapsed() < CELL_CACHE_TTL);
    for _ in 0..2 {
        let cache = &session.app.caches.get::<CellCache>().0;
        let missing: Vec<_> = positions
            .iter()
            .copied()
            .filter(|position| !cache.contains_key(&slot(position)))
            .collect();
        let now = Instant::now();
        let fetched = cell_objects(session, sheet, missing.iter().copied())?;
        let cache = &mut session.app.caches.get::<CellCache>().0;
        for (position, object) in missing.iter().zip(fetched) {
            if let Some(object) = object {
                cache.insert(slot(position), (object, now));
            }
        }
        let objects: Vec<_> =
            positions.iter().map(|position| Some(cache.get(&slot(position))?.0.clone())).collect();
        let replies = query_objects(session, &objects, &call)?;
        if replies.iter().all(|reply| reply.success().is_some()) {
            return Ok((objects, replies));
        }
        session.app.caches.get::<CellCache>().0.clear();
    }
    Err(Error::new(Code::NotResponding, "Calc does not give its cells just now"))
}

/// Makes a call for each of `cells`. A missing cell yields a reply with no message.
fn query_objects(
    session: &mut Session,
    cells: &[Option<Key>],
    call: impl Fn(&Key) -> Call,
) -> Result<Vec<Reply>> {
    session.query_each(cells, |cell| call(&cell.clone().unwrap_or_default()))
}

pub(super) fn states_of(
    session: &mut Session,
    sheet: &Key,
    positions: impl Iterator<Item = Position>,
) -> Result<Vec<NativeStates>> {
    let (_, states) = query_cells(session, sheet, &positions.collect::<Vec<_>>(), |cell| {
        Call::on(cell, ACCESSIBLE, "GetState")
    })?;
    Ok(states.iter().map(|reply| NativeStates::of(reply).unwrap_or_default()).collect())
}

/// The positions of those `cells` that have a formula. Calc never frees about 400 bytes for each of
/// these calls. But their replies cannot be cached, as it sends no event when a cell is edited.
pub(super) fn with_formulas(
    session: &mut Session,
    cells: Vec<((usize, usize), &Key)>,
) -> Result<BTreeSet<(usize, usize)>> {
    let replies = session.query_each(&cells, |(_, cell)| get_attributes(cell))?;
    let has_formula = |reply: &Reply| !find_attribute(reply, &["Formula"]).is_empty();
    Ok(cells
        .iter()
        .zip(&replies)
        .filter(|(_, reply)| has_formula(reply))
        .map(|(cell, _)| cell.0)
        .collect())
}

/// Stores a cell's formula. Calc truncates the attribute at the first `:` or `;`, just after the
/// backslash that should have escaped it.
pub(super) fn store_formula(cell: &mut &mut Element, attributes: &Reply) {
    let escaped = find_attribute(attributes, &["Formula"]);
    let mut characters = escaped.chars();
    let plain = std::iter::from_fn(|| {
        characters.next().map(|c| if c == '\\' { characters.next().unwrap_or('…') } else { c })
    });
    cell.formula = Some(plain.collect::<String>())
        .filter(|text| !text.is_empty())
        // Calc drops the first character, which for an array formula is a brace.
        .map(|text| format!("{}{text}", if text.starts_with('=') { '{' } else { '=' }))
        .unwrap_or_default();
}

pub(super) fn request_stored_number(request: &mut FieldRequest) {
    request.add(Call::get(address(request.element), VALUE, "CurrentValue"), |cell, reply| {
        cell.number = reply.property();
    });
}

pub(super) fn request_merged_size(request: &mut FieldRequest) {
    let Some((sheet, row, column)) = parse_cell_key(&request.element.handle.key) else { return };
    let extent =
        |member| Call::on(&sheet, TABLE, member).with(Arguments::Pair(to_i32(row), to_i32(column)));
    fn count(reply: &Reply) -> usize {
        reply.get::<i32>().and_then(|count| count.try_into().ok()).unwrap_or(1)
    }
    request.add(extent("GetRowExtentAt"), |cell, reply| {
        cell.merged_size = Some(Size { rows: count(reply), columns: 1 });
    });
    request.add(extent("GetColumnExtentAt"), |cell, reply| {
        cell.merged_size.iter_mut().for_each(|size| size.columns = count(reply));
    });
}
