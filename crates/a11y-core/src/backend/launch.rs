//! Starting apps.

use serde::{Deserialize, Serialize};

use super::NativeWindow;
use crate::Result;

pub trait Launcher: Send + Sync {
    /// Starts a program, an installed app, or the app for a file or a URL, with accessibility on.
    /// No shell is involved.
    fn launch(&self, what: &str, arguments: &[String]) -> Result<Box<dyn Launch>>;

    /// What else the program that would be started is known as, such as the target of a link or the
    /// app for a file.
    fn names(&self, _what: &str, _arguments: &[String]) -> Vec<String> {
        Vec::new()
    }
}

/// Something that was started. It may hand over to a process that was running already.
pub trait Launch: Send {
    /// Whether the window is certainly of this launch.
    fn made(&self, window: &Origin) -> bool;

    /// Whether the window is one of the program that was asked for, whoever started that.
    fn is_like(&self, window: &Origin) -> bool;

    /// None while the process that was started runs, and then whether it ended well.
    fn ended(&self) -> Option<Result<()>>;

    /// How the process that was started has ended, where the system tells.
    fn exit(&self) -> Option<Exit> {
        None
    }

    /// The name of the file that was given to it, if one was.
    fn file_name(&self) -> Option<&str>;

    /// Whether it was given a web address.
    fn has_url(&self) -> bool;
}

/// The end of a process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exit {
    pub is_success: bool,
    /// Such as `exit status: 3`.
    pub status: String,
    /// Lines for a reply, with the last that it wrote.
    pub output: Vec<String>,
}

/// What a window says of where it came from.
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
