//! Keeps the pointer off a list that is about to rearrange itself.
//!
//! File managers show a new or renamed item at once, and slide it to its sorted place a moment
//! later. A press that is aimed in between lands on its neighbour.

use std::time::{Duration, Instant};

use a11y_core::Result;
use a11y_core::diff::{Aspects, Change};

use crate::input::operation::Operation;
use crate::policy::rules::PolicyScope;
use crate::snapshot::read::Snapshot;

/// Dolphin sorts after 100 ms, and its items then slide for 200 ms.
const SORTING: Duration = Duration::from_millis(500);

impl Operation<'_> {
    pub(crate) fn note_unsorted_items(&self, after: &Snapshot, changes: &[Change]) {
        let is_new_item = |change: &Change| match *change {
            Change::Added(id) => after.view.tree[id].role.is_item(),
            Change::Altered { after: id, what, .. } => {
                what.contains(Aspects::NAME) && after.view.tree[id].role.is_item()
            }
            Change::Removed(_) => false,
        };
        // Scrolling only shows items that were there already.
        if self.stakes != PolicyScope::Looking && changes.iter().any(is_new_item) {
            let mut memory = self.call.engine.memory.lock();
            memory.of(after.scope.app.id).unsorted_since = Some(Instant::now());
        }
    }

    /// If the target is in an item that may be about to move, waits and finds it again.
    pub(crate) fn wait_out_sorting(&mut self) -> Result<()> {
        let tree = &self.snapshot.view.tree;
        if !tree.ancestors(self.target).any(|id| tree[id].role.is_item()) {
            return Ok(());
        }
        let since =
            self.call.engine.memory.lock().of(self.snapshot.scope.app.id).unsorted_since.take();
        let Some(since) = since else { return Ok(()) };
        self.call.deadline.sleep(SORTING.saturating_sub(since.elapsed()));
        self.start_afresh()
    }
}
