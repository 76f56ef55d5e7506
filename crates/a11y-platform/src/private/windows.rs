//! Folders and lock files that this user's a11y processes share, and that no other user can access.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use a11y_core::backend::Environment;

const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_SHARING_VIOLATION: i32 = 32;
/// How long to retry while access is denied because the previous holder's deletion is pending.
const PENDING_DELETE_TIMEOUT: Duration = Duration::from_millis(500);

/// The folder that all of this user's processes share. It inherits the permissions of the user's
/// profile. It is outside `AppData`, where a packaged client such as Claude Desktop would give the
/// processes that it starts a private copy.
pub fn user_folder() -> io::Result<PathBuf> {
    let home = std::env::home_dir().ok_or_else(|| io::Error::other("this user has no profile"))?;
    let path = home.join(r".a11y\run");
    fs::create_dir_all(&path)
        .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
    Ok(path)
}

pub fn session_folder(_: &Environment) -> io::Result<PathBuf> {
    user_folder()
}

/// A name for the session that is safe in a file name. All processes that share a keyboard get the
/// same name.
pub fn screen_name(_: &Environment) -> io::Result<String> {
    Ok(format!("session{}", a11y_win32::Account::of(std::process::id())?.session))
}

/// An exclusive lock file, which is deleted when the lock is released.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Returns `None` if another process holds the lock.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let started = Instant::now();
        let mut options = File::options();
        options.create(true).append(true).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
        loop {
            let error = match options.open(path) {
                Ok(file) => return Ok(Some(Self { _file: file })),
                Err(error) => error,
            };
            match error.raw_os_error() {
                Some(ERROR_SHARING_VIOLATION) => return Ok(None),
                Some(ERROR_ACCESS_DENIED) if started.elapsed() < PENDING_DELETE_TIMEOUT => {
                    std::thread::sleep(Duration::from_millis(1))
                }
                _ => return Err(io::Error::other(format!("{}: {error}", path.display()))),
            }
        }
    }
}
