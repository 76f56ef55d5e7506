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
use crate::server::{RequestError, Server};
use crate::{sync, windows};

/// How long to wait for a raised window to reach the top, or for an app to process a click.
const SETTLE_TIMEOUT: Duration = Duration::from_millis(300);
/// How long the window manager may delay a click before passing it on.
const CLICK_DELIVERY_TIMEOUT: Duration = Duration::from_secs(2);

/// GTK 4 does not start a drag until 100 ms after it has handled the press.
const DRAG_START_DELAY: Duration = Duration::from_millis(120);
/// How many of a drag's first moves wait for the app.
const SYNCHRONISED_DRAG_STEPS: i32 = 4;
/// How often the pointer is nudged over the drop target before the button is released.
const DROP_NUDGES: usize = 5;

const FRAME_INTERVAL: Duration = Duration::from_millis(16);
/// How many wheel notches may wait in the app's event queue.
const MAX_QUEUED_NOTCHES: usize = 50;

pub(crate) fn position(server: &Server) -> Result<Point<OnScreen>, RequestError> {
    let pointer = server.conn.query_pointer(server.root)?.reply()?;
    Ok(Point::new(pointer.root_x.into(), pointer.root_y.into()))
}

fn coordinates(at: Point<OnScreen>) -> (i16, i16) {
    let to_i16 = |n: i32| i16::try_from(n).unwrap_or(i16::MIN);
    (to_i16(at.x), to_i16(at.y))
}

fn move_to(server: &Server, at: Point<OnScreen>) -> Result<(), RequestError> {
    let (x, y) = coordinates(at);
    server.conn.xtest_fake_input(
        MOTION_NOTIFY_EVENT,
        0,
        x11rb::CURRENT_TIME,
        server.root,
        x,
        y,
        0,
    )?;
    Ok(())
}

/// Lists the nested windows that contain a point, outermost first.
fn windows_at(server: &Server, at: Point<OnScreen>) -> Result<Vec<Window>, RequestError> {
    let (x, y) = coordinates(at);
    let mut found = Vec::new();
    let mut outer = server.root;
    loop {
        outer = server.conn.translate_coordinates(server.root, outer, x, y)?.reply()?.child;
        if outer == x11rb::NONE {
            return Ok(found);
        }
        found.push(outer);
    }
}

fn occluded_error(server: &Server, at: Point<OnScreen>) -> Result<Error, RequestError> {
    let under_pointer = windows_at(server, at)?;
    let windows = windows::list(server)?;
    let cover = windows.iter().find(|window| under_pointer.contains(&crate::window_id(window.id)));
    let message = match cover {
        Some(cover) => format!("{cover} is in the way"),
        None => format!("the window cannot be reached at {},{} on the screen", at.x, at.y),
    };
    Ok(Error::new(Code::Occluded, message))
}

fn button_number(button: Button) -> u8 {
    match button {
        Button::Left => 1,
        Button::Middle => 2,
        Button::Right => 3,
    }
}

fn buttons_are_up(server: &Server) -> Result<bool, RequestError> {
    let buttons = KeyButMask::BUTTON1 | KeyButMask::BUTTON2 | KeyButMask::BUTTON3;
    Ok(!server.conn.query_pointer(server.root)?.reply()?.mask.intersects(buttons))
}

fn is_reachable(server: &Server, target: PointerTarget) -> Result<bool, RequestError> {
    Ok(windows_at(server, target.at)?.contains(&crate::window_id(target.window)))
}

fn wait_until_reachable(
    server: &Server,
    target: PointerTarget,
    deadline: &Deadline,
) -> Result<(), RequestError> {
    if sync::poll_until(&deadline.within(SETTLE_TIMEOUT), || is_reachable(server, target))? {
        return Ok(());
    }
    Err(occluded_error(server, target.at)?.into())
}

/// A tooltip from an earlier hover may cover the target. It closes once the pointer moves onto it.
fn dismiss_tooltip(server: &Server, target: PointerTarget) -> Result<(), RequestError> {
    let under_pointer = windows_at(server, target.at)?;
    if under_pointer.contains(&crate::window_id(target.window)) {
        return Ok(());
    }
    let windows = windows::list(server)?;
    let is_tooltip = windows
        .iter()
        .any(|window| window.tooltip && under_pointer.contains(&crate::window_id(window.id)));
    if is_tooltip { move_to(server, target.at) } else { Ok(()) }
}

