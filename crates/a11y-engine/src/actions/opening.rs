//! Finds the window that a launch has opened, and waits until it is usable.

use std::time::{Duration, Instant};

use a11y_core::backend::{FetchOptions, Launch, NativeWindow, WindowRequest};
use a11y_core::diff::Change;
use a11y_core::outline;
use a11y_core::text::quote_short;
use a11y_core::{Code, Deadline, Error, Result, Role, States, Traits, Unread};

use crate::command::window_spec::WindowSpec;
use crate::query::waiter::EventWaiter;
use crate::report::desktop::{OpenNote, OpenReport};
use crate::runtime::activity::{Activity, wait_until_idle};
use crate::runtime::poll::poll;
use crate::snapshot::cache::OpenedApp;
use crate::snapshot::labels::ref_of;
use crate::snapshot::listing::list_outline;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::read::{Breadth, take_snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::{DesktopState, list_windows};
use crate::snapshot::window::Scope;
use crate::timing::{
    HANDOVER_TIMEOUT, LOAD_INTERVAL, LOAD_TIMEOUT, MIN_LOAD_INTERVAL, OPEN_POLL, Scaled,
    TREE_TIMEOUT, UNREADABLE_POLL,
};

const MAX_LAST_WORDS_BYTES: usize = 1000;
/// Under some window managers, an app's first window is only a few pixels large.
const MIN_WINDOW_SIZE: i32 = 60;

pub(super) struct Opening<'a> {
    pub(super) reader: &'a Reader<'a>,
    pub(super) what: &'a str,
    pub(super) launch: Box<dyn Launch>,
    /// The windows that were open before the launch.
    pub(super) before: Vec<NativeWindow>,
    pub(super) launched_at: Instant,
    pub(super) until: Deadline,
}

/// What a new window does not show yet.
#[derive(Clone, Copy)]
struct Missing {
    note: Option<OpenNote>,
    timeout: Scaled,
}

fn has_no_tree(snapshot: &Snapshot) -> bool {
    snapshot.scope_nodes().all(|node| node.unread == Some(Unread::NoTree))
}

