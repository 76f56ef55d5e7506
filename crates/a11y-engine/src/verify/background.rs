//! Tells an action's effects from what was changing anyway, such as a clock or a toast.
//!
//! What changes with no action is remembered. If all that an action seems to have changed is in
//! [doubt](Doubt), the app is watched for a while, and what changes again is the app's own.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;
use std::time::{Duration, Instant};

use a11y_core::diff::{Aspects, Change, diff};
use a11y_core::outline::is_inline_row;
use a11y_core::{NodeId, Role, States, Tree};
use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use crate::snapshot::read::Snapshot;

/// Just over the second that most clocks and counters tick by.
pub(crate) const PERIOD: Duration = Duration::from_millis(1100);
const MAX_REMEMBERED: usize = 4000;
/// The elements of a toast or a row whose words tell it from others.
const MAX_WORDED: usize = 20;

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// The tree and the element that a change is about.
fn subject<'a>(change: &Change, before: &'a Snapshot, after: &'a Snapshot) -> (&'a Tree, NodeId) {
    match *change {
        Change::Removed(id) => (&before.view.tree, id),
        Change::Added(id) | Change::Altered { after: id, .. } => (&after.view.tree, id),
    }
}

fn letters(tree: &Tree, parts: impl Iterator<Item = NodeId>) -> String {
    let texts = parts.flat_map(|part| [Some(&tree[part].name), tree[part].value.as_ref()]);
    texts.flatten().flat_map(|text| text.chars()).filter(|c| c.is_alphabetic()).collect()
}

fn letters_of_line(tree: &Tree, id: NodeId) -> String {
    letters(tree, if is_inline_row(tree, id) { tree.subtree(id) } else { id..id + 1 })
}

/// What a change is known by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Signature {
    /// Where it is. That stays the same when a browser replaces a text to change it.
    pub(crate) spot: u64,
    /// Where it is, what kind of change it is, and its words without their digits.
    pub(crate) wording: u64,
}

impl Signature {
    pub(crate) fn of(change: &Change, before: &Snapshot, after: &Snapshot) -> Self {
        let (tree, id) = subject(change, before, after);
        let is_altered = matches!(change, Change::Altered { .. });
        // With the role, a progress bar that comes and goes does not excuse a dialog beside it.
        let role = tree[id].role;
        let spot = match tree.parent(id) {
            Some(parent) if !is_altered => hash((&tree[parent].handle, usize::MAX, role)),
            Some(parent) if role == Role::Text => hash((&tree[parent].handle, id - parent, role)),
            _ => hash((&tree[id].handle, 0, role)),
        };
        let words = match is_altered {
            true => letters_of_line(tree, id),
            false => letters(tree, tree.subtree(id).take(MAX_WORDED)),
        };
        Self { spot, wording: hash((spot, std::mem::discriminant(change), words)) }
    }
}

/// Whether it is in something that a person reads and does not operate.
fn is_passive(change: &Change, before: &Snapshot, after: &Snapshot) -> bool {
    let (tree, id) = subject(change, before, after);
    let role = tree[id].role;
    match *change {
        Change::Altered { what, .. } => {
            (role == Role::Slider || !(role.is_control() || role == Role::Scrollbar))
                && (Aspects::NAME | Aspects::VALUE | Aspects::SIZE).contains(what)
        }
        _ => {
            tree.parent(id).is_some()
                && !role.is_control()
                && !matches!(role, Role::Dialog | Role::Menu | Role::Listbox | Role::Document)
        }
    }
}

/// Whether only digits changed, in something passive.
fn is_tick(change: &Change, before: &Snapshot, after: &Snapshot) -> bool {
    let Change::Altered { before: old, after: new, what } = *change else { return false };
    is_passive(change, before, after)
        && !what.contains(Aspects::SIZE)
        && letters_of_line(&before.view.tree, old) == letters_of_line(&after.view.tree, new)
}

/// Whether a message has left a place for messages, as they do after a while.
fn is_fading(change: &Change, before: &Snapshot, target: NodeId) -> bool {
    let (&Change::Removed(id), tree) = (change, &before.view.tree) else { return false };
    !tree.subtree(id).contains(&target)
        && tree.ancestors(id).any(|outer| matches!(tree[outer].role, Role::Status | Role::Alert))
}

