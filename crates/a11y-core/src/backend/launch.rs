//! Starting apps.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Check, NativeWindow};
use crate::{Code, Error, Result};

/// Programs whose first file is the app itself.
const INTERPRETERS: [&str; 15] = [
    "bash", "dotnet", "electron", "gjs", "java", "javaw", "node", "perl", "poetry", "py", "python",
    "pythonw", "ruby", "sh", "uv",
];

fn is_interpreter(word: &str) -> bool {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).trim_end_matches(".exe");
    INTERPRETERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

/// What to start, and how.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LaunchRequest {
    /// A program, an installed app's name, a file or a URL.
    pub what: String,
    pub arguments: Vec<String>,
    /// Environment variables besides those that the app inherits.
    pub variables: Vec<(String, String)>,
    /// The app's working folder, which is absolute. Relative paths in the request are relative to it.
    pub folder: Option<PathBuf>,
}

impl LaunchRequest {
    pub fn new(what: impl Into<String>) -> Self {
        Self { what: what.into(), ..Self::default() }
    }

    /// `what`, and then the arguments.
    pub fn words(&self) -> impl Iterator<Item = &str> + Clone {
        std::iter::once(&self.what).chain(&self.arguments).map(String::as_str)
    }

    /// The file that a word of the request would name.
    pub fn path_of(&self, word: &str) -> PathBuf {
        self.folder.as_ref().map_or_else(|| word.into(), |folder| folder.join(word))
    }

    /// The files that it names, except for an interpreter's script, which no window's title shows.
    pub fn files(&self, is_file: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let (mut documents, mut awaits_script) = (Vec::new(), false);
        for word in self.words() {
            let path = self.path_of(word);
            if is_interpreter(word) {
                awaits_script = true;
            } else if word == "-m" {
                awaits_script = false;
            } else if is_file(&path) && !std::mem::take(&mut awaits_script) {
                documents.push(path);
            }
        }
        documents
    }

    /// Fails if it has variables or a folder. This is for whatever the system starts on our behalf.
    pub fn require_no_setup(&self) -> Result<()> {
        if self.variables.is_empty() && self.folder.is_none() {
            return Ok(());
        }
        let message = "the system starts this itself, so it cannot be given variables or a folder";
        Err(Error::new(Code::Unsupported, message).with_hint("give the path of its program"))
    }
}

pub trait Launcher: Send + Sync {
    /// Starts a program, an installed app, or the handler of a file or URL, with accessibility
    /// enabled. No shell is involved.
    fn launch(&self, request: &LaunchRequest) -> Result<Box<dyn Launch>>;

    /// Returns other names of the program that would be started, such as the target of a link or
    /// the handler of a file.
    fn aliases(&self, _: &LaunchRequest) -> Vec<String> {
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

    /// The last `max_bytes` that the process and its descendants have written to stdout and stderr.
    fn output(&self, _max_bytes: usize) -> Result<CapturedOutput> {
        Err(Error::new(Code::Unsupported, "an app's output is not kept on this system")
            .with_hint("have the app write a log file"))
    }

    /// The name of the file that was passed to the program, if any.
    fn file_name(&self) -> Option<&str>;

    /// Whether a URL was passed to the program.
    fn has_url(&self) -> bool;
}

/// What a process has written to stdout and stderr, in the order in which it was written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CapturedOutput {
    pub text: String,
    /// How many bytes came before `text`.
    pub skipped_bytes: u64,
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