impl Opening<'_> {
    pub(super) fn finish(&self, budget: usize) -> Result<(OpenReport, Snapshot)> {
        let (reader, mut window) = (self.reader, self.first_window()?);
        let (mut snapshot, notes) = self.wait_until_loaded(&mut window)?;
        *reader.memory.last_used.lock() = Some(snapshot.scope.clone());
        let earlier_windows =
            self.before.iter().map(|old| old.id).filter(|&id| id != window.id).collect();
        reader
            .request
            .opened
            .lock()
            .push(OpenedApp { scope: snapshot.scope.clone(), earlier_windows });
        let roots = snapshot.view.scope.clone();
        let outline = list_outline(
            reader,
            &mut snapshot,
            &roots,
            &outline::Options { budget, ..outline::Options::default() },
        )?;
        let pid = snapshot.app().pid;
        let spec = snapshot
            .named_window()
            .map_or(WindowSpec::Pid(pid), |window| WindowSpec::Ref(ref_of(reader, window)));
        Ok((
            OpenReport {
                what: self.what.to_owned(),
                pid,
                window: spec,
                is_new: self.is_new_or_retitled(&window),
                outline,
                notes,
            },
            snapshot,
        ))
    }

    fn is_new_or_retitled(&self, window: &NativeWindow) -> bool {
        self.earlier(window).is_none_or(|old| old.title != window.title)
    }

    /// The same window before the launch. The id of one that has closed may go to another process.
    fn earlier(&self, window: &NativeWindow) -> Option<&NativeWindow> {
        self.before.iter().find(|old| old.id == window.id && old.pid == window.pid)
    }

    fn shows_file(&self, window: &NativeWindow) -> bool {
        self.launch.file_name().is_some_and(|name| window.title.contains(name))
    }

    /// The best window so far. One that merely opened at the same time is never taken, and an old window
    /// that has not changed only if `accepts_old` holds for it.
    fn best_window(&self, accepts_old: impl Fn() -> bool) -> Result<Option<NativeWindow>> {
        let is_candidate = |window: &NativeWindow| {
            let is_new = self.earlier(window).is_none();
            // An old window's title may change by itself, so it counts only once the launcher has handed over.
            let has_handed_over = || {
                self.launch.outcome().is_some()
                    && (self.is_new_or_retitled(window) || accepts_old())
            };
            !window.popup
                && (is_new || has_handed_over())
                && (self.launch.created_window(&window.into())
                    || self.launch.matches_program(&window.into()))
        };
        let candidates = self.reader.call.native_windows()?.into_iter().filter(is_candidate);
        Ok(candidates.max_by_key(|window| {
            (
                self.is_new_or_retitled(window),
                self.shows_file(window),
                window.owner.is_none(),
                window.focused,
            )
        }))
    }

    fn first_window(&self) -> Result<NativeWindow> {
        let call = &self.reader.call;
        let mut ended_at = None;
        let window = poll(&self.until, OPEN_POLL, || {
            let end = self.launch.outcome();
            if end.is_some() {
                ended_at.get_or_insert_with(|| call.now());
            }
            let shows_nothing_new = || {
                matches!(end, Some(Ok(())))
                    && ended_at.is_some_and(|at| call.since(at) > call.time(HANDOVER_TIMEOUT))
            };
            match (self.best_window(shows_nothing_new)?, end) {
                (None, Some(Err(failure))) => Err(failure),
                (None, _) => call.deadline.check().map(|()| None),
                (window, _) => Ok(window),
            }
        })?;
        window.ok_or_else(|| {
            let state = if ended_at.is_some() { "has ended" } else { "is still running" };
            let message = format!(
                "started {}, which {state}, but saw no window that is certainly its own",
                quote_short(self.what)
            );
            let said = self
                .launch
                .output(MAX_LAST_WORDS_BYTES)
                .map(|output| output.text)
                .unwrap_or_default();
            let said = said.lines().filter(|line| !line.trim().is_empty());
            Error::new(Code::Timeout, message)
                .with_details(said.map(|line| format!("it said: {}", quote_short(line))))
                .with_hint("call apps before you open it again")
        })
    }

    /// How long the app must be idle before it counts as having nothing more to show. An app that is
    /// slow to start also takes longer pauses between the stages of its start.
    fn idle_time(&self, window: &NativeWindow) -> Duration {
        let call = &self.reader.call;
        let (shortest, longest) = (call.time(MIN_LOAD_INTERVAL), call.time(LOAD_INTERVAL));
        // The time until a running app shows a window says nothing about its size.
        if self.before.iter().any(|old| old.pid == window.pid) {
            return longest;
        }
        (call.since(self.launched_at) / 4).clamp(shortest, longest)
    }

    /// Whether it may be showing how far it has loaded its file. A progress bar that was there for
    /// another purpose does not keep the app busy.
    fn shows_progress(&self, snapshot: &Snapshot) -> bool {
        self.launch.file_name().is_some()
            && snapshot.scope_nodes().any(|node| node.role == Role::Progressbar)
    }

    /// Waits between two reads, and returns what the app did meanwhile.
    fn pause(
        &self,
        snapshot: &Snapshot,
        missing: Option<Missing>,
        idle_time: Duration,
    ) -> Activity {
        let (call, pid) = (&self.reader.call, snapshot.app().pid);
        let interval = call.time(LOAD_INTERVAL);
        let (idle_time, longest) = match missing.map(|missing| missing.note) {
            // A window often shows just before its app joins the accessibility API. The time at rest
            // counts only from then, so that moment should not be missed.
            _ if has_no_tree(snapshot) => (UNREADABLE_POLL, UNREADABLE_POLL),
            _ if self.shows_progress(snapshot) => (interval / 2, 2 * interval),
            None => (idle_time, interval),
            Some(Some(OpenNote::TitleLacksFile)) if idle_time < interval => {
                (2 * idle_time, interval.max(3 * idle_time))
            }
            Some(_) => (interval, interval),
        };
        wait_until_idle(call, pid, idle_time, &self.until.within(longest))
    }

    /// Reads until the window has its content and has stopped changing. `window` is replaced if a better one opens.
    fn wait_until_loaded(&self, window: &mut NativeWindow) -> Result<(Snapshot, Vec<OpenNote>)> {
        let call = &self.reader.call;
        let (mut since, mut previous, mut waiter, mut notes) =
            (call.now(), None::<Snapshot>, None, Vec::new());
        let (idle_time, mut activity) = (self.idle_time(window), Activity::Unknown);
        loop {
            if let Some(best) = self.best_window(|| true)? {
                if best.id != window.id {
                    since = call.now();
                }
                *window = best;
            }
            let is_too_small = window.content.width.max(window.content.height) < MIN_WINDOW_SIZE
                && window.owner.is_none()
                && window.shell.is_none();
            if is_too_small
                && notes.is_empty()
                && previous.is_some()
                && call.since(since) >= call.time(LOAD_INTERVAL)
                && call
                    .backends
                    .windows
                    .request(window, WindowRequest::Maximize, &call.deadline)
                    .is_ok()
            {
                notes.push(OpenNote::Maximized);
                previous = None;
            }
            let is_overdue = self.until.is_expired();
            let snapshot = match self.read(window) {
                Ok(snapshot) => snapshot,
                Err(error) if is_overdue || call.is_cancelled() => return Err(error),
                Err(error) if error.code() == Code::Denied => {
                    let message =
                        format!("started {}, but {}", quote_short(self.what), error.message());
                    return Err(error.with_message(message));
                }
                Err(_) => {
                    if let Some(Err(failure)) = self.launch.outcome() {
                        return Err(failure);
                    }
                    self.until.sleep(UNREADABLE_POLL);
                    continue;
                }
            };
            // Some toolkits describe a page only while someone listens to their events.
            waiter
                .get_or_insert_with(|| EventWaiter::new(call, Some(snapshot.app().id)))
                .discard_events();
            let missing = self.missing_from(&snapshot, window, activity);
            let has_waited = |timeout| call.since(since) > call.time(timeout);
            let has_same_structure = |previous: &Snapshot| {
                has_no_tree(previous) == has_no_tree(&snapshot)
                    && previous
                        .diff_to(&snapshot)
                        .changes
                        .iter()
                        .all(|change| matches!(change, Change::Modified { .. }))
            };
            let is_at_rest =
                previous.as_ref().is_some_and(has_same_structure) || has_waited(LOAD_TIMEOUT);
            // An idle app is not loading the file. A script may have been given it for its output.
            let is_given_up = |missing: Missing| {
                let lacks_title = matches!(missing.note, Some(OpenNote::TitleLacksFile));
                has_waited(missing.timeout) || (lacks_title && activity == Activity::Idle)
            };
            if is_overdue || (is_at_rest && missing.is_none_or(is_given_up)) {
                notes.extend(missing.and_then(|missing| missing.note));
                return Ok((snapshot, notes));
            }
            // A window that is too small may yet grow by itself.
            let idle_time = if is_too_small { call.time(LOAD_INTERVAL) } else { idle_time };
            activity = self.pause(&snapshot, missing, idle_time);
            previous = Some(snapshot);
        }
    }

    /// The window's whole app, or only the window if the app had others before.
    fn read(&self, window: &NativeWindow) -> Result<Snapshot> {
        let desktop = DesktopState::read(self.reader)?;
        let closed = || Error::new(Code::Stale, "its window closed again").with_hint("call apps");
        let app = desktop
            .apps
            .iter()
            .find(|app| app.pid == window.pid.unwrap_or(0))
            .ok_or_else(closed)?;
        let mut scope = Scope::whole_app(app);
        if self.before.iter().any(|old| old.pid == window.pid && !old.popup) {
            let own = list_windows(self.reader, app, &desktop)?
                .into_iter()
                .find(|each| each.native_id() == Some(window.id));
            scope.window = Some(own.ok_or_else(closed)?.element.handle);
        }
        let options = FetchOptions { bypass_cache: true, ..FetchOptions::default() };
        let snapshot = take_snapshot(self.reader, &scope, &desktop, Breadth::Scope, &options)?;
        if snapshot.view.scope.is_empty() { Err(closed()) } else { Ok(snapshot) }
    }

    fn missing_from(
        &self,
        snapshot: &Snapshot,
        window: &NativeWindow,
        activity: Activity,
    ) -> Option<Missing> {
        let is_real_page = |node: Node| {
            node.role == Role::Document
                && node.has(Traits::WEB)
                && node.value.as_ref().is_some_and(|url| !url.starts_with("about:"))
        };
        let is_loading = |node: Node| {
            node.unread == Some(Unread::NotBuilt)
                || (node.role == Role::Document && node.is(States::BUSY))
        };
        let is_splash_screen = !window.focused
            && window.frame == window.client
            && window.shell.is_none()
            && snapshot
                .scope_nodes()
                .all(|node| node.unread != Some(Unread::NoTree) && !node.role.is_control());
        let (note, timeout) = if has_no_tree(snapshot) {
            (None, TREE_TIMEOUT)
        } else if self.launch.has_url() && !snapshot.scope_nodes().any(is_real_page) {
            (Some(OpenNote::NoPageYet), LOAD_TIMEOUT)
        } else if is_splash_screen
            || snapshot.scope_nodes().any(is_loading)
            || (activity == Activity::Busy && self.shows_progress(snapshot))
        {
            (Some(OpenNote::StillLoading), LOAD_TIMEOUT)
        } else if self.launch.file_name().is_some()
            && !self.shows_file(window)
            && snapshot.modal().is_none()
        {
            (Some(OpenNote::TitleLacksFile), TREE_TIMEOUT)
        } else {
            return None;
        };
        Some(Missing { note, timeout })
    }
}
