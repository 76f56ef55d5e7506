//! The AT-SPI back end of a11y, for Linux. Programs depend on `a11y-desktop`, not on this crate.
//!
//! The modules are layers. Each may use only those listed before it, and no two files import each
//! other, directly or indirectly. A `mod.rs` only declares modules.
//!
//! 1. `protocol`: AT-SPI's calls, replies and events as data.
//! 2. `model`: what we know about an app and its objects.
//! 3. `transport`: D-Bus connections.
//! 4. `session`: the conversation with one app, and the `Quirks` trait.
//! 5. `read`: reading, as the specification describes it.
//! 6. `action`: acting, as the specification describes it.
//! 7. `toolkit`: the implementations of `Quirks`, and the choice of one for an app.
//! 8. `shell`: the tray and the lock screen, which are not part of AT-SPI.
//! 9. `dump`: records a read's calls and replies, and replays them on any system.
//! 10. `source`, and then this file: dispatch of each request to an app or to the tray.
//!
//! The layers below `toolkit` never ask which toolkit an app uses. They call a hook of `Quirks`
//! wherever toolkits differ.

mod action;
mod dump;
mod model;
mod protocol;
mod read;
mod session;
mod shell;
mod source;
mod toolkit;
mod transport;

use std::ops::Range;

use a11y_core::backend::{
    Accessibility, Action, App, Check, Delivery, Details, Environment, FetchOptions,
    FileDialogConventions, Probe, RawTree, TextFilter, TextRange, Watch,
};
use a11y_core::{
    AppId, Branch, Code, Deadline, Element, Error, Fields, Handle, InWindow, Point, Result,
};
use parking_lot::{Mutex, MutexGuard};

use crate::dump::record::record;
pub use crate::dump::replay::replay;
use crate::read::fields;
use crate::read::text;
use crate::session::context::Session;
use crate::session::listener::Listener;
use crate::session::namespace;
use crate::session::registry::Registry;
pub use crate::shell::lock_screen::LockScreen;
use crate::shell::tray;
use crate::source::{Source, Tray};
use crate::toolkit::file_dialogs;
use crate::toolkit::helper_processes;
use crate::toolkit::select::{has_no_app_name, quirks_for};
use crate::transport::bus;

/// The AT-SPI implementation of [`Accessibility`].
#[derive(Default)]
pub struct Atspi {
    environment: Environment,
    registry: Mutex<Registry>,
}

/// Takes a lock, or gives up at the deadline.
fn lock<'a, T>(mutex: &'a Mutex<T>, deadline: &Deadline) -> Result<MutexGuard<'a, T>> {
    loop {
        if let Some(guard) = mutex.try_lock_for(deadline.slice()) {
            return Ok(guard);
        }
        deadline.check()?;
    }
}

impl Atspi {
    pub fn new(environment: Environment) -> Self {
        Self { environment, registry: Mutex::default() }
    }

    /// Runs `work` in a session with `app`. Each app has its own connection and lock, so that a
    /// frozen app does not block the others.
    fn with_session<T>(
        &self,
        app: AppId,
        deadline: &Deadline,
        work: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Result<T> {
        let state = lock(&self.registry, deadline)?.app_state(app)?;
        let mut state = lock(&state, deadline)?;
        work(&mut Session::open(&mut state, quirks_for, None, deadline)?)
    }

    /// Runs `work` on the tray or on an AT-SPI app, whichever `app` identifies.
    fn with_source<T>(
        &self,
        app: AppId,
        deadline: &Deadline,
        work: impl FnOnce(&mut dyn Source) -> Result<T>,
    ) -> Result<T> {
        match app {
            tray::ID => work(&mut Tray { environment: &self.environment, deadline }),
            _ => self.with_session(app, deadline, |session| work(session)),
        }
    }
}

impl Accessibility for Atspi {
    fn file_dialogs(&self) -> FileDialogConventions {
        file_dialogs::conventions()
    }

    fn apps(&self, deadline: &Deadline) -> Result<Vec<App>> {
        let mut apps = lock(&self.registry, deadline)?.apps(&self.environment, deadline)?;
        apps.iter_mut()
            .filter(|app| has_no_app_name(&app.toolkit))
            .for_each(|app| app.name.clear());
        Ok(apps)
    }

    fn shell(&self, deadline: &Deadline) -> Vec<App> {
        tray::app(&self.environment, deadline).into_iter().collect()
    }

