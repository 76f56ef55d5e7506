//! Connects a11y to this operating system. It picks the back ends, coordinates a11y's processes
//! with each other, and on Linux launches apps and runs headless desktops. Programs depend on
//! `a11y-desktop`, not on this crate.

#[cfg(target_os = "linux")]
mod clipboard_keeper;
pub mod desktops;
#[cfg(target_os = "linux")]
mod discovery;
#[cfg(target_os = "linux")]
pub mod headless;
mod headless_command;
mod keyring;
#[cfg(target_os = "linux")]
mod launcher;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod linux_processes;
mod peers;
#[cfg_attr(unix, path = "private/unix.rs")]
#[cfg_attr(windows, path = "private/windows.rs")]
pub mod private;
mod private_desktop;
mod stdout;
#[cfg(target_os = "linux")]
pub mod vnc;

use std::fs::File;

use a11y_core::backend::{Backends, Environment};
pub use headless_command::Headless;
pub use peers::{Takeover, set_stopped};
pub use private_desktop::{PrivateDesktop, PrivateOptions};
pub use stdout::take_stdout;

/// The text editors that ship with this system's desktops, under the names that `open` accepts.
pub const STOCK_EDITORS: &[&str] = cfg_select! {
    windows => &["notepad"],
    target_os = "macos" => &["TextEdit"],
    _ => &["mousepad", "gedit", "xed", "pluma", "kwrite", "featherpad", "kate", "gnome-text-editor"],
};

/// Creates the back ends for the desktop that the environment names. Each connects on first use.
pub fn backends() -> Backends {
    Backends {
        peers: Some(Box::new(peers::Files::new(Environment::default()))),
        keyring: Some(Box::new(keyring::System)),
        ..of_this_system()
    }
}

#[cfg(target_os = "linux")]
fn of_this_system() -> Backends {
    linux::backends(&Environment::default())
}

#[cfg(windows)]
fn of_this_system() -> Backends {
    a11y_win32::backends(Box::new(a11y_uia::Uia::default()))
}

#[cfg(target_os = "macos")]
fn of_this_system() -> Backends {
    a11y_ax::Mac::with_host(std::sync::Arc::new(a11y_cocoa::Cocoa)).backends()
}

/// Opens the file from which this session's servers and commands allocate ref numbers.
pub fn open_ref_counter() -> std::io::Result<File> {
    let path = private::session_folder(&Environment::default())?.join("numbers");
    File::options().create(true).truncate(false).read(true).write(true).open(path)
}

/// Runs `program` with the set-up and clean-up that this system needs. Call this first in `main`.
pub fn main<T: Send>(program: impl FnOnce() -> T + Send) -> T {
    #[cfg(target_os = "linux")]
    discovery::restart_on_own_desktop();
    #[cfg(target_os = "linux")]
    headless::join_current_desktop();
    #[cfg(target_os = "linux")]
    let _keeper = clipboard_keeper::ClipboardKeeper::start();
    #[cfg(windows)]
    a11y_win32::complete_environment();
    cfg_select! {
        target_os = "macos" => a11y_cocoa::run_with_main_loop(program),
        _ => program(),
    }
}

/// Starts a new session, so that neither Ctrl+C nor the closing of the terminal reaches this process.
pub fn leave_terminal() {
    #[cfg(unix)]
    let _ = nix::unistd::setsid();
}

/// For starting a process that outlives this one. If it inherited our pipes and locks, whoever waits for
/// them to close would wait for that process.
pub fn keep_files_from_children() {
    #[cfg(unix)]
    close_fds::set_fds_cloexec(3, &[]);
}

/// Returns a variable and removes it, so that no app inherits it. Call it before any thread is started.
#[allow(unsafe_code)]
pub fn take_variable(name: &str) -> Option<std::ffi::OsString> {
    let value = std::env::var_os(name);
    // SAFETY: On Linux no other thread runs yet. Windows and macOS lock the environment themselves.
    unsafe { std::env::remove_var(name) };
    value
}

/// Makes the system prompt the user for any missing permissions. Only macOS has such permissions.
pub fn ask_for_permissions() {
    #[cfg(target_os = "macos")]
    a11y_ax::request_permissions(&a11y_cocoa::Cocoa);
}

/// Installs the GNOME Shell extension that reports window positions on Wayland, and returns its
/// folder.
pub fn install_extension() -> a11y_core::Result<std::path::PathBuf> {
    cfg_select! {
        target_os = "linux" => a11y_wayland::install_extension(),
        _ => Err(a11y_core::Error::new(a11y_core::Code::Unsupported, "the extension is for GNOME on Linux")),
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
compile_error!("a11y has back ends for Linux, Windows and macOS only");
