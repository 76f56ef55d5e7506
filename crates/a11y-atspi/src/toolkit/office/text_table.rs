//! Reads a Writer table as one. Writer has a table of its own for each page that it is on, and text
//! only for the rows in view. The names of the cells give each row its number in the whole.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Instant;

use a11y_core::backend::{Delivery, FetchOptions, Items};
use a11y_core::{Branch, Element, Result, Role, Size, Traits, Unread};

use crate::model::bulk::Bulk;
use crate::protocol::key::Key;
use crate::session::context::{Session, Walk};
use crate::toolkit::office::flow::Way;
use crate::toolkit::office::pages::MAX_VIEWS;
use crate::toolkit::office::scroller::Scroller;
use crate::toolkit::office::table_parts::{Seams, count_rows, document_of, split_table_name};
use crate::toolkit::positional::{key_by_position, mark_out_of_view};

/// Scrolling replaces a table's objects, so one that is not all in view is known by its document's
/// key, this separator and its own name.
const SEPARATOR: &str = "#=";

/// A row, or what one page has of it.
struct Piece {
    row: Branch,
    goes_on: bool,
}

/// What has been read of a table. A piece is filed under its row, and under its page if it
/// continues an earlier piece.
#[derive(Default)]
struct Rows(BTreeMap<(usize, Option<usize>), Piece>);

impl Rows {
    /// Prefers what it has, unless that was cut by the edge of the view.
    fn insert(&mut self, place: (usize, Option<usize>), piece: Piece) {
        let is_whole = |piece: &Piece| piece.row.element.unread.is_none();
        if self.0.get(&place).is_none_or(|old| !is_whole(old) && is_whole(&piece)) {
            self.0.insert(place, piece);
        }
    }

    /// Takes the rows of one page's table. Returns their numbers, without those of a repeated heading.
    fn add(&mut self, session: &mut Session, part: &mut Branch) -> Result<Vec<usize>> {
        let seams = Seams::read(session, &part.element.handle.key)?;
        let page = split_table_name(&part.element.name).1;
        let mut numbers = Vec::new();
        for mut row in std::mem::take(&mut part.children) {
            let Some(number) = row.element.position else { continue };
            join_tables(session, &mut row, &mut Vec::new())?;
            numbers.extend((Some(number) >= seams.row_before).then_some(number));
            let place = (number, page.filter(|_| seams.row_before == Some(number)));
            self.insert(place, Piece { row, goes_on: seams.row_going_on == Some(number) });
        }
        Ok(numbers)
    }

    fn is_whole(&self, row: usize) -> bool {
        let mut pieces = self.0.range((row, None)..(row + 1, None)).map(|(_, piece)| piece);
        self.0.contains_key(&(row, None))
            && pieces.clone().all(|piece| piece.row.element.unread.is_none())
            && pieces.next_back().is_some_and(|last| !last.goes_on)
    }

    /// Joins the pieces of each row.
    fn into_branches(self) -> Vec<Branch> {
        let are_whole: Vec<_> = self.0.keys().map(|&(row, _)| self.is_whole(row)).collect();
        let mut rows = Vec::<Branch>::new();
        for (Piece { mut row, .. }, is_whole) in self.0.into_values().zip(are_whole) {
            row.element.unread = (!is_whole).then_some(Unread::OutOfView);
            match rows.last_mut().filter(|last| last.element.position == row.element.position) {
                Some(start) => {
                    for (cell, rest) in start.children.iter_mut().zip(row.children) {
                        cell.children.extend(rest.children);
                    }
                }
                None => rows.push(row),
            }
        }
        rows
    }
}

/// A table that is not all in view.
struct LongTable<'a> {
    document: Key,
    name: &'a str,
}

impl<'a> LongTable<'a> {
    fn parse(key: &'a str) -> Option<Self> {
        let (document, name) = key.split_once(SEPARATOR)?;
        Some(Self { document: document.into(), name })
    }

    fn document(&self, session: &Session) -> Element {
        Element::new(session.handle(self.document.clone()), Role::Document, "")
    }

    /// Adds the rows that are in view to `rows`, and returns their numbers.
    fn read_view(&self, session: &mut Session, rows: &mut Rows) -> Result<Vec<usize>> {
        let options = FetchOptions::default();
        let document = self.document(session);
        let mut unvisited =
            Walk::read(session, &[&document], &options, Bulk::default())?.finish()?;
        let mut numbers = Vec::new();
        while let Some(mut branch) = unvisited.pop() {
            if is_part(&branch) && branch.element.id == self.name {
                numbers.extend(rows.add(session, &mut branch)?);
            }
            unvisited.append(&mut branch.children);
        }
        Ok(numbers)
    }

    /// Scrolls up to the first of `wanted` that is missing, and then down to the last.
    fn scroll_through(
        &self,
        session: &mut Session,
        scroller: &Scroller,
        wanted: &Range<usize>,
    ) -> Result<Rows> {
        // Half of the remaining time is reserved for scrolling back.
        let until = session.deadline.within(session.deadline.remaining() / 2);
        let (mut rows, mut way) = (Rows::default(), Way::Back);
        for _ in 0..MAX_VIEWS {
            let top = self.read_view(session, &mut rows)?.into_iter().min();
            let Some(missing) = wanted.clone().find(|&row| !rows.is_whole(row)) else { break };
            let is_past = way == Way::Forward && top.is_none_or(|top| top >= wanted.end);
            if is_past || until.is_expired() {
                break;
            }
            if way == Way::Back && top >= Some(missing) && scroller.turn(session, way)? {
                continue;
            }
            way = Way::Forward;
            if !scroller.turn(session, way)? {
                break;
            }
        }
        Ok(rows)
    }

