//! Finds what Writer has in a paragraph's text although it is not a part of it: tracked deletions,
//! and the anchors of comments and images.

use std::ops::Range;

use a11y_core::text::from_utf16_range;
use a11y_core::{Result, Role, Traits};
use atspi::Role as Native;

use crate::model::hypertext::{MARK, parts_outside};
use crate::protocol::call::{Call, get_text, get_text_attributes, to_i32};
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::key::{Key, parse_text_run};
use crate::read::composite_text::Omitted;
use crate::read::text::Asides;
use crate::session::context::{Session, Walk};
use crate::toolkit::office::attribute_run::AttributeRun;
use crate::toolkit::office::parts::shown_under;
use crate::toolkit::office::superscripts::raise_digits;

/// A paragraph's text, and the characters to leave out of it, in order.
struct Paragraph {
    text: String,
    omitted: Vec<Range<usize>>,
    has_deletions: bool,
    has_raised_digits: bool,
}

fn read_paragraphs(session: &mut Session, keys: &[Key]) -> Result<Vec<Paragraph>> {
    let texts = session.query_each(keys, |key| get_text(key, 0, -1))?;
    let plain: Vec<String> = texts.iter().map(|reply| reply.get().unwrap_or_default()).collect();
    let mut texts = plain.clone();
    raise_digits(session, keys, &mut texts)?;
    let with_anchors = |(text, plain): (String, String)| {
        let anchors = text.chars().enumerate().filter(|&(_, character)| character == MARK);
        Paragraph {
            omitted: anchors.map(|(at, _)| at..at + 1).collect(),
            has_deletions: false,
            has_raised_digits: text != plain,
            text,
        }
    };
    let mut paragraphs: Vec<_> = texts.into_iter().zip(plain).map(with_anchors).collect();
    // The run at the very end starts where the last tracked change or misspelling ends, so one call
    // rules out most paragraphs.
    let last_runs = session.query_each(keys.iter().zip(&paragraphs), |(key, paragraph)| {
        get_text_attributes(key, to_i32(paragraph.text.encode_utf16().count()))
    })?;
    // Any other paragraph than Writer's fails this call, and then reports no range that makes sense.
    let marked = last_runs.iter().zip(&paragraphs).map(|(reply, paragraph)| {
        let run = AttributeRun::parse(reply).filter(|run| run.end == -1);
        0..run.map_or(0, |run| run.start.min(to_i32(paragraph.text.encode_utf16().count())))
    });
    let mut unread: Vec<_> = marked.enumerate().filter(|(_, rest)| !rest.is_empty()).collect();
    while !unread.is_empty() {
        let query =
            |(nth, rest): &(usize, Range<i32>)| get_text_attributes(&keys[*nth], rest.start);
        let replies = session.query_each(&unread, query)?;
        for ((nth, rest), reply) in unread.iter_mut().zip(&replies) {
            let run = AttributeRun::parse(reply);
            let end = run.as_ref().map_or(rest.end, |run| run.end.clamp(rest.start + 1, rest.end));
            if run.is_some_and(|run| run.is_deleted) {
                let Paragraph { text, omitted, has_deletions, .. } = &mut paragraphs[*nth];
                *has_deletions = true;
                omitted.push(from_utf16_range(text, &(rest.start as usize..end as usize)));
                omitted.sort_by_key(|range| range.start);
            }
            rest.start = end;
        }
        unread.retain(|(_, rest)| !rest.is_empty());
    }
    Ok(paragraphs)
}

/// Takes the tracked deletions out of the text runs of `nodes`, which are paragraphs.
pub(super) fn omit_from_runs(walk: &mut Walk, nodes: &[usize]) -> Result<()> {
    let keys: Vec<_> = nodes.iter().map(|&index| walk.nodes[index].key().clone()).collect();
    for (&index, Paragraph { text, omitted, has_deletions, has_raised_digits }) in
        nodes.iter().zip(read_paragraphs(walk.session, &keys)?)
    {
        let outer = std::iter::successors(Some(index), |&inner| walk.nodes[inner].parent);
        for outer in outer.filter(|_| has_deletions).collect::<Vec<_>>() {
            let element = &mut walk.nodes[outer].element;
            if matches!(element.role, Role::Document | Role::Table) {
                element.traits |= Traits::OMITS_DELETIONS;
            }
        }
        if omitted.is_empty() && !has_raised_digits {
            continue;
        }
        for child in walk.nodes[index].children.clone() {
            let run = &mut walk.nodes[child];
            if let Some((_, range)) = parse_text_run(run.key()) {
                let parts = parts_outside(&text, range, &omitted);
                run.element.name = parts.into_iter().map(|(_, part)| part).collect();
                run.dropped = run.element.name.is_empty();
            }
        }
    }
    Ok(())
}

/// Notes what to leave out when the text of `keys` is assembled. Returns the comments on each.
pub(super) fn omit_from_text(session: &mut Session, keys: &[Key]) -> Result<Vec<Vec<Key>>> {
    let mut all = Omitted::default();
    let mut comments = Vec::new();
    for (key, Paragraph { text, omitted, has_deletions, has_raised_digits }) in
        keys.iter().zip(read_paragraphs(session, keys)?)
    {
        let mut own = Vec::new();
        if text.contains(MARK) {
            let children = session.query_one(Call::on(key, ACCESSIBLE, "GetChildren"))?.keys();
            let roles =
                session.query_each(&children, |key| Call::on(key, ACCESSIBLE, "GetRole"))?;
            let children = children.into_iter().zip(roles);
            own.extend(
                children.filter(|(_, role)| role.role() == Native::Comment).map(|(key, _)| key),
            );
        }
        all.objects.extend(own.iter().cloned());
        all.characters.insert(key.clone(), omitted);
        all.texts.extend(has_raised_digits.then(|| (key.clone(), text)));
        all.has_deletions |= has_deletions;
        comments.push(own);
    }
    *session.app.caches.get() = all;
    Ok(comments)
}

/// Like [`omit_from_text`]. Returns `keys`, each followed by the paragraphs of its comments. Those
/// are asides, and the controls around them are left out.
pub(super) fn with_comments(session: &mut Session, keys: &[Key]) -> Result<Vec<Key>> {
    let mut all = Vec::new();
    for (key, comments) in keys.iter().zip(omit_from_text(session, keys)?) {
        all.push(key.clone());
        let parts = shown_under(session, comments, |role| role != Native::ToggleButton)?;
        for (part, ..) in parts.into_iter().filter(|(.., role)| *role == Native::Paragraph) {
            session.app.caches.get::<Asides>().0.insert(part.clone());
            // A comment has a caret of its own, even while the keys go to the document.
            session.app.caches.get::<Omitted>().carets.insert(part.clone());
            all.push(part);
        }
    }
    Ok(all)
}
