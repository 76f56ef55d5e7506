//! Which processes the X server's clients are.

use x11rb::connection::Connection;
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _};
use x11rb::protocol::xproto::Window;

use crate::control::manager_window;
use crate::server::{RequestError, Server};

/// The pid of the client that made a resource, in the server's PID namespace. A client on another
/// machine has none.
pub(crate) fn client_pid(server: &Server, resource: u32) -> Option<u32> {
    let client = ClientIdSpec { client: resource, mask: ClientIdMask::LOCAL_CLIENT_PID };
    server.conn.res_query_client_ids(&[client]).ok()?.reply().ok()?.ids.pop()?.value.pop()
}

/// A process's pid in each of the namespaces that it is in.
fn namespace_pids(pid: u32) -> Vec<u32> {
    let status = std::fs::read(format!("/proc/{pid}/status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let pids = status.lines().find_map(|line| line.strip_prefix("NSpid:")).unwrap_or_default();
    pids.split_whitespace().filter_map(|pid| pid.parse().ok()).chain([pid]).collect()
}

/// The process that made the window, if its pid in our own namespace is certain.
pub(crate) fn maker_pid(server: &Server, window: Window) -> Result<Option<u32>, RequestError> {
    let shares_namespace =
        client_pid(server, server.conn.setup().resource_id_base) == Some(std::process::id());
    // A client that forwards another's windows is not the process that they claim to be of.
    let claimed = server.property(window, server.atoms._NET_WM_PID)?.into_u32s()?.pop();
    Ok(client_pid(server, window).filter(|&pid| {
        shares_namespace && claimed.is_none_or(|claimed| namespace_pids(pid).contains(&claimed))
    }))
}

/// The window manager, and whatever draws the desktop's background and icons.
pub(crate) fn desktop_pids(server: &Server) -> Result<Vec<u32>, RequestError> {
    let atoms = &server.atoms;
    let mut windows = Vec::from_iter(manager_window(server)?);
    for window in server.property(server.root, atoms._NET_CLIENT_LIST)?.into_u32s()? {
        let types = server.property(window, atoms._NET_WM_WINDOW_TYPE)?.into_u32s()?;
        windows.extend(types.contains(&atoms._NET_WM_WINDOW_TYPE_DESKTOP).then_some(window));
    }
    Ok(windows.into_iter().filter_map(|window| client_pid(server, window)).collect())
}
