//! Keeps stdout for a protocol.

use std::fs::File;
use std::io;

/// Returns the only way left to write to this process's stdout. What anything else prints there from
/// now on goes to stderr. Core ML, for one, prints its errors on stdout during OCR.
pub fn take_stdout() -> io::Result<File> {
    cfg_select! {
        unix => {
            let own = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
            nix::unistd::dup2_stdout(io::stderr())?;
        }
        windows => {
            let own = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?;
            a11y_win32::point_stdout_at_stderr()?;
        }
    }
    Ok(own.into())
}
