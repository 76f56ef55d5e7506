//! The pointer.

use std::time::Duration;

use a11y_core::backend::{Button, Click, Direction, Gesture, PointerTarget};
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Rect, Result};
use windows::Win32::Foundation::POINT;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::*;

use super::layout::Layout;
use super::stream::{self, Held, Switch};
use super::{catch_up, require_up};
use crate::system::cannot;
use crate::window::Window;
use crate::{access, displays, listing, wait};

/// For a window that was just raised to come to the top, and for an app to take a click.
const SETTLING: Duration = Duration::from_millis(300);
const FRAME: Duration = Duration::from_millis(16);
/// Absolute coordinates divide the desktop into this many steps each way.
const STEPS: i64 = 1 << 16;

pub(super) fn position() -> Result<Point<OnScreen>> {
    let mut at = POINT::default();
    // SAFETY: `at` outlives the call.
    unsafe { GetCursorPos(&raw mut at) }.map_err(cannot("find the pointer"))?;
    Ok(Point::new(at.x, at.y))
}

/// The step in the middle of a pixel, which no rounding takes to the next one.
fn step_of(at: i32, start: i32, length: i32) -> i32 {
    let step = (i64::from(at - start) * STEPS + STEPS / 2) / i64::from(length.max(1));
    step.clamp(0, STEPS - 1) as i32
}

fn move_to(at: Point<OnScreen>) -> Result<()> {
    let bounds = displays::list()?.into_iter().map(|display| display.bounds);
    let all = bounds.reduce(Rect::union).unwrap_or(Rect::new(0, 0, 1, 1));
    let steps = (step_of(at.x, all.x, all.width), step_of(at.y, all.y, all.height));
    let flags = MOUSEEVENTF_MOVE | MOUSEEVENTF_ABSOLUTE | MOUSEEVENTF_VIRTUALDESK;
    stream::send(&[stream::mouse(flags, steps, 0)])?;
    // Displays of different scales can make it land beside the point.
    if !wait::until(&Deadline::after(FRAME), || position().is_ok_and(|now| now == at)) {
        // SAFETY: it takes no pointer.
        _ = unsafe { SetCursorPos(at.x, at.y) };
    }
    Ok(())
}

/// Events name the physical buttons, which the person may have swapped.
fn switch(button: Button) -> Switch {
    // SAFETY: it takes no pointer.
    let swapped = unsafe { GetSystemMetrics(SM_SWAPBUTTON) } != 0;
    match (button, swapped) {
        (Button::Middle, _) => Switch::button(MOUSEEVENTF_MIDDLEDOWN, MOUSEEVENTF_MIDDLEUP),
        (Button::Left, false) | (Button::Right, true) => {
            Switch::button(MOUSEEVENTF_LEFTDOWN, MOUSEEVENTF_LEFTUP)
        }
        _ => Switch::button(MOUSEEVENTF_RIGHTDOWN, MOUSEEVENTF_RIGHTUP),
    }
}

fn is_clear(aim: PointerTarget) -> bool {
    Window::at(aim.at) == Some(aim.window.into())
}

fn occluded(aim: PointerTarget) -> Error {
    let cover = Window::at(aim.at).filter(|&cover| cover != aim.window.into());
    let message = match cover.and_then(listing::describe) {
        Some(cover) => format!("{cover} is in the way"),
        None => format!("the window cannot be reached at {} on the screen", aim.at),
    };
    Error::new(Code::Occluded, message)
}

fn wait_until_clear(aim: PointerTarget, deadline: &Deadline) -> Result<()> {
    let is_clear = wait::until(&deadline.within(SETTLING), || is_clear(aim));
    if is_clear { Ok(()) } else { Err(occluded(aim)) }
}

/// The system keeps the pointer on the screen, and an app may confine it, so it may have stopped short.
fn require_on_target(aim: PointerTarget) -> Result<()> {
    if position()? == aim.at && is_clear(aim) { Ok(()) } else { Err(occluded(aim)) }
}

