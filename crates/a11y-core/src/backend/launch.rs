//! Starting apps.

use serde::{Deserialize, Serialize};

use super::{Check, NativeWindow};
use crate::Result;

pub trait Launcher: Send + Sync {
    /// Starts a program, an installed app, or the handler of a file or URL, with accessibility
    /// enabled. No shell is involved.
    fn launch(&self, what: &str, arguments: &[String]) -> Result<Box<dyn Launch>>;

    /// Returns other names of the program that would be started, such as the target of a link or
    /// the handler of a file.
    fn aliases(&self, _what: &str, _arguments: &[String]) -> Vec<String> {
        Vec::new()
    }

    /// Checks what some kinds of app need before they can be started with accessibility enabled.
    fn diagnose(&self) -> Vec<Check> {
        Vec::new()
    }
}

/// A launched program. It may hand its work over to a process that was already running.
pub trait Launch: Send {
    /// Whether this launch definitely created the window.
    fn created_window(&self, window: &Origin) -> bool;

    /// Whether the window belongs to the requested program, regardless of who started it.
    fn matches_program(&self, window: &Origin) -> bool;

    /// Returns `None` while the launched process is running, and afterwards whether it succeeded.
    fn outcome(&self) -> Option<Result<()>>;

    /// How the launched process exited, if the system reports this.
    fn exit(&self) -> Option<Exit> {
        None
    }

    /// The name of the file that was passed to the program, if any.
    fn file_name(&self) -> Option<&str>;

    /// Whether a URL was passed to the program.
    fn has_url(&self) -> bool;
}

/// How a process exited.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exit {
    pub is_success: bool,
    /// Such as `exit status: 3`.
    pub status: String,
    /// Lines to show in a reply, including the last output of the process.
    pub output: Vec<String>,
}

/// The properties of a window that identify the launch it came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub pid: Option<u32>,
    pub app_name: String,
    pub launch_token: String,
    pub is_shell: bool,
}

impl From<&NativeWindow> for Origin {
    fn from(window: &NativeWindow) -> Self {
        Self {
            pid: window.pid,
            app_name: window.app_name.clone(),
            launch_token: window.launch_token.clone(),
            is_shell: window.shell.is_some(),
        }
    }
}
