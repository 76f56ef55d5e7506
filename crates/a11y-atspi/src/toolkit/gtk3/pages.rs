//! Reads the documents of Evince and Atril. Each page is one object with all of its text, which the
//! viewer extracts in the background once the page has been asked for.

use std::ops::Range;
use std::time::{Duration, Instant};

use a11y_core::backend::TextRange;
use a11y_core::text::slice_chars;
use a11y_core::{Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashMap;

use crate::model::page_layout::blocks::{Block, TableAbove, text_of};
use crate::model::page_layout::fragment::Fragment;
use crate::protocol::call::Call;
use crate::protocol::constants::{ACCESSIBLE, TEXT};
use crate::protocol::flags::Interfaces;
use crate::protocol::key::Key;
use crate::read::page_text::read_page;
use crate::read::text_runs::add_run;
use crate::session::context::{Session, Walk};

/// A page that is still being extracted looks like one with no text. It is taken to have none once
/// no page has gained text for this long.
const EXTRACTION_PAUSE: Duration = Duration::from_millis(700);
const EXTRACTION_POLL: Duration = Duration::from_millis(50);

/// The documents that have pages, with how many of those were found to have no text.
#[derive(Default)]
struct Documents(HashMap<Key, usize>);

pub(super) fn is_paged(session: &mut Session, document: &Key) -> bool {
    session.app.caches.get::<Documents>().0.contains_key(document)
}

/// Whether a node is a page whose links and fields are left unread, as it is out of view.
pub(super) fn is_page_out_of_view(walk: &Walk, index: usize) -> bool {
    is_page(walk, index) && !walk.nodes[index].has(State::Showing)
}

fn is_page(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    node.native_role() == Native::Page
        && node.interfaces.contains(Interfaces::TEXT)
        && !node.element.has(Traits::WEB)
        && walk.is_child_of(index, Role::Document)
}

/// Lists a document's pages, each with the reason why it has no text, if it has none.
fn list_pages(session: &mut Session, document: &Key) -> Result<Vec<(Key, Option<Unread>)>> {
    // This call is what starts the extraction.
    let pages = session.query_one(Call::on(document, ACCESSIBLE, "GetChildren"))?.keys();
    let known_blank = *session.app.caches.get::<Documents>().0.entry(document.clone()).or_default();
    let until = session.deadline.within(session.deadline.remaining() / 3);
    let (mut blank, mut changed_at): (Vec<_>, _) = (pages.iter().collect(), Instant::now());
    let reason = loop {
        let counts = session.query_each(&blank, |page| Call::get(page, TEXT, "CharacterCount"))?;
        let mut counts = counts.iter().map(|reply| reply.count().unwrap_or(0));
        let before = blank.len();
        blank.retain(|_| counts.next() == Some(0));
        if blank.len() < before {
            changed_at = Instant::now();
        }
        if blank.len() <= known_blank || changed_at.elapsed() > EXTRACTION_PAUSE {
            session.app.caches.get::<Documents>().0.insert(document.clone(), blank.len());
            break Unread::Canvas;
        }
        if until.is_expired() {
            break Unread::NotBuilt;
        }
        until.sleep(EXTRACTION_POLL);
    };
    let mut blank = blank.into_iter().peekable();
    Ok(pages.iter().map(|page| (page.clone(), blank.next_if_eq(&page).map(|_| reason))).collect())
}

/// Gives the pages in view their lines and tables. Of the others, only those with no text are kept,
/// because a search of the document's text cannot cover them.
pub(super) fn refine_documents(walk: &mut Walk) -> Result<()> {
    for document in 0..walk.nodes.len() {
        let children = walk.nodes[document].children.clone();
        if !children.first().is_some_and(|&first| is_page(walk, first)) {
            continue;
        }
        let key = walk.nodes[document].key().clone();
        let pages: HashMap<_, _> = list_pages(walk.session, &key)?.into_iter().collect();
        walk.nodes[document].element.traits |= Traits::TEXT;
        // The first of a run of pages that are out of view and have no text, and its number.
        let mut blank_run: Option<(usize, usize)> = None;
        let mut above = TableAbove::default();
        for (number, index) in (1..).zip(children) {
            let page = &mut walk.nodes[index];
            let unread = pages.get(page.key()).copied().flatten();
            let is_showing = page.has(State::Showing);
            page.element.name = format!("Page {number}");
            page.element.unread = unread;
            page.element.states -= States::HIDDEN | States::FOCUSED | States::FOCUSABLE;
            page.element.states.set(States::OFFSCREEN, !is_showing);
            page.element.traits -= Traits::TEXT;
            match (is_showing, unread, blank_run.take()) {
                (true, None, _) => add_blocks(walk, index, &mut above)?,
                (true, Some(_), _) => {}
                (false, Some(_), None) => blank_run = Some((index, number)),
                (false, Some(_), Some((first, from))) => {
                    page.dropped = true;
                    walk.nodes[first].element.name = format!("Pages {from} to {number}");
                    blank_run = Some((first, from));
                }
                (false, None, _) => {
                    page.dropped = true;
                    walk.nodes[document].element.unread = Some(Unread::OutOfView);
                }
            }
        }
    }
    Ok(())
}

/// Adds a page's text before its links and fields.
fn add_blocks(walk: &mut Walk, page: usize, above: &mut TableAbove) -> Result<()> {
    let key = walk.nodes[page].key().clone();
    let controls = std::mem::take(&mut walk.nodes[page].children);
    let mut blocks = read_page(walk.session, &key)?.to_vec();
    above.continue_in(&mut blocks);
    for (number, block) in blocks.iter().enumerate() {
        match block {
            Block::Line(line) => {
                if let Some(run) = add_run(walk, page, line.range.start, &line.text) {
                    walk.nodes[run].element.traits -= Traits::INLINE;
                }
            }
            Block::Table(rows) => _ = add_table(walk, page, number, rows),
        }
    }
    walk.nodes[page].children.extend(controls);
    Ok(())
}

fn add_table(
    walk: &mut Walk,
    page: usize,
    number: usize,
    rows: &[Vec<Option<Fragment>>],
) -> Option<()> {
    let page_key = walk.nodes[page].key().clone();
    let mut add = |suffix: String, parent, role, name: &str| {
        let index = walk.add(format!("{page_key}#{suffix}").into(), Some(parent))?;
        walk.nodes[index].element.role = role;
        walk.nodes[index].element.name = name.to_owned();
        Some(index)
    };
    let table = add(format!("g{number}"), page, Role::Table, "")?;
    for (row, cells) in rows.iter().enumerate() {
        let parent = add(format!("g{number}.{row}"), table, Role::Row, "")?;
        for (column, cell) in cells.iter().enumerate() {
            match cell {
                Some(Fragment { range, text, .. }) => {
                    add(format!("t{}-{}", range.start, range.end), parent, Role::Cell, text)
                }
                None => add(format!("g{number}.{row}.{column}"), parent, Role::Cell, ""),
            };
        }
    }
    Some(())
}

/// Reads the text of all pages. A page that has none gets a line that says so.
pub(super) fn read_text(
    session: &mut Session,
    document: &Key,
    range: Range<usize>,
) -> Result<TextRange> {
    let pages = list_pages(session, document)?;
    let until = session.deadline.within(session.deadline.remaining() * 3 / 4);
    let (mut texts, mut above) = (Vec::new(), TableAbove::default());
    for (number, (page, unread)) in (1..).zip(&pages) {
        texts.push(match unread {
            _ if until.is_expired() => break,
            Some(Unread::NotBuilt) => break,
            Some(why) => format!("(page {number} not read: {})", why.reason()),
            None => {
                let mut blocks = read_page(session, page)?.to_vec();
                above.continue_in(&mut blocks);
                text_of(&blocks)
            }
        });
    }
    let whole = texts.join("\n");
    Ok(TextRange {
        text: slice_chars(&whole, range).to_owned(),
        length: whole.chars().count(),
        selection: None,
        is_cut: texts.len() < pages.len(),
        ..TextRange::default()
    })
}
