//! Lists the paragraphs that a document has in view.

use a11y_core::{Branch, Result};
use atspi::Role as Native;

use crate::protocol::call::{Arguments, Call, get_text};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, PARENT, SCREEN, TEXT};
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::Session;

/// How many pixels a caret may be from where it belongs.
const CARET_TOLERANCE: u32 = 3;

/// An object in a document.
pub(super) struct Part {
    pub(super) key: Key,
    role: Native,
    /// Whether it is outside the running text, as a page footer is.
    pub(super) is_aside: bool,
    is_in_cell: bool,
    left: i32,
    width: i32,
    pub(super) height: i32,
}

pub(super) fn is_paragraph(role: Native) -> bool {
    matches!(role, Native::Paragraph | Native::Heading)
}

/// The first of `paragraphs` that has the caret.
pub(super) fn caret_holder<'k>(
    session: &mut Session,
    paragraphs: impl Iterator<Item = &'k Key> + Clone,
) -> Result<Option<Key>> {
    let carets =
        session.query_each(paragraphs.clone(), |key| Call::get(key, TEXT, "CaretOffset"))?;
    Ok(paragraphs
        .zip(carets)
        .find(|(_, caret)| caret.count().is_some())
        .map(|(key, _)| key.clone()))
}

pub(super) fn text_of(session: &mut Session, paragraph: &Key) -> Result<String> {
    Ok(session.query_one(get_text(paragraph, 0, -1))?.get().unwrap_or_default())
}

/// A panel is a frame or a shape, which floats beside the text.
pub(super) fn is_aside(role: Native) -> bool {
    matches!(role, Native::Header | Native::Footer | Native::Footnote | Native::Panel)
}

/// Replaces each part that is no paragraph with its children.
fn open_containers(session: &mut Session, parts: Vec<Part>) -> Result<Vec<Part>> {
    let containers = parts.iter().filter(|part| !is_paragraph(part.role));
    let lists =
        session.query_each(containers, |part| Call::on(&part.key, ACCESSIBLE, "GetChildren"))?;
    let lists: Vec<_> = lists.iter().map(Reply::keys).collect();
    let roles = session.query_each(&lists.concat(), |key| Call::on(key, ACCESSIBLE, "GetRole"))?;
    let (mut lists, mut roles) = (lists.into_iter(), roles.iter().map(Reply::role));
    let mut opened = Vec::new();
    for part in parts {
        if is_paragraph(part.role) {
            opened.push(part);
            continue;
        }
        let children = lists.next().into_iter().flatten().zip(roles.by_ref());
        opened.extend(children.map(|(key, role)| Part {
            key,
            role,
            is_aside: part.is_aside || is_aside(role),
            is_in_cell: part.role == Native::TableCell,
            left: 0,
            width: 0,
            height: 0,
        }));
    }
    Ok(opened)
}

/// The visible paragraphs in reading order. They are laid out and safe to read.
pub(super) fn visible_paragraphs(session: &mut Session, document: &Key) -> Result<Vec<Part>> {
    let mut parts = vec![Part {
        key: document.clone(),
        role: Native::DocumentText,
        is_aside: false,
        is_in_cell: false,
        left: 0,
        width: 0,
        height: 0,
    }];
    for _ in 0..Branch::MAX_DEPTH {
        parts = open_containers(session, parts)?;
        if parts.iter().all(|part| is_paragraph(part.role)) {
            break;
        }
    }
    let extents = session.query_each(&parts, |part| {
        Call::on(&part.key, COMPONENT, "GetExtents").with(Arguments::Unsigned(SCREEN))
    })?;
    let measured = |(part, reply): (Part, &Reply)| {
        let (left, _, width, height): (i32, i32, i32, i32) = reply.get()?;
        (width > 1 && height > 2).then_some(Part { left, width, height, ..part })
    };
    let parts: Vec<_> = parts.into_iter().zip(&extents).filter_map(measured).collect();
    // A hit test on a paragraph forces its layout, which would otherwise wait for the next paint.
    session.query_each(&parts, |part| {
        Call::on(&part.key, TEXT, "GetOffsetAtPoint").with(Arguments::Point(1, 1, PARENT))
    })?;
    Ok(parts)
}

/// The paragraphs in cells that read as empty although they have text. Writer makes objects for all
/// that a table has on a page, and those that start out of view may stay empty when they come into
/// it. Their end is then not where an empty line has it: at the left, in the middle or at the right.
pub(super) fn blanked_paragraphs(session: &mut Session, parts: &[Part]) -> Result<Vec<Key>> {
    let parts: Vec<_> = parts.iter().filter(|part| part.is_in_cell).collect();
    let counts = session.query_each(&parts, |part| Call::get(&part.key, TEXT, "CharacterCount"))?;
    let empty = parts.iter().zip(counts).filter(|(_, count)| count.count() == Some(0));
    let empty: Vec<_> = empty.map(|(&part, _)| part).collect();
    let mut suspects: Vec<_> = empty.iter().zip(indents(session, &empty)?).collect();
    let mut keep_misplaced = |padding: i32| {
        suspects.retain(|(part, end)| {
            let places = [padding, part.width / 2, part.width - padding];
            end.is_some_and(|end| places.iter().all(|place| end.abs_diff(*place) > CARET_TOLERANCE))
        });
        !suspects.is_empty()
    };
    // The bounds may include the cell's padding, which the line that starts furthest left shows.
    if keep_misplaced(0) {
        let starts = parts.iter().zip(indents(session, &parts)?);
        let paddings = starts
            .filter_map(|(part, start)| start.filter(|start| (0..part.height / 2).contains(start)));
        keep_misplaced(paddings.min().unwrap_or(0));
    }
    Ok(suspects.into_iter().map(|(part, _)| part.key.clone()).collect())
}

/// How far each paragraph's first character is from its left edge.
fn indents(session: &mut Session, parts: &[&Part]) -> Result<Vec<Option<i32>>> {
    let firsts = session.query_each(parts, |part| {
        Call::on(&part.key, TEXT, "GetCharacterExtents").with(Arguments::Granular(0, SCREEN))
    })?;
    let indent = |(part, reply): (&&Part, Reply)| {
        reply.get().map(|(x, ..): (i32, i32, i32, i32)| x.saturating_sub(part.left))
    };
    Ok(parts.iter().zip(firsts).map(indent).collect())
}
