//! The [`Accessibility`] implementation.

use std::ops::Range;

use a11y_core::backend::{
    Accessibility, Action, Api, App, Check, Delivery, Details, FetchOptions, RawTree, TextFilter,
    TextRange, Watch,
};
use a11y_core::{
    AppId, Branch, Code, Deadline, Element, Error, Fields, Handle, InWindow, Point, Result, Traits,
};

use crate::act::{ActionSender, RESPONSE_TIMEOUT, WHEEL_NOTCH_POINTS};
use crate::app_tree::AppTree;
use crate::apps::{RunningApp, exited_error};
use crate::bundles::version_of_process;
use crate::cache::CachedElement;
use crate::details::details;
use crate::dump::recorder::record;
use crate::element::{AxElement, AxError};
use crate::fetch::{Fetch, read_text};
use crate::ffi::Observer;
use crate::panes::Panes;
use crate::{Mac, access, shell, text};

const MAX_ANCESTORS: usize = 100;

impl Mac {
    /// Gives an error its real cause. An app that has exited fails in the same way as a frozen one.
    fn refine_error<T>(&self, app: &RunningApp, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| match error.code() {
            Code::NotResponding if self.snapshot().is_ok() && self.apps.find(app.id).is_err() => {
                exited_error()
            }
            Code::PermissionDenied => access::require_trust(&*self.host).err().unwrap_or(error),
            _ => error,
        })
    }

    fn with_cached<T>(
        &self,
        handle: &Handle,
        work: impl FnOnce(&RunningApp, CachedElement) -> Result<T>,
    ) -> Result<T> {
        let app = self.apps.find(handle.app)?;
        let entry = app.cache.lock().get(handle)?;
        self.refine_error(&app, work(&app, entry))
    }

    fn with_tree<T>(&self, app: &RunningApp, work: impl FnOnce(AppTree) -> T) -> T {
        work(AppTree { id: app.id, cache: &app.cache, surfaces: &|| self.host.surfaces().ok() })
    }

    fn read(
        &self,
        app: &RunningApp,
        roots: &[&Element],
        options: &FetchOptions,
        deadline: &Deadline,
    ) -> Result<Vec<Branch>> {
        let application =
            app.shell.is_none().then(|| AxElement::application(app.pid)).transpose()?;
        self.with_tree(app, |tree| {
            let mut fetch = Fetch::new(tree, application.as_ref(), options, deadline)?;
            fetch.is_page_pending =
                app.shell.is_none() && app.enable_web_accessibility(deadline)?;
            let read = |root: &&Element| match app.shell {
                Some(kind) if root.handle == shell::root(app).handle => {
                    shell::read(&fetch.walk, app, kind, &*self.host).map(Some)
                }
                _ => fetch.read(root),
            };
            roots.iter().map(read).filter_map(Result::transpose).collect()
        })
    }
}

impl Accessibility for Mac {
    fn apps(&self, _: &Deadline) -> Result<Vec<App>> {
        access::require_trust(&*self.host)?;
        Ok(self.snapshot()?.apps.iter().map(|running| running.app()).collect())
    }

    fn shell(&self, _: &Deadline) -> Vec<App> {
        self.apps.shell.iter().map(|part| part.app()).collect()
    }

    fn windows(&self, app: AppId, deadline: &Deadline) -> Result<Vec<Element>> {
        deadline.check()?;
        // Apps list no windows while the screen is locked.
        self.require_usable()?;
        let (desktop, app) = (self.snapshot()?, self.apps.find(app)?);
        if app.shell.is_some() {
            return Ok(vec![shell::root(&app)]);
        }
        let response =
            AxElement::application(app.pid)?.read(&[], &deadline.within(RESPONSE_TIMEOUT));
        let panes = self.refine_error(
            &app,
            response.and_then(|_| app.refresh_panes(&desktop, deadline)).map_err(Error::from),
        )?;
        Ok(self.with_tree(&app, |tree| tree.windows(&panes, self.host.scale_factor())))
    }

    fn fetch(
        &self,
        roots: &[&Element],
        options: &FetchOptions,
        deadline: &Deadline,
    ) -> Result<Vec<Branch>> {
        let Some(first) = roots.first() else { return Ok(Vec::new()) };
        let app = self.apps.find(first.handle.app)?;
        self.refine_error(&app, self.read(&app, roots, options, deadline))
    }

