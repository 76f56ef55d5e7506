//! Keeps an action from reaching another record when its list moves.
//!
//! The record is checked at the last moment. That still leaves a gap, since apps act late and report
//! changes late. So in a list that keeps moving, the action is sent just after a move.

use std::time::Instant;

use a11y_core::diff::{Change, ChangedFields};
use a11y_core::{Code, Error, Fields, Result};

use crate::input::moving_lists::{ListMoves, Rhythm};
use crate::input::operation::Operation;
use crate::input::record::{Record, RecordMove, record_marker};
use crate::input::sent_record::SentRecord;
use crate::policy::intent::PolicyScope;
use crate::report::action::Via;
use crate::runtime::poll::poll_condition;
use crate::snapshot::model::Snapshot;
use crate::snapshot::read::refresh_when_free;
use crate::timing::{LIST_POLL, LIST_TIMING_MARGIN, MAX_LIST_INTERVAL, SORT_TIME};
use crate::verify::background::BackgroundChanges;

/// The cause of an error that says that nothing was sent, and that another try may succeed.
pub(crate) struct ListMoved;

fn list_moved(op: &Operation) -> Error {
    let message = format!("the list that {} is in keeps moving, so nothing was sent", op.label());
    Error::new(Code::Stale, message)
        .with_hint("try again, or pause or filter the list")
        .with_cause(ListMoved)
}

fn hazard(op: &Operation, record: &Record, via: Via) -> Option<ListMoves> {
    op.with_app_state(|state| state.moving_lists.hazard(&record.list, via, op.call().now()))
}

pub(crate) fn learn_move(op: &Operation, record: &Record, moved: RecordMove) {
    op.with_app_state(|state| state.moving_lists.add_move(&record.list, moved, op.call().now()));
}

/// Learns from how the target's list has moved since the last command.
pub(crate) fn learn_earlier_moves(op: &Operation, background: &BackgroundChanges) {
    let Some(last) = background.last_snapshot() else { return };
    let Some(record) = Record::around(op.node()).and_then(|record| record.find_in(&last)) else {
        return;
    };
    let Some(moved) = record.find_move(&last, op.snapshot()) else { return };
    learn_move(op, &record, moved);
    // A move that no action can have caused is enough evidence by itself, so it counts twice.
    if !background.has_acted() {
        learn_move(op, &record, moved);
    }
}

/// Whether the target's own action would fire late enough for its list to be refilled meanwhile.
pub(crate) fn is_safer_by_pointer(op: &Operation) -> bool {
    let record = Record::around(op.node()).filter(|record| !record.is_in_page());
    !op.settings().background_only
        && record.is_some_and(|record| hazard(op, &record, Via::Action).is_some())
}

/// Whether the target's list may move before a press of the pointer arrives.
pub(crate) fn may_move_under_pointer(op: &Operation) -> bool {
    Record::around(op.node()).is_some_and(|record| hazard(op, &record, Via::Pointer).is_some())
}

/// Reads where the target's record is. The pointer does this before it is aimed.
pub(crate) fn measure_record(op: &mut Operation) -> Result<()> {
    let marker = record_marker(op.node());
    op.target.parts_mut().0.load(&op.reader.call, marker, Fields::BOUNDS)
}

