//! Watches whether the changes that are in doubt come again, which shows them to be the app's own.

use std::time::Instant;

use a11y_core::diff::Change;
use foldhash::HashSet;

use crate::snapshot::read::Snapshot;
use crate::verify::background::{BackgroundChanges, Doubt, PERIOD, Signature, is_typed_into};

#[derive(Default)]
pub(crate) struct DoubtWatch {
    /// Each with when it was first seen.
    watched: Vec<(Signature, Doubt, Instant)>,
    /// The spots that have changed since the first read after the action.
    moved: HashSet<u64>,
}

impl DoubtWatch {
    pub(crate) fn add(&mut self, in_doubt: &[(Signature, Doubt)]) {
        let known: HashSet<_> = self.watched.iter().map(|(own, ..)| own.wording).collect();
        let new = in_doubt.iter().filter(|(signature, _)| !known.contains(&signature.wording));
        self.watched.extend(new.map(|&(signature, doubt)| (signature, doubt, Instant::now())));
    }

    /// Takes a change between two reads after the action. `may_be_typing` while keys may still be arriving.
    pub(crate) fn observe(
        &mut self,
        change: &Change,
        (before, after): (&Snapshot, &Snapshot),
        may_be_typing: bool,
        motion: &mut BackgroundChanges,
    ) {
        let seen = Signature::of(change, before, after);
        self.moved.insert(seen.spot);
        // Keys take effect in a field one by one, which is no sign of a clock.
        if may_be_typing && is_typed_into(change, after) {
            return;
        }
        // Over a longer time, an effect may be followed by another at its spot, as when a toast fades.
        let is_repeat = |(own, doubt, _): &(Signature, Doubt, Instant)| match doubt {
            Doubt::Unrested => own.spot == seen.spot,
            _ => own.wording == seen.wording,
        };
        if self.watched.iter().any(is_repeat) {
            motion.saw_again(seen);
            self.watched.retain(|(own, ..)| own.spot != seen.spot);
        }
    }

    /// When the watch for the first change in doubt ends. None if there is none.
    pub(crate) fn end(&self) -> Option<Instant> {
        let first = self.watched.first()?.2;
        self.watched.iter().map(|(_, doubt, _)| first + doubt.watch_time()).max()
    }

    /// Whether a change has not come again, and is not known to come by itself.
    pub(crate) fn has_effect(&self) -> bool {
        self.watched.iter().any(|(_, doubt, _)| *doubt != Doubt::Recurring)
    }

    /// Learns from a watch that began at `first`.
    pub(crate) fn finish(self, first: (&Snapshot, Instant), motion: &mut BackgroundChanges) {
        if first.1.elapsed() >= PERIOD {
            motion.saw_period(first.0, &self.moved);
        }
        for (signature, doubt, since) in self.watched {
            if doubt == Doubt::Suspect && since.elapsed() >= doubt.watch_time() {
                motion.clear(signature);
            }
        }
    }
}
