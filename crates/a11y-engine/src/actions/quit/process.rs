//! Finds the one process that a command to quit means.

use a11y_core::backend::{App, Launch, Origin, ProcessId};
use a11y_core::{Code, Error, Result};

use crate::command::target::TargetSpec;
use crate::command::window_spec::{Title, WindowSpec};
use crate::policy::quit::part_of_desktop;
use crate::query::scope::{require_running, resolve_scope};
use crate::report::label::AppLabel;
use crate::runtime::processes::{AppProcess, Starter, processes};
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::{DesktopState, app_has_tree};

/// Remembers that this caller has started the app's process, if the launch did.
pub(crate) fn remember_launch(reader: &Reader, launch: &dyn Launch, app: &App) {
    // An app that was running already may show the launch's token, so the window is given none.
    let origin = Origin {
        pid: Some(app.pid),
        app_name: app.name.clone(),
        launch_token: String::new(),
        is_shell: false,
    };
    if let Ok(Some(id)) = processes(&reader.call).and_then(|all| all.identify(app.pid))
        && launch.created_window(&origin)
    {
        let process = AppProcess { app: app.clone(), id, starter: Starter::ThisCaller };
        reader.memory.processes.lock().add(process);
    }
}

/// The process may have ended, if the caller knew it.
pub(crate) fn find_process(reader: &Reader, spec: &TargetSpec) -> Result<AppProcess> {
    let desktop = DesktopState::read(reader)?;
    let known = |pid| reader.memory.processes.lock().last_with_pid(pid);
    let by_pid = match spec.window {
        Some(WindowSpec::Pid(pid)) => (desktop.apps.iter().find(|app| app.pid == pid).cloned())
            .or_else(|| Some(known(pid)?.app)),
        _ => None,
    };
    let app = match by_pid {
        Some(app) => app,
        None => match resolve_scope(reader, spec, &desktop) {
            Ok(scope) => scope.app,
            Err(error) if error.code() == Code::NotResponding => {
                only_app_titled(spec, &desktop).ok_or(error)?
            }
            Err(error) => return Err(error),
        },
    };
    reader.call.audit.lock().app = Some(app.name.clone());
    if app.shell.is_some() {
        return Err(part_of_desktop(&AppLabel::of(&app)));
    }
    let known = known(app.pid);
    // The id of an app with no tree is made of its pid, so it may by now be another app's.
    let is_same = |now: &&App| now.id == app.id && (app_has_tree(app.id) || now.name == app.name);
    let Some(app) = desktop.apps.iter().find(is_same) else {
        return known.filter(|known| known.app.id == app.id).ok_or_else(|| exited(&app));
    };
    let id = identify(reader, app, &desktop, known.as_ref())?;
    let starter = known.filter(|known| known.id == id).map_or(Starter::Other, |it| it.starter);
    let process = AppProcess { app: app.clone(), id, starter };
    reader.memory.processes.lock().add(process.clone());
    Ok(process)
}

/// A frozen app cannot list its windows, so the window system's titles must tell which it is.
fn only_app_titled(spec: &TargetSpec, desktop: &DesktopState) -> Option<App> {
    let is_meant = |app: &App, title: &str| match &spec.window {
        Some(WindowSpec::Name(name)) => {
            let part = Title::Part(name.clone());
            part.matches(title) || part.matches(&app.name)
        }
        Some(WindowSpec::Described(wanted)) => {
            wanted.app.as_ref().is_none_or(|name| name.to_lowercase() == app.name.to_lowercase())
                && wanted.pid.is_none_or(|pid| pid == app.pid)
                && wanted.title.as_ref().is_some_and(|wanted| wanted.matches(title))
        }
        _ => false,
    };
    let mut apps = desktop.apps.iter().filter(|app| {
        desktop.natives_of(app).any(|native| !native.popup && is_meant(app, &native.title))
    });
    apps.next().filter(|_| apps.next().is_none()).cloned()
}

fn exited(app: &App) -> Error {
    Error::new(Code::Stale, format!("{} has exited, or has no window left", AppLabel::of(app)))
        .with_hint("call apps")
}

/// Makes sure that the pid which the desktop lists for the app is that of its process here.
fn identify(
    reader: &Reader,
    app: &App,
    desktop: &DesktopState,
    known: Option<&AppProcess>,
) -> Result<ProcessId> {
    let call = &reader.call;
    let Some(id) = processes(call)?.identify(app.pid)? else {
        // The desktop may list an app for a moment after it has ended.
        return match known.filter(|known| known.app.id == app.id) {
            Some(known) => Ok(known.id),
            None => Err(uncertain(app)),
        };
    };
    let is_certain = if app_has_tree(app.id) {
        call.accessibility().are_pids_certain(&call.deadline)?
    } else {
        let mut natives = desktop.natives_of(app).filter(|native| !native.popup);
        natives.try_fold(true, |all, native| {
            Ok(all && call.backends.windows.is_pid_certain(native, &call.deadline)?)
        })?
    };
    // The pid cannot have passed to another process if the app is still there afterwards.
    require_running(app, &DesktopState::read(reader)?)?;
    if is_certain { Ok(id) } else { Err(uncertain(app)) }
}

fn uncertain(app: &App) -> Error {
    let message = format!(
        "cannot tell which process {} is: it or a11y may run on another machine or in a container",
        AppLabel::of(app)
    );
    Error::new(Code::Unsupported, message).with_hint("close its windows")
}
