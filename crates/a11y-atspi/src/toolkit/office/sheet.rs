//! Reads a Calc sheet. Calc creates a new object each time a cell is requested, so cells are
//! identified by position.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use a11y_core::range::{column_name, parse_cell};
use a11y_core::{Code, Element, Error, Fields, Result, Role, Size, States, Traits};
use atspi::{Role as Native, State};
use foldhash::HashMap;

use super::{formula_bar, parts};
use crate::call::{ACCESSIBLE, COMPONENT, Call, Key, Reply, TABLE, int};
use crate::fields::{attribute, attributes, get_text};
use crate::grid::{MAX_COLUMNS, add_row, cell_at};
use crate::link::Session;
use crate::node::NativeStates;
use crate::scrollbar::{Bar, Orientation};
use crate::walk::Walk;

/// A limit is needed because the view can span any number of rows when a filter hides some.
const MAX_IN_VIEW: usize = 150;
const REUSED_FOR: Duration = Duration::from_secs(10);
const MAX_CELLS: usize = 20_000;
/// More rows or columns than a view can have frozen.
pub(super) const FROZEN: usize = 200;

pub(crate) fn is_sheet(walk: &Walk, at: usize) -> bool {
    walk.nodes[at].element.has(Traits::SHEET)
        || walk.parent(at).is_some_and(|outer| outer.native() == Native::DocumentSpreadsheet)
}

/// The rows and the columns that are in view.
fn view(walk: &mut Walk, at: usize) -> Result<(Range<usize>, Range<usize>)> {
    walk.measure([at])?;
    let sheet = walk.nodes[at].element.clone();
    let mut corners = Vec::new();
    for (x, y) in
        sheet.bounds.into_iter().flat_map(|b| [(b.x + 2, b.y + 2), (b.right() - 2, b.bottom() - 2)])
    {
        let hit = Call::on(&sheet.handle.key, COMPONENT, "GetAccessibleAtPoint")
            .with(walk.session.quirks.point(&sheet, x, y));
        let Some(cell) = walk.session.ask_one(hit)?.key() else { break };
        let name: String = walk
            .session
            .ask_one(Call::get(&cell, ACCESSIBLE, "Name"))?
            .property()
            .unwrap_or_default();
        corners.extend(name.split(' ').find_map(parse_cell));
    }
    let (first, last) =
        (corners.first().copied().unwrap_or_default(), corners.last().copied().unwrap_or_default());
    Ok((
        first.0..(last.0 + 1).min(first.0 + MAX_IN_VIEW),
        first.1..(last.1 + 1).min(first.1 + MAX_COLUMNS),
    ))
}

/// Estimates the used range from the scroll bars. Each bar extends one view past the last used
/// cell, or past the current view if that is further, and starts after the frozen rows or columns.
/// `down` and `across` each hold the view's first line and the number of lines shown.
fn used(
    walk: &mut Walk,
    at: usize,
    down: (usize, usize),
    across: (usize, usize),
) -> Result<Option<Size>> {
    let Some(pane) = walk.above(at).nth(1) else { return Ok(walk.nodes[at].element.used) };
    let beside = pane.children.iter().map(|&part| &walk.nodes[part]);
    let beside: Vec<_> = beside.filter(|part| !part.element.is(States::HIDDEN)).collect();
    let is_split =
        beside.iter().filter(|part| part.native() == Native::DocumentSpreadsheet).count() > 1;
    let bars = parts::scroll_bars_of_sheet(walk.session, &walk.nodes[at].key().clone())?;
    let (mut rows, mut columns) = (None, None);
    for parts::ScrollBar { key, orientation, is_own } in bars {
        let (end, (first, shown)) = if orientation == Orientation::Vertical {
            (&mut rows, down)
        } else {
            (&mut columns, across)
        };
        let most = Bar::read(walk.session, key, orientation)?
            .map(|bar| bar.most as usize + first.saturating_sub(bar.value as usize));
        *end = most
            .map(|most| match most {
                _ if is_split => most + FROZEN,
                _ if is_own => (most + 1).saturating_sub(shown),
                _ => most,
            })
            .max(*end);
    }
    Ok(rows.zip(columns).map(|(rows, columns)| Size { rows, columns }))
}

pub(super) fn cells(
    session: &mut Session,
    sheet: &Key,
    places: impl Iterator<Item = (usize, usize)>,
) -> Result<Vec<Option<Key>>> {
    let cells = session.ask_each(places, |(row, column)| cell_at(sheet, int(row), int(column)))?;
    Ok(cells.iter().map(Reply::key).collect())
}

