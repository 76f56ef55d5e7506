//! Acting in a list that gains rows by itself.
//!
//! The record is checked at the last moment. That leaves a gap, since apps act late and tell of
//! changes late, so in a list that keeps moving the action is sent just after a move.

use std::time::{Duration, Instant};

use a11y_core::{Code, Error, Fields, Handle, NodeId, Result};
use foldhash::HashMap;

use crate::Call;
use crate::input::operation::{Operation, Outcome, Via};
use crate::input::record::{Move, Record, Sent, lag};
use crate::policy::rules::PolicyScope;
use crate::snapshot::read::Snapshot;
use crate::verify::postcondition::Postcondition;

/// A list that has moved twice in this time is taken to keep moving.
const RECENT: Duration = Duration::from_secs(30);
/// The longest wait for a list's next move.
const MAX_INTERVAL: Duration = Duration::from_secs(4);
const POLL: Duration = Duration::from_millis(10);
/// For the error in timing a list's moves.
const MARGIN: Duration = Duration::from_millis(40);
const MAX_ATTEMPTS: usize = 6;

#[derive(Clone, Copy)]
struct Moves {
    /// When the last two were noticed, which may be long after they happened.
    noticed: (Option<Instant>, Instant),
    is_refill: bool,
    /// When the last was seen as it happened, and how long that was after the one before.
    timed: Option<(Instant, Duration)>,
}

/// What is known of an app's lists that have moved.
#[derive(Default)]
pub(crate) struct MovingLists(HashMap<Handle, Moves>);

impl MovingLists {
    pub(crate) fn note(&mut self, list: &Handle, moved: Move) {
        self.0.retain(|_, moves| moves.noticed.1.elapsed() < RECENT);
        let known = self.0.get(list);
        let noticed = (known.map(|known| known.noticed.1), Instant::now());
        let timed = known.and_then(|known| known.timed);
        self.0.insert(list.clone(), Moves { noticed, is_refill: moved.is_refill, timed });
    }

    /// None unless the list keeps moving in a way that could take an action to another record.
    fn hazard(&self, list: &Handle, via: Via) -> Option<Moves> {
        let moves = self.0.get(list).filter(|moves| moves.is_refill || via == Via::Pointer)?;
        moves.noticed.0.is_some_and(|first| first.elapsed() < RECENT).then_some(*moves)
    }
}

impl Call<'_> {
    pub(crate) fn note_moves_since_last_call(&self, snapshot: &Snapshot, target: NodeId) {
        let mut memory = self.engine.memory.lock();
        let memory = memory.of(snapshot.scope.app.id);
        let (Some(last), tree) = (memory.motion.last_look(), &snapshot.view.tree) else { return };
        let Some(now) = Record::of(tree, target) else { return };
        let Some(then) = now.in_tree(&last.view.tree) else { return };
        if let Some(moved) = then.find_move(&last.view.tree, tree).filter(|moved| moved.has_gained)
        {
            memory.moving_lists.note(&now.list, moved);
            // A refill that no action can have caused is evidence enough by itself.
            if moved.is_refill && !memory.motion.has_acted() {
                memory.moving_lists.note(&now.list, moved);
            }
        }
    }
}

impl<'a> Operation<'a> {
    /// Begins again for as long as the target's list moves before anything is sent.
    pub(crate) fn while_list_moves(
        begin: impl Fn() -> Result<Self>,
        deliver: impl Fn(&mut Self) -> Result<Postcondition>,
    ) -> Result<Outcome> {
        let mut attempts = 1;
        loop {
            let mut act = begin()?;
            let delivered = deliver(&mut act);
            if !act.has_moved || act.via != Via::Nothing || attempts == MAX_ATTEMPTS {
                return act.finish(delivered);
            }
            attempts += 1;
        }
    }

    fn with_lists<T>(&self, work: impl FnOnce(&mut MovingLists) -> T) -> T {
        work(&mut self.call.engine.memory.lock().of(self.snapshot.scope.app.id).moving_lists)
    }

    /// Whether the target's own action would fire late enough for its list to refill meanwhile.
    pub(crate) fn is_safer_by_pointer(&self) -> bool {
        let record =
            Record::of(&self.snapshot.view.tree, self.target).filter(|record| !record.is_web());
        !self.call.settings().background_only
            && record.is_some_and(|record| {
                self.with_lists(|lists| lists.hazard(&record.list, Via::Action)).is_some()
            })
    }

