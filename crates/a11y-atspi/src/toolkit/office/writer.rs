//! Corrects the tree of a Writer document, whose children are only the visible paragraphs.

use a11y_core::backend::Delivery;
use a11y_core::text::slice_chars;
use a11y_core::{Element, Fields, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashMap;

use crate::protocol::call::{Arguments, Call, get_attributes, to_i32};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, HYPERLINK, HYPERTEXT, TABLE, TEXT};
use crate::protocol::key::{Key, address, parse_text_run};
use crate::protocol::reply::find_attribute;
use crate::read::grid::add_row;
use crate::read::text_runs::add_run;
use crate::session::context::{Session, Walk};
use crate::toolkit::office::paragraphs::visible_paragraphs;
use crate::toolkit::office::parts::ancestor;

const FLOWS_TO: u32 = 10;
const FLOWS_FROM: u32 = 11;

pub(super) fn refine(walk: &mut Walk, texts: &[usize]) -> Result<()> {
    let documents = (0..walk.nodes.len())
        .filter(|&index| walk.nodes[index].native_role() == Native::DocumentText);
    for document in documents.collect::<Vec<_>>() {
        let handle = walk.nodes[document].element.handle.clone();
        let is_inside = |&index: &usize| {
            walk.ancestors(index).any(|ancestor| ancestor.element.handle == handle)
        };
        let inside: Vec<_> = texts.iter().copied().filter(is_inside).collect();
        let is_whole = is_all_in_view(walk, document, &inside)?;
        let has_focus = inside.iter().any(|&index| walk.nodes[index].has(State::Focused));
        let element = &mut walk.nodes[document].element;
        element.unread = (!is_whole).then_some(Unread::OutOfView);
        element.traits |= Traits::TEXT;
        element.traits.set(Traits::SCROLLS_TO_READ, !is_whole);
        element.states.set(States::FOCUSED, has_focus);
        add_links(walk, &inside)?;
    }
    Ok(())
}

/// Groups a table's cells into synthetic rows. Writer lists the cells directly under the table.
pub(super) fn make_rows(walk: &mut Walk, table: usize) -> Result<()> {
    let key = walk.nodes[table].key().clone();
    let cells = std::mem::take(&mut walk.nodes[table].children);
    let row_of = |nth| Call::on(&key, TABLE, "GetRowAtIndex").with(Arguments::Index(to_i32(nth)));
    let numbers = walk.session.query_each(0..cells.len(), row_of)?;
    let mut rows = HashMap::default();
    for (cell, number) in cells.into_iter().zip(numbers) {
        let number = number.get::<i32>().and_then(|number| number.try_into().ok());
        let row =
            rows.entry(number).or_insert_with(|| add_row(walk, table, number)).unwrap_or(table);
        walk.nodes[row].element.position = None;
        walk.nodes[cell].parent = Some(row);
        walk.nodes[row].children.push(cell);

        // A cell's name is its address, which would be mistaken for the text of an empty cell.
        let cell = &mut walk.nodes[cell].element;
        cell.id = std::mem::take(&mut cell.name);
        cell.loaded |= Fields::ID;
    }
    // Writer has one table for each page that it spans, and appends the page's number to its name.
    let table = &mut walk.nodes[table].element;
    table.id = table.name.rsplit_once('-').map_or(&*table.name, |(name, _)| name).to_owned();
    table.loaded |= Fields::ID;
    Ok(())
}

fn is_all_in_view(walk: &mut Walk, document: usize, paragraphs: &[usize]) -> Result<bool> {
    // Referring to a paragraph that is out of view creates an object for it, which is too costly in
    // a long document.
    if find_attribute(
        &walk.session.query_one(get_attributes(walk.nodes[document].key()))?,
        &["total-pages"],
    ) != "1"
    {
        return Ok(false);
    }
    let relations =
        |&index: &usize| Call::on(walk.nodes[index].key(), ACCESSIBLE, "GetRelationSet");
    let replies = walk.session.query_each(paragraphs, relations)?;
    let mut neighbours = replies
        .iter()
        .flat_map(|reply| [FLOWS_FROM, FLOWS_TO].map(|way| reply.relation_target(way)))
        .flatten();
    Ok(neighbours.all(|key| paragraphs.iter().any(|&index| *walk.nodes[index].key() == key)))
}

