//! Sends one request over a compositor's IPC socket.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use a11y_core::{Deadline, Result};

use crate::connection::{RESPONSE_TIMEOUT, compositor_error};

pub(super) fn request<T>(
    socket: &Path,
    request: &[u8],
    deadline: &Deadline,
    read: impl FnOnce(UnixStream) -> io::Result<T>,
) -> Result<T> {
    let exchange = || {
        let mut stream = UnixStream::connect(socket)?;
        stream.set_read_timeout(Some(RESPONSE_TIMEOUT))?;
        stream.write_all(request)?;
        read(stream)
    };
    deadline.check()?;
    exchange().map_err(compositor_error)
}
