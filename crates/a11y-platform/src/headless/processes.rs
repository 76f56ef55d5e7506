//! Makes sure that no process or file outlives the headless desktop.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use super::mark::Mark;

/// A script that waits for SIGTERM, or for its standard input to close, which happens however we exit,
/// even on `kill -9`. It then sends each marked process one SIGTERM, sends SIGKILL after two seconds, and
/// removes the folder, the files that its input named, and the leases of those processes.
const WATCHDOG_SCRIPT: &str = r#"
mark=$1 folder=$2 shared=$3 files= ended=' ' pause=0.005 round=0
marked() {
    grep -ls "$mark" /proc/[0-9]*/limits | sed s/limits/status/ |
        xargs -r grep -ls '^State:.[^ZX]' | cut -d/ -f3
}
finish() {
    trap '' TERM
    # One look misses a process whose parent has started it and ended during that look.
    while left=$(marked); left=${left:-$(marked)}; [ -n "$left" ] && [ $((round += 1)) -le 70 ]; do
        for pid in $left; do
            case $ended in
                *" $pid "*) [ $round -ge 45 ] && kill -9 $pid ;;
                *) ended="$ended$pid "; kill $pid; kill -CONT $pid ;;
            esac
        done
        [ $round -gt 8 ] && pause=0.05
        sleep $pause
    done
    [ -n "$shared" ] && for pid in $ended; do files="$files $shared/app-$pid.*"; done
    rm -rf "$folder" $files || { chmod -R u+rwX "$folder"; rm -rf "$folder"; }
    exit
}
trap finish TERM
while read -r pattern; do files="$files $pattern"; done
finish
"#;

pub(super) struct Processes {
    watchdog: Child,
    servers: Vec<Child>,
    /// The ids of the servers without which the desktop is of no use.
    essential: Vec<u32>,
}

impl Processes {
    pub(super) fn new(folder: &Path, mark: Mark) -> io::Result<Self> {
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG_SCRIPT, "a11y-headless", &mark.pattern()]).arg(folder);
        watchdog.arg(crate::private::user_folder().unwrap_or_default());
        watchdog.env_clear().env("PATH", "/usr/bin:/bin").current_dir("/");
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Mark::remove_from(&mut watchdog);
        // A separate process group keeps a Ctrl+C at the terminal from reaching the watchdog.
        let watchdog = watchdog.process_group(0).spawn()?;
        Ok(Self { watchdog, servers: Vec::new(), essential: Vec::new() })
    }

    pub(super) fn watchdog_pid(&self) -> u32 {
        self.watchdog.id()
    }

    pub(super) fn server_pids(&self) -> Vec<u32> {
        self.servers.iter().map(Child::id).collect()
    }

    /// Has files outside the desktop's folder removed at the end. `pattern` is an absolute shell
    /// pattern with no spaces.
    pub(super) fn remove_at_end(&mut self, pattern: &str) -> io::Result<()> {
        let input = self.watchdog.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        input.write_all(format!("{pattern}\n").as_bytes())
    }

    pub(super) fn start(&mut self, command: &mut Command) -> io::Result<Option<ChildStdout>> {
        let mut server = command.process_group(0).spawn()?;
        let output = server.stdout.take();
        self.servers.push(server);
        Ok(output)
    }

    pub(super) fn set_last_essential(&mut self) {
        self.essential.extend(self.servers.last().map(Child::id));
    }

    pub(super) fn has_failed_server(&mut self) -> bool {
        let mut statuses = self.servers.iter_mut().filter_map(|server| server.try_wait().ok()?);
        statuses.any(|status| !status.success())
    }

    pub(super) fn are_running(&mut self) -> bool {
        let essential = self.servers.iter_mut().filter(|it| self.essential.contains(&it.id()));
        essential.chain([&mut self.watchdog]).all(|child| matches!(child.try_wait(), Ok(None)))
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
