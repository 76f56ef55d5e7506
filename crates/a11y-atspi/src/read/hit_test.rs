//! Finds the objects at a point.

use a11y_core::{Element, Handle, InWindow, Point, Result};

use crate::protocol::call::Call;
use crate::protocol::constants::COMPONENT;
use crate::session::context::Session;

const MAX_HIT_DEPTH: usize = 64;

pub(crate) fn at_point(
    session: &mut Session,
    window: &Element,
    point: Point<InWindow>,
) -> Result<Vec<Handle>> {
    let point = session.quirks.point(window, point.x, point.y);
    let mut keys = vec![window.handle.key.clone()];
    // Some toolkits return the innermost object, and others descend one level for each call.
    while let Some(ancestor) = keys.last().filter(|_| keys.len() < MAX_HIT_DEPTH) {
        let call = Call::on(ancestor, COMPONENT, "GetAccessibleAtPoint").with(point.clone());
        match session.query_one(call)?.key().filter(|inner| !keys.contains(inner)) {
            Some(inner) => keys.push(inner),
            None => break,
        }
    }
    Ok(keys.into_iter().skip(1).map(|key| session.handle(key)).collect())
}
