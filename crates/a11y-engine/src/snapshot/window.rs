//! A window as both its app and the window system describe it, and which windows a command means.

use a11y_core::backend::{App, NativeId, NativeWindow, PathEntry};
use a11y_core::{AppId, Element, Fields, Handle, Rect, Role, States, Unread};

/// The windows that a command is about.
#[derive(Clone, Debug)]
pub(crate) struct Scope {
    pub(crate) app: App,
    /// None for all of the app's windows.
    pub(crate) window: Option<Handle>,
}

impl Scope {
    pub(crate) fn whole_app(app: &App) -> Self {
        Self { app: app.clone(), window: None }
    }

    pub(crate) fn of_window(app: &App, window: &Handle) -> Self {
        Self { app: app.clone(), window: Some(window.clone()) }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub(crate) element: Element,
    /// None if it could not be matched to one of the window system's windows for certain.
    pub(crate) native: Option<NativeWindow>,
    /// The windows that it is a dialog of, nearest first.
    pub(crate) owners: Vec<Handle>,
}

impl Window {
    pub(crate) fn without_tree(app: AppId, native: &NativeWindow) -> Self {
        let handle = Handle { app, key: format!("native:{}", native.id.0).into() };
        let role = if native.owner.is_some() { Role::Dialog } else { Role::Window };
        let mut element = Element::new(handle, role, &native.title);
        element.loaded = Fields::all();
        element.unread = Some(Unread::NoTree);
        element.bounds = Some(Rect::new(0, 0, native.content.width, native.content.height));
        Self { element, native: Some(native.clone()), owners: Vec::new() }
    }

    pub(crate) fn native_id(&self) -> Option<NativeId> {
        self.native.as_ref().map(|native| native.id)
    }

    pub(crate) fn has_focus(&self) -> bool {
        self.native.as_ref().is_some_and(|native| native.focused)
    }

    pub(crate) fn has_tree(&self) -> bool {
        self.element.unread != Some(Unread::NoTree)
    }

    pub(crate) fn is_denied(&self) -> bool {
        self.element.unread == Some(Unread::Denied)
    }

    pub(crate) fn is_unresponsive(&self) -> bool {
        self.element.unread == Some(Unread::NotResponding)
    }

    pub(crate) fn is_popup(&self) -> bool {
        match &self.native {
            Some(native) => native.popup,
            None => self.element.name.is_empty() && !self.is_denied(),
        }
    }

    /// How it takes a path, if the window system knows it for a file dialog.
    pub(crate) fn path_entry(&self) -> Option<&PathEntry> {
        self.native.as_ref()?.file_dialog.as_ref()
    }

    pub(crate) fn is_main(&self) -> bool {
        self.owners.is_empty()
            && !self.is_popup()
            && !self.element.is(States::MODAL)
            && self.path_entry().is_none()
    }

    /// Whether a caller who names the window `outer` means this one too.
    pub(crate) fn is_part_of(&self, outer: &Handle) -> bool {
        let has_unknown_owner = self.owners.is_empty() && !self.is_main();
        self.element.handle == *outer || self.owners.contains(outer) || has_unknown_owner
    }

    /// Removes all but the fact that the window exists.
    pub(crate) fn deny(&mut self) {
        self.element.unread = Some(Unread::Denied);
        self.element.name.clear();
        self.element.description.clear();
    }
}

/// A window that another process shows, and that may be there for the app.
#[derive(Clone)]
pub(crate) struct ForeignWindow {
    pub(crate) app: App,
    pub(crate) host: ForeignHost,
    pub(crate) id: NativeId,
    /// False if the window system does not say whose dialog it is.
    pub(crate) is_owned: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ForeignHost {
    /// A service that shows file dialogs for other apps.
    DialogService,
    /// A process that the app has started.
    Helper,
}