    fn load(
        &self,
        elements: &mut [&mut Element],
        fields: Fields,
        deadline: &Deadline,
    ) -> Result<()> {
        for element in elements.iter_mut().filter(|element| {
            element.has(Traits::TEXT) && !element.missing_fields(fields).is_empty()
        }) {
            match self.with_cached(&element.handle.clone(), |_, entry| {
                Ok(text::load(&entry.ax, element, deadline)?)
            }) {
                Err(error) if error.code() == Code::Stale => {}
                loaded => loaded?,
            }
        }
        Ok(())
    }

    fn exist(&self, handles: &[&Handle], deadline: &Deadline) -> Result<Vec<bool>> {
        let exists = |handle: &&Handle| {
            // Nothing is known about an element that was evicted from the cache. Reporting that it
            // exists stops another element from taking its place.
            let Ok(entry) = self.apps.find(handle.app)?.cache.lock().get(handle) else {
                return Ok(true);
            };
            match entry.ax.read(&[], deadline) {
                Err(AxError::InvalidElement) => Ok(false),
                read => Ok(read.map(|_| true)?),
            }
        };
        handles.iter().map(exists).collect()
    }

    fn details(&self, element: &Element, deadline: &Deadline) -> Result<Details> {
        if element.handle == shell::root(&*self.apps.find(element.handle.app)?).handle {
            return Ok(Details::default());
        }
        let details =
            self.with_cached(&element.handle, |_, entry| details(&entry.ax, element, deadline))?;
        Ok(Details { notch: Some(WHEEL_NOTCH_POINTS), ..details })
    }

    fn text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<TextRange> {
        let fetch_page = || self.fetch(&[element], &FetchOptions::default(), deadline);
        self.with_cached(&element.handle, |_, entry| {
            read_text(&entry.ax, element, range, fetch_page, deadline)
        })
    }

    fn at_point(
        &self,
        window: &Element,
        point: Point<InWindow>,
        deadline: &Deadline,
    ) -> Result<Vec<Handle>> {
        self.with_cached(&window.handle, |app, CachedElement { ax, context }| {
            let hit = AxElement::application(app.pid)?.hit_test(
                context.origin.x + point.x,
                context.origin.y + point.y,
                deadline,
            )?;
            let parent = |inner: &AxElement| {
                (*inner != ax).then(|| inner.get("AXParent", deadline).ok()?.element())?
            };
            let ancestors: Vec<_> =
                std::iter::successors(hit, parent).take(MAX_ANCESTORS).collect();
            // The app hit-tests whichever of its windows is in front, which may not be this one.
            let path = ancestors.iter().rev().filter(|_| ancestors.last() == Some(&ax));
            Ok(self.with_tree(app, |tree| path.map(|ax| tree.handle_of(ax)).collect()))
        })
    }

    fn perform(&self, element: &Element, action: &Action, deadline: &Deadline) -> Result<Delivery> {
        self.require_usable()?;
        self.with_cached(&element.handle, |_, entry| {
            ActionSender { host: &*self.host, deadline }.perform(&entry, element, action)
        })
    }

    fn watch(&self, app: AppId, _: &Deadline) -> Result<Box<dyn Watch>> {
        match self.apps.find(app)?.pid {
            0 => Err(Error::new(Code::Unsupported, "the shell is many processes")),
            pid => Ok(Box::new(Observer::start(pid)?)),
        }
    }

    fn dump(
        &self,
        windows: &[&Element],
        filter: &TextFilter,
        deadline: &Deadline,
    ) -> Result<RawTree> {
        let first = windows.first().ok_or_else(|| Error::invalid("there is no window to save"))?;
        let (desktop, app) = (self.snapshot()?, self.apps.find(first.handle.app)?);
        if app.shell.is_some() {
            return Err(Error::new(
                Code::Unsupported,
                "a part of the shell is no window, and cannot be saved",
            ));
        }
        let entry = |window: &&Element| Ok(app.cache.lock().get(&window.handle)?.ax);
        let windows = windows.iter().map(entry).collect::<Result<Vec<_>>>()?;
        let read = || {
            let Panes { all: panes, .. } = app.refresh_panes(&desktop, deadline)?;
            record(
                &app,
                &windows,
                &panes,
                &app.surfaces(&desktop),
                self.host.scale_factor(),
                filter,
                deadline,
            )
        };
        let recording = self.refine_error(&app, read().map_err(Error::from))?;
        let data = serde_json::to_value(recording).map_err(|error| {
            Error::new(Code::Internal, format!("cannot encode the dump: {error}"))
        })?;
        Ok(RawTree { api: Api::Ax, app_version: version_of_process(&*self.host, app.pid), data })
    }

    fn diagnose(&self, _: &Deadline) -> Vec<Check> {
        access::checks(&*self.host)
    }
}
