//! Clicking through XTEST.

use std::time::Duration;

use a11y_core::backend::{Button, Click};
use a11y_core::{Code, Deadline, Error, OnScreen, Point};
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt, KeyButMask, MOTION_NOTIFY_EVENT,
    Window,
};
use x11rb::protocol::xtest::ConnectionExt as _;

use crate::keyboard::Keyboard;
use crate::server::{Fault, Server};
use crate::{sync, windows};

/// For a window that was just raised to come to the top, and for an app to take a click.
const SETTLING: Duration = Duration::from_millis(300);
const HELD_BACK: Duration = Duration::from_secs(2);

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

/// The windows that a click at a point would pass through, outermost first.
fn windows_at(server: &Server, at: Point<OnScreen>) -> Result<Vec<Window>, Fault> {
    let (x, y) = coordinates(at);
    let (mut found, mut outer) = (Vec::new(), server.root);
    loop {
        outer = server.x.translate_coordinates(server.root, outer, x, y)?.reply()?.child;
        if outer == x11rb::NONE {
            return Ok(found);
        }
        found.push(outer);
    }
}

fn occluded(server: &Server, at: Point<OnScreen>) -> Result<Error, Fault> {
    let (there, all) = (windows_at(server, at)?, windows::list(server)?);
    let cover = all.iter().find(|window| there.contains(&crate::window(window.id)));
    let message = match cover {
        Some(cover) => format!("{} is in the way", windows::mention(cover)),
        None => format!("the window cannot be reached at {},{} on the screen", at.x, at.y),
    };
    Ok(Error::new(Code::Occluded, message))
}

pub(crate) fn click(
    server: &Server,
    window: Window,
    at: Point<OnScreen>,
    click: &Click,
    deadline: &Deadline,
) -> Result<(), Fault> {
    // This also refuses while the person holds a modifier, which would change the click's meaning.
    let mut keyboard = Keyboard::take(server, window, deadline)?;
    let buttons = KeyButMask::BUTTON1 | KeyButMask::BUTTON2 | KeyButMask::BUTTON3;
    let buttons_are_up =
        || Ok(!server.x.query_pointer(server.root)?.reply()?.mask.intersects(buttons));
    if !sync::until(&deadline.within(SETTLING), buttons_are_up)? {
        return Err(Error::new(Code::UserActive, "a pointer button is held down").into());
    }
    let is_clear = || Ok(windows_at(server, at)?.contains(&window));
    if !sync::until(&deadline.within(SETTLING), is_clear)? {
        return Err(occluded(server, at)?.into());
    }
    deadline.check()?;
    let home = position(server)?;
    move_to(server, at)?;
    // The server keeps the pointer on the screen, so it may have stopped short.
    let arrived = position(server)? == at && is_clear()?;
    if arrived {
        keyboard.hold(&click.modifiers)?;
        let button = match click.button {
            Button::Left => 1,
            Button::Middle => 2,
            Button::Right => 3,
        };
        for _ in 0..click.count {
            server.fake(BUTTON_PRESS_EVENT, button)?;
            server.fake(BUTTON_RELEASE_EVENT, button)?;
        }
        // A window manager holds a click back while it looks at it. Moving on meanwhile loses it.
        sync::until(&Deadline::after(HELD_BACK), buttons_are_up)?;
        keyboard.release()?;
        // A handler may ask where the pointer is, to put a menu there.
        sync::app_has_caught_up(server, window, &deadline.within(SETTLING))?;
    }
    move_to(server, home)?;
    if arrived { Ok(()) } else { Err(occluded(server, at)?.into()) }
}
