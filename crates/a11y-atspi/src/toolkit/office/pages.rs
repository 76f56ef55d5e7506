//! Reads a Writer document one view at a time.
//!
//! Writer takes a paragraph's text from its layout, which it keeps for only about 300 paragraphs.
//! Any other paragraph reads as empty, and stays empty for as long as its object exists. A
//! paragraph's text must therefore be read only while it is in view, and the rest of the document
//! cannot be reached by following the relations between paragraphs.

use std::cell::Cell;
use std::time::Instant;

use a11y_core::backend::FetchOptions;
use a11y_core::{Element, Result, Traits};
use foldhash::{HashMap, HashSet};

use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, SCREEN, TEXT};
use crate::protocol::key::{Key, address};
use crate::protocol::reply::Reply;
use crate::read::text::Asides;
use crate::session::context::Session;
use crate::toolkit::office::flow::Way;
use crate::toolkit::office::omitted::with_comments;
use crate::toolkit::office::paragraphs::{blanked_paragraphs, visible_paragraphs};
use crate::toolkit::office::scroller::Scroller;

/// A height in pixels that exceeds one line of most text.
const MIN_MULTILINE_HEIGHT: i32 = 40;
pub(super) const MAX_VIEWS: usize = 5000;

#[derive(Default)]
struct ViewCache {
    /// How many of the visible paragraphs were found to be really empty.
    empty_paragraphs: usize,
    /// The size of each document's view when it was last read.
    view_sizes: HashMap<Key, Option<(i32, i32)>>,
    /// The children of a document that had no size even after it was scrolled.
    sizeless: Vec<Key>,
}

/// The paragraphs in view whose text could not be had.
#[derive(Default)]
pub(super) struct Blanked(pub(super) Vec<Key>);

/// An object that was made while it was out of view, as by following a relation, still takes itself
/// to be out of view once it has been scrolled in. The next scroll corrects that.
fn correct_bounds(session: &mut Session, document: &Key) -> Result<()> {
    let sizeless = |session: &mut Session| {
        let children = session.query_one(Call::on(document, ACCESSIBLE, "GetChildren"))?.keys();
        let quirks = session.quirks;
        let extents = session.query_each(&children, |child| quirks.extents(child))?;
        let is_sizeless =
            |reply: &Reply| reply.get().is_some_and(|bounds: (i32, i32, i32, i32)| bounds.2 <= 1);
        let children = children.into_iter().zip(extents).filter(|(_, reply)| is_sizeless(reply));
        Result::Ok(children.map(|(child, _)| child).collect::<Vec<_>>())
    };
    let found = sizeless(session)?;
    let known = &session.app.caches.get::<ViewCache>().sizeless;
    if found.iter().any(|child| !known.contains(child))
        && let Some(scroller) = Scroller::of(session, document)?
    {
        scroller.nudge(session)?;
        session.app.caches.get::<ViewCache>().sizeless = sizeless(session)?;
    }
    Ok(())
}

/// Makes the visible paragraphs safe to read. Resizing the window can leave them empty.
pub(super) fn prepare(session: &mut Session, document: &Key, options: &FetchOptions) -> Result<()> {
    if !options.no_scrolling {
        correct_bounds(session, document)?;
    }
    let extents = Call::on(document, COMPONENT, "GetExtents").with(Arguments::Unsigned(SCREEN));
    let size =
        session.query_one(extents)?.get().map(|bounds: (i32, i32, i32, i32)| (bounds.2, bounds.3));
    let is_resized =
        match session.app.caches.get::<ViewCache>().view_sizes.insert(document.clone(), size) {
            Some(before) => before != size,
            // A document that we have not seen may be newly opened. It counts as resized only if it is
            // at the top, because elsewhere scrolling might not return to exactly the same position.
            None => match Scroller::of(session, document)? {
                Some(scroller) => scroller.value(session)? == 0.0,
                None => false,
            },
        };
    let count_empty = |session: &mut Session, higher_than: i32| {
        let parts = visible_paragraphs(session, document)?;
        let blanked = blanked_paragraphs(session, &parts)?;
        let Blanked(known) = session.app.caches.get();
        let is_newly_blanked = blanked.iter().any(|key| !known.contains(key));
        *known = blanked;
        let tall = parts.iter().filter(|part| part.height > higher_than);
        let counts =
            session.query_each(tall, |part| Call::get(&part.key, TEXT, "CharacterCount"))?;
        Result::Ok((
            counts.iter().filter(|count| count.count() == Some(0)).count(),
            is_newly_blanked,
        ))
    };
    // Some paragraphs really are empty, especially single lines, and must not cause a scroll on
    // every read.
    let (height, known) = if is_resized {
        (0, 0)
    } else {
        (MIN_MULTILINE_HEIGHT, session.app.caches.get::<ViewCache>().empty_paragraphs)
    };
    let (mut empty, is_newly_blanked) = count_empty(session, height)?;
    if (empty > known || is_newly_blanked)
        && !options.no_scrolling
        && let Some(scroller) = Scroller::of(session, document)?
    {
        if is_newly_blanked {
            scroller.recreate_tables(session)?;
            correct_bounds(session, document)?;
        } else {
            scroller.recreate_paragraphs(session)?;
        }
        (empty, _) = count_empty(session, MIN_MULTILINE_HEIGHT)?;
    }
    session.app.caches.get::<ViewCache>().empty_paragraphs = empty;
    Ok(())
}

