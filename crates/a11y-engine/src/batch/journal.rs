//! What is kept over the steps of a run.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use a11y_core::Result;
use parking_lot::Mutex;

use crate::actions::plan::Aftermath;
use crate::report::change::ElementChange;
use crate::snapshot::changes::{CHANGES_BUDGET, describe_changes};
use crate::snapshot::model::Snapshot;
use crate::snapshot::read::refresh;
use crate::snapshot::reader::Reader;

/// Give one to an [`Executor`](crate::Executor) for all the steps of a run.
#[derive(Default)]
pub struct Batch {
    apps: Mutex<Vec<AppHistory>>,
    last_action: Mutex<Option<Aftermath>>,
    action_count: AtomicUsize,
}

/// An app before the run's first action on it, and after the last.
struct AppHistory {
    first: Snapshot,
    last: Option<Arc<Snapshot>>,
}

impl Batch {
    /// How many actions have been delivered to a window, and then observed.
    pub fn action_count(&self) -> usize {
        self.action_count.load(Ordering::Relaxed)
    }

    pub(crate) fn last_action(&self) -> Option<Aftermath> {
        self.last_action.lock().clone()
    }

    pub(crate) fn add_action(&self, before: Snapshot, aftermath: Option<Aftermath>) {
        let mut apps = self.apps.lock();
        let index =
            apps.iter().position(|app| app.first.app().id == before.app().id).unwrap_or(apps.len());
        if index == apps.len() {
            apps.push(AppHistory { first: before, last: None });
        }
        if let Some(aftermath) = aftermath {
            apps[index].last = Some(aftermath.snapshot.clone());
            *self.last_action.lock() = Some(aftermath);
            self.action_count.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// After an app has been quit, its end must not be blamed on the action before.
    pub(crate) fn forget_last_action(&self) {
        *self.last_action.lock() = None;
    }

    /// What differs from before the first action, in each app that was acted on.
    pub(crate) fn take_changes(&self, reader: &Reader, as_of: AsOf) -> Result<Vec<ElementChange>> {
        let reader = &reader.allowing(Duration::ZERO)?;
        let mut all = Vec::new();
        for AppHistory { first, last } in std::mem::take(&mut *self.apps.lock()) {
            let Some(last) = last else { continue };
            let mut last = match as_of {
                AsOf::LastAction => Arc::unwrap_or_clone(last),
                AsOf::Now => refresh(reader, &last)?,
            };
            let changes = first.diff_to(&last).changes;
            all.extend(describe_changes(reader, &first, &mut last, &changes, CHANGES_BUDGET)?);
        }
        Ok(all)
    }
}

/// Whether a check goes by the snapshot after the last action, or reads the app again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AsOf {
    LastAction,
    Now,
}
