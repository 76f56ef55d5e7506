//! The numbers of refs, frames and subscriptions.
//!
//! Servers and shell commands draw them from one file, the ledger. So
//! what one has printed never means something else to another, or to its own successor.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek, Write};
use std::ops::Range;

use parking_lot::Mutex;

/// Taken from the ledger at a time.
const BLOCK: u64 = 1000;

#[derive(Clone, Copy)]
pub(crate) enum Series {
    Element,
    Window,
    Frame,
    Subscription,
}

/// A number for each series.
type Marks = [u64; 4];

#[derive(Default)]
pub(crate) struct IdAllocator(Mutex<State>);

#[derive(Default)]
struct State {
    last: Marks,
    reserved: Marks,
    ledger: Option<File>,
}

/// Edits the highest numbers that any process may have given.
fn edit(mut ledger: &File, change: impl FnOnce(&mut Marks)) -> io::Result<()> {
    ledger.lock()?;
    let rewrite = || {
        let (mut bytes, mut marks) = (Vec::new(), Marks::default());
        ledger.rewind()?;
        ledger.take(size_of::<Marks>() as u64).read_to_end(&mut bytes)?;
        for (mark, bytes) in marks.iter_mut().zip(bytes.as_chunks().0) {
            *mark = u64::from_le_bytes(*bytes).min(1 << 48);
        }
        change(&mut marks);
        ledger.rewind()?;
        ledger.write_all(marks.map(u64::to_le_bytes).as_flattened())
    };
    let written = { rewrite }();
    ledger.unlock().and(written)
}

impl State {
    /// Goes on from a random number of ten digits, as a disk that is full leaves no other way to
    /// keep clear of the numbers of other processes.
    fn jump(&mut self) {
        let start = 1_000_000_000 + RandomState::new().hash_one(()) % 9_000_000_000;
        (self.last, self.ledger) = (self.last.map(|last| last + start), None);
    }
}

impl IdAllocator {
    pub(crate) fn keep_in(&self, ledger: io::Result<File>) {
        let mut state = self.0.lock();
        state.ledger = ledger.ok();
        if state.ledger.is_none() {
            state.jump();
        }
    }

    pub(crate) fn take(&self, series: Series, count: usize) -> Range<u64> {
        let (mut state, at, count) = (self.0.lock(), series as usize, count as u64);
        let State { last, reserved, ledger } = &mut *state;
        let (last, reserved) = (&mut last[at], &mut reserved[at]);
        if let Some(ledger) = ledger.as_ref().filter(|_| *last + count > *reserved) {
            let reserve = |marks: &mut Marks| {
                if marks[at] != *reserved {
                    *last = marks[at].max(*last);
                }
                *reserved = *last + count + BLOCK;
                marks[at] = *reserved;
            };
            if edit(ledger, reserve).is_err() {
                state.jump();
            }
        }
        state.last[at] += count;
        state.last[at] - count + 1..state.last[at] + 1
    }

    pub(crate) fn next(&self, series: Series) -> u64 {
        self.take(series, 1).start
    }

    /// Whether this or an earlier process may have given the number.
    pub(crate) fn has_given(&self, series: Series, number: u64) -> bool {
        let state = self.0.lock();
        let mut highest = state.last[series as usize];
        if let Some(ledger) = &state.ledger {
            _ = edit(ledger, |marks| highest = highest.max(marks[series as usize]));
        }
        (1..=highest).contains(&number)
    }

    pub(crate) fn give_back(&self) {
        let State { last, reserved, ledger } = &mut *self.0.lock();
        let Some(ledger) = ledger.as_ref().filter(|_| last != reserved) else {
            return;
        };
        _ = edit(ledger, |marks| {
            for (at, mark) in
                marks.iter_mut().enumerate().filter(|(at, mark)| **mark == reserved[*at])
            {
                *mark = last[at];
            }
        });
        *reserved = *last;
    }
}
