//! Waits for the window manager and for apps.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use a11y_core::Deadline;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt, EventMask, Window,
};

use crate::server::{Fault, Server};

/// The fixed wait for an app that cannot be pinged. It was long enough for the app to load a new
/// keymap in every measured case.
const BLIND_WAIT: Duration = Duration::from_millis(100);
const POLL: Duration = Duration::from_millis(3);

/// Polls `condition`, and returns whether it became true before the deadline.
pub(crate) fn until(
    deadline: &Deadline,
    mut condition: impl FnMut() -> Result<bool, Fault>,
) -> Result<bool, Fault> {
    while !condition()? {
        if deadline.is_expired() {
            return Ok(false);
        }
        deadline.sleep(POLL);
    }
    Ok(true)
}

pub(crate) fn answers_pings(server: &Server, window: Window) -> Result<bool, Fault> {
    let protocols = server.property(window, server.atoms.WM_PROTOCOLS)?.numbers()?;
    Ok(protocols.contains(&server.atoms._NET_WM_PING))
}

/// Waits until the app has handled every event sent so far, or its window has closed. Returns false
/// on timeout. An app handles events in order, so its response to a ping proves that it has caught
/// up.
pub(crate) fn app_has_caught_up(
    server: &Server,
    window: Window,
    until: &Deadline,
) -> Result<bool, Fault> {
    static LAST_TOKEN: AtomicU32 = AtomicU32::new(1);
    let Server { x, root, atoms } = server;
    let protocols = || server.property(window, atoms.WM_PROTOCOLS)?.numbers();
    if !answers_pings(server, window)? {
        until.sleep(BLIND_WAIT);
        return Ok(true);
    }
    let listen = |mask| {
        x.change_window_attributes(*root, &ChangeWindowAttributesAux::new().event_mask(mask))
    };
    let ping = [atoms._NET_WM_PING, LAST_TOKEN.fetch_add(1, Ordering::Relaxed), window, 0, 0];
    // Qt sends its response with the first of these masks, and other toolkits use the second.
    listen(EventMask::STRUCTURE_NOTIFY | EventMask::SUBSTRUCTURE_NOTIFY)?;
    x.send_event(
        false,
        window,
        EventMask::NO_EVENT,
        ClientMessageEvent::new(32, window, atoms.WM_PROTOCOLS, ping),
    )?;
    let caught_up = loop {
        let closed = protocols()?.is_empty();
        let mut answered = false;
        while let Some(event) = x.poll_for_event()? {
            answered |= matches!(event, Event::ClientMessage(pong) if pong.data.as_data32()[..2] == ping[..2]);
        }
        if answered || closed || until.is_expired() {
            break answered || closed;
        }
        server.wait_readable(until.slice());
    };
    listen(EventMask::NO_EVENT)?;
    Ok(caught_up)
}
