//! After delivery: watching the app until there is a verdict.

use std::time::{Duration, Instant};

use a11y_core::diff::{Aspects, Change, diff};
use a11y_core::outline::Style;
use a11y_core::{Code, Deadline, Error, Fields, NodeId, Result, Role, Tree, Unread};
use foldhash::HashSet;

use super::motion::{Cause, PERIOD, Spot, spot};
use super::{Act, Outcome, Verdict, Via};
use crate::LONG_WAIT;
use crate::changes::BUDGET;
use crate::look::Look;

/// How long an app gets to show an effect. With the last read, that is about half a second.
const PATIENCE: Duration = Duration::from_millis(470);
/// How long an app that has stopped answering gets to finish what the action began.
const BUSY: Duration = Duration::from_secs(5);
/// Qt and GTK 4 show a button pressed for 100 to 250 ms before they act. A read in that time would
/// only be in the way when the event comes.
const FIRST_POLL_FOR_EFFECT: Duration = Duration::from_millis(150);
/// Two frames, in which a toolkit lays out what it has just added.
const LAYOUT: Duration = Duration::from_millis(35);
/// Reads after the verdict is in, while the app goes on changing.
const MOST_REREADS: usize = 6;

type Test = Box<dyn Fn(&Tree, NodeId) -> bool>;

/// What an action is meant to bring about.
pub(super) struct Goal {
    /// What was done, such as `clicked button "Save" [e4]`.
    did: String,
    read_back: ReadBack,
}

enum ReadBack {
    /// Only changes can speak for it.
    Nothing,
    /// The target cannot be read, and the action may well have worked with no change to see.
    Impossible,
    /// The target must pass the test. The text says what that would look like.
    Required(Test, String),
    /// Passing verifies it, but failing does not show that it went wrong.
    Optional(Test),
}

impl Goal {
    pub(super) fn effect(did: String) -> Self {
        Self { did, read_back: ReadBack::Nothing }
    }

    pub(super) fn blind(did: String) -> Self {
        Self { did, read_back: ReadBack::Impossible }
    }

    pub(super) fn state(
        did: String,
        wanted: String,
        test: impl Fn(&Tree, NodeId) -> bool + 'static,
    ) -> Self {
        Self { did, read_back: ReadBack::Required(Box::new(test), wanted) }
    }

    pub(super) fn hoped(did: String, test: impl Fn(&Tree, NodeId) -> bool + 'static) -> Self {
        Self { did, read_back: ReadBack::Optional(Box::new(test)) }
    }

    fn test(&self) -> Option<&Test> {
        match &self.read_back {
            ReadBack::Required(test, _) | ReadBack::Optional(test) => Some(test),
            ReadBack::Nothing | ReadBack::Impossible => None,
        }
    }
}

/// One reading after the delivery, and what it shows.
struct Sighting {
    look: Look,
    target: Option<NodeId>,
    /// Without those that are the app's own.
    changes: Vec<Change>,
    in_doubt: Vec<Spot>,
    /// Whether any change is certainly the action's.
    has_effect: bool,
    changing_anyway: usize,
    passes: bool,
    /// The first match of `expect`.
    expected: Option<NodeId>,
}

fn in_doubt(did: &str, error: &Error) -> Error {
    let message = format!("{did}, but could not see what came of it: {}", error.message());
    Error::new(Code::InDoubt, message).after_sending()
}

