//! Launches programs, installed apps, files and URLs on Linux, without a shell.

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

use a11y_core::backend::{Check, Launch, Launcher};
use a11y_core::text::{quote_short, url_scheme};
use a11y_core::{Code, Error, Result};

use entries::Entry;

const SYSTEM_FOLDERS: [&str; 5] = ["/usr", "/opt", "/snap", "/nix", "/var/lib/flatpak"];

pub(crate) struct Xdg;

/// The command that opens what the caller asked for.
#[derive(Debug, Default)]
struct LaunchCommand {
    argv: Vec<OsString>,
    folder: Option<PathBuf>,
    /// Window classes that the app may use, besides the program's own name.
    classes: Vec<String>,
}

impl Launcher for Xdg {
    fn launch(&self, what: &str, arguments: &[String]) -> Result<Box<dyn Launch>> {
        let given: Vec<_> =
            std::iter::once(what).chain(arguments.iter().map(String::as_str)).collect();
        let is_document = |path: &&str| Path::new(path).is_file() && which::which(path).is_err();
        let file =
            given.iter().copied().find(is_document).filter(|path| !path.ends_with(".desktop"));
        let file_name =
            file.and_then(|file| Path::new(file).file_name()?.to_str().map(str::to_owned));
        let has_url = given.iter().any(|word| matches!(url_scheme(word), Some("http" | "https")));
        Ok(Box::new(process::LaunchedProcess::spawn(
            resolve_command(what, arguments)?,
            file_name,
            has_url,
        )?))
    }

    fn diagnose(&self) -> Vec<Check> {
        enabling::diagnose()
    }

    fn aliases(&self, what: &str, arguments: &[String]) -> Vec<String> {
        let Ok(LaunchCommand { argv, classes, .. }) = resolve_command(what, arguments) else {
            return Vec::new();
        };
        let program =
            argv.first().map(|first| which::which(first).unwrap_or_else(|_| first.into()));
        let real_path = program.as_ref().and_then(|program| program.canonicalize().ok());
        // Many installed apps are scripts, or are started through `env` or an interpreter.
        let is_installed = !classes.is_empty() && Entry::read(Path::new(what)).is_none();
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
fn resolve_command(what: &str, arguments: &[String]) -> Result<LaunchCommand> {
    let arguments: Vec<OsString> = arguments.iter().map(Into::into).collect();
    let path = std::path::absolute(what).unwrap_or_else(|_| what.into());
    let with_handler = |entry: Entry, document: OsString| match arguments.is_empty() {
        true => entry.command(&[document]),
        false => Err(Error::invalid("args go with a program or an app, not with a file or a URL")),
    };
    // Some file systems mark every file as executable, so check the contents of one that is given
    // by path.
    let program =
        which::which(what).ok().filter(|found| !what.contains('/') || handlers::is_program(found));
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
        with_handler(handlers::for_file(&path)?, path.into())
    } else if let Some(scheme) = url_scheme(what) {
        with_handler(handlers::for_scheme(scheme)?, what.into())
    } else if what.contains('/') && !what.contains(' ') || what.starts_with('/') {
        Err(Error::new(
            Code::NotFound,
            format!("there is no file {}", quote_short(&path.to_string_lossy())),
        )
        .with_hint("correct the path"))
    } else {
        entries::find_by_name(what)?.command(&arguments)
    }
}
