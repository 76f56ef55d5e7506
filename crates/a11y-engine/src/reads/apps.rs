//! `apps`.

use a11y_core::backend::{App, NativeWindow};
use a11y_core::{Code, Result, States};

use crate::report::desktop::{AppEntry, AppsReport, WindowDetails, WindowEntry, WindowInfo};
use crate::report::label::{AppLabel, WindowState};
use crate::snapshot::labels::window_label;
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::{DesktopState, list_windows};
use crate::snapshot::window::Window;

pub(crate) fn list_apps(reader: &Reader) -> Result<AppsReport> {
    let call = &reader.call;
    let mut desktop = DesktopState::read(reader)?;
    desktop.apps.extend(call.accessibility().shell(&call.deadline));
    let desktop = &desktop;
    // All apps are asked at once, so that frozen ones cost one wait between them.
    let answers: Vec<_> = std::thread::scope(|threads| {
        let asked: Vec<_> = desktop
            .apps
            .iter()
            .map(|app| threads.spawn(move || list_windows(reader, app, desktop)))
            .collect();
        asked.into_iter().map(|thread| thread.join()).collect()
    });
    let mut apps = Vec::new();
    for (app, answer) in desktop.apps.iter().zip(answers) {
        let listed = |responding, windows| AppEntry::Listed {
            app: AppLabel::of(app),
            toolkit: app.toolkit.clone(),
            responding,
            windows,
        };
        match answer.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            Ok(windows)
                if windows.iter().all(|window| window.is_popup() && window.native.is_none()) => {}
            Ok(windows) => {
                let windows = windows.iter().filter(|window| !window.is_popup());
                apps.push(listed(
                    true,
                    windows.map(|window| window_entry(reader, app, window)).collect(),
                ));
            }
            Err(error) => match error.code() {
                Code::Stale => {}
                Code::Denied => apps.extend(
                    desktop.natives_of(app).next().map(|_| AppEntry::Denied(AppLabel::of(app))),
                ),
                Code::NotResponding => {
                    let natives = desktop
                        .natives_of(app)
                        .filter(|native| !native.popup && !desktop.is_denied(native));
                    apps.push(listed(false, natives.map(frozen_window_entry).collect()));
                }
                _ => return Err(error),
            },
        }
    }
    Ok(AppsReport {
        apps,
        displays: call.backends.windows.displays(&call.deadline).unwrap_or_default(),
        pointer: call.backends.input.pointer(&call.deadline).ok(),
        window_system_error: desktop.natives.as_ref().err().cloned(),
    })
}

fn window_entry(reader: &Reader, app: &App, window: &Window) -> WindowEntry {
    let (element, native) = (&window.element, window.native.as_ref());
    let info = WindowInfo {
        reference: Some(reader.cache.refs.lock().of_window(app, element).to_string()),
        title: element.name.clone(),
        focused: window.has_focus(),
        modal: element.is(States::MODAL),
        has_tree: window.has_tree() && !window.is_denied(),
        on_other_workspace: native.is_some_and(|native| native.on_other_workspace),
    };
    let details = WindowDetails {
        label: window_label(reader, app, element),
        shell: native.and_then(|native| native.shell).or(app.shell),
        state: native.map(WindowState::of),
        lacks_tree: !window.has_tree(),
        is_denied: window.is_denied(),
    };
    WindowEntry { info, details: Some(details) }
}

fn frozen_window_entry(native: &NativeWindow) -> WindowEntry {
    let info = WindowInfo {
        reference: None,
        title: native.title.clone(),
        focused: native.focused,
        modal: native.modal,
        has_tree: false,
        on_other_workspace: native.on_other_workspace,
    };
    WindowEntry { info, details: None }
}
