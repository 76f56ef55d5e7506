//! Allocates the numbers of refs, frames and subscriptions.
//!
//! Servers and shell commands reserve them from one counter file. So an id that one process has
//! printed never means something else to another process, or to its own successor.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek, Write};
use std::ops::Range;

use parking_lot::Mutex;

/// How many numbers are reserved in the counter file at a time.
const BLOCK_SIZE: u64 = 1000;
/// A higher number in the counter file must come from a damaged file.
const MAX_NUMBER: u64 = 1 << 48;

#[derive(Clone, Copy)]
pub(crate) enum Series {
    Element,
    Window,
    Frame,
    Subscription,
}

/// A number for each series.
type Counters = [u64; 4];

#[derive(Default)]
pub(crate) struct IdAllocator(Mutex<State>);

#[derive(Default)]
struct State {
    last: Counters,
    reserved: Counters,
    counter_file: Option<File>,
}

/// Updates the highest numbers that any process may have given out.
fn update_counter_file(
    mut counter_file: &File,
    update: impl FnOnce(&mut Counters),
) -> io::Result<()> {
    counter_file.lock()?;
    let rewrite = || {
        let mut bytes = Vec::new();
        counter_file.rewind()?;
        counter_file.take(size_of::<Counters>() as u64).read_to_end(&mut bytes)?;
        let mut counters = Counters::default();
        for (counter, bytes) in counters.iter_mut().zip(bytes.as_chunks().0) {
            *counter = u64::from_le_bytes(*bytes).min(MAX_NUMBER);
        }
        update(&mut counters);
        counter_file.rewind()?;
        counter_file.write_all(counters.map(u64::to_le_bytes).as_flattened())
    };
    let written = { rewrite }();
    counter_file.unlock().and(written)
}

impl State {
    /// Continues from a random ten-digit number. With a full disk, there is no other way to avoid the
    /// numbers of other processes.
    fn abandon_counter_file(&mut self) {
        let offset = 1_000_000_000 + RandomState::new().hash_one(()) % 9_000_000_000;
        self.last = self.last.map(|last| last + offset);
        self.counter_file = None;
    }
}

impl IdAllocator {
    pub(crate) fn use_ref_counter(&self, counter_file: io::Result<File>) {
        let mut state = self.0.lock();
        state.counter_file = counter_file.ok();
        if state.counter_file.is_none() {
            state.abandon_counter_file();
        }
    }

    pub(crate) fn take(&self, series: Series, count: usize) -> Range<u64> {
        let (index, count) = (series as usize, count as u64);
        let mut state = self.0.lock();
        let State { last, reserved, counter_file } = &mut *state;
        let (last, reserved) = (&mut last[index], &mut reserved[index]);
        if let Some(counter_file) = counter_file.as_ref().filter(|_| *last + count > *reserved) {
            let reserve = |counters: &mut Counters| {
                if counters[index] != *reserved {
                    *last = counters[index].max(*last);
                }
                *reserved = *last + count + BLOCK_SIZE;
                counters[index] = *reserved;
            };
            if update_counter_file(counter_file, reserve).is_err() {
                state.abandon_counter_file();
            }
        }
        let first = state.last[index] + 1;
        state.last[index] += count;
        first..first + count
    }

    pub(crate) fn next(&self, series: Series) -> u64 {
        self.take(series, 1).start
    }

    /// Whether this or an earlier process may have given out the number.
    pub(crate) fn has_given(&self, series: Series, number: u64) -> bool {
        let state = self.0.lock();
        let mut highest = state.last[series as usize];
        if let Some(counter_file) = &state.counter_file {
            _ = update_counter_file(counter_file, |counters| {
                highest = highest.max(counters[series as usize])
            });
        }
        (1..=highest).contains(&number)
    }

    /// Returns the unused numbers to the counter file, unless another process has reserved more since.
    pub(crate) fn release_unused(&self) {
        let State { last, reserved, counter_file } = &mut *self.0.lock();
        let Some(counter_file) = counter_file.as_ref().filter(|_| last != reserved) else { return };
        _ = update_counter_file(counter_file, |counters| {
            for (index, counter) in counters.iter_mut().enumerate() {
                if *counter == reserved[index] {
                    *counter = last[index];
                }
            }
        });
        *reserved = *last;
    }
}
