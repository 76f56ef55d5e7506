//! What reading keeps between commands. None of it answers a read.

use std::sync::Arc;

use a11y_core::backend::NativeId;
use a11y_core::{AppId, Handle, Labelling};
use foldhash::HashSet;
use parking_lot::Mutex;

use crate::command::ids::Ref;
use crate::runtime::ids::IdAllocator;
use crate::runtime::per_app::PerApp;
use crate::runtime::processes::KnownProcesses;
use crate::screen::frames::FrameStore;
use crate::secrets::store::SecretStore;
use crate::snapshot::model::Snapshot;
use crate::snapshot::password_fields::PasswordFields;
use crate::snapshot::redrawn::tables::CachedTables;
use crate::snapshot::refs::RefTable;
use crate::snapshot::shown::Shown;
use crate::snapshot::window::Scope;

/// It is shared by all of an engine's callers and subscriptions.
pub(crate) struct DesktopCache {
    pub(crate) ids: Arc<IdAllocator>,
    pub(crate) refs: Mutex<RefTable>,
    pub(crate) frames: Mutex<FrameStore>,
    pub(crate) secrets: SecretStore,
    pub(crate) apps: PerApp<AppCache>,
    /// The apps that were running at the last survey.
    pub(crate) running: Mutex<Vec<AppId>>,
}

impl Default for DesktopCache {
    fn default() -> Self {
        let ids = Arc::<IdAllocator>::default();
        Self {
            refs: Mutex::new(RefTable::new(ids.clone())),
            ids,
            frames: Mutex::default(),
            secrets: SecretStore::default(),
            apps: PerApp::default(),
            running: Mutex::default(),
        }
    }
}

#[derive(Default)]
pub(crate) struct AppCache {
    /// The native windows that the app has described at some time.
    pub(crate) had_tree: HashSet<NativeId>,
    /// The unbuilt element that a read last waited for, so that it is waited for only once.
    pub(crate) awaited: Option<Handle>,
    /// It has its own lock, which is held while pictures are taken.
    pub(crate) tables: Arc<Mutex<CachedTables>>,
    pub(crate) password_fields: PasswordFields,
    /// The labels of the fields in the last snapshot, for a read that does not look at fields.
    pub(crate) labelling: Labelling,
    /// Whether a text had the focus when anything but a menu last had it.
    pub(crate) is_editing_text: bool,
}

/// What is kept for one caller.
#[derive(Default)]
pub(crate) struct CallerMemory {
    /// What a command that names no window means.
    pub(crate) last_used: Mutex<Option<Scope>>,
    /// The baseline for `tree` with `changes`.
    pub(crate) last_tree: Mutex<Option<Arc<Snapshot>>>,
    /// The last snapshot that a read or an action told it of.
    pub(crate) last_seen: Mutex<Option<Arc<Snapshot>>>,
    pub(crate) last_frame: Mutex<Option<u64>>,
    pub(crate) shown: Mutex<Shown>,
    pub(crate) processes: Mutex<KnownProcesses>,
}

/// What is kept for one request, which is one command or all the steps of a run.
#[derive(Default)]
pub(crate) struct RequestMemory {
    /// The refs that the caller gave. A reply's line for one of them does not show what surrounds it.
    pub(crate) given_refs: Mutex<HashSet<Ref>>,
    pub(crate) opened: Mutex<Vec<OpenedApp>>,
}

#[derive(Clone)]
pub(crate) struct OpenedApp {
    pub(crate) scope: Scope,
    /// The windows that were open before, which are the person's.
    pub(crate) earlier_windows: Vec<NativeId>,
}
