//! Tells an action's effects from what was changing anyway, such as a clock or a toast.
//!
//! It remembers what changes in an app while no action is under way. If all that an action seems to have
//! changed is [doubtful](Doubt), the app is watched for a while, and what changes again is the app's own.

use std::sync::Arc;
use std::time::Instant;

use a11y_core::diff::{Change, ChangedFields};
use a11y_core::{Role, Traits};
use foldhash::{HashMap, HashSet};

use crate::report::action::Performed;
use crate::runtime::per_app::PerApp;
use crate::snapshot::model::{Node, Snapshot, changed_node};
use crate::snapshot::reader::Reader;
use crate::timing::{LATE_UPDATE_TIME, TICK_PERIOD};
use crate::verify::observation::{Doubt, Signature};
use crate::verify::signature::{
    document_of, hash_of, is_fading_message, is_passive_change, is_tick, signature_of,
};

const MAX_REMEMBERED: usize = 4000;
/// The weight of a change that may have been an action's late effect, and of one that cannot have been.
const AFTER_ACTION: u8 = 1;
const UNPROMPTED: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ChangeCause {
    Action,
    Doubtful(Doubt),
    /// This action, or one just before it.
    SomeAction,
    App,
}

/// How sure it is that something changes by itself.
#[derive(Clone, Copy)]
struct Sightings {
    weight: u8,
    /// Orders them by their last update.
    sequence: u64,
}

/// What is known of one app.
#[derive(Default)]
pub(crate) struct BackgroundChanges {
    last: Option<(Arc<Snapshot>, Instant)>,
    /// Whether there has been an action since changes were last learnt from.
    has_acted: bool,
    /// When the last action ended, or else when the app was first seen.
    disturbed_at: Option<Instant>,
    /// Whether the current action began so soon after that, that late updates may still come.
    awaits_late_updates: bool,
    /// The documents that have been watched for a whole [`TICK_PERIOD`].
    rested_documents: HashSet<u64>,
    /// The locations that have changed with no action in the last period: once, and repeatedly.
    changed_once: HashSet<u64>,
    ticking: HashSet<u64>,
    /// By location and by wording. Both are made from handles, so a new document starts afresh.
    sightings: HashMap<u64, Sightings>,
    last_sequence: u64,
    /// The wordings that were doubtful during the last action, and have not come since.
    last_doubtful: HashSet<u64>,
    /// Hashes of the actions that had no effect when they were last done.
    ineffective: HashSet<u64>,
}

impl BackgroundChanges {
    pub(crate) fn last_snapshot(&self) -> Option<Arc<Snapshot>> {
        self.last.as_ref().map(|(snapshot, _)| snapshot.clone())
    }

    /// Whether what has changed since the last snapshot may be an action's late effect.
    pub(crate) fn has_acted(&self) -> bool {
        self.has_acted
    }

    /// Takes the snapshot that a command ends with.
    pub(crate) fn end_command(&mut self, snapshot: Arc<Snapshot>, now: Instant) {
        if self.last.is_none() {
            self.disturbed_at = Some(now);
        }
        self.learn_since_last_command(&snapshot, now);
        self.last = Some((snapshot, now));
    }

    pub(crate) fn begin_action(&mut self, snapshot: &Snapshot, now: Instant) {
        // An action that has failed leaves no snapshot.
        self.awaits_late_updates =
            self.last.is_none() || self.disturbed_at.is_none_or(|at| now < at + LATE_UPDATE_TIME);
        self.learn_since_last_command(snapshot, now);
        self.has_acted = true;
    }

    fn learn_since_last_command(&mut self, snapshot: &Snapshot, now: Instant) {
        let Some((last, since)) = self.last.take() else { return };
        let weight = if std::mem::take(&mut self.has_acted) { AFTER_ACTION } else { UNPROMPTED };
        let mut changed = HashSet::default();
        for change in last.diff_to(snapshot).changes {
            // Windows come and go with the scope of a read.
            if changed_node(&change, &last, snapshot).is_root()
                && !matches!(change, Change::Modified { .. })
            {
                continue;
            }
            let signature = signature_of(&change, &last, snapshot);
            if changed.insert(signature.location) && is_passive_change(&change, &last, snapshot) {
                self.add_sighting(signature, weight);
            }
        }
        if now >= since + TICK_PERIOD {
            self.learn_period(&last, &changed);
        }
        if self.changed_once.len() > MAX_REMEMBERED {
            self.changed_once.clear();
        }
        self.changed_once.extend(changed);
    }

