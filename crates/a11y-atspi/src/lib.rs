//! The AT-SPI back end of a11y, for Linux. Programs depend on `a11y-desktop`, not on this crate.
#![cfg(target_os = "linux")]

mod act;
mod bulk;
mod bus;
mod call;
mod canvas;
mod details;
mod events;
mod fields;
mod grid;
mod helpers;
mod hypertext;
mod link;
mod lock_screen;
mod loose;
mod names;
mod node;
mod order;
mod passage;
mod questions;
mod quirks;
mod registry;
mod scrollbar;
mod source;
mod toolkit;
mod tray;
mod visibility;
mod walk;
mod windows;
mod wire;

use std::ops::Range;

use a11y_core::backend::{
    Accessibility, Action, App, Check, Delivery, Details, FetchOptions, TextRange, Watch,
};
use a11y_core::{AppId, Branch, Deadline, Element, Fields, Handle, InWindow, Point, Result};
use parking_lot::{Mutex, MutexGuard};

use crate::events::Listener;
use crate::link::Session;
pub use crate::lock_screen::LockScreen;
use crate::registry::Registry;
use crate::source::Source;
use crate::tray::Tray;

/// The AT-SPI implementation of [`Accessibility`].
#[derive(Default)]
pub struct Atspi {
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
        work(&mut Session::open(&mut state, toolkit::quirks_for, deadline)?)
    }

    /// Runs `work` on the tray or on an AT-SPI app, whichever `app` identifies.
    fn with_source<T>(
        &self,
        app: AppId,
        deadline: &Deadline,
        work: impl FnOnce(&mut dyn Source) -> Result<T>,
    ) -> Result<T> {
        match app {
            tray::ID => work(&mut Tray(deadline)),
            _ => self.with_session(app, deadline, |session| work(session)),
        }
    }
}

impl Accessibility for Atspi {
    fn apps(&self, deadline: &Deadline) -> Result<Vec<App>> {
        lock(&self.registry, deadline)?.apps(deadline)
    }

    fn shell(&self, deadline: &Deadline) -> Vec<App> {
        tray::app(deadline).into_iter().collect()
    }

    fn helpers(&self, app: &App) -> Vec<u32> {
        helpers::find(app.pid)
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
            passage::read(session, element, range)
        })
    }

    fn selected_text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<TextRange> {
        self.with_session(element.handle.app, deadline, |session| {
            passage::read_selected(session, element, range)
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

    fn watch(&self, app: AppId, deadline: &Deadline) -> Result<Box<dyn Watch>> {
        let peer = lock(&self.registry, deadline)?.register_for_events(app, deadline)?;
        Ok(Box::new(Listener::start(&peer, deadline)?))
    }

    fn diagnose(&self, deadline: &Deadline) -> Vec<Check> {
        let count = |apps: Vec<App>| a11y_core::text::pluralize(apps.len(), "app");
        let bus = Check::of("accessibility bus", self.apps(deadline).map(count));
        let switch = bus.ok.then(|| Check::of("accessibility switch", bus::switch_state(deadline)));
        [bus].into_iter().chain(switch).collect()
    }
}
