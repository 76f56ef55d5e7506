//! Permissions, the version of macOS, and the lock screen.

use std::path::PathBuf;
use std::sync::Once;
use std::time::Duration;

use a11y_core::backend::{Check, UserPresence};
use a11y_core::text::quote;
use a11y_core::{Code, Deadline, Error, Result};

use crate::Mac;
use crate::bundles::{enclosing_apps, name_of};
use crate::ffi::{is_trusted, request_trust};
use crate::host::Host;

const MAX_ANCESTORS: usize = 100;
/// `SCScreenshotManager` is new in this version.
const MIN_OS_VERSION: u32 = 14;

/// A process and its ancestors, nearest first.
pub(crate) fn ancestors(host: &dyn Host, pid: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(pid), |&pid| host.parent_pid(pid).filter(|&parent| parent > 1))
        .take(MAX_ANCESTORS)
}

/// What macOS grants our permissions to.
enum Holder {
    /// The app that started a11y, such as a terminal.
    App { name: String, pid: u32 },
    /// A program that no app answers for. launchd starts programs in this way, and so does Claude
    /// Desktop.
    Program(PathBuf),
}

impl Holder {
    fn find(host: &dyn Host) -> Self {
        let with_program = |pid| Some((pid, host.executable(pid)?));
        // If the system does not tell, the outermost app among our ancestors is the best guess.
        let candidates: Vec<_> = match host.responsible_pid().and_then(with_program) {
            Some(responsible) => vec![responsible],
            None => ancestors(host, std::process::id()).filter_map(with_program).collect(),
        };
        let app = candidates.iter().rev().find_map(|(pid, program)| {
            Some(Self::App { name: name_of(enclosing_apps(program).last()?).into(), pid: *pid })
        });
        app.unwrap_or_else(|| {
            Self::Program(candidates.into_iter().next().map(|own| own.1).unwrap_or_default())
        })
    }

    fn quoted_name(&self) -> String {
        match self {
            Self::App { name, .. } => quote(name),
            Self::Program(path) => quote(&path.to_string_lossy()),
        }
    }
}

impl Mac {
    /// Identifies whose permissions this process has. A process keeps the answers that it first got,
    /// so an app that has been restarted for a grant has a new id.
    pub fn permission_holder_id(&self) -> String {
        match Holder::find(&*self.host) {
            Holder::App { name, pid } => format!("{name} {pid}"),
            Holder::Program(path) => path.to_string_lossy().into_owned(),
        }
    }
}

#[derive(Clone, Copy)]
enum Permission {
    Accessibility,
    ScreenRecording,
}

impl Permission {
    const ALL: [Self; 2] = [Self::Accessibility, Self::ScreenRecording];

    fn name(self) -> &'static str {
        match self {
            Self::Accessibility => "Accessibility",
            Self::ScreenRecording => "Screen Recording",
        }
    }

    fn request(self, host: &dyn Host) {
        match self {
            Self::Accessibility => request_trust(),
            Self::ScreenRecording => host.request_capture_permission(),
        }
    }

    fn require(self, host: &dyn Host) -> Result<()> {
        static PROMPTS: [Once; 2] = [Once::new(), Once::new()];
        let is_granted = match self {
            Self::Accessibility => is_trusted(),
            Self::ScreenRecording => host.has_capture_permission(),
        };
        if is_granted {
            return Ok(());
        }
        let holder = Holder::find(host);
        let (name, permission) = (holder.quoted_name(), self.name());
        let pane = format!("System Settings > Privacy & Security > {permission}");
        let hint = match holder {
            Holder::App { .. } => format!(
                "turn {name} on in {pane}, and restart it; `a11y doctor --prompt`, run in that app, adds it to the list"
            ),
            // `doctor --prompt` in a terminal would ask for the terminal, so only this process can ask.
            Holder::Program(_) => {
                PROMPTS[self as usize].call_once(|| self.request(host));
                format!(
                    "turn {name} on in {pane}, or drag that file into the list; then restart the MCP client, or run `a11y daemon stop`"
                )
            }
        };
        Err(Error::new(Code::PermissionDenied, format!("{name} lacks the {permission} permission"))
            .with_hint(hint))
    }
}

pub(crate) fn require_trust(host: &dyn Host) -> Result<()> {
    Permission::Accessibility.require(host)
}

/// Returns the version.
fn require_supported_os(host: &dyn Host) -> Result<String> {
    let [major, minor, patch] = host.os_version();
    let version = format!("{major}.{minor}.{patch}");
    if major < MIN_OS_VERSION {
        let message =
            format!("this is macOS {version}, and pictures need {MIN_OS_VERSION} or later");
        return Err(Error::new(Code::Unsupported, message).with_hint("update macOS"));
    }
    Ok(version)
}

pub(crate) fn require_unlocked(host: &dyn Host) -> Result<()> {
    if host.is_locked() {
        return Err(Error::new(Code::ScreenLocked, "the screen is locked, or another user has it"));
    }
    Ok(())
}

impl UserPresence for Mac {
    fn idle_time(&self, _: &Deadline) -> Result<Duration> {
        self.host.input_state().map(|state| state.idle)
    }

    fn require_unlocked(&self, _: &Deadline) -> Result<()> {
        require_unlocked(&*self.host)
    }
}

pub(crate) fn require_capture(host: &dyn Host) -> Result<()> {
    require_supported_os(host)?;
    // Without this, a screenshot would show only the wallpaper.
    Permission::ScreenRecording.require(host)?;
    // Without this, the apps cannot be listed, and a denied one would not be known by all its names.
    require_trust(host)?;
    require_unlocked(host).inspect(|()| host.stay_awake())
}

pub(crate) fn checks(host: &dyn Host) -> Vec<Check> {
    let granted = |()| format!("granted to {}", Holder::find(host).quoted_name());
    let check = |permission: Permission| {
        Check::of(permission.name(), permission.require(host).map(granted))
    };
    let version = Check::of("macOS", require_supported_os(host));
    std::iter::once(version).chain(Permission::ALL.map(check)).collect()
}

/// Makes the system prompt the user for each missing permission.
pub fn request_permissions(host: &dyn Host) {
    Permission::ALL.into_iter().for_each(|permission| permission.request(host));
}