    fn are_pids_certain(&self, deadline: &Deadline) -> Result<bool> {
        namespace::is_shared_with_bus(&self.environment, deadline)
    }

    fn helpers(&self, app: &App) -> Vec<u32> {
        helper_processes::find(app.pid)
    }

    fn windows(&self, app: AppId, deadline: &Deadline) -> Result<Vec<Element>> {
        self.with_source(app, deadline, |source| source.windows())
    }

    fn fetch(
        &self,
        roots: &[&Element],
        options: &FetchOptions,
        deadline: &Deadline,
    ) -> Result<Vec<Branch>> {
        let Some(first) = roots.first() else { return Ok(Vec::new()) };
        self.with_source(first.handle.app, deadline, |source| source.fetch(roots, options))
    }

    fn load(
        &self,
        elements: &mut [&mut Element],
        fields: Fields,
        deadline: &Deadline,
    ) -> Result<()> {
        let Some(app) = elements.first().map(|first| first.handle.app) else { return Ok(()) };
        self.with_session(app, deadline, |session| fields::load(session, elements, fields))
    }

    fn probe(
        &self,
        elements: &mut [&mut Element],
        probe: Probe,
        deadline: &Deadline,
    ) -> Result<()> {
        let Some(app) = elements.first().map(|first| first.handle.app) else { return Ok(()) };
        self.with_session(app, deadline, |session| session.quirks.probe(session, elements, probe))
    }

    fn exist(&self, handles: &[&Handle], deadline: &Deadline) -> Result<Vec<bool>> {
        let Some(first) = handles.first() else { return Ok(Vec::new()) };
        self.with_source(first.app, deadline, |source| source.exist(handles))
    }

    fn revalidate(&self, elements: &[&Element], deadline: &Deadline) -> Result<bool> {
        let Some(first) = elements.first() else { return Ok(true) };
        self.with_session(first.handle.app, deadline, |session| {
            session.quirks.revalidate(session, elements)
        })
    }

    fn details(&self, element: &Element, deadline: &Deadline) -> Result<Details> {
        self.with_source(element.handle.app, deadline, |source| source.details(element))
    }

    fn text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<TextRange> {
        self.with_session(element.handle.app, deadline, |session| {
            session.quirks.read_text(session, element, range)
        })
    }

    fn selected_text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<TextRange> {
        self.with_session(element.handle.app, deadline, |session| {
            text::read_selected(session, element, range)
        })
    }

    fn at_point(
        &self,
        window: &Element,
        point: Point<InWindow>,
        deadline: &Deadline,
    ) -> Result<Vec<Handle>> {
        self.with_session(window.handle.app, deadline, |session| {
            session.quirks.at_point(session, window, point)
        })
    }

    fn perform(&self, element: &Element, action: &Action, deadline: &Deadline) -> Result<Delivery> {
        self.with_source(element.handle.app, deadline, |source| source.perform(element, action))
    }

    fn flush_keys(&self, app: AppId, deadline: &Deadline) {
        // The keys have been sent, and the next read will show whether the app has frozen or exited.
        _ = self.with_session(app, deadline, |session| session.quirks.flush_keys(session));
    }

    fn watch(&self, app: AppId, deadline: &Deadline) -> Result<Box<dyn Watch>> {
        let peer = lock(&self.registry, deadline)?.register_for_events(app, deadline)?;
        Ok(Box::new(Listener::start(&peer, deadline)?))
    }

    fn dump(
        &self,
        windows: &[&Element],
        filter: &TextFilter,
        deadline: &Deadline,
    ) -> Result<RawTree> {
        match windows.first().map(|first| first.handle.app) {
            None | Some(tray::ID) => {
                Err(Error::new(Code::Unsupported, "only the windows of an app can be dumped"))
            }
            Some(app) => self.with_session(app, deadline, |live| record(live, windows, filter)),
        }
    }

    fn diagnose(&self, deadline: &Deadline) -> Vec<Check> {
        let count = |apps: Vec<App>| a11y_core::text::pluralize(apps.len(), "app");
        let bus = Check::of("accessibility bus", self.apps(deadline).map(count));
        let switch = bus.ok.then(|| {
            Check::of("accessibility switch", bus::switch_state(&self.environment, deadline))
        });
        [bus].into_iter().chain(switch).collect()
    }
}
