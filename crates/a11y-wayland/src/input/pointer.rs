//! Pointer gestures. Each one first checks what is at its target point.

use std::time::Duration;

use a11y_core::backend::{Gesture, PointerTarget};
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Result};
use a11y_x11::keysyms::of_modifier;

use super::{InputSession, PressState, evdev_code};
use crate::compositor::Scene;
use crate::poll_until;

/// How long to wait for a raised window to reach the top, or for the pointer to arrive.
const SETTLE_TIMEOUT: Duration = Duration::from_millis(400);
const FRAME_INTERVAL: Duration = Duration::from_millis(16);
/// How many wheel notches may wait in the app's event queue.
const MAX_QUEUED_NOTCHES: usize = 20;
/// A relative move may be stopped by a pointer barrier or the edge of a display, so it is retried.
const MAX_MOVE_ATTEMPTS: usize = 3;

/// Returns the reason why a press would not reach the target window, if there is one.
fn find_obstacle(scene: &Scene, target: PointerTarget) -> Option<String> {
    let covers_target = |window: &&a11y_core::backend::NativeWindow| {
        !window.tooltip
            && if window.frame == window.client { window.content } else { window.frame }
                .contains(target.at)
    };
    let is_on_display = scene.displays.iter().any(|display| display.bounds.contains(target.at));
    match scene.shown().rfind(covers_target) {
        Some(top) if top.id != target.window => Some(format!("{top} is in the way")),
        Some(_) if is_on_display && scene.is_shell_there => {
            Some("a part of the desktop's shell is in the way".into())
        }
        Some(_) if is_on_display => None,
        _ => Some(format!("the window cannot be reached at {} on the screen", target.at)),
    }
}

