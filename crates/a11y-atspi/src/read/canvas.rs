//! Marks canvases. A canvas gets a line in the outline so that the caller knows to take a
//! screenshot of it.

use a11y_core::text::truncate;
use a11y_core::{Element, Fields, Result, Role, States, Unread};
use atspi::Role as Native;

use crate::model::node::Node;
use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::session::context::Walk;

/// A canvas with a shorter side than this, in pixels, is an icon or a colour swatch.
const MIN_CANVAS_SIZE: i32 = 60;

pub(super) fn has_canvas_role(node: &Node) -> bool {
    matches!(node.native_role(), Native::Canvas | Native::DrawingArea)
}

pub(crate) fn mark(walk: &mut Walk, is_drawn: impl Fn(&Node) -> bool) -> Result<()> {
    let is_canvas = |&index: &usize| {
        let node = &walk.nodes[index];
        let element = &walk.nodes[index].element;
        is_drawn(node)
            && node.children.is_empty()
            && element.unread.is_none()
            && !element.is(States::HIDDEN)
    };
    let canvases: Vec<_> = (0..walk.nodes.len()).filter(is_canvas).collect();
    walk.measure(canvases.iter().copied())?;
    let is_large = |&index: &usize| {
        let bounds = walk.nodes[index].element.bounds;
        bounds.is_some_and(|bounds| bounds.width.min(bounds.height) >= MIN_CANVAS_SIZE)
    };
    let canvases: Vec<_> = canvases.into_iter().filter(is_large).collect();
    let query = |&index: &usize| Call::get(walk.nodes[index].key(), ACCESSIBLE, "Description");
    for (&index, reply) in canvases.iter().zip(walk.session.query_each(&canvases, query)?) {
        let element = &mut walk.nodes[index].element;
        element.role = Role::Img;
        element.unread = Some(Unread::Canvas);
        // An app that draws its own content may describe it in the canvas's description.
        let words = reply.property::<String>().filter(|words| !words.is_empty());
        element.value = words.map(|words| truncate(&words, Element::MAX_VALUE_CHARS).to_owned());
        element.loaded |= Fields::VALUE;
    }
    Ok(())
}