/// Performs `gesture` at the target. Afterwards the pointer returns to where it was, unless the
/// gesture is a hover, or the app could then take that place for the gesture's.
pub(crate) fn point(
    server: &Server,
    target: PointerTarget,
    gesture: &Gesture,
    deadline: &Deadline,
) -> Result<(), RequestError> {
    let window = crate::window_id(target.window);
    // Acquiring the keyboard fails while the user holds a modifier, which would change the
    // gesture's meaning.
    let mut keyboard = Keyboard::acquire(server, window, deadline)?;
    if !sync::poll_until(&deadline.within(SETTLE_TIMEOUT), || buttons_are_up(server))? {
        return Err(Error::new(Code::UserActive, "a pointer button is held down").into());
    }
    let original_position = position(server)?;
    // egui applies all of a frame's presses at the last place in its window that the pointer was at.
    let must_stay = sync::defers_events(server, window)? && is_pointer_over(server, window)?;
    dismiss_tooltip(server, target)?;
    wait_until_reachable(server, target, deadline)?;
    if let Gesture::Drag { to, .. } = gesture {
        wait_until_reachable(server, *to, deadline)?;
    }
    deadline.check()?;
    // Once a pop-up has closed under the resting pointer, GTK 4 loses a press that follows a single
    // jump. So the pointer arrives in two moves, far enough apart in time not to be merged.
    move_to(server, Point::new(target.at.x - 1, target.at.y))?;
    server.sync()?;
    deadline.sleep(FRAME_INTERVAL * 2);
    move_to(server, target.at)?;
    // The server keeps the pointer on the screen, so it may have stopped short.
    if position(server)? != target.at || !is_reachable(server, target)? {
        move_to(server, original_position)?;
        return Err(occluded_error(server, target.at)?.into());
    }
    let result = match gesture {
        Gesture::Hover => return nudge(server, target, deadline),
        Gesture::Click(click) => nudge_in_popup(server, target, deadline)
            .and_then(|()| keyboard.hold(&click.modifiers))
            .and_then(
                |()| if click.modifiers.is_empty() { Ok(()) } else { keyboard.record_held(None) },
            )
            .and_then(|()| {
                click_repeatedly(server, button_number(click.button), click.count.into())
            }),
        Gesture::Wheel(direction, notches) => wheel(server, target, *direction, *notches, deadline),
        Gesture::Drag { to, button, duration } => {
            keyboard.record_held(Some(button_number(*button)))?;
            drag(server, target, *to, button_number(*button), *duration, deadline)
        }
    };
    // A window manager delays a click while it inspects it, and moving the pointer during that time
    // loses the click.
    sync::poll_until(&Deadline::after(CLICK_DELIVERY_TIMEOUT), || buttons_are_up(server))?;
    keyboard.release()?;
    // A click handler may query the pointer's position in order to open a menu there.
    sync::wait_for_app(server, window, &deadline.within(SETTLE_TIMEOUT))?;
    if !must_stay {
        move_to(server, original_position)?;
    }
    result
}

fn is_pointer_over(server: &Server, window: u32) -> Result<bool, RequestError> {
    let (pointer, size) = (server.conn.query_pointer(window)?, server.conn.get_geometry(window)?);
    let (pointer, size) = (pointer.reply()?, size.reply()?);
    let is_within = |at: i16, length: u16| u16::try_from(at).is_ok_and(|at| at < length);
    Ok(is_within(pointer.win_x, size.width) && is_within(pointer.win_y, size.height))
}

/// A Qt menu treats a press as a dismissal unless the pointer has moved inside it at least seven
/// times. Qt merges the moves that wait in its queue, so each must be handled before the next is
/// sent.
fn nudge_in_popup(
    server: &Server,
    target: PointerTarget,
    deadline: &Deadline,
) -> Result<(), RequestError> {
    const MOVES: i32 = 8;
    let window = crate::window_id(target.window);
    if !server.conn.get_window_attributes(window)?.reply()?.override_redirect
        || !sync::supports_ping(server, window)?
    {
        return Ok(());
    }
    let until = deadline.within(SETTLE_TIMEOUT * 3);
    for remaining in (0..MOVES).rev() {
        sync::wait_for_app(server, window, &until)?;
        move_to(server, Point::new(target.at.x + remaining % 2, target.at.y))?;
    }
    Ok(())
}

