//! The UI Automation back end of a11y, for Windows. Programs depend on `a11y-desktop`, not on this crate.

#![cfg(windows)]

mod act;
mod cache;
mod com;
mod grid;
mod host;
mod node;
mod session;
mod table;
mod text;
mod translate;
mod walk;
mod worker;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering, fence};
use std::time::Duration;

use a11y_core::backend::{
    Accessibility, Action, App, Check, Delivery, Details, FetchOptions, FileDialogConventions,
    NativeWindow, TextRange, Watch,
};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{
    AppId, Branch, Cancel, Code, Deadline, Element, Error, Fields, Handle, InWindow, Point, Result,
};
use parking_lot::Mutex;
use uiautomation::UIAutomation;
use uiautomation::types::UIProperty;

use cache::ElementCache;
use com::{Shared, convert_error};
pub use host::Host;
use node::Node;
use session::{Depth, Session};
use worker::Workers;

/// How long a window's thread may take to handle a message before it counts as frozen.
const PING_TIMEOUT: Duration = Duration::from_millis(700);
/// How long to wait for an app's windows to be described while an earlier call to it is still
/// pending.
const BLOCKED_PROVIDER_TIMEOUT: Duration = Duration::from_secs(2);
/// The id used for work that concerns no particular app.
const NO_APP: AppId = AppId(0);

struct RunningApp {
    app: App,
    cache: Arc<Mutex<ElementCache>>,
}

#[derive(Default)]
struct AppRegistry {
    apps: Vec<RunningApp>,
    last_id: u64,
}

/// The accessibility back end for Windows.
pub struct Uia {
    host: Arc<dyn Host>,
    workers: Workers,
    automation: Arc<Mutex<Option<Shared<UIAutomation>>>>,
    registry: Mutex<AppRegistry>,
}

impl Default for Uia {
    fn default() -> Self {
        Self::with_host(Arc::new(host::System))
    }
}

fn not_responding_error() -> Error {
    Error::new(Code::NotResponding, "the app does not answer")
}

fn exited_error() -> Error {
    Error::new(Code::Stale, "the app has exited")
}

impl Uia {
    pub fn with_host(host: Arc<dyn Host>) -> Self {
        Self {
            host,
            workers: Workers::default(),
            automation: Arc::default(),
            registry: Mutex::default(),
        }
    }

    fn find_app(&self, app: AppId) -> Result<(u32, Arc<Mutex<ElementCache>>)> {
        let registry = self.registry.lock();
        let found = registry.apps.iter().find(|running| running.app.id == app);
        found.map(|running| (running.app.pid, running.cache.clone())).ok_or_else(exited_error)
    }

    /// Runs `work` on a worker thread. Returns `None` if the request is abandoned, after which the
    /// worker makes no further call to the app.
    fn run_on_worker<T: Send + 'static>(
        &self,
        app: AppId,
        deadline: &Deadline,
        should_abandon: impl FnMut() -> bool,
        work: impl FnOnce(&Session) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let (pid, cache) = if app == NO_APP { Default::default() } else { self.find_app(app)? };
        let host = self.host.clone();
        let slot = self.automation.clone();
        let abandoned = Cancel::default();
        let worker_deadline = Deadline::new(deadline.remaining(), abandoned.clone());
        let outcome = self.workers.run(app, deadline, should_abandon, move || {
            let connect =
                || com::keep_mta_alive().and_then(|()| com::configure(host.automation()?));
            let connected = slot.lock().clone();
            let automation =
                connected.map_or_else(|| connect().map(Shared::from), Ok).map_err(convert_error)?;
            *slot.lock() = Some(automation.clone());
            work(&Session { automation, host, app, pid, cache, deadline: worker_deadline })
        });
        abandoned.cancel();
        fence(Ordering::SeqCst);
        outcome
    }

    /// Runs a read on a worker thread, and reports a timeout as an app that is not responding.
    fn query<T: Send + 'static>(
        &self,
        app: AppId,
        deadline: &Deadline,
        work: impl FnOnce(&Session) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        match self.run_on_worker(app, deadline, || false, work) {
            _ if deadline.is_cancelled() => deadline.check().and(Err(not_responding_error())),
            Err(error) if error.code() == Code::Timeout => Err(not_responding_error()),
            outcome => outcome?.ok_or_else(not_responding_error),
        }
    }

    fn native_windows(&self, app: AppId, deadline: &Deadline) -> Result<Vec<NativeWindow>> {
        let (pid, _) = self.find_app(app)?;
        let mut natives = self.host.windows(deadline)?;
        natives.retain(|native| native.pid == Some(pid));
        if natives.is_empty() { Err(exited_error()) } else { Ok(natives) }
    }

    /// Keeps the windows whose threads respond, and fails if there are none.
    fn responsive_windows(
        &self,
        mut natives: Vec<NativeWindow>,
        deadline: &Deadline,
    ) -> Result<Vec<NativeWindow>> {
        let ping_deadline = deadline.within(PING_TIMEOUT);
        natives.retain(|native| {
            self.host.is_responsive(native.id, ping_deadline.remaining().max(PING_TIMEOUT / 20))
        });
        if natives.is_empty() { Err(not_responding_error()) } else { Ok(natives) }
    }
}

