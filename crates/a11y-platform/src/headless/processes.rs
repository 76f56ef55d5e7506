//! Makes sure that no process outlives the headless desktop.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use a11y_core::backend::Environment;

/// A script that waits for its standard input to close, which happens however we exit, even on
/// `kill -9`. It then sends SIGTERM to the marked processes, sends SIGKILL after two seconds, and
/// removes the folder. Chromium overwrites its environment, so a process also counts as marked if
/// its standard error is a file in the desktop's folder.
const WATCHDOG_SCRIPT: &str = r#"
read -r _
marked() {
    { grep -lsxzF "$1" /proc/[0-9]*/environ; find /proc/[0-9]*/fd/2 -lname "$2/*"; } | cut -d/ -f3
}
kill $(marked "$@")
for try in $(seq 60); do
    left=$(marked "$@")
    [ -z "$left" ] && break
    [ "$try" -ge 40 ] && kill -9 $left
    sleep 0.05
done
rm -rf "$2"
"#;

pub(super) struct Processes {
    watchdog: Child,
    servers: Vec<Child>,
}

impl Processes {
    pub(super) fn new(folder: &Path) -> io::Result<Self> {
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args([
            "-c",
            WATCHDOG_SCRIPT,
            "a11y-headless",
            &format!("{}={}", Environment::PRIVATE_MARKER, folder.display()),
        ]);
        watchdog.arg(folder).env_clear().env("PATH", "/usr/bin:/bin");
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // A separate process group keeps a Ctrl+C at the terminal from reaching the watchdog.
        let watchdog = watchdog.process_group(0).spawn()?;
        Ok(Self { watchdog, servers: Vec::new() })
    }

    pub(super) fn start(&mut self, command: &mut Command) -> io::Result<Option<ChildStdout>> {
        let mut server = command.process_group(0).spawn()?;
        let output = server.stdout.take();
        self.servers.push(server);
        Ok(output)
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        // `wait` closes the watchdog's standard input, which starts the clean-up.
        _ = self.watchdog.wait();
        for server in &mut self.servers {
            _ = server.kill();
            _ = server.wait();
        }
    }
}
