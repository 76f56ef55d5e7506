//! Writer. A document's children are the paragraphs in view, but each paragraph leads to the next.

use std::collections::VecDeque;
use std::time::Duration;

use a11y_core::text::characters;
use a11y_core::{Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};

use crate::call::{ACCESSIBLE, Arguments, Call, HYPERLINK, HYPERTEXT, Key, int};
use crate::hypertext::{add_run, parse_run};
use crate::link::Session;
use crate::walk::Walk;

const FLOWS_TO: u32 = 10;
const FLOWS_FROM: u32 = 11;
/// A paragraph that is not in view lasts 15 s from when it was last named.
const LONGEST_WALK: Duration = Duration::from_secs(6);

fn relations(key: &Key) -> Call {
    Call::on(key, ACCESSIBLE, "GetRelationSet")
}

/// Headers, notes and frames are texts of their own.
fn is_body(role: Native) -> bool {
    matches!(
        role,
        Native::Paragraph | Native::Heading | Native::Table | Native::TableCell | Native::Section
    )
}

fn first_paragraph(session: &mut Session, mut key: Key) -> Result<Option<Key>> {
    for _ in 0..20 {
        let children = session.ask_one(Call::on(&key, ACCESSIBLE, "GetChildren"))?.keys();
        let calls: Vec<_> =
            children.iter().map(|child| Call::on(child, ACCESSIBLE, "GetRole")).collect();
        let roles = session.ask_all(&calls)?;
        let roles = roles
            .iter()
            .map(|reply| reply.get::<u32>().and_then(|role| Native::try_from(role).ok()));
        match children.into_iter().zip(roles).find(|(_, role)| role.is_some_and(is_body)) {
            Some((child, Some(Native::Paragraph | Native::Heading))) => return Ok(Some(child)),
            Some((child, _)) => key = child,
            None => break,
        }
    }
    Ok(None)
}

/// Every paragraph of the body in order, and whether there was no time to reach them all.
pub(crate) fn paragraphs(session: &mut Session, document: &Key) -> Result<(Vec<Key>, bool)> {
    let Some(start) = first_paragraph(session, document.clone())? else {
        return Ok((Vec::new(), true));
    };
    let (until, mut all) = (session.deadline.within(LONGEST_WALK), VecDeque::from([start.clone()]));
    // Backwards first, so that what is read always starts at the beginning.
    for (way, add) in
        [(FLOWS_FROM, VecDeque::push_front as fn(&mut _, _)), (FLOWS_TO, VecDeque::push_back)]
    {
        let mut key = start.clone();
        while let Some(next) = session.ask_one(relations(&key))?.related(way) {
            if until.is_over() {
                return Ok((all.into(), true));
            }
            key = next.clone();
            add(&mut all, next);
        }
    }
    Ok((all.into(), false))
}

pub(super) fn refine(walk: &mut Walk, texts: &[usize]) -> Result<()> {
    let documents =
        (0..walk.nodes.len()).filter(|&at| walk.nodes[at].native() == Native::DocumentText);
    for document in documents.collect::<Vec<_>>() {
        let handle = walk.nodes[document].element.handle.clone();
        let is_inside = |&at: &usize| walk.above(at).any(|outer| outer.element.handle == handle);
        let inside: Vec<_> = texts.iter().copied().filter(is_inside).collect();
        let calls: Vec<_> = inside.iter().map(|&at| relations(walk.nodes[at].key())).collect();
        let replies = walk.session.ask_all(&calls)?;
        let mut neighbours = replies
            .iter()
            .flat_map(|reply| [FLOWS_FROM, FLOWS_TO].map(|way| reply.related(way)))
            .flatten();
        let is_whole = neighbours.all(|key| inside.iter().any(|&at| *walk.nodes[at].key() == key));
        let has_focus = inside.iter().any(|&at| walk.nodes[at].has(State::Focused));
        let element = &mut walk.nodes[document].element;
        element.unread = (!is_whole).then_some(Unread::OutOfView);
        element.traits |= Traits::TEXT;
        element.states.set(States::FOCUSED, has_focus);
        add_links(walk, &inside)?;
    }
    Ok(())
}

/// A link is no child of its paragraph, only a range of it.
fn add_links(walk: &mut Walk, paragraphs: &[usize]) -> Result<()> {
    let calls: Vec<_> = paragraphs
        .iter()
        .map(|&at| Call::on(walk.nodes[at].key(), HYPERTEXT, "GetNLinks"))
        .collect();
    for (&at, count) in paragraphs.iter().zip(walk.session.ask_all(&calls)?) {
        let key = walk.nodes[at].key().clone();
        for nth in 0..count.get::<i32>().unwrap_or(0).min(100) {
            let Some(link) = walk
                .session
                .ask_one(Call::on(&key, HYPERTEXT, "GetLink").with(Arguments::Index(nth)))?
                .key()
            else {
                continue;
            };
            let ends = walk
                .session
                .ask(["StartIndex", "EndIndex"].map(|end| Call::get(&link, HYPERLINK, end)))?;
            if let [Some(start), Some(end)] = ends.map(|end| end.count()) {
                split_run(walk, at, start, end);
            }
        }
    }
    Ok(())
}

fn split_run(walk: &mut Walk, paragraph: usize, start: usize, end: usize) {
    let holding = |(nth, &child): (usize, &usize)| {
        let (_, run) = parse_run(walk.nodes[child].key())?;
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
    let (text, after) =
        (walk.nodes[child].element.name.clone(), walk.nodes[paragraph].children.split_off(nth));
    for (part, role) in
        [(run.start..start, Role::Text), (start..end, Role::Link), (end..run.end, Role::Text)]
    {
        let own = characters(&text, part.start - run.start..part.end - run.start);
        if let Some(added) =
            (!own.is_empty()).then(|| add_run(walk, paragraph, part.start, own)).flatten()
        {
            walk.nodes[added].element.role = role;
        }
    }
    walk.nodes[paragraph].children.extend(&after[1..]);
}

/// The object that knows where such a link leads.
pub(crate) fn link_of(session: &mut Session, run: &str) -> Result<Option<Key>> {
    let Some((paragraph, range)) = parse_run(run) else { return Ok(None) };
    let nth =
        Call::on(&paragraph, HYPERTEXT, "GetLinkIndex").with(Arguments::Index(int(range.start)));
    let Some(nth) = session.ask_one(nth)?.get::<i32>().filter(|&nth| nth >= 0) else {
        return Ok(None);
    };
    Ok(session
        .ask_one(Call::on(&paragraph, HYPERTEXT, "GetLink").with(Arguments::Index(nth)))?
        .key())
}
