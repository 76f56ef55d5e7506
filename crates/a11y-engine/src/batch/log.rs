//! What is kept over the steps of a run: their changes, to be told once, and what they opened.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use a11y_core::backend::NativeId;
use a11y_core::diff::diff;
use a11y_core::{Handle, NodeId, Result, Role, States};
use parking_lot::Mutex;

use crate::Call;
use crate::query::scope::Scope;
use crate::snapshot::changes::BUDGET;
use crate::snapshot::read::Snapshot;

#[derive(Default)]
pub struct Journal {
    /// For each app that was acted on, how it was before the first action and when last seen.
    apps: Mutex<Vec<(Snapshot, Option<Arc<Snapshot>>)>>,
    /// Each with the windows that were there before, which are not the run's.
    pub(crate) opened: Mutex<Vec<(Scope, Vec<NativeId>)>>,
    pub(crate) last_action: Mutex<Option<LastAction>>,
    has_acted: AtomicBool,
}

#[derive(Clone)]
pub(crate) struct LastAction {
    pub(crate) after: Arc<Snapshot>,
    /// The dialogs that were there before it, and those that its `expect` matched in.
    pub(crate) known_dialogs: Vec<Handle>,
}

pub(crate) fn dialogs(snapshot: &Snapshot) -> impl Iterator<Item = NodeId> {
    let tree = &snapshot.view.tree;
    tree.ids().filter(|&id| match tree[id].role {
        Role::Dialog => true,
        Role::Window => tree[id].is(States::MODAL) && !snapshot.window_of(id).is_popup(),
        _ => false,
    })
}

impl Journal {
    pub(crate) fn note_opened(&self, scope: &Scope, others: Vec<NativeId>) {
        self.opened.lock().push((scope.clone(), others));
    }

    /// Whether there has been an action on a window since this was last asked.
    pub fn take_acted(&self) -> bool {
        self.has_acted.swap(false, Ordering::Relaxed)
    }

    pub(crate) fn note_start(&self, snapshot: &Snapshot) {
        let mut apps = self.apps.lock();
        if !apps.iter().any(|(first, _)| first.scope.app.id == snapshot.scope.app.id) {
            apps.push((snapshot.clone(), None));
        }
    }

    /// `expected` is the match of `expect` in `look`.
    pub(crate) fn note_action(
        &self,
        before: &Snapshot,
        snapshot: &Arc<Snapshot>,
        expected: Option<NodeId>,
    ) {
        let tree = &snapshot.view.tree;
        let earlier = dialogs(before).map(|id| before.view.tree[id].handle.clone());
        let meant = expected
            .into_iter()
            .flat_map(|id| tree.ancestors(id))
            .map(|id| tree[id].handle.clone());
        self.has_acted.store(true, Ordering::Relaxed);
        let known_dialogs = earlier.chain(meant).collect();
        *self.last_action.lock() = Some(LastAction { after: snapshot.clone(), known_dialogs });
        let mut apps = self.apps.lock();
        if let Some((_, last)) =
            apps.iter_mut().find(|(first, _)| first.scope.app.id == snapshot.scope.app.id)
        {
            *last = Some(snapshot.clone());
        }
    }
}

impl<'a> Call<'a> {
    /// This call, with its actions noted in `journal`.
    pub fn keeping(&self, journal: &'a Journal) -> Self {
        Self { journal: Some(journal), ..self.clone() }
    }

    /// What differs now from before the first action. `read_again` is for when time has passed since
    /// the last one.
    pub fn changes_in(&self, journal: &Journal, read_again: bool) -> Result<Vec<String>> {
        let call = self.allowing(std::time::Duration::ZERO)?;
        let mut lines = Vec::new();
        for (first, last) in std::mem::take(&mut *journal.apps.lock()) {
            let Some(last) = last else { continue };
            let mut last =
                if read_again { call.refresh(&last)? } else { Arc::unwrap_or_clone(last) };
            let changes = diff(first.diff_input(), last.diff_input()).changes;
            lines.extend(call.change_lines(&first, &mut last, &changes, BUDGET)?);
        }
        Ok(lines)
    }
}
