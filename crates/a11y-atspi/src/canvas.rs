//! Canvases, which get a line so that a caller knows to look at their pixels.

use a11y_core::{Result, Role, States, Unread};
use atspi::Role as Native;

use crate::walk::Walk;

/// A smaller one is an icon or a swatch.
const SMALLEST: i32 = 60;

pub(crate) fn mark(walk: &mut Walk) -> Result<()> {
    let is_canvas = |&at: &usize| {
        let (node, element) = (&walk.nodes[at], &walk.nodes[at].element);
        // GTK 4 has no role for one, and names a widget after its class.
        let is_drawn = matches!(node.native(), Native::Canvas | Native::DrawingArea)
            || matches!(&*element.name, "GtkDrawingArea" | "GtkGLArea");
        is_drawn
            && node.children.is_empty()
            && element.unread.is_none()
            && !element.is(States::HIDDEN)
    };
    let canvases: Vec<_> = (0..walk.nodes.len()).filter(is_canvas).collect();
    walk.measure(canvases.iter().copied())?;
    for at in canvases {
        let element = &mut walk.nodes[at].element;
        if element.bounds.is_some_and(|bounds| bounds.width.min(bounds.height) >= SMALLEST) {
            (element.role, element.unread) = (Role::Img, Some(Unread::Painted));
        }
    }
    Ok(())
}
