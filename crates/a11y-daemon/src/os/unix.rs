//! A socket in a folder that only this user can open.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use interprocess::local_socket::traits::StreamCommon;
use interprocess::local_socket::{GenericFilePath, ListenerOptions, Name, Stream, ToFsName};
use nix::unistd::{Pid, geteuid, getsid, setsid};

use crate::address::Address;

/// What the back ends go by, besides the screen.
const VARIABLES: [&str; 3] = ["DBUS_SESSION_BUS_ADDRESS", "AT_SPI_BUS_ADDRESS", "WAYLAND_DISPLAY"];

pub(crate) fn desktop() -> io::Result<String> {
    Ok(VARIABLES.map(|name| std::env::var(name).unwrap_or_default()).join("\n"))
}

pub(crate) fn name(address: &Address) -> io::Result<Name<'static>> {
    address.folder.join(&address.name).to_fs_name::<GenericFilePath>()
}

/// To be called with the lock held, so any socket that is there is a dead daemon's.
pub(crate) fn listening(address: &Address) -> io::Result<ListenerOptions<'static>> {
    stop_listening(address);
    Ok(ListenerOptions::new().name(name(address)?).reclaim_name(false))
}

pub(crate) fn stop_listening(address: &Address) {
    _ = std::fs::remove_file(address.folder.join(&address.name));
}

pub(crate) fn is_own(peer: &Stream) -> io::Result<bool> {
    Ok(peer.peer_creds()?.euid() == Some(geteuid().as_raw()))
}

/// The same for the commands of one terminal.
pub(crate) fn terminal() -> String {
    getsid(None).map_or(0, Pid::as_raw).to_string()
}

pub(crate) fn start(program: &Path, arguments: &[String]) -> io::Result<()> {
    // Whoever waits for a pipe or a lock of ours to close must not wait for the daemon.
    close_fds::set_fds_cloexec(3, &[]);
    let mut command = Command::new(program);
    command.arg0("a11y-daemon").args(arguments);
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// Leaves the terminal, and the folder that it was started in.
pub(crate) fn detach() {
    _ = setsid();
    _ = std::env::set_current_dir("/");
}
