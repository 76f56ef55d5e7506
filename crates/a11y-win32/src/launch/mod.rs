//! Starts programs, installed apps, files and URLs, with no command interpreter.

mod find;
mod job;
mod start;
mod started;

use std::path::{Path, PathBuf};
use std::time::Duration;

use a11y_core::backend::{Check, Launch, LaunchRequest, Launcher};
use a11y_core::text::{quote_short, url_scheme};
use a11y_core::{Code, Deadline, Error, Result};
use windows::Win32::System::Com::*;

use crate::process::stem;
use crate::wait::WorkerPool;
use find::{Handler, InstalledApp};
pub use start::spawn_detached;
use started::StartedProcess;

/// Launching can block on another app that must accept the file, or on the network.
const LAUNCH_TIMEOUT: Duration = Duration::from_secs(20);

pub(crate) struct SystemLauncher;

impl Launcher for SystemLauncher {
    fn launch(&self, request: &LaunchRequest) -> Result<Box<dyn Launch>> {
        static WORKERS: WorkerPool = WorkerPool::new();
        let (what, request) = (&request.what, request.clone());
        if request.words().any(|word| word.contains('\0')) {
            return Err(Error::invalid("what and args cannot hold a NUL character"));
        }
        let work = move || {
            let _apartment = Apartment::enter();
            let mut started = launch(&request)?;
            let mut files = request.files(Path::is_file).into_iter();
            let file =
                files.find(|path| !find::is_program(path) && !find::has_extension(path, "lnk"));
            started.file_name = file.and_then(|file| Some(file.file_name()?.to_str()?.to_owned()));
            started.has_url =
                request.words().any(|word| matches!(url_scheme(word), Some("http" | "https")));
            Ok(started)
        };
        let started: Result<StartedProcess> =
            WORKERS.run(&Deadline::after(LAUNCH_TIMEOUT), work)?.ok_or_else(|| {
                let message =
                    format!("the system has not said whether {} started", quote_short(what));
                Error::new(Code::InDoubt, message).with_hint("call apps before you open it again")
            })?;
        Ok(Box::new(started?))
    }

    fn aliases(&self, request: &LaunchRequest) -> Vec<String> {
        let what = &*request.what;
        let _apartment = Apartment::enter();
        let handler = match (url_scheme(what), find_program(request)) {
            (Some(scheme), _) => find::handler(scheme),
            (_, Some(program)) => {
                Some(Handler::Program(stem(program.canonicalize().unwrap_or(program))))
            }
            _ if Path::new(what).exists() => find::file_handler(what.as_ref()),
            // "Command Prompt" is as much a shell as `cmd` is.
            _ => find::installed(what).ok().and_then(|app| app.handler()),
        };
        handler.iter().map(Handler::name).collect()
    }

    fn diagnose(&self) -> Vec<Check> {
        vec![Check::of("opened apps", job::describe())]
    }
}

/// Initializes COM on this thread as a single-threaded apartment, which shell extensions need. The
/// field says whether that succeeded.
struct Apartment(bool);

impl Apartment {
    fn enter() -> Self {
        // SAFETY: the call takes no pointers, and a success is balanced on drop.
        Self(
            unsafe { CoInitializeEx(None, COINIT_APARTMENTTHREADED | COINIT_DISABLE_OLE1DDE) }
                .is_ok(),
        )
    }
}

impl Drop for Apartment {
    fn drop(&mut self) {
        if self.0 {
            // SAFETY: this thread entered the apartment, and has released its objects.
            unsafe { CoUninitialize() };
        }
    }
}

fn find_program(request: &LaunchRequest) -> Option<PathBuf> {
    match request.what.contains(['/', '\\']) {
        true => find::program(&request.path_of(&request.what).to_string_lossy()),
        false => find::program(&request.what),
    }
}

fn launch(request: &LaunchRequest) -> Result<StartedProcess> {
    let (what, arguments) = (&*request.what, &request.arguments[..]);
    if url_scheme(what).is_none()
        && let Some(program) = find_program(request)
    {
        return start::program(&program, request);
    }
    request.require_no_setup()?;
    let path = std::path::absolute(what).unwrap_or_else(|_| what.into());
    let require_no_arguments = || match arguments.is_empty() {
        true => Ok(()),
        false => Err(Error::invalid("args go with a program or an app, not with a file or a URL")),
    };
    if let Some(scheme) = url_scheme(what) {
        require_no_arguments()?;
        start::by_association(what.as_ref(), &[], find::handler(scheme))
    } else if path.exists() {
        if !find::has_extension(&path, "lnk") {
            require_no_arguments()?;
        }
        start::by_association(path.as_ref(), arguments, find::file_handler(&path))
    } else if Path::new(what).has_root() || (what.contains(['/', '\\']) && !what.contains(' ')) {
        let message = format!("there is no file {}", quote_short(&path.to_string_lossy()));
        Err(Error::new(Code::NotFound, message).with_hint("correct the path"))
    } else {
        match find::installed(what)? {
            InstalledApp::Shortcut(path) => {
                start::by_association(path.as_ref(), arguments, find::file_handler(&path))
            }
            InstalledApp::Package(id) => start::package(&id, arguments),
        }
    }
}

#[cfg(test)]
mod tests {
    use windows::Win32::UI::Shell::*;
    use windows::core::{HSTRING, Interface, w};

    use super::*;

    #[test]
    fn a_shortcut_goes_by_the_name_of_its_program() {
        let _apartment = Apartment::enter();
        // SAFETY: the id outlives the call, and the path is copied.
        let programs = unsafe {
            SHGetKnownFolderPath(&FOLDERID_Programs, KF_FLAG_CREATE, None).unwrap().to_string()
        };
        let name = format!("a11y test {}", std::process::id());
        let path = format!(r"{}\{name}.lnk", programs.unwrap());
        // SAFETY: COM is initialized, and the strings outlive the calls.
        unsafe {
            let link: IShellLinkW =
                CoCreateInstance(&ShellLink, None, CLSCTX_INPROC_SERVER).unwrap();
            link.SetPath(w!(r"C:\Windows\System32\cmd.exe")).unwrap();
            link.cast::<IPersistFile>().unwrap().Save(&HSTRING::from(&path), true).unwrap();
        }
        let aliases = [&name, &path].map(|what| SystemLauncher.aliases(&LaunchRequest::new(what)));
        std::fs::remove_file(path).unwrap();
        assert_eq!(aliases, [["cmd"], ["cmd"]]);
    }
}
