//! Lists windows and displays, using the window manager's EWMH properties.

use a11y_core::backend::{Display, NativeId, NativeWindow, Shell};
use a11y_core::{OnScreen, Rect};
use x11rb::connection::Connection;
use x11rb::protocol::randr::ConnectionExt as _;
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _};
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, MapState, Window, WindowClass};

use crate::server::{RequestError, Server};

pub(crate) fn list(server: &Server) -> Result<Vec<NativeWindow>, RequestError> {
    let Server { conn, root, atoms } = server;
    let managed = server.property(*root, atoms._NET_CLIENT_LIST)?;
    let current = server.property(*root, atoms._NET_CURRENT_DESKTOP)?;
    let top_levels = conn.query_tree(*root)?.reply()?.children;
    let attributes: Vec<_> =
        top_levels.iter().map(|&top| conn.get_window_attributes(top)).collect();
    let mut all: Vec<_> = managed.into_u32s()?.into_iter().map(|window| (window, false)).collect();
    let has_no_managed_windows = all.is_empty();
    for (window, attributes) in top_levels.into_iter().zip(attributes) {
        if let Some(attributes) = attributes?.reply_unchecked()?
            && attributes.map_state == MapState::VIEWABLE
            && attributes.class == WindowClass::INPUT_OUTPUT
            && (attributes.override_redirect || has_no_managed_windows)
        {
            all.push((window, attributes.override_redirect));
        }
    }
    let current = current.into_u32s()?.pop();
    let pending: Vec<_> = all
        .into_iter()
        .map(|(window, popup)| request_window(server, window, popup, current))
        .collect();
    let focus = server.focus_chain()?;
    pending.into_iter().filter_map(|read| read.and_then(|read| read(&focus)).transpose()).collect()
}

type WindowResult = Result<Option<NativeWindow>, RequestError>;

/// Sends all requests about a window, and returns a function that reads the replies. This lets the
/// requests for all windows share one round trip.
fn request_window(
    server: &Server,
    window: Window,
    popup: bool,
    current_workspace: Option<u32>,
) -> Result<impl FnOnce(&[Window]) -> WindowResult, RequestError> {
    let Server { conn, root, atoms } = server;
    let size = conn.get_geometry(window)?;
    let corner = conn.translate_coordinates(window, *root, 0, 0)?;
    let title = server.property(window, atoms._NET_WM_NAME)?;
    let legacy_title = server.property(window, AtomEnum::WM_NAME)?;
    let class = server.property(window, AtomEnum::WM_CLASS)?;
    let owner = server.property(window, AtomEnum::WM_TRANSIENT_FOR)?;
    let states = server.property(window, atoms._NET_WM_STATE)?;
    let workspace = server.property(window, atoms._NET_WM_DESKTOP)?;
    let border = server.property(window, atoms._NET_FRAME_EXTENTS)?;
    let shadow = server.property(window, atoms._GTK_FRAME_EXTENTS)?;
    let window_types = server.property(window, atoms._NET_WM_WINDOW_TYPE)?;
    let role = server.property(window, atoms.WM_WINDOW_ROLE)?;
    let launch = server.property(window, atoms._NET_STARTUP_ID)?;
    let claimed_pid = server.property(window, atoms._NET_WM_PID)?;
    // The server's record of the pid is more reliable, because a sandboxed app reports a pid from
    // its own namespace.
    let client = ClientIdSpec { client: window, mask: ClientIdMask::LOCAL_CLIENT_PID };
    let server_pid = conn.res_query_client_ids(&[client]).ok();
    Ok(move |focus: &[Window]| {
        let (Some(size), Some(corner)) = (size.reply_unchecked()?, corner.reply_unchecked()?)
        else {
            return Ok(None);
        };
        let client = Rect::new(
            corner.dst_x.into(),
            corner.dst_y.into(),
            size.width.into(),
            size.height.into(),
        );
        let server_pid = server_pid.and_then(|ids| ids.reply().ok()?.ids.pop()?.value.pop());
        let title = title.text()?;
        let states = states.into_u32s()?;
        let window_types = window_types.into_u32s()?;
        let class = class.text()?;
        let shell = match window_types.first().copied().unwrap_or_default() {
            kind if kind == atoms._NET_WM_WINDOW_TYPE_NOTIFICATION => Some(Shell::Notification),
            kind if kind != atoms._NET_WM_WINDOW_TYPE_DOCK => None,
            _ if spans_an_edge(server, client) => Some(Shell::Panel),
            _ => Some(Shell::Dock),
        };
        let described = NativeWindow {
            id: NativeId(window.into()),
            pid: server_pid.or(claimed_pid.into_u32s()?.pop()),
            app_name: class.split('\0').next().unwrap_or_default().to_owned(),
            title: if title.is_empty() { legacy_title.text()? } else { title },
            frame: with_extents(client, &border.into_u32s()?, 1),
            client,
            content: with_extents(client, &shadow.into_u32s()?, -1),
            owner: owner
                .into_u32s()?
                .pop()
                .filter(|owner| owner != root)
                .map(|id| NativeId(id.into())),
            modal: states.contains(&atoms._NET_WM_STATE_MODAL),
            minimized: states.contains(&atoms._NET_WM_STATE_HIDDEN),
            maximized: [atoms._NET_WM_STATE_MAXIMIZED_HORZ, atoms._NET_WM_STATE_MAXIMIZED_VERT]
                .iter()
                .all(|state| states.contains(state)),
            on_other_workspace: other_workspace(workspace.into_u32s()?.pop(), current_workspace)
                .is_some(),
            shell,
            file_dialog: crate::file_dialog::path_entry(&role.text()?),
            launch_token: launch.text()?,
            popup: shell.is_none()
                && (popup || window_types.contains(&atoms._NET_WM_WINDOW_TYPE_SPLASH)),
            tooltip: window_types.contains(&atoms._NET_WM_WINDOW_TYPE_TOOLTIP),
            focused: focus.contains(&window),
        };
        // Toolkits and window managers create one-pixel windows for internal use.
        Ok((client.width > 1 && client.height > 1 && class != crate::cursor::CLASS)
            .then_some(described))
    })
}

