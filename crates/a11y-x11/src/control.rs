//! Requests to the window manager.

use std::time::Duration;

use a11y_core::backend::{Delivery, NativeWindow, WindowRequest};
use a11y_core::text::one_line;
use a11y_core::{Code, Deadline, Error};
use x11rb::protocol::xproto::{
    Atom, ClientMessageEvent, ConfigureWindowAux, ConnectionExt, EventMask, Gravity, InputFocus,
    StackMode, Window,
};

use crate::server::{RequestError, Server};
use crate::sync;

const ACTIVATION_TIMEOUT: Duration = Duration::from_millis(1500);
/// The EWMH source indication that marks a request as the user's own, so that the window manager
/// does not treat it as an app stealing the focus.
const SOURCE_PAGER: u32 = 2;

const ICONIC_STATE: u32 = 3;
/// The flags of `_NET_MOVERESIZE_WINDOW` which say that x and y, or width and height, are given.
const POSITION_FLAGS: u32 = 0x3 << 8;
const SIZE_FLAGS: u32 = 0xc << 8;

fn send_client_message(
    server: &Server,
    window: Window,
    kind: Atom,
    data: [u32; 5],
) -> Result<(), RequestError> {
    let mask = EventMask::SUBSTRUCTURE_NOTIFY | EventMask::SUBSTRUCTURE_REDIRECT;
    server.conn.send_event(
        false,
        server.root,
        mask,
        ClientMessageEvent::new(32, window, kind, data),
    )?;
    Ok(())
}

pub(crate) fn manager_window(server: &Server) -> Result<Option<Window>, RequestError> {
    Ok(server.property(server.root, server.atoms._NET_SUPPORTING_WM_CHECK)?.into_u32s()?.pop())
}

pub(crate) fn manager_name(server: &Server) -> Result<String, RequestError> {
    let missing = || {
        Error::new(Code::Unsupported, "none is running, so dialogs may not get the focus")
            .with_hint("start one, such as Openbox")
    };
    let name =
        server.property(manager_window(server)?.ok_or_else(missing)?, server.atoms._NET_WM_NAME)?;
    Ok(one_line(&name.text()?))
}

pub(crate) fn activate(
    server: &Server,
    window: Window,
    deadline: &Deadline,
) -> Result<Delivery, RequestError> {
    let Server { conn, atoms, .. } = server;
    if manager_window(server)?.is_some() {
        // Some window managers only mark a window on another workspace as urgent, so switch to its
        // workspace first.
        let window_workspace = server.property(window, atoms._NET_WM_DESKTOP)?.into_u32s()?.pop();
        let current = server.property(server.root, atoms._NET_CURRENT_DESKTOP)?.into_u32s()?.pop();
        if let Some(workspace) = crate::windows::other_workspace(window_workspace, current) {
            send_client_message(
                server,
                server.root,
                atoms._NET_CURRENT_DESKTOP,
                [workspace, 0, 0, 0, 0],
            )?;
        }
        send_client_message(server, window, atoms._NET_ACTIVE_WINDOW, [SOURCE_PAGER, 0, 0, 0, 0])?;
    } else {
        conn.configure_window(window, &ConfigureWindowAux::new().stack_mode(StackMode::ABOVE))?;
        conn.set_input_focus(InputFocus::PARENT, window, x11rb::CURRENT_TIME)?;
    }
    let until = deadline.within(ACTIVATION_TIMEOUT);
    if !sync::poll_until(&until, || Ok(server.focus_chain()?.contains(&window)))? {
        return Ok(Delivery::Refused);
    }
    sync::wait_for_app(server, window, &until)?;
    Ok(Delivery::Accepted)
}

pub(crate) fn request(
    server: &Server,
    window: &NativeWindow,
    request: WindowRequest,
) -> Result<(), RequestError> {
    manager_name(server)?;
    let atoms = &server.atoms;
    let maximize = |on: u32| {
        let (horizontal, vertical) =
            (atoms._NET_WM_STATE_MAXIMIZED_HORZ, atoms._NET_WM_STATE_MAXIMIZED_VERT);
        (atoms._NET_WM_STATE, [on, horizontal, vertical, SOURCE_PAGER, 0])
    };
    let (kind, data) = match request {
        WindowRequest::Place(wanted) => {
            // The window manager's geometry includes the shadow that the app draws. With static
            // gravity it excludes the window manager's own border.
            let (client, content) = (window.client, window.content);
            let [x, y, width, height] = [
                wanted.x + client.x - content.x,
                wanted.y + client.y - content.y,
                wanted.width + client.width - content.width,
                wanted.height + client.height - content.height,
            ]
            .map(i32::cast_unsigned);
            let flags = u32::from(Gravity::STATIC) | SIZE_FLAGS | SOURCE_PAGER << 12;
            // Openbox tells a window its new position only if its size stays the same. Java goes by
            // what it was last told, and would take a click in one of its menus for a click elsewhere.
            let (id, kind) = (crate::window_id(window.id), atoms._NET_MOVERESIZE_WINDOW);
            send_client_message(server, id, kind, [flags, 0, 0, width, height])?;
            (kind, [flags | POSITION_FLAGS, x, y, width, height])
        }
        WindowRequest::Minimize => (atoms.WM_CHANGE_STATE, [ICONIC_STATE, 0, 0, 0, 0]),
        WindowRequest::Maximize => maximize(1),
        WindowRequest::Unmaximize => maximize(0),
        WindowRequest::Close => (atoms._NET_CLOSE_WINDOW, [0, SOURCE_PAGER, 0, 0, 0]),
    };
    send_client_message(server, crate::window_id(window.id), kind, data)
}
