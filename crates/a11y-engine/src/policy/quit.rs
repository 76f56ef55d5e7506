//! The rules for ending an app.

use a11y_core::backend::{NativeWindow, ProcessKind, Shell};
use a11y_core::{Code, Error, Result};

use crate::command::action::QuitMode;
use crate::policy::intent::Decision;
use crate::report::concern::Concern;
use crate::report::label::AppLabel;
use crate::runtime::call::Call;
use crate::runtime::processes::{AppProcess, Family, Starter, processes};
use crate::screen::denied::{names_from_windows, own_names};
use crate::snapshot::survey::DesktopState;

pub(crate) fn has_denied_window(app: &AppLabel) -> Error {
    Error::new(
        Code::Denied,
        format!("{app} has a window that the settings deny, so it is not ended"),
    )
}

pub(crate) fn part_of_desktop(app: &AppLabel) -> Error {
    never_ended(app, "is a part of the desktop")
}

fn never_ended(app: &AppLabel, reason: &str) -> Error {
    Error::new(Code::Denied, format!("{app} {reason}, so a11y never ends it"))
        .with_hint("close the window that you mean, or leave it to the person")
}

pub(crate) fn check_quit(
    call: &Call,
    process: &AppProcess,
    desktop: &DesktopState,
    mode: QuitMode,
) -> Decision {
    let (settings, app) = (call.settings(), AppLabel::of(&process.app));
    let natives: Vec<_> = desktop.natives_of(&process.app).collect();
    let names: Vec<_> = own_names(&process.app).chain(names_from_windows(&natives)).collect();
    if settings.denies_app(&names) {
        Decision::deny(format!("the settings deny {app}"))
    } else if natives.iter().any(|native| desktop.is_denied(native)) {
        Decision::Deny(has_denied_window(&app))
    } else if settings.has_only_file_dialogs(&names) || shows_shell(&natives) {
        Decision::Deny(part_of_desktop(&app))
    } else if let Err(error) = require_ordinary(call, process) {
        Decision::Deny(error)
    } else if mode == QuitMode::Force && process.starter == Starter::Other {
        Decision::Confirm(Concern::Kill { app, process: process.id })
    } else if settings.confirms_app(&names) {
        Decision::Confirm(Concern::ListedApp { app })
    } else {
        Decision::Allow
    }
}

/// An ordinary app may show a notification beside its windows.
fn shows_shell(natives: &[&NativeWindow]) -> bool {
    let mut kinds = natives.iter().filter(|native| !native.popup).map(|native| native.shell);
    let has_ordinary_window = kinds.clone().any(|kind| kind.is_none());
    kinds.any(|kind| kind.is_some_and(|kind| kind != Shell::Notification || !has_ordinary_window))
}

/// Fails if more than the app would end with its process.
fn require_ordinary(call: &Call, process: &AppProcess) -> Result<()> {
    let (app, pid) = (AppLabel::of(&process.app), process.id.pid);
    if Family::read(call)?.hosts(call).contains(&pid) {
        return Err(never_ended(&app, "runs a11y or its caller"));
    }
    match processes(call)?.kind(process.id) {
        ProcessKind::Desktop => Err(part_of_desktop(&app)),
        ProcessKind::Relay => Err(never_ended(&app, "shows the windows of other programs")),
        ProcessKind::App if call.backends.windows.desktop_pids(&call.deadline)?.contains(&pid) => {
            Err(part_of_desktop(&app))
        }
        ProcessKind::App => Ok(()),
    }
}
