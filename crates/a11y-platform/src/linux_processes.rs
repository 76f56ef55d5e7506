//! Identifies, watches and ends processes on Linux.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use a11y_core::backend::{ProcessId, ProcessKind, Processes};
use a11y_core::{Code, Error, Result};
use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, Signal, kill_process, pidfd_open, pidfd_send_signal};

use crate::launcher::MARKER_VARIABLE;

/// Sessions, shells, compositors, window managers, panels and services. A `*` matches any ending.
const DESKTOP_PROGRAMS: &str = "
    at-spi-bus-launcher at-spi2-registryd dbus-broker* dbus-daemon systemd xdg-desktop-portal* Xorg Xvfb
    gnome-shell gnome-session* gnome-panel gnome-flashback gsd-* mutter* metacity ibus-* fcitx5
    plasmashell plasma_session ksmserver kwin* kded* kglobalaccel* krunner kscreenlocker_greet
    xfce4-session xfce4-panel xfce4-notifyd xfce4-screensaver xfdesktop xfsettingsd xfwm4
    cinnamon cinnamon-session* cinnamon-screensaver csd-* muffin nemo-desktop
    mate-session mate-panel mate-settings-daemon mate-screensaver marco
    budgie-panel budgie-wm budgie-daemon gala io.elementary.wingpanel cosmic-comp cosmic-panel cosmic-session
    lxsession lxpanel lxqt-session lxqt-panel openbox labwc wayfire weston niri river
    sway swaybar Hyprland waybar i3 i3bar dunst mako";
/// Programs whose pid a window or an app gets when it really runs elsewhere.
const RELAY_PROGRAMS: &str =
    "ssh sshd* socat waypipe xpra sommelier Xwayland xwayland-satellite xdg-dbus-proxy";

pub(crate) struct Procfs;

/// The fields of `/proc/PID/stat` that are needed here.
#[derive(Debug, PartialEq, Eq)]
struct Stat {
    /// The program's name, cut to 15 bytes. For a script it is the script's.
    name: String,
    has_ended: bool,
    is_busy: bool,
    parent: u32,
    group: u32,
    start_time: u64,
}

impl Stat {
    fn read(pid: u32) -> io::Result<Self> {
        Self::read_in(Path::new(&format!("/proc/{pid}")))
    }

    /// `folder` is that of a process or of a thread.
    fn read_in(folder: &Path) -> io::Result<Self> {
        let text = fs::read(folder.join("stat"))?;
        Self::parse(&String::from_utf8_lossy(&text)).ok_or_else(|| ErrorKind::InvalidData.into())
    }

    fn parse(text: &str) -> Option<Self> {
        let (name, rest) = text.split_once('(')?.1.rsplit_once(')')?;
        let fields: Vec<_> = rest.split_whitespace().collect();
        // These are the numbers that proc(5) gives the fields.
        let field = |number: usize| fields.get(number - 3).copied();
        // A process whose first thread has ended shows as a zombie while its other threads run.
        let has_threads = field(20)?.parse::<u32>().ok()? > 1;
        Some(Self {
            name: name.to_owned(),
            has_ended: matches!(field(3)?, "Z" | "X") && !has_threads,
            is_busy: matches!(field(3)?, "R" | "D"),
            parent: field(4)?.parse().ok()?,
            // It is -1 for a process that is being removed.
            group: field(5)?.parse().unwrap_or(0),
            start_time: field(22)?.parse().ok()?,
        })
    }
}

fn all_processes() -> impl Iterator<Item = (u32, Stat)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter_map(|pid| Some((pid, Stat::read(pid).ok()?)))
}

/// A variable that a process was started with. `process` is its folder in `/proc`.
pub(crate) fn variable_of(process: &Path, name: &str) -> Option<OsString> {
    let (variables, prefix) = (fs::read(process.join("environ")).ok()?, format!("{name}="));
    let mut variables = variables.split(|&byte| byte == 0);
    let value = variables.find_map(|pair| pair.strip_prefix(prefix.as_bytes()))?;
    Some(OsStr::from_bytes(value).to_owned())
}

/// The value by which `open` has marked the process.
fn launch_marker(pid: u32) -> Option<OsString> {
    variable_of(Path::new(&format!("/proc/{pid}")), MARKER_VARIABLE)
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| match listed.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == listed,
    })
}

impl Procfs {
    /// Whether it is no part of the desktop itself.
    pub(crate) fn is_app(pid: u32) -> bool {
        !matches!(Self.kind(ProcessId { pid, start_time: 0 }), ProcessKind::Desktop)
            && !Stat::read(pid).is_ok_and(|stat| stat.name == "Xwayland")
    }
}

