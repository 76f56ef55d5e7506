//! Joins what apps say of their windows with what the window system says.

use std::cmp::Reverse;

use a11y_core::backend::{App, NativeId, NativeWindow};
use a11y_core::text::word;
use a11y_core::{AppId, Code, Element, Error, Fields, Handle, Rect, Result, Role, States, Unread};
use foldhash::HashSet;

use crate::Call;
use crate::policy::consent::denied_natives;
use crate::query::geometry;

/// Set in the ids that we give to apps with no tree. Back ends count up from 1.
const NO_TREE: u64 = 1 << 63;

pub(crate) fn has_tree(app: AppId) -> bool {
    app.0 & NO_TREE == 0
}

/// An app, for a message.
pub(crate) fn app_label(app: &App) -> String {
    format!("app={} pid={}", word(&app.name), app.pid)
}

/// What is running. It is made without waiting for any app.
pub(crate) struct DesktopState {
    pub(crate) apps: Vec<App>,
    pub(crate) natives: Result<Vec<NativeWindow>>,
    denied: HashSet<NativeId>,
}

impl DesktopState {
    pub(crate) fn is_denied(&self, native: &NativeWindow) -> bool {
        self.denied.contains(&native.id)
    }

    pub(crate) fn natives_of<'a>(
        &'a self,
        app: &App,
    ) -> impl Iterator<Item = &'a NativeWindow> + use<'a> {
        let pid = app.shell.is_none().then_some(app.pid);
        self.natives.iter().flatten().filter(move |native| Some(native.pid.unwrap_or(0)) == pid)
    }

    pub(crate) fn is_running(&self, app: &App) -> bool {
        app.shell.is_some() || self.apps.iter().any(|running| running.id == app.id)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub(crate) element: Element,
    pub(crate) native: Option<NativeWindow>,
    /// The windows that it is a dialog of, nearest first.
    pub(crate) owners: Vec<Handle>,
}

impl Window {
    pub(crate) fn without_tree(app: AppId, native: &NativeWindow) -> Self {
        let handle = Handle { app, key: format!("native:{}", native.id.0).into() };
        let role = if native.owner.is_some() { Role::Dialog } else { Role::Window };
        let mut element = Element::new(handle, role, &native.title);
        (element.known, element.unread) = (Fields::all(), Some(Unread::NoTree));
        element.bounds = Some(Rect::new(0, 0, native.content.width, native.content.height));
        Self { element, native: Some(native.clone()), owners: Vec::new() }
    }

    pub(crate) fn has_tree(&self) -> bool {
        self.element.unread != Some(Unread::NoTree)
    }

    pub(crate) fn is_denied(&self) -> bool {
        self.element.unread == Some(Unread::Denied)
    }

    pub(crate) fn is_silent(&self) -> bool {
        self.element.unread == Some(Unread::Silent)
    }

    pub(crate) fn is_popup(&self) -> bool {
        self.native
            .as_ref()
            .map_or(self.element.name.is_empty() && !self.is_denied(), |native| native.popup)
    }

    pub(crate) fn is_main(&self) -> bool {
        let is_chooser = self.native.as_ref().is_some_and(|native| native.chooser.is_some());
        self.owners.is_empty() && !(self.is_popup() || self.element.is(States::MODAL) || is_chooser)
    }

    /// Whether a caller who names `outer` means this window too.
    pub(crate) fn is_covered_by(&self, outer: &Handle) -> bool {
        let stray = self.owners.is_empty() && !self.is_main();
        self.element.handle == *outer || self.owners.contains(outer) || stray
    }
}

