//! `open` starts something, and finds the window that comes of it.

use a11y_core::backend::{
    FetchOptions, Launch, LaunchRequest, Launcher, NativeWindow, WindowRequest,
};
use a11y_core::diff::Change;
use a11y_core::outline;
use a11y_core::text::quote_short;
use a11y_core::{Code, Deadline, Error, Result, Role, States, Traits, Unread};

use crate::actions::launches::{Launches, Relation};
use crate::actions::quit::process::remember_launch;
use crate::command::action::OpenCommand;
use crate::command::read::checked_budget;
use crate::command::window_spec::WindowSpec;
use crate::policy::admission::admit_action;
use crate::policy::guard::Guard;
use crate::policy::intent::Intent;
use crate::query::retry::retry;
use crate::query::waiter::EventWaiter;
use crate::render::label::quote_path;
use crate::report::action::DryRun;
use crate::report::desktop::{OpenNote, OpenReport};
use crate::runtime::folders::Folders;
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
    HANDOVER_TIMEOUT, LOAD_INTERVAL, LOAD_TIMEOUT, OPEN_POLL, OPEN_TIMEOUT, Scaled, TREE_TIMEOUT,
};

const MAX_ARGUMENTS: usize = 1000;
const MAX_LAST_WORDS_BYTES: usize = 1000;
/// Under some window managers, an app's first window is only a few pixels large.
const MIN_WINDOW_SIZE: i32 = 60;

pub(crate) enum OpenResult {
    DryRun(DryRun),
    Opened(Box<(OpenReport, Snapshot)>),
}

pub(crate) fn open(
    reader: &Reader,
    guard: Guard,
    launcher: &dyn Launcher,
    launches: &Launches,
    command: &OpenCommand,
) -> Result<OpenResult> {
    let (call, what) = (&reader.call, command.what.trim());
    let budget = checked_budget(command.budget)?;
    if what.is_empty() || command.arguments.len() > MAX_ARGUMENTS {
        return Err(Error::invalid(format!(
            "what must not be empty, nor args longer than {MAX_ARGUMENTS}"
        )));
    }
    admit_action(call)?;
    let mut request = launch_request(&call.profile.folders(), what, command)?;
    request.folder = request.folder.or_else(|| call.profile.own_working_folder());
    let programs = launcher.aliases(&request);
    call.audit.lock().app = programs.first().cloned();
    guard.enforce(
        reader,
        Intent::Launch { what: &request.what, arguments: &request.arguments, programs: &programs },
    )?;
    if call.settings().dry_run {
        return Ok(OpenResult::DryRun(DryRun::Open(request.what)));
    }

    let timeout = call.timeout_or(command.timeout, OPEN_TIMEOUT);
    let unlocking = call.allowing(timeout)?;
    retry(&unlocking, timeout, |_| unlocking.require_unlocked())?;
    let reader = &reader.allowing(timeout)?;
    let DesktopState { apps: earlier_apps, natives, .. } = DesktopState::read(reader)?;
    let before = natives?;
    let launch = call.stage("launch", || launcher.launch(&request))?;
    let opening = Opening { reader, what, launch, before, until: reader.call.within(timeout) };
    let (report, snapshot) =
        call.stage("await window", || opening.finish(budget)).map_err(Error::after_sending)?;
    if !earlier_apps.iter().any(|app| app.pid == report.pid) {
        remember_launch(reader, &*opening.launch, snapshot.app());
        let has_ended = opening.launch.outcome().is_some();
        let relation = if has_ended { Relation::Detached } else { Relation::Runs };
        launches.add(report.pid, opening.launch, relation);
    } else if !request.variables.is_empty() {
        let message = format!(
            "{} handed over to a copy that was running already (pid={}), which does not have the variables",
            quote_short(what),
            report.pid
        );
        let error = Error::new(Code::Unsupported, message);
        return Err(error.with_hint("quit that copy, then open it again").after_sending());
    }
    Ok(OpenResult::Opened((report, snapshot).into()))
}

fn launch_request(folders: &Folders, what: &str, command: &OpenCommand) -> Result<LaunchRequest> {
    let is_malformed = |(name, value): &(String, String)| {
        name.is_empty() || name.contains(['=', '\0']) || value.contains('\0')
    };
    if command.variables.iter().any(is_malformed) {
        return Err(Error::invalid(
            "a variable's name is empty or holds \"=\", or a variable holds a NUL character",
        ));
    }
    let folder = match &command.folder {
        Some(folder) => Some(folders.resolve(&folder.to_string_lossy())?),
        None => None,
    };
    if let Some(folder) = folder.as_ref().filter(|folder| !folder.is_dir()) {
        let message = format!("there is no folder {}", quote_path(folder));
        return Err(
            Error::new(Code::NotFound, message).with_hint("correct the path, or make the folder")
        );
    }
    let expand = |word: &str| folders.expand_home(word).to_string_lossy().into_owned();
    Ok(LaunchRequest {
        what: expand(what),
        arguments: command.arguments.iter().map(|word| expand(word)).collect(),
        variables: command.variables.clone(),
        folder,
    })
}

struct Opening<'a> {
    reader: &'a Reader<'a>,
    what: &'a str,
    launch: Box<dyn Launch>,
    /// The windows that were open before the launch.
    before: Vec<NativeWindow>,
    until: Deadline,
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
    fn finish(&self, budget: usize) -> Result<(OpenReport, Snapshot)> {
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

    /// Reads until the window has its content and has stopped changing. `window` is replaced if a better one opens.
    fn wait_until_loaded(&self, window: &mut NativeWindow) -> Result<(Snapshot, Vec<OpenNote>)> {
        let call = &self.reader.call;
        let (mut since, mut previous, mut waiter, mut notes) =
            (call.now(), None::<Snapshot>, None, Vec::new());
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
                    self.until.sleep(OPEN_POLL);
                    continue;
                }
            };
            // Some toolkits describe a page only while someone listens to their events.
            waiter
                .get_or_insert_with(|| EventWaiter::new(call, Some(snapshot.app().id)))
                .discard_events();
            let missing = self.missing_from(&snapshot, window);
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
            if is_overdue
                || (is_at_rest && missing.is_none_or(|missing| has_waited(missing.timeout)))
            {
                notes.extend(missing.and_then(|missing| missing.note));
                return Ok((snapshot, notes));
            }
            // A window often shows just before its app joins the accessibility API. The time at rest
            // counts only from then, so that moment should not be missed.
            let pause = if has_no_tree(&snapshot) { OPEN_POLL } else { call.time(LOAD_INTERVAL) };
            previous = Some(snapshot);
            self.until.sleep(pause);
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

    fn missing_from(&self, snapshot: &Snapshot, window: &NativeWindow) -> Option<Missing> {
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
        } else if is_splash_screen || snapshot.scope_nodes().any(is_loading) {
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
