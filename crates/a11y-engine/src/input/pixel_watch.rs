//! Watching pixels, where the tree cannot show what an action did.
//!
//! They may be changing for any reason, so they never make a verdict better than `sent`.

use std::time::Duration;

use a11y_core::backend::Audience;
use a11y_core::{Element, InWindow, Rect, States, Unread};
use a11y_vision::difference;

use crate::Call;
use crate::capture::exports::{Camera, Shot};
use crate::input::operation::Operation;
use crate::query::geometry::Placement;

/// For an app that has taken the input to draw.
const TO_DRAW: Duration = Duration::from_millis(150);
const POLL: Duration = Duration::from_millis(15);
const MAX_WATCHED: usize = 20;

pub(crate) struct PixelWatch {
    camera: Camera,
    before: Shot,
    units: Placement,
}

fn is_mute(element: &Element) -> bool {
    matches!(element.unread, Some(Unread::NoTree | Unread::Painted))
        && !element.is(States::OFFSCREEN)
}

impl Operation<'_> {
    /// Notes how the canvases in the target's window look before anything is sent. With a point on
    /// anything but a control, the whole window counts as one.
    pub(crate) fn watch_pixels(&mut self) {
        if self.canvas.is_none() {
            self.canvas = self.canvas_now();
        }
    }

    fn canvas_now(&mut self) -> Option<PixelWatch> {
        let (call, tree, role) = (&self.call, &self.snapshot.view.tree, self.element().role);
        let root = tree.root_of(self.target);
        let watched: Vec<_> = match self.pin.is_some() && !(role.is_control() || role.is_item()) {
            true => vec![root],
            false => {
                tree.subtree(root).filter(|&id| is_mute(&tree[id])).take(MAX_WATCHED).collect()
            }
        };
        watched.first().filter(|_| call.engine.backends.capture.is_unobtrusive(&call.deadline))?;
        let stack = call.stack().ok()?;
        let window = stack.find(self.snapshot.window_of(root).native.as_ref()?.id)?;
        let placed: Vec<_> = watched
            .into_iter()
            .filter_map(|id| call.place(&mut self.snapshot, id, &stack.0).ok())
            .collect();
        let area = placed
            .iter()
            .map(|placed| placed.on_screen())
            .reduce(Rect::union)?
            .intersection(window.content)?;
        // The pixels of what is covered can take a good part of a second.
        if !stack.layers(Some(window), area).all(|layer| stack.belongs_to(layer, window)) {
            return None;
        }
        let mut camera = call.camera(Audience::Model).ok()?;
        let before = camera.shoot(&stack, Some(window), area, &call.deadline).ok()?;
        Some(PixelWatch { camera, before, units: placed.first()?.placement })
    }
}

impl PixelWatch {
    /// The region that differs from before, if any does. None if that cannot be seen.
    pub(crate) fn repainted(mut self, call: &Call) -> Option<Option<Rect<InWindow>>> {
        let until = call.deadline.within(TO_DRAW);
        loop {
            let now = self.camera.again(&self.before, &call.deadline).ok()??;
            if let Some(Rect { x, y, width, height, .. }) =
                difference(&self.before.pixels, &now.pixels, 0)
            {
                let changed = Rect::new(now.area.x + x, now.area.y + y, width, height);
                return Some(Some(self.units.back().rect(changed)));
            }
            if until.is_expired() {
                return Some(None);
            }
            until.sleep(POLL);
        }
    }
}
