//! The pointer.

use std::time::Duration;

use a11y_core::backend::{Button, Click, Direction, Gesture, PointerTarget, WindowSystem};
use a11y_core::text::word;
use a11y_core::{Code, Deadline, Error, Point, Result};

use super::layout::flags_of;
use super::{BREATH, Held};
use crate::Mac;
use crate::act::{NOTCH, TO_ANSWER};
use crate::ffi::Ax;
use crate::host::{Event, InPoints};

/// For a window that was just raised to come to the top.
const SETTLING: Duration = Duration::from_millis(300);
const FRAME: Duration = Duration::from_millis(16);

pub(super) struct Pointer<'a> {
    pub(super) mac: &'a Mac,
    pub(super) deadline: &'a Deadline,
}

impl Pointer<'_> {
    fn place(&self, aim: PointerTarget) -> Point<InPoints> {
        self.mac.host.density().point(aim.at)
    }

    fn move_to(&self, to: Point<InPoints>, held: Option<Button>) -> Result<()> {
        self.mac.host.post(Event::Move { to, held }, None).inspect(|()| self.deadline.sleep(FRAME))
    }

    fn require_clear(&self, aim: PointerTarget) -> Result<()> {
        let (own, at) = (self.mac.sight(aim.window, self.deadline)?, self.place(aim));
        let in_the_way =
            |what: String| Err(Error::new(Code::Occluded, format!("{what} is in the way")));
        let all = self.mac.windows(self.deadline)?;
        match all
            .iter()
            .rfind(|window| !window.minimized && !window.tooltip && window.frame.contains(aim.at))
        {
            Some(top) if top.id == aim.window => {}
            Some(top) => return in_the_way(top.to_string()),
            None => {
                return Err(Error::new(
                    Code::Occluded,
                    format!("the window cannot be reached at {} on the screen", aim.at),
                ));
            }
        }
        // The Dock and the notifications are in clear windows as large as the display, so only they can say.
        let hit = Ax::system()?
            .at(at.x, at.y, &self.deadline.within(TO_ANSWER))
            .ok()
            .flatten()
            .and_then(|hit| hit.pid());
        let other = hit.filter(|pid| *pid != own.app.pid && !own.census.services.contains(pid));
        // A page in Safari is of a process that has no window.
        let has_window = |pid: &u32| {
            own.census.surfaces.iter().any(|surface| surface.pid == *pid && surface.is_shown)
        };
        other.filter(has_window).map_or(Ok(()), |pid| {
            in_the_way(format!(
                "app={}",
                word(&self.mac.host.process(pid).unwrap_or_default().name)
            ))
        })
    }

    fn wait_until_clear(&self, aim: PointerTarget) -> Result<()> {
        let until = self.deadline.within(SETTLING);
        loop {
            match self.require_clear(aim) {
                Err(error) if error.code() == Code::Occluded && !until.is_expired() => {
                    until.sleep(FRAME)
                }
                outcome => return outcome,
            }
        }
    }

    pub(super) fn point(&self, aim: PointerTarget, gesture: &Gesture) -> Result<()> {
        self.wait_until_clear(aim)?;
        if let Gesture::Drag { to, .. } = gesture {
            self.wait_until_clear(*to)?;
        }
        let (home, at) = (self.mac.host.hands()?.pointer, self.place(aim));
        self.move_to(at, None)?;
        // The Dock or the menu bar may have slid in.
        let made = self.require_clear(aim).and_then(|()| match gesture {
            // A jump only enters a control. Tooltips wait for motion inside it.
            Gesture::Hover => [Point::new(at.x + 1, at.y), at]
                .into_iter()
                .try_for_each(|to| self.move_to(to, None)),
            Gesture::Click(click) => self.click(at, click),
            Gesture::Wheel(direction, notches) => self.wheel(aim, *direction, *notches),
            Gesture::Drag { to, button, duration } => {
                self.drag(at, *to, *button, *duration).map_err(Error::after_sending)
            }
        });
        if made.is_err() || *gesture != Gesture::Hover {
            // A handler may ask where the pointer is, to put a menu there.
            self.deadline.sleep(2 * FRAME);
            _ = self.mac.sight(aim.window, &self.deadline.within(SETTLING));
            _ = self.move_to(home, None);
        }
        made
    }

    fn click(&self, at: Point<InPoints>, click: &Click) -> Result<()> {
        let mut keys = Held::new(&*self.mac.host, None);
        let flags = keys.press_modifiers(flags_of(&click.modifiers))?;
        for count in 1..=click.count {
            let event = |is_down| Event::Button { at, button: click.button, is_down, count, flags };
            let mut button = Held::new(&*self.mac.host, None);
            button
                .press(event(true), event(false))
                .map_err(|error| if count > 1 { error.after_sending() } else { error })?;
            self.deadline.sleep(BREATH);
        }
        Ok(())
    }

    fn wheel(&self, aim: PointerTarget, direction: Direction, notches: usize) -> Result<()> {
        let (up, left) = match direction {
            Direction::Up => (NOTCH, 0),
            Direction::Down => (-NOTCH, 0),
            Direction::Left => (0, NOTCH),
            Direction::Right => (0, -NOTCH),
        };
        (0..notches).try_for_each(|sent| {
            let turned = self.require_clear(aim).and_then(|()| {
                self.mac.host.post(Event::Wheel { at: self.place(aim), up, left }, None)
            });
            turned.map_err(|error| if sent > 0 { error.after_sending() } else { error })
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
        let (end, steps) = (self.place(to), duration.div_duration_f64(FRAME).max(8.0) as i32);
        // An app may answer nothing while it tracks a drag, so only the window server is asked.
        let top = || {
            let mut shown = self
                .mac
                .host
                .surfaces()?
                .into_iter()
                .filter(|surface| surface.is_shown && surface.layer == 0);
            Ok::<_, Error>(shown.find(|surface| surface.bounds.contains(end)).map(|top| top.id))
        };
        let (before, mut held) = (top()?, Held::new(&*self.mac.host, None));
        held.press(event(from, true), event(from, false))?;
        let between = |from: i32, to: i32, step| {
            from + (f64::from(to - from) * f64::from(step) / f64::from(steps)) as i32
        };
        // The last place comes twice, as the two apps must have agreed on the drop before the button goes up.
        let carried = (1..=steps).chain([steps]).try_for_each(|step| {
            self.deadline.check()?;
            self.move_to(
                Point::new(between(from.x, end.x, step), between(from.y, end.y, step)),
                Some(button),
            )
        });
        let is_covered = top()? != before;
        // Let go of half way, it would land on whatever lies there.
        if carried.is_err() || is_covered {
            _ = self.move_to(from, Some(button));
            return carried.and(Err(Error::new(
                Code::Occluded,
                "another window came in the way, so it was put back",
            )));
        }
        held.releases = vec![event(end, false)];
        Ok(())
    }
}
