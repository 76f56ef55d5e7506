//! `wait`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use a11y_core::diff::{Change, diff};
use a11y_core::outline::Style;
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Fields, NodeId, Result, States};
use serde::Serialize;

use super::Whereabouts;
use crate::changes::BUDGET;
use crate::look::{Look, require_window};
use crate::target::Ref;
use crate::waiting::Search;
use crate::{Call, ElementInfo, LONG_WAIT, Place, Target};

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
    place: &'a Place,
    options: &'a WaitOptions,
    started: Instant,
    /// For `changed` and `idle`: an earlier look, and when it was made.
    baseline: Option<(Arc<Look>, Instant)>,
    /// For `gone`. None until the first look.
    whereabouts: Option<Whereabouts>,
}

impl Call<'_> {
    pub fn wait(&self, place: &Place, options: &WaitOptions) -> Result<Waited> {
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
            let look = call
                .look_at(&search, app)
                .and_then(|(look, _)| require_window(&look).map(|()| look));
            match look {
                Ok(look) => {
                    seen_app = true;
                    // A window that changes its title is still the one that was meant.
                    let follows_one =
                        matches!(options.until, Until::Gone | Until::Changed | Until::Idle);
                    search.pinned = follows_one.then(|| look.scope.clone());
                    call.note_used(place, &look.scope);
                    wait.judge(look)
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
            Error::new(Code::Timeout, message).seeing(error.seen())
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
    fn subjects(&self, look: &mut Look) -> Result<Vec<NodeId>> {
        let found = match &self.place.target {
            Some(target) => self.call.matches(look, target)?,
            None => look.view.scope.clone(),
        };
        let Some(text) = self.options.text.as_ref().map(|text| text.to_lowercase()) else {
            return Ok(found);
        };
        let tree = &mut look.view.tree;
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
    fn last_whereabouts(&self, now: &Look) -> Whereabouts {
        let (last, mut seen) = (self.call.caller.last_seen.lock().clone(), Whereabouts::default());
        if let Some(last) = last.filter(|last| last.scope.app.id == now.scope.app.id) {
            let mut last = Look::clone(&last);
            let subjects = self.subjects(&mut last).unwrap_or_default();
            seen.note(&last, &subjects);
        }
        seen
    }

    fn absent(&self, look: &mut Look) -> Error {
        let call = &self.call;
        let (what, seen) = match self.place.target.as_ref().map(|target| call.locate(look, target))
        {
            Some(Err(error)) if error.code() != Code::Ambiguous => return error,
            Some(Ok(id)) => (
                call.brief(look, id),
                Some(format!("now: {}", call.line(look, id, Style::default()))),
            ),
            _ => (call.whereabouts(look), None),
        };
        let text = quote_short(self.options.text.as_deref().unwrap_or_default());
        Error::new(Code::NotFound, format!("{what} does not show {text}"))
            .seeing(seen)
            .seeing(call.unsearched(look))
    }

    fn judge(&mut self, mut look: Look) -> Result<Waited> {
        let subjects = self.subjects(&mut look)?;
        self.call.trace_wait(&mut look, subjects.first().copied(), self.place);
        let until = self.options.until;
        if matches!(until, Until::Changed | Until::Idle) {
            return self.compare(look, &subjects);
        }
        let call = &self.call;
        look.view.tree.load(subjects.iter().copied().take(1), Fields::VALUE, call)?;
        let tree = &look.view.tree;
        let not_yet = |id| {
            Error::new(
                Code::Timeout,
                format!("there is {}", call.line(&look, id, Style::default())),
            )
        };
        if until == Until::Gone {
            let mut seen = self.whereabouts.take().unwrap_or_else(|| self.last_whereabouts(&look));
            seen.note(&look, &subjects);
            self.whereabouts = Some(seen.clone());
            if let Some(&id) = subjects.first() {
                return Err(not_yet(id));
            }
            call.check_gone(&look, self.place.target.as_ref(), &seen)?;
            let what = format!("no match in {}", call.whereabouts(&look));
            return Ok(self.done(&what, None, call.unsearched(&look)));
        }
        let holds = |&&id: &&NodeId| match until {
            Until::Enabled => call.check_usable(&look, id).is_ok(),
            Until::Checked => tree[id].is(States::CHECKED),
            Until::Focused if tree.parent(id).is_none() => {
                look.window_of(id).native.as_ref().is_some_and(|n| n.focused)
            }
            Until::Focused => tree.focused(tree.subtree(id)).is_some(),
            _ => true,
        };
        match (subjects.iter().find(holds), subjects.first()) {
            (Some(&id), _) => Ok(self.done(
                &call.line(&look, id, Style::default()),
                Some(call.info(&look, id)),
                Vec::new(),
            )),
            (None, Some(&id)) => Err(not_yet(id)),
            (None, None) => Err(self.absent(&mut look)),
        }
    }

    fn compare(&mut self, mut look: Look, subjects: &[NodeId]) -> Result<Waited> {
        let (call, idle) = (&self.call, self.options.until == Until::Idle);
        look.load_for_diff(call)?;
        let last_seen = call.caller.last_seen.lock().clone();
        let last_seen = last_seen.filter(|last| {
            let covers = last.is_whole || last.scope.window == look.scope.window;
            !idle && last.scope.app.id == look.scope.app.id && covers && !last.extra.hidden
        });
        let first = || (last_seen.unwrap_or_else(|| Arc::new(look.clone())), Instant::now());
        let (baseline, since) = self.baseline.get_or_insert_with(first).clone();
        let mut earlier = Look::clone(&baseline);
        earlier.view.scope = earlier.view.tree.roots().collect();
        let watched_before = self.subjects(&mut earlier).unwrap_or_default();
        let whole = self.place.target.is_none() && self.options.text.is_none();
        let meant = look.scope.window.clone();
        let within = |look: &Look, watched: &[NodeId], id: NodeId| {
            let tree = &look.view.tree;
            let is_meant = |scope: &a11y_core::Handle| look.window_of(id).is_covered_by(scope);
            let touches = |&subject: &NodeId| {
                tree.subtree(subject).contains(&id) || tree.subtree(id).contains(&subject)
            };
            if whole { meant.as_ref().is_none_or(is_meant) } else { watched.iter().any(touches) }
        };
        let mut changes = diff(baseline.reading(), look.reading()).changes;
        changes.retain(|change| match *change {
            Change::Added(id) | Change::Altered { after: id, .. } => within(&look, subjects, id),
            Change::Removed(id) => within(&baseline, &watched_before, id),
        });
        let lines = call.change_lines(&baseline, &mut look, &changes, BUDGET)?;
        let tree = &look.view.tree;
        let busy =
            subjects.iter().flat_map(|&id| tree.subtree(id)).find(|&id| tree[id].is(States::BUSY));
        let met = if idle {
            changes.is_empty() && busy.is_none() && since.elapsed() >= IDLE
        } else {
            !changes.is_empty()
        };
        if subjects.is_empty() && (idle || !met) {
            return Err(self.absent(&mut look));
        }
        if met {
            let waited = self.done(&call.whereabouts(&look), None, lines);
            call.remember(look);
            return Ok(waited);
        }
        let reason = match busy.filter(|_| idle) {
            Some(busy) => format!("{} is busy", call.brief(&look, busy)),
            None if idle => "it keeps changing".to_owned(),
            None => format!("{} is as it was", call.whereabouts(&look)),
        };
        if idle && !changes.is_empty() {
            self.baseline = Some((Arc::new(look), Instant::now()));
        }
        Err(Error::new(Code::Timeout, reason).seeing(lines.into_iter().take(5)))
    }
}
