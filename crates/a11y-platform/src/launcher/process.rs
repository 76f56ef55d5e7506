//! Starts a process, and tells its windows from those of other processes.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::{SystemTime, UNIX_EPOCH};

use a11y_core::backend::{CapturedOutput, Exit, Launch, Origin};
use a11y_core::text::{one_line, quote_short};
use a11y_core::{Code, Error, Result};
use nix::unistd::{Pid, getpgid};

use super::context::Context;
use super::enabling::accessible_command;
use super::{LaunchCommand, java, scripts};

/// Every descendant inherits this variable, even one that leaves the process group.
pub(crate) const MARKER_VARIABLE: &str = "A11Y_LAUNCH";
/// Interpreters and wrappers, whose names do not identify the app that they run.
const GENERIC_RUNNERS: [&str; 12] = [
    "sh", "bash", "dash", "env", "python", "perl", "node", "java", "flatpak", "snap", "gjs",
    "unshare",
];

pub(super) struct LaunchedProcess {
    program: String,
    pid: Pid,
    token: String,
    names: Vec<String>,
    status: Arc<OnceLock<Option<ExitStatus>>>,
    output: File,
    file_name: Option<String>,
    has_url: bool,
}

fn lowercase_file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Strips the suffix from a name such as `soffice.bin` or `python3.11`.
fn stem(name: &str) -> &str {
    name.trim_end_matches(".bin").trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

pub(super) fn is_generic_runner(name: &str) -> bool {
    GENERIC_RUNNERS.contains(&stem(name))
}

impl LaunchedProcess {
    pub(super) fn spawn(
        context: &Context,
        launch: LaunchCommand,
        file_name: Option<String>,
        has_url: bool,
    ) -> Result<Self> {
        let (first, arguments) =
            launch.argv.split_first().ok_or_else(|| Error::invalid("the command is empty"))?;
        let program = lowercase_file_name(first.as_ref());
        let spawn_error = |error: io::Error| {
            Error::new(
                Code::Unsupported,
                format!("cannot start {}: {error}", quote_short(&program)),
            )
            .with_hint("check that it is installed")
        };
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let token = format!("a11y-{}-{}", std::process::id(), now.as_nanos());
        let in_runtime = context
            .environment
            .get("XDG_RUNTIME_DIR")
            .and_then(|folder| tempfile::tempfile_in(folder).ok());
        let output = in_runtime.map_or_else(tempfile::tempfile, Ok).map_err(spawn_error)?;
        let mut command = accessible_command(context, first, arguments);
        command.env(MARKER_VARIABLE, &token).env("DESKTOP_STARTUP_ID", &token);
        if let Some(folder) = context.request.folder.as_ref().or(launch.folder.as_ref()) {
            command.current_dir(folder);
        }
        // The app must not inherit our standard streams. They may carry the MCP protocol, and the
        // app outlives us.
        command
            .stdin(Stdio::null())
            .stdout(output.try_clone().map_err(spawn_error)?)
            .stderr(output.try_clone().map_err(spawn_error)?);
        let mut child = command.process_group(0).spawn().map_err(spawn_error)?;
        let pid = Pid::from_raw(child.id().cast_signed());
        let status = Arc::new(OnceLock::new());
        let shared_status = Arc::clone(&status);
        std::thread::spawn(move || shared_status.set(child.wait().ok()));

        let real_path = context.find_program(first).and_then(|found| found.canonicalize().ok());
        // A script such as `loimpress` only runs another program, which may hand over to a running copy.
        let inner = real_path.as_deref().and_then(scripts::final_program);
        let paths = real_path.into_iter().chain(inner);
        let names =
            [program.clone()].into_iter().chain(paths.map(|path| lowercase_file_name(&path)));
        let names = names.chain(launch.classes).map(|name| stem(&name.to_lowercase()).to_owned());
        let names = names
            .filter(|name| !name.is_empty() && !GENERIC_RUNNERS.contains(&name.as_str()))
            .collect();
        Ok(Self { program, pid, token, names, status, output, file_name, has_url })
    }

    /// None while it runs.
    fn status(&self) -> Option<ExitStatus> {
        use rustix::process::{WaitId, WaitIdOptions, waitid};

        if let Some(status) = self.status.get() {
            return *status;
        }
        // A caller may know that it has ended before the thread that waits for it does.
        let pid = rustix::process::Pid::from_raw(self.pid.as_raw())?;
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        match waitid(WaitId::Pid(pid), peek) {
            Ok(Some(_)) | Err(rustix::io::Errno::CHILD) => *self.status.wait(),
            _ => None,
        }
    }

    fn read_tail(&self, max_bytes: usize) -> io::Result<CapturedOutput> {
        let length = self.output.metadata()?.len();
        let mut tail = vec![0; length.min(max_bytes as u64) as usize];
        let skipped_bytes = length - tail.len() as u64;
        self.output.read_exact_at(&mut tail, skipped_bytes)?;
        Ok(CapturedOutput { text: String::from_utf8_lossy(&tail).into_owned(), skipped_bytes })
    }

    fn output_tail(&self) -> Vec<String> {
        let text = self.read_tail(1000).map(|tail| tail.text).unwrap_or_default();
        let lines = text.lines().filter(|line| !line.trim().is_empty() && !java::is_echo(line));
        lines.map(|line| format!("it said: {}", quote_short(&one_line(line)))).collect()
    }
}

impl Launch for LaunchedProcess {
    fn created_window(&self, window: &Origin) -> bool {
        let Some(pid) = window.pid else { return false };
        let group = getpgid(Some(Pid::from_raw(pid.cast_signed()))).ok();
        let is_marked = || {
            let environ = fs::read(format!("/proc/{pid}/environ"));
            let mark = format!("{MARKER_VARIABLE}={}", self.token);
            environ
                .unwrap_or_default()
                .split(|&byte| byte == 0)
                .any(|variable| variable == mark.as_bytes())
        };
        window.launch_token == self.token || group == Some(self.pid) || is_marked()
    }

    fn matches_program(&self, window: &Origin) -> bool {
        let program = window.pid.and_then(|pid| fs::read_link(format!("/proc/{pid}/exe")).ok());
        let mut window_names = program
            .iter()
            .map(|path| lowercase_file_name(path))
            .chain([window.app_name.to_lowercase()]);
        window_names.any(|name| self.names.iter().any(|known| known == stem(&name)))
    }

    fn outcome(&self) -> Option<Result<()>> {
        let status = self.status()?;
        let failure = || {
            Error::new(
                Code::NotFound,
                format!("{} showed no window, and ended with {status}", quote_short(&self.program)),
            )
            .with_details(self.output_tail())
            .with_hint("mend that, then open it again")
        };
        Some(if status.success() { Ok(()) } else { Err(failure()) })
    }

    fn exit(&self) -> Option<Exit> {
        let status = self.status()?;
        let output = self.output_tail();
        Some(Exit { is_success: status.success(), status: status.to_string(), output })
    }

    fn output(&self, max_bytes: usize) -> Result<CapturedOutput> {
        self.read_tail(max_bytes).map_err(|error| {
            Error::new(Code::Unsupported, format!("cannot read the app's output: {error}"))
        })
    }

    fn file_name(&self) -> Option<&str> {
        self.file_name.as_deref()
    }

    fn has_url(&self) -> bool {
        self.has_url
    }
}
