//! What each toolkit needs at its start to expose a tree. It is passed in the environment wherever
//! it can be, so that it reaches an app behind a script.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use a11y_core::backend::Check;
use a11y_core::{Code, Error, Result};

use super::context::Context;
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
pub(super) fn accessible_command(
    context: &Context,
    program: &OsStr,
    arguments: &[OsString],
) -> Command {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut command = context.environment.command(program);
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
    // An Electron app reads its own arguments by position, so the flag comes after them.
    if is_electron(context, program) && !arguments.iter().any(|word| word == "--") {
        arguments.push(CHROMIUM_FLAG.into());
    }
    command.args(&arguments).envs(ENABLING_VARIABLES.map(|name| (name, "1")));
    for name in DISABLING_VARIABLES {
        command.env_remove(name);
    }
    // What the caller has asked for wins.
    command.envs(context.request.variables.iter().cloned());
    if find_gtk_2_modules().is_ok() {
        let own = context.environment.get(GTK_2_VARIABLE);
        let modules = own.into_iter().chain(GTK_2_MODULES.map(|(module, _)| module.into()));
        command.env(GTK_2_VARIABLE, modules.collect::<Vec<_>>().join(OsStr::new(":")));
    }
    java::enable(context, &mut command);
    command
}

/// Whether a program lies beside Chromium's resources and an app for it. VS Code and its like put their
/// command in a folder below those.
fn is_electron(context: &Context, program: &OsStr) -> bool {
    let Some(path) = context.find_program(program).and_then(|path| path.canonicalize().ok()) else {
        return false;
    };
    path.ancestors().skip(1).take(2).any(|folder| {
        let has = |name: &str| folder.join(name).exists();
        has("resources.pak")
            && ["resources/app.asar", "resources/app", "resources/default_app.asar"]
                .map(has)
                .contains(&true)
    })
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

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use a11y_core::backend::{Environment, LaunchRequest};

    use super::*;

    fn arguments_for(program: impl AsRef<OsStr>, given: &[&str]) -> Vec<String> {
        let given: Vec<_> = given.iter().map(OsString::from).collect();
        let request = LaunchRequest::default();
        let context = Context::new(&Environment::default(), &request).unwrap();
        let command = accessible_command(&context, program.as_ref(), &given);
        command.get_args().map(|word| word.to_string_lossy().into_owned()).collect()
    }

    #[test]
    fn flatpak_gets_the_variables_before_the_name_of_the_app() {
        let arguments =
            arguments_for("/usr/bin/flatpak", &["--user", "run", "org.kde.kate", "run"]);
        assert_eq!(arguments[..3], ["--user", "run", "--env=ACCESSIBILITY_ENABLED=1"]);
        assert_eq!(arguments[5..], ["org.kde.kate", "run"]);
        assert_eq!(arguments_for("flatpak", &["info", "run"]), ["info", "run"]);
    }

    #[test]
    fn only_a_program_beside_an_electron_app_gets_the_flag() -> std::io::Result<()> {
        let folder = tempfile::tempdir()?;
        let program = folder.path().join("notes");
        fs::write(&program, "")?;
        fs::set_permissions(&program, PermissionsExt::from_mode(0o755))?;
        assert_eq!(arguments_for(&program, &["a.md"]), ["a.md"]);
        fs::create_dir_all(folder.path().join("resources/app"))?;
        fs::write(folder.path().join("resources.pak"), "")?;
        assert_eq!(arguments_for(&program, &["a.md"]), ["a.md", CHROMIUM_FLAG]);
        Ok(())
    }
}
