//! Windows that another process shows for an app: the file dialogs of a desktop portal, which browsers
//! and sandboxed apps use wherever there is one, and the windows of the app's own helper processes.

use a11y_core::NodeId;
use a11y_core::backend::{App, FetchOptions, NativeId};

use crate::Call;
use crate::query::scope::Scope;
use crate::snapshot::read::{Breadth, Snapshot};
use crate::snapshot::windows::DesktopState;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Host {
    Portal,
    Helper,
}

/// Another process's window that may be there for an app.
#[derive(Clone)]
pub(crate) struct ForeignWindow {
    app: App,
    pub(crate) host: Host,
    pub(crate) id: NativeId,
    /// Not every window system says whose dialog it is.
    pub(crate) is_owned: bool,
}

impl ForeignWindow {
    pub(crate) fn pid(&self) -> u32 {
        self.app.pid
    }
}

impl Call<'_> {
    pub(crate) fn foreign_windows(
        &self,
        app: &App,
        helpers: &[u32],
        survey: &DesktopState,
    ) -> Vec<ForeignWindow> {
        let is_own = |id| survey.natives_of(app).any(|native| native.id == id);
        let mut found = Vec::new();
        for other in survey.apps.iter().filter(|other| other.id != app.id) {
            let host = match () {
                () if self.settings().has_only_file_dialogs(&[&other.name]) => Host::Portal,
                () if helpers.contains(&other.pid) => Host::Helper,
                () => continue,
            };
            for native in
                survey.natives_of(other).filter(|native| !native.popup && !survey.is_denied(native))
            {
                if host == Host::Helper || native.owner.is_none_or(is_own) {
                    let is_owned = host == Host::Helper || native.owner.is_some();
                    found.push(ForeignWindow { app: other.clone(), host, id: native.id, is_owned });
                }
            }
        }
        found
    }

    /// The window, if it can be read by now. A portal's must be a file dialog.
    pub(crate) fn read_foreign(&self, window: &ForeignWindow) -> Option<(Snapshot, NodeId)> {
        let (scope, survey) = (Scope::whole(&window.app), self.survey().ok()?);
        let mut snapshot =
            self.snapshot(&scope, &survey, Breadth::Scope, &FetchOptions::default()).ok()?;
        let is_it = |&root: &NodeId| {
            snapshot.window_of(root).native.as_ref().is_some_and(|native| native.id == window.id)
        };
        let root = snapshot.view.tree.roots().find(is_it)?;
        snapshot.view.scope = vec![root];
        (window.host == Host::Helper || snapshot.is_file_dialog(root)).then_some((snapshot, root))
    }
}