/// Splits links out of the text runs. A link is only a range of its paragraph, not a child.
fn add_links(walk: &mut Walk, paragraphs: &[usize]) -> Result<()> {
    let query = |&index: &usize| Call::on(walk.nodes[index].key(), HYPERTEXT, "GetNLinks");
    for (&index, count) in paragraphs.iter().zip(walk.session.query_each(paragraphs, query)?) {
        let key = walk.nodes[index].key().clone();
        for nth in 0..count.get::<i32>().unwrap_or(0).min(100) {
            let Some(link) = walk
                .session
                .query_one(Call::on(&key, HYPERTEXT, "GetLink").with(Arguments::Index(nth)))?
                .key()
            else {
                continue;
            };
            let ends = walk
                .session
                .query(["StartIndex", "EndIndex"].map(|end| Call::get(&link, HYPERLINK, end)))?;
            if let [Some(start), Some(end)] = ends.map(|end| end.count()) {
                split_run(walk, index, start, end);
            }
        }
    }
    Ok(())
}

fn split_run(walk: &mut Walk, paragraph: usize, start: usize, end: usize) {
    let holding = |(nth, &child): (usize, &usize)| {
        let (_, run) = parse_text_run(walk.nodes[child].key())?;
        (run.start <= start && start < end && end <= run.end).then_some((nth, child, run))
    };
    let Some((nth, child, run)) =
        walk.nodes[paragraph].children.iter().enumerate().find_map(holding)
    else {
        return;
    };
    if run == (start..end) {
        return walk.nodes[child].element.role = Role::Link;
    }
    let text = walk.nodes[child].element.name.clone();
    let after = walk.nodes[paragraph].children.split_off(nth);
    for (part, role) in
        [(run.start..start, Role::Text), (start..end, Role::Link), (end..run.end, Role::Text)]
    {
        let part_text = slice_chars(&text, part.start - run.start..part.end - run.start);
        if let Some(added) = (!part_text.is_empty())
            .then(|| add_run(walk, paragraph, part.start, part_text))
            .flatten()
        {
            walk.nodes[added].element.role = role;
        }
    }
    walk.nodes[paragraph].children.extend(&after[1..]);
}

/// The hyperlink object for a text run that is a link. Only that object has the URL.
pub(super) fn link_of(session: &mut Session, run: &str) -> Result<Option<Key>> {
    let Some((paragraph, range)) = parse_text_run(run) else { return Ok(None) };
    let nth =
        Call::on(&paragraph, HYPERTEXT, "GetLinkIndex").with(Arguments::Index(to_i32(range.start)));
    let Some(nth) = session.query_one(nth)?.get::<i32>().filter(|&nth| nth >= 0) else {
        return Ok(None);
    };
    Ok(session
        .query_one(Call::on(&paragraph, HYPERTEXT, "GetLink").with(Arguments::Index(nth)))?
        .key())
}

/// Gives the keyboard to a document or to one of its cells. Their own focus action would move the
/// caret to their start, which for a document may be in its header, and would not take the keyboard.
pub(super) fn focus(session: &mut Session, element: &Element) -> Result<Delivery> {
    let key = address(element);
    let paragraphs = visible_paragraphs(session, key)?;
    let carets =
        session.query_each(&paragraphs, |part| Call::get(&part.key, TEXT, "CaretOffset"))?;
    let holder = match carets.iter().position(|caret| caret.count().is_some()) {
        Some(index) => Some(paragraphs[index].key.clone()),
        None if element.role == Role::Cell => paragraphs.first().map(|first| first.key.clone()),
        None => ancestor(session, key, 1)?,
    };
    holder.map_or(Ok(Delivery::Refused), |holder| {
        session.command(Call::on(&holder, COMPONENT, "GrabFocus"))
    })
}
