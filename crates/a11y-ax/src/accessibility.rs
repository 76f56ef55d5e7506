//! The accessibility trait.

use std::ops::Range;

use a11y_core::backend::{
    Accessibility, Action, App, Check, Delivery, Details, FetchOptions, TextRange, Watch,
};
use a11y_core::{
    AppId, Branch, Code, Deadline, Element, Error, Fields, Handle, InWindow, Point, Rect, Result,
    Role, States, Traits, Unread,
};

use crate::act::{Sender, TO_ANSWER};
use crate::apps::{Running, exited};
use crate::cache::Entry;
use crate::ffi::{Ax, Fault, Observer};
use crate::translate::{self, Setting};
use crate::walk::{Lead, Walk};
use crate::{Mac, access, act, shell, text};

const MAX_ANCESTORS: usize = 100;

impl Mac {
    /// An app that has ended is as silent as one that is frozen.
    fn explain<T>(&self, app: &Running, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| match error.code() {
            Code::NotResponding if self.census().is_ok() && self.apps.find(app.id).is_err() => {
                exited()
            }
            Code::PermissionDenied => access::require_trust(&*self.host).err().unwrap_or(error),
            _ => error,
        })
    }

    fn with_entry<T>(
        &self,
        handle: &Handle,
        work: impl FnOnce(&Running, Entry) -> Result<T>,
    ) -> Result<T> {
        let app = self.apps.find(handle.app)?;
        let entry = app.known.lock().get(handle)?;
        self.explain(&app, work(&app, entry))
    }

    fn read(
        &self,
        app: &Running,
        roots: &[&Element],
        extra: &FetchOptions,
        deadline: &Deadline,
    ) -> Result<Vec<Branch>> {
        let mut walk = Walk { app, extra, deadline, focused: None };
        let (mut menus, mut is_waking) = (None, false);
        if app.shell.is_none() {
            let own = Ax::application(app.pid)?
                .read(&["AXFocusedUIElement", "AXMenuBar", "AXMainWindow"], deadline)?;
            (walk.focused, is_waking) = (own.element("AXFocusedUIElement"), app.wake(deadline)?);
            menus = own.element("AXMenuBar").map(|bar| (bar, own.element("AXMainWindow")));
        }
        let mut branches = Vec::new();
        for root in roots {
            let entry = app.known.lock().get(&root.handle);
            let Entry { ax, setting } = match (entry, app.shell) {
                (Ok(entry), _) => entry,
                (Err(_), Some(kind)) if root.handle == shell::root(app).handle => {
                    branches.push(shell::read(&walk, kind, &*self.host)?);
                    continue;
                }
                (Err(_), _) => continue,
            };
            let lead = Lead {
                position: root.position,
                ..Lead::new(ax.clone(), Setting { in_closed_menu: false, ..setting.clone() })
            };
            let Some(mut branch) = walk.read(lead)? else { continue };
            if setting.parent.is_none() && branch.element.role == Role::Window {
                let has = |test: fn(&Element) -> bool| {
                    branch.children.iter().any(|child| child.find(&test).is_some())
                };
                if is_waking && !has(|element| element.has(Traits::WEB)) {
                    branch.element.unread = Some(Unread::NotBuilt);
                } else if !has(|element| !element.name.is_empty() || element.role.is_control()) {
                    branch.element.unread = Some(Unread::Painted);
                }
                if let Some((bar, main)) = &menus {
                    let setting = Setting {
                        parent: Some(Role::Window),
                        menus_of: Some(ax.clone()),
                        ..setting
                    };
                    let mut bar = walk.read(Lead::new(bar.clone(), setting))?;
                    // An open menu is that of the main window.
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
        Ok(self.census()?.apps.iter().map(|running| running.app()).collect())
    }

    fn shell(&self, _: &Deadline) -> Vec<App> {
        self.apps.shell.iter().map(|part| part.app()).collect()
    }

    fn windows(&self, app: AppId, deadline: &Deadline) -> Result<Vec<Element>> {
        deadline.check()?;
        // Apps list no window while the screen is locked.
        self.require_usable()?;
        let (census, app) = (self.census()?, self.apps.find(app)?);
        if app.shell.is_some() {
            return Ok(vec![shell::root(&app)]);
        }
        let answered = Ax::application(app.pid)?.read(&[], &deadline.within(TO_ANSWER));
        let panes = self.explain(
            &app,
            answered.and_then(|_| app.read_panes(&census, deadline)).map_err(Error::from),
        )?;
        let density = self.host.density();
        let describe = |pane: &crate::panes::Pane| {
            let setting =
                Setting::root(pane.node.frame().unwrap_or(Rect::new(0, 0, 0, 0)), density);
            let role = translate::role(&pane.node, &setting, false);
            let mut element =
                translate::element(&pane.node, role, app.note(&pane.node.ax, &setting), &setting);
            element.states.set(States::FOCUSED, pane.is_key && panes.is_in_front == Some(true));
            element
        };
        Ok(panes.all.iter().map(describe).collect())
    }

    fn fetch(
        &self,
        roots: &[&Element],
        extra: &FetchOptions,
        deadline: &Deadline,
    ) -> Result<Vec<Branch>> {
        let Some(first) = roots.first() else { return Ok(Vec::new()) };
        let app = self.apps.find(first.handle.app)?;
        self.explain(&app, self.read(&app, roots, extra, deadline))
    }

    fn load(
        &self,
        elements: &mut [&mut Element],
        fields: Fields,
        deadline: &Deadline,
    ) -> Result<()> {
        for element in elements
            .iter_mut()
            .filter(|element| element.has(Traits::TEXT) && !element.lacks(fields).is_empty())
        {
            match self.with_entry(&element.handle.clone(), |_, entry| {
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
            // Of one that has been let go, nothing is known, so nothing may take its place.
            let Ok(entry) = self.apps.find(handle.app)?.known.lock().get(handle) else {
                return Ok(true);
            };
            match entry.ax.read(&[], deadline) {
                Err(Fault::Gone) => Ok(false),
                read => Ok(read.map(|_| true)?),
            }
        };
        handles.iter().map(exists).collect()
    }

    fn details(&self, element: &Element, deadline: &Deadline) -> Result<Details> {
        if element.handle == shell::root(&*self.apps.find(element.handle.app)?).handle {
            return Ok(Details::default());
        }
        self.with_entry(&element.handle, |_, entry| act::details(&entry.ax, element, deadline))
    }

    fn text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<TextRange> {
        let whole = match element.role {
            _ if element.is(States::PASSWORD) => None,
            Role::Document => self
                .fetch(&[element], &FetchOptions::default(), deadline)?
                .first()
                .map(text::of_page),
            _ => {
                self.with_entry(&element.handle, |_, entry| Ok(text::whole(&entry.ax, deadline)?))?
            }
        };
        whole
            .map(|whole| text::part(whole, range))
            .ok_or_else(|| Error::new(Code::Unsupported, "the app does not give its text"))
    }

    fn at_point(
        &self,
        window: &Element,
        point: Point<InWindow>,
        deadline: &Deadline,
    ) -> Result<Vec<Handle>> {
        self.with_entry(&window.handle, |app, Entry { ax, setting }| {
            let hit = Ax::application(app.pid)?.at(
                setting.origin.x + point.x,
                setting.origin.y + point.y,
                deadline,
            )?;
            let parent = |inner: &Ax| {
                (*inner != ax).then(|| inner.get("AXParent", deadline).ok()?.element())?
            };
            let ancestors: Vec<_> =
                std::iter::successors(hit, parent).take(MAX_ANCESTORS).collect();
            // The app answers for whichever of its windows is in front.
            let own = ancestors.iter().rev().filter(|_| ancestors.last() == Some(&ax));
            Ok(own.map(|ax| Handle { app: app.id, key: app.known.lock().key(ax, None) }).collect())
        })
    }

    fn perform(&self, element: &Element, action: &Action, deadline: &Deadline) -> Result<Delivery> {
        self.require_usable()?;
        self.with_entry(&element.handle, |_, entry| {
            Sender { host: &*self.host, deadline }.perform(&entry, element, action)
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