    /// Reads where the record is, before the pointer is aimed.
    pub(crate) fn measure_record(&mut self) -> Result<()> {
        let marker = Record::marker(&self.snapshot.view.tree, self.target);
        self.snapshot.view.tree.load(marker, Fields::BOUNDS, &self.call)
    }

    fn list_moved(&mut self) -> Error {
        self.has_moved = true;
        Error::new(
            Code::Stale,
            format!("the list that {} is in keeps moving, so nothing was sent", self.brief()),
        )
        .with_hint("try again, or pause or filter the list")
    }

    /// Fails unless the target's record is still as it was read. Returns it, if the target has one.
    pub(crate) fn check_record(&mut self, via: Via) -> Result<Option<(Record, Via)>> {
        // Once something has been sent, the record may have changed because of that.
        let is_first = self.via == Via::Nothing && self.stakes == PolicyScope::Acting;
        let record = is_first.then(|| Record::of(&self.snapshot.view.tree, self.target)).flatten();
        let Some(record) = record else { return Ok(None) };
        if let Some(moves) = self.with_lists(|lists| lists.hazard(&record.list, via)) {
            // A large page tells of a move long after it, so the next is nearer than it seems.
            let is_calm = |(at, interval): (Instant, Duration)| {
                at.elapsed()
                    < (interval / 2).min(interval.saturating_sub(lag(&record, via) + MARGIN))
            };
            if !moves.timed.is_some_and(is_calm) && self.await_move(&record, via, moves)? {
                return Err(self.list_moved());
            }
        }
        let now = record.now(&self.call, via)?;
        if now == record.as_read(via) {
            return Ok(Some((record, via)));
        }
        // A toolkit may describe an element otherwise when it is asked about that one alone.
        let mut snapshot = self.read_when_free()?;
        let same = snapshot.view.tree.find_handle(&self.element().handle);
        let marker = same.and_then(|id| Record::marker(&snapshot.view.tree, id));
        snapshot.view.tree.load(marker, Fields::BOUNDS, &self.call)?;
        let again = same.and_then(|id| Record::of(&snapshot.view.tree, id));
        if again.is_some_and(|again| again.as_read(via) == record.as_read(via))
            && record.now(&self.call, via)? == now
        {
            return Ok(Some((record, via)));
        }
        if let Some(moved) = record
            .find_move(&self.snapshot.view.tree, &snapshot.view.tree)
            .filter(|moved| moved.has_gained)
        {
            self.with_lists(|lists| lists.note(&record.list, moved));
        }
        Err(self.list_moved())
    }

    /// Waits for the list's next move, and for another if its pace is not known. Returns whether one came.
    fn await_move(&mut self, record: &Record, via: Via, moves: Moves) -> Result<bool> {
        let mut times = Vec::new();
        while times.len() < if moves.timed.is_some() { 1 } else { 2 } {
            let (before, until) =
                (record.now(&self.call, via)?, self.call.deadline.within(MAX_INTERVAL));
            while !until.is_expired() && record.now(&self.call, via)? == before {
                until.sleep(POLL);
            }
            if until.is_expired() {
                self.with_lists(|lists| lists.0.remove(&record.list));
                return Ok(!times.is_empty());
            }
            times.push(Instant::now());
        }
        let interval = match times[..] {
            [first, second] => Some(second - first),
            _ => moves.timed.map(|(_, interval)| interval),
        };
        let (now, list) = (Instant::now(), record.list.clone());
        let timed = interval.map(|interval| (now, interval));
        self.with_lists(|lists| {
            lists.0.insert(list, Moves { noticed: (Some(moves.noticed.1), now), timed, ..moves })
        });
        Ok(true)
    }

    /// In a list that keeps moving, a whole read would be too slow to tell whether a move came first.
    pub(crate) fn note_sent(&mut self, sent: Option<(Record, Via)>) {
        let Some((record, via)) = sent else { return };
        let is_moving = self.with_lists(|lists| lists.hazard(&record.list, via)).is_some();
        let mut sent = Sent::new(record, via, is_moving);
        if is_moving {
            self.call.deadline.sleep(sent.settled_at.saturating_duration_since(Instant::now()));
            let now = sent.record.now(&self.call, via);
            sent.is_confirmed = now.is_ok_and(|now| now == sent.record.as_read(via));
        }
        self.sent_to = Some(sent);
    }
}
