//! Starts apps, files, URLs and plain programs, with no shell.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use a11y_core::backend::{Exit, Launch, LaunchRequest, Launcher, Origin};
use a11y_core::text::{closest, quote_short, url_scheme};
use a11y_core::{Code, Deadline, Error, Result};

use crate::bundles::{enclosing_apps, installed_apps, is_app, location_of, name_of, names_of_app};
use crate::host::Document;
use crate::{Mac, access};

/// An app's first launch waits for its signature to be verified.
const LAUNCH_TIMEOUT: Duration = Duration::from_secs(20);

fn document(word: &str) -> Option<Document> {
    let file = std::path::absolute(word).ok().filter(|path| path.exists()).map(Document::File);
    file.or_else(|| url_scheme(word).map(|_| Document::Url(word.to_owned())))
}

/// What the word that `open` was given stands for.
enum Target {
    App(PathBuf),
    Program(PathBuf),
    Document(Document),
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
            &location_of(&*self.host, app),
            &documents.unwrap_or_default(),
            arguments,
            &Deadline::after(LAUNCH_TIMEOUT),
        )?;
        Ok(Launched::App { pid, was_running: before.contains(&pid) })
    }

    fn resolve(&self, request: &LaunchRequest) -> Option<Target> {
        let what = &*request.what;
        let apps = installed_apps();
        let wanted = what.trim_end_matches(".app").to_lowercase();
        let named = apps.iter().find(|app| name_of(app).to_lowercase() == wanted).cloned();
        // Apps are tried first, because the working directory may well contain a folder named Notes
        // or Music.
        if let Some(app) =
            named.or_else(|| self.host.app_with_bundle_id(what).filter(|_| !what.contains('/')))
        {
            return Some(Target::App(app));
        }
        let program = if what.contains('/') { request.path_of(what) } else { what.into() };
        match (which::which(program), document(what)) {
            (_, Some(Document::File(app))) if is_app(&app) => Some(Target::App(app)),
            (Ok(program), _) => Some(Target::Program(program)),
            (_, Some(document)) => Some(Target::Document(document)),
            _ => self.app_shown_as(&wanted, apps).map(Target::App),
        }
    }

    /// Finds an app by the name that `apps` and the Finder show, which may be a translation. `wanted`
    /// is in lower case.
    fn app_shown_as(&self, wanted: &str, installed: Vec<PathBuf>) -> Option<PathBuf> {
        let is_wanted = |name: &String| name.to_lowercase() == wanted;
        let running = self.host.pids().into_iter().find_map(|pid| {
            self.host
                .process(pid)
                .filter(|process| process.is_regular && is_wanted(&process.name))?;
            enclosing_apps(&self.host.executable(pid)?).next().map(Path::to_owned)
        });
        running.or_else(|| {
            installed.into_iter().find(|app| names_of_app(&*self.host, app).iter().any(is_wanted))
        })
    }

    /// The bundle id of the app that a program is part of. A command such as `code` has the system
    /// start that app, which is then no descendant of the command.
    fn bundle_around(&self, program: &Path) -> Option<String> {
        let program = program.canonicalize().ok()?;
        Some(self.host.bundle_at(enclosing_apps(&program).next()?)?.id)
    }

    fn start(&self, request: &LaunchRequest, target: Option<&Target>) -> Result<Launched> {
        let (what, arguments) = (&*request.what, &request.arguments[..]);
        if matches!(target, Some(Target::App(_) | Target::Document(_))) {
            request.require_no_setup()?;
        }
        match target {
            Some(Target::App(app)) => self.start_app(app, arguments),
            Some(Target::Program(program)) => start_program(program, request),
            Some(Target::Document(_)) if !arguments.is_empty() => {
                Err(Error::invalid("args go with a program or an app, not with a file or a URL"))
            }
            Some(Target::Document(document)) => {
                let no_app_error = || {
                    Error::new(
                        Code::NotFound,
                        format!("no installed app opens {}", quote_short(what)),
                    )
                    .with_hint("name an app, and give this in args")
                };
                self.start_app(
                    &self.host.app_for(document).ok_or_else(no_app_error)?,
                    &[what.to_owned()],
                )
            }
            None if what.starts_with('/') || (what.contains('/') && !what.contains(' ')) => {
                Err(Error::new(Code::NotFound, format!("there is no file {}", quote_short(what)))
                    .with_hint("correct the path"))
            }
            None => {
                let apps = installed_apps();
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

fn start_program(program: &Path, request: &LaunchRequest) -> Result<Launched> {
    let name = quote_short(name_of(program));
    let mut command = Command::new(program);
    if let Some(folder) = &request.folder {
        command.current_dir(folder);
    }
    command
        .args(&request.arguments)
        .envs(request.variables.iter().cloned())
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
    fn launch(&self, request: &LaunchRequest) -> Result<Box<dyn Launch>> {
        let mut paths = request.files(Path::is_file).into_iter();
        let file = paths.find(|path| which::which(path).is_err());
        // The Finder and most window titles hide a file's extension.
        let file_name = file.map(|file| name_of(&file).to_owned());
        let has_url =
            request.words().any(|word| matches!(url_scheme(word), Some("http" | "https")));
        let target = self.resolve(request);
        let launched = self.start(request, target.as_ref())?;
        let (Launched::App { pid, .. } | Launched::Program { pid, .. }) = launched;
        let bundle = self
            .host
            .process(pid)
            .map(|process| process.bundle)
            .filter(|bundle| !bundle.is_empty())
            .or_else(|| match &target {
                Some(Target::Program(program)) => self.bundle_around(program),
                _ => None,
            });
        Ok(Box::new(StartedProcess { mac: self.clone(), launched, bundle, file_name, has_url }))
    }

    fn aliases(&self, request: &LaunchRequest) -> Vec<String> {
        let names = |app: &Path| names_of_app(&*self.host, app);
        match self.resolve(request) {
            Some(Target::App(app)) => names(&app),
            Some(Target::Program(program)) => {
                let real = program.canonicalize().unwrap_or_else(|_| program.clone());
                let own = [&real, &program].map(|path| name_of(path).to_owned());
                own.into_iter().chain(enclosing_apps(&real).take(1).flat_map(names)).collect()
            }
            Some(Target::Document(document)) => {
                self.host.app_for(&document).map(|app| names(&app)).unwrap_or_default()
            }
            None => Vec::new(),
        }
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
