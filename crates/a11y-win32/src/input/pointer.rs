//! Pointer input.

use std::time::Duration;

use a11y_core::backend::{Button, Click, Direction, Gesture, PointerTarget};
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Rect, Result};
use windows::Win32::Foundation::POINT;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::*;

use super::layout::Layout;
use super::stream::{self, EventPair, HeldInput};
use super::{require_released, wait_for_app};
use crate::system::os_error;
use crate::window::Window;
use crate::{access, displays, listing, wait};

/// How long to wait for a raised window to reach the top, or for an app to process a click.
const SETTLE_TIMEOUT: Duration = Duration::from_millis(300);
const FRAME_INTERVAL: Duration = Duration::from_millis(16);
/// Absolute coordinates divide each axis of the desktop into this many steps.
const ABSOLUTE_RANGE: i64 = 1 << 16;

pub(super) fn position() -> Result<Point<OnScreen>> {
    let mut at = POINT::default();
    // SAFETY: `at` outlives the call.
    unsafe { GetCursorPos(&raw mut at) }.map_err(os_error("find the pointer"))?;
    Ok(Point::new(at.x, at.y))
}

/// The absolute coordinate of a pixel's centre, which rounding cannot move into the next pixel.
fn to_absolute(at: i32, start: i32, length: i32) -> i32 {
    let step =
        (i64::from(at - start) * ABSOLUTE_RANGE + ABSOLUTE_RANGE / 2) / i64::from(length.max(1));
    step.clamp(0, ABSOLUTE_RANGE - 1) as i32
}

fn move_to(at: Point<OnScreen>) -> Result<()> {
    let bounds = displays::list()?.into_iter().map(|display| display.bounds);
    let all = bounds.reduce(Rect::union).unwrap_or(Rect::new(0, 0, 1, 1));
    let steps = (to_absolute(at.x, all.x, all.width), to_absolute(at.y, all.y, all.height));
    let flags = MOUSEEVENTF_MOVE | MOUSEEVENTF_ABSOLUTE | MOUSEEVENTF_VIRTUALDESK;
    stream::send(&[stream::mouse(flags, steps, 0)])?;
    // With displays of different scales, the pointer can land beside the point.
    if !wait::poll_until(&Deadline::after(FRAME_INTERVAL), || position().is_ok_and(|now| now == at))
    {
        // SAFETY: the call takes no pointers.
        _ = unsafe { SetCursorPos(at.x, at.y) };
    }
    Ok(())
}

/// The events for a logical button. Events name physical buttons, which the user may have swapped.
fn button_events(button: Button) -> EventPair {
    // SAFETY: the call takes no pointers.
    let swapped = unsafe { GetSystemMetrics(SM_SWAPBUTTON) } != 0;
    match (button, swapped) {
        (Button::Middle, _) => EventPair::button(MOUSEEVENTF_MIDDLEDOWN, MOUSEEVENTF_MIDDLEUP),
        (Button::Left, false) | (Button::Right, true) => {
            EventPair::button(MOUSEEVENTF_LEFTDOWN, MOUSEEVENTF_LEFTUP)
        }
        _ => EventPair::button(MOUSEEVENTF_RIGHTDOWN, MOUSEEVENTF_RIGHTUP),
    }
}

fn is_unobstructed(target: PointerTarget) -> bool {
    Window::at(target.at) == Some(target.window.into())
}

fn occluded_error(target: PointerTarget) -> Error {
    let cover = Window::at(target.at).filter(|&cover| cover != target.window.into());
    let message = match cover.and_then(listing::describe) {
        Some(cover) => format!("{cover} is in the way"),
        None => format!("the window cannot be reached at {} on the screen", target.at),
    };
    Error::new(Code::Occluded, message)
}

fn wait_until_unobstructed(target: PointerTarget, deadline: &Deadline) -> Result<()> {
    let is_unobstructed =
        wait::poll_until(&deadline.within(SETTLE_TIMEOUT), || is_unobstructed(target));
    if is_unobstructed { Ok(()) } else { Err(occluded_error(target)) }
}

/// Checks that the pointer arrived. It may have stopped short, because the system keeps it on the
/// screen and an app may confine it.
fn require_on_target(target: PointerTarget) -> Result<()> {
    if position()? == target.at && is_unobstructed(target) {
        Ok(())
    } else {
        Err(occluded_error(target))
    }
}

