//! Finds the app that opens a file or a URL, using the user's and the system's `mimeapps.list`.

use std::io::Read;
use std::path::{Path, PathBuf};

use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Result};
use xdg_mime::SharedMimeInfo;

use super::context::Context;
use super::entries::{self, Entry};

pub(super) fn is_program(path: &Path) -> bool {
    let mut header = [0; 4];
    let read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut header));
    read.is_ok() && (header == *b"\x7fELF" || header.starts_with(b"#!"))
}

/// Returns the interpreter that a script's `#!` line names.
pub(super) fn interpreter(script: &Path) -> Option<PathBuf> {
    let mut header = Vec::new();
    std::fs::File::open(script).ok()?.take(256).read_to_end(&mut header).ok()?;
    String::from_utf8_lossy(header.strip_prefix(b"#!")?).split_whitespace().next().map(Into::into)
}

/// Lists each file and section that may name a handler, in order of precedence.
fn association_lists(context: &Context) -> Vec<(PathBuf, &'static str)> {
    let folders = context.config_folders().into_iter().chain(entries::application_folders(context));
    let desktops =
        context.environment.text("XDG_CURRENT_DESKTOP").unwrap_or_default().to_lowercase();
    let names = desktops.split_terminator(':').map(|desktop| format!("{desktop}-mimeapps.list"));
    let names: Vec<_> = names.chain(["mimeapps.list".to_owned()]).collect();
    let files: Vec<_> =
        folders.flat_map(|folder| names.iter().map(move |name| folder.join(name))).collect();
    let sections = ["Default Applications", "Added Associations"].into_iter();
    sections.flat_map(|section| files.iter().map(move |file| (file.clone(), section))).collect()
}

/// Finds a graphical app for the first of `types` that has one.
fn for_media_types(context: &Context, types: &[String]) -> Result<Entry> {
    let lists: Vec<_> = association_lists(context)
        .iter()
        .map(|(file, section)| entries::read_section(file, section))
        .collect();
    let for_type = |media_type: &String| {
        let ids = lists
            .iter()
            .filter_map(|list| list.get(media_type))
            .flat_map(|ids| ids.split_terminator(';'));
        let chosen: Vec<_> = ids.filter_map(|id| entries::find_by_id(context, id)).collect();
        chosen.into_iter().chain(entries::for_type(context, media_type))
    };
    let mut apps = types.iter().flat_map(for_type);
    apps.find(|entry| !entry.needs_terminal()).ok_or_else(|| {
        Error::new(Code::NotFound, format!("no installed app opens {}", quote_short(&types[0])))
            .with_hint("open a program, with this in args")
    })
}

pub(super) fn for_file(context: &Context, path: &Path) -> Result<Entry> {
    let database = SharedMimeInfo::new();
    let by_name = path
        .file_name()
        .map(|name| database.get_mime_types_from_file_name(&name.to_string_lossy()));
    let media_type = match by_name.as_deref() {
        Some([only]) if path.is_file() && only.subtype() != "octet-stream" => only.clone(),
        _ if path.is_file() || path.is_dir() => {
            database.guess_mime_type().path(path).guess().mime_type().clone()
        }
        _ => {
            return Err(Error::invalid(format!(
                "{} is no file or folder",
                quote_short(&path.to_string_lossy())
            )));
        }
    };
    let plain = (media_type.type_() == "text").then(|| "text/plain".to_owned());
    for_media_types(context, &[media_type.to_string()].into_iter().chain(plain).collect::<Vec<_>>())
}

pub(super) fn for_scheme(context: &Context, scheme: &str) -> Result<Entry> {
    match &*scheme.to_lowercase() {
        "file" => {
            Err(Error::invalid("a file is opened by its path").with_hint("leave out file://"))
        }
        scheme => for_media_types(context, &[format!("x-scheme-handler/{scheme}")]),
    }
}