    /// Reads the rows that `items` asks for, and scrolls back.
    fn read_rows(&self, session: &mut Session, items: &Items) -> Result<Rows> {
        let Some(scroller) = Scroller::of(session, &self.document)? else {
            return Ok(Rows::default());
        };
        let (original, started) = (scroller.value(session)?, Instant::now());
        let rows = self.scroll_through(session, &scroller, &items.rows);
        session.with_cleanup_deadline(started.elapsed(), |session| {
            scroller.go_to(session, original)
        })?;
        let mut rows = rows?;
        rows.0.retain(|(row, _), _| items.rows.contains(row));
        Ok(rows)
    }
}

fn is_part(branch: &Branch) -> bool {
    branch.element.role == Role::Table && branch.element.has(Traits::SCROLLS_TO_READ)
}

/// Gives `table`, which is its first part in view, the rows of all its parts.
fn fill_table(
    session: &mut Session,
    table: &mut Branch,
    mut rows: Rows,
    scrolled: &mut Vec<(&Items, Rows)>,
) -> Result<()> {
    let part = table.element.handle.key.clone();
    let count = count_rows(session, &part)?;
    if count.is_some_and(|count| rows.0.len() == count && (0..count).all(|row| rows.is_whole(row)))
    {
        table.element.traits -= Traits::SCROLLS_TO_READ;
        table.children = rows.into_branches();
        table.children.iter_mut().for_each(|row| row.element.position = None);
        return Ok(());
    }
    let key = format!("{}{SEPARATOR}{}", document_of(session, &part)?, table.element.id);
    let asked = scrolled.extract_if(.., |(items, _)| *items.of.key == *key);
    let mut is_exclusive = false;
    for (items, read) in asked {
        is_exclusive |= items.exclusive;
        for (place, mut piece) in read.0 {
            mark_out_of_view(&mut piece.row);
            rows.insert(place, piece);
        }
    }
    table.children = rows.into_branches();
    // A search takes each row that it is given for a whole one.
    table.children.retain(|row| !is_exclusive || row.element.unread.is_none());
    for row in &mut table.children {
        let address = row.element.address.take();
        key_by_position(row, format!("{key}/{}", row.element.position.unwrap_or(0)));
        row.element.address = address;
    }
    let columns = table.children.iter().map(|row| row.children.len()).max().unwrap_or(0);
    let element = &mut table.element;
    element.size = count.map(|rows| Size { rows, columns });
    element.unread = count.is_none().then_some(Unread::OutOfView);
    element.name.clone_from(&element.id);
    (element.handle.key, element.address) = (key.into(), Some(part));
    Ok(())
}

/// Joins the parts of each table in `branch`. `scrolled` has the rows that were read out of view.
fn join_tables(
    session: &mut Session,
    branch: &mut Branch,
    scrolled: &mut Vec<(&Items, Rows)>,
) -> Result<()> {
    let mut unvisited = std::mem::take(&mut branch.children);
    unvisited.reverse();
    while let Some(mut child) = unvisited.pop() {
        if is_part(&child) {
            let mut rows = Rows::default();
            rows.add(session, &mut child)?;
            let is_same =
                |other: &mut Branch| is_part(other) && other.element.id == child.element.id;
            for mut later in unvisited.extract_if(.., is_same) {
                rows.add(session, &mut later)?;
            }
            fill_table(session, &mut child, rows, scrolled)?;
        } else {
            join_tables(session, &mut child, scrolled)?;
        }
        branch.children.push(child);
    }
    Ok(())
}

/// Reads the trees under `roots`, with each Writer table in one piece.
pub(super) fn fetch(
    session: &mut Session,
    roots: &[&Element],
    options: &FetchOptions,
) -> Result<Vec<Branch>> {
    let mut scrolled = Vec::new();
    for items in options.items.iter().filter(|_| !options.no_scrolling) {
        if let Some(table) = LongTable::parse(&items.of.key) {
            scrolled.push((items, table.read_rows(session, items)?));
        }
    }
    let mut read = |session: &mut Session, roots: &[&Element]| {
        let children = Walk::read(session, roots, options, Bulk::default())?.finish()?;
        let Some(first) = children.first() else { return Ok(children) };
        let mut all = Branch { element: first.element.clone(), children };
        join_tables(session, &mut all, &mut scrolled).map(|()| all.children)
    };
    // Its other parts are found only through the document.
    if let [root] = roots
        && let Some(table) = LongTable::parse(&root.handle.key).filter(|_| root.role == Role::Table)
    {
        let document = Element { origin: root.origin, ..table.document(session) };
        let is_table = |element: &Element| element.role == Role::Table && element.id == table.name;
        let documents = read(session, &[&document])?;
        return Ok(documents
            .iter()
            .filter_map(|document| document.find(&is_table))
            .cloned()
            .collect());
    }
    read(session, roots)
}

/// Scrolls to a row of `table`, if that is not all in view.
pub(super) fn show_row(session: &mut Session, table: &Element, row: usize) -> Result<Delivery> {
    let Some(table) = LongTable::parse(&table.handle.key) else { return Ok(Delivery::Refused) };
    let Some(scroller) = Scroller::of(session, &table.document)? else {
        return Ok(Delivery::Refused);
    };
    table.scroll_through(session, &scroller, &(row..row + 1)).map(|_| Delivery::Accepted)
}
