//! The events that belong to no one app: notifications, and the windows of all apps.

use a11y_core::backend::{NativeWindow, Shell};
use a11y_core::{Handle, Role};

use crate::command::events::EventKind;
use crate::command::ids::Ref;
use crate::events::log::NewEvent;
use crate::query::scope::shell_surfaces;
use crate::report::desktop::{EventChange, WindowTransition};
use crate::report::label::AppLabel;
use crate::runtime::call::Call;
use crate::snapshot::labels::ref_of;
use crate::snapshot::model::Node;
use crate::snapshot::read::snapshot_scope;
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::{DesktopState, list_windows};

const MAX_MESSAGE_TEXTS: usize = 10;

/// What an alert or a notification says.
pub(crate) fn message_texts(node: Node) -> Vec<String> {
    let texts = node.descendants().filter(|inner| matches!(inner.role, Role::Text | Role::Heading));
    texts.take(MAX_MESSAGE_TEXTS).map(|text| text.name.clone()).collect()
}

pub(crate) fn window_transition(
    was: &NativeWindow,
    now: &NativeWindow,
) -> Option<WindowTransition> {
    if now.minimized != was.minimized {
        Some(if now.minimized { WindowTransition::Minimized } else { WindowTransition::Restored })
    } else if now.maximized != was.maximized {
        Some(if now.maximized { WindowTransition::Maximized } else { WindowTransition::Restored })
    } else {
        (now.focused && !was.focused).then_some(WindowTransition::Focused)
    }
}

/// Each window as it was last seen, with its ref.
#[derive(Default)]
pub(crate) struct WindowTracker(Vec<(NativeWindow, Option<Ref>)>);

impl WindowTracker {
    pub(crate) fn update(&mut self, reader: &Reader, desktop: &DesktopState) -> Vec<NewEvent> {
        let Ok(natives) = &desktop.natives else { return Vec::new() };
        let app_of =
            |native: &NativeWindow| desktop.apps.iter().find(|app| Some(app.pid) == native.pid);
        let new_ref = |native: &NativeWindow| {
            let app = app_of(native)?;
            let window = list_windows(reader, app, desktop)
                .ok()?
                .into_iter()
                .find(|window| window.native_id() == Some(native.id))?;
            Some(reader.cache.refs.lock().of_window(app, &window.element))
        };
        let event = |native: &NativeWindow, reference: Option<Ref>, transition| NewEvent {
            kind: EventKind::Window,
            at: reader.call.now(),
            reference,
            diff: None,
            change: EventChange::DesktopWindow {
                title: native.title.clone(),
                reference,
                app: app_of(native).map(AppLabel::of),
                transition,
            },
        };
        let before = std::mem::take(&mut self.0);
        // A window that has become denied has not closed, and gets no event.
        let closed = before.iter().filter(|(was, _)| !natives.iter().any(|now| now.id == was.id));
        let mut events: Vec<_> = closed
            .map(|(was, reference)| event(was, *reference, WindowTransition::Closed))
            .collect();
        for now in natives
            .iter()
            .filter(|native| !native.popup && native.shell.is_none() && !desktop.is_denied(native))
        {
            let (reference, transition) = match before.iter().find(|(was, _)| was.id == now.id) {
                None => (new_ref(now), Some(WindowTransition::Opened)),
                Some((was, reference)) if was.title != now.title => {
                    (*reference, Some(WindowTransition::Retitled { was: was.title.clone() }))
                }
                Some((was, reference)) => (*reference, window_transition(was, now)),
            };
            events.extend(transition.map(|transition| event(now, reference, transition)));
            self.0.push((now.clone(), reference));
        }
        events
    }
}

pub(crate) struct NotificationTracker {
    /// Whether the shell shows notifications with no native window.
    is_windowless: bool,
    showing: Vec<(Handle, Vec<String>)>,
}

impl NotificationTracker {
    pub(crate) fn new(call: &Call) -> Self {
        let parts = call.accessibility().shell(&call.deadline);
        Self {
            is_windowless: parts.iter().any(|part| part.shell == Some(Shell::Notification)),
            showing: Vec::new(),
        }
    }

    pub(crate) fn update(&mut self, reader: &Reader, desktop: &DesktopState) -> Vec<NewEvent> {
        let is_notification = |native: &NativeWindow| native.shell == Some(Shell::Notification);
        let mut surfaces = Vec::new();
        if self.is_windowless || desktop.all_natives().any(is_notification) {
            surfaces = shell_surfaces(reader, Shell::Notification, desktop).unwrap_or_default();
        }
        let (mut showing, mut events) = (Vec::new(), Vec::new());
        for surface in surfaces {
            // Forgetting them after a failed read would report them twice.
            let Ok(snapshot) = snapshot_scope(reader, &surface.scope, desktop) else {
                return events;
            };
            let notifications = snapshot.roots().flat_map(|root| match &root.window().native {
                Some(native) if is_notification(native) => vec![root],
                Some(_) => Vec::new(),
                None => root.children().collect(),
            });
            for node in notifications {
                let texts = message_texts(node);
                if texts.is_empty() {
                    continue;
                }
                let key = (node.handle.clone(), texts.clone());
                if !self.showing.contains(&key) {
                    let reference = ref_of(reader, node);
                    let change = EventChange::Notification { reference, texts };
                    events.push(NewEvent {
                        kind: EventKind::Notification,
                        at: reader.call.now(),
                        reference: Some(reference),
                        diff: None,
                        change,
                    });
                    self.showing.push(key.clone());
                }
                showing.push(key);
            }
        }
        self.showing = showing;
        events
    }
}
