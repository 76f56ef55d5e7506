//! Identifies a11y to the portals. Otherwise they mistake it for the terminal or editor that
//! started it, and grant the permission to that app.

use std::fs::File;
use std::os::fd::AsFd;
use std::time::Duration;

use a11y_core::backend::Environment;
use a11y_core::{Deadline, Result};
use rustix::fs::{MemfdFlags, memfd_create};
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_protocols::xdg::shell::client::xdg_surface::{Event, XdgSurface};
use wayland_protocols::xdg::shell::client::xdg_wm_base::XdgWmBase;
use zbus::Connection;
use zbus::zvariant::Value;

use crate::bus;
use crate::connection::{WaylandConnection, compositor_error};

pub(crate) const APP_ID: &str = "org.a11y_desktop.A11y";
/// The portal accepts an app id only if it has a desktop entry whose program exists.
const DESKTOP_ENTRY: &str = "[Desktop Entry]\nType=Application\nName=a11y\n\
    Comment=Lets agents and scripts operate desktop apps\nExec=true\nNoDisplay=true\n";
/// The portal takes a few seconds to notice a new desktop entry.
const MAX_REGISTER_RETRIES: usize = 20;
const RETRY_DELAY: Duration = Duration::from_millis(300);

/// Installs the desktop entry if it is missing, and returns whether it did so.
pub(crate) fn install_desktop_entry() -> bool {
    let name = format!("applications/{APP_ID}.desktop");
    let folders = xdg::BaseDirectories::new();
    folders.find_data_file(&name).is_none()
        && folders
            .place_data_file(&name)
            .and_then(|path| crate::write_atomically(&path, DESKTOP_ENTRY))
            .is_ok()
}

/// Opens a connection for the portals, and returns whether it is registered under [`APP_ID`].
/// Registration needs xdg-desktop-portal 1.19.4 or later.
pub(crate) async fn connect(environment: &Environment) -> Result<(Connection, bool)> {
    bus::require_own(environment)?;
    let mut retries_left = if install_desktop_entry() { MAX_REGISTER_RETRIES } else { 0 };
    loop {
        let bus = bus::connect(environment).await?;
        let (portal, path) = ("org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop");
        let arguments = (APP_ID, std::collections::HashMap::<&str, Value>::new());
        let registry = Some("org.freedesktop.host.portal.Registry");
        match bus.call_method(Some(portal), path, registry, "Register", &arguments).await {
            Err(zbus::Error::MethodError(name, ..))
                if name.ends_with("Failed") && retries_left > 0 =>
            {
                retries_left -= 1;
                tokio::time::sleep(RETRY_DELAY).await;
            }
            registered => return Ok((bus, registered.is_ok())),
        }
    }
}

/// Returns the app that an older portal mistakes this process for. That is the name of its systemd
/// unit, without the part that changes with each start.
pub(crate) fn launching_app() -> Option<String> {
    let groups = std::fs::read_to_string("/proc/self/cgroup").ok()?;
    let unit = groups
        .lines()
        .filter_map(|line| line.rsplit('/').next())
        .find_map(|unit| unit.strip_prefix("app-"))?;
    let name = match unit.strip_suffix(".scope") {
        Some(scope) => scope.rsplit_once('-')?.0,
        None => unit.trim_end_matches(".service").split('@').next()?,
    };
    Some(name.to_owned())
}

/// Shows a transparent one-pixel window under [`APP_ID`] until the returned connection is dropped.
/// GNOME shows a permission dialog for an app only while that app has the focus.
pub(crate) fn show_window(
    environment: &Environment,
    deadline: &Deadline,
) -> Result<WaylandConnection> {
    let mut conn = WaylandConnection::connect(environment, deadline)?;
    let surface = conn.bind::<WlCompositor>(1)?.create_surface(&conn.handle, ());
    let shell = conn.bind::<XdgWmBase>(1)?.get_xdg_surface(&surface, &conn.handle, ());
    let window = shell.get_toplevel(&conn.handle, ());
    window.set_app_id(APP_ID.into());
    window.set_title("a11y".into());
    window.set_max_size(1, 1);
    surface.commit();
    let serial = conn.wait_for(deadline, |_: XdgSurface, event| match event {
        Event::Configure { serial } => Some(serial),
        _ => None,
    })?;
    shell.ack_configure(serial);
    let pixel = File::from(memfd_create("a11y", MemfdFlags::CLOEXEC).map_err(compositor_error)?);
    pixel.set_len(4).map_err(compositor_error)?;
    let pool = conn.bind::<WlShm>(1)?.create_pool(pixel.as_fd(), 4, &conn.handle, ());
    surface.attach(Some(&pool.create_buffer(0, 1, 1, 4, Format::Argb8888, &conn.handle, ())), 0, 0);
    surface.commit();
    conn.sync(deadline).map(|()| conn)
}
