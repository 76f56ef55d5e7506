//! The [`Accessibility`] implementation, which runs each request on a worker thread.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering, fence};
use std::time::Duration;

use a11y_core::backend::{
    Accessibility, Action, Api, App, Check, Delivery, Details, FetchOptions, FileDialogConventions,
    NativeId, NativeWindow, RawTree, TextFilter, TextRange, Watch,
};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{
    AppId, Branch, Cancel, Code, Deadline, Element, Error, Fields, Handle, InWindow, Point, Result,
};
use parking_lot::Mutex;
use uiautomation::UIAutomation;

use crate::cache::ElementCache;
use crate::client::{Client, Depth};
use crate::dump::record::record;
use crate::live::act;
use crate::live::client::ComClient;
use crate::live::com::{self, Shared, convert_error};
use crate::live::host::{self, Host};
use crate::live::worker::Workers;
use crate::read::fetch::fetch;
use crate::read::text;
use crate::read::windows::describe_windows;
use crate::session::Session;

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
        work: impl FnOnce(Session, &ComClient) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let cache = if app == NO_APP { Arc::default() } else { self.find_app(app)?.1 };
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
            let client = ComClient::new(automation, host, worker_deadline);
            work(Session { client: &client, app, cache: &cache }, &client)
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
        work: impl FnOnce(Session, &ComClient) -> Result<T> + Send + 'static,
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
            match self.query(app, &until, move |session, _| describe_windows(session, &natives)) {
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
        let (app, options) = (first.handle.app, options.clone());
        let natives = self.native_windows(app, deadline)?;
        self.query(app, deadline, move |session, _| fetch(session, &natives, &roots, &options))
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
        let loaded = self.query(app, deadline, move |session, _| {
            text::load(session, &mut copies, fields).map(|()| copies)
        })?;
        incomplete.iter_mut().zip(loaded).for_each(|(element, loaded)| ***element = loaded);
        Ok(())
    }

    fn exist(&self, handles: &[&Handle], deadline: &Deadline) -> Result<Vec<bool>> {
        let Some(first) = handles.first() else { return Ok(Vec::new()) };
        let handles: Vec<_> = handles.iter().copied().cloned().collect();
        self.query(first.app, deadline, move |session, _| {
            let exists = |handle| {
                // Nothing is known about an element that was evicted from the cache. Reporting that
                // it exists stops another element from taking its place.
                let Ok(entry) = session.cached(handle) else { return Ok(true) };
                match session.read(&entry.node, Depth::Element) {
                    Err(error) if error.code() == Code::Stale => Ok(false),
                    read => read.map(|_| true),
                }
            };
            handles.iter().map(exists).collect()
        })
    }

    fn details(&self, element: &Element, deadline: &Deadline) -> Result<Details> {
        let element = element.clone();
        self.query(element.handle.app, deadline, move |session, _| act::details(session, &element))
    }

    fn native_control(&self, element: &Element, _: &Deadline) -> Result<Option<NativeId>> {
        let (_, cache) = self.find_app(element.handle.app)?;
        Ok(cache.lock().get(&element.handle.key).and_then(|entry| entry.node.window()))
    }

    fn text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<TextRange> {
        let handle = element.handle.clone();
        self.query(handle.app, deadline, move |session, _| {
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
        self.query(window.handle.app, deadline, move |session, client| {
            // The element at the point may belong to a frozen app, or to another app and so not be
            // in the cache.
            let hit = client.at_point(Point::new(origin.x + point.x, origin.y + point.y));
            let cache = session.cache.lock();
            let first = hit.ok().and_then(|hit| hit.key()).filter(|key| cache.get(key).is_some());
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
        let send = move |session: Session, client: &ComClient| {
            act::ActionSender { session, client, is_sent: &flag, action: &action }.perform(&element)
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

    fn dump(
        &self,
        windows: &[&Element],
        filter: &TextFilter,
        deadline: &Deadline,
    ) -> Result<RawTree> {
        let app = windows.first().ok_or_else(exited_error)?.handle.app;
        let (natives, filter) = (self.native_windows(app, deadline)?, filter.clone());
        let handles: Vec<_> = windows.iter().map(|window| window.handle.clone()).collect();
        let data = self.query(app, deadline, move |session, client| {
            let nodes: Vec<_> =
                handles.iter().filter_map(|handle| session.cached(handle).ok()).collect();
            let is_wanted =
                |native: &&NativeWindow| nodes.iter().any(|entry| entry.node.is_window(native.id));
            let wanted: Vec<_> = natives.iter().filter(is_wanted).cloned().collect();
            record(client, &natives, &wanted, &filter)
        })?;
        Ok(RawTree {
            api: Api::Uia,
            app_version: self.host.app_version(self.find_app(app)?.0),
            data,
        })
    }

    fn diagnose(&self, deadline: &Deadline) -> Vec<Check> {
        let read = self.query(NO_APP, deadline, |_, client| {
            let automation = &client.automation;
            client.request(Depth::Element, |request| {
                automation.get_root_element_build_cache(request)
            })?;
            client.call(|| automation.get_control_view_walker()).map(drop)
        });
        let fix = "no window will have a tree; keys, screenshots and points still work";
        vec![Check::of(
            "UI Automation",
            read.map(|()| "answers".to_owned()).map_err(|error| error.with_hint(fix)),
        )]
    }
}
