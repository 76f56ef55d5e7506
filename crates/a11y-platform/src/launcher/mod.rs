//! Launches programs, installed apps, files and URLs on Linux, without a shell.

mod context;
mod enabling;
mod entries;
mod handlers;
mod java;
mod java_classes;
mod libraries;
mod process;
mod scripts;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use a11y_core::backend::{Check, Environment, Launch, LaunchRequest, Launcher};
use a11y_core::text::{quote_short, url_scheme};
use a11y_core::{Code, Error, Result};

use context::Context;
use entries::Entry;
pub(crate) use process::MARKER_VARIABLE;

const SYSTEM_FOLDERS: [&str; 5] = ["/usr", "/opt", "/snap", "/nix", "/var/lib/flatpak"];

pub(crate) struct Xdg(pub(crate) Environment);

/// The command that opens what the caller asked for.
#[derive(Debug, Default)]
struct LaunchCommand {
    argv: Vec<OsString>,
    folder: Option<PathBuf>,
    /// Window classes that the app may use, besides the program's own name.
    classes: Vec<String>,
}

impl Launcher for Xdg {
    fn launch(&self, request: &LaunchRequest) -> Result<Box<dyn Launch>> {
        let context = Context::new(&self.0, request)?;
        let is_document = |path: &PathBuf| {
            path.extension().is_none_or(|extension| extension != "desktop")
                && context.find_program(path).is_none()
        };
        let file = request.files(Path::is_file).into_iter().find(is_document);
        let file_name = file.and_then(|file| file.file_name()?.to_str().map(str::to_owned));
        let has_url =
            request.words().any(|word| matches!(url_scheme(word), Some("http" | "https")));
        let command = resolve_command(&context)?;
        Ok(Box::new(process::LaunchedProcess::spawn(&context, command, file_name, has_url)?))
    }

    fn diagnose(&self) -> Vec<Check> {
        [enabling::diagnose(), vec![crate::vnc::diagnose()]].concat()
    }

    fn aliases(&self, request: &LaunchRequest) -> Vec<String> {
        let Ok(context) = Context::new(&self.0, request) else { return Vec::new() };
        let Ok(LaunchCommand { argv, classes, .. }) = resolve_command(&context) else {
            return Vec::new();
        };
        let program =
            argv.first().map(|first| context.find_program(first).unwrap_or_else(|| first.into()));
        let real_path = program.as_ref().and_then(|program| program.canonicalize().ok());
        // Many installed apps are scripts, or are started through `env` or an interpreter.
        let is_installed =
            !classes.is_empty() && Entry::read(&request.path_of(&request.what)).is_none();
        let is_own_script = |real_path: &&PathBuf| {
            !is_installed && !SYSTEM_FOLDERS.iter().any(|folder| real_path.starts_with(folder))
        };
        let interpreter =
            real_path.iter().filter(is_own_script).flat_map(|script| handlers::interpreter(script));
        let paths = program.into_iter().chain(real_path.clone()).chain(interpreter);
        let names = paths.filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
        names
            .filter(|name| !(is_installed && process::is_generic_runner(name)))
            .chain(classes)
            .collect()
    }
}

/// Resolves `what`, trying in turn a desktop entry's path, a program, a file, a URL and an
/// installed app's name.
fn resolve_command(context: &Context) -> Result<LaunchCommand> {
    let LaunchRequest { what, arguments, .. } = context.request;
    let arguments: Vec<OsString> = arguments.iter().map(Into::into).collect();
    let path = std::path::absolute(context.request.path_of(what)).unwrap_or_else(|_| what.into());
    let with_handler = |entry: Entry, document: OsString| match arguments.is_empty() {
        true => entry.command(&[document]),
        false => Err(Error::invalid("args go with a program or an app, not with a file or a URL")),
    };
    // Some file systems mark every file as executable, so check the contents of one that is given
    // by path.
    let program = context
        .find_program(what)
        .filter(|found| !what.contains('/') || handlers::is_program(found));
    if path.extension().is_some_and(|extension| extension == "desktop")
        && let Some(entry) = Entry::read(&path)
    {
        entry.command(&arguments)
    } else if let Some(program) = program {
        Ok(LaunchCommand {
            argv: [vec![program.into()], arguments].concat(),
            ..LaunchCommand::default()
        })
    } else if path.exists() {
        with_handler(handlers::for_file(context, &path)?, path.into())
    } else if let Some(scheme) = url_scheme(what) {
        with_handler(handlers::for_scheme(context, scheme)?, what.into())
    } else if what.contains('/') && !what.contains(' ') || what.starts_with('/') {
        Err(Error::new(
            Code::NotFound,
            format!("there is no file {}", quote_short(&path.to_string_lossy())),
        )
        .with_hint("correct the path"))
    } else {
        entries::find_by_name(context, what)?.command(&arguments)
    }
}
