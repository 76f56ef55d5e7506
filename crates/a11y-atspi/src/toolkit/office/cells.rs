//! Finds and caches the objects of Calc's cells.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use a11y_core::{Code, Element, Error, Result};
use atspi::State;
use foldhash::HashMap;

use crate::protocol::call::{Call, get_attributes, get_cell, to_i32};
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::flags::NativeStates;
use crate::protocol::key::Key;
use crate::protocol::reply::{Reply, find_attribute};
use crate::session::context::Session;

const CELL_CACHE_TTL: Duration = Duration::from_secs(10);

pub(super) fn cell_objects(
    session: &mut Session,
    sheet: &Key,
    positions: impl Iterator<Item = (usize, usize)>,
) -> Result<Vec<Option<Key>>> {
    let cells = session
        .query_each(positions, |(row, column)| get_cell(sheet, to_i32(row), to_i32(column)))?;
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

pub(super) fn are_showing(
    session: &mut Session,
    sheet: &Key,
    positions: impl Iterator<Item = (usize, usize)>,
) -> Result<Vec<bool>> {
    let (_, states) = query_cells(session, sheet, &positions.collect::<Vec<_>>(), |cell| {
        Call::on(cell, ACCESSIBLE, "GetState")
    })?;
    Ok(states
        .iter()
        .map(|reply| NativeStates::of(reply).is_some_and(|states| states.has(State::Showing)))
        .collect())
}

/// The positions of those `cells` that have a formula.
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
        .map(|text| format!("={text}"))
        .unwrap_or_default();
}
