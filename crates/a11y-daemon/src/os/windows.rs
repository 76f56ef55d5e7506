//! The Windows transport: a named pipe that only this user can open.

use std::io;
use std::path::Path;

use a11y_win32::Account;
use interprocess::local_socket::traits::StreamCommon;
use interprocess::local_socket::{GenericNamespaced, ListenerOptions, Name, Stream, ToNsName};
use interprocess::os::windows::local_socket::ListenerOptionsExt;
use interprocess::os::windows::security_descriptor::SecurityDescriptor;
use widestring::U16CString;

use crate::address::Address;

fn current_account() -> io::Result<Account> {
    Account::of(std::process::id())
}

/// The id includes the integrity level, so that an elevated terminal gets its own daemon.
pub(crate) fn desktop_id() -> io::Result<String> {
    current_account().map(|Account { user, integrity, .. }| format!("{user} {integrity}"))
}

pub(crate) fn socket_name(address: &Address) -> io::Result<Name<'static>> {
    format!("a11y-{}", address.name).to_ns_name::<GenericNamespaced>()
}

pub(crate) fn listener_options(address: &Address) -> io::Result<ListenerOptions<'static>> {
    let only_this_user =
        U16CString::from_str_truncate(format!("D:P(A;;GA;;;{})", current_account()?.user));
    Ok(ListenerOptions::new()
        .name(socket_name(address)?)
        .security_descriptor(SecurityDescriptor::deserialize(&only_this_user)?))
}

/// Does nothing, because the pipe disappears when the process exits.
pub(crate) fn stop_listening(_: &Address) {}

/// Any user can create a pipe with any name, so the client checks its peer as the daemon does.
pub(crate) fn is_same_user(peer: &Stream) -> io::Result<bool> {
    let account = peer.peer_creds()?.pid().and_then(|pid| Account::of(pid).ok());
    Ok(account == Some(current_account()?))
}

/// Returns an id that all commands of one console share. With no console window, it is the shell
/// that started them.
pub(crate) fn terminal_id() -> String {
    let console = a11y_win32::console_id().map(|window| window.to_string());
    let shell = || a11y_win32::parent_id().map(|(pid, started)| format!("shell {pid} {started}"));
    console.or_else(shell).unwrap_or_else(|| format!("process {}", std::process::id()))
}

pub(crate) fn spawn_daemon(program: &Path, arguments: &[String]) -> io::Result<()> {
    a11y_win32::spawn_detached(program, arguments)
}

/// Leaves the working directory that the daemon started in, which could not be deleted otherwise.
pub(crate) fn detach() {
    _ = std::env::set_current_dir(std::env::temp_dir());
}
