//! Decides which native windows the settings deny.

use a11y_core::backend::{App, NativeId, NativeWindow};
use a11y_policy::Settings;
use foldhash::HashSet;

/// The names that an app gives itself. The first may be a translation.
pub(crate) fn own_names(app: &App) -> impl Iterator<Item = &str> {
    std::iter::once(&app.name).chain(&app.aliases).map(String::as_str)
}

/// The names that an app's windows give it. A dialog or a pop-up of one of them gives none, as another
/// program may be showing it for the app.
pub(crate) fn names_from_windows<'a>(own: &[&'a NativeWindow]) -> impl Iterator<Item = &'a str> {
    let is_outermost =
        |inner: &&&NativeWindow| !own.iter().any(|outer| Some(outer.id) == inner.owner);
    own.iter().filter(is_outermost).map(|native| &*native.app_name)
}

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
        let app_names = apps.iter().filter(|app| Some(app.pid) == native.pid).flat_map(own_names);
        let siblings: Vec<_> = of_same_app(native)
            .filter(|other| native.pid.is_some() || other.id == native.id)
            .collect();
        let mut names: Vec<_> =
            app_names.chain(names_from_windows(&siblings)).chain([&*native.app_name]).collect();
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