/// The objects of recently requested cells. Each new object costs Calc about 7 KB for the 15 s that
/// it lives. An object that has returned text is not cached, because it would keep returning that
/// text if the cell were emptied.
#[derive(Default)]
pub(crate) struct Lately(HashMap<(Key, usize, usize), (Key, Instant)>);

/// Like [`cell_objects`], but uses the cache, and also returns each cell's reply to `call`.
fn ask_cells(
    session: &mut Session,
    sheet: &Key,
    places: &[(usize, usize)],
    call: impl Fn(&Key) -> Call,
) -> Result<(Vec<Option<Key>>, Vec<Reply>)> {
    let slot = |&(row, column): &(usize, usize)| (sheet.clone(), row, column);
    session.link.caches.get::<Lately>().0.retain(|_, (_, made)| made.elapsed() < REUSED_FOR);
    for _ in 0..2 {
        let cache = &session.link.caches.get::<Lately>().0;
        let missing: Vec<_> =
            places.iter().copied().filter(|place| !cache.contains_key(&slot(place))).collect();
        let now = Instant::now();
        let fetched = cells(session, sheet, missing.iter().copied())?;
        let cache = &mut session.link.caches.get::<Lately>().0;
        for (place, object) in missing.iter().zip(fetched) {
            if let Some(object) = object {
                cache.insert(slot(place), (object, now));
            }
        }
        let objects: Vec<_> =
            places.iter().map(|place| Some(cache.get(&slot(place))?.0.clone())).collect();
        let replies = ask_each(session, &objects, &call)?;
        if replies.iter().all(|reply| reply.answer().is_some()) {
            return Ok((objects, replies));
        }
        session.link.caches.get::<Lately>().0.clear();
    }
    Err(Error::new(Code::NotResponding, "Calc does not give its cells just now"))
}

/// Makes a call for each of `cells`. A missing cell yields a reply with no message.
fn ask_each(
    session: &mut Session,
    cells: &[Option<Key>],
    call: impl Fn(&Key) -> Call,
) -> Result<Vec<Reply>> {
    session.ask_each(cells, |cell| call(&cell.clone().unwrap_or_default()))
}

fn which_show(
    session: &mut Session,
    sheet: &Key,
    places: impl Iterator<Item = (usize, usize)>,
) -> Result<Vec<bool>> {
    let (_, states) = ask_cells(session, sheet, &places.collect::<Vec<_>>(), |cell| {
        Call::on(cell, ACCESSIBLE, "GetState")
    })?;
    Ok(states
        .iter()
        .map(|reply| NativeStates::of(reply).is_some_and(|states| states.has(State::Showing)))
        .collect())
}