pub(crate) fn is_typed_into(change: &Change, after: &Snapshot) -> bool {
    let Change::Altered { after: id, .. } = *change else { return false };
    let element = &after.view.tree[id];
    element.role == Role::Textbox && element.is(States::FOCUSED)
}

/// The page or the window that an element is in. A page that gets a new address is another.
fn document(tree: &Tree, id: NodeId) -> u64 {
    let is_page = |&outer: &NodeId| tree[outer].is_page();
    match tree.ancestors(id).find(is_page) {
        Some(page) => hash((&tree[page].handle, &tree[page].value)),
        None => hash(&tree[tree.root_of(id)].handle),
    }
}

fn documents(snapshot: &Snapshot) -> HashSet<u64> {
    let tree = &snapshot.view.tree;
    let is_one = |&id: &NodeId| tree.parent(id).is_none() || tree[id].role == Role::Document;
    tree.ids().filter(is_one).map(|id| document(tree, id)).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    Action,
    InDoubt(Doubt),
    App,
}

/// Why a change may be the app's own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Doubt {
    /// It may be a clock's, in a document that has not been seen at rest or at a spot that has just changed.
    Unrested,
    /// It has come after an action before, which may have caused it, or this action has done nothing before.
    Suspect,
    /// It is known to come by itself, so it is no evidence even if it does not come again.
    Recurring,
}

impl Doubt {
    /// How long to watch for it to come again.
    pub(crate) fn watch_time(self) -> Duration {
        if self == Self::Suspect { 3 * PERIOD } else { PERIOD }
    }
}

/// The evidence that something changes by itself.
#[derive(Clone, Copy)]
struct Evidence {
    weight: u8,
    last: Instant,
}

/// The weight of a change that may have been an action's late effect, and of one that cannot.
const AFTER_ACTION: u8 = 1;
const UNPROMPTED: u8 = 3;

#[derive(Clone, Default)]
pub(crate) struct BackgroundChanges {
    last: Option<(Arc<Snapshot>, Instant)>,
    /// Whether there has been an action since the last changes were learnt from.
    has_acted: bool,
    /// The documents that have been watched for a whole period.
    rested: HashSet<u64>,
    /// The spots that have changed in the last period with no action: once, and again.
    suspects: HashSet<u64>,
    ticking: HashSet<u64>,
    /// By spot and by wording. Both go by handles, so a new document starts afresh.
    evidence: HashMap<u64, Evidence>,
    /// The wordings that were in doubt during the last action, and have not come since.
    doubted: HashSet<u64>,
    /// The actions that showed no effect when they were last made.
    ineffective: HashSet<u64>,
}

impl BackgroundChanges {
    pub(crate) fn last_look(&self) -> Option<Arc<Snapshot>> {
        self.last.as_ref().map(|(snapshot, _)| snapshot.clone())
    }

    /// Whether what has changed since the last look may be an action's late effect.
    pub(crate) fn has_acted(&self) -> bool {
        self.has_acted
    }

    pub(crate) fn rest_at(&mut self, snapshot: Arc<Snapshot>) {
        self.note_drift(&snapshot);
        self.last = Some((snapshot, Instant::now()));
    }

    pub(crate) fn begin_action(&mut self, now: &Snapshot) {
        self.note_drift(now);
        self.has_acted = true;
    }

    /// Learns from what has changed since the last call.
    fn note_drift(&mut self, now: &Snapshot) {
        let Some((last, since)) = self.last.take() else { return };
        let weight = if std::mem::take(&mut self.has_acted) { AFTER_ACTION } else { UNPROMPTED };
        let mut moved = HashSet::default();
        for change in diff(last.diff_input(), now.diff_input()).changes {
            let (tree, id) = subject(&change, &last, now);
            // Windows come and go with the scope of a read.
            if tree.parent(id).is_none() && !matches!(change, Change::Altered { .. }) {
                continue;
            }
            let signature = Signature::of(&change, &last, now);
            if moved.insert(signature.spot) && is_passive(&change, &last, now) {
                self.add_evidence(signature, weight);
            }
        }
        if since.elapsed() >= PERIOD {
            self.saw_period(&last, &moved);
        }
        if self.suspects.len() > MAX_REMEMBERED {
            self.suspects.clear();
        }
        self.suspects.extend(moved);
    }

