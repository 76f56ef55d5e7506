//! Tells an action's effects from what was changing anyway, such as a clock or a progress bar.
//!
//! A change is in doubt if it is only in the digits of something passive in an app that we have not
//! seen at rest, or if the same spot has changed before with no action. A change in doubt is
//! watched for one [`PERIOD`]: if it changes again, it is the app's own.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use a11y_core::diff::{Aspects, Change, diff};
use a11y_core::outline::is_one_line;
use a11y_core::{NodeId, Role, States, Tree};
use foldhash::HashSet;
use foldhash::quality::FixedState;

use crate::look::Look;

/// Just over the second that most clocks and counters tick by.
pub(super) const PERIOD: Duration = Duration::from_millis(1100);
const MOST_SPOTS: usize = 1000;

/// Where a change is. It stays the same when a browser replaces a text to change it.
pub(super) type Spot = u64;

pub(super) fn spot(change: &Change, before: &Look, after: &Look) -> Spot {
    let (tree, id, own) = match *change {
        Change::Added(id) => (&after.view.tree, id, false),
        Change::Removed(id) => (&before.view.tree, id, false),
        Change::Altered { after: id, .. } => (&after.view.tree, id, true),
    };
    // With the role, a progress bar that comes and goes does not excuse a dialog beside it.
    let role = tree[id].role;
    let hash = |id: NodeId, offset: usize| {
        FixedState::default().hash_one((&tree[id].handle, offset, role))
    };
    match tree.parent(id) {
        Some(parent) if !own => hash(parent, usize::MAX),
        Some(parent) if role == Role::Text => hash(parent, id - parent),
        _ => hash(id, 0),
    }
}

/// Whether only digits changed, in something that a person reads and does not edit.
fn is_tick(change: &Change, before: &Look, after: &Look) -> bool {
    let Change::Altered { before: old, after: new, what } = *change else { return false };
    let words = |tree: &Tree, id: NodeId| -> String {
        let parts = if is_one_line(tree, id) { tree.subtree(id) } else { id..id + 1 };
        let texts = parts.flat_map(|part| [Some(&tree[part].name), tree[part].value.as_ref()]);
        texts.flatten().flat_map(|text| text.chars()).filter(|c| c.is_alphabetic()).collect()
    };
    let role = after.view.tree[new].role;
    (role == Role::Slider || !(role.is_control() || role == Role::Scrollbar))
        && (Aspects::NAME | Aspects::VALUE).contains(what)
        && words(&before.view.tree, old) == words(&after.view.tree, new)
}

pub(super) fn is_typed_into(change: &Change, after: &Look) -> bool {
    let Change::Altered { after: id, .. } = *change else { return false };
    let element = &after.view.tree[id];
    element.role == Role::Textbox && element.is(States::FOCUSED)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Action,
    InDoubt,
    App,
}

#[derive(Clone, Default)]
pub(crate) struct Motion {
    last: Option<(Arc<Look>, Instant)>,
    seen_at_rest: bool,
    /// Changed once with no action, which may have been the late effect of one.
    suspects: HashSet<Spot>,
    ticking: HashSet<Spot>,
}

impl Motion {
    pub(crate) fn rest_at(&mut self, look: Arc<Look>) {
        self.note_drift(&look);
        self.last = Some((look, Instant::now()));
    }

    /// Learns from what has changed since the last call, with no action of ours.
    pub(super) fn note_drift(&mut self, now: &Look) {
        let Some((last, since)) = self.last.take() else { return };
        let changes = diff(last.reading(), now.reading()).changes;
        // Windows come and go with the scope of a read.
        let is_window = |change: &&Change| match **change {
            Change::Added(id) => now.view.tree.parent(id).is_none(),
            Change::Removed(id) => last.view.tree.parent(id).is_none(),
            Change::Altered { .. } => false,
        };
        let moved: HashSet<_> =
            changes.iter().filter(|c| !is_window(c)).map(|c| spot(c, &last, now)).collect();
        if since.elapsed() >= PERIOD {
            self.saw_period(&moved);
        }
        if self.suspects.len() > MOST_SPOTS {
            *self = Self::default();
        }
        self.suspects.extend(moved);
    }

    /// Learns from a whole period in which only `moved` changed.
    pub(super) fn saw_period(&mut self, moved: &HashSet<Spot>) {
        self.seen_at_rest = true;
        self.ticking.retain(|spot| moved.contains(spot));
        self.suspects.retain(|spot| moved.contains(spot));
    }

    pub(super) fn saw_again(&mut self, spot: Spot) {
        self.ticking.insert(spot);
    }

    /// A new window has not been seen at rest.
    pub(super) fn saw_new_window(&mut self) {
        self.seen_at_rest = false;
    }

    pub(super) fn cause(&self, change: &Change, before: &Look, after: &Look) -> Cause {
        let spot = spot(change, before, after);
        if self.ticking.contains(&spot) {
            Cause::App
        } else if self.suspects.contains(&spot)
            || (!self.seen_at_rest && is_tick(change, before, after))
        {
            Cause::InDoubt
        } else {
            Cause::Action
        }
    }
}