pub(super) fn point(aim: PointerTarget, gesture: &Gesture, deadline: &Deadline) -> Result<()> {
    require_up(&[VK_LBUTTON, VK_MBUTTON, VK_RBUTTON], "a pointer button", deadline)?;
    wait_until_clear(aim, deadline)?;
    if let Gesture::Drag { to, .. } = gesture {
        access::require_window(to.window.into())?;
        access::require_answer(to.window.into(), deadline)?;
        wait_until_clear(*to, deadline)?;
    }
    deadline.check()?;
    let home = position()?;
    move_to(aim.at)?;
    let made = require_on_target(aim).and_then(|()| match gesture {
        Gesture::Hover => linger(aim, deadline),
        Gesture::Click(how) => click(aim, how),
        Gesture::Wheel(direction, notches) => wheel(aim, *direction, *notches, deadline),
        Gesture::Drag { to, button, duration } => drag(aim, *to, *button, *duration, deadline),
    });
    if made.is_err() || *gesture != Gesture::Hover {
        // A handler may ask where the pointer is, to put a menu there.
        _ = catch_up(aim.window.into(), &deadline.within(SETTLING));
        _ = move_to(home);
    }
    made
}

fn click(aim: PointerTarget, click: &Click) -> Result<()> {
    let window = aim.window.into();
    // Modifiers are keys, and go to the foreground window wherever the pointer is.
    if let Some(focus) = Window::foreground().filter(|_| !click.modifiers.is_empty()) {
        access::require_window(focus)?;
    }
    let held = Layout::of(window).modifiers(&click.modifiers);
    stream::strike(&held, &vec![switch(click.button); click.count.into()])
}

/// A jump only enters a control. Tooltips wait for motion inside it.
fn linger(aim: PointerTarget, deadline: &Deadline) -> Result<()> {
    [Point::new(aim.at.x + 1, aim.at.y), aim.at].into_iter().try_for_each(|at| {
        deadline.sleep(FRAME);
        move_to(at)
    })
}

fn wheel(
    aim: PointerTarget,
    direction: Direction,
    notches: usize,
    deadline: &Deadline,
) -> Result<()> {
    let (axis, sign) = match direction {
        Direction::Up => (MOUSEEVENTF_WHEEL, 1),
        Direction::Down => (MOUSEEVENTF_WHEEL, -1),
        Direction::Left => (MOUSEEVENTF_HWHEEL, -1),
        Direction::Right => (MOUSEEVENTF_HWHEEL, 1),
    };
    let notch = [stream::mouse(axis, (0, 0), sign * WHEEL_DELTA.cast_signed())];
    for sent in 0..notches {
        let turn = || {
            deadline.check()?;
            access::require_answer(aim.window.into(), deadline)?;
            require_on_target(aim)?;
            stream::send(&notch)
        };
        turn().map_err(|error| if sent > 0 { error.after_sending() } else { error })?;
    }
    Ok(())
}

fn drag(
    from: PointerTarget,
    to: PointerTarget,
    button: Button,
    duration: Duration,
    deadline: &Deadline,
) -> Result<()> {
    let steps = duration.div_duration_f64(FRAME).max(8.0) as i32;
    let between = |from: i32, to: i32, step: i32| {
        from + (f64::from(to - from) * f64::from(step) / f64::from(steps)) as i32
    };
    let before: Vec<_> = listing::list().iter().map(|window| window.id).collect();
    let carry = || {
        for step in 1..=steps {
            deadline.sleep(FRAME);
            deadline.check()?;
            let (x, y) = (between(from.at.x, to.at.x, step), between(from.at.y, to.at.y, step));
            move_to(Point::new(x, y))?;
        }
        // The two apps must have agreed on the drop before the button goes up.
        linger(to, deadline)?;
        for end in [from, to] {
            _ = catch_up(end.window.into(), &deadline.within(SETTLING));
        }
        // What is being carried may itself be a window under the pointer.
        let is_carried = |there: Window| {
            let is_party =
                [from, to].iter().any(|end| Window::from(end.window).pid() == there.pid());
            is_party
                && listing::describe(there)
                    .is_none_or(|there| there.popup || !before.contains(&there.id))
        };
        let is_there = is_clear(to) || Window::at(to.at).is_some_and(is_carried);
        if is_there && position()? == to.at { Ok(()) } else { Err(occluded(to)) }
    };
    let _held = Held::press(&[switch(button)])?;
    // Let go of half way, it would land on whatever lies there.
    carry().inspect_err(|_| _ = move_to(from.at)).map_err(Error::after_sending)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pixel_of_a_desktop_with_a_negative_origin_has_its_own_step() {
        let (start, length) = (-2560, 2560 + 3840);
        for at in start..start + length {
            let landed = i64::from(step_of(at, start, length)) * i64::from(length) / STEPS;
            assert_eq!(start + landed as i32, at);
        }
    }
}
