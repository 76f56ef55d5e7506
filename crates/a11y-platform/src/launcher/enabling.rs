//! What each toolkit needs at its start to expose a tree. It is passed in the environment wherever
//! it can be, so that it reaches an app behind a script.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use a11y_core::backend::Check;
use a11y_core::{Code, Error, Result};

use super::java;
use super::libraries::find_library;

const ENABLING_VARIABLES: [&str; 3] =
    ["ACCESSIBILITY_ENABLED", "GNOME_ACCESSIBILITY", "QT_LINUX_ACCESSIBILITY_ALWAYS_ON"];
const DISABLING_VARIABLES: [&str; 2] = ["NO_AT_BRIDGE", "GTK_A11Y"];

/// Only GTK 2 reads this variable, and adds its modules to those in `GTK_MODULES`.
const GTK_2_VARIABLE: &str = "GTK2_MODULES";
/// Each module, and the Debian package that has it.
const GTK_2_MODULES: [(&str, &str); 2] =
    [("gail", "libgail-common"), ("atk-bridge", "libatk-adaptor")];

const CHROMIUM_FLAG: &str = "--force-renderer-accessibility";
const CHROMIUM_BROWSERS: [&str; 6] =
    ["chromium", "google-chrome", "microsoft-edge", "brave", "vivaldi", "opera"];

/// The command that starts `program` with accessibility on.
pub(super) fn accessible_command(program: &OsStr, arguments: &[OsString]) -> Command {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut command = Command::new(program);
    if CHROMIUM_BROWSERS.iter().any(|browser| name.starts_with(browser)) {
        command.arg(CHROMIUM_FLAG);
    }
    let mut arguments = arguments.to_vec();
    // A sandbox inherits the environment, but its manifest may override that. These flags override
    // the manifest.
    if name == "flatpak"
        && let Some(run) =
            arguments.iter().position(|word| !word.as_encoded_bytes().starts_with(b"-"))
        && arguments[run] == "run"
    {
        let flags = ENABLING_VARIABLES.map(|name| format!("--env={name}=1").into());
        arguments.splice(run + 1..run + 1, flags);
    }
    command.args(&arguments).envs(ENABLING_VARIABLES.map(|name| (name, "1")));
    for name in DISABLING_VARIABLES {
        command.env_remove(name);
    }
    if find_gtk_2_modules().is_ok() {
        let own = std::env::var_os(GTK_2_VARIABLE).filter(|own| !own.is_empty());
        let modules = own.into_iter().chain(GTK_2_MODULES.map(|(module, _)| module.into()));
        command.env(GTK_2_VARIABLE, modules.collect::<Vec<_>>().join(OsStr::new(":")));
    }
    java::enable(&mut command);
    command
}

fn find_gtk_2_modules() -> Result<()> {
    let path = |module| PathBuf::from(format!("gtk-2.0/modules/lib{module}.so"));
    let missing = GTK_2_MODULES.iter().filter(|(module, _)| find_library(path(module)).is_none());
    let packages: Vec<_> = missing.map(|(_, package)| *package).collect();
    if packages.is_empty() {
        return Ok(());
    }
    Err(Error::new(Code::Unsupported, "they have no tree without GTK 2's accessibility modules")
        .with_hint(format!("install {}", packages.join(" and "))))
}

pub(super) fn diagnose() -> Vec<Check> {
    let works = |()| "open turns their accessibility on".to_owned();
    let mut checks = vec![Check::of("Java apps", java::check().map(works))];
    // Without the library there are no such apps.
    if find_library("libgtk-x11-2.0.so.0").is_some() {
        checks.push(Check::of("GTK 2 apps", find_gtk_2_modules().map(works)));
    }
    checks
}
