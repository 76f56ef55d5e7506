//! Watches pixels where the tree cannot show what an action did.
//!
//! Pixels may change for any reason, so they never make a verdict better than `sent`.

use a11y_core::backend::Audience;
use a11y_core::{InWindow, NodeId, Rect, States, Unread};
use a11y_vision::difference;

use crate::query::geometry::{Position, position_among};
use crate::runtime::call::Call;
use crate::screen::camera::{Camera, Shot};
use crate::screen::placement::Placement;
use crate::screen::stack::window_stack;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::timing::{REPAINT_POLL, REPAINT_TIMEOUT};

const MAX_WATCHED: usize = 20;

pub(crate) struct PixelWatch {
    camera: Camera,
    before: Shot,
    units: Placement,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repaint {
    In(Rect<InWindow>),
    Nowhere,
}

/// The visible parts of a window that the app draws without describing them.
pub(crate) fn canvases_in(window: Node) -> Vec<NodeId> {
    let is_canvas = |node: &Node| {
        matches!(node.unread, Some(Unread::NoTree | Unread::Canvas)) && !node.is(States::OFFSCREEN)
    };
    window.subtree().filter(is_canvas).take(MAX_WATCHED).map(Node::index).collect()
}

impl PixelWatch {
    /// Takes a picture of these elements, which are all in one window. None if that cannot be done quickly and unnoticed.
    pub(crate) fn start(
        reader: &Reader,
        snapshot: &mut Snapshot,
        watched: &[NodeId],
    ) -> Option<Self> {
        let call = &reader.call;
        let native = snapshot.node(*watched.first()?).window().native_id()?;
        if !call.backends.capture.is_unobtrusive(&call.deadline) {
            return None;
        }
        let stack = window_stack(call).ok()?;
        let window = stack.find(native)?;
        let positions: Vec<_> = watched
            .iter()
            .filter_map(|&id| position_among(reader, snapshot, id, &stack.0).ok())
            .collect();
        let area = positions
            .iter()
            .map(Position::on_screen)
            .reduce(Rect::union)?
            .intersection(window.content)?;
        // Capturing a covered window can take a good part of a second.
        if !stack.layers(Some(window), area).all(|layer| stack.belongs_to(layer, window)) {
            return None;
        }
        let mut camera = Camera::new(call, Audience::Model).ok()?;
        let before = camera.shoot(&stack, Some(window), area, &call.deadline).ok()?;
        Some(Self { camera, before, units: positions.first()?.placement })
    }

    /// None if the pixels can no longer be compared.
    pub(crate) fn finish(mut self, call: &Call) -> Option<Repaint> {
        let until = call.within(REPAINT_TIMEOUT);
        loop {
            let now = self.camera.retake(&self.before, &call.deadline).ok()??;
            if let Some(Rect { x, y, width, height, .. }) =
                difference(&self.before.pixels, &now.pixels, 0)
            {
                return Some(Repaint::In(self.units.inverse().rect(Rect::new(
                    now.area.x + x,
                    now.area.y + y,
                    width,
                    height,
                ))));
            }
            if until.is_expired() {
                return Some(Repaint::Nowhere);
            }
            until.sleep(REPAINT_POLL);
        }
    }
}
