//! Resolves a name to a program, an installed app or a file's handler.

use std::path::{Path, PathBuf};

use a11y_core::text::{closest, quote_short};
use a11y_core::{Code, Error, Result};
use windows::Win32::System::Com::{
    CLSCTX_INPROC_SERVER, CoCreateInstance, CoTaskMemFree, IPersistFile, STGM_READ,
};
use windows::Win32::System::Registry::*;
use windows::Win32::UI::Shell::*;
use windows::core::{HSTRING, Interface, PWSTR};

use crate::process::stem;
use crate::system::from_wide;

const APP_PATHS: &str = r"Software\Microsoft\Windows\CurrentVersion\App Paths";
/// The association key for folders, for use with [`handler`].
const FOLDER: &str = "Folder";
/// The app for `ms-settings:`, which is built into the system and need not be registered for it.
const SETTINGS_APP: &str =
    "windows.immersivecontrolpanel_cw5n1h2txyewy!microsoft.windows.immersivecontrolpanel";
const MAX_FOLDER_DEPTH: usize = 4;

/// An app in the Start menu.
#[derive(Clone)]
pub(super) enum InstalledApp {
    Shortcut(PathBuf),
    /// A packaged app, identified by its application user model id.
    Package(String),
}

/// What a launch is expected to start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Handler {
    /// A program's name.
    Program(String),
    /// An id such as `Microsoft.Windows.Photos_8wekyb3d8bbwe!App`, which need not resemble the name
    /// of the app's process.
    Package(String),
}

impl Handler {
    pub(super) fn name(&self) -> String {
        match self {
            Self::Program(name) => name.clone(),
            Self::Package(id) => {
                let package = id.split('_').next().unwrap_or_default();
                package.rsplit('.').next().unwrap_or_default().to_lowercase()
            }
        }
    }
}

impl InstalledApp {
    pub(super) fn handler(&self) -> Option<Handler> {
        match self {
            Self::Shortcut(path) => shortcut_handler(path),
            Self::Package(id) => Some(Handler::Package(id.clone())),
        }
    }
}

/// The program that a shortcut starts, or that opens the file which it points to.
fn shortcut_handler(shortcut: &Path) -> Option<Handler> {
    let mut target = [0u16; 2048];
    // SAFETY: COM is initialized on this thread, and the buffer carries its length.
    unsafe {
        let link: IShellLinkW = CoCreateInstance(&ShellLink, None, CLSCTX_INPROC_SERVER).ok()?;
        link.cast::<IPersistFile>().ok()?.Load(&HSTRING::from(shortcut), STGM_READ).ok()?;
        link.GetPath(&mut target, std::ptr::null_mut(), 0).ok()?;
    }
    let target = PathBuf::from(from_wide(&target));
    match target.extension() {
        _ if is_program(&target) => Some(Handler::Program(stem(target))),
        // The system opens a batch file with no handler, so it is named for its interpreter.
        _ if has_extension(&target, "bat") || has_extension(&target, "cmd") => {
            Some(Handler::Program("cmd".into()))
        }
        extension => handler(&format!(".{}", extension?.display())),
    }
}

pub(super) fn file_handler(path: &Path) -> Option<Handler> {
    match path.extension() {
        _ if path.is_dir() => handler(FOLDER),
        _ if has_extension(path, "lnk") => shortcut_handler(path),
        extension => handler(&format!(".{}", extension?.display())),
    }
}

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

/// Whether the file is an executable. Batch files do not count, because a command interpreter would
/// parse their arguments.
pub(super) fn is_program(path: &Path) -> bool {
    has_extension(path, "exe") || has_extension(path, "com")
}

pub(super) fn program(what: &str) -> Option<PathBuf> {
    let file = if is_program(what.as_ref()) { what.to_owned() } else { format!("{what}.exe") };
    // A Store app's alias is a link that can be followed only by starting it.
    let exists = |path: &PathBuf| path.symlink_metadata().is_ok_and(|found| !found.is_dir());
    if what.contains(['/', '\\']) {
        return std::path::absolute(file).ok().filter(exists);
    }
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&folders).filter(|folder| folder.is_absolute());
    let roots = [HKEY_CURRENT_USER, HKEY_LOCAL_MACHINE].into_iter();
    let registered = roots.filter_map(|root| app_path(root, &file)).filter(|path| is_program(path));
    folders.map(|folder| folder.join(&file)).chain(registered).find(exists)
}

fn app_path(root: HKEY, file: &str) -> Option<PathBuf> {
    let key = HSTRING::from(format!(r"{APP_PATHS}\{file}"));
    let mut path = [0u16; 2048];
    let (mut length, buffer) = (size_of_val(&path) as u32, Some(path.as_mut_ptr().cast()));
    // SAFETY: the key's name outlives the call, and the buffer is of the length given, in bytes.
    let read =
        unsafe { RegGetValueW(root, &key, None, RRF_RT_REG_SZ, None, buffer, Some(&mut length)) };
    read.is_ok().then(|| from_wide(&path).trim_matches('"').into())
}