/// Fails unless the target's record is still as it was read. Returns the record, if there is one.
pub(crate) fn check_record(op: &Operation, via: Via) -> Result<Option<Record>> {
    // Once something has been sent, the record may have changed because of that.
    if op.log.via.is_some() || op.guard.scope != PolicyScope::Acting {
        return Ok(None);
    }
    let Some(record) = Record::around(op.node()) else { return Ok(None) };
    let call = op.call();
    if let Some(moves) = hazard(op, &record, via) {
        // A large page reports a move long after it, so the next one is nearer than it seems.
        let is_calm = |Rhythm { last_move, interval }| {
            call.since(last_move)
                < (interval / 2)
                    .min(interval.saturating_sub(record.lag(call, via) + LIST_TIMING_MARGIN))
        };
        if !moves.rhythm.is_some_and(is_calm) && wait_for_move(op, &record, via, moves)? {
            return Err(list_moved(op));
        }
    }
    let state = record.read_state(call, via)?;
    if state == record.known_state(via) {
        return Ok(Some(record));
    }
    // A toolkit may describe an element differently when it is asked about that one alone.
    let mut snapshot = refresh_when_free(&op.reader, op.snapshot(), op.options.timeout)?;
    let marker = snapshot.find(&op.element().handle).and_then(record_marker);
    snapshot.load(call, marker, Fields::BOUNDS)?;
    let again = snapshot.find(&op.element().handle).and_then(Record::around);
    if again.is_some_and(|again| again.known_state(via) == record.known_state(via))
        && record.read_state(call, via)? == state
    {
        return Ok(Some(record));
    }
    if let Some(moved) = record.find_move(op.snapshot(), &snapshot) {
        learn_move(op, &record, moved);
    }
    Err(list_moved(op))
}

/// Waits for the list's next move, and for a second one if its rhythm is not known. Returns whether any came.
fn wait_for_move(op: &Operation, record: &Record, via: Via, moves: ListMoves) -> Result<bool> {
    let call = op.call();
    let next_move = || -> Result<Option<Instant>> {
        let before = record.read_state(call, via)?;
        let has_moved = poll_condition(&call.within(MAX_LIST_INTERVAL), LIST_POLL, || {
            Ok(record.read_state(call, via)? != before)
        })?;
        if !has_moved {
            op.with_app_state(|state| state.moving_lists.forget(&record.list));
        }
        Ok(has_moved.then(|| call.now()))
    };
    let Some(first) = next_move()? else { return Ok(false) };
    let rhythm = match moves.rhythm {
        Some(known) => Some(Rhythm { last_move: first, ..known }),
        None => next_move()?.map(|second| Rhythm { last_move: second, interval: second - first }),
    };
    if let Some(rhythm) = rhythm {
        op.with_app_state(|state| state.moving_lists.set_rhythm(&record.list, moves, rhythm));
    }
    Ok(true)
}

/// Logs that the action has gone to `record`. In a list that keeps moving, the record is checked as soon
/// as that proves anything, since a whole snapshot would be too slow to tell whether a move came first.
pub(crate) fn log_sent_record(op: &mut Operation, record: Record, via: Via) {
    let call = op.call();
    let settled_at = call.now() + record.lag(call, via);
    let is_list_moving = hazard(op, &record, via).is_some();
    let mut is_confirmed = false;
    if is_list_moving {
        call.deadline.until(settled_at).wait();
        is_confirmed =
            record.read_state(call, via).is_ok_and(|state| state == record.known_state(via));
    }
    op.log.sent_record =
        Some(SentRecord { record, via, settled_at, is_confirmed, is_list_moving, is_click: false });
}

/// File managers show a new or renamed item at once, and slide it to its sorted place a moment later.
/// A press that is aimed in between lands on its neighbour.
pub(crate) fn learn_unsorted_items(op: &Operation, after: &Snapshot, changes: &[Change]) {
    let is_new_item = |change: &Change| match *change {
        Change::Added(id) => after.node(id).role.is_item(),
        Change::Modified { after: id, fields, .. } => {
            fields.contains(ChangedFields::NAME) && after.node(id).role.is_item()
        }
        Change::Removed(_) => false,
    };
    // Scrolling only shows items that were there already.
    if op.guard.scope != PolicyScope::Looking && changes.iter().any(is_new_item) {
        op.with_app_state(|state| {
            state.sorted_at = Some(op.call().now() + op.call().time(SORT_TIME))
        });
    }
}

/// If the target is in an item that may be about to move, waits and finds it again.
pub(crate) fn wait_for_sorting(op: &mut Operation) -> Result<()> {
    if op.node().item().is_none() {
        return Ok(());
    }
    let Some(sorted_at) = op.with_app_state(|state| state.sorted_at.take()) else { return Ok(()) };
    op.call().deadline.until(sorted_at).wait();
    op.rebaseline()
}
