//! Finds, enters and stops this user's private desktops by name. Only Linux has them.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use a11y_core::backend::Environment;
use a11y_core::text::quote_short;
use a11y_core::{Error, Result};
use serde::{Deserialize, Serialize};

#[cfg(target_os = "linux")]
use crate::headless::Entry;
#[cfg(not(target_os = "linux"))]
use crate::headless_command::needs_linux;

const MAX_NAME_CHARS: usize = 64;
const SIDES: std::ops::RangeInclusive<u32> = 200..=8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Default for Size {
    fn default() -> Self {
        Self { width: 1600, height: 1000 }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |text: &str| text.trim().parse().ok().filter(|side| SIDES.contains(side));
        let size = text
            .split_once(['x', 'X', '×'])
            .and_then(|(width, height)| Some(Self { width: side(width)?, height: side(height)? }));
        size.ok_or_else(|| {
            format!(
                "write it as 1280x800, with each side from {} to {}",
                SIDES.start(),
                SIDES.end()
            )
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DesktopInfo {
    pub name: String,
    /// The process that has started it, and with which it ends.
    pub pid: u32,
    pub wayland: bool,
    pub size: Size,
    pub home: PathBuf,
    pub keeps_home: bool,
    /// Its `XDG_RUNTIME_DIR`.
    pub folder: PathBuf,
}

/// A name becomes a file's, and is typed in shells.
pub(crate) fn check_name(name: &str) -> Result<()> {
    let is_valid = name.len() <= MAX_NAME_CHARS
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if is_valid {
        return Ok(());
    }
    Err(Error::invalid(format!("{} cannot be the name of a desktop", quote_short(name))).with_hint(
        format!("use up to {MAX_NAME_CHARS} of a-z, A-Z, 0-9, hyphens, underscores and dots"),
    ))
}

#[cfg(target_os = "linux")]
fn entry(name: &str) -> Result<Entry> {
    check_name(name)?;
    Entry::named(name).ok_or_else(|| {
        let names = list().unwrap_or_default().into_iter().map(|info| info.name);
        let names: Vec<_> = names.take(20).collect();
        Error::new(a11y_core::Code::NoDesktop, format!("no desktop named {name} is running"))
            .with_details((!names.is_empty()).then(|| format!("running: {}", names.join(", "))))
            .with_hint(format!("start it with `a11y desktop start {name}`"))
    })
}

pub fn list() -> Result<Vec<DesktopInfo>> {
    cfg_select! {
        target_os = "linux" => {
            let all = Entry::all().map_err(crate::headless::Error::Io)?;
            Ok(all.into_iter().map(|entry| entry.info).collect())
        }
        _ => Err(needs_linux()),
    }
}

pub(crate) fn find(name: &str) -> Result<(DesktopInfo, Environment)> {
    cfg_select! {
        target_os = "linux" => entry(name).map(|entry| (entry.info.clone(), entry.environment())),
        _ => check_name(name).and(Err(needs_linux())),
    }
}

/// Ends all that was started on it.
pub fn stop(name: &str) -> Result<DesktopInfo> {
    cfg_select! {
        target_os = "linux" => {
            let entry = entry(name)?;
            entry.stop()?;
            Ok(entry.info)
        }
        _ => check_name(name).and(Err(needs_linux())),
    }
}

/// Replaces this process with `program` on that desktop, where `config` applies.
#[cfg(target_os = "linux")]
pub fn exec_on(
    name: &str,
    config: Option<PathBuf>,
    program: &std::ffi::OsStr,
    arguments: impl IntoIterator<Item = std::ffi::OsString>,
) -> Result<std::convert::Infallible> {
    use std::os::unix::process::CommandExt;

    let mut command = find(name)?.1.command(program);
    command.args(arguments).env_remove(a11y_policy::CONFIG_VARIABLE);
    let source = command.envs(crate::headless_command::config_variable(config)).exec();
    Err(crate::headless::Error::Command { program: program.display().to_string(), source }.into())
}

#[cfg(not(target_os = "linux"))]
pub fn exec_on(
    _: &str,
    _: Option<PathBuf>,
    _: &std::ffi::OsStr,
    _: impl IntoIterator<Item = std::ffi::OsString>,
) -> Result<std::convert::Infallible> {
    Err(needs_linux())
}

/// Runs this program again on that desktop, as back ends find theirs through the environment. It returns
/// only if the program is there already, or with an error.
pub fn restart_on(name: &str, config: Option<PathBuf>) -> Result<()> {
    let folder = find(name)?.0.folder.into_os_string();
    if Environment::default().get(Environment::PRIVATE_MARKER) == Some(folder) {
        return Ok(());
    }
    let program = std::env::current_exe()
        .map_err(|error| Error::invalid(format!("cannot find this program: {error}")))?;
    exec_on(name, config, program.as_ref(), std::env::args_os().skip(1)).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_read_as_people_write_it() {
        for text in ["1280x800", "1280X800", " 1280 × 800 "] {
            assert_eq!(text.parse(), Ok(Size { width: 1280, height: 800 }));
        }
        for text in ["1280", "0x0", "99999x800", "1280x800x24", ""] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_name_cannot_lead_out_of_its_folder_or_be_a_pattern() {
        assert!(check_name("erp-2.test").is_ok());
        for name in ["", "..", "a/b", "-x", "a b", "a*", &"a".repeat(65)] {
            assert!(check_name(name).is_err(), "{name}");
        }
    }
}