/// What opens a URL scheme, or files with an extension such as `.txt`.
pub(super) fn handler(kind: &str) -> Option<Handler> {
    if kind.eq_ignore_ascii_case("ms-settings") {
        return Some(Handler::Package(SETTINGS_APP.into()));
    }
    let is_scheme = !kind.starts_with('.') && kind != FOLDER;
    let flags = if is_scheme { ASSOCF_IS_PROTOCOL } else { ASSOCF_INIT_IGNOREUNKNOWN };
    let query = |what| {
        let kind = HSTRING::from(kind);
        let mut text = [0u16; 2048];
        let (mut length, buffer) = (text.len() as u32, Some(PWSTR(text.as_mut_ptr())));
        // SAFETY: the name outlives the call, and the buffer is of the length given.
        let found = unsafe { AssocQueryStringW(flags, what, &kind, None, buffer, &mut length) };
        found.is_ok().then(|| from_wide(&text))
    };
    let package = || query(ASSOCSTR_APPID).filter(|id| id.contains('!')).map(Handler::Package);
    query(ASSOCSTR_EXECUTABLE).map(stem).map(Handler::Program).or_else(package)
}

/// # Safety
/// `text` is a string that COM allocated, and that nothing else will free.
unsafe fn take_string(text: PWSTR) -> String {
    // SAFETY: the caller guarantees this. The string is copied before it is freed.
    unsafe {
        let copy = String::from_utf16_lossy(text.as_wide());
        CoTaskMemFree(Some(text.0.cast()));
        copy
    }
}

fn add_shortcuts(folder: &Path, depth: usize, all: &mut Vec<(String, InstalledApp)>) {
    for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        if has_extension(&path, "lnk") {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            all.push((name, InstalledApp::Shortcut(path)));
        } else if depth < MAX_FOLDER_DEPTH {
            add_shortcuts(&path, depth + 1, all);
        }
    }
}

/// The apps that have no shortcut, such as Store apps.
fn packages() -> windows::core::Result<Vec<(String, InstalledApp)>> {
    let mut all = Vec::new();
    // SAFETY: COM is initialized on this thread, `next` outlives each call, and we own the returned
    // names.
    unsafe {
        let folder: IShellItem = SHGetKnownFolderItem(&FOLDERID_AppsFolder, KF_FLAG_DEFAULT, None)?;
        let items: IEnumShellItems = folder.BindToHandler(None, &BHID_EnumItems)?;
        loop {
            let mut next = [None];
            items.Next(&mut next, None)?;
            let [Some(item)] = next else { return Ok(all) };
            let name = |kind| item.GetDisplayName(kind).map(|name| take_string(name));
            if let (Ok(name), Ok(id)) =
                (name(SIGDN_NORMALDISPLAY), name(SIGDN_PARENTRELATIVEPARSING))
                && id.contains('!')
            {
                all.push((name, InstalledApp::Package(id)));
            }
        }
    }
}

pub(super) fn installed(what: &str) -> Result<InstalledApp> {
    let mut all = Vec::new();
    let wanted = what.trim().to_lowercase();
    for folder in [FOLDERID_Programs, FOLDERID_CommonPrograms] {
        // SAFETY: the id outlives the call, and we own the returned path.
        let path = unsafe {
            SHGetKnownFolderPath(&folder, KF_FLAG_DEFAULT, None).map(|path| take_string(path))
        };
        if let Ok(path) = path {
            add_shortcuts(path.as_ref(), 0, &mut all);
        }
    }
    all.extend(packages().unwrap_or_default());
    let id = |app: &InstalledApp| match app {
        InstalledApp::Shortcut(path) => path.display().to_string(),
        InstalledApp::Package(id) => id.clone(),
    };
    let is_match = |(name, app): &&(String, InstalledApp)| {
        name.to_lowercase() == wanted || id(app).to_lowercase() == wanted
    };
    let line = |label: &str, (name, app): &(String, InstalledApp)| {
        format!("{label}: {} ({})", quote_short(name), id(app))
    };
    match &all.iter().filter(is_match).collect::<Vec<_>>()[..] {
        [] => {}
        [(_, only)] => return Ok(only.clone()),
        several => {
            let message = format!("{} apps are called {}", several.len(), quote_short(what));
            return Err(Error::new(Code::Ambiguous, message)
                .with_details(several.iter().map(|app| line("match", app)))
                .with_hint("give what is in brackets"));
        }
    }
    let is_similar = |(name, _): &&(String, InstalledApp)| {
        let name = name.to_lowercase();
        name.contains(&wanted) || closest(&wanted, [&*name]).is_some()
    };
    let hint = match wanted.contains(' ') {
        true => "no shell is run: give the program as what, and its arguments as args",
        false => "give a program, an installed app's name, a file, or a URL with its scheme",
    };
    Err(Error::new(
        Code::NotFound,
        format!("there is no program, app or file {}", quote_short(what)),
    )
    .with_details(all.iter().filter(is_similar).take(6).map(|app| line("near", app)))
    .with_hint(hint))
}
