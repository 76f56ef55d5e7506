//! Lists what is running, and joins what apps say of their windows with what the window system says.

use std::cmp::Reverse;

use a11y_core::backend::{App, NativeId, NativeWindow};
use a11y_core::{AppId, Code, Element, Error, Result, Role, States};
use a11y_policy::Settings;
use foldhash::HashSet;

use crate::report::label::AppLabel;
use crate::runtime::call::Call;
use crate::screen::denied::{denied_natives, names_from_windows, own_names};
use crate::screen::placement::fit_window;
use crate::snapshot::errors::name_app_in;
use crate::snapshot::reader::Reader;
use crate::snapshot::window::{ForeignHost, ForeignWindow, Window};

/// This bit is set in the ids that the engine gives to apps with no tree. Back ends count up from 1.
const NO_TREE: u64 = 1 << 63;

pub(crate) fn app_has_tree(app: AppId) -> bool {
    app.0 & NO_TREE == 0
}

/// The running apps and the native windows. It is read without waiting for any app.
pub(crate) struct DesktopState {
    pub(crate) apps: Vec<App>,
    /// Elements can be read and used even if the window system cannot be reached.
    pub(crate) natives: Result<Vec<NativeWindow>>,
    denied: HashSet<NativeId>,
}

impl DesktopState {
    /// Every read of an app starts here, so `a11y stop` is checked here.
    pub(crate) fn read(reader: &Reader) -> Result<Self> {
        let call = &reader.call;
        call.require_enabled()?;
        // The native windows come first, so that one that opens meanwhile does not seem to have no tree.
        let natives = call.native_windows();
        let mut apps = call.accessibility().apps(&call.deadline)?;
        for native in natives.iter().flatten().filter(|native| !native.popup) {
            let pid = native.pid.unwrap_or(0);
            match apps.iter_mut().find(|app| app.pid == pid) {
                Some(app) if app.name.is_empty() => app.name.clone_from(&native.app_name),
                Some(_) => {}
                None => apps.push(App {
                    id: AppId(NO_TREE | u64::from(pid)),
                    name: native.app_name.clone(),
                    aliases: Vec::new(),
                    pid,
                    toolkit: String::new(),
                    shell: None,
                }),
            }
        }
        let running: Vec<_> = apps.iter().map(|app| app.id).collect();
        reader.cache.apps.retain(&running);
        *reader.cache.running.lock() = running;
        let denied = denied_natives(call.settings(), &apps, natives.as_deref().unwrap_or_default());
        Ok(Self { apps, natives, denied })
    }

    pub(crate) fn is_denied(&self, native: &NativeWindow) -> bool {
        self.denied.contains(&native.id)
    }

    pub(crate) fn all_natives(&self) -> impl Iterator<Item = &NativeWindow> {
        self.natives.iter().flatten()
    }

    pub(crate) fn natives_of<'a>(
        &'a self,
        app: &App,
    ) -> impl Iterator<Item = &'a NativeWindow> + use<'a> {
        let pid = app.shell.is_none().then_some(app.pid);
        self.all_natives().filter(move |native| Some(native.pid.unwrap_or(0)) == pid)
    }

    pub(crate) fn is_running(&self, app: &App) -> bool {
        app.shell.is_some() || self.apps.iter().any(|running| running.id == app.id)
    }
}

/// The windows of `app`, with the topmost modal dialog first. Every read of an app's content goes
/// through here, so denied apps and windows are filtered here.
pub(crate) fn list_windows(
    reader: &Reader,
    app: &App,
    desktop: &DesktopState,
) -> Result<Vec<Window>> {
    let call = &reader.call;
    let mut natives: Vec<_> = desktop.natives_of(app).collect();
    let names: Vec<_> = own_names(app).chain(names_from_windows(&natives)).collect();
    if call.settings().denies_app(&names) {
        return Err(Error::new(Code::Denied, format!("the settings deny {}", AppLabel::of(app))));
    }
    let mut elements = Vec::new();
    if app_has_tree(app.id) {
        elements = call
            .accessibility()
            .windows(app.id, &call.deadline)
            .map_err(|error| name_app_in(error, app))?;
    }
    // A panel's plug-ins are other processes, and so are their menus.
    if natives.iter().any(|native| native.shell.is_some()) {
        natives.extend(
            desktop.all_natives().filter(|native| native.popup && native.pid != Some(app.pid)),
        );
    }
    let mut windows = pair_with_natives(elements, &natives);
    // Browsers keep spare pop-ups that claim to be showing.
    if !natives.is_empty() && call.backends.windows.tracks_popups() {
        windows.retain(|window| window.native.is_some() || !window.element.name.is_empty());
    }
    reader.cache.apps.with(app.id, |cache| {
        // The system may list a window for a moment after its app has closed it.
        let had_tree = &mut cache.had_tree;
        had_tree.retain(|id| natives.iter().any(|native| native.id == *id));
        had_tree.extend(windows.iter().filter_map(Window::native_id));
        if windows.iter().all(|window| window.native.is_some() || window.is_popup()) {
            let undescribed =
                natives.iter().filter(|native| !native.popup && !had_tree.contains(&native.id));
            windows.extend(undescribed.map(|native| Window::without_tree(app.id, native)));
        }
    });
    link_owners(&mut windows);
    hide_denied(call.settings(), &mut windows, desktop);
    windows.sort_by_key(|window| {
        Reverse(
            window.element.is(States::MODAL).then_some((window.owners.len(), window.has_focus())),
        )
    });
    Ok(windows)
}