impl Accessibility for Uia {
    fn file_dialogs(&self) -> FileDialogConventions {
        FileDialogConventions {
            show_name_field: Some(Chord { modifiers: vec![Modifier::Ctrl], key: Key::Char('l') }),
            name_label: Some("File name:"),
            search_label: Some("Search"),
            hosts: &[],
        }
    }

    fn apps(&self, deadline: &Deadline) -> Result<Vec<App>> {
        let natives = self.host.windows(deadline)?;
        let AppRegistry { apps: running, last_id } = &mut *self.registry.lock();
        running.retain(|running| natives.iter().any(|native| native.pid == Some(running.app.pid)));
        for native in natives.iter().filter(|native| !native.popup) {
            if let Some(pid) =
                native.pid.filter(|&pid| !running.iter().any(|running| running.app.pid == pid))
            {
                *last_id += 1;
                let app = App {
                    id: AppId(*last_id),
                    name: native.app_name.clone(),
                    aliases: Vec::new(),
                    pid,
                    toolkit: String::new(),
                    shell: None,
                };
                running.push(RunningApp { app, cache: Arc::default() });
            }
        }
        Ok(running.iter().map(|running| running.app.clone()).collect())
    }

    /// Returns nothing, because the taskbar, the tray and the Start menu all have native windows.
    fn shell(&self, _: &Deadline) -> Vec<App> {
        Vec::new()
    }

    fn windows(&self, app: AppId, deadline: &Deadline) -> Result<Vec<Element>> {
        let (_, cache) = self.find_app(app)?;
        let all = self.native_windows(app, deadline)?;
        let natives = self.responsive_windows(all.clone(), deadline)?;
        // Some providers accept no other call until the dialog that an action opened has closed.
        let may_be_blocked = self.workers.has_pending_call(app);
        let until = if may_be_blocked {
            deadline.within(BLOCKED_PROVIDER_TIMEOUT)
        } else {
            deadline.clone()
        };
        let described =
            match self.query(app, &until, move |session| walk::windows(session, &natives)) {
                // Keys and screenshots still work without UI Automation, and `doctor` explains what is
                // missing.
                Err(error) if error.code() == Code::Unsupported => Vec::new(),
                Err(error) if error.code() == Code::NotResponding && may_be_blocked => Vec::new(),
                described => described?,
            };
        Ok(cache.lock().update_windows(described, &all))
    }

    fn fetch(
        &self,
        roots: &[&Element],
        options: &FetchOptions,
        deadline: &Deadline,
    ) -> Result<Vec<Branch>> {
        let Some(first) = roots.first() else { return Ok(Vec::new()) };
        let roots: Vec<_> = roots.iter().copied().cloned().collect();
        let options = options.clone();
        self.query(first.handle.app, deadline, move |session| {
            walk::fetch(session, &roots, &options)
        })
    }

    fn load(
        &self,
        elements: &mut [&mut Element],
        fields: Fields,
        deadline: &Deadline,
    ) -> Result<()> {
        let mut incomplete: Vec<_> = elements
            .iter_mut()
            .filter(|element| !element.missing_fields(fields).is_empty())
            .collect();
        let Some(app) = incomplete.first().map(|element| element.handle.app) else { return Ok(()) };
        let mut copies: Vec<Element> =
            incomplete.iter().map(|element| Element::clone(element)).collect();
        let loaded = self.query(app, deadline, move |session| {
            for element in &mut copies {
                // An element that has disappeared or withholds its value does not fail the others.
                match text::load(session, element, fields) {
                    Err(error) if matches!(error.code(), Code::NotResponding | Code::Timeout) => {
                        return Err(error);
                    }
                    _ => {}
                }
            }
            Ok(copies)
        })?;
        incomplete.iter_mut().zip(loaded).for_each(|(element, loaded)| ***element = loaded);
        Ok(())
    }

