//! A step that has been worked out, and its description in terms that outlive the app.

use std::rc::Rc;

use a11y_core::backend::Button;
use a11y_core::diff::{Change, ChangedFields};
use a11y_core::keys::parse_chords;
use a11y_core::{Handle, Role, States, Traits};
use foldhash::HashSet;

use crate::actions::toggle::is_selectable;
use crate::codegen::scene::{Scene, SceneNode};
use crate::codegen::timeline::{Episode, Freshness};
use crate::command::action::{ActionCommand, ActionKind, ActionOptions, Destination};
use crate::command::target::{Target, TargetSpec};
use crate::policy::check::check_intent;
use crate::policy::destructive::track_text_focus;
use crate::policy::intent::{Decision, Intent, MenuKind, PolicyScope};
use crate::policy::keystrokes::keystroke_intents;
use crate::recording::recorder::Recorder;
use crate::report::recording::{Effect, RecordedElement, Recording, UnsavedReason};
use crate::secrets::detect::asks_for_password;
use crate::snapshot::labels::ref_of;
use crate::snapshot::model::{Node, Snapshot, changed_node};
use crate::snapshot::reader::Reader;
use crate::timing::DEFAULT_DRAG_TIME;

#[derive(Clone)]
pub(super) struct Step {
    pub(super) kind: ActionKind,
    /// Its element, or its window if it names none.
    pub(super) target: SceneNode,
    /// Where a drag ends.
    destination: Option<SceneNode>,
    unsaved: Option<UnsavedReason>,
    /// The reads that show what it caused: before it, soon after it, and before the next one.
    effects: Option<[Rc<Scene>; 3]>,
}

impl Step {
    pub(super) fn new(kind: ActionKind, target: SceneNode) -> Self {
        Self { kind, target, destination: None, unsaved: None, effects: None }
    }

    pub(super) fn drag(from: SceneNode, to: SceneNode, button: Button) -> Self {
        let kind = ActionKind::Drag {
            to: Destination::Target(TargetSpec::default()),
            button,
            duration: DEFAULT_DRAG_TIME,
        };
        Self { destination: Some(to), ..Self::new(kind, from) }
    }

    /// Stands for something that the person did in `window`, and that a replay could not repeat.
    pub(super) fn unsaved(kind: ActionKind, window: SceneNode, reason: UnsavedReason) -> Self {
        Self { unsaved: Some(reason), ..Self::new(kind, window) }
    }

    /// It is expected to cause what the episode's gesture did.
    pub(super) fn causing(self, episode: &Episode) -> Self {
        // The changes since an older read are in part those of an earlier gesture.
        let is_own = matches!(episode.freshness, Freshness::Fresh | Freshness::LacksTyping);
        if is_own { self.causing_since(&episode.before, episode) } else { self }
    }

    /// It stands for several gestures, from the read `start` to the end of `episode`.
    pub(super) fn causing_since(self, start: &Rc<Scene>, episode: &Episode) -> Self {
        Self {
            effects: Some([start.clone(), episode.settled.clone(), episode.last.clone()]),
            ..self
        }
    }

    /// None if the settings deny its app, window or site. `restless` are the elements that change by themselves.
    pub(super) fn record(
        self,
        reader: &Reader,
        restless: &HashSet<Handle>,
    ) -> Option<(ActionCommand, Recording)> {
        let node = self.target.node();
        let decide = |intent| check_intent(reader, PolicyScope::Acting, None, intent);
        if node.window().is_denied() || matches!(decide(Intent::ActAt(node)), Decision::Deny(_)) {
            return None;
        }
        let (mut recorder, mut snapshot) = (Recorder::on(), node.snapshot().clone());
        let target = spec_of(reader, node);
        recorder.add_target(reader, &mut snapshot, node.index(), &target);
        if let Some(end) = self.destination.as_ref().map(SceneNode::node) {
            recorder.add_target(
                reader,
                &mut end.snapshot().clone(),
                end.index(),
                &spec_of(reader, end),
            );
        }
        if self.may_write_password() {
            recorder.mark_as_password();
        }
        self.add_effect(reader, &mut recorder, restless);
        let mut recording = recorder.finish();
        recording.was_confirmed = self.needs_confirmation(reader);
        recording.has_no_window_left =
            self.effects.as_ref().is_some_and(|[.., last]| last.app().is_empty());
        if let Some((first, reason)) = recording.targets.first_mut().zip(self.unsaved) {
            first.element = RecordedElement::Unsaved(reason);
        }
        Some((
            ActionCommand { kind: self.kind, target, options: ActionOptions::default() },
            recording,
        ))
    }

