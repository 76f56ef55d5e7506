//! Which apps and windows are denied.

use a11y_core::backend::{App, NativeId, NativeWindow};
use a11y_core::{Branch, Code, Error, Result, Role, States, Unread};
use a11y_policy::Settings;
use foldhash::HashSet;

use crate::Call;
use crate::snapshot::read::Snapshot;
use crate::snapshot::windows::{DesktopState, Window, app_label};

/// The windows that must not be read, seen or used. A dialog goes with its owner, and a pop-up with
/// the window that has the focus.
pub(crate) fn denied_natives(
    settings: &Settings,
    apps: &[App],
    natives: &[NativeWindow],
) -> HashSet<NativeId> {
    let of_app = |native: &NativeWindow| {
        natives.iter().filter({
            let pid = native.pid;
            move |other| other.pid == pid
        })
    };
    let is_app_denied = |native: &NativeWindow| {
        let own = apps.iter().filter(|app| Some(app.pid) == native.pid).map(|app| &*app.name);
        let mut names: Vec<_> = own
            .chain(
                of_app(native)
                    .filter(|other| native.pid.is_some() || other.id == native.id)
                    .map(|other| &*other.app_name),
            )
            .collect();
        names.dedup();
        settings.denies_app(&names)
    };
    let is_title_denied = |native: &NativeWindow| {
        let owner =
            |inner: &&NativeWindow| natives.iter().find(|outer| Some(outer.id) == inner.owner);
        let titles = || {
            std::iter::successors(Some(native), owner)
                .take(natives.len())
                .map(|window| &window.title)
        };
        titles().any(|title| settings.denies_title(title))
            || !titles().any(|title| settings.allows_title(title))
    };
    let is_denied = |native: &&NativeWindow| {
        let hosts = || of_app(native).filter(|other| !other.popup);
        is_app_denied(native)
            || match (native.popup, hosts().find(|host| host.focused)) {
                (false, _) => is_title_denied(native),
                (true, Some(host)) => is_title_denied(host),
                (true, None) => hosts().any(is_title_denied),
            }
    };
    natives.iter().filter(is_denied).map(|native| native.id).collect()
}

pub(crate) fn denied_window(app: &App) -> Error {
    Error::new(Code::Denied, format!("the settings deny that window of {}", app_label(app)))
}

/// All that an app goes by.
fn names<'a>(app: &'a App, survey: &'a DesktopState) -> Vec<&'a str> {
    std::iter::once(&*app.name)
        .chain(survey.natives_of(app).map(|native| &*native.app_name))
        .collect()
}

impl Call<'_> {
    pub(crate) fn require_app_allowed(&self, app: &App, survey: &DesktopState) -> Result<()> {
        if self.settings().denies_app(&names(app, survey)) {
            return Err(Error::new(Code::Denied, format!("the settings deny {}", app_label(app))));
        }
        Ok(())
    }

    /// Leaves of each denied window only that it is there.
    pub(crate) fn veil(&self, windows: &mut [Window], survey: &DesktopState) {
        let is_denied = |window: &Window| {
            let title = &window.element.name;
            self.settings().denies_title(title)
                || window.native.as_ref().map_or_else(
                    || match window.is_popup() {
                        true => windows
                            .iter()
                            .filter_map(|host| host.native.as_ref())
                            .any(|host| host.focused && survey.is_denied(host)),
                        false => window.is_main() && !self.settings().allows_title(title),
                    },
                    |native| survey.is_denied(native),
                )
        };
        let denied: Vec<_> = windows
            .iter()
            .filter(|window| is_denied(window))
            .map(|window| window.element.handle.clone())
            .collect();
        for window in windows.iter_mut().filter(|window| {
            denied.iter().any(|own| *own == window.element.handle || window.owners.contains(own))
        }) {
            window.deny();
        }
    }
}

impl Window {
    pub(crate) fn deny(&mut self) {
        self.element.unread = Some(Unread::Denied);
        self.element.name.clear();
        self.element.description.clear();
    }
}

/// A window's title follows its tab only a moment later, and what is hidden includes the other tabs.
pub(crate) fn shows_denied_tab(settings: &Settings, window: &Branch, with_hidden: bool) -> bool {
    window
        .find(&|tab| {
            tab.role == Role::Tab
                && (with_hidden || tab.is(States::SELECTED))
                && settings.denies_title(&tab.name)
        })
        .is_some()
}

impl Snapshot {
    /// Fails if all that was meant is denied.
    pub(crate) fn require_allowed(&self) -> Result<()> {
        let windows = || self.view.scope.iter().map(|&root| self.window_of(root));
        let is_named = |window: &Window| {
            self.scope.window.as_ref().is_none_or(|named| *named == window.element.handle)
        };
        let mut meant = windows().filter(|window| is_named(window)).peekable();
        if meant.peek().is_some() && meant.all(Window::is_denied) {
            Err(denied_window(&self.scope.app))
        } else {
            Ok(())
        }
    }

    pub(crate) fn app_names(&self) -> Vec<&str> {
        let natives =
            self.view.tree.roots().filter_map(|root| self.window_of(root).native.as_ref());
        std::iter::once(&*self.scope.app.name)
            .chain(natives.map(|native| &*native.app_name))
            .collect()
    }
}
