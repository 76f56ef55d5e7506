//! A VNC server for one connection.

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use a11y_core::backend::Environment;
use a11y_platform::vnc;
use tempfile::TempDir;
use tokio::net::UnixStream;
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep, timeout};

const START_TIMEOUT: Duration = Duration::from_secs(20);
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// It serves its standard streams, ignores the user's settings and commands from other X clients, shares
/// no clipboard, and leaves the repeating of keys as it is.
const X11VNC_FLAGS: &str =
    "-inetd -norc -quiet -nopw -nolookup -noremote -nocmds -nosel -noshm -nowf -noscr -repeat -xkb";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Watch,
    Control,
}

pub(super) struct VncServer {
    pub(super) stream: UnixStream,
    process: Child,
    /// It holds wayvnc's sockets.
    folder: Option<TempDir>,
}

impl VncServer {
    pub(super) async fn start(
        environment: &Environment,
        is_wayland: bool,
        access: Access,
    ) -> io::Result<Self> {
        let mut command = Command::from(environment.command(vnc::server_for(is_wayland)));
        // Ctrl+C at the viewer's terminal must not end it before it has released the person's keys.
        command.process_group(0).stderr(Stdio::null()).kill_on_drop(true);
        if is_wayland {
            Self::start_wayvnc(command, environment, access).await
        } else {
            Self::start_x11vnc(command, access)
        }
    }

    fn start_x11vnc(mut command: Command, access: Access) -> io::Result<Self> {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        command.args(X11VNC_FLAGS.split(' '));
        command.arg(if access == Access::Watch { "-viewonly" } else { "-clear_keys" });
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
        ours.set_nonblocking(true)?;
        Ok(Self { stream: UnixStream::from_std(ours)?, process: command.spawn()?, folder: None })
    }

    async fn start_wayvnc(
        mut command: Command,
        environment: &Environment,
        access: Access,
    ) -> io::Result<Self> {
        let [runtime, display] = ["XDG_RUNTIME_DIR", "WAYLAND_DISPLAY"]
            .map(|name| environment.get(name).unwrap_or_default());
        // Each one makes a control socket of the same name in its runtime folder.
        let folder = tempfile::tempdir_in(&runtime)?;
        let socket = folder.path().join("vnc");
        command.env("XDG_RUNTIME_DIR", folder.path());
        command.env("WAYLAND_DISPLAY", Path::new(&runtime).join(display));
        command.args(["--config=/dev/null", "--unix-socket", "--render-cursor"]);
        command.args((access == Access::Watch).then_some("--disable-input")).arg(&socket);
        let mut process = command.stdin(Stdio::null()).stdout(Stdio::null()).spawn()?;
        let until = Instant::now() + START_TIMEOUT;
        loop {
            match UnixStream::connect(&socket).await {
                Ok(stream) => return Ok(Self { stream, process, folder: Some(folder) }),
                Err(error) if Instant::now() > until || process.try_wait()?.is_some() => {
                    return Err(error);
                }
                Err(_) => sleep(POLL_INTERVAL).await,
            }
        }
    }

    pub(super) async fn end(mut self) {
        drop(self.stream);
        // x11vnc now releases the keys and ends. wayvnc's keyboard goes with its process.
        if self.folder.is_none() {
            _ = timeout(EXIT_TIMEOUT, self.process.wait()).await;
        }
        _ = self.process.kill().await;
    }
}
