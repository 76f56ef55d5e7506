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

use link::Session;
pub use lock_screen::LockScreen;
use registry::Registry;
use source::Source;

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
    fn with<T>(
        &self,
        app: AppId,
        deadline: &Deadline,
        work: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Result<T> {
        let link = lock(&self.registry, deadline)?.link(app)?;
        let mut link = lock(&link, deadline)?;
        work(&mut Session::open(&mut link, toolkit::quirks_for, deadline)?)
    }

    /// Runs `work` on the tray or on an AT-SPI app, whichever `app` identifies.
    fn ask<T>(
        &self,
        app: AppId,
        deadline: &Deadline,
        work: impl FnOnce(&mut dyn Source) -> Result<T>,
    ) -> Result<T> {
        match app {
            tray::ID => work(&mut tray::Tray(deadline)),
            _ => self.with(app, deadline, |session| work(session)),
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
        helpers::of(app.pid)
    }

    fn windows(&self, app: AppId, deadline: &Deadline) -> Result<Vec<Element>> {
        self.ask(app, deadline, |source| source.windows())
    }

    fn fetch(
        &self,
        roots: &[&Element],
        extra: &FetchOptions,
        deadline: &Deadline,
    ) -> Result<Vec<Branch>> {
        let Some(first) = roots.first() else { return Ok(Vec::new()) };
        self.ask(first.handle.app, deadline, |source| source.fetch(roots, extra))
    }

    fn load(
        &self,
        elements: &mut [&mut Element],
        fields: Fields,
        deadline: &Deadline,
    ) -> Result<()> {
        let Some(app) = elements.first().map(|first| first.handle.app) else { return Ok(()) };
        self.with(app, deadline, |session| fields::load(session, elements, fields))
    }

    fn exist(&self, handles: &[&Handle], deadline: &Deadline) -> Result<Vec<bool>> {
        let Some(first) = handles.first() else { return Ok(Vec::new()) };
        self.ask(first.app, deadline, |source| source.exist(handles))
    }

    fn revalidate(&self, elements: &[&Element], deadline: &Deadline) -> Result<bool> {
        let Some(first) = elements.first() else { return Ok(true) };
        self.with(first.handle.app, deadline, |session| session.quirks.confirm(session, elements))
    }

    fn details(&self, element: &Element, deadline: &Deadline) -> Result<Details> {
        self.ask(element.handle.app, deadline, |source| source.details(element))
    }

    fn text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<TextRange> {
        self.with(element.handle.app, deadline, |session| passage::read(session, element, range))
    }

    fn selected_text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<TextRange> {
        self.with(element.handle.app, deadline, |session| {
            passage::read_selected(session, element, range)
        })
    }

    fn at_point(
        &self,
        window: &Element,
        point: Point<InWindow>,
        deadline: &Deadline,
    ) -> Result<Vec<Handle>> {
        self.with(window.handle.app, deadline, |session| {
            session.quirks.at_point(session, window, point)
        })
    }

    fn perform(&self, element: &Element, action: &Action, deadline: &Deadline) -> Result<Delivery> {
        self.ask(element.handle.app, deadline, |source| source.perform(element, action))
    }

    fn watch(&self, app: AppId, deadline: &Deadline) -> Result<Box<dyn Watch>> {
        let peer = lock(&self.registry, deadline)?.ask_for_events(app, deadline)?;
        Ok(Box::new(events::Listener::start(&peer, deadline)?))
    }

    fn diagnose(&self, deadline: &Deadline) -> Vec<Check> {
        let count = |apps: Vec<App>| a11y_core::text::pluralize(apps.len(), "app");
        let bus = Check::of("accessibility bus", self.apps(deadline).map(count));
        let switch = bus.ok.then(|| Check::of("accessibility switch", bus::switch_state(deadline)));
        [bus].into_iter().chain(switch).collect()
    }
}
