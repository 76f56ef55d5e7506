//! Lists the paragraphs that a Writer document has in view.

use a11y_core::Result;
use atspi::Role as Native;

use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, PARENT, SCREEN, TEXT};
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::Session;

const MAX_NESTING: usize = 20;

/// The visible paragraphs in reading order, with their heights. They are laid out and safe to read.
pub(super) fn visible_paragraphs(session: &mut Session, document: &Key) -> Result<Vec<(Key, i32)>> {
    let mut parts = vec![(document.clone(), false)];
    for _ in 0..MAX_NESTING {
        let holders: Vec<_> =
            parts.iter().filter(|part| !part.1).map(|part| part.0.clone()).collect();
        let lists: Vec<_> = session
            .query_each(&holders, |key| Call::on(key, ACCESSIBLE, "GetChildren"))?
            .iter()
            .map(Reply::keys)
            .collect();
        let mut roles = session
            .query_each(&lists.concat(), |key| Call::on(key, ACCESSIBLE, "GetRole"))?
            .into_iter();
        let mut lists = lists.into_iter();
        let mut classify =
            |key| Some((key, matches!(roles.next()?.role(), Native::Paragraph | Native::Heading)));
        let open = |part: (Key, bool)| {
            if part.1 {
                vec![part]
            } else {
                lists.next().into_iter().flatten().filter_map(&mut classify).collect()
            }
        };
        parts = parts.into_iter().flat_map(open).collect();
        if parts.iter().all(|part| part.1) {
            break;
        }
    }
    let keys: Vec<_> = parts.into_iter().map(|part| part.0).collect();
    let extents = session.query_each(&keys, |key| {
        Call::on(key, COMPONENT, "GetExtents").with(Arguments::Unsigned(SCREEN))
    })?;
    let height = |reply: &Reply| {
        reply
            .get()
            .filter(|&(_, _, width, height): &(i32, i32, i32, i32)| width > 1 && height > 2)
            .map(|bounds| bounds.3)
    };
    let (keys, heights): (Vec<_>, Vec<_>) = keys
        .into_iter()
        .zip(&extents)
        .filter_map(|(key, reply)| Some((key, height(reply)?)))
        .unzip();
    // A hit test on a paragraph forces its layout, which would otherwise wait for the next paint.
    session.query_each(&keys, |key| {
        Call::on(key, TEXT, "GetOffsetAtPoint").with(Arguments::Point(1, 1, PARENT))
    })?;
    Ok(keys.into_iter().zip(heights).collect())
}
