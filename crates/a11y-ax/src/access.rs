//! Permissions, and the lock screen.

use std::time::Duration;

use a11y_core::backend::{Check, UserPresence};
use a11y_core::text::quote;
use a11y_core::{Code, Deadline, Error, Result};

use crate::Mac;
use crate::ffi::{is_trusted, request_trust};
use crate::host::Host;

const MAX_ANCESTORS: usize = 100;

/// A process and its ancestors, nearest first.
pub(crate) fn ancestors(host: &dyn Host, pid: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(pid), |&pid| host.parent_pid(pid).filter(|&parent| parent > 1))
        .take(MAX_ANCESTORS)
}

/// The quoted name of the app that holds our permissions. macOS grants them to the app that started
/// a process, or else to the program itself.
fn responsible_app(host: &dyn Host) -> String {
    let programs: Vec<_> =
        ancestors(host, std::process::id()).filter_map(|pid| host.executable(pid)).collect();
    let bundles = programs.iter().flat_map(|program| program.ancestors());
    let app = bundles
        .filter(|folder| folder.extension().is_some_and(|extension| extension == "app"))
        .last();
    let name =
        app.and_then(|app| app.file_stem()).or(programs.first().map(|program| program.as_os_str()));
    quote(&name.unwrap_or_default().to_string_lossy())
}

fn require(is_granted: bool, permission: &str, host: &dyn Host) -> Result<()> {
    if is_granted {
        return Ok(());
    }
    let app = responsible_app(host);
    Err(Error::new(Code::PermissionDenied, format!("{app} lacks the {permission} permission")).with_hint(format!(
        "turn {app} on in System Settings > Privacy & Security > {permission}, and restart it; `a11y doctor --prompt` adds it to that list"
    )))
}

pub(crate) fn require_trust(host: &dyn Host) -> Result<()> {
    require(is_trusted(), "Accessibility", host)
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

/// Without the permission, a screenshot would show only the wallpaper.
pub(crate) fn require_capture(host: &dyn Host) -> Result<()> {
    require(host.has_capture_permission(), "Screen Recording", host)?;
    require_unlocked(host).inspect(|()| host.stay_awake())
}

pub(crate) fn checks(host: &dyn Host) -> Vec<Check> {
    let granted = |()| format!("granted to {}", responsible_app(host));
    vec![
        Check::of("Accessibility", require_trust(host).map(granted)),
        Check::of(
            "Screen Recording",
            require(host.has_capture_permission(), "Screen Recording", host).map(granted),
        ),
    ]
}

/// Makes the system prompt the user for each missing permission.
pub fn request_permissions(host: &dyn Host) {
    request_trust();
    host.request_capture_permission();
}
