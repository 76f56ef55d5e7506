//! Corrects the bounds of GTK 3 windows on Wayland.

use a11y_core::Result;

use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::reply::parse_bounds;
use crate::session::context::Walk;

/// Removes the shadow from the bounds of windows that draw their own title bar. Not every
/// compositor reports the shadow's size, so it is inferred from the title bar and the window's one
/// other child, which together fill the rest.
pub(super) fn trim_shadows(walk: &mut Walk) -> Result<()> {
    for index in 0..walk.nodes.len() {
        let keys = walk
            .session
            .query_one(Call::on(walk.nodes[index].key(), ACCESSIBLE, "GetChildren"))?
            .keys();
        let quirks = walk.session.quirks;
        let window = &mut walk.nodes[index].element;
        let replies = walk.session.query_each(keys.iter().take(2), |key| quirks.extents(key))?;
        let parts: Vec<_> =
            replies.iter().filter_map(|reply| parse_bounds(window, reply)).collect();
        if let (&[bar, rest], Some(whole)) = (&parts[..], &mut window.bounds) {
            let border = rest.x - bar.x;
            if bar.x > whole.x
                && bar.x - whole.x == whole.right() - bar.right()
                && rest.y == bar.bottom() + border
            {
                *whole =
                    a11y_core::Rect::new(bar.x, bar.y, bar.width, rest.bottom() + border - bar.y);
            }
        }
    }
    Ok(())
}
