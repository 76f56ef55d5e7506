//! Pointer input.

use std::time::Duration;

use a11y_core::backend::{
    Button, Click, Direction, Gesture, NativeWindow, PointerTarget, WindowSystem,
};
use a11y_core::text::quote_if_needed;
use a11y_core::{Code, Deadline, Error, Point, Result};

use super::layout::modifier_flags;
use super::{HeldInput, MIN_EVENT_INTERVAL};
use crate::Mac;
use crate::act::{RESPONSE_TIMEOUT, WHEEL_NOTCH_POINTS};
use crate::capture::is_on_screen;
use crate::element::AxElement;
use crate::host::{Event, InPoints};

/// How long to wait for a raised window to reach the top.
const SETTLE_TIMEOUT: Duration = Duration::from_millis(300);
const FRAME_INTERVAL: Duration = Duration::from_millis(16);

pub(super) struct Pointer<'a> {
    pub(super) mac: &'a Mac,
    pub(super) deadline: &'a Deadline,
}

impl Pointer<'_> {
    fn position_of(&self, target: PointerTarget) -> Point<InPoints> {
        self.mac.host.scale_factor().point_to_points(target.at)
    }

    fn move_to(&self, to: Point<InPoints>, held: Option<Button>) -> Result<()> {
        self.mac
            .host
            .post(Event::Move { to, held }, None)
            .inspect(|()| self.deadline.sleep(FRAME_INTERVAL))
    }

    fn require_unobstructed(&self, target: PointerTarget) -> Result<()> {
        let snapshot = self.mac.snapshot_window(target.window, self.deadline)?;
        let at = self.position_of(target);
        let occluded_error =
            |what: String| Err(Error::new(Code::Occluded, format!("{what} is in the way")));
        let all = self.mac.windows(self.deadline)?;
        let is_floating = |window: &&NativeWindow| {
            let mut surfaces = snapshot.desktop.surfaces.iter();
            window.pid != Some(snapshot.app.pid)
                && surfaces.any(|surface| u64::from(surface.id) == window.id.0 && surface.layer > 0)
        };
        let mut stack = all
            .iter()
            .rev()
            .filter(|window| {
                is_on_screen(window) && !window.tooltip && window.frame.contains(target.at)
            })
            .peekable();
        let floating = stack.next_if(is_floating);
        match stack.find(|window| !is_floating(window)) {
            Some(top) if top.id == target.window => {}
            Some(top) => return occluded_error(top.to_string()),
            None => {
                return Err(Error::new(
                    Code::Occluded,
                    format!("the window cannot be reached at {} on the screen", target.at),
                ));
            }
        }
        // The Dock and notifications are in transparent windows as large as the display, so only a
        // hit test shows whether they are in the way.
        let until = self.deadline.within(RESPONSE_TIMEOUT);
        let hit = AxElement::system()?.hit_test(at.x, at.y, &until).ok().flatten();
        let is_own =
            |pid: &u32| *pid == snapshot.app.pid || snapshot.desktop.services.contains(pid);
        let other = hit.as_ref().and_then(AxElement::pid).filter(|pid| !is_own(pid));
        // Many utilities keep an invisible window over the screen that lets clicks through. The window
        // server lists it like any other, so the hit test must show that the click reaches the target.
        if let Some(floating) = floating {
            let reaches_target = hit.is_some_and(|hit| {
                let window = || hit.get("AXWindow", &until).ok()?.element()?.pid();
                hit.pid().filter(is_own).or_else(|| window().filter(is_own)).is_some()
            });
            return if reaches_target { Ok(()) } else { occluded_error(floating.to_string()) };
        }
        // A page in Safari belongs to a process that has no window.
        let has_window = |pid: &u32| {
            snapshot.desktop.surfaces.iter().any(|surface| surface.pid == *pid && surface.is_shown)
        };
        other.filter(has_window).map_or(Ok(()), |pid| {
            occluded_error(format!(
                "app={}",
                quote_if_needed(&self.mac.host.process(pid).unwrap_or_default().name)
            ))
        })
    }

    fn wait_until_unobstructed(&self, target: PointerTarget) -> Result<()> {
        let until = self.deadline.within(SETTLE_TIMEOUT);
        loop {
            match self.require_unobstructed(target) {
                Err(error) if error.code() == Code::Occluded && !until.is_expired() => {
                    until.sleep(FRAME_INTERVAL)
                }
                outcome => return outcome,
            }
        }
    }

    pub(super) fn point(&self, target: PointerTarget, gesture: &Gesture) -> Result<()> {
        self.wait_until_unobstructed(target)?;
        if let Gesture::Drag { to, .. } = gesture {
            self.wait_until_unobstructed(*to)?;
        }
        let original_position = self.mac.host.input_state()?.pointer;
        let at = self.position_of(target);
        self.move_to(at, None)?;
        // The Dock or the menu bar may have slid into view when the pointer moved.
        let result = self.require_unobstructed(target).and_then(|()| match gesture {
            // A jump only enters a control, and tooltips wait for motion inside it.
            Gesture::Hover => [Point::new(at.x + 1, at.y), at]
                .into_iter()
                .try_for_each(|to| self.move_to(to, None)),
            Gesture::Click(click) => self.click(at, click),
            Gesture::Wheel(direction, notches) => self.wheel(target, *direction, *notches),
            Gesture::Drag { to, button, duration } => {
                self.drag(at, *to, *button, *duration).map_err(Error::after_sending)
            }
        });
        if result.is_err() || *gesture != Gesture::Hover {
            // The app's handler may read the pointer's position, for example to place a menu.
            self.deadline.sleep(2 * FRAME_INTERVAL);
            _ = self.mac.snapshot_window(target.window, &self.deadline.within(SETTLE_TIMEOUT));
            _ = self.move_to(original_position, None);
        }
        result
    }

    fn click(&self, at: Point<InPoints>, click: &Click) -> Result<()> {
        let mut keys = HeldInput::new(&*self.mac.host, None);
        let flags = keys.press_modifiers(modifier_flags(&click.modifiers))?;
        for count in 1..=click.count {
            let event = |is_down| Event::Button { at, button: click.button, is_down, count, flags };
            let mut button = HeldInput::new(&*self.mac.host, None);
            button
                .press(event(true), event(false))
                .map_err(|error| if count > 1 { error.after_sending() } else { error })?;
            self.deadline.sleep(MIN_EVENT_INTERVAL);
        }
        Ok(())
    }

    fn wheel(&self, target: PointerTarget, direction: Direction, notches: usize) -> Result<()> {
        let (up, left) = match direction {
            Direction::Up => (WHEEL_NOTCH_POINTS, 0),
            Direction::Down => (-WHEEL_NOTCH_POINTS, 0),
            Direction::Left => (0, WHEEL_NOTCH_POINTS),
            Direction::Right => (0, -WHEEL_NOTCH_POINTS),
        };
        (0..notches).try_for_each(|sent| {
            let result = self.require_unobstructed(target).and_then(|()| {
                self.mac.host.post(Event::Wheel { at: self.position_of(target), up, left }, None)
            });
            result.map_err(|error| if sent > 0 { error.after_sending() } else { error })
        })
    }

    fn drag(
        &self,
        from: Point<InPoints>,
        to: PointerTarget,
        button: Button,
        duration: Duration,
    ) -> Result<()> {
        let event = |at, is_down| Event::Button { at, button, is_down, count: 1, flags: 0 };
        let end = self.position_of(to);
        let steps = duration.div_duration_f64(FRAME_INTERVAL).max(8.0) as i32;
        // An app may not respond while it tracks a drag, so only the window server is queried.
        let top = || {
            let mut shown = self
                .mac
                .host
                .surfaces()?
                .into_iter()
                .filter(|surface| surface.is_shown && surface.layer == 0);
            Ok::<_, Error>(shown.find(|surface| surface.bounds.contains(end)).map(|top| top.id))
        };
        let before = top()?;
        let mut held = HeldInput::new(&*self.mac.host, None);
        held.press(event(from, true), event(from, false))?;
        let interpolate = |from: i32, to: i32, step| {
            from + (f64::from(to - from) * f64::from(step) / f64::from(steps)) as i32
        };
        // The last position is sent twice, because the source and the target must agree on the drop
        // before the button is released.
        let moved = (1..=steps).chain([steps]).try_for_each(|step| {
            self.deadline.check()?;
            self.move_to(
                Point::new(interpolate(from.x, end.x, step), interpolate(from.y, end.y, step)),
                Some(button),
            )
        });
        let is_covered = top()? != before;
        // After a failure the pointer returns to the start, so that the item is not dropped
        // halfway.
        if moved.is_err() || is_covered {
            _ = self.move_to(from, Some(button));
            return moved.and(Err(Error::new(
                Code::Occluded,
                "another window came in the way, so it was put back",
            )));
        }
        held.releases = vec![event(end, false)];
        Ok(())
    }
}
