//! `wait`.

use std::sync::Arc;
use std::time::Instant;

use a11y_core::diff::Change;
use a11y_core::text::quote_short;
use a11y_core::text::without_direction_marks;
use a11y_core::{Code, Error, Fields, NodeId, Result, States};

use crate::command::read::{Until, WaitCommand};
use crate::command::window_spec::WindowSpec;
use crate::query::absence::{LastSeen, require_gone};
use crate::query::locate::{find_matches, locate, require_usable};
use crate::query::retry::{Search, retry};
use crate::recording::recorder::Recorder;
use crate::render::change::change_lines;
use crate::render::label::to_lines;
use crate::render::tree::describe_until;
use crate::report::read::{WaitEnd, WaitReport};
use crate::report::recording::Recording;
use crate::snapshot::changes::{CHANGES_BUDGET, describe_changes};
use crate::snapshot::labels::{info_of, label_of, line_of, scope_label, unsearched_parts};
use crate::snapshot::model::{Node, Snapshot, changed_node};
use crate::snapshot::reader::Reader;
use crate::timing::{IDLE_TIME, WAIT_TIMEOUT};

/// How many of the latest changes an error lists.
const MAX_LISTED_CHANGES: usize = 5;

pub(crate) struct WaitResult {
    pub(crate) report: WaitReport,
    /// It is set if the report lists changes, which later ones are to be counted from.
    pub(crate) snapshot: Option<Snapshot>,
    pub(crate) recording: Recording,
}

pub(crate) fn wait_for(
    reader: &Reader,
    recorder: Recorder,
    command: &WaitCommand,
) -> Result<WaitResult> {
    let timeout = reader.call.timeout_or(command.timeout, WAIT_TIMEOUT);
    let reader = &reader.allowing(timeout)?;
    let (call, started) = (&reader.call, reader.call.now());
    let mut wait =
        Wait { reader, command, recorder, has_seen_app: false, baseline: None, last_seen: None };
    let mut search = Search::new(&command.target, timeout);
    let ended = retry(call, timeout, |app| match search.read(reader, app) {
        Ok(mut snapshot) => {
            wait.has_seen_app = true;
            // A window that changes its title is still the one that was meant.
            if matches!(command.until, Until::Gone | Until::Changed | Until::Idle) {
                search.scope = Some(snapshot.scope.clone());
            }
            let end = wait.check(&mut snapshot)?;
            let snapshot = matches!(end, WaitEnd::Window { .. }).then_some(snapshot);
            Ok((end, snapshot))
        }
        Err(error) if wait.is_ended_by(&error) => Ok((WaitEnd::WindowGone(error), None)),
        Err(error) => Err(error),
    });
    let (end, snapshot) = ended.map_err(|error| {
        if !error.is_retryable() || call.is_cancelled() {
            return error;
        }
        let (until, ms) = (describe_until(command.until), timeout.as_millis());
        Error::new(Code::Timeout, format!("not {until} after {ms} ms: {}", error.message()))
            .with_details(error.seen())
    })?;
    let report = WaitReport { until: command.until, waited: call.since(started), end };
    Ok(WaitResult { report, snapshot, recording: wait.recorder.finish() })
}

struct Wait<'a> {
    reader: &'a Reader<'a>,
    command: &'a WaitCommand,
    recorder: Recorder,
    has_seen_app: bool,
    /// For `changed` and `idle`: the snapshot to compare with, and since when.
    baseline: Option<(Arc<Snapshot>, Instant)>,
    /// For `gone`. None until the first read.
    last_seen: Option<LastSeen>,
}