/// Adds the visible rows and the requested rows, omitting empty ones at the edges.
pub(crate) fn expand(walk: &mut Walk, at: usize) -> Result<()> {
    let (sheet, handle) = (walk.nodes[at].key().clone(), walk.nodes[at].element.handle.clone());
    let counts =
        walk.session.ask(["NRows", "NColumns"].map(|count| Call::get(&sheet, TABLE, count)))?;
    let [rows, columns] = counts.map(|reply| reply.count().unwrap_or(0));
    let size = Size { rows, columns };
    let (view_rows, view_columns) = view(walk, at)?;
    // While a formula is being typed, the sheet shrinks to the range that the formula refers to.
    let (view_rows, view_columns) = (
        view_rows.start..view_rows.end.min(rows),
        view_columns.start..view_columns.end.min(columns),
    );
    let row_shows =
        which_show(walk.session, &sheet, view_rows.clone().map(|row| (row, view_columns.start)))?;
    let column_shows = which_show(
        walk.session,
        &sheet,
        view_columns.clone().map(|column| (view_rows.start, column)),
    )?;
    let [rows_shown, columns_shown] =
        [&row_shows, &column_shows].map(|all| all.iter().filter(|&&shows| shows).count());
    let mut used =
        used(walk, at, (view_rows.start, rows_shown), (view_columns.start, columns_shown))?;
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
    let (mut near_rows, mut columns) = (
        reaching(&view_rows, used.map(|used| used.rows)),
        reaching(&view_columns, used.map(|used| used.columns)),
    );
    let asked: Vec<_> = walk.extra.items.iter().filter(|items| items.of == handle).collect();
    let alone = asked.iter().find(|items| items.alone);
    if let Some(items) = alone {
        (near_rows, columns) = (
            0..0,
            items.columns.clone().unwrap_or(0..used.unwrap_or(size).columns.min(MAX_COLUMNS)),
        );
    }
    let columns = columns.start..columns.end.min(size.columns).min(columns.start + 4 * MAX_COLUMNS);
    let asked_rows =
        asked.iter().flat_map(|items| items.rows.clone().take(MAX_CELLS / columns.len().max(1)));
    let asked_rows: BTreeSet<_> = asked_rows.filter(|&row| row < size.rows).collect();
    let rows: Vec<_> = asked_rows.union(&near_rows.clone().collect()).copied().collect();

    let places = || rows.iter().flat_map(|&row| columns.clone().map(move |column| (row, column)));
    let (objects, texts) =
        ask_cells(walk.session, &sheet, &places().collect::<Vec<_>>(), |cell| {
            get_text(cell, 0, -1)
        })?;
    let mut texts: Vec<String> =
        texts.iter().map(|reply| reply.get().unwrap_or_default()).collect();
    for ((row, column), _) in places().zip(&texts).filter(|(_, text)| !text.is_empty()) {
        walk.session.link.caches.get::<Lately>().0.remove(&(sheet.clone(), row, column));
    }
    // Calc keeps a single object for the current cell, whose text is stale once the cell is
    // emptied.
    if let Some(emptied) = formula_bar::current_if_empty(walk.session, &sheet)? {
        places()
            .zip(&mut texts)
            .filter(|(place, _)| *place == emptied)
            .for_each(|(_, text)| text.clear());
    }
    // A cell with an error has no text, like an empty cell, but it does have a formula.
    let is_in_use =
        |(row, column)| used.is_none_or(|used| row < used.rows && column < used.columns);
    let blank = places().zip(&texts).zip(&objects).filter_map(|((place, text), object)| {
        Some((place, object.as_ref()?)).filter(|_| text.is_empty() && is_in_use(place))
    });
    let unread = with_formulas(walk.session, blank.collect())?;
    let filled =
        places().zip(&texts).filter(|(place, text)| !text.is_empty() || unread.contains(place));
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

    let element = &mut walk.nodes[at].element;
    (element.size, element.used) = (Some(size), used);
    element.traits |= Traits::SHEET;
    let is_past = |end: usize| columns.start > 0 || end > columns.end;
    element.unread = (alone.is_none() && used.is_none_or(|used| is_past(used.columns)))
        .then_some(a11y_core::Unread::OutOfView);
    let kept_rows: Vec<_> = rows
        .iter()
        .copied()
        .enumerate()
        .filter(|(_, row)| *row < end.0 || asked_rows.contains(row))
        .collect();
    if let Some(header) = (!kept_rows.is_empty()).then(|| add_row(walk, at, None)).flatten() {
        add_cell(walk, header, Role::ColumnHeader, None, String::new());
        kept_columns.clone().for_each(|column| {
            _ = add_cell(walk, header, Role::ColumnHeader, Some(column), column_name(column))
        });
    }
    for (nth, number) in kept_rows {
        let Some(row) = add_row(walk, at, Some(number)) else { continue };
        let shows =
            number.checked_sub(view_rows.start).and_then(|nth| row_shows.get(nth)) == Some(&true);
        walk.nodes[row].element.states.set(States::OFFSCREEN, !shows);
        add_cell(walk, row, Role::RowHeader, None, (number + 1).to_string());
        for (place, column) in (nth * columns.len()..).zip(kept_columns.clone()) {
            if let Some(cell) = add_cell(walk, row, Role::Cell, Some(column), texts[place].clone())
            {
                let cell = &mut walk.nodes[cell].element;
                cell.address = objects[place].clone();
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
    let replies = session.ask_each(&cells, |(_, cell)| attributes(cell))?;
    let has_formula = |reply: &Reply| !attribute(reply, &["Formula"]).is_empty();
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
    let at = walk.add(format!("{},{suffix}", walk.nodes[row].key()).into(), Some(row))?;
    let states = walk.nodes[row].element.states & States::OFFSCREEN;
    walk.nodes[row].element.traits |= Traits::SHEET;
    let cell = &mut walk.nodes[at].element;
    (cell.role, cell.column, cell.name, cell.states) = (role, column, text, states);
    (cell.traits, cell.known) =
        (Traits::SHEET, Fields::DESCRIPTION | Fields::ID | Fields::LABELLED_BY);
    Some(at)
}

/// Stores a cell's formula. Calc truncates the attribute at the first `:` or `;`, just after the
/// backslash that should have escaped it.
pub(crate) fn keep_formula(cell: &mut &mut Element, attributes: &Reply) {
    let escaped = attribute(attributes, &["Formula"]);
    let mut characters = escaped.chars();
    let plain = std::iter::from_fn(|| {
        characters.next().map(|c| if c == '\\' { characters.next().unwrap_or('…') } else { c })
    });
    cell.formula = Some(plain.collect::<String>())
        .filter(|text| !text.is_empty())
        .map(|text| format!("={text}"))
        .unwrap_or_default();
}
