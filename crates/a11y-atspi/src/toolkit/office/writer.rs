//! Corrects the tree of a Writer document, whose children are only the visible paragraphs.

use a11y_core::backend::Delivery;
use a11y_core::text::slice_chars;
use a11y_core::{Element, Fields, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashMap;

use crate::model::node::Node;
use crate::protocol::call::{Arguments, Call, get_attributes, to_i32};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, HYPERLINK, HYPERTEXT, TABLE};
use crate::protocol::key::{Key, address, parse_text_run};
use crate::protocol::reply::find_attribute;
use crate::read::grid::add_row;
use crate::read::text_runs::add_run;
use crate::session::context::{Session, Walk};
use crate::toolkit::office::flow::Way;
use crate::toolkit::office::omitted::omit_from_runs;
use crate::toolkit::office::pages::Blanked;
use crate::toolkit::office::paragraphs::{caret_holder, is_paragraph, visible_paragraphs};
use crate::toolkit::office::parts::ancestor;
use crate::toolkit::office::table_parts::{row_of_cell, split_table_name};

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
    let is_in_writer = |&index: &usize| {
        let root = &walk.nodes[walk.root_of(index)];
        is_paragraph(walk.nodes[index].native_role())
            && !walk.parent(index).is_some_and(|parent| parent.element.has(Traits::TEXT_SHAPE))
            && (matches!(root.native_role(), Native::Table | Native::TableCell | Native::Heading)
                || walk.ancestors(index).any(|outer| outer.native_role() == Native::DocumentText))
    };
    let paragraphs: Vec<_> = texts.iter().copied().filter(is_in_writer).collect();
    omit_from_runs(walk, &paragraphs)
}

/// Leaves a comment its text, its author and date, and its button. Writer reports the button's closed
/// menu and the unused scroll bars as showing, and names each label for its purpose.
pub(super) fn refine_comment(walk: &mut Walk, comment: usize) {
    let mut unvisited = walk.nodes[comment].children.clone();
    while let Some(index) = unvisited.pop() {
        let node = &mut walk.nodes[index];
        match node.native_role() {
            Native::ToggleButton if !node.has(State::Checked) => node.children.clear(),
            Native::ScrollBar => node.dropped = true,
            Native::Label => node.element.name.clear(),
            _ => unvisited.extend(&node.children),
        }
    }
}

/// Whether a table or a cell is Writer's. Those on a slide can take the focus.
fn is_in_text(node: &Node) -> bool {
    matches!(node.native_role(), Native::Table | Native::TableCell) && !node.has(State::Focusable)
}

/// Writer lists all that a table has on a page. A paragraph that is out of view may read as empty,
/// so it is dropped, and its cell is marked.
pub(super) fn drop_unseen_paragraphs(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let is_in_cell = |&index: &usize| {
        is_paragraph(walk.nodes[index].native_role()) && walk.parent(index).is_some_and(is_in_text)
    };
    let paragraphs: Vec<_> = level.iter().copied().filter(is_in_cell).collect();
    let quirks = walk.session.quirks;
    let extents =
        walk.session.query_each(&paragraphs, |&index| quirks.extents(walk.nodes[index].key()))?;
    for (index, reply) in paragraphs.into_iter().zip(extents) {
        let (_, _, width, _): (i32, i32, i32, i32) = reply.get().unwrap_or_default();
        let is_blanked =
            walk.session.app.caches.get::<Blanked>().0.contains(walk.nodes[index].key());
        if let Some(cell) = walk.nodes[index].parent.filter(|_| width <= 1 || is_blanked) {
            walk.nodes[index].dropped = true;
            walk.nodes[cell].element.unread = Some(Unread::OutOfView);
        }
    }
    Ok(())
}

/// Numbers a row of Writer's as its cells are named, and marks or drops it if it is not all in view.
fn finish_row(walk: &mut Walk, row: usize) {
    let cells = || walk.nodes[row].children.iter().map(|&cell| &walk.nodes[cell]);
    let position = cells().find_map(|cell| row_of_cell(&cell.element.id));
    let unread = cells().find_map(|cell| cell.element.unread);
    let is_unseen = cells().flat_map(|cell| &cell.children).all(|&part| walk.nodes[part].dropped);
    let row = &mut walk.nodes[row];
    (row.element.position, row.element.unread, row.dropped) = (position, unread, is_unseen);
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

        // Impress gives a new cell no paragraphs until its slide is shown anew.
        if !is_in_text(&walk.nodes[cell])
            && walk.nodes[cell].native_role() == Native::TableCell
            && walk.nodes[cell].children.is_empty()
        {
            for index in [cell, row] {
                walk.nodes[index].element.unread = Some(Unread::NotExposed);
            }
        }

        // A cell's name is its address, which would be mistaken for the text of an empty cell.
        let cell = &mut walk.nodes[cell].element;
        cell.id = std::mem::take(&mut cell.name);
        cell.loaded |= Fields::ID;
    }
    let is_writers = is_in_text(&walk.nodes[table]);
    if is_writers {
        rows.into_values().flatten().for_each(|row| finish_row(walk, row));
    }
    let table = &mut walk.nodes[table].element;
    table.traits.set(Traits::SCROLLS_TO_READ, is_writers);
    table.id = split_table_name(&table.name).0.to_owned();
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
        .flat_map(|reply| [Way::Back, Way::Forward].map(|way| reply.relation_target(way as u32)))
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
    let holder = match caret_holder(session, paragraphs.iter().map(|part| &part.key))? {
        Some(holder) => Some(holder),
        None if element.role == Role::Cell => paragraphs.first().map(|first| first.key.clone()),
        None => ancestor(session, key, 1)?,
    };
    holder.map_or(Ok(Delivery::Refused), |holder| {
        session.command(Call::on(&holder, COMPONENT, "GrabFocus"))
    })
}