impl Wait<'_> {
    /// Whether the error says that the window is absent, and that is what was waited for.
    fn is_ended_by(&self, error: &Error) -> bool {
        let WaitCommand { target: spec, until, text, .. } = self.command;
        let window_ref =
            if let Some(WindowSpec::Ref(reference)) = spec.window { Some(reference) } else { None };
        let are_refs_known = || {
            [window_ref, spec.origin()]
                .into_iter()
                .flatten()
                .all(|reference| self.reader.cache.refs.lock().scope(reference).is_ok())
        };
        let is_absent = match error.code() {
            // A misspelt window must not pass for proof that an element in it has gone.
            Code::NotFound => self.has_seen_app || (spec.element.is_none() && text.is_none()),
            Code::Stale => {
                self.has_seen_app || (!self.reader.call.profile.is_one_shot() && are_refs_known())
            }
            _ => false,
        };
        is_absent && (*until == Until::Gone || (*until == Until::Changed && self.has_seen_app))
    }

    /// The matches of the target that show the text. With no target, the windows, or the elements with the text.
    fn subjects(&self, snapshot: &mut Snapshot) -> Result<Vec<NodeId>> {
        let target = self.command.target.element.as_ref();
        let found = match target {
            Some(target) => find_matches(self.reader, snapshot, target)?,
            None => snapshot.view.scope.clone(),
        };
        let plain = |text: &str| without_direction_marks(text).to_lowercase();
        let Some(text) = self.command.text.as_deref().map(plain) else {
            return Ok(found);
        };
        let inside: Vec<_> = found.iter().flat_map(|&id| snapshot.tree().subtree(id)).collect();
        snapshot.load(&self.reader.call, inside.iter().copied(), Fields::VALUE)?;
        let shows = |node: Node| {
            [Some(&node.name), node.value.as_ref()]
                .into_iter()
                .flatten()
                .any(|shown| plain(shown).contains(&text))
        };
        Ok(match target {
            Some(_) => {
                found.into_iter().filter(|&id| snapshot.node(id).subtree().any(shows)).collect()
            }
            None => inside.into_iter().filter(|&id| shows(snapshot.node(id))).collect(),
        })
    }

    /// An error that may pass means "not yet".
    fn check(&mut self, snapshot: &mut Snapshot) -> Result<WaitEnd> {
        let (reader, until) = (self.reader, self.command.until);
        let subjects = self.subjects(snapshot)?;
        let first = subjects.first().copied();
        self.recorder.add_wait(reader, snapshot, first, &self.command.target);
        if matches!(until, Until::Changed | Until::Idle) {
            return self.compare(snapshot, &subjects);
        }
        snapshot.load(&reader.call, first, Fields::VALUE)?;
        if until == Until::Gone {
            let mut seen = self.last_seen.take().unwrap_or_else(|| self.seen_before_wait(snapshot));
            seen.update(snapshot, &subjects);
            let seen = self.last_seen.insert(seen);
            if first.is_none() {
                require_gone(reader, snapshot, self.command.target.element.as_ref(), seen)?;
                return Ok(WaitEnd::NoMatch {
                    scope: scope_label(reader, snapshot),
                    unsearched: unsearched_parts(reader, snapshot),
                });
            }
        }
        let holds = |node: &Node| match until {
            Until::Present => true,
            Until::Enabled => require_usable(reader, *node).is_ok(),
            Until::Checked => node.is(States::CHECKED),
            Until::Focused if node.is_root() => node.window().has_focus(),
            Until::Focused => node.focused().is_some(),
            Until::Gone | Until::Changed | Until::Idle => false,
        };
        match (subjects.iter().map(|&id| snapshot.node(id)).find(holds), first) {
            (Some(node), _) => {
                Ok(WaitEnd::Element { line: line_of(reader, node), element: info_of(reader, node) })
            }
            (None, Some(first)) => Err(Error::new(
                Code::Timeout,
                format!("there is {}", line_of(reader, snapshot.node(first))),
            )),
            (None, None) => Err(self.no_subject(snapshot)),
        }
    }

    /// Where the subject was when the caller last saw the app. It may have gone before the wait began.
    fn seen_before_wait(&self, now: &Snapshot) -> LastSeen {
        let last = self.reader.memory.last_seen.lock().clone();
        let mut seen = LastSeen::default();
        if let Some(mut last) =
            last.filter(|last| last.app().id == now.app().id).map(Arc::unwrap_or_clone)
        {
            let subjects = self.subjects(&mut last).unwrap_or_default();
            seen.update(&last, &subjects);
        }
        seen
    }

    fn no_subject(&self, snapshot: &mut Snapshot) -> Error {
        let reader = self.reader;
        let (what, now) = match self
            .command
            .target
            .element
            .as_ref()
            .map(|target| locate(reader, snapshot, target))
        {
            Some(Err(error)) if error.code() != Code::Ambiguous => return error,
            Some(Ok(id)) => (
                label_of(reader, snapshot.node(id)),
                Some(format!("now: {}", line_of(reader, snapshot.node(id)))),
            ),
            _ => (scope_label(reader, snapshot), None),
        };
        let text = quote_short(self.command.text.as_deref().unwrap_or_default());
        Error::new(Code::NotFound, format!("{what} does not show {text}"))
            .with_details(now)
            .with_details(to_lines(unsearched_parts(reader, snapshot)))
    }

    /// For `changed`, that is the caller's last snapshot if it covers the same. Otherwise it is `now`.
    fn first_baseline(&self, now: &Snapshot) -> Arc<Snapshot> {
        let is_comparable = |last: &Arc<Snapshot>| {
            last.app().id == now.app().id
                && (last.is_whole || last.scope.window == now.scope.window)
                && !last.options.hidden
        };
        let last = self
            .reader
            .memory
            .last_seen
            .lock()
            .clone()
            .filter(|last| self.command.until == Until::Changed && is_comparable(last));
        last.unwrap_or_else(|| Arc::new(now.clone()))
    }

    /// The changes since `baseline` that are in or around the subjects.
    fn relevant_changes(
        &self,
        baseline: &Snapshot,
        now: &Snapshot,
        subjects: &[NodeId],
    ) -> Vec<Change> {
        let mut earlier = baseline.clone();
        earlier.view.scope = baseline.tree().roots().collect();
        let earlier_subjects = self.subjects(&mut earlier).unwrap_or_default();
        let is_whole_window = self.command.target.element.is_none() && self.command.text.is_none();
        let mut changes = baseline.diff_to(now).changes;
        changes.retain(|change| {
            let node = changed_node(change, baseline, now);
            if is_whole_window {
                return now
                    .scope
                    .window
                    .as_ref()
                    .is_none_or(|named| node.window().is_part_of(named));
            }
            let subjects =
                if matches!(change, Change::Removed(_)) { &earlier_subjects } else { subjects };
            subjects.iter().any(|&subject| node.snapshot().node(subject).overlaps(node))
        });
        changes
    }

    fn compare(&mut self, snapshot: &mut Snapshot, subjects: &[NodeId]) -> Result<WaitEnd> {
        let (reader, call) = (self.reader, &self.reader.call);
        let is_idle_wait = self.command.until == Until::Idle;
        snapshot.load_for_diff(call)?;
        let (baseline, since) =
            self.baseline.take().unwrap_or_else(|| (self.first_baseline(snapshot), call.now()));
        self.baseline = Some((baseline.clone(), since));
        let changes = self.relevant_changes(&baseline, snapshot, subjects);
        let has_changed = !changes.is_empty();
        let changes = describe_changes(reader, &baseline, snapshot, &changes, CHANGES_BUDGET)?;
        if subjects.is_empty() && (is_idle_wait || !has_changed) {
            return Err(self.no_subject(snapshot));
        }
        let busy = subjects
            .iter()
            .flat_map(|&id| snapshot.node(id).subtree())
            .find(|node| node.is(States::BUSY));
        let reason = match busy {
            _ if !is_idle_wait => {
                (!has_changed).then(|| format!("{} is as it was", scope_label(reader, snapshot)))
            }
            Some(busy) => Some(format!("{} is busy", label_of(reader, busy))),
            None => (has_changed || call.since(since) < call.time(IDLE_TIME))
                .then(|| "it keeps changing".to_owned()),
        };
        let Some(reason) = reason else {
            return Ok(WaitEnd::Window { scope: scope_label(reader, snapshot), changes });
        };
        if is_idle_wait && has_changed {
            self.baseline = Some((Arc::new(snapshot.clone()), call.now()));
        }
        Err(Error::new(Code::Timeout, reason)
            .with_details(change_lines(&changes).into_iter().take(MAX_LISTED_CHANGES)))
    }
}
