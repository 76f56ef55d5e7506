//! Waiting for a condition, or for a call that cannot be interrupted.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use a11y_core::{Code, Deadline, Error, Result};

use crate::dpi;
use crate::system::os_error;

const POLL_INTERVAL: Duration = Duration::from_millis(4);
/// The limit for each [`WorkerPool`].
const MAX_THREADS: usize = 8;

/// Returns whether `condition` became true before the deadline. It is checked at least once.
pub(crate) fn poll_until(deadline: &Deadline, mut condition: impl FnMut() -> bool) -> bool {
    loop {
        if condition() {
            return true;
        }
        if deadline.is_expired() {
            return false;
        }
        deadline.sleep(POLL_INTERVAL);
    }
}

pub(crate) fn receive<T>(receiver: &Receiver<T>, deadline: &Deadline) -> Option<T> {
    loop {
        match receiver.recv_timeout(deadline.slice()) {
            Err(RecvTimeoutError::Timeout) if !deadline.is_expired() => {}
            outcome => return outcome.ok(),
        }
    }
}

/// Starts a DPI-aware thread.
pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> Result<()> {
    let dpi_aware_work = move || {
        let _dpi_scope = dpi::DpiAwareScope::enter();
        work();
    };
    std::thread::Builder::new().spawn(dpi_aware_work).map(drop).map_err(os_error("start a thread"))
}

/// Threads for one kind of call that another app can block. The pool limits how many can be stuck
/// at once.
pub(crate) struct WorkerPool(AtomicUsize);

struct Permit(&'static WorkerPool);

impl Drop for Permit {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl WorkerPool {
    pub(crate) const fn new() -> Self {
        Self(AtomicUsize::new(0))
    }

    /// Starts `work`, and returns a receiver for its result. Dropping the receiver abandons the
    /// thread.
    pub(crate) fn start<T: Send + 'static>(
        &'static self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Receiver<T>> {
        let running = self.0.fetch_add(1, Ordering::Relaxed);
        let permit = Permit(self);
        if running >= MAX_THREADS {
            return Err(Error::new(Code::NotResponding, "earlier calls have not been answered"));
        }
        let (sender, outcome) = channel();
        spawn(move || {
            let _permit = permit;
            _ = sender.send(work());
        })?;
        Ok(outcome)
    }

    /// Runs `work`, and returns `None` if it has not finished by the deadline.
    pub(crate) fn run<T: Send + 'static>(
        &'static self,
        deadline: &Deadline,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Option<T>> {
        deadline.check()?;
        Ok(receive(&self.start(work)?, deadline))
    }
}
