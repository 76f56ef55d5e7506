//! The numbers of refs, frames and subscriptions.
//!
//! Servers and shell commands draw them from one file, the ledger. So
//! what one has printed never means something else to another, or to its own successor.

use std::fs::File;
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
pub(crate) struct Numbers(Mutex<State>);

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

impl Numbers {
    pub(crate) fn keep_in(&self, ledger: File) {
        self.0.lock().ledger = Some(ledger);
    }

    pub(crate) fn take(&self, series: Series, count: usize) -> Range<u64> {
        let (State { last, reserved, ledger }, at) = (&mut *self.0.lock(), series as usize);
        let (last, reserved, count) = (&mut last[at], &mut reserved[at], count as u64);
        if let Some(ledger) = ledger.as_ref().filter(|_| *last + count > *reserved) {
            _ = edit(ledger, |marks| {
                if marks[at] != *reserved {
                    *last = marks[at].max(*last);
                }
                *reserved = *last + count + BLOCK;
                marks[at] = *reserved;
            });
        }
        *last += count;
        *last - count + 1..*last + 1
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
        let Some(ledger) = ledger.as_ref().filter(|_| last != reserved) else { return };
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