fn hide_denied(settings: &Settings, windows: &mut [Window], desktop: &DesktopState) {
    let mut natives = windows.iter().filter_map(|window| window.native.as_ref());
    let is_focus_denied = natives.any(|native| native.focused && desktop.is_denied(native));
    let is_denied = |window: &&Window| {
        let title = &window.element.name;
        settings.denies_title(title)
            || match &window.native {
                Some(native) => desktop.is_denied(native),
                None if window.is_popup() => is_focus_denied,
                None => window.is_main() && !settings.allows_title(title),
            }
    };
    let denied: Vec<_> =
        windows.iter().filter(is_denied).map(|window| window.element.handle.clone()).collect();
    for window in windows {
        if denied
            .iter()
            .any(|handle| *handle == window.element.handle || window.owners.contains(handle))
        {
            window.deny();
        }
    }
}

/// Matches each window to its native one, by the strongest evidence that fits only one pair.
fn pair_with_natives(elements: Vec<Element>, natives: &[&NativeWindow]) -> Vec<Window> {
    type Test = fn(&Element, &NativeWindow) -> bool;
    let title: Test = |own, native| own.name == native.title && !own.name.is_empty();
    let size: Test = |own, native| fit_window(own, native).is_some();
    let origin: Test = |own, native| {
        own.origin.is_some_and(|at| (at.x, at.y) == (native.client.x, native.client.y))
    };
    let focus: Test = |own, native| own.is(States::FOCUSED) && native.focused;
    let rounds: [&[Test]; 6] =
        [&[size, origin], &[title, focus], &[title, size], &[title], &[size, focus], &[size]];
    let mut free = natives.to_vec();
    let mut windows: Vec<_> = elements
        .into_iter()
        .map(|element| Window { element, native: None, owners: Vec::new() })
        .collect();
    for tests in rounds {
        let fits = |window: &Window, native: &NativeWindow| {
            window.native.is_none() && tests.iter().all(|test| test(&window.element, native))
        };
        for index in 0..windows.len() {
            let mut fitting = (0..free.len()).filter(|&native| fits(&windows[index], free[native]));
            if let (Some(only), None) = (fitting.next(), fitting.next())
                && windows.iter().filter(|window| fits(window, free[only])).count() == 1
            {
                windows[index].native = Some(free.remove(only).clone());
            }
        }
    }
    windows
}

/// Fills in each window's owners, and takes its title and modality from the window system.
fn link_owners(windows: &mut [Window]) {
    for index in 0..windows.len() {
        let owner = |&inner: &usize| {
            let id = windows[inner].native.as_ref()?.owner?;
            windows.iter().position(|window| window.native_id() == Some(id))
        };
        let owners = std::iter::successors(owner(&index), owner).take(windows.len());
        let owners = owners.map(|outer| windows[outer].element.handle.clone()).collect();
        let window = &mut windows[index];
        window.owners = owners;
        window.element.states -= States::FOCUSED;
        if let Some(native) = &window.native {
            if !native.popup && window.element.name.is_empty() {
                window.element.name.clone_from(&native.title);
            }
            if native.modal {
                window.element.states |= States::MODAL;
            }
        }
        if window.element.is(States::MODAL) || !(window.owners.is_empty() || window.is_popup()) {
            window.element.role = Role::Dialog;
        }
    }
}

/// The windows that `app`'s helpers, or a file dialog service, may be showing for it.
pub(crate) fn foreign_windows(
    call: &Call,
    app: &App,
    helpers: &[u32],
    desktop: &DesktopState,
) -> Vec<ForeignWindow> {
    let services = call.accessibility().file_dialogs().hosts;
    let is_own = |id| desktop.natives_of(app).any(|native| native.id == id);
    let mut found = Vec::new();
    for other in desktop.apps.iter().filter(|other| other.id != app.id) {
        let name = other.name.to_lowercase();
        let is_service = services.iter().any(|prefix| name.starts_with(prefix))
            || call.settings().has_only_file_dialogs(&[&other.name]);
        let host = if is_service {
            ForeignHost::DialogService
        } else if helpers.contains(&other.pid) {
            ForeignHost::Helper
        } else {
            continue;
        };
        let is_helper = host == ForeignHost::Helper;
        for native in
            desktop.natives_of(other).filter(|native| !native.popup && !desktop.is_denied(native))
        {
            if is_helper || native.owner.is_none_or(is_own) {
                found.push(ForeignWindow {
                    app: other.clone(),
                    host,
                    id: native.id,
                    is_owned: is_helper || native.owner.is_some(),
                });
            }
        }
    }
    found
}
