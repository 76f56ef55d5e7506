//! File dialogs that a desktop portal shows for an app, in a process of its own. Browsers and sandboxed
//! apps use them wherever there is a portal.

use a11y_core::NodeId;
use a11y_core::backend::{App, Extra, NativeId};

use crate::Call;
use crate::look::{Breadth, Look};
use crate::scope::Scope;
use crate::windows::Survey;

/// A portal's window that may be there for an app.
#[derive(Clone)]
pub(crate) struct PortalWindow {
    portal: App,
    pub(crate) id: NativeId,
    /// Not every window system says whose dialog it is.
    pub(crate) is_owned: bool,
}

impl Call<'_> {
    pub(crate) fn portal_windows(&self, app: &App, survey: &Survey) -> Vec<PortalWindow> {
        let is_own = |id| survey.natives_of(app).any(|native| native.id == id);
        let is_portal = |other: &&App| {
            other.id != app.id && self.settings().has_only_file_dialogs(&[&other.name])
        };
        let windows = |portal: &App| -> Vec<_> {
            let natives = survey
                .natives_of(portal)
                .filter(|native| !native.popup && native.owner.is_none_or(is_own));
            natives
                .map(|native| PortalWindow {
                    portal: portal.clone(),
                    id: native.id,
                    is_owned: native.owner.is_some(),
                })
                .collect()
        };
        survey.apps.iter().filter(is_portal).flat_map(windows).collect()
    }

    /// The window, if it is a file dialog and can be read by now.
    pub(crate) fn portal_dialog(&self, window: &PortalWindow) -> Option<(Look, NodeId)> {
        let (scope, survey) = (Scope::whole(&window.portal), self.survey().ok()?);
        let mut look = self.look(&scope, &survey, Breadth::Scope, &Extra::default()).ok()?;
        let is_it = |&root: &NodeId| {
            look.window_of(root).native.as_ref().is_some_and(|native| native.id == window.id)
        };
        let dialog =
            look.view.tree.roots().find(is_it).filter(|&root| look.is_file_dialog(root))?;
        look.view.scope = vec![dialog];
        Some((look, dialog))
    }
}
