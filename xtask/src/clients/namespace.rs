//! The namespaces that the clients run in, which have no network except loopback.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use xshell::Shell;

/// The script that prepares the namespaces. Xvfb sees no other X server from inside them, so it
/// takes `:0` and would replace the real server's socket. a11y would likewise share that screen's
/// locks, which are in `/run/user`. Both folders are therefore replaced by private ones. The script
/// avoids `exec`, so that the shell remains PID 1 and reaps orphans.
const ENTER: &str = r#"
set -e
PATH="$PATH:/usr/sbin:/sbin" ip link set lo up
mkdir -p -m 1777 /tmp/.X11-unix
mount -t tmpfs tmpfs /tmp/.X11-unix
if [ -d /run/user ]; then mount -t tmpfs tmpfs /run/user; else mount -t tmpfs tmpfs /run; fi
mkdir -p -m 700 /run/user/0
"$@"
exit
"#;

/// Creates a command that runs this program again inside the namespaces. It inherits none of the
/// caller's variables, which could give a client an API key, a proxy or another home folder.
/// Anything that a client leaves running ends with the PID namespace.
pub(super) fn this_program(shell: &Shell) -> Result<Command> {
    // Get this path first, because building may replace this program's file.
    let program = std::env::current_exe()?;
    let a11y = std::path::absolute(a11y_tests::binary("a11y"))?;
    let mut command = Command::new("unshare");
    command.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
    command.args(["--net", "--pid", "--fork", "--kill-child", "--mount-proc"]);
    command.args(["sh", "-c", ENTER, "sh"]).arg(program);
    // Resolve links, because some Node.js version managers put a link in `/run/user` on the `PATH`.
    let path = shell.var("PATH")?;
    let folders = std::env::split_paths(&path).filter_map(|folder| folder.canonicalize().ok());
    command.env_clear().env("PATH", std::env::join_paths(folders)?);
    command.env("A11Y_TEST_BINARIES", a11y.parent().context("a11y is in no folder")?);
    Ok(command)
}

pub(super) fn ensure_only_loopback() -> Result<()> {
    // List only the links that are up, because tunnel modules add an inactive device to every
    // namespace.
    let mut ip = Command::new("ip");
    ip.env("PATH", format!("{}:/usr/sbin:/sbin", std::env::var("PATH")?));
    let links = String::from_utf8(ip.args(["-brief", "link", "show", "up"]).output()?.stdout)?;
    let names: Vec<_> = links.lines().filter_map(|line| line.split_whitespace().next()).collect();
    ensure!(names == ["lo"], "a client may have loopback alone, and here are {names:?}");
    Ok(())
}