impl Processes for Procfs {
    fn identify(&self, pid: u32) -> Result<Option<ProcessId>> {
        match Stat::read(pid) {
            Ok(stat) => {
                Ok((!stat.has_ended).then_some(ProcessId { pid, start_time: stat.start_time }))
            }
            Err(error)
                if matches!(Errno::from_io_error(&error), Some(Errno::NOENT | Errno::SRCH)) =>
            {
                Ok(None)
            }
            Err(error) => {
                Err(Error::new(Code::Unsupported, format!("cannot read process {pid}: {error}")))
            }
        }
    }

    fn kind(&self, ProcessId { pid, .. }: ProcessId) -> ProcessKind {
        let path = fs::read_link(format!("/proc/{pid}/exe")).unwrap_or_default();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let own_name = Stat::read(pid).map(|stat| stat.name).unwrap_or_default();
        // The link gains this ending when the program is upgraded while it runs.
        let names = [file.trim_end_matches(" (deleted)"), &own_name];
        if names.iter().any(|name| is_listed(DESKTOP_PROGRAMS, name)) {
            ProcessKind::Desktop
        } else if names.iter().any(|name| is_listed(RELAY_PROGRAMS, name)) {
            ProcessKind::Relay
        } else {
            ProcessKind::App
        }
    }

    fn parents(&self) -> HashMap<u32, u32> {
        all_processes().map(|(pid, stat)| (pid, stat.parent)).collect()
    }

    /// Each launch has a process group and a marker of its own. A process may leave the group, and
    /// may overwrite its environment, but seldom does both.
    fn launched_with(&self, process: ProcessId) -> Vec<u32> {
        let group_of = |pid| Some(Stat::read(pid).ok()?.group).filter(|&group| group != 0);
        let own = std::process::id();
        let group = group_of(process.pid).filter(|&group| Some(group) != group_of(own));
        let marker =
            launch_marker(process.pid).filter(|it| Some(it) != launch_marker(own).as_ref());
        let is_related = |(pid, stat): &(u32, Stat)| {
            Some(stat.group) == group || (marker.is_some() && launch_marker(*pid) == marker)
        };
        all_processes().filter(is_related).map(|(pid, _)| pid).collect()
    }

    fn is_busy(&self, pid: u32) -> Option<bool> {
        let mut threads = fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten();
        Some(threads.any(|thread| Stat::read_in(&thread.path()).is_ok_and(|stat| stat.is_busy)))
    }

    fn kill(&self, process: ProcessId) -> Result<()> {
        let Some(pid) = i32::try_from(process.pid).ok().and_then(Pid::from_raw) else {
            return Ok(());
        };
        // The descriptor stays with one process, so the pid cannot pass to another after the check.
        let descriptor = pidfd_open(pid, PidfdFlags::empty());
        if self.identify(process.pid)? != Some(process) {
            return Ok(());
        }
        let sent = match descriptor {
            Ok(descriptor) => pidfd_send_signal(descriptor, Signal::KILL),
            // Linux before 5.3 has no such descriptors, and some sandboxes forbid them.
            Err(_) => kill_process(pid, Signal::KILL),
        };
        match sent {
            Ok(()) | Err(Errno::SRCH) => Ok(()),
            Err(error) => {
                let message = format!("cannot kill process {}: {error}", process.pid);
                Err(Error::new(Code::ElevationRequired, message))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_name_cannot_pass_for_other_fields() {
        let stat = |state: &str, threads: u32| {
            Stat::parse(&format!(
                "7 (a) Z 1 (b) {state} 5 6 6 0 -1 0 0 0 0 0 0 0 0 0 20 0 {threads} 0 99 0"
            ))
        };
        let name = "a) Z 1 (b".to_owned();
        let running =
            Stat { name, has_ended: false, is_busy: false, parent: 5, group: 6, start_time: 99 };
        assert_eq!(stat("S", 1), Some(running));
        assert!(stat("R", 1).unwrap().is_busy && stat("D", 1).unwrap().is_busy);
        assert!(stat("Z", 1).unwrap().has_ended && !stat("Z", 2).unwrap().has_ended);
    }

    #[test]
    fn only_the_process_with_that_start_time_is_killed_and_a_zombie_has_ended() {
        let mut child = Command::new("sleep").arg("60").spawn().unwrap();
        let process = Procfs.identify(child.id()).unwrap().unwrap();
        Procfs.kill(ProcessId { start_time: process.start_time - 1, ..process }).unwrap();
        // A kill that had been sent would take effect before this signal does.
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        while Procfs.identify(child.id()).unwrap().is_some() {
            std::thread::yield_now();
        }
        assert!(Stat::read(child.id()).is_ok());
        let signal = std::os::unix::process::ExitStatusExt::signal(&child.wait().unwrap());
        assert_eq!(signal, Some(Signal::TERM.as_raw()));
    }

    #[test]
    fn programs_are_listed_by_their_whole_name_or_its_start() {
        assert!(is_listed(DESKTOP_PROGRAMS, "xdg-desktop-portal-gtk"));
        assert!(is_listed(DESKTOP_PROGRAMS, "sway") && !is_listed(DESKTOP_PROGRAMS, "swayimg"));
    }
}