/// Passes the new paragraphs of each view to `visit`, starting from the top. Afterwards it scrolls
/// back, unless `visit` stopped it by returning false. Returns whether the whole document was
/// visited.
pub(super) fn for_each_view(
    session: &mut Session,
    document: &Element,
    visit: &mut dyn FnMut(&mut Session, Vec<Key>) -> Result<bool>,
) -> Result<bool> {
    let is_all_in_view = !document.has(Traits::SCROLLS_TO_READ);
    let document = address(document);
    let view = session.app.caches.get::<ViewCache>().view_sizes.get(document).copied().flatten();
    let mut seen = HashSet::default();
    let mut was_full = false;
    let has_skipped = Cell::new(false);
    let mut visit_view = |session: &mut Session| {
        if !is_all_in_view {
            correct_bounds(session, document)?;
        }
        let mut parts = visible_paragraphs(session, document)?;
        if !is_all_in_view
            && !blanked_paragraphs(session, &parts)?.is_empty()
            && let Some(scroller) = Scroller::of(session, document)?
        {
            scroller.recreate_tables(session)?;
            correct_bounds(session, document)?;
            // The new objects are in the order of the old ones, some of which have been visited.
            let old = std::mem::replace(&mut parts, visible_paragraphs(session, document)?);
            let visited = old.iter().zip(&parts).filter(|(old, _)| seen.contains(&old.key));
            let visited: Vec<_> = visited.map(|(_, new)| new.key.clone()).collect();
            seen.extend(visited);
            let is_lost =
                old.len() != parts.len() || !blanked_paragraphs(session, &parts)?.is_empty();
            has_skipped.set(has_skipped.get() || is_lost);
        }
        let count = parts.len();
        let filled = parts.iter().map(|part| i64::from(part.height)).sum::<i64>();
        let asides = parts.iter().filter(|part| part.is_aside).map(|part| part.key.clone());
        *session.app.caches.get() = Asides(asides.collect());
        let unseen: Vec<_> =
            parts.into_iter().map(|part| part.key).filter(|key| seen.insert(key.clone())).collect();
        // Consecutive views overlap, so after a view that is full of text, some of that text must
        // still be visible. Heights that add up to far more than a view come from table cells,
        // which lie side by side.
        has_skipped.set(has_skipped.get() || (was_full && unseen.len() == count));
        was_full = view.is_some_and(|(_, height)| {
            (9..=13).contains(&(filled * 10 / i64::from(height.max(1))))
        });
        let unseen = with_comments(session, &unseen)?;
        visit(session, unseen)
    };
    let Some(scroller) = (if is_all_in_view { None } else { Scroller::of(session, document)? })
    else {
        return visit_view(session).map(|_| is_all_in_view);
    };
    let original = scroller.value(session)?;
    let started = Instant::now();
    // Half of the remaining time is reserved for scrolling back.
    let until = session.deadline.within(session.deadline.remaining() / 2);
    let mut visit_all_views = |session: &mut Session| {
        scroller.recreate_paragraphs(session)?;
        scroller.go_to(session, 0.0)?;
        for _ in 0..MAX_VIEWS {
            if !visit_view(session)? {
                return Ok(None);
            }
            if until.is_expired() || !scroller.turn(session, Way::Forward)? {
                return Ok(Some(!until.is_expired()));
            }
        }
        Ok(Some(false))
    };
    let outcome: Result<Option<bool>> = visit_all_views(session);
    if !matches!(outcome, Ok(None)) {
        session.with_cleanup_deadline(started.elapsed(), |session| {
            scroller.go_to(session, original)
        })?;
    }
    outcome.map(|is_whole| is_whole.unwrap_or(false) && !has_skipped.get())
}
