//! Redirects this process's stdout.

use std::io;

use windows::Win32::System::Console::{
    GetStdHandle, STD_ERROR_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
};

/// This reaches whatever asks for the handle from now on: Rust's own printing, and the C runtime of
/// a library that is loaded later. A C runtime that has started already keeps the old one.
pub fn point_stdout_at_stderr() -> io::Result<()> {
    // SAFETY: both calls only read or write this process's table of standard handles. A process
    // with no stderr is left with no stdout either.
    unsafe { SetStdHandle(STD_OUTPUT_HANDLE, GetStdHandle(STD_ERROR_HANDLE).unwrap_or_default()) }
        .map_err(io::Error::other)
}