    /// A terminal's prompt for a password may have come after the read that the step began with.
    fn may_write_password(&self) -> bool {
        let node = self.target.node();
        let Some(holder) = (if node.is_root() { node.focused() } else { Some(node) }) else {
            return false;
        };
        let mut since =
            self.effects.iter().flatten().take(1).filter_map(|scene| scene.find(&holder.handle));
        holder.has(Traits::MAY_BE_PASSWORD) || since.any(|it| asks_for_password(&it.node()))
    }

    /// The person has agreed to it by doing it.
    fn needs_confirmation(&self, reader: &Reader) -> bool {
        let node = self.target.node();
        let chords;
        track_text_focus(reader, node);
        let holder = node.focused().unwrap_or(node);
        let intents = match &self.kind {
            ActionKind::Click(_) => vec![Intent::Activate(node)],
            ActionKind::Set { .. } | ActionKind::Type { .. } => vec![Intent::WriteInto(holder)],
            ActionKind::ChooseFile(path) => vec![Intent::ChooseFile(path)],
            ActionKind::Menu(path) if node.is_root() => {
                vec![Intent::ChooseMenu { path, at: node, kind: MenuKind::Bar }]
            }
            ActionKind::Menu(path) => vec![
                Intent::ChooseMenu { path, at: node, kind: MenuKind::Context },
                Intent::WriteInto(node),
            ],
            ActionKind::Key { keys, .. } => {
                chords = parse_chords(keys).unwrap_or_default();
                [
                    keystroke_intents(&reader.call, holder, &chords),
                    vec![Intent::PressShortcut { keys, chords: &chords, at: node }],
                ]
                .concat()
            }
            _ => Vec::new(),
        };
        intents.into_iter().any(|intent| {
            matches!(check_intent(reader, PolicyScope::Acting, None, intent), Decision::Confirm(_))
        })
    }

    fn add_effect(&self, reader: &Reader, recorder: &mut Recorder, restless: &HashSet<Handle>) {
        let (Some(scenes), own) = (&self.effects, self.target.node().snapshot()) else { return };
        let [mut before, settled, mut last] = scenes
            .each_ref()
            .map(|scene| scene.counterpart(own).cloned().unwrap_or_else(|| own.emptied()));
        let immediate = changed_handles(&before, &settled);
        let mut changes = before.diff_to(&last).changes;
        changes.retain(|change| {
            let node = changed_node(change, &before, &last);
            match change {
                _ if is_in_popup(node) => false,
                Change::Added(_) | Change::Removed(_)
                    if node.is_root() || node.role == Role::Dialog =>
                {
                    true
                }
                // A click moves the focus, and an element's own action, which a replay uses, does not.
                Change::Modified { fields, .. }
                    if (ChangedFields::FOCUS | ChangedFields::SELECTION).contains(*fields) =>
                {
                    false
                }
                Change::Modified { .. }
                    if node.is(States::EDITABLE | States::FOCUSED) && node.role.has_value() =>
                {
                    false
                }
                Change::Modified { fields, .. }
                    if opens_menu(node)
                        && !fields.intersects(ChangedFields::NAME | ChangedFields::VALUE) =>
                {
                    false
                }
                _ => {
                    immediate.contains(&node.handle)
                        && !node.ancestors().any(|outer| restless.contains(&outer.handle))
                }
            }
        });
        // These read their own result back, or have one that depends on how the keys were grouped.
        let is_plain = match self.kind {
            ActionKind::Set { .. } | ActionKind::Type { .. } | ActionKind::Perform { .. } => true,
            ActionKind::Click(None) => is_selectable(&self.target.node()),
            _ => false,
        };
        let is_wanted =
            |effect: &Effect| !is_plain || matches!(effect, Effect::Opened(_) | Effect::Closed(_));
        recorder.add_effect(&reader.call, &mut before, &mut last, &changes, is_wanted);
    }
}

/// Suggestions and tooltips come with real typing and with the pointer, and not in a replay.
fn is_in_popup(node: Node) -> bool {
    node.window().is_popup()
        || node.ancestors().any(|outer| outer.has(Traits::SURFACE) || outer.role == Role::Tooltip)
}

fn opens_menu(node: Node) -> bool {
    node.has(Traits::OPENS_MENU) || node.role.is_menu_item()
}

fn spec_of(reader: &Reader, node: Node) -> TargetSpec {
    TargetSpec {
        element: (!node.is_root()).then(|| Target::Ref(ref_of(reader, node))),
        ..TargetSpec::default()
    }
}

/// The elements that differ between two reads, in more than having the focus.
pub(super) fn changed_handles(before: &Snapshot, after: &Snapshot) -> HashSet<Handle> {
    let is_major = |change: &&Change| !matches!(change, Change::Modified { fields, .. } if (ChangedFields::FOCUS | ChangedFields::SELECTION).contains(*fields));
    let changes = before.diff_to(after).changes;
    changes
        .iter()
        .filter(is_major)
        .map(|change| changed_node(change, before, after).handle.clone())
        .collect()
}