impl Act<'_> {
    /// Ends an action, given what came of its delivery.
    pub(super) fn finish(mut self, delivered: Result<Goal>) -> Result<Outcome> {
        self.real_input = None;
        let goal = delivered.map_err(|error| match error.code() {
            _ if self.via == Via::Nothing => error,
            Code::NotResponding => in_doubt(&format!("began on {}", self.brief()), &error),
            _ => error.after_sending(),
        })?;
        let started = Instant::now();
        let sighting = self.settle(&goal).map_err(|error| in_doubt(&goal.did, &error))?;
        self.report(&goal, sighting, started.elapsed()).map_err(Error::after_sending)
    }

    fn settle(&mut self, goal: &Goal) -> Result<Sighting> {
        if self.via == Via::Nothing && self.options.expect.is_none() {
            return self.sight(goal, self.look.clone());
        }
        let deadline = self.call.deadline.clone();
        let patience = deadline.within(PATIENCE);
        let expecting = deadline.within(self.options.timeout.unwrap_or(LONG_WAIT));
        let (mut last, mut rereads) = (None::<Sighting>, 0);
        let (mut doubt_ends, mut moved) = (None::<Deadline>, HashSet::default());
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
            let ran_out = patience.is_over();
            let look = self.read_when_free()?;
            let latest = last.as_ref().map_or(&self.look, |last| &last.look);
            let fresh = diff(latest.reading(), look.reading()).changes;
            if let Some(last) = &last {
                let mut memory = self.call.engine.memory.lock();
                let motion = &mut memory.of(look.scope.app.id).motion;
                for spot in fresh.iter().map(|change| spot(change, &last.look, &look)) {
                    moved.insert(spot);
                    if last.in_doubt.contains(&spot) {
                        motion.saw_again(spot);
                    }
                }
            }
            let reshaped = fresh.iter().any(|change| !matches!(change, Change::Altered { .. }));
            let now = self.sight(goal, look)?;

            let rests_on_changes =
                matches!(goal.read_back, ReadBack::Nothing | ReadBack::Optional(_)) && !now.passes;
            let only_doubt = rests_on_changes && !now.has_effect && !now.in_doubt.is_empty();
            if only_doubt && doubt_ends.is_none() {
                doubt_ends = Some(deadline.within(PERIOD));
            }
            let shown = match &goal.read_back {
                ReadBack::Nothing => {
                    now.has_effect || (now.expected.is_some() && !self.matched_before)
                }
                ReadBack::Impossible => true,
                _ => now.passes || now.target.is_none(),
            };
            let until = if self.options.expect.is_some()
                && now.expected.is_none()
                && !expecting.is_over()
            {
                let failed = ran_out && !shown && matches!(goal.read_back, ReadBack::Required(..));
                (!failed).then_some(&expecting)
            } else if shown {
                None
            } else if let Some(doubting) =
                doubt_ends.as_ref().filter(|ends| only_doubt && !ends.is_over())
            {
                Some(doubting)
            } else {
                (!ran_out).then_some(&patience)
            };
            match until {
                Some(until) => self.waiter.rest(until),
                None if shown
                    && rereads < MOST_REREADS
                    && self.is_unsettled(&now, reshaped, rereads) =>
                {
                    rereads += 1
                }
                None => {
                    if doubt_ends.is_some_and(|ends| ends.is_over()) {
                        self.call
                            .engine
                            .memory
                            .lock()
                            .of(now.look.scope.app.id)
                            .motion
                            .saw_period(&moved);
                    }
                    return Ok(now);
                }
            }
            last = Some(now);
        }
    }

    /// Whether the app has more to show, after waiting for that.
    fn is_unsettled(&mut self, now: &Sighting, reshaped: bool, rereads: usize) -> bool {
        let tree = &now.look.view.tree;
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
            deadline.pause(LAYOUT * 4);
        } else if reshaped && rereads < MOST_REREADS / 2 {
            deadline.pause(LAYOUT);
        } else {
            // An event that came during the read may be about something that the read had passed.
            return rereads == 0 && self.waiter.heard(&deadline.within(Duration::ZERO));
        }
        self.waiter.catch_up();
        true
    }

    fn read_when_free(&self) -> Result<Look> {
        let busy = self.call.deadline.within(BUSY.max(self.options.timeout.unwrap_or_default()));
        loop {
            match self.call.look_again(&self.look) {
                Err(error) if error.code() == Code::NotResponding && !busy.is_over() => {
                    busy.pause(LAYOUT)
                }
                read => return read,
            }
        }
    }

    fn sight(&self, goal: &Goal, mut look: Look) -> Result<Sighting> {
        let found = diff(self.look.reading(), look.reading());
        // Editing a row's first cell makes it another record, but the field in it is the same.
        let target =
            found.became[self.target].or_else(|| look.view.tree.by_handle(&self.element().handle));
        look.view.tree.load(target, Fields::VALUE, &self.call)?;
        let expected = self.call.expected(&mut look, self.options)?;
        let tree = &look.view.tree;
        let is_at_target = |id: NodeId| {
            target.is_some_and(|t| {
                tree.parent(t).is_some()
                    && (tree.subtree(t).contains(&id) || tree.subtree(id).contains(&t))
            })
        };
        let mut memory = self.call.engine.memory.lock();
        let motion = &mut memory.of(look.scope.app.id).motion;
        let (mut changes, mut in_doubt, mut has_effect, mut changing_anyway) =
            (Vec::new(), Vec::new(), false, 0);
        for change in found.changes {
            let cause = match change {
                Change::Altered { after, what: Aspects::FOCUS, .. } if is_at_target(after) => {
                    continue;
                }
                Change::Added(id) if tree[id].role == Role::Tooltip => continue,
                Change::Removed(id) if self.look.view.tree[id].role == Role::Tooltip => continue,
                Change::Altered { after, .. }
                    if Some(after) == target && tree.parent(after).is_some() =>
                {
                    Cause::Action
                }
                _ => motion.cause(&change, &self.look, &look),
            };
            match cause {
                Cause::Action => has_effect = true,
                Cause::InDoubt => in_doubt.push(spot(&change, &self.look, &look)),
                Cause::App => changing_anyway += 1,
            }
            changes.extend((cause != Cause::App).then_some(change));
        }
        let passes = goal.test().zip(target).is_some_and(|(test, target)| test(tree, target));

        Ok(Sighting {
            look,
            target,
            changes,
            in_doubt,
            has_effect,
            changing_anyway,
            passes,
            expected,
        })
    }

    fn report(mut self, goal: &Goal, seen: Sighting, took: Duration) -> Result<Outcome> {
        let matched_before = self.matched_before;
        let Sighting { mut look, target, mut changes, passes, expected, changing_anyway, .. } =
            seen;
        let (call, did, ms) = (&self.call, &goal.did, took.as_millis());
        let any_change = !changes.is_empty();
        let mismatch = match &goal.read_back {
            ReadBack::Required(_, wanted) => {
                target.filter(|_| !passes).map(|target| (target, wanted))
            }
            _ => None,
        };
        if passes || mismatch.is_some() {
            changes.retain(
                |change| !matches!(change, Change::Altered { after, .. } if Some(*after) == target),
            );
        }
        if changes.iter().any(
            |change| matches!(*change, Change::Added(id) if look.view.tree.parent(id).is_none()),
        ) {
            call.engine.memory.lock().of(look.scope.app.id).motion.saw_new_window();
        }
        let listed = if self.options.quiet { &[][..] } else { &changes };
        let lines = call.change_lines(&self.look, &mut look, listed, BUDGET);
        let lines = lines.map_err(|error| in_doubt(did, &error))?;
        let look = call.remember(look);
        call.journal.inspect(|journal| journal.note_seen(&look));
        let line = |id| call.line(&look, id, Style { empty_values: true, ..Style::default() });

        if let Some((target, wanted)) = mismatch {
            let message = format!("wanted {wanted}, but read back {}", line(target));
            return Err(Error::new(Code::Mismatch, message).seeing(lines));
        }
        if let Some(expect) = self.options.expect.as_ref().filter(|_| expected.is_none()) {
            let message = format!("{did}, but nothing matched `{expect}` in {ms} ms");
            return Err(Error::new(Code::Timeout, message)
                .seeing(lines)
                .next("read the window before you repeat it"));
        }
        let (verdict, mut summary) = match (
            target.filter(|_| passes),
            expected.filter(|_| !matched_before),
        ) {
            (Some(target), _) => (Verdict::Verified, line(target)),
            (None, Some(expected)) => {
                (Verdict::Verified, format!("{did}, and now there is {}", line(expected)))
            }
            _ if matches!(goal.read_back, ReadBack::Impossible) => {
                (Verdict::Sent, format!("{did}, which cannot be read back"))
            }
            _ if any_change => (Verdict::Changed, did.clone()),
            _ => (
                Verdict::Unchanged,
                format!(
                    "{did}, and saw no change in {ms} ms. The app may still be working: wait or read, do not repeat"
                ),
            ),
        };
        let remarks = [
            (self.via == Via::Nothing, "it was so already; nothing was sent"),
            (look.view.tree.ids().is_empty(), "the app has no window left"),
            (goal.test().is_some() && target.is_none(), "it went before it could be read back"),
            (
                matched_before && !passes,
                "expect matched before the action too, so it proves nothing",
            ),
            (changing_anyway > 0 && !any_change, "what was changing anyway is left out"),
        ];
        self.notes.extend(
            remarks.into_iter().filter(|remark| remark.0).map(|remark| remark.1.to_owned()),
        );
        if !self.notes.is_empty() {
            summary = format!("{summary} ({})", self.notes.join("; "));
        }
        let element = target.map(|id| call.info(&look, id));
        Ok(Outcome { verdict, summary, via: self.via, element, changes: lines })
    }
}
