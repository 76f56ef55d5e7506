//! GNOME Shell, through our extension.

use std::path::PathBuf;
use std::process::Command;

use a11y_core::{Code, Deadline, Error, Result};
use serde_json::{Value, json};
use zbus::Connection;

use super::scripted::Script;
use crate::bus::{self, Object};

const EXTENSION: Object = Object(
    "org.gnome.Shell",
    "/org/gnome/Shell/Extensions/A11y",
    "org.gnome.Shell.Extensions.A11y",
);
const UUID: &str = "windows@a11y-desktop";
const SERVICE: &str = include_str!("../../scripts/gnome.js");
/// GNOME 45 changed how an extension imports modules and how it is started. Nothing else that our
/// extension uses has changed.
const FIRST_WITH_MODULES: u32 = 45;
const AS_SCRIPT: &str = "const {Clutter, Gio, Meta} = imports.gi;\nconst Main = imports.ui.main;\nfunction init() { return new Service(); }\n";
const AS_MODULE: &str = "import Clutter from 'gi://Clutter';\nimport Gio from 'gi://Gio';\nimport Meta from 'gi://Meta';\nimport * as Main from 'resource:///org/gnome/shell/ui/main.js';\nexport {Service as default};\n";

pub(super) struct Gnome(pub(super) Connection);

pub(super) async fn is_there(bus: &Connection) -> Result<bool> {
    Ok(EXTENSION.is_running(bus).await?
        && EXTENSION.call::<String>(bus, "Call", r#"{"verb": "describe"}"#).await.is_ok())
}

pub(super) fn is_shell_running(deadline: &Deadline) -> bool {
    bus::is_running(EXTENSION, deadline)
}

impl Script for Gnome {
    const MECHANISM: &str = "the a11y extension of GNOME Shell";

    fn run(&self, request: Value, deadline: &Deadline) -> Result<String> {
        let bus = self.0.clone();
        bus::run(deadline, async move { EXTENSION.call(&bus, "Call", request.to_string()).await })
    }
}

fn not_installed(error: impl std::fmt::Display) -> Error {
    Error::new(Code::Unsupported, format!("cannot install the extension: {error}"))
        .with_hint("it is for GNOME Shell 43 and later, and needs gsettings")
}

fn output_of(program: &str, arguments: &[&str]) -> Result<String> {
    let output = Command::new(program)
        .args(arguments)
        .output()
        .map_err(|error| not_installed(format!("{program}: {error}")))?;
    if !output.status.success() {
        return Err(not_installed(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Installs and enables the extension for this user and the installed version of GNOME Shell, and
/// returns its folder.
pub fn install_extension() -> Result<PathBuf> {
    let version = output_of("gnome-shell", &["--version"])?;
    let major = version
        .split([' ', '.'])
        .find_map(|word| word.parse::<u32>().ok())
        .filter(|&major| major >= 43)
        .ok_or_else(|| not_installed(&version))?;
    // Declare later versions too, so that the extension survives a system upgrade.
    let (head, versions) = if major < FIRST_WITH_MODULES {
        (AS_SCRIPT, 43..FIRST_WITH_MODULES)
    } else {
        (AS_MODULE, FIRST_WITH_MODULES..major + 10)
    };
    let about = json!({
        "uuid": UUID,
        "name": "a11y",
        "description": "Tells this user's programs where windows are, and lets them move, raise and close them.",
        "shell-version": versions.map(|major| major.to_string()).collect::<Vec<_>>(),
    });
    crate::identity::install_desktop_entry();
    let folder = xdg::BaseDirectories::new()
        .create_data_directory(format!("gnome-shell/extensions/{UUID}"))
        .map_err(not_installed)?;
    for (name, text) in
        [("metadata.json", format!("{about:#}\n")), ("extension.js", format!("{head}\n{SERVICE}"))]
    {
        crate::write_whole(&folder.join(name), &text).map_err(not_installed)?;
    }
    // `gnome-extensions enable` refuses an extension that the running shell has not seen yet, so
    // change the setting directly.
    let enabled = output_of("gsettings", &["get", "org.gnome.shell", "enabled-extensions"])?;
    if !enabled.contains(UUID) {
        let others = enabled.strip_prefix('[').map_or("]".to_owned(), |rest| format!(", {rest}"));
        output_of(
            "gsettings",
            &["set", "org.gnome.shell", "enabled-extensions", &format!("['{UUID}'{others}")],
        )?;
    }
    Ok(folder)
}
