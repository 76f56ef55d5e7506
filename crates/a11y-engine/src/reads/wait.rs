//! `wait`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use a11y_core::diff::{Change, diff};
use a11y_core::outline::Style;
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Fields, NodeId, Result, States};
use serde::Serialize;

use crate::command::target::Ref;
use crate::query::retry::Search;
use crate::reads::exports::LastSeen;
use crate::snapshot::changes::BUDGET;
use crate::snapshot::read::{Snapshot, require_window};
use crate::{Call, ElementInfo, LONG_WAIT, Target, TargetSpec};

/// How long a window must stay the same to be idle.
const IDLE: Duration = Duration::from_millis(500);

/// What to wait for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Until {
    /// Something matches.
    #[default]
    Present,
    /// Nothing matches.
    Gone,
    /// A match is enabled, and no modal dialog is in its way.
    Enabled,
    /// A match has the keyboard focus.
    Focused,
    /// A match is checked.
    Checked,
    /// It differs from when this caller last saw it, or else from when the wait began.
    Changed,
    /// It has not changed for half a second, and nothing in it is busy.
    Idle,
}

impl Until {
    fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Debug, Default)]
pub struct WaitOptions {
    pub until: Until,
    /// Only elements whose name or value contains this count.
    pub text: Option<String>,
    pub timeout: Option<Duration>,
}

/// A wait that ended well.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Waited {
    /// How long it took.
    pub waited_ms: u64,
    /// The element that ended it, if one did.
    pub element: Option<ElementInfo>,
    /// The lines as they print.
    pub lines: Vec<String>,
}

struct Wait<'a> {
    call: Call<'a>,
    place: &'a TargetSpec,
    options: &'a WaitOptions,
    started: Instant,
    /// For `changed` and `idle`: an earlier look, and when it was made.
    baseline: Option<(Arc<Snapshot>, Instant)>,
    /// For `gone`. None until the first look.
    whereabouts: Option<LastSeen>,
}

impl Call<'_> {
    pub fn wait(&self, place: &TargetSpec, options: &WaitOptions) -> Result<Waited> {
        if options.until == Until::Checked {
            place.required_target()?;
        }
        let timeout = options.timeout.unwrap_or(LONG_WAIT);
        let call = self.allowing(timeout)?;
        let mut wait = Wait {
            call: call.clone(),
            place,
            options,
            started: Instant::now(),
            baseline: None,
            whereabouts: None,
        };
        let mut search = Search::new(place, timeout);
        let mut seen_app = false;
        let outcome = call.retry(timeout, |app| {
            let snapshot = call
                .look_at(&search, app)
                .and_then(|(snapshot, _)| require_window(&snapshot).map(|()| snapshot));
            match snapshot {
                Ok(snapshot) => {
                    seen_app = true;
                    // A window that changes its title is still the one that was meant.
                    let follows_one =
                        matches!(options.until, Until::Gone | Until::Changed | Until::Idle);
                    search.pinned = follows_one.then(|| snapshot.scope.clone());
                    call.note_used(place, &snapshot.scope);
                    wait.judge(snapshot)
                }
                Err(error) if wait.is_ended_by(&error, seen_app) => {
                    Ok(wait.done(error.message(), None, Vec::new()))
                }
                Err(error) => Err(error),
            }
        });
        outcome.map_err(|error| {
            if !error.is_retryable() || call.is_cancelled() {
                return error;
            }
            let message = format!(
                "not {} after {} ms: {}",
                options.until.word(),
                timeout.as_millis(),
                error.message()
            );
            Error::new(Code::Timeout, message).with_details(error.seen())
        })
    }
}

