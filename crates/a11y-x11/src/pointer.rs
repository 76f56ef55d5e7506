//! Pointer input through XTEST.

use std::time::Duration;

use a11y_core::backend::{Button, Direction, Gesture, PointerTarget};
use a11y_core::{Code, Deadline, Error, OnScreen, Point};
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt, KeyButMask, MOTION_NOTIFY_EVENT,
    Window,
};
use x11rb::protocol::xtest::ConnectionExt as _;

use crate::keyboard::Keyboard;
use crate::server::{Fault, Server};
use crate::{sync, windows};

/// How long to wait for a raised window to reach the top, or for an app to process a click.
const SETTLING: Duration = Duration::from_millis(300);
/// How long the window manager may delay a click before passing it on.
const HELD_BACK: Duration = Duration::from_secs(2);

/// GTK 4 does not start a drag until 100 ms after it has handled the press.
const BEFORE_DRAG: Duration = Duration::from_millis(120);
/// How many of a drag's first moves wait for the app.
const FIRST_STEPS: i32 = 4;
/// How often the pointer is nudged over the drop target before the button is released.
const ROUNDS_OVER_TARGET: usize = 5;

const FRAME: Duration = Duration::from_millis(16);
/// How many wheel notches may wait in the app's event queue.
const NOTCHES_AHEAD: usize = 50;

pub(crate) fn position(server: &Server) -> Result<Point<OnScreen>, Fault> {
    let pointer = server.x.query_pointer(server.root)?.reply()?;
    Ok(Point::new(pointer.root_x.into(), pointer.root_y.into()))
}

fn coordinates(at: Point<OnScreen>) -> (i16, i16) {
    let fit = |n: i32| i16::try_from(n).unwrap_or(i16::MIN);
    (fit(at.x), fit(at.y))
}

fn move_to(server: &Server, at: Point<OnScreen>) -> Result<(), Fault> {
    let (x, y) = coordinates(at);
    server.x.xtest_fake_input(MOTION_NOTIFY_EVENT, 0, x11rb::CURRENT_TIME, server.root, x, y, 0)?;
    Ok(())
}

/// Lists the nested windows that contain a point, outermost first.
fn windows_at(server: &Server, at: Point<OnScreen>) -> Result<Vec<Window>, Fault> {
    let (x, y) = coordinates(at);
    let mut found = Vec::new();
    let mut outer = server.root;
    loop {
        outer = server.x.translate_coordinates(server.root, outer, x, y)?.reply()?.child;
        if outer == x11rb::NONE {
            return Ok(found);
        }
        found.push(outer);
    }
}

fn occluded(server: &Server, at: Point<OnScreen>) -> Result<Error, Fault> {
    let there = windows_at(server, at)?;
    let all = windows::list(server)?;
    let cover = all.iter().find(|window| there.contains(&crate::window(window.id)));
    let message = match cover {
        Some(cover) => format!("{cover} is in the way"),
        None => format!("the window cannot be reached at {},{} on the screen", at.x, at.y),
    };
    Ok(Error::new(Code::Occluded, message))
}

fn number(button: Button) -> u8 {
    match button {
        Button::Left => 1,
        Button::Middle => 2,
        Button::Right => 3,
    }
}

fn buttons_are_up(server: &Server) -> Result<bool, Fault> {
    let buttons = KeyButMask::BUTTON1 | KeyButMask::BUTTON2 | KeyButMask::BUTTON3;
    Ok(!server.x.query_pointer(server.root)?.reply()?.mask.intersects(buttons))
}

fn is_clear(server: &Server, aim: PointerTarget) -> Result<bool, Fault> {
    Ok(windows_at(server, aim.at)?.contains(&crate::window(aim.window)))
}

fn wait_until_clear(server: &Server, aim: PointerTarget, deadline: &Deadline) -> Result<(), Fault> {
    if sync::until(&deadline.within(SETTLING), || is_clear(server, aim))? {
        return Ok(());
    }
    Err(occluded(server, aim.at)?.into())
}

/// A tooltip from an earlier hover may cover the target. It closes once the pointer moves onto it.
fn dismiss_tooltip(server: &Server, aim: PointerTarget) -> Result<(), Fault> {
    let there = windows_at(server, aim.at)?;
    if there.contains(&crate::window(aim.window)) {
        return Ok(());
    }
    let all = windows::list(server)?;
    let is_tooltip = all.iter().any(|own| own.tooltip && there.contains(&crate::window(own.id)));
    if is_tooltip { move_to(server, aim.at) } else { Ok(()) }
}

/// Performs `gesture` at the target. Afterwards the pointer returns to where it was, unless the
/// gesture is a hover.
pub(crate) fn point(
    server: &Server,
    aim: PointerTarget,
    gesture: &Gesture,
    deadline: &Deadline,
) -> Result<(), Fault> {
    let window = crate::window(aim.window);
    // Acquiring the keyboard fails while the user holds a modifier, which would change the
    // gesture's meaning.
    let mut keyboard = Keyboard::take(server, window, deadline)?;
    if !sync::until(&deadline.within(SETTLING), || buttons_are_up(server))? {
        return Err(Error::new(Code::UserActive, "a pointer button is held down").into());
    }
    let home = position(server)?;
    dismiss_tooltip(server, aim)?;
    wait_until_clear(server, aim, deadline)?;
    if let Gesture::Drag { to, .. } = gesture {
        wait_until_clear(server, *to, deadline)?;
    }
    deadline.check()?;
    move_to(server, aim.at)?;
    // The server keeps the pointer on the screen, so it may have stopped short.
    if position(server)? != aim.at || !is_clear(server, aim)? {
        move_to(server, home)?;
        return Err(occluded(server, aim.at)?.into());
    }
    let made = match gesture {
        Gesture::Hover => return linger(server, aim, deadline),
        Gesture::Click(click) => settle_in_popup(server, aim, deadline)
            .and_then(|()| keyboard.hold(&click.modifiers))
            .and_then(
                |()| if click.modifiers.is_empty() { Ok(()) } else { keyboard.record_held(None) },
            )
            .and_then(|()| click_repeatedly(server, number(click.button), click.count.into())),
        Gesture::Wheel(direction, notches) => wheel(server, aim, *direction, *notches, deadline),
        Gesture::Drag { to, button, duration } => {
            keyboard.record_held(Some(number(*button)))?;
            drag(server, aim, *to, number(*button), *duration, deadline)
        }
    };
    // A window manager delays a click while it inspects it, and moving the pointer during that time
    // loses the click.
    sync::until(&Deadline::after(HELD_BACK), || buttons_are_up(server))?;
    keyboard.release()?;
    // A click handler may query the pointer's position in order to open a menu there.
    sync::app_has_caught_up(server, window, &deadline.within(SETTLING))?;
    move_to(server, home)?;
    made
}

