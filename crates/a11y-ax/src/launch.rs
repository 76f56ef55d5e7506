//! Starts apps, files, URLs and plain programs, with no shell.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use a11y_core::backend::{Exit, Launch, Launcher, Origin};
use a11y_core::text::{closest, quote_short, url_scheme};
use a11y_core::{Code, Deadline, Error, Result};

use crate::host::Document;
use crate::{Mac, access};

/// An app's first launch waits for its signature to be verified.
const LAUNCH_TIMEOUT: Duration = Duration::from_secs(20);
const APP_FOLDERS: [&str; 3] =
    ["/Applications", "/System/Applications", "/System/Library/CoreServices"];

fn is_bundle(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "app")
}

fn document(word: &str) -> Option<Document> {
    let file = std::path::absolute(word).ok().filter(|path| path.exists()).map(Document::File);
    file.or_else(|| url_scheme(word).map(|_| Document::Url(word.to_owned())))
}

/// The apps in the standard folders and their direct subfolders, such as Utilities.
fn installed_apps() -> Vec<PathBuf> {
    let list_folder = |folder: &Path| {
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let folders = std::env::home_dir()
        .map(|home| home.join("Applications"))
        .into_iter()
        .chain(APP_FOLDERS.map(PathBuf::from));
    let entries = folders.flat_map(|folder| list_folder(&folder));
    entries
        .flat_map(|entry| {
            if is_bundle(&entry) {
                vec![entry]
            } else {
                list_folder(&entry).filter(|inner| is_bundle(inner)).collect()
            }
        })
        .collect()
}

fn name_of(app: &Path) -> &str {
    app.file_stem().and_then(|name| name.to_str()).unwrap_or_default()
}

enum Launched {
    App { pid: u32, was_running: bool },
    Program { pid: u32, name: String, status: Arc<OnceLock<ExitStatus>> },
}

impl Mac {
    /// Passes the arguments as documents if they all are, because a running app accepts documents
    /// but never sees a command line.
    fn start_app(&self, app: &Path, arguments: &[String]) -> Result<Launched> {
        let documents: Option<Vec<_>> = arguments.iter().map(|word| document(word)).collect();
        let arguments = if documents.is_some() { &[] } else { arguments };
        let before = self.host.pids();
        let pid = self.host.open(
            app,
            &documents.unwrap_or_default(),
            arguments,
            &Deadline::after(LAUNCH_TIMEOUT),
        )?;
        Ok(Launched::App { pid, was_running: before.contains(&pid) })
    }

    fn start(&self, what: &str, arguments: &[String]) -> Result<Launched> {
        let apps = installed_apps();
        let wanted = what.trim_end_matches(".app").to_lowercase();
        let named = apps.iter().find(|app| name_of(app).to_lowercase() == wanted).cloned();
        // Apps are tried first, because the working directory may well contain a folder named Notes
        // or Music.
        if let Some(app) =
            named.or_else(|| self.host.app_with_bundle_id(what).filter(|_| !what.contains('/')))
        {
            return self.start_app(&app, arguments);
        }
        match (which::which(what), document(what)) {
            (_, Some(Document::File(app))) if is_bundle(&app) => self.start_app(&app, arguments),
            (Ok(program), _) => start_program(&program, arguments),
            (_, Some(_)) if !arguments.is_empty() => {
                Err(Error::invalid("args go with a program or an app, not with a file or a URL"))
            }
            (_, Some(document)) => {
                let no_app_error = || {
                    Error::new(
                        Code::NotFound,
                        format!("no installed app opens {}", quote_short(what)),
                    )
                    .with_hint("name an app, and give this in args")
                };
                self.start_app(
                    &self.host.app_for(&document).ok_or_else(no_app_error)?,
                    &[what.to_owned()],
                )
            }
            _ if what.starts_with('/') || (what.contains('/') && !what.contains(' ')) => {
                Err(Error::new(Code::NotFound, format!("there is no file {}", quote_short(what)))
                    .with_hint("correct the path"))
            }
            _ => {
                let near = closest(what, apps.iter().map(|app| name_of(app)))
                    .map(|name| format!("near: {}", quote_short(name)));
                let error = Error::new(
                    Code::NotFound,
                    format!("there is no app, program or file {}", quote_short(what)),
                );
                Err(error
                    .with_details(near)
                    .with_hint("give an app's name, and its arguments in args: no shell is run"))
            }
        }
    }
}

fn start_program(program: &Path, arguments: &[String]) -> Result<Launched> {
    let name = quote_short(name_of(program));
    let mut command = Command::new(program);
    command
        .args(arguments)
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let start_error = |error| {
        Error::new(Code::NotFound, format!("cannot start {name}: {error}"))
            .with_hint("mend that, then open it again")
    };
    let mut child = command.spawn().map_err(start_error)?;
    let pid = child.id();
    let status = Arc::new(OnceLock::new());
    let shared_status = status.clone();
    std::thread::Builder::new()
        .spawn(move || child.wait().map(|ended| shared_status.set(ended)))
        .map_err(start_error)?;
    Ok(Launched::Program { pid, name, status })
}

impl Launcher for Mac {
    fn launch(&self, what: &str, arguments: &[String]) -> Result<Box<dyn Launch>> {
        let words = || std::iter::once(what).chain(arguments.iter().map(String::as_str));
        let file =
            words().map(Path::new).find(|path| path.is_file() && which::which(path).is_err());
        // The Finder and most window titles hide a file's extension.
        let file_name = file.map(|file| name_of(file).to_owned());
        let has_url = words().any(|word| matches!(url_scheme(word), Some("http" | "https")));
        let launched = self.start(what, arguments)?;
        let (Launched::App { pid, .. } | Launched::Program { pid, .. }) = launched;
        let bundle = self
            .host
            .process(pid)
            .map(|process| process.bundle)
            .filter(|bundle| !bundle.is_empty());
        Ok(Box::new(StartedProcess { mac: self.clone(), launched, bundle, file_name, has_url }))
    }

    fn aliases(&self, what: &str, _: &[String]) -> Vec<String> {
        let program = which::which(what).ok().and_then(|program| program.canonicalize().ok());
        let opener = document(what)
            .filter(|_| program.is_none())
            .and_then(|document| self.host.app_for(&document));
        let all = [program, opener, self.host.app_with_bundle_id(what)].into_iter().flatten();
        all.map(|path| name_of(&path).to_owned()).collect()
    }
}

struct StartedProcess {
    mac: Mac,
    launched: Launched,
    bundle: Option<String>,
    file_name: Option<String>,
    has_url: bool,
}

impl Launch for StartedProcess {
    fn created_window(&self, window: &Origin) -> bool {
        let (Launched::App { pid, was_running: false } | Launched::Program { pid, .. }) =
            self.launched
        else {
            return false;
        };
        window.pid.is_some_and(|window_pid| {
            access::ancestors(&*self.mac.host, window_pid).any(|ancestor| ancestor == pid)
        })
    }

    fn matches_program(&self, window: &Origin) -> bool {
        window
            .pid
            .and_then(|pid| self.mac.host.process(pid))
            .is_some_and(|process| Some(process.bundle) == self.bundle)
    }

    fn outcome(&self) -> Option<Result<()>> {
        match &self.launched {
            Launched::App { pid, was_running } => {
                (*was_running || self.mac.host.process(*pid).is_none()).then_some(Ok(()))
            }
            Launched::Program { name, status, .. } => {
                status.get().map(|status| match status.success() {
                    true => Ok(()),
                    false => Err(Error::new(
                        Code::NotFound,
                        format!("{name} showed no window, and ended with {status}"),
                    )
                    .with_hint("mend that, then open it again")),
                })
            }
        }
    }

    fn exit(&self) -> Option<Exit> {
        let Launched::Program { status, .. } = &self.launched else { return None };
        let status = status.get()?;
        Some(Exit { is_success: status.success(), status: status.to_string(), output: Vec::new() })
    }

    fn file_name(&self) -> Option<&str> {
        self.file_name.as_deref()
    }

    fn has_url(&self) -> bool {
        self.has_url
    }
}