    fn add_evidence(&mut self, signature: Signature, weight: u8) {
        if self.evidence.len() >= 2 * MAX_REMEMBERED {
            let mut times: Vec<_> = self.evidence.values().map(|known| known.last).collect();
            let oldest_kept = *times.select_nth_unstable(MAX_REMEMBERED).1;
            self.evidence.retain(|_, known| known.last > oldest_kept);
        }
        self.doubted.remove(&signature.wording);
        // A spot that each action changes late must not come to pass for a ticker.
        let spot = (weight == UNPROMPTED).then_some(signature.spot);
        for key in spot.into_iter().chain([signature.wording]) {
            let had = self.weight(key);
            self.evidence
                .insert(key, Evidence { weight: had.saturating_add(weight), last: Instant::now() });
        }
    }

    fn weight(&self, key: u64) -> u8 {
        self.evidence.get(&key).map_or(0, |known| known.weight)
    }

    /// Learns from a whole period that began with `first`, in which only the spots in `moved` changed.
    pub(crate) fn saw_period(&mut self, first: &Snapshot, moved: &HashSet<u64>) {
        self.rested = documents(first);
        self.ticking.retain(|spot| moved.contains(spot));
        self.suspects.retain(|spot| moved.contains(spot));
    }

    pub(crate) fn saw_again(&mut self, signature: Signature) {
        self.ticking.insert(signature.spot);
        self.add_evidence(signature, UNPROMPTED);
    }

    /// `action` says what was done, and to what.
    pub(crate) fn note_ineffective(&mut self, action: &str) {
        if self.ineffective.len() >= MAX_REMEMBERED {
            self.ineffective.clear();
        }
        self.ineffective.insert(hash(action));
    }

    pub(crate) fn note_effective(&mut self, action: &str) {
        self.ineffective.remove(&hash(action));
    }

    /// Takes the changes that were still in doubt when an action ended.
    pub(crate) fn end_action(&mut self, in_doubt: &[(Signature, Doubt)]) {
        self.doubted = in_doubt.iter().map(|(signature, _)| signature.wording).collect();
    }

    /// A change was watched for long, and did not come again.
    pub(crate) fn clear(&mut self, signature: Signature) {
        self.evidence.remove(&signature.wording);
        self.evidence.remove(&signature.spot);
    }

    /// `target` is an element of `before`.
    pub(crate) fn cause(
        &self,
        change: &Change,
        before: &Snapshot,
        after: &Snapshot,
        (action, target): (&str, NodeId),
    ) -> Cause {
        let signature = Signature::of(change, before, after);
        if self.ticking.contains(&signature.spot) {
            return Cause::App;
        }
        let (tree, id) = subject(change, before, after);
        let (is_passive, is_tick) =
            (is_passive(change, before, after), is_tick(change, before, after));
        let weight = self.weight(signature.wording);
        let recurs = weight >= if is_tick { 2 * AFTER_ACTION } else { UNPROMPTED }
            || self.weight(signature.spot) >= 2 * UNPROMPTED;
        Cause::InDoubt(match () {
            () if is_fading(change, before, target) => Doubt::Recurring,
            // What comes with two actions in a row and not between them is likely theirs after all.
            () if is_passive && recurs && !self.doubted.contains(&signature.wording) => {
                Doubt::Recurring
            }
            () if is_passive
                && (recurs || weight > 0 || self.ineffective.contains(&hash(action))) =>
            {
                Doubt::Suspect
            }
            () if self.suspects.contains(&signature.spot) => Doubt::Unrested,
            () if is_tick && !self.rested.contains(&document(tree, id)) => Doubt::Unrested,
            () => return Cause::Action,
        })
    }
}
