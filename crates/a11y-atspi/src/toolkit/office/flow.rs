//! Follows Writer's text from one page to the next. A paragraph or a table has one object for each
//! page that it is on, and only the order of the paragraphs connects those.

use a11y_core::Result;

use crate::protocol::call::{Arguments, Call, to_i32};
use crate::protocol::constants::{ACCESSIBLE, TEXT};
use crate::protocol::key::Key;
use crate::session::context::Session;

/// No paragraph or table is followed over more pages than this.
pub(super) const MAX_PARTS: usize = 500;

/// Each has the number of its relation.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    Forward = 10,
    Back = 11,
}

/// The next or the previous paragraph, or part of one. It may be out of view.
pub(super) fn neighbour(session: &mut Session, part: &Key, way: Way) -> Result<Option<Key>> {
    Ok(session.query_one(Call::on(part, ACCESSIBLE, "GetRelationSet"))?.relation_target(way as u32))
}

/// The part of the same paragraph that lies beyond a page break. This moves the caret to that end of
/// `part`, since both parts report a caret that is between them.
pub(super) fn adjoining_part(session: &mut Session, part: &Key, way: Way) -> Result<Option<Key>> {
    let end = match way {
        Way::Forward => session.query_one(Call::get(part, TEXT, "CharacterCount"))?.count(),
        Way::Back => None,
    };
    let offset = Arguments::Index(to_i32(end.unwrap_or(0)));
    _ = session.command(Call::on(part, TEXT, "SetCaretOffset").with(offset))?;
    let Some(other) = neighbour(session, part, way)? else { return Ok(None) };
    Ok(session.query_one(Call::get(&other, TEXT, "CaretOffset"))?.count().map(|_| other))
}
