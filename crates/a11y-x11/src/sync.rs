//! Waits for the window manager and for apps.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use a11y_core::Deadline;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt, EventMask, Window,
};

use crate::clients::maker_pid;
use crate::idle::wait_until_idle;
use crate::server::{RequestError, Server};

/// The longest wait for an app that cannot be pinged. It was long enough for the app to load a new
/// keymap in every measured case.
const NO_PING_DELAY: Duration = Duration::from_millis(100);
const POLL_INTERVAL: Duration = Duration::from_millis(3);

/// Polls `condition`, and returns whether it became true before the deadline.
pub(crate) fn poll_until(
    deadline: &Deadline,
    mut condition: impl FnMut() -> Result<bool, RequestError>,
) -> Result<bool, RequestError> {
    while !condition()? {
        if deadline.is_expired() {
            return Ok(false);
        }
        deadline.sleep(POLL_INTERVAL);
    }
    Ok(true)
}

pub(crate) fn supports_ping(server: &Server, window: Window) -> Result<bool, RequestError> {
    let protocols = server.property(window, server.atoms.WM_PROTOCOLS)?.into_u32s()?;
    Ok(protocols.contains(&server.atoms._NET_WM_PING))
}

/// Whether an app may answer a ping before it has acted on the events that came first. Game loops
/// such as winit's do, as they collect events for their next frame. They are told from the
/// widget toolkits by not offering to synchronise their drawing with the window manager.
pub(crate) fn defers_events(server: &Server, window: Window) -> Result<bool, RequestError> {
    let sync_request = server.conn.intern_atom(false, b"_NET_WM_SYNC_REQUEST")?;
    let protocols = server.property(window, server.atoms.WM_PROTOCOLS)?.into_u32s()?;
    let synchronises = protocols.contains(&sync_request.reply()?.atom);
    Ok(protocols.contains(&server.atoms._NET_WM_PING) && !synchronises)
}

/// Waits until the app has handled every event sent so far, or its window has closed. Returns false
/// on timeout. An app handles events in order, so its response to a ping proves that it has caught
/// up.
pub(crate) fn wait_for_app(
    server: &Server,
    window: Window,
    until: &Deadline,
) -> Result<bool, RequestError> {
    static LAST_TOKEN: AtomicU32 = AtomicU32::new(1);
    let Server { conn, root, atoms } = server;
    let protocols = || server.property(window, atoms.WM_PROTOCOLS)?.into_u32s();
    if !supports_ping(server, window)? {
        // By the end of the round trips below, the server has written the app's events.
        let until = until.within(NO_PING_DELAY);
        match maker_pid(server, window)? {
            Some(pid) => wait_until_idle(pid, &until),
            None => until.wait(),
        }
        return Ok(true);
    }
    let select_events = |mask| {
        conn.change_window_attributes(*root, &ChangeWindowAttributesAux::new().event_mask(mask))
    };
    let ping = [atoms._NET_WM_PING, LAST_TOKEN.fetch_add(1, Ordering::Relaxed), window, 0, 0];
    // Qt sends its response with the first of these masks, and other toolkits use the second.
    select_events(EventMask::STRUCTURE_NOTIFY | EventMask::SUBSTRUCTURE_NOTIFY)?;
    conn.send_event(
        false,
        window,
        EventMask::NO_EVENT,
        ClientMessageEvent::new(32, window, atoms.WM_PROTOCOLS, ping),
    )?;
    let caught_up = loop {
        let closed = protocols()?.is_empty();
        let mut answered = false;
        while let Some(event) = conn.poll_for_event()? {
            answered |= matches!(event, Event::ClientMessage(pong) if pong.data.as_data32()[..2] == ping[..2]);
        }
        if answered || closed || until.is_expired() {
            break answered || closed;
        }
        server.wait_readable(until.slice());
    };
    select_events(EventMask::NO_EVENT)?;
    Ok(caught_up)
}
