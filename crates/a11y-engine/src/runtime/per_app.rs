//! State that is kept for each running app.

use a11y_core::AppId;
use foldhash::HashMap;
use parking_lot::Mutex;

pub(crate) struct PerApp<T>(Mutex<HashMap<AppId, T>>);

impl<T> Default for PerApp<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Default> PerApp<T> {
    /// Runs `work` under a lock that all apps share, so it must not wait for any app.
    pub(crate) fn with<R>(&self, app: AppId, work: impl FnOnce(&mut T) -> R) -> R {
        work(self.0.lock().entry(app).or_default())
    }

    pub(crate) fn retain(&self, running: &[AppId]) {
        self.0.lock().retain(|app, _| running.contains(app));
    }
}
