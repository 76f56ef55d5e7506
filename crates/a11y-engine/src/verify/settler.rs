//! After delivery: watching the app until there is a verdict.

use std::time::{Duration, Instant};

use a11y_core::diff::{Aspects, Change, diff};
use a11y_core::outline::is_inline_row;
use a11y_core::{Code, Fields, NodeId, Result, Role, States, Unread};

use crate::LONG_WAIT;
use crate::input::operation::{Demand, Operation, Verdict, Via};
use crate::snapshot::read::Snapshot;
use crate::verify::background::{Cause, Doubt, Signature};
use crate::verify::doubts::DoubtWatch;
use crate::verify::postcondition::{Postcondition, ReadBack};

/// How long an app gets to show an effect. With the last read, that is about half a second.
const PATIENCE: Duration = Duration::from_millis(470);
/// How long an app that has stopped answering gets to finish what the action began.
const BUSY: Duration = Duration::from_secs(5);
/// Qt and GTK 4 show a button pressed for 100 to 250 ms before they act. A read in that time would
/// only be in the way when the event comes.
const FIRST_POLL_FOR_EFFECT: Duration = Duration::from_millis(150);
/// Two frames, in which a toolkit lays out what it has just added.
const LAYOUT: Duration = Duration::from_millis(35);
/// How long a process that the action has started gets to show its window.
const HELPER_START: Duration = Duration::from_secs(4);
/// Reads after the verdict is in, while the app goes on changing.
const MAX_REREADS: usize = 6;
const MAX_COMPARED_MATCHES: usize = 2000;

/// One reading after the delivery, and what it shows.
#[derive(Clone)]
pub(crate) struct Observation {
    pub(crate) snapshot: Snapshot,
    pub(crate) target: Option<NodeId>,
    /// Without those that are the app's own.
    pub(crate) changes: Vec<Change>,
    in_doubt: Vec<(Signature, Doubt)>,
    /// Whether any change is certainly the action's.
    has_effect: bool,
    pub(crate) changing_anyway: usize,
    pub(crate) passes: bool,
    /// The first match of `expect` that is new or has changed, or else its first match.
    pub(crate) expected: Option<NodeId>,
    pub(crate) is_expected_fresh: bool,
    /// A window that another process has opened for the app since, and the first match of `expect` in it.
    pub(crate) foreign: Option<(Snapshot, NodeId, Option<NodeId>)>,
}

impl Observation {
    /// Whether there are changes, and each is known to come by itself too.
    pub(crate) fn has_only_recurring(&self) -> bool {
        !self.has_effect
            && !self.in_doubt.is_empty()
            && self.in_doubt.iter().all(|(_, doubt)| *doubt == Doubt::Recurring)
    }

    /// Whether the target's value is not yet right, but has just changed. A busy app takes keys slowly.
    fn is_on_its_way(&self, goal: &Postcondition, fresh: &[Change]) -> bool {
        let is_progress = |change: &Change| {
            matches!(*change, Change::Altered { after, what, .. }
                if Some(after) == self.target && what.contains(Aspects::VALUE))
        };
        matches!(goal.read_back, ReadBack::Required(..))
            && !self.passes
            && fresh.iter().any(is_progress)
    }
}

