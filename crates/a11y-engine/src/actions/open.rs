//! `open`: starting something, and finding the window that came of it.

use std::fmt;
use std::time::{Duration, Instant};

use a11y_core::backend::{FetchOptions, Launch, NativeWindow, WindowRequest};
use a11y_core::diff::{Change, diff};
use a11y_core::outline::{self, DEFAULT_BUDGET};
use a11y_core::text::quote_short;
use a11y_core::{Code, Deadline, Error, Result, Role, States, Traits, Unread};
use serde::Serialize;

use crate::query::retry::EventWaiter;
use crate::query::scope::Scope;
use crate::reads::exports::check_budget;
use crate::snapshot::read::{Breadth, Snapshot};
use crate::{Call, Listing};

const DEFAULT_WAIT: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(40);
/// After its launcher has ended, for a running app to show something new before it is taken as it is.
const TO_HAND_OVER: Duration = Duration::from_secs(3);
/// For a window that is there to get its tree, its document and its final shape.
const TO_FILL: Duration = Duration::from_secs(10);
const TO_GET_A_TREE: Duration = Duration::from_secs(3);
const AT_REST: Duration = Duration::from_millis(250);
/// LibreOffice's first window is a speck under some window managers.
const SMALLEST: i32 = 60;
const MAX_ARGUMENTS: usize = 1000;
/// Those whose end can be told. Each holds a file open.
const MAX_LAUNCHES: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    pub arguments: Vec<String>,
    pub budget: Option<usize>,
    pub timeout: Option<Duration>,
}

/// What was opened. It prints as `a11y open` does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Opened {
    /// What was seen, in one line.
    pub summary: String,
    /// The process that has the window, which need not be the one that was started.
    pub pid: u32,
    /// What names it as a window: a ref, or `pid:N` if the whole app is new.
    pub window: String,
    /// Its outline.
    pub tree: Listing,
    /// False if the app was running already, and showed nothing new.
    pub is_new: bool,
}

impl fmt::Display for Opened {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {}\n{}",
            if self.is_new { "changed" } else { "unchanged" },
            self.summary,
            self.tree
        )
    }
}

struct Opening<'a> {
    call: Call<'a>,
    launch: Box<dyn Launch>,
    before: Vec<NativeWindow>,
    until: Deadline,
}

impl Call<'_> {
    /// What `open` does before it starts anything. Returns `what` and the arguments with `~` expanded.
    pub fn check_open(&self, what: &str, options: &OpenOptions) -> Result<(String, Vec<String>)> {
        check_budget(options.budget.unwrap_or(DEFAULT_BUDGET))?;
        if what.trim().is_empty() || options.arguments.len() > MAX_ARGUMENTS {
            return Err(Error::invalid(format!(
                "what must not be empty, nor args longer than {MAX_ARGUMENTS}"
            )));
        }
        self.admit()?;
        let folders = self.folders();
        let expanded = |word: &str| folders.expand_home(word).to_string_lossy().into_owned();
        let (what, arguments) = (
            expanded(what.trim()),
            options.arguments.iter().map(|word| expanded(word)).collect::<Vec<_>>(),
        );
        self.check_launch(&what, &arguments).map(|()| (what, arguments))
    }

    pub fn open(&self, what: &str, options: &OpenOptions) -> Result<Opened> {
        let (program, arguments) = self.check_open(what, options)?;
        if self.settings().dry_run {
            return Err(Error::new(Code::Denied, "this is a dry run, so nothing is opened"));
        }
        let (budget, timeout) =
            (options.budget.unwrap_or(DEFAULT_BUDGET), options.timeout.unwrap_or(DEFAULT_WAIT));
        let waiting = self.allowing(timeout)?;
        waiting.retry(timeout, |_| waiting.require_unlocked())?;
        let call = self.allowing(timeout)?;
        let before = call.survey()?.natives?;
        let launch = call.launcher.launch(&program, &arguments)?;
        let opening = Opening { until: call.deadline.within(timeout), call, launch, before };
        let opened = opening.finish(what.trim(), budget).map_err(Error::after_sending)?;
        // One that has ended has handed over, and its status is not the app's.
        if opening.launch.ended().is_none() {
            let mut launches = self.launches.lock();
            let surplus = launches.len().saturating_sub(MAX_LAUNCHES);
            launches.drain(..surplus);
            launches.push((opened.pid, opening.launch));
        }
        Ok(opened)
    }
}

