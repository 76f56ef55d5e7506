//! The events that are of no one app: notifications, and the windows of all.

use std::time::Instant;

use a11y_core::Handle;
use a11y_core::backend::{FetchOptions, NativeWindow, Shell};
use a11y_core::outline::RefNamer;
use a11y_core::text::quote_short;

use crate::Call;
use crate::events::app::saying;
use crate::events::log::Seen;
use crate::events::subscriptions::EventKind;
use crate::snapshot::read::Breadth;
use crate::snapshot::windows::{DesktopState, app_label};

pub(crate) fn new_state(was: &NativeWindow, now: &NativeWindow) -> Option<&'static str> {
    Some(match () {
        () if now.minimized != was.minimized => {
            if now.minimized {
                "minimized"
            } else {
                "restored"
            }
        }
        () if now.maximized != was.maximized => {
            if now.maximized {
                "maximized"
            } else {
                "restored"
            }
        }
        () if now.focused && !was.focused => "focused",
        () => return None,
    })
}

/// Each window as it was last seen, with its ref.
#[derive(Default)]
pub(crate) struct Windows(Vec<(NativeWindow, Option<String>)>);

impl Windows {
    pub(crate) fn events(&mut self, call: &Call, survey: &DesktopState) -> Vec<Seen> {
        let Ok(natives) = &survey.natives else { return Vec::new() };
        let app_of =
            |native: &NativeWindow| survey.apps.iter().find(|app| Some(app.pid) == native.pid);
        let reference = |native: &NativeWindow| {
            let app = app_of(native)?;
            let mut windows = call.windows(app, survey).ok()?.into_iter();
            let own = windows
                .find(|window| window.native.as_ref().is_some_and(|own| own.id == native.id))?;
            Some(call.engine.refs.lock().of_window(app, &own.element).to_string())
        };
        let seen = |mark: char,
                    native: &NativeWindow,
                    reference: &Option<String>,
                    state: String| {
            let own =
                reference.as_ref().map(|reference| format!(" [{reference}]")).unwrap_or_default();
            let app = app_of(native).map(|app| format!(" {}", app_label(app))).unwrap_or_default();
            let change = format!("{mark} window {}{own}{app}{state}", quote_short(&native.title));
            Seen {
                kind: EventKind::Window,
                at: Instant::now(),
                reference: reference.clone(),
                change,
            }
        };
        let before = std::mem::take(&mut self.0);
        // One that is denied by now has only gone from view.
        let closed = before.iter().filter(|(was, _)| !natives.iter().any(|now| now.id == was.id));
        let mut events: Vec<_> =
            closed.map(|(was, known)| seen('-', was, known, String::new())).collect();
        for now in natives
            .iter()
            .filter(|native| !native.popup && native.shell.is_none() && !survey.is_denied(native))
        {
            let earlier = before.iter().find(|(was, _)| was.id == now.id);
            let known = earlier.map_or_else(|| reference(now), |(_, known)| known.clone());
            events.extend(match earlier {
                None => Some(seen('+', now, &known, String::new())),
                Some((was, _)) if was.title != now.title => {
                    Some(seen('~', now, &known, format!(" (was {})", quote_short(&was.title))))
                }
                Some((was, _)) => {
                    new_state(was, now).map(|state| seen('~', now, &known, format!(" {state}")))
                }
            });
            self.0.push((now.clone(), known));
        }
        events
    }
}

pub(crate) struct Notifications {
    /// Whether the shell has them in a part that no native window stands for.
    is_windowless: bool,
    showing: Vec<(Handle, String)>,
}

impl Notifications {
    pub(crate) fn new(call: &Call) -> Self {
        let parts = call.accessibility().shell(&call.deadline);
        Self {
            is_windowless: parts.iter().any(|part| part.shell == Some(Shell::Notification)),
            showing: Vec::new(),
        }
    }

    pub(crate) fn events(&mut self, call: &Call, survey: &DesktopState) -> Vec<Seen> {
        let is_any = self.is_windowless
            || survey
                .natives
                .iter()
                .flatten()
                .any(|native| native.shell == Some(Shell::Notification));
        let scopes =
            is_any.then(|| call.shell_surfaces(Shell::Notification, survey).ok()).flatten();
        let (mut showing, mut events) = (Vec::new(), Vec::new());
        for (scope, _) in scopes.into_iter().flatten() {
            // To forget them after a failed read would be to tell of them twice.
            let Ok(snapshot) =
                call.snapshot(&scope, survey, Breadth::Scope, &FetchOptions::default())
            else {
                return events;
            };
            let tree = &snapshot.view.tree;
            let each = tree.roots().flat_map(|root| match &snapshot.window_of(root).native {
                Some(native) => (native.shell == Some(Shell::Notification))
                    .then_some(root)
                    .into_iter()
                    .collect(),
                None => tree.children(root).collect::<Vec<_>>(),
            });
            for (id, text) in
                each.map(|id| (id, saying(tree, id))).filter(|(_, text)| !text.is_empty())
            {
                let own = (tree[id].handle.clone(), text);
                if !self.showing.contains(&own) {
                    let reference = call.namer(&snapshot).reference(id);
                    let change = format!("+ notification [{reference}] {}", own.1);
                    events.push(Seen {
                        kind: EventKind::Notification,
                        at: Instant::now(),
                        reference: Some(reference),
                        change,
                    });
                    self.showing.push(own.clone());
                }
                showing.push(own);
            }
        }
        self.showing = showing;
        events
    }
}
