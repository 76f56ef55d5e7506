//! Apps on disk: where they are, and the names that they go by.

use std::path::{Path, PathBuf};

use crate::host::{AppLocation, Host, Process};

const APP_FOLDERS: [&str; 3] =
    ["/Applications", "/System/Applications", "/System/Library/CoreServices"];

pub(crate) fn is_app(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "app")
}

pub(crate) fn name_of(app: &Path) -> &str {
    app.file_stem().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The apps that a file is in, innermost first.
pub(crate) fn enclosing_apps(file: &Path) -> impl Iterator<Item = &Path> {
    file.ancestors().filter(|folder| is_app(folder))
}

/// The apps in the standard folders and their direct subfolders, such as Utilities.
pub(crate) fn installed_apps() -> Vec<PathBuf> {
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
            if is_app(&entry) {
                vec![entry]
            } else {
                list_folder(&entry).filter(|inner| is_app(inner)).collect()
            }
        })
        .collect()
}

/// The names of a process that are the same in every language: its bundle's file name, or else its
/// program's, and its bundle id.
pub(crate) fn aliases_of_process(host: &dyn Host, pid: u32, process: &Process) -> Vec<String> {
    let file_name = host.executable(pid).map(|program| {
        // The system's prompts are in bundles that end in `.bundle` or `.xpc`.
        let folder = program.parent().filter(|folder| folder.ends_with("Contents/MacOS"));
        let bundle = folder.and_then(|folder| folder.ancestors().nth(2));
        name_of(bundle.unwrap_or(&program)).to_owned()
    });
    file_name.into_iter().chain([process.bundle.clone()]).filter(|name| !name.is_empty()).collect()
}

/// The version of the innermost app that a process runs from, or nothing.
pub(crate) fn version_of_process(host: &dyn Host, pid: u32) -> String {
    let program = host.executable(pid).unwrap_or_default();
    let bundle = enclosing_apps(&program).find_map(|app| host.bundle_at(app));
    bundle.unwrap_or_default().version
}

/// The file name, the bundle id and the translated name of an app.
pub(crate) fn names_of_app(host: &dyn Host, app: &Path) -> Vec<String> {
    let bundle = host.bundle_at(app).unwrap_or_default();
    // The display name has the extension if the Finder is set to show it.
    let names = [name_of(app), &bundle.id, bundle.display_name.trim_end_matches(".app")];
    names.into_iter().filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// Prefers the bundle id, as Safari is on a volume of its own and may not open from its path. With
/// several copies of an app, the id may mean another one.
pub(crate) fn location_of(host: &dyn Host, app: &Path) -> AppLocation {
    let real_path = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let means_this_copy = |id: &String| {
        host.app_with_bundle_id(id).is_some_and(|found| real_path(&found) == real_path(app))
    };
    let id = host.bundle_at(app).map(|bundle| bundle.id).filter(means_this_copy);
    id.map_or_else(|| AppLocation::Path(app.to_owned()), AppLocation::BundleId)
}
