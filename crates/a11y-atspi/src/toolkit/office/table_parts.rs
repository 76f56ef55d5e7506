//! Finds out how a Writer table goes on beyond one page. Each page's part is a table of its own. No
//! text is read here, so nothing needs to be in view.

use a11y_core::{Branch, Result};
use atspi::Role as Native;

use crate::protocol::call::{Call, get_child};
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::Session;
use crate::toolkit::office::flow::{MAX_PARTS, Way, neighbour};
use crate::toolkit::office::paragraphs::is_paragraph;
use crate::toolkit::office::parts::{ancestor, climb};

/// A table's own name, and the number of the page, which Writer appends to it.
pub(super) fn split_table_name(name: &str) -> (&str, Option<usize>) {
    let split = name.rsplit_once('-').and_then(|(own, page)| Some((own, Some(page.parse().ok()?))));
    split.unwrap_or((name, None))
}

/// The row of a cell, counted from 0. Its name is as `B7`, or `B7.1.2` if it has been divided.
pub(super) fn row_of_cell(name: &str) -> Option<usize> {
    let number = name.trim_start_matches(char::is_alphabetic).split('.').next()?;
    number.parse::<usize>().ok()?.checked_sub(1)
}

fn name_of(session: &mut Session, key: &Key) -> Result<String> {
    Ok(session.query_one(Call::get(key, ACCESSIBLE, "Name"))?.name())
}

fn child_count(session: &mut Session, key: &Key) -> Result<usize> {
    Ok(session.query_one(Call::get(key, ACCESSIBLE, "ChildCount"))?.count().unwrap_or(0))
}

fn child(session: &mut Session, key: &Key, nth: usize) -> Result<Option<Key>> {
    let call = get_child(key, nth);
    Ok(session.query_one(call)?.key())
}

pub(super) fn document_of(session: &mut Session, key: &Key) -> Result<Key> {
    climb(session, key, |session, outer| {
        Ok(session.query_one(Call::on(outer, ACCESSIBLE, "GetRole"))?.role()
            == Native::DocumentText)
    })
}

/// The last paragraph in `key`, or the first. The cells of a row that a page break divides may have none.
fn outermost_paragraph(
    session: &mut Session,
    key: &Key,
    way: Way,
    depth: usize,
) -> Result<Option<Key>> {
    let [role, count] = session
        .query([Call::on(key, ACCESSIBLE, "GetRole"), Call::get(key, ACCESSIBLE, "ChildCount")])?;
    if is_paragraph(role.role()) {
        return Ok(Some(key.clone()));
    }
    let count = count.count().filter(|_| depth < Branch::MAX_DEPTH).unwrap_or(0);
    for nth in (0..count).map(|nth| if way == Way::Back { nth } else { count - 1 - nth }) {
        if let Some(child) = child(session, key, nth)?
            && let Some(paragraph) = outermost_paragraph(session, &child, way, depth + 1)?
        {
            return Ok(Some(paragraph));
        }
    }
    Ok(None)
}

/// The same table's part on the next or the previous page.
fn adjoining_part(session: &mut Session, part: &Key, way: Way) -> Result<Option<Key>> {
    let Some(edge) = outermost_paragraph(session, part, way, 0)? else { return Ok(None) };
    let Some(beyond) = neighbour(session, &edge, way)? else { return Ok(None) };
    let (own, mut is_same) = (name_of(session, part)?, false);
    let reached = climb(session, &beyond, |session, outer| {
        let [role, name] = session.query([
            Call::on(outer, ACCESSIBLE, "GetRole"),
            Call::get(outer, ACCESSIBLE, "Name"),
        ])?;
        is_same = role.role() == Native::Table
            && split_table_name(&name.name()).0 == split_table_name(&own).0;
        Ok(is_same || role.role() == Native::DocumentText)
    })?;
    Ok((is_same && reached != *part).then_some(reached))
}

fn last_row(session: &mut Session, part: &Key) -> Result<Option<usize>> {
    let last = child_count(session, part)?.saturating_sub(1);
    let Some(cell) = child(session, part, last)? else { return Ok(None) };
    Ok(row_of_cell(&name_of(session, &cell)?))
}

fn named_cells(session: &mut Session, part: &Key) -> Result<Vec<(Key, String)>> {
    let cells = session.query_one(Call::on(part, ACCESSIBLE, "GetChildren"))?.keys();
    let names = session.query_each(&cells, |cell| Call::get(cell, ACCESSIBLE, "Name"))?;
    Ok(cells.into_iter().zip(names.iter().map(Reply::name)).collect())
}

/// The number of rows of the whole table that `part` belongs to.
pub(super) fn count_rows(session: &mut Session, part: &Key) -> Result<Option<usize>> {
    let mut part = part.clone();
    for _ in 0..MAX_PARTS {
        match adjoining_part(session, &part, Way::Forward)? {
            Some(next) => part = next,
            None => return Ok(last_row(session, &part)?.map(|last| last + 1)),
        }
    }
    Ok(None)
}

/// How a part joins those before and after it.
pub(super) struct Seams {
    /// The last row on the previous page. If this part has it too, the page break divides it. Any
    /// earlier row in this part is a repeated heading.
    pub(super) row_before: Option<usize>,
    /// This part's last row, if that goes on on the next page.
    pub(super) row_going_on: Option<usize>,
}

impl Seams {
    pub(super) fn read(session: &mut Session, part: &Key) -> Result<Self> {
        let mut seams = Self { row_before: None, row_going_on: None };
        if let Some(previous) = adjoining_part(session, part, Way::Back)? {
            seams.row_before = last_row(session, &previous)?;
        }
        if let Some(next) = adjoining_part(session, part, Way::Forward)? {
            let (last, cells) = (last_row(session, part)?, named_cells(session, &next)?);
            seams.row_going_on =
                last.filter(|_| cells.iter().any(|(_, name)| row_of_cell(name) == last));
        }
        Ok(seams)
    }
}

/// Whether `cell` also has paragraphs on another page.
pub(super) fn is_divided(session: &mut Session, cell: &Key) -> Result<bool> {
    let Some(part) = ancestor(session, cell, 1)? else { return Ok(false) };
    let name = name_of(session, cell)?;
    for way in [Way::Back, Way::Forward] {
        let Some(other) = adjoining_part(session, &part, way)? else { continue };
        let earlier = if way == Way::Back { &other } else { &part };
        if last_row(session, earlier)? == row_of_cell(&name)
            && let Some((rest, _)) =
                named_cells(session, &other)?.iter().find(|found| found.1 == name)
            && child_count(session, rest)? > 0
        {
            return Ok(true);
        }
    }
    Ok(false)
}