/// Returns a window's workspace, unless it is the current one or the window is on all workspaces.
pub(crate) fn other_workspace(workspace: Option<u32>, current: Option<u32>) -> Option<u32> {
    workspace.filter(|&workspace| {
        workspace != u32::MAX && current.is_some_and(|current| current != workspace)
    })
}

/// Tells a panel from a dock, which have the same window type in X11. A panel spans a whole edge of
/// its display.
fn spans_an_edge(server: &Server, bounds: Rect<OnScreen>) -> bool {
    let mut screens = server.conn.setup().roots.iter().filter(|screen| screen.root == server.root);
    // A third of the screen is enough, to allow for three displays in a row.
    screens.any(|screen| {
        let spans = |length: i32, whole: u16| length * 3 >= i32::from(whole);
        spans(bounds.width, screen.width_in_pixels) || spans(bounds.height, screen.height_in_pixels)
    })
}

/// Grows `rect` by its left, right, top and bottom extents, or shrinks it if `sign` is -1.
fn with_extents(rect: Rect<OnScreen>, extents: &[u32], sign: i32) -> Rect<OnScreen> {
    let &[left, right, top, bottom] = extents else { return rect };
    let [left, right, top, bottom] =
        [left, right, top, bottom].map(|side| sign * i32::from(side as u16));
    Rect::new(rect.x - left, rect.y - top, rect.width + left + right, rect.height + top + bottom)
}

pub(crate) fn displays(server: &Server) -> Result<Vec<Display>, RequestError> {
    let conn = &server.conn;
    let work_area = match server.property(server.root, server.atoms._NET_WORKAREA)?.into_u32s()?[..]
    {
        [x, y, width, height, ..] => {
            Some(Rect::new(x as i32, y as i32, width as i32, height as i32))
        }
        _ => None,
    };
    let mut displays = Vec::new();
    for monitor in conn.randr_get_monitors(server.root, true)?.reply()?.monitors {
        let name = conn.get_atom_name(monitor.name)?.reply()?.name;
        let bounds = Rect::new(
            monitor.x.into(),
            monitor.y.into(),
            monitor.width.into(),
            monitor.height.into(),
        );
        displays.push(Display {
            name: String::from_utf8_lossy(&name).into_owned(),
            bounds,
            work_area: work_area
                .and_then(|work_area| work_area.intersection(bounds))
                .unwrap_or(bounds),
            primary: monitor.primary,
        });
    }
    Ok(displays)
}
