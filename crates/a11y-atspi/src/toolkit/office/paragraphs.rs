//! Lists the paragraphs that a document has in view.

use a11y_core::Result;
use atspi::Role as Native;

use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, PARENT, SCREEN, TEXT};
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::Session;

const MAX_NESTING: usize = 20;

/// An object in a document.
pub(super) struct Part {
    pub(super) key: Key,
    role: Native,
    /// Whether it is outside the running text, as a page footer is.
    pub(super) is_aside: bool,
    pub(super) height: i32,
}

pub(super) fn is_paragraph(role: Native) -> bool {
    matches!(role, Native::Paragraph | Native::Heading)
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
        height: 0,
    }];
    for _ in 0..MAX_NESTING {
        parts = open_containers(session, parts)?;
        if parts.iter().all(|part| is_paragraph(part.role)) {
            break;
        }
    }
    let extents = session.query_each(&parts, |part| {
        Call::on(&part.key, COMPONENT, "GetExtents").with(Arguments::Unsigned(SCREEN))
    })?;
    let measured = |(part, reply): (Part, &Reply)| {
        let (_, _, width, height): (i32, i32, i32, i32) = reply.get()?;
        (width > 1 && height > 2).then_some(Part { height, ..part })
    };
    let parts: Vec<_> = parts.into_iter().zip(&extents).filter_map(measured).collect();
    // A hit test on a paragraph forces its layout, which would otherwise wait for the next paint.
    session.query_each(&parts, |part| {
        Call::on(&part.key, TEXT, "GetOffsetAtPoint").with(Arguments::Point(1, 1, PARENT))
    })?;
    Ok(parts)
}