    fn add_sighting(&mut self, signature: Signature, weight: u8) {
        if self.sightings.len() >= 2 * MAX_REMEMBERED {
            let mut all: Vec<_> = self.sightings.values().map(|known| known.sequence).collect();
            let newest_dropped = *all.select_nth_unstable(MAX_REMEMBERED).1;
            self.sightings.retain(|_, known| known.sequence > newest_dropped);
        }
        self.last_doubtful.remove(&signature.wording);
        // A location that each action changes late must not come to be taken for a clock.
        let location = (weight == UNPROMPTED).then_some(signature.location);
        for key in location.into_iter().chain([signature.wording]) {
            self.last_sequence += 1;
            self.sightings.insert(
                key,
                Sightings {
                    weight: self.weight(key).saturating_add(weight),
                    sequence: self.last_sequence,
                },
            );
        }
    }

    fn weight(&self, key: u64) -> u8 {
        self.sightings.get(&key).map_or(0, |known| known.weight)
    }

    /// Learns from a whole period that began with `first`, in which only the `changed` locations changed.
    pub(crate) fn learn_period(&mut self, first: &Snapshot, changed: &HashSet<u64>) {
        let documents = first.nodes().filter(|node| node.is_root() || node.role == Role::Document);
        self.rested_documents = documents.map(document_of).collect();
        self.ticking.retain(|location| changed.contains(location));
        self.changed_once.retain(|location| changed.contains(location));
    }

    /// A doubtful change has come again with no action.
    pub(crate) fn learn_repeat(&mut self, signature: Signature) {
        self.ticking.insert(signature.location);
        self.add_sighting(signature, UNPROMPTED);
    }

    /// A doubtful change was watched for long, and did not come again.
    pub(crate) fn forget(&mut self, signature: Signature) {
        self.sightings.remove(&signature.wording);
        self.sightings.remove(&signature.location);
    }

    pub(crate) fn learn_ineffective(&mut self, action: &Performed) {
        if self.ineffective.len() >= MAX_REMEMBERED {
            self.ineffective.clear();
        }
        self.ineffective.insert(hash_of(action));
    }

    pub(crate) fn learn_effective(&mut self, action: &Performed) {
        self.ineffective.remove(&hash_of(action));
    }

    /// Takes the changes that were still doubtful when an action ended.
    pub(crate) fn end_action(&mut self, doubtful: &[(Signature, Doubt)]) {
        self.last_doubtful = doubtful.iter().map(|(signature, _)| signature.wording).collect();
    }

    /// `target` is the action's, in the snapshot from before it.
    pub(crate) fn cause_of(
        &self,
        change: &Change,
        target: Node,
        after: &Snapshot,
        action: &Performed,
    ) -> ChangeCause {
        let before = target.snapshot();
        let Signature { location, wording } = signature_of(change, before, after);
        if self.ticking.contains(&location) {
            return ChangeCause::App;
        }
        let node = changed_node(change, before, after);
        // The focus moves at once, also among the parts that are updated late.
        let moves_focus = match *change {
            Change::Modified { fields, .. } => fields.contains(ChangedFields::FOCUS),
            Change::Added(_) | Change::Removed(_) => node.focused().is_some(),
        };
        if node.has(Traits::UPDATES_LATE) && self.awaits_late_updates && !moves_focus {
            return ChangeCause::SomeAction;
        }
        let (is_passive, is_tick) =
            (is_passive_change(change, before, after), is_tick(change, before, after));
        let threshold = if is_tick { 2 * AFTER_ACTION } else { UNPROMPTED };
        let recurs = self.weight(wording) >= threshold || self.weight(location) >= 2 * UNPROMPTED;
        // What comes with two actions in a row, and not between them, is likely their effect after all.
        let is_recurring = is_passive && recurs && !self.last_doubtful.contains(&wording);
        let is_suspect = is_passive
            && (recurs || self.weight(wording) > 0 || self.ineffective.contains(&hash_of(action)));
        let is_unwatched = || !self.rested_documents.contains(&document_of(node));
        // What an app updates late often changes between two commands, which is no sign of a clock.
        let may_tick = !node.has(Traits::UPDATES_LATE)
            && (self.changed_once.contains(&location) || (is_tick && is_unwatched()));
        if is_recurring || is_fading_message(change, target) {
            ChangeCause::Doubtful(Doubt::Recurring)
        } else if is_suspect {
            ChangeCause::Doubtful(Doubt::Suspect)
        } else if may_tick {
            ChangeCause::Doubtful(Doubt::MayTick)
        } else {
            ChangeCause::Action
        }
    }
}

/// Keeps the snapshot that a command ends with, to tell later what has changed since.
pub(crate) fn remember_snapshot(
    reader: &Reader,
    background: &PerApp<BackgroundChanges>,
    snapshot: Snapshot,
) -> Arc<Snapshot> {
    let snapshot = Arc::new(snapshot);
    background.with(snapshot.app().id, |app| app.end_command(snapshot.clone(), reader.call.now()));
    *reader.memory.last_seen.lock() = Some(snapshot.clone());
    snapshot
}
