//! Reads a Calc sheet. Calc creates a new object each time a cell is requested, so cells are
//! identified by position.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use a11y_core::range::{column_name, parse_cell};
use a11y_core::{Code, Element, Error, Fields, Result, Role, Size, States, Traits};
use atspi::{Role as Native, State};
use foldhash::HashMap;

use crate::call::{ACCESSIBLE, COMPONENT, Call, Key, Reply, TABLE, to_i32};
use crate::fields::{find_attribute, get_attributes, get_text};
use crate::grid::{MAX_COLUMNS, add_row, get_cell};
use crate::link::Session;
use crate::node::NativeStates;
use crate::scrollbar::{Bar, Orientation};
use crate::toolkit::office::formula_bar;
use crate::toolkit::office::parts::{self, ScrollBar};
use crate::walk::Walk;

/// A limit is needed because the view can span any number of rows when a filter hides some.
const MAX_IN_VIEW: usize = 150;
const CELL_CACHE_TTL: Duration = Duration::from_secs(10);
const MAX_CELLS: usize = 20_000;
/// More rows or columns than a view can have frozen.
pub(super) const MAX_FROZEN: usize = 200;

pub(crate) fn is_sheet(walk: &Walk, index: usize) -> bool {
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
pub(crate) struct CellCache(HashMap<(Key, usize, usize), (Key, Instant)>);

/// Like [`cell_objects`], but uses the cache, and also returns each cell's reply to `call`.
fn query_cells(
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

fn are_showing(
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

/// Adds the visible rows and the requested rows, omitting empty ones at the edges.
pub(crate) fn expand(walk: &mut Walk, index: usize) -> Result<()> {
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
    let alone = requested.iter().find(|items| items.alone);
    if let Some(items) = alone {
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
    let is_given = alone.is_some_and(|items| items.columns.is_some());
    let kept_columns = columns.start..if is_given {
        columns.end
    } else {
        end.1.max(columns.start + 1).min(columns.end)
    };

    let element = &mut walk.nodes[index].element;
    element.size = Some(size);
    element.used = used;
    element.traits |= Traits::SHEET;
    let is_past = |end: usize| columns.start > 0 || end > columns.end;
    element.unread = (alone.is_none() && used.is_none_or(|used| is_past(used.columns)))
        .then_some(a11y_core::Unread::OutOfView);
    let kept_rows: Vec<_> = rows
        .iter()
        .copied()
        .enumerate()
        .filter(|(_, row)| *row < end.0 || requested_rows.contains(row))
        .collect();
    if let Some(header) = (!kept_rows.is_empty()).then(|| add_row(walk, index, None)).flatten() {
        add_cell(walk, header, Role::ColumnHeader, None, String::new());
        kept_columns.clone().for_each(|column| {
            _ = add_cell(walk, header, Role::ColumnHeader, Some(column), column_name(column))
        });
    }
    for (nth, number) in kept_rows {
        let Some(row) = add_row(walk, index, Some(number)) else { continue };
        let shows =
            number.checked_sub(view_rows.start).and_then(|nth| row_shows.get(nth)) == Some(&true);
        walk.nodes[row].element.states.set(States::OFFSCREEN, !shows);
        add_cell(walk, row, Role::RowHeader, None, (number + 1).to_string());
        for (position, column) in (nth * columns.len()..).zip(kept_columns.clone()) {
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

/// The positions of those `cells` that have a formula.
fn with_formulas(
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
    cell.known = Fields::DESCRIPTION | Fields::ID | Fields::LABELLED_BY;
    Some(index)
}

/// Stores a cell's formula. Calc truncates the attribute at the first `:` or `;`, just after the
/// backslash that should have escaped it.
pub(crate) fn store_formula(cell: &mut &mut Element, attributes: &Reply) {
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