impl InputSession<'_> {
    fn wait_until_reachable(&self, target: PointerTarget) -> Result<Scene> {
        let mut scene = Scene::default();
        poll_until(&self.deadline.within(SETTLE_TIMEOUT), || {
            scene = self.wayland.scene_with_positions(Some(target.at), self.deadline)?;
            Ok(find_obstacle(&scene, target).is_none())
        })?;
        find_obstacle(&scene, target)
            .map_or(Ok(scene), |reason| Err(Error::new(Code::Occluded, reason)))
    }

    /// Moves the pointer to `target`, and fails unless a press there would reach its window.
    fn move_to_target(&mut self, target: PointerTarget) -> Result<()> {
        self.move_to(target.at)?;
        self.wait_until_reachable(target)?;
        let (wayland, deadline) = (self.wayland, self.deadline);
        if wayland.with_compositor(deadline, |compositor| {
            compositor.is_pointer_blocked(target.window, deadline)
        })? {
            return Err(Error::new(
                Code::Occluded,
                "a notification, overlay or menu is in the way",
            )
            .with_hint("close it, move the window, or use keys"));
        }
        Ok(())
    }

    /// Moves the pointer. This ignores cancellation, because it is also used to move the pointer
    /// back.
    fn move_to(&mut self, to: Point<OnScreen>) -> Result<()> {
        let deadline = Deadline::after(super::APP_TIMEOUT);
        let mut scene = self.wayland.scene(&deadline)?;
        for _ in 0..MAX_MOVE_ATTEMPTS {
            self.devices.move_pointer(to, &scene)?;
            self.devices.sync()?;
            let has_arrived = || {
                scene = self.wayland.scene(&deadline)?;
                Ok(scene.pointer.is_none_or(|at| at.x.abs_diff(to.x).max(at.y.abs_diff(to.y)) <= 1))
            };
            if poll_until(&deadline.within(SETTLE_TIMEOUT), has_arrived)? {
                return Ok(());
            }
        }
        Err(Error::new(Code::Occluded, format!("the pointer did not reach {to} on the screen")))
    }

    /// Moves the pointer slightly and back. A jump only enters a widget, and tooltips and drops
    /// wait for motion inside it.
    fn nudge(&mut self, at: Point<OnScreen>) -> Result<()> {
        [Point::new(at.x + 2, at.y), at].into_iter().try_for_each(|at| {
            self.deadline.sleep(FRAME_INTERVAL);
            self.move_to(at)
        })
    }

    pub(super) fn point(mut self, target: PointerTarget, gesture: &Gesture) -> Result<()> {
        let original_position = self.wait_until_reachable(target)?.pointer;
        let drop_target = if let Gesture::Drag { to, .. } = gesture { Some(*to) } else { None };
        if let Some(drop_target) = drop_target {
            self.wait_until_reachable(drop_target)?;
        }
        self.deadline.check()?;
        let result = (drop_target.into_iter().chain([target]))
            .try_for_each(|target| self.move_to_target(target))
            .and_then(|()| self.perform(target, gesture));
        self.release()?;
        if *gesture != Gesture::Hover || result.is_err() {
            // A click handler may query the pointer's position in order to open a menu there.
            _ = self.wait_for_compositor().and_then(|()| self.wait_for_app());
            if let Some(original_position) = original_position {
                _ = self.move_to(original_position);
            }
        }
        result
    }

    /// GNOME Shell 50 moves the pointer in one thread and forwards events in another. A move can
    /// therefore overtake a release, which then lands outside the app and closes the menu that the
    /// press opened. A response from the compositor shows that it has finished the frame that it
    /// was drawing.
    fn wait_for_compositor(&self) -> Result<()> {
        let deadline = Deadline::after(super::APP_TIMEOUT);
        for _ in 0..2 {
            deadline.sleep(FRAME_INTERVAL);
            self.wayland.scene(&deadline)?;
        }
        Ok(())
    }

    fn perform(&mut self, target: PointerTarget, gesture: &Gesture) -> Result<()> {
        match gesture {
            Gesture::Hover => self.nudge(target.at),
            Gesture::Click(click) => {
                click
                    .modifiers
                    .iter()
                    .try_for_each(|&modifier| self.hold(of_modifier(modifier)))?;
                self.devices.sync()?;
                for _ in 0..click.count {
                    self.set_button(evdev_code(click.button), PressState::Pressed)?;
                    self.set_button(evdev_code(click.button), PressState::Released)?;
                }
                Ok(())
            }
            Gesture::Wheel(direction, notches) => (0..*notches).try_for_each(|sent| {
                if sent > 0 && sent % MAX_QUEUED_NOTCHES == 0 {
                    self.wait_for_app()
                        .and_then(|()| self.wait_until_reachable(target))
                        .map_err(Error::after_sending)?;
                }
                self.devices.scroll_notch(*direction)
            }),
            Gesture::Drag { to, button, duration } => {
                self.set_button(evdev_code(*button), PressState::Pressed)?;
                // Releasing halfway would drop the item on whatever is there, so return to the
                // start on failure.
                self.drag(target.at, to.at, *duration)
                    .inspect_err(|_| _ = self.move_to(target.at))
                    .map_err(Error::after_sending)
            }
        }
    }

    fn set_button(&mut self, code: u16, state: PressState) -> Result<()> {
        self.button = (state == PressState::Pressed).then_some(code);
        self.devices.button(code, state)
    }

    fn drag(
        &mut self,
        from: Point<OnScreen>,
        to: Point<OnScreen>,
        duration: Duration,
    ) -> Result<()> {
        let steps = duration.div_duration_f64(2 * FRAME_INTERVAL).max(8.0) as i32;
        let interpolate = |from: i32, to: i32, step: i32| {
            from + (f64::from(to - from) * f64::from(step) / f64::from(steps)) as i32
        };
        for step in 1..=steps {
            self.wait_for_app()?;
            self.deadline.sleep(FRAME_INTERVAL);
            self.deadline.check()?;
            self.move_to(Point::new(
                interpolate(from.x, to.x, step),
                interpolate(from.y, to.y, step),
            ))?;
        }
        // The two apps must agree on the drop before the button is released.
        self.nudge(to)?;
        self.deadline.sleep(4 * FRAME_INTERVAL);
        self.wait_for_app()
    }
}
