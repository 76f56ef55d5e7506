//! The Unix transport: a socket in a folder that only this user can open.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use interprocess::local_socket::traits::StreamCommon;
use interprocess::local_socket::{GenericFilePath, ListenerOptions, Name, Stream, ToFsName};
use nix::unistd::{Pid, geteuid, getsid};

use crate::address::Address;

/// The variables that, together with the screen, determine which desktop the back ends connect to.
const DESKTOP_VARIABLES: [&str; 3] =
    ["DBUS_SESSION_BUS_ADDRESS", "AT_SPI_BUS_ADDRESS", "WAYLAND_DISPLAY"];

/// It includes whose permissions this process has, so that a daemon neither lends them to another
/// app's commands, nor goes on refusing after they were granted.
pub(crate) fn desktop_id() -> io::Result<String> {
    let variables = DESKTOP_VARIABLES.map(|name| std::env::var(name).unwrap_or_default());
    Ok(variables.join("\n") + &a11y_platform::private::permission_holder_id())
}

pub(crate) fn socket_name(address: &Address) -> io::Result<Name<'static>> {
    address.folder.join(&address.name).to_fs_name::<GenericFilePath>()
}

/// The caller must hold the daemon's lock, so any existing socket belongs to a dead daemon.
pub(crate) fn listener_options(address: &Address) -> io::Result<ListenerOptions<'static>> {
    stop_listening(address);
    Ok(ListenerOptions::new().name(socket_name(address)?).reclaim_name(false))
}

pub(crate) fn stop_listening(address: &Address) {
    _ = std::fs::remove_file(address.folder.join(&address.name));
}

pub(crate) fn is_same_user(peer: &Stream) -> io::Result<bool> {
    Ok(peer.peer_creds()?.euid() == Some(geteuid().as_raw()))
}

/// Returns an id that all commands of one terminal share.
pub(crate) fn terminal_id() -> String {
    getsid(None).map_or(0, Pid::as_raw).to_string()
}

pub(crate) fn spawn_daemon(program: &Path, arguments: &[String]) -> io::Result<()> {
    a11y_platform::keep_files_from_children();
    let mut command = Command::new(program);
    command.arg0("a11y-daemon").args(arguments);
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// Detaches the daemon from its terminal and from the working directory that it started in.
pub(crate) fn detach() {
    a11y_platform::leave_terminal();
    _ = std::env::set_current_dir("/");
}