impl Wait<'_> {
    /// Whether the absence of the window is what was waited for.
    fn is_ended_by(&self, error: &Error, seen_app: bool) -> bool {
        let named = [
            self.place.window.as_deref().and_then(Ref::parse),
            self.place.target.as_ref().and_then(Target::reference),
        ];
        let is_known = |reference: &Ref| self.call.engine.refs.lock().scope(*reference).is_ok();
        let absent = match error.code() {
            // A misspelt window must not pass for proof that an element in it has gone.
            Code::NotFound => {
                seen_app || (self.place.target.is_none() && self.options.text.is_none())
            }
            Code::Stale => {
                seen_app || (!self.call.caller.short_lived && named.iter().flatten().all(is_known))
            }
            _ => false,
        };
        absent
            && (self.options.until == Until::Gone
                || (self.options.until == Until::Changed && seen_app))
    }

    fn done(&self, what: &str, element: Option<ElementInfo>, more: Vec<String>) -> Waited {
        let waited_ms = u64::try_from(self.started.elapsed().as_millis()).unwrap_or(u64::MAX);
        let first = format!("{} after {waited_ms} ms: {what}", self.options.until.word());
        Waited { waited_ms, element, lines: [first].into_iter().chain(more).collect() }
    }

    /// The matches of the target, or else the windows, that have the text.
    fn subjects(&self, snapshot: &mut Snapshot) -> Result<Vec<NodeId>> {
        let found = match &self.place.target {
            Some(target) => self.call.matches(snapshot, target)?,
            None => snapshot.view.scope.clone(),
        };
        let Some(text) = self.options.text.as_ref().map(|text| text.to_lowercase()) else {
            return Ok(found);
        };
        let tree = &mut snapshot.view.tree;
        let inside: Vec<_> = found.iter().flat_map(|&id| tree.subtree(id)).collect();
        tree.load(inside.iter().copied(), Fields::VALUE, &self.call)?;
        let shows = |&id: &NodeId| {
            let texts = [Some(&tree[id].name), tree[id].value.as_ref()];
            texts.into_iter().flatten().any(|shown| shown.to_lowercase().contains(&text))
        };
        Ok(match self.place.target {
            Some(_) => found
                .into_iter()
                .filter(|&id| tree.subtree(id).any(|inner| shows(&inner)))
                .collect(),
            None => inside.into_iter().filter(shows).collect(),
        })
    }

    /// Where the subject was when this caller last saw the app. It may have gone before the wait began.
    fn last_whereabouts(&self, now: &Snapshot) -> LastSeen {
        let (last, mut seen) = (self.call.caller.last_seen.lock().clone(), LastSeen::default());
        if let Some(last) = last.filter(|last| last.scope.app.id == now.scope.app.id) {
            let mut last = Snapshot::clone(&last);
            let subjects = self.subjects(&mut last).unwrap_or_default();
            seen.note(&last, &subjects);
        }
        seen
    }

    fn absent(&self, snapshot: &mut Snapshot) -> Error {
        let call = &self.call;
        let (what, seen) =
            match self.place.target.as_ref().map(|target| call.locate(snapshot, target)) {
                Some(Err(error)) if error.code() != Code::Ambiguous => return error,
                Some(Ok(id)) => (
                    call.brief(snapshot, id),
                    Some(format!("now: {}", call.line(snapshot, id, Style::default()))),
                ),
                _ => (call.whereabouts(snapshot), None),
            };
        let text = quote_short(self.options.text.as_deref().unwrap_or_default());
        Error::new(Code::NotFound, format!("{what} does not show {text}"))
            .with_details(seen)
            .with_details(call.unsearched(snapshot))
    }

    fn judge(&mut self, mut snapshot: Snapshot) -> Result<Waited> {
        let subjects = self.subjects(&mut snapshot)?;
        self.call.trace_wait(&mut snapshot, subjects.first().copied(), self.place);
        let until = self.options.until;
        if matches!(until, Until::Changed | Until::Idle) {
            return self.compare(snapshot, &subjects);
        }
        let call = &self.call;
        snapshot.view.tree.load(subjects.iter().copied().take(1), Fields::VALUE, call)?;
        let tree = &snapshot.view.tree;
        let not_yet = |id| {
            Error::new(
                Code::Timeout,
                format!("there is {}", call.line(&snapshot, id, Style::default())),
            )
        };
        if until == Until::Gone {
            let mut seen =
                self.whereabouts.take().unwrap_or_else(|| self.last_whereabouts(&snapshot));
            seen.note(&snapshot, &subjects);
            self.whereabouts = Some(seen.clone());
            if let Some(&id) = subjects.first() {
                return Err(not_yet(id));
            }
            call.check_gone(&snapshot, self.place.target.as_ref(), &seen)?;
            let what = format!("no match in {}", call.whereabouts(&snapshot));
            return Ok(self.done(&what, None, call.unsearched(&snapshot)));
        }
        let holds = |&&id: &&NodeId| match until {
            Until::Enabled => call.check_usable(&snapshot, id).is_ok(),
            Until::Checked => tree[id].is(States::CHECKED),
            Until::Focused if tree.parent(id).is_none() => {
                snapshot.window_of(id).native.as_ref().is_some_and(|n| n.focused)
            }
            Until::Focused => tree.focused(tree.subtree(id)).is_some(),
            _ => true,
        };
        match (subjects.iter().find(holds), subjects.first()) {
            (Some(&id), _) => Ok(self.done(
                &call.line(&snapshot, id, Style::default()),
                Some(call.info(&snapshot, id)),
                Vec::new(),
            )),
            (None, Some(&id)) => Err(not_yet(id)),
            (None, None) => Err(self.absent(&mut snapshot)),
        }
    }

    fn compare(&mut self, mut snapshot: Snapshot, subjects: &[NodeId]) -> Result<Waited> {
        let (call, idle) = (&self.call, self.options.until == Until::Idle);
        snapshot.load_for_diff(call)?;
        let last_seen = call.caller.last_seen.lock().clone();
        let last_seen = last_seen.filter(|last| {
            let covers = last.is_whole || last.scope.window == snapshot.scope.window;
            !idle && last.scope.app.id == snapshot.scope.app.id && covers && !last.extra.hidden
        });
        let first = || (last_seen.unwrap_or_else(|| Arc::new(snapshot.clone())), Instant::now());
        let (baseline, since) = self.baseline.get_or_insert_with(first).clone();
        let mut earlier = Snapshot::clone(&baseline);
        earlier.view.scope = earlier.view.tree.roots().collect();
        let watched_before = self.subjects(&mut earlier).unwrap_or_default();
        let whole = self.place.target.is_none() && self.options.text.is_none();
        let meant = snapshot.scope.window.clone();
        let within = |snapshot: &Snapshot, watched: &[NodeId], id: NodeId| {
            let tree = &snapshot.view.tree;
            let is_meant = |scope: &a11y_core::Handle| snapshot.window_of(id).is_covered_by(scope);
            let touches = |&subject: &NodeId| {
                tree.subtree(subject).contains(&id) || tree.subtree(id).contains(&subject)
            };
            if whole { meant.as_ref().is_none_or(is_meant) } else { watched.iter().any(touches) }
        };
        let mut changes = diff(baseline.diff_input(), snapshot.diff_input()).changes;
        changes.retain(|change| match *change {
            Change::Added(id) | Change::Altered { after: id, .. } => {
                within(&snapshot, subjects, id)
            }
            Change::Removed(id) => within(&baseline, &watched_before, id),
        });
        let lines = call.change_lines(&baseline, &mut snapshot, &changes, BUDGET)?;
        let tree = &snapshot.view.tree;
        let busy =
            subjects.iter().flat_map(|&id| tree.subtree(id)).find(|&id| tree[id].is(States::BUSY));
        let met = if idle {
            changes.is_empty() && busy.is_none() && since.elapsed() >= IDLE
        } else {
            !changes.is_empty()
        };
        if subjects.is_empty() && (idle || !met) {
            return Err(self.absent(&mut snapshot));
        }
        if met {
            let waited = self.done(&call.whereabouts(&snapshot), None, lines);
            call.remember(snapshot);
            return Ok(waited);
        }
        let reason = match busy.filter(|_| idle) {
            Some(busy) => format!("{} is busy", call.brief(&snapshot, busy)),
            None if idle => "it keeps changing".to_owned(),
            None => format!("{} is as it was", call.whereabouts(&snapshot)),
        };
        if idle && !changes.is_empty() {
            self.baseline = Some((Arc::new(snapshot), Instant::now()));
        }
        Err(Error::new(Code::Timeout, reason).with_details(lines.into_iter().take(5)))
    }
}
