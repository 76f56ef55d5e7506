//! Finds the app that opens a file or a URL, using the user's and the system's `mimeapps.list`.

use std::io::Read;
use std::path::{Path, PathBuf};

use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Result};
use xdg_mime::SharedMimeInfo;

use super::entries::{self, Entry};

pub(super) fn is_program(path: &Path) -> bool {
    let mut start = [0; 4];
    let read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && (start == *b"\x7fELF" || start.starts_with(b"#!"))
}

/// Returns the interpreter that a script's `#!` line names.
pub(super) fn interpreter(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    std::fs::File::open(script).ok()?.take(256).read_to_end(&mut start).ok()?;
    String::from_utf8_lossy(start.strip_prefix(b"#!")?).split_whitespace().next().map(Into::into)
}

/// Lists each file and section that may name a handler, in order of precedence.
fn lists() -> Vec<(PathBuf, &'static str)> {
    let base = xdg::BaseDirectories::new();
    let folders =
        base.get_config_home().into_iter().chain(base.get_config_dirs()).chain(entries::folders());
    let desktops = std::env::var("XDG_CURRENT_DESKTOP").unwrap_or_default().to_lowercase();
    let names = desktops.split_terminator(':').map(|desktop| format!("{desktop}-mimeapps.list"));
    let names: Vec<_> = names.chain(["mimeapps.list".to_owned()]).collect();
    let files: Vec<_> =
        folders.flat_map(|folder| names.iter().map(move |name| folder.join(name))).collect();
    let sections = ["Default Applications", "Added Associations"].into_iter();
    sections.flat_map(|section| files.iter().map(move |file| (file.clone(), section))).collect()
}

/// Finds a graphical app for the first of `types` that has one.
fn of_any(types: &[String]) -> Result<Entry> {
    let lists: Vec<_> =
        lists().iter().map(|(file, section)| entries::section(file, section)).collect();
    let for_type = |kind: &String| {
        let ids = lists
            .iter()
            .filter_map(|list| list.get(kind))
            .flat_map(|ids| ids.split_terminator(';'));
        let chosen: Vec<_> = ids.filter_map(entries::with_id).collect();
        chosen.into_iter().chain(entries::for_type(kind))
    };
    let mut apps = types.iter().flat_map(for_type);
    apps.find(|entry| !entry.needs_terminal()).ok_or_else(|| {
        Error::new(Code::NotFound, format!("no installed app opens {}", quote_short(&types[0])))
            .with_hint("open a program, with this in args")
    })
}

pub(super) fn of_file(path: &Path) -> Result<Entry> {
    let known = SharedMimeInfo::new();
    let by_name =
        path.file_name().map(|name| known.get_mime_types_from_file_name(&name.to_string_lossy()));
    let kind = match by_name.as_deref() {
        Some([only]) if path.is_file() && only.subtype() != "octet-stream" => only.clone(),
        _ if path.is_file() || path.is_dir() => {
            known.guess_mime_type().path(path).guess().mime_type().clone()
        }
        _ => {
            return Err(Error::invalid(format!(
                "{} is no file or folder",
                quote_short(&path.to_string_lossy())
            )));
        }
    };
    let plain = (kind.type_() == "text").then(|| "text/plain".to_owned());
    of_any(&[kind.to_string()].into_iter().chain(plain).collect::<Vec<_>>())
}

pub(super) fn of_scheme(scheme: &str) -> Result<Entry> {
    match &*scheme.to_lowercase() {
        "file" => {
            Err(Error::invalid("a file is opened by its path").with_hint("leave out file://"))
        }
        scheme => of_any(&[format!("x-scheme-handler/{scheme}")]),
    }
}