    fn exist(&self, handles: &[&Handle], deadline: &Deadline) -> Result<Vec<bool>> {
        let Some(first) = handles.first() else { return Ok(Vec::new()) };
        let handles: Vec<_> = handles.iter().copied().cloned().collect();
        self.query(first.app, deadline, move |session| {
            let exists = |handle| {
                // Nothing is known about an element that was evicted from the cache. Reporting that
                // it exists stops another element from taking its place.
                let Ok(entry) = session.cached(handle) else { return Ok(true) };
                match session.read(&entry.node.0, Depth::Element) {
                    Err(error) if error.code() == Code::Stale => Ok(false),
                    read => read.map(|_| true),
                }
            };
            handles.iter().map(exists).collect()
        })
    }

    fn details(&self, element: &Element, deadline: &Deadline) -> Result<Details> {
        let element = element.clone();
        self.query(element.handle.app, deadline, move |session| act::details(session, &element))
    }

    fn text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<TextRange> {
        let handle = element.handle.clone();
        self.query(handle.app, deadline, move |session| {
            text::read_range(session, &session.cached(&handle)?.node, range)
        })
    }

    fn at_point(
        &self,
        window: &Element,
        point: Point<InWindow>,
        deadline: &Deadline,
    ) -> Result<Vec<Handle>> {
        let Some(origin) = window.origin else { return Ok(Vec::new()) };
        self.query(window.handle.app, deadline, move |session| {
            let at = uiautomation::types::Point::new(origin.x + point.x, origin.y + point.y);
            let request = || session.cache_request_for(&[UIProperty::RuntimeId], Depth::Element);
            // The element at the point may belong to a frozen app, or to another app and so not be
            // in the cache.
            let hit =
                session.call(|| session.automation.element_from_point_build_cache(at, &request()?));
            let cache = session.cache.lock();
            let first = hit
                .ok()
                .and_then(|hit| Node::from(hit).key())
                .filter(|key| cache.get(key).is_some());
            let ancestors =
                std::iter::successors(first, |key| cache.get(key)?.parent).take(Branch::MAX_DEPTH);
            let mut handles: Vec<_> = ancestors.map(|key| session.handle(key)).collect();
            handles.reverse();
            Ok(handles)
        })
    }

    fn perform(&self, element: &Element, action: &Action, deadline: &Deadline) -> Result<Delivery> {
        let app = element.handle.app;
        let is_sent = Arc::new(AtomicBool::new(false));
        self.host.require_access(self.find_app(app)?.0)?;
        // A call to a frozen app would stay queued, and run when the app recovers.
        let before = self.native_windows(app, deadline)?;
        self.responsive_windows(before.clone(), deadline)?;
        let has_new_window = || {
            let now = self.native_windows(app, deadline).unwrap_or_default();
            let is_new = |native: &NativeWindow| {
                !native.tooltip && !before.iter().any(|old| old.id == native.id)
            };
            is_sent.load(Ordering::SeqCst) && now.iter().any(is_new)
        };
        let (element, action, flag) = (element.clone(), action.clone(), is_sent.clone());
        let send = move |session: &Session| {
            act::ActionSender { session, is_sent: &flag, action: &action }.perform(&element)
        };
        match self.run_on_worker(app, deadline, has_new_window, send)? {
            Some(delivery) => Ok(delivery),
            // A new window has appeared. The call will return only when that dialog or menu closes.
            None if !deadline.is_expired() => Ok(Delivery::Accepted),
            None if is_sent.load(Ordering::SeqCst) => Err(act::unanswered_error()),
            None => Err(not_responding_error()),
        }
    }

    fn watch(&self, app: AppId, _: &Deadline) -> Result<Box<dyn Watch>> {
        self.host.watch(self.find_app(app)?.0)
    }

    fn diagnose(&self, deadline: &Deadline) -> Vec<Check> {
        let read = self.query(NO_APP, deadline, |session| {
            let read = || {
                session
                    .automation
                    .get_root_element_build_cache(&session.cache_request(Depth::Element)?)
            };
            let root = session.call(read)?;
            session.call(|| session.automation.get_control_view_walker()).map(|_| drop(root))
        });
        let fix = "no window will have a tree; keys, screenshots and points still work";
        vec![Check::of(
            "UI Automation",
            read.map(|()| "answers".to_owned()).map_err(|error| error.with_hint(fix)),
        )]
    }
}