/// Clicks with a pause in between, because Qt 6.11 misses a double click whose presses have the
/// same timestamp.
fn click_repeatedly(server: &Server, button: u8, times: usize) -> Result<(), RequestError> {
    for sent in 0..times {
        if sent > 0 {
            server.sync()?;
            std::thread::sleep(FRAME_INTERVAL);
        }
        press_and_release(server, button, 1)?;
    }
    Ok(())
}

fn press_and_release(server: &Server, button: u8, times: usize) -> Result<(), RequestError> {
    (0..times).try_for_each(|_| {
        server.fake_input(BUTTON_PRESS_EVENT, button)?;
        server.fake_input(BUTTON_RELEASE_EVENT, button)
    })
}

/// Moves the pointer by one pixel and back. A jump only enters a widget, and tooltips wait for
/// motion inside it.
fn nudge(server: &Server, target: PointerTarget, deadline: &Deadline) -> Result<(), RequestError> {
    for at in [Point::new(target.at.x + 1, target.at.y), target.at] {
        server.sync()?;
        deadline.sleep(FRAME_INTERVAL);
        move_to(server, at)?;
    }
    Ok(())
}

fn wheel(
    server: &Server,
    target: PointerTarget,
    direction: Direction,
    notches: usize,
    deadline: &Deadline,
) -> Result<(), RequestError> {
    let button = match direction {
        Direction::Up => 4,
        Direction::Down => 5,
        Direction::Left => 6,
        Direction::Right => 7,
    };
    for sent in (0..notches).step_by(MAX_QUEUED_NOTCHES) {
        if sent > 0 {
            sync::wait_for_app(server, crate::window_id(target.window), deadline)?;
            deadline.check().map_err(Error::after_sending)?;
            if position(server)? != target.at || !is_reachable(server, target)? {
                return Err(occluded_error(server, target.at)?.after_sending().into());
            }
        }
        press_and_release(server, button, MAX_QUEUED_NOTCHES.min(notches - sent))?;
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
) -> Result<(), RequestError> {
    let steps = duration.div_duration_f64(FRAME_INTERVAL).max(8.0) as i32;
    let interpolate = |from: i32, to: i32, step: i32| {
        from + (f64::from(to - from) * f64::from(step) / f64::from(steps)) as i32
    };
    let wait_for_source = || {
        sync::wait_for_app(
            server,
            crate::window_id(from.window),
            &deadline.within(SETTLE_TIMEOUT * 2),
        )
    };
    let move_to_target = || {
        wait_for_source()?;
        deadline.sleep(DRAG_START_DELAY);
        for step in 1..=steps {
            // A busy app would receive all the moves at once, and start the drag only after the
            // drop.
            if step <= SYNCHRONISED_DRAG_STEPS {
                wait_for_source()?;
            }
            server.sync()?;
            deadline.sleep(FRAME_INTERVAL);
            deadline.check().map_err(Error::after_sending)?;
            move_to(
                server,
                Point::new(
                    interpolate(from.at.x, to.at.x, step),
                    interpolate(from.at.y, to.at.y, step),
                ),
            )?;
        }
        // The two apps must agree on the drop before the button is released. A target may first
        // fetch the dragged data, and accept it only on a later move.
        for _ in 0..DROP_NUDGES {
            nudge(server, to, deadline)?;
            for end in [from, to, from] {
                sync::wait_for_app(
                    server,
                    crate::window_id(end.window),
                    &deadline.within(SETTLE_TIMEOUT),
                )?;
            }
        }
        Ok(())
    };
    server.fake_input(BUTTON_PRESS_EVENT, button)?;
    let moved = move_to_target();
    // Releasing halfway would drop the item on whatever is there, so return to the start first.
    if moved.is_err() {
        move_to(server, from.at)?;
    }
    server.fake_input(BUTTON_RELEASE_EVENT, button)?;
    moved
}
