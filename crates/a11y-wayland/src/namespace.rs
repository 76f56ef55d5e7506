//! Whether the pids that the compositor reports mean the same here.

use std::os::unix::net::UnixStream;

use a11y_core::Result;
use a11y_core::backend::Environment;
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};

use crate::connection::{compositor_error, socket};

/// How many PID namespaces a process is in. `process` is a pid or `self`.
fn depth(process: &str) -> Option<usize> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let pids = status.lines().find_map(|line| line.strip_prefix("NSpid:")).unwrap_or_default();
    Some(pids.split_whitespace().count())
}

/// A compositor outside our namespace has the pid 0 here, and one in a namespace inside ours is deeper.
pub(crate) fn is_shared_with_compositor(environment: &Environment) -> Result<bool> {
    let stream = UnixStream::connect(socket(environment)).map_err(compositor_error)?;
    let pid = getsockopt(&stream, PeerCredentials).map_err(compositor_error)?.pid();
    Ok(depth(&pid.to_string()).is_some_and(|its| Some(its) == depth("self")))
}
