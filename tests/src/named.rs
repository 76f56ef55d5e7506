//! A desktop that `a11y desktop start` has started.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{App, Reply, TestDesktop};

/// It is started from a test's own desktop, and so ends with that one at the latest.
pub struct NamedDesktop<'a> {
    from: &'a TestDesktop,
    pub name: String,
}

impl<'a> NamedDesktop<'a> {
    pub fn start(from: &'a TestDesktop, flags: &[&str]) -> Self {
        let desktop = Self::existing(from, &format!("test-{}", fastrand::u64(..)));
        desktop.manage("start", flags).starts("started ");
        desktop
    }

    pub fn existing(from: &'a TestDesktop, name: &str) -> Self {
        Self { from, name: name.to_owned() }
    }

    pub fn command(&self, action: &str, more: &[&str]) -> Command {
        self.from.a11y("", &[&["desktop", action, &self.name], more].concat())
    }

    /// Runs `a11y desktop ACTION NAME`.
    pub fn manage(&self, action: &str, more: &[&str]) -> Reply {
        Reply::of_command(&mut self.command(action, more))
    }

    pub fn cli(&self, arguments: &[&str]) -> Reply {
        self.from.cli("", &[&["--desktop", &self.name], arguments].concat())
    }

    pub fn python(&self, fixture: &str, arguments: &[&str]) -> App {
        let mut command = self.command("run", &["--", "/usr/bin/python3"]);
        let app = App::start(command.arg(TestDesktop::fixture(fixture)).args(arguments));
        app.logs("ready");
        self.cli(&["wait", "-w", &app.window(), "--timeout-ms", "60000"]).starts("present");
        app
    }

    /// Its entry in `a11y desktop list`.
    pub fn info(&self) -> Option<Value> {
        let list = self.from.cli("", &["desktop", "list", "--json"]).text;
        let list: Value = serde_json::from_str(&list).unwrap();
        list["desktops"].as_array().unwrap().iter().find(|info| info["name"] == self.name).cloned()
    }

    /// What it has on this machine now.
    pub fn traces(&self) -> DesktopTraces {
        let folder = PathBuf::from(self.info().unwrap()["folder"].as_str().unwrap());
        let display = self.manage("run", &["--", "sh", "-c", "echo ${DISPLAY#:}"]).text;
        DesktopTraces { folder, socket: format!("/tmp/.X11-unix/X{}", display.trim()).into() }
    }
}

pub struct DesktopTraces {
    pub folder: PathBuf,
    socket: PathBuf,
}

impl DesktopTraces {
    /// The processes that have its variables, with their names.
    pub fn processes(&self) -> Vec<(u32, String)> {
        processes_in(&self.folder)
    }

    pub fn are_gone(&self) -> bool {
        !self.folder.exists() && !self.socket.exists() && self.processes().is_empty()
    }
}

/// The processes that have the variables of the private desktop in `folder`, with their names.
pub(crate) fn processes_in(folder: &Path) -> Vec<(u32, String)> {
    let variable = format!("A11Y_HEADLESS_DESKTOP={}\0", folder.display());
    let process = |path: &Path| {
        let variables = std::fs::read(path.join("environ")).ok()?;
        String::from_utf8_lossy(&variables).contains(&variable).then_some(())?;
        let name = std::fs::read_to_string(path.join("comm")).ok()?;
        Some((path.file_name()?.to_str()?.parse().ok()?, name.trim().to_owned()))
    };
    std::fs::read_dir("/proc").unwrap().flatten().filter_map(|it| process(&it.path())).collect()
}

pub fn kill(pid: u32) {
    let pid = rustix::process::Pid::from_raw(pid as i32).unwrap();
    rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
}
