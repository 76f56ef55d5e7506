//! GNOME Shell, through our extension.

use std::path::PathBuf;
use std::process::Command;

use a11y_core::backend::Environment;
use a11y_core::{Code, Deadline, Error, Result};
use serde_json::{Value, json};
use zbus::Connection;

use super::scripted::Script;
use crate::bus::{self, Object};

const EXTENSION: Object = Object::new(
    "org.gnome.Shell",
    "/org/gnome/Shell/Extensions/A11y",
    "org.gnome.Shell.Extensions.A11y",
);
const UUID: &str = "windows@a11y-desktop";
const SERVICE: &str = include_str!("../../scripts/gnome.js");
/// GNOME 45 changed how an extension imports modules and how it is started. Nothing else that our
/// extension uses has changed.
const FIRST_ES_MODULE_VERSION: u32 = 45;
const SCRIPT_PRELUDE: &str = "const {Clutter, Gio, Meta} = imports.gi;\nconst Main = imports.ui.main;\nfunction init() { return new Service(); }\n";
const MODULE_PRELUDE: &str = "import Clutter from 'gi://Clutter';\nimport Gio from 'gi://Gio';\nimport Meta from 'gi://Meta';\nimport * as Main from 'resource:///org/gnome/shell/ui/main.js';\nexport {Service as default};\n";

pub(super) struct Gnome(pub(super) Connection);

pub(super) async fn is_extension_running(bus: &Connection) -> Result<bool> {
    Ok(EXTENSION.is_running(bus).await?
        && EXTENSION.call::<String>(bus, "Call", r#"{"verb": "describe"}"#).await.is_ok())
}

pub(super) fn is_shell_running(environment: &Environment, deadline: &Deadline) -> bool {
    bus::is_running(environment, EXTENSION, deadline)
}

impl Script for Gnome {
    const MECHANISM: &str = "the a11y extension of GNOME Shell";

    fn run(&self, request: Value, deadline: &Deadline) -> Result<String> {
        let bus = self.0.clone();
        bus::run(deadline, async move { EXTENSION.call(&bus, "Call", request.to_string()).await })
    }
}

fn install_error(error: impl std::fmt::Display) -> Error {
    Error::new(Code::Unsupported, format!("cannot install the extension: {error}"))
        .with_hint("it is for GNOME Shell 43 and later, and needs gsettings")
}

fn output_of(program: &str, arguments: &[&str]) -> Result<String> {
    let output = Command::new(program)
        .args(arguments)
        .output()
        .map_err(|error| install_error(format!("{program}: {error}")))?;
    if !output.status.success() {
        return Err(install_error(String::from_utf8_lossy(&output.stderr).trim()));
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
        .ok_or_else(|| install_error(&version))?;
    // Declare later versions too, so that the extension survives a system upgrade.
    let (prelude, versions) = if major < FIRST_ES_MODULE_VERSION {
        (SCRIPT_PRELUDE, 43..FIRST_ES_MODULE_VERSION)
    } else {
        (MODULE_PRELUDE, FIRST_ES_MODULE_VERSION..major + 10)
    };
    let metadata = json!({
        "uuid": UUID,
        "name": "a11y",
        "description": "Tells this user's programs where windows are, and lets them move, raise and close them.",
        "shell-version": versions.map(|major| major.to_string()).collect::<Vec<_>>(),
    });
    crate::identity::install_desktop_entry();
    let folder = xdg::BaseDirectories::new()
        .create_data_directory(format!("gnome-shell/extensions/{UUID}"))
        .map_err(install_error)?;
    for (name, text) in [
        ("metadata.json", format!("{metadata:#}\n")),
        ("extension.js", format!("{prelude}\n{SERVICE}")),
    ] {
        crate::write_atomically(&folder.join(name), &text).map_err(install_error)?;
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
