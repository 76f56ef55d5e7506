//! Decides which native windows the settings deny.

use a11y_core::backend::{App, NativeId, NativeWindow};
use a11y_policy::Settings;
use foldhash::HashSet;

/// The windows that must not be read, seen or used. A dialog is denied with its owner, and a pop-up with
/// the window of its app that has the focus.
pub(crate) fn denied_natives(
    settings: &Settings,
    apps: &[App],
    natives: &[NativeWindow],
) -> HashSet<NativeId> {
    let of_same_app = |native: &NativeWindow| {
        let pid = native.pid;
        natives.iter().filter(move |other| other.pid == pid)
    };
    let is_app_denied = |native: &NativeWindow| {
        let app_names = apps.iter().filter(|app| Some(app.pid) == native.pid).map(|app| &*app.name);
        let siblings =
            of_same_app(native).filter(|other| native.pid.is_some() || other.id == native.id);
        let mut names: Vec<_> = app_names.chain(siblings.map(|other| &*other.app_name)).collect();
        names.dedup();
        settings.denies_app(&names)
    };
    let is_title_denied = |native: &NativeWindow| {
        let owner =
            |inner: &&NativeWindow| natives.iter().find(|outer| Some(outer.id) == inner.owner);
        let with_owners = std::iter::successors(Some(native), owner).take(natives.len());
        let mut titles = with_owners.map(|window| &window.title);
        titles.clone().any(|title| settings.denies_title(title))
            || !titles.any(|title| settings.allows_title(title))
    };
    let is_denied = |native: &&NativeWindow| {
        let hosts = || of_same_app(native).filter(|other| !other.popup);
        is_app_denied(native)
            || match (native.popup, hosts().find(|host| host.focused)) {
                (false, _) => is_title_denied(native),
                (true, Some(host)) => is_title_denied(host),
                (true, None) => hosts().any(is_title_denied),
            }
    };
    natives.iter().filter(is_denied).map(|native| native.id).collect()
}
