//! The [`Accessibility`] implementation.

use std::ops::Range;

use a11y_core::backend::{
    Accessibility, Action, App, Check, Delivery, Details, FetchOptions, TextRange, Watch,
};
use a11y_core::{
    AppId, Branch, Code, Deadline, Element, Error, Fields, Handle, InWindow, Point, Rect, Result,
    Role, States, Traits, Unread,
};

use crate::act::{ActionSender, RESPONSE_TIMEOUT};
use crate::apps::{RunningApp, exited_error};
use crate::cache::CachedElement;
use crate::ffi::{AxElement, AxError, Observer};
use crate::translate::{self, Context};
use crate::walk::{PendingNode, Walk};
use crate::{Mac, access, act, shell, text};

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

    fn read(
        &self,
        app: &RunningApp,
        roots: &[&Element],
        options: &FetchOptions,
        deadline: &Deadline,
    ) -> Result<Vec<Branch>> {
        let mut walk = Walk { app, options, deadline, focused: None };
        let (mut menu_bar, mut is_tree_pending) = (None, false);
        if app.shell.is_none() {
            let app_node = AxElement::application(app.pid)?
                .read(&["AXFocusedUIElement", "AXMenuBar", "AXMainWindow"], deadline)?;
            walk.focused = app_node.element("AXFocusedUIElement");
            is_tree_pending = app.enable_web_accessibility(deadline)?;
            menu_bar =
                app_node.element("AXMenuBar").map(|bar| (bar, app_node.element("AXMainWindow")));
        }
        let mut branches = Vec::new();
        for root in roots {
            let entry = app.cache.lock().get(&root.handle);
            let CachedElement { ax, context } = match (entry, app.shell) {
                (Ok(entry), _) => entry,
                (Err(_), Some(kind)) if root.handle == shell::root(app).handle => {
                    branches.push(shell::read(&walk, kind, &*self.host)?);
                    continue;
                }
                (Err(_), _) => continue,
            };
            let pending = PendingNode {
                position: root.position,
                ..PendingNode::new(ax.clone(), Context { in_closed_menu: false, ..context.clone() })
            };
            let Some(mut branch) = walk.read(pending)? else { continue };
            if context.parent.is_none() && branch.element.role == Role::Window {
                let has = |test: fn(&Element) -> bool| {
                    branch.children.iter().any(|child| child.find(&test).is_some())
                };
                if is_tree_pending && !has(|element| element.has(Traits::WEB)) {
                    branch.element.unread = Some(Unread::NotBuilt);
                } else if !has(|element| !element.name.is_empty() || element.role.is_control()) {
                    branch.element.unread = Some(Unread::Canvas);
                }
                if let Some((bar, main)) = &menu_bar {
                    let context = Context {
                        parent: Some(Role::Window),
                        menu_bar_owner: Some(ax.clone()),
                        ..context
                    };
                    let mut bar = walk.read(PendingNode::new(bar.clone(), context))?;
                    // An open menu belongs to the main window, so it is left out under the others.
                    let titles = bar.iter_mut().flat_map(|bar| &mut bar.children);
                    titles
                        .filter(|_| main.as_ref().is_some_and(|main| *main != ax))
                        .for_each(|title| title.children.clear());
                    branch.children.splice(..0, bar);
                }
            }
            branches.push(branch);
        }
        Ok(branches)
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
        let scale = self.host.scale_factor();
        let describe = |pane: &crate::panes::Pane| {
            let context = Context::root(pane.node.frame().unwrap_or(Rect::new(0, 0, 0, 0)), scale);
            let role = translate::role(&pane.node, &context, None);
            let mut element = translate::element(
                &pane.node,
                role,
                app.cache_element(&pane.node.ax, &context),
                &context,
            );
            element.states.set(States::FOCUSED, pane.is_key && panes.is_frontmost == Some(true));
            element
        };
        Ok(panes.all.iter().map(describe).collect())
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
        self.with_cached(&element.handle, |_, entry| act::details(&entry.ax, element, deadline))
    }

    fn text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<TextRange> {
        let full_text = match element.role {
            _ if element.is(States::PASSWORD) => None,
            Role::Document => self
                .fetch(&[element], &FetchOptions::default(), deadline)?
                .first()
                .map(text::page_text),
            _ => self.with_cached(&element.handle, |_, entry| {
                Ok(text::read_all(&entry.ax, deadline)?)
            })?,
        };
        full_text
            .map(|full_text| text::slice(full_text, range))
            .ok_or_else(|| Error::new(Code::Unsupported, "the app does not give its text"))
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
            Ok(path.map(|ax| Handle { app: app.id, key: app.cache.lock().key(ax, None) }).collect())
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

    fn diagnose(&self, _: &Deadline) -> Vec<Check> {
        access::checks(&*self.host)
    }
}