impl Opening<'_> {
    fn is_fresh(&self, window: &NativeWindow) -> bool {
        !self.before.iter().any(|old| old.id == window.id && old.title == window.title)
    }

    fn shows_file(&self, window: &NativeWindow) -> bool {
        self.launch.file_name().is_some_and(|name| window.title.contains(name))
    }

    /// The best window so far. One that merely opened at the same time is never taken.
    fn candidate(&self, or_old: bool) -> Result<Option<NativeWindow>> {
        let mut all = self.call.natives()?;
        all.retain(|window| {
            let is_ours =
                || self.launch.made(&window.into()) || self.launch.is_like(&window.into());
            let is_new = !self.before.iter().any(|old| old.id == window.id);
            // An old window's title may change by itself, so it counts only once the launcher has handed over.
            let has_handed_over =
                || self.launch.ended().is_some() && (or_old || self.is_fresh(window));
            !window.popup && (is_new || has_handed_over()) && is_ours()
        });
        Ok(all.into_iter().max_by_key(|window| {
            (self.is_fresh(window), self.shows_file(window), window.owner.is_none(), window.focused)
        }))
    }

    fn first_window(&self, what: &str) -> Result<NativeWindow> {
        let mut ended = None;
        loop {
            let end = self.launch.ended();
            let handed_over = end.as_ref().map(|_| *ended.get_or_insert_with(Instant::now));
            if let Some(window) = self.candidate(
                handed_over.is_some_and(|at| at.elapsed() > TO_HAND_OVER)
                    && matches!(end, Some(Ok(()))),
            )? {
                return Ok(window);
            }
            end.transpose()?;
            self.call.deadline.check()?;
            if self.until.is_expired() {
                let state = if ended.is_some() { "has ended" } else { "is still running" };
                let message = format!(
                    "started {}, which {state}, but saw no window that is certainly its own",
                    quote_short(what)
                );
                return Err(Error::new(Code::Timeout, message)
                    .with_hint("call apps before you open it again"));
            }
            self.until.sleep(POLL);
        }
    }

    /// The window's app, or only the window if the app had others before.
    fn look_at(&self, window: &NativeWindow) -> Result<Snapshot> {
        let survey = self.call.survey()?;
        let gone = || Error::new(Code::Stale, "its window closed again").with_hint("call apps");
        let app = survey
            .apps
            .iter()
            .find(|app| Some(app.pid) == window.pid.or(Some(0)))
            .ok_or_else(gone)?;
        let mut scope = Scope::whole(app);
        if self.before.iter().any(|old| old.pid == window.pid && !old.popup) {
            let is_it = |own: &crate::snapshot::windows::Window| {
                own.native.as_ref().is_some_and(|native| native.id == window.id)
            };
            scope.window = Some(
                self.call
                    .windows(app, &survey)?
                    .into_iter()
                    .find(is_it)
                    .ok_or_else(gone)?
                    .element
                    .handle,
            );
        }
        let extra = FetchOptions { bypass_cache: true, ..FetchOptions::default() };
        let snapshot = self.call.snapshot(&scope, &survey, Breadth::Scope, &extra)?;
        if snapshot.view.scope.is_empty() { Err(gone()) } else { Ok(snapshot) }
    }

    /// What is still to come in the window, and how long that may take.
    fn lacks(
        &self,
        snapshot: &Snapshot,
        window: &NativeWindow,
    ) -> Option<(&'static str, Duration)> {
        let tree = &snapshot.view.tree;
        let mut elements =
            snapshot.view.in_scope().map(|id| &tree[id]).collect::<Vec<_>>().into_iter();
        let is_page = |element: &a11y_core::Element| {
            element.role == Role::Document
                && element.has(Traits::WEB)
                && element.value.as_ref().is_some_and(|url| !url.starts_with("about:"))
        };
        if elements.clone().all(|element| element.unread == Some(Unread::NoTree)) {
            Some(("", TO_GET_A_TREE))
        } else if self.launch.has_url() && !elements.clone().any(is_page) {
            Some(("it shows no page yet", TO_FILL))
        } else if elements.any(|element| {
            element.unread == Some(Unread::NotBuilt)
                || (element.role == Role::Document && element.is(States::BUSY))
        }) {
            Some(("it is still loading", TO_FILL))
        } else if self.launch.file_name().is_some()
            && !self.shows_file(window)
            && snapshot.view.modal().is_none()
        {
            Some(("its title does not name the file", TO_GET_A_TREE))
        } else {
            None
        }
    }

    fn finish(&self, what: &str, budget: usize) -> Result<Opened> {
        let mut window = self.first_window(what)?;
        let (call, mut notes) = (&self.call, Vec::new());
        let (mut since, mut last, mut waiter) = (Instant::now(), None::<Snapshot>, None);
        let mut snapshot = loop {
            if let Some(better) = self.candidate(true)? {
                since = if better.id == window.id { since } else { Instant::now() };
                window = better;
            }
            let is_speck = window.content.width.max(window.content.height) < SMALLEST
                && window.owner.is_none()
                && window.shell.is_none();
            if is_speck
                && notes.is_empty()
                && last.is_some()
                && call
                    .engine
                    .backends
                    .windows
                    .request(&window, WindowRequest::Maximize, &call.deadline)
                    .is_ok()
            {
                notes.push("it came up too small to use, and was maximized");
                last = None;
            }
            let ran_out = self.until.is_expired();
            let snapshot = match self.look_at(&window) {
                Ok(snapshot) => snapshot,
                Err(error) if ran_out || call.is_cancelled() => return Err(error),
                Err(error) if error.code() == Code::Denied => {
                    let message = format!("started {}, but {}", quote_short(what), error.message());
                    return Err(error.with_message(message));
                }
                Err(_) => {
                    self.launch.ended().transpose()?;
                    self.until.sleep(POLL);
                    continue;
                }
            };
            // Some toolkits describe a page only to someone who listens.
            waiter
                .get_or_insert_with(|| EventWaiter::new(call, Some(snapshot.scope.app.id)))
                .catch_up();
            let lack = self.lacks(&snapshot, &window);
            let is_reshaped = |last: &Snapshot| {
                diff(last.diff_input(), snapshot.diff_input())
                    .changes
                    .iter()
                    .any(|change| !matches!(change, Change::Altered { .. }))
            };
            let is_at_rest =
                last.as_ref().is_some_and(|last| !is_reshaped(last)) || since.elapsed() > TO_FILL;
            if ran_out
                || (is_at_rest && lack.is_none_or(|(_, patience)| since.elapsed() > patience))
            {
                notes.extend(lack.map(|lack| lack.0).filter(|note| !note.is_empty()));
                break snapshot;
            }
            last = Some(snapshot);
            self.until.sleep(AT_REST);
        };
        *call.caller.last_used.lock() = Some(snapshot.scope.clone());
        *call.acted_on.lock() = Some(snapshot.scope.clone());
        if let Some(journal) = call.journal {
            let others = self.before.iter().map(|old| old.id).filter(|&id| id != window.id);
            journal.note_opened(&snapshot.scope, others.collect());
        }
        let roots = snapshot.view.scope.clone();
        let tree = call.listing(
            &mut snapshot,
            &roots,
            &outline::Options { budget, ..outline::Options::default() },
        )?;
        let (pid, is_new) = (snapshot.scope.app.pid, self.is_fresh(&window));
        let own = snapshot
            .scope
            .window
            .as_ref()
            .and_then(|handle| snapshot.view.tree.find_handle(handle));
        let name = own
            .and_then(|id| call.info(&snapshot, id).reference)
            .unwrap_or_else(|| format!("pid:{pid}"));
        let mut summary = match is_new {
            true => format!("opened {}", quote_short(what)),
            false => format!(
                "started {}, which was running already and showed nothing new",
                quote_short(what)
            ),
        };
        summary.extend((!notes.is_empty()).then(|| format!(" ({})", notes.join("; "))));
        *call.caller.last_read.lock() = Some(call.remember(snapshot));
        Ok(Opened { summary, pid, window: name, tree, is_new })
    }
}
