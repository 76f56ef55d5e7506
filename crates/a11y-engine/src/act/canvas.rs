//! Watching the pixels of a window, where the tree cannot show what the pointer did.
//!
//! They may be changing for any reason, so they never make a verdict better than `sent`.

use std::time::Duration;

use a11y_core::backend::Audience;
use a11y_core::{Element, Fields, InWindow, Rect, Result, Unread};
use a11y_vision::difference;

use super::Act;
use crate::Call;
use crate::placement::{Placement, fit};
use crate::sight::{Camera, Shot};

/// For an app that has taken the input to draw.
const TO_DRAW: Duration = Duration::from_millis(150);
const POLL: Duration = Duration::from_millis(15);

pub(super) struct Canvas {
    camera: Camera,
    before: Shot,
    units: Placement,
}

impl Act<'_> {
    /// Notes how the window looks before a gesture, unless the target can speak for itself.
    pub(super) fn watch_pixels(&mut self) {
        let Element { role, unread, .. } = *self.element();
        let is_mute = self.pin.is_some() && !(role.is_control() || role.is_item());
        if self.canvas.is_none()
            && (is_mute || matches!(unread, Some(Unread::NoTree | Unread::Painted)))
        {
            self.canvas = self.canvas_now().ok().flatten();
        }
    }

    fn canvas_now(&mut self) -> Result<Option<Canvas>> {
        let (call, root) = (&self.call, self.look.view.tree.root_of(self.target));
        self.look.view.tree.load([root], Fields::BOUNDS, call)?;
        let (stack, mut camera) = (call.stack()?, call.camera(Audience::Model)?);
        let units = |window| Some((window, fit(self.look.view.tree[root].bounds?, window)?));
        let Some((window, units)) =
            stack.find(call.native_of(&self.look, root)?.id).and_then(units)
        else {
            return Ok(None);
        };
        let before = camera.shoot(&stack, Some(window), window.content, &call.deadline)?;
        Ok(Some(Canvas { camera, before, units }))
    }
}

impl Canvas {
    /// The region that differs from before, if any does. None if that cannot be seen.
    pub(super) fn repainted(mut self, call: &Call) -> Option<Option<Rect<InWindow>>> {
        let until = call.deadline.within(TO_DRAW);
        loop {
            let now = self.camera.again(&self.before, &call.deadline).ok()??;
            if let Some(Rect { x, y, width, height, .. }) =
                difference(&self.before.pixels, &now.pixels, 0)
            {
                let changed = Rect::new(now.area.x + x, now.area.y + y, width, height);
                return Some(Some(self.units.back().rect(changed)));
            }
            if until.is_over() {
                return Some(None);
            }
            until.pause(POLL);
        }
    }
}