/// A Qt menu treats a press as a dismissal unless the pointer has moved inside it at least seven
/// times. Qt merges the moves that wait in its queue, so each must be handled before the next is
/// sent.
fn settle_in_popup(server: &Server, aim: PointerTarget, deadline: &Deadline) -> Result<(), Fault> {
    const MOVES: i32 = 8;
    let window = crate::window(aim.window);
    if !server.x.get_window_attributes(window)?.reply()?.override_redirect
        || !sync::answers_pings(server, window)?
    {
        return Ok(());
    }
    let until = deadline.within(SETTLING * 3);
    for left in (0..MOVES).rev() {
        sync::app_has_caught_up(server, window, &until)?;
        move_to(server, Point::new(aim.at.x + left % 2, aim.at.y))?;
    }
    Ok(())
}

/// Clicks with a pause in between, because Qt 6.11 misses a double click whose presses have the
/// same timestamp.
fn click_repeatedly(server: &Server, button: u8, times: usize) -> Result<(), Fault> {
    for sent in 0..times {
        if sent > 0 {
            server.focus()?;
            std::thread::sleep(FRAME);
        }
        strike(server, button, 1)?;
    }
    Ok(())
}

fn strike(server: &Server, button: u8, times: usize) -> Result<(), Fault> {
    (0..times).try_for_each(|_| {
        server.fake(BUTTON_PRESS_EVENT, button)?;
        server.fake(BUTTON_RELEASE_EVENT, button)
    })
}

/// Moves the pointer by one pixel and back. A jump only enters a widget, and tooltips wait for
/// motion inside it.
fn linger(server: &Server, aim: PointerTarget, deadline: &Deadline) -> Result<(), Fault> {
    for at in [Point::new(aim.at.x + 1, aim.at.y), aim.at] {
        server.focus()?;
        deadline.sleep(FRAME);
        move_to(server, at)?;
    }
    Ok(())
}

fn wheel(
    server: &Server,
    aim: PointerTarget,
    direction: Direction,
    notches: usize,
    deadline: &Deadline,
) -> Result<(), Fault> {
    let button = match direction {
        Direction::Up => 4,
        Direction::Down => 5,
        Direction::Left => 6,
        Direction::Right => 7,
    };
    for sent in (0..notches).step_by(NOTCHES_AHEAD) {
        if sent > 0 {
            sync::app_has_caught_up(server, crate::window(aim.window), deadline)?;
            deadline.check().map_err(Error::after_sending)?;
            if position(server)? != aim.at || !is_clear(server, aim)? {
                return Err(occluded(server, aim.at)?.after_sending().into());
            }
        }
        strike(server, button, NOTCHES_AHEAD.min(notches - sent))?;
    }
    Ok(())
}

fn drag(
    server: &Server,
    from: PointerTarget,
    to: PointerTarget,
    button: u8,
    duration: Duration,
    deadline: &Deadline,
) -> Result<(), Fault> {
    let steps = duration.div_duration_f64(FRAME).max(8.0) as i32;
    let between = |from: i32, to: i32, step: i32| {
        from + (f64::from(to - from) * f64::from(step) / f64::from(steps)) as i32
    };
    let catch_up = || {
        sync::app_has_caught_up(server, crate::window(from.window), &deadline.within(SETTLING * 2))
    };
    let carry = || {
        catch_up()?;
        deadline.sleep(BEFORE_DRAG);
        for step in 1..=steps {
            // A busy app would receive all the moves at once, and start the drag only after the
            // drop.
            if step <= FIRST_STEPS {
                catch_up()?;
            }
            server.focus()?;
            deadline.sleep(FRAME);
            deadline.check().map_err(Error::after_sending)?;
            move_to(
                server,
                Point::new(between(from.at.x, to.at.x, step), between(from.at.y, to.at.y, step)),
            )?;
        }
        // The two apps must agree on the drop before the button is released. A target may first
        // fetch the dragged data, and accept it only on a later move.
        for _ in 0..ROUNDS_OVER_TARGET {
            linger(server, to, deadline)?;
            for end in [from, to, from] {
                sync::app_has_caught_up(
                    server,
                    crate::window(end.window),
                    &deadline.within(SETTLING),
                )?;
            }
        }
        Ok(())
    };
    server.fake(BUTTON_PRESS_EVENT, button)?;
    let carried = carry();
    // Releasing halfway would drop the item on whatever is there, so return to the start first.
    if carried.is_err() {
        move_to(server, from.at)?;
    }
    server.fake(BUTTON_RELEASE_EVENT, button)?;
    carried
}