impl Call<'_> {
    pub(crate) fn survey(&self) -> Result<DesktopState> {
        self.require_not_stopped()?;
        // Natives first: a window that opens meanwhile must not look like one with no tree.
        let natives = self.natives();
        let mut apps = self.accessibility().apps(&self.deadline)?;
        for native in natives.iter().flatten().filter(|native| !native.popup) {
            let pid = native.pid.unwrap_or(0);
            match apps.iter_mut().find(|app| app.pid == pid) {
                Some(app) if app.name.is_empty() => app.name.clone_from(&native.app_name),
                Some(_) => {}
                None => {
                    let (id, name) = (AppId(NO_TREE | u64::from(pid)), native.app_name.clone());
                    apps.push(App { id, name, pid, toolkit: String::new(), shell: None });
                }
            }
        }
        self.engine.memory.lock().keep_only(&apps);
        let denied = denied_natives(self.settings(), &apps, natives.as_deref().unwrap_or_default());
        Ok(DesktopState { apps, natives, denied })
    }

    /// The windows of `app`, in order of precedence: the last modal dialog comes first.
    pub(crate) fn windows(&self, app: &App, survey: &DesktopState) -> Result<Vec<Window>> {
        self.require_app_allowed(app, survey)?;
        let elements = match has_tree(app.id) {
            true => {
                self.accessibility().windows(app.id, &self.deadline).map_err(|e| about(app, e))?
            }
            false => Vec::new(),
        };
        let mut natives: Vec<_> = survey.natives_of(app).collect();
        // A panel's plug-ins, and so their menus, are other processes.
        if natives.iter().any(|native| native.shell.is_some()) {
            natives.extend(
                survey
                    .natives
                    .iter()
                    .flatten()
                    .filter(|native| native.popup && native.pid != Some(app.pid)),
            );
        }
        let mut windows = pair(elements, &natives);
        // Browsers keep pop-ups ready that claim to be showing.
        let knows_all = !natives.is_empty() && self.engine.backends.windows.tracks_popups();
        windows.retain(|w| w.native.is_some() || !w.element.name.is_empty() || !knows_all);

        let mut memory = self.engine.memory.lock();
        // The system may list a window for a moment after its app has let go of it.
        let had_tree = &mut memory.of(app.id).had_tree;
        had_tree.retain(|id| natives.iter().any(|native| native.id == *id));
        had_tree.extend(windows.iter().filter_map(|window| Some(window.native.as_ref()?.id)));
        let all_paired = windows.iter().all(|window| window.native.is_some() || window.is_popup());
        let bare = natives.iter().filter(|n| all_paired && !n.popup && !had_tree.contains(&n.id));
        windows.extend(bare.map(|native| Window::without_tree(app.id, native)));
        drop(memory);

        link_owners(&mut windows);
        self.veil(&mut windows, survey);
        windows.sort_by_key(|window| {
            let modal = window.element.is(States::MODAL);
            let focused = window.native.as_ref().is_some_and(|native| native.focused);
            Reverse(modal.then_some((window.owners.len(), focused)))
        });
        Ok(windows)
    }
}

pub(crate) fn silent(app: &App) -> Error {
    Error::new(Code::NotResponding, format!("that window of {} does not answer", app_label(app)))
}

/// Names the app in an error that is about the whole of it.
pub(crate) fn about(app: &App, error: Error) -> Error {
    match error.code() {
        Code::NotResponding => error.with_message(format!("{} does not answer", app_label(app))),
        Code::Stale => {
            error.with_message(format!("{} has exited", app_label(app))).with_hint("call apps")
        }
        _ => error,
    }
}

/// Gives each window its native one, where just one can be it.
fn pair(elements: Vec<Element>, natives: &[&NativeWindow]) -> Vec<Window> {
    type Clue = fn(&Element, &NativeWindow) -> bool;
    let titled: Clue = |own, native| own.name == native.title && !own.name.is_empty();
    let sized: Clue = |own, native| geometry::fit(own, native).is_some();
    let placed: Clue = |own, native| {
        own.origin.is_some_and(|at| (at.x, at.y) == (native.client.x, native.client.y))
    };
    let focused: Clue = |own, native| own.is(States::FOCUSED) && native.focused;
    let mut free = natives.to_vec();
    let unpaired = |element| Window { element, native: None, owners: Vec::new() };
    let mut windows: Vec<_> = elements.into_iter().map(unpaired).collect();
    let rounds: [&[Clue]; 6] = [
        &[sized, placed],
        &[titled, focused],
        &[titled, sized],
        &[titled],
        &[sized, focused],
        &[sized],
    ];
    for clues in rounds {
        for at in 0..windows.len() {
            let fits = |window: &Window, native: &NativeWindow| {
                window.native.is_none() && clues.iter().all(|clue| clue(&window.element, native))
            };
            let mut fitting = (0..free.len()).filter(|&n| fits(&windows[at], free[n]));
            if let (Some(only), None) = (fitting.next(), fitting.next())
                && windows.iter().filter(|window| fits(window, free[only])).count() == 1
            {
                windows[at].native = Some(free.remove(only).clone());
            }
        }
    }
    windows
}

fn link_owners(windows: &mut [Window]) {
    let by_id = |windows: &[Window], id: NativeId| {
        windows
            .iter()
            .position(|window| window.native.as_ref().is_some_and(|native| native.id == id))
    };
    for at in 0..windows.len() {
        let owner = |&inner: &usize| by_id(windows, windows[inner].native.as_ref()?.owner?);
        let owners = std::iter::successors(owner(&at), owner).take(windows.len());
        let owners = owners.map(|outer| windows[outer].element.handle.clone()).collect();
        let window = &mut windows[at];
        window.owners = owners;
        window.element.states -= States::FOCUSED;
        if let Some(native) =
            window.native.as_ref().filter(|n| !n.popup && window.element.name.is_empty())
        {
            window.element.name.clone_from(&native.title);
        }
        if window.native.as_ref().is_some_and(|native| native.modal) {
            window.element.states |= States::MODAL;
        }
        if window.element.is(States::MODAL) || !(window.owners.is_empty() || window.is_popup()) {
            window.element.role = Role::Dialog;
        }
    }
}
