//! Waiting, for a condition or for a call that cannot be interrupted.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use a11y_core::{Code, Deadline, Error, Result};

use crate::dpi;
use crate::system::cannot;

const POLL: Duration = Duration::from_millis(4);
/// Of each kind of work.
const MAX_THREADS: usize = 8;

/// Whether `test` passed in time. It is tried at least once.
pub(crate) fn until(deadline: &Deadline, mut test: impl FnMut() -> bool) -> bool {
    loop {
        if test() {
            return true;
        }
        if deadline.is_expired() {
            return false;
        }
        deadline.sleep(POLL);
    }
}

pub(crate) fn receive<T>(from: &Receiver<T>, deadline: &Deadline) -> Option<T> {
    loop {
        match from.recv_timeout(deadline.slice()) {
            Err(RecvTimeoutError::Timeout) if !deadline.is_expired() => {}
            outcome => return outcome.ok(),
        }
    }
}

/// Starts a thread that counts in device pixels.
pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> Result<()> {
    let aware = move || {
        let _pixels = dpi::DevicePixels::enter();
        work();
    };
    std::thread::Builder::new().spawn(aware).map(drop).map_err(cannot("start a thread"))
}

/// Threads for one kind of call that another app can block. It bounds how many may be lost.
pub(crate) struct Workers(AtomicUsize);

struct Slot(&'static Workers);

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Workers {
    pub(crate) const fn new() -> Self {
        Self(AtomicUsize::new(0))
    }

    /// What `work` will give. Dropping the receiver gives the thread up.
    pub(crate) fn start<T: Send + 'static>(
        &'static self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Receiver<T>> {
        let (running, slot) = (self.0.fetch_add(1, Ordering::Relaxed), Slot(self));
        if running >= MAX_THREADS {
            return Err(Error::new(Code::NotResponding, "earlier calls have not been answered"));
        }
        let (sender, outcome) = channel();
        spawn(move || {
            let _slot = slot;
            _ = sender.send(work());
        })?;
        Ok(outcome)
    }

    /// None if it has not ended by the deadline.
    pub(crate) fn run<T: Send + 'static>(
        &'static self,
        deadline: &Deadline,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Option<T>> {
        deadline.check()?;
        Ok(receive(&self.start(work)?, deadline))
    }
}
