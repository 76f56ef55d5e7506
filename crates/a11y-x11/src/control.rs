//! Requests to the window manager.

use std::time::Duration;

use a11y_core::backend::{Delivery, NativeWindow, WindowRequest};
use a11y_core::text::one_line;
use a11y_core::{Code, Deadline, Error};
use x11rb::protocol::xproto::{
    Atom, ClientMessageEvent, ConfigureWindowAux, ConnectionExt, EventMask, Gravity, InputFocus,
    StackMode, Window,
};

use crate::server::{Fault, Server};
use crate::sync;

const ACTIVATION: Duration = Duration::from_millis(1500);
/// The EWMH source indication that marks a request as the user's own, so that the window manager
/// does not treat it as an app stealing the focus.
const FROM_PAGER: u32 = 2;

const ICONIC: u32 = 3;
/// The flags of `_NET_MOVERESIZE_WINDOW` which say that x, y, width and height are all given.
const WHOLE_GEOMETRY: u32 = 0xf << 8;

fn tell(server: &Server, window: Window, kind: Atom, data: [u32; 5]) -> Result<(), Fault> {
    let mask = EventMask::SUBSTRUCTURE_NOTIFY | EventMask::SUBSTRUCTURE_REDIRECT;
    server.x.send_event(
        false,
        server.root,
        mask,
        ClientMessageEvent::new(32, window, kind, data),
    )?;
    Ok(())
}

fn manager(server: &Server) -> Result<Option<Window>, Fault> {
    Ok(server.property(server.root, server.atoms._NET_SUPPORTING_WM_CHECK)?.numbers()?.pop())
}

pub(crate) fn manager_name(server: &Server) -> Result<String, Fault> {
    let missing = || {
        Error::new(Code::Unsupported, "none is running, so dialogs may not get the focus")
            .with_hint("start one, such as Openbox")
    };
    let name = server.property(manager(server)?.ok_or_else(missing)?, server.atoms._NET_WM_NAME)?;
    Ok(one_line(&name.text()?))
}

pub(crate) fn activate(
    server: &Server,
    window: Window,
    deadline: &Deadline,
) -> Result<Delivery, Fault> {
    let Server { x, atoms, .. } = server;
    if manager(server)?.is_some() {
        // Some window managers only mark a window on another workspace as urgent, so switch to its
        // workspace first.
        let own = server.property(window, atoms._NET_WM_DESKTOP)?.numbers()?.pop();
        let current = server.property(server.root, atoms._NET_CURRENT_DESKTOP)?.numbers()?.pop();
        if let Some(workspace) = crate::windows::other_workspace(own, current) {
            tell(server, server.root, atoms._NET_CURRENT_DESKTOP, [workspace, 0, 0, 0, 0])?;
        }
        tell(server, window, atoms._NET_ACTIVE_WINDOW, [FROM_PAGER, 0, 0, 0, 0])?;
    } else {
        x.configure_window(window, &ConfigureWindowAux::new().stack_mode(StackMode::ABOVE))?;
        x.set_input_focus(InputFocus::PARENT, window, x11rb::CURRENT_TIME)?;
    }
    let until = deadline.within(ACTIVATION);
    if !sync::until(&until, || Ok(server.focus_chain()?.contains(&window)))? {
        return Ok(Delivery::Refused);
    }
    sync::app_has_caught_up(server, window, &until)?;
    Ok(Delivery::Accepted)
}

pub(crate) fn request(
    server: &Server,
    window: &NativeWindow,
    request: WindowRequest,
) -> Result<(), Fault> {
    manager_name(server)?;
    let atoms = &server.atoms;
    let maximize = |on: u32| {
        let (across, down) =
            (atoms._NET_WM_STATE_MAXIMIZED_HORZ, atoms._NET_WM_STATE_MAXIMIZED_VERT);
        (atoms._NET_WM_STATE, [on, across, down, FROM_PAGER, 0])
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
            let flags = u32::from(Gravity::STATIC) | WHOLE_GEOMETRY | FROM_PAGER << 12;
            (atoms._NET_MOVERESIZE_WINDOW, [flags, x, y, width, height])
        }
        WindowRequest::Minimize => (atoms.WM_CHANGE_STATE, [ICONIC, 0, 0, 0, 0]),
        WindowRequest::Maximize => maximize(1),
        WindowRequest::Unmaximize => maximize(0),
        WindowRequest::Close => (atoms._NET_CLOSE_WINDOW, [0, FROM_PAGER, 0, 0, 0]),
    };
    tell(server, crate::window(window.id), kind, data)
}
