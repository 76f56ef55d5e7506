//! A named pipe that only this user can open.

use std::io;
use std::path::Path;

use a11y_win32::Account;
use interprocess::local_socket::traits::StreamCommon;
use interprocess::local_socket::{GenericNamespaced, ListenerOptions, Name, Stream, ToNsName};
use interprocess::os::windows::local_socket::ListenerOptionsExt;
use interprocess::os::windows::security_descriptor::SecurityDescriptor;
use widestring::U16CString;

use crate::address::Address;

fn own() -> io::Result<Account> {
    Account::of(std::process::id())
}

/// An elevated terminal has a daemon of its own.
pub(crate) fn desktop() -> io::Result<String> {
    own().map(|Account { user, integrity, .. }| format!("{user} {integrity}"))
}

pub(crate) fn name(address: &Address) -> io::Result<Name<'static>> {
    format!("a11y-{}", address.name).to_ns_name::<GenericNamespaced>()
}

pub(crate) fn listening(address: &Address) -> io::Result<ListenerOptions<'static>> {
    let only_this_user = U16CString::from_str_truncate(format!("D:P(A;;GA;;;{})", own()?.user));
    Ok(ListenerOptions::new()
        .name(name(address)?)
        .security_descriptor(SecurityDescriptor::deserialize(&only_this_user)?))
}

/// The pipe goes with the process.
pub(crate) fn stop_listening(_: &Address) {}

/// Any user can make a pipe of any name, so a client asks this too.
pub(crate) fn is_own(peer: &Stream) -> io::Result<bool> {
    let account = peer.peer_creds()?.pid().and_then(|pid| Account::of(pid).ok());
    Ok(account == Some(own()?))
}

/// The same for the commands of one console.
pub(crate) fn terminal() -> String {
    a11y_win32::console_id()
        .map_or_else(|| format!("process {}", std::process::id()), |window| window.to_string())
}

pub(crate) fn start(program: &Path, arguments: &[String]) -> io::Result<()> {
    a11y_win32::spawn_detached(program, arguments)
}

/// Leaves the folder that it was started in, which could not be removed otherwise.
pub(crate) fn detach() {
    _ = std::env::set_current_dir(std::env::temp_dir());
}