pub(super) fn point(target: PointerTarget, gesture: &Gesture, deadline: &Deadline) -> Result<()> {
    require_released(&[VK_LBUTTON, VK_MBUTTON, VK_RBUTTON], "a pointer button", deadline)?;
    wait_until_unobstructed(target, deadline)?;
    if let Gesture::Drag { to, .. } = gesture {
        access::require_window(to.window.into())?;
        access::require_responsive(to.window.into(), deadline)?;
        wait_until_unobstructed(*to, deadline)?;
    }
    deadline.check()?;
    let original_position = position()?;
    move_to(target.at)?;
    let result = require_on_target(target).and_then(|()| match gesture {
        Gesture::Hover => jiggle(target, deadline),
        Gesture::Click(options) => click(target, options),
        Gesture::Wheel(direction, notches) => wheel(target, *direction, *notches, deadline),
        Gesture::Drag { to, button, duration } => drag(target, *to, *button, *duration, deadline),
    });
    if result.is_err() || *gesture != Gesture::Hover {
        // The app's handler may read the pointer's position, for example to place a menu.
        _ = wait_for_app(target.window.into(), &deadline.within(SETTLE_TIMEOUT));
        _ = move_to(original_position);
    }
    result
}

fn click(target: PointerTarget, click: &Click) -> Result<()> {
    let window = target.window.into();
    // Modifiers are keys, and go to the foreground window wherever the pointer is.
    if let Some(focus) = Window::foreground().filter(|_| !click.modifiers.is_empty()) {
        access::require_window(focus)?;
    }
    let held = Layout::of(window).modifiers(&click.modifiers);
    stream::tap(&held, &vec![button_events(click.button); click.count.into()])
}

/// Moves the pointer by a pixel and back. A jump only enters a control, and tooltips wait for
/// motion inside it.
fn jiggle(target: PointerTarget, deadline: &Deadline) -> Result<()> {
    [Point::new(target.at.x + 1, target.at.y), target.at].into_iter().try_for_each(|at| {
        deadline.sleep(FRAME_INTERVAL);
        move_to(at)
    })
}

fn wheel(
    target: PointerTarget,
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
        let send_notch = || {
            deadline.check()?;
            access::require_responsive(target.window.into(), deadline)?;
            require_on_target(target)?;
            stream::send(&notch)
        };
        send_notch().map_err(|error| if sent > 0 { error.after_sending() } else { error })?;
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
    let steps = duration.div_duration_f64(FRAME_INTERVAL).max(8.0) as i32;
    let interpolate = |from: i32, to: i32, step: i32| {
        from + (f64::from(to - from) * f64::from(step) / f64::from(steps)) as i32
    };
    let before: Vec<_> = listing::list().iter().map(|window| window.id).collect();
    let move_to_target = || {
        for step in 1..=steps {
            deadline.sleep(FRAME_INTERVAL);
            deadline.check()?;
            let (x, y) =
                (interpolate(from.at.x, to.at.x, step), interpolate(from.at.y, to.at.y, step));
            move_to(Point::new(x, y))?;
        }
        // The source and the target must agree on the drop before the button is released.
        jiggle(to, deadline)?;
        for end in [from, to] {
            _ = wait_for_app(end.window.into(), &deadline.within(SETTLE_TIMEOUT));
        }
        // The dragged item may itself be a window under the pointer.
        let is_drag_image = |window: Window| {
            let is_source_or_target_app =
                [from, to].iter().any(|end| Window::from(end.window).pid() == window.pid());
            is_source_or_target_app
                && listing::describe(window)
                    .is_none_or(|window| window.popup || !before.contains(&window.id))
        };
        let is_over_target = is_unobstructed(to) || Window::at(to.at).is_some_and(is_drag_image);
        if is_over_target && position()? == to.at { Ok(()) } else { Err(occluded_error(to)) }
    };
    let _held = HeldInput::press(&[button_events(button)])?;
    // After a failure the pointer returns to the start, so that the item is not dropped halfway.
    move_to_target().inspect_err(|_| _ = move_to(from.at)).map_err(Error::after_sending)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pixel_of_a_desktop_with_a_negative_origin_has_its_own_step() {
        let (start, length) = (-2560, 2560 + 3840);
        for at in start..start + length {
            let landed =
                i64::from(to_absolute(at, start, length)) * i64::from(length) / ABSOLUTE_RANGE;
            assert_eq!(start + landed as i32, at);
        }
    }
}
