//! The little that is kept about an app between calls. None of it answers a read.

use std::sync::Arc;
use std::time::Instant;

use a11y_core::backend::{App, NativeId};
use a11y_core::{AppId, Handle};
use foldhash::{HashMap, HashSet};

use crate::Call;
use crate::input::operation::{BackgroundChanges, MovingLists, PendingPaste};
use crate::secrets::store::PasswordFields;
use crate::snapshot::read::Snapshot;
use crate::snapshot::redrawn::tables::RedrawnCells;

#[derive(Default)]
pub(crate) struct Memory(HashMap<AppId, AppMemory>);

#[derive(Default)]
pub(crate) struct AppMemory {
    pub(crate) had_tree: HashSet<NativeId>,
    /// The unbuilt element that a read last waited for, so that it is waited for once.
    pub(crate) waited_for: Option<Handle>,
    pub(crate) motion: BackgroundChanges,
    pub(crate) moving_lists: MovingLists,
    pub(crate) redrawn_cells: RedrawnCells,
    pub(crate) password_fields: PasswordFields,
    /// A paste that the app has asked a question about.
    pub(crate) pending_paste: Option<PendingPaste>,
    /// Whether a text had the focus when last anything but a menu did.
    pub(crate) is_in_text: Option<bool>,
    /// The field that was last written to, unless the focus was then taken out of it.
    pub(crate) uncommitted: Option<Handle>,
    /// When an action last added or renamed an item, which the app may not yet have sorted.
    pub(crate) unsorted_since: Option<Instant>,
}

impl Memory {
    pub(crate) fn of(&mut self, app: AppId) -> &mut AppMemory {
        self.0.entry(app).or_default()
    }

    pub(crate) fn keep_only(&mut self, running: &[App]) {
        self.0.retain(|id, _| running.iter().any(|app| app.id == *id));
    }
}

impl Call<'_> {
    /// Keeps what the caller was last shown, to tell later what has changed since.
    pub(crate) fn remember(&self, snapshot: Snapshot) -> Arc<Snapshot> {
        let snapshot = Arc::new(snapshot);
        self.engine.memory.lock().of(snapshot.scope.app.id).motion.rest_at(snapshot.clone());
        *self.caller.last_seen.lock() = Some(snapshot.clone());
        snapshot
    }
}
