//! Corrects the bounds of Chromium's windows on Wayland.

use a11y_core::{Rect, Result};

use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::reply::parse_bounds;
use crate::session::context::Walk;

/// Removes the shadow from the bounds of each window. Not every compositor reports the shadow's
/// size, so it is inferred from the view that fills the rest, which lies inside a few wrappers as
/// large as the window.
pub(super) fn trim_shadows(walk: &mut Walk) -> Result<()> {
    const WRAPPERS: usize = 4;
    let quirks = walk.session.quirks;
    for index in 0..walk.nodes.len() {
        let mut wrappers = vec![walk.nodes[index].key().clone()];
        let window = &mut walk.nodes[index].element;
        let Some(whole) = window.bounds.filter(|_| !window.name.is_empty()) else { continue };
        for _ in 0..WRAPPERS {
            let children = walk
                .session
                .query_each(&wrappers, |key| Call::on(key, ACCESSIBLE, "GetChildren"))?;
            let keys: Vec<_> = children.iter().flat_map(|reply| reply.keys()).take(20).collect();
            let replies = walk.session.query_each(&keys, |key| quirks.extents(key))?;
            let sizes: Vec<_> = replies.iter().map(|reply| parse_bounds(window, reply)).collect();
            let fills = |part: &Rect<_>| {
                let side = part.x - whole.x;
                let above = part.y - whole.y;
                let below = whole.bottom() - part.bottom();
                side > 0
                    && side == whole.right() - part.right()
                    && above <= side
                    && below <= 2 * side
            };
            if let Some(inner) = sizes.iter().flatten().copied().find(fills) {
                window.bounds = Some(inner);
                break;
            }
            wrappers = keys
                .into_iter()
                .zip(sizes)
                .filter(|(_, size)| *size == Some(whole))
                .map(|(key, _)| key)
                .collect();
        }
    }
    Ok(())
}