impl Operation<'_> {
    pub(crate) fn settle(&mut self, goal: &Postcondition) -> Result<Observation> {
        if self.via == Via::Nothing && self.options.expect.is_none() {
            return self.sight(goal, self.snapshot.clone());
        }
        let deadline = self.call.deadline.clone();
        let (mut patience, arriving) = (deadline.within(PATIENCE), deadline.within(BUSY));
        let helper_start = deadline.within(HELPER_START);
        let expecting = deadline.within(self.options.timeout.unwrap_or(LONG_WAIT));
        let awaited =
            if self.call.demand == Demand::Change { expecting.remaining() } else { PATIENCE };
        let watch_limit = deadline.within(awaited + Doubt::Suspect.watch_time());
        let (mut last, mut rereads) = (None::<Observation>, 0);
        let (mut watch, mut first_in_doubt) = (DoubtWatch::default(), None::<Observation>);
        let (started, app) = (Instant::now(), self.snapshot.scope.app.id);
        let is_read_back = !matches!(goal.read_back, ReadBack::Nothing);
        // Real input has been handled by the time that it is delivered.
        let is_prompt = is_read_back || self.via != Via::Action;
        self.waiter.poll = if is_prompt { LAYOUT } else { FIRST_POLL_FOR_EFFECT };
        if is_prompt {
            self.waiter.catch_up();
        } else {
            self.waiter.rest(&patience);
        }
        loop {
            let mut ran_out = patience.is_expired();
            let read_at = Instant::now();
            let snapshot = self.read_when_free()?;
            self.sent_to.iter_mut().for_each(|sent| sent.observe(&snapshot, read_at));
            let latest = last.as_ref().map_or(&self.snapshot, |last| &last.snapshot);
            let fresh = diff(latest.diff_input(), snapshot.diff_input()).changes;
            if let Some(last) = &last {
                let mut memory = self.call.engine.memory.lock();
                for change in &fresh {
                    watch.observe(
                        change,
                        (&last.snapshot, &snapshot),
                        !ran_out,
                        &mut memory.of(app).motion,
                    );
                }
            }
            let reshaped = fresh.iter().any(|change| !matches!(change, Change::Altered { .. }));
            let now = self.sight(goal, snapshot)?;
            // A message that goes and comes back the same is a new one.
            self.matched_before &= now.expected.is_some();
            if now.is_on_its_way(goal, &fresh) && !arriving.is_expired() {
                (patience, ran_out) = (deadline.within(PATIENCE), false);
            }

            let rests_on_changes =
                matches!(goal.read_back, ReadBack::Nothing | ReadBack::Optional(_)) && !now.passes;
            let lacks_effect = rests_on_changes && !now.has_effect;
            if lacks_effect && !now.in_doubt.is_empty() {
                watch.add(&now.in_doubt);
                if first_in_doubt.as_ref().is_none_or(Observation::has_only_recurring) {
                    first_in_doubt = Some(now.clone());
                }
            } else if lacks_effect && ran_out && watch.end().is_none() {
                self.call.engine.memory.lock().of(app).motion.note_ineffective(&goal.did);
            }
            let watching = watch.end().filter(|&end| lacks_effect && end > read_at);
            let watching =
                watching.map(|end| deadline.within(end.saturating_duration_since(Instant::now())));
            let shown = match &goal.read_back {
                ReadBack::Nothing => now.has_effect || now.is_expected_fresh,
                ReadBack::Impossible | ReadBack::Done(..) => true,
                _ => now.passes || now.target.is_none(),
            };
            let awaits_change = self.call.demand == Demand::Change
                && lacks_effect
                && !watch.has_effect()
                && self.canvas.is_none()
                && now.snapshot.popups.len() == self.popups.len();
            let until = if self.options.expect.is_some()
                && (now.expected.is_none() || self.lacks_fresh_match(goal, &now))
                && now.foreign.as_ref().is_none_or(|(.., expected)| expected.is_none())
                && !expecting.is_expired()
            {
                let failed = ran_out && !shown && matches!(goal.read_back, ReadBack::Required(..));
                (!failed).then_some(&expecting)
            } else if self.awaits_helper(&now) && !helper_start.is_expired() {
                Some(&helper_start)
            } else if shown {
                None
            } else if let Some(watching) = watching.as_ref().filter(|_| !watch_limit.is_expired()) {
                Some(watching)
            } else if awaits_change && !expecting.is_expired() {
                Some(&expecting)
            } else {
                (!ran_out).then_some(&patience)
            };
            match until {
                Some(until) => self.waiter.rest(until),
                None if shown
                    && rereads < MAX_REREADS
                    && self.is_unsettled(&now, reshaped, rereads) =>
                {
                    rereads += 1
                }
                None => {
                    // A toast may have faded while it was watched.
                    let is_expired = lacks_effect && now.changes.is_empty() && watch.has_effect();
                    let now = first_in_doubt.filter(|_| is_expired).unwrap_or(now);
                    let mut memory = self.call.engine.memory.lock();
                    let motion = &mut memory.of(app).motion;
                    if now.has_effect || watch.has_effect() {
                        motion.note_effective(&goal.did);
                    }
                    motion.end_action(&now.in_doubt);
                    watch.finish((&self.snapshot, started), motion);
                    return Ok(now);
                }
            }
            last = Some(now);
        }
    }

    /// Whether `expect` must match something new or changed, and matches only what was there.
    pub(crate) fn lacks_fresh_match(&self, goal: &Postcondition, now: &Observation) -> bool {
        let proves_itself =
            now.passes || matches!(goal.read_back, ReadBack::Done(Verdict::Verified, _));
        self.call.demand == Demand::FreshMatch && !now.is_expected_fresh && !proves_itself
    }

    /// Whether the action has started a process that is likely to show a window, and has not yet.
    fn awaits_helper(&self, now: &Observation) -> bool {
        let is_new = |pid: &&u32| !self.snapshot.helpers.contains(pid);
        let has_window = |pid: u32| {
            now.foreign.is_some() && now.snapshot.foreign.iter().any(|window| window.pid() == pid)
        };
        now.snapshot.helpers.iter().filter(is_new).any(|&pid| !has_window(pid))
    }

    /// Whether the app has more to show, after waiting for that.
    fn is_unsettled(&mut self, now: &Observation, reshaped: bool, rereads: usize) -> bool {
        let tree = &now.snapshot.view.tree;
        let is_unfinished = |change: &Change| match *change {
            Change::Added(id) if tree.parent(id).is_none() => {
                tree.descendants(id).is_empty() && tree[id].unread != Some(Unread::NoTree)
            }
            Change::Added(id) => {
                tree.subtree(id).any(|inner| tree[inner].unread == Some(Unread::NotBuilt))
            }
            _ => false,
        };
        let deadline = &self.call.deadline;
        if now.changes.iter().any(is_unfinished) {
            deadline.sleep(LAYOUT * 4);
        } else if reshaped && rereads < MAX_REREADS / 2 {
            deadline.sleep(LAYOUT);
        } else {
            // An event that came during the read may be about something that the read had passed.
            return rereads == 0 && self.waiter.heard(&deadline.within(Duration::ZERO));
        }
        self.waiter.catch_up();
        true
    }

    /// Reads the app again, and waits for it if it is busy.
    pub(crate) fn read_when_free(&self) -> Result<Snapshot> {
        let busy = self.call.deadline.within(BUSY.max(self.options.timeout.unwrap_or_default()));
        loop {
            let read = self.call.refresh(&self.snapshot).and_then(|snapshot| {
                match snapshot.is_held_up_since(&self.snapshot) {
                    true => Err(crate::snapshot::windows::silent(&snapshot.scope.app)),
                    false => Ok(snapshot),
                }
            });
            match read {
                Err(error) if error.code() == Code::NotResponding && !busy.is_expired() => {
                    busy.sleep(LAYOUT)
                }
                read => return read,
            }
        }
    }

    fn new_foreign(
        &self,
        snapshot: &Snapshot,
    ) -> Result<Option<(Snapshot, NodeId, Option<NodeId>)>> {
        let mut new = snapshot
            .foreign
            .iter()
            .filter(|now| self.snapshot.foreign.iter().all(|was| was.id != now.id));
        let Some((mut snapshot, dialog)) = new.find_map(|window| self.call.read_foreign(window))
        else {
            return Ok(None);
        };
        let expected = self.call.expected(&mut snapshot, self.options)?.first().copied();
        Ok(Some((snapshot, dialog, expected)))
    }

    fn sight(&self, goal: &Postcondition, mut snapshot: Snapshot) -> Result<Observation> {
        let found = diff(self.snapshot.diff_input(), snapshot.diff_input());
        // Editing a row's first cell makes it another record, but the field in it is the same.
        let before = &self.snapshot.view.tree;
        let keeps_handle = self.element().role.has_value()
            || !before.ancestors(self.target).any(|outer| before[outer].role.is_item());
        let find_handle =
            || snapshot.view.tree.find_handle(&self.element().handle).filter(|_| keeps_handle);
        let target = found.became[self.target].or_else(find_handle);
        snapshot.view.tree.load(target, Fields::VALUE, &self.call)?;
        let expected = self.call.expected(&mut snapshot, self.options)?;
        let foreign = self.new_foreign(&snapshot)?;
        let tree = &snapshot.view.tree;
        let is_at_target = |id: NodeId| {
            target.is_some_and(|t| {
                tree.parent(t).is_some()
                    && (tree.subtree(t).contains(&id) || tree.subtree(id).contains(&t))
            })
        };
        let mut memory = self.call.engine.memory.lock();
        let motion = &mut memory.of(snapshot.scope.app.id).motion;
        let (mut changes, mut in_doubt, mut has_effect, mut changing_anyway) =
            (Vec::new(), Vec::new(), foreign.is_some(), 0);
        let is_aside = |change: &Change| {
            let (tree, id) = match *change {
                Change::Removed(id) => (&self.snapshot.view.tree, id),
                Change::Added(id) | Change::Altered { after: id, .. } => (tree, id),
            };
            goal.aside.as_ref().is_some_and(|aside| aside(change, tree, id))
        };
        for change in found.changes.into_iter().filter(|change| !is_aside(change)) {
            let cause = match change {
                Change::Altered { after, what: Aspects::FOCUS, .. } if is_at_target(after) => {
                    continue;
                }
                // The system may say only some time after a dialog has opened that it is modal.
                Change::Altered { before: old, after, what: Aspects::STATES }
                    if tree.parent(after).is_none()
                        && (before[old].states ^ tree[after].states) == States::MODAL =>
                {
                    continue;
                }
                Change::Added(id) if tree[id].role == Role::Tooltip => continue,
                Change::Removed(id) if self.snapshot.view.tree[id].role == Role::Tooltip => {
                    continue;
                }
                Change::Altered { after, .. }
                    if Some(after) == target && tree.parent(after).is_some() =>
                {
                    Cause::Action
                }
                _ => motion.cause(&change, &self.snapshot, &snapshot, (&goal.did, self.target)),
            };
            match cause {
                Cause::Action => has_effect = true,
                Cause::InDoubt(doubt) => {
                    in_doubt.push((Signature::of(&change, &self.snapshot, &snapshot), doubt))
                }
                Cause::App => changing_anyway += 1,
            }
            changes.extend((cause != Cause::App).then_some(change));
        }
        let is_fresh = |&id: &NodeId| {
            let touches = |change: &Change| match *change {
                Change::Added(added) => {
                    tree.subtree(added).contains(&id) || tree.subtree(id).contains(&added)
                }
                Change::Altered { after, what, .. } => {
                    what != Aspects::FOCUS
                        && (tree.subtree(id).contains(&after)
                            || (is_inline_row(tree, after) && tree.subtree(after).contains(&id)))
                }
                Change::Removed(gone) => before
                    .parent(gone)
                    .and_then(|outer| found.became[outer])
                    .is_some_and(|outer| tree.subtree(id).contains(&outer)),
            };
            !self.matched_before || changes.iter().any(touches)
        };
        let fresh = expected.iter().copied().take(MAX_COMPARED_MATCHES).find(is_fresh);
        let (expected, is_expected_fresh) = (fresh.or(expected.first().copied()), fresh.is_some());
        let passes = goal.test().zip(target).is_some_and(|(test, target)| test(tree, target));

        Ok(Observation {
            snapshot,
            target,
            changes,
            in_doubt,
            has_effect,
            changing_anyway,
            passes,
            expected,
            is_expected_fresh,
            foreign,
        })
    }
}
