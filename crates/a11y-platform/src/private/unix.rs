//! Folders and lock files that this user's a11y processes share, and that no other user can access.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use a11y_core::backend::Environment;
use rustix::process::geteuid;

fn is_own_folder(path: &Path) -> bool {
    path.is_absolute()
        && path
            .metadata()
            .is_ok_and(|metadata| metadata.is_dir() && metadata.uid() == geteuid().as_raw())
}

fn make_private(path: PathBuf) -> io::Result<PathBuf> {
    let path_error = |problem: String| io::Error::other(format!("{}: {problem}", path.display()));
    if let Err(error) = DirBuilder::new().mode(0o700).create(&path)
        && error.kind() != ErrorKind::AlreadyExists
    {
        return Err(path_error(error.to_string()));
    }
    let metadata = path.symlink_metadata().map_err(|error| path_error(error.to_string()))?;
    if !metadata.is_dir() || metadata.uid() != geteuid().as_raw() || metadata.mode() & 0o077 != 0 {
        return Err(path_error("it is not a folder that only this user can open".into()));
    }
    Ok(path)
}

/// The folder that all of this user's processes share. It depends on no environment variable,
/// because an MCP client may have stripped them.
pub fn user_folder() -> io::Result<PathBuf> {
    let uid = geteuid().as_raw();
    let runtime = PathBuf::from(format!("/run/user/{uid}"));
    if is_own_folder(&runtime) { make_private(runtime.join("a11y")) } else { lasting_folder() }
}

/// Like [`user_folder`], but the same whether or not the user is logged in.
pub(crate) fn lasting_folder() -> io::Result<PathBuf> {
    make_private(format!("/tmp/.a11y-{}", geteuid().as_raw()).into())
}

/// The folder for this login session. A headless desktop has its own, which is deleted with it.
pub fn session_folder(environment: &Environment) -> io::Result<PathBuf> {
    let runtime =
        environment.get("XDG_RUNTIME_DIR").map(PathBuf::from).filter(|path| is_own_folder(path));
    runtime.map_or_else(user_folder, |runtime| make_private(runtime.join("a11y")))
}

/// A name for the display that is safe in a file name. All processes that share a keyboard get the
/// same name.
pub fn screen_name(environment: &Environment) -> io::Result<String> {
    if let Some(socket) = environment.get("WAYLAND_DISPLAY") {
        // Every headless desktop's socket has the same name, so use its device and inode.
        let socket =
            Path::new(&environment.get("XDG_RUNTIME_DIR").unwrap_or_default()).join(socket);
        return Ok(socket.metadata().map_or("wayland".into(), |metadata| {
            format!("wayland{}x{}", metadata.dev(), metadata.ino())
        }));
    }
    let display =
        environment.text("DISPLAY").filter(|_| cfg!(target_os = "linux")).unwrap_or_default();
    let (host, number) = display.rsplit_once(':').unwrap_or_default();
    let name = format!(
        "screen{}{}",
        host.trim_start_matches("unix"),
        number.split('.').next().unwrap_or_default()
    );
    Ok(name.chars().filter(char::is_ascii_alphanumeric).take(30).collect())
}

/// An id that processes share if the system gives them the same permissions. Only on macOS do those
/// depend on the app that started a process.
pub fn permission_holder_id() -> String {
    cfg_select! {
        target_os = "macos" => {
            a11y_ax::Mac::with_host(std::sync::Arc::new(a11y_cocoa::Cocoa)).permission_holder_id()
        }
        _ => String::new(),
    }
}

/// An exclusive lock file, which is deleted when the lock is released.
pub struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    /// Returns `None` if another process holds the lock.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        loop {
            let file = File::options().create(true).append(true).open(path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error),
                // The previous holder deleted the file after we opened it, so try again.
                Ok(()) if file.metadata()?.nlink() == 0 => {}
                Ok(()) => return Ok(Some(Self { path: path.into(), _file: file })),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}
