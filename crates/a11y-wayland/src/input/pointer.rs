//! Pointer gestures. Each one first checks what is at its target point.

use std::time::Duration;

use a11y_core::backend::{Gesture, PointerTarget};
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Result};
use a11y_x11::keysyms::of_modifier;

use super::{Hands, PressState, code_of};
use crate::compositor::Scene;
use crate::until;

/// How long to wait for a raised window to reach the top, or for the pointer to arrive.
const SETTLING: Duration = Duration::from_millis(400);
const FRAME: Duration = Duration::from_millis(16);
/// How many wheel notches may wait in the app's event queue.
const NOTCHES_AHEAD: usize = 20;
/// A relative move may be stopped by a pointer barrier or the edge of a display, so it is retried.
const MOVES: usize = 3;

/// Returns the reason why a press would not reach the target window, if there is one.
fn obstacle(scene: &Scene, aim: PointerTarget) -> Option<String> {
    let is_there = |window: &&a11y_core::backend::NativeWindow| {
        !window.tooltip
            && if window.frame == window.client { window.content } else { window.frame }
                .contains(aim.at)
    };
    let is_on_display = scene.displays.iter().any(|display| display.bounds.contains(aim.at));
    match scene.shown().rfind(is_there) {
        Some(top) if top.id != aim.window => Some(format!("{top} is in the way")),
        Some(_) if is_on_display && scene.is_shell_there => {
            Some("a part of the desktop's shell is in the way".into())
        }
        Some(_) if is_on_display => None,
        _ => Some(format!("the window cannot be reached at {} on the screen", aim.at)),
    }
}

impl Hands<'_> {
    fn wait_until_clear(&self, aim: PointerTarget) -> Result<Scene> {
        let mut scene = Scene::default();
        until(&self.deadline.within(SETTLING), || {
            scene = self.wayland.placed_scene(Some(aim.at), self.deadline)?;
            Ok(obstacle(&scene, aim).is_none())
        })?;
        obstacle(&scene, aim).map_or(Ok(scene), |why| Err(Error::new(Code::Occluded, why)))
    }

    /// Moves the pointer to `target`, and fails unless a press there would reach its window.
    fn reach(&mut self, aim: PointerTarget) -> Result<()> {
        self.move_to(aim.at)?;
        self.wait_until_clear(aim)?;
        let (wayland, deadline) = (self.wayland, self.deadline);
        if wayland
            .with(deadline, |compositor| compositor.is_pointer_blocked(aim.window, deadline))?
        {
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
        let deadline = Deadline::after(super::CATCH_UP);
        let mut scene = self.wayland.scene(&deadline)?;
        for _ in 0..MOVES {
            self.devices.move_pointer(to, &scene)?;
            self.devices.sync()?;
            let has_arrived = || {
                scene = self.wayland.scene(&deadline)?;
                Ok(scene.pointer.is_none_or(|at| at.x.abs_diff(to.x).max(at.y.abs_diff(to.y)) <= 1))
            };
            if until(&deadline.within(SETTLING), has_arrived)? {
                return Ok(());
            }
        }
        Err(Error::new(Code::Occluded, format!("the pointer did not reach {to} on the screen")))
    }

    /// Moves the pointer slightly and back. A jump only enters a widget, and tooltips and drops
    /// wait for motion inside it.
    fn linger(&mut self, at: Point<OnScreen>) -> Result<()> {
        [Point::new(at.x + 2, at.y), at].into_iter().try_for_each(|at| {
            self.deadline.sleep(FRAME);
            self.move_to(at)
        })
    }

    pub(super) fn point(mut self, aim: PointerTarget, gesture: &Gesture) -> Result<()> {
        let home = self.wait_until_clear(aim)?.pointer;
        let end = if let Gesture::Drag { to, .. } = gesture { Some(*to) } else { None };
        if let Some(end) = end {
            self.wait_until_clear(end)?;
        }
        self.deadline.check()?;
        let made = (end.into_iter().chain([aim]))
            .try_for_each(|aim| self.reach(aim))
            .and_then(|()| self.make(aim, gesture));
        self.release()?;
        if *gesture != Gesture::Hover || made.is_err() {
            // A click handler may query the pointer's position in order to open a menu there.
            _ = self.let_compositor_catch_up().and_then(|()| self.catch_up());
            if let Some(home) = home {
                _ = self.move_to(home);
            }
        }
        made
    }

    /// GNOME Shell 50 moves the pointer in one thread and forwards events in another. A move can
    /// therefore overtake a release, which then lands outside the app and closes the menu that the
    /// press opened. A response from the compositor shows that it has finished the frame that it
    /// was drawing.
    fn let_compositor_catch_up(&self) -> Result<()> {
        let deadline = Deadline::after(super::CATCH_UP);
        for _ in 0..2 {
            deadline.sleep(FRAME);
            self.wayland.scene(&deadline)?;
        }
        Ok(())
    }

    fn make(&mut self, aim: PointerTarget, gesture: &Gesture) -> Result<()> {
        match gesture {
            Gesture::Hover => self.linger(aim.at),
            Gesture::Click(click) => {
                click
                    .modifiers
                    .iter()
                    .try_for_each(|&modifier| self.hold(of_modifier(modifier)))?;
                self.devices.sync()?;
                for _ in 0..click.count {
                    self.push(code_of(click.button), PressState::Pressed)?;
                    self.push(code_of(click.button), PressState::Released)?;
                }
                Ok(())
            }
            Gesture::Wheel(direction, notches) => (0..*notches).try_for_each(|sent| {
                if sent > 0 && sent % NOTCHES_AHEAD == 0 {
                    self.catch_up()
                        .and_then(|()| self.wait_until_clear(aim))
                        .map_err(Error::after_sending)?;
                }
                self.devices.notch(*direction)
            }),
            Gesture::Drag { to, button, duration } => {
                self.push(code_of(*button), PressState::Pressed)?;
                // Releasing halfway would drop the item on whatever is there, so return to the
                // start on failure.
                self.carry(aim.at, to.at, *duration)
                    .inspect_err(|_| _ = self.move_to(aim.at))
                    .map_err(Error::after_sending)
            }
        }
    }

    fn push(&mut self, code: u16, state: PressState) -> Result<()> {
        self.button = (state == PressState::Pressed).then_some(code);
        self.devices.button(code, state)
    }

    fn carry(
        &mut self,
        from: Point<OnScreen>,
        to: Point<OnScreen>,
        duration: Duration,
    ) -> Result<()> {
        let steps = duration.div_duration_f64(2 * FRAME).max(8.0) as i32;
        let between = |from: i32, to: i32, step: i32| {
            from + (f64::from(to - from) * f64::from(step) / f64::from(steps)) as i32
        };
        for step in 1..=steps {
            self.catch_up()?;
            self.deadline.sleep(FRAME);
            self.deadline.check()?;
            self.move_to(Point::new(between(from.x, to.x, step), between(from.y, to.y, step)))?;
        }
        // The two apps must agree on the drop before the button is released.
        self.linger(to)?;
        self.deadline.sleep(4 * FRAME);
        self.catch_up()
    }
}
