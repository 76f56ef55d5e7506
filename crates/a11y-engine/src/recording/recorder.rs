//! Builds the [`Recording`] of one action.

use a11y_core::backend::App;
use a11y_core::diff::Change;
use a11y_core::{Element, NodeId, Role, States};

use crate::command::target::TargetSpec;
use crate::recording::effect::{candidate_effects, effect_source, window_selector};
use crate::recording::target::{field_selector, record_app, record_target, record_wait};
use crate::report::recording::{Effect, RecordedElement, Recording, Secrecy, UnsavedReason};
use crate::runtime::call::Call;
use crate::secrets::detect::asks_for_password;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;

/// Recording takes time, so a recorder that is off does nothing.
#[derive(Clone, Default)]
pub(crate) struct Recorder(Option<Recording>);

fn secrecy_at(target: Node) -> Secrecy {
    let takes_secret = |field: Node| {
        asks_for_password(&field)
            || (field.role == Role::Textbox && a11y_policy::names_secret(&field.name))
    };
    if takes_secret(target) || target.focused().is_some_and(takes_secret) {
        Secrecy::Password
    } else if !target.window().has_tree() {
        Secrecy::Unknown
    } else if target.root().subtree().any(|node| node.is(States::PASSWORD)) {
        Secrecy::Near
    } else {
        Secrecy::Open
    }
}

impl Recorder {
    pub(crate) fn on() -> Self {
        Self(Some(Recording::default()))
    }

    pub(crate) fn finish(self) -> Recording {
        self.0.unwrap_or_default()
    }

    pub(crate) fn add_target(
        &mut self,
        reader: &Reader,
        snapshot: &mut Snapshot,
        id: NodeId,
        spec: &TargetSpec,
    ) {
        let Some(recording) = &mut self.0 else { return };
        recording.secrecy = secrecy_at(snapshot.node(id));
        recording.targets.push(record_target(reader, snapshot, id, spec.element.as_ref()));
    }

    /// For an action on a whole app, which need not be readable.
    pub(crate) fn add_app(&mut self, call: &Call, app: &App, desktop: &DesktopState) {
        if let Some(recording) = &mut self.0 {
            recording.targets.push(record_app(call, app, desktop));
        }
    }

    /// The app has opened `dialog` when it was asked to quit.
    pub(crate) fn add_question(&mut self, dialog: Node) {
        if let Some(recording) = &mut self.0 {
            recording.effect = Some(Effect::Opened(window_selector(dialog)));
            recording.effect_source.clone_from(&dialog.name);
        }
    }

    /// Only the first read of a wait that has a target to record counts.
    pub(crate) fn add_wait(
        &mut self,
        reader: &Reader,
        snapshot: &mut Snapshot,
        subject: Option<NodeId>,
        spec: &TargetSpec,
    ) {
        if let Some(recording) = self.0.as_mut().filter(|recording| recording.targets.is_empty()) {
            recording.targets.extend(record_wait(reader, snapshot, subject, spec));
        }
    }

    /// The last target was given as a point. `text` is what OCR read there, and `under` is the element there.
    pub(crate) fn mark_as_point(&mut self, text: Option<&str>, under: Option<&Element>) {
        let Some(target) = self.0.as_mut().and_then(|recording| recording.targets.last_mut())
        else {
            return;
        };
        // Any point of a button will do, but not any point of a slider or a canvas.
        let is_whole_element = under.is_some_and(|under| {
            under.role.is_item() || (under.role.is_control() && !under.role.has_value())
        });
        target.element = match (target.resolved.take().filter(|_| is_whole_element), text) {
            (Some(selector), _) => RecordedElement::Selector(selector),
            (None, Some(text)) => RecordedElement::Text(text.to_owned()),
            (None, None) => RecordedElement::Unsaved(UnsavedReason::Pixel),
        };
    }

    pub(crate) fn mark_as_password(&mut self) {
        if let Some(recording) = &mut self.0 {
            recording.secrecy = Secrecy::Password;
        }
    }

    /// Takes the target as the action left it, and the app afterwards.
    pub(crate) fn add_end(
        &mut self,
        reader: &Reader,
        before: &mut Snapshot,
        target: NodeId,
        after: &Snapshot,
    ) {
        let Some(recording) = &mut self.0 else { return };
        recording.secrecy = recording.secrecy.max(secrecy_at(before.node(target)));
        recording.has_no_window_left = after.is_empty();
        if recording.targets.first().is_some_and(|first| first.element == RecordedElement::Window) {
            recording.focused_field = field_selector(reader, before, target);
        }
    }

    /// Records the best effect among `changes` that passes `is_wanted`.
    pub(crate) fn add_effect(
        &mut self,
        call: &Call,
        before: &mut Snapshot,
        after: &mut Snapshot,
        changes: &[Change],
        is_wanted: impl Fn(&Effect) -> bool,
    ) {
        let Some(recording) = &mut self.0 else { return };
        for effect in candidate_effects(before, after, changes).into_iter().filter(is_wanted) {
            if let Some(source) = effect_source(call, &effect, before, after) {
                recording.effect = Some(effect);
                recording.effect_source = source;
                return;
            }
        }
    }

    pub(crate) fn add_foreign_window(&mut self, window: &Element) {
        if let Some(recording) = &mut self.0 {
            recording.effect = Some(Effect::Opened(window.role.to_string()));
        }
    }
}
