//! [`Engine`] owns the back ends of one desktop, and all the state that its callers share.

use std::fs::File;
use std::io;
use std::sync::Arc;

use a11y_core::Result;
use a11y_core::backend::Backends;

use crate::actions::launches::Launches;
use crate::capture::video::VideoSlot;
use crate::command::ids::SubscriptionId;
use crate::events::subscriptions::Subscriptions;
use crate::input::state::InputState;
use crate::policy::audit::AuditLog;
use crate::render::events::{Polled, render_poll};
use crate::report::action::ActionReport;
use crate::runtime::per_app::PerApp;
use crate::secrets::mask::Mask;
use crate::secrets::store::{KnownSecrets, SecretStore};
use crate::snapshot::cache::DesktopCache;
use crate::verify::background::BackgroundChanges;

/// Commands may run on it at the same time.
pub struct Engine {
    pub(crate) backends: Arc<Backends>,
    pub(crate) cache: Arc<DesktopCache>,
    pub(crate) input: InputState,
    pub(crate) background: PerApp<BackgroundChanges>,
    pub(crate) subscriptions: Subscriptions,
    pub(crate) video: VideoSlot,
    pub(crate) launches: Launches,
    pub(crate) audit_log: Arc<AuditLog>,
}

/// What the engines of one server have in common. A password that one has typed is masked by all, and no
/// line of the audit log is lost with the engine that could not write it.
#[derive(Default)]
pub struct EngineGroup {
    secrets: Arc<parking_lot::Mutex<KnownSecrets>>,
    audit_log: Arc<AuditLog>,
}

impl Engine {
    pub fn new(backends: Backends) -> Self {
        Self::in_group(backends, &EngineGroup::default())
    }

    pub fn in_group(backends: Backends, group: &EngineGroup) -> Self {
        let secrets = SecretStore::with_known(group.secrets.clone());
        let (backends, cache) =
            (Arc::new(backends), Arc::new(DesktopCache { secrets, ..DesktopCache::default() }));
        Self {
            subscriptions: Subscriptions::new(backends.clone(), cache.clone()),
            backends,
            cache,
            input: InputState::default(),
            background: PerApp::default(),
            video: VideoSlot::default(),
            launches: Launches::default(),
            audit_log: group.audit_log.clone(),
        }
    }

    /// Makes the engine allocate refs, frames and ids from a shared counter file, so that it never
    /// issues one that another process has issued.
    pub fn with_ref_counter(self, counter_file: io::Result<File>) -> Self {
        self.cache.ids.use_ref_counter(counter_file);
        self
    }

    /// Returns the unused numbers to the counter file, so that refs stay short.
    pub fn release_unused_ids(&self) {
        self.cache.ids.release_unused();
    }

    /// It must be applied to whatever leaves this process.
    pub fn mask(&self) -> Arc<Mask> {
        self.cache.secrets.mask()
    }

    /// From now on, `label` stands for `value` in all output.
    pub fn declare_secret(&self, value: &str, label: &str) {
        self.cache.secrets.add(value, label, None);
    }

    /// Every secret, oldest first.
    pub fn secret_values(&self) -> Vec<String> {
        self.cache.secrets.values()
    }

    /// Whether a video or a subscription would end with it.
    pub fn is_busy(&self) -> bool {
        self.video_has_ended() == Some(false) || !self.subscription_ids().is_empty()
    }

    /// None if there is no video to stop, and true if it has ended by itself.
    pub fn video_has_ended(&self) -> Option<bool> {
        self.video.has_ended()
    }

    /// For a process that is shutting down.
    pub fn stop_video(&self) -> Result<ActionReport> {
        self.video.stop()
    }

    pub fn subscription_ids(&self) -> Vec<SubscriptionId> {
        self.subscriptions.ids()
    }

    /// Has `callback` called whenever a subscription has something new. Only the first callback is kept.
    pub fn on_events(&self, callback: impl Fn() + Send + Sync + 'static) {
        self.subscriptions.set_callback(callback);
    }

    /// The events after number `seen`, or else those that have not been polled. They stay for the next poll.
    pub fn peek_events(&self, id: SubscriptionId, seen: Option<u64>) -> Option<Polled> {
        self.subscriptions.peek(id, seen).map(render_poll)
    }

    /// Drops expired frames, and what is kept for apps that have exited.
    pub(crate) fn collect_garbage(&self) {
        self.cache.frames.lock().remove_expired(self.backends.clock.now());
        let running = self.cache.running.lock().clone();
        self.input.apps.retain(&running);
        self.background.retain(&running);
    }
}
