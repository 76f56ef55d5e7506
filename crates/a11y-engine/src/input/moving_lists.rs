//! What is known of the lists of one app that gain rows by themselves.

use std::time::{Duration, Instant};

use a11y_core::Handle;
use foldhash::HashMap;

use crate::input::record::RecordMove;
use crate::report::action::Via;
use crate::timing::LIST_MEMORY;

#[derive(Clone, Copy)]
pub(crate) struct ListMoves {
    /// When the last two moves were noticed, which may be long after they happened.
    previous: Option<Instant>,
    latest: Instant,
    is_refill: bool,
    pub(crate) rhythm: Option<Rhythm>,
}

/// The timing of moves that were watched as they happened.
#[derive(Clone, Copy)]
pub(crate) struct Rhythm {
    pub(crate) last_move: Instant,
    pub(crate) interval: Duration,
}

#[derive(Default)]
pub(crate) struct MovingLists(HashMap<Handle, ListMoves>);

impl MovingLists {
    /// Only a move that came with a new record counts, as the others may be the caller's own doing.
    pub(crate) fn add_move(&mut self, list: &Handle, moved: RecordMove, now: Instant) {
        if !moved.has_grown {
            return;
        }
        self.0.retain(|_, moves| now < moves.latest + LIST_MEMORY);
        let known = self.0.get(list);
        let moves = ListMoves {
            previous: known.map(|known| known.latest),
            latest: now,
            is_refill: moved.is_refill,
            rhythm: known.and_then(|known| known.rhythm),
        };
        self.0.insert(list.clone(), moves);
    }

    pub(crate) fn set_rhythm(&mut self, list: &Handle, known: ListMoves, rhythm: Rhythm) {
        self.0.insert(
            list.clone(),
            ListMoves {
                previous: Some(known.latest),
                latest: rhythm.last_move,
                rhythm: Some(rhythm),
                ..known
            },
        );
    }

    pub(crate) fn forget(&mut self, list: &Handle) {
        self.0.remove(list);
    }

    /// None unless the list keeps moving in a way that could take an action to another record.
    pub(crate) fn hazard(&self, list: &Handle, via: Via, now: Instant) -> Option<ListMoves> {
        let moves = self.0.get(list).filter(|moves| moves.is_refill || via == Via::Pointer)?;
        moves.previous.is_some_and(|previous| now < previous + LIST_MEMORY).then_some(*moves)
    }
}
